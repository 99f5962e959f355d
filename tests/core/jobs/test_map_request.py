"""What a map gets for the settings that are not given."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from qsarenv.core import (
    SAMPLE_ELEVATION,
    Hypothesis,
    InputError,
    build_scenario,
    load_scenario,
    update_scenario,
    validate_models,
)
from qsarenv.core.values.feedback import SILENT
from support.cases import build
from support.log import Log
from support.map_cases import CASES, DOWNLOADED, FLAT, IPP, MOUNTAINOUS, WORLDCOVER, MapCase, ground_for, slope
from support.maps import X, Y, at
from support.osm import OsmFile
from support.rasters import write_raster

BARE = ["--ipp", IPP, "--no-osm", "--size", "small", "--climate", "temperate"]


@pytest.fixture
def ground(tmp_path):
    with ground_for(MapCase(), tmp_path) as served:
        yield served


@pytest.mark.parametrize(("rise_per_km", "terrain"), [(40, "flat"), (43, "mountainous")])
def test_the_log_and_the_stored_map_say_once_why_they_have_their_terrain(rise_per_km, terrain, qsarenv, tmp_path):
    """Of a disc's area, 5% lies beyond 0.8054 of its radius on one side. The heights are probed every 30 m."""
    qsarenv("build", *BARE, "--elevation", slope(tmp_path / "dem.tif", rise_per_km), "--out", tmp_path / "map")
    scenario = load_scenario(tmp_path / "map", feedback=SILENT)
    assert scenario.case.height_span_m == pytest.approx(2 * 0.8054 * 3 * rise_per_km, abs=0.03 * rise_per_km)
    (line,) = [each for each in qsarenv.log.splitlines() if each.startswith("Terrain")]
    assert line.startswith(f"Terrain: {terrain}, because the heights within 3 km of the IPP span")
    assert line in scenario.describe_case()


def test_a_terrain_that_overrules_the_elevation_is_pointed_out():
    log = Log()
    assert build(elevation=SAMPLE_ELEVATION, terrain="flat", size="small", feedback=log.feedback).radius_m == 600
    assert log.warned("The terrain is flat, as given, although the heights")


def test_neither_a_lone_peak_nor_the_sea_bed_makes_mountains(tmp_path):
    east_m, north_m = np.meshgrid(*[np.arange(-80, 80) * 100.0 + 50] * 2)
    peak_m = 600 * np.exp(-((east_m - 1000) ** 2 + north_m**2) / 300**2)
    heights_m = 20 + east_m / 100 + peak_m + (east_m + 1000).clip(max=0) / 3
    dem = write_raster(tmp_path / "dem.tif", heights_m, geotransform=(X - 8000, 100, 0, Y + 8000, 0, -100))
    assert build(elevation=dem, terrain=None, size="small").profile.name == FLAT


def test_an_elevation_of_too_little_ground_tells_no_terrain(tmp_path):
    heights_m = np.tile(np.arange(1000.0, 1300, 10), (30, 1))
    dem = write_raster(tmp_path / "dem.tif", heights_m, geotransform=(X - 1500, 100, 0, Y + 1500, 0, -100))
    with pytest.raises(InputError, match="lacks too many heights within 3 km"):
        build(elevation=dem, terrain=None, size="small")


@pytest.mark.slow
def test_a_hiker_among_later_hypotheses_gets_the_terrain_of_the_maps_elevation(ground):
    options = {"subject": "dementia", "climate": "temperate", "size": "small", "elevation": ground.rasters["hills"]}
    first = build_scenario(IPP, osm=ground.osm_file, **options, feedback=SILENT)
    hiker = Hypothesis(place=shapely.Point(9.581, 47.11), weight=0.3, subject="hiker")
    assert update_scenario(first, hypotheses=hiker, feedback=SILENT).parts[1].profile.name == MOUNTAINOUS


def test_a_file_that_covers_no_ring_needs_a_size(tmp_path):
    osm = OsmFile(reach_m=300)
    osm.way([(-200, 50), (200, 70)], highway="path")
    options = {"osm": osm.save(tmp_path / "tiny.osm"), "subject": "dementia", "feedback": SILENT}
    with pytest.raises(InputError, match="does not cover even the small ring"):
        build_scenario(IPP, **options)
    assert build_scenario(IPP, size="small", **options).radius_m == 421


@pytest.mark.slow
def test_a_download_reaches_the_largest_ring(ground):
    ground.tiles.add(46, 9, lambda lon, lat: 1500 + 100 * lon)
    assert build_scenario(IPP, subject="child", climate="dry", cell_m=200, feedback=SILENT).radius_m == 9700


@pytest.mark.slow
def test_the_papers_model_gets_no_land_cover_unasked(ground):
    downloaded = build_scenario(IPP, **DOWNLOADED, model="paper", feedback=SILENT)
    from_file = build_scenario(IPP, **DOWNLOADED | {"osm": ground.osm_file}, terrain="mountainous", model="paper")
    assert downloaded.fingerprint == from_file.fingerprint
    assert downloaded.landscape.terrain is not None


@pytest.mark.slow
def test_a_map_that_grows_keeps_its_model_and_its_downloads(ground):
    clue = at(3500, 0)
    whole = build_scenario(IPP, **DOWNLOADED, model="calibrated", feedback=SILENT)
    grown = update_scenario(whole, clue=clue, feedback=SILENT)
    assert (grown.origin.model, grown.landscape.cover_source) == ("calibrated", WORLDCOVER)
    assert np.isfinite(grown.elevation).all()

    bare = ground.in_python(CASES["a download without the ground"])
    ground.tiles.requests.clear()
    assert update_scenario(bare, clue=clue, feedback=SILENT).elevation is None
    assert not ground.tiles.requests


def test_a_typed_subject_or_weight_is_not_passed_over_because_it_is_the_default(qsarenv, tmp_path):
    qsarenv("fit", "--percentiles", "0.6; 1.8; 3.2; 9.9", "--out", tmp_path / "own.csv")
    own = ["build", *BARE, "--profile", tmp_path / "own.csv", "--out", tmp_path / "map"]
    assert "Leave one out" in qsarenv(*own, "--subject", "hiker", status=1)
    qsarenv(*own, "--background-weight", 3)
    assert "so empirical does not use it" in qsarenv.log


@pytest.mark.slow
def test_a_typed_confidence_of_1_without_a_direction_is_pointed_out(ground):
    known = {"osm": ground.osm_file, "subject": "dementia", "size": "small", "direction_deg": 40, "feedback": SILENT}
    unsure = build_scenario(IPP, **known, direction_confidence=0.5)
    log = Log()
    later = update_scenario(unsure, hours_missing=2, direction_confidence=1, feedback=log.feedback)
    assert later.case.direction_confidence == 0.5
    assert log.warned("A confidence is given, but no direction of travel")


@pytest.mark.slow
@pytest.mark.parametrize(("format", "has_ground"), [("qsarenv", True), ("sarenv", False)])
def test_a_datasets_own_sites_get_their_terrain_from_the_download(format, has_ground, ground, qsarenv, tmp_path):
    gpd.GeoDataFrame(geometry=[shapely.Point(9.58, 47.11)], crs=4326).to_file(tmp_path / "sites.gpkg")
    words = ["dataset", "--points", tmp_path / "sites.gpkg", "--size", "small", "--climate", "temperate"]
    words += ["--format", format, "--out", tmp_path / "set"]
    assert "no elevation to tell it from" in qsarenv(*words, "--elevation", "none", status=1)
    for _ in range(2):
        qsarenv(*words)
    assert pd.read_csv(tmp_path / "set" / "sites.csv")["terrain"].tolist() == ["mountainous"]
    assert json.loads((tmp_path / "set" / "dataset.json").read_text())["model"] == "empirical"
    assert (load_scenario(tmp_path / "set" / "1", feedback=SILENT).elevation is not None) == has_ground
    assert any("worldcover" in path for _, path, _ in ground.tiles.requests) == has_ground


def test_a_past_case_gets_its_terrain_from_the_elevation(ground, tmp_path):
    (tmp_path / "cases.csv").write_text("ipp_lat,ipp_lon,find_lat,find_lon\n47.11,9.58,47.118,9.58\n")
    options = {"use_osm": False, "climate": "temperate", "cell_m": 300, "feedback": SILENT}
    for name, profile in (("plain", FLAT), ("hills", MOUNTAINOUS)):
        (used,) = validate_models(tmp_path / "cases.csv", elevation=ground.rasters[name], **options).profiles
        assert used.startswith(profile)

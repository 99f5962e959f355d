"""Outputs name none of the user's folders, and later steps find their files all the same."""

import shutil
import zipfile

import geopandas as gpd
import numpy as np
import pytest

from qsarenv.core import load_scenario
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.file_references import place_of, reference_to, without_folders
from support import hills, maps
from support.osm import OsmFile
from support.photos import write_photo
from support.rasters import write_raster

SECRET = "Jane Roe"
OFFSETS_M = (np.arange(200) - 99.5) * 30
HEIGHTS_M = hills.hills(0, 60)(np.stack(np.meshgrid(maps.X + OFFSETS_M, maps.Y - OFFSETS_M), axis=-1))
TEAM = ("--drones", 1, "--aircraft", "M3T", "--battery-min", 4)


@pytest.fixture
def case(qsarenv, tmp_path, monkeypatch):
    """A private folder with a scenario and a plan. The working directory is elsewhere."""
    monkeypatch.setenv("QSARENV_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / f"Case {SECRET}"
    folder.mkdir()
    monkeypatch.chdir(folder)
    osm = OsmFile()
    osm.way([(-500, -300), (100, 300)], highway="path")
    osm.save(folder / "a.osm")
    write_raster(folder / "dem.tif", HEIGHTS_M)
    write_raster(folder / "factor.tif", HEIGHTS_M / 1000)
    write_raster(folder / "trees.tif", HEIGHTS_M / 2000, unit="")
    place = ["--ipp", "47.11, 9.58", "--terrain", "flat", "--climate", "temperate", "--size", "small"]
    rasters = ["--elevation", folder / "dem.tif", "--raster", "factor.tif", "--canopy", folder / "trees.tif"]
    qsarenv("build", *place, "--osm", "a.osm", *rasters, "--out", "s")
    qsarenv("plan", "s", "--planner", "square", *TEAM, "--out", "plan.gpkg")
    monkeypatch.chdir(tmp_path)
    return folder


def leaks(folder):
    """The files in a folder that hold the private folder's name or that of one above it."""

    def content(file):
        if not zipfile.is_zipfile(file):
            return file.read_bytes()
        with zipfile.ZipFile(file) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    files = [file for file in folder.rglob("*") if file.is_file()]
    return [file.name for file in files if SECRET.encode() in content(file) or b"pytest-" in content(file)]


@pytest.mark.slow
def test_no_output_of_a_search_names_a_folder(case, qsarenv):
    scenario, plan = case / "s", case / "plan.gpkg"
    for format in ("kml", "gpx", "plan", "wpml"):
        qsarenv("export", plan, "--format", format, "--out", case / format)
    photos = case / f"Photos {SECRET}"
    photos.mkdir()
    for number in range(3):
        write_photo(photos / f"{number}.jpg", (9.58, 47.11 + number / 1000))
    qsarenv("import", photos, *(case / "kml").glob("*.kml"), "--out", case / "flown.geojson")
    qsarenv("update", scenario, plan, "--clue", "47.111, 9.581", "--out", case / "next")
    assert "stored features" not in qsarenv.log
    qsarenv("coverage", case / "next", "--out", case / "pod.tif")
    qsarenv("convert", case / "next", "--format", "sarenv", "--out", case / "theirs")
    qsarenv("compare", scenario, "--paths", plan, "--planners", "square", *TEAM, "--out", case / "report.html")
    shutil.copytree(scenario, case / SECRET / "s")
    both = [scenario, case / SECRET / "s"]
    qsarenv("benchmark", *both, "--planners", "square", "--drones", 1, "--budget-km", 1, "--out", case / "bench")
    assert not leaks(case)


@pytest.mark.slow
def test_a_plan_finds_its_elevation_only_while_that_is_unchanged(case, qsarenv, tmp_path, monkeypatch):
    export = ["export", case / "plan.gpkg", "--format", "waypoints", "--out", tmp_path / "m"]
    qsarenv(*export)
    assert np.ptp(hills.read_waypoints(tmp_path / "m" / "drone-1-sortie-1.waypoints")[:, 2]) > 5

    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("QSARENV_CACHE", str(tmp_path / "another machine"))
        assert "Give their scenario" in qsarenv(*export, status=1)

    shutil.copytree(case / "s", tmp_path / "moved")
    qsarenv("convert", case / "s", "--elevation", write_raster(case / "b.tif", HEIGHTS_M * 2), "--out", case / "s")
    assert "has changed (elevation.tif)" in qsarenv(*export, status=1)
    load_scenario(tmp_path / "moved", feedback=SILENT)
    qsarenv(*export)


def test_a_clue_is_not_mapped_with_a_raster_that_has_changed(case, qsarenv):
    write_raster(case / "factor.tif", HEIGHTS_M / 500)
    refusal = qsarenv("update", case / "s", "--clue", "47.111, 9.581", "--out", case / "next", status=1)
    assert "“factor.tif”, which is not at hand or has changed" in refusal


@pytest.mark.slow
def test_a_full_path_in_a_layer_is_followed_and_not_passed_on(case, qsarenv, tmp_path):
    old = gpd.read_file(case / "plan.gpkg").assign(elevation_file=str(case / "s" / "elevation.tif"))
    old.to_file(tmp_path / "old.gpkg")
    old.to_file(tmp_path / "old.kml", driver="KML")
    qsarenv("export", tmp_path / "old.gpkg", "--format", "gpx", "--out", tmp_path / "out")
    assert "The elevation is a scenario's" in qsarenv.log
    qsarenv("import", tmp_path / "old.kml", "--out", tmp_path / "out" / "lines.geojson")
    assert not leaks(tmp_path / "out")


def test_a_member_of_an_archive_is_referred_to_by_the_archives_content(tmp_path):
    (tmp_path / "a.zip").write_bytes(b"one")
    name = f"/vsizip/{tmp_path / 'a.zip'}/trees.tif"
    reference = reference_to(name)
    assert reference.startswith("trees.tif#")
    assert place_of(reference) == name
    (tmp_path / "a.zip").write_bytes(b"two")
    assert place_of(reference) is None


def test_messages_lose_their_folders_and_keep_other_slashes():
    message = r"“/home/a b/s”, “C:\Users\a\x.tif” and “case/x.tif” are in “m/s”."
    assert without_folders(message) == "“s”, “x.tif” and “x.tif” are in “m/s”."

"""The POD so far, the gaps with their causes, and the segments that take their POD from it."""

import json

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely

from qsarenv.core import (
    InputError,
    Mission,
    coverage_map,
    load_scenario,
    rank_segments,
    save_scenario,
    score_paths,
    update_scenario,
)
from qsarenv.core.values.feedback import SILENT
from support import hills, maps, rays
from support.maps import X, Y, around_ipp

ACROSS = around_ipp(shapely.LineString([(-500, 0), (500, 0)]))
TWO_ROWS = {"altitude_m": 30, "fov_deg": 90}
TRACK = "time,latitude,longitude,altitude_agl\n0,47.11,9.58,60\n40,47.11,9.575,60\n80,47.107,9.575,60\n"


def covered(scenario, paths, feedback=SILENT, **mission):
    return coverage_map(scenario, paths, Mission(aircraft="ideal", **mission), feedback=feedback)


def cause_at(gaps, east_m, north_m):
    return next(iter(gaps["cause"][gaps.intersects(shapely.Point(X + east_m, Y + north_m))]), None)


def test_the_pod_by_cell_is_the_share_that_an_update_takes_away():
    scenario = rays.with_gaps(maps.scenario_of(maps.random_values("speckled", 20, 1), total=0.7), 0.6)
    coverage = covered(scenario, [ACROSS], camera="M3T-thermal")
    now = update_scenario(scenario, [ACROSS], Mission(aircraft="ideal", camera="M3T-thermal"), feedback=SILENT)
    assert coverage.cumulative_pos == pytest.approx(now.origin.success, rel=1e-5)
    assert 1 - coverage.pod == pytest.approx(
        now.probability * (1 - coverage.cumulative_pos) / scenario.probability, rel=1e-5
    )
    assert sum(coverage._coverage.shares_left.values()) == pytest.approx(1 - coverage.pod, abs=1e-6)


def test_trees_and_unflown_ground_are_told_apart_and_ranked_by_what_is_left():
    gaps_by_column = np.where(np.arange(20) < 10, 0.3, 1.0)
    values = np.ones((20, 20))
    values[:8] = 2
    scenario = rays.with_gaps(maps.scenario_of(values), gaps_by_column)
    coverage = covered(scenario, [ACROSS], camera="M3T-wide")
    gaps = coverage.gaps
    assert [cause_at(gaps, *place) for place in [(-200, 10), (200, 10), (0, 200)]] == ["trees", None, "not flown"]
    assert gaps["rank"].tolist() == list(range(1, len(gaps) + 1))
    assert gaps["poa"].is_monotonic_decreasing
    assert gaps.geometry[0].bounds == pytest.approx((X - 300, Y + 60, X + 300, Y + 300))
    assert gaps["poa"][0] == pytest.approx(320 / 560 / (1 - coverage.cumulative_pos), rel=1e-5)
    assert gaps["advice"][gaps["cause"] == "trees"].tolist() == ["Search it on foot"]


@pytest.mark.parametrize(
    ("mission", "cause"),
    [
        ({"camera": "M3T-thermal", "altitude_m": 150}, "too high"),
        ({"camera": "M3T-thermal", "altitude_m": 150, "pod": 0.2}, "low POD"),
        ({"pod": 0.3}, "low POD"),
        ({"pod": 0.6}, None),
    ],
)
def test_a_weak_look_has_its_cause(mission, cause):
    assert cause_at(covered(maps.uniform(20), [ACROSS], **mission).gaps, 10, 10) == cause


def test_ground_behind_a_ridge_is_hidden_by_terrain():
    def ridge(xy):
        return 1000 + 60 * np.exp(-(((xy[..., 1] - Y - 90) / 45) ** 2))

    log = rays.log_of(rays.poses_along([(-200, 0), (200, 0)], ridge, pitch_deg=-30, yaw_deg=0))
    gaps = covered(hills.over(maps.uniform(20), ridge), log, camera="M3T-wide").gaps
    assert [cause_at(gaps, 10, north_m) for north_m in (-100, 75, 170)] == ["not flown", None, "hidden by terrain"]


def test_large_gaps_are_cut_into_tasks():
    gaps = covered(maps.uniform(100), [ACROSS], pod=0.9).gaps
    assert len(gaps) == 20
    assert gaps["area_km2"].max() == pytest.approx(0.36)


def test_nothing_flown_is_refused():
    with pytest.raises(InputError, match="Nothing was flown"):
        covered(maps.uniform(20), None)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({}, "no camera, aircraft or POD"), ({"altitude_m": 60}, "no camera"), ({"fov_deg": 45}, "even under trees")],
)
def test_what_was_used_to_look_is_never_guessed(settings, cause):
    with pytest.raises(InputError, match=cause):
        coverage_map(maps.uniform(20), [ACROSS], Mission(**settings), feedback=SILENT)


@pytest.mark.parametrize(
    ("south_m", "north_m", "pod"), [(-5, 5, 0.8), (20, 24, 0.8), (26, 29, 0), (20, 30, 0.4), (-100, 100, 0.2)]
)
def test_a_segment_narrower_than_a_cell_has_its_own_pod(south_m, north_m, pod):
    """The swath ends 25 m north of the line, in the middle of a cell."""
    mission = Mission(aircraft="ideal", altitude_m=25, fov_deg=90, pod=0.8)
    segments = gpd.GeoDataFrame(geometry=[around_ipp(shapely.box(-200, south_m, 200, north_m))], crs=maps.CRS)
    table = rank_segments(maps.uniform(20), segments, paths=[ACROSS], mission=mission, rank_by="poa", feedback=SILENT)
    assert table["pod"][0] == pytest.approx(pod, abs=0.02)
    assert table["poa"].sum() == pytest.approx(1)


@pytest.mark.slow
def test_the_command_writes_the_raster_and_the_gaps(qsarenv, steg, tmp_path):
    (tmp_path / "log.csv").write_text(TRACK)
    flown = [tmp_path / "log.csv", "--camera", "M3T-thermal"]
    figures = json.loads(qsarenv("coverage", steg, *flown, "--out", tmp_path / "pod.tif", "--json"))
    assert figures["cumulative_pos"] == pytest.approx(
        json.loads(qsarenv("score", steg, *flown, "--json"))["probability"], rel=1e-5
    )
    with rasterio.open(tmp_path / "pod.tif") as raster:
        pod = raster.read(1)
    assert (pod * load_scenario(steg).probability).sum() == pytest.approx(figures["cumulative_pos"], rel=1e-5)
    gaps = gpd.read_file(tmp_path / "pod-gaps.gpkg", layer=0)
    assert gaps["cause"].tolist() == [row["cause"] for row in figures["gaps"]]

    qsarenv("update", steg, *flown, "--out", tmp_path / "next")
    assert "POD so far" in qsarenv("coverage", tmp_path / "next", "--out", tmp_path / "again.tif")
    with rasterio.open(tmp_path / "again.tif") as raster:
        assert raster.read(1) == pytest.approx(pod, abs=1e-5)


def test_a_damaged_cover_is_named_and_not_taken_for_open_ground(qsarenv, steg, tmp_path):
    (tmp_path / "log.csv").write_text(TRACK)
    qsarenv("update", steg, tmp_path / "log.csv", "--camera", "M3T-thermal", "--out", tmp_path / "next")
    with rasterio.open(tmp_path / "next" / "canopy.tif", "r+") as canopy:
        canopy.write(np.zeros(canopy.shape, np.float32), 1)
    with pytest.raises(InputError, match="replaced, edited or damaged"):
        score_paths(load_scenario(tmp_path / "next"), [ACROSS])


def test_our_other_rasters_are_not_taken_for_a_probability_map(qsarenv, steg, tmp_path):
    (tmp_path / "log.csv").write_text(TRACK)
    qsarenv("coverage", steg, tmp_path / "log.csv", "--pod", 0.5, "--out", tmp_path / "pod.tif")
    save_scenario(hills.over(load_scenario(steg), hills.hills(3, 150)), tmp_path / "map", feedback=SILENT)
    for name, content in [("pod", "the POD"), ("map/canopy", "cover"), ("map/elevation", "elevation")]:
        with pytest.raises(InputError, match=f"holds .*{content}.*not probabilities"):
            load_scenario(tmp_path / f"{name}.tif")

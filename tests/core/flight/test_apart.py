"""Conflicts between drones, their take-off times and their return heights."""

from itertools import pairwise

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import Mission, plan_paths, score_paths
from qsarenv.core.flight.returning import returns_of
from qsarenv.core.values.feedback import SILENT
from support import hills, maps
from support.log import Log

LEVEL = maps.uniform()
EASTWARD = [(-500, 0), (500, 0)]
NORTHWARD = [(0, -500), (0, 500)]


def layer(*routes, **fields):
    lines = [maps.around_ipp(shapely.LineString(route)) for route in routes]
    return gpd.GeoDataFrame(fields, geometry=lines, crs=maps.CRS)


def conflicts(paths, **mission):
    return score_paths(LEVEL, paths, Mission(**mission), feedback=SILENT).conflicts


def test_a_crossing_conflicts_for_the_separation_on_each_side_whatever_the_times():
    (row,) = conflicts(layer(EASTWARD, NORTHWARD, start_min=[0, 50])).itertuples()
    assert (row.drone, row.other_drone) == ("1", "2")
    assert row.length_m == pytest.approx(60, abs=6)
    assert row.geometry.centroid.distance(shapely.Point(maps.X, maps.Y)) < 3


@pytest.mark.parametrize(
    ("across_m", "higher_m", "count"), [(29.5, 0, 1), (30.5, 0, 0), (0, 9.5, 1), (0, 10, 0), (29, 9, 1)]
)
def test_drones_are_apart_if_either_distance_is_kept(across_m, higher_m, count):
    paths = layer(EASTWARD, [(700, across_m), (-300, across_m)], altitude_m=[80, 80 + higher_m])
    assert len(conflicts(paths)) == count


def test_both_distances_are_settings():
    paths = layer(EASTWARD, [(700, 45), (-300, 45)], altitude_m=[80, 95])
    assert conflicts(paths, separation_m=50).empty
    assert len(conflicts(paths, separation_m=50, vertical_separation_m=20)) == 1


def test_only_a_shared_launch_point_excuses_its_surroundings():
    assert conflicts(layer([(0, 0), (500, 0)], [(0, 0), (400, 300)], start_min=[0, 10])).empty
    assert len(conflicts(layer([(0, 0), (500, 0)], [(0, 10), (400, 300)], start_min=[0, 10]))) == 1
    (row,) = conflicts(layer([(0, 0), (500, 0)], [(0, 0), (500, 100)], start_min=[0, 10])).itertuples()
    assert row.geometry.bounds[2] - maps.X == pytest.approx(153, abs=4)  # 30 m / sin(11.3°)


def test_a_drones_own_sorties_never_conflict():
    assert conflicts(layer(EASTWARD, NORTHWARD, drone=[1, 1], sortie=[1, 2])).empty


@pytest.mark.parametrize("command", ["score", "export"])
def test_the_commands_warn_of_an_old_plan_and_write_where(command, steg, qsarenv, tmp_path):
    layer(EASTWARD, NORTHWARD).to_file(tmp_path / "drawn.gpkg")
    start = ["score", steg] if command == "score" else ["export", "--format", "gpx", "--out", tmp_path / "files"]
    qsarenv(*start, tmp_path / "drawn.gpkg", "--conflicts", tmp_path / "conflicts.gpkg")
    assert "drone 1 could collide with drone 2" in qsarenv.log
    assert "(at 47.110" in qsarenv.log
    assert len(gpd.read_file(tmp_path / "conflicts.gpkg")) == 1


@pytest.mark.slow
def test_every_take_off_from_a_shared_point_waits_for_the_one_before():
    mission = Mission(drones=4, aircraft="M3T", fov_deg=45, battery_min=[6, 5, 6, 5], sorties=3, turnaround_s=120)
    paths = plan_paths(LEVEL, "pizza", mission, feedback=SILENT)
    assert len(paths) == 12
    assert np.diff(np.sort(paths["start_min"])).min() * 60 > 80 / 6 + 100 / 10
    for _, own in paths.groupby("drone"):
        for before, after in pairwise(own.itertuples()):
            assert after.start_min >= before.start_min + before.flight_min + 2 - 1e-9


@pytest.mark.slow
def test_drones_at_different_points_take_off_at_once():
    mission = Mission(drones=2, aircraft="M3T", fov_deg=45, battery_min=6, launch=[maps.at(-300, 0), maps.at(300, 0)])
    assert plan_paths(LEVEL, "pizza", mission, feedback=SILENT)["start_min"].tolist() == [0, 0]


@pytest.mark.slow
def test_each_aircraft_has_a_return_height_of_its_own():
    log = Log()
    plan_paths(LEVEL, "pizza", Mission(drones=3, aircraft="M3T", fov_deg=45, battery_min=6), feedback=log.feedback)
    for drone, height_m in ((1, 80), (2, 90), (3, 100)):
        words = (
            f"Drone {drone}: set its return height to {height_m} m, and its height limit to at least {height_m + 5} m"
        )
        assert any(words in line for line in log.infos)


def test_the_return_height_clears_a_hill_that_the_route_goes_around():
    scenario = hills.over(LEVEL, lambda xy: 500 + 300 * np.exp(-((xy - (maps.X + 700, maps.Y)) ** 2).sum(-1) / 200**2))
    around = layer([(0, 0), (0, 700), (1400, 700), (1400, -700), (0, -700), (0, 0)])
    plan = score_paths(scenario, around, Mission(aircraft="M3T", fov_deg=45), feedback=SILENT).plan
    (home,) = returns_of(plan, scenario.landscape, SILENT)
    assert home.top_m == pytest.approx(80, abs=1)
    assert home.return_m == pytest.approx(300 + 40, abs=4)


@pytest.mark.parametrize(
    ("zone", "crosses"), [(shapely.box(150, -20, 200, 20), True), (shapely.box(1500, 1500, 1600, 1600), False)]
)
def test_the_log_says_if_the_straight_way_home_crosses_a_zone(zone, crosses):
    log = Log()
    mission = Mission(drones=1, aircraft="M3T", fov_deg=45, battery_min=15)
    plan_paths(LEVEL, "square", mission, no_fly=maps.around_ipp(zone), feedback=log.feedback)
    assert log.warned("the straight way home of drone 1 crosses a no-fly zone") == crosses

"""Conflicts between drones, also on their way up, down and home, and their turns and return heights."""

from itertools import combinations, pairwise

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import Mission, export_mission, plan_paths, score_paths
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.vocabulary import BUILT_IN_PLANNERS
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
        assert any(words in line for line in log.details)


def test_the_return_height_clears_a_hill_that_the_route_goes_around(tmp_path):
    scenario = hills.over(LEVEL, lambda xy: 500 + 300 * np.exp(-((xy - (maps.X + 700, maps.Y)) ** 2).sum(-1) / 200**2))
    around = layer([(0, 0), (0, 700), (1400, 700), (1400, -700), (0, -700), (0, 0)])
    mission = Mission(aircraft="M3T", fov_deg=45, link="ignore")
    files = export_mission(around, tmp_path, "waypoints", mission, hazards="none", scenario=scenario, feedback=SILENT)
    assert hills.read_waypoints(files[0])[:, 2].max() == pytest.approx(80, abs=1)
    assert files.sorties[0].return_height_m == pytest.approx(300 + 40, abs=4)


@pytest.mark.parametrize(
    ("zone", "crosses"), [(shapely.box(150, -20, 200, 20), True), (shapely.box(1500, 1500, 1600, 1600), False)]
)
def test_the_log_says_if_the_straight_way_home_crosses_a_zone(zone, crosses):
    log = Log()
    mission = Mission(drones=1, aircraft="M3T", fov_deg=45, battery_min=15, link="ignore")
    plan_paths(LEVEL, "square", mission, no_fly=maps.around_ipp(zone), feedback=log.feedback)
    assert log.warned("the straight way home of drone 1 crosses a no-fly zone") == crosses


EAST_AND_BACK = [(0, 0), (600, 0), (0, 0)]
NORTH_AND_BACK = [(0, 0), (0, 600), (0, 0)]


def scored(paths, aircraft="M3T", scenario=LEVEL):
    return score_paths(scenario, paths, Mission(aircraft=aircraft), feedback=SILENT)


def starts_s(score):
    return [flight.start_s for flight in score.plan.flights]


@pytest.mark.parametrize("aircraft", ["M3T", "ideal"])
@pytest.mark.parametrize(("passing_m", "climbing_m", "count"), [(60, 100, 1), (100, 60, 0)])
def test_a_drone_climbs_through_a_lower_route_over_its_launch_point(aircraft, passing_m, climbing_m, count):
    paths = layer([(-400, 0), (400, 0), (400, -400), (-400, 0)], NORTH_AND_BACK, altitude_m=[passing_m, climbing_m])
    conflicts = scored(paths, aircraft).conflicts
    assert len(conflicts) == count
    assert (conflicts.distance(shapely.Point(maps.X, maps.Y)) < 1).all()


@pytest.mark.parametrize("aircraft", ["M3T", "ideal"])
def test_the_way_home_of_a_route_that_ends_elsewhere_counts(aircraft):
    around = [(0, 0), (0, 600), (1000, 600), (1000, 0)]
    between = [(500, -300), (500, 300), (500, -300)]
    (row,) = scored(layer(around, between), aircraft).conflicts.itertuples()
    assert row.geometry.distance(shapely.Point(maps.X + 500, maps.Y)) < 1
    assert scored(layer([*around, *around[-2::-1]], between), aircraft).conflicts.empty


def test_the_way_home_climbs_over_a_hill_into_a_higher_route():
    hill = hills.over(LEVEL, lambda xy: 500 + 200 * np.exp(-((xy - (maps.X + 250, maps.Y)) ** 2).sum(-1) / 80**2))
    paths = layer([(0, 0), (0, 600), (1000, 600), (1000, 0)], [(700, -300), (700, 300), (700, -300)])
    paths["altitude_m"] = [50, 110]
    assert scored(paths).conflicts.empty
    assert len(scored(paths, scenario=hill).conflicts) == 1


@pytest.mark.parametrize(("later_s", "is_apart"), [(0, False), (20, False), (40, True), (100, False), (160, True)])
def test_ideal_drones_share_a_launch_point_only_by_their_times(later_s, is_apart):
    """Each is within 100 m of the point for its first and last 10 s, and lands after 120 s."""
    paths = layer(EAST_AND_BACK, NORTH_AND_BACK, start_min=[0, later_s / 60], speed_mps=[10, 10])
    score = scored(paths, "ideal")
    assert starts_s(score) == pytest.approx([0, later_s])
    assert score.conflicts.empty == is_apart


def test_a_pass_over_the_launch_point_during_anothers_take_off_conflicts():
    twice = [*EAST_AND_BACK, (600, 0), (0, 0)]
    paths = layer(twice, [(0, 0), (0, 2000), (0, 0)], start_min=[0, 2], speed_mps=[10, 10])
    assert not scored(paths, "ideal").conflicts.empty
    assert scored(paths.assign(start_min=[0, 1]), "ideal").conflicts.empty


def test_a_recorded_schedule_counts_as_it_is_until_a_line_is_edited():
    """The first aircraft is landing from about minute 2.4 to 3.3."""
    paths = layer(EAST_AND_BACK, NORTH_AND_BACK, start_min=[0, 3], length_km=[1.2, 1.2])
    kept = scored(paths)
    assert starts_s(kept) == pytest.approx([0, 180])
    assert not kept.conflicts.empty

    edited = scored(paths.assign(length_km=[0.9, 1.2]))
    assert starts_s(edited)[1] >= edited.plan.flights[0].end_s + 30
    assert edited.conflicts.empty


@pytest.mark.parametrize(("second_m", "first_to_leave"), [(3000, 1), (1500, 0)])
def test_the_longer_sortie_leaves_first_if_that_ends_the_search_sooner(second_m, first_to_leave):
    score = scored(layer([(0, 0), (1500, 0), (0, 0)], [(0, 0), (0, second_m), (0, 0)]))
    assert starts_s(score)[first_to_leave] == 0
    assert starts_s(score)[1 - first_to_leave] >= 30
    assert score.conflicts.empty


def test_given_starts_keep_their_order():
    score = scored(layer([(0, 0), (1500, 0), (0, 0)], [(0, 0), (0, 3000), (0, 0)], start_min=[0, 0.5]))
    assert starts_s(score)[0] == 0 < starts_s(score)[1]


def seconds_near_launch(flight):
    """Found by looking where the aircraft is in each second."""
    seconds = np.arange(np.ceil(flight.start_s), flight.end_s)
    x, y = (np.interp(seconds, flight.time_s, axis) for axis in (flight.xy - flight.xy[0]).T)
    return seconds[np.hypot(x, y) <= 100]


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "planner"), list(enumerate(BUILT_IN_PLANNERS)))
def test_the_planners_keep_any_team_apart(seed, planner):
    rng = np.random.default_rng(seed)
    drones = int(rng.integers(2, 6))
    pads = [maps.at(*xy) for xy in [(0, 0), rng.uniform(60, 300, 2), rng.uniform(-300, -60, 2)]]
    mission = Mission(
        drones=drones,
        aircraft=[str(name) for name in rng.choice(["M3T", "M30T", "ardupilot"], drones)],
        battery_min=rng.uniform(4, 8, drones).tolist(),
        launch=[pads[index] for index in rng.choice(3, drones, p=[0.7, 0.15, 0.15])],
        sorties=int(rng.integers(1, 4)),
        turnaround_s=float(rng.choice([0, 45, 300])),
    )
    scenario = hills.over(maps.uniform(50), hills.hills(seed, 60))
    paths = plan_paths(scenario, planner, mission, effort=0.02, feedback=SILENT)
    score = score_paths(scenario, paths, feedback=SILENT)
    assert score.conflicts.empty
    assert starts_s(score) == pytest.approx((paths["start_min"] * 60).tolist(), abs=0.01)

    for one, other in combinations([flight for flight in score.plan.flights if flight.length_m], 2):
        if one.resource.name == other.resource.name:
            continue
        assert hills.least_distance_m(one.waypoints, other.waypoints) >= 30
        if np.allclose(one.xy[0], other.xy[0], rtol=0, atol=1):
            assert np.abs(np.subtract.outer(seconds_near_launch(one), seconds_near_launch(other))).min() >= 14
            assert np.abs(np.subtract.outer([one.start_s, one.end_s], [other.start_s, other.end_s])).min() >= 29.9

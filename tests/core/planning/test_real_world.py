"""The planner optimised among hills and trees, with cameras, and after earlier searches."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import (
    SAMPLE_OSM,
    InputError,
    Mission,
    build_scenario,
    compare_plans,
    plan_paths,
    save_scenario,
    score_paths,
    update_scenario,
)
from qsarenv.core.flight.resource import Resource
from qsarenv.core.flight.returning import returns_of
from qsarenv.core.planning.estimates import ExpectedGain, TimeEstimator
from qsarenv.core.planning.optimised.gradient import DraftLegs, cost_gradients, costs_m
from qsarenv.core.sensing.sweeps import sensor_of
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.vocabulary import BUILT_IN_PLANNERS, OBJECTIVES
from support import maps, rays
from support.hills import dense, hills, least_distance_m, over
from support.log import Log
from support.maps import X, Y, around_ipp

SLOW_CLIMBER = Mission(drones=1, aircraft="ardupilot", fov_deg=45, battery_min=15)
THERMAL = Mission(aircraft="ideal", drones=1, budget_m=4000, camera="M3T-thermal")


def plan(scenario, mission, planner="optimised", **options):
    return plan_paths(scenario, planner, mission, **{"effort": 0.1, "feedback": SILENT} | options)


def score(scenario, paths, mission=None):
    return score_paths(scenario, paths, mission, feedback=SILENT)


def points(paths):
    """One for each metre flown, in metres from the IPP."""
    return np.concatenate([dense(shapely.get_coordinates(line)) for line in paths.geometry]) - (X, Y)


def rising_eastwards(xy):
    return 2000 + 0.6 * (np.asarray(xy)[..., 0] - X)


def under_trees(scenario, is_wooded):
    return rays.with_gaps(scenario, np.where(is_wooded, 0.3, 1.0))


@pytest.mark.slow
def test_a_slow_climber_follows_the_contours():
    scenario = over(maps.uniform(81, radius_m=1200), rising_eastwards)
    paths = plan(scenario, SLOW_CLIMBER)
    east_m, north_m = np.abs(np.diff(points(paths), axis=0)).sum(axis=0)
    assert north_m > 3 * east_m
    # In the thin air, the battery would last for 5.3 km on the level, and 1.7 km up and down the slope.
    assert paths["length_km"].sum() > 0.9 * 5.3


@pytest.mark.slow
def test_a_camera_keeps_to_open_ground_where_a_disc_does_not():
    values = np.ones((61, 61))
    values[:, :30] = 1.5
    scenario = under_trees(maps.scenario_of(values, radius_m=900), values > 1)
    assert (points(plan(scenario, THERMAL))[:, 0] < 0).mean() < 0.05
    assert (points(plan(scenario, replace(THERMAL, camera=None)))[:, 0] < 0).mean() > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(("contrast", "passes"), [(1.2, 1), (30, 3)])
def test_it_flies_a_trail_again_where_that_beats_new_ground(contrast, passes):
    values = np.ones((101, 101))
    values[50, 50:84] = 2 * contrast - 1  # it is half as wide as the swath
    scenario = maps.scenario_of(values)
    paths = plan(scenario, Mission(aircraft="ideal", drones=1, budget_m=3000, pod=0.5))
    east_m, north_m = points(paths).T
    on_trail_m = ((east_m > 100) & (east_m < 900) & (np.abs(north_m) < 25)).sum()
    assert on_trail_m / 800 == pytest.approx(passes, abs=0.3)


@pytest.mark.slow
def test_the_pod_to_plan_with_reaches_the_score(qsarenv, steg, tmp_path):
    team = ["--drones", 1, "--budget-km", 2, "--effort", 0.05]
    qsarenv("plan", steg, "--planner", "optimised", *team, "--pod", 0.4, "--out", tmp_path / "plan.gpkg")
    assert '"pod": 0.4' in qsarenv("score", steg, tmp_path / "plan.gpkg", "--json")


@pytest.mark.parametrize(("is_wooded", "gap"), [(False, 1.0), (True, 0.3)])
def test_the_expected_gain_of_a_pass_knows_what_an_earlier_one_could_see(is_wooded, gap):
    first = under_trees(maps.uniform(41), np.full((41, 41), is_wooded))
    mission = replace(THERMAL, pod=0.6)
    searched = update_scenario(first, [around_ipp(shapely.LineString([(-500, 0), (500, 0)]))], mission, feedback=SILENT)
    gain = ExpectedGain.of(searched, sensor_of(Resource.of(mission)))
    flown, at_its_edge, beside = gain.at(np.array([[X, Y], [X, Y + 28], [X, Y + 44]]), is_smooth=False)
    # The swath ends at 37 m, inside a cell. Those whom trees hid from one pass are hidden from the next too.
    assert [flown / beside, at_its_edge / beside] == pytest.approx([0.4, 0.4], rel=0.01)
    found = 1000 * 74 / 1230**2 * gap * 0.6
    assert beside == pytest.approx(gap * 0.6 / 1230**2 / (1 - found), rel=0.01)


def test_after_a_search_it_goes_back_to_open_ground_rather_than_to_those_whom_trees_hide():
    """More probability is left in the wood, but hardly any of it can be seen."""
    values = np.full((61, 61), 1e-3)
    values[30, :30] = 4
    values[30, 31:] = 2
    first = under_trees(maps.scenario_of(values), values == 4)
    wood, field = (around_ipp(shapely.LineString([(0, 0), (east_m, 0)])) for east_m in (-950, 950))
    searched = update_scenario(first, [wood, wood, wood, field], THERMAL, feedback=SILENT)
    assert searched.probability[30, 10] > 2 * searched.probability[30, 50]
    assert points(plan(searched, replace(THERMAL, budget_m=900)))[-1, 0] > 800


@pytest.mark.slow
def test_drones_without_an_aircraft_fly_by_their_own_swaths():
    scenario = maps.uniform(61, radius_m=900)
    mission = Mission(aircraft="ideal", drones=2, budget_m=4000, camera=["M3T-wide", "X10-thermal"], pod=1)
    result = score(scenario, plan(scenario, mission))
    swaths_m = [2 * Resource.of(mission, index).footprint_radius_m for index in range(2)]
    assert swaths_m[0] > 2 * swaths_m[1]
    assert result.area_km2 > 0.93 * 4 * sum(swaths_m) / 1000


@pytest.mark.slow
def test_it_searches_two_far_places_with_one_battery():
    values = np.full((161, 161), 1e-4)
    values[76:85, 76:85] = values[20:29, 120:129] = 1
    scenario = maps.scenario_of(values)
    assert (
        score(scenario, plan(scenario, Mission(drones=1, aircraft="M3T", fov_deg=45, battery_min=22))).probability > 0.9
    )


@pytest.mark.slow
def test_with_an_aircraft_no_ring_holds_it_in(qsarenv, tmp_path):
    known = {"osm": SAMPLE_OSM, "terrain": "flat", "climate": "dry", "radii_km": [0.1, 0.2, 0.9, 1.5]}
    save_scenario(build_scenario(maps.IPP, **known, feedback=SILENT), tmp_path / "map")

    def farthest_m(*options):
        qsarenv("plan", tmp_path / "map", "--drones", 1, "--effort", 0.05, *options, "--out", tmp_path / "plan.gpkg")
        return np.hypot(*points(gpd.read_file(tmp_path / "plan.gpkg")).T).max()

    assert farthest_m("--planner", "optimised", "--aircraft", "M3T") > 400
    assert farthest_m("--planner", "optimised", "--aircraft", "M3T", "--size", "medium") < 250
    assert farthest_m("--planner", "optimised", "--aircraft", "ideal", "--budget-km", 15) < 250
    assert farthest_m("--planner", "spiral", "--aircraft", "M3T") < 250


@pytest.mark.slow
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_over_hills_it_is_ahead_of_every_other_planner_and_keeps_the_drones_apart(objective):
    values = maps.random_values("striped", 61, 3)
    scenario = under_trees(over(maps.scenario_of(values, radius_m=900), hills(2, 250)), values == 13)
    mission = Mission(drones=2, aircraft=["ardupilot", "M4T"], battery_min=10, camera=["M3T-thermal", "M4T-thermal"])
    plans = {name: plan(scenario, mission, name, objective=objective) for name in BUILT_IN_PLANNERS}
    scores = {name: getattr(score(scenario, paths), objective) for name, paths in plans.items()}
    assert scores.pop("optimised") > 1.1 * max(scores.values())
    best = score(scenario, plans["optimised"]).plan
    for flight, home in zip(best.flights, returns_of(best, scenario.landscape, SILENT), strict=True):
        assert flight.battery_left >= 0.2
        assert flight.battery_left < 0.22 or home.overrun_s > -12  # a slow climber's way home may bind first
    assert least_distance_m(*map(shapely.get_coordinates, plans["optimised"].geometry)) >= 30


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["striped", "speckled", "uniform"])
def test_an_aircraft_s_plan_is_ahead_of_the_patterns_that_were_not_tried_against_it(kind):
    level = maps.uniform(61, radius_m=900) if kind == "uniform" else maps.scenario_of(maps.random_values(kind, 61, 5))
    scenario, mission = over(level, hills(4, 150)), Mission(drones=1, battery_min=12)
    scores = {name: score(scenario, plan(scenario, mission, name, effort=1)).probability for name in BUILT_IN_PLANNERS}
    assert scores.pop("optimised") > max(scores.values())


def test_planners_that_share_their_ground_in_a_comparison_plan_as_they_do_alone():
    scenario = over(maps.scenario_of(maps.random_values("striped", 61, 1), radius_m=900), hills(1, 200))
    mission, zone = Mission(drones=2, battery_min=8), around_ipp(shapely.box(200, -100, 400, 300))
    compared = compare_plans(scenario, ["spiral", "lawnmower", "greedy"], mission, no_fly=zone, feedback=SILENT)
    for name, shared in compared.scores.items():
        alone = score(scenario, plan(scenario, mission, name, no_fly=zone))
        assert shared.probability == pytest.approx(alone.probability, rel=1e-6)


@pytest.mark.slow
def test_where_a_pattern_covers_everything_a_straight_plan_takes_its_place():
    scenario = maps.uniform(41, radius_m=600)
    mission = Mission(aircraft="ideal", drones=1, budget_m=25_000)
    spiral, optimised = (plan(scenario, mission, name, effort=0.3) for name in ("spiral", "optimised"))
    assert spiral["waypoints"].sum() > 1000
    assert optimised["waypoints"].sum() < 300
    assert score(scenario, optimised).probability > 0.997 * score(scenario, spiral).probability


@pytest.mark.slow
@pytest.mark.parametrize("aircraft", ["ideal", "M3T"])
def test_previews_can_be_flown_and_leave_the_result_alone(aircraft):
    scenario = over(maps.scenario_of(maps.random_values("striped", 61, 1), radius_m=900), hills(1, 200))
    mission = Mission(drones=2, aircraft=aircraft, fov_deg=45, battery_min=10, return_to_launch=True)
    previews = []
    paths = plan(scenario, mission, preview=previews.append)
    assert paths.equals(plan(scenario, mission))
    [preview] = previews
    assert list(preview.columns) == list(paths.columns)
    assert (preview["flight_min"] <= 8).all()
    assert preview.is_closed.all()
    assert score(scenario, preview).probability > 0.8 * score(scenario, paths).probability


@pytest.mark.parametrize("equipment", [{"aircraft": "ideal", "budget_m": 5000}, {"aircraft": "M3T"}])
@pytest.mark.parametrize("side_m", [40, 300])
def test_richer_ground_does_not_draw_it_out_of_the_polygon_to_search(equipment, side_m):
    values = np.ones((61, 61))
    values[:, :45] = 10
    square = around_ipp(shapely.box(520, -side_m / 2, 520 + side_m, side_m / 2))
    paths = plan(maps.scenario_of(values), Mission(drones=1, **equipment), within=square)
    line = paths.geometry[0]
    assert line.buffer(33).intersection(square).area > 0.95 * square.area
    assert line.difference(square.buffer(1)).length < 700 * (1 if equipment["aircraft"] == "ideal" else 2)


@pytest.mark.slow
def test_it_visits_each_of_several_polygons():
    squares = [around_ipp(shapely.box(x, y, x + 240, y + 240)) for x, y in ((-700, 300), (400, 400), (100, -800))]
    mission = Mission(drones=1, aircraft="M3T", camera="M3T-thermal")
    swath = plan(maps.uniform(61), mission, within=squares).geometry[0].buffer(37)
    assert min(swath.intersection(square).area / square.area for square in squares) > 0.9


@pytest.mark.slow
def test_a_power_line_costs_no_more_than_a_wide_zone_around_it():
    values = np.ones((81, 81))
    values[30:50, 30:60] = 10
    scenario = maps.scenario_of(values, radius_m=1200)
    mission = Mission(drones=1, aircraft="M3T", fov_deg=45, battery_min=20)

    def found(width_m):
        """One seed's score is a few per cent from another's."""
        zone = around_ipp(shapely.box(100, -900, 100 + width_m, 900))
        plans = [plan(scenario, mission, effort=1, no_fly=zone, seed=seed) for seed in range(4)]
        return np.mean([score(scenario, paths).probability for paths in plans])

    assert found(1) > 0.97 * found(80)


def test_an_area_too_small_for_two_aircraft_says_so():
    square = around_ipp(shapely.box(520, -20, 560, 20))
    with pytest.raises(InputError, match="too small to share"):
        plan(maps.uniform(61), Mission(drones=2, aircraft="M3T", fov_deg=45), within=square)


@pytest.mark.slow
def test_it_plans_around_a_void_in_the_elevation():
    def ground(xy):
        return np.where(np.hypot(xy[..., 0] - X - 300, xy[..., 1] - Y) < 120, np.nan, 1000.0)

    scenario = over(maps.uniform(41, radius_m=600), ground)
    log = Log()
    paths = plan(scenario, Mission(drones=1, aircraft="M3T", fov_deg=45, battery_min=15), feedback=log.feedback)
    assert log.warned("The elevation has no height for about 0.0")
    assert np.hypot(*(points(paths) - (300, 0)).T).min() > 110


def test_the_gradient_of_an_aircraft_s_time_is_that_of_moving_one_vertex():
    scenario = over(maps.uniform(41), hills(4, 300))
    estimator = TimeEstimator(Resource.of(SLOW_CLIMBER).clock, scenario.landscape.terrain, np.array([X, Y]))
    xy = np.cumsum(np.random.default_rng(0).normal(0, 70, (14, 2)), axis=0) + np.array([X, Y])
    legs = DraftLegs(xy=xy, sortie=np.zeros(14, int), first=np.arange(13))
    [gradient] = cost_gradients(estimator, legs, np.ones((1, 13)), 1.0)
    for vertex, axis in np.ndindex(10, 2):
        nudge = np.zeros_like(xy)
        nudge[vertex + 2, axis] = 1
        ahead_m, back_m = (costs_m(estimator, replace(legs, xy=xy + sign * nudge)).sum() for sign in (1, -1))
        assert gradient[vertex + 2, axis] == pytest.approx((ahead_m - back_m) / 2, abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "equipment", "cut_to_fit", "target"),
    [
        ("calibrated", {"aircraft": "ardupilot", "fov_deg": 45, "battery_min": 33}, 0.0844, 1.15),
        (
            "calibrated",
            {"aircraft": "ardupilot", "fov_deg": 45, "climb_mps": 6, "descent_mps": 6, "battery_min": 34},
            0.1292,
            1.03,
        ),
        ("empirical", {"aircraft": "M3T", "camera": "M3T-thermal", "battery_min": 33}, 0.0430, 1.15),
    ],
)
def test_over_andorra_it_beats_a_flat_plan_that_is_cut_to_fit(shared_data, model, equipment, cut_to_fit, target):
    """Those are the scores of the lattice planner's best plans for level ground that took about 24 minutes.

    In the thin air there, each of these batteries less its reserve lasts no longer.
    """
    files = {"osm": shared_data / "osm" / "andorra.osm.pbf", "elevation": shared_data / "dem" / "N42E001.hgt.zip"}
    hiker = {"terrain": "mountainous", "climate": "temperate", "size": "medium"}
    scenario = build_scenario("42.54, 1.60", model=model, **files, **hiker, feedback=SILENT)
    paths = plan(scenario, Mission(drones=2, link="ignore", **equipment), effort=1)
    result = score(scenario, paths)
    assert result.probability > target * cut_to_fit
    assert paths["flight_min"].sum() <= 2 * 24
    assert result.battery_left >= 0.2
    assert result.conflicts.empty


@pytest.mark.slow
def test_the_first_plan_of_drones_in_narrow_wedges_is_nearly_as_good_as_the_last():
    scenario = maps.scenario_of(maps.random_values("striped", 121, 2), radius_m=1800)
    previews = []
    paths = plan(scenario, Mission(drones=6, aircraft="M3T", battery_min=15), effort=1, preview=previews.append)
    assert score(scenario, previews[0]).probability > 0.87 * score(scenario, paths).probability

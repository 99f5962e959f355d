"""An aircraft's times, against a simulator's runs, DJI's own estimate and sums by hand."""

import csv
import json

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import Aircraft, InputError, Mission, plan_paths, score_paths
from qsarenv.core.scoring.overlays import timed_pieces
from qsarenv.core.values.feedback import SILENT
from support import hills, maps
from support.log import Log

LEVEL = maps.uniform()
SLOPE = hills.over(LEVEL, lambda xy: 1000 + (xy[..., 0] - maps.X) / 2)


def score(points, scenario=LEVEL, feedback=SILENT, **mission):
    line = maps.around_ipp(shapely.LineString(points))
    return score_paths(
        scenario, [line], Mission(**{"aircraft": "ardupilot", "fov_deg": 45, **mission}), feedback=feedback
    )


@pytest.mark.slow
def test_it_is_near_every_run_of_the_simulator_and_never_far_short(shared_data, steg, qsarenv):
    with (shared_data / "autopilot/runs.csv").open() as file:
        runs = list(csv.DictReader(file))
    assert len(runs) >= 11
    for run in runs:
        rates = ["--climb-mps", run["climb_mps"], "--descent-mps", run["descent_mps"]]
        mission = shared_data / "autopilot" / run["mission"]
        figures = json.loads(qsarenv("score", steg, mission, "--aircraft", "ardupilot", *rates, "--json"))
        assert 0.97 <= figures["route_min"] / float(run["route_min"]) <= 1.05, run
        assert figures["flight_min"] > figures["route_min"] + 0.5


def test_with_stops_it_gives_djis_own_estimate(shared_data, steg, qsarenv):
    figures = json.loads(qsarenv("score", steg, shared_data / "flights/dji-pilot2.kmz", "--aircraft", "M3T", "--json"))
    assert figures["route_min"] * 60 == pytest.approx(14.06, rel=0.01)


def test_a_stop_costs_speed_over_acceleration_and_a_short_leg_never_reaches_the_speed():
    assert score([(0, 0), (500, 0), (500, 300)], corners="stop").route_min * 60 == pytest.approx(50 + 4 + 30 + 4)
    assert score([(0, 0), (10, 0)], corners="stop").route_min * 60 == pytest.approx(2 * (10 / 2.5) ** 0.5)


def test_a_corner_costs_more_the_sharper_it_is_and_a_straight_waypoint_nothing():
    times_s = [
        score([(0, 0), (500, 0), (500 + 500 * np.cos(turn), 500 * np.sin(turn))]).route_min * 60
        for turn in np.radians([0, 20, 90, 170])
    ]
    assert times_s[0] == pytest.approx(score([(0, 0), (1000, 0)]).route_min * 60)
    assert 100 < times_s[0] < times_s[1] < times_s[2] < times_s[3] < 115


@pytest.mark.parametrize(("east_m", "rate_mps"), [(1000, 2.5), (-1000, 1.5)])
def test_on_a_steep_slope_the_climb_or_the_descent_sets_the_pace(east_m, rate_mps):
    assert score([(0, 0), (east_m, 0)], SLOPE).route_min * 60 == pytest.approx(500 / rate_mps + 4, abs=2)


def test_along_a_slope_it_flies_as_on_the_level():
    assert score([(0, 0), (0, 1000)], SLOPE).route_min == pytest.approx(score([(0, 0), (0, 1000)]).route_min)


def test_the_flight_has_the_take_off_the_way_home_and_the_landing():
    # 80 m up at 2.5 m/s; 1 km home at 10 m/s; 70 m down at 1.5 m/s and 10 m at 0.5 m/s. The rest is ramps and waits.
    result = score([(0, 0), (1000, 0)])
    assert 0 < (result.flight_min - result.route_min) * 60 - (32 + 100 + 46.7 + 20) < 30
    assert result.duration_min == result.flight_min


def test_for_the_papers_drone_both_times_are_length_over_speed_even_on_a_slope():
    result = score([(0, 0), (1200, 0)], SLOPE, aircraft="ideal")
    assert (result.route_min, result.flight_min) == (2, 2)


def test_a_slower_climber_finds_the_same_but_later():
    quick, slow = (score([(0, 0), (1500, 0)], SLOPE, climb_mps=rate) for rate in (6, 1))
    assert slow.probability == pytest.approx(quick.probability)
    assert slow.discounted_probability < 0.85 * quick.discounted_probability


def test_playback_is_quick_on_the_level_and_slow_on_the_climb():
    ramp = hills.over(LEVEL, lambda xy: 1000 + np.maximum(xy[..., 0] - maps.X - 1000, 0) / 2)
    result = score([(0, 0), (2000, 0)], ramp)
    pieces = timed_pieces(result.plan, ramp.landscape)
    searching = pieces[pieces["swath_m"] > 0]
    speeds_mps = (searching.length / (searching["end_s"] - searching["start_s"])).to_numpy()
    assert speeds_mps[[2, -3]] == pytest.approx([10, 5], rel=0.06)
    assert pieces["end_s"].max() == pytest.approx(result.flight_min * 60)


def test_a_drawn_line_that_outlasts_the_battery_is_warned_of():
    log = Log()
    score([(0, 0), (1500, 0)], feedback=log.feedback, battery_min=5)
    assert log.warned("Sortie 1 of drone 1 outlasts its battery")
    assert any("still air" in line for line in log.infos)


def test_unknown_ground_under_a_route_breaks_a_rule_only_where_it_is_timed():
    beyond = [(0, 0), (4000, 0)]
    (violation,) = score(beyond, SLOPE, battery_min=60).violations
    assert (violation.rule, violation.figure) == ("elevation", pytest.approx(1000, abs=10))
    ideal = score(beyond, SLOPE, aircraft="ideal")
    assert (ideal.length_km, ideal.violations) == (pytest.approx(4), [])


@pytest.fixture(scope="module")
def mixed_team():
    ours = Aircraft(name="Ours", climb_mps=3, descent_mps=2, battery_min=10)
    mission = Mission(drones=2, aircraft=["M3T", ours], fov_deg=45, battery_min=[8, 12], reserve_percent=25)
    return plan_paths(SLOPE, "pizza", mission, feedback=SILENT)


@pytest.mark.slow
def test_each_drone_has_its_own_aircraft_and_battery(mixed_team):
    assert mixed_team[["aircraft", "climb_mps", "budget_min"]].to_numpy().tolist() == [["M3T", 6, 6], ["Ours", 3, 9]]
    assert mixed_team["battery_left"].between(0.25, 1 - 0.97 * 0.75).all()


def test_a_plan_is_scored_on_its_own_clock_unasked(mixed_team):
    result = score_paths(SLOPE, mixed_team, feedback=SILENT)
    assert result.flight_min == pytest.approx(mixed_team["flight_min"].max())
    assert score_paths(SLOPE, result.paths(), feedback=SILENT).summary() == pytest.approx(result.summary())


def test_another_aircraft_brings_its_own_figures_and_the_same_one_keeps_the_plans(mixed_team):
    def first_drone(aircraft):
        paths = mixed_team[:1].assign(climb_mps=2.0)
        return (
            score_paths(SLOPE, paths, Mission(aircraft=aircraft, fov_deg=45), feedback=SILENT).plan.flights[0].resource
        )

    assert (first_drone("M4T").climb_mps, first_drone("M4T").battery_s) == (10, pytest.approx(0.8 * 42 * 60 * 0.75))
    assert (first_drone("m3t").climb_mps, first_drone("m3t").battery_s) == (2, 360)


def test_another_reserve_takes_the_place_of_the_recorded_one_and_says_so(mixed_team):
    log = Log()
    result = score_paths(SLOPE, mixed_team, Mission(reserve_percent=50), feedback=log.feedback)
    assert result.plan.flights[0].resource.battery_s == pytest.approx(8 * 60 * 0.5)
    assert log.warned("planned with reserve_percent = 25, but 50 is given")


def test_a_missions_own_heights_are_timed_and_survive_a_rescore():
    line = shapely.LineString([(maps.X, maps.Y, 50), (maps.X + 500, maps.Y, 550)])
    imported = gpd.GeoDataFrame({"kind": ["plan"], "height_reference": ["take-off"]}, geometry=[line], crs=maps.CRS)
    result = score_paths(LEVEL, imported, Mission(aircraft="ardupilot", fov_deg=45), feedback=SILENT)
    assert result.route_min * 60 == pytest.approx(500 / 2.5 + 4, abs=2)
    assert score_paths(LEVEL, result.paths(), feedback=SILENT).flight_min == pytest.approx(result.flight_min)


def test_a_budget_in_km_still_ends_a_sortie_sooner():
    paths = plan_paths(LEVEL, "pizza", Mission(drones=1, aircraft="M3T", fov_deg=45, budget_m=3000), feedback=SILENT)
    assert 2.95 < paths["length_km"][0] <= 3


def test_a_users_own_fields_of_the_same_names_are_no_aircraft(qsarenv, tmp_path):
    fields = {"aircraft": ["the red one"], "corners": [4], "max_height_m": ["high"], "elevation": [1500]}
    drawn = gpd.GeoDataFrame(fields, geometry=[maps.around_ipp(shapely.LineString([(0, 0), (600, 0)]))], crs=maps.CRS)
    with pytest.raises(InputError, match="“the red one”, which is none of the presets"):
        score_paths(LEVEL, drawn, feedback=SILENT)
    given = Mission(aircraft="M3T")
    with_fields, bare = (score_paths(LEVEL, paths, given, feedback=SILENT) for paths in (drawn, drawn.geometry))
    assert with_fields.summary() == bare.summary()
    drawn.to_file(tmp_path / "drawn.gpkg")
    options = ["--aircraft", "M3T", "--format", "plan", "--level-ground", "--hazards", "none", "--out", tmp_path]
    assert "sortie-1.plan" in qsarenv("export", tmp_path / "drawn.gpkg", *options)

"""Flights in the wind and what they take from the battery, against a simulator's runs and sums by hand."""

import csv
import json
import math
import time
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely

from qsarenv.core import (
    Aircraft,
    InputError,
    Mission,
    Scenario,
    compare_plans,
    export_mission,
    launch_reach,
    plan_paths,
    read_aircraft,
    score_paths,
)
from qsarenv.core.values.aircraft import presets
from qsarenv.core.values.feedback import SILENT
from support import batteries, hills, maps

LEVEL = maps.uniform()
SMALL = maps.uniform(50)
EAST, NORTH = [(0, 0), (1500, 0)], [(0, 0), (0, 1500)]
THERE_AND_BACK = [*EAST, (0, 0)]


def score(points, scenario=LEVEL, **mission):
    return score_paths(scenario, [maps.around_ipp(shapely.LineString(points))], Mission(**mission), feedback=SILENT)


def spent_s(result, battery_min=30.4):
    return (1 - result.battery_left) * battery_min * 60


def planned(planner="lawnmower", scenario=SMALL, **mission):
    return plan_paths(scenario, planner, Mission(**{"drones": 1, "battery_min": 12, **mission}), feedback=SILENT)


@pytest.mark.slow
def test_it_is_near_every_run_of_the_simulator(shared_data, steg, qsarenv):
    with (shared_data / "wind/runs.csv").open() as file:
        runs = list(csv.DictReader(file))
    assert len(runs) >= 10
    for run in runs:
        given = [f"--{name.replace('_', '-')}={run[name]}" for name in ("airspeed_mps", "wind_mps", "wind_from_deg")]
        mission = shared_data / "wind" / run["mission"]
        figures = json.loads(qsarenv("score", steg, mission, "--aircraft", "ardupilot", *given, "--json"))
        within = 0.03 if run["wind_mps"] == "0" else {"17.2": 0.04, "11.6": 0.10}[run["airspeed_mps"]]
        assert figures["flight_min"] == pytest.approx(float(run["flight_min"]), rel=within), run


@pytest.mark.parametrize(
    ("from_deg", "speed_mps"), [(90, 13 - 9), (270, 10), (0, math.sqrt(13**2 - 9**2)), (180, math.sqrt(13**2 - 9**2))]
)
def test_the_speed_over_the_ground_is_what_the_airspeed_leaves(from_deg, speed_mps):
    result = score(EAST, airspeed_mps=13, wind_mps=9, wind_from_deg=from_deg, corners="stop")
    assert result.route_min * 60 == pytest.approx(1500 / speed_mps + speed_mps / 2.5, rel=0.01)


def test_the_way_home_from_the_end_of_a_line_is_against_the_wind():
    calm, windy = (score(EAST, airspeed_mps=13, wind_mps=mps, wind_from_deg=270) for mps in (0, 9))
    assert windy.route_min == pytest.approx(calm.route_min)
    assert (windy.flight_min - calm.flight_min) * 60 == pytest.approx(1500 / 4 - 1500 / 10, abs=4)


def test_the_wind_counts_from_true_north_on_a_grid_that_is_turned():
    crs = "+proj=laea +lat_0=47 +lon_0=-30 +datum=WGS84 +units=m"  # its north is about 29° off here
    to_grid = pyproj.Transformer.from_crs(4326, crs, always_xy=True)
    x, y = to_grid.transform(maps.IPP.lon, maps.IPP.lat)
    grid = replace(LEVEL.grid, crs=crs, west=x - 1800, north=y + 1800)
    turned = Scenario(grid=grid, probability=LEVEL.probability, ipp=maps.IPP, radius_m=LEVEL.radius_m)
    line = shapely.LineString([(x, y), to_grid.transform(maps.IPP.lon, maps.IPP.lat + 0.01)])
    mission = Mission(airspeed_mps=13, wind="9 m/s from N", corners="stop")
    assert score_paths(turned, [line], mission, feedback=SILENT).route_min * 60 == pytest.approx(
        line.length / 4, rel=0.01
    )


def test_thin_air_costs_the_root_of_its_density():
    low, high = (score(THERE_AND_BACK, hills.over(LEVEL, lambda xy, m=m: m + 0 * xy[..., 0])) for m in (0, 3000))
    assert high.flight_min == pytest.approx(low.flight_min)
    assert spent_s(high) / spent_s(low) == pytest.approx(math.sqrt(1.225 / 0.909), rel=0.005)  # the standard atmosphere


def test_on_the_level_at_sea_level_a_second_costs_a_second_and_the_take_off_a_little_more():
    result = score(THERE_AND_BACK)
    assert spent_s(result) == pytest.approx(result.flight_min * 60 * 1.004 + (0.08 - 0.03) * 80, abs=0.5)


def test_a_headwind_costs_time_and_power():
    result = score(THERE_AND_BACK, wind="10 m/s from E")
    assert spent_s(result) - spent_s(score(THERE_AND_BACK)) == pytest.approx(1.28 * 1500 / 6.8 - 150, rel=0.02)


def test_a_climb_costs_more_than_its_descent_gives_back():
    result = score(THERE_AND_BACK, hills.over(LEVEL, lambda xy: np.maximum(xy[..., 0] - maps.X + 300, 0) / 3))
    thin_air = batteries.hover_cost(100 + 80 + 250)
    assert spent_s(result) - result.flight_min * 60 * thin_air == pytest.approx(0.05 * 580, abs=3)


def test_only_an_aircraft_with_a_known_battery_has_some_left():
    assert [score(EAST, aircraft=name).battery_left for name in ("ideal", "ardupilot")] == [None, None]


@pytest.mark.parametrize(
    ("mission", "message", "parameter"),
    [
        ({"wind": "45 km/h W"}, "The M3T is rated for 12 m/s of wind", "wind_mps"),
        ({"wind": "11 m/s W", "aircraft": "Mini4Pro"}, "rated for 10.7 m/s", "wind_mps"),
        ({"wind": "13 m/s W", "wind_rating_mps": 20}, "rated for 12 m/s", "wind_mps"),
        ({"wind": "9 m/s W", "wind_rating_mps": 8}, "rated for 8 m/s", "wind_mps"),
        ({"wind": "11 m/s W", "aircraft": "ardupilot", "battery_min": 20}, "could not come home", "wind_mps"),
        ({"wind_mps": 5}, "has no direction", "wind_from_deg"),
        ({"wind": "5 m/s W", "aircraft": "ideal"}, "knows no wind", "aircraft"),
        ({"airspeed_mps": 30, "aircraft": "M3T"}, "flies at most 21 m/s", "airspeed_mps"),
    ],
)
def test_a_wind_that_cannot_be_flown_is_refused(mission, message, parameter):
    for job in (planned, lambda **given: score(EAST, **given)):
        with pytest.raises(InputError, match=message) as refusal:
            job(**mission)
        assert refusal.value.parameter == parameter


def test_walkers_beside_drones_mind_no_wind():
    team = [{"name": "Air"}, {"name": "Ground", "kind": "foot", "budget_m": 1000}]
    paths = plan_paths(SMALL, "pizza", Mission(team=team, battery_min=8, wind="9 m/s W"), feedback=SILENT)
    assert paths["wind_mps"].tolist()[0] == 9
    assert paths["flight_min"][1] == pytest.approx(1000 / 0.8 / 60, rel=0.01)
    assert not score_paths(SMALL, paths, Mission(wind="8 m/s W"), feedback=SILENT).violations


@pytest.mark.parametrize("suffix", ["gpkg", "geojson", "shp"])
def test_a_plan_records_its_wind_and_is_judged_again_in_another(suffix, tmp_path):
    file = tmp_path / f"paths.{suffix}"
    planned(wind="6 m/s from NW").to_file(file)
    paths = gpd.read_file(file)
    as_planned = score_paths(SMALL, paths, feedback=SILENT)
    assert "in a wind of 6 m/s (22 km/h) from NW (315°)" in "\n".join(as_planned.describe())
    assert 0.2 < as_planned.battery_left < 0.22
    assert not as_planned.violations
    assert score_paths(SMALL, paths, Mission(wind="calm"), feedback=SILENT).battery_left >= as_planned.battery_left

    stronger = Mission(wind_mps=12)
    for given in (paths, as_planned.plan):
        [violation] = score_paths(SMALL, given, stronger, feedback=SILENT).violations
        assert (violation.rule, "12 m/s (43 km/h) from NW" in violation.message) == ("battery", True)
    with pytest.raises(InputError, match="outlasts its battery"):
        export_mission(paths, tmp_path / "out", "wpml", stronger, level_ground=True, hazards="none", feedback=SILENT)


def test_a_line_that_is_added_to_a_plan_flies_in_its_wind():
    paths = planned(wind="10 m/s from E")
    added = gpd.GeoDataFrame({"drone": [2]}, geometry=[maps.around_ipp(shapely.LineString(EAST))], crs=maps.CRS)
    flight = score_paths(SMALL, pd.concat([paths, added]), feedback=SILENT).plan.flights[1]
    assert flight.route_s == pytest.approx(1500 / 6.8, abs=6)


def test_a_plan_in_the_wind_can_be_scored_for_the_papers_drone():
    paths = planned(wind="10 m/s from E")
    result = score_paths(SMALL, paths, Mission(aircraft="ideal"), feedback=SILENT)
    assert result.flight_min == pytest.approx(paths.length[0] / 600)


def test_a_comparison_notes_a_plan_that_is_timed_in_another_wind():
    own = {"ours": planned(wind="10 m/s from E")}
    compared = compare_plans(SMALL, own, Mission(drones=1, battery_min=12), feedback=SILENT)
    assert "is timed in a wind of 10 m/s (36 km/h) from E (90°), not in still air" in "\n".join(compared.describe())


@pytest.mark.parametrize("from_deg", [0, 90])
def test_a_lawnmower_runs_its_tracks_across_a_strong_wind(from_deg):
    steps = np.diff(shapely.get_coordinates(planned(wind_mps=11, wind_from_deg=from_deg).geometry), axis=0)
    east_m, north_m = np.abs(steps).sum(axis=0)
    assert (east_m / north_m if from_deg == 0 else north_m / east_m) > 2


def test_the_ground_in_reach_is_shorter_along_the_wind():
    mission = Mission(drones=1, battery_min=8, wind="11 m/s from N")
    west, south, east, north = launch_reach(LEVEL, mission, feedback=SILENT).total_bounds
    # Across it, 10 m/s take 14.9 through the air. Against it, 5.8 m/s are left, at 1.28 times the power.
    assert (north - south) / (east - west) == pytest.approx(1.09 / ((1 + 1.28 * 10 / 5.8) / 2), rel=0.05)


@pytest.mark.slow
def test_optimised_finds_more_in_the_wind_than_its_plan_for_still_air_that_is_cut_to_fit():
    scenario = maps.scenario_of(maps.random_values("speckled", 80, 3))
    calm, windy = (Mission(drones=1, battery_min=15, wind_mps=mps, wind_from_deg=270) for mps in (0, 10))
    found = []
    for seed in range(3):  # what is left of a cut plan varies by a tenth with the seed
        for_calm, for_wind = (plan_paths(scenario, "optimised", each, seed, feedback=SILENT) for each in (calm, windy))
        cut = plan_paths(scenario, lambda *_, lines=for_calm.geometry: list(lines), windy, feedback=SILENT)
        before, after = (score_paths(scenario, paths, windy, feedback=SILENT) for paths in (cut, for_wind))
        assert not before.violations + after.violations
        found.append([before.probability, after.probability])
    by_cut, by_planned = np.mean(found, axis=0)
    assert by_planned > 1.05 * by_cut


def test_every_preset_has_its_figures_and_says_where_they_are_from():
    for name, preset in presets().items():
        assert preset.source
        if name != "ardupilot":
            assert preset.airspeed_mps == pytest.approx(0.8 * preset.top_speed_mps)
            assert preset.wind_rating_mps < 0.9 * preset.airspeed_mps
            assert 25 < preset.battery_min <= 40
            assert preset.height_cap_m >= 500


def test_an_own_aircrafts_ratings_travel_with_its_plan(tmp_path):
    table = tmp_path / "ours.csv"
    table.write_text(
        "name,battery_min,climb_mps,descent_mps,top_speed_mps,wind_rating_mps,height_cap_m,corners\nOurs,9,4,3,15,8,90,Stop"
    )
    ours = read_aircraft(table)
    assert (ours.airspeed_mps, ours.corners) == (12, "stop")
    paths = planned(aircraft=ours, battery_min=None)
    with pytest.raises(InputError, match="The Ours is rated for 8 m/s"):
        score_paths(SMALL, paths, Mission(wind="9 m/s W"), feedback=SILENT)
    [violation] = score_paths(SMALL, paths, Mission(altitude_m=100, battery_min=12), feedback=SILENT).violations
    assert violation.rule == "height limit"


def test_an_aircraft_of_unknown_airspeed_reaches_its_speed_in_still_air():
    ours = Aircraft(name="Ours", climb_mps=4, descent_mps=3, corners="stop")
    assert score(EAST, aircraft=ours, speed_mps=15).route_min * 60 == pytest.approx(100 + 6)


def test_the_mini_stops_at_its_waypoints_also_on_anothers_plan_and_in_a_mixed_team():
    paths = planned(drones=2, aircraft=["M3T", "Mini4Pro"])
    assert paths["corners"].tolist() == ["through", "stop"]
    for name, corners in (("Mini4Pro", "stop"), ("M30T", "through")):
        drones = score_paths(SMALL, paths, Mission(aircraft=name), feedback=SILENT).plan.drones
        assert {drone.corners for drone in drones} == {corners}


@pytest.mark.parametrize("max_height_m", [None, 2000])
def test_the_minis_height_cap_binds_whatever_limit_is_given(max_height_m):
    values = np.zeros((120, 120))
    values[50:70, 70:] = np.arange(50) ** 2
    scenario = hills.over(maps.scenario_of(values), lambda xy: 1000 + np.maximum(xy[..., 0] - maps.X, 0) / 2)
    tops_m = {}
    for name in ("M3T", "Mini4Pro"):
        paths = planned("lawnmower", scenario, aircraft=name, battery_min=None, max_height_m=max_height_m)
        tops_m[name] = 80 + (paths.total_bounds[2] - maps.X) / 2
    assert tops_m["Mini4Pro"] <= 500 < 700 < tops_m["M3T"]
    violations = score(EAST, scenario, aircraft="Mini4Pro", max_height_m=max_height_m).violations
    assert [each.rule for each in violations if "the Mini4Pro climbs no more" in each.fix] == ["height limit"]


@pytest.mark.parametrize(("budget_min", "whole_min"), [(44.0, 40), (36.0, 45)])
def test_a_line_of_version_2_keeps_the_minutes_that_the_user_gave_but_not_the_sheets(budget_min, whole_min):
    cells = {"aircraft": ["M350"], "climb_mps": [6.0], "descent_mps": [5.0], "budget_min": [budget_min]}
    paths = gpd.GeoDataFrame(cells, geometry=[maps.around_ipp(shapely.LineString(NORTH))], crs=maps.CRS)
    result = score_paths(LEVEL, paths, feedback=SILENT)
    assert result.battery_left == pytest.approx(1 - result.flight_min / whole_min, abs=0.005)


@pytest.mark.parametrize("spelt", [str.upper, str.title, lambda name: name.upper()[:10]])
def test_a_plan_keeps_its_wind_and_its_aircraft_whatever_case_its_fields_are_given(spelt):
    paths = planned(aircraft="M30T", wind="9 m/s from N")
    renamed = paths.rename(columns={name: spelt(name) for name in paths if name != "geometry"})
    assert (
        score_paths(SMALL, renamed, feedback=SILENT).summary() == score_paths(SMALL, paths, feedback=SILENT).summary()
    )


def test_the_pilots_notes_give_the_wind_the_clock_times_and_the_sunset(tmp_path):
    paths = planned(drones=2, wind="5 m/s W", start="2027-06-21T14:00+02:00")
    export_mission(paths, tmp_path, "wpml", level_ground=True, hazards="none", feedback=SILENT)
    [notes] = (file.read_text(encoding="utf-8") for file in tmp_path.glob("*.txt"))
    for words in ("a wind of 5 m/s (18 km/h) from W", "Take-off time:   14:00:00", "Sunset 21:2", "% left at landing"):
        assert words in notes


def test_a_plan_that_goes_on_from_another_keeps_its_wind_and_its_start_unless_others_are_given():
    begun = planned("greedy", budget_m=1000, wind="11 m/s W", start="2027-01-15 12:00", time_zone="Europe/Vaduz")
    for given, wind_mps in (({}, 11), ({"wind": "calm"}, 0)):
        paths = plan_paths(SMALL, "greedy", Mission(drones=2, battery_min=12, **given), after=begun, feedback=SILENT)
        assert paths["wind_mps"].tolist() == [wind_mps] * 2
        assert set(paths["start"]) == set(begun["start"])


def test_a_new_start_without_a_zone_is_in_the_plans_and_not_in_the_computers(monkeypatch):
    paths = planned(aircraft="M3E", start="2027-01-15 12:00", time_zone="Europe/Vaduz")
    with monkeypatch.context() as environment:
        environment.setenv("TZ", "Europe/Helsinki")
        time.tzset()
        mission = Mission(start="2027-01-15 17:45")  # dusk is at 17:31
    time.tzset()
    result = score_paths(SMALL, paths, mission, feedback=SILENT)
    assert result.plan.start.isoformat() == "2027-01-15T17:45:00+01:00"
    assert (result.probability, [each.rule for each in result.violations]) == (0, ["light"])

"""Launch sites, their choice and their reach, on ground whose answers can be worked out by hand."""

import math
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from qsarenv.core import (
    InputError,
    Mission,
    Scenario,
    Search,
    compare_plans,
    export_mission,
    launch_reach,
    plan_paths,
    rank_launch_sites,
    read_team,
    score_paths,
    update_scenario,
)
from qsarenv.core.landscape.canopy import Canopy
from qsarenv.core.values.feedback import SILENT
from support import clear_air, maps
from support.clear_air import IPP, World

ROAD = shapely.LineString([(-1100, 0), (1100, 0)])
ONE = Mission(drones=1, battery_min=10)


def ridge(xy):
    """A wall of 400 m that runs north through the IPP, and is 400 m wide."""
    return 1000 + np.maximum(0, 400 - 2 * np.abs(xy[..., 0] - maps.X))


def two_valleys(west=1.0, east=2.0, **features):
    """A patch of probability on each side of the ridge, and a road across."""
    values = np.zeros((80, 80))
    values[25:55, 2:24], values[25:55, 56:78] = west, east
    return with_features(World(ridge).on(maps.scenario_of(values)), road=ROAD, **features)


def with_features(scenario, **shapes):
    geometries = [maps.around_ipp(each) for each in shapes.values()]
    layer = gpd.GeoDataFrame({"class": list(shapes)}, geometry=geometries, crs=maps.CRS)
    return replace(scenario, feature_source=layer)


def points(**places):
    return gpd.GeoDataFrame(
        {"name": list(places)}, geometry=shapely.points(np.add(IPP, [*places.values()])), crs=maps.CRS
    )


def offsets(sites):
    return shapely.get_coordinates(sites.geometry) - IPP


def starts(paths):
    return np.array([line.coords[0][:2] for line in paths.explode().geometry]) - IPP


def test_road_sites_are_different_level_places_and_the_richer_valley_wins():
    xy = offsets(sites := rank_launch_sites(two_valleys(), ONE, feedback=SILENT))
    assert sites["rank"].tolist() == list(range(1, len(sites) + 1))
    assert sites["probability"].is_monotonic_decreasing
    assert np.abs(xy[:, 1]).max() < 0.01
    assert np.abs(xy[:, 0]).min() > 200
    assert np.diff(np.sort(xy[:, 0])).min() >= 250
    assert xy[0, 0] > 200
    assert sites["probability"][xy[:, 0] < 0].max() == pytest.approx(sites["probability"][0] / 2, rel=0.1)


def test_a_wire_a_stream_and_a_bridge_are_no_sites():
    river = shapely.LineString([(0, -1000), (0, 1000)])
    scenario = with_features(World().on(maps.uniform(60)), road=shapely.LineString([(-12, 0), (12, 0)]), water=river)
    for each in (scenario, with_features(scenario, linear=ROAD, drainage=river)):
        with pytest.raises(InputError, match="no road or track"):
            rank_launch_sites(each, ONE, feedback=SILENT)


def test_own_candidates_keep_their_fields_and_each_unfit_one_has_its_reason(log):
    world = World(ridge, wires=[([(900, -300), (900, 300)], 15)])
    scenario = world.on(two_valleys(water=shapely.box(500, 500, 600, 600)))
    gap = np.ones(scenario.grid.shape)
    gap[:, :10] = 0.3
    scenario = scenario.with_canopy(Canopy(grid=scenario.grid, gap=gap, source="", credit="", is_from_features=False))
    own = points(west=(-500, 0), wire=(910, 0), wood=(-1000, 0), slope=(100, 0), lake=(550, 550), east=(600, 0))
    more = points(zone=(500, -600), void=(4000, 0), far=(90_000, 0))
    own = pd.concat([own, more]).assign(Rank="old", keys=range(9)).to_crs(4326)
    zone = maps.around_ipp(shapely.box(450, -650, 550, -550))
    sites = rank_launch_sites(scenario, Mission(drones=1), own, no_fly=zone, feedback=log.feedback)
    assert sites[["rank", "name", "keys"]].to_numpy().tolist() == [[1, "east", 5], [2, "west", 0]]
    [warning] = log.warnings
    reasons = {"wire": "hazard", "wood": "roofs", "slope": "30°", "lake": "water", "zone": "margin"}
    for name, reason in (reasons | {"void": "elevation", "far": "search area"}).items():
        assert f"{reason}: “{name}”" in warning


def test_the_link_the_limits_the_zones_and_the_polygon_count():
    def found(scenario, mission, **constraints):
        return rank_launch_sites(scenario, mission, points(a=(600, 0)), **constraints, feedback=SILENT)["probability"][
            0
        ]

    valleys, team = two_valleys(), Mission(drones=4, sorties=5, fov_deg=60)
    assert found(valleys, team) == pytest.approx(2 / 3, abs=0.01)
    assert found(valleys, replace(team, link="ignore")) == pytest.approx(1, abs=0.01)
    assert found(valleys, replace(team, link="ignore", max_height_m=200)) == pytest.approx(2 / 3, abs=0.01)
    north = maps.around_ipp(shapely.box(-2000, 150, 2000, 2000))
    assert found(valleys, team, within=north) == pytest.approx(2 / 9, abs=0.01)
    assert found(valleys, team, no_fly=north) == pytest.approx(4 / 9, abs=0.05)
    level = World().on(maps.uniform(80))
    assert found(level, replace(team, max_range_m=400)) == pytest.approx(math.pi * 400**2 / 2400**2, rel=0.05)


@pytest.mark.slow
def test_an_earlier_search_sends_the_team_to_the_other_valley():
    scenario = two_valleys(east=1.2)
    tracks = [maps.around_ipp(shapely.LineString([(x, -500), (x, 500)])) for x in range(480, 1200, 60)]
    searched = update_scenario(scenario, tracks, Mission(aircraft="ideal", pod=0.9), feedback=SILENT)
    assert offsets(rank_launch_sites(scenario, ONE, feedback=SILENT))[0, 0] > 0
    assert offsets(rank_launch_sites(searched, ONE, feedback=SILENT))[0, 0] < 0


def test_a_district_weighs_its_scenarios_each_in_its_own_system():
    here, there = (Scenario.from_array(np.ones((40, 40)), ipp) for ipp in ("47.11, 11.8", "47.11, 12.2"))
    bases = gpd.GeoDataFrame({"name": ["here", "there"]}, geometry=shapely.points([11.8, 12.2], 47.11), crs=4326)
    assert here.crs != there.crs
    [alone] = rank_launch_sites(here, ONE, bases, feedback=SILENT)["probability"]
    sites = rank_launch_sites([here, there], ONE, bases, weights="1, 3", feedback=SILENT)
    assert sites["name"].tolist() == ["there", "here"]
    assert sites["probability"].tolist() == pytest.approx([0.75 * alone, 0.25 * alone], rel=0.01)


@pytest.mark.parametrize("weights", [[1], [1, -1], [0, 0], "1, x", [1, math.nan], "1, inf"])
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError) as raised:
        rank_launch_sites([maps.uniform(10)] * 2, weights=weights, feedback=SILENT)
    assert raised.value.parameter == "weights"


@pytest.mark.slow
def test_the_estimate_is_near_what_is_planned():
    scenario = two_valleys()
    best = rank_launch_sites(scenario, ONE, feedback=SILENT).iloc[0]
    paths = plan_paths(scenario, "optimised", replace(ONE, launch=best["launch"]), effort=0.1, feedback=SILENT)
    assert best["probability"] == pytest.approx(score_paths(scenario, paths, feedback=SILENT).probability, rel=0.2)


@pytest.mark.slow
def test_auto_gives_each_valley_a_drone_and_the_next_steps_take_it(log, tmp_path):
    scenario, mission = two_valleys(east=1), Mission(drones=2, launch="auto")
    paths = plan_paths(scenario, "lawnmower", mission, feedback=log.feedback)
    assert sorted(np.sign(starts(paths)[:, 0])) == [-1, 1]
    assert sum("Launch point chosen" in line for line in log.infos) == 2
    assert not score_paths(scenario, paths, mission, feedback=SILENT).violations
    for file in export_mission(paths, tmp_path, "wpml", mission, scenario=scenario, feedback=SILENT):
        assert World(ridge).faults_of(clear_air.Mission.read(file)) == []


@pytest.mark.slow
def test_auto_in_a_row_keeps_clear_of_a_given_launch_point(tmp_path):
    (tmp_path / "team.csv").write_text('name,launch\nKite,"' + str(maps.at(700, 0)) + '"\nOwl,Auto\n')
    scenario, mission = two_valleys(east=1), Mission(team=read_team(tmp_path / "team.csv"))
    paths = plan_paths(scenario, "lawnmower", mission, feedback=SILENT)
    kite, owl = starts(paths)
    assert math.dist(kite, (700, 0)) < 1
    assert owl[0] < -200
    assert not score_paths(scenario, paths, mission, feedback=SILENT).violations


@pytest.mark.slow
def test_a_comparison_and_a_search_choose_once(log):
    scenario, mission = two_valleys(), replace(ONE, launch="auto")
    compared = compare_plans(scenario, ["lawnmower", "greedy"], mission, feedback=log.feedback)
    assert sum("Launch point chosen" in line for line in log.infos) == 1
    assert compared.ranking()["notes"].tolist() == ["", ""]
    assert starts(compared.paths())[:, 0].min() > 200
    assert Search(scenario, mission, feedback=SILENT).positions[1][0] > maps.X + 200


def test_auto_takes_a_fit_ipp_and_refuses_where_nothing_is_fit():
    mission = Mission(drones=1, launch="auto", budget_m=1000)
    assert starts(plan_paths(maps.uniform(30), "lawnmower", mission, feedback=SILENT))[0] == pytest.approx(0, abs=0.01)
    with pytest.raises(InputError, match="IPP is under a wire"):
        plan_paths(World(wires=[(ROAD.coords, 15)]).on(maps.uniform(30)), "lawnmower", mission, feedback=SILENT)


@pytest.mark.slow
@pytest.mark.parametrize("height_m", [15, 110])
def test_an_ipp_under_a_wire_gives_a_plan_from_beside_it_that_can_be_flown(height_m, log, tmp_path):
    world = World(wires=[([(-1500, 5), (1500, 5)], height_m)])
    scenario, mission = world.on(maps.uniform(40)), Mission(drones=2, budget_m=3000)
    paths = plan_paths(scenario, "lawnmower", mission, feedback=log.feedback)
    assert log.warned("too near the IPP")
    assert all(30 < 5 - y < 70 and abs(x) < 50 for x, y in starts(paths))
    for file in export_mission(paths, tmp_path, "wpml", scenario=scenario, level_ground=True, feedback=SILENT):
        assert world.faults_of(clear_air.Mission.read(file)) == []
    with pytest.raises(InputError, match="too near the power line"):
        plan_paths(scenario, "lawnmower", replace(mission, launch=maps.IPP), feedback=SILENT)


def test_the_reach_ends_at_half_the_budget_and_at_the_ridge():
    level = launch_reach(maps.uniform(80), Mission(drones=1, budget_m=1000), feedback=SILENT)
    assert level["area_km2"].tolist() == pytest.approx([math.pi / 4], rel=0.01)
    sites = points(west=(-600, 0), east=(600, 0), other=(900, 0)).assign(rank=[2, 1, 3])
    reach = launch_reach(two_valleys(), Mission(drones=2), sites, best=2, feedback=SILENT)
    assert reach["name"].tolist() == ["east", "west"]
    assert reach["poa"].tolist() == pytest.approx([2 / 3, 1 / 3])
    assert reach.geometry[0].bounds[0] > maps.X - 50


@pytest.mark.slow
def test_a_plan_lies_in_its_reach_which_leaves_out_what_is_behind_a_zone():
    scenario, zone = two_valleys(), maps.around_ipp(shapely.box(700, -50, 750, 50))
    paths = plan_paths(scenario, "lawnmower", Mission(drones=2, launch=maps.at(500, 0)), no_fly=zone, feedback=SILENT)
    [ground] = launch_reach(scenario, paths=paths, feedback=SILENT).geometry
    assert ground.buffer(0.5).covers(paths.union_all())
    assert not ground.intersects(maps.around_ipp(shapely.Point(1000, 0)))


@pytest.mark.slow
def test_the_commands(qsarenv, steg, tmp_path):
    sites, reach, plan = (tmp_path / f"{name}.gpkg" for name in ("sites", "reach", "plan"))
    assert "estimate" in qsarenv("launch", steg, steg, "--weights", "2,1", "--drones", 2, "--out", sites)
    qsarenv("reach", steg, "--sites", sites, "--best", 2, "--out", reach)
    assert gpd.read_file(reach)["rank"].tolist() == [1, 2]
    options = ["--planner", "lawnmower", "--drones", 1, "--launch", "auto", "--budget-km", 3]
    qsarenv("plan", steg, *options, "--reach", reach, "--out", plan)
    assert gpd.read_file(reach).geometry[0].buffer(1).covers(gpd.read_file(plan).geometry[0])
    qsarenv("score", steg, plan, "--launch", "auto")
    assert "--candidates" in qsarenv("launch", steg, "--candidates", plan, "--out", sites, status=1)

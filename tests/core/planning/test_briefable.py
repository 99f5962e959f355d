"""Plans that a pilot can be briefed on: no tangles, ground of its own for each sortie, and patterns that fit."""

from dataclasses import replace
from itertools import combinations

import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from qsarenv.core import Mission, load_scenario, plan_paths, save_scenario, score_paths
from qsarenv.core.landscape.hazards import Hazards
from qsarenv.core.planning.optimised.untangling import untangled
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.cases import build, layer_of, line
from support.hills import hills, over
from support.log import Log
from support.maps import X, Y, around_ipp, at

every_pattern = pytest.mark.parametrize("planner", ["lawnmower", "square", "contour"])
ONE = Mission(drones=1, battery_min=20, fov_deg=45)
RADIUS_M = 33.137


def crossings(route):
    xy = shapely.get_coordinates(route)
    legs = shapely.linestrings(np.stack([xy[:-1], xy[1:]], axis=1))
    return int(np.triu(shapely.crosses(legs[:, np.newaxis], legs), 2).sum())


def with_hot_spots(*spots, cells=121):
    """An even map on a slope, with bells of (east, north, width, height) on it."""
    east, north = np.meshgrid(*(30 * (np.arange(cells) - cells // 2) * sign for sign in (1, -1)))
    values = 1 + sum(top * np.exp(-((east - x) ** 2 + (north - y) ** 2) / width**2 / 2) for x, y, width, top in spots)
    return over(maps.scenario_of(values), lambda xy: 1000 + 0.15 * (xy[..., 1] - Y), cell_m=40.0)


@given(st.integers(0, 9999), st.integers(2, 25), st.booleans())
def test_an_untangled_route_has_the_same_lines_and_ends_and_no_crossing(seed, count, is_closed):
    xy = np.random.default_rng(seed).uniform(0, 1000, (count, 2))
    xy = np.concatenate([xy, xy[:1]]) if is_closed else xy
    route, shifts = untangled(xy)
    before, after = shapely.LineString(xy), shapely.LineString(route)
    assert (route[[0, -1]] == xy[[0, -1]]).all()
    assert after.length == pytest.approx(before.length)
    assert after.buffer(1e-3).covers(before)
    assert crossings(shapely.LineString(route + 1e-3 * shifts)) == 0


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_optimised_seldom_crosses_itself_where_second_passes_pay(seed):
    scenario = over(with_hot_spots((200, 100, 200, 60), (-400, 0, 100, 60)), hills(seed, 40))
    paths = plan_paths(scenario, "optimised", Mission(drones=1, battery_min=25), seed, effort=0.1, feedback=SILENT)
    assert paths.length.sum() > 7000
    assert sum(map(crossings, paths.geometry)) <= 0.5 * paths.length.sum() / 1000


@pytest.mark.slow
def test_each_sortie_has_ground_of_its_own_and_the_richest_comes_first():
    scenario = with_hot_spots((100, 0, 350, 60))
    mission = Mission(drones=1, battery_min=20, sorties=3)
    paths = plan_paths(scenario, "optimised", mission, effort=0.1, feedback=SILENT)
    swaths = paths.buffer(RADIUS_M)
    assert len(swaths) == 3
    assert max(one.intersection(other).area / one.area for one, other in combinations(swaths, 2)) < 0.25
    alone = [score_paths(scenario, paths.iloc[[index]], feedback=SILENT).probability for index in range(3)]
    assert alone == pytest.approx(sorted(alone, reverse=True), rel=0.01)


@every_pattern
@pytest.mark.parametrize("sorties", [1, 2])
def test_a_pattern_spends_its_batteries_on_the_best_ground(planner, sorties):
    scenario = with_hot_spots((-700, 400, 150, 200))
    paths = plan_paths(scenario, planner, replace(ONE, sorties=sorties), feedback=SILENT)
    best = around_ipp(shapely.Point(-700, 400).buffer(220))
    assert best.difference(paths.buffer(RADIUS_M).union_all()).area < 0.1 * best.area
    assert len(paths) == sorties
    assert paths["flight_min"].between(0.85 * ONE.usable_s(0) / 60, ONE.usable_s(0) / 60).all()


@every_pattern
def test_a_pattern_counts_the_way_from_the_launch_point_and_back(planner):
    """The richer ground is 2.9 km away, where the battery leaves no time to search."""
    scenario = with_hot_spots((-1400, 0, 150, 200), (1200, 0, 150, 100))
    paths = plan_paths(scenario, planner, replace(ONE, battery_min=15, launch=at(1500, 0)), feedback=SILENT)
    assert paths.total_bounds[0] > X + 600
    assert paths.distance(around_ipp(shapely.Point(1200, 0))).min() < 2 * RADIUS_M


@every_pattern
def test_a_pattern_fills_a_polygon_though_the_best_ground_is_elsewhere(planner):
    polygon = around_ipp(shapely.Polygon([(300, 100), (900, 100), (900, 600), (500, 600)]))
    paths = plan_paths(with_hot_spots((-700, 400, 150, 200)), planner, ONE, within=polygon, feedback=SILENT)
    assert polygon.difference(paths.buffer(RADIUS_M).union_all()).area < 0.1 * polygon.area


@pytest.mark.parametrize("planner", ["lawnmower", "contour"])
def test_a_polygon_that_is_too_large_is_searched_where_it_is_best_and_the_log_says_so(planner):
    log, polygon = Log(), around_ipp(shapely.box(-1500, -500, 500, 1500))
    paths = plan_paths(with_hot_spots((-700, 400, 150, 200)), planner, ONE, within=polygon, feedback=log.feedback)
    assert paths.distance(around_ipp(shapely.Point(-700, 400))).min() < 2 * RADIUS_M
    assert any("The budget lasts for the best 0." in text and "of 4.00 km²" in text for text in log.details)


def test_the_square_stays_at_the_ipp_where_no_ground_is_better():
    (route,) = plan_paths(with_hot_spots((0, 0, 300, 20)), "square", ONE, feedback=SILENT).geometry
    expected = 2 * RADIUS_M * np.array([(0, 0), (0, 1), (1, 1), (1, -1), (-1, -1)])
    assert shapely.get_coordinates(route)[:5] - (X, Y) == pytest.approx(expected, abs=0.01)


def test_a_fitted_pattern_goes_beyond_the_medium_ring_where_the_battery_lasts_for_more():
    scenario = build(radii_km=[0.1, 0.2, 0.6, 1.5], size="xlarge")
    assert scenario.size is None
    paths = plan_paths(scenario, "lawnmower", ONE, feedback=SILENT)
    assert paths.buffer(RADIUS_M).union_all().area > 3 * np.pi * 200**2


TRAIL, WIRE = line((-900, 0), (900, 0)), line((200, -900), (200, -100), (250, 900))
ON_TRAILS = Mission(aircraft="ideal", drones=1, budget_m=8000)


def with_a_power_line():
    """The class linear has the wire beside the trail, as OpenStreetMap's default table gives it."""
    scenario = build([("linear", TRAIL), ("linear", WIRE)])
    return replace(scenario, feature_source=scenario.features.assign(osm_id=[1, 2]))


def test_trails_does_not_follow_a_wire_also_from_a_folder(tmp_path):
    scenario = with_a_power_line()
    wires = gpd.GeoDataFrame({"kind": ["power line"], "height_m": [40.0]}, geometry=layer_of([("", WIRE)]).geometry)
    scenario = replace(scenario, landscape=replace(scenario.landscape, hazards=Hazards(wires)))
    save_scenario(scenario, tmp_path / "map")
    for each in (scenario, load_scenario(tmp_path / "map", feedback=SILENT)):
        log = Log()
        (route,) = plan_paths(each, "trails", ON_TRAILS, feedback=log.feedback).geometry
        assert route.buffer(1).covers(around_ipp(TRAIL))
        assert around_ipp(TRAIL).buffer(1).covers(route)
        assert not log.warned("power line")


def test_without_hazards_trails_says_that_it_cannot_tell_a_wire():
    scenario, log = with_a_power_line(), Log()
    scenario = replace(scenario, landscape=replace(scenario.landscape, hazards=None))
    plan_paths(scenario, "trails", ON_TRAILS, feedback=log.feedback)
    assert log.warned("cannot tell a power line from a trail")


@pytest.mark.slow
def test_optimised_runs_along_the_edge_of_its_area_to_see_the_rich_ground_beyond():
    """The probability is 5 to 35 m inside a zone, so only a track within 11 m of its edge sees all of it."""
    values = np.full((61, 61), 1e-6)
    values[10:51, 40] = 1
    zone = around_ipp(shapely.box(280, -2000, 2000, 2000))
    mission = Mission(drones=1, battery_min=10, fov_deg=60, no_fly_margin_m=0)
    scenario = maps.scenario_of(values)
    paths = plan_paths(scenario, "optimised", mission, no_fly=zone, effort=0.1, feedback=SILENT)
    assert not paths.intersects(zone).any()
    assert score_paths(scenario, paths, feedback=SILENT).probability > 0.9

"""What one step was given, or has counted, reaches the next."""

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import (
    InputError,
    Mission,
    compare_plans,
    load_scenario,
    mark_sorties,
    plan_paths,
    rank_launch_sites,
    replan_paths,
    score_paths,
    size_fleet,
    update_scenario,
)
from qsarenv.core.values.feedback import SILENT
from support.sorties import MAP, small_plan

X, Y = MAP.ipp_xy
NORTH_EAST = shapely.box(X - 20, Y - 20, X + 900, Y + 900)
ONE = {"drones": 1, "battery_min": 10}
WIND = "9 m/s from W"


def new_lines(paths, scenario=MAP, **keywords):
    after = replan_paths(scenario, paths, feedback=SILENT, **keywords)
    return after[after["state"] == "planned"].union_all()


@pytest.fixture(scope="module")
def confined():
    paths = plan_paths(MAP, "lawnmower", Mission(sorties=3, **ONE), within=NORTH_EAST, feedback=SILENT)
    return mark_sorties(paths, "1/1=flown")


@pytest.fixture(scope="module")
def updated():
    return update_scenario(MAP, small_plan(wind=WIND).iloc[:1], feedback=SILENT)


def test_a_confined_plan_stays_confined_unless_asked(confined, tmp_path):
    confined.to_crs(4326).to_file(tmp_path / "plan.gpkg")
    scored = score_paths(MAP, confined, feedback=SILENT).paths()
    for paths in (tmp_path / "plan.gpkg", scored, replan_paths(MAP, confined, feedback=SILENT)):
        assert NORTH_EAST.buffer(1).contains(new_lines(paths))
    south_west = shapely.box(X - 900, Y - 900, X + 20, Y + 20)
    assert south_west.buffer(1).contains(new_lines(replan_paths(MAP, confined, within=south_west, feedback=SILENT)))
    assert new_lines(replan_paths(MAP, confined, anywhere=True, feedback=SILENT)).difference(NORTH_EAST).length > 1000


def test_polygons_that_a_file_has_cut_short_must_be_given_again(confined):
    cut = confined.assign(search_within=confined["search_within"].str[:60])
    with pytest.raises(InputError, match="within polygons that its file has lost"):
        new_lines(cut)
    assert NORTH_EAST.buffer(1).contains(new_lines(cut, within=NORTH_EAST))


def test_the_overlap_and_the_heading_are_kept():
    def spacing_m(line):
        crossings = line.intersection(shapely.LineString([(X + 100, Y - 2000), (X + 100, Y + 2000)]))
        return np.median(np.diff(np.sort(shapely.get_coordinates(crossings)[:, 1])))

    mission = Mission(drones=1, aircraft="ideal", altitude_m=50, fov_deg=90, budget_m=12_000, overlap=0.5)
    paths = plan_paths(MAP, "lawnmower", mission, heading_deg=90, feedback=SILENT)
    assert spacing_m(new_lines(paths)) == pytest.approx(50, rel=0.1)  # half of a swath of 100 m
    assert spacing_m(new_lines(paths, mission=Mission(overlap=0.2))) == pytest.approx(80, rel=0.1)


def test_the_size_is_kept(steg):
    steg = load_scenario(steg, feedback=SILENT)
    small = steg.cut("small")
    ring = shapely.Point(steg.ipp_xy).buffer(small.radius_m + 30)
    paths = plan_paths(small, "spiral", Mission(drones=1, aircraft="ideal", budget_m=90_000), feedback=SILENT)
    assert ring.contains(new_lines(paths, steg))
    assert not ring.contains(new_lines(paths, steg.cut("medium")))


def test_sorties_that_the_map_holds_find_nothing_more():
    flown = mark_sorties(small_plan().iloc[:1], "Hawk/1=flown")
    persons = gpd.GeoDataFrame(geometry=[shapely.Point(X, Y)] * 20, crs=MAP.crs)
    score = score_paths(update_scenario(MAP, flown, feedback=SILENT), flown, persons=persons, feedback=SILENT)
    assert (score.probability, score.area_km2, score.persons_found) == (0, 0, 0)
    assert score.swath().is_empty.all()


@pytest.mark.parametrize("same_time", [False, True])
def test_a_comparison_has_one_wind_for_all(updated, same_time):
    drawn = shapely.LineString([(X, Y), (X - 600, Y), (X - 600, Y + 300), (X, Y)])
    calm = plan_paths(updated, "square", Mission(wind="calm", **ONE), feedback=SILENT)
    for own, wind_mps in [(drawn, 9), (calm, 0)]:
        plans = {"square": "square", "own": own}
        scores = compare_plans(updated, plans, Mission(**ONE), 1, same_time=same_time, feedback=SILENT).scores
        assert [each.plan.drones[0].wind_mps for each in scores.values()] == [wind_mps] * 2


def test_fleets_and_sites_are_worked_out_in_the_last_wind(updated):
    sites = gpd.GeoDataFrame(geometry=[shapely.Point(X + 700, Y)], crs=MAP.crs)

    def figures(**wind):
        mission = Mission(battery_min=10, **wind)
        fleet = size_fleet(updated, mission, drones=1, sorties=1, feedback=SILENT).teams
        ranked = rank_launch_sites(updated, Mission(**ONE, **wind), candidates=sites, feedback=SILENT)
        return fleet["probability"].item(), ranked["probability"].item()

    assert figures() == figures(wind=WIND)
    assert np.less(figures(), figures(wind="calm")).all()

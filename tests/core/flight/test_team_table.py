"""Teams whose resources differ, from their table to the plan and its score."""

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import (
    InputError,
    Mission,
    Search,
    compare_plans,
    export_mission,
    load_scenario,
    plan_paths,
    score_paths,
)
from qsarenv.core.planning.comparison import differences
from support import hills, maps
from support.log import Log
from support.zones import ed318, in_degrees

pytestmark = pytest.mark.filterwarnings("ignore::qsarenv.core.SearchWarning")

KITE = {"name": "Kite", "aircraft": "M3T", "altitude_m": 60, "speed_mps": 6, "battery_min": 6, "batteries": 2}
OWL = {"name": "Owl", "aircraft": "M30T", "altitude_m": 100, "speed_mps": 12, "battery_min": 8}


@pytest.fixture(scope="module")
def scenario(steg):
    return load_scenario(steg, size="small")


@pytest.fixture(scope="module")
def paths(scenario):
    return plan_paths(scenario, "square", Mission(team=[KITE, OWL]))


def east(scenario, length_m, north_m=0):
    x, y = scenario.ipp_xy
    return shapely.LineString([(x, y + north_m), (x + length_m, y + north_m)])


def test_each_drone_is_planned_with_its_own_row(paths):
    columns = ["drone", "sortie", "aircraft", "altitude_m", "speed_mps"]
    assert paths[columns].to_numpy().tolist() == [
        ["Kite", 1, "M3T", 60, 6],
        ["Kite", 2, "M3T", 60, 6],
        ["Owl", 1, "M30T", 100, 12],
    ]
    usable_min = 0.8 * np.array([6, 6, 8])
    assert paths["flight_min"].between(0.9 * usable_min, usable_min).all()
    assert (paths["length_km"] * 1000 < paths["speed_mps"] * paths["flight_min"] * 60).all()


def test_the_plan_scores_the_same_with_and_without_its_table_in_any_order(scenario, paths):
    alone = score_paths(scenario, paths)
    with_table = score_paths(scenario, paths, Mission(team=[OWL, KITE]))
    assert list(alone.drones["drone"]) == ["Kite", "Owl"]
    assert alone.violations == with_table.violations == []
    assert with_table.discounted_probability == pytest.approx(alone.discounted_probability, rel=1e-9)


def test_drawn_lines_find_their_rows_by_name_or_by_number(scenario):
    rows = [{"name": "Slow", "speed_mps": 2}, {"name": "Fast", "speed_mps": 20}]
    mission = Mission(team=rows, aircraft="ideal")
    lines = [east(scenario, 600), east(scenario, 600, 200)]
    named = gpd.GeoDataFrame({"drone": ["fast", "Slow"]}, geometry=lines, crs=scenario.crs)
    for given, expected in ((lines, [["Slow", 5], ["Fast", 0.5]]), (named, [["Fast", 0.5], ["Slow", 5]])):
        drones = score_paths(scenario, given, mission).drones
        assert drones[["drone", "duration_min"]].round(6).to_numpy().tolist() == expected
    with pytest.raises(InputError, match="drone “Quick”, and the team has no row"):
        score_paths(scenario, named.assign(drone=["Quick", "Slow"]), mission)


def test_more_sorties_than_batteries_and_another_launch_point_are_told(scenario, paths):
    moved = Mission(team=[KITE | {"batteries": 1}, OWL | {"launch": "47.112, 9.58"}])
    with pytest.warns(Warning, match="Kite flies 2 sorties, but the team gives it batteries for 1"):
        score = score_paths(scenario, paths, moved)
    assert [(each.rule, each.drone) for each in score.violations] == [("launch", "Owl")]


def test_an_empty_cell_takes_the_missions_value_and_a_walker_none_meant_for_drones():
    rows = [{"altitude_m": 50, "fov_deg": 60}, {}, {"kind": "foot"}]
    mission = Mission(team=rows, altitude_m=70, speed_mps=8, aircraft="M30T", camera="M30T-wide").with_defaults()
    first, second, walker = mission.team
    assert (first["altitude_m"], first["speed_mps"], first["fov_deg"]) == (50, 8, 60)
    assert (second["altitude_m"], second["camera"].name) == (70, "M30T-wide")
    assert (walker["speed_mps"], walker["camera"].name) == (0.8, "foot")


@pytest.mark.parametrize("planner", ["lawnmower", "greedy", "optimised"])
def test_the_papers_drones_keep_their_own_budgets(scenario, planner):
    rows = [{"budget_m": 900, "speed_mps": 5, "batteries": 2}, {"budget_m": 2500}]
    paths = plan_paths(scenario, planner, Mission(team=rows, aircraft="ideal"), effort=0.05)
    assert list(paths["drone"]) == [1, 1, 2]
    assert paths.length.to_numpy() == pytest.approx([900, 900, 2500], rel=0.05)
    assert (paths.length <= [900, 900, 2500]).all()
    assert paths["flight_min"].to_numpy() == pytest.approx(paths.length / [5, 5, 10] / 60)


def test_a_team_on_foot_with_a_distance_walks_and_takes_no_ground_from_the_drones(scenario, paths):
    mixed = plan_paths(
        scenario, "square", Mission(team=[KITE, OWL, {"name": "Alpha", "kind": "foot", "budget_m": 11_520}])
    )
    assert mixed.geometry[:3].geom_equals_exact(paths.geometry, 1e-9).all()
    walk = mixed.iloc[3]
    assert (walk["drone"], walk["flight_min"]) == ("Alpha", pytest.approx(240))
    assert walk["length_km"] == pytest.approx(0.8 * 3.6 * 4)


def test_a_drones_line_that_is_scored_as_a_walk_loses_its_speed(scenario, paths):
    score = score_paths(scenario, paths[2:], Mission(camera="foot"))
    assert score.route_min == pytest.approx(paths.length[2] / 0.8 / 60)


def test_a_search_in_steps_takes_the_rows(scenario):
    search = Search(scenario, Mission(team=[{"speed_mps": 2}, {"speed_mps": 4}], aircraft="ideal"))
    x, y = scenario.ipp_xy
    for drone in (1, 2):
        search.move(drone, (x + 240, y))
    assert list(search.paths()["flight_min"]) == pytest.approx([2, 1])


def test_a_mission_refuses_what_does_not_go_with_its_team(scenario):
    with pytest.raises(InputError, match="number of drones is 5, and the team has 2 rows"):
        Mission(team=[KITE, OWL], drones=5)
    with pytest.raises(InputError, match="read_team"):
        Mission(team="team.csv")
    with pytest.raises(InputError, match="cannot be planned together with ideal"):
        plan_paths(scenario, "square", Mission(team=[KITE, {"aircraft": "ideal"}]))


def test_an_own_planner_is_given_each_rows_sorties_budget_and_chosen_altitude(scenario):
    given = []

    def planner(scenario, mission, rng):
        given.append((mission.sorties, mission.budget_m, mission.altitude_m, mission.footprint_radius_m))
        return [east(scenario, 100)]

    rows = [{"batteries": 2, "budget_m": 900, "altitude_m": 50}, {}]
    mission = Mission(team=rows, aircraft="ideal", budget_m=2000, fov_deg=90, altitude_m="auto", ceiling_m=70)
    low, chosen = plan_paths(scenario, planner, mission).groupby("drone")["altitude_m"].max()
    assert low == 50
    assert chosen <= 65
    assert given == [(2, 900, 50, pytest.approx(50)), (1, 2000, chosen, pytest.approx(chosen))]


@pytest.mark.parametrize(
    "mission",
    [
        Mission(team=[KITE, {"kind": "foot", "budget_m": 1500}]),
        Mission(team=[{"altitude_m": 50, "ceiling_m": 60}, {}], aircraft="ideal", budget_m=900, altitude_m="auto"),
    ],
    ids=["a walker need not return", "an altitude is still chosen"],
)
def test_filling_in_the_defaults_of_a_team_changes_no_plan(scenario, mission):
    given, filled = (plan_paths(scenario, "square", each) for each in (mission, mission.with_defaults()))
    assert list(filled["altitude_m"]) == list(given["altitude_m"])
    assert filled.geom_equals_exact(given, 1e-6).all()


@pytest.mark.slow
def test_rows_that_need_not_return_go_beyond_half_their_budget():
    values = np.zeros((101, 101))
    values[40:61, 90:] = 1
    far = maps.scenario_of(values)
    mission = Mission(team=[{"speed_mps": 5}, {}], aircraft="ideal", budget_m=2000)
    assert score_paths(far, plan_paths(far, "optimised", mission, effort=0.02)).probability > 0.2


def test_teams_on_foot_need_neither_elevation_nor_separation_nor_a_return_height():
    def ground(xy):
        return np.where(np.hypot(xy[..., 0] - maps.X + 300, xy[..., 1] - maps.Y) < 100, np.nan, 1000.0)

    walker = {"kind": "foot", "budget_m": 1500}
    rows = [
        walker | {"name": "Alpha", "launch": maps.at(-300, 0)},
        walker | {"name": "Bravo", "launch": maps.at(-300, 20), "speed_mps": 1},
        KITE | {"altitude_m": 80},
    ]
    log = Log()
    paths = plan_paths(hills.over(maps.uniform(31), ground), "square", Mission(team=rows), feedback=log.feedback)
    assert (paths.length > 1000).all()
    (advice,) = [text for text in log.details if "return height" in text]
    assert advice.startswith("Drone Kite: set its return height to 80 m")


def drawn(*routes, **fields):
    lines = [maps.around_ipp(shapely.LineString(route)) for route in routes]
    return gpd.GeoDataFrame(fields, geometry=lines, crs=maps.CRS)


EAST_AND_WEST = drawn([(0, 0), (400, 0), (0, 0)], [(0, 0), (-400, 0), (0, 0)])


@pytest.mark.parametrize(
    ("rows", "heights_m"),
    [([{"kind": "foot"}, {}], {"2": 80}), ([{}, {"max_height_m": 84}], {"1": 90, "2": 80})],
    ids=["beside a walker", "under one row's limit"],
)
def test_return_heights_are_above_the_routes_and_apart(rows, heights_m, tmp_path):
    briefings = export_mission(EAST_AND_WEST, tmp_path, "gpx", Mission(team=rows)).sorties
    assert {each.drone: each.return_height_m for each in briefings if each.aircraft} == heights_m


def test_the_wider_of_two_separations_counts_and_is_named():
    paths = drawn([(0, 0), (400, 0), (0, 0)], [(0, 45), (400, 45), (0, 45)])
    (violation,) = score_paths(maps.uniform(31), paths, Mission(team=[{}, {"separation_m": 60}])).violations
    assert "within 45 m across at the same height, and the separation is 60 m" in violation.message


def test_a_zone_that_binds_one_row_is_kept_by_all_and_is_in_only_that_rows_way_home(tmp_path):
    wall = in_degrees(shapely.box(120, -150, 140, 150).union(shapely.box(-140, -150, -120, 150)))
    zones = ed318(tmp_path / "z.json", *((part, 90, 500, "AGL") for part in wall.geoms))
    log = Log()
    paths = plan_paths(
        maps.uniform(31), "pizza", Mission(team=[KITE, OWL], link="ignore"), no_fly=zones, feedback=log.feedback
    )
    assert not paths.to_crs(4326).intersects(wall).any()
    assert any("The whole team keeps out of a zone that binds any of it" in text for text in log.infos)
    assert log.warned("way home of drone Owl crosses")
    assert not log.warned("way home of drone Kite crosses")


def test_a_line_to_fly_first_goes_to_its_row_and_another_launch_point_is_told():
    line = drawn([(200, 0), (300, 0)], drone=["owl"])
    mission = Mission(team=[KITE, OWL | {"launch": maps.at(200, 100)}])
    with pytest.warns(Warning, match="line of drone Owl starts 100 m from the launch point in its row"):
        paths = plan_paths(maps.uniform(31), "square", mission, after=line)
    assert paths.geometry[2].coords[:2] == pytest.approx(np.array(line.geometry[0].coords))


@pytest.mark.parametrize("given", [{"speed_mps": 8}, {"aircraft": "M30T"}, {"camera": "M3T-wide"}])
def test_what_is_given_for_a_layers_drones_leaves_its_walks_alone(given):
    paths = EAST_AND_WEST.assign(camera=["foot", None])
    walk, flight = score_paths(maps.uniform(31), paths, Mission(**given)).plan.flights
    assert (walk.resource.is_on_foot, walk.duration_s) == (True, pytest.approx(800 / 0.8))
    assert flight.resource.is_aircraft


def test_a_ranking_notes_a_fixed_rows_other_altitude_and_a_walker_who_does_not_return():
    rows = [{"altitude_m": 60}, {"kind": "foot"}]
    mission = Mission(team=rows, altitude_m="auto", return_to_launch=True)
    paths = drawn([(0, 0), (400, 0), (0, 0)], [(0, 0), (-400, 0)], altitude_m=[70, None], camera=[None, "foot"])
    plan = score_paths(maps.uniform(31), paths).plan
    assert differences(plan, maps.uniform(31), mission) == ["flies at 70 m, not 60", "does not return"]


def walk_or_flight(file, speed_mps, height_m):
    """Writes a log of 100 s due north from the IPP."""
    column = "" if height_m is None else ",height_above_takeoff(meters)"
    cell = "" if height_m is None else f",{height_m}"
    rows = [f"{second},{47.11 + second * speed_mps / 111_170},9.58{cell}" for second in range(0, 101, 5)]
    file.write_text("\n".join([f"time,latitude,longitude{column}", *rows]))
    return file


def test_a_log_finds_its_row_by_its_name_and_keeps_its_heights(scenario, tmp_path):
    mission = Mission(team=[KITE, OWL, {"name": "Équipe 2", "kind": "foot"}])
    walk = walk_or_flight(tmp_path / "day1_équipe-2.csv", 1, None)
    flight = walk_or_flight(tmp_path / "Owl (2).csv", 8, 40)
    score = score_paths(scenario, [walk, flight], mission)
    assert list(score.drones["drone"]) == ["Équipe 2", "Owl"]
    assert score.camera == "foot; M30T-thermal"
    by_itself = score_paths(scenario, flight, Mission(aircraft="M30T"))
    assert score_paths(scenario, flight, mission).probability == by_itself.probability
    for name in ("log.csv", "Kite and Owl.csv", "Kitesurfer.csv"):
        with pytest.raises(InputError, match="Nothing tells which of the team's rows"):
            score_paths(scenario, [flight.rename(tmp_path / name)], mission)
        flight = tmp_path / name


def test_a_line_that_is_handed_to_another_drone_must_become_that_ones(scenario, paths):
    handed = paths.assign(drone="Kite", sortie=[1, 2, 3])
    assert [(each.rule, each.sortie) for each in score_paths(scenario, handed).violations] == [("aircraft", 3)]
    assert score_paths(scenario, handed, Mission(team=[KITE])).aircraft == "M3T"


def test_of_a_cells_limit_and_an_options_the_stricter_counts(scenario):
    rows = [KITE | {"max_range_m": 900, "ceiling_m": 150}, OWL | {"max_range_m": 300, "ceiling_m": 105}]
    mission = Mission(team=rows, max_range_m=500, ceiling_m=110)
    for given in (
        mission,
        mission.with_defaults(),
        Mission(team=rows[::-1], max_range_m=500, ceiling_m=110).with_defaults(),
    ):
        limits = plan_paths(scenario, "square", given).groupby("drone")[["max_range_m", "ceiling_m"]].first()
        assert limits.to_numpy().tolist() == [[500, 110], [300, 105]]


def test_the_options_count_for_a_team_that_is_all_on_foot(scenario):
    mission = Mission(team=[{"kind": "foot"}], speed_mps=0.5, budget_m=900, sweep_width_m=20, aircraft="M3T")
    walk = plan_paths(scenario, "square", mission).iloc[0]
    assert (walk["flight_min"], walk["sweep_width_m"]) == (pytest.approx(30), 20)


@pytest.mark.slow
def test_the_reports_last_landing_is_no_walkers(scenario, paths, tmp_path):
    mission = Mission(team=[KITE, OWL, {"kind": "foot", "budget_m": 11_520}])
    compare_plans(scenario, ["square"], mission, report=tmp_path / "report.html")
    flying = (
        (tmp_path / "report.html").read_text(encoding="utf-8").partition("Last landing")[2].partition("</table>")[0]
    )
    assert f">{(paths['start_min'] + paths['flight_min']).max():.1f}<" in flying
    assert "240.0" not in flying

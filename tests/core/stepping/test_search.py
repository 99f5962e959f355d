import math
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from qsarenv.core import (
    InputError,
    Mission,
    Search,
    SearchWarning,
    compare_plans,
    plan_paths,
    sample_persons,
    score_paths,
    update_scenario,
)
from qsarenv.core.values.feedback import SILENT
from support import hills, maps, rays

IPP = np.array([maps.X, maps.Y])
RADIUS_M = 80 * math.tan(math.radians(22.5))


def speckled(cells=41):
    return maps.scenario_of(maps.random_values("speckled", cells, 3))


def wooded_hills():
    scenario = hills.over(speckled(), hills.hills(1, 250))
    gap = np.random.default_rng(0).choice([0.3, 0.6, 1.0], scenario.grid.shape)
    return rays.with_gaps(scenario, gap)


def searched(scenario, **settings):
    cross = [shapely.LineString(IPP + line) for line in ([(-400, 10), (400, -20)], [(30, -400), (0, 400), (-90, 0)])]
    return update_scenario(scenario, cross, Mission(aircraft="ideal", **settings), feedback=SILENT)


def persons_at(*offsets_m):
    return gpd.GeoDataFrame(geometry=shapely.points(IPP + offsets_m), crs=maps.CRS)


def totals(scored):
    return {name: getattr(scored, name) for name in ("probability", "discounted_probability", "length_km")}


UNLIKE_ROWS = [
    {"name": "Kestrel", "altitude_m": 40, "speed_mps": 6, "pod": 0.5},
    {"name": "3", "altitude_m": 110, "speed_mps": 14, "budget_m": 700, "launch": maps.at(-200, 35)},
    {"name": "Owl", "pod": 0.8},
]
AIRCRAFT_AND_FOOT = [
    {"name": "Kestrel", "aircraft": "M4T", "altitude_m": 50, "speed_mps": 6, "battery_min": 6},
    {"name": "Hill party", "kind": "foot", "budget_m": 500},
    {"name": "Owl", "altitude_m": 100, "speed_mps": 14, "battery_min": 7},
]
WORLDS = {
    "paper": (speckled, {}),
    "low and returning": (speckled, {"altitude_m": 25, "return_to_launch": True, "horizon_s": 200}),
    "launch points": (speckled, {"launch": [maps.at(-200, 35), maps.at(0, 0), maps.at(700, -100)]}),
    "pod": (speckled, {"pod": 0.6, "horizon_s": 200}),
    "updated": (lambda: searched(speckled(), pod=0.7, altitude_m=50), {}),
    "aircraft": (wooded_hills, {"aircraft": "M3T", "fov_deg": 45, "battery_min": 6}),
    "camera": (speckled, {"camera": "M3T-thermal"}),
    "on foot too": (wooded_hills, {"camera": ("foot", "M3T-thermal", "foot-night")}),
    "unlike rows": (speckled, {"team": UNLIKE_ROWS}),
    "aircraft and foot": (wooded_hills, {"aircraft": None, "team": AIRCRAFT_AND_FOOT}),
    "everything": (
        lambda: searched(wooded_hills(), camera="M3T-thermal"),
        {"aircraft": ("M3T", "M3T", "M4T"), "battery_min": 6, "camera": ("M3T-thermal", "M3T-wide", "M4T-thermal")},
    ),
}
SLOW_WORLDS = dict.fromkeys(["aircraft and foot", "everything"], pytest.mark.slow)
cell_steps = st.tuples(st.sampled_from([-30, 0, 30]), st.sampled_from([-30, 0, 30]))
any_steps = st.tuples(st.floats(-400, 400), st.floats(-400, 400))
moves = st.lists(st.tuples(st.integers(1, 3), cell_steps | any_steps), min_size=6, max_size=16)


@pytest.fixture(scope="module", params=[pytest.param(name, marks=SLOW_WORLDS.get(name, ())) for name in WORLDS])
def world(request):
    """Return one search for all examples, so that each also tries `reset`."""
    make, settings = WORLDS[request.param]
    scenario = make()
    mission = Mission(drones=3, budget_m=1200, **{"aircraft": "ideal", **settings})
    persons = sample_persons(scenario, 1500)
    return scenario, mission, persons, Search(scenario, mission, persons, feedback=SILENT)


@settings(max_examples=8)
@given(moves=moves)
def test_the_totals_are_those_of_score_paths_in_any_order(world, moves):
    scenario, mission, persons, search = world
    search.reset()
    at_launch = totals(search)
    steps = [search.move(drone, np.add(search.positions[drone], offset_m)) for drone, offset_m in moves]

    score = score_paths(scenario, search.paths(), mission, persons, feedback=SILENT)
    assert totals(search) == pytest.approx(totals(score), rel=1e-6 if mission.camera else 1e-9)
    assert search.persons_found == score.persons_found
    assert search.remaining.sum() == pytest.approx(scenario.total - score.probability)
    assert at_launch["probability"] + sum(step.gain for step in steps) == pytest.approx(score.probability)
    discounted = at_launch["discounted_probability"] + sum(step.discounted_gain for step in steps)
    assert discounted == pytest.approx(score.discounted_probability)


def test_a_long_walk_comes_home_on_its_budget_with_the_totals_of_score_paths(world):
    scenario, mission, persons, search = world
    search.reset()
    rng = np.random.default_rng(0)
    while search.flying:
        drone = rng.choice(search.flying)
        search.move(drone, search.positions[drone] + 30 * rng.integers(-1, 2, 2))

    score = score_paths(scenario, search.paths(), mission, persons, feedback=SILENT)
    assert totals(search) == pytest.approx(totals(score), rel=1e-6 if mission.camera else 1e-9)
    assert search.persons_found == score.persons_found
    faults = compare_plans(scenario, {"walk": score}, mission, persons, feedback=SILENT).ranking()["notes"][0]
    assert not any(words in faults for words in ("budget", "does not return", "starts"))


@pytest.mark.parametrize("settings", [{"pod": 1}, {"pod": 0.6}, {"camera": "M3T-thermal"}])
def test_the_map_that_remains_is_that_of_an_update_before_it_is_normalised(settings):
    scenario = speckled()
    search = Search(scenario, Mission(aircraft="ideal", drones=1, **settings), feedback=SILENT)
    for offset_m in [(0, 400), (300, 450), (-200, 300)]:
        search.move(1, IPP + offset_m)
    updated = update_scenario(scenario, search.paths(), Mission(**settings), feedback=SILENT)
    assert search.remaining / (1 - search.probability) == pytest.approx(updated.probability, abs=1e-9)


def test_each_row_of_a_team_keeps_its_name_its_budget_and_its_clock():
    scenario = speckled()
    search = Search(scenario, Mission(aircraft="ideal", budget_m=1200, team=UNLIKE_ROWS), feedback=SILENT)
    assert search.battery_left_s == pytest.approx({1: 200, 2: 50, 3: 120})
    statuses = [search.move(drone, np.add(search.positions[drone], (0, 800))).status for drone in (1, 2, 3)]
    assert statuses == ["flown", "cut", "flown"]

    paths = search.paths()
    assert paths[["drone", "altitude_m"]].to_numpy().tolist() == [["Kestrel", 40], ["3", 110], ["Owl", 80]]
    score = score_paths(scenario, paths, feedback=SILENT)
    assert list(score.drones["drone"]) == ["Kestrel", "3", "Owl"]
    assert list(score.drones["duration_min"] * 60) == pytest.approx([800 / 6, 50, 80])
    assert totals(search) == pytest.approx(totals(score))


def test_the_finds_are_those_of_score_paths_before_and_after_a_second_pod_meets_a_person():
    scenario = maps.uniform(41)
    mission = Mission(aircraft="ideal", team=[{"pod": 0.5}, {"pod": 0.7}])
    persons = persons_at(*((east_m, 0) for east_m in range(100, 500, 5)), (-300, 0))
    search = Search(scenario, mission, persons)
    for drone, east_m in [(1, 550), (2, -400), (2, 550)]:
        search.move(drone, np.add(IPP, (east_m, 0)))
        assert search.persons_found == score_paths(scenario, search.paths(), mission, persons).persons_found


def test_a_row_with_several_batteries_is_refused_by_its_name():
    with pytest.raises(InputError, match="“Owl” in the team: A search in steps flies one sortie"):
        Search(maps.uniform(41), Mission(team=[{"name": "Kestrel"}, {"name": "Owl", "batteries": 2}]))


@pytest.mark.parametrize("settings", [{"aircraft": "ideal", "pod": 0.6}, {}])
def test_long_moves_that_cross_and_double_back_keep_the_totals_of_score_paths(settings):
    scenario = wooded_hills()
    mission = Mission(drones=2, **settings)
    persons = sample_persons(scenario, 1500)
    search = Search(scenario, mission, persons, feedback=SILENT)
    rng = np.random.default_rng(0)
    for move in range(60):
        drone = 1 + move % 2
        search.move(drone, IPP + rng.uniform(-500, 500, 2) if move % 3 else np.add(search.positions[drone], (9, 0)))

    score = score_paths(scenario, search.paths(), mission, persons, feedback=SILENT)
    assert totals(search) == pytest.approx(totals(score), rel=1e-6)
    assert search.persons_found == score.persons_found


def test_row_0_is_in_the_north_and_the_map_cannot_be_written_to():
    search = Search(maps.uniform(41), Mission(aircraft="ideal", drones=1))
    remaining = search.remaining
    search.move(1, np.add(IPP, (0, 600)))
    assert not remaining[:20, 20].any()
    assert remaining[23:, 20] == pytest.approx(1 / 41**2)
    with pytest.raises(ValueError, match="read-only"):
        remaining[0, 0] = 1


def test_a_straight_line_in_steps_gains_its_swath():
    search = Search(maps.uniform(), Mission(aircraft="ideal", drones=1, launch=maps.at(-1500, 7)))
    assert search.probability == pytest.approx(math.pi * RADIUS_M**2 / 3600**2, rel=0.01)
    steps = [search.move(1, np.add(search.positions[1], (30, 0))) for _ in range(100)]
    assert [step.gain for step in steps] == pytest.approx([30 * 2 * RADIUS_M / 3600**2] * 100, rel=0.005)
    assert search.probability == pytest.approx(0.015607, rel=0.005)
    assert steps[-1].discounted_gain / steps[-1].gain == pytest.approx(0.05 ** (298.5 / 3600), rel=1e-3)


def test_a_second_pass_finds_a_share_of_what_the_first_left():
    search = Search(maps.uniform(), Mission(aircraft="ideal", drones=2, pod=0.6))
    first, second = (search.move(drone, np.add(IPP, (1500, 0))).gain for drone in (1, 2))
    assert first == pytest.approx(0.6 * 1500 * 2 * RADIUS_M / 3600**2, rel=0.005)
    assert second == pytest.approx(0.4 * first, rel=0.005)


def test_a_drone_that_is_moved_later_but_arrives_sooner_gains_only_time():
    search = Search(maps.uniform(), Mission(aircraft="ideal", drones=2))
    for offset_m in [(-1500, 0), (0, 0), (1500, 0)]:
        search.move(1, IPP + offset_m)
    step = search.move(2, np.add(IPP, (1500, 0)))
    rate = -math.log(0.05) / 3600
    at_once = 10 * 2 * RADIUS_M / 3600**2 * -math.expm1(-rate * 150) / rate
    assert step.gain == pytest.approx(0, abs=1e-6)
    assert step.discounted_gain == pytest.approx(at_once * -math.expm1(-rate * 300), rel=0.005)


@pytest.mark.parametrize("aircraft", ["ideal", "M3T"])
def test_each_person_is_found_once_by_the_move_that_reaches_them(aircraft):
    persons = persons_at((500, 33), (500, 33.3), (10, 10), (230, 0), (3000, 0))
    search = Search(maps.uniform(41), Mission(drones=1, aircraft=aircraft, fov_deg=45), persons, feedback=SILENT)
    assert search.persons_found == 1
    found = [search.move(1, np.add(IPP, (east_m, 0))).found for east_m in (196, 198, 600, 0, 3000)]
    assert found == [(), (3,), (0,), (), (4,)]
    assert search.persons_found == 4
    search.reset(persons_at((900, 0)))
    assert search.persons_found == 0
    assert Search(maps.uniform(41), feedback=SILENT).persons_found is None


def test_the_budget_keeps_the_way_home():
    search = Search(
        maps.uniform(), Mission(aircraft="ideal", drones=2, budget_m=2000, return_to_launch=True), feedback=SILENT
    )
    assert search.move(2, np.add(IPP, (300, 0))).status == "flown"
    assert search.move(2, np.add(IPP, (300, 400))).status == "flown"
    assert search.budget_left_m == pytest.approx({1: 2000, 2: 800})
    assert search.battery_left_s == pytest.approx({1: 200, 2: 80})

    assert search.move(2, np.add(IPP, (3000, 4000))).status == "cut"
    line = shapely.get_coordinates(search.paths().geometry[1]) - IPP
    assert line == pytest.approx(np.array([(0, 0), (300, 0), (300, 400), (540, 720), (0, 0)]), abs=0.001)
    assert search.flying == (1,)
    refused = search.move(2, np.add(IPP, (0, 1)))
    assert (refused.status, refused.gain, search.go_home(2).status) == ("refused", 0, "refused")
    assert search.length_km == pytest.approx(2)


def test_without_a_return_the_way_home_may_be_cut():
    search = Search(maps.uniform(), Mission(aircraft="ideal", drones=1, budget_m=1000))
    search.move(1, np.add(IPP, (700, 0)))
    assert search.go_home(1).status == "cut"
    assert np.subtract(search.positions[1], IPP) == pytest.approx([400, 0], abs=0.001)


def test_an_aircraft_has_left_what_its_flight_from_take_off_to_landing_leaves():
    scenario = hills.over(maps.uniform(), hills.hills(2, 300))
    search = Search(
        scenario, Mission(drones=1, aircraft="M3T", fov_deg=45, battery_min=20, reserve_percent=25), feedback=SILENT
    )
    at_first_s = search.battery_left_s[1]
    search.move(1, np.add(IPP, (0.1, 0)))
    assert search.battery_left_s[1] <= at_first_s
    search.move(1, np.add(IPP, (10, 0)))
    assert 2 < at_first_s - search.battery_left_s[1] < 20
    for offset_m in [(900, 0), (900, 700)]:
        search.move(1, IPP + offset_m)
    left_s = search.battery_left_s[1]
    search.go_home(1)
    spent_s = (1 - score_paths(scenario, search.paths(), feedback=SILENT).battery_left) * 20 * 60
    assert left_s == pytest.approx(0.995 * 15 * 60 - spent_s)


def test_paths_warn_of_a_drone_that_is_not_home_and_have_the_fields_of_a_plan():
    scenario = maps.uniform(41)
    mission = Mission(aircraft="ideal", drones=2, budget_m=2000, altitude_m=60, return_to_launch=True)
    search = Search(scenario, mission)
    search.move(2, np.add(IPP, (300, 0)))
    with pytest.warns(SearchWarning, match="drone 2 does not end at its launch point"):
        paths = search.paths()
    assert list(paths) == list(plan_paths(scenario, "pizza", mission))
    assert score_paths(scenario, paths).probability == pytest.approx(search.probability)


@pytest.mark.parametrize("aircraft", ["ideal", "M3T"])
def test_drones_fly_around_zones_and_not_into_them(aircraft):
    scenario = maps.uniform()
    zone = maps.around_ipp(shapely.box(300, -400, 500, 400))
    mission = Mission(drones=1, budget_m=3000, return_to_launch=True, no_fly_margin_m=0, aircraft=aircraft, fov_deg=45)
    search = Search(scenario, mission, no_fly=zone, feedback=SILENT)
    assert search.move(1, np.add(IPP, (400, 0))).status == "refused"
    assert search.length_km == 0
    assert search.move(1, np.add(IPP, (800, 0))).status == "flown"
    assert search.length_km == pytest.approx(1.2, rel=0.03)
    assert search.budget_left_m[1] == pytest.approx(3000 - 2000 * search.length_km)
    assert search.move(1, np.add(IPP, (1700, 0))).status == "cut"

    paths = search.paths()
    assert not paths.intersects(zone).any()
    assert search.positions[1] == pytest.approx(IPP, abs=1e-6)
    assert 2.98 < search.length_km <= 3
    assert totals(search) == pytest.approx(totals(score_paths(scenario, paths, feedback=SILENT)))


def test_a_move_over_unknown_ground_is_an_error_that_changes_nothing():
    scenario = hills.over(maps.uniform(41), hills.hills(1, 100), cells=80)
    search = Search(scenario, Mission(drones=1, aircraft="M3T", fov_deg=45), feedback=SILENT)
    search.move(1, np.add(IPP, (300, 0)))
    before = totals(search), search.positions, search.budget_left_m
    with pytest.raises(InputError, match="elevation raster ends"):
        search.move(1, np.add(IPP, (1000, 0)))
    assert (totals(search), search.positions, search.budget_left_m) == before


@pytest.mark.parametrize(
    ("settings", "parameter"),
    [
        ({"sorties": 2}, "sorties"),
        ({"altitude_m": "auto"}, "altitude_m"),
        ({"altitude_m": 130, "ceiling_m": 120}, "altitude_m"),
        ({"aircraft": "M3T", "max_range_m": 500}, "max_range_m"),
        ({"aircraft": "M3T", "max_height_m": 500}, "max_height_m"),
        ({"aircraft": "M3T", "battery_min": 1}, "battery_min"),
        ({"altitude_m": 2, "budget_m": 1_000_000}, "budget_m"),
    ],
)
def test_what_cannot_be_kept_to_is_refused(settings, parameter):
    with pytest.raises(InputError) as raised:
        Search(maps.uniform(41), replace(Mission(aircraft="ideal", drones=2), **settings))
    assert raised.value.parameter == parameter


@pytest.mark.parametrize(
    ("drone", "to", "parameter"),
    [
        *((drone, IPP, "drone") for drone in (0, -1, 3, 1.0, "1")),
        *((1, to, "to") for to in [(47.11, 9.58), (math.nan, maps.Y), "north", None, (*IPP, 80), shapely.Point(IPP)]),
    ],
)
def test_a_mistaken_move_is_refused(drone, to, parameter):
    with pytest.raises(InputError) as raised:
        Search(maps.uniform(41), Mission(aircraft="ideal", drones=2)).move(drone, to)
    assert raised.value.parameter == parameter

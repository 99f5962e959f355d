"""Plans with aircraft, judged by their exported files alone."""

import math
import tempfile
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from qsarenv.core import Aircraft, InputError, Mission, export_mission, plan_paths, planner_names, register_planner
from qsarenv.core.values.feedback import SILENT
from support import batteries, hills, maps
from support.log import Log

PLACES = [(0, 0), (420, -150), (-700, 500), (900, 700), (-60, 25)]
# By the simulator's runs, the simple model may be 4% too slow where ours is 2% too quick.
MODELS_DIFFER = 1.06
CUT_CORNER_M = 2


@dataclass
class Case:
    seed: int
    relief_m: float
    aircraft: list
    launches: list
    zones: list
    options: dict

    @property
    def ground(self):
        return hills.hills(self.seed, self.relief_m)

    @property
    def scenario(self):
        values = maps.random_values(("speckled", "striped")[self.seed % 2], 50, self.seed)
        return hills.over(maps.scenario_of(values, radius_m=700), self.ground)

    @property
    def mission(self):
        launch = [maps.at(*place) for place in self.launches]
        return Mission(drones=len(self.aircraft), aircraft=self.aircraft, launch=launch, **self.options)


aircraft = st.builds(
    Aircraft,
    name=st.just("Ours"),
    climb_mps=st.floats(2.5, 8),
    descent_mps=st.floats(1.5, 6),
    battery_min=st.floats(8, 14),
    airspeed_mps=st.floats(13, 19),
)
zone = st.builds(
    lambda x, y, radius_m, corners: maps.around_ipp(shapely.Point(x, y).buffer(radius_m, corners)),
    st.integers(-600, 600),
    st.integers(-600, 600),
    st.integers(20, 200),
    st.integers(1, 4),
)
options = st.fixed_dictionaries(
    {
        "altitude_m": st.integers(40, 100),
        "speed_mps": st.integers(6, 15),
        "sorties": st.integers(1, 2),
        "wind_mps": st.sampled_from([10, 0, 4, 7, 11.5]),
        "wind_from_deg": st.integers(0, 359),
    },
    optional={
        "no_fly_margin_m": st.integers(0, 20),
        "separation_m": st.integers(10, 50),
        "max_range_m": st.integers(800, 1500),
        "max_height_m": st.integers(160, 250),
    },
)


@st.composite
def cases(draw):
    team = draw(st.lists(aircraft, min_size=2, max_size=4))
    places = draw(st.lists(st.sampled_from(PLACES), min_size=1, max_size=len(team)))
    launches = [places[at % len(places)] for at in range(len(team))]
    pads = maps.around_ipp(shapely.MultiPoint(launches))
    zones = [each for each in draw(st.lists(zone, max_size=3)) if each.distance(pads) > 30]
    return Case(draw(st.integers(0, 999)), draw(st.integers(0, 160)), team, launches, zones, draw(options))


def exported(paths, scenario, folder, **given):
    """Each file's waypoints, under its drone's index and its sortie's number."""
    mission = Mission(**given)
    export_mission(
        paths, folder, "waypoints", mission, hazards="none", scenario=scenario, max_waypoints=9999, feedback=SILENT
    )
    files = {tuple(file.stem.split("-")[1::2]): file for file in Path(folder).glob("*.waypoints")}
    return {(int(drone) - 1, int(sortie)): hills.read_waypoints(file) for (drone, sortie), file in files.items()}


def assert_safe(case, routes):
    mission = case.mission.with_defaults()
    for (drone, _), xyz in routes.items():
        own = case.aircraft[drone]
        launch = np.add(case.launches[drone], (maps.X, maps.Y))
        assert xyz[[0, -1], :2] == pytest.approx(np.array([launch, launch]), abs=0.05)
        spent_s = batteries.spent_s(
            xyz,
            launch_m=case.ground(launch),
            speed_mps=mission.speed_mps,
            rates_mps=(own.climb_mps, own.descent_mps),
            airspeed_mps=own.airspeed_mps,
            wind_mps=mission.wind_mps or 0,
            wind_from_deg=mission.wind_from_deg or 0,
        )
        assert spent_s <= own.battery_min * 60 * 0.8 * MODELS_DIFFER

        points = hills.dense(xyz)
        above_ground_m = points[:, 2] + case.ground(launch) - case.ground(points[:, :2])
        assert np.abs(above_ground_m - mission.altitude_m).max() < 6
        assert xyz[:, 2].max() <= (mission.max_height_m or math.inf)
        assert np.hypot(*(xyz[:, :2] - launch).T).max() <= (mission.max_range_m or math.inf) + 0.05
        for each in case.zones:
            assert each.distance(shapely.LineString(xyz[:, :2])) > mission.no_fly_margin_m + CUT_CORNER_M

    for (one, first), (other, second) in combinations(routes.items(), 2):
        if one[0] != other[0]:
            assert hills.least_distance_m(first, second) >= mission.separation_m


def check(planner, case):
    scenario = case.scenario
    paths = plan_paths(scenario, planner, case.mission, no_fly=case.zones or None, effort=0.05, feedback=SILENT)
    with tempfile.TemporaryDirectory() as folder:
        routes = exported(paths, scenario, folder)
    assert routes
    assert_safe(case, routes)
    return paths


@pytest.mark.slow
@pytest.mark.parametrize("planner", planner_names())
@settings(max_examples=4)
@given(case=cases())
def test_exported_sorties_keep_the_reserve_in_any_wind_the_ground_the_zones_and_apart(planner, case):
    check(planner, case)


def usual(drones=3, launches=((0, 0),), zones=(), **options):
    ours = Aircraft(name="Ours", climb_mps=3, descent_mps=2, battery_min=12, airspeed_mps=16)
    places = [launches[at % len(launches)] for at in range(drones)]
    return Case(1, 120, [ours] * drones, places, [maps.around_ipp(each) for each in zones], options)


@pytest.mark.parametrize(
    "case",
    [
        usual(drones=1),
        usual(drones=12, speed_mps=5),  # any faster, and each would finish its wedge early
        usual(drones=4, launches=[(1300, 0)], link="ignore"),
        usual(drones=2, launches=[(900, 0), (1200, 0)]),
        usual(zones=[shapely.box(120, -400, 160, 400)]),
    ],
    ids=["alone", "a crowd", "from afar", "one behind the other", "beside a wall"],
)
def test_every_drone_gets_ground_to_use_its_battery_on(case):
    paths = check("pizza", case)
    assert paths["battery_left"].max() < 1 - 0.9 * 0.8


def test_an_own_planner_is_held_to_the_same():
    def across(scenario, mission, rng):
        return [scenario.ipp_xy + rng.uniform(-700, 700, (60, 2)) for _ in range(mission.drones)]

    register_planner("across", across)
    check("across", usual())


def test_a_plan_goes_on_from_a_drawn_line_and_the_others_keep_away_from_it(tmp_path):
    case = usual(link="ignore")
    drawn = maps.around_ipp(shapely.LineString([(0, 0), (-300, -50), (-350, 300)]))
    paths = plan_paths(case.scenario, "greedy", case.mission, after=[drawn], feedback=SILENT)
    assert paths.geometry[0].coords[:3] == pytest.approx(np.array(drawn.coords))
    assert paths["battery_left"].max() < 0.25
    assert_safe(case, exported(paths, case.scenario, tmp_path))


@pytest.mark.parametrize("change", [{"speed_mps": 6}, {"climb_mps": 1}, {"battery_min": 10}, {"altitude_m": 150}])
def test_export_refuses_a_mission_that_outlasts_the_battery(change, tmp_path):
    case = usual(drones=1)
    paths = plan_paths(case.scenario, "pizza", case.mission, feedback=SILENT)
    with pytest.raises(InputError, match=r"Sortie 1 of drone 1 outlasts its battery: it takes \d+\.\d minutes"):
        exported(paths, case.scenario, tmp_path, **change)
    assert not list(tmp_path.iterdir())


def test_a_plan_made_for_level_ground_is_refused_over_hills(tmp_path):
    case = usual(drones=1)
    log = Log()
    paths = plan_paths(case.scenario.with_terrain(None), "pizza", case.mission, feedback=log.feedback)
    assert log.warned("the times are for level ground")
    with pytest.raises(InputError, match="outlasts its battery"):
        exported(paths, case.scenario, tmp_path)


def test_a_plan_made_over_hills_is_not_exported_without_them(tmp_path):
    case = usual(drones=1)
    paths = plan_paths(case.scenario, "pizza", case.mission, feedback=SILENT)
    with pytest.raises(InputError, match="planned over terrain whose file is not at hand"):
        exported(paths, None, tmp_path)


def test_an_aircraft_that_is_named_only_at_export_keeps_its_battery_too(tmp_path):
    scenario = usual().scenario
    paths = plan_paths(scenario, "greedy", Mission(aircraft="ideal", drones=1, budget_m=20_000), feedback=SILENT)
    # 28.8 minutes less 20% are 21.9 in the air at 1,080 m, and the climbs take a little more.
    with pytest.raises(InputError, match=r"the battery less the reserve lasts 21\.[0-8]"):
        exported(paths, scenario, tmp_path, aircraft="M30T")


@pytest.mark.parametrize(
    ("limit", "words"), [({"max_height_m": 85}, "height limit is 85"), ({"max_range_m": 50}, "range is 50")]
)
def test_export_refuses_what_breaks_a_limit(limit, words, tmp_path):
    case = usual(drones=1)
    paths = plan_paths(case.scenario, "pizza", case.mission, feedback=SILENT)
    with pytest.raises(InputError, match=words):
        exported(paths, case.scenario, tmp_path, **limit)


@pytest.mark.parametrize(
    ("mission", "words"),
    [
        ({"aircraft": "ardupilot"}, "battery of the aircraft ardupilot lasts is not known"),
        ({"aircraft": "M3T", "battery_min": 1}, "Take-off and landing alone"),
        ({"aircraft": ["M3T", "M4T"], "drones": 3}, "given 2 times, for 3 drones"),
        ({"aircraft": "M3T", "drones": 20}, "at most 12 can"),
        ({"aircraft": "M3T", "drones": 2, "launch": [maps.at(0, 0), maps.at(15, 0)]}, "too near each other"),
        ({"aircraft": "M3T", "max_height_m": 60}, "above the height limit"),
        ({"aircraft": "M3T", "launch": maps.at(2000, 0), "max_range_m": 500}, "No drone can reach"),
        ({"aircraft": "ideal", "climb_mps": 3}, "only with a real aircraft"),
    ],
)
def test_what_cannot_be_flown_is_refused(mission, words):
    with pytest.raises(InputError, match=words):
        plan_paths(usual().scenario, "pizza", Mission(**mission), feedback=SILENT)

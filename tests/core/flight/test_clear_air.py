"""Hazards, the link and the way home, on the exported files and by a checker of their own."""

import tempfile
from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from qsarenv.core import Aircraft, InputError, Mission, export_mission, plan_paths, planner_names, score_paths
from qsarenv.core.flight.height_profile import height_profile
from qsarenv.core.flight.returning import returns_of
from qsarenv.core.landscape.hazards import Hazards
from qsarenv.core.values.feedback import SILENT
from support import clear_air, hills, maps
from support.clear_air import World
from support.inspector import waypoints_in
from support.log import Log
from support.zones import ed318, in_degrees

AREA = maps.uniform(50, radius_m=700)
OUT_AND_BACK = [(0, 0), (600, 0), (0, 0)]
ACROSS = [(300, -500), (300, 500)]


def line(points):
    return [maps.around_ipp(shapely.LineString(points))]


def exported(world, paths, scenario=None, lost_link=None, **mission):
    with tempfile.TemporaryDirectory() as folder:
        files = export_mission(
            paths,
            folder,
            "wpml",
            Mission(**mission),
            scenario=scenario or world.on(AREA),
            no_fly=world.no_fly,
            level_ground=world.height_at is None,
            lost_link=lost_link,
            dji_model=None if scenario is None else "M3T",
            feedback=SILENT,
        )
        return [clear_air.Mission.read(file) for file in files]


def violations(world, points, scenario=None, **mission):
    return score_paths(scenario or world.on(AREA), line(points), Mission(**mission), feedback=SILENT).violations


def ridge(xy):
    """100 m high, with its crest 300 m east of the IPP."""
    return 1000 + np.maximum(0, 100 - np.abs(xy[..., 0] - maps.X - 300) / 2)


def valley(xy):
    """Its floor runs east through the IPP, and its sides rise by 0.4."""
    return 1000 + 0.4 * np.abs(xy[..., 1] - maps.Y)


def with_rows(scenario, **columns):
    hazards = Hazards(scenario.landscape.hazards.shapes.assign(**columns))
    return replace(scenario, landscape=replace(scenario.landscape, hazards=hazards))


def test_export_raises_a_leg_over_a_wire_and_only_there():
    world = World(wires=[(ACROSS, 65)])
    (mission,) = exported(world, line(OUT_AND_BACK), altitude_m=60)
    assert world.faults_of(mission, altitude_m=60) == []
    x, _, z = hills.dense(mission.xyz).T
    assert z[abs(x - 300) <= 30] == pytest.approx(86, abs=1)
    assert z[abs(x - 300) > 100] == pytest.approx(60, abs=5)
    assert 85 <= mission.return_m <= 86


def test_one_line_is_flown_by_the_hazards_that_each_map_has():
    """Its waypoints and its ways home are kept from one call to the next."""
    scenario = World(wires=[(ACROSS, 65)]).on(AREA)
    for height_m in (65, 80, 65):
        raised = with_rows(scenario, height_m=height_m)
        plan = score_paths(raised, line(OUT_AND_BACK), Mission(altitude_m=60), feedback=SILENT).plan
        [home] = returns_of(plan, raised.landscape, SILENT)
        assert (home.top_m, home.clear_m) == pytest.approx((height_m + 21, height_m + 20), abs=1)


def test_the_checker_finds_each_fault_of_a_careless_mission():
    world = World(ridge, 10, wires=[([(500, -100), (500, 100)], 90)], helipads=[(900, 100)])
    careless = clear_air.Mission(np.array([(0, 0, 80), (300, 0, 110), (1200, 0, 80), (0, 0, 130)], float), 20, "goBack")
    assert len(world.faults_of(careless, battery_s=200)) == 10


@pytest.mark.parametrize(
    ("height_m", "settings", "fix"),
    [(110, {}, "ceiling of 120 m"), (70, {"max_height_m": 85}, "height limit of 85 m")],
)
def test_a_mast_that_leaves_no_room_is_shown_and_stops_the_export(height_m, settings, fix):
    world = World(wires=[([(300, 29)], height_m)])
    found = [each for each in violations(world, OUT_AND_BACK, **settings) if each.rule == "hazard"]
    assert [each.figure for each in found] == [height_m + 20] * 2
    assert found[0].place.lon == pytest.approx(maps.at(300, 0).lon, abs=2e-4)
    with pytest.raises(InputError, match=f"within 30 m of the mast.*{fix}"):
        exported(world, line(OUT_AND_BACK), **settings)
    assert not violations(World(wires=[([(300, 45)], height_m)]), OUT_AND_BACK, **settings)


def test_a_wire_across_a_valley_is_never_passed_under():
    """Its supports of 30 m stand 160 m above the floor."""
    world = World(valley, 10, wires=[([(300, -400), (300, 400)], 30)])
    first, _ = violations(world, OUT_AND_BACK)
    assert (first.rule, first.figure) == ("hazard", pytest.approx(160 + 30 + 20, abs=2.5))
    (mission,) = exported(world, line(OUT_AND_BACK), ceiling_m=250)
    assert world.faults_of(mission, ceiling_m=250) == []


def test_a_support_with_a_height_of_its_own_carries_the_wire():
    world = World(wires=[([(300, -500), (300, 500)], 10), ([(300, 500)], 190)])
    scenario = with_rows(world.on(AREA), kind=["power line", "support"])
    assert violations(world, OUT_AND_BACK, scenario)[0].figure == pytest.approx(10 + 180 * 0.53 + 20, abs=0.1)
    assert not violations(world, OUT_AND_BACK)


def test_a_wire_whose_support_is_beyond_the_elevation_is_closed():
    world = World(valley, 10)
    scenario = World(wires=[([(300, -100), (300, 2000)], 10)]).on(hills.over(AREA, valley, 200, 10))
    assert "closed at all heights" in violations(world, OUT_AND_BACK, scenario)[0].message


@pytest.mark.parametrize(("top_m", "height_m"), [(990, 80), (1075, 96)])
def test_a_peak_counts_where_it_is_above_the_raster(top_m, height_m):
    world = World(lambda xy: np.full(xy.shape[:-1], 1000.0), wires=[([(300, 0)], 0)])
    scenario = with_rows(world.on(AREA), kind="peak", top_m=top_m)
    (mission,) = exported(world, line(OUT_AND_BACK), scenario, aircraft="M3T")
    assert mission.xyz[:, 2].max() == pytest.approx(height_m)


def test_a_route_clears_the_own_value_of_each_cell():
    """At the edge of a cell, the even slope between the centres is 36 m below the cell's own value."""
    world = World(lambda xy: 2000 + 0.8 * (xy[..., 0] - maps.X), 90)
    (mission,) = exported(world, line(OUT_AND_BACK), altitude_m=40)
    assert world.faults_of(mission, altitude_m=40) == []
    assert violations(world, OUT_AND_BACK, altitude_m=40, ceiling_m=50)[0].rule == "ground"


def test_a_helipad_closes_its_ground_until_it_is_opened():
    world = World(helipads=[(300, 140)])
    assert [each.rule for each in violations(world, OUT_AND_BACK)] == ["hazard"]
    assert not violations(world, OUT_AND_BACK, with_rows(world.on(AREA), is_open=True))
    assert not violations(World(helipads=[(300, 160)]), OUT_AND_BACK)


def test_nobody_takes_off_under_a_wire():
    world = World(wires=[([(10, -500), (10, 500)], 15)])
    assert "takes off within 30 m of the power line" in violations(world, OUT_AND_BACK)[0].message
    with pytest.raises(InputError, match="too near the power line") as caught:
        plan_paths(world.on(AREA), "square", Mission(drones=1, launch=maps.IPP), feedback=SILENT)
    assert caught.value.parameter == "launch"


def test_the_climbs_over_wires_count_against_the_battery():
    world = World(wires=[([(x, -500), (x, 500)], 90) for x in (150, 400)])
    slow = {"altitude_m": 40, "climb_mps": 1, "descent_mps": 1, "battery_min": 7}
    assert exported(World(), line(OUT_AND_BACK), **slow)
    with pytest.raises(InputError, match="outlasts its battery"):
        exported(world, line(OUT_AND_BACK), **slow)


def test_the_log_says_how_high_a_line_climbs():
    log = Log()
    score_paths(World(wires=[(ACROSS, 70)]).on(AREA), line(OUT_AND_BACK), feedback=log.feedback)
    assert "Over hazards and steep slopes, the waypoints climb: drone 1 to 91 m above the ground." in log.infos


def test_the_height_profile_shows_the_wire_and_the_climb_over_it():
    scenario = World(wires=[(ACROSS, 70)]).on(AREA)
    (flight,) = score_paths(scenario, line([(0, 0), (600, 0)]), feedback=SILENT).plan.flights
    at_wire = height_profile(flight, scenario.landscape, None).dropna()
    assert at_wire["distance_km"].iloc[[0, -1]].tolist() == pytest.approx([0.27, 0.33], abs=0.002)
    assert set(zip(at_wire["hazard"], at_wire["hazard_m"], strict=True)) == {("power line", 70)}
    assert at_wire["drone_m"].min() >= 90


def test_a_camera_is_credited_from_the_height_to_which_it_climbs():
    along = line([(0, 100), (0, 200), (600, 200)])
    world = World(wires=[([(-100, 200), (700, 200)], 90)])
    seen_km2 = [
        score_paths(each.on(AREA), along, Mission(altitude_m=height_m), feedback=SILENT).area_km2
        for each, height_m in ((world, 40), (World(), 111))
    ]
    assert seen_km2[0] == pytest.approx(seen_km2[1], rel=0.1)


def test_drones_that_climb_to_the_same_wire_can_meet_there():
    paths = [*line([(0, -100), (600, 100), (0, -100)]), *line([(0, 100), (600, -100), (0, 100)])]
    mission = Mission(team=[{"altitude_m": 50}, {"altitude_m": 80}])
    rules = [
        {each.rule for each in score_paths(world.on(AREA), paths, mission, feedback=SILENT).violations}
        for world in (World(), World(wires=[(ACROSS, 70)]))
    ]
    assert rules == [set(), {"separation"}]


@pytest.mark.parametrize(
    ("link", "lost_link", "action"),
    [(None, None, None), ("ignore", None, "continue"), (None, "continue", "continue"), ("ignore", "hover", None)],
)
def test_no_file_has_a_hidden_stretch_and_an_action_that_ends_the_sortie(link, lost_link, action):
    world = World(ridge, 10)
    if action is None:
        with pytest.raises(InputError, match=r"loses its link after 0\.[34]\d km"):
            exported(world, line(OUT_AND_BACK), link=link, lost_link=lost_link)
    else:
        assert exported(world, line(OUT_AND_BACK), link=link, lost_link=lost_link)[0].action == action


def test_a_format_that_cannot_carry_on_without_a_link_tells_the_pilot_to_set_that(tmp_path):
    scenario = World(ridge, 10).on(AREA)
    files = export_mission(
        line(OUT_AND_BACK), tmp_path, "plan", Mission(link="ignore"), scenario=scenario, feedback=SILENT
    )
    assert "Set drone 1 to continue its mission" in files.notes.read_text(encoding="utf-8")


def test_the_score_says_what_is_found_before_the_link_is_lost():
    """The line over the crest is at 2 + 98 x / 300, and the drone at 180 - (x - 300) / 2."""
    scenario = World(ridge, 10).on(AREA)
    score = score_paths(scenario, line([(0, 0), (690, 0)]), feedback=SILENT)
    in_sight = score_paths(scenario, line([(0, 0), (328 / (0.5 + 98 / 300), 0)]), feedback=SILENT)
    assert score.probability_with_link == pytest.approx(in_sight.probability, rel=0.04)
    assert score.summary()["probability_with_link"] < 0.7 * score.probability
    assert (
        f"Chance of finding (POS) before the link is first lost: {score.probability_with_link:.2%}" in score.describe()
    )
    assert in_sight.probability_with_link == in_sight.probability


def test_the_return_height_counts_only_the_points_that_are_too_low():
    """The route climbs 240 m up an even slope, from where each way home is level and clear."""
    world = World(lambda xy: 1000 + 0.4 * (xy[..., 0] - maps.X))
    assert exported(world, line(OUT_AND_BACK))[0].return_m == 80
    (behind_ridge,) = exported(World(ridge, 10), line(OUT_AND_BACK), link="ignore")
    assert behind_ridge.return_m == pytest.approx(100 + 40, abs=3)


@pytest.mark.parametrize(("lost_link", "is_refused"), [(None, True), ("hover", False), ("continue", False)])
def test_a_way_home_across_a_zone_stops_the_export_unless_the_aircraft_does_not_take_it(lost_link, is_refused):
    world = World(zones=[shapely.box(200, -50, 300, 50)])
    around = line([(0, 0), (250, 150), (500, 0), (250, -150), (0, 0)])
    if is_refused:
        with pytest.raises(InputError, match="that way crosses a no-fly zone"):
            exported(world, around, lost_link=lost_link)
    else:
        assert exported(world, around, lost_link=lost_link)


def test_a_plan_without_reserve_leaves_battery_for_the_climb_to_its_return_height():
    world = World(wires=[([(90, 0)], 300)])
    figures = {"aircraft": "M3T", "climb_mps": 2, "descent_mps": 2, "battery_min": 12, "reserve_percent": 0}
    paths = plan_paths(world.on(AREA), "spiral", Mission(drones=1, **figures), feedback=SILENT)
    (mission,) = exported(world, paths)
    assert mission.return_m >= 320
    assert world.faults_of(mission, battery_s=12 * 60, rates_mps=(2, 2)) == []

    long = [(0, 0), (90, 100), (300, 0), (90, 100), (0, 0), *[(-400, 0), (0, 0)] * 5]
    (violation,) = violations(world, long, **figures)
    assert "could not come home at its return height of 32" in violation.message


@pytest.mark.parametrize(("lower", "upper", "reference"), [(110, 900, "AGL"), (1130, 3000, "AMSL")])
def test_climbs_and_ways_home_stay_beneath_a_zone_overhead(tmp_path, lower, upper, reference):
    world = World(lambda xy: 1000 + 0.15 * (xy[..., 0] - maps.X), wires=[([(-500, 200), (500, 200)], 90)])
    zones = ed318(tmp_path / "z.json", (in_degrees(shapely.box(-2900, -2900, 2900, 2900)), lower, upper, reference))
    paths = plan_paths(world.on(AREA), "pizza", Mission(drones=5, battery_min=8), no_fly=zones, feedback=SILENT)
    missions = exported(world, paths)
    assert missions
    for mission in missions:
        assert world.faults_of(mission) == []
        ways = world.ways_home(mission, mission.return_m)
        assert (ways[..., 2] - (world.ground(ways[..., :2]) if reference == "AGL" else 0)).max() <= lower


def test_the_log_of_a_plan_says_how_much_is_out_of_sight():
    log = Log()
    plan_paths(World(ridge, 10).on(AREA), "square", Mission(drones=1), feedback=log.feedback)
    assert any("out of sight" in text for text in log.infos)
    assert sum("Each drone stays in sight of its launch point" in text for text in log.details) == 1
    plan_paths(World(ridge, 10).on(AREA), "spiral", Mission(drones=1, link="ignore"), feedback=log.feedback)
    assert any(text.startswith("Drone 1 is hidden from its launch point for") for text in log.infos)


@pytest.mark.slow
def test_a_route_up_a_mountain_in_andorra_comes_home_below_its_top(shared_data, tmp_path):
    route = gpd.GeoSeries([shapely.LineString([(1.583, 42.535), (1.605, 42.54), (1.583, 42.535)])], crs=4326)
    elevation = shared_data / "dem" / "N42E001.hgt.zip"
    files = export_mission(
        route, tmp_path, "wpml", Mission(link="ignore"), elevation=elevation, hazards="none", feedback=SILENT
    )
    assert files.sorties[0].return_height_m <= 400 < waypoints_in(files[0])[:, 2].max()


def test_a_file_that_carries_on_without_a_link_is_read_as_such(tmp_path):
    scenario = World(ridge, 10).on(AREA)
    files = export_mission(
        line(OUT_AND_BACK), tmp_path, "wpml", Mission(link="ignore"), scenario=scenario, feedback=SILENT
    )
    score = score_paths(scenario, files, feedback=SILENT)
    assert score.violations == []
    assert 0 < score.probability_with_link < score.probability


def test_plans_keep_to_the_ground_whose_hazards_are_known():
    known = maps.around_ipp(shapely.box(-900, -900, 200, 900))
    scenario = World().on(AREA)
    scenario = scenario.with_hazards(replace(scenario.landscape.hazards, known_area=known))
    paths = plan_paths(scenario, "spiral", Mission(drones=1), feedback=SILENT)
    assert 190 < paths.total_bounds[2] - maps.X < 200
    assert exported(World(), paths, scenario)


def test_the_altitude_that_is_chosen_sees_over_the_rim_of_a_hollow():
    """From 200 m out, the line over the rim rises by 1 in 7 above level ground."""
    world = World(lambda xy: 1000 + 0.15 * np.hypot(xy[..., 0] - maps.X, xy[..., 1] - maps.Y).clip(0, 200), 10)
    far = maps.scenario_of((np.hypot(*np.mgrid[-25:25, -25:25]) > 22) + 1e-6, radius_m=750)
    chosen_m = {
        link: plan_paths(world.on(far), "greedy", Mission(drones=1, altitude_m="auto", link=link), feedback=SILENT)[
            "altitude_m"
        ][0]
        for link in ("keep", "ignore")
    }
    assert chosen_m["ignore"] < 460 / 7 < chosen_m["keep"]


PLACES = [(0, 0), (420, -150), (-500, 400)]


@dataclass
class Case:
    seed: int
    relief_m: int
    cell_m: int
    rows: list
    link: str

    @property
    def world(self):
        """Wires, masts, helipads and zones lie anywhere but at the launch points."""
        rng = np.random.default_rng(self.seed)
        pads = shapely.MultiPoint(PLACES)
        wires = [
            (rng.uniform(-700, 700, 2) + rng.uniform(-450, 450, (count, 2)).cumsum(axis=0), rng.uniform(10, 110))
            for count in rng.integers(1, 5, 6)
        ]
        wires = [(xy, high) for xy, high in wires if shapely.LineString(xy[[0, *range(len(xy))]]).distance(pads) > 55]
        helipads = [xy for xy in rng.uniform(-900, 900, (1, 2)) if shapely.Point(xy).distance(pads) > 190]
        zones = shapely.buffer(shapely.points(rng.uniform(-700, 700, (2, 2))), rng.uniform(20, 150, 2), quad_segs=2)
        zones = [each for each in zones if each.distance(pads) > 40]
        return World(
            hills.hills(self.seed, self.relief_m) if self.relief_m else None, self.cell_m, wires, helipads, zones
        )


rows = st.fixed_dictionaries(
    {
        "aircraft": st.builds(
            Aircraft,
            name=st.just("Ours"),
            climb_mps=st.floats(2.5, 8),
            descent_mps=st.floats(2, 6),
            battery_min=st.floats(7, 12),
        ),
        "altitude_m": st.integers(40, 110),
        "speed_mps": st.integers(7, 15),
        "sorties": st.integers(1, 2),
        "launch": st.sampled_from(PLACES).map(lambda place: maps.at(*place)),
        "reserve_percent": st.sampled_from([20, 5]),
    },
    optional={"max_height_m": st.integers(200, 300)},
)
cases = st.builds(
    Case,
    seed=st.integers(0, 9999),
    relief_m=st.sampled_from([220, 120, 300, 0]),
    cell_m=st.sampled_from([30, 90, 10]),
    rows=st.lists(rows, min_size=1, max_size=3),
    link=st.sampled_from(["keep", "keep", "ignore"]),
)


def check(planner, case):
    world = case.world
    scenario = world.on(maps.scenario_of(maps.random_values("striped", 50, case.seed), radius_m=700))
    team = Mission(team=case.rows, link=case.link)
    paths = plan_paths(scenario, planner, team, no_fly=world.no_fly, effort=0.05, feedback=SILENT)
    flown = paths[paths["length_km"] > 0.001]
    assert len(flown)
    missions = exported(world, paths, scenario)
    for drone, mission in zip(flown["drone"], missions, strict=True):
        row = case.rows[drone - 1]
        own = row["aircraft"]
        assert mission.action == {"keep": "goBack", "ignore": "continue"}[case.link]
        assert max(mission.xyz[:, 2].max(), mission.return_m) <= row.get("max_height_m", np.inf)
        figures = {"altitude_m": row["altitude_m"], "speed_mps": row["speed_mps"], "battery_s": 60 * own.battery_min}
        faults = world.faults_of(mission, rates_mps=(own.climb_mps, own.descent_mps), **figures)
        assert not faults, faults


@pytest.mark.slow
@pytest.mark.parametrize("planner", planner_names())
@settings(max_examples=3)
@given(case=cases)
def test_every_planner_keeps_its_clearances_its_link_and_its_way_home(planner, case):
    check(planner, replace(case, seed=case.seed + planner_names().index(planner)))

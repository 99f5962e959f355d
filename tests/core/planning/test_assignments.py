"""Teams on foot and dogs get the ground where they add most, with figures that follow from its shape."""

import json
import math
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import (
    SAMPLE_ELEVATION,
    SAMPLE_OSM,
    InputError,
    Mission,
    assign_teams,
    build_scenario,
    compare_plans,
    coverage_map,
    list_sorties,
    plan_paths,
    rank_launch_sites,
    save_gpx,
    score_paths,
    size_fleet,
    update_scenario,
)
from qsarenv.core.jobs.assignments import read_assignments
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.cases import layer_of, offsets
from support.ground import ALPHA, BRAVO, MAP_M2, REX, ROAD, drawn, even_map
from support.hills import hills, over
from support.rays import with_gaps

TEAMS = Mission(team=[ALPHA, BRAVO, REX])
SQUARE = shapely.box(0, 0, 900, 900)
GPX = "{http://www.topografix.com/GPX/1/1}"


def figures(scenario, layer, mission=TEAMS, feedback=SILENT):
    return assign_teams(scenario, mission, redrawn=layer, feedback=feedback).iloc[0]


def peaks(*places, classed=()):
    """A map with a narrow hill of probability at each place."""
    east_m, north_m = offsets(maps.uniform())
    values = sum(np.exp(-((east_m - x) ** 2 + (north_m - y) ** 2) / 300**2) for x, y in places) + 1e-4
    return replace(maps.scenario_of(values), feature_source=layer_of([ROAD, *classed]))


def test_the_pod_is_that_of_random_search():
    row = figures(even_map(), drawn(SQUARE, hours=2))
    pod = 1 - math.exp(-64 * 4 * 0.8 * 7200 / 900**2)
    poa = 0.5 * 900**2 / MAP_M2
    assert (row["planned_pod"], row["poa"], row["pos"]) == pytest.approx((pod, poa, pod * poa), rel=1e-3)


def test_a_slope_slows_a_team_by_toblers_rule():
    hillside = over(even_map(), lambda xy: 0.3 * (xy[..., 1] - maps.Y) + 1000)
    coverage = 64 * 4 * 0.8 * math.exp(-3.5 * 0.3) * 7200 / 900**2
    assert figures(hillside, drawn(SQUARE, hours=2))["planned_pod"] == pytest.approx(1 - math.exp(-coverage), rel=1e-3)


def test_the_walk_from_the_road_takes_from_the_time_and_goes_round_a_lake():
    far = drawn(shapely.box(0, 1200, 600, 1800), hours=2)
    row = figures(even_map(), far)
    walk_s = 1200 / (0.6 * 6000 * math.exp(-3.5 * 0.05) / 3600)
    assert 60 * row["walk_in_min"] == pytest.approx(walk_s, rel=0.02)
    assert row["planned_pod"] == pytest.approx(1 - math.exp(-256 * 0.8 * (7200 - 2 * walk_s) / 600**2), rel=0.01)
    lake = ("water", shapely.box(-900, 900, 1500, 1100))
    assert figures(even_map(lake), far)["walk_in_min"] > 1.5 * row["walk_in_min"]


def test_the_walk_back_is_from_the_farthest_part_and_uphill_if_the_road_is_above():
    below = over(even_map(), lambda xy: 1000 - 0.2 * (xy[..., 1] - maps.Y))
    [task] = read_assignments(below, drawn(shapely.box(0, 0, 300, 1200)), TEAMS, feedback=SILENT)
    assert task.walk_in_s == 0
    assert task.walk_back_s == pytest.approx(1170 / (0.6 * 6000 * math.exp(-3.5 * 0.25) / 3600), rel=0.03)


def test_an_assignment_ends_when_its_team_reports():
    done = drawn(SQUARE, start="2027-06-21T16:01+02:00", reported_pod=0.4, reported_at="2027-06-21T16:04+02:00")
    layer = assign_teams(even_map(), TEAMS, redrawn=done, feedback=SILENT)
    assert list_sorties(None, layer).entries[0].describe_times() == "16:01 to 16:04"
    [task] = read_assignments(even_map(), layer, feedback=SILENT)
    assert f"{task.as_flight().landing:%H:%M}" == "16:04"


def test_the_dark_narrows_the_sweep_of_searchers_and_not_that_of_a_dog():
    night = replace(TEAMS, start="2027-01-10T23:00+01:00")
    for name, width_m in (("Alpha", 4 * 22), ("Rex", 95)):
        pod = figures(even_map(), drawn(SQUARE, drone=name, hours=1), night)["planned_pod"]
        assert pod == pytest.approx(1 - math.exp(-width_m * 0.8 * 3600 / 900**2))


def test_it_is_dark_for_a_dog_too():
    night = replace(TEAMS, start="2027-01-10T23:00+01:00")
    [dog] = read_assignments(even_map(), drawn(SQUARE, drone="Rex", hours=1), night, feedback=SILENT)
    assert dog.dark_s == pytest.approx(3600)


def test_teams_leave_at_the_start_of_the_drones_plan():
    night = "2027-01-10T23:00+01:00"
    drone = Mission(drones=1, aircraft="M3T", battery_min=6, start=night)
    paths = plan_paths(even_map(), "square", drone, feedback=SILENT)
    by_plan, as_given, by_day = (
        assign_teams(even_map(), replace(TEAMS, start=start), 1, paths, feedback=SILENT)
        for start in (None, night, "2027-01-11T11:00+01:00")
    )
    assert by_plan.equals(as_given)
    assert by_plan["pos"].sum() < by_day["pos"].sum()


def test_water_in_a_drawn_area_does_not_count(log):
    row = figures(even_map(("water", shapely.box(300, 300, 900, 900))), drawn(SQUARE), feedback=log.feedback)
    assert row["poa"] == pytest.approx(0.5 * (900**2 - 600**2) / MAP_M2, rel=1e-3)
    assert log.warned("44% of Alpha's assignment 1 is water")


@pytest.mark.parametrize("seed", range(4))
def test_areas_keep_off_water_steep_ground_and_each_other(seed):
    rng = np.random.default_rng(seed)
    lakes = shapely.buffer(shapely.points(rng.uniform(-700, 700, (3, 2))), 150)
    trails = shapely.linestrings(rng.uniform(-1500, 1500, (4, 3, 2)))
    ground = hills(seed, 300)

    def with_wall(xy):
        return ground(xy) / 10 + 1.5 * np.clip(xy[..., 1] - maps.Y - 200, 0, 120)

    classed = [*(("water", each) for each in lakes), *(("linear", each) for each in trails)]
    scenario = over(peaks((0, 100), classed=classed), with_wall)
    layer = assign_teams(scenario, TEAMS, 2, feedback=SILENT)
    barred = maps.around_ipp(shapely.union_all([*lakes, shapely.box(-2000, 215, 2000, 305)]))
    assert list(layer["drone"]) == ["Alpha", "Bravo", "Rex"]
    assert layer.is_valid.all()
    assert layer.intersection(barred).area.sum() == 0
    assert all(one.intersection(other).area < 1 for one, other in combinations(layer.geometry, 2))
    assert score_paths(scenario, None, assignments=layer).probability == pytest.approx(layer["pos"].sum())


@pytest.mark.parametrize("state", ["tasked", "under way"])
@pytest.mark.parametrize("way", [{}, {"routes": True}, {"segments": drawn(shapely.box(-600, -300, 600, 300))}])
def test_nobody_gets_the_ground_of_a_team_that_is_out(state, way):
    out = drawn(shapely.box(-200, -200, 200, 200), drone="Bravo", state=state)
    layer = assign_teams(peaks((0, 0)), Mission(team=[ALPHA, BRAVO]), 1, assignments=out, **way, feedback=SILENT)
    assert list(layer["drone"]) == ["Alpha"]
    assert 0 < layer.distance(out.geometry[0])[0] < 300


def test_an_area_ends_at_trails_where_they_are_near():
    ring = shapely.Point(20, 30).buffer(420, quad_segs=2)
    east_m, north_m = offsets(maps.uniform())
    values = np.where(shapely.contains_xy(ring, east_m, north_m), 1, 0.01)
    scenario = replace(maps.scenario_of(values), feature_source=layer_of([ROAD, ("linear", ring.boundary)]))
    outline = assign_teams(scenario, Mission(team=[ALPHA]), 1, feedback=SILENT).boundary[0]
    assert outline.hausdorff_distance(maps.around_ipp(ring.boundary)) < 20


@pytest.mark.parametrize("side", [-1, 1])
def test_a_team_gets_the_forest_that_the_drones_cannot_see_into(side):
    scenario = peaks((-900, 0), (900, 0))
    scenario = with_gaps(scenario, np.where(side * offsets(scenario)[0] > 0, 0.1, 1))
    lines = [maps.around_ipp(shapely.LineString([(-1400, y), (1400, y)])) for y in range(-420, 421, 70)]
    area = assign_teams(scenario, Mission(team=[ALPHA]), 1, lines, feedback=SILENT).geometry[0]
    assert area.contains(maps.around_ipp(shapely.Point(900 * side, 0)))


def test_each_team_gets_the_segment_that_suits_it():
    shapes = [shapely.box(-1300, -400, -500, 400), shapely.box(750, -150, 1050, 150), shapely.box(0, 900, 300, 1200)]
    segments = drawn(*shapes, name=["Large", "Small", "Empty"])
    layer = assign_teams(peaks((-900, 0), (900, 0)), Mission(team=[REX, ALPHA]), 1, None, segments, feedback=SILENT)
    assert list(layer["segment"]) == ["Small", "Large"]
    assert layer.geometry[1].equals(segments.geometry[0])
    shared = assign_teams(even_map(), TEAMS, 1, segments=segments[:1], feedback=SILENT)
    assert list(shared["segment"]) == ["Large"] * 3
    assert shared["pos"].sum() == pytest.approx(shared["poa"][0] * (1 - (1 - shared["planned_pod"]).prod()), rel=1e-3)


def test_the_gaps_serve_as_segments():
    scenario = peaks((0, 0))
    gaps = coverage_map(scenario, [maps.around_ipp(ROAD[1])], Mission(pod=0.9), feedback=SILENT).gaps
    layer = assign_teams(scenario, Mission(team=[ALPHA]), 2, segments=gaps, feedback=SILENT)
    assert layer.geometry[0].equals(gaps.geometry[int(layer["segment"][0]) - 1])


def test_a_route_keeps_to_trails_and_to_its_time():
    trails = [("linear", shapely.LineString([(x, 5), (x, 1500)])) for x in (-600, 600)]
    stream = ("drainage", shapely.LineString([(500, 5), (500, 1500)]))
    scenario = peaks((600, 600), classed=[*trails, stream])
    row = assign_teams(scenario, Mission(team=[REX]), 1, routes=True, feedback=SILENT).iloc[0]
    ways = maps.around_ipp(shapely.union_all([shape for _, shape in (ROAD, *trails)]))
    assert ways.buffer(1).contains(row.geometry)
    assert row.geometry.distance(maps.around_ipp(shapely.Point(600, 600))) < 1
    row = assign_teams(even_map(*trails), Mission(team=[REX]), 1, routes=True, feedback=SILENT).iloc[0]
    to_roads_m = sum(abs(y - maps.Y - 5) for _, y in shapely.get_coordinates(row.geometry)[[0, -1]])
    assert 3000 < row.geometry.length / 0.8 + to_roads_m / 1.4 < 3650


@pytest.mark.parametrize("corners", [[(1500, 5)], [(1000, 5), (1000, 200), (-300, 200), (-300, -900)]])
def test_a_route_counts_as_its_line_does(corners):
    line = shapely.LineString([(-1500, 5), *corners])
    walked = score_paths(even_map(), drawn(line), Mission(team=[ALPHA]), feedback=SILENT).probability
    assert figures(even_map(), drawn(line))["pos"] == pytest.approx(walked, rel=0.02)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"mission": Mission(drones=2)}, "no team on the ground"),
        ({"hours": 25}, "Time in the field|time in the field"),
        ({"segments": drawn(SQUARE), "routes": True}, "only one of these"),
        ({"segments": drawn(shapely.box(0, 1500, 200, 1700)), "hours": 0.5}, "within 0.5 h"),
        ({"redrawn": drawn(SQUARE, drone=None)}, "Feature 1 .* names no team"),
        ({"redrawn": drawn(shapely.Point(0, 0))}, "no area"),
        ({"redrawn": drawn(shapely.box(0, 0, 20_000, 20_000))}, "the limit is 100"),
        ({"redrawn": drawn(SQUARE, reported_pod=60)}, "as 60% or as 0.6"),
        ({"redrawn": drawn(SQUARE, drone="Kite"), "mission": Mission(team=[{"name": "Kite"}])}, "is a drone"),
    ],
)
def test_what_makes_no_sense_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        assign_teams(even_map(), **{"mission": TEAMS} | given, feedback=SILENT)


def test_a_gpx_file_has_the_outline_and_names_as_text_and_clears_no_ground(tmp_path):
    name = '<b>&"Käuz"/..'
    scenario = even_map(("water", shapely.box(300, 600, 400, 700)))
    area = shapely.box(0, 300, 900, 900)
    (file,) = save_gpx(scenario, drawn(area, drone=name, call_sign="]]>&"), tmp_path, feedback=SILENT)
    assert file == tmp_path / "team-b-Käuz-assignment-1.gpx"
    root = ElementTree.parse(file).getroot()
    assert [each.tag.removeprefix(GPX) for each in root] == ["wpt", "trk", "trk", "trk"]
    assert root.findtext(f"{GPX}wpt/{GPX}name") == f"{name} 1: start"
    assert "Call sign: ]]>&." in root.findtext(f"{GPX}wpt/{GPX}desc")
    tracks = gpd.read_file(file, layer="tracks").to_crs(maps.CRS)
    assert list(tracks["name"].str.removeprefix(name)) == [" 1", " 1: leave out 1", " 1: way in, estimated"]
    assert tracks.geometry[0].hausdorff_distance(maps.around_ipp(area.boundary)) < 0.01
    with pytest.raises(InputError, match="not searched tracks"):
        update_scenario(scenario, file, Mission(camera="foot"), feedback=SILENT)


def test_beside_drones_the_planners_leave_the_teams_to_their_assignments(log):
    kite = {"name": "Kite", "battery_min": 6}
    mixed, alone = Mission(team=[ALPHA, kite, REX]), Mission(team=[kite])
    scenario = even_map()
    jobs = [
        lambda mission, feedback: plan_paths(scenario, "square", mission, feedback=feedback).to_json(),
        lambda mission, feedback: compare_plans(scenario, ["square"], mission, feedback=feedback).ranking().to_json(),
        lambda mission, feedback: rank_launch_sites(scenario, mission, feedback=feedback).to_json(),
        lambda mission, feedback: size_fleet(scenario, mission, feedback=feedback).teams.to_json(),
    ]
    for job in jobs:
        log.infos.clear()
        assert job(mixed, log.feedback) == job(alone, SILENT)
        assert sum("Not planned for here: Alpha, Rex" in text for text in log.infos) == 1


def test_a_numbered_flight_does_not_become_the_walk_of_the_first_row():
    paths = plan_paths(even_map(), "square", Mission(drones=1, battery_min=6), feedback=SILENT)
    score = score_paths(even_map(), paths, Mission(team=[ALPHA, {"name": "Kite"}]), feedback=SILENT)
    assert (list(score.drones["drone"]), score.camera) == (["Kite"], "M3T-thermal")


def test_a_team_with_a_line_to_walk_gets_nothing_else(log):
    mission = Mission(team=[{"name": "Kite", "battery_min": 6}, ALPHA | {"budget_m": 900}, REX])
    paths = plan_paths(even_map(), "square", mission, feedback=SILENT)
    assert list(assign_teams(even_map(), mission, 1, paths, feedback=log.feedback)["drone"]) == ["Rex"]
    assert log.warned("Alpha has a line to walk")


def test_the_commands_go_from_the_team_to_the_updated_map(qsarenv, steg, tmp_path):
    team, plan, out = tmp_path / "team.csv", tmp_path / "plan.gpkg", tmp_path / "teams.gpkg"
    team.write_text("name,kind,searchers,battery_min\nKite,drone,,6\nAlpha,foot,3,\n")
    qsarenv("plan", steg, "--team", team, "--planner", "square", "--out", plan)
    added = json.loads(qsarenv("assign", steg, "--team", team, "--hours", 1, "--paths", plan, "--out", out, "--json"))
    assert (tmp_path / "teams-gpx" / "team-Alpha-assignment-1.gpx").is_file()
    alone, both = (json.loads(qsarenv("score", steg, plan, "--json", *more)) for more in ([], ["--assignments", out]))
    assert both["probability"] == pytest.approx(alone["probability"] + added["pos"], rel=1e-3)
    reports = ["--assignments", out, "--reported", "alpha=50%", "--json", "--out"]
    for command, target in (("update", "after"), ("coverage", "pod.tif")):
        found = json.loads(qsarenv(command, steg, *reports, tmp_path / target))["cumulative_pos"]
        assert found == pytest.approx(added["assignments"][0]["poa"] / 2, rel=0.02)
    assert "--reported" in qsarenv("update", steg, *reports[:3], "Bravo=1%", "--out", tmp_path / "x", status=1)


def in_equal_squares(scenario, mission, hours):
    """What four teams find in the four squares that meet at the IPP, at the best of the sizes that are tried."""
    x, y = scenario.ipp_xy
    found = []
    for side_m in (300, 450, 600, 800, 1000, 1300, 1600):
        corners = [(x + east * side_m, y + north * side_m) for east, north in ((1, 1), (1, -1), (-1, -1), (-1, 1))]
        squares = [shapely.MultiPoint([(x, y), corner]).envelope for corner in corners]
        layer = gpd.GeoDataFrame({"drone": [row["name"] for row in mission.team]}, geometry=squares, crs=scenario.crs)
        found.append(score_paths(scenario, None, mission, assignments=layer.assign(hours=hours), feedback=SILENT))
    return max(each.probability for each in found)


@pytest.mark.slow
@pytest.mark.parametrize("place", ["Steg", "Andorra"])
def test_on_real_ground_they_find_at_least_1_3_times_what_equal_squares_do(place, request):
    ipp, osm, elevation = "47.11, 9.58", SAMPLE_OSM, SAMPLE_ELEVATION
    if place == "Andorra":
        data = request.getfixturevalue("shared_data")
        ipp, osm, elevation = "42.565, 1.545", data / "osm" / "andorra.osm.pbf", data / "dem" / "N42E001.hgt.zip"
    scenario = build_scenario(ipp, osm=osm, elevation=elevation, climate="temperate", size="medium", feedback=SILENT)
    mission = Mission(team=[*(ALPHA | {"name": name} for name in "ABC"), REX])
    layer = assign_teams(scenario, mission, 4, feedback=SILENT)
    found = score_paths(scenario, None, assignments=layer, feedback=SILENT).probability
    assert found >= 1.3 * in_equal_squares(scenario, mission, 4)

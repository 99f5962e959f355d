"""What a window hands out: the files of sorties that have not begun, and the facts of an assignment's sheet."""

import re
from dataclasses import replace

import geopandas as gpd
import pytest
import shapely

from qsarenv.core import (
    SAMPLE_ELEVATION,
    SAMPLE_OSM,
    InputError,
    Mission,
    build_scenario,
    export_mission,
    mark_sorties,
    plan_paths,
    score_paths,
)
from qsarenv.core.jobs.live_plans import score_layer
from qsarenv.core.jobs.live_setup import set_up
from qsarenv.core.jobs.live_tasking import ExportForm, tasking_of, write_missions
from qsarenv.core.values.feedback import SILENT
from support.inspector import faults_in

KITE = {"name": "Kite", "aircraft": "M3T", "battery_min": 5, "batteries": 2}
OWL = {"name": "Owl", "aircraft": "M30T", "battery_min": 5}
MINI = {"name": "Mini", "aircraft": "Mini4Pro", "battery_min": 6}
START = "2027-06-21 10:00+02:00"


@pytest.fixture(scope="module")
def scenario():
    return build_scenario(
        "47.11, 9.58", osm=SAMPLE_OSM, elevation=SAMPLE_ELEVATION, climate="temperate", size="small", feedback=SILENT
    )


@pytest.fixture(scope="module")
def paths(scenario):
    return plan_paths(scenario, "square", Mission(team=[KITE, OWL], start=START), feedback=SILENT)


def scored(scenario, paths, team=(KITE, OWL)):
    setup = set_up(scenario, Mission(team=list(team), start=START), [], False, SILENT)
    return score_layer("Plan", paths, range(len(paths)), setup, None, SILENT)


def handed_out(plan, folder, form=None, **more):
    tasking = tasking_of(plan, "", 1, None, False, **more)
    return write_missions(plan, tasking, form or ExportForm(), folder, "", SILENT)


def files_in(folder):
    return sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*.*") if file.suffix != ".txt")


def ground_of(scenario, *corners, **cells):
    shape = shapely.transform(shapely.Polygon(corners), lambda xy: xy + scenario.ipp_xy)
    return gpd.GeoDataFrame([{"drone": "Alpha", **cells}], geometry=[shape], crs=scenario.crs)


def test_a_sortie_that_has_begun_gets_no_file_and_the_others_keep_their_times(scenario, paths, tmp_path):
    whole = export_mission(paths, tmp_path / "a", "wpml", scenario=scenario, feedback=SILENT)
    marked = mark_sorties(paths, "Kite/1=flown; Owl/1=under way")
    rest = export_mission(marked, tmp_path / "b", "wpml", scenario=scenario, feedback=SILENT)
    assert files_in(tmp_path / "b") == ["drone-Kite-sortie-2.kmz"]
    assert re.findall("^Drone .*, sortie .", rest.notes.read_text(), re.MULTILINE) == ["Drone Kite, sortie 2"]
    assert rest.sorties[0].start_min == pytest.approx(whole.sorties[1].start_min, abs=0.1)
    assert rest.sorties[0].return_height_m == whole.sorties[1].return_height_m
    with pytest.raises(InputError, match="Every sortie is under way or over"):
        export_mission(mark_sorties(marked, "Kite/2=40%"), tmp_path / "c", "gpx", feedback=SILENT)


def test_one_chosen_sortie_gets_its_own_file_and_sheet(scenario, paths, tmp_path):
    plan = scored(scenario, paths)
    whole = handed_out(plan, tmp_path / "a")
    one = handed_out(plan, tmp_path / "b", only={("Kite", 2, "sortie")})
    assert one.file_names == files_in(tmp_path / "b") == ["drone-Kite-sortie-2.kmz"]
    assert [each.briefing for each in one.sorties] == [whole.sorties[1].briefing]
    assert whole.has_overview and not one.has_overview
    with pytest.raises(InputError, match="What you chose is under way or over"):
        handed_out(scored(scenario, mark_sorties(paths, "Kite/1=flown")), tmp_path / "c", only={("Kite", 1, "sortie")})


@pytest.mark.parametrize("chosen", ["Kite", "Owl"])
def test_a_chosen_sortie_that_could_meet_another_is_refused(scenario, tmp_path, chosen):
    x, y = scenario.ipp_xy
    routes = [[(x, y), (x, y + 300), (x, y)], [(x, y + 300), (x, y), (x, y + 300)]]
    lines = gpd.GeoDataFrame({"drone": ["Kite", "Owl"]}, geometry=shapely.linestrings(routes), crs=scenario.crs)
    with pytest.raises(InputError, match="could collide"):
        handed_out(scored(scenario, lines), tmp_path, only={(chosen, 1, "sortie")})


def test_a_team_of_mixed_apps_gets_files_for_each_with_one_schedule(scenario, tmp_path):
    team = [OWL, MINI, {"name": "Hill", "kind": "foot", "budget_m": 400}]
    paths = plan_paths(scenario, "square", Mission(team=team, start=START, corners="stop"), feedback=SILENT)
    ground = ground_of(scenario, (0, 0), (200, 0), (0, 200))
    written = handed_out(scored(scenario, paths, team), tmp_path, assignments=ground)
    assert sorted(written.file_names) == files_in(tmp_path)
    assert files_in(tmp_path) == [
        "djifly/drone-Mini-sortie-1.kmz",
        "drone-Hill-sortie-1.gpx",
        "team-Alpha-assignment-1.gpx",
        "wpml/drone-Owl-sortie-1.kmz",
    ]
    assert faults_in(tmp_path / "wpml", SAMPLE_ELEVATION) == faults_in(tmp_path / "djifly", SAMPLE_ELEVATION) == []
    schedules = {
        tuple((one.start_min, one.return_height_m) for one in each.exported.briefings) for each in written.written
    }
    assert len(schedules) == 1
    is_warned = [any("unofficial" in text for text in written.warnings_of(each)) for each in written.sorties]
    assert is_warned == [False, True, False]
    assert "Mini 4 Pro" not in (tmp_path / "wpml" / "pilot-notes-kmz.txt").read_text()


def test_a_teammate_s_payload_does_not_hold_up_a_chosen_sortie(scenario, tmp_path):
    team = [OWL, {"name": "Big", "aircraft": "M350", "battery_min": 5, "fov_deg": 45}]
    plan = scored(scenario, plan_paths(scenario, "square", Mission(team=team, start=START), feedback=SILENT), team)
    written = handed_out(plan, tmp_path, ExportForm(payload="H30T"), only={("Owl", 1, "sortie")})
    assert written.written[0].settings.payload == "H30T" and written.file_names == ["drone-Owl-sortie-1.kmz"]


def test_on_level_ground_the_launch_height_counts(scenario, tmp_path):
    level = scenario.with_terrain(None)
    plan = scored(level, plan_paths(level, "square", Mission(team=[OWL], budget_m=800), feedback=SILENT), [OWL])
    form = ExportForm(level_ground=True)
    (low,) = handed_out(plan, tmp_path / "a", form).sorties
    (high,) = handed_out(plan, tmp_path / "b", replace(form, launch_height_m=2500)).sorties
    assert (low.briefing.launch_height_m, high.briefing.launch_height_m) == (None, 2500)
    assert high.briefing.battery_left < low.briefing.battery_left


def test_the_pos_counts_everyone_and_teams_need_no_drones(scenario, paths, tmp_path):
    ground = ground_of(scenario, (0, 0), (400, 0), (0, 400))
    plan = scored(scenario, paths)
    together = tasking_of(plan, "", 1, None, False, assignments=ground)
    expected = score_paths(scenario, paths, assignments=ground.assign(start=START), feedback=SILENT).probability
    assert together.probability == pytest.approx(expected) and expected > plan.score.probability
    alone = handed_out(scored(scenario, paths.iloc[:0]), tmp_path, assignments=ground)
    assert alone.file_names == files_in(tmp_path) == ["team-Alpha-assignment-1.gpx"]


def test_the_sides_go_clockwise_and_name_the_road_that_they_follow():
    x, y = 544_000, 5_217_500
    road = shapely.LineString([(x - 900, y), (x + 900, y)])
    roads = gpd.GeoDataFrame({"class": ["road"], "name": ["Talweg"]}, geometry=[road], crs=32632)
    scenario = build_scenario("47.11, 9.58", use_osm=False, layers=[roads], subject="dementia", feedback=SILENT)
    triangle = shapely.Polygon([(x, y), (x + 400, y), (x, y + 300)]).segmentize(20)
    ground = gpd.GeoDataFrame({"drone": ["Alpha"]}, geometry=[triangle], crs=32632)
    nothing = scored(scenario, gpd.GeoDataFrame(geometry=[], crs=32632))
    (sheet,) = tasking_of(nothing, "", 1, None, False, assignments=ground).teams
    sides = {each.xy: (round(each.length_m), round(each.bearing_deg), each.name) for each in sheet.sides}
    assert sides == {(x, y): (300, 0, ""), (x, y + 300): (500, 127, ""), (x + 400, y): (400, 270, "Talweg")}
    assert [each.corner for each in sheet.sides] == ["A", "B", "C"] and sheet.sides[0].xy[1] == y
    assert sheet.square == "32T NT"

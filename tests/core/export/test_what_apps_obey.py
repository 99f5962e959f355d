"""What each app needs in its files to fly them as they were timed, read without our readers."""

import re

import numpy as np
import pyproj
import pytest
import shapely
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from qsarenv.core import Mission, build_scenario, export_mission, plan_paths, read_flights
from qsarenv.core.values.feedback import SILENT
from support import hills, maps
from support.exported import ORIGIN, STOP, UTM, Exporter, mavlink_items, member, texts, turns
from support.inspector import sorties_in, waypoints_in
from support.log import Log

OWN_TABLE = "name,battery_min,climb_mps,descent_mps\nOurs,60,4,3\n"


@pytest.fixture
def export(tmp_path, capsys):
    return Exporter(tmp_path, capsys)


@pytest.fixture
def ours(tmp_path):
    (tmp_path / "ours.csv").write_text(OWN_TABLE)
    return tmp_path / "ours.csv"


def speeds_in(file):
    """The kind and the value of each change of speed, which all come before the first waypoint."""
    items = mavlink_items(file)
    first = [command for command, _ in items].index(mavlink.MAV_CMD_NAV_WAYPOINT)
    assert mavlink.MAV_CMD_DO_CHANGE_SPEED not in dict(items[first:])
    return [tuple(values[:2]) for command, values in items if command == mavlink.MAV_CMD_DO_CHANGE_SPEED]


def test_each_waypoints_file_sets_the_rates_and_gives_them_back(export):
    files = export("waypoints", "--speed-mps", 7, "--climb-mps", 4, "--descent-mps", 2.5, "--max-waypoints", 3)
    assert [speeds_in(file) for file in files] == [[(1, 7), (2, 4), (3, 2.5)]] * 2
    back = read_flights(files, feedback=SILENT)
    assert back[["speed_mps", "climb_mps", "descent_mps"]].to_numpy().tolist() == [[7, 4, 2.5]]


def test_a_plan_file_holds_no_rate_that_px4_might_misread(export):
    (file,) = export("plan", "--speed-mps", 7)
    assert speeds_in(file) == [(1, 7)]
    assert "climb_mps" not in read_flights(file, feedback=SILENT)


@pytest.mark.parametrize(
    ("changes", "fields"),
    [
        ({0: (2, 3)}, {"climb_mps": 3}),
        ({0: (3, 2), 1: (1, 8)}, {"descent_mps": 2, "speed_mps": 8}),
        ({0: (2, 3), 2: (2, 5)}, {}),
        ({2: (2, 3)}, {}),
        ({0: (2, -1)}, {}),
        ({0: (2, 250)}, {}),
    ],
)
def test_only_a_rate_that_holds_for_a_whole_mission_is_imported(tmp_path, changes, fields):
    rows = ["0 16 0 0 0 0 47.11 9.58 0"]
    for index in range(3):
        rows += ["2 178 {} {} -1 0 0 0 0".format(*changes[index])] if index in changes else []
        rows.append(f"3 16 0 0 0 0 47.11 {9.58 + index / 1000} 50")
    lines = [f"{index} 0 {row} 1".replace(" ", "\t") for index, row in enumerate(rows)]
    (tmp_path / "a.waypoints").write_text("\n".join(["QGC WPL 110", *lines]))
    (row,) = read_flights(tmp_path / "a.waypoints", feedback=SILENT).to_dict("records")
    assert {name: cell for name, cell in row.items() if name.endswith("_mps")} == fields


@pytest.mark.parametrize("format", ["waypoints", "plan"])
def test_the_notes_give_the_parameters_of_old_and_new_firmware(export, format):
    assert export(format, "--aircraft", "ardupilot", "--climb-mps", 4, "--battery-min", 20, "--altitude-m", 70)
    old = ["WPNAV_SPEED_UP = 400", "WPNAV_SPEED_DN = 150", "RTL_ALT = 7000"]
    new = ["From 4.7", "WP_SPD_UP = 4", "WP_SPD_DN = 1.5", "RTL_ALT_M = 70"]
    for text in (export.notes, export.log):
        assert [text.count(f"{each}{':' if each == 'From 4.7' else ' '}") for each in old + new] == [1] * 7
        assert "ArduCopter 4.4" in text
        assert ("MPC_Z_V_AUTO_UP = 4 " in text) == (format == "plan")


def legs_m(file):
    """Along their slope, on the sphere that PX4 uses."""
    lon, lat, z = waypoints_in(file).T
    return np.hypot(pyproj.Geod(a=6_371_000, f=0).inv(lon[:-1], lat[:-1], lon[1:], lat[1:])[2], np.diff(z))


def test_a_plan_file_has_no_leg_of_900_m_and_takes_no_longer_for_it(export):
    route = ORIGIN + np.array([(0, 0), (899.9, 0), (899.9, 2700), (0, 0)])
    (file,) = export("plan", route=route)
    minutes = re.search(r"for ([\d.]+) min\n", export.notes)[1]
    assert legs_m(file).max() < 900
    assert shapely.hausdorff_distance(line_in(file), shapely.LineString(route)) < 0.01
    (whole,) = export("waypoints", route=route)
    assert len(waypoints_in(whole)) == len(route)
    assert f"for {minutes} min\n" in export.notes


def line_in(file):
    lon, lat, _ = waypoints_in(file).T
    return shapely.linestrings(*pyproj.Transformer.from_crs(4326, UTM, always_xy=True).transform(lon, lat))


def climbing_mission(file, east_m, top_m):
    """Out and up in one leg, and back down in another."""
    points = [(0, 50), (east_m / 75_780, top_m), (0, 50)]
    rows = [f"{at + 1}\t0\t3\t16\t0\t0\t0\t0\t47.11\t{9.58 + east}\t{z}\t1" for at, (east, z) in enumerate(points)]
    file.write_text("\n".join(["QGC WPL 110", "0\t1\t0\t16\t0\t0\t0\t0\t47.11\t9.58\t0\t1", *rows]))
    return file


@pytest.mark.parametrize(("format", "east_m", "longest_m"), [("plan", 850, 900), ("litchi", 1949.9, 1999)])
def test_a_leg_is_measured_along_its_slope(tmp_path, format, east_m, longest_m):
    paths = climbing_mission(tmp_path / "steep.waypoints", east_m, 499)
    options = {"level_ground": True, "hazards": "none", "feedback": SILENT}
    (file,) = export_mission(paths, tmp_path / "out", format, Mission(ceiling_m=600), **options)
    assert legs_m(file).max() < longest_m
    assert waypoints_in(file)[:, 2] == pytest.approx([50, 274.5, 499, 274.5, 50])


@pytest.mark.parametrize(
    "fields", [{}, {"aircraft": "ideal"}, {"aircraft": "Mini4Pro", "corners": "through"}, {"aircraft": "Ours"}]
)
def test_dji_fly_stops_at_each_waypoint_and_is_timed_so(export, fields):
    rates = {"climb_mps": 4, "descent_mps": 3, "budget_min": 20} if "Ours" in fields.values() else {}
    (file,) = export("djifly", **fields, **rates)
    assert {node.text for node in member(file).iterfind(".//{*}waypointTurnMode")} == {STOP}
    assert not turns(file)[1].any()
    # Each leg takes 300 / 10 + 10 / 2.5 seconds.
    assert float(*texts(member(file), "duration")) == pytest.approx(136, abs=0.1)
    assert list(read_flights(file, feedback=SILENT)["corners"]) == ["stop"]
    assert "photo" not in (export.notes + export.log).lower()


def test_a_plan_that_fits_only_without_its_stops_is_refused_for_dji_fly(export):
    angles = np.linspace(0, 2 * np.pi, 25)
    circle = ORIGIN + 400 * np.column_stack([np.cos(angles), np.sin(angles)])
    options = ["--aircraft", "Mini4Pro", "--corners", "through", "--battery-min", 8]
    assert export("litchi", *options, route=circle)
    assert not export("djifly", *options, route=circle)
    assert re.search("outlasts its battery.*plan with the corners set to stop", export.log)


def test_dji_fly_keeps_the_height_cap_for_any_aircraft(export, ours):
    high = ["--ceiling-m", 600, "--fov-deg", 20, "--altitude-m"]
    for aircraft in ([], ["--aircraft", ours], ["--aircraft", "ideal"]):
        assert export("djifly", *aircraft, *high, 499)
        assert not export("djifly", *aircraft, *high, 501)
        assert "the height limit is 500 m" in export.log


@pytest.mark.parametrize("format", ["djifly", "litchi"])
def test_the_notes_of_a_mini_tell_of_the_c0_label(export, format):
    for altitude_m, start in ((110, "-"), (130, "!")):
        assert export(format, "--aircraft", "Mini4Pro", "--ceiling-m", 150, "--altitude-m", altitude_m)
        (line,) = [line for line in export.notes.splitlines() if "C0" in line]
        assert line.startswith(start)
        assert "(--max-height-m) at 120 m" in line
    assert export("litchi")
    assert "C0" not in export.notes


@pytest.mark.slow
def test_a_default_lawnmower_at_ordino_stays_under_the_minis_cap(shared_data, tmp_path):
    elevation = shared_data / "dem" / "N42E001.hgt.zip"
    osm = shared_data / "osm" / "andorra.osm.pbf"
    scenario = build_scenario("42.555, 1.535", osm=osm, elevation=elevation, climate="temperate", feedback=SILENT)
    paths = plan_paths(scenario, "lawnmower", Mission(aircraft="Mini4Pro"), feedback=SILENT)
    files = export_mission(paths, tmp_path, "djifly", scenario=scenario, feedback=SILENT)
    assert 120 < max(waypoints_in(file)[:, 2].max() for file in files) <= 500
    assert all(float(*texts(member(file), "globalRTHHeight")) <= 500 for file in files)
    assert min(each.above_ground_m.min() for each in sorties_in(tmp_path, f"/vsizip/{elevation}/N42E001.hgt")) > 60
    assert all(each.height_limit_m <= 500 and each.battery_left > 0.195 for each in files.sorties)


@pytest.mark.parametrize("recording", ["video", "photos"])
@pytest.mark.parametrize(
    ("options", "numbers", "lenses", "in_actions"),
    [
        ([], ("77", "1", "67"), "visable,ir", False),
        (["--aircraft", "M3E"], ("77", "0", "66"), "visable", False),
        (["--aircraft", "M3T", "--camera", "M3T-wide"], ("77", "1", "67"), "visable,ir", False),
        (["--aircraft", "M4E"], ("99", "0", "88"), "visable", False),
        (["--aircraft", "m4t"], ("99", "1", "89"), "visable,ir", False),
        (["--aircraft", "M30"], ("67", "0", "52"), "wide", True),
        (["--aircraft", "M30T"], ("67", "1", "53"), "wide,ir", True),
        (["--aircraft", "M3D"], ("91", "0", "80"), "wide", True),
        (["--aircraft", "M3TD"], ("91", "1", "81"), "wide,ir", True),
        (["--aircraft", "M300", "--payload", "H20T"], ("60", "0", "43"), "wide,ir", False),
        (["--aircraft", "M350", "--payload", "H30T"], ("89", "0", "83"), "wide,ir", False),
        (["--aircraft", "M350"], ("89", "0", "43"), "wide,ir", False),
        (["--aircraft", "M350", "--camera", "H30T-thermal"], ("89", "0", "83"), "wide,ir", False),
    ],
)
def test_wpml_names_the_aircraft_its_camera_and_its_lenses(export, options, numbers, lenses, in_actions, recording):
    (file,) = export("wpml", *options, "--recording", recording)
    template = member(file, "template.kml")
    assert template.findtext(".//{*}Folder/{*}payloadParam/{*}imageFormat") == lenses
    actions = 2 if recording == "video" else 1
    for root in (member(file), template):
        assert texts(root, "droneEnumValue", "droneSubEnumValue", "payloadEnumValue") == numbers
        assert [node.text for node in root.iterfind(".//{*}payloadLensIndex")] == [lenses] * actions * in_actions
        assert texts(root, "useGlobalPayloadLensIndex") == ("0" if in_actions else "1",)
    assert ("thermal lens" in export.notes) == ("ir" in lenses.split(","))


def test_a_thermal_search_is_not_written_for_a_model_without_that_lens(export, ours):
    assert not export("wpml", "--aircraft", ours, "--dji-model", "M3E", "--camera", "M3T-thermal")
    assert "the M3E has no thermal lens" in export.log
    assert export("wpml", "--aircraft", ours, "--dji-model", "M3E", "--camera", "M3E-wide")


def test_a_low_route_does_not_begin_with_a_climb_above_it(export):
    for altitude_m, first_climb_m in ((12, 12), (80, 20)):
        (file,) = export("wpml", "--altitude-m", altitude_m)
        assert float(*texts(member(file), "takeOffSecurityHeight")) == first_climb_m


def test_the_rates_of_a_file_count_in_the_next_step(export, tmp_path):
    (file,) = export("waypoints", "--aircraft", "ardupilot", "--battery-min", 20, "--climb-mps", 8, "--descent-mps", 2)
    options = {"level_ground": True, "hazards": "none", "feedback": SILENT}
    for aircraft, climb_mps in (("ardupilot", 8), ("M3T", 6)):
        mission = Mission(aircraft=aircraft, battery_min=20)
        (again,) = export_mission(file, tmp_path / aircraft, "waypoints", mission, **options)
        assert speeds_in(again) == [(1, 10), (2, climb_mps), (3, 2)]


def test_a_team_for_both_of_djis_apps_gets_each_apps_files_on_one_schedule(tmp_path):
    team = [{"name": "Big", "aircraft": "M30T"}, {"name": "Small", "aircraft": "Mini4Pro"}]
    mission = Mission(team=team, battery_min=7, sorties=2)
    scenario = hills.over(maps.uniform(40), hills.hills(1, 60))
    paths = plan_paths(scenario, "pizza", mission, feedback=SILENT)
    options = {"scenario": scenario, "hazards": "none"}
    briefings = []
    for format, own, other in (("wpml", "Big", "Small"), ("djifly", "Small", "Big")):
        log = Log()
        files = export_mission(paths, tmp_path / format, format, **options, feedback=log.feedback)
        assert [file.stem for file in files] == [f"drone-{own}-sortie-{number}" for number in (1, 2)]
        assert log.warned(f"Drone {other} gets no files")
        briefings.append([(each.start_min, each.flight_min, each.return_height_m) for each in files.exported.briefings])
    assert briefings[0] == briefings[1]

"""The camera, the turns, the aircraft and the lost link in exported files, which are read without our readers."""

from functools import partial

import numpy as np
import pytest
import rasterio
import shapely
from pymavlink.dialects.v20 import common as mavlink
from scipy.interpolate import RegularGridInterpolator
from shapely.affinity import translate

from qsarenv.core import read_flights
from qsarenv.core.values.feedback import SILENT
from support.exported import ORIGIN, SQUARE, UTM, Exporter, litchi_rows, mavlink_items, member, texts, turns


@pytest.fixture
def export(tmp_path, capsys):
    return Exporter(tmp_path, capsys)


def mavlink_camera(file):
    index = -1
    for command, parameters in mavlink_items(file):
        if command == mavlink.MAV_CMD_NAV_WAYPOINT:
            index += 1
        elif command == mavlink.MAV_CMD_DO_MOUNT_CONTROL:
            assert parameters[6] == mavlink.MAV_MOUNT_MODE_MAVLINK_TARGETING
            yield index, "pitch", parameters[0]
        elif command == mavlink.MAV_CMD_VIDEO_START_CAPTURE:
            yield index, "video", True
        elif command == mavlink.MAV_CMD_VIDEO_STOP_CAPTURE:
            yield index, "video", False
        elif command == mavlink.MAV_CMD_DO_SET_CAM_TRIGG_DIST:
            yield index, "photos", round(parameters[0], 3)


def litchi_camera(file):
    spacing_m = 0
    for index, row in enumerate(litchi_rows(file)):
        assert (row["gimbalmode"], row["gimbalpitchangle"]) == (2, -90)
        for number in range(1, 16):
            if row[f"actiontype{number}"] == 5:
                yield index, "pitch", row[f"actionparam{number}"]
            elif row[f"actiontype{number}"] != -1:
                yield index, "video", {2: True, 3: False}[row[f"actiontype{number}"]]
        if max(row["photo_distinterval"], 0) != spacing_m:
            spacing_m = max(row["photo_distinterval"], 0)
            yield index, "photos", spacing_m


def dji_camera(file, name="waylines.wpml"):
    root = member(file, name)
    numbers = [node.text for node in root.iterfind(".//{*}actionGroupId")]
    assert len(set(numbers)) == len(numbers)
    for index, placemark in enumerate(root.iterfind(".//{*}Placemark")):
        for group in placemark.iterfind("{*}actionGroup"):
            first, last = map(int, texts(group, "actionGroupStartIndex", "actionGroupEndIndex"))
            assert first == index
            for action in group.iterfind("{*}action"):
                what = (*texts(group, "actionTriggerType"), *texts(action, "actionActuatorFunc"))
                if what == ("reachPoint", "gimbalRotate"):
                    assert texts(action, "gimbalRotateMode", "gimbalPitchRotateEnable") == ("absoluteAngle", "1")
                    yield index, "pitch", float(*texts(action, "gimbalPitchRotateAngle"))
                elif what == ("multipleDistance", "takePhoto"):
                    yield index, "photos", float(*texts(group, "actionTriggerParam"))
                    yield last, "photos", 0
                else:
                    yield (
                        index,
                        "video",
                        {("reachPoint", "startRecord"): True, ("reachPoint", "stopRecord"): False}[what],
                    )


CAMERA_OF = {
    "plan": mavlink_camera,
    "waypoints": mavlink_camera,
    "litchi": litchi_camera,
    "wpml": dji_camera,
    "djifly": dji_camera,
}
"""Each gives a file's camera actions as the waypoint's index, the subject and its value."""


@pytest.mark.parametrize("format", CAMERA_OF)
@pytest.mark.parametrize(
    ("options", "recording"),
    [
        ([], [(0, "video", True), (2, "video", False)]),
        # A view of 90° from 50 m is 100 m long.
        (["--recording", "photos", "--photo-overlap", 0.75], [(0, "photos", 25), (2, "photos", 0)]),
        (["--recording", "none"], []),
    ],
)
def test_each_part_points_the_camera_down_records_and_reads_back(export, format, options, recording):
    if format == "djifly" and "photos" in options:
        assert not export(format, *options)
        assert "cannot take photos by interval in a mission. Record video" in export.log
        return
    files = export(format, "--max-waypoints", 3, "--altitude-m", 50, "--fov-deg", 90, "--speed-mps", 7, *options)
    assert [list(CAMERA_OF[format](file)) for file in files] == [[(0, "pitch", -90), *recording]] * 2
    if format == "wpml":
        assert list(dji_camera(files[0], "template.kml")) == list(dji_camera(files[0]))
    assert "many cameras need" not in export.log

    back = read_flights(files, feedback=SILENT).to_crs(UTM)
    assert (set(back["altitude_m"]), set(back["speed_mps"])) == ({50}, {7})
    assert shapely.hausdorff_distance(back.union_all(), shapely.LineString(SQUARE)) < 0.01
    assert back.length.sum() == pytest.approx(1200, abs=0.01)


def test_photos_that_come_too_fast_get_a_warning(export):
    assert export("plan", "--recording", "photos", "--photo-overlap", 0.9, "--altitude-m", 50, "--fov-deg", 90)
    assert "a photo every 1.00 s, and many cameras need 2 s" in export.log


@pytest.mark.parametrize("format", ["gpx", "kml"])
def test_the_log_says_that_a_plain_route_has_no_camera(export, format):
    assert export(format)
    assert "cannot point the camera" in export.log


@pytest.mark.slow
def test_a_full_file_keeps_to_the_limit_with_all_its_commands(export):
    def zigzag(count):
        return ORIGIN + np.array([(20 * step, 30 * (step % 2)) for step in range(count)])

    export = partial(export, budget_min=240)

    home = 1
    assert [len(mavlink_items(file)) for file in export("plan", route=zigzag(494))] == [500]
    assert len(export("plan", route=zigzag(495))) == 2
    assert [home + len(mavlink_items(file)) for file in export("waypoints", route=zigzag(291))] == [300]
    assert len(export("waypoints", route=zigzag(292))) == 2
    assert [len(turns(file)[0]) for file in export("djifly", route=zigzag(201))] == [200, 2]


@pytest.mark.parametrize("format", ["wpml", "litchi"])
def test_corners_are_flown_through_unless_stops_are_chosen(export, format):
    (file,) = export(format)
    # The chord of a right angle passes 2 m from it if it starts 2.83 m before.
    stop_m = 0.2 if format == "litchi" else 0
    assert turns(file)[1] == pytest.approx([stop_m, 2.78, 2.78, 2.78, stop_m], abs=0.05)
    assert ("Curved Turns" in export.log) == (format == "litchi")
    assert "stop" not in set(read_flights(file, feedback=SILENT).get("corners", []))

    (file,) = export(format, "--corners", "stop")
    assert set(turns(file)[1]) == {stop_m}
    assert ("Straight Lines" in export.log) == (format == "litchi")
    assert list(read_flights(file, feedback=SILENT)["corners"]) == ["stop"]


def test_the_duration_is_the_aircrafts(export):
    (through,) = export("wpml")
    assert 120 < float(*texts(member(through), "duration")) < 136
    # Each leg takes 300 / 10 + 10 / 2.5 seconds.
    (timed,) = export("wpml", "--aircraft", "M3T", "--corners", "stop")
    assert float(*texts(member(timed), "duration")) == pytest.approx(136, abs=0.1)


def test_a_plan_that_lost_its_zones_asks_for_them(export):
    assert not export("wpml", margin_m=5)
    assert "Give the zones" in export.log
    assert export("wpml", margin_m=5, zones=translate(shapely.box(400, 100, 500, 200), *ORIGIN))


def test_a_zone_inside_a_corner_shortens_the_turn_or_makes_it_a_stop(export):
    near = translate(shapely.box(250, 0.4, 299.6, 50), *ORIGIN)
    nearer = translate(shapely.box(250, 250, 299.95, 299.95), *ORIGIN)
    (free,) = export("wpml", "--aircraft", "M3T")
    (file,) = export("wpml", "--aircraft", "M3T", "--no-fly-margin-m", 0, "--link", "ignore", zones=near | nearer)
    dampings_m = turns(file)[1]
    assert 0.6 < dampings_m[1] < 0.8
    assert dampings_m[2] == 0
    assert dampings_m[3] > 2.7
    # A stop takes less than braking and speeding up again, 10 / 2.5 s, and 1.5 s of jerk and lag, more than a corner.
    free_s, stopping_s = (float(*texts(member(each), "duration")) for each in (free, file))
    assert 1 < stopping_s - free_s < 5.5

    assert not export("waypoints", "--no-fly-margin-m", 0, "--link", "ignore", zones=near | nearer)
    assert "may cut 2 of its corners into a no-fly zone" in export.log
    assert export("waypoints", "--no-fly-margin-m", 2, "--link", "ignore", zones=near.buffer(-2))


def rough_ground(rng, file):
    """Writes steep hills in cells of 5 m, and gives their height by northing and easting."""
    x, y = (start + np.arange(-500, 500, 5) + 2.5 for start in ORIGIN)
    east, north = np.meshgrid(x - ORIGIN[0], y - ORIGIN[1])
    heights_m = 1000 + 0.3 * east
    for wave_m in (25, 60, 200):
        angle, phase = rng.uniform(0, 2 * np.pi, 2)
        heights_m += wave_m / 12 * np.sin((east * np.cos(angle) + north * np.sin(angle)) * 2 * np.pi / wave_m + phase)
    transform = rasterio.Affine(5, 0, ORIGIN[0] - 500, 0, -5, ORIGIN[1] + 500)
    with rasterio.open(file, "w", "GTiff", 200, 200, 1, f"EPSG:{UTM}", transform, "float64") as raster:
        raster.write(heights_m[::-1], 1)
        raster.set_band_unit(1, "m")
    return RegularGridInterpolator((y, x), heights_m)


@pytest.mark.parametrize("seed", range(9))
def test_turns_keep_near_their_waypoints_out_of_the_zones_and_above_the_ground(export, tmp_path, seed):
    rng = np.random.default_rng(seed)
    format = ("wpml", "litchi")[seed % 2]
    ground = rough_ground(rng, tmp_path / "ground.tif")
    headings = rng.uniform(-2.8, 2.8, 25).cumsum()
    steps = rng.uniform(2, 50, (25, 1)) * np.column_stack([np.cos(headings), np.sin(headings)])
    route = ORIGIN + steps.cumsum(axis=0)
    route = np.vstack([route, route[:1]])
    margin_m = rng.choice([0, 3])
    # The zones reach into half of the corners, to just outside the margin.
    around = shapely.MultiPoint(route[::2]).buffer(15)
    zones = around - shapely.LineString(route).buffer(margin_m + rng.uniform(0.1, 0.6))
    options = ["--elevation", tmp_path / "ground.tif", "--height-tolerance-m", 1, "--no-fly-margin-m", margin_m]
    files = export(format, *options, "--altitude-m", 30, "--link", "ignore", route=route, zones=zones)

    flown_through = []
    for file in files:
        xyz, dampings_m = turns(file)
        if format == "wpml":
            assert all(map(np.array_equal, turns(file, "template.kml"), (xyz, dampings_m)))
        legs_m = np.linalg.norm(np.diff(xyz, axis=0), axis=1)
        assert (dampings_m[:-1] + dampings_m[1:] < legs_m).all()
        if format == "litchi":
            assert dampings_m.min() >= 0.2 and dampings_m.max() <= 1000
            dampings_m[dampings_m == 0.2] = 0  # which is how it writes a stop
        assert dampings_m[0] == dampings_m[-1] == 0
        flown_through += list(dampings_m[1:-1] > 0)
        for at in np.flatnonzero(dampings_m):
            start = xyz[at] + (xyz[at - 1] - xyz[at]) * dampings_m[at] / legs_m[at - 1]
            end = xyz[at] + (xyz[at + 1] - xyz[at]) * dampings_m[at] / legs_m[at]
            triangle = np.array([start, xyz[at], end])
            assert np.linalg.norm((start + end) / 2 - xyz[at]) <= 2
            assert shapely.MultiPoint(triangle).convex_hull.distance(zones) > margin_m
            x, y, z = (rng.dirichlet([0.5] * 3, 200) @ triangle).T
            assert np.abs(ground(route[0, ::-1]) + z - ground((y, x)) - 30).max() <= 1
    assert np.mean(flown_through) > 0.8


@pytest.mark.parametrize(
    ("format", "options", "said"),
    [
        ("wpml", ["--aircraft", "Mini4Pro"], "Use the format djifly"),
        ("wpml", ["--aircraft", "ardupilot"], "Use the format waypoints or plan"),
        ("wpml", ["--aircraft", "X10"], "Use the format kml or gpx"),
        ("djifly", ["--aircraft", "M3T"], "Use the format wpml"),
        ("wpml", ["--aircraft", "M3T", "--payload", "H20T"], "Only the M300 and the M350"),
        ("wpml", ["--payload", "H20T"], "Only the M300 and the M350"),
        ("wpml", ["--aircraft", "M3T", "--dji-model", "M30"], "only for an aircraft of your own"),
        ("wpml", ["--aircraft", "M350", "--fov-deg", 60], "Give the payload: H20T or H30T"),
        ("plan", ["--aircraft", "M350", "--payload", "H20T"], "only for the format wpml"),
    ],
)
def test_an_aircraft_or_payload_that_does_not_fit_is_refused(export, format, options, said):
    assert not export(format, *options)
    assert said in export.log


def test_an_own_aircraft_says_which_model_it_is(export, tmp_path):
    table = tmp_path / "ours.csv"
    table.write_text("name,battery_min,climb_mps,descent_mps\nOurs,30,4,3\n")
    assert not export("wpml", "--aircraft", table)
    assert "which of DJI's models “Ours” is" in export.log
    (file,) = export("wpml", "--aircraft", table, "--dji-model", "M30T")
    assert texts(member(file), "droneEnumValue", "droneSubEnumValue", "payloadEnumValue") == ("67", "1", "53")
    assert "which of DJI's models" not in export.log


def test_djifly_has_its_own_dialect_and_says_that_it_is_unofficial(export):
    (file,) = export("djifly", "--aircraft", "Mini4Pro")
    assert "unofficial" in export.log
    for root in (member(file), member(file, "template.kml")):
        assert root.findtext(".//{http://www.uav.com/wpmz/1.0.2}droneEnumValue") == "68"
    assert member(file, "template.kml").find(".//{*}Placemark") is None


@pytest.mark.parametrize(
    ("options", "written"),
    [
        ([], ("executeLostAction", "goBack")),
        (["--lost-link", "hover"], ("executeLostAction", "hover")),
        (["--lost-link", "land"], ("executeLostAction", "landing")),
        (["--lost-link", "continue"], ("goContinue", "goBack")),
    ],
)
def test_the_action_on_a_lost_link_is_written_or_left_to_the_pilot(export, options, written):
    for format in ("wpml", "djifly"):
        (file,) = export(format, *options)
        for root in (member(file), member(file, "template.kml")):
            assert texts(root, "exitOnRCLost", "executeRCLostAction") == written
        assert "cannot hold the action" not in export.log
    assert export("litchi", *options)
    assert ("cannot hold the action on a lost link" in export.log) == bool(options)

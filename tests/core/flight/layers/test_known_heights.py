"""A flight clears ground at the heights and angles that its file or the user gives, and is refused without them."""

import math
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import (
    InputError,
    Mission,
    coverage_map,
    export_mission,
    load_scenario,
    read_flights,
    save_scenario,
    score_paths,
    update_scenario,
)
from qsarenv.core.cli import main
from qsarenv.core.values.feedback import SILENT
from support import autopilots, hills, maps, rays
from support.log import Log
from support.photos import write_photo

AWKWARD = Path(__file__).parents[3] / "support" / "awkward"
THERMAL = Mission(camera="M3T-thermal", pod=1)
SWATH_PER_M = 2 * math.tan(math.radians(30.5)) * 640 / math.hypot(640, 512)
ONE_ROW = 0.06  # of the points that sample a cell of 30 m, in a swath of 37 m
EAST = [(9.58, 47.11), (9.5852701, 47.11)]  # 400 m
LITCHI = "latitude,longitude,altitude(m),heading(deg),curvesize(m),gimbalmode,gimbalpitchangle,actiontype1,actionparam1"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Open ground within 5 m of 1,300 m."""
    folder = tmp_path_factory.mktemp("open")
    gpd.GeoSeries([shapely.LineString(EAST)], crs=4326).to_file(folder / "trail.gpkg")
    options = ["--subject", "dementia", "--size", "medium", "--model", "empirical", "--cell", "10", "--no-osm"]
    options += ["--layer", folder / "trail.gpkg", "--classes", "linear", "--elevation", AWKWARD / "gentle.tif"]
    assert main(["build", "--ipp", "47.11, 9.58", *map(str, options), "--out", str(folder / "open")]) == 0
    return folder / "open"


@pytest.fixture(scope="module")
def gentle(folder):
    return load_scenario(folder, feedback=SILENT)


def seen_m2(scenario, paths, mission=THERMAL):
    return coverage_map(scenario, paths, mission, feedback=SILENT).pod.sum() * scenario.grid.cell_m**2


def strip_m2(height_m, length_m=400):
    return SWATH_PER_M * height_m * (length_m + 0.8 * SWATH_PER_M * height_m)


def waypoints(folder, *items):
    """Each item is a frame, a command, four parameters, a longitude, a latitude and a height."""
    rows = [(0, 16, 0, 0, 0, 0, *EAST[0], 1300), *items]
    lines = [" ".join(map(str, [at, 0, *row[:6], row[7], row[6], row[8], 1])) for at, row in enumerate(rows)]
    (folder / "m.waypoints").write_text("\n".join(["QGC WPL 110", *lines]))
    return folder / "m.waypoints"


def to(place, height_m=30, frame=3):
    return (frame, 16, 0, 0, 0, 0, *place, height_m)


def gimbal(pitch_deg):
    return (2, 205, pitch_deg, 0, 0, 0, 0, 0, 2)


@pytest.mark.parametrize(
    ("name", "mission", "area_m2"),
    [
        ("mp-sea-level.waypoints", THERMAL, 24_400),
        ("mp-terrain-mixed.waypoints", THERMAL, 24_400),
        ("mp-sea-level.waypoints", Mission(aircraft="ideal", camera="M3T-thermal", pod=1), 24_400),
        ("wpml-WGS84.kmz", Mission(camera="M3T-thermal", pod=1, altitude_m=60), 49_800),
        ("wpml-level-camera.kmz", THERMAL, 0),
        ("srt-abs-high.srt", THERMAL, 44_400),
        ("photo-skydio.jpg", Mission(pod=1), 31_700),
        ("photo-autel.jpg", Mission(pod=1), 31_700),
        ("photo-parrot.jpg", Mission(pod=1), 31_700),
        ("photo-dji-zero-gimbal.jpg", Mission(pod=1), 5_600),
        ("photo-dji-rtk-ellipsoid.jpg", Mission(pod=1), 5_600),
    ],
)
def test_files_clear_the_ground_that_they_saw(gentle, name, mission, area_m2):
    assert seen_m2(gentle, AWKWARD / name, mission) == pytest.approx(area_m2, rel=0.1)


@pytest.mark.parametrize("maker", ["skydio", "autel", "parrot", "dji-control"])
def test_each_maker_s_photos_keep_their_angles(maker):
    row = read_flights(AWKWARD / f"photo-{maker}.jpg", feedback=SILENT).iloc[0]
    assert (row["pitch_deg"], row["yaw_deg"]) == ("-45 -45", "90 90")


def test_a_thermal_photo_is_thermal(gentle):
    pod = coverage_map(gentle, AWKWARD / "photo-dji-thermal.jpg", feedback=SILENT).pod
    assert pod.max() == pytest.approx(0.68, abs=0.01)


def test_a_zoomed_photo_is_not_credited_with_the_named_wide_frame(gentle, tmp_path):
    tags = {"FocalLengthIn35mmFilm": 72, "GimbalPitchDegree": -90, "RelativeAltitude": 100}
    write_photo(tmp_path / "zoom.jpg", **tags)
    area_m2 = seen_m2(gentle, tmp_path / "zoom.jpg", Mission(camera="M3T-wide", pod=1))
    assert area_m2 == pytest.approx(0.48 * (100 * math.hypot(36, 24) / 72) ** 2, rel=0.05)


def test_a_pitch_that_is_given_fills_in_and_overrules_nothing(gentle):
    def seen(name, pitch_deg):
        return seen_m2(
            gentle, read_flights(AWKWARD / name, gimbal_pitch_deg=pitch_deg, feedback=SILENT), Mission(pod=1)
        )

    assert seen("photo-dji-zero-gimbal.jpg", -45) == pytest.approx(31_700, rel=0.1)
    assert seen("wpml-level-camera.kmz", -90) == 0


def test_a_loiter_s_turns_are_flown():
    """300 m to the circle, twice around it, and 306 m back."""
    flown = read_flights(AWKWARD / "mp-loiter-turns.waypoints", feedback=SILENT)
    assert flown["length_km"][0] == pytest.approx(0.606 + 0.4 * math.pi, abs=0.003)


@pytest.mark.parametrize(
    ("items", "length_m"),
    [
        ([to(EAST[0]), gimbal(-90), to(EAST[1])], 400),
        ([to(EAST[0], 1330, frame=0), to(EAST[1])], 400),
        ([to(EAST[0]), to((9.582635, 47.11)), gimbal(-90), to(EAST[1])], 200),
        ([to(EAST[0]), gimbal(-90), to((9.582635, 47.11)), (2, 1000, 0, 0, 0, 0, 0, 0, 0), to(EAST[1])], 200),
        ([to(EAST[0]), (2, 177, 4, 1, 0, 0, 0, 0, 0), to((9.58, 47.113)), to(EAST[1])], 400),
        ([to(EAST[0]), (3, 17, 0, 0, 0, 0, *EAST[1], 30), to((9.58, 47.113))], 400),
    ],
)
def test_a_mission_counts_where_its_commands_fly_and_look(gentle, tmp_path, items, length_m):
    assert seen_m2(gentle, waypoints(tmp_path, *items)) == pytest.approx(strip_m2(30, length_m), rel=0.12)


@pytest.mark.parametrize(("cells", "share"), [("2,-90,-1,0", 1), ("2,0,-1,0", 0), ("0,0,5,-90", 1), ("1,-90,-1,0", 0)])
def test_litchi_s_gimbal_counts(gentle, tmp_path, cells, share):
    (tmp_path / "m.csv").write_text("\n".join([LITCHI, *(f"{lat},{lon},30,90,0,{cells}" for lon, lat in EAST)]))
    assert seen_m2(gentle, tmp_path / "m.csv") == pytest.approx(share * strip_m2(30), rel=0.12)


@pytest.mark.parametrize(("mode", "z"), [("absolute", 1330), ("relativeToGround", 30)])
def test_a_kml_line_counts_at_its_heights(gentle, tmp_path, mode, z):
    points = " ".join(f"{lon},{lat},{z}" for lon, lat in EAST)
    line = f"<LineString><altitudeMode>{mode}</altitudeMode><coordinates>{points}</coordinates></LineString>"
    (tmp_path / "m.kml").write_text(f"<kml><Placemark>{line}</Placemark></kml>")
    assert seen_m2(gentle, tmp_path / "m.kml") == pytest.approx(strip_m2(30), rel=0.12)


def test_heights_that_are_not_known_are_asked_for(qsarenv, folder, tmp_path):
    rows = [f"{40 * at},{lat},{lon}" for at, (lon, lat) in enumerate(EAST)]
    (tmp_path / "none.csv").write_text("\n".join(["time(s),latitude,longitude", *rows]))
    (tmp_path / "bare.csv").write_text(
        "\n".join(["time(s),latitude,longitude,altitude(m)", *(f"{r},30" for r in rows)])
    )
    write_photo(tmp_path / "absolute.jpg", RelativeAltitude=None)
    mixed = waypoints(tmp_path, to(EAST[0]), to(EAST[1], frame=10))
    for file in (*tmp_path.glob("*.csv"), tmp_path / "absolute.jpg", mixed, AWKWARD / "wpml-WGS84.kmz"):
        message = qsarenv("update", folder, file, "--pod", "1", "--out", tmp_path / "next", status=1)
        assert "Error in --altitude-m: It is not known how high" in message


def test_heights_above_take_off_need_elevation_or_level_ground(qsarenv, steg, tmp_path):
    command = ["coverage", steg, AWKWARD / "srt-abs-high.srt", "--pod", "1", "--out", tmp_path / "pod.tif"]
    assert "Error in --level-ground" in qsarenv(*command, status=1)
    qsarenv(*command, "--level-ground")


def slope(xy):
    return 1000 + 0.1 * (xy[..., 0] - maps.X)


def lon_lat(x, y):
    return gpd.GeoSeries([shapely.Point(maps.X + x, maps.Y + y)], crs=maps.uniform(30).crs).to_crs(4326)[0].coords[0]


@pytest.fixture
def clip(tmp_path):
    """40 m above the slope, after a take-off 300 m further down, with an absolute altitude that is 48 m too high."""
    cues = []
    for at, x in enumerate(range(0, 401, 10)):
        lon, lat = lon_lat(x, 0)
        heights = f"[rel_alt: {70 + x / 10} abs_alt: {1088 + x / 10}]"
        text = f"[latitude: {lat:.7f}] [longitude: {lon:.7f}] {heights} [gb_yaw: 90 gb_pitch: -90.0]"
        cues.append(f"{at + 1}\n00:00:{at:02},000 --> 00:00:{at:02},999\n{text}\n\n")
    (tmp_path / "clip.srt").write_text("".join(cues))
    return tmp_path / "clip.srt"


def planned(*points):
    return gpd.GeoDataFrame(
        {"altitude_m": [40]}, geometry=[shapely.LineString([lon_lat(*p) for p in points])], crs=4326
    )


def test_on_a_slope_the_take_off_point_is_given_or_comes_from_the_plan(clip):
    scenario = hills.over(maps.uniform(30), slope)
    launch = lon_lat(-300, 0)[::-1]
    for stated in ({"launch": launch}, {"plan": planned((-300, 0), (500, 0))}):
        assert seen_m2(scenario, read_flights(clip, **stated, feedback=SILENT)) == pytest.approx(
            strip_m2(40), rel=ONE_ROW
        )
    given = Mission(camera="M3T-thermal", pod=1, launch=launch)
    assert seen_m2(scenario, clip, given) == pytest.approx(strip_m2(40), rel=ONE_ROW)
    for stated in ({}, {"plan": planned((-300, 0), (0, 500))}):
        with pytest.raises(InputError, match="Give the launch point, or the plan") as raised:
            seen_m2(scenario, read_flights(clip, **stated, feedback=SILENT))
        assert raised.value.parameter == "launch"


def test_the_command_line_takes_the_launch_point_and_the_plan(qsarenv, clip, tmp_path):
    planned((-300, 0), (500, 0)).to_file(tmp_path / "plan.gpkg")
    lon, lat = lon_lat(-300, 0)
    for option in (["--launch", f"{lat:.7f}, {lon:.7f}"], ["--plan", tmp_path / "plan.gpkg"]):
        qsarenv("import", clip, *option, "--out", tmp_path / "flown.gpkg")
        row = gpd.read_file(tmp_path / "flown.gpkg").iloc[0]
        assert (row["home_lon"], row["home_lat"]) == pytest.approx((lon, lat), abs=1e-6)
    swapped = qsarenv("import", clip, "--launch", f"{lon:.7f}, {lat:.7f}", "--out", tmp_path / "x.gpkg", status=1)
    assert "Error in --launch" in swapped


@pytest.mark.parametrize("format", ["wpml", "plan", "waypoints", "litchi"])
def test_exported_files_clear_what_their_plan_does(tmp_path, format):
    scenario = hills.over(maps.uniform(30), slope)
    plan = planned((0, 0), (400, 0))
    files = export_mission(plan, tmp_path / "m", format, hazards="none", scenario=scenario, feedback=SILENT)
    assert seen_m2(scenario, list(files)) == pytest.approx(strip_m2(40), rel=ONE_ROW)


def test_an_updated_folder_keeps_a_mission_s_heights_and_pitch(qsarenv, folder, gentle, tmp_path):
    file = waypoints(tmp_path, to(EAST[0]), to((9.582635, 47.11), 50), gimbal(-60), to(EAST[1], 70))
    qsarenv("update", folder, file, "--camera", "M3T-thermal", "--pod", "1", "--out", tmp_path / "next")
    stored = load_scenario(tmp_path / "next", feedback=SILENT)
    assert seen_m2(stored, None) == pytest.approx(seen_m2(gentle, file), rel=1e-3)
    assert update_scenario(gentle, file, THERMAL, feedback=SILENT).origin.success == pytest.approx(
        stored.origin.success
    )


def test_a_log_that_looks_straight_down_is_never_said_to_have_no_pitch():
    scenario = hills.over(maps.uniform(30), slope)
    said = Log()
    log = rays.log_of(rays.poses_along([(0, 0), (400, 0)], slope, 60, -90))
    first = score_paths(scenario, log, THERMAL, feedback=said.feedback)
    score_paths(scenario, first.paths(), feedback=said.feedback)
    assert not said.warned("no gimbal pitch")


def test_px4_s_default_log_gives_the_gimbal_s_commands(tmp_path):
    (tmp_path / "a.ulg").write_bytes(autopilots.ulog(without="gimbal_device_attitude_status", commands_from=2))
    row = read_flights(tmp_path / "a.ulg", feedback=SILENT).iloc[0]
    assert np.array(row["pitch_deg"].split(), float).tolist() == [0, 0, -70, -70, -70]
    assert row["yaw_deg"].split()[-1] == "20"


def test_zoomed_video_counts_for_no_more_than_it_saw(gentle, tmp_path):
    text = (AWKWARD / "srt-abs-high.srt").read_text()
    (tmp_path / "part.srt").write_text(text.replace("24.00", "161.00", 46))
    assert seen_m2(gentle, tmp_path / "part.srt") == pytest.approx(strip_m2(60), rel=0.1)
    (tmp_path / "tele.srt").write_text(text.replace("24.00", "161.00"))
    width_m = 60 * math.hypot(36, 24) / 161 * 16 / math.hypot(16, 9)
    assert seen_m2(gentle, tmp_path / "tele.srt") == pytest.approx(860 * width_m, rel=0.1)
    (tmp_path / "digital.srt").write_text(text.replace("24.00]", "24.00] [dzoom_ratio: 4.00]"))
    with pytest.raises(InputError, match="zoomed in throughout"):
        read_flights(tmp_path / "digital.srt", feedback=SILENT)


def test_a_video_takes_the_take_off_point_from_the_log_of_its_flight(clip, tmp_path):
    rows = [
        f"{x // 10},{lon_lat(x - 300, 0)[1]},{lon_lat(x - 300, 0)[0]},{(x > 290) * (40 + x / 10)}"
        for x in range(0, 701, 10)
    ]
    (tmp_path / "log.csv").write_text("\n".join(["time(s),latitude,longitude,height_above_takeoff", *rows]))
    scenario = hills.over(maps.uniform(30), slope)
    assert seen_m2(scenario, [clip, tmp_path / "log.csv"]) == pytest.approx(strip_m2(40), rel=ONE_ROW)


@pytest.mark.parametrize("mission", [Mission(camera="M3T-thermal"), Mission(aircraft="ideal", pod=0.5, altitude_m=30)])
def test_a_mission_that_is_flown_again_counts_again(gentle, tmp_path, mission):
    file = waypoints(tmp_path, to(EAST[0]), gimbal(-60), to(EAST[1]))
    first = update_scenario(gentle, file, mission, feedback=SILENT)
    save_scenario(first, tmp_path / "first")
    stored = load_scenario(tmp_path / "first", feedback=SILENT)
    assert seen_m2(stored, None) == pytest.approx(seen_m2(first, None), rel=1e-3)
    assert update_scenario(stored, file, mission, feedback=SILENT).origin.success > 1.05 * first.origin.success


def test_a_mission_s_pitch_that_is_no_number_is_refused(tmp_path):
    (tmp_path / "m.csv").write_text("\n".join([LITCHI, *(f"{lat},{lon},30,90,0,2,(60),-1,0" for lon, lat in EAST)]))
    with pytest.raises(InputError, match="gimbalpitchangle"):
        read_flights(tmp_path / "m.csv", feedback=SILENT)


@pytest.mark.parametrize("most", [None, 3])
@pytest.mark.parametrize("format", ["wpml", "plan", "waypoints", "litchi"])
def test_a_file_with_a_way_home_that_export_added_clears_what_its_line_does(tmp_path, format, most):
    """The line ends behind a ridge, so the file comes back over the same ground."""
    scenario = hills.over(maps.uniform(61), lambda xy: 1100 - 0.3 * np.abs(xy[..., 0] - maps.X - 300))
    line = maps.around_ipp(shapely.LineString([(0, 0), (700, 0)]))
    mission = Mission(altitude_m=45, pod=0.5, link="ignore")
    files = export_mission(
        [line], tmp_path, format, mission, hazards="none", scenario=scenario, max_waypoints=most, feedback=SILENT
    )
    flown = read_flights(files, launch=scenario.ipp, feedback=SILENT)
    assert flown["length_km"].sum() == pytest.approx(1.4, abs=0.01)
    planned = score_paths(scenario, [line], mission, feedback=SILENT).probability
    assert score_paths(scenario, flown, Mission(pod=0.5), feedback=SILENT).probability == pytest.approx(
        planned, rel=0.08
    )


@pytest.mark.parametrize("format", ["wpml", "plan", "litchi"])
def test_a_search_from_mission_files_is_the_same_when_its_folder_is_opened_again(tmp_path, format):
    scenario = hills.over(maps.uniform(61), hills.hills(2, 150))
    line = maps.around_ipp(shapely.LineString([(0, 0), (600, 100), (-300, 500), (0, 0)]))
    files = export_mission(
        [line],
        tmp_path / "missions",
        format,
        Mission(link="ignore"),
        hazards="none",
        scenario=scenario,
        feedback=SILENT,
    )
    after = update_scenario(scenario, files, Mission(aircraft="M3T"), feedback=SILENT)
    save_scenario(after, tmp_path / "after", feedback=SILENT)
    opened = load_scenario(tmp_path / "after", feedback=SILENT)
    assert coverage_map(opened, feedback=SILENT).cumulative_pos == pytest.approx(after.origin.success, rel=0.005)


def test_a_drones_log_clears_no_ground_as_a_walk(tmp_path):
    (tmp_path / "log.csv").write_text("time,latitude,longitude,altitude_agl\n0,47.11,9.58,60\n40,47.11,9.585,60\n")
    with pytest.raises(InputError, match="flown and not walked"):
        update_scenario(maps.uniform(61), tmp_path / "log.csv", Mission(camera="foot"), feedback=SILENT)


def test_an_update_says_at_what_height_a_drawn_line_counts():
    line = maps.around_ipp(shapely.LineString([(0, 0), (600, 0)]))
    for altitude_m, is_said in ((None, True), (80, False)):
        log = Log()
        update_scenario(maps.uniform(61), [line], Mission(aircraft="M3T", altitude_m=altitude_m), feedback=log.feedback)
        assert bool(log.warned("counts as flown 80 m above the ground")) == is_said

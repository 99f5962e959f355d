import csv
import io
import json
import re

import numpy as np
import pytest
import shapely

from qsarenv.core import InputError
from qsarenv.core.logs.tabular_columns import DIALECTS_FILE, columns_for
from support.log import Log
from support.log_files import LOGS, layer_of, northward, numbers, written

START = "2025-06-14T13:20:00Z"
TABLES = {
    # The length in km, the height, its reference, the start, the camera's pitch, and the take-off point's height
    "airdata-camera-level.csv": (0.86, 80, "take-off", START, 0, 1260),
    "ardupilot-gps-no-fix.csv": (0.86, 40, "take-off", START, None, 1300),
    "dronedeploy.log": (0.86, 30, "take-off", START, None, None),
    "flight-reader-hole.csv": (0.61, 40, "take-off", START, -90, 1300),
    "litchi-log.csv": (0.86, 30, "take-off", START, -90, None),
    "px4-global-position.csv": (0.86, 1340, "sea level", "", None, None),
    "px4-gps-integers.csv": (0.86, 1340, "sea level", START, None, None),
    "qgc-telemetry.csv": (0.86, 40, "take-off", START, None, 1300),
    "rows-out-of-order.csv": (0.86, 1340, "sea level", START, None, None),
    "skydio.csv": (0.86, 1340, "sea level", START, None, None),
    "ugcs-telemetry.csv": (0.86, 40, "ground", START, None, None),
}
TRACKS = [
    "same-flight.gpx",
    "gpx-newest-first.gpx",
    "gpx-adaptive-interval.gpx",
    "gpx-prefixed.gpx",
    "caltopo-assignments.json",
    "points-with-times.geojson",
    "remote-id-strings.json",
]


def check_flight(path, length_km, height_m, reference, start, pitch_deg, home_m):
    layer = layer_of(path, utc_offset_h=2).fillna({"start_time": ""})
    (row,) = layer.to_dict("records")
    assert (row["kind"], row["height_reference"], row["start_time"]) == ("track", reference, start)
    assert (row["length_km"], row["flight_min"]) == pytest.approx((length_km, 86 / 60), abs=5e-4)
    assert (row["height_m"], row.get("home_m")) == pytest.approx((height_m, home_m), abs=0.1)
    assert set(numbers(row.get("pitch_deg", ""))) == {pitch_deg} - {None}
    ends = shapely.get_coordinates(row["geometry"])[[0, -1]]
    assert ends == pytest.approx(np.array([[9.58, 47.11], [9.58, 47.1105397]]), abs=1e-7)


def saved(rows, delimiter=",", line_end="\n", cell=str, quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=line_end, quoting=quoting)
    writer.writerows([cell(each) for each in row] for row in rows)
    return text.getvalue()


def with_decimal_comma(cell):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", cell)


WAYS_TO_SAVE = {
    "commas": saved,
    "semicolons": lambda rows: saved(rows, ";", "\r\n", with_decimal_comma).encode("utf-8-sig"),
    "tabs": lambda rows: saved(rows, "\t", "\r\n").encode("utf-16"),
    "bars": lambda rows: saved(rows, "|", "\r"),
    "quotes": lambda rows: saved(rows, cell=with_decimal_comma, quoting=csv.QUOTE_ALL),
    "upper case": lambda rows: saved(rows).upper(),
    "lower case": lambda rows: saved(rows).lower(),
    "title": lambda rows: "Search at Steg, 14 June; drone 1\n\n" + saved(rows),
    "minus signs": lambda rows: saved(rows).replace(",-9", ",\N{MINUS SIGN}9"),
    "columns reversed": lambda rows: saved([row[::-1] for row in rows]),
}


@pytest.mark.parametrize("name", [*TABLES, *TRACKS])
def test_each_apps_log_gives_the_flight(name):
    check_flight(LOGS / name, *TABLES.get(name, (0.86, 1340, "sea level", START, None, None)))


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
@pytest.mark.parametrize("name", TABLES)
def test_each_table_reads_the_same_however_it_was_saved(tmp_path, name, way):
    rows = [re.split("[,\t]", line) for line in (LOGS / name).read_text().splitlines()]
    check_flight(written(tmp_path, WAYS_TO_SAVE[way](rows), name), *TABLES[name])


def test_a_garmin_route_follows_the_way_between_its_points():
    assert layer_of(LOGS / "basecamp-route.gpx")["length_km"][0] == pytest.approx(0.86, abs=5e-4)


def test_files_that_are_not_whole_are_refused_with_the_true_cause():
    with pytest.raises(InputError, match="cut short"):
        layer_of(LOGS / "gpx-cut-short.gpx")
    with pytest.raises(InputError, match="line 7: there are more cells than headings, 10 for 7") as refusal:
        layer_of(LOGS / "qgc-columns-shift.csv")
    assert "comma" not in str(refusal.value)


@pytest.mark.parametrize(
    ("headings", "cells", "height_m", "reference"),
    [
        ("altitude(m)", "30", 30, "unknown"),
        ("Altitude (feet)", "100", 30.48, "unknown"),
        ("altitude(feet),isflying", "100,1", 30.48, "take-off"),
        ("Altitude AGL (ft)", "100", 30.48, "ground"),
        ("Altitude (ft AGL)", "100", 30.48, "ground"),
        ("ele,agl,Relative Altitude", "900,20,30", 30, "take-off"),
        ("ele,agl,height_above_takeoff", "900,20,", 20, "ground"),
        ("altitude_msl_m,altitude_ellipsoid_m", "900,948", 900, "sea level"),
        ("amsl(ft)", '"4,000"', 1219.2, "sea level"),
        ("height(mm),note,note", "30000,a,b", 30, "unknown"),
    ],
)
def test_the_most_useful_height_is_taken_in_its_unit(tmp_path, headings, cells, height_m, reference):
    row = layer_of(northward(tmp_path, headings, [cells] * 3)).iloc[0]
    assert (row["height_m"], row["height_reference"]) == (pytest.approx(height_m), reference)


def test_two_columns_of_one_name_are_refused_if_it_is_read(tmp_path):
    with pytest.raises(InputError, match="two columns are called “altitude”"):
        layer_of(northward(tmp_path, "altitude,Altitude", ["30,900"] * 3))


def test_mavlinks_whole_numbers_are_scaled(tmp_path):
    rows = "".join(f"{5000 + 500 * n},{-331000000 + 450 * n},-705000000,940000,40000,9000\n" for n in range(3))
    row = layer_of(written(tmp_path, "time_boot_ms,lat,lon,alt,relative_alt,hdg\n" + rows)).iloc[0]
    assert shapely.get_coordinates(row.geometry, include_z=True)[0] == pytest.approx([-70.5, -33.1, 40])
    assert (row["times_s"], row["yaw_deg"], row["home_m"]) == ("0 0.5 1", "90 90 90", 900)


def test_map_metres_do_not_pass_for_whole_degrees(tmp_path):
    with pytest.raises(InputError, match="in latitude and longitude"):
        layer_of(written(tmp_path, "lat,lon\n5217000,544000\n5217010,544000\n"))


@pytest.mark.parametrize(
    ("headings", "cells", "yaws_deg"),
    [
        ("compass_heading(degrees),gimbal_heading(degrees)", ["5,350", "5,", "5,10"], [350, 0, 10]),
        ("OSD.yaw,GIMBAL.yaw", ["-90,", "-90,", "180,"], [270, 270, 180]),
        ("yaw,eph", ["0,1", "1.5707963,1", "-1.5707963,1"], [0, 90, 270]),
    ],
)
def test_the_heading_is_the_gimbals_or_else_the_aircrafts(tmp_path, headings, cells, yaws_deg):
    assert list(numbers(layer_of(northward(tmp_path, headings, cells))["yaw_deg"][0])) == yaws_deg


def test_neither_the_aircrafts_pitch_nor_a_raw_one_is_the_cameras(tmp_path):
    assert "pitch_deg" not in layer_of(northward(tmp_path, "pitch", [-9] * 3))
    with pytest.raises(InputError, match="does not hold plain degrees"):
        layer_of(northward(tmp_path, "gimbal_pitch", [-900] * 3))


def test_the_take_off_point_is_named_or_seen_and_outlasts_trimming(tmp_path):
    log = Log()
    named = northward(tmp_path, "home_lat,home_lon", ["0,0", "47.1,9.5", "47.101,9.5"], "named.csv")
    seen = northward(tmp_path, "rel_alt", [0.4, 20, 40], "seen.csv")
    aloft = northward(tmp_path, "rel_alt", [20, 20, 40], "aloft.csv")
    layer = layer_of(named, seen, aloft, feedback=log.feedback, keep_within=shapely.box(9.5, 47.11005, 9.6, 47.2))
    assert layer.total_bounds[1] > 47.11004
    assert list(layer["home_lat"]) == pytest.approx([47.1, 47.11, np.nan], nan_ok=True)
    assert log.warned("home point in “named.csv” moves by 111 m")


def test_a_table_in_which_no_row_has_a_fix_names_the_column(tmp_path):
    with pytest.raises(InputError, match="“fix_type” is always below 3"):
        layer_of(northward(tmp_path, "fix_type", [1, 2, 1]))


def test_a_log_with_a_gimbal_mode_is_no_mission(tmp_path):
    assert layer_of(northward(tmp_path, "time(s),gimbalMode", ["0,2", "1,2"]))["kind"][0] == "track"


@pytest.mark.parametrize("suffix", [".kml", ".gpx"])
def test_an_imported_flight_keeps_its_camera_through_a_file(qsarenv, tmp_path, suffix):
    cells = ["0,0,900,0,10", "1,20,920,-45,20", "2,40,940,-90,30"]
    log = northward(tmp_path, "time(s),rel_alt,amsl,gimbal_pitch,heading", cells)
    qsarenv("import", log, "--out", tmp_path / f"flown{suffix}")
    again = layer_of(tmp_path / f"flown{suffix}")
    fields = ["kind", "height_reference", "pitch_deg", "yaw_deg", "home_lat", "home_m"]
    assert list(again[fields].iloc[0]) == ["track", "take-off", "0 -45 -90", "10 20 30", 47.11, 900]


def points(times, **properties):
    features = [
        {"geometry": {"type": "Point", "coordinates": [9.58, 47.11 + n / 1e4]}, "properties": {"time": t, **properties}}
        for n, t in enumerate(times)
    ]
    return json.dumps({"features": features})


def test_markers_with_times_are_no_track(tmp_path):
    with pytest.raises(InputError, match="taken for markers"):
        layer_of(written(tmp_path, points([f"2025-06-14T1{n}:00:00Z" for n in range(3)]), "a.json"))
    clues = points([f"2025-06-14T10:00:0{n}Z" for n in range(3)], title="glove", **{"class": "Clue"})
    with pytest.raises(InputError, match="holds no line"):
        layer_of(written(tmp_path, clues, "a.json"))


def test_each_dialect_is_known_to_the_reader():
    references = {
        "height": {"take-off", "ground", "sea level", "unknown"},
        "time": {"utc", "local", "unknown", "elapsed"},
        "date": {"", "day-first", "month-first"},
    }
    for row in csv.DictReader(DIALECTS_FILE.read_text(encoding="utf-8").splitlines()):
        assert row["reference"] in references.get(row["meaning"], {""})
        assert row["unit"] in ("", "deg", "decideg", "centideg", "rad", "m", "mm", "ft", "us")
        assert not columns_for(row["meaning"], ["device_latitude", "poi_altitude_m", "battery"])

import json
import zipfile
from zipfile import ZipFile

import numpy as np
import pytest
import shapely

from qsarenv.core import InputError, Mission, score_paths
from qsarenv.core.cli import main
from support import autopilots, maps
from support.log import Log
from support.log_files import layer_of, written
from support.photos import write_photo

STEP_DEG = 0.0001  # 11.117 m to the north


def imported(tmp_path, text, name="log.csv", **options):
    return layer_of(written(tmp_path, text, name), **options)


def log_of(latitudes, times=None):
    times = range(len(latitudes)) if times is None else times
    return "time_s,lat,lon\n" + "".join(
        f"{t},{lat},{9.58 if lat else 0}\n" for t, lat in zip(times, latitudes, strict=True)
    )


NORTHWARD = list(47.11 + STEP_DEG * np.arange(41))


@pytest.mark.parametrize(
    ("name", "paths", "vertices", "reference"),
    [
        ("caltopo-export.gpx", 8, 8825, "none"),
        ("caltopo-folder.json", 6, None, "sea level"),
        ("dji-pilot2.kmz", 1, 2, "take-off"),
        ("dji-waypoint.kmz", 1, None, "take-off"),
        ("gxtrack.kml", 1, 7, "unknown"),
        ("korita-zbevnica.gpx", 3, 871, "sea level"),
        ("linestring.kml", 2, 4, "ground"),
        ("litchi.csv", 1, None, "ground"),
        ("mission.waypoints", 1, 4, "take-off"),
        ("multigeometry_sibling.kml", 1, None, "none"),
        ("route.gpx", 1, 55, "none"),
        ("simple.plan", 1, 4, "take-off"),
        ("survey.plan", 1, None, "take-off"),
    ],
)
def test_real_files_import_whole(shared_data, name, paths, vertices, reference):
    layer = layer_of(shared_data / "flights" / name)
    assert (len(layer), layer["height_reference"].iloc[-1]) == (paths, reference)
    assert vertices in (None, layer.count_coordinates().sum())
    assert list(layer["length_km"]) == pytest.approx(list(layer["raw_length_km"]))
    # DJI's files state their own length, the second with its climbs.
    known_km = {
        "korita-zbevnica.gpx": 14.91,
        "caltopo-export.gpx": 60.74,
        "dji-pilot2.kmz": 0.121,
        "dji-waypoint.kmz": 0.184,
    }
    if name in known_km:
        assert layer["raw_length_km"].sum() == pytest.approx(known_km[name], abs=0.005)


@pytest.mark.parametrize(
    ("name", "cause"), [("structure-scan.plan", "stores no waypoints"), ("sartopo-ipp-regions.json", "holds no line")]
)
def test_real_files_without_a_line_are_refused_with_the_cause(shared_data, name, cause):
    with pytest.raises(InputError, match=cause):
        layer_of(shared_data / "flights" / name)


@pytest.mark.parametrize(
    ("latitudes", "times", "legs", "said"),
    [
        ([0, 0, *NORTHWARD], None, 40, "points at 0, 0 or without a position: 2"),
        ([*NORTHWARD[:20], 0, *NORTHWARD[21:]], None, 38, "points at 0, 0"),
        ([*NORTHWARD[:20], 47.2, *NORTHWARD[21:]], None, 38, "jumps: 2"),
        ([*NORTHWARD[:20], 47.13, *NORTHWARD[21:]], [""] * 41, 38, "jumps: 2"),
        (NORTHWARD[:11] + NORTHWARD[30:], [*range(11), *range(30, 41)], 20, "holes in the record: 1"),
    ],
)
def test_faults_are_not_searched_and_are_reported(tmp_path, latitudes, times, legs, said):
    log = Log()
    layer = imported(tmp_path, log_of(latitudes, times), feedback=log.feedback)
    assert log.warned(said)
    assert score_paths(maps.uniform(), layer).length_km == pytest.approx(legs * 0.011117, rel=1e-3)


def test_a_plan_keeps_its_long_legs_among_short_ones(tmp_path):
    points = "".join(f'<rtept lat="{lat}" lon="9.58"/>' for lat in [47.0, *NORTHWARD])
    layer = imported(tmp_path, f'<gpx version="1.1"><rte>{points}</rte></gpx>', "route.gpx")
    assert layer["length_km"][0] == pytest.approx(0.114 * 111.17, rel=1e-3)


def test_the_discounted_score_uses_the_recorded_times(tmp_path):
    def dated(start):
        return log_of(NORTHWARD, [f"2025-06-30T{start}:{minute:02}:00Z" for minute in range(41)])

    (tmp_path / "late.csv").write_text(dated(15).replace("9.58", "9.585"))
    (tmp_path / "early.csv").write_text(dated(14))
    layer = layer_of(tmp_path / "late.csv", tmp_path / "early.csv")
    assert list(layer["start_time"]) == ["2025-06-30T15:00:00Z", "2025-06-30T14:00:00Z"]
    late, early = score_paths(maps.uniform(), layer, Mission(aircraft="ideal")).drones["discounted_probability"]
    at_that_pace = score_paths(maps.uniform(), layer.geometry[1:], Mission(aircraft="ideal", speed_mps=11.117 / 60))
    assert early == pytest.approx(at_that_pace.discounted_probability, rel=1e-3)
    assert late == pytest.approx(0.05 * early, rel=5e-3)


AIRDATA = "time(millisecond),datetime(utc),latitude,longitude,height_above_takeoff({unit}), speed(mph),message\n"
LITCHI = "latitude,longitude,altitude({unit}),heading(deg),curvesize({unit}),altitudemode\n"


def airdata(unit, height):
    rows = (
        f"{500 * n},2025-06-30 14:00:{n // 2:02},{lat:.6f},9.58,{height},22.4,\n" for n, lat in enumerate(NORTHWARD)
    )
    return AIRDATA.format(unit=unit) + "".join(rows)


def litchi(unit, height):
    return LITCHI.format(unit=unit) + "".join(f"{lat:.6f},9.58,{height},0,0.2,0\n" for lat in NORTHWARD)


@pytest.mark.parametrize(("table", "metres", "feet"), [(airdata, "meters", "feet"), (litchi, "m", "ft")])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", " , ", 5).upper(),
        lambda text: "Flight of 30 June\n\n" + text,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(",", "\t").replace("2025-06-30", "30.06.2025").encode("utf-16"),
    ],
)
def test_tables_read_the_same_however_they_were_saved(tmp_path, table, metres, feet, save):
    clean, other = imported(tmp_path, table(metres, 76.2)), imported(tmp_path, save(table(feet, 250.0)))
    expected = np.column_stack([[9.58] * 41, NORTHWARD, [76.2] * 41])
    for layer in (clean, other):
        assert shapely.get_coordinates(layer.geometry, include_z=True) == pytest.approx(expected, abs=1e-9)
        assert layer["height_reference"][0] == "take-off"
        assert layer["times_s"][0] == (" ".join(f"{n / 2:g}" for n in range(41)) if table is airdata else "")
    assert other["start_time"].equals(clean["start_time"])


def test_caltopo_tracks_keep_their_fourth_value_as_times(tmp_path):
    line = {"type": "LineString", "coordinates": [[9.58, 47.11, 0, 1.75e12], [9.58, 47.111, 0, 1.75e12 + 30_000]]}
    document = {"features": [{"properties": {"class": "AppTrack", "title": "K9"}, "geometry": line}]}
    row = imported(tmp_path, json.dumps(document), "map.json").iloc[0]
    assert (row["name"], row["kind"], row["times_s"], row["height_reference"]) == ("K9", "track", "0 30", "none")


@pytest.mark.parametrize("root", ["gpx", "kml"])
@pytest.mark.parametrize("entities", ['<!ENTITY a "ha"><!ENTITY b "&a;&a;&a;&a;">', '<!ENTITY b SYSTEM "beside.txt">'])
def test_xml_with_entities_is_refused(tmp_path, root, entities):
    with pytest.raises(InputError, match="declares a document type or entities"):
        imported(
            tmp_path, f"<!DOCTYPE {root} [{entities}]><{root}><name>&b;</name></{root}>".encode("utf-16"), f"a.{root}"
        )


def test_a_kmz_that_unpacks_past_the_limit_is_refused(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "a.kmz", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("doc.kml", "w") as file,
    ):
        for _ in range(110):
            file.write(b" " * 2**20)
    with pytest.raises(InputError, match="unpacks to 110 MB"):
        layer_of(tmp_path / "a.kmz")


def test_score_takes_flight_files_directly(steg, tmp_path, capsys):
    for name, latitudes in (("a.csv", NORTHWARD), ("b.txt", np.add(NORTHWARD, 0.005))):
        (tmp_path / name).write_text(log_of([*latitudes, 0]))
    assert main(["score", str(steg), str(tmp_path / "a.csv"), str(tmp_path / "b.txt"), "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert (figures["length_km"], figures["duration_min"]) == pytest.approx((0.889, 40 / 60), abs=1e-3)


def test_dropouts_do_not_pass_for_further_passes(tmp_path):
    whole, broken = (
        imported(tmp_path, log_of(each))
        for each in (NORTHWARD, [lat if n % 4 != 2 else 0 for n, lat in enumerate(NORTHWARD)])
    )
    scores = [
        score_paths(maps.uniform(), layer, Mission(aircraft="ideal", pod=0.3)).probability for layer in (whole, broken)
    ]
    assert 0.97 * scores[0] < scores[1] <= scores[0]


def test_a_stretch_that_jumps_aside_is_dropped_and_short_jumps_count_at_ten_hertz(tmp_path):
    latitudes = 47.11 + STEP_DEG / 10 * np.arange(400)
    latitudes[100] += 4 * STEP_DEG
    latitudes[200:250] += 0.005
    layer = imported(tmp_path, log_of(latitudes, np.arange(400) / 10))
    assert layer["length_km"][0] == pytest.approx((399 - 2 - 51) * 0.0011117, rel=1e-3)


def test_a_table_of_several_drones_with_rows_between_the_fixes(tmp_path):
    rows = (
        f"{name},{n},{lat},{lon}\n{name},{n}.5,,\n"
        for n, lat in enumerate(NORTHWARD)
        for name, lon in (("A", 9.58), ("B", 9.581))
    )
    layer = imported(tmp_path, "drone,time,lat,lon\n" + "".join(rows))
    assert list(layer["name"]) == ["A", "B"]
    assert list(layer["length_km"]) == pytest.approx([0.4447] * 2, abs=1e-3)


def test_the_milliseconds_may_start_again_with_the_next_battery(tmp_path):
    second = airdata("feet", 250).replace("14:00:", "14:30:").partition("\n")[2]
    row = imported(tmp_path, airdata("feet", 250) + second).iloc[0]
    assert (row["start_time"], row["flight_min"]) == ("2025-06-30T14:00:00Z", pytest.approx(30 + 20 / 60))


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "windows-1252", "ISO-8859-2"])
def test_xml_is_read_in_the_encoding_that_it_declares(tmp_path, encoding):
    points = "".join(f'<rtept lat="{lat}" lon="9.58"/>' for lat in NORTHWARD)
    comment = f"<!-- {'long ' * 500} -->"
    text = f'<?xml version="1.0" encoding="{encoding}"?>{comment}<gpx><rte><name>Šär</name>{points}</rte></gpx>'
    assert list(imported(tmp_path, text.encode(encoding), "a.gpx")["name"]) == ["Šär"]


@pytest.mark.parametrize("declared", ["UTF-8", "no-such-encoding"])
def test_xml_in_another_encoding_is_refused_with_the_fix(tmp_path, declared):
    with pytest.raises(InputError, match="save it as UTF-8"):
        imported(tmp_path, f'<?xml version="1.0" encoding="{declared}"?><gpx>ä</gpx>'.encode("cp1252"), "a.gpx")


@pytest.mark.parametrize("suffix", [".bin", ".tlog", ".ulg", ".fit", ".kmz", ".JPG", ".tif"])
def test_a_binary_file_that_lost_its_start_is_not_taken_for_a_table(tmp_path, suffix):
    with pytest.raises(InputError, match=f"does not begin as a {suffix} file does"):
        layer_of(written(tmp_path, b"\xff" * 20 + autopilots.dataflash(), f"flight{suffix}"))


def test_a_kmz_without_a_route_is_not_taken_for_a_spreadsheet(tmp_path):
    with ZipFile(tmp_path / "mission.kmz", "w") as archive:
        archive.writestr("wpmz/res/note.txt", "")
    with pytest.raises(InputError, match="holds no KML or WPML"):
        layer_of(tmp_path / "mission.kmz")


def test_a_photo_at_an_impossible_height_is_left_out(tmp_path):
    for number, height in enumerate(["+40.00", "-1e308", "+40.00"]):
        write_photo(tmp_path / f"{number}.jpg", (9.58 + number / 1000, 47.11), RelativeAltitude=height)
    log = Log()
    assert layer_of(tmp_path, feedback=log.feedback)[["height_m", "home_m"]].to_numpy().tolist() == [[40, 1300]]
    assert log.warned("lack a height above take-off: 1.jpg")


def test_a_stray_waypoint_is_refused(tmp_path):
    def route(latitude):
        points = "".join(f'<rtept lat="{lat}" lon="9.58"/>' for lat in (47.11, latitude))
        return written(tmp_path, f"<gpx><rte>{points}</rte></gpx>", "route.gpx")

    assert len(layer_of(route(47.5))) == len(layer_of(route(48.11), clean=False)) == 1
    with pytest.raises(InputError, match="has a leg of 111 km"):
        layer_of(route(48.11))


def test_positions_too_large_to_add_up_are_no_positions(tmp_path):
    with pytest.raises(InputError, match="without a position: 2"):
        layer_of(written(tmp_path, "lat,lon\n1e308,9.58\n1e308,9.59\n"))

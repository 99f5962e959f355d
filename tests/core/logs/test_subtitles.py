import pytest
import shapely

from qsarenv.core import InputError
from qsarenv.core.values.feedback import SILENT
from support.log import Log
from support.log_files import layer_of, written

BRACKETS = (
    '<font size="28">FrameCnt: 1\n2025-06-14 15:20:{second:06.3f}\n[latitude: {lat}] [longitude: {lon}] '
    "[rel_alt: 40.000 abs_alt: 1340.000] [gb_yaw: -10.0 gb_pitch: -45.0 gb_roll: 0.0] </font>"
)
PHANTOM = (
    "F/2.8, GPS ({lon}, {lat}, 18), HOME ({lon:.2f}, 47.10, -57.9m), D 5.00m, H 40.00m, H.S 9.00m/s, "
    "F.PRY (2.7°, -7.0°, 110.1°), G.PRY (-45.0°, 0.0°, -10.0°)"
)
MAVIC_PRO = "HOME({lon:.2f},47.10) 2025.6.14 15:20:{second:02.0f}\nGPS({lon},{lat},16) BAROMETER:40.0\nISO:100"
MATRICE = "2025.06.14 15:20:{second:02.0f}\nGPS({lat},{lon},0.0M) BAROMETER:40.0M"
MAVIC_2 = "2025-06-14 15:20:{second:02.0f},000,000\n[latitude : {lat}] [longtitude : {lon}] [altitude: 1340.0] "


def subtitles(cue, lon=9.58, per_second=1, seconds=4):
    """Northward from 47.11, by 0.0001° a second."""
    cues = []
    for frame in range(seconds * per_second + 1):
        second = frame / per_second
        time = f"00:00:{second:06.3f}".replace(".", ",")
        text = cue.format(lon=lon, lat=round(47.11 + int(second) * 1e-4, 6), second=second)
        cues.append(f"{frame + 1}\n{time} --> {time}\n{text}\n\n")
    return "".join(cues)


def imported(tmp_path, text, feedback=SILENT, encoding="utf-8", **options):
    return layer_of(written(tmp_path, text.encode(encoding), "DJI_0001.SRT"), feedback=feedback, **options).iloc[0]


@pytest.mark.parametrize(
    ("cue", "height_m", "fields"),
    [
        (BRACKETS, 40, {"start_time": "2025-06-14T13:20:00Z", "home_m": 1300, "yaw_deg": "350 350 350 350 350"}),
        (PHANTOM, 40, {"home_lon": 9.58, "home_lat": 47.1, "pitch_deg": "-45 -45 -45 -45 -45"}),
        (MAVIC_PRO, 40, {"start_time": "2025-06-14T13:20:00Z", "home_lon": 9.58, "home_lat": 47.1}),
        (MATRICE, 40, {"start_time": "2025-06-14T13:20:00Z", "height_reference": "take-off"}),
        (MAVIC_2, 1340, {"start_time": "2025-06-14T13:20:00Z", "height_reference": "unknown"}),
    ],
)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r")])
def test_each_dialect_gives_the_same_track(tmp_path, cue, height_m, fields, encoding, line_end):
    row = imported(tmp_path, subtitles(cue).replace("\n", line_end), encoding=encoding, utc_offset_h=2)
    assert row.geometry.geoms[0].coords[-1] == (9.58, 47.1104, height_m)
    assert row["times_s"] == "0 1 2 3 4"
    assert {field: row[field] for field in fields} == fields


@pytest.mark.parametrize("cue", ["GPS({lat},{lon})", "GPS({lon},{lat},16) BAROMETER:40.0M"])
def test_an_unknown_order_is_refused_unless_a_longitude_shows_it(tmp_path, cue):
    with pytest.raises(InputError, match="whether the latitude or the longitude comes first"):
        imported(tmp_path, subtitles(cue))
    assert imported(tmp_path, subtitles(cue, lon=-122.5)).geometry.bounds == (-122.5, 47.11, -122.5, 47.1104)


def test_an_altitude_that_may_be_either_is_not_given_a_reference(tmp_path):
    log = Log()
    row = imported(tmp_path, subtitles(MAVIC_2.replace("longtitude", "longitude")), log.feedback)
    assert row["height_reference"] == "unknown"
    assert log.warned("may count from anywhere")


def test_a_cue_for_each_frame_gives_five_fixes_a_second_and_no_jumps(tmp_path):
    log = Log()
    text = subtitles(BRACKETS, per_second=30).replace("47.11] [longitude: 9.58", "0.0] [longitude: 0.0")
    row = imported(tmp_path, text, log.feedback)
    assert shapely.get_num_coordinates(row.geometry) == 16
    assert (row["length_km"], row["start_time"]) == (pytest.approx(0.03335, abs=1e-5), "2025-06-14T15:20:01")
    assert not log.warned("jumps")


@pytest.mark.parametrize("cue", [BRACKETS, MATRICE, PHANTOM], ids=["brackets", "matrice", "phantom"])
def test_a_file_that_is_cut_anywhere_gives_no_wrong_fix(tmp_path, cue):
    text = subtitles(cue)
    for end in range(text.rindex("-->"), len(text), 4):
        vertices = shapely.get_coordinates(imported(tmp_path, text[:end], clean=False).geometry, include_z=True)
        assert vertices[-1].tolist() in ([9.58, 47.1103, 40], [9.58, 47.1104, 40])


@pytest.mark.parametrize(
    ("usual", "zoomed"),
    [
        ("[dzoom_ratio: 10000, delta:0]", "[dzoom_ratio: 20000, delta:0]"),
        ("DZOOM 1.000,", "DZOOM 2.000,"),
        ("[focal_len: 24.00]", "[focal_len: 162.00]"),
    ],
)
def test_a_zoomed_picture_does_not_count(tmp_path, usual, zoomed):
    log = Log()
    whole = imported(tmp_path, subtitles(BRACKETS + usual), log.feedback)
    assert not log.warnings
    rest = imported(tmp_path, subtitles(BRACKETS + usual).replace(usual, zoomed, 2), log.feedback)
    assert log.warned("zoomed in for 40%")
    assert rest["length_km"] == pytest.approx(whole["length_km"] / 2, rel=1e-3)


def test_a_film_s_subtitles_are_refused(tmp_path):
    with pytest.raises(InputError, match="these subtitles hold no positions"):
        imported(tmp_path, subtitles("Good morning."))


@pytest.mark.parametrize(
    ("name", "vertices", "length_km", "first"),
    [
        ("dji-brackets.srt", 87, 0.860, (9.58, 47.11, 40)),
        ("dji-longtitude.srt", 87, 0.860, (9.58, 47.11, 1340)),
        ("dji-gps-lon-first.srt", 87, 0.860, (9.58, 47.11, 40)),
        ("dji-gps-lat-first.srt", 87, 0.860, (9.58, 47.11, 40)),
        ("real/p4_rtk.SRT", 55, 0.661, (-58.851745, -34.237922, 85.8)),
        ("real/mavic_air2.srt", None, 0, (2.162162, 41.420684, 27.3)),
        ("real/mavic_2_style.SRT", None, None, (149.0251, -20.2533, 0)),
    ],
)
def test_the_sample_files(shared_data, name, vertices, length_km, first):
    row = layer_of(shared_data / "logs" / name).iloc[0]
    assert row.geometry.geoms[0].coords[0] == first
    assert vertices in (None, shapely.get_num_coordinates(row.geometry))
    assert length_km in (None, round(row["length_km"], 3))

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from qsarenv.core import InputError
from support.log import Log
from support.log_files import LOGS, layer_of, written
from support.photos import write_photo

MIDNIGHT_S = 1_749_859_200  # 2025-06-14
START_S = MIDNIGHT_S + 13 * 3600 + 20 * 60


def northward(start_s=START_S, lon=9.58, clock="datetime(utc)"):
    """Ten minutes, with a fix each minute: 0.001° north, 10 m up, 4° down and 20° to the right."""
    rows = []
    for minute in range(11):
        time_s = start_s + 60 * minute
        time = pd.Timestamp(time_s, unit="s") if start_s > 1e8 else time_s
        rows.append(f"{time},{lon},{47.11 + minute / 1000},{10 * minute},{-4 * minute},{(310 + 20 * minute) % 360}\n")
    heading = clock if start_s > 1e8 else "time(s)"
    return f"{heading},lon,lat,rel_alt,gimbal_pitch,heading\n" + "".join(rows).replace("nan", "")


def untimed(lon_lat):
    return "lon,lat\n" + "".join(f"{lon:.9f},{lat:.9f}\n" for lon, lat in lon_lat)


@pytest.fixture
def trimmed(tmp_path):
    """Imports tables that are given as text, and any files in `beside`, without cleaning."""

    def run(*tables, beside=(), **options):
        files = [written(tmp_path, table, f"log {number}") for number, table in enumerate(tables, 1)]
        return layer_of(*beside, *files, clean=False, **options)

    return run


def minutes_kept(layer):
    """The first and last of each path, as its latitudes show."""
    return ((layer.bounds[["miny", "maxy"]].to_numpy() - 47.11) * 1000).round(3).tolist()


def test_a_leg_is_cut_at_the_limit_in_all_its_columns(trimmed):
    log = Log()
    row = trimmed(northward(), keep_from="2.25", keep_until="3,5 min", feedback=log.feedback).iloc[0]
    assert shapely.get_coordinates(row.geometry, include_z=True).ravel() == pytest.approx(
        [9.58, 47.11225, 22.5, 9.58, 47.113, 30, 9.58, 47.1135, 35]
    )
    assert (row["start_time"], row["times_s"]) == ("2025-06-14T13:22:15Z", "0 45 75")
    assert (row["pitch_deg"], row["yaw_deg"]) == ("-9 -12 -14", "355 10 20")
    assert (row["home_lon"], row["home_lat"]) == (9.58, 47.11)
    assert any("0.97 km" in info for info in log.infos)


@pytest.mark.parametrize(
    ("text", "utc_offset_h"),
    [
        ("3", None),
        ("13:23Z", None),
        ("13:23 UTC", 2),
        ("15:23", 2),
        ("3:23:00 PM", 2),
        ("01:23", 12),
        ("18:53+05:30", None),
        ("2025-06-14 15:23", 2),
        ("2025-06-14T09:23:00-04", 2),
    ],
)
def test_one_moment_however_it_is_typed(trimmed, text, utc_offset_h):
    assert minutes_kept(trimmed(northward(), keep_from=text, utc_offset_h=utc_offset_h)) == [[3, 10]]


def test_minutes_count_from_each_log_s_own_start(trimmed):
    layer = trimmed(northward(), northward(START_S + 120, lon=9.59), northward(150.0), keep_from="3")
    assert minutes_kept(layer) == [[3, 10]] * 3


def test_a_local_time_is_never_guessed(trimmed):
    local = northward(START_S + 7200, clock="datetime(local)")
    assert minutes_kept(trimmed(local, keep_until="15:23")) == [[0, 3]]
    assert minutes_kept(trimmed(local, northward(), keep_until="15:23", utc_offset_h=2)) == [[0, 3]] * 2
    for logs, text in [([northward()], "15:23"), ([local], "13:23Z"), ([local, northward()], "15:23")]:
        with pytest.raises(InputError, match="offset from UTC") as refusal:
            trimmed(*logs, keep_until=text)
        assert refusal.value.parameter == "keep_until"


def test_a_clock_without_a_zone_is_trimmed_as_it_reads(trimmed):
    log = northward(clock="datetime")
    assert minutes_kept(trimmed(log, keep_from="13:22", keep_until="13:25Z")) == [[2, 5]]
    assert minutes_kept(trimmed(log, keep_from="2", keep_until="11:25Z", utc_offset_h=2)) == [[2, 5]]


@pytest.mark.parametrize(
    ("start_min", "keep_from", "keep_until", "kept"),
    [
        (-5, "23:57", "00:02", [2, 7]),
        (-5, "00:02", None, [7, 10]),
        (-60, "23:04", "02:00", [4, 10]),
        (60, "22:00", "01:04", [0, 4]),
        (60, "00:00", "23:59", [0, 10]),
    ],
)
def test_a_search_may_go_on_over_midnight(trimmed, start_min, keep_from, keep_until, kept):
    log = northward(MIDNIGHT_S + 60 * start_min)
    assert minutes_kept(trimmed(log, keep_from=keep_from, keep_until=keep_until, utc_offset_h=0)) == [kept]


def test_what_is_kept_within_an_area_is_what_shapely_finds(trimmed):
    rng = np.random.default_rng(3)
    xy = np.array([544_000, 5_217_000]) + rng.uniform(-500, 500, (60, 2))
    line = gpd.GeoSeries([shapely.LineString(xy)], crs=32632)
    ring = shapely.Point(544_000, 5_217_000).buffer(400) - shapely.Point(544_050, 5_217_000).buffer(150)
    track = untimed(shapely.get_coordinates(line.to_crs(4326)))
    kept = trimmed(track, keep_within=[gpd.GeoDataFrame(geometry=[ring], crs=32632)]).to_crs(32632).geometry[0]
    assert kept.length == pytest.approx(line[0].intersection(ring).length, abs=0.5)
    assert ring.buffer(0.05).contains(kept)


def test_a_leg_across_the_antimeridian_is_cut_the_short_way(trimmed):
    track = untimed([(179.99, -17.0), (-179.99, -17.0)])
    layer = trimmed(track, keep_within=shapely.box(-179.995, -17.1, -179.9, -16.9))
    assert layer.total_bounds[[0, 2]] == pytest.approx([-179.995, -179.99], abs=1e-5)


def test_photos_are_kept_or_dropped_whole(trimmed, tmp_path):
    area = shapely.box(9.57, 47.1115, 9.59, 47.1125) | shapely.box(9.57, 47.1145, 9.59, 47.12)
    photos = tmp_path / "photos"
    for minute in range(11):
        taken = {"DateTimeOriginal": f"2025:06:14 13:{20 + minute}:00", "OffsetTimeOriginal": "+00:00"}
        write_photo(photos / f"{minute}.jpg", (9.58, 47.11 + minute / 1000), **taken)
    layer = trimmed(northward(lon=9.581), beside=[photos], keep_within=area, keep_until="6.5")
    assert layer["times_s"][0] == "0 180 240"
    assert minutes_kept(layer) == [[2, 6], [1.5, 6.5]]
    assert list(trimmed(beside=[photos], keep_from="9.5")["times_s"]) == ["0 0"]


def test_trimming_sees_utc_and_counts_what_it_removes_whole(tmp_path):
    log = Log()
    last_20_s = {"keep_from": "2025-06-14 13:21:06Z", "utc_offset_h": 2}
    earlier = written(tmp_path, northward(START_S - 3600))
    layer = layer_of(LOGS / "flight-reader-hole.csv", earlier, feedback=log.feedback, **last_20_s)
    assert list(layer["start_time"]) == ["2025-06-14T13:21:06Z"]
    assert layer["length_km"][0] == pytest.approx(0.2, abs=1e-3)
    assert log.warned("“log.csv”: tracks that are trimmed away whole: 1")
    with pytest.raises(InputError, match="Trimming leaves nothing"):
        layer_of(earlier, **last_20_s)


def test_a_line_without_the_times_is_kept_with_a_warning(trimmed):
    log = Log()
    layer = trimmed(northward(), northward(np.nan, lon=9.59), keep_from="3", feedback=log.feedback)
    assert minutes_kept(layer) == [[3, 10], [0, 10]]
    assert log.warned("no times in “log 2”")


@pytest.mark.parametrize(
    ("starts_s", "limits", "words"),
    [
        ([START_S], {"keep_from": "06/07/2025 15:20"}, "is not a time"),
        ([START_S], {"keep_from": "1520"}, "is not a time"),
        ([START_S], {"keep_from": "25:00"}, "is not a time"),
        ([START_S], {"keep_from": "-5"}, "is not a time"),
        ([START_S], {"keep_from": "5", "keep_until": "3"}, "3 is not after 5"),
        ([START_S], {"keep_from": "13:25Z", "keep_until": "13:22Z"}, "is not after"),
        ([START_S], {"keep_from": "20"}, "leaves nothing"),
        ([START_S], {"keep_within": shapely.box(47, 9, 48, 10)}, "leaves nothing"),
        ([150.0], {"keep_from": "13:25Z"}, "no date. Give minutes"),
        ([np.nan], {"keep_from": "5"}, "no times"),
        ([START_S, START_S + 86_400], {"keep_from": "13:25Z"}, "Give the date too"),
    ],
)
def test_limits_that_cannot_be_kept_are_refused(trimmed, starts_s, limits, words):
    with pytest.raises(InputError, match=words):
        trimmed(*map(northward, starts_s), **limits)

"""One flight clears its ground once, in whatever files it comes."""

import datetime as dt
import shutil
from itertools import pairwise

import numpy as np
import pytest

from qsarenv.core import (
    InputError,
    Mission,
    Operation,
    coverage_map,
    load_scenario,
    read_flights,
    save_scenario,
    score_paths,
    update_scenario,
)
from qsarenv.core.cli import main
from qsarenv.core.jobs.coverage import debrief
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.log_files import M_PER_DEG_EAST, M_PER_DEG_NORTH, written
from support.photos import write_photo

HALF = Mission(camera="M3T-thermal", pod=0.5)
WHOLE = range(87)
NOON = dt.datetime(2025, 6, 14, 13, 20)


def fix(second, north_m=0, hours=0.0):
    """400 m east, 60 m north and 400 m west, at 10 m/s."""
    x, y = (np.interp(second, [0, 40, 46, 86], corners) for corners in ([-200, 200, 200, -200], [0, 0, 60, 60]))
    time = NOON + dt.timedelta(seconds=float(second), hours=hours)
    return time, f"{47.11 + (y + north_m) / M_PER_DEG_NORTH:.7f}", f"{9.58 + x / M_PER_DEG_EAST:.7f}"


def log(folder, name, seconds=WHOLE, clock="datetime(utc)", **moved):
    rows = []
    for second in seconds:
        time, lat, lon = fix(second, **moved)
        rows.append(f"{second if clock == 'time(s)' else time},{lat},{lon},60,-90\n")
    return written(folder, f"{clock},lat,lon,height_above_takeoff,gimbal_pitch\n" + "".join(rows), f"{name}.csv")


def subtitles(folder, name, seconds=WHOLE, hours=2.0, pitch="[gb_pitch: -90.0]"):
    cues = []
    for number, second in enumerate(seconds, start=1):
        time, lat, lon = fix(second, hours=hours)
        cues.append(
            f"{number}\n00:00:00,000 --> 00:00:01,000\n{time.isoformat(' ', 'milliseconds')}\n"
            f"[latitude: {lat}] [longitude: {lon}] [rel_alt: 60.0 abs_alt: 1360.0] {pitch}\n\n"
        )
    return written(folder, "".join(cues), f"{name}.srt")


def imported(files, **reading):
    return read_flights(files, level_ground=True, **reading, feedback=SILENT)


def begun():
    return maps.uniform(cells=40)


def updated(scenario, paths, mission=HALF):
    return update_scenario(scenario, paths, mission, feedback=SILENT)


def after(*periods, mission=HALF, **reading):
    scenario = begun()
    for files in periods:
        scenario = updated(scenario, imported(files, **reading), mission)
    return scenario


def success(*periods, **options):
    return after(*periods, **options).origin.success


@pytest.fixture
def once(tmp_path):
    return success([log(tmp_path, "whole")])


def test_one_pass_clears_half_of_the_swath(once):
    assert once * 1200**2 == pytest.approx(0.5 * 55.2 * 900, rel=0.05)


@pytest.mark.parametrize("seed", range(24))
def test_no_way_of_splitting_repeating_or_reordering_a_flights_files_changes_the_map(tmp_path, seed):
    rng = np.random.default_rng(seed)
    cuts = [0, *sorted(rng.choice(np.arange(4, 84, 4), rng.integers(0, 5), replace=False)), 87]
    pieces = [range(first, min(end + rng.choice([0, 0, 1, 9]), 87)) for first, end in pairwise(cuts)]
    pieces += [pieces[at] for at in rng.integers(len(pieces), size=rng.integers(0, 3))]
    pieces += [range(first, first + 20) for first in rng.integers(0, 67, rng.integers(0, 3))]
    writers = [[log], [subtitles], [log, subtitles], [lambda *given: log(*given, clock="time(s)")]][seed % 4]
    files = [rng.choice(writers)(tmp_path, str(number), piece) for number, piece in enumerate(pieces)]

    got = after(list(rng.permutation(files)), utc_offset_h=rng.choice([None, 2]))
    assert got.probability == pytest.approx(after([log(tmp_path, "whole")]).probability, rel=1e-6)


@pytest.mark.parametrize("hours", [2, -9.5, 2 + 7 / 3600], ids=["ahead", "behind", "seven seconds off"])
def test_subtitles_at_their_own_rate_add_nothing_to_their_log(tmp_path, once, hours):
    video = subtitles(tmp_path, "video", np.arange(10, 70, 0.2), hours, pitch="")
    assert success([video, log(tmp_path, "log")]) == pytest.approx(once)


def test_a_log_that_names_no_zone_is_the_same_flight_as_one_in_utc(tmp_path, once):
    assert success([log(tmp_path, "a"), log(tmp_path, "b", clock="time", hours=2)]) == pytest.approx(once)


@pytest.mark.parametrize("hours", [1 / 60, 1, 24])
def test_the_same_route_at_another_time_is_a_second_pass(tmp_path, once, hours):
    files = [log(tmp_path, "a"), log(tmp_path, "b", hours=hours)]
    assert success(files) == pytest.approx(1.5 * once, rel=0.02)
    assert success(files[:1], files[1:]) == pytest.approx(1.5 * once, rel=0.02)


def test_a_drone_alongside_counts_too(tmp_path, once):
    assert success([log(tmp_path, "a"), log(tmp_path, "b", north_m=15)]) > 1.4 * once


@pytest.mark.parametrize("cameras", [("M3T-wide", "M3T-thermal"), ("M3T-thermal", "M3T-wide")])
def test_two_lenses_are_one_pass_with_the_better_pod(tmp_path, cameras):
    files = [subtitles(tmp_path, camera) for camera in cameras]
    both = after(files, mission=Mission(camera=list(cameras)))
    alone = [after(files[:1], mission=Mission(camera=camera)) for camera in cameras]
    better = max(alone, key=lambda scenario: scenario.origin.searches[0].pod)
    assert both.probability == pytest.approx(better.probability)


def photos(folder, seconds, **tags):
    for second in seconds:
        time, lat, lon = fix(second, hours=2)
        down = {"RelativeAltitude": "+60", "GimbalPitchDegree": "-90", "DateTimeOriginal": f"{time:%Y:%m:%d %H:%M:%S}"}
        write_photo(folder / f"{second:02}.jpg", (float(lon), float(lat)), **down | tags)
    return folder


def test_photos_count_once_beside_their_copies_another_lens_and_their_log(tmp_path, once):
    whole = photos(tmp_path / "whole", range(12))
    start, rest = photos(tmp_path / "start", range(5)), photos(tmp_path / "rest", range(5, 12))
    small = photos(tmp_path / "small", range(12), ExifImageWidth=640, ExifImageHeight=480, FocalLengthIn35mmFilm=40)
    own = {"mission": Mission(pod=0.5)}
    alone = success([whole], **own)
    for folders in ([rest, start], [rest, whole], [small, whole]):
        assert success(folders, **own) == pytest.approx(alone)
    assert success([whole, log(tmp_path, "log")]) == pytest.approx(once)


def test_a_score_counts_a_copy_once(tmp_path, once):
    files = [log(tmp_path, "a"), log(tmp_path, "b")]
    score = score_paths(begun(), files, HALF, feedback=SILENT)
    assert (score.probability, score.length_km) == pytest.approx((once, 0.86), rel=2e-3)


def test_a_stored_search_knows_its_flights(tmp_path, once):
    first = log(tmp_path, "first")
    save_scenario(after([first]), tmp_path / "day1", feedback=SILENT)
    stored = load_scenario(tmp_path / "day1", feedback=SILENT)
    again = imported([subtitles(tmp_path, "video", range(20, 60))])
    with pytest.raises(InputError, match="a flight counts once"):
        updated(stored, again)
    assert coverage_map(stored, again, HALF, feedback=SILENT).cumulative_pos == pytest.approx(once, rel=1e-4)
    grown = imported([first, log(tmp_path, "second", hours=1)])
    assert updated(stored, grown).origin.success == pytest.approx(1.5 * once, rel=0.02)


@pytest.mark.parametrize("later", [WHOLE, range(20, 87)], ids=["the whole", "the rest"])
def test_a_flight_over_two_periods_gets_no_second_pass_at_the_seam(tmp_path, once, later):
    periods = [log(tmp_path, "start", range(20))], [log(tmp_path, "later", later)]
    scenario = after(*periods)
    assert scenario.origin.success == pytest.approx(once, rel=0.01)
    with pytest.raises(InputError, match="a flight counts once"):
        updated(scenario, imported([log(tmp_path, "whole")]))


def test_a_plan_of_recorded_flights_counts_once_too(tmp_path):
    searched = after([log(tmp_path, "first")])
    with pytest.raises(InputError, match="a flight counts once"):
        updated(searched, Operation.of(searched).periods[0].plan, None)


@pytest.mark.parametrize(("clock", "zone"), [("datetime(utc)", dt.timezone.utc), ("datetime(local)", None)])
def test_a_period_knows_when_it_was_flown_also_once_it_is_stored(tmp_path, clock, zone):
    morning = [log(tmp_path, "late", clock=clock, hours=1), log(tmp_path, "early", clock=clock)]
    scenario = after(morning, [log(tmp_path, "undated", clock="time(s)", north_m=200)])
    save_scenario(scenario, tmp_path / "stored", feedback=SILENT)
    start = NOON.replace(tzinfo=zone)
    for each in (scenario, load_scenario(tmp_path / "stored", feedback=SILENT)):
        times = [(period.number, period.start, period.end) for period in Operation.of(each).periods]
        assert times == [(1, start, start + dt.timedelta(hours=1, seconds=86)), (2, None, None)]


def test_imports_that_are_added_one_by_one_count_once(tmp_path, once):
    files = [subtitles(tmp_path, "b", range(30, 87)), log(tmp_path, "log"), subtitles(tmp_path, "a", range(30))]
    imports = [("", score_paths(begun(), imported([file]), HALF, feedback=SILENT).paths()) for file in files]
    assert debrief(begun(), imports, None, SILENT).operation.now.origin.success == pytest.approx(once)


def test_a_logs_line_without_times_adds_nothing(tmp_path, once):
    points = " ".join(f"{lon},{lat}" for _, lat, lon in map(fix, WHOLE))
    line = f"<kml><Placemark><LineString><coordinates>{points}</coordinates></LineString></Placemark></kml>"
    assert success([written(tmp_path, line, "line.kml"), log(tmp_path, "log")]) == pytest.approx(once)


@pytest.mark.parametrize("format", ["djifly", "wpml", "plan", "waypoints", "litchi", "kml", "gpx"])
def test_the_parts_of_a_sortie_and_a_copy_of_one_are_one_flight(tmp_path, format):
    corners = [[9.58 + 0.002 * (n % 2), 47.11 + 0.0005 * n] for n in range(12)]
    line = written(tmp_path, f'{{"type": "LineString", "coordinates": {corners}}}', "line.geojson")
    export = [
        "export",
        str(line),
        "--format",
        format,
        "--level-ground",
        "--hazards",
        "none",
        "--aircraft",
        "Mini4Pro" if format == "djifly" else "M3T",
    ]
    assert main([*export, "--out", str(tmp_path / "whole")]) == 0
    assert main([*export, "--max-waypoints", "5", "--out", str(tmp_path / "parts")]) == 0
    whole, parts = (sorted((tmp_path / name).glob("drone-*"), reverse=True) for name in ("whole", "parts"))
    assert len(parts) > 2
    parts.append(tmp_path / f"copy{parts[0].suffix}")
    shutil.copy(parts[0], parts[-1])
    one, other = (score_paths(begun(), files, feedback=SILENT) for files in (whole, parts))
    assert len(other.drones) == 1
    assert (other.probability, other.duration_min) == pytest.approx((one.probability, one.duration_min), rel=1e-3)

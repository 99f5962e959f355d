import numpy as np
import pytest
import shapely

from qsarenv.core import InputError
from qsarenv.core.logs.recordings import TIME, Clock, FlightFile, Recording
from qsarenv.core.logs.recordings_to_layer import path_layer
from qsarenv.core.values.feedback import SILENT
from support.log import Log
from support.log_files import LOGS, layer_of, numbers, track


def circle(times_s, centre_m=0):
    """At 10 m/s."""
    return [(t, centre_m + 200 * np.cos(t / 20), 200 * np.sin(t / 20)) for t in times_s]


@pytest.mark.parametrize("seed", range(4))
def test_shuffled_fixes_give_the_flight(tmp_path, seed):
    fixes = circle(range(100))
    shuffled = np.random.default_rng(seed).permutation(fixes)
    layer = layer_of(track(tmp_path, fixes, "a.csv"), track(tmp_path, shuffled, "b.csv"))
    assert layer.geometry[1].equals_exact(layer.geometry[0], 0)
    assert list(numbers(layer["times_s"][1])) == list(range(100))


@pytest.mark.parametrize(
    ("fixes", "length_m", "duration_s"),
    [
        ([(int(t), x, y) for t, x, y in circle(np.arange(200)[::-1] / 4)], 497.5, 49),
        (circle([*range(40), 41, 40, *range(42, 60)]), 590, 59),
        (circle(range(1000, 1030), 2000) + circle(range(30)), 580, 1029),
        ([(3600 if t == 20 else t, x, y) for t, x, y in circle(range(40))], 390, 39),
        ([(3 if t == 20 else t, x, y) for t, x, y in circle(range(40))], 390, 39),
    ],
    ids=["newest first in whole seconds", "two swapped", "later flight first", "one time ahead", "one time behind"],
)
def test_rows_are_sorted_but_a_stray_time_moves_no_fix(tmp_path, fixes, length_m, duration_s):
    row = layer_of(track(tmp_path, fixes)).iloc[0]
    assert (row["length_km"] * 1000, row["flight_min"] * 60) == pytest.approx((length_m, duration_s), rel=1e-3)


def test_a_counter_that_starts_again_does_not_weave_two_flights_together(tmp_path):
    log = Log()
    row = layer_of(track(tmp_path, circle(range(50)) + circle(range(40), 30)), feedback=log.feedback).iloc[0]
    assert (row["length_km"], row["flight_min"] * 60) == pytest.approx((0.88, 88), rel=1e-3)
    assert log.warned("start again")


def eastward(times_s, ahead_m=0, aside_m=0):
    return [(t, 10 * t + ahead_m, aside_m) for t in times_s]


@pytest.mark.parametrize(
    ("fixes", "holes"),
    [
        (eastward([*range(5), *range(40, 45)]), 0),
        (eastward([*range(5), 40]) + [(40 + n, 400, 10 * n) for n in range(1, 5)], 0),
        (eastward(range(5)) + eastward(range(40, 45), ahead_m=-150), 1),
        (eastward(range(5)) + eastward(range(40, 45), aside_m=80), 1),
        (eastward([*range(15), *range(50, 55)]), 1),
        (eastward([*range(15), *range(50, 65), *range(100, 105)]), 2),
        (eastward([*np.arange(150) / 10, *np.arange(500, 520) / 10]), 1),
    ],
    ids=["thinned", "thinned up to a corner", "slower", "aside", "fixed rate", "fixed rate, twice", "ten a second"],
)
def test_a_long_leg_is_flown_only_if_it_is_steady_and_the_receiver_thins_straights(tmp_path, fixes, holes):
    assert len(layer_of(track(tmp_path, fixes)).geometry[0].geoms) == holes + 1


def photos(rows, **options):
    recording = Recording(name="", segments=[np.array(rows, dtype=float)], kind="photos", frame=(640, 512, 61.0))
    return path_layer([FlightFile(name="photos", plan="", recordings=[recording])], SILENT, **options).iloc[0]


def test_photos_lose_no_jump_or_hole_and_a_lone_one_stands_twice():
    rows = [[9.58, 47.11 + n / 1e4, 50, n] for n in range(20)] + [[9.6, 47.11, 50, 20], [9.61, 47.11, 50, 900]]
    assert [len(line.coords) for line in photos(rows).geometry.geoms] == [22]
    for lone in (photos(rows[:1]), photos(rows, trim=lambda run: [run[:1]])):
        assert shapely.get_coordinates(lone.geometry).tolist() == [[9.58, 47.11]] * 2
        assert (lone["times_s"], lone["frame_w_px"], lone["frame_deg"]) == ("0 0", 640, 61)


def test_trimming_sees_utc_and_counts_what_it_removes_whole(tmp_path):
    def last_20_s(run):
        return [run[run[:, TIME] >= 1749907266]]

    log = Log()
    files = [LOGS / "flight-reader-hole.csv", track(tmp_path, circle(range(9)))]
    layer = layer_of(*files, feedback=log.feedback, clock=Clock(utc_offset_h=2), trim=last_20_s)
    assert list(layer["start_time"]) == ["2025-06-14T13:21:06Z"]
    assert layer["length_km"][0] == pytest.approx(0.2, abs=1e-3)
    assert log.warned("“log.csv”: tracks that are trimmed away whole: 1")
    with pytest.raises(InputError, match="Trimming leaves nothing"):
        layer_of(files[1], trim=last_20_s)

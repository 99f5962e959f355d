import json

import numpy as np
import pytest

from qsarenv.core import rank_segments
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.log import Log
from support.log_files import LOGS, layer_of, numbers, track, written

SECTORS = LOGS / "sector-outlines.gpx"
SQUARE = [(0, 0), (400, 0), (400, 400), (0, 400), (0, 0)]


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


def caltopo(folder, *classes):
    features = json.loads((LOGS / "caltopo-assignments.json").read_text())["features"]
    drawn = features[3]
    lines = [{**drawn, "properties": {"title": "AB", "class": each}} if each else features[4] for each in classes]
    return written(folder, json.dumps({"type": "FeatureCollection", "features": lines}), "map.json")


def test_assignments_and_outlines_beside_a_track_are_named_and_left_out():
    log = Log()
    layer = layer_of(LOGS / "caltopo-assignments.json", SECTORS, feedback=log.feedback)
    assert list(layer["name"]) == ["drone 1"]
    assert log.warned("Left out of “caltopo-assignments.json”: assignments, which are tasks: 1 (AB)")
    assert log.warned("Left out of “sector-outlines.gpx”: closed outlines without times: 2 (S1, S2)")
    assert "Left out 3 markers, clues, areas and folders" in log.infos[0]


def test_alone_they_are_read_with_a_warning_and_a_kind_of_their_own(tmp_path):
    log = Log()
    layer = layer_of(caltopo(tmp_path, "Assignment"), SECTORS, feedback=log.feedback)
    assert list(layer["kind"]) == ["assignment", "outline", "outline"]
    assert sum("holds no searched track" in warning for warning in log.warnings) == 2


def test_without_cleaning_a_closed_line_is_a_track():
    assert list(layer_of(SECTORS, clean=False)["kind"]) == ["track", "track"]


def test_a_drawn_line_counts_unless_it_stands_beside_tracks(tmp_path):
    layer = layer_of(caltopo(tmp_path, "Shape"))
    assert (layer["kind"][0], layer["length_km"][0]) == ("line", pytest.approx(2, abs=0.01))
    log = Log()
    assert list(layer_of(caltopo(tmp_path, "Shape", None), feedback=log.feedback)["kind"]) == ["track"]
    assert log.warned("lines without times, beside the recorded tracks: 1 (AB)")


@pytest.mark.parametrize(
    ("corners", "is_timed", "kind"),
    [
        (SQUARE, False, "outline"),
        (SQUARE, True, "track"),
        ([*SQUARE[:-1], (0, 9)], False, "track"),
        ([(0, 0), (200, 10), (400, 0), (200, 10), (0, 0)], False, "track"),
        (
            [*[(x, 40 * n) for n in range(10) for x in (10, 400)[:: (-1) ** n]], (0, 360), (0, 0), (10, 0)],
            False,
            "track",
        ),
    ],
    ids=["sector", "timed", "walked round", "there and back", "sweep that returns"],
)
def test_only_a_closed_line_around_an_area_without_times_is_an_outline(tmp_path, corners, is_timed, kind):
    fixes = [(40 * n if is_timed else "", x, y) for n, (x, y) in enumerate(corners)]
    assert layer_of(track(tmp_path, fixes))["kind"][0] == kind


def segments_in(file):
    return rank_segments(maps.uniform(), file, feedback=SILENT).dropna(subset="rank")


def test_closed_tracks_are_segments():
    segments = segments_in(SECTORS)
    assert sorted(segments["name"]) == ["S1", "S2"]
    assert list(segments.to_crs(32632).area / 1e6) == pytest.approx([0.16, 0.16], abs=5e-4)


def test_beside_polygons_a_closed_line_is_no_segment(tmp_path):
    ring = [[9.58, 47.11], [9.59, 47.11], [9.59, 47.12], [9.58, 47.11]]
    shapes = [{"type": "LineString", "coordinates": ring}, {"type": "Polygon", "coordinates": [ring]}]
    for count in (1, 2):
        features = [{"type": "Feature", "properties": {}, "geometry": shape} for shape in shapes[:count]]
        file = written(tmp_path, json.dumps({"type": "FeatureCollection", "features": features}), "a.json")
        assert len(segments_in(file)) == 1

import json

import pytest

from qsarenv.core.files.vectors.polygon_files import read_segments
from qsarenv.core.values.feedback import SILENT
from support.log import Log
from support.log_files import LOGS, layer_of, track, written

SECTORS = LOGS / "sector-outlines.gpx"
SQUARE = [(0, 0), (400, 0), (400, 400), (0, 400), (0, 0)]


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


def test_closed_tracks_are_segments():
    segments = read_segments(SECTORS, None, SILENT)
    assert list(segments["name"]) == ["S1", "S2"]
    assert list(segments.to_crs(32632).area / 1e6) == pytest.approx([0.16, 0.16], abs=5e-4)


def test_beside_polygons_a_closed_line_is_no_segment(tmp_path):
    ring = [[9.58, 47.11], [9.59, 47.11], [9.59, 47.12], [9.58, 47.11]]
    shapes = [{"type": "LineString", "coordinates": ring}, {"type": "Polygon", "coordinates": [ring]}]
    for count, types in ((1, ["Polygon"]), (2, ["LineString", "Polygon"])):
        features = [{"type": "Feature", "properties": {}, "geometry": shape} for shape in shapes[:count]]
        file = written(tmp_path, json.dumps({"type": "FeatureCollection", "features": features}), "a.json")
        assert list(read_segments(file, None, SILENT).geom_type) == types

import pytest

from support.algorithms import column, run
from support.log_files import LOGS


def test_closed_tracks_are_ranked_as_segments(working):
    ranked = run("ranksegments", working["ranksegments"] | {"SEGMENTS_FILE": str(LOGS / "sector-outlines.gpx")})
    assert sorted(column(ranked["OUTPUT"], "name")[:2]) == ["S1", "S2"]
    assert column(ranked["OUTPUT"], "area_km2")[:2] == pytest.approx([0.16, 0.16], abs=5e-4)

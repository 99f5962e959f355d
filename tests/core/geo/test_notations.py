import pytest
from hypothesis import given
from hypothesis import strategies as st

from qsarenv.core.geo.positions import notations, parse_position
from qsarenv.core.geo.projection import distance_between_m
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.position import Position


def test_a_point_on_a_central_meridian_and_the_equator():
    written = notations(Position(lat=0.000001, lon=9.000001))
    assert written["UTM"] == "32N 500000 0"
    assert written["Degrees and minutes"] == "N 0° 00.000' E 9° 00.000'"


@pytest.mark.parametrize(
    ("lat", "lon", "expected"),
    [(-33.5, -70.25, "S 33° 30.000' W 70° 15.000'"), (46.9999999, 9.01, "N 47° 00.000' E 9° 00.600'")],
)
def test_minutes_never_reach_sixty(lat, lon, expected):
    assert notations(Position(lat=lat, lon=lon))["Degrees and minutes"] == expected


def test_near_a_pole_there_is_no_grid():
    assert list(notations(Position(lat=85, lon=10))) == ["Degrees", "Degrees and minutes"]


@given(st.floats(-79, 83), st.floats(-179, 179))
def test_what_a_sheet_prints_can_be_typed_back_in(lat, lon):
    position = Position(lat=lat, lon=lon)
    for text in notations(position).values():
        assert distance_between_m(parse_position(text, SILENT), position) < 2, text

"""The sun's times, against a table that PyEphem made."""

import csv
from datetime import datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from qsarenv.core.flight.sun import describe_sun, sun_times
from qsarenv.core.values.position import Position

ROWS = list(csv.DictReader(Path(__file__).with_name("sun_times.csv").read_text().splitlines()[1:]))
NORTH = Position(lat=70, lon=19)


@pytest.mark.parametrize("hours_from_noon", [0, -11, 11])
def test_the_times_are_within_a_minute_of_another_librarys(hours_from_noon):
    assert len(ROWS) == 68
    for row in ROWS:
        noon = datetime.fromisoformat(row["noon"]).replace(tzinfo=timezone.utc)
        sun = sun_times(noon + timedelta(hours=hours_from_noon), Position(lat=float(row["lat"]), lon=float(row["lon"])))
        for name, side in (("dawn", -1), ("sunrise", -1), ("sunset", 1), ("dusk", 1)):
            moment = getattr(sun, name)
            assert (moment is None) == (row[name] == ""), (row, name)
            if moment is not None:
                expected = datetime.fromisoformat(f"{moment.date()}T{row[name]}+00:00")
                assert abs(((moment - expected).total_seconds() + 43_200) % 86_400 - 43_200) < 60, (row, name)
                assert 0 < side * (moment - noon) / timedelta(hours=1) < 12


@pytest.mark.parametrize(
    ("when", "words"),
    [
        ("2027-03-05 12:00", "Sunset 16:59, dusk 18:00"),
        ("2027-03-05 05:00", "Dawn 05:53, sunrise 06:54, sunset 16:59, dusk 18:00"),
        ("2027-03-05 20:00", "Sunset 16:59, dusk 18:00, next dawn 05:48"),
        ("2027-01-05 12:00", "The sun does not rise, dusk 14:12"),
        ("2027-05-05 12:00", "Sunset 22:34, it does not get dark"),
        ("2027-06-20 23:30", "The sun does not set"),
    ],
)
def test_the_words_at_70_north(when, words):
    moment = datetime.fromisoformat(when).replace(tzinfo=ZoneInfo("Europe/Oslo"))
    assert describe_sun(moment, NORTH) == f"{words} (Europe/Oslo)"


def test_the_polar_night():
    moment = datetime(2027, 12, 21, 12, tzinfo=timezone.utc)
    assert describe_sun(moment, Position(lat=78.2, lon=15.6)) == "The sun does not rise, it stays dark (UTC)"

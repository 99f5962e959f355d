"""Clock times and zones as people type them."""

import time
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

from qsarenv.core import InputError, Mission, score_paths
from qsarenv.core.values.clock_times import moment_text, stored_moment
from qsarenv.core.values.feedback import SILENT
from support import maps

EVENING = datetime(2027, 6, 21, 18, 30, tzinfo=timezone.utc)
LINE = [(maps.X, maps.Y), (maps.X + 200, maps.Y)]


@pytest.fixture
def computer_in(monkeypatch):
    if not hasattr(time, "tzset"):
        pytest.skip("The computer's zone cannot be set here.")

    def set_zone(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    yield set_zone
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("start", "zone", "shown"),
    [
        ("2027-06-21T20:30+02:00", None, "20:30"),
        ("2027-06-21T18:30:00.000Z", None, "18:30"),
        ("2027-06-21T18:30Z", "America/Denver", "12:30"),
        ("2027-06-21 20:30", "Europe/Andorra", "20:30"),
        (" 2027-6-21\u00a08:30 PM ", "europe/andorra", "20:30"),
        ("2027-06-21 14:30", "America/New York", "14:30"),
        ("2027-06-22 00:15", "+05:45", "00:15"),
        ("2027-06-21 12:30", "UTC\u22126", "12:30"),
        ("2027-06-21 18:30", "Etc/UTC", "18:30"),
        ("Europe/Elsewhere, 2027-06-21T20:30:00+02:00", None, "20:30"),
        (datetime(2027, 6, 21, 20, 30), "Europe/Andorra", "20:30"),
        (datetime(2027, 6, 21, 20, 30, tzinfo=ZoneInfo("Europe/Andorra")), None, "20:30"),
        (pd.Timestamp("2027-06-21 20:30", tz="Europe/Andorra"), None, "20:30"),
    ],
)
def test_a_start_is_an_instant_with_its_zone(start, zone, shown):
    moment = Mission(start=start, time_zone=zone).start
    assert (moment, f"{moment:%H:%M}") == (EVENING, shown)
    stored = stored_moment(moment_text(moment))
    assert (stored, stored.tzinfo) == (moment, moment.tzinfo)


def test_words_count_from_today_in_the_zone():
    zone = ZoneInfo("Pacific/Kiritimati")
    before = datetime.now(zone).replace(microsecond=0)
    now, today, yesterday = (
        Mission(start=each, time_zone=zone.key).start for each in ("Now", "9:05", "yesterday 9:05")
    )
    assert before <= now <= datetime.now(zone)
    assert before.date() <= today.date() <= datetime.now(zone).date()
    assert before.date() <= yesterday.date() + timedelta(days=1) <= datetime.now(zone).date()


@pytest.mark.parametrize(
    ("start", "zone", "parameter", "cause"),
    [
        ("2027-03-28 02:30", "Europe/Andorra", "start", "clocks change"),
        ("2027-10-31 02:30", "Europe/Andorra", "start", "clocks change"),
        ("06/07/2027 20:30", "UTC", "start", "not a time"),
        ("2027-06-21", "UTC", "start", "not a time"),
        ("2027-02-30 20:30", "UTC", "start", "not a time"),
        ("25:00", "UTC", "start", "not a time"),
        ("0027-06-21 20:30", "UTC", "start", "year"),
        (2030, "UTC", "start", "no time"),
        (pd.NaT, "UTC", "start", "no time"),
        ("20:30", "EST", "time_zone", "not known"),
        ("20:30", "Etc/GMT+2", "time_zone", "not known"),
        ("20:30", "America/Argentina", "time_zone", "not known"),
        (None, "Europe/Nowhere", "time_zone", "not known"),
    ],
)
def test_what_is_no_one_instant_is_refused(start, zone, parameter, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        Mission(start=start, time_zone=zone)
    assert refusal.value.parameter == parameter


def test_the_computers_zone_is_named_and_stored_as_an_offset(computer_in):
    computer_in("CET-1CEST,M3.5.0,M10.5.0/3")
    score = score_paths(maps.uniform(20), LINE, Mission(start="2027-06-21 20:30"), feedback=SILENT)
    assert "".join(score.describe()).count("(UTC+02:00, the computer's zone)") == 1
    assert score.paths()["start"][0] == "UTC+02:00, 2027-06-21T20:30:00+02:00"
    for changing in ("2027-03-28 02:30", "2027-10-31 02:30"):
        with pytest.raises(InputError, match="clocks change"):
            Mission(start=changing)


@pytest.mark.parametrize("zone", ["UTC0", "EST5EDT,M3.2.0,M11.1.0"])
def test_a_computers_zone_that_is_not_the_places_is_refused(computer_in, zone):
    computer_in(zone)
    with pytest.raises(InputError, match=r"names no time zone.* Give the time zone"):
        score_paths(maps.uniform(20), LINE, Mission(start="2027-06-21 20:30"))
    assert score_paths(maps.uniform(20), LINE, Mission(start="now"), feedback=SILENT).summary()["start"]

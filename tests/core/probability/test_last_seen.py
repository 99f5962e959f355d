"""The time missing, counted from a clock time."""

from datetime import datetime, timedelta, timezone

import numpy as np
import pytest

from qsarenv.core import InputError, Mission, load_scenario, save_scenario, score_paths, update_scenario
from qsarenv.core.files.rasters.probability_raster import record_of
from qsarenv.core.values.feedback import SILENT
from support.cases import build
from support.maps import X, Y

ZONE = "Europe/Vaduz"
LINE = [(X, Y), (X + 600, Y)]


@pytest.mark.parametrize(
    ("last_seen", "start", "zone", "hours"),
    [
        ("15:40", "2027-06-21 16:10", ZONE, 0.5),
        ("23:50", "2027-06-21T00:20+02:00", None, 0.5),
        ("2027-06-21T13:40Z", "2027-06-21T16:10+02:00", None, 0.5),
        ("2027-03-28 01:45", "2027-03-28 03:15", ZONE, 0.5),
    ],
)
def test_it_is_counted_to_the_start(last_seen, start, zone, hours):
    assert build(last_seen=last_seen, start=start, time_zone=zone).reach["hours"][0] == hours


def test_without_a_start_it_is_counted_to_now():
    assert 0.5 <= build(last_seen=datetime.now(timezone.utc) - timedelta(minutes=30)).case.hours_missing < 0.6


@pytest.mark.parametrize(
    ("known", "words"),
    [
        ({"last_seen": "2027-06-21 18:00"}, "not before the start"),
        ({"last_seen": "2026-06-21 15:00"}, "more than 1,000 h before"),
        ({"last_seen": "15:00", "hours_missing": 2}, "Leave one out"),
    ],
)
def test_a_time_that_cannot_be_is_refused(known, words):
    with pytest.raises(InputError, match=words):
        build(start="2027-06-21 16:10", time_zone=ZONE, **known)


@pytest.mark.parametrize("cut_at_reach", [False, True])
def test_an_update_counts_on(tmp_path, cut_at_reach):
    first = build(last_seen="15:40", start="2027-06-21 15:52", time_zone=ZONE, cut_at_reach=cut_at_reach)
    assert record_of(first)["format_version"] == 3
    save_scenario(first, tmp_path / "first", feedback=SILENT)
    first = load_scenario(tmp_path / "first", feedback=SILENT)
    assert first.case.last_seen.isoformat() == "2027-06-21T15:40:00+02:00"

    flown = score_paths(first, LINE, Mission(start="2027-06-21T13:55Z"), feedback=SILENT)
    searched = update_scenario(first, flown, feedback=SILENT)
    assert searched.reach["hours"][0] == pytest.approx((15 + flown.duration_min) / 60, abs=0.01)

    later = update_scenario(searched, mission=Mission(start="2027-06-21T16:10+02:00"), feedback=SILENT)
    save_scenario(later, tmp_path / "later", feedback=SILENT)
    later = load_scenario(tmp_path / "later", feedback=SILENT)
    assert (later.case.hours_missing, later.case.cut_at_reach, len(later.history.plans)) == (0.5, cut_at_reach, 1)
    assert later.reach.area[0] == pytest.approx(build(hours_missing=0.5).reach.area[0], rel=0.01)
    assert np.array_equal(later.probability, searched.probability) != cut_at_reach
    assert update_scenario(later, hours_missing=2, feedback=SILENT).case.last_seen is None


def test_one_that_is_given_with_flights_is_counted_to_their_end_in_their_zone():
    first = build()
    flown = score_paths(first, LINE, Mission(start="2027-06-21 16:00", time_zone=ZONE), feedback=SILENT)
    searched = update_scenario(first, flown, last_seen="15:40", feedback=SILENT)
    assert searched.case.hours_missing == pytest.approx((20 + flown.duration_min) / 60, abs=0.01)

"""The dock's start, time zone and time last seen. The clock stands at 12:00 UTC on the day of `support.light`."""

import os
import re
import time
from datetime import datetime, timedelta, timezone

import pytest

from support import call_out
from support.algorithms import column
from support.light import DUSK, SUNSET
from support.window import Window, dialog_values, named, sheets, wait_until

LOG = (
    "time,latitude,longitude,altitude_agl\n2027-01-15T12:00:00Z,47.105,9.578,60\n2027-01-15T12:01:00Z,47.11,9.578,60\n"
)
UNDATED_LOG = "time(millisecond),latitude,longitude,altitude_agl\n0,47.105,9.578,60\n60000,47.11,9.578,60\n"
SQUARE = "Expanding square"
NIGHT = datetime(2027, 1, 15, 21, tzinfo=timezone.utc)


@pytest.fixture
def drone(window, tmp_path):
    window.incident.change(
        aircraft="M3T", drones=1, battery_min=10.0, level_ground=True, missions_folder=str(tmp_path / "missions")
    )
    window.scored()
    return window


def choose_the_square(window):
    wait_until(lambda: SQUARE in window.rows())
    window.click_row(SQUARE)
    return window.incident.chosen().plan


def set_computer_to(zone):
    """The fixture `clock` sets it back."""
    os.environ["TZ"] = zone
    time.tzset()


def minutes_off(text, word, moment):
    """How far the clock time after a word is from a moment's."""
    hour, minute = map(int, re.search(rf"{word} (\d\d):(\d\d)", text).groups())
    return abs(60 * (hour - moment.hour) + minute - moment.minute)


@pytest.mark.planners("square")
def test_by_default_the_start_is_now_in_a_stated_zone_and_stays_as_the_clock_goes_on(drone, clock):
    plan, noon = choose_the_square(drone), clock.now
    assert plan.start == noon
    assert drone["start"].placeholderText() == "now: planned for 12:00"
    assert minutes_off(drone["sun"].text(), "Sunset", SUNSET.astimezone(timezone.utc)) <= 1
    assert "(UTC). For local times, give the time zone." in drone["sun"].text()
    clock.now += timedelta(minutes=5)
    drone.turn_to("Team")
    drone.settle()
    assert drone.incident.chosen().plan is plan
    overview, sheet = call_out.sheets_in(call_out.fly(drone))
    assert "Start at 12:00 on 2027-01-15" in overview and "12:00–12:0" in sheet and "on 2027-01-15" in sheet

    drone.press("start_now")
    drone.scored()
    assert drone.incident.chosen().plan.start == noon  # it is tasked
    drone.press("compare")
    assert choose_the_square(drone).start == noon + timedelta(minutes=5)


@pytest.mark.planners("square")
def test_a_typed_start_is_saved_with_its_zone_and_reaches_the_sheets_and_the_dialogs(drone, tmp_path):
    drone.type_in("start", "2027-01-15 15:30")
    drone.settle()
    assert "names no time zone" in drone["sun"].text() and "names no time zone" in drone.notices()
    assert drone.rows() == {}
    drone.type_in("time_zone", "Europe/Vaduz")
    drone.reopen(tmp_path / "project" / "search.qgz")
    assert (drone["start"].text(), drone["time_zone"].text()) == ("2027-01-15 15:30", "Europe/Vaduz")
    plan = choose_the_square(drone)
    assert plan.start == datetime(2027, 1, 15, 14, 30, tzinfo=timezone.utc)
    landing = f"15:{30 + round(plan.end_s / 60)}"
    assert f"15:30 to {landing}" in drone["details"].text()
    pages = call_out.sheets_in(call_out.fly(drone))
    drone.scored()
    for text in (*pages, drone["sun"].text(), drone["plan_summary"].toPlainText()):
        assert minutes_off(text, "Sunset", SUNSET) <= 1 and minutes_off(text, "dusk", DUSK) <= 1
        assert "(Europe/Vaduz)" in text
    assert all(f"15:30–{landing}" in page for page in pages)
    values = dialog_values(drone, "Plan", "Plan paths", ["START", "TIME_ZONE"])
    assert values == {"START": "2027-01-15 15:30", "TIME_ZONE": "Europe/Vaduz"}

    drone.type_in("time_zone", "UTC+2")
    drone.scored()
    assert drone["start"].text() == "2027-01-15 15:30"
    assert drone.incident.setup.mission.start == datetime(2027, 1, 15, 13, 30, tzinfo=timezone.utc)
    assert "is out of date" in drone["plan_summary"].toPlainText()


@pytest.mark.parametrize(("key", "text", "reason"), [("start", "soon", "is not a time"), ("time_zone", "CET", "known")])
def test_what_is_not_understood_is_named_and_never_planned_as_something_else(drone, key, text, reason):
    drone.type_in(key, text)
    drone.settle()
    assert reason in drone["sun"].text() and reason in drone.notices()
    assert (drone.incident.setup, drone[key].text()) == (None, text)


@pytest.mark.parametrize(("zone", "is_taken"), [("Europe/Zurich", True), ("America/Denver", False)])
def test_the_computers_zone_serves_only_where_it_can_be_the_places(drone, zone, is_taken):
    set_computer_to(zone)
    drone.type_in("start", "2027-01-15 15:30")
    drone.settle()
    if is_taken:
        assert drone.incident.setup.mission.start == datetime(2027, 1, 15, 14, 30, tzinfo=timezone.utc)
        assert drone["time_zone"].text()
    else:
        assert drone.incident.setup is None and "cannot be that of" in drone["sun"].text()


@pytest.mark.planners("optimised")
def test_the_sample_works_at_night(hold, clock, tmp_path):
    clock.now = NIGHT
    window = Window()
    window.incident.change(drones=1, battery_min=6.0, missions_folder=str(tmp_path))
    window.press("sample")
    wait_until(lambda: "optimised" in window.incident.plans or "Error" in window.notices())
    window.incident.choose("optimised")
    assert window.incident.chosen().score.probability > 0
    assert "next dawn" in call_out.sheets_in(call_out.fly(window))[0]


@pytest.mark.planners("square")
@pytest.mark.parametrize("log", [LOG, UNDATED_LOG], ids=["dated", "undated"])
def test_in_the_dark_a_colour_camera_gets_no_plan_and_no_credit_but_the_days_logs_count(drone, clock, tmp_path, log):
    clock.now = NIGHT
    drone.incident.change(camera="M3T-wide", launch="auto")
    drone.settle()
    assert drone["grounded"].isVisible() and "Choose the camera M3T-thermal" in drone["grounded"].text()
    assert (drone.incident.plans, drone.notices()) == ({}, "")
    drone.incident.change(launch="")
    drone.scored()
    drone.draw((300, 400))
    assert drone["found"].text() == "0.00%" and "in the dark" in drone["hint"].text()

    (tmp_path / "log.csv").write_text(log)
    call_out.drop_logs(drone, [tmp_path / "log.csv"])
    assert call_out.pos_so_far(drone) != "0.00%"
    drone.incident.change(camera=None)
    choose_the_square(drone)
    assert not drone["grounded"].isVisible()


@pytest.mark.planners("square")
def test_a_plan_that_is_handed_out_late_has_the_times_of_then_and_keeps_them(drone, clock, tmp_path):
    drone.incident.change(camera="M3T-wide")
    choose_the_square(drone)
    clock.now = DUSK - timedelta(minutes=3)
    drone.press("fly")
    assert "would fly in the dark" in drone.notices() and drone.panel.fly.folder is None

    clock.now = datetime(2027, 1, 15, 14, tzinfo=timezone.utc)
    assert "14:00–14:0" in call_out.sheets_in(call_out.fly(drone))[1]
    drone.scored()
    by_day = drone.incident.chosen().score.probability
    clock.now = NIGHT
    drone.reopen(tmp_path / "project" / "search.qgz")
    assert "T14:00" in column(named(f"{SQUARE} (tasked)"), "start")[0]
    assert not drone.incident.chosen().is_out_of_date
    drone.from_menu("add_logs", "flown as planned")
    wait_until(lambda: drone.incident.state.logs)
    assert call_out.pos_so_far(drone) == f"{by_day:.2%}" != "0.00%"


def test_the_hours_are_counted_from_the_time_last_seen_to_each_periods_start(clock, tmp_path):
    def case():
        call_out.shows_the_case(window)
        return window.incident.scenario.case

    window = Window()
    window.press("sample")
    call_out.shows_the_case(window)
    window.type_in("last_seen", "15:30")
    assert "names no time zone" in window["last_seen_note"].text()
    window.type_in("case_time_zone", "Europe/Vaduz")
    assert (window["last_seen"].text(), window["hours_missing"].value()) == ("2027-01-14 15:30", 21.5)
    assert (case().hours_missing, case().last_seen) == (21.5, datetime(2027, 1, 14, 14, 30, tzinfo=timezone.utc))
    window.type_in("start", "2027-01-14 12:00")
    assert "not before the start" in window["last_seen_note"].text()
    window.type_in("start", "2027-01-14 18:00")
    assert case().hours_missing == 2.5

    (tmp_path / "log.csv").write_text(LOG)
    call_out.drop_logs(window, [tmp_path / "log.csv"])
    call_out.start_next_period(window)
    assert (window["start"].text(), case().hours_missing) == ("", 21.5)
    window.type_in("hours_missing", "4")
    assert (window["last_seen"].text(), case().hours_missing, case().last_seen) == ("", 4, None)


def test_the_sheets_give_a_team_on_foot_the_nights_sweep_width(drone, clock):
    clock.now = NIGHT
    drone.pick("aircraft", "Team on foot")
    drone.scored()
    drone.draw((480, 0))  # 10 minutes at 0.8 m/s
    layout = sheets(drone)
    for name in ("plan", "flight 1"):
        assert "For 10 min it is dark, and the sweep width is 22 m." in layout.itemById(name).text()

from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qsarenv.core import InputError
from support.log import Log
from support.log_files import LOGS, layer_of, northward, numbers


def clock_log(folder, heading, start, name="log.csv"):
    return northward(folder, heading, [f"{start}:0{n}" for n in range(3)], name)


@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%y", "%m/%d/%Y", "%d-%b-%Y", "%B %d, %Y"]),
    st.sampled_from([" %H:%M:%S", ", %I:%M:%S %p", " %H:%M:%S,000", " %H:%M:%S UTC", " %I:%M:%S.00%p"]),
)
def test_a_date_reads_back_as_it_was_written(tmp_path, moment, day, time):
    order = "month-first" if day.startswith("%m") else "day-first"
    cells = [f'"{each.strftime(day + time)}"' for each in (moment, moment + timedelta(seconds=1))]
    layer = layer_of(northward(tmp_path, "datetime(utc)", cells), date_order=order)
    assert layer["start_time"][0] == f"{moment:%Y-%m-%dT%H:%M:%SZ}"


@pytest.mark.parametrize(
    ("heading", "offset_h", "starts_min", "said"),
    [
        ("datetime(local)", None, [0, 0], "“b.csv” are a local clock's"),
        ("datetime(local)", 2, [0, 5], None),
        ("datetime(local)", 5.5, [205, 0], None),
        ("datetime", None, [0, 125], "“b.csv” name no time zone"),
        ("datetime", 2, [0, 5], None),
        ("datetime(utc)", 2, [0, 125], None),
    ],
)
def test_a_local_clock_beside_utc_is_set_or_asked_about(tmp_path, heading, offset_h, starts_min, said):
    log = Log()
    in_utc = clock_log(tmp_path, "datetime(utc)", "2025-06-30 12:00", "a.csv")
    other = clock_log(tmp_path, heading, "2025-06-30 14:05", "b.csv")
    layer = layer_of(in_utc, other, feedback=log.feedback, utc_offset_h=offset_h)
    assert list(layer["start_min"]) == starts_min
    assert log.warned(said) and log.warned("utc_offset_h") if said else not log.warnings


def test_local_clocks_alone_need_no_question_and_claim_no_utc(tmp_path):
    log = Log()
    files = [clock_log(tmp_path, "datetime(local)", f"2025-06-30 14:0{n}", f"{n}.csv") for n in (0, 7)]
    layer = layer_of(*files, feedback=log.feedback)
    assert (list(layer["start_min"]), layer["start_time"][0], log.warnings) == ([0, 7], "2025-06-30T14:00:00", [])


@pytest.mark.parametrize("day", ["2025-06-30T", "30.06.2025 "])
def test_a_zone_in_the_cells_counts_before_the_heading(tmp_path, day):
    file = northward(tmp_path, "time(local)", [f"{day}08:00:0{n}-04:00" for n in range(3)])
    assert layer_of(file, utc_offset_h=2)["start_time"][0] == "2025-06-30T12:00:00Z"


@pytest.mark.parametrize(
    ("day", "order", "read", "said"),
    [
        ("06/07/2025", None, "2025-07-06", "read as 6 July, but day and month could be the other way round"),
        ("06/07/2025", "month-first", "2025-06-07", None),
        ("06/07/2025", "day-first", "2025-07-06", None),
        ("06.07.2025", None, "2025-07-06", None),
        ("07/07/2025", None, "2025-07-07", None),
        ("6/14/25", None, "2025-06-14", None),
        ("14/06/2025", "month-first", "2025-06-14", "cannot be month-first"),
    ],
)
def test_day_and_month_are_told_apart_or_asked_about(tmp_path, day, order, read, said):
    log = Log()
    file = clock_log(tmp_path, "datetime(utc)", f"{day} 12:00")
    assert layer_of(file, feedback=log.feedback, date_order=order)["start_time"][0][:10] == read
    assert log.warned(said) if said else not log.warnings


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("datetime", ["06/07/2025 23:59:59", "06/08/2025 00:00:01"]),
        ("CUSTOM.date [local],CUSTOM.updateTime [local]", ["6/7/2025,11:59:59 PM", "6/8/2025,12:00:01 AM"]),
        ("CUSTOM.updateTime", ["2025/06/07 23:59:59.000", "2025/06/08 00:00:01.000"]),
        ("date,time", ["45815,23:59:59", "45816,00:00:01"]),
        ("date,time", ["2025-06-07 00:00:00,23:59:59", "2025-06-08 00:00:00,00:00:01"]),
        ("date", ["2025-06-07 23:59:59", "2025-06-08 00:00:01"]),
        ("timestamp", ["45815.99998843", "45816.00001157"]),
        *[("timestamp", [1749340799 * 1000**power, 1749340801 * 1000**power]) for power in range(4)],
    ],
)
def test_two_seconds_over_midnight(tmp_path, headings, cells):
    log = Log()
    row = layer_of(northward(tmp_path, headings, cells), feedback=log.feedback).iloc[0]
    assert (row["start_time"][:19], log.warnings) == ("2025-06-07T23:59:59", [])
    assert numbers(row["times_s"]) == pytest.approx([0, 2], abs=2e-3)


def test_an_app_that_writes_the_month_first_needs_no_question(tmp_path):
    log = Log()
    file = clock_log(tmp_path, "CUSTOM.date [local],CUSTOM.updateTime [local]", "6/7/2025,13:00")
    assert (layer_of(file, feedback=log.feedback)["start_time"][0], log.warnings) == ("2025-06-07T13:00:00", [])


@pytest.mark.parametrize(
    ("heading", "first", "step", "step_m", "step_s", "unit"),
    [
        ("timestamp", 0, 60_000, 556, 60, "milliseconds"),
        ("timestamp", 500, 100, 1, 0.1, "milliseconds"),
        ("timestamp", 150e6, 1e6, 10, 1, "microseconds"),
        ("timestamp", 1.7e9, 2e5, 2, 0.2, "microseconds"),  # 28 minutes after boot, and no time since 1970
        ("time", 0, 600, 500, 600, None),  # a walker's beacon
        ("time", 0, 1, 0.01, 1, None),  # hovering
        ("time(s)", 0, 60_000, 556, 60_000, None),
        ("TimeUS", 150e6, 1e6, 10, 1, None),
    ],
)
def test_a_counters_unit_is_named_or_told_by_the_speed(tmp_path, heading, first, step, step_m, step_s, unit):
    log = Log()
    file = northward(tmp_path, heading, [int(first + n * step) for n in range(4)], step_m=step_m)
    layer = layer_of(file, feedback=log.feedback, clean=False)
    assert numbers(layer["times_s"][0]) == pytest.approx([n * step_s for n in range(4)])
    assert layer["start_time"].isna().all()
    assert log.warned(f"read as {unit}") if unit else not log.warnings


def test_a_counter_makes_a_clock_of_whole_minutes_finer(tmp_path):
    cells = [f"6/14/2025 13:{20 + n // 6},{n * 10}" for n in range(12)]
    layer = layer_of(northward(tmp_path, "datetime(utc),Elapsed Time (sec)", cells))
    assert list(numbers(layer["times_s"][0])) == list(range(0, 120, 10))


def test_times_that_cannot_be_read_are_named(tmp_path):
    with pytest.raises(InputError, match=r"The times under “time” in “log\.csv” cannot be read"):
        layer_of(northward(tmp_path, "time", ["20:00.0", "20:01.0"]))


@pytest.mark.parametrize("given", [{"utc_offset_h": 120}, {"utc_offset_h": float("nan")}, {"date_order": "dmy"}])
def test_a_clock_that_cannot_be_names_its_parameter(given):
    with pytest.raises(InputError) as refusal:
        layer_of(LOGS / "same-flight.gpx", **given)
    assert refusal.value.parameter in given

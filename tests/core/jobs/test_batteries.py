"""A battery's minutes are learnt from logs whose true minutes are known."""

import csv
import json
import struct

import numpy as np
import pytest

from qsarenv.core import SAMPLE_ELEVATION, InputError, Mission, SearchError, fit_battery, read_aircraft, read_flights
from qsarenv.core.values.feedback import SILENT
from support.drained_logs import HEADINGS, SORTIE, flown, logged

NO_SEA = HEADINGS.replace("altitude_above_seaLevel(m)", "x")
DATED_S = 1_749_907_200


@pytest.fixture
def fit(tmp_path, log):
    """Fits a table of each of the flights."""

    def run(*flights, headings=HEADINGS, gauge=np.ceil, **options):
        files = [logged(tmp_path / f"{at}.csv", rows, headings, gauge) for at, rows in enumerate(flights)]
        return fit_battery(files, feedback=log.feedback, **options)

    return run


def about(minutes):
    return pytest.approx(minutes, rel=0.01)


@pytest.mark.parametrize(
    ("stages", "ground_m"),
    [
        (SORTIE, 0),
        (SORTIE, 3000),
        (((20, 0, 4), (150, 20, 0), (150, -20, 0), (40, 0, -2)), 500),
    ],
)
def test_thin_air_and_speed_are_allowed_for(fit, log, stages, ground_m):
    assert fit(flown(28, stages, ground_m)).battery_min == about(28)
    assert not log.warnings


def test_climbs_are_allowed_for_and_smoothing_errs_low(fit):
    """Without the climbs it would be 9% less. Smoothing takes about 20 m off each swing of 200 m."""
    assert 28 * 0.985 < fit(flown(28, ((10, 0, 4), *[(50, 5, 4), (50, -5, -4)] * 4))).battery_min <= 28


def test_the_wind_tells_the_airspeed(fit):
    rows = flown(28, ((20, 0, 4), (400, -12, 0)), west_wind_mps=8)
    assert fit(rows, wind_mps=8, wind_from_deg=270).battery_min == about(28)
    assert fit(rows).battery_min == about(28 / 1.6)
    with pytest.raises(InputError, match="wind"):
        fit(rows, wind_mps=8)


def test_noise_and_glitches_add_no_minutes(fit):
    rng = np.random.default_rng(0)
    rows = flown(28)
    rows[:, 3:5] += rng.normal(0, 1.5, (len(rows), 1))
    rows[:, 1:3] += rng.normal(0, 1e-5, (len(rows), 2))
    rows[:, 5] = np.minimum(rows[:, 5] + rng.uniform(-0.7, 0.7, len(rows)), 100)
    rows[[100, 200, 300, 400], 5] = (-1, 0, 255, 12)
    rows[250, 1] += 0.01
    assert fit(rows).battery_min == pytest.approx(28, rel=0.02)


def test_a_coarse_gauge_in_a_thinned_log(fit):
    """The fixes are 10 s apart, which is 2% of the time between the gauge's first fall and its last."""
    assert fit(flown(28)[::10], gauge=lambda left: 5 * np.ceil(left / 5)).battery_min == pytest.approx(28, rel=0.02)


@pytest.mark.parametrize("second_start_s", [0, 620, 2000])
def test_a_swap_of_batteries_parts_two_flights(fit, second_start_s):
    result = fit(np.vstack([flown(24), flown(30, percent=95, start_s=second_start_s)]))
    assert (result.lowest_min, result.highest_min) == about((24, 30))
    assert result.battery_min == about(2 / (1 / 24 + 1 / 30))


@pytest.mark.parametrize("landing_m", [0, -40])
def test_a_wait_on_the_ground_does_not_count(fit, landing_m):
    rows = flown(28, (*SORTIE, (900, 0, 0), *SORTIE))
    rows[590:1550, 3:5] += landing_m
    assert fit(rows).battery_min == about(28)


def test_a_flight_counts_once(fit):
    first, second = flown(24, start_s=DATED_S), flown(30, start_s=DATED_S + 4000)
    beside = flown(30, start_s=DATED_S, north_m=50)
    result = fit(first[:400], first, first[::2] + np.array([7200, 0, 0, 0, 0, 0]), second, beside)
    assert [flight["battery_min"] for flight in result.flights] == about([24, 30, 30])
    assert len(fit(flown(24), flown(24)[::2], flown(30)).flights) == 2


def test_without_a_height_the_figure_errs_low_and_says_so(fit, log):
    assert fit(flown(28), headings=NO_SEA, launch_height_m=1300).battery_min == about(28)
    assert fit(flown(28), headings=NO_SEA, elevation=SAMPLE_ELEVATION).battery_min == about(28)
    assert not log.warned("sea level")
    assert fit(flown(28), flown(28, percent=70), headings=NO_SEA).battery_min == about(28 / 1.065)
    assert sum("sea level is assumed" in warning for warning in log.warnings) == 1


@pytest.mark.parametrize("heights", ["x,amsl", "agl,amsl"])
def test_other_heights_serve_too(fit, heights):
    assert fit(flown(28), headings=f"time(s),lat,lon,{heights},battery_percent").battery_min == about(28)


@pytest.mark.parametrize(
    ("heading", "gauge"),
    [
        ("remainPowerPercent", np.ceil),
        ("BATTERY.chargeLevel [%]", np.floor),
        ("Aircraft Battery Power (%)", round),
        ("battery0.percentRemaining", float),
        ("Battery (%)", lambda left: f"{left:.0f}%"),
        ("battery_remaining", lambda left: round(left / 100, 3)),
        ("RC.batteryLevel,battery_percent", lambda left: f"{left / 2:.0f},{left:.0f}"),
    ],
)
def test_the_apps_columns_are_read(fit, heading, gauge):
    assert fit(flown(28), headings=HEADINGS.replace("battery_percent", heading), gauge=gauge).battery_min == about(28)


@pytest.mark.parametrize(
    ("heading", "gauge"),
    [
        ("battery", lambda left: left / 2),
        ("Battery (V)", lambda left: left / 2),
        ("rc_battery_percent", round),
        ("battery_percent", lambda _: -1),
        ("battery_percent", lambda _: 100),
    ],
)
def test_what_is_no_percentage_of_the_aircraft_is_refused(fit, heading, gauge):
    with pytest.raises(InputError, match=r"no battery percentage that changes in “0\.csv”"):
        fit(flown(28), headings=HEADINGS.replace("battery_percent", heading), gauge=gauge)


def test_two_columns_of_one_name_do_not_stop_an_import(tmp_path):
    headings = HEADINGS.replace("battery_percent", "Battery,Battery (%)")
    file = logged(tmp_path / "log.csv", flown(28), headings, lambda left: f"{left / 2},{left}")
    assert read_flights(file, feedback=SILENT)["length_km"].sum() == about(4)
    with pytest.raises(InputError, match="no battery percentage"):
        fit_battery(file)


def test_logs_that_give_no_one_figure_are_refused(fit, log):
    with pytest.raises(InputError, match="too short"):
        fit(flown(28)[:120])
    with pytest.raises(InputError, match="too short"):
        fit(flown(1, ((600, 0, 0),)))
    with pytest.raises(InputError, match="No one figure fits both"):
        fit(flown(20), flown(40, percent=80))
    with pytest.raises(InputError, match="no multicopter's"):
        fit(flown(300, ((20, 0, 4), (2500, 0, 0))))
    with pytest.raises(InputError, match="several types of aircraft: “M30”, “M3T”"):
        fit(
            flown(28),
            flown(28, percent=60),
            headings=f"{HEADINGS},Dronetype",
            gauge=lambda left: f"{left},{'M30' if left > 60 else 'M3T'}",
        )
    assert len(fit(flown(28), flown(28)[:60]).flights) == 1
    assert log.warned("no flight that is long enough in “1.csv”")


def tlog(rows, kind):
    from pymavlink.dialects.v20.ardupilotmega import MAVLink

    link = MAVLink(None, 1)
    data = b""
    for time_s, lat, lon, up_m, sea_m, left in rows:
        messages = [
            link.sys_status_encode(0, 0, 0, 0, 0, 0, round(left) if kind == "status" else -1, 0, 0, 0, 0, 0, 0),
            link.battery_status_encode(0, 0, 0, 0, [0] * 10, 0, 0, 0, -1 if kind == "status" else round(left)),
            link.battery_status_encode(1, 0, 0, 0, [0] * 10, 0, 0, 0, 50),
            link.global_position_int_encode(
                0, *map(round, (lat * 1e7, lon * 1e7, sea_m * 1e3, up_m * 1e3)), 0, 0, 0, 0
            ),
        ]
        data += b"".join(struct.pack(">Q", (DATED_S + int(time_s)) * 10**6) + each.pack(link) for each in messages)
    return data


def dataflash(rows):
    data = b""
    for number, *texts in (
        (130, "POS", "QLLff", "TimeUS,Lat,Lng,Alt,RelHomeAlt"),
        (131, "BAT", "QBB", "TimeUS,Inst,RemPct"),
    ):
        length = 3 + struct.calcsize("<" + texts[1])
        data += b"\xa3\x95\x80" + struct.pack("BB4s16s64s", number, length, *map(str.encode, texts))
    for time_s, lat, lon, up_m, sea_m, left in rows:
        time_us = int(time_s + 1) * 10**6
        data += b"".join(
            b"\xa3\x95" + struct.pack("<BQBB", 131, time_us, *each) for each in ((0, round(left)), (1, 50))
        )
        data += b"\xa3\x95" + struct.pack("<BQiiff", 130, time_us, round(lat * 1e7), round(lon * 1e7), sea_m, up_m)
    return data


def ulog(rows):
    def message(kind, body):
        return struct.pack("<Hc", len(body), kind) + body

    topics = {"vehicle_global_position": "double lat;double lon;float alt;", "battery_status": "float remaining;"}
    data = b"ULog\x01\x12\x35\x01" + bytes(8)
    data += b"".join(message(b"F", f"{name}:uint64_t timestamp;{each}".encode()) for name, each in topics.items())
    data += b"".join(message(b"A", struct.pack("<BH", 0, at) + name.encode()) for at, name in enumerate(topics))
    for time_s, lat, lon, _, sea_m, left in rows:
        data += message(b"D", struct.pack("<HQf", 1, int(time_s + 1) * 10**6, left / 100))
        data += message(b"D", struct.pack("<HQddf", 0, int(time_s + 1) * 10**6, lat, lon, sea_m))
    return data


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.bin", dataflash),
        ("a.ulg", ulog),
        ("a.tlog", lambda rows: tlog(rows, "status")),
        ("b.tlog", lambda rows: tlog(rows, "batteries")),
    ],
)
def test_autopilots_logs_keep_their_battery(tmp_path, name, write):
    (tmp_path / name).write_bytes(write(flown(28)))
    assert fit_battery(tmp_path / name).battery_min == about(28)


def test_the_command_writes_a_row_that_plans_use(qsarenv, tmp_path):
    file, table = logged(tmp_path / "log.csv", flown(22)), tmp_path / "ours.csv"
    assert "--aircraft" in qsarenv("battery", file, "--out", table, status=1)
    said = qsarenv("battery", file, "--aircraft", "M30T", "--name", "=Ours", "--out", table)
    ours = read_aircraft(table)
    assert f"write {ours.battery_min:g} under battery_min" in said
    assert (ours.name, ours.climb_mps, ours.camera, ours.wind_rating_mps) == ("=Ours", 6, "M30T-thermal", 12)
    assert "log.csv" in ours.source
    assert "'=Ours" in table.read_text(encoding="utf-8")
    assert Mission(aircraft=ours, reserve_percent=0).usable_s(0) == about(22 * 60)

    logged(file, flown(20))
    qsarenv("battery", file, "--aircraft", table, "--out", table)
    assert read_aircraft(table).battery_min == about(20)


def test_a_table_keeps_all_that_it_held(fit, tmp_path):
    table = tmp_path / "ours.csv"
    held = [
        ["Our fleet"],
        ["Name", "climb_mps", "descent_mps", "Notes"],
        ["Bär", "3,5", "2", "a; b"],
        ["M3T", "4", "3"],
    ]
    with table.open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows(held)
    fit(flown(22), aircraft="M3T").save(table)
    fit(flown(26), aircraft="M30T").save(table)
    lines = list(csv.reader(table.read_text(encoding="utf-8-sig").splitlines(), delimiter=";"))
    assert [line[: len(old)] for line, old in zip(lines, held, strict=False)] == held
    minutes = [read_aircraft(table, name, SILENT).battery_min for name in ("Bär", "M3T", "M30T")]
    assert minutes == [None, about(22), about(26)]

    with pytest.raises(SearchError, match="no table of aircraft"):
        fit(flown(22), aircraft="M3T").save(tmp_path / "0.csv")
    assert (tmp_path / "0.csv").read_text(encoding="utf-8").startswith(HEADINGS)


def test_real_flights_of_an_m350(qsarenv, shared_data):
    result = json.loads(qsarenv("battery", *sorted((shared_data / "battery").glob("*.csv")), "--json"))
    assert 38 <= result["battery_min"] <= 42
    assert result["lowest_min"] < result["battery_min"] < result["highest_min"]
    assert len(result["flights"]) == 3

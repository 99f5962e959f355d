import sys
from dataclasses import replace

import numpy as np
import pytest

from qsarenv.core import InputError
from qsarenv.core.logs import reading
from qsarenv.core.values.errors import CancelledError, MissingPackageError
from qsarenv.core.values.feedback import SILENT
from support import autopilots
from support.autopilots import quaternion
from support.log import Log
from support.log_files import layer_of, written

LOGS = {
    "a.bin": autopilots.dataflash,
    "a.log": autopilots.dataflash_text,
    "a.tlog": autopilots.tlog,
    "a.ulg": autopilots.ulog,
    "a.fit": autopilots.fit,
}


def imported(tmp_path, data, feedback=SILENT, name="log"):
    return layer_of(written(tmp_path, data, name), feedback=feedback)


def numbers(text):
    return pytest.approx([float(word) for word in text.split()], abs=0.05)


def check_track(row, height_m):
    assert (row["start_time"], row["times_s"]) == ("2025-06-14T13:20:00Z", "0 1 2 3 4")
    assert row.geometry.geoms[0].coords[-1] == pytest.approx((9.58, 47.1104, height_m), abs=1e-7)
    assert row["height_reference"] == ("take-off" if height_m == 40 else "sea level")


@pytest.mark.parametrize("name", ["a.bin", "a.log", "a.tlog", "a.ulg"])
def test_an_autopilot_gives_its_track_its_home_and_its_camera(tmp_path, name, capfd):
    log = Log()
    row = imported(tmp_path, LOGS[name](), log.feedback).iloc[0]
    check_track(row, 40)
    assert (row["home_lon"], row["home_lat"], row["home_m"]) == pytest.approx((9.58, 47.1, 1300))
    assert (numbers(row["pitch_deg"]), numbers(row["yaw_deg"])) == ([-60] * 5, [10] * 5)
    assert (log.warnings, capfd.readouterr(), len(list(tmp_path.iterdir()))) == ([], ("", ""), 1)


def test_without_an_estimate_the_first_receiver_s_fixes_count(tmp_path):
    row = imported(tmp_path, autopilots.dataflash(["GPS", "ATT"])).iloc[0]
    check_track(row, 1340)
    assert numbers(row["yaw_deg"]) == [350] * 5
    check_track(imported(tmp_path, autopilots.ulog(without="vehicle_global_position")).iloc[0], 40)
    with pytest.raises(InputError, match="an ArduPilot log without any position"):
        imported(tmp_path, autopilots.dataflash(["ATT"]))


@pytest.mark.parametrize(
    ("flags", "pitch_deg", "yaw_deg"), [(0, -60, 10), (16, -60, 20), (16 + 32, -60, 10), (64, -60, 20), (0, -90, 10)]
)
def test_a_gimbal_s_yaw_counts_from_where_its_flags_say(tmp_path, flags, pitch_deg, yaw_deg):
    def gimbal(link):
        return link.gimbal_device_attitude_status_encode(0, 0, 0, flags, quaternion(20, pitch_deg), 0, 0, 0, 0)

    row = imported(tmp_path, autopilots.tlog(gimbal=gimbal)).iloc[0]
    assert (numbers(row["pitch_deg"]), numbers(row["yaw_deg"])) == ([pitch_deg] * 5, [yaw_deg] * 5)


def test_each_vehicle_of_a_ground_station_is_a_path(tmp_path):
    layer = imported(tmp_path, autopilots.tlog(systems=(1, 2)))
    assert list(layer["name"]) == ["vehicle 1", "vehicle 2"]
    assert list(layer.bounds["minx"]) == list(layer.bounds["maxx"]) == [9.58, 9.59]


def test_a_log_with_two_take_off_points_keeps_its_heights_above_the_sea(tmp_path):
    row = imported(tmp_path, autopilots.tlog(homes_m=(1300, 1300, 1400, 1400, 1400))).iloc[0]
    check_track(row, 1440)
    assert "home_m" not in row


def test_garmin_s_pauses_are_gaps_and_its_courses_are_plans(tmp_path):
    check_track(imported(tmp_path, autopilots.fit()).iloc[0], 1340)
    assert imported(tmp_path, autopilots.fit(stop_after=1))["length_km"][0] == pytest.approx(0.03335, abs=5e-5)
    course = imported(tmp_path, autopilots.fit(file_type=6)).iloc[0]
    assert (course["kind"], course["times_s"]) == ("plan", "")


@pytest.mark.parametrize("name", ["a.bin", "a.tlog", "a.ulg", "a.fit"])
def test_damage_gets_a_warning_and_what_can_be_read_stands(tmp_path, name, capfd):
    data = LOGS[name]() + (bytes(600) if name == "a.bin" else b"")
    at = len(LOGS[name]()) * 7 // 8
    log = Log()
    layer = imported(tmp_path, data[:at] + b"\xee" * 60 + data[at:], log.feedback)
    assert layer.geometry[0].geoms[0].coords[2][:2] == pytest.approx((9.58, 47.1102))
    assert log.warned("is damaged")
    assert capfd.readouterr() == ("", "")


def test_a_message_of_no_length_does_not_hang(tmp_path):
    data = bytearray(autopilots.dataflash())
    data[4] = 0
    with pytest.raises(InputError, match="ArduPilot log"):
        imported(tmp_path, bytes(data[: 5 * 89]) + b"\xa3\x95\x82" * 50)


@pytest.mark.parametrize("name", LOGS)
def test_a_mutated_log_is_read_or_refused_in_silence(tmp_path, name, capfd):
    rng = np.random.default_rng(1)
    outcomes = []
    for _ in range(15):
        data = np.frombuffer(LOGS[name](), np.uint8).copy()
        data[rng.integers(16, len(data), 3)] = rng.integers(0, 256, 3)
        try:
            outcomes.append(len(imported(tmp_path, data.tobytes())))
        except InputError:
            outcomes.append(0)
    assert any(outcomes)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["a.tlog", "a.fit"])
def test_cancelling_is_not_taken_for_damage(tmp_path, name):
    with pytest.raises(CancelledError):
        reading.read_flights(written(tmp_path, LOGS[name](), name), replace(SILENT, is_cancelled=lambda: True))


@pytest.mark.parametrize(
    ("name", "module", "words"),
    [
        ("a.bin", "pymavlink.DFReader", "ArduPilot log.*package pymavlink.*Mission Planner"),
        ("a.tlog", "pymavlink.mavutil", "telemetry log.*package pymavlink.*Mission Planner"),
        ("a.ulg", "pyulog.core", "PX4 log.*package pyulog.*Flight Review"),
        ("a.fit", "fitdecode", "Garmin FIT.*package fitdecode.*GPX"),
    ],
)
def test_a_missing_package_is_named_with_a_way_round_it(tmp_path, monkeypatch, name, module, words):
    data = LOGS[name]()
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingPackageError, match=words):
        imported(tmp_path, data)


def test_a_log_has_a_limit_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_AUTOPILOT_LOG_BYTES", 100)
    with pytest.raises(InputError, match="larger than the limit"):
        imported(tmp_path, autopilots.ulog())


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("DJIFlightRecord.txt", b"\x10\x27\0\0\0\0\0\0\x90\x01\x0e" + bytes(99), "DJI's own flight record.*Airdata"),
        ("FLY001.DAT", b"\xc5\x01" + bytes(14) + b"BUILD Jun", "DJI aircraft's own log"),
        ("flight.json", b'{"details_headers": ["time"], "details_data": []}', "Parrot"),
        ("DJI_0001.MP4", b"\0\0\0\x1cftypisom", r"a video.*\.srt"),
        ("IMG_1.HEIC", b"\0\0\0\x1cftypheic", "HEIF picture.*JPEG"),
        ("DJI_0001.DNG", b"II*\0\x08\0\0\0", "raw photo"),
        ("tasking.pdf", b"%PDF-1.4\n%\xe2\xe3\n", "a PDF. Import the log"),
        ("walk.tcx", b'<?xml version="1.0"?>\n<TrainingCenterDatabase/>', "TCX.*GPSBabel"),
        ("gps.txt", b"$GPGGA,132000,4706.6,N", "NMEA"),
    ],
)
def test_a_format_that_is_not_read_is_named(tmp_path, name, data, words):
    with pytest.raises(InputError, match=words):
        imported(tmp_path, data, name=name)
    assert reading.is_flight_file(tmp_path / name)


@pytest.mark.parametrize("name", ["mavlink.tlog", "ardupilot.bin", "ardupilot.log", "px4.ulg", "garmin.fit"])
def test_the_sample_logs(shared_data, name):
    layer = layer_of(shared_data / "logs" / name)
    assert layer.count_coordinates().tolist() == [87]
    assert (layer["length_km"][0], layer["flight_min"][0] * 60) == pytest.approx((0.860, 86), abs=1e-4)

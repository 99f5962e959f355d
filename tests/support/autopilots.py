"""Small logs of autopilots and of Garmin's.

Each goes north from 47.11 N 9.58 E by 0.0001° a second, for 4 s from 2025-06-14 13:20:00 UTC, at 40 m above a home
at 1,300 m. The aircraft heads 350°, and the gimbal looks 20° to the right of that and 60° down.
"""

import struct

from scipy.spatial.transform import Rotation

START_S = 1_749_907_200
SECONDS = range(5)


def latitude(second):
    return 47.11 + second * 1e-4


def quaternion(yaw_deg, pitch_deg=0):
    x, y, z, w = Rotation.from_euler("ZYX", [yaw_deg, pitch_deg, 0], degrees=True).as_quat()
    return [w, x, y, z]


_DATAFLASH = {
    "GPS": ("QBBIHLLf", "TimeUS,I,Status,GMS,GWk,Lat,Lng,Alt"),
    "POS": ("QLLff", "TimeUS,Lat,Lng,Alt,RelHomeAlt"),
    "ATT": ("Qf", "TimeUS,Yaw"),
    "MNT": ("QBfff", "TimeUS,I,Pitch,YawB,YawE"),
    "ORGN": ("QBLL", "TimeUS,Type,Lat,Lng"),
}


def _dataflash_messages(kinds):
    messages = [("ORGN", 0, 0, 47.0, 9.0), ("ORGN", 0, 1, 47.1, 9.58), ("GPS", 1, 0, 1, 0, 0, 47.1, 9.58, 0)]
    for second in SECONDS:
        time_us = (150 + second) * 10**6
        week_ms = 566_418_000 + 1000 * second
        messages += [
            ("GPS", time_us, 0, 3, week_ms, 2370, latitude(second), 9.58, 1340),
            ("GPS", time_us, 1, 3, week_ms, 2370, latitude(second), 9.5801, 1340),
            ("ATT", time_us, 350),
            ("MNT", time_us, 0, -60, 20, float("nan")),
            ("POS", time_us, latitude(second), 9.58, 1340, 40),
        ]
    return [message for message in messages if message[0] in kinds]


def dataflash(kinds=tuple(_DATAFLASH)):
    data = b""
    for number, (kind, (types, fields)) in enumerate(_DATAFLASH.items(), start=130):
        length = 3 + struct.calcsize("<" + types)
        data += b"\xa3\x95\x80" + struct.pack("BB4s16s64s", number, length, *map(str.encode, (kind, types, fields)))
    for kind, *values in _dataflash_messages(kinds):
        types = _DATAFLASH[kind][0]
        stored = [round(value * 1e7) if type_ == "L" else value for type_, value in zip(types, values, strict=True)]
        data += b"\xa3\x95" + struct.pack("<B" + types.replace("L", "i"), 130 + list(_DATAFLASH).index(kind), *stored)
    return data


def dataflash_text():
    lines = ["FMT, 128, 89, FMT, BBnNZ, Type,Length,Name,Format,Columns"]
    for number, (kind, (types, fields)) in enumerate(_DATAFLASH.items(), start=130):
        lines.append(f"FMT, {number}, 0, {kind}, {types}, {fields}")
    lines += [", ".join(map(str, message)) for message in _dataflash_messages(_DATAFLASH)]
    return "".join(f"{line}\r\n" for line in lines).encode()


def tlog(systems=(1,), gimbal=lambda link: link.mount_status_encode(0, 0, -6000, 0, 2000), homes_m=(1300,) * 5):
    """It begins in MAVLink 1, as a ground station's log may."""
    from pymavlink.dialects.v20.ardupilotmega import MAVLink

    station = MAVLink(None, 255)
    data = struct.pack(">Q", START_S * 10**6) + station.heartbeat_encode(6, 8, 0, 0, 0).pack(station, True)
    for second in SECONDS:
        for system in systems:
            link = MAVLink(None, system)
            lon = 95_800_000 + (system - 1) * 100_000
            lat = round(latitude(second) * 1e7)
            messages = [
                link.home_position_encode(471_000_000, lon, 1_300_000, 0, 0, 0, [1, 0, 0, 0], 0, 0, 0),
                gimbal(link),
                link.global_position_int_encode(0, lat, lon, (homes_m[second] + 40) * 1000, 40_000, 0, 0, 0, 35_000),
            ]
            data += b"".join(struct.pack(">Q", (START_S + second) * 10**6) + each.pack(link) for each in messages)
    return data


_TOPICS = {
    "vehicle_global_position": ("ddf", "double lat;double lon;float alt;"),
    "vehicle_gps_position": ("QiiiB", "uint64_t time_utc_usec;int32_t lat;int32_t lon;int32_t alt;uint8_t fix_type;"),
    "home_position": ("ddf", "double lat;double lon;float alt;"),
    "vehicle_attitude": ("4f", "float[4] q;"),
    "gimbal_device_attitude_status": ("4fH", "float[4] q;uint16_t device_flags;"),
}


def ulog(without=None, commands_from=None):
    def message(kind, body):
        return struct.pack("<Hc", len(body), kind) + body

    topics = {name: topic for name, topic in _TOPICS.items() if name != without}
    if commands_from is not None:
        topics["gimbal_manager_set_attitude"] = ("4fI", "float[4] q;uint32_t flags;")
    data = b"ULog\x01\x12\x35\x01" + bytes(8)
    data += b"".join(message(b"F", f"{name}:uint64_t timestamp;{each[1]}".encode()) for name, each in topics.items())
    data += b"".join(message(b"A", struct.pack("<BH", 0, at) + name.encode()) for at, name in enumerate(topics))
    for second in SECONDS:
        lat = latitude(second)
        values = {
            "vehicle_global_position": (lat, 9.58, 1340),
            "vehicle_gps_position": ((START_S + second) * 10**6, round(lat * 1e7), 95_800_000, 1_340_000, 3),
            "home_position": (47.1, 9.58, 1300),
            "vehicle_attitude": quaternion(350),
            "gimbal_device_attitude_status": (*quaternion(20, -60), 0),
            "gimbal_manager_set_attitude": (*quaternion(20, -70), 16),
        }
        for at, (name, (types, _)) in enumerate(topics.items()):
            if name == "gimbal_manager_set_attitude" and second != commands_from:
                continue
            data += message(b"D", struct.pack("<HQ" + types, at, (150 + second) * 10**6, *values[name]))
    return data


def fit(file_type=4, stop_after=None):
    """File type 4 is an activity, and 6 a course."""
    from fitdecode.utils import compute_crc

    def definition(local, number, *fields):
        return struct.pack("<BBBHB", 0x40 | local, 0, 0, number, len(fields)) + b"".join(map(bytes, fields))

    data = definition(0, 0, (0, 1, 0)) + bytes([0, file_type])
    data += definition(1, 20, (253, 4, 0x86), (0, 4, 0x85), (1, 4, 0x85), (2, 2, 0x84))
    data += definition(2, 21, (0, 1, 0), (1, 1, 0))
    for second in SECONDS:
        semicircles = [round(degrees * 2**31 / 180) for degrees in (latitude(second), 9.58)]
        data += struct.pack("<BIiiH", 1, START_S - 631_065_600 + second, *semicircles, (1340 + 500) * 5)
        if second == stop_after:
            data += bytes([2, 0, 4])
    data = struct.pack("<BBHI4s", 12, 16, 2000, len(data), b".FIT") + data
    return data + struct.pack("<H", compute_crc(data))

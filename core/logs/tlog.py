"""The telemetry that a ground station records (.tlog) is read through pymavlink."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..geo.arrays import Floats
from ..values.feedback import Feedback
from .optional_packages import LogFormat, OpenLog, no_positions, numeric_table, open_log
from .recordings import FIX_3D, Recording, as_charge, first_on_earth
from .telemetry import Telemetry, gimbal_heading_deg, latest_at, or_else, pitch_and_yaw_deg

_TLOG = LogFormat(
    "a MAVLink telemetry log",
    "pymavlink.mavutil",
    "Convert it with Mission Planner (Telemetry Logs, Tlog > Kml or Graph, Create KML + GPX), and import the GPX.",
)
_FIELDS = {
    "GLOBAL_POSITION_INT": ("lon", "lat", "alt", "relative_alt", "hdg"),
    "GPS_RAW_INT": ("lon", "lat", "alt", "fix_type"),
    "HOME_POSITION": ("longitude", "latitude"),
    "GIMBAL_DEVICE_ATTITUDE_STATUS": ("flags", "w", "x", "y", "z"),
    "MOUNT_ORIENTATION": ("pitch", "yaw"),
    "MOUNT_STATUS": ("pointing_a", "pointing_c"),
    "SYS_STATUS": ("battery_remaining",),
    "BATTERY_STATUS": ("id", "battery_remaining"),
}
_MAVLINK_2 = b"\xfd"
_NO_HEADING = 65_535
_MESSAGES_PER_STEP = 10_000
_Tables = Mapping[str, pd.DataFrame]


def read_tlog(path: Path, feedback: Feedback) -> list[Recording]:
    """Return a track for each vehicle in a telemetry log, with the ground station's times."""
    with open_log(_TLOG, path.name, feedback) as log:
        vehicles = {system: _telemetry(tables) for system, tables in _tables_by_system(log, path, feedback).items()}
        placed = {system: telemetry for system, telemetry in vehicles.items() if len(telemetry.lon)}
        if not placed:
            raise no_positions(_TLOG, log)
        return [telemetry.recording(path.name, feedback, f"vehicle {system}") for system, telemetry in placed.items()]


def _tables_by_system(log: OpenLog, path: Path, feedback: Feedback) -> dict[int, _Tables]:
    """Return a table of numbers for each MAVLink system and each kind of message."""
    rows: dict[int, dict[str, list[list[object]]]] = defaultdict(lambda: defaultdict(list))
    with log.up_to_damage():
        for message in _messages(log, path, feedback):
            if (kind := message.get_type()) in _FIELDS:
                values = vars(message) | dict(zip("wxyz", getattr(message, "q", ()), strict=False))
                row = [message._timestamp, *(values[field] for field in _FIELDS[kind])]
                rows[message.get_srcSystem()][kind].append(row)
    return {
        system: {kind: numeric_table(own[kind], ("time_s", *fields)) for kind, fields in _FIELDS.items()}
        for system, own in sorted(rows.items())
    }


def _messages(log: OpenLog, path: Path, feedback: Feedback) -> Iterator[Any]:
    # Not mavlink_connection, which takes some names for a port to open or a program to run.
    with closing(log.module.mavlogfile(str(path))) as reader:
        reader.auto_mavlink_version(_MAVLINK_2)  # which reads version 1 too; a log may begin with either
        for count, message in enumerate(iter(reader.recv_msg, None)):
            if message.get_type() == "BAD_DATA":
                log.note_damage()
            if count % _MESSAGES_PER_STEP == 0:
                feedback.progress(reader.percent / 100)
            yield message


def _telemetry(tables: _Tables) -> Telemetry:
    """Return a vehicle's telemetry at the autopilot's estimates of its position, or else at its receiver's fixes."""
    fixes = tables["GLOBAL_POSITION_INT"]
    if fixes.empty:
        receiver = tables["GPS_RAW_INT"]
        fixes = receiver[receiver["fix_type"] >= FIX_3D].assign(relative_alt=np.nan, hdg=np.nan)
    times_s = fixes["time_s"].to_numpy()
    aircraft_yaw_deg = fixes["hdg"].where(fixes["hdg"] != _NO_HEADING).to_numpy() / 100
    pitch_deg, yaw_deg = _gimbal_angles_deg(tables, times_s, aircraft_yaw_deg)
    homes = (tables["HOME_POSITION"][["longitude", "latitude"]].to_numpy() / 1e7).tolist()
    return Telemetry(
        lon=fixes["lon"].to_numpy() / 1e7,
        lat=fixes["lat"].to_numpy() / 1e7,
        time_s=times_s,
        above_take_off_m=fixes["relative_alt"].to_numpy() / 1000,
        above_sea_m=fixes["alt"].to_numpy() / 1000,
        pitch_deg=pitch_deg,
        yaw_deg=or_else(yaw_deg, aircraft_yaw_deg),
        charge_percent=_charges(tables, times_s),
        home=first_on_earth(reversed(homes)),
    )


def _charges(tables: _Tables, times_s: Floats) -> Floats:
    """Return the percentage that the autopilot reports for its main battery, or else that of its first battery."""
    batteries = tables["BATTERY_STATUS"]
    main, first = (
        latest_at(times_s, table["time_s"].to_numpy(), as_charge(table["battery_remaining"].to_numpy()))
        for table in (tables["SYS_STATUS"], batteries[batteries["id"] == batteries["id"].min()])
    )
    return or_else(main, first)


def _gimbal_angles_deg(tables: _Tables, times_s: Floats, aircraft_yaw_deg: Floats) -> tuple[Floats, Floats]:
    """Return the gimbal's pitch and heading, from the newest kind of message that it sends."""

    def at_fixes(kind: str, field: str) -> Floats:
        return latest_at(times_s, tables[kind]["time_s"].to_numpy(), tables[kind][field].to_numpy())

    if len(tables[kind := "GIMBAL_DEVICE_ATTITUDE_STATUS"]):
        pitch_deg, yaw_deg = pitch_and_yaw_deg(*(at_fixes(kind, part) for part in "wxyz"))
        return pitch_deg, gimbal_heading_deg(yaw_deg, at_fixes(kind, "flags"), aircraft_yaw_deg)
    if len(tables[kind := "MOUNT_ORIENTATION"]):
        return at_fixes(kind, "pitch"), aircraft_yaw_deg + at_fixes(kind, "yaw")
    return at_fixes("MOUNT_STATUS", "pointing_a") / 100, aircraft_yaw_deg + at_fixes("MOUNT_STATUS", "pointing_c") / 100

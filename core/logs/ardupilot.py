"""ArduPilot's own logs, binary (.bin) or as text (.log), are read through pymavlink."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..geo.arrays import Floats
from ..values.feedback import Feedback
from .optional_packages import LogFormat, OpenLog, no_positions, numeric_table, open_log
from .recordings import FIX_3D, Recording, first_on_earth
from .telemetry import Telemetry, latest_at, or_else

_DATAFLASH = LogFormat(
    "an ArduPilot log",
    "pymavlink.DFReader",
    "Convert it with Mission Planner (DataFlash Logs, Create KML + gpx), and import the GPX.",
)
_FIELDS = {
    "GPS": ("TimeUS", "I", "Status", "GWk", "GMS", "Lat", "Lng", "Alt", "RelHomeAlt"),
    "POS": ("TimeUS", "Lat", "Lng", "Alt", "RelHomeAlt"),
    "ATT": ("TimeUS", "Yaw"),
    "MNT": ("TimeUS", "I", "Pitch", "YawB", "YawE"),
    "ORGN": ("TimeUS", "Type", "Lat", "Lng"),
    "BAT": ("TimeUS", "Inst", "RemPct"),
}
_OLD_NAMES = {"GWk": "Week", "GMS": "TimeMS", "RelHomeAlt": "RelAlt", "Inst": "Instance"}
_HOME = 1  # the other origin is that of the position estimate
_GPS_EPOCH_S = 315_964_800
_LEAP_S = 18  # GPS time is so far ahead of UTC since 2017
_WEEK_S = 604_800
_MESSAGES_PER_STEP = 10_000


def read_ardupilot(path: Path, feedback: Feedback, is_text: bool = False) -> list[Recording]:
    """Return the track of the autopilot's estimate of its position, or else that of its receiver's fixes."""
    with open_log(_DATAFLASH, path.name, feedback) as log:
        tables = _tables(log, path, is_text, feedback)
        receiver = _first_instance(tables["GPS"][tables["GPS"]["Status"] >= FIX_3D])
        fixes = tables["POS"] if len(tables["POS"]) else receiver
        if fixes.empty:
            raise no_positions(_DATAFLASH, log)
        telemetry = _telemetry(fixes, receiver, tables)
        return [telemetry.recording(path.name, feedback)]


def _tables(log: OpenLog, path: Path, is_text: bool, feedback: Feedback) -> dict[str, pd.DataFrame]:
    """Return a table of numbers for each kind of message. A field that this firmware lacks is NaN."""
    rows: dict[str, list[list[object]]] = {kind: [] for kind in _FIELDS}
    with log.up_to_damage():
        for message in _messages(log, path, is_text, feedback):
            if (kind := message.get_type()) in _FIELDS:
                rows[kind].append([_value(message, field) for field in _FIELDS[kind]])
    return {kind: numeric_table(rows[kind], fields) for kind, fields in _FIELDS.items()}


def _value(message: Any, field: str) -> object:
    """Return a field by its name of today. Firmware up to 2015 counts milliseconds, and in GPS has other names."""
    if (value := getattr(message, field, None)) is not None:
        return value
    if field == "TimeUS":
        since_boot_ms = getattr(message, "T" if message.get_type() == "GPS" else "TimeMS", None)
        return since_boot_ms * 1000 if isinstance(since_boot_ms, int) else None
    return getattr(message, _OLD_NAMES[field], None) if field in _OLD_NAMES else None


def _messages(log: OpenLog, path: Path, is_text: bool, feedback: Feedback) -> Iterator[Any]:
    """Yield the messages in the file's order, without pymavlink's index, which stops or loops for ever at damage."""
    base = log.module.DFReader_text if is_text else log.module.DFReader_binary
    skipped = dict.fromkeys(("init_arrays", "init_arrays_fast", "init_clock"), lambda *_given, **_named: None)
    reader = type("UnindexedReader", (base,), skipped)(str(path))
    try:
        offset = -1
        count = 0
        while reader.offset > offset:
            offset = reader.offset
            message = reader.recv_msg()
            if message is None:
                return
            yield message
            count += 1
            if count % _MESSAGES_PER_STEP == 0:
                feedback.progress(offset / reader.data_len)
        log.note_damage()
    finally:
        reader.data_map.close()
        reader.filehandle.close()


def _first_instance(table: pd.DataFrame, field: str = "I") -> pd.DataFrame:
    """Return the rows of the first receiver, gimbal or battery, where an aircraft has several."""
    instances = table[field].fillna(0)
    return table[instances == instances.min()]


def _telemetry(fixes: pd.DataFrame, receiver: pd.DataFrame, tables: dict[str, pd.DataFrame]) -> Telemetry:
    since_boot_us = fixes["TimeUS"].to_numpy()

    def at_fixes(table: pd.DataFrame, field: str) -> Floats:
        return latest_at(since_boot_us, table["TimeUS"].to_numpy(), table[field].to_numpy())

    gimbal = _first_instance(tables["MNT"])
    aircraft_yaw_deg = at_fixes(tables["ATT"], "Yaw")
    gimbal_yaw_deg = or_else(at_fixes(gimbal, "YawE"), aircraft_yaw_deg + at_fixes(gimbal, "YawB"))
    homes = tables["ORGN"].loc[tables["ORGN"]["Type"] == _HOME, ["Lng", "Lat"]].to_numpy().tolist()
    return Telemetry(
        lon=fixes["Lng"].to_numpy(),
        lat=fixes["Lat"].to_numpy(),
        time_s=since_boot_us / 1e6 + _boot_time_s(receiver),
        above_take_off_m=fixes["RelHomeAlt"].to_numpy(),
        above_sea_m=fixes["Alt"].to_numpy(),
        pitch_deg=at_fixes(gimbal, "Pitch"),
        yaw_deg=or_else(gimbal_yaw_deg, aircraft_yaw_deg),
        charge_percent=at_fixes(_first_instance(tables["BAT"], "Inst"), "RemPct"),
        home=first_on_earth(reversed(homes)),
    )


def _boot_time_s(receiver: pd.DataFrame) -> float:
    """Return when the autopilot started, in seconds since 1970, or 0 if the receiver never gave the date."""
    dated = receiver[receiver["GWk"] > 0]
    utc_s = _GPS_EPOCH_S + dated["GWk"] * _WEEK_S + dated["GMS"] / 1000 - _LEAP_S
    boots_s = (utc_s - dated["TimeUS"] / 1e6).dropna()
    return float(np.median(boots_s)) if len(boots_s) else 0.0

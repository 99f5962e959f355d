"""PX4's logs (.ulg) are read through pyulog."""

from __future__ import annotations

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..geo.arrays import Floats
from ..values.feedback import Feedback
from .optional_packages import LogFormat, OpenLog, no_positions, open_log
from .recordings import FIX_3D, Recording, first_on_earth, is_on_earth
from .telemetry import Telemetry, gimbal_heading_deg, latest_at, or_else, pitch_and_yaw_deg

_ULOG = LogFormat(
    "a PX4 log", "pyulog.core", "Convert it with PX4's Flight Review (Download, KML Track), and import the KML."
)
_ESTIMATE = "vehicle_global_position"
_RECEIVERS = ("vehicle_gps_position", "sensor_gps")
_GIMBAL = "gimbal_device_attitude_status"
_GIMBAL_COMMANDS = "gimbal_manager_set_attitude"
_TOPICS = [_ESTIMATE, *_RECEIVERS, _GIMBAL, _GIMBAL_COMMANDS, "vehicle_attitude", "home_position", "battery_status"]
_READS_PER_STEP = 100_000
_MOST_READS_PER_BYTE = 3  # pyulog reads twice for each byte of damage that it steps over


class _Topic:
    """A topic holds the messages of one kind. A field that this firmware lacks is NaN."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self._fields = fields

    def __len__(self) -> int:
        return len(self._fields.get("timestamp", ()))

    def __getitem__(self, field: str) -> Floats:
        return np.asarray(self._fields.get(field, np.full(len(self), np.nan)), dtype=float)

    def at(self, since_boot_us: Floats, field: str) -> Floats:
        """Return the field's latest value at each of the times."""
        return latest_at(since_boot_us, self["timestamp"], self[field])

    def angles_at(self, since_boot_us: Floats) -> tuple[Floats, Floats]:
        """Return the pitch and the yaw of the latest quaternion at each of the times."""
        return pitch_and_yaw_deg(*(self.at(since_boot_us, f"q[{part}]") for part in range(4)))


class _WatchedFile(io.BufferedReader):
    """This file reports how far pyulog has come, notes a message that runs past the end, and ends an endless search."""

    def __init__(self, path: Path, feedback: Feedback) -> None:
        super().__init__(io.FileIO(path))
        self._size = path.stat().st_size
        self._reads = 0
        self.is_cut_short = False
        self._feedback = feedback

    def read(self, size: int | None = -1) -> bytes:
        self._reads += 1
        if self._reads % _READS_PER_STEP == 0:
            self._feedback.progress(min(self.tell() / self._size, 1))
        if self._reads > _MOST_READS_PER_BYTE * self._size:
            raise EOFError
        data = super().read(size)
        self.is_cut_short |= 0 < len(data) < (size or 0)
        return data


def read_px4(path: Path, feedback: Feedback) -> list[Recording]:
    """Return the track of the autopilot's estimate of its position, or else that of its receiver's fixes."""
    with open_log(_ULOG, path.name, feedback) as log:
        topics = _topics(log, path, feedback)
        receiver = next((topics[name] for name in _RECEIVERS if len(topics[name])), _Topic({}))
        if not len(topics[_ESTIMATE]) and not len(receiver):
            raise no_positions(_ULOG, log)
        return [_telemetry(topics, receiver).recording(path.name, feedback)]


def _topics(log: OpenLog, path: Path, feedback: Feedback) -> dict[str, _Topic]:
    """Return the first instance of each topic that is read. One that the log lacks is empty."""
    topics = dict.fromkeys(_TOPICS, _Topic({}))
    with log.up_to_damage(), _WatchedFile(path, feedback) as file:
        ulog = log.module.ULog(file, _TOPICS)
        for dataset in sorted(ulog.data_list, key=lambda dataset: -dataset.multi_id):
            topics[dataset.name] = _Topic(dataset.data)
        if ulog.file_corruption or file.is_cut_short:
            log.note_damage()
    return topics


def _telemetry(topics: Mapping[str, _Topic], receiver: _Topic) -> Telemetry:
    if len(fixes := topics[_ESTIMATE]):
        lon, lat, above_sea_m = (fixes[field] for field in ("lon", "lat", "alt"))
    else:
        fixes = receiver
        lon, lat, above_sea_m = _receiver_positions(receiver)
    since_boot_us = fixes["timestamp"]
    _, aircraft_yaw_deg = topics["vehicle_attitude"].angles_at(since_boot_us)
    pitch_deg, heading_deg = _gimbal_deg(topics, since_boot_us, aircraft_yaw_deg)
    home = topics["home_position"]
    homes = list(zip(home["lon"].tolist(), home["lat"].tolist(), strict=True))
    homes_m = np.where([is_on_earth(*position) for position in homes], home["alt"], np.nan)
    return Telemetry(
        lon=lon,
        lat=lat,
        time_s=(since_boot_us + _boot_time_us(receiver)) / 1e6,
        above_take_off_m=above_sea_m - latest_at(since_boot_us, home["timestamp"], homes_m),
        above_sea_m=above_sea_m,
        pitch_deg=pitch_deg,
        yaw_deg=or_else(heading_deg, aircraft_yaw_deg),
        charge_percent=100 * topics["battery_status"].at(since_boot_us, "remaining"),
        home=first_on_earth(reversed(homes)),
    )


def _gimbal_deg(topics: Mapping[str, _Topic], since_boot_us: Floats, aircraft_yaw_deg: Floats) -> tuple[Floats, Floats]:
    """Return the gimbal's pitch and heading as it reports them, or else as commanded, which PX4 logs by default.

    Until the first command, the gimbal is level.
    """
    is_reported = len(topics[_GIMBAL]) > 0
    topic = topics[_GIMBAL if is_reported else _GIMBAL_COMMANDS]
    pitch_deg, yaw_deg = topic.angles_at(since_boot_us)
    if not is_reported and np.isfinite(pitch_deg).any():
        pitch_deg = np.nan_to_num(pitch_deg)
    flags = topic.at(since_boot_us, "device_flags" if is_reported else "flags")
    return pitch_deg, gimbal_heading_deg(yaw_deg, flags, aircraft_yaw_deg)


def _receiver_positions(receiver: _Topic) -> tuple[Floats, Floats, Floats]:
    """Return the longitudes, latitudes and heights. New firmware logs degrees and metres, and old firmware integers."""
    lon = or_else(receiver["longitude_deg"], receiver["lon"] / 1e7)
    lat = or_else(receiver["latitude_deg"], receiver["lat"] / 1e7)
    above_sea_m = or_else(receiver["altitude_msl_m"], receiver["alt"] / 1000)
    return np.where(receiver["fix_type"] < FIX_3D, np.nan, lon), lat, above_sea_m


def _boot_time_us(receiver: _Topic) -> float:
    """Return when the autopilot started, in microseconds since 1970, or 0 if the receiver never gave the date."""
    is_dated = receiver["time_utc_usec"] > 0
    boots_us = (receiver["time_utc_usec"] - receiver["timestamp"])[is_dated]
    return float(np.median(boots_us)) if len(boots_us) else 0.0

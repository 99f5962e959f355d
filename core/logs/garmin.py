"""Garmin's activities and courses (.fit) are read through fitdecode."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from ..geo.arrays import Floats
from ..values.feedback import Feedback
from .optional_packages import LogFormat, OpenLog, no_positions, numeric_table, open_log
from .recordings import LAT, LON, TIME, Recording

_FIT = LogFormat("a Garmin FIT file", "fitdecode", "Export it as GPX from Garmin Connect or BaseCamp, and import that.")
_DEGREES_PER_SEMICIRCLE = 180 / 2**31
_STOPS = ("stop", "stop_all", "stop_disable", "stop_disable_all")
_MESSAGES_PER_STEP = 2_000


def read_garmin(path: Path, feedback: Feedback) -> list[Recording]:
    """Return an activity as a track, with a gap wherever the timer was stopped.

    A course is returned as a plan without times, since its own are made up.
    """
    stretches: list[list[list[object]]] = [[]]
    is_course = False
    with open_log(_FIT, path.name, feedback) as log:
        with log.up_to_damage():
            for message in _messages(log, path, feedback):
                if message.name == "record" and _value(message, "position_lat") is not None:
                    stretches[-1].append(_row(message))
                elif message.name == "event" and _is_stop(message):
                    stretches.append([])
                elif message.name == "file_id":
                    is_course = _value(message, "type") == "course"
        segments = [_fixes(rows, is_course) for rows in stretches if rows]
        if not segments:
            raise no_positions(_FIT, log)
    return [Recording(name="", segments=segments, kind="plan" if is_course else "track", height_reference="sea level")]


def _messages(log: OpenLog, path: Path, feedback: Feedback) -> Iterator[Any]:
    """Yield the data messages. Left to itself, fitdecode reports a wrong checksum or an odd field size as a warning."""
    fitdecode = log.module
    size = path.stat().st_size
    with path.open("rb") as file:
        frames = fitdecode.FitReader(
            file, check_crc=fitdecode.CrcCheck.RAISE, error_handling=fitdecode.ErrorHandling.IGNORE
        )
        for count, frame in enumerate(frames):
            if count % _MESSAGES_PER_STEP == 0:
                feedback.progress(file.tell() / size)
            if frame.frame_type == fitdecode.FIT_FRAME_DATA:
                yield frame


def _value(message: Any, field: str) -> object:
    return message.get_value(field, fallback=None)


def _is_stop(event: Any) -> bool:
    return _value(event, "event") == "timer" and _value(event, "event_type") in _STOPS


def _row(record: Any) -> list[object]:
    """Return a record's longitude, latitude, height and time.

    A device that does not yet know the date counts seconds from its start.
    """
    time = _value(record, "timestamp")
    height_m = _value(record, "enhanced_altitude")
    return [
        _value(record, "position_long"),
        _value(record, "position_lat"),
        _value(record, "altitude") if height_m is None else height_m,
        time.timestamp() if isinstance(time, datetime) else time,
    ]


def _fixes(rows: list[list[object]], is_course: bool) -> Floats:
    fixes = np.array(numeric_table(rows, ("lon", "lat", "height", "time")))
    fixes[:, [LON, LAT]] *= _DEGREES_PER_SEMICIRCLE
    if is_course:
        fixes[:, TIME] = np.nan
    return fixes

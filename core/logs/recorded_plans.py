"""A plan that was saved as KML, GPX or mission files gets its fields, its drones and its whole sorties back here."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..flight.layers.plan_fields import (
    BUDGET,
    ELEVATION,
    LAUNCH,
    MARGIN,
    NUMBER_SETTINGS,
    PLAN_FIELDS,
    RESERVE,
    SCHEDULE,
    TURNAROUND,
    elevation_reference,
    label_of,
)
from ..values.sortie_states import FLOWN_SHARE
from .recordings import LAT, LON, PITCH, TIME, YAW, FlightFile, Recording

_TIMING = ("start_min", SCHEDULE, "start_time", "times_s")
_ANGLES = {"pitch_deg": PITCH, "yaw_deg": YAW}
_LOG_FIELDS = ("home_lon", "home_lat", "home_m", "frame_w_px", "frame_h_px", "frame_deg")
_CARRIED = (*PLAN_FIELDS, "frame_kind", "start_time", "times_s", "height_reference", *_ANGLES, *_LOG_FIELDS)
_NUMBERS = (
    "sortie",
    FLOWN_SHARE,
    "start_min",
    BUDGET,
    RESERVE,
    TURNAROUND,
    MARGIN,
    *LAUNCH,
    *_LOG_FIELDS,
    *NUMBER_SETTINGS,
)
_PART = re.compile(r"(.+)-part-(\d+)")
_SORTIE = re.compile(r"(?:period-.+?-)?drone-(.+?)-sortie-(\d+)(?:-part-\d+)?\.")


def with_layer_fields(recording: Recording) -> Recording:
    """Return the recording with only the fields of a path layer in its record.

    A line that has any, and no times of its own, becomes a plan, which is meant as it is.
    """
    # GDAL reads a GPX file's <ogr:drone> as the field ogr_drone, which keeps that name when it is saved again.
    cells = {field.removeprefix("ogr_"): cell for field, cell in recording.record.items()}
    record = {field: cell for field, cell in cells.items() if field in _CARRIED and cell != ""}
    if ELEVATION in record:
        record[ELEVATION] = elevation_reference(record[ELEVATION])
    if "height_reference" in record and cells.get("kind"):
        record["kind"] = cells["kind"]
    recording = _with_angles_in_fixes(replace(recording, record=record))
    record = dict(recording.record)
    if any(np.isfinite(segment[:, TIME]).any() for segment in recording.segments):
        return replace(recording, record={field: cell for field, cell in record.items() if field not in _TIMING})
    return replace(recording, record=record, kind="plan" if record else recording.kind)


def _with_angles_in_fixes(recording: Recording) -> Recording:
    """Move the camera's angles from the record into the fixes, where they stay with their vertices in trimming.

    A list that does not fit the vertices stays a field.
    """
    counts = [len(segment) for segment in recording.segments]
    for field, column in _ANGLES.items():
        words = str(recording.record.get(field, "")).split()
        if not words or len(words) != sum(counts):
            continue
        fixes = np.concatenate(recording.segments)
        fixes[:, column] = pd.to_numeric(words, errors="coerce")
        record = {name: cell for name, cell in recording.record.items() if name != field}
        recording = replace(recording, segments=np.split(fixes, np.cumsum(counts)[:-1]), record=record)
    return recording


def with_parts_joined(files: Sequence[FlightFile]) -> list[FlightFile]:
    """Return the files with each sortie that an export cut into parts as one line again, where its first part stood."""
    by_index = dict(enumerate(files))
    first_parts: dict[tuple[str, str], int] = {}
    parts = [(index, part) for index, file in by_index.items() if (part := _part_of(file))]
    for index, (sortie, _) in sorted(parts, key=lambda each: each[1]):
        key = (files[index].plan, sortie)
        joined = _joined(by_index[first_parts[key]], files[index], sortie) if key in first_parts else None
        if joined is None:
            first_parts[key] = index
        else:
            by_index[first_parts[key]] = joined
            del by_index[index]
    return list(by_index.values())


def named_sortie(file: FlightFile) -> dict[str, object]:
    """Return the drone and the sortie of an exported mission file, which only the file's name tells."""
    match = _SORTIE.match(file.name)
    if match is None or len(file.recordings) != 1 or not file.recordings[0].is_mission:
        return {}
    return {"drone": match[1], "sortie": int(match[2])}


def drone_names(plans: Sequence[str], recorded: Sequence[object]) -> list[int] | list[str]:
    """Return each path's recorded drone, or else a free number.

    Where two plans use one name, all names get the number of their plan before them, as in 2.1.
    """
    # QGIS writes a whole number into a GPX file as 7.0.
    labels = [re.sub(r"^(\d+)\.0$", r"\1", label_of(cell)) for cell in recorded]
    taken = set(labels)
    free_numbers = (str(number) for number in count(1) if str(number) not in taken)
    names = [label or next(free_numbers) for label in labels]
    if len(set(zip(plans, names, strict=True))) > len(set(names)):
        numbers = {plan: number for number, plan in enumerate(dict.fromkeys(plans), start=1)}
        return [f"{numbers[plan]}.{name}" for plan, name in zip(plans, names, strict=True)]
    if all(re.fullmatch("0|[1-9][0-9]{0,8}", name) for name in names):
        return [int(name) for name in names]
    return names


def typed_column(field: str, cells: pd.Series) -> Any:
    """Return the cells as numbers if the field holds numbers. Other text stays, for the plan's reader to refuse."""
    if field not in _NUMBERS:
        return cells
    try:
        numbers = cells.astype(float)
    except ValueError:
        return cells
    return numbers.astype(int) if field == "sortie" and (numbers % 1 == 0).all() else numbers


def _part_of(file: FlightFile) -> tuple[str, int] | None:
    """Return the name of the sortie and the number of the part, or None if the file is no part of a sortie."""
    if len(file.recordings) != 1:
        return None
    recording = file.recordings[0]
    # A flight app's file holds neither a name nor a sortie, so its own name has to tell.
    match = _PART.fullmatch(Path(file.name).stem if recording.is_mission else recording.name)
    if match is None or not (recording.is_mission or "sortie" in recording.record) or len(recording.segments) != 1:
        return None
    return (match[1], int(match[2])) if len(recording.segments[0]) else None


def _joined(first: FlightFile, second: FlightFile, name: str) -> FlightFile | None:
    """Return two parts of a sortie as one file, or None unless the second starts where the first ends."""
    before = first.recordings[0].segments[0]
    after = second.recordings[0].segments[0]
    if not np.array_equal(before[-1, [LON, LAT]], after[0, [LON, LAT]]):
        return None
    whole = replace(first.recordings[0], name=name, segments=[np.concatenate([before, after[1:]])])
    if whole.is_mission:
        others = second.recordings[0].record
        whole = replace(whole, record={key: cell for key, cell in whole.record.items() if others.get(key) == cell})
    return replace(first, name=f"{first.name}, {second.name}", recordings=[whole])

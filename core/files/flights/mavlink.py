"""Reading MAVLink missions: QGroundControl's .plan, and Mission Planner's .waypoints."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...flight.logs.recordings import HEIGHT, Recording
from ...geo.arrays import Floats
from ...values.errors import InputError
from ...values.feedback import Feedback
from . import mavlink_items as mav
from .fields import fixes, number, number_or_nan
from .mavlink_items import Item
from .missions import mission_recording

_AT_THE_GROUND = {mav.TAKE_OFF, mav.LAND, mav.VTOL_TAKE_OFF, mav.VTOL_LAND}
_LOITERS = {17, 18, 19, 31}
_SPLINE_WAYPOINT = 82
_GOES_SOMEWHERE = {mav.WAYPOINT, _SPLINE_WAYPOINT, *_LOITERS, *_AT_THE_GROUND}
_REFERENCES = {0: "sea level", 5: "sea level", 3: "take-off", 6: "take-off", 10: "ground", 11: "ground"}
"""By the number of a frame, what its heights stand above."""
_AIR_OR_GROUND_SPEED = (0, 1)
_FIELDS_PER_ROW = 12


def read_plan(document: dict[str, Any], feedback: Feedback) -> list[Recording]:
    """The mission of a .plan, with the waypoints that its surveys store."""
    entries = list(_flattened(document["mission"]["items"]))
    recording = _recording([_item(entry) for entry in entries], feedback)
    if unstored := [entry.get("complexItemType") for entry in entries if entry["type"] != "SimpleItem"]:
        pattern = "a structure scan" if unstored[0] == "StructureScan" else f"its {unstored[0]} item"
        if not any(len(segment) > 1 for segment in recording.segments):
            raise InputError(
                f"{pattern} stores no waypoints, only an outline. Upload it to the aircraft and download it again, or "
                "import the flight's log"
            )
        feedback.warn(f"A part of the plan is left out: {pattern} stores no waypoints.")
    return [_with_home(recording, document["mission"].get("plannedHomePosition"))]


def read_waypoints(text: str, feedback: Feedback) -> list[Recording]:
    """In version 110 the first row is home, which is not flown."""
    header, *lines = [line.strip() for line in text.splitlines() if line.strip() and not line.startswith("#")]
    rows = [line.replace(",", ".").split() if len(line.split()) > 1 else line.split(",") for line in lines]
    for index, row in enumerate(rows):
        if len(row) != _FIELDS_PER_ROW:
            raise InputError(f"its item {index} has {len(row)} fields, not {_FIELDS_PER_ROW}")
    flown = rows if "120" in header else rows[1:]
    items = [Item(command=number(row[3]), frame=number(row[2]), parameters=row[4:11]) for row in flown]
    home = None if "120" in header or not rows else rows[0][8:10]
    return [_with_home(_recording(items, feedback), home)]


def _with_home(recording: Recording, home: object) -> Recording:
    """Return the mission with the point that its heights count from, if `home` lists a latitude and a longitude."""
    if not isinstance(home, list) or len(home) < 2:
        return recording
    lat, lon = (number_or_nan(str(value)) for value in home[:2])
    is_placed = abs(lat) <= 90 and abs(lon) <= 180 and (lat, lon) != (0, 0)
    return replace(recording, home=(lon, lat)) if is_placed else recording


def _flattened(entries: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A plan's entries, with those that a survey stores in its place."""
    for entry in entries:
        if stored := entry.get("TransectStyleComplexItem", {}).get("Items"):
            yield from _flattened(stored)
        else:
            yield entry


def _item(entry: dict[str, Any]) -> Item | None:
    if entry["type"] != "SimpleItem":
        return None
    return Item(number(entry["command"]), number(entry["frame"]), [*entry["params"], *entry.get("coordinate", ())])


def _recording(items: Sequence[Item | None], feedback: Feedback) -> Recording:
    """None stands for a stretch whose way is not known."""
    runs = _runs(items, feedback)
    waypoints = [item for run in runs for item in run]
    segments = [_positions(run) for run in runs]
    heights_m = [number(item.parameters[6]) for item in waypoints if item.command not in _AT_THE_GROUND]
    in_the_air = [item for item in waypoints if item.command not in _AT_THE_GROUND]
    references = {_REFERENCES[int(item.frame)] for item in in_the_air or waypoints}
    # A take-off or a landing often has a frame of its own, and then gives no height in the waypoints' frame.
    for run, segment in zip(runs, segments, strict=True):
        segment[[_REFERENCES[int(item.frame)] not in references for item in run], HEIGHT] = 0
    if len(references) > 1:
        heights_m = []
        for segment in segments:
            segment[:, HEIGHT] = np.nan
    speeds_mps = _speeds_mps([item for item in items if item is not None])
    return mission_recording(segments, min(references, default="unknown"), heights_m, speeds_mps)


def _runs(items: Sequence[Item | None], feedback: Feedback) -> list[list[Item]]:
    """The items that go somewhere, parted where the way is not known, as is that of a return to launch."""
    runs: list[list[Item]] = [[]]
    for item in items:
        if item is None or item.command == mav.RETURN_TO_LAUNCH:
            runs.append([])
        elif item.command == mav.JUMP:
            feedback.warn(
                "The mission jumps back or ahead (DO_JUMP). Its waypoints are taken once each, in their order."
            )
        elif _goes_somewhere(item):
            if item.frame not in _REFERENCES:
                raise InputError(f"a waypoint is in the frame {item.frame:g}, which is not latitude and longitude")
            runs[-1].append(item)
    return [run for run in runs if run]


def _goes_somewhere(item: Item) -> bool:
    return item.command in _GOES_SOMEWHERE and item.frame != mav.NO_POSITION


def _positions(items: Sequence[Item]) -> Floats:
    return fixes((item.parameters[5], item.parameters[4], item.parameters[6]) for item in items)


def _speeds_mps(items: Sequence[Item]) -> list[float]:
    """The speed on each leg between waypoints. It is NaN until the mission sets one."""
    speed_mps = math.nan
    arrivals_mps = []
    for item in items:
        if item.command == mav.CHANGE_SPEED:
            if number(item.parameters[0]) in _AIR_OR_GROUND_SPEED and number(item.parameters[1]) > 0:
                speed_mps = number(item.parameters[1])
        elif _goes_somewhere(item) and item.command not in _AT_THE_GROUND:
            arrivals_mps.append(speed_mps)
    return arrivals_mps[1:]

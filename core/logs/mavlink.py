"""MAVLink missions are read here: QGroundControl's .plan, and Mission Planner's .waypoints.

A mission is a list of items. The export writes them too, with these numbers for their commands and frames.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..geo.arrays import Floats
from ..geo.projection import GEOD
from ..values.aircraft import FASTEST_MPS, SLOWEST_MPS
from ..values.errors import InputError
from ..values.feedback import Feedback
from .missions import LEVEL_DEG, all_equal, at_any_heading_deg, mission_recording, with_pitch
from .recordings import HEIGHT, Recording, is_on_earth, number, number_or_nan, to_fixes

WAYPOINT = 16
RETURN_TO_LAUNCH = 20
LAND = 21
TAKE_OFF = 22
VTOL_TAKE_OFF = 84
VTOL_LAND = 85
JUMP = 177
CHANGE_SPEED = 178
POINT_GIMBAL = 205
PHOTOS_BY_DISTANCE = 206
START_VIDEO = 2500
STOP_VIDEO = 2501

ABOVE_SEA = 0
NO_POSITION = 2
ABOVE_HOME = 3

# The first parameter of CHANGE_SPEED tells which speed it sets.
AIRSPEED = 0
GROUND_SPEED = 1
CLIMB_RATE = 2
DESCENT_RATE = 3

_AT_THE_GROUND = {TAKE_OFF, LAND, VTOL_TAKE_OFF, VTOL_LAND}
_LOITER_FOR_EVER = 17
_LOITER_TURNS = 18
_LOITERS = {_LOITER_FOR_EVER, _LOITER_TURNS, 19, 31}
_POINTS_PER_TURN = 48
_MOST_TURNS = 255
_GIMBAL_PITCH_AND_YAW = 1000
_BY_ANGLES = 2  # the mount's mode in which the command's angles count
_LOOK_AT_A_PLACE = {195, 196, 201}
_SPLINE_WAYPOINT = 82
_GOES_SOMEWHERE = {WAYPOINT, _SPLINE_WAYPOINT, *_LOITERS, *_AT_THE_GROUND}
_REFERENCES = {0: "sea level", 5: "sea level", 3: "take-off", 6: "take-off", 10: "ground", 11: "ground"}
"""The number of a frame tells what its heights stand above."""
_FIELDS_PER_ROW = 12


class Item(NamedTuple):
    """An item is one command of a mission. A jump names another item's `label`.

    It has seven `parameters`, of which the last three are latitude, longitude and height.
    """

    command: float
    frame: float
    parameters: list[Any]
    label: float | None = None


class _Waypoint(NamedTuple):
    """A waypoint is an item that goes somewhere, with the gimbal's pitch on the way there."""

    item: Item
    pitch_deg: float


def read_plan(document: dict[str, Any], feedback: Feedback) -> list[Recording]:
    """Return the mission of a .plan, with the waypoints that its surveys store."""
    entries = list(_flattened(document["mission"]["items"]))
    home = _home(document["mission"].get("plannedHomePosition"))
    recording = _recording([_item(entry) for entry in entries], home, feedback)
    if unstored := [entry.get("complexItemType") for entry in entries if entry["type"] != "SimpleItem"]:
        pattern = "a structure scan" if unstored[0] == "StructureScan" else f"its {unstored[0]} item"
        if not any(len(segment) > 1 for segment in recording.segments):
            raise InputError(
                f"{pattern} stores no waypoints, only an outline. Upload it to the aircraft and download it again, or "
                "import the flight's log"
            )
        feedback.warn(f"A part of the plan is left out: {pattern} stores no waypoints.")
    return [recording]


def read_waypoints(text: str, feedback: Feedback) -> list[Recording]:
    """Return the mission of a .waypoints file. In version 110 the first row is home, which is not flown."""
    header, *lines = [line.strip() for line in text.splitlines() if line.strip() and not line.startswith("#")]
    rows = [line.replace(",", ".").split() if len(line.split()) > 1 else line.split(",") for line in lines]
    for index, row in enumerate(rows):
        if len(row) != _FIELDS_PER_ROW:
            raise InputError(f"its item {index} has {len(row)} fields, not {_FIELDS_PER_ROW}")
    flown = rows if "120" in header else rows[1:]
    items = [Item(number(row[3]), number(row[2]), row[4:11], number_or_nan(row[0])) for row in flown]
    home = None if "120" in header or not rows else rows[0][8:11]
    return [_recording(items, _home(home), feedback)]


def _home(listed: object) -> tuple[float, float, float] | None:
    """Return the longitude, latitude and height of the point that heights count from, if `listed` holds one."""
    if not isinstance(listed, list):
        return None
    lat, lon, height_m = (number_or_nan(str(value)) for value in [*listed, "", "", ""][:3])
    return (lon, lat, height_m or math.nan) if is_on_earth(lon, lat) else None


def _flattened(entries: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Yield a plan's entries, with each survey replaced by the entries that it stores."""
    for entry in entries:
        if stored := entry.get("TransectStyleComplexItem", {}).get("Items"):
            yield from _flattened(stored)
        else:
            yield entry


def _item(entry: dict[str, Any]) -> Item | None:
    """Return a plan's entry as an item, or None for a pattern that stores no waypoints."""
    if entry["type"] != "SimpleItem":
        return None
    parameters = [*entry["params"], *entry.get("coordinate", ())]
    return Item(number(entry["command"]), number(entry["frame"]), parameters, entry.get("doJumpId"))


def _recording(items: Sequence[Item | None], home: tuple[float, float, float] | None, feedback: Feedback) -> Recording:
    """Return a mission's items as a plan. None among them stands for a stretch whose way is not known."""
    items = list(_as_flown(items, feedback))
    runs = _runs(items)
    flown = [item for run in runs for item, _ in run if item.command not in _AT_THE_GROUND]
    references = {_REFERENCES[int(item.frame)] for item in flown or [item for run in runs for item, _ in run]}
    home_m = math.nan if home is None else home[2]
    if references == {"sea level", "take-off"} and math.isfinite(home_m):
        references = {"take-off"}
    reference = references.pop() if len(references) == 1 else "unknown"

    segments = []
    for run in runs:
        positions = _positions([item for item, _ in run])
        positions[:, HEIGHT] = [_height_m(item, reference, home_m) for item, _ in run]
        pitches_deg = [pitch_deg for _, pitch_deg in run]
        segments.append(with_pitch(positions, pitches_deg, [*pitches_deg[1:], pitches_deg[-1]]))
    heights_m = [_height_m(item, reference, home_m) for item in flown]
    known = list(filter(None, items))
    recording = mission_recording(segments, reference, heights_m, _speeds_mps(known, AIRSPEED, GROUND_SPEED))
    return replace(recording, record={**recording.record, **_rates(known)}, home=None if home is None else home[:2])


def _rates(items: Sequence[Item]) -> dict[str, float]:
    """Return the fields `climb_mps` and `descent_mps`, where the mission sets one plausible rate for all its legs."""
    rates = {"climb_mps": _speeds_mps(items, CLIMB_RATE), "descent_mps": _speeds_mps(items, DESCENT_RATE)}
    return {field: mps[0] for field, mps in rates.items() if all_equal(mps) and SLOWEST_MPS <= mps[0] <= FASTEST_MPS}


def _height_m(item: Item, reference: str, home_m: float) -> float:
    """Return an item's height above `reference`. A take-off or a landing that does not tell has none."""
    own = _REFERENCES[int(item.frame)]
    height_m = number(item.parameters[6])
    if item.command in _AT_THE_GROUND and (own != reference or (own != "take-off" and height_m == 0)):
        return math.nan
    return height_m - home_m if (own, reference) == ("sea level", "take-off") else height_m


def _as_flown(items: Sequence[Item | None], feedback: Feedback) -> Iterator[Item | None]:
    """Yield the items without those that a jump skips, and without those after a loiter or a loop that never ends."""
    labels = [item and item.label for item in items]
    resume_at = 0
    for index, item in enumerate(items):
        if index < resume_at:
            continue
        yield item
        if item is None:
            continue
        is_endless = item.command == _LOITER_FOR_EVER
        if item.command == JUMP and (repeats := number(item.parameters[1])) != 0:
            feedback.warn(
                "The mission jumps back or ahead (DO_JUMP). The waypoints that it reaches are taken once each."
            )
            target = number(item.parameters[0])
            resume_at = labels.index(target) if target in labels else 0
            is_endless = repeats < 0 and resume_at <= index
        if is_endless:
            if any(later and _goes_somewhere(later) for later in items[index + 1 :]):
                feedback.warn("The mission loiters or loops without end. The waypoints after that are left out.")
            return


def _runs(items: Sequence[Item | None]) -> list[list[_Waypoint]]:
    """Return the items that go somewhere, split wherever the way is not known, as on a return to launch."""
    runs: list[list[_Waypoint]] = [[]]
    pitch_deg = math.nan
    for item in items:
        if item is None or item.command == RETURN_TO_LAUNCH:
            runs.append([])
        elif _goes_somewhere(item):
            if item.frame not in _REFERENCES:
                raise InputError(f"a waypoint is in the frame {item.frame:g}, which is not latitude and longitude")
            points = _circles(item, runs[-1]) if item.command == _LOITER_TURNS else [item]
            runs[-1] += [_Waypoint(point, pitch_deg) for point in points]
        else:
            pitch_deg = _pitch_after_deg(item, pitch_deg)
    return [run for run in runs if run]


def _pitch_after_deg(item: Item, pitch_deg: float) -> float:
    """Return the gimbal's pitch after a command. One that looks at a place or is stowed searches nothing."""
    if item.command in _LOOK_AT_A_PLACE:
        return LEVEL_DEG
    if item.command not in (POINT_GIMBAL, _GIMBAL_PITCH_AND_YAW):
        return pitch_deg
    is_mount = item.command == POINT_GIMBAL
    if is_mount and number(item.parameters[6]) != _BY_ANGLES:
        return LEVEL_DEG
    if math.isfinite(commanded_deg := number(item.parameters[0])):
        pitch_deg = commanded_deg
    return at_any_heading_deg(pitch_deg) if abs(number(item.parameters[2 if is_mount else 1])) > 0 else pitch_deg


def _circles(loiter: Item, before: Sequence[_Waypoint]) -> list[Item]:
    """Return the points of a loiter's turns, which begin on the side that the aircraft comes from.

    A loiter without a place circles the last waypoint, and a negative radius turns anticlockwise.
    """
    turns, _, radius_m = (number(value) for value in loiter.parameters[:3])
    places = _positions([*(item for item, _ in before[-2:]), loiter])[:, :2].tolist()
    places = [place for place in places if is_on_earth(*place)]
    if not (places and 0 < abs(turns) <= _MOST_TURNS and 0 < abs(radius_m) < math.inf):
        return [loiter]
    start_deg = GEOD.inv(*places[-1], *places[-2:][0])[0]
    steps = math.ceil(abs(turns) * _POINTS_PER_TURN)
    azimuths_deg = start_deg + np.linspace(0, math.copysign(360 * turns, radius_m), steps + 1)
    centre_lon, centre_lat = places[-1]
    points = (GEOD.fwd(centre_lon, centre_lat, azimuth_deg, abs(radius_m)) for azimuth_deg in azimuths_deg.tolist())
    return [loiter._replace(parameters=[0, 0, 0, 0, lat, lon, loiter.parameters[6]]) for lon, lat, _ in points]


def _goes_somewhere(item: Item) -> bool:
    return item.command in _GOES_SOMEWHERE and item.frame != NO_POSITION


def _positions(items: Sequence[Item]) -> Floats:
    return to_fixes((item.parameters[5], item.parameters[4], item.parameters[6]) for item in items)


def _speeds_mps(items: Sequence[Item], *kinds: int) -> list[float]:
    """Return the speed of these kinds on each leg between waypoints. It is NaN until the mission sets one."""
    speed_mps = math.nan
    arrivals_mps = []
    for item in items:
        if item.command == CHANGE_SPEED:
            if number(item.parameters[0]) in kinds and number(item.parameters[1]) > 0:
                speed_mps = number(item.parameters[1])
        elif _goes_somewhere(item) and item.command not in _AT_THE_GROUND:
            arrivals_mps.append(speed_mps)
    return arrivals_mps[1:]

"""MAVLink missions: QGroundControl's .plan, and Mission Planner's .waypoints."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...flight.recordings import Recording
from ...flight.waypoints import MissionFile
from ...values.errors import InputError
from ...values.feedback import Feedback
from ...values.product import NAME
from .fields import fixes, number

_WAYPOINT, _RETURN, _TAKE_OFF, _JUMP, _SPEED = 16, 20, 22, 177, 178
_GOES_SOMEWHERE = {_WAYPOINT, 17, 18, 19, 21, _TAKE_OFF, 31, 82, 84, 85}
_NO_POSITION, _ABOVE_HOME = 2, 3
_REFERENCES = {0: "sea level", 5: "sea level", _ABOVE_HOME: "take-off", 6: "take-off", 10: "ground", 11: "ground"}


class _Item(NamedTuple):
    """`parameters` are seven; the last three are latitude, longitude and height."""

    command: float
    frame: float
    parameters: list[Any]


def read_plan(document: dict[str, Any], feedback: Feedback) -> list[Recording]:
    unstored: list[str] = []

    def items(listed: list[dict[str, Any]]) -> Iterator[_Item | None]:
        for item in listed:
            if item["type"] == "SimpleItem":
                yield _Item(
                    number(item["command"]), number(item["frame"]), [*item["params"], *item.get("coordinate", ())]
                )
            elif inner := item.get("TransectStyleComplexItem", {}).get("Items"):
                yield from items(inner)
            else:
                unstored.append(str(item.get("complexItemType")))
                yield None

    recordings = _recordings(items(document["mission"]["items"]), feedback)
    if unstored:
        cause = (
            f"{'a structure scan' if unstored[0] == 'StructureScan' else f'its {unstored[0]} item'} stores no waypoints"
        )
        if not any(len(segment) > 1 for segment in recordings[0].segments):
            raise InputError(
                f"{cause}, only an outline. Upload it to the aircraft and download it again, or import the flight's log"
            )
        feedback.warn(f"A part of the plan is left out: {cause}.")
    return recordings


def read_waypoints(text: str, feedback: Feedback) -> list[Recording]:
    """In version 110 the first row is home, which is not flown."""
    header, *lines = (line.strip() for line in text.splitlines() if line.strip() and not line.startswith("#"))
    rows = [line.replace(",", ".").split() if len(line.split()) > 1 else line.split(",") for line in lines]
    if short := [index for index, row in enumerate(rows) if len(row) != 12]:
        raise InputError(f"its item {short[0]} has {len(rows[short[0]])} fields, not 12")
    rows = rows if "120" in header else rows[1:]
    return _recordings((_Item(number(row[3]), number(row[2]), row[4:11]) for row in rows), feedback)


def _recordings(items: Iterable[_Item | None], feedback: Feedback) -> list[Recording]:
    """None stands for a stretch whose way is not known, as is that of a return to launch."""
    runs: list[list[_Item]] = [[]]
    for item in items:
        if item is None or item.command == _RETURN:
            runs.append([])
        elif item.command == _JUMP:
            feedback.warn(
                "The mission jumps back or ahead (DO_JUMP). Its waypoints are taken once each, in their order."
            )
        elif item.command in _GOES_SOMEWHERE and item.frame != _NO_POSITION:
            if item.frame not in _REFERENCES:
                raise InputError(f"a waypoint is in the frame {item.frame:g}, which is not latitude and longitude")
            runs[-1].append(item)
    segments = [fixes([item.parameters[at] for at in (5, 4, 6)] for item in run) for run in runs if run]
    references = {_REFERENCES[int(item.frame)] for run in runs for item in run}
    for segment in segments * (len(references) > 1):
        segment[:, 2] = np.nan
    return [Recording(name="", segments=segments, kind="plan", height_reference=min(references, default="unknown"))]


def write_plan(mission: MissionFile, path: Path) -> None:
    items = []
    for index, (command, frame, parameters) in enumerate(_items(mission, None), start=1):
        height = (
            {"AMSLAltAboveTerrain": None, "Altitude": parameters[6], "AltitudeMode": 1} if frame == _ABOVE_HOME else {}
        )
        items.append(
            height
            | {
                "autoContinue": True,
                "command": command,
                "doJumpId": index,
                "frame": frame,
                "params": parameters,
                "type": "SimpleItem",
            }
        )
    document = {
        "fileType": "Plan",
        "geoFence": {"circles": [], "polygons": [], "version": 2},
        "groundStation": NAME,
        "mission": {
            "cruiseSpeed": mission.speed_mps,
            "firmwareType": 0,
            "globalPlanAltitudeMode": 1,
            "hoverSpeed": mission.speed_mps,
            "items": items,
            "plannedHomePosition": [*mission.home[::-1], mission.home_m or 0],
            "vehicleType": 2,
            "version": 2,
        },
        "rallyPoints": {"points": [], "version": 2},
        "version": 1,
    }
    path.write_text(json.dumps(document, indent=4) + "\n", encoding="utf-8")


def write_waypoints(mission: MissionFile, path: Path) -> None:
    home = _Item(_WAYPOINT, 0, [0, 0, 0, 0, *mission.home[::-1], mission.home_m or 0])
    rows = [
        "\t".join(map(str, [index, int(index == 0), frame, command, *(f"{value:.8f}" for value in parameters), 1]))
        for index, (command, frame, parameters) in enumerate([home, *_items(mission, 0)])
    ]
    path.write_text("\n".join(["QGC WPL 110", *rows, ""]), encoding="utf-8")


def _items(mission: MissionFile, any_yaw: float | None) -> list[_Item]:
    """The first waypoint follows the take-off, at the same place: ArduPilot climbs wherever it stands."""
    points = [[0, 0, 0, any_yaw, lat, lon, height] for lon, lat, height in mission.waypoints.tolist()]
    return [
        *[_Item(_TAKE_OFF, _ABOVE_HOME, points[0])] * mission.take_off,
        _Item(_SPEED, _NO_POSITION, [1, mission.speed_mps, -1, 0, 0, 0, 0]),
        *(_Item(_WAYPOINT, _ABOVE_HOME, point) for point in points),
        *[_Item(_RETURN, _NO_POSITION, [0] * 7)] * mission.return_home,
    ]

"""The camera's actions in DJI's WPML, as nested values. A list stands for an element that repeats."""

from __future__ import annotations

from itertools import count

from .mission_files import MissionFile

Elements = dict[str, object]

_ON_ARRIVAL: Elements = {"actionTriggerType": "reachPoint"}
_FILE_SUFFIX = "search"
_POINT_DOWN: Elements = {
    "gimbalHeadingYawBase": "north",
    "gimbalRotateMode": "absoluteAngle",
    "gimbalPitchRotateEnable": 1,
    "gimbalPitchRotateAngle": -90,
    "gimbalRollRotateEnable": 0,
    "gimbalRollRotateAngle": 0,
    "gimbalYawRotateEnable": 0,
    "gimbalYawRotateAngle": 0,
    "gimbalRotateTimeEnable": 0,
    "gimbalRotateTime": 0,
}


def action_groups(mission: MissionFile) -> dict[int, list[Elements]]:
    """By the index of the waypoint that holds them. A camera that is not known gets no choice of lenses."""
    lenses = None if mission.dji_model is None else mission.dji_model.lenses
    last = len(mission.waypoints) - 1
    of_lenses: Elements = {} if lenses is None else {"payloadLensIndex": lenses}
    capture = {"fileSuffix": _FILE_SUFFIX, "useGlobalPayloadLensIndex": 0, **of_lenses}
    point_down = _action("gimbalRotate", _POINT_DOWN)
    look_ahead = _action("gimbalRotate", _POINT_DOWN | {"gimbalPitchRotateAngle": 0})
    ahead_from = mission.looks_ahead_from

    at_first = [look_ahead if ahead_from == 0 else point_down]
    if mission.recording == "video":
        at_first.append(_action("startRecord", capture))
    groups = {0: [_group(0, (0, 0), _ON_ARRIVAL, *at_first)]}
    numbers = count(1)
    if mission.recording == "photos":
        by_distance = {"actionTriggerType": "multipleDistance", "actionTriggerParam": mission.photo_spacing_m}
        groups[0].append(_group(next(numbers), (0, last), by_distance, _action("takePhoto", capture)))
    if ahead_from:
        groups[ahead_from] = [_group(next(numbers), (ahead_from, ahead_from), _ON_ARRIVAL, look_ahead)]
    if mission.recording == "video":
        groups[last] = [_group(next(numbers), (last, last), _ON_ARRIVAL, _action("stopRecord", of_lenses))]
    return groups


def _action(name: str, parameters: Elements) -> Elements:
    return {"actionActuatorFunc": name, "actionActuatorFuncParam": {**parameters, "payloadPositionIndex": 0}}


def _group(number: int, waypoints: tuple[int, int], trigger: Elements, *actions: Elements) -> Elements:
    first, last = waypoints
    return {
        "actionGroupId": number,
        "actionGroupStartIndex": first,
        "actionGroupEndIndex": last,
        "actionGroupMode": "sequence",
        "actionTrigger": trigger,
        "action": [{"actionId": place, **action} for place, action in enumerate(actions)],
    }

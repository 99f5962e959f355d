"""Write DJI's WPML: a KMZ with a template, which Pilot 2 edits, and the waylines, which the aircraft flies."""

from __future__ import annotations

import math
from html import escape
from itertools import count
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from ..geo.projection import GEOD
from .mission_files import MissionFile

Elements = dict[str, object]

_PILOT_2_NAMESPACE = "http://www.dji.com/wpmz/1.0.2"
_DJI_FLY_NAMESPACE = "http://www.uav.com/wpmz/1.0.2"
_ABOVE_TAKE_OFF = "relativeToStartPoint"
_STOP_AND_TURN = "toPointAndStopWithDiscontinuityCurvature"
_FLY_THROUGH = "toPointAndPassWithContinuityCurvature"
_ON_LOST_LINK = {
    "return": {"exitOnRCLost": "executeLostAction", "executeRCLostAction": "goBack"},
    "hover": {"exitOnRCLost": "executeLostAction", "executeRCLostAction": "hover"},
    "land": {"exitOnRCLost": "executeLostAction", "executeRCLostAction": "landing"},
    "continue": {"exitOnRCLost": "goContinue", "executeRCLostAction": "goBack"},
}
_HEADING = {
    "waypointHeadingMode": "followWayline",
    "waypointHeadingAngle": 0,
    "waypointPoiPoint": "0.000000,0.000000,0.000000",
    "waypointHeadingPathMode": "followBadArc",
}
_FIRST_CLIMB_M = (1.2, 20)
_LOWEST_RETURN_M = 20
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


def write_wpml(mission: MissionFile, path: Path) -> None:
    """Write a mission for DJI Pilot 2. That builds the waylines anew from the template, so the two must agree."""
    _write(mission, path, _PILOT_2_NAMESPACE, _folder(_template(mission)))


def write_djifly(mission: MissionFile, path: Path) -> None:
    """Write a mission for DJI Fly, as others have found its files to be: the template holds no waypoints."""
    _write(mission, path, _DJI_FLY_NAMESPACE, template="")


def _write(mission: MissionFile, path: Path, namespace: str, template: str) -> None:
    """Write the KMZ, with this folder in its template."""
    configuration = _configuration(mission)
    with ZipFile(path, "w") as archive:
        _add(archive, "wpmz/template.kml", _document(namespace, configuration + template))
        _add(archive, "wpmz/waylines.wpml", _document(namespace, configuration + _folder(_waylines(mission))))


def _configuration(mission: MissionFile) -> str:
    """Return the element with the settings of the whole mission, which both documents hold."""
    settings: dict[str, object] = {
        "flyToWaylineMode": "safely",
        "finishAction": "goHome" if mission.return_home else "noAction",
        **_ON_LOST_LINK[mission.lost_link],
        "takeOffSecurityHeight": _first_climb_m(mission),
        "globalTransitionalSpeed": _speed_mps(mission),
        "globalRTHHeight": max(_LOWEST_RETURN_M, math.ceil(mission.return_m)),
    }
    if model := mission.dji_model:
        settings["droneInfo"] = {"droneEnumValue": model.drone, "droneSubEnumValue": model.variant}
        if model.camera is not None:
            settings["payloadInfo"] = {
                "payloadEnumValue": model.camera,
                "payloadSubEnumValue": 0,
                "payloadPositionIndex": 0,
            }
    return _tags(missionConfig=settings)


def _first_climb_m(mission: MissionFile) -> float:
    """Return the height that the aircraft climbs to before all else, which is not above a take-off's first waypoint."""
    lowest_m, usual_m = _FIRST_CLIMB_M
    return max(lowest_m, min(usual_m, float(mission.waypoints[0, 2]))) if mission.take_off else usual_m


def _template(mission: MissionFile) -> str:
    """Return the contents of the template's folder."""
    waypoints = mission.waypoints.tolist()
    settings = _tags(
        templateType="waypoint",
        templateId=0,
        waylineCoordinateSysParam={"coordinateMode": "WGS84", "heightMode": _ABOVE_TAKE_OFF, "positioningType": "GPS"},
        autoFlightSpeed=_speed_mps(mission),
        globalHeight=waypoints[0][2],
        caliFlightEnable=0,
        gimbalPitchMode="manual",
        globalWaypointHeadingParam=_HEADING,
        globalWaypointTurnMode=_STOP_AND_TURN if mission.stops else _FLY_THROUGH,
        globalUseStraightLine=1,
    )
    groups = _action_groups(mission)
    placemarks = []
    for index, (lon, lat, height_m) in enumerate(waypoints):
        tags = _tags(
            index=index,
            ellipsoidHeight=height_m,
            height=height_m,
            waypointTurnParam=_turn(mission.dampings_m[index]),
            useGlobalHeight=0,
            useGlobalSpeed=1,
            useGlobalHeadingParam=1,
            useGlobalTurnParam=0,
            useStraightLine=1,
            actionGroup=groups.get(index, []),
        )
        placemarks.append(_placemark(lon, lat, tags))
    payload = _tags(payloadParam={"payloadPositionIndex": 0, "imageFormat": _lenses(mission)})
    return settings + "".join(placemarks) + payload


def _lenses(mission: MissionFile) -> str:
    """Return the lenses that record as DJI lists them, which is empty text for an unknown camera."""
    return "" if mission.dji_model is None else ",".join(mission.dji_model.lenses)


def _waylines(mission: MissionFile) -> str:
    """Return the contents of the waylines' folder."""
    speed_mps = _speed_mps(mission)
    length_m = GEOD.line_length(mission.waypoints[:, 0], mission.waypoints[:, 1])
    settings = _tags(
        templateId=0,
        executeHeightMode=_ABOVE_TAKE_OFF,
        waylineId=0,
        distance=round(length_m, 1),
        duration=round(mission.route_s, 1),
        autoFlightSpeed=speed_mps,
    )
    groups = _action_groups(mission)
    placemarks = []
    for index, (lon, lat, height_m) in enumerate(mission.waypoints.tolist()):
        tags = _tags(
            index=index,
            executeHeight=height_m,
            waypointSpeed=speed_mps,
            waypointHeadingParam=_HEADING,
            waypointTurnParam=_turn(mission.dampings_m[index]),
            useStraightLine=1,
            actionGroup=groups.get(index, []),
        )
        placemarks.append(_placemark(lon, lat, tags))
    return settings + "".join(placemarks)


def _turn(damping_m: float) -> Elements:
    """Return the elements of a turn that begins so far before its waypoint. A distance of 0 is a stop."""
    mode = _FLY_THROUGH if damping_m else _STOP_AND_TURN
    return {"waypointTurnMode": mode, "waypointTurnDampingDist": f"{damping_m:g}"}


def _speed_mps(mission: MissionFile) -> float:
    return round(mission.speed_mps, 2)


def _placemark(lon: float, lat: float, tags: str) -> str:
    return f"<Placemark>\n<Point><coordinates>{lon:.8f},{lat:.8f}</coordinates></Point>\n{tags}</Placemark>\n"


def _folder(contents: str) -> str:
    return f"<Folder>\n{contents}</Folder>\n"


def _document(namespace: str, contents: str) -> str:
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:wpml="{namespace}">\n'
        f"<Document>\n{contents}</Document>\n</kml>\n"
    )


def _tags(**values: object) -> str:
    """Return an element in DJI's namespace for each value. A dict gives nested elements, and a list repeats one."""
    elements = []
    for name, value in values.items():
        for item in value if isinstance(value, list) else [value]:
            contents = "\n" + _tags(**item) if isinstance(item, dict) else escape(str(item))
            elements.append(f"<wpml:{name}>{contents}</wpml:{name}>\n")
    return "".join(elements)


def _add(archive: ZipFile, name: str, text: str) -> None:
    member = ZipInfo(name)
    member.external_attr = 0o644 << 16  # readable by all, once unpacked
    archive.writestr(member, text, ZIP_DEFLATED)


def _action_groups(mission: MissionFile) -> dict[int, list[Elements]]:
    """Return the camera's actions by the index of their waypoint.

    They name the lenses only to a model that takes that. Any other follows the template's choice, if there is one.
    """
    names_lenses = mission.dji_model is not None and mission.dji_model.takes_lens_index
    follows_template = bool(_lenses(mission)) and not names_lenses
    last = len(mission.waypoints) - 1
    of_lenses: Elements = {"payloadLensIndex": _lenses(mission)} if names_lenses else {}
    capture = {"fileSuffix": _FILE_SUFFIX, "useGlobalPayloadLensIndex": int(follows_template), **of_lenses}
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
    """Return a group of actions that run in order, from the first to the last of its `waypoints`."""
    first, last = waypoints
    return {
        "actionGroupId": number,
        "actionGroupStartIndex": first,
        "actionGroupEndIndex": last,
        "actionGroupMode": "sequence",
        "actionTrigger": trigger,
        "action": [{"actionId": place, **action} for place, action in enumerate(actions)],
    }

"""DJI's WPML: a KMZ with a template and the waylines that Pilot 2 builds from it."""

from __future__ import annotations

import math
from html import escape
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np

from ...flight.export_settings import AIRCRAFT
from ...flight.recordings import Recording
from ...flight.waypoints import MissionFile
from ...geo.projection import GEOD
from .fields import number
from .kml import coordinates
from .markup import Node

_REFERENCES = {
    "relativeToStartPoint": "take-off",
    "WGS84": "ellipsoid",
    "EGM96": "sea level",
    "aboveGroundLevel": "ground",
    "realTimeFollowSurface": "ground",
}
_STOP_AND_TURN = "toPointAndStopWithDiscontinuityCurvature"
_HEADING = {
    "waypointHeadingMode": "followWayline",
    "waypointHeadingAngle": 0,
    "waypointPoiPoint": "0.000000,0.000000,0.000000",
    "waypointHeadingPathMode": "followBadArc",
}


def is_wpml(root: Node) -> bool:
    return any(root.every("missionConfig"))


def read_wpml(root: Node) -> list[Recording]:
    """Waylines, or a template of waypoints. The template of a mapping mission holds only an outline."""
    recordings = []
    for folder in root.every("Folder"):
        marks = [mark for mark in folder.every("Placemark") if any(mark.every("Point"))]
        points = []
        for mark in sorted(marks, key=lambda mark: number(mark.value("index"))):
            own = mark.value("executeHeight") or (mark.value("height") if mark.value("useGlobalHeight") != "1" else "")
            points.append(coordinates(mark)[:1])
            points[-1][:, 2] = number(own or folder.value("globalHeight"))
        reference = _REFERENCES.get(folder.value("executeHeightMode") or folder.value("heightMode"), "unknown")
        if points:
            recordings.append(
                Recording(name="", segments=[np.concatenate(points)], kind="plan", height_reference=reference)
            )
    return recordings


def write_wpml(mission: MissionFile, path: Path) -> None:
    speed, points = round(mission.speed_mps, 2), mission.waypoints.tolist()
    drone, variant, camera = AIRCRAFT[mission.aircraft]
    payload = {"payloadInfo": {"payloadEnumValue": camera, "payloadSubEnumValue": 0, "payloadPositionIndex": 0}}
    configuration = _tags(
        missionConfig={
            "flyToWaylineMode": "safely",
            "finishAction": "goHome" if mission.return_home else "noAction",
            "exitOnRCLost": "executeLostAction",
            "executeRCLostAction": "goBack",
            "takeOffSecurityHeight": 20,
            "globalTransitionalSpeed": speed,
            "globalRTHHeight": min(max(20, math.ceil(mission.return_m)), 1500),
            "droneInfo": {"droneEnumValue": drone, "droneSubEnumValue": variant},
            **(payload if camera else {}),
        }
    )
    template = _tags(
        templateType="waypoint",
        templateId=0,
        waylineCoordinateSysParam={
            "coordinateMode": "WGS84",
            "heightMode": "relativeToStartPoint",
            "positioningType": "GPS",
        },
        autoFlightSpeed=speed,
        globalHeight=points[0][2],
        caliFlightEnable=0,
        gimbalPitchMode="manual",
        globalWaypointHeadingParam=_HEADING,
        globalWaypointTurnMode=_STOP_AND_TURN,
        globalUseStraightLine=1,
    )
    length_m = GEOD.line_length(*mission.waypoints[:, :2].T)
    waylines = _tags(
        templateId=0,
        executeHeightMode="relativeToStartPoint",
        waylineId=0,
        distance=round(length_m, 1),
        duration=round(length_m / speed, 1),
        autoFlightSpeed=speed,
    )
    turn = {"waypointTurnMode": _STOP_AND_TURN, "waypointTurnDampingDist": 0}
    shared = dict.fromkeys(("useGlobalSpeed", "useGlobalHeadingParam", "useGlobalTurnParam", "useStraightLine"), 1)
    planned, flown = [template], [waylines]
    for index, (lon, lat, height) in enumerate(points):
        start = f"<Placemark>\n<Point><coordinates>{lon:.8f},{lat:.8f}</coordinates></Point>\n{_tags(index=index)}"
        planned += [start, _tags(ellipsoidHeight=height, height=height, useGlobalHeight=0, **shared), "</Placemark>\n"]
        flown += [
            start,
            _tags(
                executeHeight=height,
                waypointSpeed=speed,
                waypointHeadingParam=_HEADING,
                waypointTurnParam=turn,
                useStraightLine=1,
            ),
            "</Placemark>\n",
        ]
    with ZipFile(path, "w") as archive:
        for name, folder in (("template.kml", planned), ("waylines.wpml", flown)):
            text = (
                '<?xml version="1.0" encoding="UTF-8"?>\n'
                '<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:wpml="http://www.dji.com/wpmz/1.0.2">\n'
                f"<Document>\n{configuration}<Folder>\n{''.join(folder)}</Folder>\n</Document>\n</kml>\n"
            )
            member = ZipInfo(f"wpmz/{name}")
            member.external_attr = 0o644 << 16
            archive.writestr(member, text, ZIP_DEFLATED)


def _tags(**values: object) -> str:
    inner = {
        name: "\n" + _tags(**value) if isinstance(value, dict) else escape(str(value)) for name, value in values.items()
    }
    return "".join(f"<wpml:{name}>{text}</wpml:{name}>\n" for name, text in inner.items())

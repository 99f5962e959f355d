"""Writing DJI's WPML: a KMZ with a template, which Pilot 2 edits, and the waylines, which the aircraft flies."""

from __future__ import annotations

import math
from html import escape
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from ...flight.export_settings import AIRCRAFT
from ...flight.mission_files import MissionFile
from ...geo.projection import GEOD

_ABOVE_TAKE_OFF = "relativeToStartPoint"
_STOP_AND_TURN = "toPointAndStopWithDiscontinuityCurvature"
_HEADING = {
    "waypointHeadingMode": "followWayline",
    "waypointHeadingAngle": 0,
    "waypointPoiPoint": "0.000000,0.000000,0.000000",
    "waypointHeadingPathMode": "followBadArc",
}
_FIRST_CLIMB_M = 20
_LOWEST_RETURN_M = 20
_HIGHEST_RETURN_M = 1500


def write_wpml(mission: MissionFile, path: Path) -> None:
    """For DJI Pilot 2. The aircraft stops at each waypoint, and turns to the next."""
    configuration = _configuration(mission)
    with ZipFile(path, "w") as archive:
        _add(archive, "wpmz/template.kml", _document(configuration, _template(mission)))
        _add(archive, "wpmz/waylines.wpml", _document(configuration, _waylines(mission)))


def _configuration(mission: MissionFile) -> str:
    drone, variant, camera = AIRCRAFT.get(mission.aircraft or "M3E", AIRCRAFT["M3E"])
    settings: dict[str, object] = {
        "flyToWaylineMode": "safely",
        "finishAction": "goHome" if mission.return_home else "noAction",
        "exitOnRCLost": "executeLostAction",
        "executeRCLostAction": "goBack",
        "takeOffSecurityHeight": _FIRST_CLIMB_M,
        "globalTransitionalSpeed": _speed_mps(mission),
        "globalRTHHeight": min(max(_LOWEST_RETURN_M, math.ceil(mission.return_m)), _HIGHEST_RETURN_M),
        "droneInfo": {"droneEnumValue": drone, "droneSubEnumValue": variant},
    }
    if camera:
        settings["payloadInfo"] = {"payloadEnumValue": camera, "payloadSubEnumValue": 0, "payloadPositionIndex": 0}
    return _tags(missionConfig=settings)


def _template(mission: MissionFile) -> str:
    """The contents of the template's folder."""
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
        globalWaypointTurnMode=_STOP_AND_TURN,
        globalUseStraightLine=1,
    )
    placemarks = []
    for index, (lon, lat, height_m) in enumerate(waypoints):
        tags = _tags(
            index=index,
            ellipsoidHeight=height_m,
            height=height_m,
            useGlobalHeight=0,
            useGlobalSpeed=1,
            useGlobalHeadingParam=1,
            useGlobalTurnParam=1,
            useStraightLine=1,
        )
        placemarks.append(_placemark(lon, lat, tags))
    return settings + "".join(placemarks)


def _waylines(mission: MissionFile) -> str:
    """The contents of the waylines' folder."""
    speed_mps = _speed_mps(mission)
    length_m = GEOD.line_length(mission.waypoints[:, 0], mission.waypoints[:, 1])
    settings = _tags(
        templateId=0,
        executeHeightMode=_ABOVE_TAKE_OFF,
        waylineId=0,
        distance=round(length_m, 1),
        duration=round(length_m / speed_mps, 1),
        autoFlightSpeed=speed_mps,
    )
    placemarks = []
    for index, (lon, lat, height_m) in enumerate(mission.waypoints.tolist()):
        tags = _tags(
            index=index,
            executeHeight=height_m,
            waypointSpeed=speed_mps,
            waypointHeadingParam=_HEADING,
            waypointTurnParam={"waypointTurnMode": _STOP_AND_TURN, "waypointTurnDampingDist": 0},
            useStraightLine=1,
        )
        placemarks.append(_placemark(lon, lat, tags))
    return settings + "".join(placemarks)


def _speed_mps(mission: MissionFile) -> float:
    return round(mission.speed_mps, 2)


def _placemark(lon: float, lat: float, tags: str) -> str:
    return f"<Placemark>\n<Point><coordinates>{lon:.8f},{lat:.8f}</coordinates></Point>\n{tags}</Placemark>\n"


def _document(configuration: str, folder: str) -> str:
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:wpml="http://www.dji.com/wpmz/1.0.2">\n'
        f"<Document>\n{configuration}<Folder>\n{folder}</Folder>\n</Document>\n</kml>\n"
    )


def _tags(**values: object) -> str:
    """An element in DJI's namespace for each value. A dict gives nested elements."""
    elements = []
    for name, value in values.items():
        contents = "\n" + _tags(**value) if isinstance(value, dict) else escape(str(value))
        elements.append(f"<wpml:{name}>{contents}</wpml:{name}>\n")
    return "".join(elements)


def _add(archive: ZipFile, name: str, text: str) -> None:
    member = ZipInfo(name)
    member.external_attr = 0o644 << 16  # readable by all, once unpacked
    archive.writestr(member, text, ZIP_DEFLATED)

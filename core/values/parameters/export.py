"""These parameters serve the export of mission files, apart from the mission's."""

from __future__ import annotations

from ..limits import USUAL_HEIGHT_TOLERANCE_M, USUAL_TOLERANCE_M
from ..mission_formats import FORMATS
from ..vocabulary import ELEVATION_UNITS
from . import maps, planning
from .kinds import Choice, Count, File, Layer, Number, Parameter, Switch, Text

ELEVATION = Layer(
    key="elevation",
    title="Elevation",
    help="The ground's height above sea level, for the drones to follow. Most such rasters lack trees and masts.",
    holds="raster",
    flags=("--elevation", "--dem"),
)
ELEVATION_UNIT = Choice(
    key="elevation_unit",
    title="Unit of the elevation",
    help="Of the elevation's heights, also the map's. No file for an aircraft is written while it is not known.",
    if_empty="as the file says, or as the heights in the map data confirm",
    choices=ELEVATION_UNITS,
)
NO_FLY = planning.NO_FLY.replace(help="Thinning does not cut into them.")
FORMAT = Choice(
    key="format",
    title="Format",
    help="plan: QGroundControl. waypoints: Mission Planner. litchi: Litchi's CSV. wpml: DJI Pilot 2. "
    "djifly: DJI Fly, unofficial.",
    choices=tuple(FORMATS),
    glossary="gpx: for GPS units and map apps. kml: Google Earth.",
    default="gpx",
    command={"required": True, "default": None},
)
RECORDING = Choice(
    key="recording",
    title="Recording",
    help="What the camera records, pointing straight down. GPX and KML cannot hold it, and DJI Fly cannot take "
    "photos by interval.",
    choices=("video", "photos", "none"),
    default="video",
)
LEVEL_GROUND = Switch(
    key="level_ground",
    title="The ground is level",
    help="Without elevation, files for an aircraft are written only if you state this. They keep one height "
    "above take-off, and fly into any ground that rises.",
)
LAUNCH_HEIGHT_M = Number(
    key="launch_height_m",
    title="Height of the launch point",
    help="Above sea level, from a map. Give it where the elevation is a surface model that has trees or a roof "
    "there, or where the ground is level, so that thin air counts for the battery. A GPS receiver may show the height "
    "above the ellipsoid, which is another.",
    if_empty="the elevation's, or sea level",
    unit="m",
    at_least=-500,
    at_most=9_000,
    advanced=True,
)
PHOTO_OVERLAP = Number(
    key="photo_overlap",
    title="Photo overlap",
    help="The share of the footprint's length that each photo has in common with the last.",
    default=0.6,
    decimals=2,
    at_least=0,
    at_most=0.95,
    advanced=True,
)
LOST_LINK = Choice(
    key="lost_link",
    title="On a lost link",
    help="What the aircraft does without its remote control. Only the formats wpml and djifly hold it.",
    if_empty="return, or continue where the radio link is ignored",
    choices=("return", "hover", "land", "continue"),
)
PAYLOAD = Choice(
    key="payload",
    title="Payload",
    help="The camera of an M300 or M350, for the format wpml.",
    if_empty="that of its camera",
    choices=("H20T", "H30T"),
    advanced=True,
)
DJI_MODEL = Choice(
    key="dji_model",
    title="DJI model",
    help="Which model an aircraft of your own is, for the format wpml.",
    if_empty="the aircraft is a preset",
    choices=("M3E", "M3T", "M30", "M30T", "M3D", "M3TD", "M4E", "M4T", "M300", "M350"),
    advanced=True,
)
TOLERANCE_M = Number(
    key="tolerance_m",
    title="Tolerance",
    help="How far the thinned path may lie from the plan.",
    default=USUAL_TOLERANCE_M,
    unit="m",
    at_least=0,
    at_most=1_000,
)
HEIGHT_TOLERANCE_M = Number(
    key="height_tolerance_m",
    title="Height tolerance",
    help="How far the height above the ground may stray from the altitude.",
    default=USUAL_HEIGHT_TOLERANCE_M,
    unit="m",
    at_least=0.5,
    advanced=True,
)
MAX_WAYPOINTS = Count(
    key="max_waypoints",
    title="Waypoints per file",
    noun="The number of waypoints",
    if_empty="the format's limit",
    at_least=2,
    at_most=65_535,
    advanced=True,
)
SETTINGS: tuple[Parameter, ...] = (
    FORMAT,
    RECORDING,
    LEVEL_GROUND,
    LAUNCH_HEIGHT_M,
    PHOTO_OVERLAP,
    LOST_LINK,
    PAYLOAD,
    DJI_MODEL,
    TOLERANCE_M,
    HEIGHT_TOLERANCE_M,
    MAX_WAYPOINTS,
)
"""These are the fields of `ExportSettings`. The keys are arguments of `export_mission`."""

TITLE = Text(
    key="title",
    title="Title",
    help="Heads each of the tasking sheets, such as the incident's name or number.",
    if_empty="the case's name",
    default=None,
)
DESCRIPTION = Text(
    key="description",
    title="Description",
    help="The missing person, as the searchers are to be told.",
    if_empty="the one that the map records",
    default=None,
)

_JSON_FILES = "GeoJSON (*.json *.geojson)"
ONTO = File(
    key="onto",
    title="CalTopo's export, to keep",
    help="For CalTopo: all that this file holds stays in the new one, but for what has changed here.",
    file_filter=_JSON_FILES,
)
CALTOPO = File(
    key="file",
    title="CalTopo's export",
    help="In CalTopo, choose Export and then GeoJSON.",
    file_filter=_JSON_FILES,
    required=True,
    command={"flags": None},
)
MAP_SO_FAR = maps.MAP.replace(
    help="The clues and the completed assignments that it already counts are left out.",
    required=False,
    command={"key": "scenario", "flags": ("--scenario",), "metavar": "SCENARIO"},
)
PLAN_OF_TRACKS = planning.PATHS.replace(
    title="Plan",
    help="A drone's track then finds its sortie, and gets its camera.",
    required=False,
    command={"flags": ("--plan",), "metavar": "FILE"},
)

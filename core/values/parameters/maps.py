"""These parameters build a map, a profile or a dataset, and open a map."""

from __future__ import annotations

from ..server import OVERPASS, WORLDCOVER
from ..sites import paper_sites
from ..subjects import HIKER, subject_names
from ..vocabulary import (
    AUTO_SIZE,
    CANOPY_UNITS,
    CLASSES,
    CLIMATES,
    DEFAULT_BACKGROUND_WEIGHT,
    DEFAULT_CELL_M,
    ELEVATION_UNITS,
    FOLDER_FORMATS,
    MODELS,
    RASTER_ROLES,
    SIZES,
    TAG_TABLES,
    TERRAINS,
    WHOLE_MAP,
)
from .kinds import Areas, Choice, Count, File, Layer, Layers, Number, Point, Switch, Text

NO_SITE = "none"
YES = "yes"
NO = "no"
_WITH_THE_DATA = "downloaded if the map data is"
TABLES = "Tables (*.csv *.tsv *.txt *.xlsx *.ods)"
_CLASSES = ", ".join(CLASSES)

# Where

IPP = Point(
    key="ipp",
    title="Initial planning point (IPP)",
    help="Where the person was last seen.",
    command={"help": 'Where the person was last seen: "47.11, 9.58", UTM or MGRS.'},
)
SITE = Choice(
    key="site",
    title="One of the paper's 60 sites",
    help="In place of the IPP: one of the sites of the SAREnv dataset, with its terrain and its climate.",
    choices=lambda: [NO_SITE, *(site.label for site in paper_sites())],
    default=NO_SITE,
    is_open=True,
    advanced=True,
    command={"default": None, "choices": (), "help": "By number or name. It has an IPP, a terrain and a climate."},
)
AREA = Areas(
    key="area",
    title="Search area",
    help="Polygons to search, in place of the circle of that size.",
    more_title="More layers of the search area",
)

# OpenStreetMap

OSM_FILE = File(
    key="osm_file",
    title="OpenStreetMap file (empty: download)",
    help="A .osm.pbf, .osm, .osm.gz or .osm.bz2 file that covers the search circle.",
    if_empty="the data is downloaded",
    file_filter="OpenStreetMap files (*.pbf *.osm *.gz *.bz2 *.xml *.json)",
    flags=("--osm",),
    command={"title": "OpenStreetMap file"},
)
OVERPASS_URL = Text(
    key="overpass_url",
    title="Overpass server",
    default=None,
    if_empty="the one in Settings, Options, Processing, Providers",
    advanced=True,
    command={"metavar": "URL", "if_empty": f"QSARENV_OVERPASS_URL, or {OVERPASS.default_url}"},
)
REFRESH = Switch(
    key="refresh",
    title="Download again",
    help="Otherwise a download is reused for a week, and longer when offline.",
    advanced=True,
)
TAGS = Choice(
    key="tags",
    title="Tag table",
    help="Which tags make which class. sarenv is the paper's authors' choice.",
    choices=TAG_TABLES,
    default=TAG_TABLES[0],
    is_open=True,
    advanced=True,
    command={"metavar": "TABLE", "help": "Which tags make which class: a name, or a file."},
)
OSM_DATA = (OSM_FILE, OVERPASS_URL, REFRESH, TAGS)

# The user's own data

LAYERS = Layers(
    key="layers",
    title="Own feature layers",
    help="Any mix of point, line and polygon layers, classed per layer or by a field.",
    holds="features",
    advanced=True,
    flags=("--layer",),
    command={"default": []},
)
LAYER_CLASSES = Text(
    key="classes",
    example="Trails=linear, Wald=woodland",
    title="Classes of own features, as text",
    help="A class for each layer, in their order; or pairs such as Trails=linear, Wald=woodland, whose left side is a "
    f"layer's name or a value of the class field. The classes: {_CLASSES}; sea gets no probability, and ignore is "
    "left out. Where each layer has its own field, write LAYER|FIELD|VALUE=CLASS.",
    repeatable=True,
    metavar="LIST",
    advanced=True,
    command={"title": "Classes of own features"},
)
CLASS_FIELD = Text(
    key="class_field",
    field_of="features",
    title="Class field",
    help="The field that holds each feature's class.",
    if_empty="class",
    advanced=True,
    command={"default": "class", "metavar": "FIELD"},
)
USE_OSM = Switch(
    key="use_osm",
    title="Use OpenStreetMap",
    help="Switch it off to build from your own data alone.",
    default=True,
    advanced=True,
    command={"key": "no_osm", "default": False, "title": "Build from your own data alone", "help": ""},
)
RASTER = Layer(
    key="raster",
    title="Own raster",
    help="Such as a factor for slope, 0 behind a barrier, or 2 for a hunch.",
    holds="raster",
    advanced=True,
)
RASTER_ROLE = Choice(
    key="raster_role",
    title="The raster is the",
    help="multiplier: the map is multiplied by it and scaled back to its total; NoData counts as 1. "
    "map: it is the probability map, normalised to 1 and cut to the search area.",
    choices=RASTER_ROLES,
    default=RASTER_ROLES[0],
    advanced=True,
    command={"title": "What the raster is"},
)

# Elevation

ELEVATION = Layers(
    key="elevation",
    title="Elevation",
    help="Rasters of the ground's height above sea level, which are stored with the map for all later steps. Tiles "
    "are joined; where they overlap, they must agree, and the first counts.",
    holds="raster",
    command={
        "metavar": "FILE|download|none",
        "help": "A raster of the ground's height above sea level, download for Copernicus GLO-30, or none. It is "
        "stored with the map for all later steps. Tiles are joined; where they overlap, they must agree, "
        "and the first counts.",
        "if_empty": _WITH_THE_DATA,
    },
)
DOWNLOAD_ELEVATION = Choice(
    key="download_elevation",
    title="Download the elevation",
    help="From Copernicus GLO-30, in place of rasters. It is cached, and then there offline too.",
    choices=(NO, YES),
    if_empty=_WITH_THE_DATA,
)
ELEVATION_UNIT = Choice(
    key="elevation_unit",
    title="Unit of the elevation",
    help="Of the rasters' heights. QGIS's Save As drops a file's unit.",
    if_empty="as each file says, or as the heights in the map data confirm",
    choices=ELEVATION_UNITS,
    advanced=True,
)
ELEVATION_CRS = Text(
    key="elevation_crs",
    example="EPSG:2056",
    title="CRS of the elevation",
    help="For a raster whose file names none, such as an ASCII grid: a code like EPSG:2056.",
    default=None,
    if_empty="the file's or, in QGIS, the layer's",
    metavar="CRS",
    advanced=True,
)
ELEVATION_OPTIONS = (ELEVATION, ELEVATION_UNIT, ELEVATION_CRS)
_FOR_TERRAIN = "Rasters of the ground's height above sea level, to tell the terrain from where that is not given."
ELEVATION_FOR_TERRAIN = (
    ELEVATION.replace(help=_FOR_TERRAIN).replace_in_command(help=_FOR_TERRAIN),
    ELEVATION_UNIT,
    ELEVATION_CRS,
)

# Cover

_CANOPY_RASTERS = "the share of the ground under crowns, from 0 to 1 or in per cent"
CANOPY = Layers(
    key="canopy",
    title="Canopy",
    help=f"What hides a person from a camera: rasters of {_CANOPY_RASTERS}, or tiles of ESA WorldCover. Where they "
    "overlap, the first counts. In a new map, WorldCover also gives unmapped ground its class.",
    if_empty="a download, or else the land cover in OpenStreetMap",
    holds="raster",
    command={
        "metavar": "FILE|download|none",
        "help": f"What hides a person from a camera: a raster of {_CANOPY_RASTERS}, a tile of ESA WorldCover, download "
        "for WorldCover, or none for the land cover in OpenStreetMap. Where files overlap, the first counts. In a new "
        "map, WorldCover also gives unmapped ground its class.",
        "if_empty": _WITH_THE_DATA,
    },
)
DOWNLOAD_CANOPY = DOWNLOAD_ELEVATION.replace(
    key="download_canopy",
    title="Download the canopy",
    help="From ESA WorldCover, in place of rasters. It is cached, and then there offline too.",
)
CANOPY_UNIT = Choice(
    key="canopy_unit",
    title="Unit of the canopy",
    help="fraction is from 0 to 1, percent from 0 to 100, and worldcover the classes of ESA WorldCover.",
    if_empty="as each file's values show",
    choices=CANOPY_UNITS,
    advanced=True,
)
CANOPY_URL = Text(
    key="canopy_url",
    title="Server of ESA WorldCover",
    default=None,
    if_empty=f"{WORLDCOVER.variable('URL')}, or {WORLDCOVER.default_url}",
    metavar="URL",
)
CANOPY_OPTIONS = (CANOPY, CANOPY_UNIT, CANOPY_URL)

# Hazards

_OWN_HAZARDS = (
    "Points, and lines for wires, with a field height in metres above the ground, or a field kind such as mast or "
    "power line. One whose field is_open is set opens the known hazard at its place. An OpenStreetMap file gives those "
    "that are mapped. All join the hazards that are known."
)
_NO_OTHERS = "that there are no other hazards. Those that are known still count."
HAZARDS = Layers(
    key="hazards",
    title="Hazards",
    help=_OWN_HAZARDS,
    holds="features",
    advanced=True,
    command={"metavar": "FILE|none", "help": f"{_OWN_HAZARDS} none is your word {_NO_OTHERS}"},
)
NO_OTHER_HAZARDS = Switch(
    key="no_other_hazards", title="No other hazards", help=f"Your word {_NO_OTHERS}", advanced=True
)
DOWNLOAD_HAZARDS = Switch(
    key="download_hazards",
    title="Download the hazards",
    help="From OpenStreetMap, for a scenario that has none.",
)

# The profile

SUBJECT = Choice(
    key="subject",
    title="Subject",
    help="Who is missing. Each has its own distances and class weights; the log gives their source and limits.",
    choices=subject_names,
    if_empty=HIKER,
)
TERRAIN = Choice(
    key="terrain",
    title="Terrain",
    help="It bears only on how far a hiker is found from the IPP. Without an elevation, a hiker needs it.",
    choices=TERRAINS,
    if_empty="told from the elevation",
)
CLIMATE = Choice(
    key="climate",
    title="Climate",
    help="A hiker and a child need it. It sets their distances and their class weights.",
    choices=CLIMATES,
)
PROFILE = File(
    key="profile",
    title="Profile file",
    help="A fitted profile. It takes the place of subject, terrain and climate.",
    file_filter=TABLES,
)
RADII_KM = Text(
    key="radii_km",
    example="0.5; 1; 2; 6",
    title="Own radii (km)",
    help="The distances within which 25, 50, 75 and 95% are found, such as 0.5; 1; 2; 6.",
    if_empty="the profile's",
    metavar="LIST",
    advanced=True,
)
WEIGHTS = Text(
    key="weights",
    example="road=20, water=2",
    title="Own class weights",
    help="Such as road=20, water=2. Other classes keep their weights, which are shares of finds in %. "
    f"The classes: {_CLASSES}.",
    repeatable=True,
    metavar="LIST",
    advanced=True,
)
WEIGHTS_FILE = File(
    key="weights_file",
    title="Table of class weights",
    help="With the columns class and weight.",
    file_filter=TABLES,
    advanced=True,
)

# Fitting a profile

PERCENTILES = Text(
    key="percentiles",
    example="0.6; 1.8; 3.2; 9.9",
    title="Percentiles (km)",
    help="The distances for 25, 50, 75 and 95%, such as 0.6; 1.8; 3.2; 9.9. Or any pairs, such as 50=1.8; 95=9.9.",
    metavar="LIST",
)
CASES = File(
    key="cases",
    title="Table of past cases",
    help="In place of percentiles: a row per case, with a column distance_km or distance_m; or ipp_lat, "
    "ipp_lon, find_lat and find_lon; or positions as text under ipp and find.",
    file_filter=TABLES,
)
FITTED_SUBJECT = Text(
    key="subject",
    example="child",
    title="Subject of the cases",
    help="Only the rows that have this in the column subject are fitted.",
    if_empty="all rows",
    metavar="NAME",
)
NAME = Text(key="name", title="Name", help="Who the profile describes. Maps and reports show it.")
SOURCE = Text(key="source", title="Source", help="Where the figures come from.")
SAMPLE_SIZE = Count(
    key="sample_size", title="Sample size", help="The number of cases behind the percentiles.", at_least=1
)
WEIGHTS_CLIMATE = CLIMATE.replace(
    title="Class weights of the climate", help="For the classes that you give no weight.", default=CLIMATES[0]
)
FITTING = (PERCENTILES, CASES, FITTED_SUBJECT, NAME, SOURCE, SAMPLE_SIZE, WEIGHTS_CLIMATE, WEIGHTS, WEIGHTS_FILE)

# The model

SIZE = Choice(
    key="size",
    title="Size",
    help="The ring to build out to. Small holds 25% of past finds, medium 50%, large 75% and xlarge 95%.",
    choices=SIZES,
    if_empty="xlarge, or the largest ring that a file of map data covers",
)
MODEL = Choice(
    key="model",
    title="Model",
    help="empirical: probability fades with the distance from trails, roads, streams, shores and buildings, and each "
    "ring holds its share of past finds; it fits real finds best. calibrated: the same rings, but a feature counts "
    "only in its own cells. paper: the SAREnv paper's equations as written, which give far rings too much; use it to "
    "compare with published work.",
    choices=MODELS,
    default=MODELS[0],
)
CELL_M = Number(
    key="cell_m",
    title="Cell size",
    help="The side of a cell, and the width of a line's corridor.",
    default=DEFAULT_CELL_M,
    unit="m",
    decimals=2,
    above=0,
    advanced=True,
    flags=("--cell",),
)
BACKGROUND_WEIGHT = Number(
    key="background_weight",
    title="Weight of unmapped land",
    noun="The background weight",
    help="For the model calibrated, on the scale of the class weights. It is an assumption. The model empirical "
    "takes unmapped land for woodland, and paper gives it 0.",
    if_empty=f"{DEFAULT_BACKGROUND_WEIGHT:g}",
    decimals=2,
    at_least=0,
    at_most=1_000,
    advanced=True,
)
MODELLING = (SIZE, MODEL, CELL_M, BACKGROUND_WEIGHT)

# A dataset

SITES = Text(
    key="sites",
    title="The paper's sites",
    help="Numbers, ranges and names, such as 1-5, Davos. Or all.",
    repeatable=True,
    metavar="LIST",
)
POINTS = Layer(
    key="points",
    title="Own sites",
    help="In place of the paper's. Their fields name, terrain and climate count before the terrain and climate given.",
    holds="points",
    repeatable=True,
)
FOLDER_FORMAT = Choice(
    key="format",
    title="Format",
    help="sarenv is the authors' format.",
    choices=FOLDER_FORMATS,
    glossary="qsarenv is a scenario folder, which QGIS opens with its styles.",
    default=FOLDER_FORMATS[0],
)
SITES_SIZE = SIZE.replace(default=SIZES[-1], if_empty="")
"""The sites of a dataset are compared with each other, so no file makes one smaller."""
DATASET_SETTINGS = (SUBJECT, SITES_SIZE, MODEL, CELL_M, BACKGROUND_WEIGHT, FOLDER_FORMAT)
DATASET = (SITES, POINTS, *OSM_DATA, TERRAIN, CLIMATE, PROFILE, *DATASET_SETTINGS)

# Opening a map

MAP = Layer(
    key="map",
    title="Probability map",
    help="A map from Build scenario or Probability map. Any other raster is normalised so that its cells sum to 1.",
    holds="raster",
    required=True,
    command={
        "key": "scenario",
        "flags": None,
        "metavar": "SCENARIO",
        "help": "A scenario folder, a SAREnv folder or a raster.",
    },
)
SEARCH_SIZE = Choice(
    key="size",
    title="Size of the search area",
    help="Work inside the ring of 25% (small), 50% (medium), 75% (large) or 95% (xlarge) of finds, or on the whole "
    "map. auto is the whole map, but the patterns keep to the medium ring unless a polygon is searched.",
    choices=(*SIZES, WHOLE_MAP, AUTO_SIZE),
    default=AUTO_SIZE,
)

"""The shipped sample is the Alps around Steg, Liechtenstein."""

from .position import Position
from .product import DATA_FOLDER

NAME = "Steg"
OSM_FILE = DATA_FOLDER / "steg.osm.pbf"
ELEVATION_FILE = DATA_FOLDER / "steg-elevation.tif"
IPP = Position(lat=47.11, lon=9.58)
TERRAIN = "mountainous"
CLIMATE = "temperate"
SIZE = "medium"

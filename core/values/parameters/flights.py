"""The parameters of exporting, importing and ranking. `ExportSettings` declares those that depend on the formats."""

from __future__ import annotations

from ..vocabulary import DEFAULT_MAX_SPEED_MPS, ELEVATION_UNITS, SEGMENT_RANKS
from .kinds import Choice, Layer, Number, Parameter, Switch, Text
from .planning import NO_FLY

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
    help="Of the elevation's heights. QGIS's Save As drops the file's unit.",
    if_empty="as the file says, or else metres",
    choices=ELEVATION_UNITS,
)
NO_FLY_IN_EXPORT = NO_FLY.but(help="Thinning does not cut into them.")
MAX_SPEED_MPS = Number(
    key="max_speed_mps",
    title="Highest speed",
    help="A faster leg of a recorded track is a jump.",
    default=DEFAULT_MAX_SPEED_MPS,
    unit="m/s",
    above=0,
    advanced=True,
)
CLEAN = Switch(
    key="clean",
    title="Leave out jumps and holes",
    help="Planned routes are never cleaned.",
    default=True,
    advanced=True,
    flags=("--no-clean",),
    command={"title": "Keep jumps and holes in the record", "help": ""},
)
READING: tuple[Parameter, ...] = ()
"""What every step takes that reads flight files."""
SEGMENTS = Layer(
    key="segments",
    title="Segments",
    help="Polygons in any coordinate system.",
    holds="polygons",
    command={"flags": None, "metavar": "SEGMENTS", "help": "A polygon layer, or CalTopo's export."},
)
NAME_FIELD = Text(
    key="name_field",
    title="Name field",
    help="Holds each segment's name.",
    if_empty="title or name",
    metavar="FIELD",
    advanced=True,
)
RANK_BY = Choice(
    key="rank_by",
    title="Rank by",
    help="density is the POA per km², which is what an hour of searching yields.",
    choices=SEGMENT_RANKS,
    default=SEGMENT_RANKS[0],
)

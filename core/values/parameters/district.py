"""These parameters build the scenarios of a district, and take its index."""

from __future__ import annotations

from . import maps
from .kinds import Layer, Text

POINTS = Layer(
    key="points",
    title="Starting points",
    help="Where people are likely to be last seen, such as trailheads: points, or a table with lat and lon. Their "
    "fields terrain and climate count before those given.",
    holds="points",
    may_be_table=True,
    required=True,
    command={"flags": None, "metavar": "POINTS"},
)
NAME_FIELD = Text(
    key="name_field",
    title="Name field",
    help="It names each scenario and its folder.",
    if_empty="the field name, or else numbers",
    metavar="FIELD",
)
SETTINGS = (maps.SUBJECT, maps.TERRAIN, maps.CLIMATE, maps.RADII_KM, *maps.MODELLING)
DISTRICT = Layer(
    key="district",
    title="District",
    help="The index that Build district wrote, or some of its features, in place of the maps.",
    holds="polygons",
    command={"help": "The folder or the index that the command district wrote, in place of the scenarios."},
)
WEIGHT_FIELD = Text(
    key="weight_field",
    title="Weight field",
    help="How likely each scenario of the district is, such as its number of past call-outs.",
    if_empty="all are equally likely",
    metavar="FIELD",
)

"""These parameters concern the assignments of teams on foot and dogs."""

from __future__ import annotations

from .kinds import Layer, Number, Switch, Text

HOURS = Number(
    key="hours",
    title="Time in the field",
    help="From leaving the road until the team is back there.",
    default=4,
    unit="h",
    at_least=0.1,
    at_most=24,
)
BESIDE = Layer(
    key="paths",
    title="Drones' paths",
    help="The plan or the logs. The teams get the ground that these leave most of.",
    holds="lines",
)
OWN_SEGMENTS = Layer(
    key="segments",
    title="Segments",
    help="Polygons of which each team gets one, such as your own segments or the coverage map's gaps.",
    if_empty="areas are drawn for you",
    holds="polygons",
)
ROUTES = Switch(
    key="routes",
    title="Routes along trails",
    help="Each team gets a route along trails and roads in place of an area, as for a hasty search.",
)
ASSIGNMENTS = Layer(
    key="assignments",
    title="Assignments",
    help="The areas or routes of teams on foot and dogs. Each counts with its team's track, if that is among the "
    "paths, else with the POD that the team reported, and else as planned.",
    holds="features",
)
REPORTED = Text(
    key="reported",
    title="Reported PODs",
    help="What teams report for their assignments, such as “Alpha=60%; Bravo=45%”. “Alpha 2=60%” is for Alpha's "
    "second. The field reported_pod of the assignments does the same.",
    example="Alpha=60%; Bravo=45%",
    default=None,
    repeatable=True,
    metavar="TEAM=POD",
)
SEARCHED_ON_FOOT = (ASSIGNMENTS, REPORTED)
"""Every step that counts what was searched takes these."""

"""These parameters concern the assignments of teams on foot and dogs."""

from __future__ import annotations

from .kinds import Layer, Number, Switch, Text
from .mission import TEAM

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
    repeatable=True,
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
REDRAWN = Layer(
    key="redrawn",
    title="Redrawn assignments",
    help="Assignments that you have edited or drawn. They keep their shapes and hours, and get new figures and files.",
    holds="features",
)
PRESENT = Layer(
    key="assignments",
    title="Present assignments",
    help="A team that is tasked or under way in these gets nothing new, and nobody gets its ground. Those that are "
    "over count once the map is updated with them.",
    holds="features",
)
ASSIGNING = (HOURS, BESIDE, OWN_SEGMENTS, ROUTES, REDRAWN, PRESENT)
"""The keys are arguments of `assign_teams`."""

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
WALKERS = TEAM.replace(help="A track that has the name or the call sign of a team on foot or a dog is that team's.")

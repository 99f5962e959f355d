"""These parameters serve the sortie list, and planning what is left of a search."""

from __future__ import annotations

from ..limits import MAX_SORTIES
from ..vocabulary import BUILT_IN_PLANNERS
from . import assignments, planning
from .kinds import Areas, Choice, Count, Layer, Parameter, Switch, Text

AREA_PATTERNS = ("lawnmower", "square", "contour", "trails")

PLAN = Layer(
    key="paths",
    title="Plan",
    help="The plan so far, whose field state says what has become of each sortie.",
    holds="lines",
    required=True,
    command={"flags": None, "metavar": "PATHS"},
)
LISTED = PLAN.replace(
    title="Plan or assignments", help="The lines of a plan, or the assignments of teams on foot.", holds="features"
)
STATES = Text(
    key="states",
    title="States",
    example="Hawk/1=flown; Kite/1=40%",
    help="The drone, the sortie's number and its state, as in “Hawk/1=flown; Kite/1=40%”. A state is planned, tasked, "
    "under way or flown, or the share of the sortie after which it was aborted.",
    default=None,
    if_empty="as the layer has them",
    repeatable=True,
    flags=("--mark", "--states"),
    metavar="DRONE/N=STATE",
)
LOGS = Layer(
    key="logs",
    title="Logs",
    help="Imported flights. Each finds the sortie that it followed, and shows whether that was flown or aborted.",
    holds="lines",
    repeatable=True,
    command={"help": "Each finds the sortie that it followed, and shows whether that was flown or aborted."},
)
ON_THE_GROUND = (
    assignments.ASSIGNMENTS.replace(
        help="Those of the teams on foot and dogs. What is over by its state, a track or a report is allowed for.",
        advanced=True,
    ),
    assignments.REPORTED.replace(advanced=True),
)
NOW = Text(
    key="now",
    title="Time now",
    example="10:40",
    help="No new sortie takes off before it. A clock time, or the minutes since the plan's start, up to 72 hours.",
    default=None,
    if_empty="the present, or without a start time the last landing that is over",
    metavar="TIME",
)
FAILED = Text(
    key="failed",
    title="Failed drones",
    example="Hawk; Kite",
    help="The names of the drones that fly no more, parted by semicolons. The new plan remembers them.",
    default=None,
    if_empty="as the plan records them",
    repeatable=True,
    metavar="NAME",
)
BATTERIES = Count(
    key="batteries",
    title="Batteries per drone",
    noun="The number of batteries",
    help="All that a drone has, the used ones too. A row of the team table may give its own.",
    if_empty="as the plan records them, or one for each of its sorties",
    at_least=1,
    at_most=MAX_SORTIES,
    advanced=True,
    flags=("--batteries", "--sorties"),
)
AREA = Areas(
    key="area",
    title="Search this area",
    help="These polygons get the first batteries that are left. The new plan remembers them until they are flown.",
    more_title="More areas to search",
)
PATTERN = Choice(
    key="pattern",
    title="Pattern over the area",
    help="Several drones each fly it in a share of the area.",
    choices=AREA_PATTERNS,
    glossary="lawnmower: parallel tracks. square: an expanding square. contour: along the contours. trails: along "
    "trails, roads and streams.",
    default=AREA_PATTERNS[0],
)
AREA_DRONES = FAILED.replace(
    key="area_drones",
    title="Drones for the area",
    help="The names of the drones that share the area, parted by semicolons.",
    if_empty="the first to be ready that can cover it",
    advanced=True,
)
KEEP_AREAS = Switch(
    key="keep_areas",
    title="Keep the earlier areas",
    help="What is left of the areas that the plan remembers is still searched first.",
    default=True,
    advanced=True,
    flags=("--drop-areas",),
    command={"title": "Give up the areas that the plan remembers", "help": ""},
)
ANYWHERE = Switch(
    key="anywhere",
    title="Search anywhere",
    help="Gives up the polygons that the plan was made within. Otherwise the new sorties keep to them too.",
    default=False,
    advanced=True,
)
PLANNER = Choice(
    key="planner",
    title="Planner",
    help="It gets the batteries that no area needs.",
    choices=BUILT_IN_PLANNERS,
    glossary=planning.PLANNER.glossary,
    if_empty="the plan's own, or else optimised",
    advanced=True,
)
REPLANNING: tuple[Parameter, ...] = (
    STATES,
    NOW,
    FAILED,
    BATTERIES,
    PATTERN,
    AREA_DRONES,
    KEEP_AREAS,
    ANYWHERE,
    PLANNER,
    planning.EFFORT,
    planning.SEED,
)
"""The keys of these are arguments of `replan_paths`."""

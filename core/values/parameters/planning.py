"""These parameters serve planning, scoring and the benchmark, apart from the mission's."""

from __future__ import annotations

from .. import limits
from ..planners import planner_names
from ..vocabulary import BASELINES, CONVENTIONS, OBJECTIVES, SIZES
from .kinds import Areas, Choice, Count, Layer, Number, Parameter, Switch, Text

_PLANNERS = (
    "optimised: the routes that find most. lawnmower: parallel tracks. square: an expanding square. contour: along the "
    "contours. trails: along trails, roads and streams. spiral: one spiral from the IPP. concentric: circles around "
    "it. pizza: a wedge for each drone. greedy: always to the best neighbouring cell. random: to any neighbouring cell."
)

PLANNER = Choice(
    key="planner",
    title="Planner",
    help="Compare planners shows which does best here.",
    choices=planner_names,
    glossary=_PLANNERS,
    default="optimised",
    is_open=True,
    command={"required": True, "default": None, "metavar": "NAME", "help": "A name, or a Python file."},
)
PLANNERS = Choice(
    key="planners",
    title="Planners",
    help="The planners to run.",
    choices=planner_names,
    glossary=_PLANNERS,
    several=True,
    default=BASELINES,
    command={"help": "Names or Python files."},
)
NO_FLY = Areas(
    key="no_fly",
    title="No-fly zones",
    help="No leg enters them at the heights that they cover, not even on the way out or home. They are polygons, lines "
    "or points, or a file of ED-269, ED-318, OpenAir or a .plan's fence.",
    holds="features",
    more_title="More no-fly zones",
    more_is_advanced=False,
)
WITHIN = Areas(
    key="within",
    title="Search within",
    help="Drones leave these polygons only on their way to them, from them and between them.",
    more_title="More layers to search within",
)
AFTER = Layer(
    key="after",
    title="Lines to fly first",
    help="A line each for the first drones. The plan goes on from their ends, with the budget that is left.",
    holds="lines",
    repeatable=True,
    advanced=True,
)
HEADING_DEG = Number(
    key="heading_deg",
    title="Heading",
    help="Of lawnmower's tracks, or of square's first leg, clockwise from grid north.",
    if_empty="the heading with the fewest turns, or for an aircraft the quickest over the terrain; north for square",
    unit="°",
    at_least=0,
    at_most=360,
    advanced=True,
)
OBJECTIVE = Choice(
    key="objective",
    title="Optimise",
    help="The score that the planner optimised maximises. The discounted one favours early finds.",
    choices=OBJECTIVES,
    glossary="probability: the chance of finding. discounted_probability: the same, with late finds counting less.",
    default=OBJECTIVES[0],
    advanced=True,
)
EFFORT = Number(
    key="effort",
    title="Effort",
    help="Multiplies the work of the planner optimised. The same effort and seed give the same plan.",
    default=1,
    decimals=2,
    above=0,
    at_most=1000,
    advanced=True,
)
RULES = Choice(
    key="conventions",
    title="Conventions",
    help="published: plan and score by the rules behind the SAREnv authors' tables, only to compare with those.",
    choices=CONVENTIONS,
    glossary="exact: by the true geometry, for all other use.",
    default=CONVENTIONS[0],
    advanced=True,
)
SEED = Count(
    key="seed",
    title="Random seed",
    noun="The seed",
    help="The same seed gives the same result.",
    default=0,
    at_least=0,
    advanced=True,
)

# Lost persons and scores

COUNT = Count(
    key="count",
    title="Number of persons",
    help="They are sampled from the map. More persons give a steadier count.",
    default=100,
    at_least=1,
    at_most=limits.MAX_PERSONS,
)
UNIFORM_SHARE = Number(
    key="uniform_share",
    title="Uniform share",
    help="The share of the persons that is spread evenly instead. It stands for a map that is wrong.",
    default=0,
    decimals=2,
    at_least=0,
    at_most=1,
)
PERSONS = Layer(
    key="persons",
    title="Lost persons",
    help="Points, such as sampled ones, to count how many are found.",
    holds="points",
    repeatable=True,
)
PATHS = Layer(
    key="paths",
    title="Paths",
    help="Lines in any coordinate system, flown in the direction drawn.",
    holds="lines",
    required=True,
    repeatable=True,
    command={
        "flags": None,
        "metavar": "PATHS",
        "help": "Line layers in any CRS (FILE|LAYER chooses among several), mission files or flight logs.",
    },
)
DRONE_FIELD = Text(
    key="drone_field",
    field_of="paths",
    title="Drone field",
    help="Features with the same value are one drone, flown in the layer's order.",
    default=None,
    if_empty="each feature is a drone",
    metavar="FIELD",
)
PLAN_FIELD = DRONE_FIELD.replace(
    key="plan_field",
    title="Plan field",
    help="Tells alternatives apart. Each value is a plan of its own, scored as if the others were not flown.",
    if_empty="one team, unless the lines were ranked before",
)
EACH_FEATURE = Switch(
    key="each_feature",
    title="Each feature is a plan by itself",
    help="Ranks the lines as alternatives, with no need for a plan field.",
)
ALTERNATIVES: tuple[Parameter, ...] = (PLAN_FIELD, EACH_FEATURE)
SAME_TIME = Switch(
    key="same_time",
    title="Give the planners the same time as my plan",
    help="They get the drones, sorties, minutes, launch points, aircraft, wind and start of your best plan.",
)

# The benchmark

RINGS = Choice(
    key="sizes",
    title="Sizes",
    help="The rings to cut each map to.",
    choices=SIZES,
    glossary="small holds 25% of past finds, medium 50%, large 75% and xlarge 95%.",
    several=True,
    default=("medium",),
    flags=("--sizes", "--size"),
)
TEAM_SIZES = Text(
    key="team_sizes",
    title="Numbers of drones",
    help="A list, such as 1, 5.",
    default="5",
    repeatable=True,
    flags=("--drones",),
    metavar="LIST",
)
BUDGETS_KM = Text(
    key="budgets_km",
    title="Budgets per drone (km)",
    help="A list, such as 20, 50. With an aircraft, a sortie ends at this or with its battery, whichever is first.",
    default="20",
    repeatable=True,
    flags=("--budgets-km", "--budget-km"),
    metavar="LIST",
)
SEEDS = Count(
    key="seeds",
    title="Number of seeds",
    help="Each run is repeated with the seeds 0, 1 and so on.",
    default=1,
    at_least=1,
    at_most=limits.MAX_RUNS,
)
AUTHORS_TABLE = Switch(
    key="authors_table", title="Also write the authors' table", help="With SAREnv's column names.", advanced=True
)
LAUNCH_OFFSET_M = Text(
    key="launch_offset_m",
    title="Launch point from each IPP (m east, north)",
    help="For scenarios in different places, such as 500, -200.",
    default=None,
    if_empty="the launch point, or else the IPP",
    advanced=True,
    metavar="EAST,NORTH",
)
SAVE_PATHS = Switch(
    key="save_paths", title="Also save each run's paths", help="As files, which results.csv names.", advanced=True
)
BENCHMARKING: tuple[Parameter, ...] = (SEEDS, LAUNCH_OFFSET_M, RULES, OBJECTIVE, EFFORT, AUTHORS_TABLE, SAVE_PATHS)
"""The keys of these are arguments of `run_benchmark`."""
WORKERS = Count(
    key="workers",
    noun="The number of workers",
    help="The number of processes.",
    if_empty="one per core",
    at_least=1,
    at_most=1024,
)

# Figures

SECONDS = Number(
    key="seconds",
    title="Length of an animation",
    help="How long an animation runs.",
    default=8,
    unit="s",
    at_least=0.2,
    at_most=60,
)

"""These parameters serve reading what was flown, and judging what it has cleared."""

from __future__ import annotations

from ..vocabulary import DEFAULT_MAX_SPEED_MPS, SEGMENT_RANKS
from .kinds import Areas, Choice, Layer, Number, Parameter, Point, Switch, Text
from .planning import PATHS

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
UTC_OFFSET_H = Number(
    key="utc_offset_h",
    title="Local time's offset from UTC",
    noun="The offset from UTC",
    help="Such as 2 for Central European summer time. It holds for logs in local time, and for the times to keep.",
    if_empty="not known",
    unit="h",
    decimals=2,
    at_least=-12,
    at_most=14,
    flags=("--utc-offset-h", "--utc-offset"),
)
DATE_ORDER = Choice(
    key="date_order",
    title="Order of dates",
    help="For a log with dates such as 06/07/2025.",
    if_empty="as the log shows",
    choices=("day-first", "month-first"),
    advanced=True,
)
KEEP_FROM = Text(
    key="keep_from",
    title="Keep from (minutes or time)",
    help="Minutes into each log (5), a local time of day (15:20), or date and time (2025-06-14 15:20). Add Z for UTC.",
    if_empty="the start",
    metavar="TIME",
)
KEEP_UNTIL = KEEP_FROM.replace(key="keep_until", title="Keep until (minutes or time)", if_empty="the end")
KEEP_WITHIN = Areas(
    key="keep_within",
    title="Keep within",
    help="What logs have outside these polygons is dropped, such as the drive to the site.",
    more_title="More layers to keep within",
)
READING_VALUES: tuple[Parameter, ...] = (UTC_OFFSET_H, DATE_ORDER, KEEP_FROM, KEEP_UNTIL)
READING: tuple[Parameter, ...] = (*READING_VALUES, KEEP_WITHIN)
"""Every step that reads flight files takes these. The keys are the arguments of `import_flights`."""
TAKE_OFF = Point(
    key="launch",
    title="Launch point",
    help="Where the logs and mission files took off, which is what their heights count from.",
    if_empty="as the files record it, or else the plan's",
)
FLOWN_PLAN = Layer(
    key="plan",
    title="Plan that was flown",
    help="A log gets the drone and the sortie that it follows, and their camera and take-off point if it records none.",
    holds="lines",
)
GIMBAL_PITCH_DEG = Number(
    key="gimbal_pitch_deg",
    title="Gimbal pitch",
    noun="The pitch",
    help="For logs, photos and mission files that record none. 0 is the horizon, and -90 straight down.",
    if_empty="straight down",
    unit="°",
    decimals=0,
    at_least=-90,
    at_most=0,
)
LEVEL_GROUND = Switch(
    key="level_ground",
    title="The ground is level",
    help="On a map without elevation, heights above take-off clear ground only if you state this.",
)
STATED_VALUES: tuple[Parameter, ...] = (GIMBAL_PITCH_DEG, LEVEL_GROUND)
STATED: tuple[Parameter, ...] = (TAKE_OFF, FLOWN_PLAN, *STATED_VALUES)
"""The user may state these where a flight's file does not. The keys are the arguments of `with_stated`."""
FLOWN_SINCE = PATHS.replace(
    title="Flown paths", help="A search that the map does not yet allow for.", required=False
).replace_in_command(help="Logs or line layers of a search that the scenario does not yet allow for.", if_empty="none")
ENOUGH_POD = Number(
    key="enough_pod",
    title="Enough POD",
    noun="The POD that is enough",
    help="Ground whose POD so far is below this is a gap.",
    default=0.5,
    decimals=2,
    above=0,
    at_most=1,
)
SEGMENTS = Layer(
    key="segments",
    title="Segments",
    help="Polygons in any coordinate system.",
    holds="polygons",
    command={"flags": None, "metavar": "SEGMENTS", "help": "A polygon layer, or CalTopo's export."},
)
NAME_FIELD = Text(
    key="name_field",
    field_of="segments",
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
    glossary="poa is the chance that the person is in the segment.",
    default=SEGMENT_RANKS[0],
)

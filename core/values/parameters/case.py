"""These parameters say what is known of the missing person, and how maps are judged by past cases."""

from __future__ import annotations

from ..limits import MAX_HOURS_MISSING
from ..vocabulary import DEFAULT_BACKGROUND_WEIGHT, MODELS
from . import day, flights, maps
from .kinds import Choice, File, Layer, Number, Point, Switch, Text

_UNTESTED = "No real cases were at hand to test this on."

INCIDENT = Text(
    key="incident",
    title="Name of the case",
    help="Its name or number, for the sheets, the handover and the closing report.",
    default=None,
    if_empty="none",
    metavar="NAME",
    advanced=True,
)
DESCRIPTION = Text(
    key="description",
    example="Girl, 7, red jacket",
    title="Description of the person",
    help="What searchers are told: age, clothes, and what the person answers to. It is stored with the map.",
    default=None,
    if_empty="none",
    metavar="TEXT",
    advanced=True,
)
NAMING = (INCIDENT, DESCRIPTION)
DIRECTION_DEG = Number(
    key="direction_deg",
    title="Direction of travel",
    help="Where the person was heading from the IPP, clockwise from true north. Half of past finds lay within 23° of "
    f"it. {_UNTESTED}",
    if_empty="not known",
    unit="°",
    at_least=0,
    at_most=360,
)
DIRECTION_CONFIDENCE = Number(
    key="direction_confidence",
    title="Confidence in the direction",
    help="The chance that the person did set out that way.",
    default=1,
    decimals=2,
    at_least=0,
    at_most=1,
    advanced=True,
)
CLUE = Point(
    key="clue",
    title="Clue",
    help="Where something was found that may be the person's. The same subject is added around it, and the map grows "
    f"to hold that. A phone's ping is spread over its radius: type its AML message, or "
    f"“47.11, 9.58 ±1200 m”. {_UNTESTED}",
    repeatable=True,
)
CLUES = Layer(
    key="clues",
    title="Clues as a layer",
    help="Points, which may have the fields confidence, name, direction_deg and, for a phone's ping, radius_m. A "
    "table may give lat and lon instead.",
    holds="points",
    may_be_table=True,
    repeatable=True,
    advanced=True,
)
CLUE_CONFIDENCE = Number(
    key="clue_confidence",
    title="Confidence in the clue",
    help="The chance that a clue is the person's, which is its share of the map. Chances that add up to more than "
    "1 are scaled down. A layer's field counts first.",
    if_empty="the clues without one share 0.5",
    decimals=2,
    at_least=0,
    at_most=1,
    command={
        "repeatable": True,
        "help": "The chance that a clue is the person's, which is its share of the map. Give it once for all clues, or "
        "once for each --clue. A layer's field counts first.",
    },
)
HYPOTHESES = Layer(
    key="hypotheses",
    title="Hypotheses",
    help="Points to start from, or polygons to be in, each with a field weight: its chance, such as 0.3. The IPP keeps "
    "the rest. Further fields: name, subject, radius_m, direction_deg and direction_confidence.",
    holds="features",
    may_be_table=True,
    repeatable=True,
)
HOURS_MISSING = Number(
    key="hours_missing",
    title="Time missing",
    help="Gives a layer of how far the person can have walked without a rest, and the probability beyond that.",
    if_empty="not known",
    unit="h",
    decimals=2,
    above=0,
    at_most=MAX_HOURS_MISSING,
)
LAST_SEEN = Text(
    key="last_seen",
    example="15:40, yesterday 15:40",
    title="Last seen at",
    help="In place of the time missing: 15:40, yesterday 15:40 or 2027-06-21 15:40. It is counted to the start time, "
    "or else to now. The map keeps it, so that an update counts on from it.",
    default=None,
    if_empty="not known",
    metavar="TIME",
)
COUNTED_TO = (
    day.START.replace(help="When the search begins. The time missing is counted to it.", if_empty="now", advanced=True),
    day.TIME_ZONE,
)
"""A build takes these for the time last seen. An update has them in its mission."""
CUT_AT_REACH = Switch(
    key="cut_at_reach",
    title="Cut the map where the person cannot have walked",
    help="What lies beyond then counts as off the map. That is wrong for someone who ran or got a lift.",
    advanced=True,
)
SEARCHED = Layer(
    key="searched",
    title="Map of earlier searches",
    help="The map in the folder of an update. All its flights count on the new map too.",
    holds="raster",
    advanced=True,
    command={"metavar": "SCENARIO", "help": "The folder of an update. All its flights count on the new map too."},
)
DIRECTION = (DIRECTION_DEG, DIRECTION_CONFIDENCE)
NEW_DIRECTION = (
    DIRECTION_DEG.replace(if_empty="as the map has it"),
    DIRECTION_CONFIDENCE.replace(
        help="The chance that the person did set out that way. The direction replaces any earlier one, or with 0 here "
        "removes it.",
        default=None,
        if_empty="1",
    ),
)
"""An update takes the direction with other defaults than a build."""
CLUES_AND_TIME = (CLUE, CLUE_CONFIDENCE, CLUES, HYPOTHESES, HOURS_MISSING, LAST_SEEN, CUT_AT_REACH)
"""These can be given at the start, or added in the course of a search."""
FLOWN = flights.FLOWN_SINCE.replace(
    help="Those of this search only, such as from Import flights.",
    if_empty="none, to add only a clue, a direction, a hypothesis or a time",
).replace_in_command(help="Logs, mission files or line layers of this search only.")
DATA_FOR_UPDATE = (
    maps.OSM_FILE.replace(
        title="OpenStreetMap file",
        help="For the ground that a clue or a hypothesis adds to the map.",
        if_empty="the file or the download that the map was built from",
        advanced=True,
    ),
    maps.OVERPASS_URL,
)

PLACE = Point(
    key="place",
    title="Place",
    help="A point in the cell to explain.",
    command={"flags": None, "help": 'A point in the cell to explain: "47.11, 9.58", UTM or MGRS.'},
)

# Validating

PAST_CASES = File(
    key="cases",
    title="Table of past cases",
    help="A row per case, with find_lat and find_lon and, where it is known, ipp_lat and ipp_lon; or positions as text "
    "under find and ipp. It may have the columns subject (or category), terrain and climate.",
    file_filter=maps.TABLES,
    required=True,
    command={"flags": None, "metavar": "CASES"},
)
JUDGED_MODELS = Choice(
    key="models",
    title="Models",
    help="Those to judge. Cases with an IPP are also judged by the distance alone.",
    choices=MODELS,
    glossary="empirical: probability fades with the distance from features. calibrated: a feature counts only in its "
    "own cells. paper: the SAREnv paper's equations as written.",
    default=MODELS,
    several=True,
    flags=("--models", "--model"),
)
CASES_SUBJECT = maps.SUBJECT.replace(
    help="Only this subject's cases are judged. In a table without that column, all are taken to be of it.",
    if_empty="each row's own, or hiker without that column",
)
CASES_TERRAIN = maps.TERRAIN.replace(help="For the rows that name none.", if_empty="from the elevation")
CASES_CLIMATE = maps.CLIMATE.replace(
    help="For the rows that name none.", if_empty="each row's own; without an IPP, else temperate"
)
NEAR_TRAIL_M = Number(
    key="near_trail_m",
    title="Limit of the distance from a trail",
    help="Without an IPP, only finds and ground this near a trail are compared, because records often hold no others. "
    "0 sets no limit.",
    default=1000,
    unit="m",
    at_least=0,
    at_most=2000,
    advanced=True,
)
JUDGED_BACKGROUND = maps.BACKGROUND_WEIGHT.replace(default=DEFAULT_BACKGROUND_WEIGHT, if_empty="")
VALIDATING = (CASES_SUBJECT, CASES_TERRAIN, CASES_CLIMATE, maps.CELL_M, JUDGED_BACKGROUND, NEAR_TRAIL_M)

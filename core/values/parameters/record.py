"""These parameters serve a case's log, its handover and its closing."""

from __future__ import annotations

from ..vocabulary import CLUE, NOTE, RESULT, TASKING
from . import case, day, maps, mission, planning
from .kinds import Choice, File, Layers, Point, Switch, Text

TIME = Text(
    key="time",
    example="15:40, yesterday 15:40",
    title="Time",
    help="When it happened: 15:40, yesterday 15:40 or 2027-06-21 15:40.",
    default=None,
    if_empty="now",
    metavar="TIME",
)
TIME_ZONE = day.TIME_ZONE.replace(if_empty="the case's, or else the computer's")

# The log

TEXT = Text(
    key="text",
    title="New entry",
    help="What happened. A clue that is entered here does not change the map.",
    default=None,
    if_empty="none",
    flags=("--add",),
    metavar="TEXT",
)
KIND = Choice(
    key="kind",
    title="Kind of entry",
    help="What the entry tells of.",
    choices=(NOTE, CLUE, TASKING, RESULT),
    default=NOTE,
)
PLACE = Point(key="place", title="Place", help="Where it happened.", if_empty="none")
TASKED = Layers(
    key="tasked",
    title="Tasked",
    help="Plans and assignments that were handed out. Each drone and each team in them gets an entry.",
    holds="features",
)
NEW_NAMES = tuple(each.replace(if_empty="as it is") for each in case.NAMING)

# Handing over

PLANS = Layers(key="paths", title="Plans", help="Path layers.", holds="lines")
ASSIGNMENTS = Layers(key="assignments", title="Assignments", help="Those of the teams on foot.", holds="features")
LOGS = File(
    key="logs",
    title="Logs",
    help="Logs, photos and layers of what was searched since the map's last update.",
    repeatable=True,
)
TEAM = mission.TEAM.replace(help="The tables of aircraft and cameras that it names go along.")
NO_FLY = planning.NO_FLY.replace(help="The zones that the next plans must keep out of.")
HAZARDS = maps.HAZARDS.replace(help="Those that the map does not hold.", command={})
SEGMENTS = Layers(key="segments", title="Segments", help="Your search segments.", holds="polygons")
FILES = File(key="files", title="Other files", help="Such as the sheets, or a picture of the person.", repeatable=True)
HANDOVER = File(
    key="file",
    title="Handover file",
    help="A zip that was packed by the dock, the algorithm or the command.",
    file_filter="Handover files (*.zip)",
    required=True,
    command={"flags": None},
)

# Closing

FOUND = Point(key="found", title="Found at", help="Where the person was found.")
SUSPENDED = Switch(key="suspended", title="Suspended", help="The search ends with nobody found.", instead_of="found")
CLOSING_NOTE = Text(
    key="note",
    title="Note",
    help="For the report, such as who found the person, and in what state.",
    default=None,
    metavar="TEXT",
)
CASES = File(
    key="cases",
    title="Table of cases",
    help="Your team's CSV table, which gets a row for this case. It is made if need be.",
    if_empty="cases.csv in the output folder",
)

"""Tell the pilots what mission files cannot hold, in the log and in a text file beside them.

That is where and when to take off, what the camera does, and what is left to set by hand.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from ..flight.notes import CLOCK_MODEL, describe_day, describe_timed_aircraft, report_clock, report_returns
from ..flight.plan import Plan
from ..flight.resource import Flight
from ..flight.returning import Briefing, ReturnHeights
from ..flight.violations import Violation, messages_of
from ..geo.positions import notations
from ..logs.recorded_plans import named_sortie
from ..logs.recordings import FlightFile
from ..values.feedback import Feedback
from ..values.typed_text import name_key
from .app_advice import check_dji_choices, report_format
from .fitted_plan import FittedPlan
from .mission_files import MissionFile
from .settings import ExportSettings

_NOTES_STEM = "pilot-notes"
_NOT_FLOWN = (
    "These files were checked against specifications and samples, and have not been flown. Review each in the flight "
    "app."
)
_BLOCK = re.compile(r"^Drone (.+), sortie \d+.*\n(?:  .*\n)*?  Files?(?:, in order)?: +(.+)$", re.MULTILINE)


def is_pilot_notes(file: Path) -> bool:
    """Return whether a file has the name that an export gives to its notes."""
    return file.match(f"*{_NOTES_STEM}-*.txt")


def report_export(
    fitted: FittedPlan,
    files: Sequence[MissionFile],
    briefings: Sequence[Briefing],
    returns: Sequence[ReturnHeights],
    cautions: list[str],
    feedback: Feedback,
) -> list[str]:
    """Log the clock, the format, each sortie and the heights to set, and return the advice for the pilots' notes.

    The warnings that the pilots must see are added to `cautions`.
    """
    noting = feedback.recording(cautions)
    advice: list[str] = []

    def advise(text: str) -> None:
        advice.append(text)
        feedback.info(text)

    report_clock(fitted.plan, fitted.landscape, feedback)
    check_dji_choices(fitted.in_the_air.drones, fitted.settings)
    pairs = zip(briefings, fitted.plan.drones, strict=True)
    filed = [(each, drone) for each, drone in pairs if each.files and not drone.is_on_foot]
    drones, own = [drone for _, drone in filed], [each for each, _ in filed]
    report_format(files, drones, own, fitted.settings, replace(noting, info=advise))
    for briefing, flight in zip(briefings, fitted.plan.flights, strict=True):
        if briefing.files:
            is_in_the_notes = fitted.plan.has_aircraft and not flight.resource.is_on_foot
            (feedback.detail if is_in_the_notes else feedback.info)(_describe_sortie(briefing, flight))
    flown = [home for home, drone in zip(returns, fitted.plan.drones, strict=True) if not drone.is_on_foot]
    report_returns(fitted.in_the_air, flown, noting)
    return advice


def report_written(settings: ExportSettings, feedback: Feedback) -> None:
    """Log what the files that were written do not hold, and that they have to be reviewed."""
    if not settings.limits.holds_plan:
        feedback.info(
            f"The format {settings.format} holds heights and speed, but not the field of view, the battery, the "
            "schedule or the zones. Keep the path layer, to score the plan or to export it again."
        )
    feedback.info(_NOT_FLOWN)


def notes_file(folder: Path, prefix: str, extension: str) -> Path:
    """Return the file of the notes that go with the mission files of this prefix and extension."""
    return folder / f"{prefix}{_NOTES_STEM}-{extension[1:]}.txt"


def pilot_notes(
    plan: Plan,
    briefings: Sequence[Briefing],
    violations: Sequence[Violation],
    cautions: Sequence[str],
    advice: Sequence[str],
) -> str:
    """Return the text that goes with the mission files: the warnings, a block for each flown sortie, and the advice."""
    unsafe = [f"NOT SAFE TO FLY. {message}" for message in messages_of(violations)]
    flown = [each for each, drone in zip(briefings, plan.drones, strict=True) if each.files and not drone.is_on_foot]
    counted = "count from the start of the search and " if plan.start is None else ""
    to_fly = replace(plan, flights=tuple(each for each in plan.flights if not each.has_begun))
    basis = [*describe_timed_aircraft(to_fly), f"The times come from {CLOCK_MODEL}"]
    blocks = [
        "NOTES FOR THE PILOTS\n"
        "Take off exactly where these notes say: all heights count from the ground there.\n"
        f"Keep to the take-off times, which {counted}keep the drones apart.\n"
        f"The times and the batteries are for {to_fly.describe_wind()}. In another wind, export again with that.",
        *describe_day(plan),
        "\n".join(f"! {text}" for text in (*unsafe, *cautions)),
        *map(_block, flown),
        "\n".join(f"- {text}" for text in (*advice, *basis, _NOT_FLOWN)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def with_drones_of_notes(files: Sequence[FlightFile]) -> list[FlightFile]:
    """Return the files that were read, with each exported mission's drone as the notes beside it name it.

    Such a file holds no drone, and its own name has only the letters and digits of the drone's.
    """
    drones_in = cache(_drones_by_file)
    named = []
    for file in files:
        if named_sortie(file):
            notes = notes_file(Path(file.plan).parent, file.name.partition("drone-")[0], Path(file.name).suffix)
            if drone := drones_in(notes).get(name_key(file.name)):
                [mission] = file.recordings
                file = replace(file, recordings=[replace(mission, record={**mission.record, "drone": drone})])
        named.append(file)
    return named


def _drones_by_file(notes: Path) -> dict[str, str]:
    """Return the drone of each mission file that the notes list, by the `name_key` of the file. They may be missing."""
    try:
        text = notes.read_text(encoding="utf-8")
    except (OSError, UnicodeDecodeError):
        return {}
    return {name_key(file): drone for drone, files in _BLOCK.findall(text) for file in files.split(", ")}


def _describe_sortie(briefing: Briefing, flight: Flight) -> str:
    """Return a line for the log on what a sortie's files hold, and where and when it starts."""
    drone = flight.resource
    files = "1 file" if len(briefing.files) == 1 else f"{len(briefing.files)} files"
    ground = "" if briefing.launch_height_m is None else f", {briefing.launch_height_m:,.0f} m above sea level"
    if drone.is_on_foot:
        return (
            f"Route {briefing.sortie} of team {briefing.drone}, on foot: {len(flight.xy):,} waypoints in {files}, for "
            f"{briefing.flight_min:,.1f} min at {drone.speed_mps:g} m/s. It starts at {briefing.launch}{ground}."
        )
    when = f"in minute {briefing.start_min:,.1f}" if briefing.take_off is None else f"at {briefing.take_off:%H:%M:%S}"
    left = "" if briefing.battery_left is None else f" It lands with {briefing.battery_left:.0%} of its battery."
    return (
        f"Sortie {briefing.sortie} of drone {briefing.drone}: {len(flight.xy):,} waypoints at {drone.altitude_m:g} m "
        f"and {drone.speed_mps:g} m/s in {files}, for {briefing.flight_min:,.1f} min. Take off {when} "
        f"at {briefing.launch}{ground}.{left}"
    )


def _block(briefing: Briefing) -> str:
    """Return the lines of the notes for one sortie. `_BLOCK` reads its drone and its files back."""
    written = notations(briefing.launch)
    ground = "taken to be level"
    if briefing.launch_height_m is not None:
        ground = f"{briefing.launch_height_m:,.0f} m above sea level"
    when = f"minute {briefing.start_min:,.1f}" if briefing.take_off is None else f"{briefing.take_off:%H:%M:%S}"
    rows = {
        "Take-off point": "; ".join(written[name] for name in ("Degrees", "MGRS") if name in written),
        "Ground": ground,
        "Take-off time": f"{when}, for {briefing.flight_min:,.1f} min",
        "Battery": "not known" if briefing.battery_left is None else f"{briefing.battery_left:.0%} left at landing",
        "Return height": f"{briefing.return_height_m:,} m above take-off",
        "Height limit": f"{briefing.height_limit_m:,.0f} m above take-off",
        "File" if len(briefing.files) == 1 else "Files, in order": ", ".join(briefing.files),
    }
    title = f"Drone {briefing.drone}, sortie {briefing.sortie}"
    if briefing.aircraft is not None:
        title += f" ({briefing.aircraft})"
    return "\n".join([title, *(f"  {heading + ':':<17}{text}" for heading, text in rows.items())])

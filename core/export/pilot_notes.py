"""Tell the pilots what mission files cannot hold, in the log and in a text file beside them.

That is where and when to take off, what the camera does, and what is left to set by hand.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from ..flight.notes import report_clock, report_returns
from ..flight.plan import Plan
from ..flight.resource import Flight, Resource
from ..flight.returning import Briefing, ReturnHeights
from ..flight.violations import Violation, messages_of
from ..geo.positions import notations
from ..logs.recorded_plans import named_sortie
from ..logs.recordings import FlightFile
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.typed_text import name_key
from .dji_models import FLY_MODEL, PAYLOADS, preset_name
from .fitted_plan import LOADING_S, FittedPlan
from .mission_files import MissionFile, photo_spacing_m
from .settings import ExportSettings

_NOTES_STEM = "pilot-notes"
_NOT_FLOWN = (
    "These files were checked against specifications and samples, and have not been flown. Review each in the flight "
    "app."
)
_BLOCK = re.compile(r"^Drone (.+), sortie \d+.*\n(?:  .*\n)*?  Files?(?:, in order)?: +(.+)$", re.MULTILINE)
_USUAL_PHOTO_INTERVAL_S = 2.0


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
    _report_format(files, fitted.in_the_air.drones, fitted.settings, replace(noting, info=advise))
    for briefing, flight in zip(briefings, fitted.plan.flights, strict=True):
        if briefing.files:
            feedback.info(_describe_sortie(briefing, flight))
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
    blocks = [
        "NOTES FOR THE PILOTS\n"
        "Take off exactly where these notes say: all heights count from the ground there.\n"
        "Keep to the take-off times, which count from the start of the search and keep the drones apart.",
        "\n".join(f"! {text}" for text in (*unsafe, *cautions)),
        *map(_block, flown),
        "\n".join(f"- {text}" for text in (*advice, _NOT_FLOWN)),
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
    return (
        f"Sortie {briefing.sortie} of drone {briefing.drone}: {len(flight.xy):,} waypoints at {drone.altitude_m:g} m "
        f"and {drone.speed_mps:g} m/s in {files}, for {briefing.flight_min:,.1f} min. Take off in minute "
        f"{briefing.start_min:,.1f} at {briefing.launch}{ground}."
    )


def _block(briefing: Briefing) -> str:
    """Return the lines of the notes for one sortie. `_BLOCK` reads its drone and its files back."""
    written = notations(briefing.launch)
    ground = "taken to be level"
    if briefing.launch_height_m is not None:
        ground = f"{briefing.launch_height_m:,.0f} m above sea level"
    rows = {
        "Take-off point": "; ".join(written[name] for name in ("Degrees", "MGRS") if name in written),
        "Ground": ground,
        "Take-off time": f"minute {briefing.start_min:,.1f}, for {briefing.flight_min:,.1f} min",
        "Return height": f"{briefing.return_height_m:,} m above take-off",
        "Height limit": f"{briefing.height_limit_m:,.0f} m above take-off",
        "File" if len(briefing.files) == 1 else "Files, in order": ", ".join(briefing.files),
    }
    title = f"Drone {briefing.drone}, sortie {briefing.sortie}"
    if briefing.aircraft is not None:
        title += f" ({briefing.aircraft})"
    return "\n".join([title, *(f"  {heading + ':':<17}{text}" for heading, text in rows.items())])


def _report_format(
    files: Sequence[MissionFile], drones: Sequence[Resource], settings: ExportSettings, feedback: Feedback
) -> None:
    """Log what a format makes the aircraft and its camera do. `drones` has the drone of each flown sortie."""
    if settings.format == "wpml":
        _check_pilot_2(files, drones, settings)
    elif settings.format == "djifly":
        _report_dji_fly(drones, feedback)
    elif settings.format == "litchi":
        _report_litchi(files, feedback)
    elif settings.limits.is_mavlink:
        _report_autopilot(drones, settings, feedback)
    _report_camera(drones, settings, feedback)
    if settings.limits.is_for_aircraft and not all(file.return_home for file in files):
        feedback.warn(
            f"A sortie in several files hovers while each next one is loaded. Load it within {LOADING_S:g} s: that "
            "time comes out of the reserve."
        )
    _report_lost_link(drones, settings, feedback)


def _report_lost_link(drones: Sequence[Resource], settings: ExportSettings, feedback: Feedback) -> None:
    """Say what the files do on a lost link. If they cannot hold that, warn unless it is the usual return."""
    if settings.limits.holds_lost_link:
        actions = {drone.name: settings.lost_link or drone.lost_link for drone in drones}
        for action in dict.fromkeys(actions.values()):
            listed = ", ".join(name for name, own in actions.items() if own == action)
            feedback.info(f"On a lost link, the files of drone {listed} make it {action}.")
        return
    text = f"The format {settings.format} cannot hold the action on a lost link."
    if settings.lost_link is not None:
        feedback.warn(f"{text} Set “{settings.lost_link}” in the flight app or the autopilot.")
    elif settings.limits.is_for_aircraft and (names := [each.name for each in drones if each.link == "ignore"]):
        feedback.warn(
            f"{text} Set drone {', '.join(dict.fromkeys(names))} to continue its mission, in the flight app or the "
            "autopilot: its route was not kept in sight."
        )


def _report_camera(drones: Sequence[Resource], settings: ExportSettings, feedback: Feedback) -> None:
    """Log where the camera points and what it records."""
    if settings.limits.holds_plan:
        feedback.info(
            f"The format {settings.format} cannot point the camera or start it. Do both in the flight app, or by hand."
        )
    elif settings.recording == "none":
        feedback.info("Each file points the camera straight down at its first waypoint, and records nothing.")
    else:
        feedback.info(
            f"Each file points the camera straight down, and records {settings.recording} from its first waypoint to "
            "its last."
        )
        if settings.recording == "photos":
            unlike = {(drone.footprint_length_m, drone.speed_mps): drone for drone in drones}
            for drone in unlike.values():
                _report_photos(drone, settings, feedback)


def _report_photos(drone: Resource, settings: ExportSettings, feedback: Feedback) -> None:
    """Log the spacing of a drone's photos, and warn if a camera may not keep up with it."""
    spacing_m = photo_spacing_m(drone, settings)
    interval_s = drone.clock.seconds_for(spacing_m)
    camera = drone.frame.name if drone.frame else f"a field of view of {drone.fov_deg:g}°"
    feedback.info(
        f"A photo every {spacing_m:g} m overlaps the last by {settings.photo_overlap:.0%}, if it shows "
        f"{drone.footprint_length_m:,.0f} m along the track, as {camera} does on level ground."
    )
    if interval_s < _USUAL_PHOTO_INTERVAL_S:
        feedback.warn(
            f"At {drone.speed_mps:g} m/s that is a photo every {interval_s:.2f} s, and many cameras need "
            f"{_USUAL_PHOTO_INTERVAL_S:g} s. Lower the overlap or the speed, or record video."
        )


def _check_pilot_2(files: Sequence[MissionFile], drones: Sequence[Resource], settings: ExportSettings) -> None:
    """Refuse a payload that none of the aircraft can carry, and a DJI model that stands for none of them."""
    cameras = {file.dji_model.camera for file in files if file.dji_model is not None}
    if settings.payload is not None and PAYLOADS[settings.payload] not in cameras:
        raise InputError(
            f"Only the M300 and the M350 carry the {settings.payload}. Name one of them, or give no payload.", "payload"
        )
    presets = {preset_name(drone.aircraft) for drone in drones}
    if settings.dji_model is not None and not presets & {None, settings.dji_model}:
        raise InputError(
            f"The DJI model {settings.dji_model} counts only for an aircraft of your own, and these are presets. Give "
            "it as the aircraft instead.",
            "dji_model",
        )


def _report_dji_fly(drones: Sequence[Resource], feedback: Feedback) -> None:
    """Warn that the format djifly is unofficial, and that it knows only one aircraft."""
    feedback.warn(
        "The format djifly is unofficial: DJI Fly has no import, so put each file in place of a saved mission's KMZ. "
        "The app may ignore the camera actions, and may bend the legs into curves that leave the route. Check both "
        "in the app."
    )
    for name in (drone.aircraft_name for drone in drones if not preset_name(drone.aircraft)):
        feedback.warn(f"The files of “{name}” are written for the {FLY_MODEL}, the only model known for this format.")


def _report_litchi(files: Sequence[MissionFile], feedback: Feedback) -> None:
    """Log the settings that have to be made in Litchi's app."""
    feedback.info("Litchi's files do not hold the finish action: choose Return to Home for a sortie's last file.")
    if any(file.dampings_m.any() for file in files):
        feedback.info(
            "Litchi's files do not hold the path mode: choose Curved Turns, and keep the curve sizes. Litchi may skip "
            "waypoint actions in that mode, so check that the camera starts."
        )
    else:
        feedback.info("Litchi's files do not hold the path mode: choose Straight Lines.")


def _report_autopilot(drones: Sequence[Resource], settings: ExportSettings, feedback: Feedback) -> None:
    """Log the rates that have to be set on each drone's autopilot."""
    feedback.info(
        "The climb and descent rates are the autopilot's own parameters, and not in the files: WPNAV_SPEED_UP and "
        "WPNAV_SPEED_DN in ArduPilot (in cm/s), MPC_Z_V_AUTO_UP and MPC_Z_V_AUTO_DN in PX4."
    )
    for drone in {drone.name: drone for drone in drones}.values():
        feedback.info(
            f"Set them to {drone.climb_mps:g} m/s up and {drone.descent_mps:g} m/s down on drone {drone.name}, as "
            "planned. With lower rates, a sortie may outlast its battery."
        )
    if settings.recording == "video":
        feedback.info("Older firmware may refuse the commands for video. Then record photos, or none.")

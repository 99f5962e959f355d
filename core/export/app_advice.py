"""Tell what each format makes the aircraft and its camera do, and what is left to set in its app or autopilot."""

from __future__ import annotations

from collections.abc import Sequence

from ..flight.resource import Resource
from ..flight.returning import Briefing
from ..values.errors import InputError
from ..values.feedback import Feedback
from .dji_models import FLY_MODEL, lacks_payload, preset_name
from .mission_files import MissionFile, photo_spacing_m, rates_mps
from .settings import ExportSettings
from .waypoints import LOADING_S

SEVERAL_FILES = (
    f"A sortie in several files hovers while each next one is loaded. Load it within {LOADING_S:g} s: that time comes "
    "out of the reserve, and is counted in the battery left at landing."
)
_USUAL_PHOTO_INTERVAL_S = 2.0
_C0_HEIGHT_M = 120


def report_format(
    files: Sequence[MissionFile],
    drones: Sequence[Resource],
    briefings: Sequence[Briefing],
    settings: ExportSettings,
    feedback: Feedback,
) -> None:
    """Log what a format makes the aircraft and its camera do. Each flown sortie has a drone and a briefing."""
    if settings.format == "wpml":
        _report_lenses(files, settings, feedback)
    elif settings.format == "djifly":
        _report_dji_fly(drones, feedback)
    elif settings.format == "litchi":
        _report_litchi(files, feedback)
    elif settings.limits.is_mavlink:
        _report_autopilot(drones, briefings, settings, feedback)
    _report_c0_label(briefings, settings, feedback)
    _report_camera(drones, settings, feedback)
    if settings.limits.is_for_aircraft and not all(file.return_home for file in files):
        feedback.warn(SEVERAL_FILES)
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


def check_dji_choices(drones: Sequence[Resource], settings: ExportSettings) -> None:
    """Refuse a payload that none of the aircraft can carry, and a DJI model that stands for none of them."""
    if settings.payload is not None and not any(
        lacks_payload(each.aircraft, settings.dji_model, None) for each in drones
    ):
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
        "Do not save it again in the app, which breaks it. The aircraft stops at each waypoint, to keep the legs "
        "straight. Check that they are, and that the camera points down and starts."
    )
    for name in (drone.aircraft_name for drone in drones if not preset_name(drone.aircraft)):
        feedback.warn(
            f"The files of “{name}” are written for the {FLY_MODEL}, the only model known for this format, "
            "and keep its height cap."
        )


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


def _report_lenses(files: Sequence[MissionFile], settings: ExportSettings, feedback: Feedback) -> None:
    """Log that an aircraft with a thermal lens records with that too, which the pilot should check."""
    if settings.recording != "none" and any(file.dji_model and file.dji_model.records_thermal for file in files):
        feedback.info(
            "An aircraft with a thermal lens records with that and the colour one. Check in DJI Pilot 2 that the "
            "route has both chosen."
        )


def _report_c0_label(briefings: Sequence[Briefing], settings: ExportSettings, feedback: Feedback) -> None:
    """Log the lower height cap that a Mini 4 Pro may have, as a warning if its files need more."""
    minis = [each for each in briefings if settings.format == "djifly" or preset_name(each.aircraft) == FLY_MODEL]
    if not minis:
        return
    text = f"A Mini 4 Pro with the EU's C0 label climbs at most {_C0_HEIGHT_M} m above take-off."
    setting = f"plan with the height limit (--max-height-m) at {_C0_HEIGHT_M} m"
    if (needed_m := max(each.height_limit_m for each in minis)) > _C0_HEIGHT_M:
        feedback.warn(f"{text} These files need {needed_m:,.0f} m, so if yours has that label, {setting}.")
    else:
        feedback.info(f"{text} These files keep to that. So that others do too, {setting}.")


def _report_autopilot(
    drones: Sequence[Resource], briefings: Sequence[Briefing], settings: ExportSettings, feedback: Feedback
) -> None:
    """Log the parameters to set on each drone's autopilot, by their names in old and new firmware."""
    holds_rates = settings.limits.holds_rates
    if holds_rates:
        feedback.info(
            "The files set ArduCopter's climb and descent rates for the route. Take-off, the return and landing keep "
            "the autopilot's own parameters, so set those too. For PX4, use the format plan."
        )
    else:
        feedback.info(
            "The climb and descent rates are not in these files, so set them in the autopilot: with lower ones, a "
            "sortie may outlast its battery. For ArduCopter, the format waypoints holds them."
        )
    for drone, briefing in {drone.name: (drone, each) for drone, each in zip(drones, briefings, strict=True)}.values():
        up_mps, down_mps = rates_mps(drone)
        return_m = briefing.return_height_m
        text = (
            f"Drone {drone.name}, on ArduCopter before 4.7: WPNAV_SPEED_UP = {100 * up_mps:g} and WPNAV_SPEED_DN = "
            f"{100 * down_mps:g} (cm/s), RTL_ALT = {100 * return_m} (cm). From 4.7: WP_SPD_UP = {up_mps:g} and "
            f"WP_SPD_DN = {down_mps:g} (m/s), RTL_ALT_M = {return_m} (m)."
        )
        if not holds_rates:
            text += (
                f" On PX4: MPC_Z_V_AUTO_UP = {up_mps:g} and MPC_Z_V_AUTO_DN = {down_mps:g} (m/s), RTL_RETURN_ALT = "
                f"{return_m} (m)."
            )
        feedback.info(text)
    if settings.recording == "video":
        feedback.info(
            "The commands for video need ArduCopter 4.4 or later. With older firmware, record photos, or none."
        )

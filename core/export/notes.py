"""What the log of an export says about its format: the camera, the aircraft, and what is left to set by hand."""

from __future__ import annotations

from collections.abc import Sequence

from ..flight.resource import Resource
from ..values.errors import InputError
from ..values.feedback import Feedback
from .dji_models import FLY_MODEL, PAYLOADS, preset_name
from .mission_files import LOADING_S, MissionFile, photo_spacing_m
from .settings import ExportSettings

_USUAL_PHOTO_INTERVAL_S = 2.0


def report_format(
    files: Sequence[MissionFile], drones: Sequence[Resource], settings: ExportSettings, feedback: Feedback
) -> None:
    """`drones` has the drone of each sortie."""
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
    if settings.lost_link is not None and not settings.limits.holds_lost_link:
        feedback.warn(
            f"The format {settings.format} cannot hold the action on a lost link. Set “{settings.lost_link}” in the "
            "flight app or the autopilot."
        )


def _report_camera(drones: Sequence[Resource], settings: ExportSettings, feedback: Feedback) -> None:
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
    feedback.warn(
        "The format djifly is unofficial: DJI Fly has no import, so put each file in place of a saved mission's KMZ. "
        "The app may ignore the camera actions, and may bend the legs into curves that leave the route. Check both "
        "in the app."
    )
    for name in _own_aircraft(drones):
        feedback.warn(f"The files of “{name}” are written for the {FLY_MODEL}, the only model known for this format.")


def _own_aircraft(drones: Sequence[Resource]) -> list[str]:
    return [str(drone.aircraft) for drone in drones if drone.is_aircraft and not preset_name(drone.aircraft)]


def _report_litchi(files: Sequence[MissionFile], feedback: Feedback) -> None:
    feedback.info("Litchi's files do not hold the finish action: choose Return to Home for a sortie's last file.")
    if any(file.dampings_m.any() for file in files):
        feedback.info(
            "Litchi's files do not hold the path mode: choose Curved Turns, and keep the curve sizes. Litchi may skip "
            "waypoint actions in that mode, so check that the camera starts."
        )
    else:
        feedback.info("Litchi's files do not hold the path mode: choose Straight Lines.")


def _report_autopilot(drones: Sequence[Resource], settings: ExportSettings, feedback: Feedback) -> None:
    feedback.info(
        "The climb and descent rates are the autopilot's own parameters, and not in the files: WPNAV_SPEED_UP and "
        "WPNAV_SPEED_DN in ArduPilot (in cm/s), MPC_Z_V_AUTO_UP and MPC_Z_V_AUTO_DN in PX4."
    )
    for drone in {drone.name: drone for drone in drones}.values():
        if drone.is_aircraft:
            feedback.info(
                f"Set them to {drone.climb_mps:g} m/s up and {drone.descent_mps:g} m/s down on drone {drone.name}, as "
                "planned. With lower rates, a sortie may outlast its battery."
            )
    if settings.recording == "video":
        feedback.info("Older firmware may refuse the commands for video. Then record photos, or none.")

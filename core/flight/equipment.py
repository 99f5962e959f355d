"""What follows from one drone's resolved settings: its footprint, its battery's time, and what cannot be done."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ..values import limits
from ..values.aircraft import Aircraft
from ..values.errors import InputError
from .resolving import NEED_AN_AIRCRAFT, Settings


def footprint_radius_m(settings: Settings) -> float:
    """Return how far to each side a drone sees level ground. A team on foot looks one sweep width to each side."""
    camera = settings["camera"]
    if camera is None:
        return float(settings["altitude_m"] * math.tan(math.radians(settings["fov_deg"]) / 2))
    if camera.is_on_foot:
        return float(settings["sweep_width_m"] or camera.sweep_width_m)
    return float(settings["altitude_m"] * camera.half_frame[0])


def usable_s(settings: Settings) -> float:
    """Return the battery's time less the reserve, which is infinite if no battery is known."""
    return float((settings["battery_min"] or math.inf) * 60 * (1 - settings["reserve_percent"] / 100))


def check_together(settings: Settings) -> None:
    """Refuse settings that are each in range, but make no sense together."""
    camera = settings["camera"]
    radius_m = footprint_radius_m(settings)
    if not limits.MIN_FOOTPRINT_RADIUS_M <= radius_m <= limits.MAX_FOOTPRINT_RADIUS_M:
        subject = "The camera" if camera else f"A field of view of {settings['fov_deg']:g}°"
        raise InputError(
            f"{subject} at {settings['altitude_m']:g} m sees a footprint with a radius of {radius_m:,.4g} m. Change "
            f"the {'camera' if camera else 'field of view'} or the altitude so that it lies between "
            f"{limits.MIN_FOOTPRINT_RADIUS_M:g} and {limits.MAX_FOOTPRINT_RADIUS_M:,g} m.",
            "camera" if camera else "fov_deg",
        )
    if settings["aircraft"] is None:
        if stray := [name for name in NEED_AN_AIRCRAFT if settings[name] is not None]:
            raise InputError(f"{stray[0]} counts only with a real aircraft. Name one, such as ardupilot.", "aircraft")
    elif camera is not None and camera.is_on_foot:
        raise InputError("A team on foot has no aircraft. Choose the aircraft ideal or none, or a camera.", "camera")


def impossibilities(aircraft: Aircraft, settings: Settings) -> Iterator[InputError]:
    """Yield an error for each thing that the settings ask and the aircraft cannot do."""
    camera = settings["camera"]
    if camera is not None and not aircraft.can_carry(camera):
        yield InputError(
            f"The {aircraft.name} does not have the camera {camera.name}. Choose {' or '.join(aircraft.carries)}, or "
            "another aircraft.",
            "camera",
        )
    speed_mps = settings["speed_mps"]
    if aircraft.top_speed_mps is not None and speed_mps > aircraft.top_speed_mps:
        yield InputError(
            f"The {aircraft.name} flies at most {aircraft.top_speed_mps:g} m/s, and the speed is {speed_mps:g} m/s "
            f"({3.6 * speed_mps:,.0f} km/h). Lower it, or choose another aircraft.",
            "speed_mps",
        )

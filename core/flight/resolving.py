"""One rule decides a resource's settings, and the figures that follow from them.

A setting is what the user gave, else what the plan records, else the default.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..values import limits
from ..values.aircraft import FIGURES, IDEAL, RATINGS, Aircraft, aircraft_for, as_aircraft, find_preset, is_ideal
from ..values.cameras import DOG, FOOT, Camera, as_camera
from ..values.clock_times import parse_zone
from ..values.errors import InputError
from ..values.parameters.drone import LIMITS, WALKING_MPS
from ..values.parameters.fields import defaults_of
from ..values.parameters.team import TeamSettings
from ..values.sortie_states import BEGUN
from ..values.vocabulary import DRONE

Settings = Mapping[str, Any]
"""Settings hold one drone's values by the names of `Mission`'s fields. What is not given is left out."""

DEFAULTS = defaults_of(TeamSettings)
WIND = ("wind_mps", "wind_from_deg")
NEED_AN_AIRCRAFT = (*FIGURES, *RATINGS, "max_height_m", "max_range_m")

_AIRCRAFT_FIGURES = (*FIGURES, *RATINGS, "battery_min")
_MAKERS_LIMITS = ("wind_rating_mps", "height_cap_m")
_SENSOR = ("camera", "fov_deg")
_DETECTION = ("pod", "sweep_width_m")
_ALWAYS_KNOWN = (
    "camera",
    "altitude_m",
    "speed_mps",
    "corners",
    "link",
    "ceiling_m",
    "separation_m",
    "vertical_separation_m",
    "reserve_percent",
    "no_fly_margin_m",
)
_STRICTER = dict.fromkeys(("ceiling_m", *LIMITS), min) | {"no_fly_margin_m": max}
OF_WALKERS_ALONE = ("speed_mps", "budget_m", "sorties", "turnaround_s", "searchers", *_DETECTION)
"""Teams on foot take these from what is given for all only if there are no drones."""
_WALKED_S = 4 * 3600  # in a sortie on foot, which is an assumption


def resolved(*sources: Settings) -> dict[str, Any]:
    """Return all settings of one drone. Each is taken from the first source that has it, or else is the default.

    A camera and a field of view are one choice, and so are a POD and a sweep width. The `aircraft` comes back as an
    `Aircraft`, or as None for the paper's drone and for a team on foot.
    """
    aircraft = _aircraft(sources)
    usable = [_without_other_aircraft(source, aircraft) for source in sources]

    settings = _defaults_for(aircraft)
    for source in reversed(usable):
        if any(name in source for name in _SENSOR):
            settings |= {"camera": None, "fov_deg": DEFAULTS["fov_deg"]}
        if any(name in source for name in _DETECTION):
            settings |= dict.fromkeys(_DETECTION)
        settings |= source
    if settings["camera"] is not None:
        settings["fov_deg"] = DEFAULTS["fov_deg"]
    if settings["start"] is not None and (zone := parse_zone(settings["time_zone"])) is not None:
        settings["start"] = settings["start"].astimezone(zone)
    if is_on_foot(settings):
        settings |= _walking(sources) | {name: DEFAULTS[name] for name in WIND}
    elif "searchers" not in sources[0]:
        settings["searchers"] = None
    for name in _MAKERS_LIMITS:
        if aircraft is not None and getattr(aircraft, name) is not None:
            settings[name] = min(settings[name], getattr(aircraft, name))
    return settings | {"aircraft": aircraft}


def overlaid(own: Settings, shared: Settings, has_drones: bool) -> dict[str, Any]:
    """Return a resource's own settings, with those that all share wherever it has none.

    Of two limits, the stricter counts. In a team that `has_drones`, what is shared is meant for those.
    """
    if is_on_foot(own) and has_drones:
        shared = shared_with_walkers(shared)
    elif is_on_foot(own):
        shared = shared_with_walkers(shared) | {name: shared[name] for name in OF_WALKERS_ALONE if name in shared}
    for choice in (_SENSOR, _DETECTION):
        if any(name in own for name in choice):
            shared = {name: value for name, value in shared.items() if name not in choice}
    stricter = {
        name: pick(own[name], shared[name]) for name, pick in _STRICTER.items() if name in own and name in shared
    }
    return {**shared, **own, **stricter}


def keeping_own_wind(given: Settings, recorded: Settings, state: str) -> dict[str, Any]:
    """Return what is given, without the wind for a sortie that has begun, since later ones are fitted to its times."""
    keeps_own = state in BEGUN and "wind_mps" in recorded
    return {name: value for name, value in given.items() if not (keeps_own and name in WIND)}


def shared_with_walkers(shared: Settings) -> dict[str, Any]:
    """Return the launch point, the return to it and the time, which is all that a team on foot shares with drones."""
    return {
        name: value for name, value in shared.items() if name in ("launch", "return_to_launch", "start", "time_zone")
    }


def is_on_foot(settings: Settings) -> bool:
    """Return whether the settings have the sweep of a team on foot in place of a camera."""
    camera: Camera | None = settings.get("camera")
    return camera is not None and camera.is_on_foot


def kind_of(settings: Settings) -> str:
    """Return whether the settings are those of a "drone", a team on "foot" or a "dog"."""
    if not is_on_foot(settings):
        return DRONE
    return DOG if settings["camera"].is_dog else FOOT


def filled_in(given: Settings) -> dict[str, Any]:
    """Return the settings that always have a value once the defaults are filled in, as `Mission` takes them."""
    settings = resolved(given)
    aircraft: Aircraft | None = settings["aircraft"]
    values = {name: settings[name] for name in _ALWAYS_KNOWN}
    if aircraft is None:
        values["aircraft"] = IDEAL
    else:
        values["aircraft"] = aircraft.name if find_preset(aircraft.name) == aircraft else aircraft
    values["fov_deg"] = settings["fov_deg"] if settings["camera"] is None else None
    values["return_to_launch"] = settings["return_to_launch"] or aircraft is not None
    values["budget_m"] = longest_sortie_m(settings, given)
    return values


def longest_sortie_m(settings: Settings, given: Settings) -> float:
    """Return the farthest that a resource goes in a sortie. The default distance holds only without a battery."""
    by_battery_m = usable_s(settings) * float(settings["speed_mps"])
    if "budget_m" in given or math.isinf(by_battery_m):
        return min(float(settings["budget_m"]), by_battery_m)
    return by_battery_m


def not_given(*sources: Settings) -> frozenset[str]:
    """Return the names of the settings that none of the sources decides."""
    given = {name for source in sources for name in source}
    if given.intersection(_SENSOR):
        given.update(_SENSOR)
    return frozenset(DEFAULTS.keys() - given)


def aircraft_name(aircraft: Aircraft | str | None) -> str:
    """Return what plans and logs call an aircraft, of which None is the paper's drone."""
    return IDEAL if aircraft is None or is_ideal(aircraft) else as_aircraft(aircraft).name


def _aircraft(sources: Sequence[Settings]) -> Aircraft | None:
    """Return the first aircraft that is named, or else the usual one for the camera."""
    camera: Camera | None = None
    for source in sources:
        camera = camera or source.get("camera")
        if "aircraft" in source:
            return None if is_ideal(source["aircraft"]) else as_aircraft(source["aircraft"])
        if camera is not None and camera.is_on_foot:
            return None
    return aircraft_for(camera)


def _without_other_aircraft(source: Settings, aircraft: Aircraft | None) -> Settings:
    """Return a source without what holds only for another aircraft that it names."""
    if aircraft_name(source.get("aircraft", aircraft)) == aircraft_name(aircraft):
        return source
    dropped = [*_AIRCRAFT_FIGURES]
    if aircraft is None:
        dropped += [*NEED_AN_AIRCRAFT, *WIND, "ceiling_m"]
    if source.get("corners") == _defaults_for(_aircraft([source]))["corners"]:
        dropped.append("corners")
    camera: Camera | None = source.get("camera")
    if camera is None or not (camera.is_on_foot or (aircraft is not None and aircraft.can_carry(camera))):
        dropped += _SENSOR
    return {name: value for name, value in source.items() if name not in dropped}


def _walking(sources: Sequence[Settings]) -> dict[str, float]:
    """Return the speed and the distance of a team on foot. Those that were recorded for a drone do not count."""
    given, *others = sources
    usable = [given, *(source for source in others if not _is_of_a_drone(source))]
    speed_mps = next((source["speed_mps"] for source in usable if "speed_mps" in source), WALKING_MPS)
    return {"speed_mps": speed_mps, "budget_m": given.get("budget_m", min(_WALKED_S * speed_mps, DEFAULTS["budget_m"]))}


def _is_of_a_drone(source: Settings) -> bool:
    """Return whether a source names an aircraft or a camera, and no team on foot."""
    camera: Camera | None = source.get("camera")
    return "aircraft" in source if camera is None else not camera.is_on_foot


def _defaults_for(aircraft: Aircraft | None) -> dict[str, Any]:
    """Return the table's defaults with the aircraft's own figures. The paper's drone has no ceiling and no margin."""
    if aircraft is None:
        return DEFAULTS | {"ceiling_m": None, "no_fly_margin_m": 0.0}
    own = {name: getattr(aircraft, name) for name in (*_AIRCRAFT_FIGURES, "corners")}
    return DEFAULTS | own | {"camera": as_camera(aircraft.camera)}


def footprint_radius_m(settings: Settings) -> float:
    """Return how far to each side a drone sees level ground.

    Searchers on foot walk one sweep width apart, and the outer ones look as far to their side.
    """
    camera = settings["camera"]
    if camera is None:
        return float(settings["altitude_m"] * math.tan(math.radians(settings["fov_deg"]) / 2))
    if camera.is_on_foot:
        return float((settings["sweep_width_m"] or camera.sweep_width_m) * ((settings["searchers"] or 1) + 1) / 2)
    return float(settings["altitude_m"] * camera.half_frame[0])


def usable_s(settings: Settings) -> float:
    """Return the battery's time less the reserve, which is infinite if no battery is known."""
    return float((settings["battery_min"] or math.inf) * 60 * (1 - settings["reserve_percent"] / 100))


def check_together(settings: Settings) -> None:
    """Refuse settings that are each in range, but make no sense together."""
    camera = settings["camera"]
    if settings["searchers"] is not None and not is_on_foot(settings):
        raise InputError("A drone has no searchers. Leave that empty, or give the kind foot or dog.", "searchers")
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
        if settings["wind_mps"]:
            raise InputError(
                f"The paper's drone, {IDEAL}, knows no wind. Leave it out, or name an aircraft.", "aircraft"
            )
    elif is_on_foot(settings):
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
    airspeed_mps = settings["airspeed_mps"]
    if aircraft.top_speed_mps is not None and (airspeed_mps or 0) > aircraft.top_speed_mps:
        yield InputError(
            f"The {aircraft.name} flies at most {aircraft.top_speed_mps:g} m/s, and the top airspeed is "
            f"{airspeed_mps:g} m/s. Lower it, or choose another aircraft.",
            "airspeed_mps",
        )
    speed_mps = settings["speed_mps"]
    if aircraft.top_speed_mps is not None and speed_mps > aircraft.top_speed_mps:
        yield InputError(
            f"The {aircraft.name} flies at most {aircraft.top_speed_mps:g} m/s, and the speed is {speed_mps:g} m/s "
            f"({3.6 * speed_mps:,.0f} km/h). Lower it, or choose another aircraft.",
            "speed_mps",
        )

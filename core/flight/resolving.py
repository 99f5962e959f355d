"""The one rule for a drone's settings: what the user gave, else what the plan records, else the default."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..values.aircraft import FIGURES, IDEAL, Aircraft, aircraft_for, as_aircraft, is_ideal
from ..values.cameras import Camera, as_camera
from ..values.parameters.fields import defaults_of
from ..values.parameters.team import TeamSettings

Settings = Mapping[str, Any]
"""Values of one drone by the names of `Mission`'s fields. What is not given is left out."""

DEFAULTS = defaults_of(TeamSettings)
NEED_AN_AIRCRAFT = (*FIGURES, "max_height_m", "max_range_m")

_OF_ITS_AIRCRAFT = (*FIGURES, "battery_min")
_SENSOR = ("camera", "fov_deg")
_DETECTION = ("pod", "sweep_width_m")


def resolved(*sources: Settings) -> dict[str, Any]:
    """Return all settings of one drone. Each is taken from the first source that has it, or else is the default.

    A camera and a field of view are one choice, and so are a POD and a sweep width. The `aircraft` comes back as an
    `Aircraft`, or as None for the paper's drone and for a team on foot.
    """
    aircraft = _aircraft(sources)
    usable = [_as_far_as_it_suits(source, aircraft) for source in sources]

    settings = _defaults_for(aircraft)
    for source in reversed(usable):
        if any(name in source for name in _SENSOR):
            settings |= {"camera": None, "fov_deg": DEFAULTS["fov_deg"]}
        if any(name in source for name in _DETECTION):
            settings |= dict.fromkeys(_DETECTION)
        settings |= source
    return settings | {"aircraft": aircraft}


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


def _as_far_as_it_suits(source: Settings, aircraft: Aircraft | None) -> Settings:
    """Return a source without what holds only for another aircraft that it names."""
    if aircraft_name(source.get("aircraft", aircraft)) == aircraft_name(aircraft):
        return source
    dropped = [*_OF_ITS_AIRCRAFT]
    if aircraft is None:
        dropped += [*NEED_AN_AIRCRAFT, "ceiling_m"]
    camera: Camera | None = source.get("camera")
    if camera is None or not (camera.is_on_foot or (aircraft is not None and aircraft.can_carry(camera))):
        dropped += _SENSOR
    return {name: value for name, value in source.items() if name not in dropped}


def _defaults_for(aircraft: Aircraft | None) -> dict[str, Any]:
    """Return the table's defaults with the aircraft's own figures. The paper's drone has no ceiling and no margin."""
    if aircraft is None:
        return DEFAULTS | {"ceiling_m": None, "no_fly_margin_m": 0.0}
    own = {name: getattr(aircraft, name) for name in _OF_ITS_AIRCRAFT}
    return DEFAULTS | own | {"camera": as_camera(aircraft.camera)}

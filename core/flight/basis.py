"""Say what a result is for: the drones that fly, and the model of the map."""

from __future__ import annotations

from collections.abc import Iterable

from .resource import Resource

_MOST_KINDS = 5


def aircraft_names(drones: Iterable[Resource]) -> str:
    """Return the name of each kind of aircraft, once."""
    return "; ".join(dict.fromkeys(drone.aircraft_name for drone in drones))


def camera_names(drones: Iterable[Resource]) -> str | None:
    """Return the name of each kind of camera, once, or None if all see a disc."""
    return "; ".join(dict.fromkeys(drone.camera.name for drone in drones if drone.camera is not None)) or None


def describe_basis(drones: Iterable[Resource], model: str | None) -> str:
    """Return a line for a log, such as “For: M3T with the camera M3T-thermal, on the model empirical”."""
    kinds = list(dict.fromkeys(drone.description for drone in drones))
    listed = "; ".join(kinds[:_MOST_KINDS]) + ("; and others" if len(kinds) > _MOST_KINDS else "")
    return f"For: {listed}, on {f'the model {model}' if model else 'a map that records no model'}"


def describe_resource(resource: Resource) -> str:
    """Return a line with the settings that count for one of a team's rows."""
    if resource.is_on_foot:
        return f"{resource.name}: on foot, at {resource.speed_mps:g} m/s, for {resource.budget_s / 3600:.3g} hours."
    sorties = "1 sortie" if resource.sorties == 1 else f"{resource.sorties} sorties"
    figures = f"at {resource.altitude_m:g} m and {resource.speed_mps:g} m/s"
    return f"{resource.name}: {resource.description}, {figures}, for {sorties}."

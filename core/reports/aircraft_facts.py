"""What reports say of a mission's aircraft and batteries."""

from __future__ import annotations

import math

from ..flight.flight_notes import ASSUMPTIONS, describe_aircraft
from ..flight.resource import Resource
from ..flight.team import Team
from ..values.aircraft import IDEAL
from ..values.labels import aircraft_label


def has_battery(mission: Team) -> bool:
    return math.isfinite(mission.usable_s(0))


def aircraft_names(mission: Team) -> str:
    """One name if all drones share it, and else each drone's."""
    return _once_or_each([drone.aircraft_name for drone in _drones(mission)])


def usable_minutes(mission: Team) -> str:
    """The battery less the reserve, once or for each drone."""
    return _once_or_each([f"{mission.usable_s(place) / 60:.4g}" for place in range(mission.drones)])


def describe_team(mission: Team) -> str:
    """The drones, and what ends a sortie."""
    budget_km = f"{mission.budget_m / 1000:g} km"
    if not has_battery(mission):
        return f"{mission.drones} × {budget_km}, with the paper's drone ({IDEAL})"
    names = _once_or_each([aircraft_label(drone.aircraft) if drone.aircraft else IDEAL for drone in _drones(mission)])
    team = names if ";" in names else f"{mission.drones} × {names}"
    text = f"{team}, for {usable_minutes(mission)} min of battery"
    return f"{text} or {budget_km}, whichever ends first" if mission.has_distance_budget else text


def aircraft_facts(mission: Team) -> dict[str, object]:
    """The figures and the assumptions that the times rest on. There are none without an aircraft."""
    if not mission.has_aircraft:
        return {}
    values: dict[str, object] = {
        "Aircraft": " ".join(dict.fromkeys(map(describe_aircraft, _drones(mission)))),
        "Reserve": f"{mission.reserve_percent:g}%",
        "Separation": f"{mission.separation_m:g} m across, or {mission.vertical_separation_m:g} m in height",
    }
    values["Ceiling"] = f"{mission.ceiling_m:g} m above the ground"
    if mission.max_height_m:
        values["Height limit"] = f"{mission.max_height_m:g} m above the launch point"
    if mission.max_range_m:
        values["Range from the pilot"] = f"{mission.max_range_m:g} m"
    return values | {"Assumptions": ASSUMPTIONS}


def _drones(mission: Team) -> list[Resource]:
    return [Resource.of(mission, place) for place in range(mission.drones)]


def _once_or_each(texts: list[str]) -> str:
    return texts[0] if len(set(texts)) == 1 else "; ".join(texts)

"""Ground is cleared only by a search of which it is known what was used to look."""

from __future__ import annotations

from dataclasses import replace

from ..flight.mission import Mission
from ..flight.plan import Plan
from ..flight.resource import Resource
from ..values.aircraft import is_ideal
from ..values.errors import InputError
from ..values.feedback import Feedback


def with_known_detection(flown: Plan, mission: Mission) -> Plan:
    """Return the plan, or refuse it if a flight has no camera, aircraft or POD that is given or recorded.

    A disc needs a POD, unless the mission itself names the paper's drone, which sees all. The plan then records that.
    """
    flights = []
    for flight, place in zip(flown.flights, flown.owners.tolist(), strict=True):
        drone = flight.resource
        if _is_known(drone):
            flights.append(flight)
        elif is_ideal(mission.value_for("aircraft", place)):
            flights.append(replace(flight, resource=replace(drone, pod=1.0)))
        else:
            raise InputError(_advice(drone), "pod" if drone.camera is None else "camera")
    return replace(flown, flights=tuple(flights))


def warn_of_assumed_altitude(flown: Plan, feedback: Feedback) -> None:
    """Say at what height lines count that were only drawn. A log or a mission without heights is refused earlier."""
    drawn = [each for each in flown.flights if each.sight is None and not (each.is_recorded or each.has_own_heights)]
    if drones := [
        each.resource for each in drawn if "altitude_m" in each.resource.assumed and not each.resource.is_on_foot
    ]:
        feedback.warn(
            f"The line of drone {drones[0].name} records no altitude, so it counts as flown {drones[0].altitude_m:g} m "
            "above the ground. If it was not, give the altitude."
        )


def _is_known(drone: Resource) -> bool:
    if drone.pod is not None or drone.sweep_width_m is not None:
        return True
    return drone.camera is not None and not {"camera", "aircraft"} <= drone.assumed


def _advice(drone: Resource) -> str:
    if drone.camera is None:
        return (
            f"It is not known how well the ground was seen: drone {drone.name} has a plain disc, which would clear "
            "all ground in view, even under trees. Give the camera that was used, a POD or a sweep width."
        )
    return (
        f"It is not known how well the ground was seen: the paths of drone {drone.name} record no camera, aircraft or "
        "POD. Give the camera or the aircraft that was used, a POD or a sweep width."
    )

"""What a log tells the pilots of a plan's aircraft."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..landscape.landscape import Landscape
from ..values.aircraft import find_preset
from ..values.feedback import Feedback
from .conflicts import conflicts_of, warn_of_conflicts
from .drone import Drone, Flight
from .plan import Plan
from .radio import report_radio
from .returning import Return, returns_of

UNNOTICED_S = 3.0
WAY_HOME_CROSSES = "From parts of its route, the straight way home"
LEVEL_GROUND = "There is no elevation, so the times are for level ground. Over hills, a sortie takes longer."
ASSUMPTIONS = (
    "Times are for still air, by a model that was checked against ArduCopter's simulator and never against a real "
    "aircraft. Only the reserve stands for wind and cold."
)


def report_aircraft(plan: Plan, landscape: Landscape, feedback: Feedback) -> None:
    """For a plan that has just been made. Nothing is said of one without aircraft."""
    if not plan.has_aircraft:
        return
    report_clock(plan, landscape, feedback)
    for name, flights in plan.by_drone.items():
        times = "; ".join(
            f"from minute {each.start_s / 60:,.1f} for {each.duration_s / 60:,.1f} min" for each in flights
        )
        feedback.info(f"Drone {name} flies {times}.")
    report_returns(plan, returns_of(plan, landscape, feedback), feedback)
    report_radio(plan, landscape, feedback)
    warn_of_conflicts(conflicts_of(plan, landscape, feedback.part(1, 1)), plan, "Move the drawn lines apart.", feedback)


def report_clock(plan: Plan, landscape: Landscape, feedback: Feedback) -> None:
    """The figures and the assumptions that the aircraft's times rest on."""
    timed = [flight for flight in plan.flights if flight.drone.aircraft is not None and not flight.is_recorded]
    if not timed:
        return
    for line in dict.fromkeys(describe_aircraft(flight.drone) for flight in timed):
        feedback.info(line)
    feedback.info(ASSUMPTIONS)
    if landscape.terrain is None and not all(flight.has_own_heights for flight in timed):
        feedback.warn(LEVEL_GROUND)


def describe_aircraft(drone: Drone) -> str:
    corners = "stopping at each waypoint" if drone.corners == "stop" else "flying through its corners"
    text = f"{drone.aircraft}: {drone.climb_mps:g} m/s up and {drone.descent_mps:g} down, {corners}."
    if math.isinf(drone.battery_s):
        return f"{text} Its battery's time is not known, and is not checked."
    text += f" A sortie may last {drone.battery_s / 60:,.1f} min, which is the battery less the reserve."
    if (preset := find_preset(str(drone.aircraft))) and preset.battery_min:
        text += f" The preset's battery of {preset.battery_min:g} min is a new one's ({preset.source})."
    return text


def overrun(flight: Flight) -> str | None:
    """The figures of an aircraft's flight that outlasts its battery, as the end of a sentence."""
    if flight.duration_s <= flight.drone.budget_s + UNNOTICED_S:
        return None
    return (
        f"takes {flight.duration_s / 60:,.1f} minutes from take-off to landing, and the battery less the reserve "
        f"lasts {flight.drone.budget_s / 60:,.1f}"
    )


def warn_of_batteries(plan: Plan, feedback: Feedback) -> None:
    for flight, number in zip(plan.flights, plan.sortie_numbers, strict=True):
        if flight.drone.aircraft is not None and not flight.is_recorded and (figures := overrun(flight)):
            feedback.warn(f"Sortie {number} of drone {flight.drone.name} outlasts its battery: it {figures}.")


def report_returns(plan: Plan, returns: Sequence[Return], feedback: Feedback) -> None:
    """For each drone: what to set on it, and what its straight way home runs into."""
    for owner, (name, flights) in enumerate(plan.by_drone.items()):
        own = [each for each, its_owner in zip(returns, plan.owners, strict=True) if its_owner == owner]
        return_m = math.ceil(max(each.return_m for each in own))
        limit_m = max(each.height_limit_m for each in own)
        allowed_m = flights[0].drone.max_height_m or math.inf
        feedback.info(
            f"Drone {name}: set its return height to {return_m:,} m, and its height limit to at least "
            f"{limit_m if return_m > allowed_m else min(limit_m, allowed_m):,.0f} m. Both count from take-off."
        )
        if return_m > allowed_m:
            feedback.warn(
                f"The return height of drone {name}, {return_m:,} m, is above the height limit of {allowed_m:g} m. At "
                "the limit, its straight way home may meet the ground or another drone."
            )
        if any(each.crosses_zone for each in own):
            feedback.warn(
                f"{WAY_HOME_CROSSES} of drone {name} crosses a no-fly zone. The autopilot takes that way on a lost "
                "link or a low battery."
            )

"""Tell the pilots of a plan's aircraft what they need to know."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..landscape.landscape import Landscape
from ..values.aircraft import find_preset
from ..values.feedback import Feedback
from .plan import Plan
from .radio import report_radio
from .resource import Resource
from .returning import Return, briefings_of, returns_of
from .rules import check
from .violations import warn_of

WAY_HOME_CROSSES = "From parts of its route, the straight way home"
LEVEL_GROUND = "There is no elevation, so the times are for level ground. Over hills, a sortie takes longer."
ASSUMPTIONS = (
    "Times are for still air, by a model that was checked against ArduCopter's simulator and never against a real "
    "aircraft. Only the reserve stands for wind and cold."
)


def report_aircraft(plan: Plan, landscape: Landscape, feedback: Feedback) -> None:
    """Tell the times, settings and broken rules of a new plan. Nothing is said of one without aircraft."""
    aircraft = plan.of_aircraft()
    if not aircraft.flights:
        return
    report_clock(aircraft, landscape, feedback)
    for name, flights in aircraft.by_drone.items():
        times = "; ".join(
            f"from minute {each.start_s / 60:,.1f} for {each.duration_s / 60:,.1f} min" for each in flights
        )
        feedback.info(f"Drone {name} flies {times}.")
    report_returns(aircraft, returns_of(aircraft, landscape, feedback), feedback)
    report_radio(aircraft, landscape, feedback)
    warn_of(check(plan, landscape), feedback)


def report_clock(plan: Plan, landscape: Landscape, feedback: Feedback) -> None:
    """Tell the figures and the assumptions that the aircraft's times rest on."""
    timed = [flight for flight in plan.of_aircraft().flights if not flight.is_recorded]
    if not timed:
        return
    for line in dict.fromkeys(describe_aircraft(flight.resource) for flight in timed):
        feedback.info(line)
    feedback.info(ASSUMPTIONS)
    if landscape.terrain is None and not all(flight.has_own_heights for flight in timed):
        feedback.warn(LEVEL_GROUND)


def describe_aircraft(drone: Resource) -> str:
    """Return a line for a log with an aircraft's rates and its battery."""
    corners = "stopping at each waypoint" if drone.corners == "stop" else "flying through its corners"
    text = f"{drone.aircraft}: {drone.climb_mps:g} m/s up and {drone.descent_mps:g} down, {corners}."
    if math.isinf(drone.battery_s):
        return f"{text} Its battery's time is not known."
    text += f" A sortie may last {drone.battery_s / 60:,.1f} min, which is the battery less the reserve."
    if (preset := find_preset(str(drone.aircraft))) and preset.battery_min:
        text += f" The preset's battery of {preset.battery_min:g} min is a new one's ({preset.source})."
    return text


def report_returns(plan: Plan, returns: Sequence[Return], feedback: Feedback) -> None:
    """Say what to set on each drone, and warn if its straight way home crosses a zone."""
    briefings = briefings_of(plan, returns)
    flying = [index for index, drone in enumerate(plan.drones) if not drone.is_on_foot]
    for name, briefing in {briefings[index].drone: briefings[index] for index in flying}.items():
        feedback.info(
            f"Drone {name}: set its return height to {briefing.return_height_m:,} m, and its height limit to at least "
            f"{briefing.height_limit_m:,.0f} m. Both count from take-off."
        )
    for name in dict.fromkeys(briefings[index].drone for index in flying if returns[index].crosses_zone):
        feedback.warn(
            f"{WAY_HOME_CROSSES} of drone {name} crosses a no-fly zone. The autopilot takes that way on a lost link "
            "or a low battery."
        )

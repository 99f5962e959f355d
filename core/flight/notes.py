"""Tell the user what a result is for, where a budget and a battery differ, and what the pilots need to know."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..landscape.landscape import Landscape
from ..values.aircraft import IDEAL, find_preset
from ..values.cameras import DOG, FOOT
from ..values.clock_times import clock_text, describe_moment
from ..values.feedback import Feedback
from ..values.parameters.drone import LIMITS
from ..values.vocabulary import DRONE
from .mission import Mission
from .plan import Plan
from .radio import report_radio
from .resource import Flight, Resource
from .returning import ReturnHeights, briefings_of, returns_of
from .rules import check
from .violations import warn_of

_MOST_KINDS = 5

_ALL_OF_IT = 0.97

WAY_HOME_CROSSES = "From parts of its route, the straight way home"
LEVEL_GROUND = (
    "There is no elevation, so the times are for level ground at sea level. Over hills a sortie takes longer, and in "
    "thin air its battery lasts less."
)
CLOCK_MODEL = (
    "a model that was checked against ArduCopter's simulator and never against a real aircraft. Only the reserve "
    "stands for gusts and cold."
)
ASSUMPTIONS = "Times are for {wind}, by " + CLOCK_MODEL


def aircraft_names(drones: Iterable[Resource]) -> str:
    """Return the name of each kind of aircraft, once."""
    return "; ".join(dict.fromkeys(drone.aircraft_name for drone in drones))


def camera_names(drones: Iterable[Resource]) -> str | None:
    """Return the name of each kind of camera, once, or None if all see a disc."""
    return "; ".join(dict.fromkeys(drone.camera.name for drone in drones if drone.camera is not None)) or None


def describe_count(team: Sequence[Resource]) -> str:
    """Return words such as “2 drones and 1 team on foot”."""
    words = {DRONE: ("drone", "drones"), FOOT: ("team on foot", "teams on foot"), DOG: ("dog", "dogs")}
    counts = [(sum(each.kind == kind for each in team), *own) for kind, own in words.items()]
    listed = [f"{count} {one if count == 1 else several}" for count, one, several in counts if count]
    return " and ".join(filter(None, [", ".join(listed[:-1]), *listed[-1:]]))


def describe_basis(drones: Iterable[Resource], model: str | None) -> str:
    """Return a line for a log, such as “For: M3T with the camera M3T-thermal, on the model empirical”."""
    kinds = list(dict.fromkeys(drone.description for drone in drones))
    listed = "; ".join(kinds[:_MOST_KINDS]) + ("; and others" if len(kinds) > _MOST_KINDS else "")
    return f"For: {listed}, on {f'the model {model}' if model else 'a map that records no model'}"


def describe_resource(resource: Resource) -> str:
    """Return a line with the main settings and the limits that count for one of a team's rows."""
    sorties = "1 sortie" if resource.sorties == 1 else f"{resource.sorties} sorties"
    if resource.is_on_foot:
        facts = ["on foot", f"at {resource.speed_mps:g} m/s", f"for {sorties} of {resource.budget_s / 3600:.3g} hours"]
    else:
        facts = [resource.description, f"at {resource.altitude_m:g} m and {resource.speed_mps:g} m/s", f"for {sorties}"]
        limits = {name: getattr(resource, name) for name in ("ceiling_m", *LIMITS)}
        facts += [f"{name} = {value:g}" for name, value in limits.items() if value is not None]
    return f"{resource.name}: {', '.join(facts)}, from {resource.launch or 'the IPP'}."


def to_plan_for(mission: Mission, feedback: Feedback, drawn_for: Iterable[str] = ()) -> Mission:
    """Return a team without those on the ground who get assignments, and say so.

    Beside drones, a planner gives a line only to those whose row has a distance, or whom a line is `drawn_for`.
    """
    if mission.team is None:
        return mission
    planned = mission.of_drones([*drawn_for, *(row["name"] for row in mission.team if "budget_m" in row)])
    kept = {row["name"] for row in planned.team or ()}
    if others := [row["name"] for row in mission.team if row["name"] not in kept]:
        feedback.info(f"Not planned for here: {', '.join(others)}. Assign teams (qsarenv assign) gives them ground.")
    return planned


def report_budget(mission: Mission, flights: Sequence[Flight], feedback: Feedback) -> None:
    """Point out a given distance that the battery cuts short, or that leaves much of it unused.

    `flights` are those that were planned, if there are any yet.
    """
    by_distance: dict[float, list[int]] = {}
    for index in range(mission.drones):
        if (budget_m := mission.value_for("budget_m", index)) is not None:
            by_distance.setdefault(budget_m, []).append(index)
    for budget_m, indices in by_distance.items():
        names = {mission.name_of(index) for index in indices}
        own_flights = [flight for flight in flights if flight.resource.name in names]
        _report_distance(budget_m, mission.part(indices), own_flights, feedback)


def _report_distance(budget_m: float, mission: Mission, flights: Sequence[Flight], feedback: Feedback) -> None:
    """Compare one distance with the batteries of the drones that are given it."""
    drones = [Resource.of(mission, index) for index in mission.distinct_indices]
    batteries_m = [mission.usable_s(index) * drone.speed_mps for index, drone in enumerate(drones)]
    if math.isinf(min(batteries_m)):
        return

    emptied_m = [each.length_m for each in flights if each.spent_s >= _ALL_OF_IT * each.resource.battery_s]
    reach_m = min(batteries_m + emptied_m)
    if reach_m < _ALL_OF_IT * budget_m:
        advice = f"choose the aircraft {IDEAL}, which has no battery" if drones[0].aircraft else "give no battery"
        feedback.warn(
            f"The battery ends a sortie after at most {reach_m / 1000:,.1f} km, before the budget of "
            f"{budget_m / 1000:g} km. To fly the whole distance, {advice}."
        )
    elif budget_m < max(batteries_m) and not emptied_m:
        feedback.info(
            f"The budget ends each sortie at {budget_m / 1000:g} km, though a battery may last for up to "
            f"{max(batteries_m) / 1000:,.1f} km. Give no budget to fly all of the battery."
        )


def report_aircraft(plan: Plan, landscape: Landscape, feedback: Feedback, checks_rules: bool = True) -> None:
    """Tell the broken rules of a new plan's aircraft. Their times and settings are details, which export tells."""
    aircraft = plan.of_aircraft()
    new = replace(aircraft, flights=tuple(each for each in aircraft.flights if not each.has_begun))
    if not new.flights:
        return
    report_clock(new, landscape, feedback)
    for name, flights in new.by_drone.items():
        if times := [_describe_times(each) for each in flights if each.length_m]:
            feedback.detail(f"Drone {name} flies {'; '.join(times)}.")
    report_returns(aircraft, returns_of(aircraft, landscape, feedback), feedback.as_details())
    report_radio(new, landscape, feedback)
    if checks_rules:
        warn_of(check(plan, landscape), feedback)


def _describe_times(flight: Flight) -> str:
    if flight.take_off is None or flight.landing is None:
        return f"from minute {flight.start_s / 60:,.1f} for {flight.duration_s / 60:,.1f} min"
    return f"from {clock_text(flight.take_off)} to {clock_text(flight.landing)}"


def describe_day(plan: Plan) -> list[str]:
    """Return a line for a log with a plan's start, its end and the sunset, or no line if it has no start."""
    if plan.start is None or plan.end is None:
        return []
    return [f"From {describe_moment(plan.start)} to {clock_text(plan.end)}. {plan.describe_sun()}."]


def _timed_flights(plan: Plan) -> list[Flight]:
    """Return the flights whose times come from the model of an aircraft."""
    return [flight for flight in plan.of_aircraft().flights if not flight.is_recorded]


def describe_timed_aircraft(plan: Plan) -> list[str]:
    """Return the figures that the times rest on, with a line for each kind of aircraft that the model timed."""
    return list(dict.fromkeys(describe_aircraft(flight.resource) for flight in _timed_flights(plan)))


def report_clock(plan: Plan, landscape: Landscape, feedback: Feedback) -> None:
    """Tell the figures and the assumptions that the aircraft's times rest on."""
    timed = _timed_flights(plan)
    if not timed:
        return
    for line in (*describe_timed_aircraft(plan), ASSUMPTIONS.format(wind=plan.describe_wind())):
        feedback.assume(f"flight times by a model, in {plan.describe_wind()}", line)
    if landscape.terrain is None and not all(flight.has_own_heights for flight in timed):
        feedback.warn(LEVEL_GROUND)
    _report_climbs([flight for flight in timed if not flight.has_own_heights], landscape, feedback)


def _report_climbs(flights: Sequence[Flight], landscape: Landscape, feedback: Feedback) -> None:
    """Tell how high the drones go that leave their altitude, which their lines do not show."""
    highest_m: dict[str, float] = {}
    for flight in flights:
        xyz, drone = flight.as_flown(landscape), flight.resource
        above_ground_m = xyz[:, 2] + landscape.take_off_m(xyz[0, :2]) - landscape.ground_at(xyz[:, :2])
        top_m = np.fmax.reduce(above_ground_m)
        if top_m > drone.altitude_m + drone.clock.height_stray_m:
            highest_m[drone.name] = max(highest_m.get(drone.name, 0), top_m)
    if highest_m:
        climbs = ", ".join(f"drone {name} to {top_m:,.0f} m" for name, top_m in list(highest_m.items())[:_MOST_KINDS])
        more = ", and others" if len(highest_m) > _MOST_KINDS else ""
        feedback.info(f"Over hazards and steep slopes, the waypoints climb: {climbs} above the ground{more}.")


def describe_aircraft(drone: Resource) -> str:
    """Return a line for a log with an aircraft's rates and its battery."""
    corners = "stopping at each waypoint" if drone.corners == "stop" else "flying through its corners"
    text = f"{drone.aircraft}: {drone.climb_mps:g} m/s up and {drone.descent_mps:g} down, {corners}."
    if math.isinf(drone.battery_s):
        return f"{text} Its battery's time is not known."
    whole_min = (drone.battery_s + drone.reserve_s) / 60
    text += (
        f" Its battery lasts {whole_min:,.1f} min in a hover at sea level, of which {drone.reserve_percent:g}% is kept."
    )
    if (preset := find_preset(str(drone.aircraft))) and math.isclose(preset.battery_min or 0, whole_min):
        text += f" That is the preset's time ({preset.source})."
    return text


def report_returns(plan: Plan, returns: Sequence[ReturnHeights], feedback: Feedback) -> None:
    """Say what to set on each drone, and warn if its straight way home crosses a zone."""
    briefings = briefings_of(plan, returns)
    flying = [index for index, each in enumerate(plan.flights) if not (each.resource.is_on_foot or each.has_begun)]
    for name, briefing in {briefings[index].drone: briefings[index] for index in flying}.items():
        feedback.info(
            f"Drone {name}: set its return height to {briefing.return_height_m:,} m, and its height limit to at least "
            f"{briefing.height_limit_m:,.0f} m. Both count from take-off."
        )
    crossing = [index for index in flying if returns[index].crosses_zone]
    for name in dict.fromkeys(briefings[index].drone for index in crossing):
        feedback.warn(
            f"{WAY_HOME_CROSSES} of drone {name} crosses a no-fly zone. The autopilot takes that way on a low "
            "battery, or when the pilot calls it home."
        )

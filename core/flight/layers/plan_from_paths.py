"""Jobs take a plan or a layer of lines alike, and a plan is held to the same rules as its layer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...landscape.landscape import Landscape
from ...values.errors import InputError
from ...values.feedback import Feedback
from ..crediting import with_areas
from ..daylight import check_zones
from ..mission import Mission
from ..plan import Plan, elevation_name, with_hazards_of
from ..resolving import not_given
from ..resource import Flight, Resource
from ..schedule import staggered, take_off_in_turn
from .flown_once import with_sorties_once
from .plan_from_layer import Paths, launches_of_team, plan_from_layer, take_off_s, warn_of_batteries
from .plan_to_layer import drone_layer
from .recorded_drones import drones_of_plan
from .repeats import NothingNewError


def plan_from_paths(
    paths: Paths | Plan,
    landscape: Landscape,
    mission: Mission,
    feedback: Feedback,
    *,
    drone_field: str | None = None,
    usual: Mission | None = None,
    searched: Sequence[Plan] | None = None,
    clears_ground: bool = False,
) -> Plan:
    """Return lines or a plan as a plan over this ground, with what the mission gives in place of their own settings.

    The keywords are those of `plan_from_layer`. A plan goes by way of its layer only if it is in another coordinate
    system, or where logs have to be read anew or compared with those that were `searched`.
    """
    if isinstance(paths, Plan):
        plan = _plan_again(paths, landscape, mission, feedback, drone_field, searched, clears_ground)
    else:
        plan = plan_from_layer(paths, landscape, mission, feedback, drone_field, usual, searched, clears_ground)
    return plan if searched is None else with_sorties_once(plan, searched, clears_ground, feedback)


def _plan_again(
    paths: Plan,
    landscape: Landscape,
    mission: Mission,
    feedback: Feedback,
    drone_field: str | None,
    searched: Sequence[Plan] | None,
    clears_ground: bool,
) -> Plan:
    """Return a plan as `plan_from_layer` would read its layer."""
    if not paths.flights:
        raise InputError("The plan has no lines. Draw or plan at least one.")
    if drone_field not in (None, "", "drone"):
        raise InputError(f"A plan knows its drones, and has no field “{drone_field}”. Leave it out.", "drone_field")
    if clears_ground and paths.unfit_to_clear is not None:
        raise InputError(str(paths.unfit_to_clear), paths.unfit_to_clear.parameter)

    may_repeat = bool(searched) and any(each.is_log for plan in (paths, *(searched or ())) for each in plan.flights)
    if paths.crs == landscape.grid.crs and not may_repeat:
        if not any(map(_is_from_file, paths.flights)):
            return _overruled(paths, landscape, mission, feedback)
        if paths.is_timed_over(landscape) and mission == Mission(horizon_s=mission.horizon_s):
            return paths

    layer = drone_layer(paths)
    plan = plan_from_layer(layer, landscape, mission, feedback, "drone", None, searched, clears_ground)
    features = zip(layer["drone"], layer["sortie"], strict=True)
    drones = [paths.by_drone[name][sortie - 1].resource for name, sortie in features]
    plan = _with_assumptions_of([drones[flight.row] for flight in plan.flights], plan, mission)
    return replace(plan, unfit_to_clear=paths.unfit_to_clear)


def plan_with_areas(
    read: Callable[[], Plan] | None,
    areas: Sequence[Flight],
    landscape: Landscape,
    searched: Sequence[Plan],
    feedback: Feedback,
) -> Plan:
    """Return the plan that `read` gives, with the flights of assignments. Those may be all that is new, or given."""
    plan = Plan.of_routes([], [], landscape)
    try:
        plan = plan if read is None else read()
    except NothingNewError:
        if not areas:
            raise
        feedback.info("The paths are part of an earlier search of this map, and count once.")
    if not (plan.flights or areas):
        raise InputError("There is nothing to count. Give paths, or at least one assignment.")
    return with_areas(plan, areas, searched, feedback)


def _is_from_file(flight: Flight) -> bool:
    """Return whether a flight has the times, heights or angles of a log or a mission file, or an assignment's area."""
    return flight.is_recorded or flight.has_own_heights or flight.sight is not None or flight.area is not None


def _overruled(plan: Plan, landscape: Landscape, mission: Mission, feedback: Feedback) -> Plan:
    """Return the plan with the mission's names and settings. Only a flight whose time may change is timed again."""
    drones = drones_of_plan(plan, mission, feedback)
    launches = {
        new.name: plan.launch_of(old.name)
        for old, new in zip(plan.drones, drones, strict=True)
        if old.is_aircraft or old.name in plan.launches
    }
    zones = plan.all_zones.binding(drones, plan.starts, landscape.terrain)
    is_same_ground = plan.is_timed_over(landscape) and zones == plan.zones
    bridged = landscape.with_voids_bridged()

    by_drone: dict[str, list[Flight]] = {}
    for flight, drone in zip(plan.flights, drones, strict=True):
        earlier = by_drone.setdefault(drone.name, [])
        start_s = flight.start_s if flight.has_begun else take_off_s(earlier, drone, flight.start_s)
        if is_same_ground and drone.clock == flight.resource.clock:
            timed = replace(flight, resource=drone).starting_at(start_s)
        else:
            timed = drone.fly(flight.as_planned.xy, bridged, start_s, zones)
            timed = timed.with_state_of(flight)
        earlier.append(replace(timed, row=flight.row, earliest_s=start_s))
    warn_of_batteries(mission, by_drone, feedback)

    flights = [flight for each in by_drone.values() for flight in each]
    check_zones(flights)
    overruled = replace(
        plan,
        flights=tuple(flights) if take_off_in_turn(flights) else staggered(flights),
        zones=zones,
        launches=launches | launches_of_team(mission, by_drone, plan.crs),
        elevation=elevation_name(landscape) or plan.elevation,
        hazards=with_hazards_of(landscape, plan.hazards),
        terrain=landscape.terrain,
    )
    return _with_assumptions_of(plan.drones, overruled, mission)


def _with_assumptions_of(earlier: Sequence[Resource], plan: Plan, mission: Mission) -> Plan:
    """Return the plan in which what was only assumed of each flight's `earlier` drone is still so, unless given."""
    if not any(drone.assumed for drone in earlier):
        return plan
    given = mission.given_to(plan.by_drone)
    flights = []
    for flight, old in zip(plan.flights, earlier, strict=True):
        drone = flight.resource
        assumed = drone.assumed | (old.assumed & not_given(given[drone.name]))
        flights.append(replace(flight, resource=replace(drone, assumed=assumed)))
    return replace(plan, flights=tuple(flights))

"""Split a team's planning problem into one for each resource, inside its own area and its own limits."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial

import numpy as np
import shapely

from ..flight.airspace import GUARD_M, Airspace
from ..flight.plan import Plan
from ..flight.reach import clear_of_flights, with_known_ground, within_reach
from ..flight.resource import Resource
from ..flight.rules import check
from ..geo.arrays import Bools, Floats
from ..geo.shapes import mitred
from ..probability.scenario import Scenario
from ..values.errors import InputError
from ..values.parameters.drone import LIMITS
from .partition import Claim, OwnArea, own_areas
from .problem import PlanningProblem

_BEYOND_M = 300  # how far beyond the area and the launch points a drone may go around something
_MOST_TARGETS = 4_000
_COVERED_SHARE = 0.7  # of the length that a battery would last for, straight and level
_NOTABLE_SHARE = 0.005
_LARGE_SHARE = 0.4
_SMALL_SHARE = 0.25  # of an equal share


def split_by_resource(problem: PlanningProblem) -> list[PlanningProblem | None]:
    """Return a problem for each resource, or None for one that can reach no ground of its own.

    Aircraft keep their separation, and to ground of known height.
    """
    world = world_of(problem)
    space = world if problem.airspace.free is None else world.intersection(problem.airspace.free)
    aircraft = [each for each in problem.team if each.is_aircraft]
    claims = _claims(problem, _without_voids(problem, space) if aircraft else space)
    if len(claims) == 1:
        areas = [OwnArea(free=claims[0].reachable(world), ground=world)]
    else:
        targets = _targets(problem, claims)
        separation_m = max((each.separation_m for each in aircraft), default=0)
        key = (world, targets.tobytes(), separation_m, *((c.prefix.tobytes(), c.free, c.range_m) for c in claims))
        areas = problem.known(key, partial(own_areas, claims, targets, world, separation_m))
        _warn_of_small_shares(problem, areas, targets)
    problems = [_alone(problem, index, area) for index, area in enumerate(areas)]
    if not any(problems) and len(claims) > 1:
        raise InputError(
            "What the drones can reach of the search area is too small to share, with a gap between them. Plan for "
            "one drone, or for a larger area.",
            "drones",
        )
    if not any(problems):
        raise _out_of_reach()
    _report_limits(problem, claims, space)
    return problems


def world_of(problem: PlanningProblem) -> shapely.Geometry:
    """Return a box around all the ground that the drones may need."""
    shapes = [problem.scenario.search_area, shapely.multipoints(np.concatenate(problem.prefixes))]
    box = shapely.GeometryCollection(shapes).envelope
    zones = problem.airspace.zones
    if zones is not None:
        parts = shapely.get_parts(zones)
        box = shapely.GeometryCollection([box, *parts[shapely.intersects(parts, box)]]).envelope
    return mitred(box, _BEYOND_M + 2 * max(each.no_fly_margin_m for each in problem.team))


def _without_voids(problem: PlanningProblem, space: shapely.Geometry) -> shapely.Geometry:
    """Return the part of `space` whose height is known, and warn of any search area that is lost by that."""
    known = with_known_ground(space, problem.prefixes, problem.scored_on.landscape.terrain)
    if known is not space and (area_m2 := problem.area.intersection(space).difference(known).area) > 1:
        problem.feedback.warn(
            f"The elevation has no height for about {area_m2 / 1e6:,.2g} km² of the search area, so the drones keep "
            "away from that. Add a raster that covers it, or download the elevation."
        )
    return known


def _claims(problem: PlanningProblem, space: shapely.Geometry) -> list[Claim]:
    """Return each resource's claim on the part of `space` that is within its limits."""
    feedback, landscape = problem.feedback.without_repeats(), problem.scored_on.landscape
    claims = []
    for drone, prefix in zip(problem.team, problem.prefixes, strict=True):
        if drone.is_aircraft and drone.max_height_m is not None and landscape.terrain is None:
            feedback.warn("The map has no elevation, so the height limit is kept only if the ground is level.")
        key = (space, prefix[0].tobytes(), replace(drone, name="", launch=None))
        reach = problem.known(
            key, partial(within_reach, space, prefix[0], drone, landscape, problem.airspace.all_zones)
        )
        free = clear_of_flights(reach, drone, prefix[0], problem.in_the_air)
        claim = Claim(prefix=prefix, free=free, range_m=drone.range_m)
        if len(prefix) > 1 and not claim.free.covers(shapely.LineString(prefix)):
            _check_drawn_line(problem, drone, prefix)
            claim = replace(claim, free=claim.free.union(claim.given))
        claims.append(claim)
    return claims


def _check_drawn_line(problem: PlanningProblem, drone: Resource, xy: Floats) -> None:
    """Refuse a line to fly first that leaves the ground in reach, if it breaks one of the rules that bound that."""
    landscape, airspace = problem.scored_on.landscape, problem.airspace
    there_and_back = np.concatenate([xy, xy[-2::-1]])
    plan = Plan.of_routes([drone], [[there_and_back]], landscape, airspace.zones, airspace.all_zones)
    for violation in check(plan, landscape):
        if violation.rule not in ("battery", "aircraft", "elevation"):
            raise InputError(f"The line of drone {drone.name} {violation.summary}. Move it.", "after")


def _targets(problem: PlanningProblem, claims: list[Claim]) -> Floats:
    """Return points spread evenly over the best ground in reach, as much of it as the team can search."""
    scenario = problem.scenario
    cells = np.flatnonzero(scenario.probability)
    centres = scenario.grid.centres(cells)
    way_m = np.full(len(cells), np.inf)
    for claim in {(claim.prefix[0].tobytes(), id(claim.free)): claim for claim in claims}.values():
        is_open = _cells_in_reach(problem, claim)
        way_m[is_open] = np.minimum(way_m, np.hypot(*(centres - claim.prefix[0]).T))[is_open]

    # Far ground is worth less, by the share of a sortie that the way there, and any way back, takes.
    gain = scenario.probability.take(cells) * np.maximum(1 - way_m / problem.reach_m, 0)
    if any(each.camera is not None for each in problem.team) and (gaps := problem.scored_on.landscape.gaps) is not None:
        gain *= gaps.take(problem.scored_on.grid.cells_at(centres))
    searched_m2 = _COVERED_SHARE * sum(claim.range_m for claim in claims) * problem.spacing_m
    best = np.argsort(-gain)[: math.ceil(searched_m2 / scenario.grid.cell_area_m2)]
    best = best[gain[best] > 0]
    if not len(best):
        raise _out_of_reach()
    return np.asarray(centres[best[:: len(best) // _MOST_TARGETS + 1]])


def _cells_in_reach(problem: PlanningProblem, claim: Claim) -> Bools:
    """Return for each cell that holds probability whether a drone can get to its centre."""
    scenario = problem.scenario

    def work_out() -> Bools:
        return _holds(claim.reachable(claim.free), scenario.grid.centres(np.flatnonzero(scenario.probability)))

    return problem.known((scenario.grid, scenario.search_area, claim.prefix.tobytes(), claim.free), work_out)


def _alone(problem: PlanningProblem, index: int, own: OwnArea) -> PlanningProblem | None:
    """Return the problem of one resource in its own area, or None if that holds no probability.

    It is credited only with its own ground, so that two do not both go for the strip between them.
    """
    whole = problem.scenario
    airspace = problem.known(
        (own, whole.search_area, problem.airspace.area), partial(_own_airspace, problem, index, own)
    )
    if airspace is None:
        return None
    scenario = _within(whole, own.ground)
    scored_on = scenario if problem.scored_on is whole else _within(problem.scored_on, own.ground)
    return replace(problem.alone(index), scenario=scenario, scored_on=scored_on, airspace=airspace)


def _own_airspace(problem: PlanningProblem, index: int, own: OwnArea) -> Airspace | None:
    """Return the airspace of one resource in its own area, or None if that holds no probability."""
    whole = problem.scenario
    allowed = whole.search_area.envelope.buffer(1) if problem.airspace.area is None else problem.airspace.area
    area = mitred(allowed.intersection(own.free).intersection(own.ground), -GUARD_M)
    if not _holds(area, whole.grid.centres(np.flatnonzero(whole.probability))).any():
        return None
    launches = problem.airspace.launches[index : index + 1]
    return replace(problem.airspace, launches=launches, free=own.free, area=area, is_own_area=True)


def _within(scenario: Scenario, ground: shapely.Geometry) -> Scenario:
    boundary = ground if scenario.boundary is None else ground.intersection(scenario.boundary).buffer(0)
    part = replace(scenario, boundary=boundary).trimmed()
    vars(part)["share_left"] = scenario.share_left  # it takes long to work out, and the boundary has no say in it
    return part


def _holds(shape: shapely.Geometry, xy: Floats) -> Bools:
    shapely.prepare(shape)
    return np.asarray(shapely.contains_xy(shape, *xy.T))


def _out_of_reach() -> InputError:
    return InputError(
        "No drone can reach the search area on its battery, in sight and within its limits. Launch nearer or higher, "
        "or raise the range or the height limit. With a relay, the radio link can be ignored.",
        "launch",
    )


def _warn_of_small_shares(problem: PlanningProblem, areas: list[OwnArea], targets: Floats) -> None:
    shares = [_holds(area.free.intersection(area.ground), targets).mean() * len(areas) for area in areas]
    if poor := [drone.name for drone, share in zip(problem.team, shares, strict=True) if share < _SMALL_SHARE]:
        problem.feedback.warn(
            f"Keeping the drones apart leaves little of the best ground to drone {', '.join(poor)}. Launch from "
            "another place, or fly fewer drones with more sorties."
        )


def _report_limits(problem: PlanningProblem, claims: list[Claim], space: shapely.Geometry) -> None:
    """Tell how much of the probability lies beyond the drones' limits. It is a warning if the user set any."""
    if problem.in_the_air or all(claim.free == space for claim in claims):
        return
    scenario = problem.scenario
    cells = np.flatnonzero(scenario.probability)
    centres = scenario.grid.centres(cells)
    in_reach = np.any([_cells_in_reach(problem, claim) for claim in claims], axis=0)
    shut = scenario.probability.take(cells[problem.airspace.searches(centres) & ~in_reach]).sum() / scenario.total
    if shut <= _NOTABLE_SHARE:
        return
    text = f"{shut:.1%} of the search area's probability lies"
    if any(getattr(each, name) is not None for each in problem.team for name in LIMITS):
        problem.feedback.warn(f"{text} beyond the range or the height limit, or is out of reach otherwise.")
    else:
        advice = " Another launch point may reach more." if shut > _LARGE_SHARE else ""
        problem.feedback.info(f"{text} out of reach: too far, out of sight, at a hazard or behind a zone.{advice}")

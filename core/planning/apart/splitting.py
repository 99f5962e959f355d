"""A team's planning problem as one for each aircraft, inside its own area and its own limits."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import shapely

from ...flight.airspace import GUARD_M, Airspace
from ...flight.reach import with_known_ground, within_reach
from ...geo.arrays import Bools, Floats
from ...probability.scenario import Scenario
from ...values.errors import InputError
from ..problem import PlanningProblem
from .own_areas import Claim, OwnArea, own_areas

_BEYOND_M = 300  # how far beyond the area and the launch points a drone may go around something
_MOST_TARGETS = 4_000
_COVERED_SHARE = 0.7  # of the length that a battery would last for, straight and level
_NOTABLE_SHARE = 0.005
_SMALL_SHARE = 0.25  # of an equal share


def one_for_each(problem: PlanningProblem) -> list[PlanningProblem | None]:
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
        areas = own_areas(claims, targets, world, max((each.separation_m for each in aircraft), default=0))
        _warn_of_small_shares(problem, areas, targets)
    problems = [_alone(problem, place, area) for place, area in enumerate(areas)]
    if not any(problems) and len(claims) > 1:
        raise InputError(
            "What the drones can reach of the search area is too small to share, with a gap between them. Plan for "
            "one drone, or for a larger area.",
            "drones",
        )
    if not any(problems):
        raise _out_of_reach()
    _warn_of_limits(problem, claims)
    return problems


def world_of(problem: PlanningProblem) -> shapely.Geometry:
    """A box around all that the drones may need."""
    shapes = [problem.scenario.search_area, shapely.multipoints(np.concatenate(problem.begun))]
    box = shapely.GeometryCollection(shapes).envelope
    zones = problem.airspace.zones
    if zones is not None:
        parts = shapely.get_parts(zones)
        box = shapely.GeometryCollection([box, *parts[shapely.intersects(parts, box)]]).envelope
    return box.buffer(_BEYOND_M + 2 * max(each.no_fly_margin_m for each in problem.team), join_style="mitre")


def _without_voids(problem: PlanningProblem, space: shapely.Geometry) -> shapely.Geometry:
    known = with_known_ground(space, problem.begun, problem.scored_on.landscape.terrain)
    if known is not space and (area_m2 := problem.area.intersection(space).difference(known).area) > 1:
        problem.feedback.warn(
            f"The elevation has no height for about {area_m2 / 1e6:,.2g} km² of the search area, so the drones keep "
            "away from that. Add a raster that covers it, or download the elevation."
        )
    return known


def _claims(problem: PlanningProblem, space: shapely.Geometry) -> list[Claim]:
    feedback = problem.feedback.without_repeats()
    by_limits: dict[object, shapely.Geometry] = {}
    claims = []
    for drone, begun in zip(problem.team, problem.begun, strict=True):
        key = (begun[0].tobytes(), drone.max_range_m, drone.max_height_m, drone.max_height_m and drone.altitude_m)
        if key not in by_limits:
            by_limits[key] = within_reach(space, begun[0], drone, problem.scored_on.landscape.terrain, feedback)
        if len(begun) > 1 and not by_limits[key].covers(shapely.LineString(begun)):
            raise InputError(f"The line of drone {drone.name} breaks the height limit or the range. Move it.", "after")
        claims.append(Claim(begun=begun, free=by_limits[key], range_m=drone.range_m))
    return claims


def _targets(problem: PlanningProblem, claims: list[Claim]) -> Floats:
    """Points spread evenly over the best ground in reach, as much of it as the team can search."""
    scenario = problem.scenario
    cells = np.flatnonzero(scenario.probability)
    centres = scenario.grid.centres(cells)
    way_m = np.full(len(cells), np.inf)
    for claim in {(claim.begun[0].tobytes(), id(claim.free)): claim for claim in claims}.values():
        is_open = _holds(claim.reachable(claim.free), centres)
        way_m[is_open] = np.minimum(way_m, np.hypot(*(centres - claim.begun[0]).T))[is_open]

    # Far ground is worth less, by the share of a sortie that the way there, and any way back, takes.
    worth = scenario.probability.take(cells) * np.maximum(1 - way_m / problem.reach_m, 0)
    if any(each.camera is not None for each in problem.team) and (gaps := problem.scored_on.landscape.gaps) is not None:
        worth *= gaps.take(problem.scored_on.grid.cells_at(centres))
    searched_m2 = _COVERED_SHARE * sum(claim.range_m for claim in claims) * problem.spacing_m
    best = np.argsort(-worth)[: math.ceil(searched_m2 / scenario.grid.cell_area_m2)]
    best = best[worth[best] > 0]
    if not len(best):
        raise _out_of_reach()
    return np.asarray(centres[best[:: len(best) // _MOST_TARGETS + 1]])


def _alone(problem: PlanningProblem, place: int, own: OwnArea) -> PlanningProblem | None:
    """The drone is credited only with its own ground, so that two do not both go for the strip between them."""
    whole = problem.scenario
    allowed = whole.search_area.envelope.buffer(1) if problem.airspace.area is None else problem.airspace.area
    area = allowed.intersection(own.free).intersection(own.ground).buffer(-GUARD_M, join_style="mitre")
    airspace = Airspace(
        launches=problem.airspace.launches[place : place + 1],
        free=own.free,
        area=area,
        zones=problem.airspace.zones,
        all_zones=problem.airspace.all_zones,
        is_own_area=True,
    )
    if not _holds(area, whole.grid.centres(np.flatnonzero(whole.probability))).any():
        return None
    return replace(
        problem.alone(place),
        scenario=_within(whole, own.ground),
        scored_on=_within(problem.scored_on, own.ground),
        airspace=airspace,
    )


def _within(scenario: Scenario, ground: shapely.Geometry) -> Scenario:
    boundary = ground if scenario.boundary is None else ground.intersection(scenario.boundary).buffer(0)
    return replace(scenario, boundary=boundary).trimmed()


def _holds(shape: shapely.Geometry, xy: Floats) -> Bools:
    shapely.prepare(shape)
    return np.asarray(shapely.contains_xy(shape, *xy.T))


def _out_of_reach() -> InputError:
    return InputError(
        "No drone can reach the search area on its battery and within its limits. Launch nearer or higher, or raise "
        "the range or the height limit.",
        "launch",
    )


def _warn_of_small_shares(problem: PlanningProblem, areas: list[OwnArea], targets: Floats) -> None:
    shares = [_holds(area.free.intersection(area.ground), targets).mean() * len(areas) for area in areas]
    if poor := [drone.name for drone, share in zip(problem.team, shares, strict=True) if share < _SMALL_SHARE]:
        problem.feedback.warn(
            f"Keeping the drones apart leaves little of the best ground to drone {', '.join(poor)}. Launch from "
            "another place, or fly fewer drones with more sorties."
        )


def _warn_of_limits(problem: PlanningProblem, claims: list[Claim]) -> None:
    if all(each.max_height_m is None and each.max_range_m is None for each in problem.team):
        return
    scenario = problem.scenario
    cells = np.flatnonzero(scenario.probability)
    centres = scenario.grid.centres(cells)
    in_reach = _holds(shapely.union_all([claim.reachable(claim.free) for claim in claims]), centres)
    shut = scenario.probability.take(cells[problem.airspace.searches(centres) & ~in_reach]).sum() / scenario.total
    if shut > _NOTABLE_SHARE:
        problem.feedback.warn(f"{shut:.1%} of the search area's probability lies beyond the range or the height limit.")

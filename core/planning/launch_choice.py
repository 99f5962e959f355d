"""Choose the launch points that a mission leaves open: the best ones for "auto", and one beside an unfit IPP."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import shapely

from ..flight.airspace import launch_points, scene_of
from ..flight.clocks import STRAY_M
from ..flight.mission import Mission
from ..flight.resource import Resource, team_of
from ..flight.zone_layers import GivenZones, as_zones
from ..flight.zones import NoFlyZones
from ..geo.arrays import Floats
from ..geo.projection import to_position
from ..geo.shapes import Polygons, as_polygon
from ..probability.scenario import Scenario
from ..values.errors import InputError, blaming
from ..values.feedback import SILENT, Feedback
from ..values.position import is_auto
from .launch_estimates import LaunchEstimator, Start, kind_of
from .launch_sites import APART_M, LaunchGround, different_places
from .light import team_to_plan_for

_PLACES_TO_TRY = 40
_MOST_PADS = 6
_WORTH_A_MOVE = 0.005  # of what one drone finds, so that a team does not split up for nothing


def team_to_estimate(mission: Mission) -> tuple[Resource, ...]:
    """Return a mission's team. An altitude that is still to be chosen is the usual one, under the drone's limits."""
    team = team_of(mission)
    if not mission.auto_altitude:
        return team
    highest_m = [
        min(each.clearance.ceiling_m - each.clock.height_stray_m, each.clearance.max_height_m / 2) for each in team
    ]
    return tuple(
        replace(each, altitude_m=min(each.altitude_m, most_m)) if "altitude_m" in each.assumed else each
        for each, most_m in zip(team, highest_m, strict=True)
    )


def with_chosen_launches(
    scenario: Scenario,
    mission: Mission,
    no_fly: GivenZones,
    within: Polygons,
    feedback: Feedback,
    starts: Mapping[int, Floats] | None = None,
) -> Mission:
    """Return the mission with a position for each launch point "auto", and for an IPP at which a hazard stands.

    The drones at the indices of `starts` take off there, whatever the mission says.
    """
    starts = starts or {}
    team = team_to_estimate(mission)
    to_choose = [index for index, each in enumerate(team) if is_auto(each.launch)]
    at_ipp = [index for index, each in enumerate(team) if each.launch is None and each.is_aircraft]
    at_ipp = [index for index in at_ipp if index not in starts]
    ipp = np.array([scenario.ipp_xy])
    must_move = LaunchGround(scenario, [team[index] for index in at_ipp], NoFlyZones()).at_hazard(ipp)[0]
    if not to_choose and not must_move:
        return mission

    launches = launch_points(scenario, team)
    launches[list(starts)] = np.reshape(list(starts.values()), (-1, 2))
    # The planner reads the zones and the polygon again, and then gives their warnings.
    with blaming("no_fly"):
        ground = LaunchGround(scenario, team, as_zones(no_fly, scenario.crs, scene_of(scenario, launches), SILENT))
    with blaming("within"):
        area = None if within is None else as_polygon(within, scenario.crs, SILENT)

    changed = list(to_choose)
    to_choose = [index for index in to_choose if index not in starts]
    if must_move:
        others = [index for index, each in enumerate(team) if each.is_aircraft and index not in at_ipp + to_choose]
        launches[at_ipp] = _beside_ipp(ground, launches[others], feedback)
        changed += at_ipp
    if to_choose:
        launches = _with_best_sites(ground, launches, to_choose, area)
        _report(scenario, team, launches, to_choose, feedback)

    positions = [to_position(x, y, scenario.crs) for x, y in launches]
    if mission.team is None:
        return replace(mission, launch=positions[0] if len(set(positions)) == 1 else tuple(positions))
    rows = [{**row, "launch": positions[index]} if index in changed else row for index, row in enumerate(mission.team)]
    return replace(mission, team=rows, launch=None if all("launch" in row for row in rows) else mission.launch)


def _least_apart_m(team: Sequence[Resource]) -> float:
    """Return how far apart two launch points must be for the drones to keep their separation."""
    return max(each.separation_m for each in team) + 2 * STRAY_M + 1


def _beside_ipp(ground: LaunchGround, others: Floats, feedback: Feedback) -> Floats:
    """Return the nearest spot to the IPP that is fit to take off from, and say so. Without one, return the IPP."""
    ipp = np.array(ground.scenario.ipp_xy)
    found = ground.nearest_fit(ipp, others, _least_apart_m(ground.team))
    if found is None:
        return ipp
    spot, is_open = found
    feedback.warn(
        f"A wire or another hazard is too near the IPP to take off, so the launch point is {math.dist(spot, ipp):,.0f} "
        f"m from it, at {to_position(spot[0], spot[1], ground.scenario.crs)}."
        f"{'' if is_open else ' The map shows no open and level ground nearby.'} Go there, or give another."
    )
    return spot


def _with_best_sites(
    ground: LaunchGround, launches: Floats, to_choose: Sequence[int], within: shapely.Geometry | None
) -> Floats:
    """Return the launch points, with the best sites at some indices. Teams on foot start with the first such drone."""
    team = team_to_plan_for(ground.team, launches, ground.scenario.landscape)
    searching = [index for index in to_choose if index in team]
    if not searching:
        return launches
    drones = [index for index in searching if not team[index].is_on_foot]
    moving = drones or searching
    staying = [index for index, each in team.items() if index not in to_choose and each.is_on_foot != bool(drones)]

    ipp = np.array([ground.scenario.ipp_xy])
    sites = np.concatenate([ipp[ground.faults(ipp) == ""], ground.along_roads()])
    if not len(sites):
        raise InputError(
            "No launch point can be chosen: the map has no road or track on open, level ground that is clear of "
            f"hazards and zones, and the IPP is {ground.faults(ipp)[0]}. Give a launch point.",
            "launch",
        )
    kinds = [kind_of(team[index]) for index in moving + staying]
    estimator = LaunchEstimator(ground.scenario, kinds, np.concatenate([sites, launches]), ground.zones, within)
    apart_m = max(APART_M, _least_apart_m(ground.team))
    fixed = launches[staying]
    is_apart = (np.linalg.norm(sites[:, np.newaxis] - fixed, axis=2) > apart_m).all(axis=1)
    is_apart &= (estimator.regions(sites)[:, np.newaxis] == estimator.regions(fixed)).all(axis=1)
    sites = sites[is_apart]
    best = different_places(sites, estimator.from_each(kinds[: len(moving)], sites), apart_m)
    places = sites[best[:_PLACES_TO_TRY]]
    if len(places):
        regions = estimator.regions(places)
        places = places[regions == regions[0]]
    options = [(x, y) for x, y in np.concatenate([places, np.unique(fixed, axis=0)]).tolist()]
    if not options:
        raise InputError(
            "No launch point can be chosen: from no site along the roads does the team reach the search area, in "
            "sight and within its limits. Give a launch point, or raise the limits.",
            "launch",
        )

    checked: set[tuple[Resource, Start]] = set()
    is_corrected = True
    while is_corrected:
        starts = _best_starts(estimator, kinds, options, [(x, y) for x, y in fixed.tolist()])
        new = Counter(pair for pair in zip(kinds[: len(moving)], starts, strict=False) if pair not in checked)
        corrections = [estimator.correct([kind] * count, start) for (kind, start), count in new.items()]
        is_corrected = any(corrections)
        checked.update(new)
    launches = launches.copy()
    launches[list(to_choose)] = starts[0]
    launches[moving] = starts[: len(moving)]
    return launches


def _best_starts(
    estimator: LaunchEstimator, kinds: Sequence[Resource], options: Sequence[Start], fixed: Sequence[Start]
) -> list[Start]:
    """Return a start for each drone, of which the last are `fixed`.

    The others begin at the best one of the options, or half each at the best two. Then each in turn moves to wherever
    the team finds most.
    """
    moving = len(kinds) - len(fixed)

    def merit(starts: Sequence[Start]) -> float:
        return estimator.from_own(kinds, starts) * (1 - _WORTH_A_MOVE / len(kinds)) ** len(set(starts))

    half = moving // 2
    pairs = combinations_with_replacement(options, 2) if half else zip(options, options, strict=True)
    starts = max(([one] * (moving - half) + [other] * half + list(fixed) for one, other in pairs), key=merit)
    for index in reversed(range(moving)):
        is_full = len(set(starts[:moving])) >= _MOST_PADS
        tried = dict.fromkeys([starts[index], *(starts if is_full else options)])
        starts = max(([*starts[:index], option, *starts[index + 1 :]] for option in tried), key=merit)
    return starts


def _report(
    scenario: Scenario, team: Sequence[Resource], launches: Floats, chosen: Sequence[int], feedback: Feedback
) -> None:
    """Tell which sites were chosen, and for whom."""
    names: dict[Start, list[str]] = {}
    for index in chosen:
        names.setdefault((launches[index, 0], launches[index, 1]), []).append(team[index].name)
    for site, own in names.items():
        away_m = math.dist(site, scenario.ipp_xy)
        place = f"on a road or track {away_m:,.0f} m from the IPP" if away_m else "the IPP"
        feedback.info(f"Launch point chosen for drone {', '.join(own)}: {to_position(*site, scenario.crs)}, {place}.")

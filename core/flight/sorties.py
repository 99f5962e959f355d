"""Making any route flyable: inside the area, around the zones, and in sorties that keep the budget."""

from __future__ import annotations

import math

import numpy as np
import shapely

from ..geo.arrays import Floats, distances_along, simple_parts
from ..geo.lines import stretch
from .airspace import Airspace
from .budget import Budget

_SAME_M = 1e-6
_RUNS_AHEAD = 6


def keep_inside(route: Floats, airspace: Airspace) -> Floats:
    """The route's parts in the area, in their order, joined by the shortest ways. It may come out empty."""
    if airspace.area is None or len(route) < 2:
        return route[airspace.searches(route)]
    shapely.prepare(airspace.area)
    whole = airspace.inside.allows(route[:-1], route[1:])
    if whole.all():
        return route
    legs = shapely.linestrings(np.stack([route[:-1], route[1:]], axis=1))
    pieces: list[Floats] = []
    for index in np.flatnonzero(whole | shapely.intersects(airspace.area, legs)):
        if whole[index]:
            pieces.append(route[index : index + 2])
            continue
        parts, _ = simple_parts(np.array([legs[index].intersection(airspace.area)]))
        ends = [shapely.get_coordinates(part)[[0, -1]] for part in parts if part.length > _SAME_M]
        ends = [pair[np.argsort(np.hypot(*(pair - route[index]).T))] for pair in ends]
        pieces += sorted(ends, key=lambda pair: math.dist(pair[0], route[index]))
    return joined(_to_and_fro(pieces) if airspace.is_own_area else pieces, airspace)


def _to_and_fro(pieces: list[Floats]) -> list[Floats]:
    """The unbroken runs of the pieces, roughly in their order, each entered at its nearer end.

    A drone's own area cuts a pattern's rings into arcs that all run one way.
    """
    grouped: list[list[Floats]] = []
    for piece in pieces:
        if grouped and math.dist(grouped[-1][-1][-1], piece[0]) <= _SAME_M:
            grouped[-1].append(piece[1:])
        else:
            grouped.append([piece])
    waiting = dict(enumerate(map(np.concatenate, grouped)))

    runs = [waiting.pop(0)] if waiting else []
    while waiting:
        earliest = next(iter(waiting))
        places = [place for place in range(earliest, earliest + _RUNS_AHEAD) if place in waiting]
        choices = [(place, run) for place in places for run in (waiting[place], waiting[place][::-1])]
        place, run = min(choices, key=lambda choice: math.dist(runs[-1][-1], choice[1][0]))
        runs.append(run)
        del waiting[place]
    return runs


def joined(pieces: list[Floats], airspace: Airspace) -> Floats:
    """The pieces as one route, with the shortest way across each gap."""
    vertices = [piece[:1] for piece in pieces[:1]] or [np.zeros((0, 2))]
    for piece in pieces:
        if math.dist(vertices[-1][-1], piece[0]) > _SAME_M:
            vertices.append(airspace.way(vertices[-1][-1], piece[0])[1:])
        if len(piece) > 1:
            vertices.append(piece[1:])
    return np.concatenate(vertices)


def sorties_along(route: Floats, begun: Floats, budget: Budget, airspace: Airspace) -> list[Floats]:
    """As much of the route as the drone's sorties can fly. The first starts with `begun`, from the launch point."""
    last_way_home = airspace.way if budget.resource.return_to_launch else None
    sorties: list[Floats] = []
    while len(route) and len(sorties) < budget.resource.sorties:
        start = begun[:1] if sorties else begun
        whole = joined([start, route], airspace)
        along_m = distances_along(whole)

        # A drone that will fly again must come back for its battery, unless this sortie finishes the route.
        flies_again = not last_way_home and len(sorties) + 1 < budget.resource.sorties and budget.spare_m(whole) < 0
        sortie, flown_m = budget.within(whole, airspace.way if flies_again else last_way_home)

        reaches_route = flown_m > along_m[-1] - distances_along(route)[-1]
        if reaches_route or not sorties:
            sorties.append(sortie)
        if flown_m >= along_m[-1] or not (reaches_route or len(start) > 1):
            break
        if reaches_route:
            route = stretch(whole, along_m, flown_m, along_m[-1])
    return sorties or [budget.within(begun, last_way_home)[0]]

"""Making any route flyable: inside the area, around the zones, and in sorties that keep the budget."""

from __future__ import annotations

import math

import numpy as np
import shapely

from ..geo.arrays import Floats, distances_along, simple_parts
from ..geo.lines import stretch
from .airspace import Airspace
from .mission import Mission

# Coordinates in the millions round by nanometres at each vertex; this keeps the sum inside the budget.
_BUDGET_MARGIN_M = 1e-6
_SAME_M = 1e-6
_BISECTIONS = 24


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
    return joined(pieces, airspace)


def joined(pieces: list[Floats], airspace: Airspace) -> Floats:
    """The pieces as one route, with the shortest way across each gap."""
    vertices = [piece[:1] for piece in pieces[:1]] or [np.zeros((0, 2))]
    for piece in pieces:
        if math.dist(vertices[-1][-1], piece[0]) > _SAME_M:
            vertices.append(airspace.way(vertices[-1][-1], piece[0])[1:])
        vertices += [piece[1:]] * (len(piece) > 1)
    return np.concatenate(vertices)


def sorties_along(route: Floats, begun: Floats, mission: Mission, airspace: Airspace) -> list[Floats]:
    """As much of the route as the sorties can fly. The first starts with `begun`, whose first vertex is the launch."""
    sorties: list[Floats] = []
    while len(route) and len(sorties) < mission.sorties:
        start = begun[:1] if sorties else begun
        whole = joined([start, route], airspace)
        along_m = distances_along(whole)
        # A drone that will fly again must come back for its battery, unless this sortie finishes the route.
        again = len(sorties) + 1 < mission.sorties and along_m[-1] > mission.budget_m - _BUDGET_MARGIN_M
        sortie, flown_m = within_budget(whole, mission.budget_m, airspace, mission.return_to_launch or again)
        advances = flown_m > along_m[-1] - distances_along(route)[-1]
        if advances or not sorties:
            sorties.append(sortie)
        if flown_m >= along_m[-1] or not (advances or len(start) > 1):
            break
        route = stretch(whole, along_m, flown_m, along_m[-1]) if advances else route
    return sorties or [within_budget(begun, mission.budget_m, airspace, mission.return_to_launch)[0]]


def within_budget(path: Floats, budget_m: float, airspace: Airspace, comes_home: bool) -> tuple[Floats, float]:
    """The longest start of `path` that keeps the budget, with the way home if asked; and how far along it got."""
    path = path if len(path) > 1 else path[[0, 0]]
    along_m, budget_m = distances_along(path), max(budget_m - _BUDGET_MARGIN_M, 0)

    def flown(up_to_m: float) -> Floats:
        part = path if up_to_m >= along_m[-1] else stretch(path, along_m, 0, up_to_m)
        return (
            np.concatenate([part, airspace.way(path[0], part[-1])[-2::-1]])
            if comes_home and (part[-1] != path[0]).any()
            else part
        )

    low_m, high_m = 0.0, min(budget_m, float(along_m[-1]))
    if not comes_home or distances_along(flown(high_m))[-1] <= budget_m:
        return flown(high_m), high_m
    for _ in range(_BISECTIONS):
        middle_m = (low_m + high_m) / 2
        low_m, high_m = (middle_m, high_m) if distances_along(flown(middle_m))[-1] <= budget_m else (low_m, middle_m)
    return flown(low_m), low_m

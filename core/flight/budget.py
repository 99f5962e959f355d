"""The one budget rule: a sortie, with its way home if it has to return, fits in its drone's budget."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..geo.arrays import Floats, distances_along
from ..geo.lines import stretch
from .drone import Drone, Flight

Way = Callable[[Floats, Floats], Floats]
"""Gives the vertices of the way between two points, both included."""

_MARGIN_M = 1e-6  # coordinates in the millions round by nanometres at each vertex; this keeps the sum inside
_BISECTIONS = 24
_UNNOTICED_M = 0.01


def straight(origin: Floats, target: Floats) -> Floats:
    return np.array([origin, target])


def spare_m(route: Floats, drone: Drone) -> float:
    """How much farther the drone could fly after the route. Below 0, the route is over the budget."""
    return drone.budget_m - _MARGIN_M - float(distances_along(route)[-1])


def with_way_home(route: Floats, way_home: Way | None) -> Floats:
    """The route, and then the way back to its start if there is to be one."""
    if way_home is None or (route[-1] == route[0]).all():
        return route
    return np.concatenate([route, way_home(route[0], route[-1])[-2::-1]])


def within_budget(route: Floats, drone: Drone, way_home: Way | None) -> tuple[Floats, float]:
    """The longest start of `route` that keeps the budget, with any way home; and how far along the route it gets."""
    if len(route) == 1:
        route = route[[0, 0]]
    along_m = distances_along(route)

    def sortie(reach_m: float) -> Floats:
        part = route if reach_m >= along_m[-1] else stretch(route, along_m, 0, reach_m)
        return with_way_home(part, way_home)

    short_m = 0.0
    long_m = min(max(drone.budget_m - _MARGIN_M, 0), float(along_m[-1]))
    if way_home is None or spare_m(sortie(long_m), drone) >= 0:
        return sortie(long_m), long_m
    for _ in range(_BISECTIONS):
        middle_m = (short_m + long_m) / 2
        if spare_m(sortie(middle_m), drone) >= 0:
            short_m = middle_m
        else:
            long_m = middle_m
    return sortie(short_m), short_m


def beyond_budget(route: Floats, drone: Drone, way_home: Way | None) -> Floats:
    """The end of a route that the budget does not cover. It may be empty."""
    along_m = distances_along(route)
    if spare_m(with_way_home(route, way_home), drone) > -_UNNOTICED_M:
        return route[:0]
    return stretch(route, along_m, within_budget(route, drone, way_home)[1], along_m[-1])


def with_budgets(flights: Sequence[Flight], budget_m: float, sorties: int) -> list[Drone]:
    """For each of a drone's flights, the drone with what is left to it of `sorties` budgets."""
    left_m = budget_m * sorties
    drones = []
    for flight in flights:
        drones.append(replace(flight.drone, budget_m=min(budget_m, left_m)))
        left_m -= flight.length_m
    return drones

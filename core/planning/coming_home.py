"""Shorten the sorties of a team until the autopilot's way home fits the battery from every point.

That way depends on the return heights, which all sorties decide together, so no planner can know it beforehand. It
may use half of the reserve, and so rarely binds.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ..flight.budget import Budget
from ..flight.resource import has_aircraft
from ..flight.returning import returns_of
from ..values.feedback import SILENT
from .problem import PlanningProblem, Routes

_MOST_ROUNDS = 12
_SPARE_S = 5.0


def with_battery_for_ways_home(team: PlanningProblem, alone: Mapping[int, PlanningProblem], routes: Routes) -> Routes:
    """Return the routes without the ends of those from which a way home would outlast the battery.

    Each comes home sooner through its drone's own area, which is that of the problem at its index in `alone`.
    """
    if not has_aircraft(team.team):
        return routes
    routes = [list(sorties) for sorties in routes]
    landscape = team.scored_on.landscape
    order = [drone.name for drone in (*team.team, *(each.resource for each in team.in_the_air))]
    for _ in range(_MOST_ROUNDS):
        plan = team.plan_of(routes)
        together = sorted((*team.in_the_air, *plan.flights), key=lambda each: order.index(each.resource.name))
        returns = dict(
            zip(together, returns_of(replace(plan, flights=tuple(together)), landscape, SILENT), strict=True)
        )
        sorties = zip(
            plan.flights, plan.owners, plan.sortie_numbers, map(returns.__getitem__, plan.flights), strict=True
        )
        too_long = [sortie for sortie in sorties if sortie[-1].overrun_s > 0]
        if not too_long:
            break
        for flight, index, number, home in too_long:
            drone = replace(flight.resource, battery_s=flight.spent_s - home.overrun_s - _SPARE_S)
            way_home = alone.get(index, team).airspace.way
            routes[index][number - 1], _ = Budget(drone, landscape, plan.zones).within(flight.xy, way_home)
    return routes

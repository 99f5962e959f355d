"""Plan what is left of a search that has begun, around the sorties that are in the air.

1. `Situation.of` settles which sorties are kept, and what each drone has left.
2. Areas that the user has asked for get their patterns, and then the planner gets the other batteries.
3. Each of those plans is made on a clock that starts at the present, where the sorties before it hold their air and
   their turns. Its sorties then join those on the plan's own clock.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..flight.airspace import constrain
from ..flight.mission import Mission, PlannerSettings
from ..flight.plan import Plan
from ..flight.resource import Flight, Resource, check_plannable
from ..geo.arrays import Floats
from ..probability.scenario import Scenario
from ..sensing.sweeps import sensor_of
from ..values.clock_times import later
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.planners import Planner
from ..values.sortie_states import UNDER_WAY
from .light import problem_in_the_light, report_light_left, with_grounded
from .planning import area_to_plan_in, team_routes
from .problem import PlanningProblem, Trails
from .situation import Situation, with_start

NEARLY_ALL = 0.9
"""An area counts as covered once this share of it is in view. Tracks keep inside it, and leave some of its rim."""
_MOST_TRIED_ALONE = 6
_WORTH_A_SORTIE = 0.1  # of an area


@dataclass(frozen=True, kw_only=True, eq=False)
class Replanner:
    """A replanner adds sorties to a situation, on a map that allows for the kept ones, and after those `added`."""

    scenario: Scenario
    situation: Situation
    mission: Mission
    settings: PlannerSettings
    seed: int
    added: tuple[Flight, ...] = ()

    @property
    def team(self) -> list[Resource]:
        """Return the drones that have batteries left, each with as many sorties."""
        return [
            replace(drone, sorties=left)
            for drone in self.situation.team
            if (left := drone.sorties - sum(each.resource.name == drone.name for each in self.added)) > 0
        ]

    def after(self, flights: Sequence[Flight]) -> Replanner:
        """Return the replanner that has added these sorties too."""
        return replace(self, added=(*self.added, *flights))

    def rest(self, planner: Planner, within: shapely.Geometry | None, feedback: Feedback) -> list[Flight]:
        """Return sorties for all batteries that are left."""
        return self._sorties(self.team, planner, within, feedback) if self.team else []

    def over_area(self, area: shapely.Geometry, pattern: str, names: Sequence[str], feedback: Feedback) -> list[Flight]:
        """Return the sorties that fly a pattern over an area, which the drones of these `names` share.

        Without any, it goes to the first drone to be ready that can cover it. If none can, all may share it.
        """
        ready_s = self._ready_s()
        team = sorted(self.team, key=lambda each: ready_s.get(each.name, 0))
        if spent := [name for name in names if all(each.name != name for each in team)]:
            raise InputError(f"Drone {spent[0]} can fly no more. Choose another, or give it batteries.", "drones")
        if not team:
            raise InputError("No drone has a battery left for the area. Give more batteries.", "batteries")
        if names:
            return self._sorties([each for each in team if each.name in names], pattern, area, feedback)

        tried: list[tuple[float, list[Flight], list[str]]] = []
        errors = []
        for drones in [[each] for each in team[:_MOST_TRIED_ALONE]] + ([team] if len(team) > 1 else []):
            warnings: list[str] = []
            try:
                flights = self._sorties(drones, pattern, area, replace(feedback, warn=warnings.append))
            except InputError as error:
                errors.append(error)
                continue
            tried.append((1 - unseen_part(area, flights).area / area.area, flights, warnings))
            if tried[-1][0] >= NEARLY_ALL:
                break
        if not tried:
            raise errors[0]
        _, flights, warnings = max(tried, key=lambda each: round(each[0] / _WORTH_A_SORTIE) - len(each[1]))
        for text in warnings:
            feedback.warn(text)
        return flights

    def plan(self) -> Plan:
        """Return the plan of the kept sorties and the added ones. A drone that has none stays in it, on the ground."""
        situation = self.situation
        flights: list[Flight] = []
        launches: dict[str, Floats] = {}
        for name, launch in situation.launches.items():
            own = [each for each in (*situation.kept, *self.added) if each.resource.name == name]
            if not own and name in situation.plan.by_drone:
                drone = situation.plan.by_drone[name][-1].resource
                own = [drone.fly(np.array([launch, launch]), self.scenario.landscape)]
            flights += own
            launches |= {name: own[-1].xy[0]} if own else {}
        plan = replace(situation.plan, flights=tuple(flights), launches=launches)
        return plan.with_zones_over(self.scenario.landscape)

    def explained(self, error: InputError) -> str:
        """Return an error's message, with a further cause if it is about the ground in reach."""
        if error.parameter in ("launch", "drones") and any(each.state == UNDER_WAY for each in self.situation.kept):
            return f"{error} Sorties in the air may bar the way, until they are marked as flown."
        return str(error)

    def _held(self) -> list[Flight]:
        """Return the sorties that still need their air, on the clock that starts now. An overdue one lands now."""
        now_s = self.situation.now_s
        held = [each for each in (*self.situation.kept, *self.added) if not (each.is_over or each.resource.is_on_foot)]
        return [each.with_state(UNDER_WAY).starting_at(max(each.start_s - now_s, -each.duration_s)) for each in held]

    def _ready_s(self) -> dict[str, float]:
        """Return the seconds from now until each drone that has flown can take off again."""
        now_s = self.situation.now_s
        landings_s = [(each.resource.name, each.end_s - now_s) for each in self.situation.kept if each.length_m]
        landings_s += [(each.resource.name, each.end_s) for each in self._held()]
        return {
            drone.name: max([0, *(end_s + drone.turnaround_s for name, end_s in landings_s if name == drone.name)])
            for drone in self.situation.team
        }

    def _sorties(
        self, team: Sequence[Resource], planner: Planner, within: shapely.Geometry | None, feedback: Feedback
    ) -> list[Flight]:
        """Return the team's new sorties on the plan's clock."""
        now_s, start = self.situation.now_s, self.situation.start
        from_now = tuple(replace(drone, start=start and later(start, now_s)) for drone in team)
        problem = self._problem(from_now, planner, within, feedback)
        lit = problem_in_the_light(problem)
        plan = problem.plan_of(with_grounded(team_routes(lit, planner, None), lit, problem))
        report_light_left(plan, problem.team, lit.team, feedback)
        return [with_start(each, start).starting_at(each.start_s + now_s) for each in plan.flights if each.length_m]

    def _problem(
        self, team: tuple[Resource, ...], planner: Planner, within: shapely.Geometry | None, feedback: Feedback
    ) -> PlanningProblem:
        """Return the problem of a team whose start is now."""
        check_plannable(team)
        for drone in team:
            drone.check_ceiling(self.scenario.landscape)
        rows = [{"name": drone.name} for drone in team]
        aircraft = None if team[0].is_aircraft else team[0].aircraft_name
        mission = Mission(team=rows, aircraft=aircraft, overlap=self.mission.overlap, horizon_s=self.mission.horizon_s)
        scenario = area_to_plan_in(self.scenario, planner, mission, has_polygon=within is not None)
        launches = {index: self.situation.launches[drone.name] for index, drone in enumerate(team)}
        zones = self.situation.plan.all_zones
        searched, airspace = constrain(scenario, team, zones if zones.zones else None, within, launches, feedback)
        return PlanningProblem(
            scenario=searched,
            scored_on=scenario,
            mission=mission,
            team=team,
            airspace=airspace,
            trails=Trails(scenario),
            prefixes=list(airspace.launches[:, np.newaxis]),
            settings=self.settings,
            seed=self.seed,
            feedback=feedback,
            teammates=self.added,
            in_the_air=tuple(self._held()),
            ready_s=self._ready_s(),
        )


def unseen_part(area: shapely.Geometry, flights: Sequence[Flight]) -> shapely.Geometry:
    """Return the part of an area that lies outside the flights' swaths, as these are over level ground."""
    swaths = [each.line.buffer(sensor_of(each.resource).swath_m / 2, quad_segs=2) for each in flights if each.length_m]
    return area.difference(shapely.union_all(swaths))

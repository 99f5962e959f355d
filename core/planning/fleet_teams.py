"""Set up the planning problem of each number of like drones, with the launch points and the altitude that they get."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..flight.airspace import constrain, launch_points, scene_of
from ..flight.daylight import light_left_s
from ..flight.mission import Mission, PlannerSettings
from ..flight.resource import check_plannable, team_of
from ..flight.zone_layers import GivenZones, as_zones
from ..geo.projection import to_position
from ..geo.shapes import Polygons, as_polygon
from ..probability.scenario import Scenario
from ..values.errors import InputError, blaming
from ..values.feedback import SILENT, Feedback
from ..values.position import Position, is_auto
from .altitudes import with_best_altitudes
from .fleet_estimates import SharedGround
from .launch_choice import team_to_estimate, with_chosen_launches
from .launch_estimates import LaunchEstimator, kind_of
from .light import team_to_plan_for
from .optimised.candidates import quiet
from .planning import area_to_plan_in
from .problem import PlanningProblem, Trails

Launches = Sequence[str | Position | None]


class Teams:
    """These are the teams of up to some `drones` and `sorties`, which all fly a mission's one kind of drone.

    The drones take the mission's launch points in turn. What is "auto" is chosen for half of the sorties.
    """

    def __init__(
        self,
        scenario: Scenario,
        mission: Mission,
        drones: int,
        sorties: int,
        no_fly: GivenZones,
        within: Polygons,
        feedback: Feedback,
    ) -> None:
        check_one_kind(mission)
        self._scenario = area_to_plan_in(scenario, "optimised", mission, has_polygon=within is not None)
        self._mission = replace(mission.alone(0), launch=None)
        self._sorties, self._usual_sorties = sorties, math.ceil(sorties / 2)
        self._no_fly, self._within = no_fly, within
        self._trails = Trails(self._scenario)
        self._feedback = feedback
        self._warnings = replace(feedback, info=SILENT.info).without_repeats()

        given = [each.launch for each in team_of(mission)]
        if scenario.ipp_is_assumed and None in given:
            feedback.warn(
                f"The raster records no IPP, so the drones start at its centre, {scenario.ipp}. Give the IPP."
            )
        self.launches = self._launches_of_each([given[index % len(given)] for index in range(drones)])
        if mission.auto_altitude:
            usual = self._problem(self.launches[(drones - 1) // 2], self._usual_sorties, quiet(feedback))
            altitude_m = with_best_altitudes(usual).lead.altitude_m
            self._mission = replace(self._mission, auto_altitude=False, altitude_m=altitude_m)

    def grounds(self) -> tuple[list[SharedGround], float]:
        """Return the shared ground of 1, 2 and more drones, and the seconds of light that they have.

        The list ends, with a warning, before the first number of drones that cannot be kept apart.
        """
        grounds: list[SharedGround] = []
        for launches in self.launches:
            self._feedback.progress(len(grounds) / len(self.launches))
            try:
                problem = self._problem(launches, self._sorties, quiet(self._feedback) if grounds else self._warnings)
                problem.lead.check_ceiling(self._scenario.landscape)
                if not grounds:
                    x, y = problem.airspace.launches[0]
                    light_s = light_left_s(problem.lead, to_position(x, y, self._scenario.crs))
                grounds.append(SharedGround.of(_by_day(problem)))
            except InputError as error:
                if not grounds or self._is_new_site(launches):
                    raise
                self._feedback.warn(f"Teams of {len(launches)} or more drones are left out. {error}")
                break
        return grounds, light_s

    def _is_new_site(self, launches: Launches) -> bool:
        """Return whether the last drone is the first at its launch point, which may then be at fault."""
        return launches[-1] not in launches[:-1]

    def _mission_from(self, launches: Launches, sorties: int) -> Mission:
        """Return the mission with a drone at each of some launch points."""
        row = {**self._mission.row_of(0), "sorties": sorties}
        return replace(self._mission, drones=len(launches), team=[{**row, "launch": launch} for launch in launches])

    def _problem(self, launches: Launches, sorties: int, feedback: Feedback) -> PlanningProblem:
        """Return the problem of a drone at each of some launch points. `feedback` hears of faults in the input."""
        mission = self._mission_from(launches, sorties)
        team = team_of(mission)
        searched, airspace = constrain(
            self._scenario, team, self._no_fly, self._within, {}, feedback, has_altitudes=not mission.auto_altitude
        )
        return PlanningProblem(
            scenario=searched,
            scored_on=self._scenario,
            mission=mission,
            team=team,
            airspace=airspace,
            trails=self._trails,
            prefixes=list(airspace.launches[:, np.newaxis]),
            settings=PlannerSettings(),
            seed=0,
            feedback=quiet(feedback),
        )

    def _chosen(self, launches: Launches) -> Launches:
        """Return some launch points as the planner settles them."""
        mission = self._mission_from(launches, self._usual_sorties)
        chosen = with_chosen_launches(self._scenario, mission, self._no_fly, self._within, self._warnings)
        return [each.launch for each in team_of(chosen)]

    def _launches_of_each(self, given: Launches) -> list[Launches]:
        """Return the launch points of 1, 2 and more drones.

        Choosing sites is slow. So the largest team chooses, and each smaller one does without the drone that is missed
        least, unless it finds more from the best site of a single drone.
        """
        largest = self._chosen(given)
        if len(given) == 1 or not all(map(is_auto, given)):
            return [largest[:count] for count in range(1, len(given) + 1)]
        [single] = self._chosen(given[:1])
        scenario, places = self._scenario, [single, *largest]
        team = team_to_estimate(self._mission_from(places, self._usual_sorties))
        sites = launch_points(scenario, team)
        start_at = {place: (x, y) for place, (x, y) in zip(places, sites.tolist(), strict=True)}
        with blaming("no_fly"):
            zones = as_zones(self._no_fly, scenario.crs, scene_of(scenario, sites), SILENT)
        area = None if self._within is None else as_polygon(self._within, scenario.crs, SILENT)
        kind = kind_of(team[0])
        estimator = LaunchEstimator(scenario, [kind], sites, zones, area)

        def found(launches: Launches) -> float:
            return estimator.from_own([kind] * len(launches), [start_at[launch] for launch in launches])

        each = [largest]
        spread = largest
        for count in range(len(given) - 1, 0, -1):
            spread = max(([*spread[:index], *spread[index + 1 :]] for index in range(len(spread))), key=found)
            each.append(max(spread, [single] * count, key=found) if count > 1 else [single])
        return each[::-1]


def check_one_kind(mission: Mission) -> None:
    """Refuse a team that is not all of one kind of drone, or that cannot be planned for."""
    team = team_of(mission)
    blamed = "aircraft" if mission.team is None else "team"
    if any(each.is_on_foot for each in team):
        raise InputError("A fleet is sized for drones. Leave out the teams on foot.", blamed)
    if len({replace(kind_of(each), sorties=1) for each in team}) > 1:
        raise InputError(
            "The drones differ, so a number of them does not say which fly. Give one kind of drone at a time.", blamed
        )
    check_plannable(team)


def _by_day(problem: PlanningProblem) -> PlanningProblem:
    """Return the problem with the sorties that its first drone can begin before dusk, and without the dark."""
    if not problem.lead.needs_light:
        return problem
    lit = team_to_plan_for(problem.team[:1], problem.airspace.launches[:1], problem.scored_on.landscape)[0]
    team = tuple(replace(lit, name=each.name, launch=each.launch, start=None) for each in problem.team)
    return replace(problem, team=team)

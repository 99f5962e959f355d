"""A planning problem holds all that a built-in planner is given, and cuts its routes into sorties that can be flown."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar, cast

import numpy as np
import shapely

from ..flight.airspace import Airspace, joined, start_inside
from ..flight.budget import Budget
from ..flight.clocks import Clock
from ..flight.mission import Mission, PlannerSettings
from ..flight.plan import Plan
from ..flight.resource import Flight, Resource, has_aircraft
from ..geo.arrays import Bools, Floats, Geometries, distances_along
from ..geo.lines import stretch
from ..geo.projection import reproject
from ..landscape.features import with_source_shapes
from ..landscape.hazards import SAME_PLACE_M
from ..probability.scenario import Scenario
from ..sensing.sweeps import sensor_of
from ..values.feedback import SILENT, Feedback
from .estimates import ExpectedGain, TimeEstimator

_CLASSES = ("linear", "road", "drainage")
_ENOUGH_RANGES = 1.5  # of a route: the order of the runs near its end depends on what follows
_RESERVE_FOR_WAYS_HOME = 0.35  # the rules allow half of it, and the rest is for the error of the estimate

_Known = TypeVar("_Known")

Routes = list[list[Floats]]
"""Routes hold, for each drone, the vertices of each of its sorties."""

KnownGround = dict[object, object]
"""Plans on one map and among the same zones share this, with the ground in reach and its division among the drones."""


@dataclass(frozen=True, eq=False)
class Trails:
    """A scenario's trails, roads and streams are read as lines when a planner first asks, and once for all drones.

    Power lines share the class of trails, so the lines that run under a wire of the hazards are left out.
    """

    scenario: Scenario
    classes: Sequence[str] = _CLASSES

    @property
    def has_features(self) -> bool:
        return self.scenario.features is not None

    @property
    def may_hold_wires(self) -> bool:
        """Return whether some lines are from OpenStreetMap's class of trails, with no hazards to tell the wires by."""
        features, hazards = self.scenario.features, self.scenario.landscape.hazards
        if features is None or "osm_id" not in features or (hazards is not None and hazards.is_known_anywhere):
            return False
        return bool(features["osm_id"][features["class"] == "linear"].notna().any())

    @cached_property
    def lines(self) -> Geometries:
        features = self.scenario.features
        if features is None or "class" not in features:
            return np.array([], dtype=object)
        corridors = reproject(features[features["class"].isin(self.classes)], self.scenario.crs)
        shapes = with_source_shapes(corridors, SILENT).geometry.to_numpy()
        lines = shapes[shapely.get_dimensions(shapes) == 1]
        return np.asarray(lines[~self._are_wires(lines)])

    def _are_wires(self, lines: Geometries) -> Bools:
        """Return whether most of each line's part in the search area lies under a wire."""
        is_wire = np.zeros(len(lines), bool)
        if (hazards := self.scenario.landscape.hazards) is None:
            return is_wire
        shapes = hazards.to_crs(self.scenario.crs).shapes.geometry.to_numpy()
        under_wires = shapely.union_all(
            shapely.buffer(shapes[shapely.get_dimensions(shapes) == 1], SAME_PLACE_M, quad_segs=1)
        )
        shapely.prepare(under_wires)
        near = shapely.intersects(under_wires, lines)
        parts = shapely.intersection(lines[near], self.scenario.search_area)
        is_wire[near] = shapely.length(shapely.intersection(parts, under_wires)) > shapely.length(parts) / 2
        return is_wire


@dataclass(frozen=True, kw_only=True)
class PlanningProblem:
    """A problem is what a built-in planner is given. A planner is only given a team that `moves_alike`.

    `scenario` is cut to the polygon to search within, and `scored_on` is the map before that cut. `prefixes` has the
    given start of each drone's first sortie: its launch point, or a line from there that the user drew. `teammates` are
    the flights of other resources that are planned already. The `team` has the settings that count, and the `mission`
    those that concern all of it. In a search that has begun, the team keeps clear of the flights `in_the_air`, and a
    drone is on the ground until its `ready_s`.
    """

    scenario: Scenario
    scored_on: Scenario
    mission: Mission
    team: tuple[Resource, ...]
    airspace: Airspace
    trails: Trails
    prefixes: list[Floats]
    settings: PlannerSettings
    seed: int
    feedback: Feedback
    teammates: tuple[Flight, ...] = ()
    known_ground: KnownGround = field(default_factory=dict)
    in_the_air: tuple[Flight, ...] = ()
    ready_s: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    @property
    def lead(self) -> Resource:
        """Return the first resource, which stands for all of a team that moves alike."""
        return self.team[0]

    @cached_property
    def clock(self) -> Clock:
        """Return the first resource's clock, at its launch point."""
        return self.lead.clock.at(self.airspace.launches[0], self.scored_on.landscape)

    @property
    def moves_alike(self) -> bool:
        """Return whether all resources have the same speed, budget and sorties, so that one pattern suits them."""
        ways = {
            (each.speed_mps, each.budget_m, each.sorties, each.turnaround_s, each.return_to_launch)
            for each in self.team
        }
        return len(ways) == 1

    @property
    def can_share_ground(self) -> bool:
        """Return whether one planner's run serves the whole team: it moves alike, and has no aircraft to keep apart."""
        return self.moves_alike and not has_aircraft(self.team)

    @cached_property
    def budget_m(self) -> float:
        """Return the farthest that any of the resources may go in a sortie."""
        return max(each.budget_m for each in self.team)

    @property
    def reach_m(self) -> float:
        """Return the farthest from its launch point that any of the resources can get, with any way home."""
        return max(each.budget_m / 2 if each.return_to_launch else each.budget_m for each in self.team)

    @cached_property
    def budgets(self) -> list[Budget]:
        return [Budget(drone, self.scored_on.landscape, self.airspace.zones) for drone in self.team]

    @cached_property
    def radius_m(self) -> float:
        """Return half the width of the narrowest swath."""
        return min(sensor_of(drone).swath_m for drone in self.team) / 2

    @cached_property
    def expected_gain(self) -> ExpectedGain:
        """Return what the first drone's sensor would find in the area, beside its teammates and any drawn lines."""
        landscape = self.scored_on.landscape
        drawn = [
            drone.fly_evenly(xy, landscape) for drone, xy in zip(self.team, self.prefixes, strict=True) if len(xy) > 1
        ]
        return ExpectedGain.of(self.scenario, sensor_of(self.lead), [*self.teammates, *drawn])

    @cached_property
    def estimator(self) -> TimeEstimator:
        """Return the first drone's estimator of time."""
        grace_s = _RESERVE_FOR_WAYS_HOME * self.lead.reserve_s if self.lead.is_aircraft else math.inf
        return TimeEstimator(self.clock, self.scored_on.landscape.terrain, self.airspace.launches[0], grace_s)

    @property
    def discount_rate_per_s(self) -> float:
        """Return how fast the objective discounts a find."""
        return self.mission.discount_rate_per_s if self.settings.objective == "discounted_probability" else 0.0

    @property
    def spacing_m(self) -> float:
        """Return the distance between neighbouring tracks."""
        return 2 * self.radius_m * (1 - self.mission.overlap)

    @property
    def published(self) -> bool:
        return self.settings.conventions == "published"

    @property
    def range_m(self) -> float:
        """Return the most that one drone can fly in all its sorties."""
        return max(each.range_m for each in self.team)

    @cached_property
    def area(self) -> shapely.Geometry:
        """Return the part of the search area that the drones may search."""
        area = self.scenario.search_area
        return area if self.airspace.area is None else shapely.buffer(area.intersection(self.airspace.area), 0)

    def radius_holding(self, area_m2: float, centre: Floats) -> float:
        """Return how far from a point the area reaches this size, or how far the map's rim is if it never does."""
        point = shapely.Point(centre)
        small_m = 0.0
        large_m = self.scenario.radius_m + math.dist(centre, self.scenario.ipp_xy)
        while large_m - small_m > self.spacing_m / 4:
            middle_m = (small_m + large_m) / 2
            if self.area.intersection(point.buffer(middle_m)).area < area_m2:
                small_m = middle_m
            else:
                large_m = middle_m
        return large_m

    @property
    def swaths(self) -> float:
        """Return how far the team can fly, in track spacings."""
        return len(self.team) * self.range_m / self.spacing_m

    @property
    def coverable_m2(self) -> float:
        """Return the area that the team could search, flying straight and level."""
        return self.swaths * self.spacing_m**2

    def known(self, key: object, work_out: Callable[[], _Known]) -> _Known:
        """Return what is known of the ground under a key. The first plan that asks works it out."""
        if key not in self.known_ground:
            self.known_ground[key] = work_out()
        return cast(_Known, self.known_ground[key])

    def afresh(self, feedback: Feedback) -> PlanningProblem:
        """Return a copy that draws its random numbers from the start, and keeps all else that was worked out."""
        fresh = copy(self)
        vars(fresh).pop("rng", None)
        vars(fresh)["feedback"] = feedback
        return fresh

    def in_reach(self) -> PlanningProblem:
        """Return the problem without the ground that no drone can reach."""
        launches_m = np.hypot(*(self.airspace.launches - self.scenario.ipp_xy).T)
        radius_m = float(launches_m.max()) + self.reach_m + 2 * self.radius_m + self.scenario.grid.cell_m
        scenario = self.scenario.within_radius(radius_m)
        scored_on = scenario if self.scored_on is self.scenario else self.scored_on.within_radius(radius_m)
        return replace(self, scenario=scenario, scored_on=scored_on)

    def part(self, indices: Sequence[int]) -> PlanningProblem:
        """Return the problem of the resources at these indices by themselves."""
        return replace(
            self,
            mission=self.mission.part(indices),
            team=tuple(self.team[index] for index in indices),
            airspace=replace(self.airspace, launches=self.airspace.launches[list(indices)]),
            prefixes=[self.prefixes[index] for index in indices],
        )

    def alone(self, index: int) -> PlanningProblem:
        """Return the problem of the resource at `index` by itself, with its share of the effort.

        Each drone's raster and scores take their time whatever the effort, so a team of over two has less to share.
        """
        count = len(self.team)
        effort = self.settings.effort / count * min(math.sqrt(2 / count), 1)
        return replace(
            self.part([index]), settings=replace(self.settings, effort=max(effort, 0.01)), seed=self.seed + index
        )

    def as_sorties(self, routes: list[Floats]) -> Routes:
        """Return each drone's route as sorties that keep all constraints.

        With the conventions `published`, a drone starts on its route.
        """
        starts = [route[:1] for route in routes] if self.published else self.prefixes
        planned = []
        stranded = []
        for budget, route, start in zip(self.budgets, routes, starts, strict=False):
            route = start_inside(route, self.airspace, _ENOUGH_RANGES * budget.resource.range_m)
            planned.append(_sorties_along(route, start, budget, self.airspace))
            if len(route) and np.hypot(*(np.concatenate(planned[-1]) - route[0]).T).min() > 0.01:
                stranded.append(budget.resource.name)
        if stranded:
            self.feedback.warn(
                f"The budget does not take drone {', '.join(stranded[:20])} as far as its part of the pattern. Search "
                "a smaller area, or use the planner optimised."
            )
        return planned

    def plan_of(self, routes: Routes) -> Plan:
        """Return the plan in which the team flies these sorties."""
        return Plan.of_routes(
            self.team,
            routes,
            self.scored_on.landscape,
            self.airspace.zones,
            self.airspace.all_zones,
            ready_s=self.ready_s,
            in_the_air=self.in_the_air,
        )


def _sorties_along(route: Floats, prefix: Floats, budget: Budget, airspace: Airspace) -> list[Floats]:
    """Return as much of the route as the drone's sorties can fly. The first starts with `prefix`, from the launch."""
    last_way_home = airspace.way if budget.resource.return_to_launch else None
    sorties: list[Floats] = []
    while len(route) and len(sorties) < budget.resource.sorties:
        start = prefix[:1] if sorties else prefix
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
    return sorties or [budget.within(prefix, last_way_home)[0]]

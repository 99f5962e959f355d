"""A `Search` lets a planner fly a team one move at a time."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np

from ..flight.airspace import constrain
from ..flight.budget import Budget
from ..flight.daylight import in_the_light
from ..flight.layers.plan_to_layer import sortie_layer
from ..flight.mission import Mission, naming_row
from ..flight.notes import report_budget
from ..flight.plan import Plan
from ..flight.resource import Resource, check_plannable, team_of
from ..flight.schedule import staggered
from ..geo.arrays import Floats
from ..geo.shapes import Polygons
from ..jobs.arguments import Files, Points, mission_or_default, points_of, polygons_of, scenario_of
from ..planning.launch_choice import with_chosen_launches
from ..probability.scenario import Scenario
from ..scoring.incremental import IncrementalScorer
from ..scoring.scoring import placed_persons
from ..sensing.disc import Disc
from ..sensing.notes import report_sensors
from ..sensing.searched import FORGOTTEN_FLIGHTS, earlier_sweeps
from ..sensing.sweeps import sensor_of, sensor_on
from ..sensing.tiles import Tiling
from ..values.checks import check_count
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.limits import MAX_RADIUS_KM
from ..values.parameters.drone import LIMITS
from .route import GrowingRoute, Status

_FARTHEST_M = 4000 * MAX_RADIUS_KM  # from the IPP: twice as far as a launch point may be


@dataclass(frozen=True, kw_only=True)
class Step:
    """A step is what one move of a `Search` brought.

    Attributes:
        gain: What the team's chance of finding (POS) rose by, from 0 to 1.
        discounted_gain: The same for the time-discounted probability.
        found: The persons whom the move found, as rows of the layer counted from 0, for `persons.iloc`.
        status: "flown" if the drone got there. "cut" if its budget ended on the way, and with it its flight.
            "refused" if it did not move: its flight was over, or no-fly zones cover the place or shut it off.

    Example:
        >>> search = Search(load_scenario("steg"), Mission(aircraft="ideal", drones=1, budget_m=1000))
        >>> x, y = search.positions[1]
        >>> [search.move(1, (x + east_m, y)).status for east_m in (600, 1200, 1800)]
        ['flown', 'cut', 'refused']
    """

    gain: float
    discounted_gain: float
    found: tuple[int, ...]
    status: Status


class Search:
    """Fly a team move by move, and see after each what it has found: for planners that adapt or learn.

    The drones are numbered from 1, in the order of the team's rows if it has any; `paths` gives them the rows' names.
    Each has its own clock, so they may be moved in any order. At all times the totals are those of
    `score_paths(scenario, search.paths(), mission, persons)`. They start with what the drones see from their launch
    points, and a step's gains are the change in them.

    With a camera or an aircraft, a move also revises the flight before it: the picture turns with the course, and a
    corner changes the time of the leg that leads to it. The step carries that revision, so its gains can be slightly
    below 0, and a find at the edge of the picture can be taken back.

    Each drone flies one sortie. Nothing keeps the drones apart, or inside the search area. With a `start`, a colour
    camera's budget ends by dusk, and one that has no light stays on the ground.

    Args:
        scenario: The map.
        mission: The team, its launch points, its budget and its sensor. Without one, five M3T fly a battery each.
            Several sorties, the altitude "auto", `max_height_m` and `max_range_m` are refused.
        persons: Points to be found, as for `score_paths`.
        no_fly: Polygons that the drones fly around, as for `plan_paths`.
        feedback: Where messages and warnings go.

    Example:
        >>> scenario = load_scenario("steg")
        >>> search = Search(scenario, Mission(drones=2, budget_m=3000))
        >>> x, y = search.positions[1]
        >>> search.move(1, (x + 600, y)).gain > 0
        True
        >>> round(search.budget_left_m[1]), round(search.budget_left_m[2])  # an aircraft keeps its way home in hand
        (1800, 3000)
        >>> abs(search.probability - score_paths(scenario, search.paths()).probability) < 1e-12
        True
    """

    def __init__(
        self,
        scenario: Scenario,
        mission: Mission | None = None,
        persons: Points | None = None,
        *,
        no_fly: Polygons | Files = None,
        feedback: Feedback = DEFAULT_FEEDBACK,
    ) -> None:
        scenario = scenario_of(scenario)
        mission = mission_or_default(mission)
        team = team_of(mission)
        _check_mission(mission, team, scenario)
        report_budget(mission, (), feedback)
        if scenario.ipp_is_assumed and any(each.launch is None for each in team):
            feedback.warn(
                f"The raster records no IPP, so the drones start at its centre, {scenario.ipp}. Give the IPP."
            )
        if scenario.origin.searches and not earlier_sweeps(scenario):
            feedback.warn(FORGOTTEN_FLIGHTS)

        self._scenario = scenario
        self._feedback = feedback
        zones = polygons_of(no_fly, "no_fly", feedback)
        mission = with_chosen_launches(scenario, mission, zones, None, feedback)
        team = team_of(mission)
        _, self._airspace = constrain(scenario, team, zones, None, {}, feedback)
        self._team = team
        self._lit = in_the_light(team, self._airspace.launches, scenario.landscape)
        if grounded := [each.name for each, lit in zip(team, self._lit, strict=True) if lit is None]:
            feedback.warn(f"Drone {', '.join(grounded)} has no light for its colour camera, and stays on the ground.")
        self._scorer = IncrementalScorer(scenario, mission, [sensor_on(each.flight) for each in self._new_routes()])
        _check_budgets(team, self._scorer.tiling)
        self._persons: Floats = np.zeros((0, 2))
        self._routes: list[GrowingRoute] = []
        self.reset(persons)
        plan = self._plan()
        if plan.start is not None:
            feedback.info(f"{plan.describe_sun()}.")
        report_sensors(plan, scenario.landscape, feedback)

    def reset(self, persons: Points | None = None) -> None:
        """Start again, with the drones at their launch points and the whole map.

        Args:
            persons: Points to be found from now on. With None, the persons stay the same.

        Example:
            >>> search = Search(load_scenario("steg"))
            >>> x, y = search.positions[1]
            >>> step = search.move(1, (x, y + 500))
            >>> search.reset()
            >>> search.length_km
            0.0
        """
        xy = self._persons
        if (points := points_of(persons, self._scenario.crs, "persons")) is not None:
            with blaming("persons"):
                _, xy = placed_persons(self._scenario, points, self._feedback)
        routes = self._new_routes()
        self._scorer.restart([route.flight for route in routes], xy)
        self._routes = routes
        self._persons = xy

    def move(self, drone: int, to: Sequence[float] | Floats) -> Step:
        """Fly a drone straight to a place, or by the shortest way around no-fly zones. It searches all the way.

        If the budget ends first, the drone flies as far as it can, then home if the mission returns, and its flight is
        over. A move to where the drone is takes no time.

        Args:
            drone: Its number, from 1.
            to: The x and y, in metres in the scenario's CRS.

        Returns:
            What the move brought.

        Example:
            >>> search = Search(load_scenario("steg"), Mission(drones=1, budget_m=1000))
            >>> x, y = search.positions[1]
            >>> search.move(1, (x + 800, y)).status, round(search.length_km, 3), search.positions[1] == (x, y)
            ('cut', 1.0, True)
        """
        route = self._route_of(drone)
        length_m = route.length_m
        return self._step(drone, route.fly_to(self._target(to)), length_m)

    def go_home(self, drone: int) -> Step:
        """Fly a drone back to its launch point, searching on the way, and end its flight.

        Args:
            drone: Its number, from 1.

        Returns:
            What the way home brought. The budget is sure to cover it, unless "ideal" flies without `return_to_launch`.

        Example:
            >>> search = Search(load_scenario("steg"), Mission(drones=2))
            >>> x, y = search.positions[1]
            >>> search.move(1, (x + 800, y)).status, search.go_home(1).status, search.flying
            ('flown', 'flown', (2,))
        """
        route = self._route_of(drone)
        length_m = route.length_m
        return self._step(drone, route.fly_home(), length_m)

    def paths(self) -> gpd.GeoDataFrame:
        """Return what has been flown, for scoring and export. Warn if a drone that must return is not home yet.

        Returns:
            A line for each drone, with the fields that `plan_paths` gives. One that has not moved has no length.

        Example:
            >>> search = Search(load_scenario("steg"), Mission(drones=2))
            >>> x, y = search.positions[2]
            >>> step = search.move(2, (x + 300, y + 400))
            >>> search.paths()[["drone", "length_km"]].round(3).to_numpy().tolist()
            [[1.0, 0.0], [2.0, 0.5]]
        """
        if away := [route.resource.name for route in self._routes if route.is_away]:
            self._feedback.warn(
                f"The path of drone {', '.join(away[:20])} does not end at its launch point yet. Call go_home before "
                "it is flown."
            )
        return sortie_layer(replace(self._plan(), planner="search"))

    @property
    def probability(self) -> float:
        """Return the chance, from 0 to 1, that the flights so far find the person."""
        return self._scorer.probability

    @property
    def discounted_probability(self) -> float:
        """Return the chance that the flights so far find the person, with early finds counted more."""
        return self._scorer.discounted_probability

    @property
    def persons_found(self) -> int | None:
        """Return how many of the persons are found, or None if none were given."""
        return len(self._scorer.found) if len(self._persons) else None

    @property
    def length_km(self) -> float:
        """Return the distance that all drones have flown."""
        return sum(route.length_m for route in self._routes) / 1000

    @property
    def remaining(self) -> Floats:
        """Return, by row and column, the probability that the person is in that cell and has not been found.

        Row 0 is in the north, as in `Scenario.probability`. It is not normalised again: with `probability` it sums to
        the scenario's `total`. The array is a read-only view that follows the search, so copy it to keep it.
        """
        view = self._scorer.remaining.view()
        view.flags.writeable = False
        return view

    @property
    def positions(self) -> dict[int, tuple[float, float]]:
        """Return, by each drone's number, its x and y in metres in the scenario's CRS."""
        return {number: (route.xy.item(-2), route.xy.item(-1)) for number, route in enumerate(self._routes, 1)}

    @property
    def flying(self) -> tuple[int, ...]:
        """Return the numbers of the drones whose flights are not over."""
        return tuple(number for number, route in enumerate(self._routes, 1) if not route.is_over)

    @property
    def budget_left_m(self) -> dict[int, float]:
        """Return, by each drone's number, the metres of straight and level flight that its budget and battery leave.

        If the mission returns, the way home from where the drone is has been taken off. So have an aircraft's take-off,
        landing and reserve.
        """
        return {number: route.spare_m for number, route in enumerate(self._routes, 1)}

    @property
    def battery_left_s(self) -> dict[int, float]:
        """Return, by each drone's number, the seconds of flight that `budget_left_m` takes."""
        return {number: route.resource.clock.seconds_for(route.spare_m) for number, route in enumerate(self._routes, 1)}

    def _new_routes(self) -> list[GrowingRoute]:
        """Return each drone's route at its launch point, with the budget that the light leaves."""
        airspace, routes = self._airspace, []
        for resource, lit, launch in zip(self._team, self._lit, airspace.launches, strict=True):
            route = GrowingRoute(Budget(lit or resource, self._scenario.landscape, airspace.zones), launch, airspace)
            if lit is None:
                route.is_over, route.spare_m = True, 0.0
            routes.append(route)
        return routes

    def _route_of(self, drone: int) -> GrowingRoute:
        check_count(drone, "The drone's number", "drone", at_least=1, at_most=len(self._routes))
        return self._routes[drone - 1]

    def _target(self, to: Sequence[float] | Floats) -> Floats:
        """Return the x and y of a move's target, and refuse what is no place near the map."""
        try:
            xy = np.array(to, float)
        except (TypeError, ValueError):
            xy = np.zeros(0)
        if xy.shape != (2,) or not math.dist(xy.tolist(), self._scenario.ipp_xy) <= _FARTHEST_M:
            x, y = self._scenario.ipp_xy
            raise InputError(
                f"{to!r} is no place near the map. Give x and y in metres in {self._scenario.crs}, where the IPP is at "
                f"({x:.0f}, {y:.0f}).",
                "to",
            )
        return xy

    def _step(self, drone: int, status: Status, length_before_m: float) -> Step:
        """Score a move of a drone whose route was so long before it, and return what it brought."""
        scorer = self._scorer
        probability = scorer.probability
        discounted_probability = scorer.discounted_probability
        has_moved = self._routes[drone - 1].length_m > length_before_m
        found = self._score_move(drone - 1) if has_moved else []
        return Step(
            gain=scorer.probability - probability,
            discounted_gain=scorer.discounted_probability - discounted_probability,
            found=tuple(sorted(found)),
            status=status,
        )

    def _score_move(self, index: int) -> list[int]:
        """Tell the scorer how the route at `index` has grown, and return the persons who are newly found.

        An aircraft's first move may also put off the take-off of others at its launch point.
        """
        route = self._routes[index]
        if route.resource.clock.is_even:
            return self._scorer.extend(index, route.xy)
        flights = staggered([each.flight for each in self._routes], only_take_offs=True)
        changed = {
            other: flight
            for other, flight in enumerate(flights)
            if other == index or flight.start_s != self._scorer.flights[other].start_s
        }
        return self._scorer.revise(changed)

    def _plan(self) -> Plan:
        """Return the routes so far as a plan."""
        lines = [[route.flight.xy] for route in self._routes]
        return Plan.of_routes(
            self._team,
            lines,
            self._scenario.landscape,
            self._airspace.zones,
            self._airspace.all_zones,
            only_take_offs=True,
        )


def _check_mission(mission: Mission, team: Sequence[Resource], scenario: Scenario) -> None:
    """Refuse what `plan_paths` would honour, and a search in steps would not."""
    for index, resource in enumerate(team):
        if resource.sorties > 1:
            with naming_row(resource.name) if "sorties" in mission.row_of(index) else nullcontext():
                raise InputError(
                    "A search in steps flies one sortie for each drone. For the next, update the scenario with its "
                    "paths and start another.",
                    "sorties",
                )
    if mission.auto_altitude:
        raise InputError("A search in steps does not choose the altitude. Give it in metres.", "altitude_m")
    for name in LIMITS:
        if any(getattr(each, name) is not None for each in team):
            raise InputError(f"A search in steps does not keep to {name}. Leave it out, or use plan_paths.", name)
    check_plannable(team)
    for resource in team:
        resource.check_ceiling(scenario.landscape)


def _check_budgets(team: Sequence[Resource], tiling: Tiling) -> None:
    """Refuse a team that could fly more than can be scored."""
    budgets_m: dict[Disc, float] = {}
    for drone in team:
        if isinstance(disc := sensor_of(drone), Disc):
            budgets_m[disc] = budgets_m.get(disc, 0) + drone.budget_m
    for disc, budget_m in budgets_m.items():
        if budget_m > disc.longest_m(tiling):
            raise InputError(
                f"The drones may fly {budget_m / 1000:,.0f} km in all; with this footprint and cell size, "
                f"{disc.longest_m(tiling) / 1000:,.0f} km can be scored. Lower the budget.",
                "budget_m",
            )

"""A search that its planner flies one move at a time."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import geopandas as gpd
import numpy as np

from ..flight.airspace import constrain
from ..flight.budget import Budget
from ..flight.budget_notes import report_budget
from ..flight.layers.plan_to_layer import sortie_layer
from ..flight.mission import Mission
from ..flight.plan import Plan
from ..flight.resource import team_of
from ..geo.arrays import Floats
from ..geo.polygons import Polygons
from ..jobs.arguments import Files, Points, mission_or_default, points_of, polygons_of, scenario_of
from ..probability.scenario import Scenario
from ..scoring.scoring import placed_persons
from ..sensing.notes import report_sensors
from ..sensing.searched import FORGOTTEN_FLIGHTS, earlier_sweeps
from ..values.checks import check_count
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.limits import MAX_RADIUS_KM
from .missions import check_mission, ledger_for
from .route import Route, Status

_FARTHEST_M = 4000 * MAX_RADIUS_KM  # from the IPP: twice as far as a launch point may be


@dataclass(frozen=True, kw_only=True)
class Step:
    """What one move of a `Search` brought.

    Attributes:
        gain: What the team's probability of detection rose by, from 0 to 1.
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

    The drones are numbered from 1, as in the field `drone` of every path layer. Each has its own clock, so they may be
    moved in any order. At all times the totals are those of `score_paths(scenario, search.paths(), mission, persons)`.
    They start with what the drones see from their launch points, and a step's gains are the change in them.

    With a camera or an aircraft, a move also revises the flight before it: the picture turns with the course, and a
    corner changes the time of the leg that leads to it. The step carries that revision, so its gains can be slightly
    below 0, and a find at the edge of the picture can be taken back.

    Each drone flies one sortie. Nothing keeps the drones apart, or inside the search area.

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
        check_mission(mission, team, scenario)
        report_budget(mission, (), feedback)
        if scenario.ipp_is_assumed and any(each.launch is None for each in team):
            feedback.warn(
                f"The raster records no IPP, so the drones start at its centre, {scenario.ipp}. Give the IPP."
            )
        if scenario.origin.searches and not earlier_sweeps(scenario):
            feedback.warn(FORGOTTEN_FLIGHTS)

        self._scenario = scenario
        self._mission = mission
        self._feedback = feedback
        _, self._airspace = constrain(scenario, team, polygons_of(no_fly, "no_fly", feedback), None, {}, feedback)
        self._drones = list(team)
        self._ledger = ledger_for(scenario, mission, self._drones)
        self._persons: Floats = np.zeros((0, 2))
        self._routes: list[Route] = []
        self.reset(persons)
        report_sensors(self._plan(), scenario.landscape, feedback)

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
        airspace = self._airspace
        budgets = [Budget(drone, self._scenario.landscape, airspace.zones) for drone in self._drones]
        routes = [
            Route(budget, launch, airspace, budget.resource.return_to_launch)
            for budget, launch in zip(budgets, airspace.launches, strict=True)
        ]
        self._ledger.open(routes, xy)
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
        return self._step(drone, route.fly_to(self._place(to)), length_m)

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
        """What has been flown, for scoring and export. It warns if a drone that must return is not home yet.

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
        paths = sortie_layer(self._plan())
        paths.insert(2, "planner", "search")
        paths.insert(3, "conventions", "exact")
        return paths

    @property
    def probability(self) -> float:
        """The chance, from 0 to 1, that the flights so far find the person."""
        return self._ledger.probability

    @property
    def discounted_probability(self) -> float:
        """The same, with early finds counted more."""
        return self._ledger.discounted_probability

    @property
    def persons_found(self) -> int | None:
        """How many of the persons are found; None if none were given."""
        return len(self._ledger.found) if len(self._persons) else None

    @property
    def length_km(self) -> float:
        """The distance that all drones have flown."""
        return sum(route.length_m for route in self._routes) / 1000

    @property
    def remaining(self) -> Floats:
        """By row and column, the probability that the person is in that cell and has not been found.

        Row 0 is in the north, as in `Scenario.probability`. It is not normalised again: with `probability` it sums to
        the scenario's `total`. The array is a read-only view that follows the search, so copy it to keep it.
        """
        view = self._ledger.remaining.view()
        view.flags.writeable = False
        return view

    @property
    def positions(self) -> dict[int, tuple[float, float]]:
        """By the drone's number, its x and y in metres in the scenario's CRS."""
        return {number: (route.xy.item(-2), route.xy.item(-1)) for number, route in enumerate(self._routes, 1)}

    @property
    def flying(self) -> tuple[int, ...]:
        """The numbers of the drones whose flights are not over."""
        return tuple(number for number, route in enumerate(self._routes, 1) if not route.is_over)

    @property
    def budget_left_m(self) -> dict[int, float]:
        """By the drone's number, the metres of straight and level flight that its budget and its battery leave.

        If the mission returns, the way home from where the drone is has been taken off. So have an aircraft's take-off,
        landing and reserve.
        """
        return {number: route.spare_m for number, route in enumerate(self._routes, 1)}

    @property
    def battery_left_s(self) -> dict[int, float]:
        """`budget_left_m` as seconds of flight."""
        return {number: route.resource.clock.seconds_for(route.spare_m) for number, route in enumerate(self._routes, 1)}

    def _route_of(self, drone: int) -> Route:
        check_count(drone, "The drone's number", "drone", at_least=1, at_most=len(self._routes))
        return self._routes[drone - 1]

    def _place(self, to: Sequence[float] | Floats) -> Floats:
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
        ledger = self._ledger
        probability = ledger.probability
        discounted_probability = ledger.discounted_probability
        has_moved = self._routes[drone - 1].length_m > length_before_m
        found = ledger.follow(drone - 1) if has_moved else []
        return Step(
            gain=ledger.probability - probability,
            discounted_gain=ledger.discounted_probability - discounted_probability,
            found=tuple(sorted(found)),
            status=status,
        )

    def _plan(self) -> Plan:
        lines = [[route.flight.xy] for route in self._routes]
        return Plan.of_routes(
            self._drones,
            lines,
            self._scenario.landscape,
            self._airspace.zones,
            self._airspace.all_zones,
            only_take_offs=True,
        )

"""An operation is a search over several periods, none of which has found the person."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, timezone
from functools import cached_property

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..flight.crediting import only_searched, with_tracks_for_reports
from ..flight.layers.plan_fields import records_states
from ..flight.layers.plan_from_layer import Paths, plan_from_layer
from ..flight.layers.plan_from_paths import plan_from_paths, plan_with_areas
from ..flight.layers.plan_to_layer import drone_layer
from ..flight.mission import Mission
from ..flight.notes import describe_basis, describe_day
from ..flight.plan import Plan, lines_of
from ..flight.resource import Flight, Resource
from ..geo.arrays import Floats
from ..landscape.landscape import Landscape
from ..probability.origin import PastSearch
from ..probability.scenario import Scenario
from ..scoring.scoring import warn_of_places
from ..sensing.detection import share_left_after
from ..sensing.notes import report_sensors
from ..sensing.pinhole import Frame
from ..sensing.searched import FORGOTTEN_FLIGHTS
from ..sensing.sweeps import Sweep, mean_pod, sensor_of, sweeps_of
from ..values.aircraft import is_ideal
from ..values.checks import check_kind
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback

FLIGHTS_FIELDS = {"search", "pod", "radius_m"}
"""A stored layer of an operation's flights has these fields in every format version."""

_ALIKE = 3.0  # metres for bounds, and per cent for lengths
_CERTAIN = 1 - 1e-6
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True, kw_only=True, eq=False)
class Period:
    """A period is one search of an operation.

    Its `number` counts from 1, and includes any searches from before the operation's first map. `plan` is what was
    flown, and `source` names the files or the layer that this came from.
    """

    number: int
    source: str
    plan: Plan = field(repr=False)

    @property
    def flights(self) -> tuple[Flight, ...]:
        """Return the flights of the period's plan."""
        return self.plan.flights

    @property
    def start(self) -> datetime | None:
        """Return when the first dated flight began, or None if no flight records its date."""
        return min(self._moments(), default=None)

    @property
    def end(self) -> datetime | None:
        """Return when the last dated flight ended, or None if no flight records its date."""
        return max(self._moments(), default=None)

    def _moments(self) -> list[datetime]:
        """Return the start and the end of each dated flight.

        They are in UTC if any flight's are, and the flights by other clocks are then left out. Otherwise they have no
        time zone, and are as the logs give them.
        """
        moments = [
            (flight.dating.zone == "utc", _EPOCH + timedelta(seconds=round(flight.dating.zero_s + time_s, 3)))
            for flight in self.flights
            if flight.dating is not None
            for time_s in flight.time_s[[0, -1]].tolist()
        ]
        in_utc = [moment.replace(tzinfo=timezone.utc) for is_utc, moment in moments if is_utc]
        return in_utc or [moment for _, moment in moments]


@dataclass(frozen=True, kw_only=True, eq=False)
class _History:
    """An updated scenario carries its first map and its periods as its `history`."""

    first: Scenario
    periods: tuple[Period, ...]

    @property
    def plans(self) -> tuple[Plan, ...]:
        return tuple(period.plan for period in self.periods)

    @cached_property
    def sweeps(self) -> tuple[Sweep, ...]:
        return _sweeps(self.plans)

    def share_left(self, landscape: Landscape) -> Floats:
        return share_left_after(landscape, self.sweeps, SILENT)


@dataclass(frozen=True, kw_only=True, eq=False)
class Operation:
    """An operation is a first map and the periods that were flown on it. `Operation.of` gives a scenario's.

    A raster forgets which part of a cell was seen, so each update starts from the first map again.

    Attributes:
        first: The map before those periods, with all that is known of the person by now.
        periods: The searches, in the order in which they were added. Each has its `number`, the `source` of its paths,
            and the datetimes `start` and `end`. Those are None unless its logs record dates, and have a time zone only
            if the logs name one.
        now: The map that remains after all periods.

    Example:
        >>> scenario = load_scenario("steg")
        >>> x, y = scenario.ipp_xy
        >>> after = update_scenario(scenario, [(x, y), (x + 500, y)], Mission(pod=0.6, altitude_m=60))
        >>> operation = Operation.of(after)
        >>> [(period.number, period.start) for period in operation.periods]
        [(1, None)]
        >>> operation.first.total > operation.figures()["map_probability"]
        True
    """

    first: Scenario
    periods: tuple[Period, ...]
    now: Scenario

    @classmethod
    def of(cls, scenario: Scenario, feedback: Feedback = DEFAULT_FEEDBACK) -> Operation:
        """Return the operation that led to a scenario. If its flights are not known, a new one starts there."""
        check_kind(scenario, Scenario, "scenario", "Open it with load_scenario.")
        if isinstance(scenario.history, _History):
            return cls(first=scenario.history.first, periods=scenario.history.periods, now=scenario)
        if scenario.origin.searches:
            feedback.warn(FORGOTTEN_FLIGHTS)
        return cls.starting_at(scenario)

    @classmethod
    def starting_at(cls, scenario: Scenario) -> Operation:
        """Return an operation without periods, whose first map is this scenario as it is."""
        stored = replace(scenario, history=None).as_stored()
        return cls(first=stored, periods=(), now=stored)

    @classmethod
    def resumed(cls, first: Scenario, plans: Sequence[Plan], now: Scenario) -> Operation:
        """Return the operation in which `plans` turned the map `first` into `now`, whose origin records them."""
        earlier = len(first.origin.searches)
        periods = tuple(
            Period(number=earlier + count, source=search.source, plan=plan)
            for count, (plan, search) in enumerate(zip(plans, now.origin.searches[earlier:], strict=True), start=1)
        )
        history = _History(first=first, periods=periods)
        return cls(first=first, periods=periods, now=replace(now, history=history))

    @property
    def plans(self) -> tuple[Plan, ...]:
        """Return what was flown in each period."""
        return tuple(period.plan for period in self.periods)

    def after(
        self,
        paths: Paths | Plan | None,
        mission: Mission,
        source: str,
        feedback: Feedback,
        areas: Sequence[Flight] = (),
    ) -> Operation:
        """Return the operation with one more period, of `paths` and the `areas` of assignments. `source` names them."""
        flown = self.as_flown(paths, mission, feedback, areas=areas)
        plans = with_tracks_for_reports(self.plans, flown, feedback)
        operation = self
        if plans != list(self.plans):
            operation = Operation.starting_at(self.first)
            for plan, period in zip(plans, self.periods, strict=True):
                operation = operation._with_period(plan, period.source, SILENT)
        return operation._with_period(flown, source, feedback)

    def as_flown(
        self,
        paths: Paths | Plan | None,
        mission: Mission,
        feedback: Feedback,
        usual: Mission | None = None,
        areas: Sequence[Flight] = (),
    ) -> Plan:
        """Return the plan of a further period, with only what was searched, and refuse paths that must clear no ground.

        What `usual` gives takes the place of the defaults, and so yields to what the paths record.
        """
        landscape = self.first.landscape

        def read() -> Plan:
            return plan_from_paths(
                paths, landscape, mission, feedback, usual=usual, searched=self.plans, clears_ground=True
            )

        has_states = isinstance(paths, Plan) or (isinstance(paths, pd.DataFrame) and records_states(paths))
        with blaming("paths"):
            flown = plan_with_areas(None if paths is None else read, areas, landscape, self.plans, feedback)
            flown = only_searched(flown, has_states, areas, feedback)
        flown = _with_known_detection(flown, mission)
        _warn_of_assumed_altitude(flown, feedback)
        with blaming("paths"):
            report_sensors(flown, self.first.landscape, feedback)
            warn_of_places(self.first, flown, feedback)
            self._warn_of_repeats(flown, feedback)
        return flown

    def on_map(self, scenario: Scenario, feedback: Feedback) -> Operation:
        """Return the operation that starts at another map, and has flown all that this one has."""
        operation = Operation.starting_at(scenario)
        if not self.periods:
            return operation
        # By way of the layer, since the new map may be in another UTM zone. It is read as a stored one is.
        plans = plans_in(flights_layer(self), scenario.with_terrain(None).landscape)
        for done, (flown, period) in enumerate(zip(plans, self.periods, strict=True)):
            warn_of_places(scenario, flown, feedback)
            step = feedback.part(done / len(plans), (done + 1) / len(plans))
            operation = operation._with_period(flown, period.source, step)
        feedback.info(
            f"The earlier searches ({len(plans)}) count on the new map. Their chance of finding (POS) is "
            f"{operation.now.origin.success:.2%} on it, and was {self.now.origin.success:.2%}."
        )
        return operation

    def without_last_period(self, feedback: Feedback) -> Operation:
        """Return the operation as it stood before its last period, but on the map as it is known now."""
        operation = Operation.starting_at(self.first)
        for period in self.periods[:-1]:
            operation = operation._with_period(period.plan, period.source, feedback)
        return operation

    def figures(self) -> dict[str, float]:
        """Return the chances of success, and the probability that is left on the map and off it.

        The keys are `pos`, `cumulative_pos`, `map_probability` and `rest_of_world`. `pos` is the last search's chance
        of success on the map that it started from.
        """
        origin = self.now.origin
        success_before = replace(origin, searches=origin.searches[:-1]).success
        return {
            "pos": 1 - (1 - origin.success) / (1 - success_before),
            "cumulative_pos": origin.success,
            "map_probability": self.now.total,
            "rest_of_world": max(0.0, 1 - self.now.total),
        }

    def describe(self) -> list[str]:
        """Return the last period's outcome as lines for a log."""
        figures = self.figures()
        if not self.periods:
            return [f"The map holds {figures['map_probability']:.2%} of the probability."]
        period = self.periods[-1]
        search = self.now.origin.searches[-1]
        has_camera = any(flight.resource.camera is not None for flight in period.flights)
        where = " in the open, by assumed constants" if has_camera else ""
        of_the_last = f". This search's own: {figures['pos']:.2%}" if len(self.now.origin.searches) > 1 else ""
        areas = [(flight.resource.name, flight.area) for flight in period.flights if flight.area]
        along = f"{search.length_km:,.2f} km at a POD of {search.pod:.3g} per pass{where}"
        searched = [along] if len(areas) < len(period.flights) else []
        searched += [f"{name}, {each.ground.area / 1e6:,.2f} km² at {each.pod:.0%}" for name, each in areas if each.pod]
        return [
            f"Chance of finding (POS) so far: {figures['cumulative_pos']:.2%}{of_the_last}",
            f"The map now holds {figures['map_probability']:.2%}, and the rest of the world "
            f"{figures['rest_of_world']:.2%}.",
            f"Search {period.number}: {'; '.join(searched) or 'no ground'}",
            *describe_day(period.plan),
            describe_basis(period.plan.drones, self.now.origin.model),
        ]

    def _with_period(self, flown: Plan, source: str, feedback: Feedback) -> Operation:
        """Return the operation with one more period, whose plan is known to be sound."""
        first = self.first
        plans = (*self.plans, flown)
        with blaming("paths"):
            left = first.probability * share_left_after(first.landscape, _sweeps(plans), feedback)
        found = first.total - float(left.sum())
        pod = mean_pod(flown.flights)
        if found >= _CERTAIN or left.sum() <= first.total * (1 - _CERTAIN):
            condition = " if they were on the map" if found < _CERTAIN else ""
            raise InputError(
                f"With a POD of {pod:g}, this search would have found the person for certain{condition}, so no map "
                "remains. Give a POD below 1, or build a larger map.",
                "pod",
            )
        now = replace(first, probability=left / (1 - found), uncut=None).as_stored()
        record = PastSearch(
            source=source,
            pod=pod,
            length_km=flown.length_m / 1000,
            success=1 - (1 - first.origin.success) * (1 - found),
            before=first.fingerprint,
            after=now.fingerprint,
        )
        origin = replace(first.origin, searches=(*self.now.origin.searches, record))
        return Operation.resumed(first, plans, replace(now, origin=origin))

    def _warn_of_repeats(self, flown: Plan, feedback: Feedback) -> None:
        """Warn of planned lines that have the length and the bounds of another's. Those may have been flown again."""
        lines = [lines_of(flights) for plan in (*self.plans, flown) for flights in plan.by_drone.values()]
        marks = np.column_stack([shapely.bounds(lines), 100 * np.log1p(shapely.length(lines))])
        drones = enumerate(flown.by_drone.values(), start=len(lines) - len(flown.by_drone))
        new = [at for at, flights in drones if not (flights[0].is_recorded or flights[0].area)]
        if repeats := sum(bool((np.abs(marks[:at] - marks[at]) < _ALIKE).all(axis=1).any()) for at in new):
            feedback.warn(
                f"{repeats:,} of the paths repeat another, of this search or an earlier one, and count as flown "
                "twice. They have no times, so remove any that was flown only once."
            )


def flights_layer(operation: Operation) -> gpd.GeoDataFrame:
    """Return all flights of an operation as one layer.

    Each row has its period's number as `search`, its drone's half swath as `radius_m`, and any fixed `pod`.
    """
    layers = []
    for period in operation.periods:
        layer = drone_layer(replace(period.plan, hazards=(), scope={}))
        first_flights = zip(layer["drone"], layer["sortie"], strict=True)
        sensors = [sensor_of(period.plan.by_drone[name][sortie - 1].resource) for name, sortie in first_flights]
        layer.insert(0, "search", period.number)
        pods = [each.given_pod or math.nan if isinstance(each, Frame) else each.pod for each in sensors]
        layers.append(layer.assign(pod=pods, radius_m=[each.swath_m / 2 for each in sensors]))
    return pd.concat(layers, ignore_index=True)


def plans_in(layer: gpd.GeoDataFrame, landscape: Landscape) -> tuple[Plan, ...]:
    """Return the plan of each period in a layer that `flights_layer` made.

    A layer that records only `radius_m` of a sensor gets a camera that sees as far aside as it is high.
    """
    if "altitude_m" not in layer:
        layer = layer.assign(altitude_m=layer["radius_m"], fov_deg=90.0)
    periods = layer.groupby("search")
    return tuple(plan_from_layer(rows, landscape, Mission(), SILENT, is_stored=True) for _, rows in periods)


def _sweeps(plans: Sequence[Plan]) -> tuple[Sweep, ...]:
    return tuple(sweep for plan in plans for sweep in sweeps_of(plan.flights))


def _with_known_detection(flown: Plan, mission: Mission) -> Plan:
    """Return the plan, or refuse it if a flight has no camera, aircraft or POD that is given or recorded.

    A disc needs a POD, unless the mission itself names the paper's drone, which sees all. The plan then records that.
    """
    given = mission.given_to(flown.by_drone)
    flights = []
    for flight in flown.flights:
        drone = flight.resource
        if flight.area or _is_detection_known(drone):
            flights.append(flight)
        elif is_ideal(given[drone.name].get("aircraft")):
            flights.append(replace(flight, resource=replace(drone, pod=1.0)))
        else:
            raise InputError(_detection_advice(drone), "pod" if drone.camera is None else "camera")
    return replace(flown, flights=tuple(flights))


def _warn_of_assumed_altitude(flown: Plan, feedback: Feedback) -> None:
    """Warn of the height at which drawn lines count. A log or a mission without heights is refused earlier."""
    drawn = [each for each in flown.flights if each.sight is None and not (each.is_recorded or each.has_own_heights)]
    if drones := [
        each.resource for each in drawn if "altitude_m" in each.resource.assumed and not each.resource.is_on_foot
    ]:
        feedback.warn(
            f"The line of drone {drones[0].name} records no altitude, so it counts as flown {drones[0].altitude_m:g} m "
            "above the ground. If it was not, give the altitude."
        )


def _is_detection_known(drone: Resource) -> bool:
    """Return whether it is given or recorded, and not merely assumed, how well a drone saw the ground."""
    if drone.pod is not None or drone.sweep_width_m is not None:
        return True
    return drone.camera is not None and not {"camera", "aircraft"} <= drone.assumed


def _detection_advice(drone: Resource) -> str:
    """Return the message that asks how well a drone saw the ground."""
    if drone.camera is None:
        return (
            f"It is not known how well the ground was seen: drone {drone.name} has a plain disc, which would clear "
            "all ground in view, even under trees. Give the camera that was used, a POD or a sweep width."
        )
    return (
        f"It is not known how well the ground was seen: the paths of drone {drone.name} record no camera, aircraft or "
        "POD. Give the camera or the aircraft that was used, a POD or a sweep width."
    )

"""A search over several periods, none of which has found the person."""

from __future__ import annotations

from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np
import shapely

from ..flight.basis import describe_basis
from ..flight.layers.plan_fields import UNSEARCHED_KINDS, cells_of
from ..flight.layers.plan_from_layer import Paths, plan_from_layer
from ..flight.mission import Mission
from ..flight.plan import Plan, lines_of
from ..probability.origin import PastSearch
from ..probability.scenario import Scenario
from ..scoring.places import warn_of_places
from ..sensing.notes import report_sensors
from ..sensing.passes import remaining_share
from ..sensing.searched import FORGOTTEN_FLIGHTS, SearchedScenario, with_sweeps
from ..sensing.sweeps import Sweep, mean_pod, sweeps_of
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from .detection import warn_of_assumed_altitude, with_known_detection

_ALIKE = 3.0  # metres for bounds, and per cent for lengths
_CERTAIN = 1 - 1e-6


@dataclass(frozen=True, kw_only=True, eq=False)
class Operation:
    """`now` is the map `first` after the flights of all `periods`.

    A raster forgets which part of a cell was seen, so each update starts from `first` again.
    """

    first: Scenario
    periods: tuple[Plan, ...]
    now: Scenario

    @classmethod
    def starting_at(cls, scenario: Scenario) -> Operation:
        stored = with_sweeps(scenario, ()).as_stored()
        return cls(first=stored, periods=(), now=stored)

    @classmethod
    def resumed(cls, first: Scenario, periods: tuple[Plan, ...], now: Scenario) -> Operation:
        """From stored parts, of which `now` is a plain map."""
        searched = with_sweeps(now, _sweeps(periods))
        if isinstance(searched, SearchedScenario):
            searched = replace(searched, first=first, periods=periods)
        return cls(first=first, periods=periods, now=searched)

    @classmethod
    def of(cls, scenario: Scenario, feedback: Feedback) -> Operation:
        """The operation that led to `scenario`. If its flights are not known, a new one starts there."""
        if isinstance(scenario, SearchedScenario) and scenario.first is not None:
            return cls(first=scenario.first, periods=scenario.periods, now=scenario)
        if scenario.origin.searches:
            feedback.warn(FORGOTTEN_FLIGHTS)
        return cls.starting_at(scenario)

    def as_flown(self, paths: Paths, mission: Mission, feedback: Feedback, usual: Mission | None = None) -> Plan:
        """The plan of a further period. `usual` is as for `plan_from_layer`."""
        with blaming("paths"):
            if isinstance(paths, gpd.GeoDataFrame) and set(cells_of(paths, "kind")) & set(UNSEARCHED_KINDS):
                raise InputError(
                    "Assignments and outlines are not searched tracks. Give the logs; if a closed line was flown, "
                    "import it without cleaning."
                )
            flown = plan_from_layer(
                paths, self.first.landscape, mission, feedback, usual=usual, searched=self.periods, clears_ground=True
            )
        flown = with_known_detection(flown, mission)
        warn_of_assumed_altitude(flown, feedback)
        with blaming("paths"):
            report_sensors(flown, self.first.landscape, feedback)
            warn_of_places(self.first, flown, feedback)
            self._warn_of_repeats(flown, feedback)
        return flown

    def after(self, paths: Paths, mission: Mission, source: str, feedback: Feedback) -> Operation:
        """With one more period, in which `paths` were flown. `source` names them in the map's record."""
        return self.with_period(self.as_flown(paths, mission, feedback), source, feedback)

    def with_period(self, flown: Plan, source: str, feedback: Feedback) -> Operation:
        """`after`, for the result of `as_flown`."""
        first = self.first
        periods = (*self.periods, flown)
        with blaming("paths"):
            left = first.probability * remaining_share(first.landscape, _sweeps(periods), feedback)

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
        return Operation.resumed(first, periods, replace(now, origin=origin))

    def figures(self) -> dict[str, float]:
        """`pos` is the last search's chance of success on the map that it started from."""
        origin = self.now.origin
        success_before = replace(origin, searches=origin.searches[:-1]).success
        return {
            "pos": 1 - (1 - origin.success) / (1 - success_before),
            "cumulative_pos": origin.success,
            "map_probability": self.now.total,
            "rest_of_world": max(0.0, 1 - self.now.total),
        }

    def describe(self) -> list[str]:
        """The last period's outcome, as lines for a log."""
        figures = self.figures()
        searches = self.now.origin.searches
        if not self.periods:
            return [f"The map holds {figures['map_probability']:.2%} of the probability."]
        last = searches[-1]
        has_camera = any(flight.resource.camera is not None for flight in self.periods[-1].flights)
        where = " in the open, by assumed constants" if has_camera else ""
        return [
            f"Search {len(searches)}: {last.length_km:,.2f} km at a POD of {last.pod:.3g} per pass{where}",
            describe_basis(self.periods[-1].drones, self.now.origin.model),
            f"Its probability of success: {figures['pos']:.2%}",
            f"Cumulative probability of success: {figures['cumulative_pos']:.2%}",
            f"The map now holds {figures['map_probability']:.2%}, and the rest of the world "
            f"{figures['rest_of_world']:.2%}.",
        ]

    def _warn_of_repeats(self, flown: Plan, feedback: Feedback) -> None:
        """Warn of planned lines that have the length and the bounds of another's. Those may have been flown again."""
        lines = [lines_of(flights) for plan in (*self.periods, flown) for flights in plan.by_drone.values()]
        marks = np.column_stack([shapely.bounds(lines), 100 * np.log1p(shapely.length(lines))])
        drones = enumerate(flown.by_drone.values(), start=len(lines) - len(flown.by_drone))
        new = [at for at, flights in drones if not flights[0].is_recorded]
        if repeats := sum(bool((np.abs(marks[:at] - marks[at]) < _ALIKE).all(axis=1).any()) for at in new):
            feedback.warn(
                f"{repeats:,} of the paths repeat another, of this search or an earlier one, and count as flown "
                "twice. They have no times, so remove any that was flown only once."
            )


def _sweeps(periods: tuple[Plan, ...]) -> list[Sweep]:
    return [sweep for plan in periods for sweep in sweeps_of(plan.flights)]

"""A plan and its sorties under check keep what several rules ask of them, and word the violations."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import geopandas as gpd
import numpy as np
import shapely

from ..geo.arrays import Floats, distances_along
from ..geo.lines import points_at
from ..geo.projection import to_position
from ..landscape.landscape import Landscape
from ..values.feedback import SILENT
from .clearance import heights_and_cells_at
from .conflicts import conflicts_of
from .layers.recorded_sights import without_touchdowns
from .plan import Plan
from .radio import LostLink, lost_links
from .resource import Flight, Resource
from .returning import ReturnHeights, returns_by_flight
from .violations import Violation
from .zones import heights_of

UNNOTICED_S = 3.0
UNNOTICED_HEIGHT_M = 0.05
_SAMPLE_M = 1.0
_MOST_SAMPLES = 200_000


def violation_of(
    plan: Plan,
    index: int,
    rule: str,
    summary: str,
    fix: str,
    *,
    cause: str = "",
    xy: Floats | None = None,
    figure: float | None = None,
    parameter: str = "paths",
) -> Violation:
    """Return a violation by the plan's flight at `index`, at the point `xy` or else at its launch point.

    `cause` completes a sentence that starts with the sortie's name, where the `summary` is too short for that.
    """
    flight = plan.flights[index]
    number = plan.sortie_numbers[index]
    x, y = flight.xy[0] if xy is None else xy
    place = to_position(x, y, plan.crs)
    where = "" if xy is None else f" (at {place})"
    return Violation(
        rule=rule,
        drone=flight.resource.name,
        sortie=number,
        place=place,
        figure=None if figure is None else float(figure),
        summary=summary,
        fix=fix,
        message=f"Sortie {number} of drone {flight.resource.name} {cause or summary}{where}. {fix}",
        parameter=parameter,
    )


@dataclass(frozen=True, eq=False)
class CheckedPlan:
    """A plan under check keeps what is worked out once for all its sorties, and only if a rule asks."""

    plan: Plan
    landscape: Landscape
    needs_elevation: bool
    lost_link: str | None
    known_conflicts: gpd.GeoDataFrame | None

    @cached_property
    def conflicts(self) -> gpd.GeoDataFrame:
        if self.known_conflicts is None:
            return conflicts_of(self.plan, self.landscape, SILENT)
        return self.known_conflicts

    @cached_property
    def returns(self) -> dict[Flight, ReturnHeights]:
        return returns_by_flight(self.plan, self.landscape)

    @cached_property
    def lost_links(self) -> dict[int, LostLink]:
        return lost_links(self.plan, self.landscape)


@dataclass(frozen=True, eq=False)
class CheckedSortie:
    """A flight under check has this `number` among its drone's, and this `index` in the plan."""

    context: CheckedPlan
    flight: Flight
    number: int
    index: int

    @property
    def resource(self) -> Resource:
        return self.flight.resource

    @property
    def violation(self) -> Callable[..., Violation]:
        """Return `violation_of` with this sortie's plan and index filled in."""
        return partial(violation_of, self.context.plan, self.index)

    @cached_property
    def void(self) -> tuple[Floats, float] | None:
        """Return where the sortie first meets ground without elevation, and for how many metres it is over any."""
        terrain = self.context.landscape.terrain
        return None if terrain is None else terrain.void_under(self.flight.xy)

    @cached_property
    def zones(self) -> shapely.Geometry | None:
        """Return the no-fly zones that bind the sortie, at its altitude and at the heights that its waypoints have."""
        flight, terrain = self.flight, self.context.landscape.terrain
        zones = self.context.plan.all_zones.near(flight.line.envelope, self.resource.no_fly_margin_m + 1)
        if not zones.zones:
            return None
        heights_m = [] if flight.has_own_heights and not self.resource.is_on_foot else list(heights_of(self.resource))
        if not self.resource.is_on_foot:
            heights_m += [float(self.clearances[:, 2].min()), float(self.clearances[:, 2].max())]
        return zones.binding([self.resource], flight.xy[:1], terrain, (min(heights_m), max(heights_m)))

    @cached_property
    def samples(self) -> Floats:
        """Return rows of x, y and the height above the take-off, at the waypoints and at every metre between them."""
        flight = self.flight
        if flight.waypoints is None:
            return np.array([[*flight.xy[0], self.resource.altitude_m]])
        xyz = without_touchdowns(flight.waypoints) if flight.has_own_heights else flight.waypoints
        along_m = distances_along(xyz[:, :2])
        between_m = np.arange(0, along_m[-1], max(_SAMPLE_M, along_m[-1] / _MOST_SAMPLES))[1:]
        return np.insert(xyz, np.searchsorted(along_m, between_m), points_at(xyz, along_m, between_m), axis=0)

    @cached_property
    def take_off_m(self) -> float:
        return self.context.landscape.take_off_m(self.samples[0, :2])

    @cached_property
    def ground_and_cells_m(self) -> tuple[Floats, Floats]:
        """Return the ground's height under each of the `samples`, and the own value of its cell."""
        return heights_and_cells_at(self.context.landscape, self.samples[:, :2])

    @cached_property
    def clearances(self) -> Floats:
        """Return the `samples` that are over known ground, with their heights above that."""
        if self.flight.waypoints is None or not np.isfinite(self.take_off_m):
            return self.samples[:1]
        ground_m, _ = self.ground_and_cells_m
        points = np.column_stack([self.samples[:, :2], self.samples[:, 2] + self.take_off_m - ground_m])
        return points[np.isfinite(ground_m)] if np.isfinite(ground_m[0]) else self.samples[:1]

    @property
    def lost_link(self) -> str:
        """Return what the aircraft does if it loses its link."""
        return self.context.lost_link or self.resource.lost_link

    @property
    def home(self) -> ReturnHeights:
        return self.context.returns[self.flight]

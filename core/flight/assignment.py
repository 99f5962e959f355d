"""An assignment is an area or a route that a team on foot or a dog is to search, in a given time.

In t seconds a team puts the coverage C = sweep width × searchers × speed × t / area on it, and finds with the POD
1 - exp(-C). The speed falls with the slope, and t is what the walk from the road and back leaves of its hours.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..geo.arrays import Floats, Ints, distances_along
from ..geo.lines import points_at
from ..geo.projection import reproject, to_position
from ..geo.shapes import grid_points_in
from ..landscape.features import with_source_shapes
from ..landscape.footing import CLASSES, STEEPEST, STRIDE_M, VERGE_M, Approach, Footing
from ..landscape.walking import pace_on
from ..probability.scenario import Scenario
from ..values.clock_times import later
from ..values.errors import InputError
from ..values.feedback import SILENT
from ..values.limits import MAX_FOOTING_CELLS
from ..values.position import Position
from ..values.sortie_states import ABORTED, BEGUN, OVER, PLANNED
from .daylight import at_night, dark_spans_s
from .recorded import SearchedArea
from .resource import Flight, Resource

_SPOTS = 20_000
_MOST_STEPS = 100_000

_footings: WeakKeyDictionary[Scenario, Footing] = WeakKeyDictionary()


@dataclass(frozen=True, kw_only=True, eq=False)
class Assignment:
    """An assignment is the `sortie`-th task of a team: to search a `shape`, and be back at a road after `hours`.

    The shape is a polygon, or a line to walk along. The task begins at the road, at the resource's `start`. `state` is
    one of `sortie_states.STATES`, and `reported_pod` is what the team said afterwards. `segment` names the user's own
    segment, if the area is one. All figures follow from the shape on the `footing`, in whose coordinate system it is.
    """

    resource: Resource
    shape: shapely.Geometry = field(repr=False)
    hours: float
    footing: Footing = field(repr=False)
    sortie: int = 1
    state: str = PLANNED
    reported_pod: float | None = None
    reported_at: datetime | None = None
    segment: str | None = None
    tracked_in: str | None = None
    """If this other program keeps its state, it has cleared ground only once that says so."""

    @property
    def name(self) -> str:
        """Return the team's name."""
        return self.resource.name

    @property
    def title(self) -> str:
        """Return words such as “Alpha's assignment 2”."""
        return f"{self.name}'s assignment {self.sortie}"

    @property
    def has_begun(self) -> bool:
        return self.state in BEGUN

    @property
    def is_over(self) -> bool:
        return self.state in OVER

    @property
    def crs(self) -> str:
        return self.footing.grid.crs

    @property
    def route(self) -> shapely.LineString | None:
        """Return the line to walk along, or None if the assignment is an area."""
        return self.shape if isinstance(self.shape, shapely.LineString) else None

    @cached_property
    def area(self) -> shapely.Geometry:
        """Return the polygon, or the corridor that the team sees from its route."""
        return self.shape if self.route is None else self.shape.buffer(self.resource.footprint_radius_m, quad_segs=4)

    @cached_property
    def ground(self) -> shapely.Geometry:
        """Return the part of the area that counts: no water and no steep ground, but for a route's own trail."""
        barred = self.footing.barred_near(self.area)
        return self.area.difference(barred if self.route is None else barred - self.route.buffer(VERGE_M, quad_segs=2))

    @cached_property
    def cells(self) -> Ints:
        """Return the cells of the footing's grid that lie in the ground."""
        return self.footing.cells_in(self.ground)

    @property
    def start(self) -> datetime | None:
        """Return when the team leaves the road, or None if the search has no start."""
        return self.resource.start

    @property
    def end(self) -> datetime | None:
        """Return when the team is due back at the road, or None if the search has no start."""
        return None if self.start is None else later(self.start, 3600 * self.hours)

    @cached_property
    def approach(self) -> Approach:
        """Return the walk from the nearest road to the area, or to the start of the route."""
        return self.footing.approach_to(self.ground if self.route is None else shapely.get_point(self.route, 0))

    @property
    def drop_off(self) -> Position:
        """Return where the team leaves the road, to within a cell."""
        return to_position(self.approach.xy.item(0, 0), self.approach.xy.item(0, 1), self.crs)

    @property
    def walk_in_s(self) -> float:
        return self.approach.seconds

    @property
    def walk_back_s(self) -> float:
        """Return the time to a road from the farthest part of the ground."""
        return self.footing.longest_walk_back_s(self.cells)

    @cached_property
    def search_s(self) -> float:
        """Return the time that the walks from the road and back leave. A route that is done sooner takes less."""
        if self.route is None:
            return max(3600 * self.hours - 2 * self.walk_in_s, 0.0)
        walk_out_s = self.footing.approach_to(shapely.get_point(self.route, -1)).seconds
        return float(np.clip(3600 * self.hours - self.walk_in_s - walk_out_s, 0, self.route_s))

    @property
    def route_s(self) -> float:
        """Return the time that all of the route takes, which for an area is 0."""
        return 0.0 if self.route is None else self.route.length / self.search_speed_mps

    @property
    def dark_s(self) -> float:
        """Return the part of `search_s` in which it is dark."""
        return seconds_in_the_dark(self.resource, self.drop_off, self.walk_in_s, self.search_s)

    @cached_property
    def search_speed_mps(self) -> float:
        """Return the speed at which the team covers the area evenly, or walks the route, with its slopes."""
        if self.route is not None:
            xy = shapely.get_coordinates(self.route.segmentize(STRIDE_M))
            return float(
                self.resource.speed_mps
                * self.route.length
                / level_metres(self.footing, xy[:-1], xy[1:], self.resource).sum()
            )
        slowness = self.footing.slowness.take(self.cells)
        return self.resource.speed_mps / (float(slowness.mean()) if len(slowness) else 1.0)

    @cached_property
    def coverage(self) -> float:
        """Return the ground that the team sweeps, as a multiple of that which it is to search."""
        area_m2 = float(self.ground.area if self.route is None else self.area.area)
        swept = swept_m2(self.resource, self.search_s, self.dark_s) * self.search_speed_mps / self.resource.speed_mps
        return swept / area_m2 if area_m2 else 0.0

    @cached_property
    def planned_pod(self) -> float:
        """Return the chance that the team finds a person who is on its ground."""
        if self.route is None:
            return -math.expm1(-self.coverage)
        # A route that winds or turns back passes some spots often. A pass is a run of steps near a spot.
        radius_m = self.resource.footprint_radius_m
        count = min(math.ceil(4 * self.route.length / radius_m), _MOST_STEPS)
        xy = shapely.get_coordinates(self.route)
        steps = points_at(xy, distances_along(xy), (np.arange(count) + 0.5) * self.route.length / count)
        spots = np.concatenate([grid_points_in(self.area, _SPOTS), steps[:1]])
        near = KDTree(spots).sparse_distance_matrix(KDTree(steps), radius_m, output_type="ndarray")
        pairs = np.sort(near["i"] * (count + 1) + near["j"])
        passes = np.bincount(pairs[np.diff(pairs, prepend=-2) > 1] // (count + 1), minlength=len(spots))
        per_pass = self.coverage * self.area.area / (2 * radius_m * self.route.length)
        return float(-np.expm1(-per_pass * passes).mean())

    @property
    def pod(self) -> float:
        """Return the reported POD, or else the planned one. An aborted assignment has only what is reported."""
        if self.reported_pod is not None:
            return self.reported_pod
        return 0.0 if self.state == ABORTED else self.planned_pod

    @property
    def spacing_m(self) -> float:
        """Return how far apart the searchers' lines must be to cover the ground once in the time, or infinity."""
        if self.route is not None:
            return self.resource.searcher_width_m
        walked_m = (self.resource.searchers or 1) * self.search_speed_mps * self.search_s
        return float(self.ground.area / walked_m) if walked_m else math.inf

    def as_flight(self) -> Flight:
        """Return the assignment as a flight that stays in one place, so that it counts wherever flights do."""
        first_s = min(self.walk_in_s, 3600 * self.hours)
        time_s = np.array([first_s, first_s + self.search_s])
        if self.is_over and self.start and self.reported_at and self.reported_at > self.start:
            time_s = time_s.clip(max=self.reported_at.timestamp() - self.start.timestamp())
        x, y = self.approach.xy[-1].tolist()
        is_reported = self.reported_pod is not None
        return Flight(
            resource=self.resource,
            xy=np.array([(x, y), (x, y)]),
            z=np.zeros(2),
            time_s=time_s,
            origin=(x, y, self.crs),
            row=-1,
            state=self.state,
            area=SearchedArea(
                ground=self.ground,
                pod=self.pod,
                number=self.sortie,
                is_reported=is_reported,
                is_tracked=self.tracked_in is not None,
            ),
        )


def footing_of(scenario: Scenario) -> Footing:
    """Return a scenario's footing, which is worked out once."""
    if scenario not in _footings:
        if scenario.probability.size > MAX_FOOTING_CELLS:
            raise InputError(
                f"The map has {scenario.probability.size:,} cells, and the limit for teams on the ground is "
                f"{MAX_FOOTING_CELLS:,}. Build it at a smaller size, or with larger cells.",
                "scenario",
            )
        features, shapes = scenario.features, None
        if features is not None and "class" in features:
            shapes = with_source_shapes(reproject(features[features["class"].isin(CLASSES)], scenario.crs), SILENT)
        _footings[scenario] = Footing(replace(scenario.landscape, shapes=shapes), scenario.ipp_xy)
    return _footings[scenario]


def level_metres(footing: Footing, starts: Floats, ends: Floats, team: Resource) -> Floats:
    """Return the level distance that takes a team as long as each step along a trail.

    One searcher keeps to the trail. Several go side by side, at the pace of the slope beside it.
    """
    slowness = 1 / pace_on(footing.slopes_along(starts, ends).clip(-STEEPEST, STEEPEST))
    if (team.searchers or 1) > 1:
        cells = footing.grid.cells_at((starts + ends) / 2)
        slowness = np.where(cells < 0, slowness, footing.slowness.take(cells))
    return np.asarray(np.hypot(*(ends - starts).T) * slowness)


def swept_m2(team: Resource, search_s: float, dark_s: float) -> float:
    """Return the level ground that a team sweeps in `search_s` seconds, of which `dark_s` are in the dark."""
    return team.speed_mps * (team.team_width_m * (search_s - dark_s) + at_night(team).team_width_m * dark_s)


def seconds_in_the_dark(team: Resource, place: Position, first_s: float, duration_s: float) -> float:
    """Return how long it is dark for a team, in a time that begins `first_s` after its start."""
    if team.start is None or not duration_s:
        return 0.0
    last_s = first_s + duration_s
    return float(np.diff(dark_spans_s(team.start, place, first_s, last_s).clip(first_s, last_s)).sum())

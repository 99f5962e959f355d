"""Pinhole sensors look from a point in the air, in a direction, at ground that may be hilly.

Each tile is judged by one sample spot, and a sampled person is a spot like any other.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import shapely
from scipy.optimize import brentq

from ..flight.plan import lines_of
from ..flight.resource import Flight
from ..geo.arrays import Floats, batches_of, expand
from ..geo.rasterise import outline_of_cells
from ..landscape.landscape import Landscape
from ..values.cameras import Camera
from ..values.feedback import SILENT, Feedback
from ..values.limits import MAX_CAMERA_SWATHS, MAX_LOGGED_SWATHS
from .frustum import Frustum, Motions, Reach
from .looks import BLOCK_SIDE, Blocks, Footage, Spots
from .pieces import ROUNDING_S, points_near, same_rows, start_of_last_stay
from .sensor import FINEST_TILE_M, Passes, PersonPasses, Revision, Sensor, Tracker, check_length
from .tiles import Tiling
from .views import BREAK_S, HEIGHT, TIME, Views, views_of

_SPOTS_PER_LOGGED_SWATH = 16
_LOOKS_PER_BATCH = 150_000
_LEAST_POD = 0.002
_DISC_DEPTH = 2
_GIVEN_POD_DEPTH = 4
"""A POD that the user gives holds no farther along the camera's axis than these multiples of its height."""


@dataclass(frozen=True, kw_only=True)
class Pinhole(Sensor):
    """A pinhole sensor sees the ground in its frustum. `altitude_m` is its usual height above the ground.

    One that `is_logged` is sampled more finely, and the terrain hides ground from it; from straight above, only a cliff
    would.
    """

    altitude_m: float
    is_logged: bool = False

    @property
    @abstractmethod
    def frustum(self) -> Frustum:
        """Return the space that the sensor sees."""

    @abstractmethod
    def farthest_m(self, heights_m: Floats) -> Floats:
        """Return the depth beyond which the sensor notices nobody, from these heights above the ground."""

    def noticing(self, depth_m: Floats) -> Floats:
        """Return the chance to notice a person in the open at each depth."""
        return np.full_like(depth_m, self.pod)

    @property
    def tile_m(self) -> float:
        if self.is_logged:
            return max(self.swath_m / _SPOTS_PER_LOGGED_SWATH, FINEST_TILE_M)
        return super().tile_m

    def passes(self, tiling: Tiling, flights: Sequence[Flight], feedback: Feedback) -> Passes:
        return self.passes_along(tiling, _footage(self, tiling.landscape, tuple(flights)), feedback)

    def passes_over(
        self, persons: Floats, landscape: Landscape, flights: Sequence[Flight], feedback: Feedback
    ) -> PersonPasses:
        return self.passes_along_over(persons, landscape, _footage(self, landscape, tuple(flights)), feedback)

    def tracker(self, tiling: Tiling, persons: Floats) -> Tracker:
        return _ViewTracker(self, tiling, persons)

    def footage(self, landscape: Landscape, views: Views) -> Footage:
        """Return the sensor's footage of a landscape along these views."""
        motions = Motions.of(views, self.farthest_m(np.maximum(views.start[:, HEIGHT], views.end[:, HEIGHT])))
        return Footage(
            views=views,
            reach=Reach(motions, self.frustum, landscape.terrain),
            noticing=self.noticing,
            gaps=landscape.gaps if self.minds_cover else None,
            terrain=landscape.terrain if self.is_logged else None,
        )

    def passes_along(self, tiling: Tiling, footage: Footage, feedback: Feedback) -> Passes:
        """Return the start of each of the footage's passes over each spot."""
        blocks = Blocks(tiling)
        block, view = blocks.near(footage.reach, feedback.part(0, 0.2))
        numbers, firsts, counts = np.unique(block, return_index=True, return_counts=True)
        several = [Passes.none()]
        for batch in batches_of(counts, _LOOKS_PER_BATCH // BLOCK_SIDE**2):
            feedback.progress(0.2 + 0.8 * batch.start / len(numbers))
            group, _ = expand(counts[batch])
            own_views = view[firsts[batch.start] :][: len(group)]
            found = footage.passes(blocks.spots_of(numbers[batch]), group, own_views)
            row, column = (values.take(found.spot) for values in blocks.tiles_of(numbers[batch]))
            several.append(Passes.on_whole_tiles(row, column, found))
        return Passes.in_a_row(several)

    def passes_along_over(
        self, persons: Floats, landscape: Landscape, footage: Footage, feedback: Feedback
    ) -> PersonPasses:
        """Return the start of each of the footage's passes over each person."""
        blocks = Blocks(Tiling.fitting(landscape, 2 * self.tile_m))
        own_block = blocks.containing(persons)
        block, view = blocks.near(footage.reach, feedback.part(0, 0.2), among=np.unique(own_block))
        firsts = np.searchsorted(block, own_block)
        counts = np.searchsorted(block, own_block, "right") - firsts
        near = np.flatnonzero(counts)
        several = [PersonPasses.none()]
        for batch in batches_of(counts[near], _LOOKS_PER_BATCH):
            feedback.progress(0.2 + 0.8 * batch.start / len(near))
            members = near[batch]
            group, rank = expand(counts[members])
            found = footage.passes(Spots.at(persons[members], landscape), group, view[firsts[members][group] + rank])
            several.append(PersonPasses(members[found.spot], *found[1:]))
        return PersonPasses.in_a_row(several)

    def ground_seen(self, landscape: Landscape | None, flights: Sequence[Flight], rough: bool) -> shapely.Geometry:
        if landscape is None or not self.is_logged:
            return self.outline(lines_of(flights), rough)
        return ground_passed(self, landscape, flights)


def ground_passed(sensor: Sensor, landscape: Landscape, flights: Sequence[Flight]) -> shapely.Geometry:
    """Return the outline of the tiles over which a sensor has a pass in sight."""
    tiling = Tiling.fitting(landscape, sensor.tile_m)
    hits = sensor.passes(tiling, flights, SILENT).in_sight().hits
    hits = hits.take(np.unique(hits.tiles, return_index=True)[1])
    if not len(hits.mask):
        return shapely.Polygon()
    tiles = outline_of_cells(hits.row, hits.column, landscape.grid.west, landscape.grid.north, tiling.tile_m)
    # The spots' scatter leaves teeth and notches of one tile, and each of these steps takes off one kind.
    smoothing_m = 0.6 * tiling.tile_m
    smooth = tiles.buffer(-smoothing_m, 2).buffer(2 * smoothing_m, 2).buffer(-smoothing_m, 2)
    return smooth.simplify(smoothing_m / 2)


class _ViewTracker(Tracker):
    """This tracker revises a camera's passes from the first that may be under way where its views change."""

    def __init__(self, camera: Pinhole, tiling: Tiling, persons: Floats) -> None:
        self._camera = camera
        self._tiling = tiling
        self._persons = persons
        self._poses: Floats = np.zeros((0, 2 * (HEIGHT + 1)))
        self._boxes: Floats = np.zeros((0, 2, 2))

    def follow(self, flight: Flight) -> Revision:
        camera = self._camera
        landscape = self._tiling.landscape
        views = views_of([flight], landscape, camera.swath_m)
        poses = np.column_stack([views.start, views.end])
        kept = same_rows(poses, self._poses)
        if kept == len(poses) == len(self._poses):
            return Revision.none()
        self._poses = poses
        if not len(poses):
            return Revision.none()._replace(since_ms=-math.inf)

        # A pass goes on over a view that misses its spot, if that view is no longer than a break.
        start_s = views.start[:, TIME]
        end_s = views.end[:, TIME]
        lasting = np.flatnonzero(end_s[:kept] - start_s[:kept] > BREAK_S)
        stay = start_of_last_stay(self._boxes[lasting])
        since_s = start_s[lasting[stay]] - ROUNDING_S if stay else -math.inf
        first = int(np.searchsorted(end_s, since_s - 2 * BREAK_S))

        footage = camera.footage(landscape, views.take(np.arange(first, len(poses))))
        boxes = np.stack(footage.reach.boxes, axis=1)
        self._boxes = np.concatenate([self._boxes[:first], boxes])
        over_persons = PersonPasses.none()
        if len(near := points_near(self._persons, boxes)):
            over_persons = camera.passes_along_over(self._persons[near], landscape, footage, SILENT)
            over_persons = over_persons._replace(person=near[over_persons.person])
        return Revision(since_s * 1000, camera.passes_along(self._tiling, footage, SILENT), over_persons)


@lru_cache(maxsize=1)
def _footage(sensor: Pinhole, landscape: Landscape, flights: tuple[Flight, ...]) -> Footage:
    """Return the footage of flights, and refuse those that are too long.

    The last result is kept, since a score asks for the map and then for the persons.
    """
    length_m = sum(flight.length_m for flight in flights)
    check_length(length_m, sensor.swath_m * (MAX_LOGGED_SWATHS if isinstance(sensor, Cone) else MAX_CAMERA_SWATHS))
    return sensor.footage(landscape, views_of(flights, landscape, sensor.swath_m))


@dataclass(frozen=True, kw_only=True)
class Cone(Pinhole):
    """A cone is the paper's disc, for a flight whose log tells its height or where it looked."""

    fov_deg: float
    pod: float = 1.0

    @property
    def swath_m(self) -> float:
        return 2 * self.altitude_m * math.tan(math.radians(self.fov_deg) / 2)

    @cached_property
    def frustum(self) -> Frustum:
        return Frustum.of_cone(math.tan(math.radians(self.fov_deg) / 2))

    def farthest_m(self, heights_m: Floats) -> Floats:
        return _DISC_DEPTH * heights_m


@dataclass(frozen=True, kw_only=True)
class Frame(Pinhole):
    """A frame is a camera's picture. Its POD falls with the depth, unless the user's `given_pod` replaces that."""

    camera: Camera
    given_pod: float | None = None
    minds_cover = True

    @property
    def pod(self) -> float:  # type: ignore[override]
        return self.given_pod or float(self.camera.noticing(self.altitude_m))

    @property
    def swath_m(self) -> float:
        return 2 * self.altitude_m * self.camera.half_frame[0]

    @cached_property
    def frustum(self) -> Frustum:
        return Frustum.of_frame(*self.camera.half_frame)

    def noticing(self, depth_m: Floats) -> Floats:
        return super().noticing(depth_m) if self.given_pod else np.asarray(self.camera.noticing(depth_m))

    def farthest_m(self, heights_m: Floats) -> Floats:
        if self.given_pod:
            return _GIVEN_POD_DEPTH * heights_m
        return np.asarray(np.maximum(self._faint_m, _DISC_DEPTH * heights_m))

    @cached_property
    def _faint_m(self) -> float:
        """Return the depth at which the camera all but ceases to notice a person."""
        return float(brentq(lambda depth_m: self.camera.noticing(depth_m) - _LEAST_POD, 0.1, 1e7))

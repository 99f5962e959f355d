"""Find the places along roads at which a team could take off, and tell why a place is unfit for that."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from ..flight.reach import check_take_off
from ..flight.resource import Resource
from ..flight.zones import NoFlyZones
from ..geo.arrays import Bools, Floats, Geometries, Ints, expand, simple_parts
from ..geo.projection import reproject
from ..landscape.canopy import SCRUB_GAP
from ..landscape.features import with_source_shapes
from ..landscape.obstacles import obstacles_in
from ..probability.scenario import Scenario
from ..values.errors import InputError
from ..values.feedback import SILENT
from ..values.vocabulary import SEA
from .launch_estimates import closed_by_zones, kind_of

STEEPEST_DEG = 30.0  # of the hillside, into which a road is cut level
APART_M = 250.0
"""Sites that are nearer to each other than this are one place."""

AT_HAZARD = "under a wire or at another hazard"
IN_ZONE = "in a no-fly zone or its margin"
IN_WATER = "in water"
NO_ELEVATION = "without elevation"
UNDER_TREES = "under trees or among roofs"
STEEP = f"on ground steeper than {STEEPEST_DEG:g}°"

_ALONG_ROAD_M = 25.0
_SPACING_M = 100.0
_MOST_SITES = 400
_NEARBY_M = 1_000.0  # the probability within about this distance tells where sites are worth trying close together
_RIVER_M = 3.0  # to each side of a river that is mapped as a line
_BRIDGE_M = 15.0
_SLOPE_ACROSS_M = 10.0
_NEAR_HAZARD_M = 40.0
_BESIDE_VOID_M = 20.0
_CROSS = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
_SPARE_M = 5.0  # from a hazard or a zone, since nobody stands exactly at a position that was chosen for them
_RINGS_M = np.concatenate([np.arange(10.0, 300, 10), np.arange(300.0, 3001, 50)])
_OPEN_WITHIN_M = 300.0
_DIRECTIONS = 36


@dataclass(frozen=True, eq=False)
class LaunchGround:
    """The ground of a scenario, with the zones on it, decides where a team can take off."""

    scenario: Scenario
    team: Sequence[Resource]
    zones: NoFlyZones

    def faults(self, xy: Floats, spare_m: float = 0.0) -> NDArray[np.object_]:
        """Return in words why each point is unfit, or empty text. Hazards and zones count from `spare_m` farther."""
        faults = np.full(len(xy), "", dtype=object)
        for fault, is_at_fault in self._quick_faults(xy, spare_m).items():
            faults[(faults == "") & is_at_fault] = fault
        faults[self.at_hazard(xy, spare_m)] = AT_HAZARD
        return faults

    def at_hazard(self, xy: Floats, spare_m: float = 0.0) -> Bools:
        """Return whether a hazard keeps any of the aircraft from taking off at each point, or `spare_m` beside it."""
        is_unfit = np.zeros(len(xy), bool)
        aircraft = {each.clearance: each for each in self.team if each.is_aircraft}.values()
        obstacles = obstacles_in(self.scenario.landscape)
        if obstacles is None or not aircraft or not len(xy):
            return is_unfit
        is_near = np.isfinite(obstacles.floors_at(xy, _NEAR_HAZARD_M))
        is_near[_near(obstacles.closed, xy, _NEAR_HAZARD_M)] = True
        offsets = [np.zeros(2), *(spare_m * _CROSS if spare_m else ())]
        for index in np.flatnonzero(is_near):
            try:
                for drone in aircraft:
                    for offset in offsets:
                        check_take_off(xy[index] + offset, drone, self.scenario.landscape)
            except InputError:
                is_unfit[index] = True
        return is_unfit

    def along_roads(self) -> Floats:
        """Return fit points along the roads and tracks, close together where much probability is near."""
        parts, _ = simple_parts(self._shapes("road"))
        lines = parts[shapely.get_dimensions(parts) == 1]
        counts = np.ceil(shapely.length(lines) / _ALONG_ROAD_M).astype(np.intp)
        line, rank = expand(counts)
        points = shapely.line_interpolate_point(lines[line], (rank + 0.5) / counts[line], normalized=True)
        places = shapely.point_on_surface(parts[shapely.get_dimensions(parts) != 1])
        xy = shapely.get_coordinates(np.concatenate([points, places]))
        xy = xy[self.scenario.grid.cells_at(xy) >= 0]

        # The features do not say which road is a bridge, but one that is this near to water may be.
        is_fit = ~np.any(list(self._quick_faults(xy, _SPARE_M).values()), axis=0)
        is_fit[_near(self._shapes("water", "drainage"), xy, _BRIDGE_M)] = False
        xy = self._thinned(xy[is_fit])
        return np.asarray(xy[~self.at_hazard(xy, _SPARE_M)])

    def nearest_fit(self, xy: Floats, others: Floats, apart_m: float) -> tuple[Floats, bool] | None:
        """Return the nearest fit spot to a point that is apart from some `others`, and whether it is open and level.

        It may be under trees or steep only if no other is near. None means that hazards close all ground around.
        """
        angles = np.linspace(0, 2 * math.pi, _DIRECTIONS, endpoint=False)
        around = np.column_stack([np.cos(angles), np.sin(angles)])
        spots = (xy + _RINGS_M[:, np.newaxis, np.newaxis] * around).reshape(-1, 2)
        spots = spots[(np.linalg.norm(spots[:, np.newaxis] - others, axis=2) > apart_m).all(axis=1)]
        faults = self._quick_faults(spots, _SPARE_M)
        is_allowed = ~(faults[IN_ZONE] | faults[IN_WATER] | faults[NO_ELEVATION])
        is_good = is_allowed & ~(faults[UNDER_TREES] | faults[STEEP]) & (np.hypot(*(spots - xy).T) < _OPEN_WITHIN_M)
        for index in np.concatenate([np.flatnonzero(is_good), np.flatnonzero(is_allowed & ~is_good)]):
            if not self.at_hazard(spots[[index]], _SPARE_M)[0]:
                return spots[index], not (faults[UNDER_TREES][index] or faults[STEEP][index])
        return None

    def _quick_faults(self, xy: Floats, spare_m: float) -> dict[str, Bools]:
        """Return which points have each fault, other than a hazard. A team on foot minds only zones and water."""
        landscape = self.scenario.landscape
        faults = {name: np.zeros(len(xy), bool) for name in (IN_ZONE, IN_WATER, NO_ELEVATION, UNDER_TREES, STEEP)}
        faults[IN_ZONE] = self._in_zones(xy, spare_m)
        water = self._shapes("water", SEA)
        is_line = shapely.get_dimensions(water) < 2
        faults[IN_WATER][_near(water[is_line], xy, _RIVER_M)] = True
        faults[IN_WATER][_near(water[~is_line], xy, 0)] = True
        if all(each.is_on_foot for each in self.team) or not len(xy):
            return faults
        if landscape.gaps is not None:
            cells = landscape.grid.cells_at(xy)
            faults[UNDER_TREES] = (cells >= 0) & (landscape.gaps.take(cells) < SCRUB_GAP)
        if landscape.terrain is not None:
            east, west, north, south = (landscape.ground_at(xy + _SLOPE_ACROSS_M / 2 * each) for each in _CROSS)
            slopes = np.hypot(east - west, north - south) / _SLOPE_ACROSS_M
            faults[STEEP] = slopes > math.tan(math.radians(STEEPEST_DEG))
            beside_m = sum(landscape.ground_at(xy + _BESIDE_VOID_M * each) for each in _CROSS)
            faults[NO_ELEVATION] = np.isnan(slopes + beside_m)
        return faults

    def _in_zones(self, xy: Floats, spare_m: float) -> Bools:
        """Return whether each point is in a zone, or its margin, that binds the team if it takes off there."""
        kinds = list(dict.fromkeys(map(kind_of, self.team)))
        closed = closed_by_zones(self.zones, kinds, self.scenario, np.array(self.scenario.ipp_xy))
        is_inside = np.array(shapely.dwithin(closed, shapely.points(xy), spare_m))
        if not self.zones.always_bind:
            # A zone of some heights may bind only the climb from a point under it.
            shapes = np.array([zone.shape for zone in self.zones.zones], dtype=object)
            near = _near(shapes, xy, max(each.no_fly_margin_m for each in kinds) + _NEAR_HAZARD_M)
            for index in np.unique(near[~is_inside[near]]):
                closed = closed_by_zones(self.zones, kinds, self.scenario, xy[index])
                is_inside[index] = closed.dwithin(shapely.Point(xy[index]), spare_m)
        return is_inside

    def _thinned(self, xy: Floats) -> Floats:
        """Return the highest of the points in each square. The squares are larger where little probability is near."""
        grid = self.scenario.grid
        xy = xy[np.argsort(-self.scenario.landscape.ground_at(xy), kind="stable")]
        xy = _first_in_squares(xy, _SPACING_M)
        if len(xy) <= _MOST_SITES:
            return xy
        stride = max(int(_NEARBY_M / 5 / grid.cell_m), 1)
        blocks = self.scenario.probability
        for axis in (0, 1):
            blocks = np.add.reduceat(blocks, np.arange(0, blocks.shape[axis], stride), axis=axis)
        rows, columns = np.divmod(grid.cells_at(xy), grid.columns)
        nearby = gaussian_filter(blocks, _NEARBY_M / stride / grid.cell_m)[rows // stride, columns // stride]
        is_close = np.argsort(np.argsort(-nearby)) < _MOST_SITES // 2
        others, spacing_m = xy[~is_close], _SPACING_M
        while len(others) > _MOST_SITES // 2:
            spacing_m *= 1.2
            others = _first_in_squares(others, spacing_m)
        return np.concatenate([xy[is_close], others])

    def _shapes(self, *classes: str) -> Geometries:
        """Return the features of some classes, as they were mapped."""
        shapes, names = self._features
        return np.asarray(shapes[np.isin(names, classes)])

    @cached_property
    def _features(self) -> tuple[Geometries, NDArray[np.object_]]:
        """Return the shapes and the classes of the roads and the waters."""
        features = self.scenario.features
        if features is None or "class" not in features:
            return np.array([], dtype=object), np.array([], dtype=object)
        wanted = features[features["class"].isin(("road", "water", "drainage", SEA))]
        shapes = with_source_shapes(reproject(wanted, self.scenario.crs), SILENT)
        return shapes.geometry.to_numpy(), shapes["class"].to_numpy(dtype=object)


def different_places(xy: Floats, found: Floats, apart_m: float | None) -> Ints:
    """Return the indices of the sites that find anything, the best first, but for any within `apart_m` of a better."""
    order = np.argsort(-found, kind="stable")[: np.count_nonzero(found)]
    if apart_m is None:
        return order
    neighbours = KDTree(xy).query_ball_point(xy, apart_m)
    is_taken = np.zeros(len(xy), bool)
    kept = []
    for index in order:
        if not is_taken[index]:
            kept.append(index)
            is_taken[neighbours[index]] = True
    return np.array(kept, dtype=np.intp)


def _near(shapes: Geometries, xy: Floats, distance_m: float) -> Ints:
    """Return the indices of the points that are within a distance of any of the shapes. Some may be repeated."""
    points = shapely.STRtree(shapely.points(xy))
    return np.asarray(points.query(shapes, predicate="dwithin", distance=distance_m)[1])


def _first_in_squares(xy: Floats, side_m: float) -> Floats:
    """Return the first of the points in each square of a grid, in their order."""
    return np.asarray(xy[np.sort(np.unique(xy // side_m, axis=0, return_index=True)[1])])

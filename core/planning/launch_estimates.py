"""Estimate in about a millisecond what a team would find from a launch point.

A coarse fan tells which ground each drone can get to. The team's batteries are then spent on the best passes over that
ground, of which the far ones cost more, since the way there takes a share of each sortie.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter, label

from ..flight.clearance import SPARE_ABOVE_M, SPARE_ACROSS_M
from ..flight.resource import Resource
from ..flight.zones import NoFlyZones
from ..geo.arrays import Bools, Floats, Ints
from ..geo.grid import Grid
from ..landscape.fan import Fan
from ..landscape.line_of_sight import in_sight
from ..landscape.obstacles import obstacles_in
from ..probability.scenario import Scenario
from ..sensing.sweeps import sensor_of
from ..values.errors import InputError
from .estimates import ExpectedGain
from .ground_in_reach import ground_in_reach, reach_m, sortie_m, track_factor, way_factor

# These two are fitted to plans of the planner optimised.
_BLUR_SWATHS = 0.25  # a route cannot pick out good ground that is narrower than this
_WAY_COST = (
    0.7  # the power of a sortie's share that is left at a spot: below 1, since the way there finds something too
)

_RAYS = 180
_RANGES = 100
_LEAST_STEP_M = 20.0
_CELLS_ACROSS = 400
_BEST_CELLS = 2_000
"""This many of the best cells are each a spot. Beyond them, a spot stands for more cells the worse they are."""
_MOST_PASSES = 5
_NEAR_ENOUGH = 0.97
_LEVELS = 400
_LEVELS_PER_E = 25

Start = tuple[float, float]


def kind_of(resource: Resource) -> Resource:
    """Return a resource without its name and its launch point, so that those that fly alike are equal."""
    return replace(resource, name="", launch=None)


def closed_by_zones(
    zones: NoFlyZones, team: Sequence[Resource], scenario: Scenario, launch: Floats
) -> shapely.Geometry:
    """Return the zones that bind a team from a launch point, with the widest of its margins."""
    binding = zones.binding(team, launch[np.newaxis], scenario.landscape.terrain)
    if binding is None:
        return shapely.Polygon()
    closed = binding.buffer(1.03 * max(each.no_fly_margin_m + each.clock.stray_m for each in team) + 1, quad_segs=4)
    shapely.prepare(closed)
    return closed


@dataclass(frozen=True, eq=False)
class _Access:
    """A drone can get to these `spots` from a launch point, and has the share `time_left` of a sortie at each."""

    spots: Ints
    time_left: Floats


class LaunchEstimator:
    """An estimator holds a map's best ground as weighted spots, and what closes ground to a team.

    It serves the launch points in and around `sites`. Only the ground `within` a polygon counts, if one is given.
    """

    def __init__(
        self,
        scenario: Scenario,
        team: Sequence[Resource],
        sites: Floats,
        zones: NoFlyZones,
        within: shapely.Geometry | None,
    ) -> None:
        self._scenario, self._landscape, self._zones = scenario, scenario.landscape, zones
        kinds = list(dict.fromkeys(map(kind_of, team)))
        gains = {kind: _blurred_gain(scenario, kind, within) for kind in kinds}
        cells, counts = _spots(sum(gains.values(), np.zeros(scenario.probability.size)))
        self._xy = scenario.grid.centres(cells)
        self._areas_m2 = counts * scenario.grid.cell_area_m2
        self._gains = {kind: gain[cells] for kind, gain in gains.items()}
        self._accesses: dict[tuple[Resource, Start], _Access] = {}

        ipp = np.array(scenario.ipp_xy)
        self._tracks_m = {
            kind: min(kind.budget_m, kind.route_budget_m / track_factor(kind.clock.at(ipp, self._landscape)))
            for kind in kinds
        }
        farthest_m = scenario.radius_m + max(map(reach_m, kinds))
        radius_m = max(scenario.radius_m, min(np.hypot(*(sites - ipp).T).max(initial=0), farthest_m)) + 100
        cell_m = max(2 * radius_m / _CELLS_ACROSS, 1.5 * _LEAST_STEP_M)
        self._grid = Grid.around(scenario.crs, scenario.ipp_xy, radius_m, cell_m)
        centres = self._grid.centres(np.arange(self._grid.rows * self._grid.columns))
        self._floors_m = np.full(len(centres), -np.inf)
        is_closed_to_all = np.zeros(len(centres), bool)
        if (obstacles := obstacles_in(self._landscape)) is not None:
            self._floors_m = obstacles.floors_at(centres, 2 * SPARE_ACROSS_M) + SPARE_ABOVE_M
            is_closed_to_all = _holds(shapely.union_all(obstacles.closed), centres)
        self._in_zone = {
            kind: _holds(closed_by_zones(zones, [kind], scenario, ipp).buffer(cell_m / 2, quad_segs=1), centres)
            for kind in kinds
        }
        self._is_closed = {kind: self._in_zone[kind] | (is_closed_to_all & kind.is_aircraft) for kind in kinds}

    def regions(self, sites: Floats) -> Ints:
        """Return a number for each site, which is the same for sites that no zones part from each other."""
        is_free = ~np.any(list(self._in_zone.values()), axis=0).reshape(self._grid.shape)
        return np.asarray(label(is_free)[0].take(self._grid.cells_at(sites)))

    def from_each(self, team: Sequence[Resource], sites: Floats) -> Floats:
        """Return the POS of the whole team from each of some sites."""
        counts = Counter(map(kind_of, team))
        found = np.zeros(len(sites))
        for index, site in enumerate(sites):
            left = np.ones(len(self._xy))
            found[index] = sum(
                self._spend(kind, count, self._access(kind, site), left) for kind, count in counts.items()
            )
        return found

    def from_own(self, kinds: Sequence[Resource], starts: Sequence[Start]) -> float:
        """Return the POS of some drones, each from its own start. Aircraft keep to the ground nearest that."""
        pads = list(dict.fromkeys(starts))
        x, y = self._xy.T
        nearest = np.argmin([(x - east) ** 2 + (y - north) ** 2 for east, north in pads], axis=0)
        left = np.ones(len(self._xy))
        found = 0.0
        for (kind, start), count in Counter(zip(kinds, starts, strict=True)).items():
            access = self._kept_access(kind, start)
            if kind.is_aircraft:
                is_own = nearest[access.spots] == pads.index(start)
                access = _Access(access.spots[is_own], access.time_left[is_own])
            found += self._spend(kind, count, access, left)
        return found

    def correct(self, team: Sequence[Resource], start: Start) -> bool:
        """Check a site on the planners' own ground, and return whether `from_own` now gives less for it.

        That takes as long as some fifty estimates. It catches a thin band that cuts off all ground behind it, and a
        site at which the limits leave no room.
        """
        is_corrected = False
        for kind, count in Counter(map(kind_of, team)).items():
            coarse = self._kept_access(kind, start)
            try:
                ground = ground_in_reach(self._scenario, kind, np.array(start), self._zones)
            except InputError:
                ground = shapely.Polygon()
            is_open = _holds(ground.buffer(self._scenario.grid.cell_m / 2, quad_segs=1), self._xy[coarse.spots])
            exact = _Access(coarse.spots[is_open], coarse.time_left[is_open])
            found, expected = (self._spend(kind, count, each, np.ones(len(self._xy))) for each in (exact, coarse))
            if found < _NEAR_ENOUGH * expected:
                self._accesses[kind, start], is_corrected = exact, True
        return is_corrected

    def _kept_access(self, kind: Resource, start: Start) -> _Access:
        """Return the spots that a drone can get to from a start, which are worked out once."""
        if (kind, start) not in self._accesses:
            self._accesses[kind, start] = self._access(kind, np.array(start))
        return self._accesses[kind, start]

    def _access(self, kind: Resource, site: Floats) -> _Access:
        """Return the spots that a drone can get to from a site."""
        east_m, north_m = (self._xy - site).astype(np.float32).T
        away_m = np.sqrt(east_m**2 + north_m**2)
        spots = np.flatnonzero(away_m < reach_m(kind))
        if len(spots) and (kind.is_aircraft or self._is_closed[kind].any()):
            step_m = max(float(away_m[spots].max()) / _RANGES, _LEAST_STEP_M)
            turn = 2 * math.pi / _RAYS
            fan = Fan(
                origin=site,
                angles=turn * np.arange(_RAYS),
                turn=turn,
                ranges_m=step_m * np.arange(_RANGES + 1),
                terrain=self._landscape.terrain if kind.is_aircraft else None,
            )
            rays = np.rint(np.arctan2(north_m[spots], east_m[spots]) / turn).astype(np.intp) % _RAYS
            spots = spots[self._open_samples(kind, fan)[rays, np.rint(away_m[spots] / step_m).astype(np.intp)]]
        ways = 2 if kind.return_to_launch else 1
        ways_m = ways * away_m[spots] * way_factor(kind.clock.at(site, self._landscape), self._xy[spots] - site)
        return _Access(spots, (1 - ways_m / sortie_m(kind)).clip(0) ** _WAY_COST)

    def _open_samples(self, kind: Resource, fan: Fan) -> Bools:
        """Return which of a fan's samples a drone may fly over, and can get to from the origin."""
        cells = self._grid.cells_at(fan.xy.reshape(-1, 2)).reshape(_RAYS, -1)
        is_closed = self._is_closed[kind][cells] & (cells >= 0)
        is_closed[:, :2] = False  # a site that is fit may share its cell with a zone's margin
        if kind.is_aircraft:
            if kind.lost_link == "return":
                is_closed = np.logical_or.accumulate(is_closed, axis=1)
            floors_m = np.where(cells >= 0, self._floors_m[cells], -np.inf)
            take_off_m, clearance = float(fan.ground_m[0, 0]), kind.clearance
            heights_m = np.maximum(fan.ground_m + kind.altitude_m, floors_m)
            is_closed[:, 2:] |= ~(heights_m <= clearance.caps_m(fan.ground_m, take_off_m) + 0.01)[:, 2:]
            if kind.height_limit_m is not None:
                way_home_m = np.fmax.accumulate(np.fmax(fan.ground_m + clearance.on_way_home_m, floors_m), axis=1)
                is_closed |= way_home_m > take_off_m + kind.height_limit_m
            if kind.link == "keep" and fan.terrain is not None:
                is_closed |= ~in_sight(fan, kind.altitude_m)
            is_closed |= math.isnan(take_off_m)
        # With two turns side by side, ground is also joined across the first ray.
        parts = label(np.concatenate([~is_closed, ~is_closed]))[0]
        is_joined = (parts == parts[0, 0]) & (parts > 0)
        return np.asarray(is_joined[:_RAYS] | is_joined[_RAYS:])

    def _spend(self, kind: Resource, count: int, access: _Access, left: Floats) -> float:
        """Return what some drones of a kind find on their best passes, and take that off the shares that are `left`."""
        sensor = sensor_of(kind)
        first = self._gains[kind][access.spots] * left[access.spots]
        if not first.any():
            return 0.0
        passes = 1 if sensor.pod == 1 else _MOST_PASSES
        gains = first * (1 - sensor.pod) ** np.arange(passes)[:, np.newaxis]
        areas_m2 = self._areas_m2[access.spots]
        budget_m2 = count * kind.sorties * self._tracks_m[kind] * sensor.swath_m

        # Sorting the passes into levels of worth is quicker than sorting them one by one.
        worth = (gains * access.time_left).astype(np.float32).clip(1e-30)
        levels = np.minimum(_LEVELS_PER_E * np.log(worth.max() / worth), _LEVELS).astype(np.intp)
        costs_m2 = np.bincount(levels.ravel(), np.tile(areas_m2 / access.time_left.clip(1e-3), passes))
        flown = (1 + (budget_m2 - costs_m2.cumsum()) / costs_m2.clip(1e-9)).clip(0, 1)[levels]
        left[access.spots] *= np.prod(1 - sensor.pod * flown, axis=0)
        return float((gains * flown).sum(axis=0) @ areas_m2)


def _holds(shape: shapely.Geometry, xy: Floats) -> Bools:
    """Return whether each point lies in a shape."""
    shapely.prepare(shape)
    return np.asarray(shapely.intersects_xy(shape, *xy.T))


def _blurred_gain(scenario: Scenario, kind: Resource, within: shapely.Geometry | None) -> Floats:
    """Return for each cell the probability per square metre that a pass through it finds."""
    grid, sensor = scenario.grid, sensor_of(kind)
    cells = np.flatnonzero(scenario.probability)
    if within is not None:
        cells = cells[_holds(within, grid.centres(cells))]
    gain = np.zeros(grid.shape)
    gain.ravel()[cells] = ExpectedGain.of(scenario, sensor).at(grid.centres(cells), is_smooth=False)
    return np.asarray(gaussian_filter(gain, _BLUR_SWATHS * sensor.swath_m / grid.cell_m, truncate=2.5).ravel())


def _spots(gain: Floats) -> tuple[Ints, Ints]:
    """Return cells that stand for all with any gain, and for how many each stands."""
    cells = np.flatnonzero(gain)
    cells = cells[np.argsort(-gain[cells])]
    steps = math.ceil(_BEST_CELLS * math.log(max(len(cells) / _BEST_CELLS, 1))) + 1
    ranks = np.append(np.arange(_BEST_CELLS), np.rint(_BEST_CELLS * np.exp(np.arange(steps + 1) / _BEST_CELLS)))
    bounds = np.unique(np.minimum(ranks, len(cells)).astype(np.intp))
    return cells[(bounds[:-1] + bounds[1:]) // 2], np.diff(bounds)

"""This module finds a camera's passes over spots on the ground, and the best look of each pass.

Each tile has one sample spot. Tiles are grouped in blocks, so that a view is tried only on the blocks that it may see.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geo.arrays import Bools, Floats, Ints, batches_of, distances_along, expand, group_maxima
from ..geo.lines import points_at
from ..landscape.landscape import Landscape
from ..landscape.terrain import Terrain
from ..values.errors import InputError
from ..values.feedback import Feedback
from .frustum import Frustum, Motions, Reach, Stays, stays_of
from .tiles import Tiling
from .views import BREAK_S, TIME, Views

_LEAST_COSINE = 1e-3
_SAME_DEPTH_M = 0.01
_STEEPNESS_WEIGHT = 1e-4  # of equally good looks the steepest counts, which the terrain is least likely to hide

BLOCK_SIDE = 4
"""A block is so many tiles wide."""
_ROWS, _COLUMNS = (values[:, np.newaxis] for values in np.divmod(np.arange(BLOCK_SIDE**2, dtype=np.int32), BLOCK_SIDE))
_OFFSET = 2**30  # keeps the rows and columns in a block's number above 0
_PAIRS_PER_BATCH = 100_000
_MOST_PAIRS = 400_000_000


class Spots(NamedTuple):
    """Spots are points on the ground, in groups. `anchor` is by group, and the other arrays by member and by group.

    `east_m` and `north_m` count from the anchor, and `ground_m` from the sea; without terrain, it has one row for all
    members. `cell` is -1 off the grid.
    """

    anchor: Floats
    east_m: Floats
    north_m: Floats
    ground_m: Floats
    cell: Ints

    @property
    def xy(self) -> Floats:
        """Return each spot's x and y, by its flat index."""
        return np.column_stack([(self.anchor[:, 0] + self.east_m).ravel(), (self.anchor[:, 1] + self.north_m).ravel()])

    @staticmethod
    def at(xy: Floats, landscape: Landscape) -> Spots:
        """Return the points as spots, each in a group of its own."""
        on_anchor = np.zeros((1, len(xy)), np.float32)
        ground_m = _ground_m(landscape, xy, on_anchor, on_anchor)
        return Spots(xy, on_anchor, on_anchor, ground_m, landscape.grid.cells_at(xy)[np.newaxis])


@dataclass(frozen=True)
class Blocks:
    """Blocks are squares of tiles. A block's number rises with its row, and then with its column."""

    tiling: Tiling

    def containing(self, xy: Floats) -> Ints:
        """Return the number of the block that contains each point."""
        column, row = self._columns_and_rows(xy)
        return _numbers(row, column)

    def along(self, lines: Sequence[Floats], reach_m: float) -> Ints:
        """Return, in order, some blocks that hold all ground within `reach_m` of the lines."""
        side_m = BLOCK_SIDE * self.tiling.tile_m
        points = []
        for xy in lines:
            along_m = distances_along(xy)
            points.append(points_at(xy, along_m, np.linspace(0, along_m[-1], int(along_m[-1] / side_m) + 2)))
        blocks = np.unique(self.containing(np.concatenate(points)))

        most_steps = math.ceil(reach_m / side_m + 0.5)
        steps = np.arange(-most_steps, most_steps + 1)
        blocks = np.unique(np.add.outer(blocks, steps))
        return np.unique(np.add.outer(blocks, steps * 2**31))

    def tiles_of(self, blocks: Ints) -> tuple[Ints, Ints]:
        """Return the rows and the columns of the blocks' tiles, by tile in the block and by block."""
        row, column = (values.astype(np.int32) - _OFFSET for values in (blocks >> 31, blocks & (2**31 - 1)))
        return row * BLOCK_SIDE + _ROWS, column * BLOCK_SIDE + _COLUMNS

    def spots_of(self, blocks: Ints) -> Spots:
        """Return a spot for each tile of the blocks.

        The spots are scattered evenly within their tiles, so that no edge at any heading favours or avoids them.
        """
        tiling = self.tiling
        grid = tiling.grid
        row, column = self.tiles_of(blocks)
        centre = np.column_stack([column[0], row[0]]) + BLOCK_SIDE / 2
        anchor = centre * (tiling.tile_m, -tiling.tile_m) + (grid.west, grid.north)

        # Counted from the CRS's origin, a tile has the same spot in any crop of the map.
        eastward = column + np.floor(grid.west / tiling.tile_m + 0.123)
        southward = row - np.floor(grid.north / tiling.tile_m + 0.123)
        east_m = (_COLUMNS - BLOCK_SIDE / 2 + _fraction(0.754878 * eastward + 0.618034 * southward)) * tiling.tile_m
        north_m = (BLOCK_SIDE / 2 - _ROWS - _fraction(0.618034 * eastward + 0.414214 * southward)) * tiling.tile_m
        east_m = east_m.astype(np.float32)
        north_m = north_m.astype(np.float32)
        cell = grid.flat_index(row // tiling.split, column // tiling.split)
        return Spots(anchor, east_m, north_m, _ground_m(tiling.landscape, anchor, east_m, north_m), cell)

    def near(self, reach: Reach, feedback: Feedback, among: Ints | None = None) -> tuple[Ints, Ints]:
        """Return the pairs of a block and a view that may see some of it, by block and then by view.

        `among`, which is sorted, limits the blocks.
        """
        motions = reach.motions
        if not len(motions.farthest_m):
            return np.zeros(0, np.int64), np.zeros(0, np.int32)
        low, high = reach.boxes
        left, bottom = self._columns_and_rows(low)
        right, top = self._columns_and_rows(high)
        widths = right - left + 1
        counts = widths * (bottom - top + 1)
        if counts.sum(dtype=float) > _MOST_PAIRS:
            raise InputError(
                "The flights look at too much ground for the narrowest swath among them. Look for a stray position or "
                "height, or score fewer flights at once."
            )
        pairs = []
        for batch in batches_of(counts, _PAIRS_PER_BATCH):
            feedback.progress(batch.start / len(counts))
            view, rank = expand(counts[batch])
            view += batch.start
            down, across = np.divmod(rank, widths[view])
            block = _numbers(top[view] + down, left[view] + across)
            if among is not None:
                is_wanted = among.take(np.searchsorted(among, block), mode="clip") == block
                block = block[is_wanted]
                view = view[is_wanted]
            touched = self._touched(block, motions.take(view), reach.frustum)
            pairs.append((block[touched], view[touched].astype(np.int32)))
        block, view = (np.concatenate(values) for values in zip(*pairs, strict=True))
        order = np.argsort(block, kind="stable")
        return block[order], view[order]

    def _touched(self, block: Ints, motions: Motions, frustum: Frustum) -> Ints:
        """Return the indexes of the pairs in which the frustum meets a ball around the block."""
        tiling = self.tiling
        side_m = BLOCK_SIDE * tiling.tile_m
        x = ((block & (2**31 - 1)) - _OFFSET + 0.5) * side_m + tiling.grid.west
        y = tiling.grid.north - ((block >> 31) - _OFFSET + 0.5) * side_m
        middle_m = half_rise_m = np.zeros(len(block), np.float32)
        if tiling.landscape.terrain is not None:
            _, first, which = np.unique(block, return_index=True, return_inverse=True)
            steps_m = np.array([[-0.5], [0], [0.5]], np.float32) * side_m
            centres = np.column_stack([x[first], y[first]])
            ground_m = _ground_m(tiling.landscape, centres, np.tile(steps_m, (3, 1)), np.repeat(steps_m, 3, axis=0))
            lowest_m = np.fmin.reduce(ground_m)
            half_rise_m = ((np.fmax.reduce(ground_m) - lowest_m) / 2)[which]
            middle_m = lowest_m[which] + half_rise_m
        offsets = [
            (values - origin).astype(np.float32)
            for values, origin in zip((x, y, middle_m), motions.origin, strict=True)
        ]
        return stays_of(offsets, motions, frustum, np.sqrt(side_m**2 / 2 + half_rise_m**2)).inside

    def _columns_and_rows(self, xy: Floats) -> Ints:
        """Return the column and the row of the block that contains each point."""
        indexes = np.floor(self.tiling.to_tile_units(xy) / BLOCK_SIDE).clip(-_OFFSET / BLOCK_SIDE, _OFFSET / BLOCK_SIDE)
        return indexes.astype(np.int64).T


class SpotPasses(NamedTuple):
    """Each pass has its spot's flat index, the time when that comes into view, and its flight.

    `pod` and `in_view` are those of its best look: the chance to notice a person, which is 0 if the terrain hides all
    looks, and the share of persons that cover leaves in view.
    """

    spot: Ints
    time_s: Floats
    flight: Ints
    pod: Floats
    in_view: Floats


class _Pairs(NamedTuple):
    """Pairs hold the geometry of spots and views, by member of the group and by pair.

    A look is an item that is `inside`, by its flat index. `offsets` are x, y and z from the view's start, and `move` is
    the view's, by pair alone. The geometry is worked out for all items, since that is quicker than picking out its
    inputs for the looks.
    """

    offsets: list[Floats]
    move: Floats
    stays: Stays
    inside: Ints

    def from_camera(self, share: Floats) -> list[Floats]:
        """Return the spots' offsets from where the camera is at this share of its view."""
        return [offset - share * move for offset, move in zip(self.offsets, self.move, strict=True)]


class _Looks(NamedTuple):
    """A look is a spot in a view's frustum. These arrays hold its best moment's share of the view, and its figures."""

    share: Floats
    pod: Floats
    in_view: Floats
    quality: Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Footage:
    """Footage is a camera's views of a landscape. `noticing` gives the POD at a depth.

    Without `gaps`, nothing covers a person, and without `terrain`, no hill hides one.
    """

    views: Views
    reach: Reach
    noticing: Callable[[Floats], Floats]
    gaps: Floats | None
    terrain: Terrain | None

    def passes(self, spots: Spots, group: Ints, view: Ints) -> SpotPasses:
        """Return the passes for pairs of a group of spots and a view, which are sorted by group and then by view."""
        motions = self.reach.motions.take(view)
        to_anchor = (spots.anchor.T.take(group, axis=1) - motions.origin[:2]).astype(np.float32)
        offsets = [
            spots.east_m.take(group, axis=1) + to_anchor[0],
            spots.north_m.take(group, axis=1) + to_anchor[1],
            spots.ground_m.take(group, axis=1) - motions.origin[2].astype(np.float32),
        ]
        stays = stays_of(offsets, motions, self.reach.frustum)

        # The looks stand by spot, and then by view.
        inside = stays.inside
        member = inside // len(view)
        pair = inside - member * len(view)
        spot = member * len(spots.anchor) + group.take(pair)
        enters = stays.enters.take(inside)
        looks = self._best_moments(_Pairs(offsets, motions.move, stays, inside), self._log_gaps(spots).take(spot))

        starts = self._pass_starts(spot, view, pair, enters, stays.leaves.take(inside))
        best = group_maxima(looks.quality, starts)
        if self.terrain is not None:
            offset = np.array([values.take(inside) for values in offsets])
            to_camera = motions.move.take(pair, axis=1) * looks.share - offset
            best = self._best_in_sight(self.terrain, spots, spot, to_camera, looks, starts, best)
        first_pair = pair.take(starts)
        start_s = self.views.start[view, TIME]
        duration_s = self.views.end[view, TIME] - start_s
        time_s = start_s.take(first_pair) + enters.take(starts) * duration_s.take(first_pair)
        flight = self.views.flight.take(view).take(first_pair)
        return SpotPasses(spot.take(starts), time_s, flight, looks.pod.take(best), looks.in_view.take(best))

    def _log_gaps(self, spots: Spots) -> Floats:
        """Return the logarithm of the share of persons that cover leaves in view from straight above each spot."""
        if self.gaps is None:
            return np.zeros(spots.cell.shape, np.float32)
        gap = np.where(spots.cell >= 0, self.gaps.take(spots.cell), 1).astype(np.float32)
        return np.asarray(np.log(np.maximum(gap, 1e-9)))

    def _best_moments(self, pairs: _Pairs, log_gap: Floats) -> _Looks:
        """Return each look at the better of two moments.

        It is steepest where the camera passes nearest, and sharpest at the end of its stay that has less depth.
        """
        offsets, move, stays, _ = pairs
        nearest = offsets[0] * move[0]
        nearest += offsets[1] * move[1]
        nearest /= move[0] ** 2 + move[1] ** 2 + 1e-9
        np.maximum(nearest, stays.enters, out=nearest)
        np.minimum(nearest, stays.leaves, out=nearest)
        deepening_m = stays.last_depth_m - stays.first_depth_m
        best = self._moments(pairs, nearest, deepening_m, log_gap)
        if not ((np.abs(deepening_m) >= _SAME_DEPTH_M) & (stays.enters <= stays.leaves)).any():
            return best
        sharpest = self._moments(pairs, np.where(deepening_m > 0, stays.enters, stays.leaves), deepening_m, log_gap)
        better = np.flatnonzero(sharpest.quality > best.quality)
        for values, others in zip(best, sharpest, strict=True):
            values[better] = others.take(better)
        return best

    def _moments(self, pairs: _Pairs, share: Floats, deepening_m: Floats, log_gap: Floats) -> _Looks:
        """Return each look's figures at this share of its view."""
        depth_m = share * deepening_m
        depth_m += pairs.stays.first_depth_m
        pod = self.noticing(np.clip(depth_m.take(pairs.inside), 0.1, np.inf))

        east_m, north_m, up_m = pairs.from_camera(share)
        squared = east_m**2 + north_m**2 + up_m**2
        distance_m = np.sqrt(squared.take(pairs.inside) + 1e-9)
        cosine = np.clip(-up_m.take(pairs.inside) / distance_m, _LEAST_COSINE, np.inf)
        in_view = np.exp(log_gap / cosine)
        return _Looks(share.take(pairs.inside), pod, in_view, pod * (in_view + _STEEPNESS_WEIGHT * cosine))

    def _pass_starts(self, spot: Ints, view: Ints, pair: Ints, enters: Floats, leaves: Floats) -> Ints:
        """Return the index of each look that begins a pass. `view` is by pair, and the other arrays are by look."""
        start_s, end_s = self.views.stay_s.T.take(view, axis=1)
        duration_s = (end_s - start_s).take(pair)
        start_s = start_s.take(pair)
        enters_s = enters * duration_s
        enters_s += start_s
        leaves_s = np.multiply(leaves, duration_s, out=duration_s)
        leaves_s += start_s
        away_s = enters_s[1:] - leaves_s[:-1]
        is_start = np.ones(len(spot), bool)
        is_start[1:] = (spot[1:] != spot[:-1]) | (away_s > BREAK_S)
        return np.flatnonzero(is_start)

    def _best_in_sight(
        self, terrain: Terrain, spots: Spots, spot: Ints, to_camera: Floats, looks: _Looks, starts: Ints, best: Ints
    ) -> Ints:
        """Return each pass's best look that the terrain does not hide. Hidden looks lose their POD, in place.

        A pass's other looks are tried only where its best is hidden.
        """
        relief = terrain.around(spots.anchor)
        positions = np.array([spots.east_m.ravel(), spots.north_m.ravel(), spots.ground_m.ravel()])

        def are_hidden(chosen: Ints) -> Bools:
            own = spot.take(chosen)
            own_relief = relief.take(own % len(spots.anchor))
            return own_relief.hides(positions.take(own, axis=1), to_camera.take(chosen, axis=1))

        retried = np.flatnonzero(np.repeat(are_hidden(best), np.diff(starts, append=len(spot))))
        hidden = retried[are_hidden(retried)]
        looks.quality[hidden] = -1
        looks.pod[hidden] = 0
        return group_maxima(looks.quality, starts)


def _numbers(row: Ints, column: Ints) -> Ints:
    return ((row + _OFFSET) << 31) + column + _OFFSET


def _fraction(values: Floats) -> Floats:
    return np.asarray(values - np.floor(values))


def _ground_m(landscape: Landscape, anchors: Floats, east_m: Floats, north_m: Floats) -> Floats:
    if landscape.terrain is None:
        return np.zeros((1, len(anchors)), np.float32)
    return landscape.terrain.around(anchors).heights_at(east_m, north_m)

"""This module finds a camera's passes over spots on the ground, and the best look of each pass.

Each tile has one sample spot. Tiles are grouped in blocks, and blocks likewise in squares, so that a view is tried only
on the blocks that it may see.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geo.arrays import Bools, Floats, Ints, batches_of, distances_along, expand, gather, group_maxima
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
_SQUARES_PER_BATCH = 10_000
_FEW_SQUARES = 500  # for so few, trying all their blocks is quicker than trying the squares first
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
        row, column = (values.astype(np.int32) for values in _places(blocks))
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
        if ((right - left + 1) * (bottom - top + 1)).sum(dtype=float) > _MOST_PAIRS:
            raise InputError(
                "The flights look at too much ground for the narrowest swath among them. Look for a stray position or "
                "height, or score fewer flights at once."
            )
        first_row, first_column = top // BLOCK_SIDE, left // BLOCK_SIDE
        widths = right // BLOCK_SIDE - first_column + 1
        counts = widths * (bottom // BLOCK_SIDE - first_row + 1)
        wanted = None if among is None else np.unique(_numbers(*np.floor_divide(_places(among), BLOCK_SIDE)))
        pairs = []
        for batch in batches_of(counts, _SQUARES_PER_BATCH):
            feedback.progress(batch.start / len(counts))
            view, rank = expand(counts[batch])
            view += batch.start
            down, across = np.divmod(rank, widths[view])
            square = _numbers(first_row[view] + down, first_column[view] + across)
            if wanted is not None:
                is_wanted = _are_among(square, wanted)
                square, view = square[is_wanted], view[is_wanted]
            row, column, view = self._touched(square, view, reach)
            block = _numbers(row, column)
            is_kept = (row >= top[view]) & (row <= bottom[view]) & (column >= left[view]) & (column <= right[view])
            if among is not None:
                is_kept &= _are_among(block, among)
            pairs.append((block[is_kept], view[is_kept].astype(np.int32)))
        block, view = (np.concatenate(values) for values in zip(*pairs, strict=True))
        order = np.argsort(block, kind="stable")
        return block[order], view[order]

    def _touched(self, square: Ints, view: Ints, reach: Reach) -> tuple[Ints, Ints, Ints]:
        """Return the row, the column and the view of each block that a frustum meets, for pairs of squares and views.

        A ball around each square is tried first, and then one around each block of the squares that are met.
        """
        grid = self.tiling.grid
        side_m = BLOCK_SIDE * self.tiling.tile_m
        squares, which = np.unique(square, return_inverse=True)
        top, left = np.multiply(_places(squares), BLOCK_SIDE)
        centres = (np.column_stack([left, top]) + BLOCK_SIDE / 2) * (side_m, -side_m) + (grid.west, grid.north)
        lowest_m, highest_m = self._height_ranges_m(centres)

        motions = reach.motions.take(view)
        east_m, north_m = (centres.T.take(which, axis=1) - motions.origin[:2]).astype(np.float32)
        met: Ints = np.arange(len(view))
        if len(view) > _FEW_SQUARES:
            heights_m = np.fmin.reduce(lowest_m)[which], np.fmax.reduce(highest_m)[which]
            met = _boxes_met(east_m, north_m, BLOCK_SIDE * side_m, heights_m, motions, reach.frustum)

        which = which[met]
        east_m = east_m[met] + (_COLUMNS + 0.5 - BLOCK_SIDE / 2).astype(np.float32) * side_m
        north_m = north_m[met] - (_ROWS + 0.5 - BLOCK_SIDE / 2).astype(np.float32) * side_m
        heights_m = lowest_m.take(which, axis=1), highest_m.take(which, axis=1)
        member, pair = np.divmod(
            _boxes_met(east_m, north_m, side_m, heights_m, motions.take(met), reach.frustum), max(len(met), 1)
        )
        which = which[pair]
        return top[which] + _ROWS.take(member), left[which] + _COLUMNS.take(member), view[met][pair]

    def _height_ranges_m(self, centres: Floats) -> tuple[Floats, Floats]:
        """Return the lowest and the highest of 3 × 3 heights in each block, by block in its square and by square."""
        landscape = self.tiling.landscape
        if landscape.terrain is None:
            level_m = np.zeros((1, len(centres)), np.float32)
            return level_m, level_m
        steps_m = np.arange(-BLOCK_SIDE, BLOCK_SIDE + 1, dtype=np.float32) * (BLOCK_SIDE * self.tiling.tile_m / 2)
        ground_m = _ground_m(landscape, centres, steps_m[:, np.newaxis], -steps_m[:, np.newaxis, np.newaxis])
        down, across = np.indices((3, 3)).reshape(2, -1, 1)
        samples_m = ground_m[2 * _ROWS.T + down, 2 * _COLUMNS.T + across]
        return np.fmin.reduce(samples_m), np.fmax.reduce(samples_m)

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


class _Moment(NamedTuple):
    """A moment has a share of the view and the figures of a spot then, by member of the group and by pair."""

    share: Floats
    pod: Floats
    in_view: Floats
    quality: Floats


class _Looks(NamedTuple):
    """A look is a spot in a view's frustum, at the better of two moments, which may be the same.

    The moments are worked out for all spots of all pairs, since that is quicker than picking out their inputs. `inside`
    has each look's flat index among those.
    """

    inside: Ints
    steepest: _Moment
    sharpest: _Moment

    def qualities(self) -> Floats:
        """Return the quality of each look."""
        return gather(np.maximum(self.steepest.quality, self.sharpest.quality), self.inside)

    def take(self, chosen: Ints) -> _Moment:
        """Return the better moment of some looks."""
        items = gather(self.inside, chosen)
        best = _Moment._make(gather(values, items) for values in self.steepest)
        if self.sharpest is not self.steepest:
            better = np.flatnonzero(gather(self.sharpest.quality, items) > best.quality)
            items = gather(items, better)
            for values, others in zip(best, self.sharpest, strict=True):
                values[better] = gather(others, items)
        return best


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
        log_gap = self._log_gaps(spots).take(group, axis=1)
        looks = _Looks(inside, *self._best_moments(offsets, motions.move, stays, log_gap))
        spot_of_item = (
            group.astype(np.int32) + len(spots.anchor) * np.arange(len(log_gap), dtype=np.int32)[:, np.newaxis]
        )
        spot = gather(spot_of_item, inside)
        starts = self._pass_starts(spot, view, stays, inside)

        def are_hidden(chosen: Ints) -> Bools:
            items = gather(inside, chosen)
            own, pair = gather(spot, chosen), items % len(view)
            share = looks.take(chosen).share
            to_camera = [
                gather(move, pair) * share - gather(each, items)
                for move, each in zip(motions.move, offsets, strict=True)
            ]
            positions = [gather(values, own) for values in (spots.east_m, spots.north_m, spots.ground_m)]
            return relief.take(own % len(spots.anchor)).hides(np.array(positions), np.array(to_camera))

        quality = looks.qualities()
        best = group_maxima(quality, starts)
        is_in_sight = np.ones(len(starts), bool)
        if self.terrain is not None:
            relief = self.terrain.around(spots.anchor)
            best, is_in_sight = _best_in_sight(quality, starts, best, are_hidden)
        moment = looks.take(best)

        first = inside.take(starts)
        first_view = view.take(first % len(view))
        start_s = self.views.start[:, TIME][first_view]
        time_s = start_s + stays.enters.take(first) * (self.views.end[:, TIME][first_view] - start_s)
        flight = self.views.flight.take(first_view)
        return SpotPasses(spot.take(starts), time_s, flight, moment.pod * is_in_sight, moment.in_view)

    def _log_gaps(self, spots: Spots) -> Floats:
        """Return the logarithm of the share of persons that cover leaves in view from straight above each spot."""
        if self.gaps is None:
            return np.zeros(spots.cell.shape, np.float32)
        gap = np.where(spots.cell >= 0, self.gaps.take(spots.cell), 1).astype(np.float32)
        return np.asarray(np.log(np.maximum(gap, 1e-9)))

    def _best_moments(
        self, offsets: list[Floats], move: Floats, stays: Stays, log_gap: Floats
    ) -> tuple[_Moment, _Moment]:
        """Return the steepest and the sharpest moment of each stay. The `offsets` count from the view's start.

        It is steepest where the camera passes nearest, and sharpest at the end of its stay that has less depth.
        """
        deepening_m = stays.last_depth_m - stays.first_depth_m

        def moment_at(share: Floats) -> _Moment:
            depth_m = share * deepening_m
            depth_m += stays.first_depth_m
            pod = self.noticing(depth_m.clip(0.1, np.inf, out=depth_m))
            east_m, north_m, up_m = (offset - share * part for offset, part in zip(offsets, move, strict=True))
            distance_m = np.sqrt(east_m**2 + north_m**2 + up_m**2 + 1e-9)
            cosine = (-up_m / distance_m).clip(_LEAST_COSINE, np.inf)
            in_view = np.exp(log_gap / cosine)
            return _Moment(share, pod, in_view, pod * (in_view + _STEEPNESS_WEIGHT * cosine))

        nearest = offsets[0] * move[0]
        nearest += offsets[1] * move[1]
        nearest /= move[0] ** 2 + move[1] ** 2 + 1e-9
        np.maximum(nearest, stays.enters, out=nearest)
        np.minimum(nearest, stays.leaves, out=nearest)
        steepest = moment_at(nearest.clip(0.0, 1.0, out=nearest))
        if not ((np.abs(deepening_m) >= _SAME_DEPTH_M) & (stays.enters <= stays.leaves)).any():
            return steepest, steepest
        return steepest, moment_at(np.where(deepening_m > 0, stays.enters, stays.leaves).clip(0.0, 1.0))

    def _pass_starts(self, spot: Ints, view: Ints, stays: Stays, inside: Ints) -> Ints:
        """Return the index of each look that begins a pass. `spot` and `inside` are by look, and `view` by pair."""
        start_s, end_s = self.views.stay_s.T.take(view, axis=1)
        enters_s, leaves_s = (
            gather(share * (end_s - start_s) + start_s, inside) for share in (stays.enters, stays.leaves)
        )
        is_start = np.ones(len(spot), bool)
        is_start[1:] = (spot[1:] != spot[:-1]) | (enters_s[1:] - leaves_s[:-1] > BREAK_S)
        return np.flatnonzero(is_start)


def _best_in_sight(
    quality: Floats, starts: Ints, best: Ints, are_hidden: Callable[[Ints], Bools]
) -> tuple[Ints, Bools]:
    """Return each pass's best look that the terrain does not hide, and whether it has one.

    A pass's other looks are tried only where its `best` is hidden.
    """
    is_in_sight = ~are_hidden(best)
    if len(retried := np.flatnonzero(~is_in_sight)):
        counts = np.diff(starts, append=len(quality))[retried]
        owner, rank = expand(counts)
        others = starts[retried][owner] + rank
        qualities = np.where(are_hidden(others), -1, quality[others])
        chosen = group_maxima(qualities, counts.cumsum() - counts)
        best[retried] = others[chosen]
        is_in_sight[retried] = qualities[chosen] >= 0
    return best, is_in_sight


def _numbers(row: Ints, column: Ints) -> Ints:
    return ((row + _OFFSET) << 31) + column + _OFFSET


def _places(numbers: Ints) -> tuple[Ints, Ints]:
    """Return the rows and the columns that `_numbers` stand for."""
    return (numbers >> 31) - _OFFSET, (numbers & (2**31 - 1)) - _OFFSET


def _are_among(numbers: Ints, ordered: Ints) -> Bools:
    return np.asarray(ordered.take(np.searchsorted(ordered, numbers), mode="clip") == numbers)


def _boxes_met(
    east_m: Floats, north_m: Floats, side_m: float, heights_m: tuple[Floats, Floats], motions: Motions, frustum: Frustum
) -> Ints:
    """Return the flat indexes of the boxes around which a view's frustum meets a ball.

    A box has its centre east and north of its view's start, and its lowest and highest `heights_m` above the sea.
    """
    lowest_m, highest_m = heights_m
    half_rise_m = (highest_m - lowest_m) / 2
    up_m = lowest_m + half_rise_m - motions.origin[2].astype(np.float32)
    return stays_of([east_m, north_m, up_m], motions, frustum, np.sqrt(side_m**2 / 2 + half_rise_m**2)).inside


def _fraction(values: Floats) -> Floats:
    return np.asarray(values - np.floor(values))


def _ground_m(landscape: Landscape, anchors: Floats, east_m: Floats, north_m: Floats) -> Floats:
    if landscape.terrain is None:
        return np.zeros((1, len(anchors)), np.float32)
    return landscape.terrain.around(anchors).heights_at(east_m, north_m)

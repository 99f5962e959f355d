"""Blocks of tiles, with a sample spot in each tile, and which blocks each view may see."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geo.arrays import Floats, Ints, batches_of, expand
from ..landscape.landscape import Landscape
from ..values.errors import InputError
from ..values.feedback import Feedback
from .frustum import Frustum, Motions, stays_of
from .reach import Reach
from .tiling import Tiling

SIDE = 4
"""Of a block, in tiles."""
_ROWS, _COLUMNS = (values[:, np.newaxis] for values in np.divmod(np.arange(SIDE**2, dtype=np.int32), SIDE))
_OFFSET = 2**30  # keeps the rows and columns in a block's number above 0
_PAIRS_PER_BATCH = 100_000
_MOST_PAIRS = 400_000_000


class Spots(NamedTuple):
    """Points on the ground, in groups. The other arrays are by place in the group and by group; `anchor` is by group.

    `east_m` and `north_m` count from the anchor, and `ground_m` from the sea; without terrain, it has one row for
    all places. `cell` is -1 off the grid.
    """

    anchor: Floats
    east_m: Floats
    north_m: Floats
    ground_m: Floats
    cell: Ints

    @staticmethod
    def at(xy: Floats, landscape: Landscape) -> Spots:
        """Each in a group of its own."""
        on_anchor = np.zeros((1, len(xy)), np.float32)
        ground_m = _ground_m(landscape, xy, on_anchor, on_anchor)
        return Spots(xy, on_anchor, on_anchor, ground_m, landscape.grid.cells_at(xy)[np.newaxis])


@dataclass(frozen=True)
class Blocks:
    """A block's number rises with its row, and then with its column."""

    tiling: Tiling

    def holding(self, xy: Floats) -> Ints:
        column, row = self._places(xy)
        return _numbers(row, column)

    def covering(self, low: Floats, high: Floats) -> Ints:
        """In order, those that meet the box with these south-west and north-east corners."""
        (left, right), (bottom, top) = self._places(np.array([low, high]))
        return _numbers(np.arange(top, bottom + 1)[:, np.newaxis], np.arange(left, right + 1)).ravel()

    def tiles_of(self, blocks: Ints) -> tuple[Ints, Ints]:
        """Their rows and columns, by place in the block and by block."""
        row, column = (values.astype(np.int32) - _OFFSET for values in (blocks >> 31, blocks & (2**31 - 1)))
        return row * SIDE + _ROWS, column * SIDE + _COLUMNS

    def spots_of(self, blocks: Ints) -> Spots:
        """The spots are scattered evenly within their tiles, so that no edge at any heading favours or avoids them."""
        tiling = self.tiling
        grid = tiling.grid
        row, column = self.tiles_of(blocks)
        centre = np.column_stack([column[0], row[0]]) + SIDE / 2
        anchor = centre * (tiling.tile_m, -tiling.tile_m) + (grid.west, grid.north)

        # Counted from the CRS's origin, a tile has the same spot in any crop of the map.
        eastward = column + np.floor(grid.west / tiling.tile_m + 0.123)
        southward = row - np.floor(grid.north / tiling.tile_m + 0.123)
        east_m = (_COLUMNS - SIDE / 2 + _fraction(0.754878 * eastward + 0.618034 * southward)) * tiling.tile_m
        north_m = (SIDE / 2 - _ROWS - _fraction(0.618034 * eastward + 0.414214 * southward)) * tiling.tile_m
        east_m = east_m.astype(np.float32)
        north_m = north_m.astype(np.float32)
        cell = grid.flat_index(row // tiling.split, column // tiling.split)
        return Spots(anchor, east_m, north_m, _ground_m(tiling.landscape, anchor, east_m, north_m), cell)

    def near(self, reach: Reach, feedback: Feedback, among: Ints | None = None) -> tuple[Ints, Ints]:
        """Pairs of a block and a view that may see some of it, by block and then by view. `among` is sorted."""
        motions = reach.motions
        if not len(motions.farthest_m):
            return np.zeros(0, np.int64), np.zeros(0, np.int32)
        low, high = reach.boxes
        left, bottom = self._places(low)
        right, top = self._places(high)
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
            view, place = expand(counts[batch])
            view += batch.start
            down, across = np.divmod(place, widths[view])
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
        """The indexes of the pairs in which the frustum meets a ball around the block."""
        tiling = self.tiling
        side_m = SIDE * tiling.tile_m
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

    def _places(self, xy: Floats) -> Ints:
        """The column and the row of the block that holds each point."""
        places = np.floor(self.tiling.to_tile_units(xy) / SIDE).clip(-_OFFSET / SIDE, _OFFSET / SIDE)
        return places.astype(np.int64).T


def _numbers(row: Ints, column: Ints) -> Ints:
    return ((row + _OFFSET) << 31) + column + _OFFSET


def _fraction(values: Floats) -> Floats:
    return np.asarray(values - np.floor(values))


def _ground_m(landscape: Landscape, anchors: Floats, east_m: Floats, north_m: Floats) -> Floats:
    if landscape.terrain is None:
        return np.zeros((1, len(anchors)), np.float32)
    return landscape.terrain.around(anchors).heights_at(east_m, north_m)

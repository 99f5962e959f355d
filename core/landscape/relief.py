"""A relief gives the heights at many spots near some anchors at once, and tells what the ground hides there."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..geo.arrays import Bools, Floats, Ints, gather

_FINEST_STEP_M = 3.0
_STEPS_AT_ONCE = 8
_FIRST_STEP = 0.1  # a short one tells a slope that faces away
_GRAZING_M = 0.03


@dataclass(frozen=True, kw_only=True, eq=False)
class Relief:
    """A relief is the terrain around some anchors. Within a few km of each, cells are as good as straight and even.

    `heights_m` has NaN for what is not known, and its first and last rows and columns stand twice. `column` and `row`
    are the anchors' places in it, and `cells_per_m` turns metres east and north into columns and rows.
    """

    heights_m: Floats
    column: Floats
    row: Floats
    cells_per_m: Floats
    cell_m: float

    def take(self, anchors: Ints) -> Relief:
        return replace(self, column=self.column.take(anchors), row=self.row.take(anchors))

    def heights_at(self, east_m: Floats, north_m: Floats) -> Floats:
        """Return the heights at offsets from the anchors, which run along the last axis, with NaN for voids."""
        return self._interpolated(*self._places(east_m, north_m))

    def cell_values_at(self, east_m: Floats, north_m: Floats) -> Floats:
        """Return the own values of the cells at offsets from the anchors. Beyond the raster, they are its edge's."""
        column, row = self._places(east_m, north_m)
        rows, columns = self.heights_m.shape
        return np.asarray(
            self.heights_m[
                np.rint(row.clip(0, rows - 1)).astype(np.intp), np.rint(column.clip(0, columns - 1)).astype(np.intp)
            ]
        )

    def _places(self, east_m: Floats, north_m: Floats) -> tuple[Floats, Floats]:
        """Return the fractional columns and rows at offsets from the anchors."""
        columns, rows = self._in_cells(east_m, north_m)
        return columns + self.column, rows + self.row

    def _in_cells(self, east_m: Floats, north_m: Floats) -> tuple[Floats, Floats]:
        """Return offsets as numbers of columns and rows."""
        (column_per_east, column_per_north), (row_per_east, row_per_north) = self.cells_per_m.tolist()
        return east_m * column_per_east + north_m * column_per_north, east_m * row_per_east + north_m * row_per_north

    def _interpolated(self, column: Floats, row: Floats) -> Floats:
        """Return the heights at fractional columns and rows, which are overwritten."""
        rows, columns = self.heights_m.shape
        is_inside = (column >= 0.5) & (column <= columns - 1.5) & (row >= 0.5) & (row <= rows - 1.5)
        if not (are_all_inside := is_inside.all()):
            column[~is_inside] = row[~is_inside] = 0

        left, top = np.floor(column), np.floor(row)
        column -= left
        row -= top
        corner = (top.astype(np.int32) * columns + left.astype(np.int32)).astype(np.intp)
        flat_m = self.heights_m.ravel()
        upper_m, lower_m = (
            _between(gather(flat_m[step:], corner), gather(flat_m[step + 1 :], corner), column) for step in (0, columns)
        )
        heights_m = _between(upper_m, lower_m, row)
        if not are_all_inside:
            heights_m[~is_inside] = np.nan
        return heights_m

    def hides(self, spots: Floats, to_camera: Floats) -> Bools:
        """Return whether known ground rises above the straight way from each spot to its camera.

        There is an anchor for each. `spots` has rows of metres east and north of it, and of the height above the sea;
        `to_camera` has the same three rows.
        """
        step_m = max(self.cell_m / 3, _FINEST_STEP_M)
        share_per_step = step_m / np.maximum(np.hypot(to_camera[0], to_camera[1]), np.float32(1e-3))
        starts = *self._places(spots[0], spots[1]), spots[2] + _GRAZING_M
        ways = *self._in_cells(to_camera[0], to_camera[1]), to_camera[2]

        steps = np.arange(_STEPS_AT_ONCE, dtype=np.float32)[:, np.newaxis] + _FIRST_STEP
        is_hidden = np.zeros(spots.shape[1], bool)
        open_ways = np.flatnonzero(share_per_step * _FIRST_STEP < 1)
        while len(open_ways):
            shares = (steps * gather(share_per_step, open_ways)).clip(0.0, 1.0)
            column, row, way_m = (
                shares * gather(way, open_ways) + gather(start, open_ways)
                for start, way in zip(starts, ways, strict=True)
            )
            is_blocked = (self._interpolated(column, row) > way_m).any(axis=0)
            is_hidden[open_ways[is_blocked]] = True
            open_ways = open_ways[~is_blocked & (shares[-1] < 1)]
            steps += _STEPS_AT_ONCE
        return is_hidden


def _between(first: Floats, second: Floats, share: Floats) -> Floats:
    """Return the values at a share of the way from the first to the second, which are overwritten."""
    second -= first
    second *= share
    second += first
    return second

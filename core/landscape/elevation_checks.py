"""Tell the ground's heights from what only looks like them: fill values, hillshades, classes, and feet.

Every function takes a grid of values with NaN for NoData. `cell_m` is the side of a cell on the ground.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..geo.arrays import Bools, Floats, Ints

M_PER_FOOT = 0.3048
LOWEST_M = -500
HIGHEST_M = 9_000

_DIRECTIONS = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)], dtype=np.int8)
_WALL_M = 20.0
_WALL_TO_GROUND = 4  # a wall rises this many times as much as the ground behind it
_BLURRED_CELLS = 3  # resampling spreads a wall over this many cells
_BLURRED_SLOPE = 2.0
_INLET_WALL_M = 30.0
_QUARRY_WALL_M = 100.0
_TERRACE_WALL_M = 200.0
_TERRACE_RIM_CELLS = 100
_SEA_CLIFF_M = 600.0
_ENCLOSED_SHARE = 0.9
_FEW = 10

_SMOOTH_STEP_FT = 500

_MOST_CLASSES = 50
_CLASS_STEP = 5
_FEWEST_CLASS_PATCHES = 20

_TERRARIUM_RED = (126, 163)  # 128 + height / 256 m
_LEVEL_SHARE = 0.8
_BYTE_WRAP = 192

_DRAINAGE_CELL_M = 30.0  # larger than houses and trees
_DRAINAGE_SIDE = 300
_SCALE_TOPS = ((225, 255), (350, 360))  # of a hillshade and of an aspect
_OVERSHOOT = 1.3
_DEEP_HOLLOW = 15.0
_FEWEST_HOLLOWS = 5
_STANDING_WATER = 0.4
_STANDING_SHARE = 0.03


@dataclass(frozen=True, eq=False)
class Fill:
    """Cells hold a fill value for `certain`, or are `doubtful`: those may be water or a roof."""

    certain: Bools
    doubtful: Bools


@dataclass(frozen=True)
class Likeness:
    """A likeness says what a raster looks like instead of terrain. `reason` is a clause for a message."""

    reason: str
    is_certain: bool


@dataclass(frozen=True, eq=False)
class _Rims:
    """Rims have a row for each cell side between a patch and known ground. At a shore, the wall's sizes are 0."""

    patch: Ints
    cell: Ints
    direction: Ints
    wall_m: Floats
    wall_cells: Ints


def on_earth(heights_m: Floats) -> Floats:
    """Return the heights, with NaN for those that no ground has.

    They are NoData values that a file does not declare.
    """
    return np.where((heights_m >= LOWEST_M) & (heights_m <= HIGHEST_M), heights_m, np.nan)


def is_constant(values: Floats) -> bool:
    """Return whether there are known cells, and all hold the same value."""
    known = values[np.isfinite(values)]
    return bool(known.size and known.min() == known.max())


def can_only_be_feet(values: Floats) -> bool:
    """Return whether there is sloping ground above 9,000. A fill value that high is level, and ends in a step."""
    high = np.where((values > HIGHEST_M) & (values <= HIGHEST_M / M_PER_FOOT), values, np.nan)
    steps = np.hypot(high[:-1, 1:] - high[:-1, :-1], high[1:, :-1] - high[:-1, :-1])
    return bool(np.count_nonzero((steps > 0) & (steps < _SMOOTH_STEP_FT)) >= _FEW)


def may_be_colour_band(values: Floats) -> bool:
    """Return whether the values are like one of the three bytes in which web tiles code a height.

    The first byte changes every 256 m, and so forms wide terraces. The others wrap around from 255 to 0.
    """
    known = values[np.isfinite(values)]
    if not known.size or known.min() < 0 or known.max() > 255 or (known != known.round()).any():
        return False
    steps = np.abs(np.concatenate([np.diff(values, axis=axis).ravel() for axis in (0, 1)]))
    steps = steps[np.isfinite(steps)]
    if _TERRARIUM_RED[0] <= known.min() and known.max() <= _TERRARIUM_RED[1]:
        return bool(np.count_nonzero(steps == 0) > _LEVEL_SHARE * steps.size)
    spans_a_byte = ((known > 0) & (known < 8)).any() and ((known > 247) & (known < 255)).any()
    return bool(spans_a_byte and np.count_nonzero(steps > _BYTE_WRAP) >= _FEW)


def find_fill(heights_m: Floats, cell_m: float) -> Fill:
    """Return the patches of one value that were put where a clip or a mosaic has no data.

    Water is level too, but meets a shore. A fill ends in walls: steps that the slope of the ground behind them does not
    lead to. A patch with walls of 20 m along most of its rim is doubtful. It is certain where they are higher than

    - 600 m, for a patch at 0 that is open to one side, as the sea under cliffs is;
    - 30 m, for any other patch at or below 0;
    - 100 m, for the rest, which may be a flooded quarry or a flat roof.

    A fill of 0 that joins the sea has a shore as well, so ten cells of wall above 600 m are enough for it.
    """
    patches, count = _level_patches(heights_m)
    level_m = np.zeros(count + 1)
    level_m[patches] = heights_m
    rims = _rims(heights_m, patches, cell_m)
    half_rim = np.bincount(rims.patch, minlength=count + 1) / 2

    def walls_above(limit_m: Floats) -> Ints:
        return np.bincount(rims.patch[rims.wall_m > limit_m[rims.patch]], minlength=count + 1)

    may_be_terrace = (level_m > 0) & (2 * half_rim <= _TERRACE_RIM_CELLS)
    lowest_wall_m = np.where(may_be_terrace, max(_WALL_M, _terrace_wall_m(heights_m)), _WALL_M)
    doubtful = walls_above(lowest_wall_m) > half_rim
    limit_m = np.where(level_m <= 0, _INLET_WALL_M, _QUARRY_WALL_M)
    boxes = ndimage.find_objects(np.where(doubtful[patches], patches, 0))
    for patch in np.flatnonzero(doubtful & (level_m == 0)):
        if not _is_enclosed(heights_m, patches, int(patch), boxes[patch - 1]):
            limit_m[patch] = _SEA_CLIFF_M
    certain = doubtful & (walls_above(limit_m) > half_rim)
    certain |= (level_m == 0) & (walls_above(np.full(count + 1, _SEA_CLIFF_M)) >= _FEW)

    certain_cells = _with_blurred_walls(certain, patches, rims)
    return Fill(certain=certain_cells, doubtful=doubtful[patches] & ~certain_cells)


def _with_blurred_walls(is_fill: Bools, patches: Ints, rims: _Rims) -> Bools:
    """Return the cells of the patches that are fill, and those beside them into which resampling has mixed the fill."""
    cells: Bools = is_fill[patches]
    for step in range(1, _BLURRED_CELLS):
        blurred = is_fill[rims.patch] & (rims.wall_cells > step)
        rows, columns = (rims.cell[blurred] + step * rims.direction[blurred]).T
        cells[rows, columns] = True
    return cells


def likeness(values: Floats, cell_m: float, is_8_bit: bool = False) -> Likeness | None:
    """Return what the stored values look like, or None if they look like terrain.

    They may be an index, classes, a hillshade, a slope or an aspect.
    """
    known = values[np.isfinite(values)]
    if not known.size or is_constant(known):
        return None
    if np.abs(known).max() <= 1:
        return Likeness("its values all lie between -1 and 1, like those of an index or a mask", is_certain=True)
    if _has_classes(values, known):
        return Likeness("it jumps between a few whole numbers, like the classes of land cover", is_certain=True)
    return _derivative_likeness(values, known, cell_m, is_8_bit)


def _level_patches(values: Floats) -> tuple[Ints, int]:
    """Return labels from 1 for the joined cells of one value, and their count.

    A lone cell has one only if it is a pit.
    """
    across = values[:, 1:] == values[:, :-1]
    down = values[1:] == values[:-1]
    rows, columns = values.shape
    # Cells stand at the even places of this grid, and the links between equal neighbours between them.
    linked = np.zeros((2 * rows - 1, 2 * columns - 1), dtype=bool)
    linked[::2, 1::2] = across
    linked[1::2, ::2] = down
    cells = linked[::2, ::2]
    cells[:, 1:] |= across
    cells[:, :-1] |= across
    cells[1:] |= down
    cells[:-1] |= down
    sides = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    lowest_beside = ndimage.minimum_filter(np.nan_to_num(values, nan=-np.inf), footprint=sides, mode="nearest")
    cells |= lowest_beside > values + _WALL_M
    labels, count = ndimage.label(linked)
    return labels[::2, ::2].copy(), int(count)


def _rim_sides(heights_m: Floats, patches: Ints) -> tuple[Ints, Ints]:
    """Return the row and column of a patch's cell, and the direction out of it, for each side on other ground."""
    padded = np.pad(heights_m, 1, constant_values=np.nan)
    cells = np.argwhere(patches > 0)
    at = (cells + 1) @ (padded.shape[1], 1)
    level_m = padded.take(at)
    sides = []
    for direction in _DIRECTIONS:
        beside_m = padded.take(at + direction @ (padded.shape[1], 1))
        sides.append(cells.compress(np.isfinite(beside_m) & (beside_m != level_m), axis=0))
    return np.concatenate(sides), np.repeat(_DIRECTIONS, [len(side) for side in sides], axis=0)


def _rims(heights_m: Floats, patches: Ints, cell_m: float) -> _Rims:
    """Return the rims of all patches.

    A wall is the narrowest step that is high, and much steeper than the ground behind.
    """
    cell, direction = _rim_sides(heights_m, patches)
    reach = 2 * _BLURRED_CELLS
    padded = np.pad(heights_m, reach, constant_values=np.nan)

    at = (cell + reach) @ (padded.shape[1], 1)
    step = direction @ (padded.shape[1], 1)

    def ground_m(cells_out: int) -> Floats:
        return np.asarray(padded.take(at + cells_out * step))

    level_m = ground_m(0)
    wall_m = np.zeros(len(cell))
    wall_cells = np.zeros(len(cell), dtype=np.int8)
    for width in range(1, _BLURRED_CELLS + 1):
        top_m = ground_m(width)
        rise_m = np.abs(top_m - level_m)
        rise_behind_m = np.abs(ground_m(2 * width) - top_m)
        is_wall = (wall_cells == 0) & (rise_m > _WALL_M) & (rise_m > _WALL_TO_GROUND * rise_behind_m)
        if width > 1:
            is_wall &= rise_m > _BLURRED_SLOPE * width * cell_m
        wall_m[is_wall] = rise_m[is_wall]
        wall_cells[is_wall] = width
    return _Rims(patches[cell[:, 0], cell[:, 1]], cell, direction, wall_m, wall_cells)


def _terrace_wall_m(heights_m: Floats) -> float:
    """Return the height that a wall needs to stand out where nearest-cell resampling has cut slopes into terraces."""
    steps_m = np.abs(np.diff(heights_m))
    steps_m = steps_m[steps_m > 0]
    if not steps_m.size:
        return 0
    return min(_WALL_TO_GROUND * float(np.percentile(steps_m, 75)), _TERRACE_WALL_M)


def _is_enclosed(values: Floats, patches: Ints, patch: int, box: tuple[slice, slice]) -> bool:
    """Return whether nearly all of a patch has land on two opposite sides, as a strip or a hole has."""
    around = tuple(slice(max(side.start - 1, 0), side.stop + 1) for side in box)
    cells = patches[around] == patch
    land = np.isfinite(values[around]) & ~cells
    between = np.zeros_like(cells)
    for axis in (0, 1):
        before = np.logical_or.accumulate(land, axis)
        after = np.flip(np.logical_or.accumulate(np.flip(land, axis), axis), axis)
        between |= before & after
    return bool(between[cells].mean() >= _ENCLOSED_SHARE)


def _has_classes(values: Floats, known: Floats) -> bool:
    """Return whether the values are like classes, which lie side by side in any order.

    Terrain in whole metres, or in terraces, steps to the next level.
    """
    if known.min() < 0 or (known != known.round()).any():
        return False
    levels = np.unique(known)
    if len(levels) > _MOST_CLASSES:
        return False
    borders = np.abs(np.diff(values)) > 0
    left = values[:, :-1][borders]
    right = values[:, 1:][borders]
    if not left.size or np.median(np.abs(left - right)) < _CLASS_STEP:
        return False
    skips_a_level = np.abs(np.searchsorted(levels, left) - np.searchsorted(levels, right)) > 1
    return bool(skips_a_level.mean() > 0.25 and _level_patches(values)[1] >= _FEWEST_CLASS_PATCHES)


def _derivative_likeness(values: Floats, known: Floats, cell_m: float, is_8_bit: bool) -> Likeness | None:
    """Return the likeness of values to a hillshade, a slope or an aspect, or None if they drain as ground does.

    Those keep within 0 to 360, and have as many hollows as hills. So have dunes, karst and noisy plains. Certainty
    therefore needs a second sign: values that end at the top of a hillshade's or an aspect's scale, or storage in 8
    bits.
    """
    low, high = np.percentile(known, [2, 98])  # resampling overshoots
    if low < -10 or high > 360:
        return None
    # A surface model has hollows between its houses and trees, but is not stored in 8 bits.
    ground = _coarsened(values, 1 if is_8_bit else round(_DRAINAGE_CELL_M / cell_m))
    if not np.isfinite(ground).any():
        return None
    depths = _water_depths(ground)
    mean_depth = float(np.nanmean(depths))
    holds_water = mean_depth > max(_STANDING_WATER, _STANDING_SHARE * float(np.nanstd(ground)))
    has_deep_hollows = ndimage.label(depths > _DEEP_HOLLOW)[1] >= _FEWEST_HOLLOWS
    fills_a_scale = any(high <= top and nearly <= known.max() <= _OVERSHOOT * top for nearly, top in _SCALE_TOPS)
    is_certain = (has_deep_hollows and fills_a_scale) or (holds_water and is_8_bit)
    if not (is_certain or holds_water):
        return None
    return Likeness(
        f"its values run from {known.min():,.0f} to {known.max():,.0f} and form many hollows without an outlet, like "
        "those of a hillshade, a slope or an aspect",
        is_certain=bool(is_certain),
    )


def _coarsened(values: Floats, block: int) -> Floats:
    """Return the means of square blocks that are `block` cells across, or larger where there would be too many."""
    block = max(block, math.ceil(max(values.shape) / _DRAINAGE_SIDE))
    rows = values.shape[0] // block
    columns = values.shape[1] // block
    blocks = values[: rows * block, : columns * block].reshape(rows, block, columns, block)
    return np.asarray(blocks.mean(axis=(1, 3)))


def _water_depths(ground: Floats) -> Floats:
    """Return how deep water would stand on each cell, if it left only over the edges and through voids."""
    floor = np.nan_to_num(ground, nan=-np.inf)
    water = np.where(np.isnan(ground), -np.inf, np.inf)
    while True:
        lowered = np.maximum(floor, ndimage.minimum_filter(water, size=3, mode="constant", cval=-np.inf))
        if np.array_equal(lowered, water):
            return np.asarray(water - ground)
        water = lowered

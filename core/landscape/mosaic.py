"""Join elevation rasters into one, and fill its small voids."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy import ndimage

from ..geo.arrays import Bools, Floats, Ints
from ..geo.raster import Raster, cell_m_at, cells_of
from ..values.errors import InputError
from ..values.limits import MAX_CELLS

SMALL_VOID_M = 100.0
"""No cell of a small void lies farther than this from a known one."""
_RIM_CELLS = 2  # kept around the area, so that heights at its very edge are interpolated as in the source
_SAME_PLACE_CELLS = 1e-4
_SAME_SIZE = 1.001
_CELLS_AT_ONCE = 1_000_000
_PROBES_ACROSS = 100
_FEWEST_PROBES = 4
_USUAL_DIFFERENCE_M = 15.0  # between two models of level ground, of which one may have trees
_USUAL_SHIFT_CELLS = 0.25
_ALL_NEIGHBOURS = np.ones((3, 3), dtype=bool)


@dataclass(frozen=True, eq=False)
class Piece:
    """A piece has heights in metres with NaN for voids, the cells that may hold a fill value, and whom to credit."""

    heights: Raster
    doubtful: Bools
    credit: str = ""

    @property
    def is_unit_assumed(self) -> bool:
        """Return whether the heights are only taken to be metres, since nothing names or confirms their unit."""
        return not self.heights.unit


def mosaic(pieces: Sequence[Piece], area: shapely.Polygon, crs: str) -> Piece:
    """Return the pieces as one, as far as they reach into `area`. Where they overlap, the earliest with a height holds.

    The result has the grid of the finest piece. Pieces on that grid keep their values, and others are interpolated.
    """
    whole = _empty_grid(pieces, area, crs)
    doubtful = np.zeros(whole.values.shape, dtype=bool)
    for piece in pieces:
        low, high = np.clip(_box_of(piece.heights, whole), 0, whole.values.shape[::-1])
        rows_at_once = max(_CELLS_AT_ONCE // whole.values.shape[1], 1)
        for top in range(low[1], high[1], rows_at_once):
            rows, columns = np.nonzero(np.isnan(whole.values[top : top + rows_at_once, low[0] : high[0]]))
            rows += top
            columns += low[0]
            centres = np.column_stack(whole.to_xy(columns + 0.5, rows + 0.5))
            whole.values[rows, columns], doubtful[rows, columns] = _sample(piece, centres, whole.crs)
    credit = "; ".join(dict.fromkeys(piece.credit for piece in pieces if piece.credit))
    unit = "" if any(piece.is_unit_assumed for piece in pieces) else "m"
    return Piece(replace(whole, unit=unit), doubtful, credit)


def heights_of(piece: Piece, xy: Floats, crs: str) -> Floats:
    """Return the piece's heights at points in `crs`, with NaN where it has none, or one that may be a fill value."""
    heights_m, is_doubtful = _sample(piece, xy, crs)
    return np.where(is_doubtful, np.nan, heights_m)


def difference_m(one: Piece, other: Piece, at: Floats, crs: str) -> tuple[float, float] | None:
    """Return how far two pieces typically differ where both have land, and how far two sound models may differ there.

    That allowance grows with the slope and the size of the cells, which is measured at a point in the metric `crs`.
    Pieces that do not overlap give None.
    """
    fine, coarse = sorted((one, other), key=lambda piece: cell_m_at(piece.heights, at, crs))
    low, high = np.clip(_box_of(coarse.heights, fine.heights), 0, fine.heights.values.shape[::-1])
    if (high <= low).any():
        return None
    steps = (high - low) // _PROBES_ACROSS + 1
    columns, rows = (each.ravel() + 0.5 for each in np.meshgrid(*map(np.arange, low, high, steps)))
    xy = np.column_stack(fine.heights.to_xy(columns, rows))
    fine_m, coarse_m = (heights_of(piece, xy, fine.heights.crs) for piece in (fine, coarse))
    # At sea, one model may hold the surface and the other the bed.
    is_land = np.maximum(fine_m, coarse_m) > 0
    if np.count_nonzero(is_land) < _FEWEST_PROBES:
        return None

    cells = cells_of(coarse.heights, xy[is_land], fine.heights.crs).astype(int)
    column, row = np.clip(cells, 1, np.subtract(coarse.heights.values.shape[::-1], 1)).T
    ground_m = coarse.heights.values
    rise_m = np.hypot(
        ground_m[row, column] - ground_m[row - 1, column], ground_m[row, column] - ground_m[row, column - 1]
    )
    allowed_m = _USUAL_DIFFERENCE_M + _USUAL_SHIFT_CELLS * np.median(np.nan_to_num(rise_m))
    return float(np.median(np.abs(fine_m - coarse_m)[is_land])), float(allowed_m)


def fill_small_voids(heights_m: Floats, spacing_m: tuple[float, float]) -> tuple[Floats, int]:
    """Return the heights with their small voids interpolated linearly from the rims, and how many voids those were.

    A void is small if known ground surrounds it, and each of its cells adjoins that ground or lies within
    `SMALL_VOID_M` of it. `spacing_m` is the distance between rows and that between columns.
    """
    void = np.isnan(heights_m)
    if not void.any() or void.all():
        return heights_m, 0
    labels, count = ndimage.label(void, _ALL_NEIGHBOURS)
    is_small = np.ones(count + 1, dtype=bool)
    is_small[0] = False
    for edge in (labels[0], labels[-1], labels[:, 0], labels[:, -1]):
        is_small[edge] = False
    far = ndimage.distance_transform_edt(void, sampling=spacing_m) > SMALL_VOID_M
    is_small[labels[far & ndimage.binary_erosion(void)]] = False
    small = is_small[labels]
    if not small.any():
        return heights_m, 0

    from scipy.interpolate import LinearNDInterpolator  # it is slow to load, and few maps need it

    rim = ndimage.binary_dilation(small, _ALL_NEIGHBOURS) & ~void
    surface = LinearNDInterpolator(np.argwhere(rim) * spacing_m, heights_m[rim])
    filled_m = heights_m.copy()
    filled_m[small] = surface(np.argwhere(small) * spacing_m)
    return filled_m, int(is_small.sum())


def _empty_grid(pieces: Sequence[Piece], area: shapely.Polygon, crs: str) -> Raster:
    """Return the finest piece's grid, over the part of `area` that the pieces span, with NaN in every cell."""
    centre = shapely.get_coordinates(area.centroid)[0]
    sizes_m = np.array([cell_m_at(piece.heights, centre, crs) for piece in pieces])
    finest = pieces[int(np.argmax(sizes_m <= _SAME_SIZE * sizes_m.min()))].heights

    wanted = cells_of(finest, shapely.get_coordinates(area.exterior), crs)
    boxes = np.concatenate([_box_of(piece.heights, finest) for piece in pieces])
    low = np.maximum(np.floor(wanted.min(axis=0)) - _RIM_CELLS, boxes.min(axis=0))
    high = np.minimum(np.ceil(wanted.max(axis=0)) + _RIM_CELLS, boxes.max(axis=0))
    columns, rows = np.maximum(high - low, 1).astype(int).tolist()
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"In cells of {sizes_m.min():.2g} m, the elevation around the map has {rows * columns:,} cells; the limit "
            f"is {MAX_CELLS:,}. Resample the finest raster to larger cells (in QGIS: Warp, with the method Maximum)."
        )
    x, y = finest.to_xy(low[:1], low[1:])
    geotransform = (float(x[0]), *finest.geotransform[1:3], float(y[0]), *finest.geotransform[4:])
    return Raster(np.full((rows, columns), np.nan), geotransform, finest.crs, {})


def _box_of(raster: Raster, on: Raster) -> Ints:
    """Return the first column and row that `raster` covers on the grid of `on`, and those just past the last."""
    rows, columns = raster.values.shape
    outline = shapely.get_coordinates(shapely.box(0, 0, columns, rows).segmentize(max(rows, columns) / 50))
    cells = cells_of(on, np.column_stack(raster.to_xy(*outline.T)), raster.crs)
    cells = cells[np.isfinite(cells).all(axis=1)]
    low = np.floor(cells.min(axis=0) + _SAME_PLACE_CELLS)
    high = np.ceil(cells.max(axis=0) - _SAME_PLACE_CELLS)
    return np.array([low, high], dtype=np.int64)


def _sample(piece: Piece, xy: Floats, crs: str) -> tuple[Floats, Bools]:
    """Return the piece's heights at points, with NaN where it has none, and whether they rest on a doubtful cell."""
    values = piece.heights.values
    cells = cells_of(piece.heights, xy, crs)
    inside = ((cells >= -_SAME_PLACE_CELLS) & (cells <= np.add(values.shape[::-1], _SAME_PLACE_CELLS))).all(axis=1)
    places = np.where(inside[:, np.newaxis], cells - 0.5, 0).T[::-1]
    nearest = places.round()
    is_on_centre = np.abs(places - nearest) < _SAME_PLACE_CELLS
    places = np.where(is_on_centre, nearest, places)
    order = 0 if is_on_centre.all() else 1

    def interpolated(grid: Floats | Bools) -> Floats:
        if not grid.any():
            return np.zeros(len(xy))
        return np.asarray(ndimage.map_coordinates(grid, places, output=float, order=order, mode="nearest"))

    known = inside & (interpolated(np.isnan(values)) == 0)
    heights_m = np.where(known, interpolated(np.nan_to_num(values)), np.nan)
    return heights_m, known & (interpolated(piece.doubtful) > 0)

"""Bring a raster in any CRS onto a metric grid, with its sum conserved."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import pyproj
import shapely

from ...geo.arrays import Floats
from ...geo.grid import Grid
from ...geo.projection import is_true_to_scale, moved, to_position, transformer, utm_crs
from ...geo.raster import Raster
from ...probability.scenario import Scenario
from ...values.errors import InputError
from ...values.limits import MAX_CELLS, MAX_RADIUS_KM
from ...values.position import Position
from .raster import warp


def centre_of(raster: Raster) -> Position:
    """Return the middle of the raster."""
    rows, columns = raster.values.shape
    x, y = raster.to_xy(np.array(columns / 2), np.array(rows / 2))
    return to_position(float(x), float(y), raster.crs)


def native_grid(raster: Raster) -> Grid | None:
    """Return the raster's own grid, if its cells are square, north up and in true metres."""
    west, width, skew_x, north, skew_y, height = raster.geotransform
    square = skew_x == skew_y == 0 and width > 0 and math.isclose(width, -height, rel_tol=1e-9)
    if not (square and is_true_to_scale(raster.crs, centre_of(raster))):
        return None
    code = pyproj.CRS(raster.crs).to_epsg(min_confidence=100)
    rows, columns = raster.values.shape
    crs = f"EPSG:{code}" if code else raster.crs
    return Grid(crs=crs, west=west, north=north, cell_m=width, rows=rows, columns=columns)


def on_metric_grid(raster: Raster, crs: str | None = None) -> tuple[Grid, Floats, shapely.Polygon]:
    """Return a raster's metric grid, its values there with 0 for NoData, and the convex outline of its data."""
    filled = np.nan_to_num(raster.values, nan=0.0)
    grid = None if crs else native_grid(raster)
    crs = crs or (grid.crs if grid else utm_crs(centre_of(raster)))
    outline = _outline(raster, crs)
    if grid:
        return grid, filled, outline

    west, south, east, north = outline.bounds
    cell_m = float(f"{max(_shorter_side_m(raster, crs), math.sqrt(1.1 * outline.envelope.area / MAX_CELLS)):.3g}")
    grid = Grid(
        crs=crs,
        west=west,
        north=north,
        cell_m=cell_m,
        rows=math.ceil((north - south) / cell_m),
        columns=math.ceil((east - west) / cell_m),
    ).padded(1)
    values = np.maximum(np.nan_to_num(warp(replace(raster, values=filled), grid, "sum"), nan=0.0), 0)
    if not math.isclose(values.sum(), filled.sum(), rel_tol=0.01):
        raise InputError(
            f"Reprojecting the raster kept {values.sum() / filled.sum():.1%} of its sum. Warp it to {crs} yourself "
            "(in QGIS: Warp, with the method Sum), and check the result."
        )
    return grid, values * (filled.sum() / values.sum()), outline.buffer(cell_m, join_style="mitre")


def in_utm(scenario: Scenario) -> Scenario:
    """Return the scenario on a grid in its IPP's UTM zone."""
    if (crs := utm_crs(scenario.ipp)) == scenario.crs:
        return scenario
    grid, values, _ = on_metric_grid(Raster(scenario.probability, scenario.grid.geotransform, scenario.crs, {}), crs)
    boundary = moved(scenario.search_area, scenario.crs, crs).buffer(grid.cell_m)
    return replace(
        scenario,
        grid=grid,
        probability=values,
        boundary=boundary,
        radius_m=scenario.radius_m + grid.cell_m,
        uncut=None,
    )


def _outline(raster: Raster, crs: str) -> shapely.Polygon:
    valid = ~np.isnan(raster.values)
    row = np.flatnonzero(valid.any(axis=1))
    left, right = valid.argmax(axis=1)[row], valid.shape[1] - valid[:, ::-1].argmax(axis=1)[row]
    corners = shapely.multipoints(np.column_stack([np.r_[left, left, right, right], np.r_[row, row + 1, row, row + 1]]))
    column_row = shapely.get_coordinates(corners.convex_hull.segmentize(max(valid.shape) / 50))
    xy = np.column_stack(transformer(raster.crs, crs).transform(*raster.to_xy(*column_row.T)))
    if not np.isfinite(xy).all() or np.ptp(xy, axis=0).max() > 2001 * MAX_RADIUS_KM:
        raise InputError(
            f"The raster is more than {2 * MAX_RADIUS_KM:g} km across. Check its coordinate system, or clip it to "
            "the search area."
        )
    return shapely.multipoints(xy).convex_hull


def _shorter_side_m(raster: Raster, crs: str) -> float:
    rows, columns = raster.values.shape
    corners = raster.to_xy(columns / 2 + np.array([0, 1, 0]), rows / 2 + np.array([0, 0, 1]))
    x, y = transformer(raster.crs, crs).transform(*corners)
    return float(np.hypot(x[1:] - x[0], y[1:] - y[0]).min())

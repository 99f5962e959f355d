"""Shapes on a grid, against the exact overlays and distances of shapely."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from qsarenv.core.geo.grid import Grid
from qsarenv.core.geo.rasterise import area_shares, distances_to, marked_cells
from support.maps import CRS


@pytest.mark.parametrize("seed", range(3))
def test_shares_of_area_agree_with_exact_overlays(seed):
    rng = np.random.default_rng(seed)
    grid = Grid(crs=CRS, west=0, north=300, cell_m=30, rows=10, columns=12)
    cells = shapely.buffer(shapely.points(grid.centres(np.arange(120))), 15, cap_style="square")
    layers = []
    for _ in range(3):
        centres = shapely.points(rng.uniform(-40, 400, (8, 2)))
        layers.append(shapely.difference(shapely.buffer(centres, rng.uniform(30, 80, 8)), shapely.buffer(centres, 20)))
    taken = shapely.Polygon()
    for polygons, shares in zip(layers, area_shares(grid, layers), strict=True):
        own = shapely.union_all(polygons).difference(taken)
        taken = taken.union(own)
        exact = shapely.area(shapely.intersection(cells, own)) / 900
        assert shares.ravel() == pytest.approx(exact, abs=0.08)
        assert shares.sum() == pytest.approx(exact.sum(), rel=0.01)


@given(st.integers(0, 10_000))
def test_marking_agrees_with_geos(seed):
    rng = np.random.default_rng(seed)
    grid = Grid(crs=CRS, west=0, north=600, cell_m=30, rows=20, columns=24)
    row, column = np.indices((20, 24))
    cells = shapely.box(30 * column, 570 - 30 * row, 30 * column + 30, 600 - 30 * row)
    line = shapely.LineString(rng.uniform(-100, 800, (5, 2)))
    assert np.array_equal(marked_cells(grid, np.array([line])), shapely.intersects(cells, line))
    centre = shapely.Point(rng.uniform(0, 600, 2))
    polygons = np.array(
        [centre.buffer(300).difference(centre.buffer(90)), shapely.Point(rng.uniform(0, 600, 2)).buffer(130)]
    )
    assert np.array_equal(marked_cells(grid, polygons), shapely.union_all(polygons).contains(shapely.centroid(cells)))


def test_a_point_and_a_tiny_polygon_mark_one_cell_each():
    grid = Grid(crs=CRS, west=0, north=90, cell_m=30, rows=3, columns=3)
    marked = marked_cells(grid, np.array([shapely.Point(61, 89), shapely.box(31, 1, 35, 5)]))
    assert np.argwhere(marked).tolist() == [[0, 2], [2, 1]]


def excess_over_shapely_m(seed):
    rng = np.random.default_rng(seed)
    bends = np.cumsum(rng.normal(0, 60, (3, 12, 2)), axis=1)
    shapes = np.array([*shapely.linestrings(bends), shapely.Point(rng.uniform(-500, 500, 2))])
    grid = Grid.around(CRS, (0, 0), 400, 30)
    exact_m = shapely.distance(shapely.points(grid.centres(np.arange(grid.rows**2))), shapely.union_all(shapes))
    return (distances_to(grid, shapes, 300).ravel() - exact_m)[exact_m <= 300]


@given(st.integers(0, 1000))
def test_distances_are_shapely_s_or_a_little_longer(seed):
    excess_m = excess_over_shapely_m(seed)
    assert -1e-3 < excess_m.min() <= excess_m.max() < 30 * 2**0.5


def test_among_tangled_lines_distances_are_a_metre_too_long_on_average():
    assert np.concatenate([excess_over_shapely_m(seed) for seed in range(100)]).mean() < 1

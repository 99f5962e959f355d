"""A polygon's share of each cell adds up to its area, also where its corners lie on those of the cells."""

import numpy as np
import pytest
import shapely

from qsarenv.core.geo.grid import Grid
from qsarenv.core.operation.segments import cell_shares

WEST, SOUTH = 540_000, 5_200_000
GRID = Grid(crs="EPSG:32632", west=WEST - 60, north=SOUTH + 90, cell_m=30, rows=5, columns=5)


@pytest.mark.parametrize(
    "corners",
    [
        [(20, -10), (10, 0), (20, 0), (20 + 1e-10, 10)],
        [(20, -10), (20, 40), (-10, 30), (-10, -10), (10, 10)],
    ],
)
def test_the_shares_add_up_to_the_area(corners):
    polygon = shapely.Polygon(np.add(corners, (WEST, SOUTH)))
    _, shares = cell_shares(GRID, polygon)
    assert shares.sum() * 30**2 == pytest.approx(polygon.area)

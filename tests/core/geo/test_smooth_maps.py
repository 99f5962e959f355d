"""The fit that stands in for a projection."""

import numpy as np
import pyproj
import pytest

from qsarenv.core.geo.smooth_maps import mapped

TO_DEGREES = pyproj.Transformer.from_crs("EPSG:32633", "EPSG:4326", always_xy=True)
MILLIMETRE_DEG = 1e-8


@pytest.mark.parametrize("north_m", [0, 5_200_000, 8_700_000])
@pytest.mark.parametrize("half_m", [0, 500, 3_000, 20_000, 300_000])
def test_each_point_is_within_about_the_tolerance_whether_a_fit_will_do_or_not(north_m, half_m):
    xy = np.random.default_rng(0).uniform(-half_m, half_m, (2000, 2)) + np.array([650_000, north_m])
    asked = []

    def exact(points):
        asked.append(len(points))
        return np.column_stack(TO_DEGREES.transform(*points.T))

    found = mapped(exact, xy, MILLIMETRE_DEG)
    assert (len(xy) in asked) == (half_m > 500) or half_m == 3_000
    assert np.abs(found - exact(xy)).max() < 1.5 * MILLIMETRE_DEG


def test_a_point_that_is_no_number_spoils_no_other():
    xy = np.random.default_rng(0).uniform(0, 100, (500, 2))
    xy[7] = np.nan
    np.testing.assert_array_equal(mapped(lambda points: 2 * points, xy, 1e-6), 2 * xy)

"""What a path layer's field “state” does to a score."""

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import InputError, Mission, Scenario, score_paths
from qsarenv.core.values.feedback import SILENT

MAP = Scenario.from_array(np.ones((100, 100)), "47.11, 9.58", cell_m=30, feedback=SILENT)
DISC = Mission(aircraft="ideal", altitude_m=50, fov_deg=90)  # a swath of 100 m


def scored(**fields):
    x, y = MAP.ipp_xy
    line = shapely.LineString([(x, y), (x + 1000, y)])
    return score_paths(MAP, gpd.GeoDataFrame([fields], geometry=[line], crs=MAP.crs), DISC, feedback=SILENT)


@pytest.mark.parametrize(
    ("fields", "length_m"),
    [({"state": "Aborted", "flown_share": 0.4}, 400), ({"state": "flown"}, 1000), ({"state": None}, 1000)],
)
def test_an_aborted_sortie_counts_as_far_as_it_was_flown(fields, length_m):
    assert scored(**fields).probability == pytest.approx((100 * length_m + np.pi * 50**2) / 3000**2, rel=0.03)


def test_a_share_in_percent_is_refused():
    with pytest.raises(InputError, match="from 0 to 1"):
        scored(state="aborted", flown_share=40)

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from qsarenv.core.sensing.disc import Neighbours
from qsarenv.core.sensing.tiles import FRINGE, WHOLE, count_points, half_plane


@pytest.mark.parametrize("centre", [(0, 0), (540_000, 5_200_000), (-3e6, -7e6)])
@pytest.mark.parametrize(("points", "places"), [(500, 200), (0, 5), (5, 0)])
def test_the_pairs_are_those_within_the_reach_each_once(centre, points, places):
    rng = np.random.default_rng(0)
    xy = centre + rng.uniform(-300, 300, (points, 2))
    others = centre + rng.uniform(-400, 400, (places, 2))
    pairs = np.column_stack(Neighbours(xy, 45.0).around(others))
    assert sorted(pairs.tolist()) == np.argwhere(cdist(others, xy) <= 45).tolist()


def test_points_are_counted_without_the_function_of_numpy_2(monkeypatch):
    monkeypatch.delattr(np, "bitwise_count", raising=False)
    masks = np.random.default_rng(0).integers(0, WHOLE, 1000, np.uint64, endpoint=True)
    masks[:2] = 0, WHOLE
    assert count_points(masks).tolist() == [mask.bit_count() for mask in masks.tolist()]


def test_a_line_beyond_the_fringe_cuts_no_point_off_a_tile():
    angles = np.linspace(0, 2 * np.pi, 2000)
    assert not half_plane(angles, np.full(2000, -FRINGE)).any()
    assert (half_plane(angles, np.full(2000, FRINGE)) == 2**64 - 1).all()

import numpy as np

from qsarenv.core.sensing.tile_masks import WHOLE, count_points


def test_points_are_counted_without_the_function_of_numpy_2(monkeypatch):
    monkeypatch.delattr(np, "bitwise_count", raising=False)
    masks = np.random.default_rng(0).integers(0, WHOLE, 1000, np.uint64, endpoint=True)
    masks[:2] = 0, WHOLE
    assert count_points(masks).tolist() == [mask.bit_count() for mask in masks.tolist()]

import numpy as np
import pytest

from qsarenv.core.geo.lines import stretch

CORNER = [(0, 0), (10, 0), (10, 10)]


@pytest.mark.parametrize(
    ("line", "start_m", "end_m", "expected"),
    [
        (CORNER, 5, 15, [(5, 0), (10, 0), (10, 5)]),
        (CORNER, 10, 10, [(10, 0), (10, 0)]),
        (CORNER, 20, 20, [(10, 10), (10, 10)]),
        ([(3, 4), (3, 4)], 0, 0, [(3, 4), (3, 4)]),
        ([(3, 4)] * 5, 0, 0, [(3, 4), (3, 4)]),
    ],
)
def test_a_stretch_may_have_no_length(line, start_m, end_m, expected):
    xy = np.array(line, dtype=float)
    along_m = np.append(0, np.hypot(*np.diff(xy, axis=0).T).cumsum())
    assert stretch(xy, along_m, start_m, end_m) == pytest.approx(np.array(expected))

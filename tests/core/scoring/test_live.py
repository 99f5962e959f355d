import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from qsarenv.core import Mission, score_paths
from qsarenv.core.scoring.live import LiveScore
from qsarenv.core.values.feedback import SILENT
from support import maps

points = st.tuples(st.floats(-700, 700), st.floats(-700, 700))


@given(
    st.lists(st.lists(points, min_size=2, max_size=5), max_size=3), points, points, st.booleans(), st.floats(20, 200)
)
def test_one_leg_more_scores_as_the_whole_does(drawn, start, end, goes_on, altitude_m):
    scenario, mission = maps.scenario_of(maps.random_values("speckled", 41, 3)), Mission(altitude_m=altitude_m)
    lines = [np.add(line, (maps.X, maps.Y)) for line in drawn]

    def scored(lines):
        return score_paths(scenario, [shapely.LineString(xy) for xy in lines], mission, feedback=SILENT)

    live = LiveScore(scenario, scored(lines).flights if lines else [], mission)
    leg = np.add([start, end], (maps.X, maps.Y))
    if goes_on and lines:
        figures, whole = live.with_leg(np.array([lines[0][-1], leg[1]]), 0), [np.vstack([lines[0], leg[1]]), *lines[1:]]
    else:
        figures, whole = live.with_leg(leg, None), [*lines, leg]
    assert vars(figures) == pytest.approx({name: getattr(scored(whole), name) for name in vars(figures)}, rel=1e-9)

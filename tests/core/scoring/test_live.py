import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from qsarenv.core import Mission, score_paths, update_scenario
from qsarenv.core.flight.plan import Plan
from qsarenv.core.scoring.live import LiveScore
from qsarenv.core.values.feedback import SILENT
from support import maps

points = st.tuples(st.floats(-700, 700), st.floats(-700, 700))


@pytest.mark.slow
@pytest.mark.parametrize(("pod", "is_updated", "rel"), [(1, False, 1e-9), (0.6, False, 0.003), (0.6, True, 0.003)])
@given(
    st.lists(st.lists(points, min_size=2, max_size=5), max_size=3), points, points, st.booleans(), st.floats(20, 200)
)
def test_one_leg_more_scores_as_the_whole_does(pod, is_updated, rel, drawn, start, end, goes_on, altitude_m):
    scenario = maps.scenario_of(maps.random_values("speckled", 41, 3))
    mission = Mission(aircraft="ideal", altitude_m=altitude_m, pod=pod)
    lines = [np.add(line, (maps.X, maps.Y)) for line in drawn]
    leg = np.add([start, end], (maps.X, maps.Y))
    if is_updated:
        earlier = [shapely.LineString(xy) for xy in (*lines, leg)]
        scenario = update_scenario(scenario, earlier, mission, feedback=SILENT)

    def scored(lines):
        return score_paths(scenario, [shapely.LineString(xy) for xy in lines], mission, feedback=SILENT)

    live = LiveScore(scenario, scored(lines).plan if lines else Plan(crs=maps.CRS, flights=()), mission)
    if goes_on and lines:
        figures = live.with_leg(np.array([lines[0][-1], leg[1]]), live.plan.flights[0])
        whole = [np.vstack([lines[0], leg[1]]), *lines[1:]]
    else:
        figures = live.with_leg(leg, None)
        whole = [*lines, leg]
    assert vars(figures) == pytest.approx({name: getattr(scored(whole), name) for name in vars(figures)}, rel=rel)

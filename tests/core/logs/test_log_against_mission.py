"""The log of a mission that was flown scores like the mission."""

import pytest

from qsarenv.core import Mission, build_scenario, read_flights, score_paths
from qsarenv.core.values.feedback import SILENT


@pytest.mark.slow
def test_a_simulated_autopilot_s_log_scores_like_its_mission(shared_data):
    scenario = build_scenario(
        (42.572, 1.484),
        terrain="mountainous",
        climate="temperate",
        size="medium",
        osm=shared_data / "osm" / "andorra.osm.pbf",
        elevation=shared_data / "dem" / "N42E001.hgt.zip",
        feedback=SILENT,
    )
    layers = [
        read_flights(shared_data / "wind" / f"opt-arinsal.{kind}", feedback=SILENT) for kind in ("tlog", "waypoints")
    ]
    flown, planned = (score_paths(scenario, each, Mission(aircraft="ardupilot"), feedback=SILENT) for each in layers)
    assert flown.probability == pytest.approx(planned.probability, rel=0.03)
    assert flown.length_km == pytest.approx(planned.length_km, rel=0.03)

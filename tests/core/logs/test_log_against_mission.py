"""The log of a mission that was flown scores like the mission."""

import pytest

from qsarenv.core import Mission, build_scenario, list_sorties, read_flights, score_paths
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.drained_logs import flown as made_up
from support.drained_logs import logged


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
    assert (flown.flight_min, flown.route_min) == pytest.approx((planned.flight_min, planned.route_min), rel=0.03)
    assert flown.length_km == pytest.approx(planned.length_km, rel=0.03)


def test_waits_on_the_ground_are_no_flight_and_climbs_no_route(tmp_path):
    """Of its 620 s, it stands for 60, climbs for 20 and descends for 40."""
    layer = read_flights(logged(tmp_path / "log.csv", made_up(28)), feedback=SILENT)
    score = score_paths(maps.uniform(), layer, feedback=SILENT)
    assert (60 * score.flight_min, 60 * score.route_min) == pytest.approx((560, 500), abs=2)


@pytest.mark.slow
def test_a_simulated_autopilot_s_log_shows_how_far_its_mission_got(shared_data):
    mission, log = (shared_data / "wind" / f"opt-arinsal.{kind}" for kind in ("waypoints", "tlog"))
    whole, start = (read_flights(log, keep_until=until, feedback=SILENT) for until in (None, "6"))
    [flown], [aborted] = (list_sorties(mission, logs=each, feedback=SILENT).entries for each in (whole, start))
    assert (flown.state, aborted.state) == ("flown", "aborted")
    assert aborted.flown_share == pytest.approx(start["length_km"].sum() / whole["length_km"].sum(), abs=0.03)

"""What a log does not say is asked for in the dock and in the algorithms, and is taken from the user or the plan."""

from importlib import import_module
from pathlib import Path

import geopandas as gpd
import pytest
from qgis.core import QgsProcessingException

from support import call_out
from support.algorithms import column, memory_layer, run
from support.inspector import ground_of
from support.window import wait_until

CLIP = Path(__file__).parents[1] / "support" / "awkward" / "srt-abs-high.srt"


def test_the_dock_asks_for_a_height_and_takes_it(window, tmp_path):
    log = tmp_path / "bare.csv"
    log.write_text("time,latitude,longitude,altitude(m)\n0,47.11,9.58,30\n30,47.112,9.58,30\n")
    window.drop("add_logs", [log])
    wait_until(lambda: "It is not known how high" in window.notices())
    assert window["more_stated"].isChecked()

    window.type_in("flown_altitude_m", "30")
    window.type_in("flown_gimbal_pitch_deg", "-60")
    call_out.drop_logs(window, [log])
    (flight,) = window.panel.results.debrief.operation.periods[-1].flights
    assert (flight.resource.altitude_m, flight.sight.pitch_deg.tolist()) == (30, [-60, -60])
    assert window["flown_altitude_m"].text() == "as logged"


@pytest.mark.planners("spiral")
def test_the_dock_takes_the_launch_point_from_its_plan(window, hilly, tmp_path):
    core = import_module("qsarenv.core")
    window.open(hilly)
    wait_until(lambda: "spiral" in window.incident.plans and window.incident.scenario.landscape.terrain is not None)
    window.incident.change(selected="spiral")
    xy = window.incident.plans["spiral"].score.plan.flights[0].xy[-10:]
    points = gpd.points_from_xy(*xy.T, crs=window.incident.scenario.crs).to_crs(4326)
    rows = [f"{10 * at},{point.y},{point.x},400" for at, point in enumerate(points)]
    log = tmp_path / "end.csv"
    log.write_text("\n".join(["time,latitude,longitude,height_above_takeoff", *rows]))

    call_out.drop_logs(window, [log])
    (flight,) = window.panel.results.debrief.operation.periods[-1].flights
    ground = ground_of(core.SAMPLE_ELEVATION)
    assert flight.sight.height_m == pytest.approx(400 + ground([(9.58, 47.11)]) - ground((points.x, points.y)), abs=5)


def test_the_algorithms_take_the_launch_point_the_plan_and_level_ground(steg):
    route = "LineString (9.579 47.11, 9.58527 47.11, 9.58527 47.11054, 9.58 47.11054)"
    for given in ({"LAUNCH_TEXT": "47.11, 9.579"}, {"PLAN": memory_layer("LineString?crs=EPSG:4326", route)}):
        flown = run("importflights", {"FILES": [str(CLIP)]} | given)["OUTPUT"]
        assert column(flown, "home_lon") == pytest.approx([9.579])
    parameters = {"MAP": str(steg / "probability.tif"), "PATHS": flown, "CAMERA": "M3T-thermal"}
    with pytest.raises(QgsProcessingException, match="LEVEL_GROUND"):
        run("coveragemap", parameters)
    assert run("coveragemap", parameters | {"LEVEL_GROUND": True})["CUMULATIVE_POS"] > 0

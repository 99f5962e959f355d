"""The page Results sets the planned minutes against those of the logs, and offers the new figure."""

import pytest
from qgis.core import QgsProcessingException

from support import call_out
from support.algorithms import run
from support.drained_logs import HEADINGS, flown, logged
from support.window import Window, wait_until


def team_on(folder, **team):
    window = Window()
    window.incident.change(**team)
    window.open(folder)
    return window


def test_the_logs_minutes_are_offered_and_taken(hilly, tmp_path):
    window = team_on(hilly, aircraft="M3T", drones=2)
    call_out.drop_logs(window, [logged(tmp_path / "short.csv", flown(24, north_m=200)[:100])])
    assert not window["battery_figures"].isVisible()

    no_sea = HEADINGS.replace("altitude_above_seaLevel(m)", "x")
    logs = [logged(tmp_path / f"{each}.csv", flown(each, north_m=each, percent=3 * each), no_sea) for each in (22, 26)]
    call_out.drop_logs(window, logs)
    window.reopen(tmp_path / "saved" / "search.qgz")
    text = window.reveal("battery_figures").text()
    assert text.startswith("Battery: 30.4 min planned, 23.")
    assert "3 flights" in text, "the short one counts beside the others"

    window.press("take_battery")
    assert window.incident.state.battery_min == pytest.approx(2 / (1 / 22 + 1 / 26), rel=0.01)
    assert window["battery_figures"].text() == f"{text} Plans now use it."
    assert not window["take_battery"].isVisible()
    window.scored()
    call_out.debriefed(window)
    call_out.start_next_period(window)
    wait_until(lambda: window.incident.setup is not None)
    assert [(each.battery_s + each.reserve_s) / 60 for each in window.incident.setup.team] == pytest.approx(
        [23.8, 23.8], rel=0.01
    )
    window.turn_to("Results")
    assert not window["battery_figures"].isVisible()


def test_only_the_drone_that_flew_takes_the_figure(hilly, tmp_path):
    rows = [{"name": "Kite", "aircraft": "M3T"}, {"name": "Owl", "aircraft": "M30T", "battery_min": 33.0}]
    window = team_on(hilly, drones=2, rows=rows)
    window.reveal("flown_with").setCurrentIndex(2)
    call_out.drop_logs(window, [logged(tmp_path / "owl.csv", flown(25))])
    assert window["battery_figures"].text().startswith("Battery of Owl: 33.0 min planned, 25.0 min by the logs")
    window.press("take_battery")
    assert [row.get("battery_min") for row in window.incident.state.rows] == [None, 25]
    window.press("take_back")
    wait_until(lambda: not window["battery_figures"].isVisible())


def test_the_algorithm_updates_the_table_that_it_reads(tmp_path):
    table = tmp_path / "ours.csv"
    table.write_text("name,battery_min,climb_mps,descent_mps\nQuad,30,4,3\nHexa,18,3,2\n")
    given = {"FILES": [str(logged(tmp_path / "log.csv", flown(25)))], "AIRCRAFT_FILE": f"{table}|Quad"}
    assert run("fitbattery", given | {"OUTPUT": str(table)})["BATTERY_MIN"] == 25
    assert [line.split(",")[:2] for line in table.read_text().splitlines()[1:]] == [["Quad", "25.0"], ["Hexa", "18"]]
    with pytest.raises(QgsProcessingException, match="given twice"):
        run("fitbattery", given | {"AIRCRAFT": "M3T"})

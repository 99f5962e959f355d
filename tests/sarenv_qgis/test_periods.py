"""The page Results, and what outlasts a period and the project."""

import shutil
from pathlib import Path

import numpy as np
import processing
import pytest
from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import QApplication, QMessageBox
from qgis.utils import iface

from support import call_out
from support.algorithms import memory_layer, working_parameters
from support.call_out import pos_so_far
from support.maps import CRS, X, Y
from support.window import RIGHT, Window, layers_on_show, named, wait_until

RELEASED = Path(__file__).parents[1] / "released"
HALVES = [
    f"Polygon (({x} {Y - 900}, {x + 900} {Y - 900}, {x + 900} {Y + 900}, {x} {Y + 900}, {x} {Y - 900}))"
    for x in (X - 900, X)
]


def log(file, lon):
    """A line of 1.1 km from south to north."""
    file.write_text(
        f"time,latitude,longitude,altitude_agl\n0,47.105,{lon},60\n60,47.11,{lon},60\n120,47.115,{lon},60\n"
    )
    return file


def segments(window):
    call_out.debriefed(window)
    rows = [window["ranked_segments"].topLevelItem(row) for row in range(window["ranked_segments"].topLevelItemCount())]
    return {row.text(0).partition(". ")[2]: (row.text(1), row.text(2)) for row in rows}


def test_a_wrong_import_is_taken_back_even_after_its_period_has_ended(window, tmp_path):
    first_map = window.incident.scenario.probability
    call_out.drop_logs(window, [log(tmp_path / "right.csv", 9.578)])
    right = pos_so_far(window)
    call_out.drop_logs(window, [log(tmp_path / "wrong.csv", 9.583)])
    both = pos_so_far(window)
    assert float(both[:-1]) > float(right[:-1]) > 0

    call_out.start_next_period(window)
    assert "Flown in period 1" not in layers_on_show()
    window.pick("period", "Period 1 (ended)")
    assert {"Flown in period 1", "POD so far", "Gaps"} & set(layers_on_show()) == {"Flown in period 1"}
    window.reveal("coverage")
    assert {"Flown in period 1", "POD so far", "Gaps"} & set(layers_on_show()) == {"POD so far"}
    assert pos_so_far(window) == both
    window.press("reopen_period")
    wait_until(lambda: window.incident.state.period == 1)
    window.scored()
    window.press("take_back")
    assert pos_so_far(window) == right
    assert window.incident.scenario.probability == pytest.approx(first_map, rel=1e-5)
    assert len(QgsProject.instance().mapLayersByName("Probability")) == 1


def test_a_log_counts_once_in_its_period_and_is_refused_in_the_next(window, tmp_path):
    call_out.drop_logs(window, [log(tmp_path / "log.csv", 9.578)])
    once = pos_so_far(window)
    call_out.drop_logs(window, [log(tmp_path / "copy.csv", 9.578)])
    assert pos_so_far(window) == once
    call_out.start_next_period(window)
    window.drop("add_logs", [tmp_path / "log.csv"])
    wait_until(lambda: "a flight counts once" in window.notices())
    assert not window.incident.state.logs


def test_a_log_that_qgis_has_opened_is_read_from_its_file(window):
    tracker = RELEASED.with_name("support") / "awkward" / "tracker-10min.gpx"
    QgsProject.instance().addMapLayer(QgsVectorLayer(f"{tracker}|layername=tracks", "tracker"))
    window.from_menu("add_logs", "tracker")
    wait_until(lambda: "too far apart" in window.notices())
    assert not window.incident.state.logs


def test_a_file_that_is_no_log_is_named_and_changes_nothing(window, tmp_path):
    (tmp_path / "notes.csv").write_text("who,what\nme,tea\n")
    window.drop("add_logs", [tmp_path / "notes.csv"])
    wait_until(lambda: "Error" in window.notices())
    assert "notes.csv" in window.notices()
    assert not window.incident.state.logs
    assert not window["next_period"].isEnabled()


def test_a_clue_in_the_second_period_keeps_the_first_period_s_flights(window, tmp_path):
    call_out.drop_logs(window, [log(tmp_path / "log.csv", 9.578)])
    call_out.start_next_period(window)
    window.type_in("clue", "47.112, 9.577")
    call_out.shows_the_case(window)
    scenario = window.incident.scenario
    assert (len(scenario.case.hypotheses), len(scenario.origin.searches)) == (1, 1)
    assert scenario.origin.searches[0].length_km == pytest.approx(1.11, abs=0.01)
    window.press("remove_clue_1")
    call_out.shows_the_case(window)
    assert not window.incident.scenario.case.hypotheses


def test_a_folder_that_was_updated_opens_with_its_history(window, steg, tmp_path):
    flown = memory_layer(f"LineString?crs={CRS}", f"LineString ({X - 400} {Y - 800}, {X - 400} {Y + 800})")
    parameters = {"MAP": str(steg / "probability.tif"), "PATHS": flown, "FOLDER": str(tmp_path / "updated")}
    updated = processing.run("sarenv:updateprobability", parameters | {"POD": 0.8, "OUTPUT": "TEMPORARY_OUTPUT"})
    window.open(tmp_path / "updated")
    QgsProject.instance().addMapLayer(
        memory_layer(f"Polygon?crs={CRS}&field=name:string", *zip(HALVES, ("west", "east"), strict=True), name="halves")
    )
    window.pick("segments", "halves")
    assert window.incident.state.period == 2
    assert pos_so_far(window) == f"{updated['CUMULATIVE_POS']:.2%}"
    ranked = segments(window)
    assert float(ranked["west"][1][:-1]) > 0
    assert ranked["east"][1] == "0.0%"

    window.reopen(tmp_path / "saved" / "search.qgz")
    assert segments(window) == ranked
    assert named("Ranked segments").featureCount() == len(ranked)


def answer(button):
    """As soon as the question is asked."""
    if (box := QApplication.activeModalWidget()) is None:
        QTimer.singleShot(50, lambda: answer(button))
    else:
        box.button(button).click()


def test_a_search_with_flights_is_left_only_if_the_user_agrees_and_its_map_opens_again(window, tmp_path):
    window.type_in("name", "Ridge 4")
    call_out.drop_logs(window, [log(tmp_path / "log.csv", 9.578)])
    call_out.start_next_period(window)
    before, features = pos_so_far(window), len(window.incident.scenario.features)
    answer(QMessageBox.StandardButton.Cancel)
    window.press("sample")
    assert not window.panel.map_maker.is_under_way()

    answer(QMessageBox.StandardButton.Ok)
    window.press("sample")
    wait_until(lambda: window.incident.state.period == 1)
    window.scored()
    window.from_menu("open", "Ridge 4, Period 2: map / Probability")
    wait_until(lambda: window.incident.state.period == 2)
    window.scored()
    assert (window.incident.state.name, pos_so_far(window), len(window.incident.scenario.features)) == (
        "Ridge 4",
        before,
        features,
    )


def test_a_map_from_the_toolbox_and_a_scratch_zone_are_saved_with_the_project(steg, tmp_path):
    window = Window()
    processing.runAndLoadResults(
        "sarenv:buildscenario", working_parameters(steg)["buildscenario"] | {"MAP": "TEMPORARY_OUTPUT"}
    )
    QgsProject.instance().addMapLayer(
        memory_layer(f"Polygon?crs={CRS}", HALVES[1].replace(f"{X} ", f"{X + 200} "), name="zone")
    )
    window.from_menu("open", "Probability")
    window.scored()
    assert all(layer.crs().isValid() for layer in QgsProject.instance().mapLayers().values())
    window.from_menu("zones", "zone")
    window.scored()
    window.draw((-300, 300))
    window.press("unsearched")
    wait_until(lambda: "Still unsearched" in layers_on_show())
    before = window.incident.setup
    trees = before.scenario.landscape.gaps
    theirs = [layer for layer in QgsProject.instance().mapLayers().values() if not layer.customProperty("qsarenv/role")]
    QgsProject.instance().removeMapLayers([layer.id() for layer in theirs if layer.name() != "zone"])
    window.reopen(tmp_path / "saved" / "search.qgz")
    assert np.array_equal(window.incident.scenario.probability, before.scenario.probability)
    assert window.incident.setup.no_fly.equals(before.no_fly)
    assert np.array_equal(window.incident.scenario.landscape.gaps, trees)


def test_a_project_of_version_1_opens_whole_and_goes_on(tmp_path):
    folder = shutil.copytree(RELEASED / "version-1" / "project", tmp_path / "project")
    window = Window()
    assert iface.addProject(str(folder / "search.qgs"))
    window.scored()
    assert {"zone", "IPP", "My paths", "Rings", "Probability: 47.11, 9.58", "Features"} <= set(layers_on_show())
    assert [window[key].value() for key in ("drones", "budget_km", "altitude_m")] == [2, 1.5, 60]
    assert (window["launch"].text(), window["zones_in_use"].text()) == ("47.111, 9.578", "In use: zone (1)")
    figures = window.panel.drawing.preview.figures
    as_that_release_showed = (0.0088818, 0.0086008, 1.693597, 1.505859)
    shown = (figures.probability, figures.discounted_probability, figures.length_km, figures.duration_min)
    assert shown == pytest.approx(as_that_release_showed, rel=1e-4)
    assert not window["outdated"].isVisible()
    assert "Error" not in window.notices()

    window.draw((300, -300))
    window.click(0, 0, RIGHT)
    window.key(Qt.Key.Key_Escape)
    call_out.drop_logs(window, [log(tmp_path / "log.csv", 9.578)])
    first = pos_so_far(window)
    call_out.start_next_period(window)
    window.reopen(tmp_path / "saved" / "search.qgz")
    assert (window.incident.state.period, pos_so_far(window)) == (2, first)


def test_a_project_of_version_2_opens_whole_and_goes_on(tmp_path):
    folder = shutil.copytree(RELEASED / "version-2" / "project", tmp_path / "project")
    window = Window()
    window["result_tables"].setCurrentIndex(3)  # as another search left it
    assert iface.addProject(str(folder / "search.qgz"))
    window.scored()
    assert all(layer.isValid() for layer in QgsProject.instance().mapLayers().values())
    assert {"Clues and hypotheses", "Flown in period 3", "Reach on foot", "Contours"} <= set(layers_on_show())
    state = window.incident.state
    assert (state.name, state.subject, state.period) == ("Made-up search", "child", 3)
    assert (state.aircraft, state.camera, state.battery_min, state.launch) == (
        "M3T",
        "M3T-thermal",
        6,
        "47.1105, 9.5787",
    )
    assert window["zones_in_use"].text() == "In use: No-fly zones (1)"
    assert pos_so_far(window) == "44.46%"
    window.reveal("gaps")
    assert "Gaps" in layers_on_show()
    figures = window.panel.drawing.preview.figures
    as_that_release_showed = (0.021597, 0.478326, 2.70915)
    assert (figures.probability, figures.length_km, figures.duration_min) == pytest.approx(
        as_that_release_showed, rel=1e-4
    )
    assert not window["outdated"].isVisible()

    call_out.start_next_period(window)
    assert (window.incident.state.period, pos_so_far(window)) == (4, "44.46%")
    assert "Error" not in window.notices()

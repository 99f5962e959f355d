"""Choosing the camera, and a team's own aircraft or camera."""

import math

import processing
import pytest
from qgis.core import QgsApplication, QgsProject

from support.algorithms import column
from support.window import answering, sheets, wait_until

TABLES = {
    "aircraft": "name,battery_min,climb_mps,descent_mps\nFirst,30,2,2\nSecond,5,4,3\n",
    "camera": "name,kind,width_px,height_px,diagonal_deg\nFirst,thermal,640,512,50\nSecond,colour,4000,3000,90\n",
}


def pick_from_table(window, key, file, name=None):
    with answering(file, name):
        window.pick(key, "From a table…")


def by_the_algorithm(window):
    layers = {"MAP": window.incident.layer("map"), "PATHS": window.incident.layer("paths")}
    return processing.run("sarenv:scorepaths", layers)["PROBABILITY"]


def test_the_figures_of_a_camera_are_those_of_scorepaths(window, tmp_path):
    assert window["camera"].currentText() == "The aircraft's own"
    window.draw((300, 400), (-500, 200))
    of_the_disc = window.panel.drawing.preview.figures.probability
    window.pick("camera", "Mavic 3T thermal")
    window.scored()
    assert window["fov_deg"].isHidden()
    swath_m = 2 * 80 * math.tan(math.radians(61 / 2)) * 640 / math.hypot(640, 512)
    assert f"swath of {swath_m:.0f} m" in window["sensor"].text()
    assert "under trees (assumed)" in window["sensor"].text()
    assert "assumed" in window["details"].text()

    window.draw()
    window.move(320, 380)  # back over ground that was seen once
    promised = window.panel.drawing.preview.figures.probability
    window.click(320, 380)
    assert column(window.incident.layer("paths"), "camera") == ["M3T-thermal"]
    scored = by_the_algorithm(window)
    assert window.panel.drawing.preview.figures.probability == pytest.approx(scored, rel=1e-6)
    assert promised == pytest.approx(scored, rel=0.003)

    window.reopen(tmp_path / "saved" / "search.qgz")
    assert window["camera"].currentText() == "Mavic 3T thermal"
    assert window.panel.drawing.preview.figures.probability == pytest.approx(scored, rel=1e-6)

    window.pick("camera", "The aircraft's own")
    window.scored()
    window["undo"].click()
    window.scored()
    assert not window["fov_deg"].isHidden()
    assert "finds everyone in view" in window["sensor"].text()
    assert window.panel.drawing.preview.figures.probability == pytest.approx(of_the_disc)


def test_the_trees_of_the_scenario_outlive_the_project(window, steg, tmp_path):
    window.pick("camera", "Mavic 3T thermal")
    window.scored()
    window.draw((300, 400), (-500, 200))
    window.reopen(tmp_path / "saved" / "search.qgz")
    original = {"MAP": str(steg / "probability.tif"), "PATHS": window.incident.layer("paths")}
    assert window.incident.setup.scenario.landscape.gaps.min() < 0.5
    assert by_the_algorithm(window) == pytest.approx(processing.run("sarenv:scorepaths", original)["PROBABILITY"])


def test_the_sheets_name_the_camera_and_no_field_of_view(window):
    window.pick("camera", "Mavic 3T thermal")
    window.scored()
    window.draw((300, 400))
    text = sheets(window).itemById("basis").text()
    assert "M3T-thermal at 80 m" in text
    assert "assumed" in text
    assert "a view of" not in text


@pytest.mark.parametrize(
    ("key", "field", "value"),
    [("aircraft", "climb_mps", 4), ("camera", "camera", "Second (colour, 4000x3000 px, 90 deg)")],
)
@pytest.mark.planners("square")
def test_a_choice_from_a_table_reaches_the_planners_and_is_saved(window, tmp_path, key, field, value):
    table = tmp_path / "ours.csv"
    table.write_text(TABLES[key])
    pick_from_table(window, key, table, "Second")
    assert window[key].currentText() == "Second"
    wait_until(lambda: "Expanding square" in window.rows())
    window.click_row("Expanding square")
    (plan,) = QgsProject.instance().mapLayersByName("Plan: Expanding square")
    assert column(plan, field) == [value, value]
    window.reopen(tmp_path / "saved" / "search.qgz")
    assert window[key].currentText() == "Second"


@pytest.mark.parametrize("key", TABLES)
def test_a_cancelled_or_unfit_table_leaves_the_choice(window, tmp_path, key):
    before = window[key].currentText()
    table = tmp_path / "ours.csv"
    table.write_text(TABLES[key])
    pick_from_table(window, key, None)
    pick_from_table(window, key, table)
    assert "Error" not in window.notices()
    table.write_text("name,weight\nFirst,2\n")
    pick_from_table(window, key, table)
    assert "ours.csv" in window.notices()
    assert window[key].currentText() == before
    assert getattr(window.incident.state, key) == {"aircraft": "ideal", "camera": None}[key]


@pytest.mark.parametrize("name", ["planpaths", "scorepaths", "updateprobability", "exportmission"])
def test_a_dialog_chooses_no_camera_unasked(name):
    dialog = processing.createAlgorithmDialog(QgsApplication.processingRegistry().createAlgorithmById(f"sarenv:{name}"))
    camera = dialog.mainWidget().wrappers["CAMERA"]
    assert camera.parameterValue() in (None, "as the paths record it")
    camera.setParameterValue("M3T-wide", dialog.processingContext())
    assert camera.parameterValue() == "M3T-wide"
    dialog.close()

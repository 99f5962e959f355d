"""The dock's steps, and its life beside the project's."""

import gc
import shutil
import sys
import threading
import time
import traceback
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsMapRendererSequentialJob,
    QgsProject,
)
from qgis.gui import QgsMapToolPan, QgsModelDesignerDialog, QgsRubberBand
from qgis.PyQt.QtCore import QCoreApplication, Qt, QTranslator
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QAbstractButton, QApplication, QDockWidget, QLabel
from qgis.utils import iface, loadPlugin, startPlugin, unloadPlugin

from qsarenv.core.values import sample
from qsarenv.core.values.labels import planner_label
from qsarenv.core.values.vocabulary import BUILT_IN_PLANNERS
from support.algorithms import column, memory_layer
from support.locks import DESCRIPTORS, open_files
from support.maps import CRS, X, Y
from support.window import LEFT, NONE, PIZZA, Window, layers_on_show, named, sheets, wait, wait_until

BANDS = 15
HAZARDS = ["Masts, peaks and helipads", "Wires", "Landing places"]
BASE_MAP = ["Names of places", "Roads, trails and streams", "Land cover and buildings"]


def found(window, name):
    return float(window.rows()[name].text(1).rstrip("%")) / 100


@pytest.mark.planners()
def test_a_newcomer_goes_from_the_sample_to_the_leaderboard():
    window = Window()
    window.incident.change(drones=2)
    window.press("sample")
    window.settle()
    assert list(window.rows()) == ["Optimised"]
    assert window["found"].text() == window.rows()["Optimised"].text(1) != "0.00%"
    assert named("Plan: Optimised").featureCount() == 2
    assert window["board"].isColumnHidden(2)
    (reach,) = named("Out of the drones' reach").getFeatures()
    assert window.canvas.extent().contains(reach.geometry().boundingBox())

    window.zoom_in()
    window.draw((300, 400), (-500, 200))
    window.settle()
    planners = [planner_label(name) for name in BUILT_IN_PLANNERS]
    assert set(window.rows()) == {"Upper bound", "My paths", *planners}
    shares = [found(window, name) for name in window.rows()]
    assert shares == sorted(shares, reverse=True)
    assert len(window["chart"].curves) == len(shares)
    assert not window.panel.pages.currentWidget().verticalScrollBar().maximum()
    assert window.notices() == ""

    window.press("finish")
    window.settle()
    assert window.notices() == ""
    assert found(window, "My paths + optimised") > 2 * found(window, "My paths")
    first = next(named("My paths + optimised").getFeatures()).geometry()
    assert first.asPolyline()[:3] == next(named("My paths").getFeatures()).geometry().asPolyline()
    assert first.length() < 30.4 * 0.8 * 60 * 10  # an M3T's battery less the reserve, at 10 m/s and at sea level
    assert 0.2 <= window.incident.chosen().plan.flights[0].battery_left < 0.25  # it is used down to the reserve

    window.click_row(PIZZA)
    assert window["found"].text() == window.rows()[PIZZA].text(1)
    assert named(f"Plan: {PIZZA}").featureCount() == 2
    window.press("copy")
    window.settle()
    assert named(f"{PIZZA} (copy)").isEditable()
    assert found(window, f"{PIZZA} (copy)") == found(window, PIZZA)

    window.type_in("battery_min", "8")
    window.settle()
    assert not set(window.rows()) & {"Upper bound", PIZZA}


@pytest.mark.planners("pizza", "optimised", effort=0.3)
def test_a_first_draft_of_the_optimised_plan_stands_in_until_that_is_done(hold, window):
    wait_until(lambda: "Optimised (first draft)" in window.rows())
    draft = found(window, "Optimised (first draft)")
    assert window["found"].text() == f"{draft:.2%}"
    hold.released.set()
    window.settle()
    assert "Optimised (first draft)" not in window.rows()
    assert found(window, PIZZA) < draft < found(window, "Optimised")


@pytest.mark.parametrize("is_cancelled", [False, True])
@pytest.mark.planners("optimised")
def test_a_drafts_lines_are_on_the_map_until_its_score_comes_or_planning_ends(hold, window, is_cancelled):
    def plans_on_show():
        return [name for name in layers_on_show() if name.startswith("Plan: ")]

    hold.may_score.clear()
    window.incident.change(drones=3)
    wait_until(lambda: plans_on_show() == ["Plan: first draft"])
    (layer,) = QgsProject.instance().mapLayersByName("Plan: first draft")
    assert [feature["drone"] for feature in layer.getFeatures()] == ["1", "2", "3"]
    assert not window.incident.plans
    if is_cancelled:
        wait_until(lambda: window.incident.background.shown()[0].startswith("Planning"))
        window.incident.background.cancel_shown()
    hold.may_score.set()
    hold.released.set()
    window.settle()
    assert plans_on_show() == ([] if is_cancelled else ["Plan: Optimised"])


def test_a_click_on_the_map_builds_a_scenario_and_errors_are_shown(window):
    window.focus("ipp").selectAll()
    QTest.keyClick(window["ipp"], Qt.Key.Key_Delete)
    window.press("build")
    assert "There is no IPP" in window.notices()
    wait(0.1)
    assert window["notices"].verticalScrollBar().maximum() == 0, "the message is cut off"
    window.press("click_ipp")
    QTest.mouseClick(window.canvas.viewport(), LEFT, NONE, window.pixel(500, 300))
    window.press("build")
    wait_until(lambda: "Error" in window.notices())  # the download goes to a port that is not served
    window.type_in("osm_file", str(sample.OSM_FILE))
    earlier = window.incident.state.map
    window.press("build")
    wait_until(lambda: window.incident.state.map != earlier and window.incident.setup is not None)
    assert window.incident.setup.scenario.ipp_xy == pytest.approx((X + 500, Y + 300), abs=8)
    wait_until(lambda: not window.incident.background.is_busy("base map"))
    assert layers_on_show() == ["IPP", *HAZARDS, "Rings", "Probability", *BASE_MAP]


def test_a_new_map_buries_no_layer_of_the_user_s_and_keeps_the_launch_point(window, steg):
    mine = QgsProject.instance().addMapLayer(memory_layer(f"Point?crs={CRS}", f"Point ({X} {Y + 99})", name="mine"))
    window.type_in("launch", "47.112, 9.575")
    earlier = window.incident.state.map
    window.panel.map_maker.open_folder(steg)
    wait_until(lambda: window.incident.state.map != earlier)
    window.settle()
    assert window.incident.state.launch == "47.112, 9.575"
    root = QgsProject.instance().layerTreeRoot()
    shown = layers_on_show()
    assert shown[shown.index(mine.name()) + 1 :] == ["Rings", "Probability", *BASE_MAP]
    node = root.findLayer(window.incident.layer("map"))
    legend = [
        each.data(Qt.ItemDataRole.DisplayRole) for each in iface.layerTreeView().layerTreeModel().layerLegendNodes(node)
    ]
    assert len(legend) == 8
    assert all(text.endswith("% per hectare") for text in legend)


@pytest.mark.planners("optimised")
def test_the_mission_and_its_zones_reach_the_planners(window):
    zone = memory_layer(
        f"Polygon?crs={CRS}",
        f"Polygon (({X + 99} {Y - 900}, {X + 999} {Y}, {X + 99} {Y + 900}, {X + 99} {Y - 900}))",
        name="zone",
    )
    QgsProject.instance().addMapLayer(zone)
    window.type_in("drones", "3")
    window.type_in("budget_km", "2")
    window.type_in("launch", "47.112, 9.575")
    window.from_menu("zones", "zone")
    window.settle()
    window.click_row("Optimised")
    lines = [feature.geometry() for feature in named("Plan: Optimised").getFeatures()]
    assert [round(line.length(), -2) for line in lines] == [2000] * 3
    assert all(
        line.vertexAt(0).x() < X - 300 and not line.intersects(next(zone.getFeatures()).geometry()) for line in lines
    )


def test_what_is_unsearched_is_the_map_less_what_was_found(window):
    window.draw((300, 400), (-500, 200))
    window.press("unsearched")
    wait_until(lambda: QgsProject.instance().mapLayersByName("Still unsearched"))
    whole, left = (
        gdal.Open(layer.source()).ReadAsArray() for layer in (window.incident.layer("map"), named("Still unsearched"))
    )
    assert whole.sum(dtype=float) - left.sum(dtype=float) == pytest.approx(
        window.panel.drawing.preview.figures.probability, rel=1e-4
    )
    window.press("unsearched")
    assert not QgsProject.instance().mapLayersByName("Still unsearched")


@pytest.mark.planners("pizza")
def test_playback_grows_the_swath_and_turns_persons_to_found(window):
    wait_until(lambda: PIZZA in window.rows())
    window.click_row(PIZZA)
    window.press("play")
    controller = window.canvas.temporalController()
    controller.pause()

    def pixels(name, frame):
        controller.setCurrentFrameNumber(frame)
        settings = window.canvas.mapSettings()
        settings.setLayers([named(name)])
        settings.setExpressionContext(window.canvas.createExpressionContext())
        job = QgsMapRendererSequentialJob(settings)
        job.start()
        job.waitForFinished()
        image = job.renderedImage()
        return np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint32)

    frames = [0, controller.totalFrameCount() // 2, controller.totalFrameCount() - 1]
    start, middle, end = ((pixels(f"Playback: {PIZZA}", frame) != 0xFFFFFFFF).sum() for frame in frames)
    assert 0 < start < 0.1 * end
    assert middle == pytest.approx(end / 2, rel=0.2)
    green = [(pixels("Imaginary lost persons", frame) == 0xFF12B052).sum() for frame in frames]
    assert green[0] < green[1] < green[2]
    window.press("play")
    assert not window.canvas.mapSettings().isTemporal()
    assert not QgsProject.instance().mapLayersByName(f"Playback: {PIZZA}")


@pytest.mark.parametrize(("drones", "pages"), [(2, 3), (24, 26)])
@pytest.mark.planners("pizza")
def test_the_sheets_have_their_parts_and_a_page_for_each_sortie(window, drones, pages):
    window.type_in("drones", str(drones))
    wait_until(lambda: window.incident.setup is not None and PIZZA in window.rows())
    other = QgsProject.instance().addMapLayer(
        memory_layer(f"LineString?crs={CRS}&field=drone:integer", (f"LineString ({X} {Y}, {X} {Y + 99})", 1))
    )
    window.click_row(PIZZA)
    layout = sheets(window)
    assert all(layout.itemById(name) for name in ("map", "scale bar", "north arrow", "legend", "sorties"))
    assert other not in layout.itemById("map").layers()
    assert layout.itemById("map").grid().enabled()
    assert "47.11000° N, 9.58000° E" in layout.itemById("facts").text()
    assert "WGS 84 / UTM zone 32N" in layout.itemById("credit").text()
    assert "OpenStreetMap" in layout.itemById("credit").text()
    assert len(layout.itemById("sorties").multiFrame().tableContents()) == drones
    assert layout.pageCollection().pageCount() == pages


@pytest.mark.parametrize("name", ["My paths", "Probability"])
@pytest.mark.planners("pizza")
def test_removing_a_layer_in_use_ends_the_drawing(window, name):
    window.draw((300, 400))
    QgsProject.instance().removeMapLayer(named(name))
    window.settle()
    assert not window["draw"].isChecked()
    assert "My paths" not in window.rows()
    assert not window.panel.leaderboard.display.marks.swath.asGeometry().area() > 0
    assert (PIZZA in window.rows()) == (name == "My paths")


@pytest.mark.planners("optimised")
def test_closing_the_project_during_a_run_leaves_the_next_one_empty(hold, window):
    wait_until(hold.started.is_set)
    window.press("sample")
    iface.newProject(False)
    window.settle()
    assert not QgsProject.instance().count()
    assert not QgsProject.instance().isDirty()
    assert window.rows() == {}
    assert window.notices() == ""


@pytest.mark.skipif(not DESCRIPTORS.is_dir(), reason="needs /proc")
@pytest.mark.parametrize("is_running", [True, False])
@pytest.mark.planners("optimised")
def test_no_run_holds_the_map_open_when_the_project_deletes_it(hold, window, is_running):
    file = Path(window.incident.layer("map").source())
    window.canvas.setPreviewJobsEnabled(False)  # QGIS draws the surroundings a moment later, and does not say when
    gc.disable()
    try:
        wait_until(
            lambda: "Optimised" in window.panel.status.progress.format() and window.panel.status.progress.value() > 0
        )
        if not is_running:
            hold.released.set()
            window.settle()
        wait_until(lambda: not window.canvas.isDrawing())  # QGIS's own drawing opens the file too
        QgsProject.instance().clear()
        assert not file.exists()
        assert [each for each in open_files() if each.name.startswith(file.name)] == []
    finally:
        gc.enable()
        window.canvas.setPreviewJobsEnabled(True)


@pytest.mark.skipif(not DESCRIPTORS.is_dir(), reason="needs /proc")
def test_the_project_deletes_no_file_until_work_that_is_slow_to_cancel_has_closed_it(window):
    file = Path(window.incident.layer("map").source())
    opened, was_there = threading.Event(), []

    def read(feedback):
        with file.open("rb"):
            opened.set()
            while not feedback.is_cancelled():
                time.sleep(0.01)
            time.sleep(0.3)
            was_there.append(file.exists())

    window.incident.background.compute("read", read, print)
    wait_until(opened.is_set)
    QgsProject.instance().clear()
    assert (was_there, file.exists()) == ([True], False)


@pytest.mark.parametrize("file", ["search.qgz", "search.qgs"])
def test_a_saved_project_reopens_with_its_lines_and_settings(window, tmp_path, file):
    window.type_in("altitude_m", "110")
    window.scored()
    window.draw((300, 400), (-500, 200))
    window.key(ord("2"))
    window.draw((-300, -300))
    state, figures = window.incident.state, window.panel.drawing.preview.figures
    assert QgsProject.instance().write(str(tmp_path / "first.qgz"))
    (tmp_path / "saved").mkdir()
    assert QgsProject.instance().write(str(tmp_path / "saved" / file))
    iface.newProject(False)
    assert window["altitude_m"].value() == 80
    shutil.rmtree(tmp_path / "first_qsarenv")
    assert iface.addProject(str((tmp_path / "saved").rename(tmp_path / "moved") / file))
    assert window.incident.layer("map").renderer().type() == "singlebandpseudocolor"
    window.scored()
    assert (window.incident.state, window["altitude_m"].value()) == (state, 110)
    assert window.panel.drawing.preview.figures == figures
    assert column(named("My paths"), "drone") == ["1", "2"]
    window.draw((0, -600))
    assert window.panel.drawing.preview.figures.length_km > figures.length_km


@pytest.mark.planners("optimised")
def test_unloading_during_a_run_leaves_nothing_and_reloading_resumes(hold, window):
    def traces():
        gc.collect()
        bands = [item for item in window.canvas.scene().items() if isinstance(item, QgsRubberBand)]
        menus = [action.text() for action in iface.pluginMenu().actions()]
        return len(bands), "QSAREnv" in menus, bool(iface.mainWindow().findChild(QDockWidget, "QSAREnvDock"))

    window.draw((300, 400), (-500, 200))
    figures, (bands, *_) = window.panel.drawing.preview.figures, traces()
    wait_until(hold.started.is_set)
    assert unloadPlugin("qsarenv")
    wait(0.5)
    assert traces() == (bands - BANDS, False, False)
    assert QgsApplication.processingRegistry().providerById("sarenv") is None
    assert not QgsApplication.taskManager().countActiveTasks()
    frames = [frame for top in sys._current_frames().values() for frame, _ in traceback.walk_stack(top)]
    assert not [frame for frame in frames if frame.f_globals.get("__name__", "").startswith("qsarenv.")]
    assert not [name for name in sys.modules if name.startswith("qsarenv.")]
    assert isinstance(window.canvas.mapTool(), QgsMapToolPan)
    assert not [action for action in iface.pluginToolBar().actions() if "QSAREnv" in action.objectName()]

    assert loadPlugin("qsarenv")
    assert startPlugin("qsarenv")
    again = Window()
    again.scored()
    assert again.panel.drawing.preview.figures.probability == figures.probability


def test_every_text_of_the_dock_can_be_translated():
    class Marker(QTranslator):
        def translate(self, context, text, *_):
            return f"»{text}" if context == "@default" else None

        def isEmpty(self):
            return False

    marker = Marker()
    QCoreApplication.installTranslator(marker)
    try:
        assert unloadPlugin("qsarenv") and loadPlugin("qsarenv") and startPlugin("qsarenv")
        widgets = Window().panel.findChildren((QLabel, QAbstractButton))
        texts = {widget.text() for widget in widgets if any(letter.isalpha() for letter in widget.text())}
    finally:
        QCoreApplication.removeTranslator(marker)
        assert unloadPlugin("qsarenv") and loadPlugin("qsarenv") and startPlugin("qsarenv")
    assert len(texts) > 20
    assert [text for text in texts if not text.startswith("»")] == []


def test_the_example_models_open_in_the_modeler():
    (menu,) = [action.menu() for action in iface.pluginMenu().actions() if action.text() == "QSAREnv"]
    entries = [action for action in menu.actions() if "Example model" in action.text()]
    assert len(entries) == 6
    for entry in entries:
        entry.trigger()
        (dialog,) = [
            each
            for each in QApplication.topLevelWidgets()
            if isinstance(each, QgsModelDesignerDialog) and each.isVisible()
        ]
        assert dialog.model().name() in entry.text()
        assert dialog.model().validate() == (True, [])
        dialog.close()

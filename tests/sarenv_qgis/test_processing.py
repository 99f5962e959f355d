"""The plugin among Processing's own windows."""

import gc
import sys
from pathlib import Path

import pytest
from qgis.core import QgsApplication, QgsLocatorResult, QgsProject
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QApplication, QDialogButtonBox
from qgis.utils import iface, loadPlugin, plugins, startPlugin, unloadPlugin

from support.algorithms import algorithm, model_parameters, run, working_parameters
from support.locks import DESCRIPTORS, lock_open_files
from support.sheets import pages_of
from support.window import algorithm_dialogs, wait_until


def from_the_locator(algorithm_id):
    from processing.gui.AlgorithmLocatorFilter import AlgorithmLocatorFilter

    result = QgsLocatorResult()
    result.userData = algorithm_id
    AlgorithmLocatorFilter().triggerResult(result)


def from_the_toolbox(algorithm_id):
    plugins["processing"].executeAlgorithm(algorithm_id, iface.mainWindow())


@pytest.mark.parametrize(
    ("open_dialog", "name"),
    [(from_the_locator, "buildscenario"), (from_the_toolbox, "buildscenario"), (from_the_locator, "pointtobaselines")],
)
def test_a_run_goes_on_when_its_dialog_is_closed(steg, open_dialog, name):
    """The failure is a crash."""
    of_other_tests = algorithm_dialogs()

    def run_and_close():
        (dialog,) = algorithm_dialogs() - of_other_tests
        dialog.setParameters((working_parameters(steg) | model_parameters(steg))[name])
        dialog.runButton().click()
        dialog.buttonBox().button(QDialogButtonBox.StandardButton.Close).click()

    QTimer.singleShot(0, run_and_close)
    open_dialog(f"sarenv:{name}")
    assert QgsApplication.taskManager().countActiveTasks() == 1
    gc.collect()
    wait_until(lambda: QgsProject.instance().count() and not algorithm_dialogs() - of_other_tests)
    (raster,) = [layer for layer in QgsProject.instance().mapLayers().values() if layer.providerType() == "gdal"]
    assert raster.crs().authid() == "EPSG:32632"


def test_only_the_map_s_legend_is_unfolded_among_the_layers_of_a_scenario(steg):
    from processing import runAndLoadResults

    layers = dict.fromkeys(("MAP", "FEATURES", "HAZARD_LINES"), "TEMPORARY_OUTPUT")
    runAndLoadResults("sarenv:buildscenario", working_parameters(steg)["buildscenario"] | layers)
    unfolded = {node.name(): node.isExpanded() for node in QgsProject.instance().layerTreeRoot().findLayers()}
    assert [unfolded[name] for name in ("Probability", "Features", "Wires")] == [True, False, False]


def restart_plugin():
    assert unloadPlugin("qsarenv")
    assert loadPlugin("qsarenv")
    assert startPlugin("qsarenv")


def test_without_processings_python_windows_the_plugin_loads_and_names_the_models_file(monkeypatch):
    with monkeypatch.context() as without:
        for name in [name for name in sys.modules if name.startswith(("processing.gui", "processing.modeler"))]:
            without.setitem(sys.modules, name, None)
        without.setitem(sys.modules, "processing.modeler.ModelerDialog", None)
        restart_plugin()
        (menu,) = [action.menu() for action in iface.pluginMenu().actions() if action.text() == "QSAREnv"]
        next(action for action in menu.actions() if "Example model" in action.text()).trigger()
        file = Path(iface.messageBar().currentItem().text().partition("the file ")[2])
        iface.messageBar().clearWidgets()
        assert unloadPlugin("qsarenv")
    assert loadPlugin("qsarenv")
    assert startPlugin("qsarenv")
    assert file.suffix == ".model3"
    assert file.is_file()


@pytest.mark.skipif(not DESCRIPTORS.is_dir(), reason="needs /proc")
def test_a_map_that_is_being_drawn_is_released_before_it_is_replaced(steg, tmp_path, monkeypatch):
    parameters = working_parameters(steg)["buildscenario"] | {"FOLDER": str(tmp_path)}
    run("buildscenario", parameters | {"CELL_M": 60})
    raster = iface.addRasterLayer(str(tmp_path / "probability.tif"), "map")
    features = iface.addVectorLayer(f"{tmp_path / 'scenario.gpkg'}|layername=features", "features", "ogr")
    table = iface.showAttributeTable(features)
    canvas = iface.mapCanvas()
    canvas.setExtent(raster.extent())
    canvas.refreshAllLayers()
    while not canvas.isDrawing():
        QApplication.processEvents()

    lock_open_files(monkeypatch)
    run("buildscenario", parameters | {"CELL_M": 40})
    assert raster.rasterUnitsPerPixelX() == 40
    assert features.featureCount() > 0
    table.close()


def test_the_page_fly_s_dialog_prints_the_dock_s_plan_and_leaves_the_project_alone(window):
    window.incident.change(aircraft="M3T", drones=1, name="Case 7")
    window.scored()
    window.draw((300, 400))
    window.scored()
    window.turn_to("Fly")
    others, layers = algorithm_dialogs(), set(QgsProject.instance().mapLayers())
    window.from_menu("toolbox", "Tasking sheets")
    (dialog,) = algorithm_dialogs() - others
    dialog.runButton().click()
    wait_until(dialog.results)
    overview, _ = pages_of(dialog.results()["OUTPUT"])
    dialog.close()
    assert "Case 7 · Period 1 · Plan: My paths" in overview
    assert f"Chance of finding (POS): {window['found'].text()}" in overview
    # The dock adds its layer of the reach in its own time.
    changed = set(QgsProject.instance().mapLayers()) ^ layers
    assert [each for each in changed if not each.startswith("Out_of_the_drones__reach")] == []


def test_the_page_team_s_button_sizes_the_fleet_for_the_dock_s_map_and_drone(window):
    window.incident.change(aircraft="M30T", drones=8)
    window.scored()
    window.turn_to("Team")
    others = algorithm_dialogs()
    window.press("size_fleet")
    (dialog,) = algorithm_dialogs() - others
    values = dialog.createProcessingParameters()
    dialog.close()
    assert values["MAP"]
    assert (values["DRONES"], values["SORTIES"]) == (8, 6)
    assert values["AIRCRAFT"] == "M30T"


def test_a_batch_prints_a_file_for_each_row(steg, tmp_path):
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    dialog = BatchAlgorithmDialog(algorithm("taskingsheets").create(), iface.mainWindow())
    given = working_parameters(steg)["taskingsheets"]
    dialog.show()  # QGIS deletes a hidden one when its batch ends
    dialog.execute([given | {"TITLE": f"Case {name}", "OUTPUT": str(tmp_path / f"{name}.pdf")} for name in "AB"])
    wait_until(lambda: (tmp_path / "B.pdf").exists() and not QgsApplication.taskManager().countActiveTasks())
    dialog.close()
    assert all(f"Case {name} ·" in pages_of(tmp_path / f"{name}.pdf")[0] for name in "AB")

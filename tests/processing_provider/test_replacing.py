"""Outputs whose files are open as layers. Windows would refuse to replace them; Linux shows which are open."""

from pathlib import Path

import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsProcessingAlgRunnerTask,
    QgsProcessingFeedback,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QEventLoop, Qt, QThread
from qgis.PyQt.QtGui import QColor

from qsarenv.core.files.staging import Staging
from support.algorithms import algorithm, project_context, run, temporary_outputs
from support.locks import DESCRIPTORS, lock_open_files

pytestmark = pytest.mark.skipif(not DESCRIPTORS.is_dir(), reason="needs /proc")


def start(name, parameters, context, log):
    task = QgsProcessingAlgRunnerTask(algorithm(name), temporary_outputs(name) | parameters, context, log)
    QgsApplication.taskManager().addTask(task)
    return task


def in_background(name, parameters, meanwhile=lambda: None):
    """Whether it succeeded, and its log."""
    context, log, loop, outcome = project_context(), QgsProcessingFeedback(), QEventLoop(), []
    task = start(name, parameters, context, log)
    task.executed.connect(lambda ok, _: (outcome.append(ok), loop.quit()))
    meanwhile()
    loop.exec()
    return outcome[0], log.textLog()


def in_foreground(name, parameters):
    log = QgsProcessingFeedback()
    return algorithm(name).run(temporary_outputs(name) | parameters, project_context(), log)[1], log.textLog()


@pytest.fixture(autouse=True)
def locks(monkeypatch):
    return lock_open_files(monkeypatch)


@pytest.fixture
def persons(working, tmp_path):
    return working["samplepersons"] | {"OUTPUT": str(tmp_path / "persons.gpkg")}


def shown(project, parameters):
    """A green layer of 5 persons, which has been read as drawing it does."""
    run("samplepersons", parameters | {"COUNT": 5})
    layer = project.addMapLayer(QgsVectorLayer(parameters["OUTPUT"], "mine"))
    if layer.isSpatial():
        layer.renderer().symbol().setColor(QColor("#00ff00"))
    assert count(layer) == 5
    return layer


def count(layer):
    return len(list(layer.getFeatures()))


@pytest.mark.parametrize("runner", [in_foreground, in_background])
@pytest.mark.parametrize("ending", ["gpkg", "shp", "geojson", "sqlite"])
def test_a_layer_shows_the_new_file_with_its_style_and_place(project, persons, tmp_path, runner, ending):
    persons["OUTPUT"] = str(tmp_path / f"persons.{ending}")
    layer = shown(project, persons)
    twin = project.addMapLayer(layer.clone())
    order = project.layerTreeRoot().findLayerIds()
    threads = []
    layer.dataSourceChanged.connect(lambda: threads.append(QThread.currentThread()), Qt.ConnectionType.DirectConnection)

    succeeded, log = runner("samplepersons", persons | {"COUNT": 8})
    assert succeeded, log
    assert (count(layer), count(twin), layer.featureCount()) == (8, 8, 8)
    assert (layer.name(), layer.source(), layer.crs().authid()) == ("mine", persons["OUTPUT"], "EPSG:32632")
    assert layer.renderer().symbol().color().name() == "#00ff00"
    assert project.layerTreeRoot().findLayerIds() == order
    assert threads == [QgsApplication.instance().thread()]


@pytest.mark.slow
def test_the_layers_of_a_scenario_folder_show_the_new_scenario(project, working, tmp_path):
    parameters = working["buildscenario"] | {"FOLDER": str(tmp_path), "CELL_M": 60}
    run("buildscenario", parameters)
    raster = project.addMapLayer(QgsRasterLayer(str(tmp_path / "probability.tif"), "map"))
    rings = project.addMapLayer(QgsVectorLayer(f"{tmp_path / 'scenario.gpkg'}|layername=rings", "rings"))
    rings.setSubsetString("fid = 1")
    raster.renderer().setOpacity(0.25)
    raster.dataProvider().bandStatistics(1)
    kind = raster.renderer().type()

    succeeded, log = in_background("buildscenario", parameters | {"CELL_M": 40})
    assert succeeded, log
    assert raster.rasterUnitsPerPixelX() == 40
    assert (raster.renderer().type(), raster.renderer().opacity()) == (kind, 0.25)
    highest = gdal.Open(raster.source()).ReadAsArray().max()
    assert raster.dataProvider().bandStatistics(1).maximumValue == pytest.approx(highest)
    assert (rings.subsetString(), count(rings)) == ("fid = 1", 1)


def test_a_layer_that_is_added_during_the_run_is_released_too(project, persons):
    run("samplepersons", persons | {"COUNT": 5})
    layer = QgsVectorLayer(persons["OUTPUT"], "mine")
    succeeded, log = in_background("samplepersons", persons | {"COUNT": 8}, lambda: project.addMapLayer(layer))
    assert succeeded, log
    assert count(layer) == 8


def test_after_a_failure_the_layer_is_as_it_was(project, persons, locks):
    layer = shown(project, persons)
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:25832"))
    locks.add(Path(persons["OUTPUT"]))
    succeeded, log = in_background("samplepersons", persons | {"COUNT": 8})
    assert not succeeded
    assert "Cannot write persons.gpkg" in log
    assert (count(layer), layer.crs().authid()) == (5, "EPSG:25832")
    assert layer.renderer().symbol().color().name() == "#00ff00"


@pytest.mark.parametrize("runner", [in_foreground, in_background])
def test_unsaved_edits_stop_the_run(project, persons, tmp_path, runner):
    layer = shown(project, persons)
    layer.startEditing()
    layer.deleteFeature(1)
    succeeded, log = runner("samplepersons", persons | {"COUNT": 8})
    assert not succeeded
    assert "“mine” has unsaved edits" in log
    assert not list(tmp_path.glob(".qsarenv-*"))
    assert layer.commitChanges()
    assert count(QgsVectorLayer(persons["OUTPUT"])) == 4


def test_a_layer_in_edit_mode_without_edits_shows_the_new_file(project, persons):
    layer = shown(project, persons)
    layer.startEditing()
    succeeded, log = in_background("samplepersons", persons | {"COUNT": 8})
    assert succeeded, log
    assert (count(layer), layer.isEditable()) == (8, True)


def test_a_script_may_block_the_main_thread_while_no_open_file_is_replaced(project, persons, tmp_path):
    shown(project, persons)
    context, log, other = project_context(), QgsProcessingFeedback(), str(tmp_path / "other.gpkg")
    assert start("samplepersons", persons | {"COUNT": 8, "OUTPUT": other}, context, log).waitForFinished(60_000)
    QgsApplication.processEvents()
    assert count(QgsVectorLayer(other)) == 8


def test_a_run_that_waits_for_the_main_thread_can_be_cancelled(project, persons, monkeypatch):
    layer = shown(project, persons)
    context, log = project_context(), QgsProcessingFeedback()
    targets = Staging.targets
    monkeypatch.setattr(Staging, "targets", lambda staging: (log.cancel(), targets(staging))[1])
    assert start("samplepersons", persons | {"COUNT": 8}, context, log).waitForFinished(60_000)
    QgsApplication.processEvents()
    assert count(layer) == count(QgsVectorLayer(persons["OUTPUT"])) == 5

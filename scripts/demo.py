"""Run the whole chain through the Processing algorithms on the shipped sample, and save a styled QGIS project."""

from __future__ import annotations

import sys
from pathlib import Path
from textwrap import indent
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingMultiStepFeedback,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from qsarenv import classFactory
from qsarenv.core.jobs.demo import AIRCRAFT
from qsarenv.core.reports import styles
from qsarenv.core.values import sample
from qsarenv.core.values.product import OSM_CREDIT
from qsarenv.processing_provider.runtime.styling import apply_style, hide_band_name

# A line such as a user might draw: from the IPP down to Steg, and south up the valley.
DRAWN = "LineString (9.58 47.11, 9.5755 47.113, 9.5735 47.108, 9.5765 47.098, 9.5785 47.091, 9.581 47.086)"


class PrintedFeedback(QgsProcessingFeedback):  # type: ignore[misc]
    """This feedback prints the log. Unless it `tells_all`, it prints only warnings and errors."""

    tells_all = False

    def pushInfo(self, info: str) -> None:
        if self.tells_all:
            print(f"  {info}")

    def pushWarning(self, warning: str) -> None:
        print(f"  Warning: {warning}")

    def pushFormattedMessage(self, html: str, text: str) -> None:
        print(indent(text, "  "))

    def reportError(self, error: str, fatalError: bool = False) -> None:
        print(error, file=sys.stderr)


def run(log: QgsProcessingFeedback, name: str, **parameters: Any) -> None:
    algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"sarenv:{name}")
    print(algorithm.displayName())
    values = {key: str(value) if isinstance(value, Path) else value for key, value in parameters.items()}
    if not algorithm.run(values, QgsProcessingContext(), log)[1]:
        sys.exit(1)


def save_drawn_line(path: Path) -> None:
    layer = QgsVectorLayer("LineString?crs=EPSG:4326&field=drone:integer", path.stem, "memory")
    feature = QgsFeature(layer.fields())
    feature.setGeometry(QgsGeometry.fromWkt(DRAWN))
    feature.setAttributes([1])
    layer.dataProvider().addFeature(feature)
    QgsVectorFileWriter.writeAsVectorFormatV3(
        layer, str(path), layer.transformContext(), QgsVectorFileWriter.SaveVectorOptions()
    )


def run_chain(folder: Path) -> None:
    raster = folder / "probability.tif"
    persons = folder / "persons.gpkg"
    paths = folder / "optimised.gpkg"
    drawn = folder / "drawn.gpkg"
    printed = PrintedFeedback()
    log = QgsProcessingMultiStepFeedback(1, printed)  # as in a model, each fact is then said once
    run(
        log,
        "buildscenario",
        IPP=f"{sample.IPP.lon},{sample.IPP.lat} [EPSG:4326]",
        OSM_FILE=sample.OSM_FILE,
        ELEVATION=[str(sample.ELEVATION_FILE)],
        CLIMATE=sample.CLIMATE,
        MAP="TEMPORARY_OUTPUT",
        FOLDER=folder,
    )
    landmarks = {key: folder / f"{key.lower()}.gpkg" for key in ("PLACES", "LINES", "AREAS", "CONTOURS")}
    run(log, "basemap", MAP=raster, HILLSHADE=folder / "hillshade.tif", **landmarks)
    run(log, "samplepersons", MAP=raster, OUTPUT=persons)
    printed.tells_all = True
    run(log, "planpaths", MAP=raster, PLANNER="optimised", AIRCRAFT=AIRCRAFT, OUTPUT=paths)
    tables = {key: folder / f"{key.lower()}.gpkg" for key in ("SWATH", "MARKED_PERSONS", "PER_DRONE", "TIMELINE")}
    run(log, "scorepaths", MAP=raster, PATHS=paths, PERSONS=persons, **tables)
    save_drawn_line(drawn)
    results = {"RANKING": folder / "ranking.gpkg", "PLANS": folder / "plans.gpkg", "REPORT": folder / "report.html"}
    run(log, "compareplanners", MAP=raster, PATHS=[str(drawn)], PERSONS=persons, AIRCRAFT=AIRCRAFT, **results)


def save_project(folder: Path) -> Path:
    """Save a project of the folder's layers, which bring their styles from their files."""
    project = QgsProject.instance()

    def add(layer: QgsMapLayer, visible: bool = True, expanded: bool = False) -> QgsMapLayer:
        node = project.layerTreeRoot().addLayer(project.addMapLayer(layer, False))
        node.setItemVisibilityChecked(visible)
        node.setExpanded(expanded)
        hide_band_name(node)
        return layer

    def vector(file: str, name: str) -> QgsVectorLayer:
        return QgsVectorLayer(str(folder / file), name)

    add(vector("scenario.gpkg|layername=ipp", "IPP"))
    add(vector("marked_persons.gpkg", "Persons found and missed"), expanded=True)
    apply_style(add(vector("drawn.gpkg", "A drawn path"), visible=False), styles.paths([1]))
    add(vector("optimised.gpkg", "Paths (optimised)"), expanded=True)
    add(vector("plans.gpkg", "All plans"), visible=False)
    add(vector("swath.gpkg", "Swath"), visible=False)
    add(vector("scenario.gpkg|layername=rings", "Rings"))
    raster = add(QgsRasterLayer(str(folder / "probability.tif"), "Probability"), expanded=True)
    add(vector("places.gpkg", "Names of places"))
    add(vector("lines.gpkg", f"Roads, trails and streams ({OSM_CREDIT})"))
    add(vector("contours.gpkg", "Contours"))
    add(QgsRasterLayer(str(folder / "hillshade.tif"), "Hillshade"))
    add(vector("areas.gpkg", "Land cover and buildings"))
    for file, name in (("ranking", "Ranking"), ("per_drone", "Scores per drone"), ("timeline", "Scores over time")):
        add(vector(f"{file}.gpkg", name))

    project.setTitle(f"Search around {sample.NAME}")
    project.setCrs(QgsCoordinateReferenceSystem(raster.crs()))
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(raster.extent().buffered(120), raster.crs()))
    path = folder / "demo.qgz"
    if not project.write(str(path)):
        sys.exit(project.error())
    project.clear()
    return path


def main(folder: Path) -> None:
    application = QgsApplication([], False)
    application.initQgis()
    plugin = classFactory(None)
    plugin.initProcessing()
    run_chain(folder)
    project = save_project(folder)
    print(f"Report:  {folder / 'report.html'}\nProject: {project} (open it with: make qgis)\nMap data {OSM_CREDIT}")
    plugin.unload()
    application.exitQgis()


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())

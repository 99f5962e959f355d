"""Runs an algorithm in the background, and prints what is left of its input's and its outputs' CRS a while later."""

import time

from qgis.core import QgsApplication, QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsPointXY, QgsProject

from qsarenv import classFactory
from qsarenv.core.values import sample
from support.algorithms import algorithm, temporary_outputs
from support.background import in_background

IDLE_MS = 1000

if __name__ == "__main__":
    application = QgsApplication([], False)
    application.initQgis()
    QgsApplication.taskManager().threadPool().setExpiryTimeout(IDLE_MS)  # in place of QGIS's 30 seconds
    plugin = classFactory(None)
    plugin.initProcessing()
    degrees = QgsCoordinateReferenceSystem("EPSG:4326")

    parameters = {"IPP": "544000,5217550 [EPSG:25832]", "OSM_FILE": str(sample.OSM_FILE), "SIZE": "small"}
    parameters |= {"TERRAIN": "flat", "CLIMATE": "temperate"} | temporary_outputs("buildscenario")
    assert in_background(algorithm("buildscenario"), parameters, cancel=False)

    systems = [QgsCoordinateReferenceSystem(code) for code in ("EPSG:25832", "EPSG:32632")]
    for crs in systems:
        crs.toWkt()  # as loading a layer does
    time.sleep(2 * IDLE_MS / 1000)
    for crs in systems:
        origin = QgsCoordinateTransform(crs, degrees, QgsProject.instance()).transform(QgsPointXY(500_000, 0))
        print(crs.authid(), "UTM zone" in crs.toWkt(), round(origin.x()), flush=True)
    plugin.unload()
    application.exitQgis()

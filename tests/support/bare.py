"""Loads the plugin as QGIS does, runs two algorithms, and prints what a user would see."""

import sys

from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingFeedback

from qsarenv import classFactory

if __name__ == "__main__":
    application = QgsApplication([], False)
    application.initQgis()
    before = set(sys.modules)
    plugin = classFactory(None)
    plugin.initProcessing()
    heavy = {"scipy", "pandas", "pyproj", "matplotlib", "pyogrio"} & (set(sys.modules) - before)
    print("heavy imports at load:", sorted(heavy))
    for name, parameters in (("checkinstallation", {}), ("buildscenario", {"MAP": "TEMPORARY_OUTPUT"})):
        feedback = QgsProcessingFeedback()
        algorithm = QgsApplication.processingRegistry().algorithmById(f"sarenv:{name}")
        print(algorithm.run(parameters, QgsProcessingContext(), feedback)[0], feedback.textLog())
    plugin.unload()
    application.exitQgis()

"""Elevation that is zipped or has no CRS, and a launch point's height, in the algorithms."""

from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsCoordinateReferenceSystem, QgsProcessingException, QgsRasterLayer

from qsarenv.core import load_scenario
from qsarenv.core.values.feedback import SILENT
from support.algorithms import run
from support.maps import X, Y

AWKWARD = Path(__file__).parents[1] / "support" / "awkward"


def notes(folder, **parameters):
    line = {"PATHS": str(AWKWARD / "line.geojson"), "FORMAT": "waypoints", "ALTITUDE_M": 60, "SPEED_MPS": 10}
    line |= {"LINK": "ignore", "HAZARDS": "none"}
    result = run("exportmission", line | {"OUTPUT": str(folder / "m"), "ELEVATION_UNIT": "m"} | parameters)
    return Path(result["NOTES"]).read_text(encoding="utf-8")


def swiss_grid(name):
    layer = QgsRasterLayer(str(AWKWARD / name))
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:2056"))
    return layer


@pytest.mark.parametrize("name", ["dem-no-crs.asc", "dem-no-crs.xyz"])
def test_a_grid_takes_its_layers_crs_or_a_typed_one(tmp_path, name):
    with pytest.raises(QgsProcessingException, match="no coordinate system"):
        notes(tmp_path, ELEVATION=str(AWKWARD / name))
    assert "1,300 m above sea" in notes(tmp_path, ELEVATION=swiss_grid(name))
    assert "1,300 m above sea" in notes(tmp_path, ELEVATION=str(AWKWARD / name), ELEVATION_CRS="EPSG:2056")


def test_an_export_takes_an_archive_and_a_launch_height(tmp_path):
    assert "1,300 m above sea" in notes(tmp_path, ELEVATION=str(AWKWARD / "dem-zipped.zip"))
    forest = str(AWKWARD / "dsm-forest-launch.tif")
    assert "1,300 m above sea" in notes(tmp_path, ELEVATION=forest, LAUNCH_HEIGHT_M=1300)
    with pytest.raises(QgsProcessingException, match="names no unit"):
        notes(tmp_path, ELEVATION=forest, ELEVATION_UNIT=None)


def test_a_scenario_takes_an_archive_beside_a_layer(working):
    elevation = {"ELEVATION": [str(AWKWARD / "dem-zipped.zip"), swiss_grid("dem-no-crs.asc")], "ELEVATION_UNIT": "m"}
    scenario = load_scenario(run("importscenario", working["importscenario"] | elevation)["MAP"], feedback=SILENT)
    assert scenario.landscape.terrain.origin.source == "dem.tif, dem-no-crs.asc"
    assert scenario.landscape.ground_at(np.array([[X, Y]])) == pytest.approx(1300, abs=1)

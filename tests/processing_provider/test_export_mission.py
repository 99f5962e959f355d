import zipfile

import pytest
from qgis.core import QgsProcessingException

from support.algorithms import run


def waylines(folder):
    with zipfile.ZipFile(next(folder.glob("*.kmz"))) as archive:
        return archive.read("wpmz/waylines.wpml").decode()


def test_the_default_aircraft_does_not_stand_in_the_way_of_djifly(working, tmp_path):
    settings = {"FORMAT": "djifly", "RECORDING": "photos", "LOST_LINK": "hover", "OUTPUT": str(tmp_path)}
    run("exportmission", working["exportmission"] | settings)
    assert all(f">{word}<" in waylines(tmp_path) for word in ("68", "takePhoto", "hover"))


def test_a_payload_needs_an_aircraft_that_carries_it(working, tmp_path):
    settings = working["exportmission"] | {"PAYLOAD": "H30T", "OUTPUT": str(tmp_path)}
    with pytest.raises(QgsProcessingException, match="Only the M300 and the M350"):
        run("exportmission", settings)
    run("exportmission", settings | {"AIRCRAFT": "M350"})
    assert "payloadEnumValue>83<" in waylines(tmp_path)

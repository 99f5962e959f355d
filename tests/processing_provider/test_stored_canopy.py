"""Cover in the algorithms that make a scenario."""

from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsRasterLayer, QgsSettings

from qsarenv.core import Operation, load_scenario
from support.algorithms import run
from support.rasters import write_shares
from support.tile_server import Tiles

MAKERS = [("buildscenario", "MAP"), ("probabilitymap", "OUTPUT"), ("importscenario", "MAP")]


@pytest.fixture
def half(project, tmp_path):
    """The project deletes the layer. One that lasts longer than QGIS crashes Python as it exits."""
    return project.addMapLayer(QgsRasterLayer(str(write_shares(tmp_path / "half.tif", np.full((400, 400), 50)))))


def usual_gap(source):
    return np.median(load_scenario(source).landscape.gaps)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "output"), MAKERS)
def test_a_temporary_map_has_its_cover(working, half, name, output):
    landscape = load_scenario(run(name, working[name])[output]).landscape
    assert landscape.cover_source == "the land cover in OpenStreetMap"
    assert 0.3 in landscape.gaps
    assert usual_gap(run(name, working[name] | {"CANOPY": [half], "CANOPY_UNIT": "percent"})[output]) == 0.65


@pytest.mark.slow
def test_import_adds_a_canopy_in_place_and_the_update_keeps_it(working, half, tmp_path):
    folder = str(tmp_path / "updated")
    run("updateprobability", working["updateprobability"] | {"FOLDER": folder})
    in_place = {"INPUT": folder, "FOLDER": folder, "CANOPY": [half]}
    with pytest.raises(QgsProcessingException, match="CANOPY_UNIT"):
        run("importscenario", in_place)
    first = run("importscenario", in_place | {"CANOPY_UNIT": "percent"})["MAP"]
    assert Operation.of(load_scenario(folder)).periods
    later = run("updateprobability", working["updateprobability"] | {"MAP": first})
    assert [usual_gap(each) for each in (folder, later["OUTPUT"])] == [0.65, 0.65]


@pytest.mark.slow
def test_the_download_takes_its_address_from_the_options(working, steg, tmp_path):
    tiles = Tiles(tmp_path / "served")
    tiles.add_worldcover(45, 9, lambda lon, _: 20 + 0 * lon)
    setting = "Processing/Configuration/SARENV_CANOPY_URL"
    QgsSettings().setValue(setting, tiles.worldcover_url)
    try:
        result = run("importscenario", {"INPUT": str(steg), "DOWNLOAD_CANOPY": True})
    finally:
        QgsSettings().remove(setting)
        tiles.stop()
    assert usual_gap(result["MAP"]) == 0.6
    report = run("compareplanners", working["compareplanners"] | {"MAP": result["MAP"]})["REPORT"]
    assert "ESA WorldCover consortium" in Path(report).read_text(encoding="utf-8")

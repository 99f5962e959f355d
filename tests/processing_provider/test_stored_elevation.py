"""Elevation in the algorithms that make a scenario."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsNetworkAccessManager, QgsProcessingException, QgsRasterLayer, QgsSettings
from qgis.PyQt.QtNetwork import QNetworkProxy

from qsarenv.core import Operation, load_scenario
from qsarenv.processing_provider.settings import tile_server
from support.algorithms import run
from support.maps import X, Y
from support.rasters import write_raster
from support.tile_server import Tiles

GROUND_M = np.tile(1000 + (np.arange(400) * 30.0 - 5985) / 10, (400, 1))
PLACES = np.array([[X - 2000, Y], [X + 2000, Y]])


@pytest.fixture
def halves(tmp_path, project):
    west = write_raster(tmp_path / "w.tif", GROUND_M[:, :200], geotransform=(X - 6000, 30, 0, Y + 6000, 0, -30))
    east = write_raster(tmp_path / "e.tif", GROUND_M[:, 200:], geotransform=(X, 30, 0, Y + 6000, 0, -30))
    return [str(west), project.addMapLayer(QgsRasterLayer(str(east)))]


def heights(source):
    return load_scenario(source).landscape.terrain.heights_at(PLACES)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "output"), [("buildscenario", "MAP"), ("probabilitymap", "OUTPUT"), ("importscenario", "MAP")]
)
def test_a_temporary_map_has_its_elevation(working, halves, name, output):
    assert heights(run(name, working[name] | {"ELEVATION": halves})[output]) == pytest.approx([800, 1200])


def test_a_tile_that_cannot_be_opened_is_not_passed_over(working, halves):
    with pytest.raises(QgsProcessingException, match="ELEVATION"):
        run("importscenario", working["importscenario"] | {"ELEVATION": [halves[0], "nowhere.tif"]})


@pytest.mark.slow
def test_import_adds_elevation_in_place_and_keeps_the_searches(working, halves, tmp_path):
    folder = str(tmp_path / "updated")
    run("updateprobability", working["updateprobability"] | {"FOLDER": folder})
    with pytest.raises(QgsProcessingException, match="also an input"):
        run("importscenario", {"INPUT": folder, "FOLDER": folder})
    run("importscenario", {"INPUT": folder, "FOLDER": folder, "ELEVATION": halves})
    copy = run("importscenario", {"INPUT": folder})["FOLDER"]
    for each in (folder, copy):
        assert heights(each) == pytest.approx([800, 1200])
        assert Operation.of(load_scenario(each)).periods


def test_no_output_replaces_the_elevation_of_an_input(working, halves, tmp_path):
    run("importscenario", working["importscenario"] | {"ELEVATION": halves, "MAP": str(tmp_path / "a.tif")})
    files = {"MAP": str(tmp_path / "a.tif"), "OUTPUT": str(tmp_path / "a.elevation.tif")}
    with pytest.raises(QgsProcessingException, match="also an input"):
        run("updateprobability", working["updateprobability"] | files)


@pytest.mark.slow
def test_the_download_takes_its_address_from_the_options(working, steg, tmp_path):
    tiles = Tiles(tmp_path / "served")
    tiles.add(47, 9, lambda lon, lat: 1000 + 0 * lon)
    setting = "Processing/Configuration/SARENV_ELEVATION_URL"
    QgsSettings().setValue(setting, tiles.url)
    try:
        source = shutil.copytree(steg, tmp_path / "steg")
        result = run("importscenario", {"INPUT": str(source), "DOWNLOAD_ELEVATION": True})
    finally:
        QgsSettings().remove(setting)
        tiles.stop()
    assert heights(result["MAP"]) == pytest.approx([1000, 1000])
    report = run("compareplanners", working["compareplanners"] | {"MAP": result["MAP"]})["REPORT"]
    assert "Copernicus WorldDEM-30" in Path(report).read_text(encoding="utf-8")


def test_the_proxy_of_qgis_is_the_downloads():
    manager = QgsNetworkAccessManager.instance()
    earlier = (QNetworkProxy(manager.fallbackProxy()), manager.excludeList(), manager.noProxyList())
    proxy = QNetworkProxy(QNetworkProxy.ProxyType.HttpProxy, "127.0.0.1", 3128, "team", "a@b")
    try:
        manager.setFallbackProxyAndExcludes(proxy, [], [])
        assert tile_server(refresh=False).proxy == "http://team:a%40b@127.0.0.1:3128"
    finally:
        manager.setFallbackProxyAndExcludes(*earlier)

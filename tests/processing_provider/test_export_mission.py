import zipfile
from pathlib import Path

import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException

from qsarenv.core import SAMPLE_ELEVATION
from support.algorithms import memory_layer, run
from support.inspector import sorties_in


def waylines(folder):
    with zipfile.ZipFile(next(folder.glob("*.kmz"))) as archive:
        return archive.read("wpmz/waylines.wpml").decode()


def test_the_default_aircraft_does_not_stand_in_the_way_of_djifly(working, tmp_path):
    settings = {"FORMAT": "djifly", "LOST_LINK": "hover", "OUTPUT": str(tmp_path)}
    run("exportmission", working["exportmission"] | settings)
    assert all(f">{word}<" in waylines(tmp_path) for word in ("68", "startRecord", "hover"))
    with pytest.raises(QgsProcessingException, match="cannot take photos by interval"):
        run("exportmission", working["exportmission"] | settings | {"RECORDING": "photos"})


def test_the_wind_reaches_the_notes(working, tmp_path):
    results = run("exportmission", working["exportmission"] | {"WIND": "2 m/s from N", "OUTPUT": str(tmp_path)})
    assert "a wind of 2 m/s (7 km/h) from N" in Path(results["NOTES"]).read_text(encoding="utf-8")


def test_a_payload_needs_an_aircraft_that_carries_it(working, tmp_path):
    settings = working["exportmission"] | {"PAYLOAD": "H30T", "OUTPUT": str(tmp_path)}
    with pytest.raises(QgsProcessingException, match="Only the M300 and the M350"):
        run("exportmission", settings)
    run("exportmission", settings | {"AIRCRAFT": "M350"})
    assert "payloadEnumValue>83<" in waylines(tmp_path)


def test_the_elevation_may_be_a_list_of_one_raster_or_of_tiles(working, tmp_path):
    whole = gdal.Open(str(SAMPLE_ELEVATION))
    half, height = whole.RasterXSize // 2, whole.RasterYSize
    tiles = [str(tmp_path / f"{name}.tif") for name in ("west", "east")]
    for tile, window in zip(tiles, ([0, 0, half, height], [half, 0, whole.RasterXSize - half, height]), strict=True):
        gdal.Translate(tile, whole, srcWin=window)
    heights = []
    for number, elevation in enumerate([str(SAMPLE_ELEVATION), [str(SAMPLE_ELEVATION)], tiles]):
        line = memory_layer("LineString?crs=EPSG:4326", "LineString (9.576 47.11, 9.584 47.11)")
        given = {"PATHS": line, "FORMAT": "plan", "ELEVATION": elevation, "ELEVATION_UNIT": "m", "HAZARDS": "none"}
        run("exportmission", given | {"OUTPUT": str(tmp_path / str(number))})
        (sortie,) = sorties_in(tmp_path / str(number), SAMPLE_ELEVATION)
        heights += [sortie.above_ground_m.min(), sortie.above_ground_m.max()]
    assert heights == pytest.approx([80] * 6, abs=5.5)

"""Elevation and canopy rasters whose place is impossible, or whose texts are not UTF-8."""

import math

import numpy as np
import pytest
from osgeo import gdal

from qsarenv.core import InputError, load_scenario, save_scenario
from qsarenv.core.files.rasters.raster import read_raster
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.rasters import write_raster

pytestmark = pytest.mark.usefixtures("backend")

RAMP = np.add.outer(np.arange(40.0), np.arange(40.0))
WEST = maps.X - 600
NORTH = maps.Y + 600


@pytest.fixture
def folder(tmp_path):
    save_scenario(maps.uniform(10), tmp_path / "level", feedback=SILENT)
    return tmp_path / "level"


@pytest.mark.parametrize("role", ["elevation", "canopy"])
@pytest.mark.parametrize(
    ("place", "words"),
    [
        ({"geotransform": (math.nan, 30, 0, NORTH, 0, -30)}, "cells is impossible"),
        ({"geotransform": (WEST, 3e38, 0, NORTH, 0, -30)}, "cells is impossible"),
        ({"geotransform": (WEST, 30, 30, NORTH, -30, -30)}, "cells is impossible"),
        ({"geotransform": (WEST, 1e6, 0, NORTH, 0, -30)}, "cells is impossible"),
        ({"epsg": 4978}, "not that of a map"),
    ],
)
def test_an_impossible_place_is_refused(tmp_path, folder, role, place, words):
    file = write_raster(tmp_path / "given.tif", RAMP, **place)
    with pytest.raises(InputError, match=f"given.tif.*{words}") as raised:
        load_scenario(folder, feedback=SILENT, **{role: file})
    assert raised.value.parameter == role


@pytest.mark.parametrize(
    ("epsg", "geotransform"),
    [
        (4326, (9, 10 / 3600, 0, 86, 0, -1 / 3600)),
        (4326, (9, 1e-7, 0, 47, 0, -1e-7)),
        (4979, (-180, 9, 0, 90, 0, -4.5)),
        ("32632+5773", (WEST, 20, 5, NORTH, 5, 20)),
    ],
    ids=["near the pole", "centimetres", "the world with heights", "turned and south up"],
)
def test_an_unusual_place_is_read(tmp_path, epsg, geotransform):
    assert np.array_equal(read_raster(write_raster(tmp_path / "given.tif", RAMP, epsg, geotransform)).values, RAMP)


def test_a_credit_in_latin_1_does_not_stop_a_raster(tmp_path, folder):
    file = write_raster(tmp_path / "given.tif", 1000 + RAMP)
    with gdal.ExceptionMgr(), gdal.Open(str(file), gdal.GA_Update) as dataset:
        dataset.SetMetadataItem("TIFFTAG_COPYRIGHT", "(C) Survey")
    file.write_bytes(file.read_bytes().replace(b"(C) Survey", b"(\xa9) Survey"))
    scenario = load_scenario(folder, elevation=file, feedback=SILENT)
    assert scenario.landscape.ground_at(np.array([[maps.X, maps.Y]])) == pytest.approx(1039)


def test_a_unit_in_latin_1_is_read_or_clearly_refused(tmp_path, backend):
    file = write_raster(tmp_path / "given.tif", RAMP, unit="metres")
    file.write_bytes(file.read_bytes().replace(b">metres<", b">m\xe8tres<"))
    if backend == "gdal":
        assert read_raster(file).unit.endswith("tres")
    else:
        with pytest.raises(InputError, match=r"not UTF-8\. Set it again"):
            read_raster(file)


def test_an_infinite_scale_gives_no_heights(tmp_path, folder):
    file = write_raster(tmp_path / "given.tif", RAMP)
    with gdal.ExceptionMgr(), gdal.Open(str(file), gdal.GA_Update) as dataset:
        dataset.GetRasterBand(1).SetScale(math.inf)
    with pytest.raises(InputError, match="no height anywhere"):
        load_scenario(folder, elevation=file, feedback=SILENT)

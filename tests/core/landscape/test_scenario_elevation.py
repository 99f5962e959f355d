"""Elevation as a part of the scenario. The ground is a tilted plane, so every height is known beforehand."""

import json
import pickle
import sys

import numpy as np
import pytest
from osgeo import gdal

from qsarenv.core import load_scenario
from qsarenv.core.files.rasters.elevation import read_terrain
from qsarenv.core.files.staging import staged
from qsarenv.core.workflows.saving import save_scenario
from support.log import Log
from support.maps import CRS, X, Y
from support.rasters import write_raster

# Cells of 30 m over 15 km, centred on the IPP. The sample's medium map reaches 3.1 km.
EAST_M, NORTH_M = np.meshgrid(np.arange(500) * 30.0 - 7485, 7485 - np.arange(500) * 30.0)
POINTS = np.random.default_rng(0).uniform(-6000, 6000, (2000, 2))


def plane(east_m, north_m):
    return 2000 + east_m / 8 + north_m / 17


GROUND_M = plane(EAST_M, NORTH_M)


@pytest.fixture(autouse=True, params=["rasterio", "gdal"])
def backend(request, monkeypatch):
    if request.param == "gdal":
        monkeypatch.setitem(sys.modules, "rasterio", None)


@pytest.fixture
def log():
    return Log()


@pytest.fixture
def dem(tmp_path):
    return write_raster(tmp_path / "dem.tif", GROUND_M)


def heights(scenario, offsets=POINTS):
    return scenario.landscape.terrain.heights_at(np.add(offsets, (X, Y)))


def assert_on_the_plane(scenario):
    assert heights(scenario) == pytest.approx(plane(*POINTS.T), abs=1e-3)


def saved(scenario, folder, log):
    with staged() as staging:
        save_scenario(scenario, None, folder, staging, log.feedback)
    return folder


def record(map_file):
    with gdal.ExceptionMgr():
        return json.loads(gdal.Info(str(map_file), format="json")["metadata"][""]["QSARENV"])


def test_a_saved_scenario_has_its_elevation_unasked(steg, dem, tmp_path, log):
    folder = saved(load_scenario(steg, elevation=dem, feedback=log.feedback), tmp_path / "hills", log)
    dem.unlink()
    scenario = load_scenario(folder, feedback=log.feedback)
    for each in (scenario, scenario.cut("small"), pickle.loads(pickle.dumps(scenario))):
        assert_on_the_plane(each)
    assert_on_the_plane(load_scenario(folder / "probability.tif"))
    assert np.isnan(heights(scenario, [[7000, 0]])).all()
    assert scenario.landscape.terrain.file == folder / "elevation.tif"
    route = np.add(POINTS[:5], (X, Y))
    again = read_terrain(str(folder / "elevation.tif"), [route], CRS, feedback=log.feedback)
    assert again.heights_along(route).tolist() == heights(scenario)[:5].tolist()
    assert not log.warnings
    assert record(folder / "probability.tif")["format_version"] == 2
    assert record(steg / "probability.tif")["format_version"] == 1

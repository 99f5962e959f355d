import json
import shutil

import numpy as np
import pyproj
import pytest
from osgeo import gdal

from qsarenv.core import InputError, Mission, load_scenario, plan_paths, save_scenario
from support import maps
from support.log import Log
from support.rasters import write_raster

pytestmark = pytest.mark.usefixtures("backend")

FEET = "+proj=tmerc +lat_0=47 +lon_0=9 +units=us-ft +datum=WGS84"


def test_the_raster_alone_is_the_whole_scenario(steg, tmp_path):
    first = load_scenario(steg)
    save_scenario(first, tmp_path / "käärt 地图")
    second = load_scenario(shutil.move(tmp_path / "käärt 地图" / "probability.tif", tmp_path / "käärt 地图.tif"))
    assert np.array_equal(first.probability, second.probability)
    for name in ("grid", "ipp", "radius_m", "profile", "origin"):
        assert getattr(first, name) == getattr(second, name)
    assert (second.ipp, second.radius_m, second.origin.model) == (maps.IPP, 3100, "calibrated")
    assert "OpenStreetMap" in second.origin.attribution


def test_nan_and_nodata_count_as_0_and_the_rest_is_normalised(tmp_path):
    path = write_raster(tmp_path / "a.tif", np.array([[10, np.nan], [-9999, 30]]), nodata=-9999)
    assert load_scenario(path).probability.tolist() == [[0.25, 0], [0, 0.75]]


@pytest.mark.parametrize(
    ("epsg", "cell", "south_up"),
    [(4326, 0.0004, False), (3857, 40, False), (32632, 30, True), (3035, 25, False), (32634, 30, False)],
)
def test_any_crs_comes_to_a_metric_grid_with_its_probability_in_place(tmp_path, epsg, cell, south_up):
    values = np.ones((80, 80))
    values[10:14, 60:64] += 6400 / 16
    x, y = pyproj.Transformer.from_crs(4326, epsg, always_xy=True).transform(maps.IPP.lon, maps.IPP.lat)
    down = cell if south_up else -cell
    scenario = load_scenario(
        write_raster(tmp_path / "a.tif", values, epsg, (x - 40 * cell, cell, 0, y - 40 * down, 0, down))
    )
    hot = pyproj.Transformer.from_crs(epsg, scenario.crs, always_xy=True).transform(x + 22 * cell, y - 28 * down)
    near = scenario.grid.distances_m(hot) < 200
    assert scenario.total == pytest.approx(1)
    assert 0.5 < scenario.probability[near].sum() < 0.53
    assert pyproj.Proj(scenario.crs).get_factors(maps.IPP.lon, maps.IPP.lat).areal_scale == pytest.approx(1, abs=0.004)
    middle = scenario.probability[scenario.grid.distances_m(scenario.ipp_xy) < 300]
    assert middle.max() / middle.min() < 1.02
    assert scenario.trimmed().total == pytest.approx(1)


def test_a_foreign_raster_takes_an_ipp_or_says_that_it_assumed_one(tmp_path):
    path, log = write_raster(tmp_path / "a.tif", np.ones((60, 60))), Log()
    plan_paths(load_scenario(path, "medium", feedback=log.feedback), "pizza", feedback=log.feedback)
    assert log.warned("has no medium ring")
    assert log.warned("start at its centre, 47.11000° N, 9.58000° E")
    paths = plan_paths(load_scenario(path, ipp="47.112, 9.583"), "greedy", Mission(aircraft="ideal", budget_m=100))
    assert paths.to_crs(4326).geometry[0].coords[0] == pytest.approx((9.583, 47.112))
    with pytest.raises(InputError, match="outside the raster"):
        load_scenario(path, ipp="9.583, 47.112")


@pytest.mark.parametrize("options", [{"dstSRS": "EPSG:4326"}, {"xRes": 10, "yRes": 10}, {"dstSRS": FEET}])
def test_our_map_keeps_its_total_when_a_gis_resamples_it(steg, tmp_path, options):
    with gdal.ExceptionMgr():
        gdal.Warp(str(tmp_path / "a.tif"), str(steg / "probability.tif"), **options).Close()
    log = Log()
    scenario = load_scenario(tmp_path / "a.tif", feedback=log.feedback)
    assert [scenario.probability_within(1100), scenario.total] == pytest.approx([0.226, 0.549], abs=0.005)
    assert log.warned("resampled")


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (np.zeros((3, 3)), {}, "0 or NoData"),
        (np.full((3, 3), np.nan), {}, "0 or NoData"),
        (np.array([[1, -2], [-3, 1]]), {}, "2 negative cells, down to -3"),
        (np.array([[1, np.inf]]), {}, "1 infinite"),
        (np.ones((3, 3)), {"epsg": None}, "no coordinate system"),
        (np.ones((30, 30)), {"epsg": 4326, "geotransform": (0, 1, 0, 60, 0, -1)}, "400 km across"),
    ],
)
def test_bad_rasters_are_refused(tmp_path, values, options, message):
    with pytest.raises(InputError, match=message) as caught:
        load_scenario(write_raster(tmp_path / "a.tif", values, **options))
    assert caught.value.parameter == "scenario"


def test_a_truncated_raster_is_refused(steg, tmp_path):
    (tmp_path / "a.tif").write_bytes((steg / "probability.tif").read_bytes()[:40_000])
    with pytest.raises(InputError, match="Cannot read"):
        load_scenario(tmp_path / "a.tif")


@pytest.mark.parametrize(("record", "message"), [(json.dumps({"format_version": 99}), "version 99"), ("{", "damaged")])
def test_metadata_that_cannot_be_read_is_refused(steg, tmp_path, record, message):
    with gdal.ExceptionMgr(), gdal.Open(shutil.copy(steg / "probability.tif", tmp_path), gdal.GA_Update) as dataset:
        dataset.SetMetadataItem("QSARENV", record)
    with pytest.raises(InputError, match=message):
        load_scenario(tmp_path)

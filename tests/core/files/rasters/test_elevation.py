import sys
from pathlib import Path

import numpy as np
import pyproj
import pytest
from osgeo import gdal
from scipy import ndimage

from qsarenv.core import InputError
from qsarenv.core.files.rasters.elevation import read_terrain
from qsarenv.core.files.rasters.raster import read_raster, warp, write_geotiff
from qsarenv.core.geo.grid import Grid
from qsarenv.core.geo.raster import Raster
from support.maps import CRS, X, Y
from support.rasters import write_raster

pytestmark = pytest.mark.usefixtures("backend")

# Cells of 10 m. Column 150 starts at the IPP, and the route runs 800 m west from there, along the top of row 150.
PLACE = (X - 1500, 10, 0, Y + 1500, 0, -10)
EAST_M = np.tile(np.arange(300) * 10.0 - 1495, (300, 1))
SLOPE_M = 1000 + EAST_M / 4
WEST = np.column_stack([X - np.arange(801.0), np.full(801, Y)])
ANDORRA = np.linspace((385040, 4710700), (386900, 4711500), 100)


@pytest.fixture
def fly(tmp_path, log):
    """The heights under the route, from a raster of these values."""

    def heights(values, given=None, **options):
        path = write_raster(tmp_path / "dem.tif", values, geotransform=PLACE, **options)
        return read_terrain(str(path), [WEST[[0, -1]]], CRS, given, log.feedback).heights_along(WEST)

    return heights


def patched(values, where, value):
    result = values.copy()
    result[where] = value
    return result


@pytest.mark.parametrize(
    ("metres_each", "given", "options", "said"),
    [
        (1, None, {"unit": ""}, "metres (assumed"),
        (1, "m", {}, "metres (as given)"),
        (1, None, {"unit": "Meters"}, "metres (from the band's unit)"),
        (0.3048, "ft", {"unit": ""}, "feet (as given)"),
        (0.3048, None, {"unit": "US survey foot"}, "feet (from the band's unit)"),
        (0.3048, None, {"unit": "Foot_US"}, "feet (from the band's unit)"),
        (0.3048, None, {"epsg": "32632+6360"}, "feet (from the CRS's vertical axis)"),
    ],
)
def test_the_log_gives_the_unit_its_origin_and_the_range(fly, log, metres_each, given, options, said):
    assert fly(SLOPE_M / metres_each, given, **options)[[0, -1]] == pytest.approx([1000, 800])
    assert said in log.infos[0]
    assert "800 to 1,000 m" in log.infos[0]
    assert not log.warnings


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        ("m", {"unit": "ft"}, "given as metres, but .* “ft”"),
        ("ft", {"epsg": "32632+5703"}, "given as feet, but .*vertical axis"),
        (None, {"epsg": "32632+5703", "unit": "ft"}, "Say which"),
        ("yd", {}, "not “yd”"),
        *((None, {"unit": unit}, "neither metres nor feet") for unit in ("cm", "mm", "degrees", "%", "m/s")),
    ],
)
def test_a_contradicted_or_unknown_unit_is_refused(fly, given, options, message):
    with pytest.raises(InputError, match=message):
        fly(SLOPE_M, given, **options)


def test_a_given_unit_stands_for_an_unknown_one_with_a_warning(fly, log):
    assert fly(SLOPE_M, "m", unit="Höhe")[0] == pytest.approx(1000)
    assert log.warned("“Höhe”")


def test_a_crs_in_feet_needs_the_unit_of_the_heights(tmp_path):
    x, y = pyproj.Transformer.from_crs(32614, 32664).transform(500_000, 4_372_000)
    path = str(write_raster(tmp_path / "a.tif", 5 * SLOPE_M, 32664, (x - 4500, 30, 0, y + 4500, 0, -30), unit=""))
    route = np.array([(500_000, 4_372_000), (499_500, 4_372_000)])
    with pytest.raises(InputError, match="coordinate system is in feet") as caught:
        read_terrain(path, [route], "EPSG:32614")
    assert caught.value.parameter == "elevation_unit"
    assert read_terrain(path, [route], "EPSG:32614", "ft").heights_along(route)[0] == pytest.approx(1524)


def test_a_raster_whose_crs_does_not_reach_the_route_is_refused(tmp_path):
    route = np.array([(500_000, 10_000), (500_100, 10_000)])
    with pytest.raises(InputError, match="cannot be transformed"):
        read_terrain(str(write_raster(tmp_path / "a.tif", SLOPE_M)), [route], "EPSG:32647")


def test_heights_above_9000_get_advice_on_the_unit_unless_they_are_a_fill(fly):
    with pytest.raises(InputError, match="give the unit ft"):
        fly(SLOPE_M + 8100)
    with pytest.raises(InputError, match="has a void at"):
        fly(patched(SLOPE_M, np.s_[:, 100:110], 9999))


@pytest.mark.parametrize("value", [0, -1, 255, -99, 5000])
@pytest.mark.parametrize("where", [np.s_[:, 100:110], np.s_[:, 109], np.s_[140:160, 90:110], np.s_[:, :110]])
def test_a_fill_under_the_route_is_refused_with_its_place(fly, value, where):
    with pytest.raises(InputError, match=rf"patch of {value} at 47\.110\d+° N, 9\.574\d+° E, 0\.40 km along.*NoData"):
        fly(patched(SLOPE_M, where, value))


@pytest.mark.parametrize(
    "values",
    [
        patched(SLOPE_M, np.s_[150, 109], 0),
        patched(60 + EAST_M / 100, np.s_[:, 100:110], 0),
        ndimage.uniform_filter1d(patched(SLOPE_M, np.s_[:, 100:110], 0), 3, axis=1).round(3),
        patched(np.maximum(0, EAST_M.T * 1.5 + 200), np.s_[:, :110], 0),
    ],
    ids=["one cell", "low ground", "resampled", "joined to the sea"],
)
def test_less_plain_fills_are_refused(fly, values):
    with pytest.raises(InputError, match="patch of 0 at"):
        fly(values)


def test_a_route_far_inside_a_fill_is_refused_but_not_one_far_out_on_a_lake(tmp_path):
    def heights(level_m):
        values = np.tile(np.concatenate([np.full(1900, level_m), 901 + np.arange(100)]), (9, 1))
        path = write_raster(tmp_path / "a.tif", values, geotransform=(X - 1000, 10, 0, Y + 45, 0, -10))
        return read_terrain(str(path), [WEST], CRS).heights_along(WEST)

    assert heights(900) == pytest.approx(900)
    with pytest.raises(InputError, match=r"patch of 0 at .* 0\.00 km along"):
        heights(0)


def test_a_fill_beside_the_route_gets_a_warning_on_the_way_home(tmp_path, log):
    path = write_raster(tmp_path / "a.tif", patched(SLOPE_M, np.s_[125:135, 105:115], 0), geotransform=PLACE)
    route = np.array([(X, Y), (X - 800, Y), (X - 800, Y + 400)])
    terrain = read_terrain(str(path), [route], CRS, feedback=log.feedback)
    terrain.warn_of_gaps_on_ways(route[1:2], route[0], log.feedback)
    assert not log.warnings
    terrain.warn_of_gaps_on_ways(route[2:], route[0], log.feedback)
    assert log.warned("allows for a void to rise at 45°")


@pytest.mark.parametrize(
    ("values", "last_m"),
    [
        (np.where(EAST_M < -400, SLOPE_M - 500, SLOPE_M), 300),
        (np.maximum(SLOPE_M, 900), 900),
        (np.maximum(EAST_M / 2 + 200, 0), 0),
        (patched(patched(np.full((300, 300), -4.0), np.s_[:, 100:102], 9), np.s_[:, :100], 0), 0),
        (np.maximum(np.abs(EAST_M + 800) * 2.5 - 250, 0), 0),
    ],
    ids=["cliff", "lake", "coast", "polder", "fjord"],
)
def test_real_ground_passes_without_a_warning(fly, log, values, last_m):
    assert fly(values)[-1] == pytest.approx(last_m)
    assert not log.warnings


@pytest.mark.parametrize("cliff_m", [50, 200, 500])
def test_the_sea_under_sheer_cliffs_passes_with_a_warning(fly, log, cliff_m):
    assert fly(patched(cliff_m + EAST_M / 50, np.s_[:, :110], 0))[[0, -1]] == pytest.approx([cliff_m, 0])
    assert log.warned("0.40 km along the route. It is flown as water under cliffs")


def test_a_raster_of_zeros_is_refused(shared_data):
    with pytest.raises(InputError, match=r"around 47\.11000° N, 9\.58000° E holds 0"):
        read_terrain(str(shared_data / "rasters" / "dem-all-zero.tif"), [WEST[:100]], CRS)


@pytest.fixture(scope="module")
def pyrenees(shared_data, tmp_path_factory):
    """20 km of SRTM, in UTM."""
    path = str(tmp_path_factory.mktemp("dem") / "dem.tif")
    bounds = (376_000, 4_701_000, 396_000, 4_721_000)
    with gdal.ExceptionMgr():
        tile = str(shared_data / "dem" / "N42E001.hgt.zip")
        gdal.Warp(path, tile, dstSRS="EPSG:32631", outputBounds=bounds, xRes=90, yRes=90, resampleAlg="cubic").Close()
    return path


@pytest.mark.parametrize("kind", ["hillshade", "aspect"])
@pytest.mark.parametrize(
    "options", ["", "-ot Float32", "-ot Float32 -r cubic -tr 25 25", "-ot Float32 -r bilinear -t_srs EPSG:4326"]
)
def test_a_hillshade_or_an_aspect_is_refused(pyrenees, tmp_path, kind, options):
    with gdal.ExceptionMgr():
        gdal.Warp(
            str(tmp_path / "a.tif"), gdal.DEMProcessing("", pyrenees, kind, format="MEM"), options=options
        ).Close()
    with pytest.raises(InputError, match=r"around 42\.\d+° N.* is not terrain.*hillshade"):
        read_terrain(str(tmp_path / "a.tif"), [ANDORRA], "EPSG:32631")


def test_a_slope_gets_a_warning_and_its_dem_none(pyrenees, tmp_path, log):
    read_terrain(pyrenees, [ANDORRA], "EPSG:32631", feedback=log.feedback)
    assert not log.warnings
    with gdal.ExceptionMgr():
        gdal.DEMProcessing(str(tmp_path / "a.tif"), pyrenees, "slope").Close()
    read_terrain(str(tmp_path / "a.tif"), [ANDORRA], "EPSG:32631", feedback=log.feedback)
    assert log.warned("may not be terrain")


def test_mountains_resampled_to_the_nearest_cell_are_not_taken_for_fills(pyrenees, tmp_path, log):
    with gdal.ExceptionMgr():
        gdal.Warp(str(tmp_path / "a.tif"), pyrenees, xRes=30, yRes=30).Close()
    heights_m = read_terrain(str(tmp_path / "a.tif"), [ANDORRA], "EPSG:32631", feedback=log.feedback).heights_along(
        ANDORRA
    )
    assert np.ptp(heights_m) > 100
    assert not log.warnings


def test_land_cover_is_refused_with_and_without_its_palette(shared_data, fly):
    tile = shared_data / "rasters" / "ESA_WorldCover_10m_2021_v200_N00E006_Map.tif"
    with pytest.raises(InputError, match="colours or classes"):
        read_terrain(str(tile), [np.array([(244_000, 37_000), (245_000, 37_000)])], "EPSG:32632")
    with gdal.ExceptionMgr(), gdal.Open(str(tile)) as dataset:
        classes = dataset.ReadAsArray(8400, 31900, 300, 300)
    with pytest.raises(InputError, match="classes of land cover"):
        fly(classes)


def test_an_index_is_refused(fly):
    with pytest.raises(InputError, match="between -1 and 1"):
        fly(np.sin(EAST_M / 300))


NAMES = ["a!b.tif", "a;b.tif", "(old) b.tif", "a#b.tif", "a?b.tif", "a%20b.tif", "a.zip!b.tif", "a!/b.tif"]
NAMES += ["zip:b.tif", "file:b.tif", "zip:a.zip!b.tif", "GTIFF_DIR:1:b.tif", "GTIFF_RAW:b.tif", "-b.tif"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no colon or question mark in a name")
@pytest.mark.parametrize("name", NAMES)
def test_any_name_means_exactly_that_file(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    other = write_raster(tmp_path / "b.tif", np.ones((2, 2)))
    grid = Grid.around(CRS, (X, Y), 30, 10)
    Path(name).parent.mkdir(exist_ok=True)
    write_geotiff(Path(name), np.full(grid.shape, 7.0), grid, {})
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {other, tmp_path / name}
    assert read_raster(name).values.max() == read_raster(tmp_path / name).values.max() == 7
    assert read_raster(other).values.max() == 1


def test_a_missing_file_is_not_taken_for_another(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_raster(tmp_path / "b.tif", np.ones((2, 2)))
    with pytest.raises(InputError, match="Cannot read"):
        read_raster("file:b.tif")


@pytest.mark.parametrize("crs", ["IAU_2015:49900", "no such system"])
def test_an_error_from_gdal_while_warping_becomes_ours(crs):
    with pytest.raises(InputError, match="Cannot reproject"):
        warp(Raster(np.ones((2, 2)), (0, 1, 0, 2, 0, -1), crs, {}), Grid.around(CRS, (X, Y), 30, 10), "sum")

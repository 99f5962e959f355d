"""Cover from the user's rasters."""

import shutil
import zipfile

import geopandas as gpd
import numpy as np
import pyproj
import pytest
import shapely
from osgeo import gdal

from qsarenv.core import InputError, Operation, load_scenario
from qsarenv.core.files.rasters import canopy_sources
from qsarenv.core.files.rasters.canopy_sources import CanopySource, read_cover
from qsarenv.core.geo.grid import Grid
from qsarenv.core.values.feedback import SILENT
from support.log import Log
from support.maps import CRS, X, Y, around_ipp
from support.osm import map_of, value_at
from support.rasters import write_shares

pytestmark = pytest.mark.usefixtures("backend")

GRID = Grid.around(CRS, (X, Y), 300, 30)
RAMP = np.tile(np.linspace(0, 1, 21), (21, 1))  # on GRID
BYTE = {"data_type": gdal.GDT_Byte}


def cover_of(files, unit=None, feedback=SILENT, grid=GRID):
    return read_cover(CanopySource.given(files, unit), grid, feedback)


def at(scenario, east_m, north_m):
    return scenario.canopy_gap.ravel()[scenario.grid.cells_at(np.array([[X + east_m, Y + north_m]]))[0]]


def layer(*bounds):
    return gpd.GeoDataFrame(geometry=[around_ipp(shapely.box(*bounds))], crs=CRS)


@pytest.mark.parametrize(
    ("share", "scale", "options", "unit", "said"),
    [
        (RAMP, 1, {}, None, "from 0 to 1"),
        (RAMP.round(), 1, BYTE, None, "from 0 to 1"),
        (RAMP, 100, {}, None, "in per cent"),
        (RAMP.round(), 100, BYTE, None, "in per cent"),
        ((RAMP * 0.87).round(2), 100, BYTE, None, "in per cent"),
        (RAMP * 0.3, 100, {"unit": "%"}, None, "in per cent"),
        (RAMP * 0.3, 100, {}, "percent", "in per cent"),
        (RAMP * 0.01, 100, {}, "percent", "in per cent"),
    ],
)
def test_a_share_gives_its_gap(tmp_path, share, scale, options, unit, said):
    log = Log()
    cover = cover_of(write_shares(tmp_path / "c.tif", share * scale, **options), unit, log.feedback)
    assert cover.gap == pytest.approx(1 - 0.7 * share)
    assert cover.land_cover is None
    assert log.infos[0].endswith(f"{said}.")


@pytest.mark.parametrize(
    ("values", "options", "unit", "message"),
    [
        (RAMP * 34.5, {}, None, "heights of trees"),
        (RAMP * 40, BYTE, None, "heights of trees"),
        (RAMP * 80, {"data_type": gdal.GDT_Int16}, None, "or of the ground"),
        (RAMP, {"unit": "m"}, None, "holds heights"),
        (RAMP * 900 + 500, {}, None, "Is it an elevation"),
        (RAMP * 900 + 500, {}, "percent", "Is it an elevation"),
        (np.where(RAMP > 0.9, -9999, RAMP), {}, None, "declare it as NoData"),
        (np.where(RAMP > 0.9, np.inf, RAMP), {}, None, "declare it as NoData"),
        (np.where(RAMP > 0.5, 10, 80), BYTE, None, "worldcover or percent"),
        (np.choose((RAMP * 2).astype(int), [11, 42, 81]), BYTE, None, "codes of land cover"),
        (RAMP * 100, {}, "fraction", "Check the file and its unit"),
        (RAMP * 100, {}, "worldcover", "nearest neighbour"),
        (RAMP, {}, "metres", "fraction, percent"),
        (RAMP, {"epsg": None}, None, "no coordinate system"),
        (RAMP, {"epsg": 32633}, None, "no data for the map"),
        (RAMP * 0, {"nodata": 0}, None, "no data for the map"),
        (RAMP, {"geotransform": (X, 0.01, 0, Y, 0, -0.01)}, None, "Resample it"),
    ],
)
def test_what_may_be_something_else_is_refused(tmp_path, values, options, unit, message):
    with pytest.raises(InputError, match=message) as raised:
        cover_of(write_shares(tmp_path / "c.tif", values, **options), unit)
    assert raised.value.parameter in ("canopy", "canopy_unit")


def test_a_map_is_no_canopy(steg):
    with pytest.raises(InputError, match="probability map"):
        cover_of(steg / "probability.tif")


def test_fine_cells_are_averaged_block_by_block(tmp_path, monkeypatch):
    monkeypatch.setattr(canopy_sources, "_BLOCK_CELLS", 50)
    crowns = np.random.default_rng(0).random((126, 126)) < 0.4
    file = write_shares(tmp_path / "c.tif", crowns, geotransform=(GRID.west, 5, 0, GRID.north, 0, -5), **BYTE)
    assert cover_of(file).gap == pytest.approx(1 - 0.7 * crowns.reshape(21, 6, 21, 6).mean(axis=(1, 3)))


def test_a_raster_in_degrees_lands_in_its_place(tmp_path):
    lon, lat = np.meshgrid(9.57 + (np.arange(200) + 0.5) * 1e-4, 47.12 - (np.arange(200) + 0.5) * 1e-4)
    x, y = pyproj.Proj(CRS)(lon, lat)
    share = (0.5 + (x - X) / 1000 + (y - Y) / 2000).clip(0, 1)
    file = write_shares(tmp_path / "c.tif", share, 4326, (9.57, 1e-4, 0, 47.12, 0, -1e-4))
    x, y = GRID.centre_axes()
    assert cover_of(file).gap == pytest.approx(1 - 0.7 * (0.5 + (x - X) / 1000 + (y - Y) / 2000), abs=0.003)


def test_the_first_raster_with_data_counts(tmp_path):
    first = write_shares(tmp_path / "a.tif", np.where(RAMP > 0.5, 1, -1), nodata=-1)
    second = write_shares(tmp_path / "b.tif", np.full((21, 21), 0.5))
    assert cover_of([first, second]).gap == pytest.approx(np.where(RAMP > 0.5, 0.3, 0.65))


def test_the_tiles_of_an_archive_count_like_a_list(steg, tmp_path):
    west = write_shares(tmp_path / "a.tif", np.full((99, 50), 0.5), geotransform=(X - 1500, 30, 0, Y + 1485, 0, -30))
    east = write_shares(tmp_path / "b.tif", np.ones((99, 50)), geotransform=(X, 30, 0, Y + 1485, 0, -30))
    with zipfile.ZipFile(tmp_path / "tiles.zip", "w") as archive:
        for tile in (west, east):
            archive.write(tile, tile.name)
    zipped = load_scenario(steg, "small", canopy=tmp_path / "tiles.zip", feedback=SILENT).landscape
    listed = load_scenario(steg, "small", canopy=[west, east], feedback=SILENT).landscape
    assert np.array_equal(zipped.gaps, listed.gaps)
    assert zipped.cover_source.startswith("a.tif, b.tif")


def test_buildings_still_count_and_features_fill_in(tmp_path):
    east_only = write_shares(tmp_path / "c.tif", np.full((99, 50), 0.5), geotransform=(X - 15, 30, 0, Y + 1485, 0, -30))
    layers = {"scrub": layer(-900, -900, 900, 900), "structure": layer(285, -15, 300, 15)}
    plain = map_of(layers=layers)
    scenario = map_of(layers=layers, canopy=east_only)
    assert [at(scenario, east_m, 0) for east_m in (-300, 150, 300)] == [0.6, 0.65, 0.375]
    assert scenario.landscape.cover_source == "c.tif, and where that has no data, the land cover in your own layers"
    assert scenario.fingerprint == plain.fingerprint


def test_worldcover_gives_unmapped_ground_its_class(tmp_path):
    codes = np.full((301, 301), 10)
    codes[:100] = 20
    codes[:, :125] = 30
    file = write_shares(tmp_path / "ESA_WorldCover_clip.tif", codes, geotransform=(X - 1505, 10, 0, Y + 1505, 0, -10))
    scenario = map_of(layers={"rock": layer(-90, -390, 90, -210)}, canopy=file, model="paper")
    weights = scenario.profile.weights
    places = {"woodland": (300, 0), "field": (-300, 0), "rock": (0, -300)}
    per_weight = [value_at(scenario, *place) / weights[name] for name, place in places.items()]
    assert per_weight == pytest.approx([per_weight[0]] * 3)
    assert [at(scenario, *place) for place in places.values()] == [0.3, 1, 0.3]
    assert scenario.credit.count("© ESA WorldCover project 2021") == 1


@pytest.mark.slow
def test_a_canopy_is_added_in_place_and_keeps_the_searches(steg, tmp_path, qsarenv):
    folder = tmp_path / "next"
    gpd.GeoSeries([around_ipp(shapely.LineString([(0, 0), (900, 0)]))], crs=CRS).to_file(tmp_path / "line.gpkg")
    qsarenv("update", steg, tmp_path / "line.gpkg", "--pod", 0.5, "--out", folder)
    before = load_scenario(folder).fingerprint
    half = write_shares(tmp_path / "half.tif", np.full((300, 300), 50))
    assert "--canopy-unit" in qsarenv("convert", folder, "--canopy", half, "--out", folder, status=1)
    qsarenv("convert", folder, "--canopy", half, "--canopy-unit", "percent", "--out", folder)
    scenario = load_scenario(folder)
    gaps = scenario.canopy_gap
    assert (scenario.fingerprint, len(Operation.of(scenario).periods)) == (before, 1)
    assert (np.median(gaps), gaps.max(), scenario.landscape.cover_source) == (0.65, 0.65, "half.tif")
    assert gaps.min() < 0.6  # the huts of Steg
    assert load_scenario(steg, canopy=folder / "canopy.tif").canopy_gap == pytest.approx(gaps)

    shutil.move(folder / "canopy.tif", tmp_path)
    with pytest.raises(InputError, match=r"canopy.tif”, is missing.*--canopy none"):
        load_scenario(folder).canopy_gap  # noqa: B018
    assert load_scenario(folder, canopy="none").landscape.cover_source == "the land cover in OpenStreetMap"
    (folder / "canopy.tif").write_bytes((tmp_path / "canopy.tif").read_bytes()[:200])
    with pytest.raises(InputError, match="damaged"):
        load_scenario(folder).canopy_gap  # noqa: B018


def test_a_real_tile_of_worldcover(shared_data):
    """The town of São Tomé, against the tile's own cells at 36 points in each of the map's."""
    file = shared_data / "rasters" / "ESA_WorldCover_10m_2021_v200_N00E006_Map.tif"
    projection = pyproj.Proj("EPSG:32632")
    grid = Grid.around("EPSG:32632", projection(6.72, 0.33), 1500, 30)
    fine = Grid(crs=grid.crs, west=grid.west, north=grid.north, cell_m=5, rows=606, columns=606)
    lon, lat = projection(*np.broadcast_arrays(*fine.centre_axes()), inverse=True)
    with gdal.ExceptionMgr():
        stored = gdal.Open(str(file)).ReadAsArray(8000, 31500, 1500, 1500)
    codes = stored[((3 - lat) * 12000).astype(int) - 31500, ((lon - 6) * 12000).astype(int) - 8000]
    expected = np.select([np.isin(codes, [10, 95]), codes == 20, codes == 50], [0.3, 0.6, 0.1], 1)
    expected = expected.reshape(101, 6, 101, 6).mean(axis=(1, 3))
    cover = cover_of(file, grid=grid)
    assert expected.std() > 0.1
    assert np.abs(cover.gap - expected).mean() < 0.01
    assert cover.source == "ESA WorldCover"

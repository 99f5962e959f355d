"""The gaps that features give, and their way to every later step."""

import pickle
import shutil
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import shapely
from osgeo import gdal
from shapely.affinity import translate

from qsarenv.core import SAMPLE_OSM, InputError, Operation, load_scenario
from support import rasters
from support.cases import layer_of
from support.log import Log
from support.maps import CRS, X, Y, around_ipp
from support.osm import OsmFile, map_of, square

CELL = shapely.box(0, 0, 30, 30)


@pytest.fixture
def folder(steg, tmp_path):
    return Path(shutil.copytree(steg, tmp_path / "steg"))


@pytest.fixture
def line(tmp_path):
    gpd.GeoSeries([around_ipp(shapely.LineString([(0, 0), (900, 0)]))], crs=CRS).to_file(tmp_path / "line.gpkg")
    return tmp_path / "line.gpkg"


def gaps_of(source, *size, **options):
    return load_scenario(source, *size, **options).canopy_gap


def gap_at(scenario, east_m, north_m):
    return scenario.canopy_gap.ravel()[scenario.grid.cells_at(np.array([[X + east_m, Y + north_m]]))[0]]


@pytest.mark.parametrize(
    ("shapes", "gap"),
    [
        ([("woodland", CELL), ("linear", shapely.LineString([(0, 0), (30, 30)]))], 0.3),
        ([("scrub", CELL)], 0.6),
        ([("brush", CELL)], 1),
        ([("woodland", shapely.box(0, 0, 12, 30))], 0.4 * 0.3 + 0.6),
        ([("woodland", CELL), ("woodland", CELL), ("scrub", CELL), ("field", CELL)], 0.3),
        ([("structure", shapely.box(10, 10, 20, 20))], 8 / 9 + 0.1 / 9),
        ([("structure", shapely.box(15, 0, 90, 30)), ("woodland", CELL)], 0.2),
        ([("structure", shapely.Point(5, 5)), ("field", CELL)], 1),
    ],
)
def test_a_cell_has_the_mean_gap_of_its_ground(shapes, gap):
    """The shapes count from the corner of the IPP's cell."""
    layer = layer_of([(name, translate(shape, -15, -15)) for name, shape in shapes])
    assert gap_at(map_of(layers=layer), 0, 0) == pytest.approx(gap, abs=1e-3)


def test_a_forest_reaches_to_the_rim_of_the_map(tmp_path):
    osm = OsmFile()
    osm.way(square(0, 0, 9000), landuse="forest")
    scenario = map_of(osm.save(tmp_path / "a.osm"))
    assert scenario.canopy_gap[scenario.probability > 0] == pytest.approx(0.3)
    assert scenario.landscape.cover_source == "the land cover in OpenStreetMap"


def test_trails_alone_say_nothing_of_the_cover():
    trail = gpd.GeoDataFrame(geometry=[around_ipp(shapely.LineString([(0, 0), (300, 0)]))], crs=CRS)
    scenario = map_of(layers={"linear": trail})
    assert (scenario.canopy_gap, scenario.landscape.cover_source) == (None, "")


def test_a_raster_as_the_map_has_the_cover_of_the_features(tmp_path):
    wood = gpd.GeoDataFrame(geometry=[around_ipp(shapely.box(-900, -900, 0, 900))], crs=CRS)
    own = rasters.write_raster(tmp_path / "map.tif", np.ones((40, 40)), 4326, (9.56, 0.001, 0, 47.13, 0, -0.001))
    scenario = map_of(layers={"woodland": wood}, raster=own, raster_role="map")
    assert [gap_at(scenario, east_m, 0) for east_m in (-200, 200)] == [0.3, 1]
    assert scenario.landscape.cover_source == "the land cover in your own layers"


@pytest.mark.slow
def test_the_cover_reaches_every_later_step(folder, line, tmp_path, qsarenv, backend):
    built = map_of(SAMPLE_OSM, terrain="mountainous", size="medium", model="empirical").canopy_gap
    assert built.min() <= 0.3
    scenario = load_scenario(folder)
    assert np.array_equal(pickle.loads(pickle.dumps(scenario)).canopy_gap, built)
    window = scenario.grid.crop(scenario.ipp_xy, 1100)[1]
    assert np.array_equal(gaps_of(folder, "small"), built[window])
    qsarenv("convert", folder, "--size", "small", "--out", tmp_path / "small")
    assert np.array_equal(gaps_of(tmp_path / "small"), built[window])

    qsarenv("update", folder, line, "--pod", 0.5, "--out", tmp_path / "next")
    operation = Operation.of(load_scenario(tmp_path / "next"), Log().feedback)
    assert len(operation.periods) == 1
    for each in (operation.first, operation.now, load_scenario(tmp_path / "next" / "first.tif")):
        assert np.array_equal(each.canopy_gap, built)


@pytest.mark.slow
def test_a_folder_without_the_file_has_the_cover_of_its_features(folder, tmp_path, qsarenv):
    inside = load_scenario(folder).probability > 0
    stored = gaps_of(folder)
    (folder / "canopy.tif").unlink()
    qsarenv("convert", folder, "--format", "sarenv", "--out", tmp_path / "theirs")
    for source in (folder, folder / "probability.tif", tmp_path / "theirs"):
        assert gaps_of(source)[inside] == pytest.approx(stored[inside], abs=0.002)
    assert gaps_of(shutil.copyfile(folder / "probability.tif", tmp_path / "alone.tif")) is None


def test_an_edited_file_stops_only_what_needs_the_cover(folder, line, qsarenv, backend):
    with gdal.ExceptionMgr(), gdal.Open(str(folder / "canopy.tif"), gdal.GA_Update) as stored:
        stored.GetRasterBand(1).WriteArray(np.array([[0.123]]), 100, 100)
    assert "edited or damaged" in qsarenv("score", folder, line, status=1)
    qsarenv("score", folder, line, "--fov-deg", 45)
    qsarenv("update", folder, line, "--fov-deg", 45, "--pod", 0.5, "--out", folder.with_name("next"))
    assert "saved without its cover" in qsarenv.log
    with pytest.raises(InputError, match="edited or damaged"):
        gaps_of(folder)


def test_a_file_of_the_users_own_stays(folder, steg, qsarenv):
    own = rasters.write_raster(folder / "canopy.tif", np.ones((300, 300))).read_bytes()
    qsarenv("convert", steg, "--out", folder)
    assert "is left as it is" in qsarenv.log
    assert gaps_of(folder).mean() == pytest.approx(gaps_of(steg).mean(), abs=1e-3)
    other = rasters.write_shares(folder / "other.tif", np.ones((300, 300)))
    assert "Rename or remove" in qsarenv("convert", folder, "--canopy", other, "--out", folder, status=1)
    assert (folder / "canopy.tif").read_bytes() == own


@pytest.mark.slow
def test_over_half_of_andorra_is_under_trees(shared_data, tmp_path, qsarenv):
    place = ["--ipp", "42.54,1.60", "--terrain", "mountainous", "--climate", "temperate", "--size", "medium"]
    qsarenv("build", *place, "--osm", shared_data / "osm" / "andorra.osm.pbf", "--out", tmp_path / "a")
    scenario = load_scenario(tmp_path / "a")
    features = gpd.read_file(tmp_path / "a" / "scenario.gpkg", layer="features")
    woodland = shapely.union_all(features[features["class"] == "woodland"].geometry.to_numpy())
    share = (scenario.probability * shapely.contains_xy(woodland, *scenario.grid.centre_axes())).sum() / scenario.total
    logged = int(qsarenv.log.partition("% of the map's probability lies under trees")[0].split()[-1])
    assert logged / 100 == pytest.approx(share, abs=0.01)
    assert share > 0.5
    assert "Assumed: how much trees, scrub and buildings hide" in qsarenv.log

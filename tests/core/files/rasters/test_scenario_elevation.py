"""Elevation as a part of the scenario. The ground is a tilted plane, so every height is known beforehand."""

import json
import pickle
import shutil

import geopandas as gpd
import numpy as np
import pytest
import shapely
from osgeo import gdal

from qsarenv.core import InputError, Operation, load_scenario, save_scenario
from qsarenv.core.files.rasters.elevation import read_terrain
from qsarenv.core.files.rasters.raster import read_raster
from qsarenv.core.geo.grid import Grid
from qsarenv.core.landscape import elevation_checks
from qsarenv.core.values.errors import OutputError
from support.log import Log
from support.maps import CRS, X, Y
from support.rasters import write_raster

pytestmark = pytest.mark.usefixtures("backend")

# Cells of 30 m over 15 km, centred on the IPP. The sample's medium map reaches 3.1 km.
EAST_M, NORTH_M = np.meshgrid(np.arange(500) * 30.0 - 7485, 7485 - np.arange(500) * 30.0)
POINTS = np.random.default_rng(0).uniform(-6000, 6000, (2000, 2))


def plane(east_m, north_m):
    return 2000 + east_m / 8 + north_m / 17


GROUND_M = plane(EAST_M, NORTH_M)


@pytest.fixture
def dem(tmp_path):
    return write_raster(tmp_path / "dem.tif", GROUND_M)


def heights(scenario, offsets=POINTS):
    return scenario.landscape.terrain.heights_at(np.add(offsets, (X, Y)))


def assert_on_the_plane(scenario):
    assert heights(scenario) == pytest.approx(plane(*POINTS.T), abs=1e-3)


def saved(scenario, folder, log):
    save_scenario(scenario, folder, feedback=log.feedback)
    return folder


def record(map_file):
    with gdal.ExceptionMgr():
        return json.loads(gdal.Info(str(map_file), format="json")["metadata"][""]["QSARENV"])


@pytest.mark.slow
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
    assert (
        record(folder / "probability.tif")["format_version"] == record(steg / "probability.tif")["format_version"] == 3
    )


def test_heights_equal_those_of_an_export_from_the_source(steg, tmp_path):
    rough_m = GROUND_M + 80 * np.sin(EAST_M / 130) * np.cos(NORTH_M / 170)
    dem = write_raster(tmp_path / "dem.tif", rough_m, epsg=4326, geotransform=(9.46, 5e-4, 0, 47.19, 0, -3e-4))
    route = np.add(POINTS, (X, Y))
    exported_m = read_terrain(str(dem), [route], CRS).heights_along(route)
    assert heights(load_scenario(steg, elevation=dem)) == pytest.approx(exported_m, abs=1e-3)


def test_tiles_in_other_units_and_grids_are_joined(steg, tmp_path, log):
    west = write_raster(tmp_path / "w.tif", GROUND_M[:, :250], geotransform=(X - 7500, 30, 0, Y + 7500, 0, -30))
    place = (X, 30, 0, Y + 7500, 0, -30)
    feet = write_raster(tmp_path / "ne.tif", GROUND_M[:250, 250:] / 0.3048, "32632+6360", place)
    east_m, north_m = np.meshgrid(np.arange(200) * 50.0 - 988, 1012 - np.arange(200) * 50.0)
    place = (X - 1013, 50, 0, Y + 1037, 0, -50)
    coarse = write_raster(tmp_path / "se.tif", plane(east_m, north_m), geotransform=place)
    far = write_raster(tmp_path / "far.tif", GROUND_M, geotransform=(X + 90_000, 30, 0, Y, 0, -30))
    scenario = load_scenario(steg, elevation=[feet, far, west, coarse], feedback=log.feedback)
    assert_on_the_plane(scenario)
    assert scenario.landscape.terrain.origin.source == "ne.tif, w.tif, se.tif"
    stored = saved(scenario, tmp_path / "hills", log) / "elevation.tif"
    assert read_raster(stored).unit == "m"
    assert "foot" not in read_raster(stored).crs
    assert not log.warnings


def test_the_share_without_heights_is_told_and_told_again(steg, tmp_path, log):
    west = write_raster(tmp_path / "w.tif", GROUND_M[:, :250], geotransform=(X - 7500, 30, 0, Y + 7500, 0, -30))
    folder = saved(load_scenario(steg, elevation=west, feedback=Log().feedback), tmp_path / "half", log)
    scenario = load_scenario(folder, feedback=log.feedback)
    assert log.warned("When the elevation was added: The elevation has no height for 49.7% of the search area")
    assert np.isnan(heights(scenario)).tolist() == (POINTS[:, 0] > 0).tolist()


def test_small_voids_are_filled_and_large_ones_stay(steg, tmp_path, log):
    values = GROUND_M.copy()
    values[240, 240] = -9999
    values[260:266, 200:230] = -9999
    values[220:223, 260:263] = 0  # a fill value
    values[280:287, 280:287] = -9999  # its middle is 120 m from known ground
    scenario = load_scenario(
        steg, elevation=write_raster(tmp_path / "dem.tif", values, nodata=-9999), feedback=log.feedback
    )
    small = np.s_[200:270, 190:270]
    offsets = np.column_stack([EAST_M[small].ravel(), NORTH_M[small].ravel()])
    assert heights(scenario, offsets) == pytest.approx(GROUND_M[small].ravel(), abs=1e-3)
    assert log.warned("Holes: 3. Cells in them: 190.")
    assert log.warned("patches of 0 with sheer edges")
    with pytest.raises(InputError, match="has a void"):
        scenario.landscape.terrain.heights_along(np.array([[X + EAST_M[280, 280], Y + NORTH_M[280, 280]]]))


@pytest.mark.slow
def test_small_voids_are_told_once_and_then_only_for_a_route_over_them(qsarenv, steg, tmp_path):
    values = GROUND_M.copy()
    values[240, 240] = -9999
    dem = write_raster(tmp_path / "dem.tif", values, nodata=-9999)
    qsarenv("convert", steg, "--elevation", dem, "--out", tmp_path / "hills")
    assert "Small voids" in qsarenv.log

    void_x, void_y = X + EAST_M[240, 240], Y + NORTH_M[240, 240]
    for name, north_m in (("beside", 100), ("over", 0)):
        route = shapely.LineString([(void_x - 400, void_y + north_m), (void_x + 400, void_y + north_m)])
        paths = tmp_path / f"{name}.gpkg"
        gpd.GeoSeries([route], crs=CRS).to_file(paths)
        qsarenv("score", tmp_path / "hills", paths)
        assert "void" not in qsarenv.log.replace(str(tmp_path), "")
        qsarenv("export", paths, "--scenario", tmp_path / "hills", "--format", "plan", "--out", tmp_path / name)
        assert qsarenv.log.count("Small voids") == (name == "over")
    assert "under 1 of 1 routes" in qsarenv.log
    assert "0.37 km along" in qsarenv.log or "0.38 km along" in qsarenv.log  # a cell of 30 m before the void's centre


def test_a_doubtful_patch_is_remembered_without_a_new_search(steg, tmp_path, log, monkeypatch):
    values = GROUND_M.copy()
    values[246:254, 246:254] = 1930
    scenario = load_scenario(steg, elevation=write_raster(tmp_path / "dem.tif", values))
    folder = saved(scenario, tmp_path / "quarry", log)
    monkeypatch.delattr(elevation_checks, "find_fill")
    route = np.array([[X - 500, Y], [X + 500, Y]])
    load_scenario(folder).landscape.terrain.warn_of_doubtful_fill([route], log.feedback)
    assert log.warned("a patch of 1930")


@pytest.mark.parametrize(
    ("values", "options", "said"),
    [
        (np.zeros((500, 500)), {}, "“bad.tif”: Every cell"),
        (GROUND_M * 5, {}, "“bad.tif”: .* too high for metres"),
        (GROUND_M, {"unit": "degree"}, "“bad.tif”: .* neither metres nor feet"),
        (np.random.default_rng(0).integers(0, 256, (500, 500)), {"data_type": gdal.GDT_Byte}, "is not terrain"),
    ],
)
def test_each_source_must_be_terrain(steg, dem, tmp_path, values, options, said):
    with pytest.raises(InputError, match=said):
        load_scenario(steg, elevation=[dem, write_raster(tmp_path / "bad.tif", values, **options)])


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"elevation": ["download", "dem.tif"]}, "only one"),
        ({"elevation": "download", "elevation_unit": "ft"}, "no elevation raster"),
        ({"elevation_unit": "m"}, "no elevation raster"),
        ({"elevation": 5}, "not 5"),
        ({"elevation": "nowhere.tif"}, "Cannot read"),
    ],
)
def test_arguments_that_name_no_elevation_are_refused(steg, arguments, said):
    with pytest.raises(InputError, match=said):
        load_scenario(steg, **arguments)


def test_a_raster_of_another_place_is_refused(steg, tmp_path):
    far = write_raster(tmp_path / "far.tif", GROUND_M, geotransform=(X + 90_000, 30, 0, Y, 0, -30))
    with pytest.raises(InputError, match="no heights around 47"):
        load_scenario(steg, elevation=far)


@pytest.mark.slow
def test_a_map_uses_only_its_own_elevation(steg, dem, tmp_path, log):
    higher = write_raster(tmp_path / "higher.tif", GROUND_M + 1)
    for name, source in (("a", dem), ("b", higher)):
        folder = saved(load_scenario(steg, elevation=source), tmp_path / name, log)
        (folder / "probability.tif").rename(tmp_path / f"{name}.tif")
        (folder / "elevation.tif").rename(tmp_path / f"{name}.elevation.tif")
    assert_on_the_plane(load_scenario(tmp_path / "a.tif"))

    shutil.move(tmp_path / "b.elevation.tif", tmp_path / "a.elevation.tif")
    for name, said in (("a.tif", "is another map's"), ("b.tif", "b.elevation.tif” is missing")):
        with pytest.raises(InputError, match=said):
            load_scenario(tmp_path / name)
        assert load_scenario(tmp_path / name, elevation="none").landscape.terrain is None


@pytest.mark.slow
def test_a_map_without_elevation_removes_the_earlier_maps_but_no_file_of_the_user(steg, dem, tmp_path, log):
    hilly = load_scenario(steg, elevation=dem)
    folder = saved(hilly, tmp_path / "hills", log)
    saved(load_scenario(steg), folder, log)
    assert not (folder / "elevation.tif").exists()
    assert log.warned("is removed")

    shutil.copyfile(dem, folder / "elevation.tif")
    saved(load_scenario(steg), folder, log)
    with pytest.raises(OutputError, match="not a scenario's"):
        saved(hilly, folder, log)
    assert (folder / "elevation.tif").read_bytes() == dem.read_bytes()
    assert load_scenario(folder).landscape.terrain is None


@pytest.mark.slow
def test_the_commands_carry_elevation_through_a_search(qsarenv, dem, tmp_path):
    built, updated, copy = (tmp_path / name for name in ("built", "updated", "copy"))
    build = ["build", "--ipp", "47.11, 9.58", "--no-osm", "--terrain", "mountainous", "--climate", "temperate"]
    qsarenv(*build, "--size", "medium", "--elevation", dem, "--out", built)
    qsarenv("plan", built, "--planner", "spiral", "--budget-km", 3, "--out", tmp_path / "plan.gpkg")
    qsarenv("update", built, tmp_path / "plan.gpkg", "--pod", 0.8, "--out", updated)
    qsarenv("convert", updated, "--out", copy)
    for each in (built, updated, copy, copy / "first.tif"):
        assert_on_the_plane(load_scenario(each))
    assert "also an input" in qsarenv("convert", copy, "--out", copy, status=1)
    assert "also an input" in qsarenv("convert", copy, "--elevation", dem, "--size", "small", "--out", copy, status=1)

    qsarenv(*build, "--size", "small", "--out", copy)
    assert not (copy / "elevation.tif").exists()
    assert_on_the_plane(load_scenario(copy / "earlier-searches-1"))


@pytest.mark.slow
def test_elevation_is_added_in_place_and_the_searches_stay(qsarenv, steg, tmp_path, log):
    """The raster ends under the earlier flight."""
    folder = tmp_path / "updated"
    west = write_raster(tmp_path / "w.tif", GROUND_M[:, :250], geotransform=(X - 7500, 30, 0, Y + 7500, 0, -30))
    qsarenv("plan", steg, "--planner", "spiral", "--budget-km", 3, "--out", tmp_path / "plan.gpkg")
    qsarenv("update", steg, tmp_path / "plan.gpkg", "--pod", 0.8, "--out", folder)
    before = load_scenario(folder)
    layers = (folder / "scenario.gpkg").read_bytes()
    qsarenv("convert", folder, "--elevation", west, "--out", folder)
    after = load_scenario(folder, feedback=log.feedback)
    assert heights(after, [[-800, 0]]) == pytest.approx([1900])
    assert after.fingerprint == before.fingerprint
    assert len(Operation.of(after).periods) == len(Operation.of(before).periods) == 1
    assert (folder / "scenario.gpkg").read_bytes() == layers
    assert not list(folder.glob("earlier*"))


def test_a_grid_of_many_blocks_has_the_height_of_each_centre(dem, steg):
    grid = Grid(crs=CRS, west=X - 2900, north=Y + 2500, cell_m=9, rows=530, columns=610)
    x, y = grid.centre_axes()
    heights_m = load_scenario(steg, elevation=dem).landscape.ground_on(grid)
    np.testing.assert_allclose(heights_m, plane(x - X, y - Y), atol=0.01)

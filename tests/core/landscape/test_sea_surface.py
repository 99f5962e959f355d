"""Over the sea the ground is its surface, and land below sea level keeps its height."""

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely

from qsarenv.core import export_mission, load_scenario, save_scenario
from qsarenv.core.files.rasters.elevation import read_terrain
from qsarenv.core.values.feedback import SILENT
from support import hills, maps
from support.osm import OsmFile
from support.rasters import write_raster

EAST_M, NORTH_M = np.meshgrid((np.arange(300) - 149.5) * 30, (149.5 - np.arange(300)) * 30)
SHORE = (200 - EAST_M) * (0.2 + 0.02 * np.sin(NORTH_M / 300))
"""Land to the west of x = 200, and a sea bed that falls to below any land."""
COAST = [[(200, -5000), (200, 5000)]]


def points(*east_m):
    return np.array([(maps.X + each, maps.Y) for each in east_m])


@pytest.fixture
def built(qsarenv, tmp_path):
    def build(heights_m, coast=COAST):
        osm = OsmFile()
        osm.way([(-500, -300), (100, 300), (-400, 300)], highway="path")
        for line in coast:
            osm.way(line, natural="coastline")
        elevation = ["--elevation", write_raster(tmp_path / "dem.tif", heights_m)]
        place = ["--ipp", "47.11, 9.58", "--terrain", "flat", "--climate", "temperate", "--size", "small"]
        qsarenv("build", *place, "--osm", osm.save(tmp_path / "a.osm"), *elevation, "--out", tmp_path / "s")
        return load_scenario(tmp_path / "s", feedback=SILENT)

    return build


def test_the_sea_is_level_inside_the_map_and_beyond_it(built):
    terrain = built(SHORE).landscape.terrain
    assert terrain.heights_at(points(-300, 250, 500, 1500)) == pytest.approx([100, 0, 0, 0], abs=0.1)
    assert terrain.possible_sea_bed(points(0, 1500)) is None


def test_a_sea_without_data_has_a_surface_too(built):
    terrain = built(np.where(SHORE < 0, np.nan, SHORE)).landscape.terrain
    assert terrain.heights_at(points(400, 550)) == pytest.approx([0, 0])


def test_a_polder_behind_the_coast_keeps_its_height(built):
    polder = np.where(EAST_M < 200, -4 + EAST_M / 2000 + NORTH_M / 3000, SHORE - 4)
    terrain = built(polder).landscape.terrain
    assert terrain.heights_at(points(-2000, 0, 150, 400)) == pytest.approx([-5, -4, -3.9, 0], abs=0.05)


def above_take_off_m(elevation, route, folder):
    """Return the heights of a mission that is exported with a raster alone."""
    paths = gpd.GeoSeries([shapely.linestrings(route)], crs=maps.CRS)
    (file,) = export_mission(paths, folder, "waypoints", hazards="none", elevation=elevation, feedback=SILENT)
    return hills.read_waypoints(file)[:, 2]


def test_a_basin_without_a_coast_is_land_also_in_its_stored_file(built, tmp_path):
    terrain = built(SHORE / 10 - 300, coast=[]).landscape.terrain
    assert terrain.heights_at(points(200, 1200)) == pytest.approx([-300, -320], abs=0.1)
    heights_m = above_take_off_m(tmp_path / "s" / "elevation.tif", points(200, 1200, 200), tmp_path / "m")
    assert heights_m.min() == pytest.approx(80 - 20, abs=0.1)


def test_deep_ground_is_in_doubt_without_a_coast_to_go_by(built, tmp_path):
    broken = built(SHORE, coast=[[(200, -5000), (200, 0)]]).landscape.terrain
    alone = read_terrain(str(tmp_path / "dem.tif"), [points(0, 500)], maps.CRS, feedback=SILENT)
    for terrain in (broken, alone):
        assert terrain.possible_sea_bed(points(-500, 200)) is None
        place, height_m = terrain.possible_sea_bed(points(0, 500, 0))
        assert (*place, height_m) == pytest.approx((*points(500)[0], -60), abs=0.1)


@pytest.mark.slow
def test_a_folder_that_stores_the_sea_bed_opens_with_the_surface(built, tmp_path):
    scenario = built(SHORE)
    raw = read_terrain(str(tmp_path / "dem.tif"), [points(0, 500)], maps.CRS, feedback=SILENT)
    save_scenario(scenario.with_terrain(raw), tmp_path / "old", feedback=SILENT)
    with rasterio.open(tmp_path / "old" / "elevation.tif") as stored:
        assert next(stored.sample(points(495)))[0] == pytest.approx(-59, abs=0.5)

    opened = load_scenario(tmp_path / "old", feedback=SILENT).landscape.terrain
    assert opened.heights_at(points(-300, 500)) == pytest.approx([100, 0], abs=0.1)
    heights_m = above_take_off_m(tmp_path / "old" / "elevation.tif", points(-300, 500, -300), tmp_path / "m")
    assert heights_m.min() == pytest.approx(80 - 100, abs=0.1)


@pytest.mark.slow
def test_a_route_over_depths_is_exported_only_with_a_map_that_knows_the_coast(built, qsarenv, tmp_path):
    built(SHORE)
    line = shapely.linestrings(points(0, 500, 0))
    gpd.GeoDataFrame(geometry=[line], crs=maps.CRS).to_file(tmp_path / "line.gpkg")
    export = ["export", tmp_path / "line.gpkg", "--elevation", tmp_path / "dem.tif", "--format", "waypoints"]
    export += ["--hazards", "none"]
    assert "60 m below sea level, which may be the sea bed" in qsarenv(*export, "--out", tmp_path / "m", status=1)
    assert not (tmp_path / "m").exists()

    qsarenv(*export, "--scenario", tmp_path / "s", "--out", tmp_path / "m")
    above_sea_m = 40 + hills.read_waypoints(tmp_path / "m" / "drone-1-sortie-1.waypoints")[:, 2]
    assert above_sea_m.min() == pytest.approx(80, abs=0.5)

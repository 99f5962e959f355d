"""Elevation that disagrees, is colour-coded, zipped or without a unit or a CRS, and a launch point among trees."""

import zipfile
from pathlib import Path

import numpy as np
import pyproj
import pytest
from osgeo import gdal
from scipy import ndimage

from qsarenv.core import SAMPLE_ELEVATION, SAMPLE_OSM, InputError, Mission, export_mission, load_scenario, score_paths
from qsarenv.core.cli import main
from qsarenv.core.values.feedback import SILENT
from support.hills import dense, read_waypoints
from support.maps import CRS, X, Y
from support.rasters import write_raster

AWKWARD = Path(__file__).parents[3] / "support" / "awkward"
EXPORT = ("export", AWKWARD / "line.geojson", "--format", "waypoints", "--altitude-m", 60, "--speed-mps", 10)
EXPORT += ("--hazards", "none", "--link", "ignore")
BUILD = ("build", "--ipp", "47.11,9.58", "--size", "medium", "--model", "calibrated", "--subject", "dementia")
OSM = ("--osm", SAMPLE_OSM)
IN_METRES = ("--elevation-unit", "m")


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with gdal.ExceptionMgr():
        yield


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    """A scenario without elevation, whose map data has heights."""
    folder = tmp_path_factory.mktemp("mapped") / "steg"
    assert main(list(map(str, [*BUILD, *OSM, "--out", folder]))) == 0
    return folder


def clearances_m(folder="m"):
    """The mission's heights above the hillside's formula, from a take-off at 1,300 m, and the distances from there."""
    xyz = dense(read_waypoints(Path(folder) / "drone-1-sortie-1.waypoints"))
    swiss = np.column_stack(pyproj.Transformer.from_crs(CRS, 2056, always_xy=True).transform(*xyz[:, :2].T))
    x, y = (swiss - swiss[0]).T
    return xyz[:, 2] - (0.25 * x + 0.05 * y + 25 * np.sin(x / 130) * np.cos(y / 170)), np.hypot(x, y)


def assert_follows_the_hillside():
    assert np.abs(clearances_m()[0] - 60).max() < 5.5


def copied(source, name, change, **options):
    """A file with these values changed, which names no unit."""
    dataset = gdal.Open(str(source))
    values = change(dataset.ReadAsArray().astype(float))
    epsg = dataset.GetSpatialRef().GetAuthorityCode(None)
    return write_raster(Path(name), values, epsg, dataset.GetGeoTransform(), **{"unit": ""} | options)


@pytest.mark.parametrize("order", [1, -1])
def test_rasters_that_disagree_are_refused(qsarenv, mapped, order):
    first, second = [AWKWARD / "patch-ellipsoid.tif", AWKWARD / "hillside.tif"][::order]
    said = qsarenv("convert", mapped, "--elevation", first, "--elevation", second, "--out", "seam", status=1)
    assert "differ by about 48 m" in said
    assert not Path("seam").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("offset_m", "joins"), [(0, True), (-8, True), (48, False), (-48, False)])
def test_a_fine_model_joins_srtm_in_mountains_unless_it_counts_from_elsewhere(mapped, offset_m, joins):
    """The fine one has crags that SRTM lacks, and lies 30 m beside it."""
    box = (X - 900, Y - 900, X + 900, Y + 900)
    srtm = gdal.Warp(
        "", str(SAMPLE_ELEVATION), format="MEM", dstSRS=CRS, outputBounds=box, xRes=5, yRes=5, resampleAlg="cubic"
    )
    crags = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(360, 360)), 5)
    values = srtm.ReadAsArray() + 10 * crags / crags.std() + offset_m
    fine = write_raster(Path("fine.tif"), values, geotransform=(X - 870, 5, 0, Y + 900, 0, -5))
    if joins:
        terrain = load_scenario(mapped, elevation=[fine, SAMPLE_ELEVATION], feedback=SILENT).landscape.terrain
        assert terrain.heights_at(np.array([[X + 32.5, Y - 2.5]])) == pytest.approx(values[180, 180], abs=0.01)
    else:
        with pytest.raises(InputError, match="differ by about"):
            load_scenario(mapped, elevation=[fine, SAMPLE_ELEVATION], feedback=SILENT)


def test_colour_coded_heights_are_refused_with_a_formula_that_works(qsarenv, backend):
    coded = AWKWARD / "dem-terrarium.tif"
    assert "256 * R + G + B / 256 - 32768" in qsarenv(*EXPORT, "--elevation", coded, "--out", "m", status=1)
    decoded = copied(coded, "decoded.tif", lambda rgb: 256 * rgb[0] + rgb[1] + rgb[2] / 256 - 32768)
    qsarenv(*EXPORT, "--elevation", decoded, *IN_METRES, "--out", "m")
    assert_follows_the_hillside()


@pytest.mark.parametrize("data_type", [gdal.GDT_Byte, gdal.GDT_Float32])
@pytest.mark.parametrize("band", [0, 1, 2])
def test_one_band_of_them_is_refused_too(qsarenv, band, data_type):
    cut = copied(AWKWARD / "dem-terrarium.tif", "band.tif", lambda rgb: rgb[band], data_type=data_type)
    assert "is not terrain" in qsarenv(*EXPORT, "--elevation", cut, *IN_METRES, "--out", "m", status=1)


def test_a_mission_waits_for_the_unit(qsarenv):
    feet = ("--elevation", AWKWARD / "dem-feet-bare.tif")
    assert "--elevation-unit" in qsarenv(*EXPORT, *feet, "--out", "m", status=1)
    assert not list(Path().rglob("*.waypoints"))
    qsarenv(*EXPORT, *feet, "--elevation-unit", "ft", "--out", "m")
    assert_follows_the_hillside()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "unit"), [("dem-feet-bare.tif", "ft"), ("hillside.tif", "m")])
def test_the_export_settles_the_unit_of_a_stored_elevation(qsarenv, name, unit):
    qsarenv(*BUILD, "--no-osm", "--elevation", AWKWARD / name, "--out", "first")
    qsarenv(*BUILD, "--no-osm", "--elevation", "first/elevation.tif", "--out", "bare")
    bare = load_scenario("bare", feedback=SILENT)
    score = score_paths(bare, [(X, Y), (X + 300, Y), (X, Y)], Mission(aircraft="M3T"), feedback=SILENT)
    assert "follows elevation of unknown unit" in [each.summary for each in score.violations]
    for ground in (("--scenario", "bare"), ("--elevation", "bare/elevation.tif")):
        assert "names no unit" in qsarenv(*EXPORT, *ground, "--out", "m", status=1)
        qsarenv(*EXPORT, *ground, "--elevation-unit", unit, "--out", "m")
        assert_follows_the_hillside()


@pytest.mark.slow
def test_mapped_heights_confirm_metres_in_every_step(qsarenv, mapped):
    hillside = ("--elevation", AWKWARD / "hillside.tif")
    qsarenv(*BUILD, *OSM, *hillside, "--out", "built")
    qsarenv("convert", mapped, *hillside, "--out", "converted")
    for ground in (("--scenario", "built"), ("--scenario", "converted"), ("--scenario", mapped, *hillside)):
        qsarenv(*EXPORT, *ground, "--out", "m")
        assert_follows_the_hillside()
    said = qsarenv(*EXPORT, "--scenario", "built", "--elevation-unit", "ft", "--out", "m", status=1)
    assert "stored in metres" in said


@pytest.mark.parametrize("unit", [(), IN_METRES])
def test_mapped_heights_that_show_feet_stop_a_map_and_a_mission(qsarenv, mapped, unit):
    feet = ("--elevation", AWKWARD / "dem-feet-bare.tif", *unit)
    assert "is in feet" in qsarenv("convert", mapped, *feet, "--out", "feet", status=1)
    assert "is in feet" in qsarenv(*EXPORT, "--scenario", mapped, *feet, "--out", "m", status=1)


def test_a_raster_without_a_unit_joins_only_one_that_it_agrees_with(qsarenv):
    qsarenv(*BUILD, "--no-osm", "--out", "plain")
    ground_m = np.tile(1000 + np.arange(60.0), (60, 1))
    known = write_raster(Path("known.tif"), ground_m)
    over = write_raster(Path("over.tif"), ground_m, unit="")
    beside = write_raster(Path("beside.tif"), ground_m, geotransform=(X + 900, 30, 0, Y + 900, 0, -30), unit="")
    assert not load_scenario("plain", elevation=[over, known], feedback=SILENT).landscape.terrain.is_unit_assumed
    with pytest.raises(InputError, match=r"“beside\.tif” names no unit"):
        load_scenario("plain", elevation=[beside, known], feedback=SILENT)


def test_a_zipped_tile_opens(qsarenv, backend):
    qsarenv(*EXPORT, "--elevation", AWKWARD / "dem-zipped.zip", *IN_METRES, "--out", "m")
    assert_follows_the_hillside()


@pytest.mark.slow
def test_the_tiles_of_an_archive_are_joined(qsarenv, mapped, backend):
    with zipfile.ZipFile("tiles.ZIP", "w") as archive:
        for name, left in (("west.tif", 0), ("east.TIF", 40)):
            gdal.Translate(name, str(AWKWARD / "hillside.tif"), srcWin=[left, 0, 40, 80]).Close()
            archive.write(name, f"Höhen 2024/{name}")
        archive.writestr("__MACOSX/._west.tif", "not a raster")
    qsarenv("convert", mapped, "--elevation", "tiles.ZIP", "--out", "tiled")
    for ground in (("--elevation", "tiles.ZIP", *IN_METRES), ("--scenario", "tiled")):
        qsarenv(*EXPORT, *ground, "--out", "m")
        assert_follows_the_hillside()
    assert "names no unit" in qsarenv(*EXPORT, "--elevation", "tiles.ZIP", "--out", "m", status=1)


def test_an_archive_without_tiles_or_cut_short_is_refused(qsarenv):
    with zipfile.ZipFile("text.zip", "w") as archive:
        archive.writestr("readme.txt", "heights")
    Path("short.zip").write_bytes((AWKWARD / "dem-zipped.zip").read_bytes()[:5000])
    assert "Unpack it" in qsarenv(*EXPORT, "--elevation", "text.zip", "--out", "m", status=1)
    assert "cut short" in qsarenv(*EXPORT, "--elevation", "short.zip", "--out", "m", status=1)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dem-no-crs.asc", "dem-no-crs.xyz"])
def test_a_grid_takes_the_crs_that_is_given(qsarenv, mapped, backend, name):
    grid = ("--elevation", AWKWARD / name, *IN_METRES)
    assert "--elevation-crs" in qsarenv(*EXPORT, *grid, "--out", "m", status=1)
    assert "no known coordinate" in qsarenv(*EXPORT, *grid, "--elevation-crs", "Swiss", "--out", "m", status=1)
    qsarenv("convert", mapped, *grid, "--elevation-crs", "EPSG:2056", "--out", "grid")
    for ground in ((*grid, "--elevation-crs", "EPSG:2056"), ("--scenario", "grid")):
        qsarenv(*EXPORT, *ground, "--out", "m")
        assert_follows_the_hillside()


@pytest.mark.slow
def test_the_launch_points_height_reaches_files_notes_height_limit_and_check():
    def export(folder, mission=None, **options):
        mission = mission or Mission(aircraft="M3T", altitude_m=60, speed_mps=10, link="ignore")
        ground = {"elevation": AWKWARD / "dsm-forest-launch.tif", "elevation_unit": "m"}
        return export_mission(
            AWKWARD / "line.geojson", folder, "waypoints", mission, hazards="none", **ground, **options, feedback=SILENT
        )

    from_the_crowns, files = export("crowns"), export("m", launch_height_m=1300)
    clear_m, away_m = clearances_m()
    assert np.abs(clear_m[away_m > 190] - 60).max() < 5.5
    assert np.abs(clear_m[away_m < 110] - 85).max() < 5.5
    assert files.sorties[0].launch_height_m == 1300
    assert "1,300 m above sea level" in files.notes.read_text(encoding="utf-8")
    assert files.sorties[0].height_limit_m - from_the_crowns.sorties[0].height_limit_m == 25

    limited = Mission(
        aircraft="M3T",
        altitude_m=60,
        speed_mps=10,
        max_height_m=from_the_crowns.sorties[0].height_limit_m,
        link="ignore",
    )
    export("crowns", limited)
    with pytest.raises(InputError, match="height limit"):
        export("m", limited, launch_height_m=1300)
    export("m", Mission(aircraft="M3T", altitude_m=60, speed_mps=10, ceiling_m=70, link="ignore"), launch_height_m=1300)
    with pytest.raises(InputError, match="not feet"):
        export("m", launch_height_m=4265)


def test_a_launch_height_needs_elevation_or_level_ground(qsarenv):
    said = qsarenv(*EXPORT, "--launch-height-m", 1300, "--out", "m", status=1)
    assert "only with elevation" in said

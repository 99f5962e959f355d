"""Downloading ESA WorldCover, from a server on loopback."""

import numpy as np
import pyproj
import pytest

from qsarenv.core import load_scenario
from qsarenv.core.files.rasters.canopy_sources import CanopySource, read_cover
from qsarenv.core.geo.grid import Grid
from qsarenv.core.values.errors import DownloadError
from qsarenv.core.values.feedback import SILENT
from support.log import Log
from support.maps import utm_crs
from support.tile_server import Tiles

pytestmark = pytest.mark.usefixtures("backend")

SQUARE_DEGREES = 1 / 36


@pytest.fixture
def tiles(tmp_path, monkeypatch):
    server = Tiles(tmp_path / "served")
    monkeypatch.setenv("QSARENV_CANOPY_URL", server.worldcover_url)
    monkeypatch.setenv("QSARENV_CACHE", str(tmp_path / "cache"))
    yield server
    server.stop()


def chequers(lon, lat):
    """Trees, shrubs and grass, in squares of ten cells."""
    return 10 + 10 * ((np.floor(lon / SQUARE_DEGREES) + 2 * np.floor(lat / SQUARE_DEGREES)) % 3)


def download(lat, lon, radius_m=5000, feedback=SILENT):
    """The gaps of the cells that lie well within a square, what they should be, and the cells' longitudes."""
    crs = utm_crs(lat, lon)
    projection = pyproj.Proj(crs)
    grid = Grid.around(crs, projection(lon, lat), radius_m, 100)
    gap = read_cover(CanopySource(), grid, feedback).gap
    lon, lat = projection(*np.broadcast_arrays(*grid.centre_axes()), inverse=True)
    within = (np.abs(np.array([lon, lat]) / SQUARE_DEGREES % 1 - 0.5) < 0.45).all(axis=0)
    codes = chequers(lon, lat)[within]
    return gap[within], np.select([codes == 10, codes == 20], [0.3, 0.6], 1), lon[within]


def cached(tmp_path):
    return [file for file in (tmp_path / "cache").rglob("*") if file.is_file()]


@pytest.mark.parametrize(
    ("lat", "lon", "corners"),
    [
        (48.001, 9.002, [(45, 6), (45, 9), (48, 6), (48, 9)]),
        (0.01, -0.01, [(-3, -3), (-3, 0), (0, -3), (0, 0)]),
        (-16.8, 179.99, [(-18, 177), (-18, -180)]),
    ],
)
def test_across_tiles_and_then_offline(tiles, lat, lon, corners):
    for corner in corners:
        tiles.add_worldcover(*corner, chequers)
    gaps, expected, _ = download(lat, lon)
    assert gaps == pytest.approx(expected)
    tiles.stop()
    gaps, expected, _ = download(lat, lon, radius_m=3000)
    assert gaps == pytest.approx(expected)
    with pytest.raises(DownloadError, match=r"Cannot reach 127\.0\.0\.1.*No canopy was added"):
        download(lat, lon, radius_m=9000)


@pytest.mark.slow
def test_only_the_blocks_needed_are_fetched(tiles):
    rng = np.random.default_rng(0)
    file = tiles.add_worldcover(45, 9, lambda lon, _: rng.integers(1, 11, lon.shape) * 10, cells=3000, block=256)
    download(46.4, 10.4)
    assert 0 < tiles.bytes_sent < file.stat().st_size / 10
    assert all(wanted for method, _, wanted in tiles.requests if method == "GET")


def test_a_missing_tile_has_no_data_also_offline(tiles):
    tiles.add_worldcover(45, 9, chequers)
    for _ in range(2):
        log = Log()
        gaps, expected, lon = download(46.4, 9, feedback=log.feedback)
        assert gaps == pytest.approx(np.where(lon > 9, expected, np.nan), nan_ok=True)
        assert any("no tile N45E006" in line for line in log.infos)
        tiles.stop()


def test_a_wrong_address_is_not_the_sea(tiles, tmp_path):
    with pytest.raises(DownloadError, match="does not serve ESA WorldCover"):
        download(20.4, -40.4)
    assert not cached(tmp_path)
    tiles.add_worldcover(45, 6, chequers)
    assert np.isnan(download(20.4, -40.4)[0]).all()


@pytest.mark.parametrize(("status", "tries"), [(403, 1), (503, 3)])
def test_a_server_error_is_not_a_missing_tile(tiles, tmp_path, status, tries):
    tiles.fault = lambda _, handler: handler.answer(status, b"No")
    with pytest.raises(DownloadError, match=f"HTTP {status}"):
        download(46.4, 10.4)
    assert (len(tiles.requests), cached(tmp_path)) == (tries, [])


def test_a_file_that_is_not_the_tile_is_refused(tiles, tmp_path):
    tiles.add_worldcover(45, 9, lambda lon, lat: chequers(lon, lat) + 1)
    tiles.add_worldcover(0, 0, chequers).replace(tiles.worldcover_file(45, 6))
    for lon in (7.4, 10.4):
        with pytest.raises(DownloadError, match="does not hold its land cover"):
            download(46.4, lon)
    assert not cached(tmp_path)


def test_the_commands_download_and_credit_it(tiles, tmp_path, qsarenv, monkeypatch):
    monkeypatch.setenv("QSARENV_CANOPY_URL", f"{tiles.worldcover_url}/nothing")
    tiles.add_worldcover(45, 9, lambda lon, _: np.where(lon < 9.58, 10, 80))
    place = ["--ipp", "47.11, 9.58", "--terrain", "flat", "--climate", "temperate", "--size", "small", "--no-osm"]
    build = ["build", *place, "--canopy", "download", "--out", tmp_path / "a"]
    assert "does not serve" in qsarenv(*build, status=1)
    assert not (tmp_path / "a").exists()
    qsarenv(*build, "--canopy-url", tiles.worldcover_url)
    assert "land cover of 100.0% of the search area" in qsarenv.log
    assert "does not tell the sea from lakes" in qsarenv.log
    scenario = load_scenario(tmp_path / "a", feedback=SILENT)
    assert (scenario.landscape.cover_source, *scenario.landscape.gaps[20, [0, -1]]) == ("ESA WorldCover", 0.3, 1)
    assert scenario.credit.count("ESA WorldCover consortium") == 1
    count = len(tiles.requests)
    qsarenv(*build, "--canopy-url", tiles.worldcover_url, "--refresh")
    assert len(tiles.requests) > count


def test_python_adds_it_to_an_open_scenario(tiles, steg):
    tiles.add_worldcover(45, 9, lambda lon, _: 20 + 0 * lon)
    scenario = load_scenario(steg, "small", canopy="download")
    assert np.median(scenario.landscape.gaps) == 0.6
    assert "OpenStreetMap" in scenario.credit
    assert "ESA WorldCover consortium" in scenario.credit

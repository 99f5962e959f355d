"""Downloading elevation, from a server on loopback."""

import threading
import zipfile
from dataclasses import replace

import numpy as np
import pyproj
import pytest
from osgeo import gdal
from scipy.ndimage import map_coordinates

from qsarenv.core import Scenario
from qsarenv.core.files.rasters.elevation_sources import ElevationSource, with_elevation
from qsarenv.core.geo.grid import Grid
from qsarenv.core.values.errors import CancelledError, DownloadError
from qsarenv.core.values.position import Position
from qsarenv.core.values.server import COPERNICUS, Server
from support.maps import utm_crs
from support.tile_server import Tiles

pytestmark = pytest.mark.usefixtures("backend")

OFFSETS_M = np.random.default_rng(0).uniform(-3900, 3900, (3000, 2))
CORNER = [(46, 9), (46, 10), (47, 9), (47, 10)]


@pytest.fixture
def tiles(tmp_path, monkeypatch):
    server = Tiles(tmp_path / "served")
    monkeypatch.setenv("QSARENV_ELEVATION_URL", server.url)
    monkeypatch.setenv("QSARENV_CACHE", str(tmp_path / "cache"))
    yield server
    server.stop()


def slope(lon, lat):
    """A plane within half a degree of any tile's corner."""
    return 2000 + 900 * (lon - np.round(lon)) + 1300 * (lat - np.round(lat))


def rough(lon, lat):
    return 1500 + 300 * np.sin(91 * lon) * np.cos(77 * lat)


def download(lat, lon, log, radius_m=1000, **changes):
    """The terrain of a scenario there, with the longitudes, latitudes and heights of points all over it."""
    ipp = Position(lat=lat, lon=lon)
    projection = pyproj.Proj(utm_crs(lat, lon))
    centre = projection(lon, lat)
    grid = Grid.around(utm_crs(lat, lon), centre, radius_m, 100)
    scenario = Scenario(grid=grid, probability=np.full(grid.shape, 1e-4), ipp=ipp, radius_m=radius_m)
    elevation = ElevationSource(server=replace(Server.configured(service=COPERNICUS), **changes))
    terrain = with_elevation(scenario, elevation, log.feedback).landscape.terrain
    xy = OFFSETS_M + centre
    return terrain, *projection(*xy.T, inverse=True), terrain.heights_at(xy)


def cached(tmp_path):
    return [file.name for file in (tmp_path / "cache").rglob("*") if file.is_file()]


@pytest.mark.slow
def test_across_four_tiles_and_then_offline(tiles, log):
    for corner in CORNER:
        tiles.add(*corner, slope)
    terrain, lon, lat, heights_m = download(47.001, 10.002, log)
    assert heights_m == pytest.approx(slope(lon, lat), abs=0.01)
    assert "Copernicus WorldDEM-30 © DLR" in terrain.origin.credit
    assert not log.warnings

    tiles.stop()
    assert download(47.001, 10.002, log)[0].fingerprint == terrain.fingerprint
    _, lon, lat, heights_m = download(47.001, 10.002, log, radius_m=900)
    assert heights_m == pytest.approx(slope(lon, lat), abs=0.01)
    with pytest.raises(DownloadError, match=r"Cannot reach 127\.0\.0\.1"):
        download(47.001, 10.002, log, refresh=True)


def test_only_the_blocks_needed_are_fetched(tiles, log):
    file = tiles.add(47, 9, rough, rows=1200, columns=1200, block=128)
    _, lon, lat, heights_m = download(47.5, 9.5, log)
    assert heights_m == pytest.approx(rough(lon, lat), abs=0.5)
    assert tiles.bytes_sent < file.stat().st_size / 10
    assert all(wanted for method, _, wanted in tiles.requests if method == "GET")


def test_tiles_with_different_columns_meet_at_50_north(tiles, log):
    tiles.add(49, 9, slope)
    tiles.add(49, 10, slope)
    tiles.add(50, 9, slope, columns=240)
    tiles.add(50, 10, slope, columns=240)
    _, lon, lat, heights_m = download(50, 10, log)
    assert heights_m == pytest.approx(slope(lon, lat), abs=900 / 240 / 2)


@pytest.mark.parametrize("lon", [179.99, -179.99])
def test_across_180_degrees(tiles, log, lon):
    tiles.add(-17, 179, slope)
    tiles.add(-17, -180, slope)
    _, lon, lat, heights_m = download(-16.8, lon, log)
    assert heights_m == pytest.approx(slope(lon, lat), abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("missing", CORNER)
def test_a_missing_tile_comes_from_glo_90_without_a_seam(tiles, log, missing):
    for corner in set(CORNER) - {missing}:
        tiles.add(*corner, slope, rows=720, columns=720)
    tiles.add(*missing, slope, resolution=90, rows=240, columns=240)
    terrain, lon, lat, heights_m = download(47, 10, log)
    assert heights_m == pytest.approx(slope(lon, lat), abs=(900 + 1300) / 240)
    assert log.warnings == list(terrain.origin.warnings)
    assert len(log.warnings) == 1
    assert log.warned(f"no tile N{missing[0]}E{missing[1]:03d}, so GLO-90")
    assert "WorldDEM-90" in terrain.origin.credit


def test_only_a_tile_that_both_models_lack_is_sea(tiles, log):
    tiles.add(47, 9, slope)
    with pytest.raises(DownloadError, match="does not serve Copernicus GLO-90"):
        download(47.3, 10, log)
    tiles.add(46, 7, slope, resolution=90)
    terrain, lon, lat, heights_m = download(47.3, 10, log)
    assert (heights_m[lon > 10.004] == 0).all()
    assert heights_m[lon < 9.996] == pytest.approx(slope(lon, lat)[lon < 9.996], abs=0.01)
    assert log.warned("N47E010, so that is taken to be sea")
    tiles.stop()
    assert download(47.3, 10, log)[0].fingerprint == terrain.fingerprint


def test_a_wrong_address_does_not_make_sea(tiles, log, tmp_path):
    with pytest.raises(DownloadError, match="does not serve Copernicus GLO-30"):
        download(47.3, 9.3, log)
    assert not cached(tmp_path)


@pytest.mark.parametrize(
    ("status", "tries", "said"),
    [(503, 3, "last of 3 tries"), (500, 1, "HTTP 500"), (403, 1, "HTTP 403"), (200, 1, "not a GeoTIFF")],
)
def test_a_server_error_is_not_a_missing_tile(tiles, log, tmp_path, status, tries, said):
    tiles.add(47, 9, slope, resolution=90)
    tiles.fault = lambda _, handler: "30m" in handler.path and handler.answer(status, b"<p>Please slow down</p>")
    with pytest.raises(DownloadError, match=said) as raised:
        download(47.3, 9.3, log)
    assert "“Please slow down”" in str(raised.value)
    assert len(tiles.requests) == tries
    assert not cached(tmp_path)


@pytest.mark.parametrize(
    "fault",
    [
        *(lambda handler, share=share: handler.serve(share) for share in (0, 0.02, 0.05, 0.1, 0.2, 0.5, 0.97)),
        lambda _: True,
        lambda handler: handler.answer(503, b"Busy"),
    ],
)
def test_a_connection_that_fails_once_at_any_request_changes_no_height(tiles, log, fault):
    tiles.add(47, 9, rough, rows=720, columns=720)
    whole = download(47.3, 9.3, log)[0].fingerprint
    count = len(tiles.requests)
    assert count > 3
    for failing in range(1, count + 1):
        tiles.requests.clear()
        tiles.fault = lambda number, handler, failing=failing: number == failing and fault(handler)
        assert download(47.3, 9.3, log, refresh=True, pause_s=0)[0].fingerprint == whole


def test_a_connection_that_always_drops_leaves_nothing(tiles, log, tmp_path):
    tiles.add(47, 9, rough, rows=720, columns=720)
    tiles.fault = lambda _, handler: (
        not (handler.headers["Range"] or "bytes=0").startswith("bytes=0") and (handler.serve(0.3))
    )
    with pytest.raises(DownloadError, match=r"broke off.*last of 3 tries"):
        download(47.3, 9.3, log)
    assert not cached(tmp_path)


def test_a_damaged_cache_is_downloaded_again(tiles, log, tmp_path):
    tiles.add(47, 9, rough)
    whole = download(47.3, 9.3, log)[0].fingerprint
    (file,) = (tmp_path / "cache").rglob("*.tif")
    file.write_bytes(file.read_bytes()[:900])
    assert download(47.3, 9.3, log)[0].fingerprint == whole


def test_a_tile_of_another_place_is_refused(tiles, log, tmp_path):
    tiles.add(20, 20, slope).replace(tiles.add(47, 9, slope))
    with pytest.raises(DownloadError, match="does not hold its heights"):
        download(47.3, 9.3, log)
    assert not cached(tmp_path)


@pytest.mark.slow
def test_a_silent_server_times_out_and_can_be_cancelled(tiles, log):
    over = threading.Event()
    tiles.fault = lambda *_: over.wait(30)
    try:
        with pytest.raises(DownloadError, match="did not answer for 1 s"):
            download(47.3, 9.3, log, timeout_s=1)
        log.feedback = replace(log.feedback, is_cancelled=lambda: len(tiles.requests) > 1)
        with pytest.raises(CancelledError):
            download(47.3, 9.3, log)
    finally:
        over.set()


def test_every_request_goes_through_the_proxy(tiles, log, monkeypatch):
    monkeypatch.delenv("no_proxy")
    monkeypatch.delenv("NO_PROXY", raising=False)
    tiles.add(47, 9, slope)
    download(47.3, 9.3, log, proxy=f"http://127.0.0.1:{tiles.server_port}")
    assert {path[:7] for _, path, _ in tiles.requests} == {"http://"}


@pytest.mark.slow
def test_real_heights_across_four_tiles(tiles, log, shared_data):
    """The mountains of Andorra, moved so that four tiles meet in them."""
    with zipfile.ZipFile(shared_data / "dem" / "N42E001.hgt.zip") as archive:
        srtm = np.frombuffer(archive.read("N42E001.hgt"), ">i2").reshape(1201, 1201).astype(float).clip(0)

    def andorra(lon, lat):
        return map_coordinates(srtm, [(47.45 - lat) * 1200, (lon - 9.45) * 1200], order=1, mode="nearest")

    for corner in CORNER:
        tiles.add(*corner, andorra, rows=1200, columns=1200, block=256)
    _, lon, lat, heights_m = download(47, 10, log)
    assert np.ptp(heights_m) > 1000
    assert heights_m == pytest.approx(andorra(lon, lat), abs=0.01)


@pytest.mark.slow
def test_real_heights_at_65_north(tiles, log, shared_data):
    """A tile of the true size there, which has half as many columns as rows."""
    with gdal.ExceptionMgr():
        stored = gdal.Open(str(shared_data / "rasters" / "fairbanks_dem_geoid.tif")).ReadAsArray()[:, 1::2]

    def fairbanks(lon, lat):
        return map_coordinates(stored, [(64.85 - lat) * 3600, (lon + 147.75) * 1800], order=1, mode="nearest")

    tiles.add(64, -148, fairbanks, rows=3600, columns=1800, block=1024)
    _, lon, lat, heights_m = download(64.8, -147.7, log)
    assert np.ptp(heights_m) > 10
    assert heights_m == pytest.approx(fairbanks(lon, lat), abs=0.01)

"""Every kind of download takes its settings, and is tried again, in the same way."""

import pytest

from support.overpass import FakeOverpass
from support.tile_server import Tiles

PLACE = ["--ipp", "47.11, 9.58", "--terrain", "flat", "--climate", "temperate", "--size", "small"]
ONLY = {
    "OVERPASS": ["--elevation", "none", "--canopy", "none"],
    "ELEVATION": ["--no-osm", "--elevation", "download"],
    "CANOPY": ["--no-osm", "--canopy", "download"],
}


@pytest.fixture(params=ONLY)
def service(request):
    return request.param


@pytest.fixture
def refusal(service, qsarenv, tmp_path):
    return lambda: qsarenv("build", *PLACE, *ONLY[service], "--out", tmp_path / "out", status=1)


@pytest.mark.parametrize(
    ("setting", "value", "said"),
    [
        ("URL", "127.0.0.1/tiles", "{} server “127.0.0.1/tiles” is not a web address"),
        ("TIMEOUT_S", "0.5", "{} time-out is 0.5 s"),
        ("PAUSE_S", "soon", "QSARENV_{}_PAUSE_S is not a number"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_service(service, refusal, monkeypatch, setting, value, said):
    monkeypatch.setenv(f"QSARENV_{service}_{setting}", value)
    assert said.format(service).casefold() in refusal().casefold()


@pytest.mark.slow
def test_a_busy_server_gets_three_tries_with_its_own_pause(service, refusal, monkeypatch, tmp_path):
    if service == "OVERPASS":
        server = FakeOverpass([])
        server.script = [503] * 4
        stop = server.close
    else:
        server = Tiles(tmp_path)
        server.fault = lambda _, handler: handler.answer(503, b"Sorry")
        stop = server.stop
    monkeypatch.setenv(f"QSARENV_{service}_URL", server.url)
    monkeypatch.setenv(f"QSARENV_{service}_PAUSE_S", "0.01")
    try:
        said = refusal()
    finally:
        stop()
    assert said.count("Try 2 of 3 follows in 0.01 s") == said.count("Try 3 of 3 follows in 0.01 s") == 1
    assert "HTTP 503 (unavailable): “Sorry”. That was the last of 3 tries." in said
    assert len(server.requests) == 3

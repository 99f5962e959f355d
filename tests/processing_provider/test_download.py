import importlib.util
import json
import os
import socket
import sys
import threading

import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsProcessingFeedback, QgsSettings

from qsarenv.core import load_scenario
from qsarenv.core.cli import main
from qsarenv.core.values.position import Position
from support.algorithms import IPP, column, outputs_in, run
from support.osm import OsmFile, square
from support.overpass import TURNED_OFF, FakeOverpass, elements_of_xml, error_page

PLACE = {"IPP": IPP, "SIZE": "small", "TERRAIN": "flat", "CLIMATE": "temperate", "MODEL": "calibrated"}
ONLY_OSM = PLACE | {"DOWNLOAD_ELEVATION": "no", "DOWNLOAD_CANOPY": "no"}
HAS_OSMNX = "osmnx" not in os.environ.get("QSARENV_TEST_BLOCK", "")


@pytest.fixture(autouse=True, params=["osmnx", "qgis"] if HAS_OSMNX else ["qgis"])
def route(request, monkeypatch, tmp_path):
    monkeypatch.setenv("QSARENV_CACHE", str(tmp_path / "cache"))
    if request.param == "qgis":
        monkeypatch.setitem(sys.modules, "osmnx", None)
    else:
        assert importlib.util.find_spec("osmnx")
        monkeypatch.setattr(
            "qsarenv.processing_provider.parameters.map_inputs.qgis_transport", lambda *_: pytest.fail("wrong route")
        )
    return request.param


@pytest.fixture
def serve(monkeypatch):
    servers = []

    def start(elements):
        servers.append(FakeOverpass(elements))
        monkeypatch.setenv("QSARENV_OVERPASS_URL", servers[-1].url)
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def server(serve):
    osm = OsmFile()
    osm.way([(-900, 50), (900, 70)], highway="path")
    osm.way(square(100, 200, 80), landuse="meadow")
    return serve(elements_of_xml(osm.text()))


def cached(tmp_path):
    return list((tmp_path / "cache").rglob("*.*"))


def difference(first, second):
    first, second = (load_scenario(results["MAP"]) for results in (first, second))
    return np.abs(first.probability - second.probability).sum() / first.total


@pytest.mark.slow
@pytest.mark.parametrize(("tags", "always_json"), [("default", False), ("sarenv", True)])
def test_a_download_of_real_data_gives_the_file_s_map(serve, shared_data, tags, always_json):
    file = shared_data / "overpass" / "heerhugowaard.json"
    serve(json.loads(file.read_text(encoding="utf-8"))["elements"]).always_json = always_json
    place = ONLY_OSM | {"IPP": None, "IPP_TEXT": "52.646, 4.806", "TAGS": tags}
    downloaded = run("buildscenario", place)
    assert downloaded["FEATURES"].featureCount() > 1000
    assert difference(downloaded, run("buildscenario", place | {"OSM_FILE": str(file)})) < 0.005


@pytest.mark.slow
def test_one_query_serves_all_classes_and_the_cache_serves_offline(server):
    first = run("buildscenario", ONLY_OSM)
    assert sorted(column(first["FEATURES"], "class")) == ["field", "linear"]
    assert ["is_in" in request["query"] for request in server.requests] == [False, True]
    assert all(
        request["agent"].startswith("QSAREnv/") and request["path"] == "/api/interpreter" for request in server.requests
    )
    assert load_scenario(first["MAP"]).origin.data_date == "2022-04-06"
    server.close()
    assert difference(first, run("buildscenario", ONLY_OSM | {"WEIGHTS": "rock=5"})) == 0


@pytest.mark.slow
def test_an_old_or_damaged_download_is_renewed_and_an_old_one_serves_if_that_fails(server, tmp_path):
    run("extractfeatures", PLACE)
    cached(tmp_path)[0].write_bytes(b"\x1f\x8b")
    run("extractfeatures", PLACE)
    run("extractfeatures", PLACE | {"REFRESH": True})
    assert len(server.requests) == 2 + 1 + 2
    for file in cached(tmp_path):
        os.utime(file, (1_600_000_000, 1_600_000_000))
    server.script = [400, 400]
    feedback = QgsProcessingFeedback()
    assert run("extractfeatures", PLACE, feedback)["FEATURE_COUNT"] == 2
    assert "Using the download of 2020-09-13 from the cache instead" in feedback.textLog()


@pytest.mark.slow
@pytest.mark.parametrize("has_areas", [True, False])
@pytest.mark.parametrize("as_relation", [False, True])
def test_a_polygon_around_the_whole_area_is_not_lost(serve, as_relation, has_areas):
    osm = OsmFile()
    if as_relation:
        osm.multipolygon([osm.way(square(0, 0, 5000))], landuse="forest")
    else:
        osm.way(square(0, 0, 5000), landuse="forest")
    serve(elements_of_xml(osm.text())).has_areas = has_areas
    assert column(run("extractfeatures", PLACE)["OUTPUT"], "area_m2") == [pytest.approx(np.pi * 600**2, rel=0.001)]


@pytest.mark.slow
def test_a_circle_across_longitude_180_asks_for_both_sides(serve):
    osm = OsmFile(Position(lat=-16.8, lon=179.999))
    osm.way(square(-300, 0, 50), landuse="forest")
    osm.way(square(400, 0, 50), landuse="meadow")
    serve(elements_of_xml(osm.text()))
    assert column(run("extractfeatures", PLACE | {"IPP": None, "IPP_TEXT": "-16.8, 179.999"})["OUTPUT"], "class") == [
        "woodland",
        "field",
    ]


@pytest.mark.slow
def test_an_empty_area_gives_a_distance_only_map_and_a_warning(serve):
    serve([])
    feedback = QgsProcessingFeedback()
    assert run("buildscenario", ONLY_OSM, feedback)["MAP_PROBABILITY"] == pytest.approx(0.219, abs=0.005)
    assert "only the distance from the IPP" in feedback.textLog()


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (["remark"], "it is partial, and the server remarked “runtime error: Query timed out"),
        ([429] * 3, "HTTP 429 .* last of 3 tries"),
        ([504] * 3, "HTTP 504 .* last of 3 tries"),
        ([400], "HTTP 400: “Sorry”"),
        (["cut"] * 3, "connection to 127.0.0.1 dropped.* last of 3 tries"),
        (["cut without length"], "does not end with </osm>"),
        ([b"<html>Log in to the hotel's network</html>"], "not OpenStreetMap data"),
        (["silence"], "did not answer for 1 s"),
    ],
)
def test_a_failed_download_is_no_map_and_is_not_cached(server, tmp_path, monkeypatch, script, message):
    monkeypatch.setenv("QSARENV_OVERPASS_TIMEOUT_S", "1" if script == ["silence"] else "60")
    server.script = list(script)
    with pytest.raises(QgsProcessingException, match=f"{message}.* No map was made"):
        run("buildscenario", ONLY_OSM | outputs_in(tmp_path / "out", "buildscenario"))
    assert len(server.requests) == len(script)
    assert not cached(tmp_path)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("reply", "tries", "message"),
    [
        ((200, error_page("idx::duplicate_query")), 1, "“runtime error: idx::duplicate_query”.* up to 180 s.* Wait"),
        ((504, error_page(TURNED_OFF)), 1, "HTTP 504: “runtime error: The dispatcher .* off”.* is not running"),
        ((429, error_page("idx::rate_limited")), 3, "HTTP 429: “runtime error: idx::rate_limited”.* Wait a few"),
        ((429, b"Slow down"), 3, "HTTP 429 .*“Slow down”.* Wait a few minutes"),
        ((504, error_page("No slot")), 3, "HTTP 504 .*“runtime error: No slot”.* smaller size"),
        ((200, error_page("The server is probably too busy")), 3, "“runtime error: The server is .* smaller size"),
        ((200, b"<style>p {}</style><p>Bed &amp; board: log in</p>"), 1, "“Bed & board: log in”.* needs a log-in"),
        ((403, "<a title='a > b'>Accès</a><!-- <p>x --> refusé".encode("cp1252")), 1, "HTTP 403: “Accès refusé”"),
        ((404, b"<h1>Not Found</h1>"), 1, "HTTP 404: “Not Found”.* Check the server's address"),
    ],
)
def test_a_failure_quotes_the_server_and_gives_advice_that_fits(server, reply, tries, message):
    server.script = [reply] * 3
    with pytest.raises(QgsProcessingException, match=message) as raised:
        run("extractfeatures", PLACE)
    assert ("smaller size" in str(raised.value)) == ("smaller size" in message)
    assert len(server.requests) == tries


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "message"), [("remark", "it is partial"), (error_page("duplicate_query"), "Wait")])
def test_the_first_reply_is_kept_when_the_second_query_fails(server, tmp_path, fault, message):
    server.script = [None, fault]
    with pytest.raises(QgsProcessingException, match=message):
        run("buildscenario", ONLY_OSM | outputs_in(tmp_path / "out", "buildscenario"))
    assert not (tmp_path / "out").exists()
    assert len(cached(tmp_path)) == 1
    assert run("extractfeatures", PLACE)["FEATURE_COUNT"] == 2
    assert ["is_in" in request["query"] for request in server.requests] == [False, True, True]


def test_a_reply_that_is_damaged_in_the_middle_is_not_kept(server, tmp_path):
    server.script = [b'<osm version="0.6"><node id="1" lat="47.11" lon="9.58"><way></osm>']
    with pytest.raises(QgsProcessingException, match="damaged"):
        run("extractfeatures", PLACE)
    assert not cached(tmp_path)


@pytest.mark.slow
def test_a_server_without_areas_is_asked_without_them_and_the_cache_serves_offline(server):
    server.has_areas = False
    feedback = QgsProcessingFeedback()
    assert run("extractfeatures", PLACE, feedback)["FEATURE_COUNT"] == 2
    assert TURNED_OFF.rstrip(".") in feedback.textLog()
    assert ["is_in" in request["query"] for request in server.requests] == [False, True, False]
    server.close()
    assert run("extractfeatures", PLACE)["FEATURE_COUNT"] == 2


@pytest.mark.slow
def test_a_download_does_without_mkdtemp(server, monkeypatch):
    monkeypatch.setattr("tempfile.mkdtemp", lambda *_, **__: pytest.fail("mkdtemp makes a private folder on Windows"))
    assert run("extractfeatures", PLACE)["FEATURE_COUNT"] == 2


def test_a_server_that_hangs_up_or_is_not_there_is_an_error(server):
    server.script = ["hang up"] * 30
    with pytest.raises(QgsProcessingException, match="dropped"):
        run("extractfeatures", PLACE)
    server.close()
    with pytest.raises(QgsProcessingException, match=r"Cannot reach 127\.0\.0\.1: .*refused.* Check the connection"):
        run("extractfeatures", PLACE)


def test_the_real_time_out_reply_is_refused(server, shared_data):
    server.script = [(shared_data / "overpass" / "remark-timeout.json").read_bytes()]
    with pytest.raises(QgsProcessingException, match="partial"):
        run("extractfeatures", PLACE)


@pytest.mark.slow
def test_a_busy_server_is_tried_again(server):
    server.script = [429, 504]
    assert run("extractfeatures", PLACE)["FEATURE_COUNT"] == 2


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["silence", 429])
def test_waiting_can_be_cancelled(server, monkeypatch, tmp_path, fault):
    monkeypatch.setenv("QSARENV_OVERPASS_PAUSE_S", "600")
    server.script = [fault]
    feedback = QgsProcessingFeedback()
    threading.Timer(1, feedback.cancel).start()
    assert not run("extractfeatures", PLACE, feedback)
    assert not cached(tmp_path)


@pytest.mark.slow
def test_the_server_is_a_setting_and_a_parameter(server, serve):
    other = serve([])
    QgsSettings().setValue("Processing/Configuration/SARENV_OVERPASS_URL", server.url)
    try:
        assert run("extractfeatures", PLACE)["FEATURE_COUNT"] == 2
        assert run("extractfeatures", PLACE | {"OVERPASS_URL": f"{other.url}/interpreter"})["FEATURE_COUNT"] == 0
    finally:
        QgsSettings().remove("Processing/Configuration/SARENV_OVERPASS_URL")


@pytest.mark.slow
def test_the_command_line_needs_osmnx_and_puts_back_what_that_changes(server, route, tmp_path, capsys):
    build = [
        "build",
        "--ipp",
        "47.11,9.58",
        "--terrain",
        "flat",
        "--climate",
        "dry",
        *("--elevation", "none", "--canopy", "none"),
        "--size",
        "small",
        "--out",
        str(tmp_path / "a"),
    ]
    if route == "qgis":
        assert main(build) == 1
        assert "pip install osmnx" in capsys.readouterr().err
        return
    osmnx = importlib.import_module("osmnx")
    before = dict(vars(osmnx.settings)), socket.getaddrinfo
    server.script = [400]
    assert [main(build), main(build)] == [1, 0]
    assert (dict(vars(osmnx.settings)), socket.getaddrinfo) == before

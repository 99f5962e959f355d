"""The dock and the real dialog build the maps that the other front ends do, and refuse the same."""

import os
import sys
from urllib.parse import urlsplit

import pytest
from qgis.core import QgsSettings
from qgis.PyQt.QtWidgets import QTextEdit

from qsarenv.core import load_scenario
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.labels import size_label, subject_label
from support.call_out import shows_the_case
from support.map_cases import CASES, IPP, as_parameters, ground_for
from support.window import Window, answering, wait_until

every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
LABELS = {"subject": subject_label, "size": size_label, "terrain": str.title, "climate": str.title}


def fill_in(window, options):
    window.type_in("ipp", IPP)
    for key, value in options.items():
        if key == "osm":
            window.type_in("osm_file", value)
        elif key in LABELS:
            window.pick(key, LABELS[key](value))
        elif value in ("download", "none"):
            window.pick(key, window[key].itemText(window[key].findData(value)))
        else:
            with answering(value):
                window.pick(key, "From a file…")


@every_case
def test_the_dock(case, tmp_path):
    with ground_for(case, tmp_path) as ground:
        window = Window()
        fill_in(window, ground.options(case))
        window.press("build")
        wait_until(lambda: window.incident.scenario is not None or "Error" in window.notices())
        if case.refusal:
            assert case.refusal in window.notices()
        else:
            assert window.incident.scenario is not None, window.notices()
            ground.check(case, window.incident.scenario)


@every_case
def test_the_dialog(case, tmp_path):
    from processing import createAlgorithmDialog

    with ground_for(case, tmp_path) as ground:
        typed = as_parameters(ground.options(case)) | {"MAP": str(tmp_path / "map.tif")}
        dialog = createAlgorithmDialog("sarenv:buildscenario", typed)
        ended = []
        dialog.algorithmFinished.connect(lambda succeeded, _: ended.append(succeeded))
        dialog.runButton().click()
        wait_until(lambda: ended)
        assert ended == [not case.refusal]
        if case.refusal:
            assert case.refusal in dialog.findChild(QTextEdit, "txtLog").toPlainText()
            dialog.close()
        else:
            ground.check(case, load_scenario(tmp_path / "map.tif", feedback=SILENT))


def test_the_page_shows_what_will_be_downloaded(tmp_path):
    window = Window()
    assert [window[key].currentData() for key in ("elevation", "canopy")] == ["download", "download"]
    window.type_in("osm_file", str(tmp_path / "any.osm"))
    assert [window[key].currentData() for key in ("elevation", "canopy")] == ["none", "none"]
    assert window["elevation"].isVisible()
    assert window["canopy"].isVisible()


def test_another_elevation_gives_its_own_terrain(tmp_path):
    with ground_for(CASES["a plain"], tmp_path) as ground:
        window = Window()
        for name in ("a plain", "hills"):
            fill_in(window, ground.options(CASES[name]))
            window.press("build")
            shows_the_case(window)
            assert window.incident.scenario.profile.name == CASES[name].gives[0]


def test_the_sample_has_its_elevation_which_a_call_out_elsewhere_does_not_inherit(tmp_path):
    with ground_for(CASES["a download"], tmp_path) as ground:
        window = Window()
        window.press("sample")
        shows_the_case(window)
        assert "Terrain: mountainous, because" in window["ground"].text()
        assert window.incident.scenario.landscape.terrain.origin.source == "steg-elevation.tif"
        assert not ground.tiles.requests

        window.type_in("ipp", "47.5, 9.8")
        window.press("build")
        shows_the_case(window)
        assert window.incident.scenario.landscape.terrain.origin.source == "Copernicus GLO-30"


def test_without_osmnx_a_download_takes_the_server_of_the_options_and_the_proxy_of_qgis(tmp_path, monkeypatch):
    """The stand-in is its own proxy, and so is asked for a whole address. That of the environment is not served."""
    case, unserved = CASES["a download without the ground"], os.environ["QSARENV_OVERPASS_URL"]
    monkeypatch.setitem(sys.modules, "osmnx", None)
    with ground_for(case, tmp_path) as ground:
        os.environ["QSARENV_OVERPASS_URL"] = unserved
        settings = {
            "Processing/Configuration/SARENV_OVERPASS_URL": ground.overpass.url,
            "proxy/proxyEnabled": True,
            "proxy/proxyType": "HttpProxy",
            "proxy/proxyHost": "127.0.0.1",
            "proxy/proxyPort": str(urlsplit(ground.overpass.url).port),
        }
        try:
            for key, value in settings.items():
                QgsSettings().setValue(key, value)
            window = Window()
            fill_in(window, ground.options(case))
            window.press("build")
            shows_the_case(window)
        finally:
            for key in settings:
                QgsSettings().remove(key)
        assert {request["path"] for request in ground.overpass.requests} == {f"{ground.overpass.url}/interpreter"}

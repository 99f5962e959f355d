"""Build in the dock, with the ground's elevation."""

import numpy as np
import pytest
from qgis.core import QgsProject, QgsRasterLayer

from qsarenv.core.values import sample
from support.maps import X, Y
from support.rasters import write_raster
from support.tile_server import Tiles
from support.window import Window, wait_until

PLACES = np.array([[X - 500, Y], [X + 500, Y]])


@pytest.fixture
def builder():
    """An empty project, with all but the elevation filled in."""
    window = Window()
    window.type_in("ipp", "47.11, 9.58")
    window.pick("climate", "Temperate")
    window.pick("terrain", "Flat")
    window.pick("size", "25% of past finds")
    window.type_in("osm_file", str(sample.OSM_FILE))
    return window


@pytest.fixture
def tiles(tmp_path, monkeypatch):
    server = Tiles(tmp_path / "served")
    monkeypatch.setenv("QSARENV_ELEVATION_URL", server.url)
    monkeypatch.setenv("QSARENV_CACHE", str(tmp_path / "cache"))
    yield server
    server.stop()


def built_heights(window):
    window.press("build")
    wait_until(lambda: window.incident.setup is not None or "Error" in window.notices())
    assert "Elevation: " in window["ground"].text(), window.notices()
    return window.incident.setup.scenario.landscape.terrain.heights_at(PLACES)


@pytest.mark.parametrize(("unit", "in_file", "unit_m"), [("As its file says", "m", 1), ("Feet", "", 0.3048)])
def test_build_takes_the_elevation_from_a_layer(builder, tmp_path, unit, in_file, unit_m):
    east_m = np.tile(np.arange(400) * 30.0 - 5985, (400, 1))
    heights = (1500 + east_m / 10) / unit_m
    file = write_raster(tmp_path / "dem.tif", heights, geotransform=(X - 6000, 30, 0, Y + 6000, 0, -30), unit=in_file)
    QgsProject.instance().addMapLayer(QgsRasterLayer(str(file), "dem"))
    builder.pick("elevation", "dem")
    builder.pick("elevation_unit", unit)
    assert built_heights(builder) == pytest.approx([1450, 1550], abs=0.1)
    assert "dem.tif" in builder["ground"].text()


def test_build_downloads_the_elevation(builder, tiles):
    tiles.add(47, 9, lambda lon, lat: 1500 + 10_000 * (lon - 9.58))
    builder.pick("elevation", "Download")
    rise_m = 10_000 * 500 / (111_320 * np.cos(np.radians(47.11)))
    assert built_heights(builder) == pytest.approx([1500 - rise_m, 1500 + rise_m], abs=1)
    assert "Copernicus" in builder["ground"].text()


def test_a_failed_download_is_shown_and_adds_no_map(builder, tiles):
    tiles.fault = lambda number, handler: handler.answer(500, b"")
    builder.pick("elevation", "Download")
    builder.press("build")
    builder.settle()
    assert builder.notices().startswith("Error")
    assert "elevation" in builder.notices()
    assert not QgsProject.instance().count()


def test_build_makes_the_empirical_map_of_the_subject_and_a_click_says_why(builder):
    builder.pick("subject", "Person with dementia")
    builder.press("build")
    wait_until(lambda: builder.incident.setup is not None and not builder.canvas.isDrawing())
    scenario = builder.incident.setup.scenario
    assert (scenario.origin.model, scenario.profile.name) == ("empirical", "dementia")
    builder.press("why")
    builder.click(0, 300)
    wait_until(builder["why_answer"].text)
    assert builder["why_answer"].isVisible()
    assert "0.30 km from the IPP, for the profile dementia" in builder["why_answer"].text()
    assert " m away" in builder["why_answer"].text()

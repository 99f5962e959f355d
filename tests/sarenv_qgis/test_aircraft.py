"""The dock with an aircraft, over a slope with a void."""

import re
from zipfile import ZipFile

import numpy as np
import processing
import pytest
from qgis.core import QgsLayoutExporter, QgsProcessingException, QgsProject, QgsRasterLayer
from qgis.utils import iface

from qsarenv.core.values.file_references import place_of
from support.algorithms import column
from support.rasters import write_raster
from support.window import RIGHT, sheets, wait_until


def has_terrain(window):
    return window.incident.setup is not None and window.incident.setup.scenario.landscape.terrain is not None


@pytest.fixture
def flying(window, tmp_path):
    """Two M3T with 6 minutes of a hover at sea level to spend. The void is 600 m south of the IPP."""
    east_m, north_m = np.meshgrid(np.arange(-250, 251) * 30.0, np.arange(250, -251, -1) * 30.0)
    heights_m = 1500 + 0.1 * east_m + 60 * np.sin(north_m / 300)
    heights_m[np.hypot(east_m, north_m + 600) < 200] = -9999
    QgsProject.instance().addMapLayer(
        QgsRasterLayer(str(write_raster(tmp_path / "dem.tif", heights_m, nodata=-9999)), "dem")
    )
    window.incident.change(aircraft="M3T", battery_min=7.5)
    window.pick("elevation", "dem")
    window.press("build")
    wait_until(lambda: has_terrain(window), 20)
    return window


def test_the_figures_the_bar_and_the_red_part_keep_the_clock_of_scorepaths(flying):
    flying.incident.change(battery_min=8.5)
    flying.scored()
    flying.draw((300, 400), (-500, 200))
    flying.click(0, 0, RIGHT)
    flying.draw((-300, 500))
    flying.move(700, 300)
    promised = flying.panel.drawing.preview.figures
    spending = flying.panel.drawing.preview.spending
    flying.click(700, 300)
    scores = processing.run(
        "sarenv:scorepaths", {"MAP": flying.incident.layer("map"), "PATHS": flying.incident.layer("paths")}
    )
    assert promised.duration_min == pytest.approx(scores["DURATION_MIN"])
    assert promised.discounted_probability == pytest.approx(scores["DISCOUNTED_PROBABILITY"], rel=0.003)
    assert spending.used == pytest.approx(scores["DURATION_MIN"] - 1)  # the second drone waits a minute
    left = flying.incident.chosen().plan.flights[1].battery_left
    assert spending.left / spending.used == pytest.approx((left - 0.2) / (1 - left), abs=0.01)  # down to the reserve
    assert 1.08 < 0.8 * 8.5 / (spending.used + spending.left) < 1.2  # thin air takes 8% more, and climbs add to it
    assert f"lands with {left:.0%}" in flying["budget"].text()
    assert "could collide" in flying["hint"].text()
    assert flying.panel.leaderboard.display.conflicts.band.asGeometry().length() > 30

    flying.move(-900, 700)
    red_m = flying.panel.drawing.tool.marks.excess.asGeometry().length()
    assert "over the budget" in flying["budget"].text()
    flying.click(-900, 700)
    assert 0 < red_m == pytest.approx(flying.panel.leaderboard.display.marks.excess.asGeometry().length(), abs=30)


def test_a_plan_of_the_dock_is_exported_for_its_aircraft_over_its_ground(flying, tmp_path):
    flying.draw((1000, 0))
    flying.scored()
    parameters = {"PATHS": flying.incident.layer("paths"), "FORMAT": "wpml", "OUTPUT": str(tmp_path)}
    processing.run("sarenv:exportmission", parameters)
    waylines = ZipFile(tmp_path / "drone-1-sortie-1.kmz").read("wpmz/waylines.wpml").decode()
    assert "<wpml:payloadEnumValue>67<" in waylines  # the M3T's camera
    heights_m = [float(text) for text in re.findall("executeHeight>([0-9.]+)<", waylines)]
    assert heights_m[-1] == pytest.approx(80 + 100, abs=4)
    with pytest.raises(QgsProcessingException, match="outlasts its battery"):
        processing.run("sarenv:exportmission", parameters | {"SPEED_MPS": 4})


def test_a_leg_over_a_void_is_explained_and_refused(flying):
    flying.draw((100, -100))
    flying.move(0, -600)
    assert "void" in flying["hint"].text()
    flying.click(0, -600)
    assert len(next(flying.incident.layer("paths").getFeatures()).geometry().asPolyline()) == 2


@pytest.mark.planners("square")
def test_the_layer_follows_the_aircraft_and_the_elevation_outlives_the_project(flying, tmp_path):
    def recorded():
        flying.scored()
        return [
            column(flying.incident.layer("paths"), name)[0] or None for name in ("aircraft", "climb_mps", "budget_min")
        ]

    flying.draw((300, 400))
    assert recorded() == ["M3T", 6, pytest.approx(6)]
    (tmp_path / "ours.csv").write_text("name,battery_min,climb_mps,descent_mps\nQuad,5,4,3\n")
    flying.incident.change(aircraft=f"{tmp_path / 'ours.csv'}|Quad", battery_min=None)
    assert recorded() == ["Quad", 4, pytest.approx(4)]
    wait_until(lambda: "square" in flying.incident.plans)
    assert [drone.aircraft for drone in flying.incident.plans["square"].plan.drones] == ["Quad"] * 2
    flying.incident.change(aircraft="ideal")
    assert recorded() == ["ideal", None, pytest.approx(5000 / 10 / 60)]
    assert QgsProject.instance().write(str(tmp_path / "search.qgz"))
    iface.newProject(False)
    assert iface.addProject(str(tmp_path / "search.qgz"))
    flying.scored()
    assert has_terrain(flying)
    assert "search_qsarenv" in place_of(column(flying.incident.layer("paths"), "elevation_file")[0])


def test_the_sheets_tell_each_pilot_what_to_set(flying, tmp_path):
    flying.draw((300, 400), (-500, 200))
    flying.click(0, 0, RIGHT)
    flying.draw((-300, 500), (700, 300))
    layout = sheets(flying)
    first, second = (
        [cell.content() for cell in row] for row in layout.itemById("sorties").multiFrame().tableContents()
    )
    assert first[:2] + second[:2] == ["1 M3T", "1", "2 M3T", "1"]
    assert (first[2][:6], second[2][:6]) == ("12:00–", "12:01–")
    # At 1,600 m a hover takes 8% more, and the climbs add a little.
    assert 100 - int(first[4][:-1]) == pytest.approx(100 * 1.08 * float(first[3]) / 7.5, abs=4)
    assert f"Battery left at landing: {first[4]}; the reserve is 20%" in layout.itemById("flight 1").text()
    assert {layout.itemById(name).text().splitlines()[0] for name in ("day", "day 1", "day 2")} == {"For still air"}
    assert layout.itemById("wind arrow") is None
    assert abs(int(first[6][:-2]) - int(second[6][:-2])) >= 10
    assert "1 + 2 could collide" in layout.itemById("cautions").text()
    assert "never flown" in layout.itemById("basis").text()
    assert "by the elevation alone" in layout.itemById("basis").text()
    QgsLayoutExporter(layout).exportToPdf(str(tmp_path / "sheet.pdf"), QgsLayoutExporter.PdfExportSettings())
    assert (tmp_path / "sheet.pdf").read_bytes().startswith(b"%PDF")

"""The drawing tool and the live figures."""

import json

import processing
import pytest
from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsProject
from qgis.gui import QgsMapToolPan
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.utils import iface

from support.algorithms import memory_layer
from support.maps import CRS, X, Y
from support.window import LEFT, NONE, PIZZA, RIGHT, wait_until

FIGURES = ("probability", "discounted_probability", "length_km", "duration_min")


def shown(window):
    return [getattr(window.panel.drawing.preview.figures, name) for name in FIGURES]


def by_the_algorithm(window):
    layers = {"MAP": window.incident.layer("map"), "PATHS": window.incident.layer("paths")}
    results = processing.run("sarenv:scorepaths", layers | {"AIRCRAFT": window.incident.state.aircraft})
    return pytest.approx([results[name.upper()] for name in FIGURES], rel=1e-6)


def lines(window):
    return [
        [(v.x() - X, v.y() - Y) for v in f.geometry().vertices()]
        for f in sorted(window.incident.layer("paths").getFeatures(), key=lambda f: f["drone"])
    ]


def move_until_indexed(window, layer, place):
    """QGIS indexes a layer in the background when the pointer first needs it, and finds no vertex until then."""

    def is_indexed():
        window.move(*place)
        locator = window.canvas.snappingUtils().locatorForLayer(layer)
        return not locator.isIndexing() and locator.hasIndex()

    wait_until(is_indexed)


@pytest.mark.parametrize("crs", [CRS, "EPSG:3857", "EPSG:4326"])
def test_the_figures_under_the_pointer_are_those_of_scorepaths_after_the_click(window, crs):
    QgsProject.instance().setCrs(QgsCoordinateReferenceSystem(crs))
    window.draw((300, 400), (-500, 200))
    window.click(0, 0, RIGHT)
    window.draw((-300, 500))
    before = shown(window)
    window.move(400, -300)
    promised = shown(window)
    assert promised[0] > before[0]
    assert window["found"].text() == f"{promised[0]:.2%}"
    assert window.panel.drawing.tool.marks.swath.asGeometry().area() > 0
    window.click(400, -300)
    assert promised == by_the_algorithm(window)
    assert shown(window) == by_the_algorithm(window)
    drawn = [value for line in lines(window) for point in line for value in point]
    assert drawn == pytest.approx([0, 0, 300, 400, -500, 200, 0, 0, -300, 500, 400, -300], abs=8)


def test_keys_take_back_undo_and_change_the_drone(window):
    window.draw((300, 400), (-500, 200), (0, -400))
    window.key(Qt.Key.Key_Backspace)
    assert [len(line) for line in lines(window)] == [3]
    window.key(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert [len(line) for line in lines(window)] == [4]
    window.key(Qt.Key.Key_2)
    window.click(100, 100)
    assert [len(line) for line in lines(window)] == [4, 2]
    window.press("undo")
    window.key(Qt.Key.Key_1)
    window.press("clear")
    window.key(Qt.Key.Key_Escape)
    assert lines(window) == []
    assert window["found"].text() == "0.00%"
    assert not window["draw"].isChecked()


def test_a_point_is_moved_with_two_clicks(window):
    window.press("move")
    assert "Copy to edit" in window.notices()
    window.draw((300, 400), (-500, 200))
    window.press("move")
    move_until_indexed(window, window.incident.layer("paths"), (300, 400))
    for place in ((300, 400), (600, 100)):
        window.move(*place)
        QTest.mouseClick(window.canvas.viewport(), LEFT, NONE, window.pixel(*place))
    window.scored()
    assert lines(window)[0][1] == pytest.approx((600, 100), abs=8)
    assert shown(window) == by_the_algorithm(window)


def test_the_part_over_the_budget_is_marked(window):
    window.type_in("budget_km", "1")
    window.scored()
    window.draw((600, 0))
    window.move(600, 700)
    assert window.panel.drawing.tool.marks.excess.asGeometry().length() == pytest.approx(300, abs=10)
    assert "over the budget" in window["budget"].text()
    window.click(600, 700)
    assert window.panel.leaderboard.display.marks.excess.asGeometry().length() == pytest.approx(300, abs=10)
    assert "⚠ My paths" in window.rows()


def test_clicks_snap_to_the_launch_point_and_by_the_project(window):
    point = QgsProject.instance().addMapLayer(memory_layer(f"Point?crs={CRS}", f"Point ({X + 500} {Y + 500})"))
    snapping = QgsProject.instance().snappingConfig()
    snapping.setEnabled(True)
    snapping.setMode(Qgis.SnappingMode.AllLayers)
    snapping.setTypeFlag(Qgis.SnappingType.Vertex)
    QgsProject.instance().setSnappingConfig(snapping)
    for name in ("Features", "IPP"):
        QgsProject.instance().removeMapLayer(QgsProject.instance().mapLayersByName(name)[0])
    window.press("draw")
    move_until_indexed(window, point, (515, 490))
    window.draw((515, 490), (15, -15))
    assert [value for point in lines(window)[0] for value in point] == pytest.approx([0, 0, 500, 500, 0, 0], abs=1e-6)


def test_any_line_layer_is_scored_and_can_be_drawn_in(window):
    layer = memory_layer(
        "MultiLineStringZ?crs=EPSG:4326", "MultiLineStringZ ((9.58 47.11 5, 9.575 47.113 5))", name="<b>theirs"
    )
    QgsProject.instance().addMapLayer(layer)
    window.pick("paths", "<b>theirs")
    window.scored()
    assert shown(window) == by_the_algorithm(window)
    window.draw((400, 600))
    assert [feature.geometry().constGet().nCoordinates() for feature in layer.getFeatures()] == [3]
    assert shown(window) == by_the_algorithm(window)
    assert "<b>theirs" in window.rows()


def test_with_a_return_the_budget_counts_the_way_home(window):
    window.incident.change(budget_km=1.0, return_to_launch=True)
    window.scored()
    window.zoom_in(800)  # where a click is off by less than 2 m
    window.draw((0, 700))
    assert "0.40 km over" in window["budget"].text()
    assert window.panel.leaderboard.display.marks.excess.asGeometry().length() == pytest.approx(200, abs=5)


@pytest.mark.planners("pizza")
def test_the_docks_mission_reaches_the_exported_files(window, tmp_path):
    def exported(name):
        (layer,) = QgsProject.instance().mapLayersByName(name)
        folder = tmp_path / name.replace(":", "")
        parameters = {"PATHS": layer, "FORMAT": "plan", "LEVEL_GROUND": True, "OUTPUT": str(folder)}
        processing.run("sarenv:exportmission", parameters)
        mission = json.loads((folder / "drone-1-sortie-1.plan").read_text())["mission"]
        return mission["items"][0]["params"][6], mission["cruiseSpeed"]

    window.draw((300, 400))
    window.press("new")
    window.type_in("altitude_m", "60")
    window.type_in("speed_mps", "8")
    wait_until(lambda: window.incident.setup is not None and PIZZA in window.rows())
    window.draw((-300, 400))
    assert shown(window) == by_the_algorithm(window)
    window.click_row(PIZZA)
    assert exported(f"Plan: {PIZZA}") == (60, 8)
    window.press("copy")
    assert exported("My paths") == exported("My paths 2") == exported(f"{PIZZA} (copy)") == (60, 8)

    window.type_in("altitude_m", "45")
    window.scored()
    assert exported("My paths") == exported(f"{PIZZA} (copy)") == (45, 8)


def test_a_layer_is_flown_at_the_height_and_pod_that_it_records(window):
    definition = f"LineString?crs={CRS}&field=altitude_m:double&field=pod:double"
    QgsProject.instance().addMapLayer(memory_layer(definition, (f"LineString ({X} {Y}, {X + 400} {Y})", 40.0, 0.5)))
    window.pick("paths", "drawn")
    window.scored()
    window.press("draw")
    window.move(100, 10)
    promised = shown(window)
    window.click(100, 10)
    assert promised == pytest.approx(shown(window), rel=0.005)
    assert shown(window) == by_the_algorithm(window)
    assert "flies at 40 m, not 80" in window["hint"].text()


@pytest.mark.parametrize("end", ["escape", "right click", "button", "new project", "launch point"])
def test_a_tool_that_is_done_gives_way_to_panning(window, end):
    """With no tool on the canvas, QGIS 3.40 crashes when a vector layer is chosen."""
    window.incident.change(drones=1)
    window.scored()
    window.draw((300, 400))
    if end == "escape":
        window.key(Qt.Key.Key_Escape)
    elif end == "right click":
        window.click(0, 0, RIGHT)
    elif end == "button":
        window.press("draw")
    elif end == "new project":
        QgsProject.instance().clear()
    else:
        window.press("click_launch")
        window.click(100, 100)
    assert isinstance(window.canvas.mapTool(), QgsMapToolPan)
    assert iface.actionPan().isChecked()
    assert not window["draw"].isChecked()
    assert iface.setActiveLayer(QgsProject.instance().addMapLayer(memory_layer(f"Point?crs={CRS}")))

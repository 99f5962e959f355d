"""The page Team, and where its values go."""

import gc

import pytest
from qgis.core import QgsCoordinateReferenceSystem, QgsProject
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QPushButton
from qgis.utils import iface

from support import call_out
from support.algorithms import column, memory_layer
from support.maps import CRS, X, Y
from support.tile_server import Tiles
from support.window import LEFT, RIGHT, Window, answering, dialog_values, layers_on_show, named, wait_until


def set_up_a_mixed_team(window):
    window.pick("aircraft", "DJI Mavic 3T")
    window.pick("camera", "Mavic 3T thermal")
    window.type_in("battery_min", "5")
    window.tick("alike")
    window.click_tab("which_drone", 1)
    window.pick("aircraft", "DJI Matrice 30T")
    window.pick("camera", "Matrice 30T wide")
    window.type_in("battery_min", "7.5")


def draw_zone(window, corners):
    window.press("draw_zone")
    for corner in corners:
        window.click(*corner)
    window.click(*corners[0], RIGHT)


@pytest.mark.planners("optimised")
def test_each_drone_has_its_own_aircraft_camera_battery_and_launch_point(window, tmp_path):
    set_up_a_mixed_team(window)
    window.press("click_launch")
    window.click(500, 300)
    call_out.choose_the_optimised_plan(window)
    plan = named("Plan: Optimised")
    assert column(plan, "aircraft") == ["M3T", "M30T"]
    assert column(plan, "camera") == ["M3T-thermal", "M30T-wide"]
    assert column(plan, "budget_min") == pytest.approx([4, 6])
    starts = [feature.geometry().vertexAt(0) for feature in plan.getFeatures()]
    assert [value for start in starts for value in (start.x() - X, start.y() - Y)] == pytest.approx(
        [0, 0, 500, 300], abs=8
    )

    window.key(Qt.Key.Key_Escape)
    window.draw()
    window.key(Qt.Key.Key_2)
    window.click(700, 600)
    assert column(named("My paths"), "aircraft") == ["M30T"]
    assert window.panel.drawing.preview.figures.length_km == pytest.approx(0.36, abs=0.02)
    spending = window.panel.drawing.preview.spending
    spent_min = spending.used + 80 * (0.08 - 0.03) / 60  # with the cost of 80 m up and down
    assert spending.used + spending.left == pytest.approx(6 * spending.used / spent_min, rel=0.01)

    window.click_row("Optimised")
    window.type_in("missions_folder", str(tmp_path))
    window.tick("level_ground")
    assert sorted(file.name for file in call_out.fly(window).iterdir() if file.suffix in (".kmz", ".pdf")) == [
        "drone-1-sortie-1.kmz",
        "drone-2-sortie-1.kmz",
        "tasking.pdf",
    ]
    assert "Optimised (tasked)" in layers_on_show()
    assert call_out.fly(window).name == "period-1-version-2"


def test_a_saved_team_serves_the_next_call_out_without_its_launch_point(window):
    set_up_a_mixed_team(window)
    window.type_in("launch", "47.112, 9.575")
    window.type_in("altitude_m", "60")
    rows = window.incident.state.rows
    with answering(name="Valley <1>"):
        window.press("save_team")
    QgsProject.instance().clear()
    window.pick("team", "Valley <1>")
    assert window.incident.state.rows == [rows[0], {key: cell for key, cell in rows[1].items() if key != "launch"}]
    window.click_tab("which_drone", 1)
    assert window["altitude_m"].value() == 60
    window.press("forget_team")
    assert window["team"].findData("Valley <1>") == -1


def test_a_leg_into_a_zone_s_margin_is_marked_and_not_exported(window, tmp_path):
    draw_zone(window, [(200, 200), (500, 200), (500, 500), (200, 500)])
    window.type_in("no_fly_margin_m", "50")
    window.scored()
    window.draw((0, 170))
    band = window.panel.leaderboard.display.in_zones.band
    assert band.asGeometry().isEmpty()
    window.move(600, 170)
    assert "no-fly zone or its margin" in window["hint"].text()
    window.click(600, 170)
    assert band.asGeometry().length() == pytest.approx(600, abs=10)
    window.type_in("missions_folder", str(tmp_path))
    window.incident.change(format="plan", level_ground=True)
    window.press("fly")
    wait_until(lambda: "Error" in window.notices() or window.panel.fly.folder is not None)
    assert "no-fly" in window.notices()
    assert not list(tmp_path.rglob("*.*"))
    window.press("undo_zone")
    window.scored()
    assert band.asGeometry().isEmpty()


@pytest.mark.planners("spiral")
def test_a_change_to_the_team_leaves_the_map_and_a_name_leaves_the_plans(window):
    wait_until(lambda: "Spiral" in window.rows())
    scenario, entry = window.incident.scenario, window.incident.plans["spiral"]
    window.type_in("name", "Steg 3")
    window.pick("recording", "Photos")
    assert window.incident.plans["spiral"] is entry
    window.type_in("drones", "3")
    window.scored()
    assert window.incident.scenario is scenario


def test_a_button_takes_a_number_that_is_half_typed(window):
    altitude = window.focus("altitude_m")
    altitude.selectAll()
    QTest.keyClicks(altitude, "55")
    window.press("draw_zone")
    assert window.incident.state.altitude_m == 55


def test_a_dialog_starts_with_the_dock_s_values(window):
    window.incident.change(drones=3, aircraft="M30T", altitude_m=60.0, launch="47.112, 9.575")
    draw_zone(window, [(200, 200), (500, 200), (500, 500)])
    window.draw((-300, 400))
    for page, title, expected in [
        ("Case", "Build scenario", {"IPP": "47.11, 9.58", "TERRAIN": "mountainous", "SIZE": "medium"}),
        ("Plan", "Plan paths", {"DRONES": 3, "AIRCRAFT": "M30T", "ALTITUDE_M": 60, "LAUNCH_TEXT": "47.112, 9.575"}),
        ("Fly", "Export mission", {"FORMAT": "wpml", "PATHS": "My paths", "NO_FLY": "No-fly zones"}),
    ]:
        assert dialog_values(window, page, title, expected) == expected


def test_a_project_in_degrees_is_offered_the_scenario_s_crs(steg):
    QgsProject.instance().addMapLayer(memory_layer("Point?crs=EPSG:4326", "Point (9.58 47.11)"))
    QgsProject.instance().setCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
    Window().open(steg)
    assert QgsProject.instance().crs().authid() == "EPSG:4326"
    gc.collect()
    QTest.mouseClick(iface.messageBar().findChild(QPushButton, "use_crs"), LEFT)
    assert QgsProject.instance().crs().authid() == CRS


def test_the_online_base_map_is_asked_for_only_after_a_click(steg, tmp_path, monkeypatch):
    server = Tiles(tmp_path)
    try:
        monkeypatch.setenv("QSARENV_BASE_MAP_URL", f"http://127.0.0.1:{server.server_port}/{{z}}/{{x}}/{{y}}.png")
        window = Window()
        window.open(steg)
        wait_until(lambda: "Roads, trails and streams" in layers_on_show())
        assert server.requests == []
        window.tick("online")
        wait_until(lambda: server.requests)
        assert layers_on_show()[-1].startswith("Online base map")
        window.tick("online")
        assert layers_on_show()[-3:] == ["Names of places", "Roads, trails and streams", "Land cover and buildings"]
    finally:
        server.stop()

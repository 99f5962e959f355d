"""A phone's ping, a clue's chance, an elevation without a unit or a CRS, and a launch point's height, in the dock."""

from pathlib import Path

from qgis.core import QgsCoordinateReferenceSystem, QgsProject, QgsRasterLayer

from support import call_out
from support.window import RIGHT, sheets, wait_until

AWKWARD = Path(__file__).parents[1] / "support" / "awkward"


def test_a_ping_keeps_its_radius_and_a_clue_has_one_chance(window):
    window.type_in("clue", "Lat 47.112 Lon 9.577 UNC 300 COF 90")
    window.type_in("clue", "47.108, 9.583")
    window.type_in("clue_chance_1", "90")
    call_out.shows_the_case(window)
    assert window.reveal("clue_note_1").text().startswith("Within 300 m. Counts as 64%")
    assert window.incident.scenario.hypotheses()["label"].tolist() == ["clue 1: 64%, within 300 m", "clue 2: 36%"]
    window.draw((100, 100))
    window.click(0, 0, RIGHT)
    window.scored()
    assert "within 300 m, chance 64%" in sheets(window).itemById("facts").text()


def test_a_grid_takes_its_layers_crs_and_the_launch_height_reaches_the_notes(window, tmp_path):
    grid = QgsRasterLayer(str(AWKWARD / "dem-no-crs.asc"), "grid")
    grid.setCrs(QgsCoordinateReferenceSystem("EPSG:2056"))
    QgsProject.instance().addMapLayer(grid)
    window.incident.change(aircraft="M3T", drones=1, missions_folder=str(tmp_path))
    window.pick("elevation", "grid")
    window.pick("elevation_unit", "Metres")
    window.press("build")
    wait_until(
        lambda: window.incident.setup is not None and window.incident.setup.scenario.landscape.terrain is not None, 30
    )
    window.draw((200, 100))
    window.click(0, 0, RIGHT)
    window.scored()
    window.type_in("launch_height_m", "1280")
    (notes,) = call_out.fly(window).glob("pilot-notes*")
    assert "1,280 m above sea level" in notes.read_text(encoding="utf-8")
    window.incident.restore()
    assert window.incident.state.launch_height_m == 1280
    window.incident.change(launch="47.1102, 9.58")
    assert window.incident.state.launch_height_m is None

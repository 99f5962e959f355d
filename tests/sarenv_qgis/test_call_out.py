"""From a phone call to mission files, and round again."""

import re
from zipfile import ZipFile

import geopandas as gpd
import numpy as np
import processing
import pytest
import shapely
from qgis.core import QgsProject
from qgis.PyQt.QtCore import Qt

from support import call_out
from support.call_out import CLUE, GEOD, LAUNCH, ZONE
from support.window import Window, layers_on_show, wait_until

IPP = (42.54, 1.60)


def metres_from_the_ipp(window, waypoints):
    scenario = window.incident.scenario
    points = gpd.GeoSeries.from_xy(*np.array(waypoints)[:, :2].T, crs=4326).to_crs(scenario.crs)
    return shapely.get_coordinates(points) - scenario.ipp_xy


def numbers(window):
    """All that the pages Plan and Results show of the search."""
    wait_until(lambda: "Optimised" in window.rows())
    call_out.debriefed(window)
    wait_until(lambda: not window.incident.background.is_busy("setup/reach"))
    gaps = [window["gaps"].topLevelItem(row) for row in range(window["gaps"].topLevelItemCount())]
    return {
        "map": window.incident.scenario.probability.tobytes(),
        "plans": [window.rows()[name].text(1) for name in ("Optimised", "My paths")],
        "so far": (window["pos_so_far"].text(), window["results_details"].text()),
        "gaps": [[gap.text(column) for column in range(4)] for gap in gaps],
    }


def check_the_case(window):
    case = window.incident.scenario.case
    assert window.incident.scenario.profile.name == "dementia"
    assert (case.hours_missing, case.direction_deg) == (3, pytest.approx(314, abs=2))
    (clue,) = case.hypotheses
    assert (clue.name, clue.is_clue) == ("jacket", True)
    assert GEOD.inv(IPP[1], IPP[0], clue.position.lon, clue.position.lat)[2] == pytest.approx(np.hypot(*CLUE), abs=15)


def edit_the_plan(window):
    """The first drone's last legs are taken back, until the straight way home fits the battery."""
    planned = window.rows()["Optimised"].text(3)
    window.press("copy")
    window.scored()
    window.draw()
    window.key(Qt.Key.Key_Backspace)
    window.key(Qt.Key.Key_Backspace)
    while "⚠" in window["hint"].text():
        window.key(Qt.Key.Key_Backspace)
    window.key(Qt.Key.Key_Escape)
    assert float(window.rows()["Optimised (copy)"].text(3)) < float(planned)


def check_the_files(window, folder):
    files = sorted(folder.glob("*.kmz"))
    overview, *sheets = call_out.sheets_in(folder)
    assert [file.name for file in files] == ["drone-1-sortie-1.kmz", "drone-2-sortie-1.kmz"]
    for words in ("Encamp 12", "Period 1", "Person with dementia", "Clue: jacket", "Earlier searches: none"):
        assert words in overview
    assert f"Chance of finding (POS): {window['found'].text()}" in overview
    for file, sheet in zip(files, sheets, strict=True):
        route = metres_from_the_ipp(window, call_out.waypoints_in(file))
        assert route[0] == pytest.approx(LAUNCH, abs=10)
        assert shapely.LineString(route).distance(shapely.Polygon(ZONE)) > 10  # 20 m, less a click's error
        assert file.name in sheet
        assert "MGRS: 31T" in sheet
        (return_m,) = re.findall(r"globalRTHHeight>([0-9.]+)<", ZipFile(file).read("wpmz/waylines.wpml").decode())
        assert f"Set the return height to {float(return_m):.0f} m" in sheet
        assert ("comes home far above the ground" in sheet) == (float(return_m) > 120)
        assert "In sight of the launch point throughout" in sheet
        assert "On a lost link, the aircraft returns." in sheet
    return files


def pos_by_the_algorithms(window, logs):
    flown = processing.run("sarenv:importflights", {"FILES": list(map(str, logs)), "OUTPUT": "TEMPORARY_OUTPUT"})
    parameters = {"MAP": window.incident.layer("map"), "PATHS": flown["OUTPUT"], "CAMERA": "M3T-thermal"}
    parameters["PLAN"] = window.incident.layers("attempts")[-1]
    return processing.run("sarenv:updateprobability", parameters | {"OUTPUT": "TEMPORARY_OUTPUT"})["CUMULATIVE_POS"]


@pytest.mark.planners("optimised")
def test_a_call_out_over_andorra(shared_data, tmp_path):
    window = Window()
    data = (shared_data / "osm" / "andorra.osm.pbf", shared_data / "dem" / "N42E001.hgt.zip")
    call_out.take_the_call(window, "Encamp 12", IPP, *data)
    call_out.add_direction_and_clue(window)
    check_the_case(window)
    call_out.set_up_the_team(window)
    call_out.choose_the_optimised_plan(window)
    edit_the_plan(window)
    window.type_in("missions_folder", str(tmp_path / "missions"))
    first, second = check_the_files(window, call_out.fly(window))

    as_planned = float(window["found"].text().rstrip("%"))
    logs = [call_out.log_of(first, tmp_path / "one.csv"), call_out.log_of(second, tmp_path / "two.csv", share=0.6)]
    call_out.drop_logs(window, logs)
    so_far = window["pos_so_far"].text()
    assert float(so_far.rstrip("%")) == pytest.approx(100 * pos_by_the_algorithms(window, logs), abs=0.006)
    assert 0 < float(so_far.rstrip("%")) < as_planned

    call_out.start_next_period(window)
    window.draw((-500, 500), (-900, 300))
    window.key(Qt.Key.Key_Escape)
    before = numbers(window)
    assert before["so far"][0] == so_far
    shown = layers_on_show()
    assert len(shown) == len(set(shown))
    assert not {"Optimised (copy)", "Flown in period 1"} & set(shown)

    state = window.incident.state
    window.reopen(tmp_path / "incident" / "search.qgz")
    assert window.incident.state == state
    assert numbers(window) == before
    assert layers_on_show() == shown
    check_the_case(window)
    sources = [
        layer.source() for layer in QgsProject.instance().mapLayers().values() if layer.providerType() != "memory"
    ]
    assert [source for source in sources if "incident, moved" not in source] == []

    window.click_row("Optimised")
    folder = call_out.fly(window)
    overview, sheet, _ = call_out.sheets_in(folder)
    assert (folder / "period-2-drone-1-sortie-1.kmz").is_file()
    assert "period-2-drone-1-sortie-1.kmz" in sheet
    assert "Period 2" in overview
    assert f"POS {so_far}" in overview

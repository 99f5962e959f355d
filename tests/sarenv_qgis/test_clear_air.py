"""Hazards and the radio link in the dock."""

import json
from importlib import import_module
from zipfile import ZipFile

import geopandas as gpd
import numpy as np
import pytest
import shapely
from qgis.core import QgsProject

from qsarenv.core import SAMPLE_OSM
from support import call_out
from support.maps import CRS
from support.window import RIGHT, answering, dialog_values, layers_on_show, named, sheets, wait_until

BEHIND_THE_RIDGE = [(600, 0), (2000, 0)]


@pytest.fixture
def drone(window, tmp_path):
    """The dock with one M3T, over ground that is stated to be level."""
    window.incident.change(aircraft="M3T", drones=1, level_ground=True, missions_folder=str(tmp_path / "missions"))
    window.scored()
    return window


@pytest.fixture(scope="session")
def without_hazards(steg, tmp_path_factory):
    core, folder = import_module("qsarenv.core"), tmp_path_factory.mktemp("scenarios") / "old"
    core.save_scenario(core.load_scenario(steg).with_hazards(None), folder)
    return folder


def chosen(window):
    window.scored()
    return window.incident.plans[window.incident.state.selected]


def broken(window):
    return [each.rule for each in chosen(window).score.violations]


def pins(window):
    """The words on the map, with their metres east and north of the IPP."""
    faults = window.panel.leaderboard.display.faults
    return {text: tuple(np.subtract(xy, window.incident.scenario.ipp_xy)) for xy, text in faults.places}


def kinds_on_the_map(title):
    return [
        feature["kind"] for layer in QgsProject.instance().mapLayersByName(title) for feature in layer.getFeatures()
    ]


def draw_wire(window, height_m, *supports):
    window.press("draw_wire")
    for support in supports:
        window.click(*support)
    with answering(name=height_m):
        window.click(*supports[0], RIGHT)


def file_of(window, file, **columns):
    """Writes hazards whose places are metres from the IPP."""
    frame = gpd.GeoDataFrame(columns, crs=CRS)
    frame.set_geometry(frame.translate(*window.incident.scenario.ipp_xy)).to_crs(4326).to_file(file)
    return file


def action_in(folder):
    (file,) = folder.glob("*.kmz")
    return "continue" if b"goContinue" in ZipFile(file).read("wpmz/waylines.wpml") else "return"


def test_a_drawn_wire_is_climbed_over_and_told_to_the_pilot(drone):
    draw_wire(drone, 85, (300, -300), (300, 300))
    assert "wire" in kinds_on_the_map("Wires")
    assert "Wires" in layers_on_show()
    drone.draw((600, 0))
    assert broken(drone) == []
    _, heights = chosen(drone).heights(0)
    assert heights["hazard_m"].max() == 85

    assert "Wires" in [layer.name() for layer in sheets(drone).itemById("map 1").layers()]
    folder = call_out.fly(drone)
    (file,) = folder.glob("*.kmz")
    assert 105 <= max(height_m for *_, height_m in call_out.waypoints_in(file)) <= 120
    for page in call_out.sheets_in(folder):
        assert "wire, 85 m" in page.partition("On the route:")[2]
        assert page.count("nobody mapped") == 1


def test_a_mast_that_is_too_high_is_marked_until_it_is_taken_back(drone, tmp_path):
    drone.draw((600, 0))
    drone.press("click_mast")
    with answering(name=150):
        drone.click(300, 0)
    assert broken(drone) == ["hazard"]
    assert pins(drone) == {"comes too near the mast": pytest.approx((300, 0), abs=45)}
    values = dialog_values(drone, "Plan", "Plan paths", ["HAZARDS"])
    assert values == {"HAZARDS": ["My masts and helipads"]}

    drone.reopen(tmp_path / "project" / "search.qgz")
    assert broken(drone) == ["hazard"]
    assert len(QgsProject.instance().mapLayersByName("Masts, peaks and helipads")) == 1
    drone.press("undo_hazard")
    assert (broken(drone), pins(drone)) == ([], {})
    assert "mast" not in kinds_on_the_map("Masts, peaks and helipads")


@pytest.mark.planners("pizza")
def test_a_file_s_helipad_is_avoided_until_it_is_opened(drone, tmp_path):
    drone.incident.change(battery_min=8.0)
    file = file_of(drone, tmp_path / "pads.geojson", kind=["helipad"], name=["Rega"], geometry=[shapely.Point(300, 0)])
    with answering(file):
        drone.from_menu("hazards", "Open a file")
    wait_until(lambda: drone.incident.state.hazards and "pizza" in drone.incident.plans)
    pad = shapely.Point(np.add(drone.incident.scenario.ipp_xy, (300, 0)))
    assert min(flight.line.distance(pad) for flight in drone.incident.plans["pizza"].plan.flights) >= 150
    drone.draw((600, 0))
    assert "comes too near the helipad “Rega”" in pins(drone)

    drone.press("open_helipad")
    drone.click(-400, 0)
    assert "No helipad or aerodrome is there" in drone.notices()
    drone.press("open_helipad")
    drone.click(330, 40)
    assert broken(drone) == []
    assert drone["hazards_in_use"].text().startswith("Opened")  # the end of a long note is cut off
    assert "Opened, and so not avoided: helipad “Rega”." in call_out.sheets_in(call_out.fly(drone))[1]


def test_a_map_without_hazards_needs_the_user_s_word(drone, without_hazards):
    drone.open(without_hazards)
    draw_wire(drone, 30, (-300, -300), (-300, 300))
    drone.draw((300, 400))
    assert kinds_on_the_map("Wires") == ["wire"]
    assert "are not known" in drone["plan_summary"].toPlainText()
    drone.press("fly")
    wait_until(lambda: "It is not known what wires" in drone.notices())
    drone.tick("no_other_hazards")
    assert "⚠" not in drone["plan_summary"].toPlainText()
    assert "stated that there are no others" in call_out.sheets_in(call_out.fly(drone))[1]
    assert dialog_values(drone, "Fly", "Export", ["NO_OTHER_HAZARDS"]) == {"NO_OTHER_HAZARDS": True}
    drone.type_in("ipp", "47.12, 9.58")
    assert not drone.incident.state.no_other_hazards


def test_hazards_that_are_added_last_into_the_next_period_and_back(drone, without_hazards):
    mapped = sorted(drone.incident.scenario.landscape.hazards.shapes["kind"])
    drone.open(without_hazards)
    drone.draw((300, 400))
    drone.from_menu("add_logs", "flown as planned")
    wait_until(lambda: drone.incident.state.logs)
    with answering(SAMPLE_OSM):
        drone.from_menu("add_hazards", "Open a file")
    wait_until(lambda: drone.incident.setup and drone.incident.setup.scenario.landscape.hazards)
    drone.scored()
    drone.press("new")  # since that line is flown
    drone.draw((-300, 400))
    assert list(call_out.fly(drone).glob("*.kmz"))
    assert not drone["add_hazards"].isVisible()

    draw_wire(drone, 30, (-300, -300), (-300, 300))
    call_out.debriefed(drone)
    call_out.start_next_period(drone)
    assert sorted(drone.incident.setup.scenario.landscape.hazards.shapes["kind"]) == sorted([*mapped, "wire"])
    assert kinds_on_the_map("Wires").count("wire") == 1
    drone.panel.results.reopen_last_period()
    wait_until(lambda: drone.incident.state.period == 1 and drone.incident.setup)
    assert sorted(drone.incident.setup.scenario.landscape.hazards.shapes["kind"]) == sorted([*mapped, "wire"])


def test_a_path_behind_a_ridge_is_flown_only_if_the_aircraft_carries_on(drone, hilly):
    drone.open(hilly)
    drone.canvas.zoomByFactor(2)
    drone.draw(*BEHIND_THE_RIDGE)
    score = chosen(drone).score
    assert broken(drone) == ["link"]
    ((words, (east_m, _)),) = pins(drone).items()
    assert words == f"loses its link after {east_m / 1000:.2f} km"
    assert 0 < score.probability_with_link < score.probability
    assert f"POS until then: {score.probability_with_link:.2%}" in drone["radio"].text()
    assert drone["plan_summary"].toPlainText().count("loses its link") == 1
    assert drone["lost_link"].currentText().startswith("Return")

    drone.pick("lost_link", "Fly on")
    assert "⚠" not in drone["plan_summary"].toPlainText()
    drone.pick("lost_link", "Return, as the link is kept")
    drone.pick("link", "Ignore: we have a relay")
    assert (broken(drone), pins(drone)) == ([], {})
    assert drone["lost_link"].currentText().startswith("Fly on")
    folder = call_out.fly(drone)
    assert action_in(folder) == "continue"
    assert "On a lost link, the aircraft flies on." in call_out.sheets_in(folder)[1]
    assert dialog_values(drone, "Plan", "Plan paths", ["LINK"]) == {"LINK": "ignore"}
    assert next(named("My paths").getFeatures())["link"] == "ignore"

    drone.pick("lost_link", "Return")
    assert "loses its link" in drone["plan_summary"].toPlainText()


def test_a_way_home_across_a_zone_is_said_once(drone):
    drone.press("draw_zone")
    for corner in call_out.ZONE:
        drone.click(*corner)
    drone.click(*call_out.ZONE[0], RIGHT)
    drone.draw((0, -600), (-700, -600), (-700, 0))
    assert list(pins(drone)) == ["could turn home through a no-fly zone"]
    drone.incident.change(format="gpx")
    assert call_out.sheets_in(call_out.fly(drone))[1].count("no-fly zone") == 1

    drone.pick("link", "Ignore: we have a relay")
    drone.pick("format", "QGroundControl")
    drone.scored()
    drone.pick("plan_to_fly", "My paths")
    page = call_out.sheets_in(call_out.fly(drone))[1]
    assert page.count("on a low battery") == page.count("no-fly zone") == 1
    assert "On a lost link: set the aircraft to fly on." in page


def test_a_state_without_the_link_and_the_hazards_opens_whole(drone):
    entry = import_module("qsarenv.sarenv_qgis.project_entry")
    before = drone.incident.state
    stored = json.loads(entry.read_entry())
    entry.write_entry(
        json.dumps({key: value for key, value in stored.items() if "link" not in key and "hazard" not in key})
    )
    drone.incident.restore()
    drone.scored()
    assert drone.incident.state == before
    assert drone.incident.setup.team[0].link == "keep"

"""The wind that is typed on the page Team reaches everything that follows."""

import json
import re

import processing
import pytest
from qgis.core import QgsProject, QgsSettings, QgsVectorLayer
from qgis.PyQt.QtCore import QPoint
from qgis.utils import iface

from support import call_out
from support.algorithms import column
from support.window import Window, answering, dialog_values, named, sheets, wait, wait_until

LOG = "time,latitude,longitude,altitude_agl\n0,47.105,9.578,60\n60,47.11,9.578,60\n"
SQUARE = "Expanding square"


@pytest.fixture(autouse=True)
def no_remembered_unit():
    yield
    QgsSettings().remove("qsarenv/wind_unit")


@pytest.fixture
def drone(window, tmp_path):
    """One M3T at 10 m/s over level ground. It makes 16.8 m/s through the air, and is rated for 12 m/s of wind."""
    window.incident.change(
        aircraft="M3T", drones=1, battery_min=10.0, level_ground=True, missions_folder=str(tmp_path / "missions")
    )
    window.scored()
    return window


def blow(window, speed, point=None):
    window.type_in("wind_speed", str(speed))
    if point:
        window.pick("wind_from", point)
    window.scored()


def minutes(window):
    return window.incident.chosen().score.duration_min


def test_another_unit_shows_the_same_wind_and_is_remembered(drone, tmp_path):
    drone.pick("wind_unit", "km/h")
    blow(drone, 36, "SW")
    setup = drone.incident.setup
    assert (setup.team[0].wind_mps, setup.team[0].wind_from_deg) == (10, 225)
    shown = []
    for unit in ("m/s", "mph", "km/h", "kt"):
        drone.pick("wind_unit", unit)
        shown.append(drone["wind_speed"].text())
    assert shown == ["10.0 m/s", "22.4 mph", "36.0 km/h", "19.4 kt"]
    assert drone.incident.setup is setup

    drone.type_in("wind_from_deg", "280")
    assert drone["wind_from"].currentText() == "W"
    drone.reopen(tmp_path / "project" / "search.qgz")
    assert drone.incident.setup.team[0].conditions.describe_wind() == "a wind of 10 m/s (36 km/h) from W (280°)"
    assert "Wind 19.4 kt from W" in drone["details"].text()
    iface.newProject(False)
    assert (drone["wind_speed"].text(), drone["wind_from"].currentText()) == ("0.0 kt", "Choose…")


def test_a_state_of_version_2_opens_in_still_air(drone):
    blow(drone, 8, "N")
    state = {"format_version": 2, "map": drone.incident.state.map, "aircraft": "M3T"}
    QgsProject.instance().writeEntry("qsarenv", "dock", json.dumps(state))
    drone.incident.restore()
    drone.scored()
    assert {each.wind_mps for each in drone.incident.setup.team} == {0}
    assert drone["wind_speed"].value() == 0


def test_drawn_lines_are_judged_again_and_the_live_figures_are_for_the_wind(drone):
    drone.draw((1000, 0))
    still_min = minutes(drone)
    blow(drone, 11, "E")
    # Against the wind, 1 km takes 1000 / (16.8 - 11) seconds in place of 100.
    assert minutes(drone) - still_min == pytest.approx((1000 / 5.8 - 100) / 60, abs=0.08)
    assert [column(named("My paths"), name) for name in ("wind_mps", "wind_from_deg")] == [[11], [90]]
    layers = {"MAP": drone.incident.layer("map"), "PATHS": named("My paths")}
    assert processing.run("sarenv:scorepaths", layers)["DURATION_MIN"] == pytest.approx(minutes(drone))

    drone.draw()
    drone.move(1000, 400)
    preview, text = drone.panel.drawing.preview, drone["budget"].text()
    drone.click(1000, 400)
    assert preview.spending.used == pytest.approx(minutes(drone))
    assert f"lands with {drone.incident.chosen().score.battery_left:.0%}" in text
    assert "Wind 11 m/s from E, level ground" in drone["details"].text()
    assert dialog_values(drone, "Plan", "Plan paths", ["WIND"]) == {"WIND": "11 m/s from 90°"}


@pytest.mark.parametrize("extension", ["gpkg", "shp"])
def test_the_wind_that_another_layer_records_yields_and_stays_in_its_file(drone, extension, tmp_path):
    asked = {"MAP": drone.incident.layer("map"), "PLANNER": "square", "DRONES": 1, "BATTERY_MIN": 10}
    file = processing.run(
        "sarenv:planpaths", asked | {"WIND": "11 m/s from N", "OUTPUT": str(tmp_path / f"theirs.{extension}")}
    )["OUTPUT"]
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(file, "theirs"))
    drone.incident.draw_in(layer)
    drone.scored()
    assert drone.incident.chosen().plan.describe_wind() == "still air"
    assert minutes(drone) < column(layer, "flight_min")[0] - 0.2
    blow(drone, 4, "S")
    assert drone.incident.chosen().plan.describe_wind() == "a wind of 4 m/s (14 km/h) from S (180°)"
    assert column(layer, "wind_mps") == [11]


@pytest.mark.planners("square")
def test_sheets_name_their_wind_and_are_not_current_in_another(drone):
    blow(drone, 9, "NW")
    wait_until(lambda: SQUARE in drone.rows())
    drone.click_row(SQUARE)
    left = f"{drone.incident.chosen().score.battery_left:.0%}"
    assert f"lands with {left}" in drone["details"].text()
    overview, sortie = call_out.sheets_in(call_out.fly(drone))
    assert all("For a wind of 9 m/s (32 km/h) from NW (315°)" in page for page in (overview, sortie))
    assert f"Battery left at landing: {left}" in sortie
    assert "still air" not in overview + sortie
    drone.scored()
    assert f"at least {left}, in a wind of 9 m/s" in drone["plan_summary"].toPlainText()
    assert drone["open_sheets"].isEnabled()
    assert sheets(drone).itemById("wind arrow").pictureRotation() == pytest.approx(135, abs=1)

    blow(drone, 11)
    drone.turn_to("Fly")
    assert not drone["open_sheets"].isEnabled() and "Plan what is left" in drone["written"].text()
    assert re.search("is out of date: .*the wind.*in a wind of 9 m/s", drone["plan_summary"].toPlainText(), re.DOTALL)
    drone.press("fly")
    assert "is out of date" in drone.notices()


@pytest.mark.parametrize(
    ("speed", "point", "reason"), [(5, None, "has no direction"), (13, "W", "is rated for 12 m/s of wind")]
)
@pytest.mark.planners("square")
def test_a_wind_that_cannot_be_flown_in_gives_no_plan_but_logs_still_count(drone, speed, point, reason, tmp_path):
    drone.draw((300, 400))
    if point:
        drone.pick("wind_from", point)
    drone.type_in("wind_speed", str(speed))
    assert drone["grounded"].isVisible() and reason in drone["grounded"].text()
    drone.settle()
    assert (drone.rows(), drone.notices(), drone["found"].text()) == ({}, "", "–")
    assert not drone["fly"].isEnabled() and not drone["brief"].isEnabled()
    assert not QgsProject.instance().mapLayersByName("Out of the drones' reach")
    drone.draw((500, 0))
    assert reason in drone.notices()
    assert len(next(named("My paths").getFeatures()).geometry().asPolyline()) == 2

    (tmp_path / "log.csv").write_text(LOG)
    call_out.drop_logs(drone, [tmp_path / "log.csv"])
    call_out.start_next_period(drone)
    drone.settle()
    assert drone.rows() == {}
    blow(drone, 5, "W")
    wait_until(lambda: SQUARE in drone.rows())
    assert not drone["grounded"].isVisible()


def test_the_refusal_needs_no_map_and_follows_the_aircraft():
    window = Window()
    window.pick("wind_from", "N")
    window.type_in("wind_speed", "11")
    assert not window["grounded"].isVisible()
    window.pick("aircraft", "DJI Mini 4 Pro")
    assert "rated for 10.7 m/s" in window["grounded"].text()
    assert window["battery_min"].text() == "its own: 27.2 min"


def test_only_aircraft_are_asked_for_a_wind_and_given_one(drone):
    blow(drone, 8, "W")
    for aircraft in ("Ideal: the paper's drone", "Team on foot"):
        drone.pick("aircraft", aircraft)
        drone.scored()
        assert not drone["wind_speed"].isEnabled()
        assert (drone.incident.setup.mission.wind_mps, drone.notices()) == (None, "")
    drone.type_in("drones", "2")
    drone.tick("alike")
    drone.pick("aircraft", "DJI Matrice 30T")
    drone.scored()
    assert drone["wind_speed"].isEnabled()
    assert [each.wind_mps for each in drone.incident.setup.team] == [8, 0]


def test_the_form_keeps_still_while_the_wind_is_edited(drone):
    def places():
        wait(0.05)
        return [drone[name].mapToGlobal(QPoint()) for name in ("wind_speed", "wind_from", "sorties", "more_team")]

    drone.reveal("wind_speed")
    before = places()
    for speed in ("5", "20", "0"):
        drone.type_in("wind_speed", speed)
        assert places() == before
        drone.settle()
        assert places() == before


def test_the_ratings_of_an_own_aircraft_outlast_the_form_and_its_table(drone, tmp_path):
    header = "name,battery_min,climb_mps,descent_mps,airspeed_mps,wind_rating_mps,height_cap_m,corners"
    (tmp_path / "ours.csv").write_text(f"{header}\nQuad,25,4,3,13,8,300,stop\n")
    (tmp_path / "team.csv").write_text("name,aircraft,wind_rating_mps\nKite,ours.csv|Quad,\nOwl,M3T,7\n")

    def ratings():
        drone.scored()
        team = drone.incident.setup.team
        return [(each.airspeed_mps, each.wind_rating_mps, each.height_cap_m, each.corners) for each in team]

    expected = [(13, 8, 300, "stop"), (16.8, 7, 1500, "through")]
    with answering(tmp_path / "team.csv"):
        drone.pick("team", "From a table…")
    assert ratings() == expected
    with answering(tmp_path / "saved.csv"):
        drone.from_menu("save_team", "Save as a table")
    (tmp_path / "ours.csv").unlink()
    with answering(tmp_path / "saved.csv"):
        drone.pick("team", "From a table…")
    drone.reopen(tmp_path / "project" / "search.qgz")
    assert ratings() == expected
    drone.click_tab("which_drone", 1)
    drone.pick("aircraft", "DJI Matrice 30T")
    assert ratings()[1] == (18.4, 12, 1500, "through")

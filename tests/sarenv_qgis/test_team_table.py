"""The dock's team as a table, in which each drone and each team on foot has a row."""

import csv
import json
import re
import zipfile
from dataclasses import replace
from importlib import import_module

import numpy as np
import processing
import pytest
from qgis.core import QgsProject, QgsSettings
from qgis.PyQt.QtCore import Qt

from qsarenv.core import SAMPLE_ELEVATION
from support import call_out
from support.algorithms import column, memory_layer
from support.inspector import faults_in, sorties_in
from support.window import RIGHT, Window, algorithm_dialogs, answering, dialog_values, named, wait_until

TWO = (
    "name,aircraft,altitude_m,speed_mps,battery_min,batteries,launch,turnaround_min\n"
    'Kite,M3T,60,8,5,2,"47.1105, 9.5787",3\n'
    'Owl,M30T,90,12,6,1,"47.112, 9.582",\n'
)
MARKUP = "<b>&A %p [% 1 %]"


def core():
    """The plugin's present module, after any reload."""
    return import_module("qsarenv.core")


def resources(mission):
    return [core().Resource.of(mission, index) for index in range(mission.drones)]


def open_table(window, file, text):
    file.write_text(text)
    with answering(file):
        window.pick("team", "From a table…")


def save_table(window, file):
    with answering(file):
        window.from_menu("save_team", "Save as a table")
    return core().Mission(team=core().read_team(file))


def colours(layer):
    return {each.value(): each.symbol().color().name() for each in layer.renderer().categories() if each.value()}


@pytest.mark.planners("optimised")
def test_two_unlike_drones_go_from_a_table_through_plan_edit_score_and_export(hilly, tmp_path):
    window = Window()
    window.open(hilly)
    open_table(window, tmp_path / "team.csv", TWO)
    assert [window["which_drone"].tabText(at) for at in range(2)] == ["Kite", "Owl"]
    assert "Turnaround: 3 min" in window["other_cells"].text()
    call_out.choose_the_optimised_plan(window)
    plan = named("Plan: Optimised")
    assert list(zip(column(plan, "drone"), column(plan, "sortie"), strict=True)) == [
        ("Kite", 1),
        ("Kite", 2),
        ("Owl", 1),
    ]
    planned = window.incident.chosen().score

    window.press("copy")
    window.scored()
    assert window.incident.chosen().score.probability == pytest.approx(planned.probability)
    window.pick("drone", "Owl")
    window.draw()
    for _ in range(4):
        window.key(Qt.Key.Key_Backspace)
    while "⚠" in window["hint"].text():
        window.key(Qt.Key.Key_Backspace)
    window.key(Qt.Key.Key_Escape)
    assert window["budget"].text().startswith("Owl: ")
    edited = window.incident.chosen().score
    assert (edited.drones["length_km"] < planned.drones["length_km"] - 1e-6).tolist() == [False, True]
    layers = {"MAP": window.incident.layer("map"), "PATHS": window.incident.layer("paths")}
    assert window["found"].text() == f"{processing.run('sarenv:scorepaths', layers)['PROBABILITY']:.2%}"

    window.type_in("missions_folder", str(tmp_path / "missions"))
    folder = call_out.fly(window)
    assert faults_in(folder, SAMPLE_ELEVATION, usable_min=6 * 0.8, speed_mps=12) == []
    assert not [each for each in faults_in(folder, SAMPLE_ELEVATION, usable_min=4, speed_mps=8) if "Kite" in each]
    sorties = sorties_in(folder, SAMPLE_ELEVATION)
    assert [(each.drone, each.number) for each in sorties] == [("Kite", 1), ("Kite", 2), ("Owl", 1)]
    assert [np.median(each.above_ground_m) for each in sorties] == pytest.approx([60, 60, 90], abs=4)
    assert np.array([each.start for each in sorties[1:]]) == pytest.approx(
        np.array([(9.5787, 47.1105), (9.582, 47.112)])
    )
    texts = [zipfile.ZipFile(file).read("wpmz/waylines.wpml").decode() for file in sorted(folder.glob("*.kmz"))]
    assert [float(re.search("autoFlightSpeed>([0-9.]+)<", text)[1]) for text in texts] == [8, 8, 12]
    _, first, second, owl = call_out.sheets_in(folder)
    assert "Kite, sortie 1" in first and "Flies 60 m above" in first
    assert "Owl, sortie 1" in owl and "at 12.0 m/s" in owl
    landing_min = edited.plan.flights[0].end_s / 60
    assert int(re.search(r"12:(\d\d)–", second)[1]) == pytest.approx(landing_min + 3, abs=0.6)


def test_rows_that_are_typed_are_saved_as_the_table_that_every_front_end_reads(window, tmp_path):
    (tmp_path / "ours.csv").write_text("name,battery_min,climb_mps,descent_mps\nQuad,25,4,3\n")
    assert not window["drone_name"].isVisibleTo(window["which_drone"].parent())
    window.type_in("drones", "3")
    window.type_in("no_fly_margin_m", "35")
    window.tick("alike")
    with answering(tmp_path / "ours.csv"):
        window.pick("aircraft", "From a table…")
    for key, text in {"drone_name": "=Kite", "altitude_m": "50", "speed_mps": "7", "sorties": "3"}.items():
        window.type_in(key, text)
    window.type_in("launch", "47.112, 9.575")
    window.click_tab("which_drone", 1)
    window.pick("aircraft", "DJI Matrice 30T")
    window.click_tab("which_drone", 2)
    window.pick("aircraft", "Team on foot")
    assert (window["speed_mps"].value(), window["altitude_m"].isVisible()) == (0.8, False)
    window.scored()

    team = window.incident.setup.team
    assert [(each.name, each.aircraft, each.speed_mps, each.sorties) for each in team] == [
        ("=Kite", "Quad", 7, 3),
        ("2", "M30T", 10, 1),
        ("Foot team 3", None, 0.8, 1),
    ]
    assert [each.altitude_m for each in team[:2]] == [50, 80]
    assert team[2].budget_m == pytest.approx(4 * 3600 * 0.8)
    (tmp_path / "kept").mkdir()
    saved = resources(save_table(window, tmp_path / "kept" / "team.csv"))
    assert str(saved[0].launch) == "47.11200° N, 9.57500° E"
    assert [replace(each, launch=None) for each in saved] == [replace(each, launch=None, start=None) for each in team]

    (tmp_path / "ours.csv").unlink()
    window.tick("alike")
    with answering(tmp_path / "kept" / "team.csv"):
        window.pick("team", "From a table…")
    window.reopen(tmp_path / "saved" / "search.qgz")
    assert [replace(each, launch=None) for each in window.incident.setup.team] == [
        replace(each, launch=None) for each in team
    ]


def test_a_layer_gives_the_team_and_a_column_without_a_field_counts_and_is_kept(window, tmp_path):
    definition = "Point?crs=EPSG:4326&field=name:string&field=aircraft:string&field=pod:double&field=budget_km:double"
    layer = memory_layer(definition, ("Point (9.575 47.112)", "Kite", "M3T", 0.5, 1.5), name="crew")
    QgsProject.instance().addMapLayer(layer)
    with answering(name="crew"):
        window.pick("team", "From a layer…")
    assert window.reveal("budget_km").value() == 1.5
    window.type_in("altitude_m", "70")
    window.scored()
    (kite,) = window.incident.setup.team
    assert (kite.name, kite.pod, kite.budget_m, kite.altitude_m) == ("Kite", 0.5, 1500, 70)
    assert window["launch"].text().startswith("47.112")

    (row,) = csv.DictReader(dialog_values(window, "Plan", "Plan paths", ["TEAM"], as_text=True)["TEAM"].splitlines())
    assert (row["name"], row["pod"], row["altitude_m"]) == ("Kite", "0.5", "70.0")
    assert "Kite" in dialog_values(window, "Fly", "Export mission", ["TEAM"], as_text=True)["TEAM"]
    window.turn_to("Plan")
    others = algorithm_dialogs()
    window.from_menu("toolbox", "Plan paths")
    (dialog,) = algorithm_dialogs() - others
    sent = dialog.createProcessingParameters() | {"PLANNER": "square", "OUTPUT": "TEMPORARY_OUTPUT"}
    dialog.close()
    paths = processing.run("sarenv:planpaths", sent)["OUTPUT"]
    assert [column(paths, name) for name in ("drone", "altitude_m", "pod")] == [["Kite"], [70], [0.5]]


def test_a_table_that_is_unfit_is_named_and_leaves_the_team(window, tmp_path):
    before = window.incident.state.team
    open_table(window, tmp_path / "team.csv", "name,altitdue_m\nKite,60\n")
    assert "altitude_m" in window.notices()
    assert (window.incident.state.team, window["team"].currentText()) == (before, "Not saved")

    open_table(window, tmp_path / "team.csv", "aircraft,altitude_m\nM30T,60\nM30T,60\nM30T,60\n")
    assert (window["alike"].isChecked(), window["drones"].value(), window["altitude_m"].value()) == (True, 3, 60)
    window.tick("alike")
    window.type_in("drone_name", "2")
    wait_until(lambda: "Two rows of the team are called “2”" in window.notices())


def test_a_name_follows_its_lines_and_stays_text_everywhere(window, tmp_path):
    window.draw((300, 400))
    window.click(0, 0, RIGHT)
    window.draw((-300, 400))
    numbered = colours(named("My paths"))
    window.tick("alike")
    window.click_tab("which_drone", 1)
    window.type_in("drone_name", MARKUP)
    window.type_in("altitude_m", "50")
    window.scored()
    paths = named("My paths")
    assert sorted(zip(column(paths, "drone"), column(paths, "altitude_m"), strict=True)) == [("1", 80), (MARKUP, 50)]
    assert colours(paths) == {"1": numbered["1"], MARKUP: numbered["2"]}
    assert window["which_drone"].tabText(1) == MARKUP.replace("&", "&&")
    assert window["drone"].currentText() == MARKUP
    assert window["budget"].text().startswith(f"{MARKUP}: ")

    window.pick("drone", "Drone 1")
    window.press("clear")
    window.scored()
    scored = window.incident.chosen()
    assert scored.colours[scored.heights(1)[0]] == numbered["2"]
    window.type_in("missions_folder", str(tmp_path))
    _, sheet = call_out.sheets_in(call_out.fly(window))
    assert "<b>&A %p [% 1 %], sortie 1" in sheet

    log = tmp_path / "log.csv"
    log.write_text("time,latitude,longitude,altitude_agl\n0,47.105,9.578,60\n60,47.11,9.578,60\n")
    window.pick("flown_with", f"{MARKUP}: A plain disc")
    call_out.drop_logs(window, [log])
    assert colours(named("Flown in period 1")) == {MARKUP: numbered["2"]}


def test_lines_stay_with_their_names_when_the_rows_change_places_or_one_goes(window, tmp_path):
    def recorded(text):
        open_table(window, tmp_path / "team.csv", f"name,aircraft,altitude_m\n{text}")
        window.scored()
        paths = named("My paths")
        return dict(zip(column(paths, "drone"), column(paths, "altitude_m"), strict=True))

    window.draw((300, 400))
    window.click(0, 0, RIGHT)
    window.draw((-300, 400))
    assert recorded("Kite,ideal,60\nOwl,ideal,90\n") == {"Kite": 60, "Owl": 90}
    assert recorded("Owl,ideal,95\nKite,ideal,60\n") == {"Kite": 60, "Owl": 95}
    assert recorded("Kite,ideal,50\n") == {"Kite": 50, "Owl": 95}
    assert "uses 2 drones, not 1" in window["hint"].text()


@pytest.mark.planners("square")
def test_a_team_on_foot_walks_beside_a_drone_and_gets_a_sheet_without_heights(window, tmp_path):
    open_table(window, tmp_path / "team.csv", "name,kind,battery_min,budget_km\nKite,drone,5,\nHill,foot,,1\n")
    wait_until(lambda: "square" in window.incident.plans)
    window.click_row("Expanding square")
    assert column(named("Plan: Expanding square"), "speed_mps") == [10, 0.8]
    window.type_in("missions_folder", str(tmp_path / "missions"))
    window.tick("level_ground")
    folder = call_out.fly(window)
    assert [file.name for file in folder.glob("*.kmz")] == ["drone-Kite-sortie-1.kmz"]
    _, _, sheet = call_out.sheets_in(folder)
    assert "Hill, sortie 1" in sheet and "at 0.8 m/s" in sheet
    assert "return height" not in sheet

    window.from_menu("add_logs", "flown as planned")
    wait_until(lambda: window.incident.state.logs)
    window.scored()
    assert window.incident.chosen().score.probability == pytest.approx(
        float(call_out.pos_so_far(window).rstrip("%")) / 100, abs=1e-4
    )


def test_a_released_team_of_unlike_drones_opens_whole(window):
    own = [
        {"aircraft": "M3T", "camera": "M3T-wide", "battery_min": 20.0},
        {"aircraft": "M30T", "camera": "M30T-thermal", "battery_min": None},
    ]
    team = {"drones": 3, "altitude_m": 60.0, "speed_mps": 8.0, "sorties": 2, "reserve_percent": 30.0, "own": own}
    team |= {"budget_km": 5.0, "fov_deg": 45.0, "no_fly_margin_m": 15.0} | own[0]

    def check(launches):
        window.scored()
        found = window.incident.setup.team
        assert [each.camera.name for each in found] == ["M3T-wide", "M30T-thermal", "M30T-thermal"]
        assert {(each.altitude_m, each.speed_mps, each.sorties, each.no_fly_margin_m) for each in found} == {
            (60, 8, 2, 15)
        }
        assert (found[0].battery_s, found[0].budget_m) == pytest.approx((14 * 60, 14 * 60 * 8))
        assert [each.launch for each in found] == launches

    QgsSettings().setValue("qsarenv/teams", json.dumps({"Ours": team}))
    try:
        window.type_in("launch", "47.112, 9.575")
        window.pick("team", "Ours")
        check(["47.112, 9.575"] * 3)
        assert window["team"].currentText() == "Ours"
    finally:
        QgsSettings().remove("qsarenv/teams")

    state = team | {"format_version": 2, "map": window.incident.state.map, "launch": ""}
    state["own"] = [own[0] | {"launch": ""}, own[1] | {"launch": "47.113, 9.585"}]
    QgsProject.instance().writeEntry("qsarenv", "dock", json.dumps(state))
    window.incident.restore()
    check([None, "47.113, 9.585", "47.113, 9.585"])

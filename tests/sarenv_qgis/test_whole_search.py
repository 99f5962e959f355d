"""A whole search with mouse and keys, from the call to the find."""

import json
import os
import shutil
import subprocess
from datetime import datetime, time, timedelta
from importlib import import_module
from zipfile import ZipFile
from zoneinfo import ZoneInfo

import pytest
from qgis.PyQt.QtTest import QTest

from qsarenv.core import SAMPLE_ELEVATION, SAMPLE_OSM
from support import call_out, shift
from support.inspector import faults_in, sorties_in
from support.window import Window, answering, wait_until

ZONE = ZoneInfo("Europe/Andorra")
DESCRIPTION = "Girl, 9, red jacket & blue cap"
TEAMS = ("Alpha", "Bravo", "Rex")


def frame_of(window, key):
    incident, layers = (
        import_module(f"qsarenv.{name}") for name in ("sarenv_qgis.incident", "processing_provider.runtime.layers")
    )
    return layers.to_frame(incident.records_of(window.incident.layer(key)))


def take_the_call(window, now, osm, elevation):
    window.type_in("name", "Canillo 7")
    window.type_in("description", DESCRIPTION)
    window.type_in("ipp", "42.565, 1.6")
    window.pick("subject", next(each for each in map(window["subject"].itemText, range(9)) if each.startswith("Child")))
    window.pick("climate", "Temperate")
    window.type_in("last_seen", "yesterday 15:40")
    window.type_in("case_time_zone", "Europe/Andorra")
    window.type_in("osm_file", str(osm))
    with answering(elevation):
        window.pick("elevation", "From a file…")
    window.press("build")
    call_out.shows_the_case(window)
    window.zoom_in(1500)
    window.press("click_clue")
    window.click(350, -200)
    call_out.shows_the_case(window)
    case = window.incident.scenario.case
    assert case.last_seen == datetime.combine(now.date() - timedelta(days=1), time(15, 40), ZONE)
    assert case.hours_missing == pytest.approx((now.timestamp() - case.last_seen.timestamp()) / 3600, abs=0.05)
    assert len(case.hypotheses) == 1


def set_up_the_team(window):
    window.type_in("drones", "2")
    window.type_in("sorties", "3")
    window.tick("alike")
    window.pick("aircraft", "DJI Matrice 30T")
    shift.name_the_row(window, "Hawk", "Air 1")
    window.click_tab("which_drone", 1)
    shift.name_the_row(window, "Kite", "Air 2")
    shift.add_ground_team(window, "Alpha", 4)
    shift.add_ground_team(window, "Bravo", 3)
    shift.add_dog(window, "Rex", 90)
    window.pick("wind_from", "W")
    window.type_in("wind_speed", "7")
    window.click_tab("which_drone", 0)
    window.scored()
    site = shift.launch_from_the_best_site(window)
    shift.at_rest(window)
    hawk, kite, *on_the_ground = window.incident.setup.team
    assert [(each.aircraft, each.sorties, each.wind_mps, each.wind_from_deg) for each in (hawk, kite)] == [
        ("M30T", 3, 7, 270),
        ("M3T", 3, 7, 270),
    ]
    assert [(each.kind, each.searchers) for each in on_the_ground] == [("foot", 4), ("foot", 3), ("dog", None)]
    return site


def task_everyone(window, site, elevation):
    tasks = [*((name, number) for name in ("Hawk", "Kite") for number in (1, 2, 3)), *((name, 1) for name in TEAMS)]
    assert shift.states(window) == dict.fromkeys(tasks, "planned")
    pos = window["found"].text()
    folder = call_out.fly(window)
    shift.at_rest(window)
    assert shift.states(window) == dict.fromkeys(tasks, "tasked")
    everyone = import_module("qsarenv.core").score_paths(
        window.incident.scenario, frame_of(window, "in_force"), assignments=frame_of(window, "assignments")
    )
    assert pos == window["pos_of_all"].text() == f"{everyone.probability:.2%}"
    assert everyone.probability > window.incident.chosen().score.probability + 0.01

    flown = sorties_in(folder, elevation)
    assert sorted((each.drone, each.number) for each in flown) == tasks[:6]
    assert all(each.start[::-1] == pytest.approx(tuple(map(float, site.launch.split(","))), abs=1e-4) for each in flown)
    assert faults_in(folder, elevation) == []
    for row in frame_of(window, "in_force").itertuples():
        text = ZipFile(folder / f"drone-{row.drone}-sortie-{row.sortie}.kmz").read("wpmz/waylines.wpml").decode()
        assert float(text.partition("globalRTHHeight>")[2].partition("<")[0]) == row.return_height_m
    assert sorted(file.name for file in folder.glob("*.gpx")) == [f"team-{name}-assignment-1.gpx" for name in TEAMS]
    overview, *sheets = call_out.sheets_in(folder)
    assert pos in overview
    assert len(sheets) == len(tasks)
    assert all(DESCRIPTION in sheet for sheet in sheets)
    for call_sign, count in {"Air 1": 3, "Air 2": 3, "Ground Alpha": 1, "Ground Bravo": 1, "Dog Rex": 1}.items():
        assert sum(call_sign in sheet for sheet in sheets) >= count


def take_what_comes_back(window, folder):
    shift.mark(window, "Hawk", 1, "aborted", 40)
    shift.mark(window, "Kite", 1, "flown")
    shift.mark(window, "Bravo", 1, "report_pod", 60)
    alpha = shift.choose(window, "Alpha", 1)
    track = shift.track_in(alpha, window.panel.sorties.overview.listed.crs, folder / "Track_0621.gpx")
    call_out.drop_logs(window, [track])
    shift.at_rest(window)
    over = {task: state for task, state in shift.states(window).items() if state != "tasked"}
    assert over == {("Hawk", 1): "aborted at 40%", ("Kite", 1): "flown", ("Alpha", 1): "done", ("Bravo", 1): "done"}

    core = import_module("qsarenv.core")
    plan, assignments = frame_of(window, "in_force"), frame_of(window, "assignments")
    flown = core.update_scenario(window.incident.scenario, plan, assignments=assignments)
    walked = core.update_scenario(
        flown, core.read_flights([track]), assignments=assignments[assignments["drone"] == "Alpha"]
    )
    assert walked.origin.success > flown.origin.success
    assert float(call_out.pos_so_far(window)[:-1]) == pytest.approx(100 * walked.origin.success, abs=0.05)


def go_on_after_a_clue_and_a_failure(window, clock, elevation):
    before, so_far = frame_of(window, "in_force"), shift.states(window)
    window.zoom_in(1500)
    window.press("click_clue")
    window.click(-500, 300)
    call_out.shows_the_case(window)
    window.from_menu("failed", "Hawk")
    shift.at_rest(window)
    assert shift.states(window) == so_far
    assert "Plan what is left" in window["written"].text()

    second = shift.choose(window, "Kite", 2)
    clock.now = (second.start + timedelta(minutes=6)).replace(second=0, microsecond=0)
    shift.plan_what_is_left(window)
    assert shift.states(window) == {
        ("Hawk", 1): "aborted at 40%",
        ("Kite", 1): "flown",
        ("Kite", 2): "under way",
        ("Kite", 3): "planned",
        ("Alpha", 1): "done",
        ("Alpha", 2): "planned",
        ("Bravo", 1): "done",
        ("Bravo", 2): "planned",
        ("Rex", 1): "tasked",
    }
    old, new = (each.set_index(["drone", "sortie"]).geometry for each in (before, frame_of(window, "in_force")))
    is_kept = {task: old[task].equals_exact(line, 0.01) for task, line in new.items()}
    assert is_kept == {("Hawk", 1): True, ("Kite", 1): True, ("Kite", 2): True, ("Kite", 3): False}
    assert shift.choose(window, "Kite", 3).start > second.end

    folder = call_out.fly(window)
    assert [(each.drone, each.number) for each in sorties_in(folder, elevation)] == [("Kite", 3)]
    assert faults_in(folder, elevation) == []
    assert len(list(folder.glob("*.gpx"))) == 2
    overview = " ".join(call_out.sheets_in(folder)[0].split())
    assert "Still tasked: Rex, assignment 1" in overview


@pytest.mark.filterwarnings("ignore:Not over, and so not counted")
@pytest.mark.planners("optimised")
def test_a_whole_search_over_andorra(shared_data, tmp_path, clock):
    first, second = tmp_path / "first machine", tmp_path / "second"
    first.mkdir()
    osm, elevation = (shutil.copy(shared_data / name, first) for name in ("osm/andorra.osm.pbf", "dem/N42E001.hgt.zip"))
    clock.now = datetime.combine(datetime.now(ZONE).date(), time(9), ZONE)  # yesterday is by the computer's calendar
    window = Window()
    take_the_call(window, clock.now, osm, elevation)
    site = set_up_the_team(window)
    window.type_in("missions_folder", str(first / "missions"))
    task_everyone(window, site, elevation)
    take_what_comes_back(window, first)
    go_on_after_a_clue_and_a_failure(window, clock, elevation)

    second.mkdir()
    file = shift.hand_over(window, "The whole case", second / "case.zip")
    shown = shift.on_show(window)
    for words in (
        "Put on the map: clue 1",
        "Tasking: Kite, sortie 1",
        "aborted at 40%",
        "POD of 60%",
        "Track_0621",
        "Hawk has failed",
    ):
        assert any(words in entry for entry in shown["log"]), words
    with ZipFile(file) as archive:
        assert [name for name in archive.namelist() if b"first machine" in archive.read(name)] == []
    (second / "shown.json").write_text(json.dumps({"shown": shown, "now": clock.now.isoformat()}))
    shutil.rmtree(first)

    # Another QGIS, in a new profile, runs next_shift.py.
    arguments = {
        "ARGS": f"--tb=short -o python_files=next_shift.py --basetemp={second / 'work'}",
        "HANDED_OVER": str(second),
    }
    run = subprocess.run(
        ["scripts/test-desktop"], env=os.environ | arguments, capture_output=True, text=True, check=False
    )
    assert " 1 passed" in run.stdout, run.stdout + run.stderr


@pytest.mark.planners("optimised")
def test_files_and_sheets_are_at_most_twenty_clicks_from_an_empty_dock(hold, tmp_path, monkeypatch):
    clicks = []

    def counting(owner, name, count):
        action = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: (clicks.extend([name] * count), action(*given))[1])

    counting(QTest, "mouseClick", 1)
    counting(Window, "type_in", 1)  # into the field
    counting(Window, "pick", 2)  # on the list, and on the item
    window = Window()
    window.type_in("ipp", "47.11, 9.58")
    window.pick("climate", "Temperate")
    window.type_in("osm_file", str(SAMPLE_OSM))
    with answering(shutil.copy(SAMPLE_ELEVATION, tmp_path)):
        window.pick("elevation", "From a file…")
        clicks += ["the file", "Open"]
    window.press("build")
    wait_until(lambda: window.incident.state.selected or "Error" in window.notices())
    window.type_in("missions_folder", str(tmp_path / "missions"))
    folder = call_out.fly(window)
    assert len(list(folder.glob("*.kmz"))) == len(call_out.sheets_in(folder)) - 1 == 5
    assert 10 < len(clicks) <= 20, clicks

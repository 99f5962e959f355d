"""The sortie list: states, logs that find their sortie, assignments, and planning what is left."""

import json
from datetime import timedelta
from importlib import import_module

import pytest
import shapely
from qgis.core import QgsProject

from support import call_out, shift
from support.window import answering, layers_on_show, named, wait_until

pytestmark = pytest.mark.planners("optimised")
WEST = [(-500, 100), (-250, 100), (-250, 350), (-500, 350)]


@pytest.fixture
def drones(window, hilly, tmp_path):
    """The dock with Hawk and Kite, which have two short batteries each, over the sample's hills."""
    rows = [{"name": name, "aircraft": "M3T", "battery_min": 7.0, "sorties": 2} for name in ("Hawk", "Kite")]
    window.incident.change(rows=rows, missions_folder=str(tmp_path / "missions"))
    window.open(hilly)
    shift.at_rest(window)
    return window


@pytest.fixture
def mixed(window, hilly, tmp_path):
    """The dock with Hawk, and Alpha on foot for an hour."""
    rows = [{"name": "Hawk", "aircraft": "M3T", "battery_min": 7.0}]
    window.incident.change(rows=rows, drones=1, hours=1.0, missions_folder=str(tmp_path / "missions"))
    shift.add_ground_team(window, "Alpha", 3)
    window.open(hilly)
    shift.at_rest(window)
    return window


def in_metres(window, entry):
    """An entry's shape, from the IPP."""
    assert window.panel.sorties.overview.listed.crs == window.incident.scenario.crs
    return shapely.transform(entry.geometry, lambda xy: xy - window.incident.scenario.ipp_xy)


def percent(window, name):
    shift.at_rest(window)
    return float(window[name].text().rstrip("%"))


def test_logs_find_their_sorties_and_one_is_taken_back_alone(drones, tmp_path):
    folder = call_out.fly(drones)
    chosen = shift.choose(drones, "Kite", 1)
    assert named("Kite, sortie 1").extent().toRectF().width() == pytest.approx(
        chosen.geometry.bounds[2] - chosen.geometry.bounds[0]
    )
    assert named("Optimised (tasked)").opacity() < 0.5
    drones.turn_to("Plan")
    assert named("Optimised (tasked)").opacity() == 1 and "Kite, sortie 1" not in layers_on_show()

    whole = call_out.log_of(folder / "drone-Kite-sortie-1.kmz", tmp_path / "a.csv")
    half = call_out.log_of(folder / "drone-Hawk-sortie-2.kmz", tmp_path / "b.csv", share=0.5)
    call_out.drop_logs(drones, [whole, half])
    states = shift.states(drones)
    assert (states["Kite", 1], states["Hawk", 1], states["Hawk", 2][:10]) == ("flown", "tasked", "aborted at")
    assert [{each["drone"] for each in layer.getFeatures()} for layer in drones.incident.layers("logs")] == [
        {"Kite"},
        {"Hawk"},
    ]
    both = percent(drones, "pos_so_far")
    shift.mark(drones, "Kite", 1, "flown")
    assert percent(drones, "pos_so_far") == both

    drones.press("take_back")
    assert 0 < percent(drones, "pos_so_far") < both
    assert (shift.states(drones)["Kite", 1], shift.states(drones)["Hawk", 2]) == ("flown", "tasked")


def test_a_change_of_wind_waits_for_the_button_which_keeps_what_is_under_way(drones, clock, tmp_path):
    call_out.fly(drones)
    shift.mark(drones, "Hawk", 1, "under_way")
    before, in_the_air = shift.listed(drones), shift.choose(drones, "Hawk", 1).geometry
    drones.incident.change(wind_mps=20.0, wind_from_deg=270.0)
    drones.settle()
    assert shift.listed(drones) == before
    drones.type_in("wind_speed", "8")
    shift.at_rest(drones)
    assert shift.listed(drones) == before and list(drones.incident.plans) == [drones.incident.state.in_force]
    drones.press("fly")
    assert "out of date" in drones.notices()

    shift.plan_what_is_left(drones)
    assert shift.choose(drones, "Hawk", 1).geometry.equals_exact(in_the_air, 0.01)
    winds = {(each.resource.wind_mps, each.state) for each in drones.incident.chosen().plan.flights}
    assert winds == {(0, "under way"), (8, "planned")}
    after = shift.listed(drones)
    drones.reopen(tmp_path / "saved" / "search.qgz")
    assert shift.listed(drones) == after

    clock.now += timedelta(hours=1)
    drones.press("fly")
    assert "take-offs have passed" in drones.notices()
    drones.press("compare")
    drones.settle()
    drones.click_row("Optimised")
    drones.scored()
    drones.press("fly")
    assert "have begun" in drones.notices() and drones.panel.fly.folder is None


def test_a_drawn_area_is_searched_first_and_a_failed_drone_stays_down_in_the_next_period(drones):
    call_out.fly(drones)
    shift.mark(drones, "Hawk", 1, "flown")
    drones.from_menu("failed", "Kite")
    drones.click_tab("which_drone", 1)
    drones.type_in("drone_name", "Owl")
    assert shift.states(drones)["Owl", 1] == "tasked"
    drones.from_menu("search_area", "Parallel tracks")
    shift.draw_area(drones, WEST)
    shift.at_rest(drones)
    assert {task for task, state in shift.states(drones).items() if state == "planned"} == {("Hawk", 2)}
    line = in_metres(drones, shift.choose(drones, "Hawk", 2))
    assert line.buffer(35).intersection(shapely.Polygon(WEST)).area > 0.8 * 250**2

    so_far = percent(drones, "pos_so_far")
    call_out.start_next_period(drones)
    assert percent(drones, "pos_so_far") == so_far > 0
    assert shift.states(drones) == {("Hawk", 1): "planned", ("Hawk", 2): "planned"}
    drones.pick("period", "Period 1 (ended)")
    drones.press("reopen_period")
    wait_until(lambda: drones.incident.state.period == 1)
    assert (percent(drones, "pos_so_far"), shift.states(drones)["Hawk", 1]) == (so_far, "flown")


def test_an_assignment_is_redrawn_and_stays_and_its_report_counts(mixed):
    suggested = shift.choose(mixed, "Alpha", 1).geometry
    mixed.type_in("hours", "2")
    shift.at_rest(mixed)
    assert shift.choose(mixed, "Alpha", 1).geometry.area > suggested.area
    mixed.press("redraw")
    shift.draw_area(mixed, WEST)
    mixed.incident.change(wind_mps=3.0, wind_from_deg=90.0)
    shift.at_rest(mixed)
    drawn = in_metres(mixed, shift.choose(mixed, "Alpha", 1))
    assert drawn.hausdorff_distance(shapely.Polygon(WEST)) < 10
    (feature,) = named("Assignments").getFeatures()
    assert feature["area_km2"] == pytest.approx(drawn.area / 1e6, rel=0.02)  # less a stream

    shift.mark(mixed, "Alpha", 1, "report_pod", 50)
    assert percent(mixed, "pos_so_far") == pytest.approx(50 * feature["poa"], abs=0.01)
    mixed.press("undo_state")
    shift.at_rest(mixed)
    assert (shift.states(mixed)["Alpha", 1], mixed["pos_so_far"].text()) == ("tasked", "–")


def test_a_team_that_is_back_keeps_off_one_that_is_out_which_the_closing_recalls(mixed, clock, tmp_path):
    shift.add_ground_team(mixed, "Bravo", 3)
    shift.at_rest(mixed)
    call_out.fly(mixed)
    shift.mark(mixed, "Bravo", 1, "under_way")
    clock.now = shift.choose(mixed, "Alpha", 1).start + timedelta(minutes=3)
    shift.mark(mixed, "Alpha", 1, "report_pod", 90)
    shift.plan_what_is_left(mixed)
    done, new, out = (shift.choose(mixed, *task) for task in (("Alpha", 1), ("Alpha", 2), ("Bravo", 1)))
    assert done.end == clock.now
    assert new.geometry.intersection(out.geometry).area == 0

    mixed.type_in("cases_file", str(tmp_path / "cases.csv"))
    call_out.debriefed(mixed)
    mixed.press("suspend")
    shift.at_rest(mixed)
    assert "Bravo, assignment 1. Their search is not counted." in mixed["outcome"].toPlainText()


def test_the_teams_are_tasked_while_the_wind_keeps_the_drones_down(mixed):
    mixed.incident.change(wind_mps=20.0, wind_from_deg=270.0)
    mixed.settle()
    folder = call_out.fly(mixed)
    assert sorted(file.name for file in folder.iterdir()) == ["tasking.pdf", "team-Alpha-assignment-1.gpx"]
    assert shift.states(mixed) == {("Alpha", 1): "tasked"}


def test_a_track_that_is_nobodys_is_refused_until_the_user_says_whose_it_is(mixed, tmp_path):
    fixes = [f"{20 * step},{47.13 + step / 8000},9.55" for step in range(40)]
    (tmp_path / "stray.csv").write_text("\n".join(["time,latitude,longitude", *fixes]))
    mixed.drop("add_logs", [tmp_path / "stray.csv"])
    wait_until(lambda: "Say whose it is" in mixed.notices())
    mixed.pick("flown_with", mixed["flown_with"].itemText(2))
    call_out.drop_logs(mixed, [tmp_path / "stray.csv"])
    (feature,) = mixed.incident.layers("logs")[0].getFeatures()
    assert (feature["drone"], feature["searchers"]) == ("Alpha", 3)


def test_the_search_goes_to_caltopo_and_its_news_come_back(mixed, tmp_path):
    call_out.fly(mixed)
    file = shift.hand_over(mixed, "CalTopo", tmp_path / "map.json")
    document = json.loads(file.read_text(encoding="utf-8"))
    (alpha,) = [each for each in document["features"] if "Alpha" in each["properties"].get("title", "")]
    alpha["properties"] |= {
        "status": "COMPLETED",
        "description": f"{alpha['properties']['description']}\nReported POD: 70%",
    }
    point = {"type": "Point", "coordinates": [9.583, 47.112]}
    document["features"].append(
        {"type": "Feature", "geometry": point, "properties": {"class": "Clue", "title": "Glove"}}
    )
    file.write_text(json.dumps(document), encoding="utf-8")
    for _ in range(2):
        with answering(file):
            mixed.from_menu("add_logs", "CalTopo")
        shift.at_rest(mixed)
        assert shift.states(mixed) == {("Hawk", 1): "tasked", ("Alpha", 1): "done"}
        assert [each["reported_pod"] for each in named("Assignments").getFeatures()] == [0.7]
        assert [each.name for each in mixed.incident.scenario.case.hypotheses] == ["Glove"]


def test_a_handover_keeps_zones_and_drawn_wires_and_a_suspended_case_is_reopened(mixed, tmp_path):
    mixed.press("draw_zone")
    shift.draw_area(mixed, WEST)
    mixed.press("click_mast")
    with answering(name=50):
        mixed.click(300, -400)
    shift.at_rest(mixed)
    call_out.fly(mixed)
    mixed.type_in("note", "The hut is empty <b>")
    mixed.type_in("cases_file", str(tmp_path / "cases.csv"))
    call_out.debriefed(mixed)
    mixed.press("suspend")
    shift.at_rest(mixed)
    assert "suspended" in (tmp_path / "cases.csv").read_text(encoding="utf-8")
    file = shift.hand_over(mixed, "The whole case", tmp_path / "case.zip")
    shown, setup = shift.on_show(mixed), mixed.incident.setup
    assert any(entry.endswith("Note: The hut is empty <b>") for entry in shown["log"])

    QgsProject.instance().clear()
    shift.take_over(mixed, file)
    assert shift.on_show(mixed) == shown
    assert mixed.incident.setup.no_fly.hausdorff_distance(setup.no_fly) < 0.01
    assert mixed.incident.setup.scenario.landscape.hazards.text == setup.scenario.landscape.hazards.text
    assert mixed["closed"].text().startswith("Suspended")
    mixed.press("reopen_case")
    assert not mixed["closed"].isVisible() and shift.log_of(mixed)[-1].endswith("open again.")


def test_a_case_that_python_has_packed_opens_with_its_team_and_its_states(window, hilly, tmp_path):
    core = import_module("qsarenv.core")
    (tmp_path / "team.csv").write_text("name,kind,battery_min,batteries,sweep_width_m\nHawk,drone,7,2,\nRex,dog,,,80\n")
    scenario, mission = core.load_scenario(hilly), core.Mission(team=core.read_team(tmp_path / "team.csv"))
    paths = core.mark_sorties(core.plan_paths(scenario, "square", mission), "Hawk/1=flown")
    layers = {"paths": paths, "assignments": core.assign_teams(scenario, mission, 1, paths)}
    core.pack_case(scenario, tmp_path / "case.zip", team=tmp_path / "team.csv", **layers)
    shift.take_over(window, tmp_path / "case.zip")
    assert shift.states(window) == {("Hawk", 1): "flown", ("Hawk", 2): "planned", ("Rex", 1): "planned"}
    window.click_tab("which_drone", 1)
    assert window.reveal("sweep_width_m").value() == 80

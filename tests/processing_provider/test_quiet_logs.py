"""The result comes first, each fact is said once, and details come on request."""

import sys

import pytest
from qgis.core import Qgis, QgsProcessingFeedback, QgsProcessingMultiStepFeedback

from qsarenv.core import Mission, build_scenario, load_scenario, plan_paths, save_scenario
from qsarenv.core.values import sample
from qsarenv.core.values.feedback import SILENT, Feedback, QuietLog
from support.algorithms import DRAWN, algorithm, memory_layer, project_context, temporary_outputs, working_parameters

DATA = ["--osm", sample.OSM_FILE, "--elevation", sample.ELEVATION_FILE, "--climate", sample.CLIMATE]
SMALL = {"PLANNER": "pizza", "DRONES": 2, "BATTERY_MIN": 5}


class Lines(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.lines = []

    def pushInfo(self, text):
        self.lines += text.splitlines()

    def pushWarning(self, text):
        self.lines += text.splitlines()

    def pushFormattedMessage(self, _html, text):
        self.lines += text.splitlines()


@pytest.fixture(scope="module")
def hills(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quiet") / "hills"
    data = {"osm": sample.OSM_FILE, "elevation": sample.ELEVATION_FILE, "climate": sample.CLIMATE}
    save_scenario(build_scenario(sample.IPP, **data, feedback=SILENT), folder, feedback=SILENT)
    return folder


@pytest.fixture(scope="module")
def planned(hills):
    mission, file = Mission(drones=2, battery_min=5), hills.parent / "plan.gpkg"
    plan_paths(load_scenario(hills, feedback=SILENT), "pizza", mission, feedback=SILENT).to_file(file)
    return str(file)


def logged(name, folder, parameters, level=Qgis.ProcessingLogLevel.DefaultLevel, feedback=None):
    log, context = Lines(), project_context()
    context.setLogLevel(level)
    on_the_map = {"MAP": str(folder / "probability.tif")} if algorithm(name).parameterDefinition("MAP") else {}
    given = on_the_map | temporary_outputs(name) | parameters
    assert algorithm(name).run(given, context, feedback or log)[1]
    return log.lines


@pytest.mark.slow
@pytest.mark.parametrize(("name", "first", "most"), [("planpaths", "Chance of", 8), ("compareplanners", "Rank", 15)])
def test_the_default_team_needs_few_lines(hills, name, first, most):
    lines = logged(name, hills, {"EFFORT": 0.05})
    assert lines[0].startswith(first)
    assert "Chance of finding (POS)" in lines[0]
    assert len(set(lines)) == len(lines) <= most
    assert sum(line.startswith("Assumed: ") for line in lines) == 1


def test_the_verbose_log_has_the_heights_and_the_assumptions(hills):
    quiet = "\n".join(logged("planpaths", hills, SMALL))
    verbose = "\n".join(logged("planpaths", hills, SMALL, Qgis.ProcessingLogLevel.Verbose))
    for words in ("Drone 2: set its return height", "never against a real aircraft", "not on field trials"):
        assert (quiet.count(words), verbose.count(words)) == (0, 1)


def test_the_steps_of_a_model_repeat_their_results_and_no_message(steg):
    log = Lines()
    of_the_model = QgsProcessingMultiStepFeedback(2, log)
    for _ in range(2):
        logged("scorepaths", steg, {"PATHS": memory_layer("LineString?crs=EPSG:4326", DRAWN)}, feedback=of_the_model)
    counts = [sum(line.startswith(start) for line in log.lines) for start in ("Chance", "There is no elev", "Assumed")]
    assert counts == [2, 1, 1]


def test_the_papers_drone_has_the_papers_name_beside_the_pos(steg):
    first, *_ = logged("planpaths", steg, {"PLANNER": "pizza", "AIRCRAFT": "ideal", "BUDGET_KM": 1})
    assert first.startswith("Chance of finding (POS)")
    assert "probability of detection" in first


def test_a_command_shows_progress_only_on_a_terminal_and_details_on_request(qsarenv, steg, tmp_path, monkeypatch):
    command = ["plan", steg, "--planner", "pizza", "--drones", 1, "--battery-min", 5, "--out", tmp_path / "plan.gpkg"]
    assert qsarenv(*command).startswith("Chance of finding (POS)")
    assert "\r" not in qsarenv.log
    assert "set its return height" not in qsarenv.log
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    qsarenv(*command, "--verbose")
    assert " 90%\r" in qsarenv.log
    assert "set its return height" in qsarenv.log


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "first", "most"),
    [
        ("buildscenario", "The map holds", 10),
        ("extractfeatures", "Features: ", 8),
        ("probabilitymap", "The map holds", 9),
        ("explaincell", "The cell at", 4),
        ("fitprofile", "The log-normal distribution fits best", 4),
        ("samplepersons", "Lost persons: 100", 2),
        ("launchsites", "Rank  Chance of finding (POS)", 8),
        ("launchreach", "In reach of drone 1, 2: ", 2),
        ("exportmission", "2 mission files", 13),
        ("taskingsheets", "Printed 3 pages", 3),
        ("importflights", "1 path, 0.44 km", 2),
        ("fitbattery", "A battery lasts", 3),
        ("updateprobability", "Chance of finding (POS) so far", 5),
        ("coveragemap", "Chance of finding (POS) so far", 18),
        ("ranksegments", "Rank", 6),
        ("importscenario", "The map holds", 2),
        ("exportscenario", "SAREnv folder: ", 4),
        ("basemap", "On the base map: roads", 2),
        ("caselog", "Log (", 3),
        ("packcase", "Handover file: ", 2),
        ("unpackcase", "Scenario: ", 2),
        ("closecase", "Found at ", 3),
        ("validatemap", "Cases without IPP", 12),
    ],
)
def test_an_algorithm_gives_its_result_first_and_each_fact_once(hills, planned, name, first, most):
    given = working_parameters(hills)[name]
    if "PATHS" in given:
        given = {"PATHS": planned} | ({"FORMAT": "wpml"} if name == "exportmission" else {})
    lines = logged(name, hills, given)
    facts = list(filter(None, lines))
    assert lines[0].startswith(first)
    assert len(set(facts)) == len(facts) <= len(lines) <= most
    assert sum(line.startswith("Assumed: ") for line in lines) <= 1


@pytest.mark.slow
def test_build_keeps_what_was_chosen_and_the_hazards_and_has_the_rest_on_request(qsarenv, tmp_path):
    printed = qsarenv("build", "--ipp", "47.11,9.58", *DATA, "--out", tmp_path / "quiet")
    quiet = qsarenv.log
    assert printed.startswith("The map holds")
    assert len((printed + quiet).splitlines()) <= 12
    for words in ("far too wide for a small child", "Terrain: mountainous", "3.1 km", "chair lift 3", "Assumed: "):
        assert quiet.count(words) == 1
    qsarenv("build", "--ipp", "47.11,9.58", *DATA, "--out", tmp_path / "verbose", "--verbose")
    for words in ("Inside the small ring", "These gaps are assumptions", "the pull of trails"):
        assert (quiet.count(words), qsarenv.log.count(words)) == (0, 1)


def test_what_the_export_leaves_out_of_its_log_is_in_the_pilots_notes(qsarenv, hills, planned, tmp_path):
    qsarenv("export", planned, "--scenario", hills, "--format", "wpml", "--out", tmp_path)
    notes = (tmp_path / "pilot-notes-kmz.txt").read_text(encoding="utf-8")
    for words in ("never against a real aircraft", "lasts 5.0 min in a hover", "above sea level\n  Take-off time"):
        assert (qsarenv.log.count(words), words in notes) == (0, True)
    for words in ("Drone 2: set its return height", "Wires and masts", "have not been flown", "pilot-notes-kmz.txt"):
        assert qsarenv.log.count(words) == 1


def test_a_later_step_of_a_model_names_only_its_new_assumptions(hills, planned):
    log = Lines()
    of_the_model = QgsProcessingMultiStepFeedback(3, log)
    logged("samplepersons", hills, {}, feedback=of_the_model)
    logged("scorepaths", hills, {"PATHS": planned}, feedback=of_the_model)
    logged("coveragemap", hills, {"PATHS": planned}, feedback=of_the_model)
    assumed = [line for line in log.lines if line.startswith("Assumed: ")]
    assert len(assumed) == 2
    assert ["".join(assumed).count(words) for words in ("the profile", "PODs without field trials")] == [1, 1]


def test_only_a_status_is_told_before_the_result():
    told = []
    with QuietLog(Feedback(info=told.append, warn=told.append)) as outer, QuietLog(outer) as feedback:
        feedback.info("message")
        feedback.warn("warning")
        feedback.status("Downloading")
        feedback.status("Downloading")
        told.append("result")
    assert told == ["Downloading", "result", "warning", "message"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["build", "district", "fleet", "launch", "compare", "benchmark"])
def test_long_commands_show_progress_on_a_terminal(qsarenv, hills, tmp_path, monkeypatch, name):
    small = ["--size", "small"]
    arguments = {
        "build": ["--ipp", "47.11,9.58", *DATA, *small, "--out", tmp_path],
        "district": [f"{hills / 'scenario.gpkg'}|ipp", *DATA, *small, "--out", tmp_path],
        "fleet": [hills, *small, "--drones", 1, "--sorties", 1, "--battery-min", 5],
        "launch": [hills, *small, "--drones", 1, "--out", tmp_path / "sites.gpkg"],
        "compare": [hills, *small, "--planners", "pizza", "--drones", 1, "--out", tmp_path / "report.html"],
        "benchmark": [hills, "--planners", "pizza", "--budgets-km", 1, "--seeds", 2, "--workers", 1, "--out", tmp_path],
    }
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    qsarenv(name, *arguments[name])
    *shown, _ = qsarenv.log.split("\r")
    assert len({text for text in shown if text.endswith("%")}) >= 2
    assert not shown[-1].strip()

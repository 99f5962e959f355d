"""The result comes first, each fact is said once, and details come on request."""

import sys

import pytest
from qgis.core import Qgis, QgsProcessingFeedback, QgsProcessingMultiStepFeedback

from qsarenv.core import build_scenario, save_scenario
from qsarenv.core.values import sample
from qsarenv.core.values.feedback import SILENT
from support.algorithms import DRAWN, algorithm, memory_layer, project_context, temporary_outputs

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


def logged(name, folder, parameters, level=Qgis.ProcessingLogLevel.DefaultLevel, feedback=None):
    log, context = Lines(), project_context()
    context.setLogLevel(level)
    given = temporary_outputs(name) | {"MAP": str(folder / "probability.tif")} | parameters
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

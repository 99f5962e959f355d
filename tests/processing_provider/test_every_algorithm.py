"""What holds for all algorithms."""

import gc
import html
import re
import subprocess
import sys
import weakref
from pathlib import Path

import pytest
from qgis.core import QgsProcessingFeedback
from qgis.PyQt import sip

from qsarenv.core.values.product import PLANNING_AID
from qsarenv.processing_provider.provider import ALGORITHMS
from support.algorithms import algorithm, outputs_in, project_context, run

every_algorithm = pytest.mark.parametrize("name", [kind().name() for kind in ALGORITHMS])


def help_paragraphs(name):
    return [html.unescape(text) for text in re.findall("<p>(.*?)</p>", algorithm(name).shortHelpString(), re.DOTALL)]


@every_algorithm
def test_its_help_is_its_own_and_has_the_disclaimer_where_that_applies(name):
    summary, *details = help_paragraphs(name)
    assert summary == algorithm(name).shortDescription()
    assert re.fullmatch(r"[A-Z].{20,200}\.", summary), "the toolbox shows it as a tooltip"
    advisers = (
        "buildscenario probabilitymap planpaths replanpaths exportmission updateprobability ranksegments"
        " launchsites launchreach taskingsheets sizefleet assignteams"
    )
    assert (details[-1] == PLANNING_AID) == (name in advisers.split())
    of_others = {text for kind in ALGORITHMS if kind().name() != name for text in help_paragraphs(kind().name())}
    assert summary not in of_others
    assert len(" ".join(text for text in (summary, *details) if text not in of_others)) > 100


@every_algorithm
def test_python_learns_that_its_parameters_are_deleted(name):
    """Otherwise it takes the next parameter at such an address for the old one, and any dialog may fail."""
    made = algorithm(name).create()
    parameters = made.parameterDefinitions()
    sip.delete(made)
    assert all(map(sip.isdeleted, parameters))


@every_algorithm
def test_it_has_help_on_every_parameter_and_an_icon(name):
    made = algorithm(name)
    assert [parameter.name() for parameter in made.parameterDefinitions() if not parameter.help()] == []
    assert not made.icon().pixmap(16, 16).isNull()
    assert Path(made.svgIconPath()).stem == name


@pytest.mark.slow
@every_algorithm
def test_it_reports_progress_and_writes_its_files(name, working, tmp_path):
    feedback = QgsProcessingFeedback()
    progress = []
    feedback.progressChanged.connect(progress.append)
    outputs = outputs_in(tmp_path, name)
    results = run(name, working[name] | outputs, feedback)
    assert progress == sorted(progress)
    assert progress[-1] == 100
    assert all(type(value) in (int, float, str, bool, type(None)) for value in results.values())
    outputs.pop("MARKED_PERSONS", None)  # needs persons
    for key in ("BASES", "CHOICES"):  # need several scenarios
        outputs.pop(key, None)
    for key in ("RADIO_SHADOW", "HILLSHADE"):  # need elevation
        outputs.pop(key, None)
    for key in ("REACH", "HYPOTHESIS_POINTS", "HYPOTHESIS_AREAS"):  # need a time missing, or a clue
        outputs.pop(key, None)
    if name == "probabilitymap":  # its features have no hazards
        outputs = {key: path for key, path in outputs.items() if not key.startswith("HAZARD_")}
    assert all(results[key] == path and Path(path).exists() for key, path in outputs.items())
    assert not list(tmp_path.glob(".*"))


@every_algorithm
@pytest.mark.parametrize("at_percent", [1, 90])
def test_cancelling_keeps_the_earlier_outputs(name, at_percent, working, tmp_path):
    outputs = outputs_in(tmp_path, name)
    earlier = [Path(path) for path in outputs.values() if Path(path).suffix]
    for path in earlier:
        path.write_text("earlier,find")  # which is a table of cases too, since any other file is refused as that
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda percent: percent >= at_percent and feedback.cancel())
    assert not any(run(name, working[name] | outputs, feedback).values())
    if name in ("builddataset", "builddistrict", "runbenchmark"):
        # These keep their progress, so as to resume, but give no results.
        assert not [path for path in tmp_path.rglob("*") if path.suffix in (".csv", ".html")]
    else:
        assert sorted(tmp_path.iterdir()) == sorted(earlier)
    assert all(path.read_text() == "earlier,find" for path in earlier)


@pytest.mark.slow
def test_each_runs_five_times_as_a_background_task_and_can_be_cancelled(steg):
    """In a process of its own, because the failure is a crash."""
    command = [sys.executable, "-m", "support.background", steg]
    done = subprocess.run(
        command, cwd=Path(__file__).parents[1], capture_output=True, text=True, timeout=600, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert sorted(done.stdout.splitlines()) == sorted(f"{kind().name()} {[True] * 5 + [False]}" for kind in ALGORITHMS)


@pytest.mark.parametrize("changes", [{"PERSONS": "nowhere.gpkg"}, {"DRONE_FIELD": "pilot"}])
def test_a_failed_run_lets_go_of_its_context(working, changes, monkeypatch):
    """Even if a library holds on to a frame of the run, as matplotlib does when it is first imported."""
    kind = type(algorithm("scorepaths"))
    execute = kind.execute
    frames = []

    def execute_and_keep_the_frame(*arguments):
        frames.append(sys._getframe())
        execute(*arguments)

    monkeypatch.setattr(kind, "execute", execute_and_keep_the_frame)
    context = project_context()
    reference = weakref.ref(context)
    gc.disable()
    try:
        assert not algorithm("scorepaths").run(working["scorepaths"] | changes, context, QgsProcessingFeedback())[1]
        del context
        assert frames
        assert reference() is None
    finally:
        gc.enable()

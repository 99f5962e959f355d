import faulthandler
import gc
import sys
import threading
import time
import traceback
from dataclasses import replace
from datetime import datetime, timezone
from functools import partial
from importlib import import_module

import pytest
from qgis.core import QgsProject
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QApplication, QMessageBox
from qgis.utils import iface

from support.window import Window

STDERR = sys.__stderr__
LOW_EFFORT = 0.05


def pytest_configure(config):
    config.addinivalue_line("markers", "planners(*names, effort): the dock runs these planners, or else its own")


def live_plans():
    """The plugin's present module, after any reload."""
    return import_module("qsarenv.core.jobs.live_plans")


@pytest.fixture(scope="session", autouse=True)
def quick_collections():
    """The garbage collection after each test need not go through all that the libraries have made on import."""
    gc.freeze()


@pytest.fixture(autouse=True)
def no_error_in_a_slot(monkeypatch):
    """Qt hands such errors to the hook, and carries on."""
    faulthandler.dump_traceback_later(600, exit=True, file=STDERR)  # a dialog that nobody closes would wait for ever
    errors = []

    def note(*error):
        errors.append("".join(traceback.format_exception(*error)))
        print(errors[-1], file=STDERR)  # at once, since QGIS may not outlive the error

    monkeypatch.setattr(sys, "excepthook", note)
    iface.mainWindow().resize(1366, 700)
    yield
    assert not errors, errors[0]


@pytest.fixture(autouse=True)
def discard_edits(no_error_in_a_slot):
    """Answers QGIS's own question about unsaved edits."""

    def answer():
        if isinstance(box := QApplication.activeModalWidget(), QMessageBox) and box.button(
            QMessageBox.StandardButton.Discard
        ):
            box.button(QMessageBox.StandardButton.Discard).click()

    timer = QTimer(interval=100, timeout=answer)
    timer.start()
    yield
    QgsProject.instance().clear()
    timer.stop()
    gc.collect()  # so that no worker thread of the next test destroys the windows and layouts of this one


@pytest.fixture
def window(steg):
    """The dock with the sample's scenario and two of the paper's drones."""
    opened = Window()
    opened.pick("aircraft", "Ideal: the paper's drone")
    opened.incident.change(drones=2, budget_km=5.0)
    opened.open(steg)
    return opened


@pytest.fixture(scope="session")
def hilly(steg, tmp_path_factory):
    """The same scenario folder with the sample's elevation."""
    core, folder = import_module("qsarenv.core"), tmp_path_factory.mktemp("scenarios") / "hilly"
    core.save_scenario(core.load_scenario(steg, elevation=core.SAMPLE_ELEVATION), folder)
    return folder


@pytest.fixture(autouse=True)
def planners(request, monkeypatch):
    """The dock runs only the planners that a test's mark names, since they take most of the processor's time."""
    mark = request.node.get_closest_marker("planners")
    jobs = live_plans()
    in_order = jobs.planners_in_order

    def marked(setup, chosen, compares):
        if mark is not None and not mark.args:
            return in_order(setup, chosen, compares)
        return [name for name in in_order(setup, chosen, True) if mark is not None and name in mark.args]

    monkeypatch.setattr(jobs, "planners_in_order", marked)
    effort = mark.kwargs.get("effort", LOW_EFFORT) if mark else LOW_EFFORT
    monkeypatch.setattr(jobs, "make_plan", partial(jobs.make_plan, effort=effort))
    sorties = import_module("qsarenv.core.jobs.live_sorties")
    monkeypatch.setattr(sorties, "replan", partial(sorties.replan, effort=effort))


class Clock:
    """The dock takes `now` for the present moment."""

    now = datetime(2027, 1, 15, 12, tzinfo=timezone.utc)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """It is noon in January on a computer that is set to UTC, until a test sets the clock or the zone."""
    stopped = Clock()
    monkeypatch.setattr(import_module("qsarenv.core.jobs.live_day"), "present_moment", lambda: stopped.now)
    with monkeypatch.context() as environment:
        environment.setenv("TZ", "UTC")
        time.tzset()
        yield stopped
    time.tzset()


class Hold:
    """Optimised has `started` once it has made some progress, and goes on when it is `released` or cancelled."""

    def __init__(self):
        self.started, self.released = threading.Event(), threading.Event()
        self.may_score = threading.Event()
        self.may_score.set()


@pytest.fixture
def hold(planners, monkeypatch):
    """Keeps optimised at work for as long as a test needs, on any machine. Name it before `window`."""
    jobs, held = live_plans(), Hold()
    run_planner = jobs.run_planner

    def run_until_held(setup, planner, features_file, show_sketch, show_draft, feedback):
        def on_progress(share):
            feedback.on_progress(share)
            if planner == "optimised" and share > 0:
                held.started.set()
                while not held.released.wait(0.02) and not feedback.is_cancelled():
                    pass

        def show_unless_held(draft):
            while not held.may_score.wait(0.02) and not feedback.is_cancelled():
                pass
            feedback.progress(0)
            show_draft(draft)

        watched = replace(feedback, on_progress=on_progress)
        return run_planner(setup, planner, features_file, show_sketch, show_unless_held, watched)

    monkeypatch.setattr(jobs, "run_planner", run_until_held)
    return held

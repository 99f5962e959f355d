import faulthandler
import gc
import sys
import traceback

import pytest
from qgis.core import QgsApplication, QgsProject
from qgis.PyQt.QtCore import QCoreApplication, QEvent, QTimer
from qgis.PyQt.QtWidgets import QApplication, QMessageBox
from qgis.utils import iface, plugins

from support.window import Window, wait, wait_until

STDERR = sys.__stderr__


@pytest.fixture(autouse=True)
def no_error_in_a_slot(monkeypatch):
    """Qt hands such errors to the hook, and carries on."""
    faulthandler.dump_traceback_later(300, exit=True, file=STDERR)  # a dialog that nobody closes would wait for ever
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda *error: errors.append("".join(traceback.format_exception(*error))))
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
    end_the_docks_work()
    QgsProject.instance().clear()
    timer.stop()
    gc.collect()  # so that no worker thread of the next test destroys the windows and layouts of this one


def end_the_docks_work():
    """A run holds the map open, and must let go of it before the project deletes the file."""
    if dock := getattr(plugins.get("qsarenv"), "dock", None):
        wait_until(lambda: dock.background.cancel() or not QgsApplication.taskManager().countActiveTasks())
    for _ in range(3):  # a task, then its slots, are deleted by the event loop
        wait(0.05)
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()


@pytest.fixture
def window(steg):
    """The dock with the sample's scenario and no aircraft, while the planners are still at work."""
    opened = Window()
    opened.pick("aircraft", "none")
    opened.open(steg)
    return opened

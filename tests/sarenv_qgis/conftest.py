import faulthandler
import gc
import sys
import traceback

import pytest
from qgis.core import QgsProject
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QApplication, QMessageBox
from qgis.utils import iface

from support.window import Window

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
    QgsProject.instance().clear()
    timer.stop()
    gc.collect()  # so that no worker thread of the next test destroys the windows and layouts of this one


@pytest.fixture
def window(steg):
    """The dock with the sample's scenario and two of the paper's drones, while the planners are still at work."""
    opened = Window()
    opened.pick("aircraft", "Ideal: the paper's drone")
    opened.incident.change(drones=2, budget_km=5.0)
    opened.open(steg)
    return opened

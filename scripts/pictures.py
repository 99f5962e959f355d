"""Take the manual's pictures of the demo and the tutorial, in QGIS's desktop: see `make pictures`."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import traceback
from datetime import datetime, timezone
from importlib import import_module
from pathlib import Path
from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtGui import QImage
from qgis.PyQt.QtWidgets import QDockWidget, QScrollArea, QToolBar
from qgis.utils import iface

from qsarenv.core.values import sample

FOLDER = Path("docs/pictures")
TOOLBARS = ("mFileToolBar", "mMapNavToolBar", "mDigitizeToolBar", "mPluginToolBar")
FIRST = [(60, 150), (-170, 200), (-330, 380), (-250, 440), (-90, 330), (60, 560), (380, 400), (400, 150), (200, 60)]
SECOND = [(-200, 20), (-420, 230), (-700, 420), (-520, -40), (-200, -130), (100, -130), (330, -330), (-300, -480)]
ROADSIDE = (-390, 120)
NOW = datetime(2026, 10, 10, 14, 30, tzinfo=timezone.utc)

sys.path.append("tests")
support: Any = import_module("support.window")
call_out: Any = import_module("support.call_out")
live_day: Any = import_module("qsarenv.core.jobs.live_day")


def save(image: QImage, name: str) -> None:
    image.convertToFormat(QImage.Format.Format_RGB32).save(str(FOLDER / f"{name}.jpg"), quality=85)


def shoot(name: str) -> None:
    support.wait(1)
    support.wait_until(lambda: not iface.mapCanvas().isDrawing())
    iface.messageBar().clearWidgets()
    support.wait(0.3)
    save(iface.mainWindow().grab().toImage(), name)


def tidy_window() -> None:
    main_window = iface.mainWindow()
    main_window.setGeometry(0, 0, 1366, 700)  # what a screen of 1366 × 768 leaves
    for toolbar in main_window.findChildren(QToolBar, options=Qt.FindChildOption.FindDirectChildrenOnly):
        toolbar.setVisible(toolbar.objectName() in TOOLBARS)
        main_window.removeToolBarBreak(toolbar)
    for dock in main_window.findChildren(QDockWidget):
        dock.setVisible(dock.objectName() == "Layers")


def demo_project() -> None:
    iface.addProject("build/demo/demo.qgz")
    shoot("demo")
    iface.newProject(False)


def first_line() -> None:
    window = support.Window()
    window.press("sample")
    window.settle()
    window.draw(*FIRST)
    window.click(0, 0, support.RIGHT)
    window.draw(*SECOND)
    window.move(300, -750)
    shoot("draw")
    window.key(Qt.Key.Key_Escape)
    QgsProject.instance().clear()


def whole_call_out(scratch: Path) -> None:
    window = support.Window()
    window.incident.change(time_zone="Europe/Vaduz")
    call_out.take_the_call(window, "Steg 12", (sample.IPP.lat, sample.IPP.lon), sample.OSM_FILE, sample.ELEVATION_FILE)
    call_out.add_direction_and_clue(window)
    window.settle()
    shoot("1-case")
    call_out.set_up_the_team(window, ROADSIDE)
    window.incident.change(wind_mps=5.0, wind_from_deg=270.0)
    window.settle()
    for page in window.panel.findChildren(QScrollArea):
        page.ensureVisible(0, 0)
    shoot("2-team")
    call_out.choose_the_optimised_plan(window)
    shoot("3-plan")
    window.incident.change(missions_folder=str(scratch))
    folder = call_out.fly(window)
    first_sortie = ["-f", "2", "-l", "2", "-r", "110", "-jpeg", "-singlefile"]
    subprocess.run(["pdftoppm", *first_sortie, folder / "tasking.pdf", FOLDER / "4-sheet"], check=True)
    missions = sorted(folder.glob("*.kmz"))
    call_out.drop_logs(window, [call_out.log_of(file, scratch / f"{file.stem}.csv") for file in missions])
    window.press("dismiss")
    shoot("5-results")


def main() -> None:
    status = 1
    try:
        FOLDER.mkdir(exist_ok=True)
        live_day.present_moment = lambda: NOW
        tidy_window()
        demo_project()
        first_line()
        with tempfile.TemporaryDirectory() as scratch:
            whole_call_out(Path(scratch))
        status = 0
    except Exception:  # noqa: BLE001 - QGIS would show a dialog that nobody closes
        os.write(2, traceback.format_exc().encode())
    os._exit(status)


sys.excepthook = lambda *error: os.write(2, "".join(traceback.format_exception(*error)).encode())
QTimer.singleShot(2000, main)

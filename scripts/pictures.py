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
from qgis.PyQt.QtWidgets import QDockWidget, QToolBar
from qgis.utils import iface

from qsarenv.core.values import sample

FOLDER = Path("docs/pictures")
TOOLBARS = ("mFileToolBar", "mMapNavToolBar", "mDigitizeToolBar", "mPluginToolBar")
FIRST = [(60, 150), (-170, 200), (-330, 380), (-250, 440), (-90, 330), (60, 560), (380, 400), (400, 150), (200, 60)]
SECOND = [(-200, 20), (-420, 230), (-700, 420), (-520, -40), (-200, -130), (100, -130), (330, -330), (-300, -480)]
ROADSIDE = (-390, 120)
DESCRIPTION = "Man, 81, grey coat, walks with a stick"
NOW = datetime(2026, 10, 10, 14, 30, tzinfo=timezone.utc)

sys.path.append("tests")
support: Any = import_module("support.window")
call_out: Any = import_module("support.call_out")
shift: Any = import_module("support.shift")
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
    main_window.setGeometry(0, 0, 1366, 740)  # what a screen of 1366 × 768 leaves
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
    window.zoom_in()
    window.draw(*FIRST)
    window.settle()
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
    rest(window)
    shoot("1-case")
    call_out.set_up_the_team(window, ROADSIDE)
    window.incident.change(wind_mps=5.0, wind_from_deg=270.0, sorties=2, hours=2.0, description=DESCRIPTION)
    shift.add_ground_team(window, "Alpha", 4)
    shift.add_dog(window, "Rex", 80)
    for index, name in enumerate(("Hawk", "Kite")):
        window.click_tab("which_drone", index)
        shift.name_the_row(window, name, f"Air {index + 1}")
    rest(window)
    shoot("2-team")
    window.turn_to("Plan")
    shoot("3-plan")
    window.incident.change(missions_folder=str(scratch / "missions"))
    folder = call_out.fly(window)
    first_sortie = ["-f", "2", "-l", "2", "-r", "110", "-jpeg", "-singlefile"]
    subprocess.run(["pdftoppm", *first_sortie, folder / "tasking.pdf", FOLDER / "4-sheet"], check=True)
    shift.mark(window, "Hawk", 1, "aborted", 40)
    shift.mark(window, "Kite", 1, "under_way")
    shift.choose(window, "Kite", 1)
    rest(window)
    shoot("4-fly")
    shift.mark(window, "Alpha", 1, "report_pod", 60)
    missions = sorted(folder.glob("*Kite*.kmz"))
    call_out.drop_logs(
        window, [call_out.log_of(file, scratch / f"flight-{at + 1}.csv") for at, file in enumerate(missions)]
    )
    rest(window)
    shoot("5-results")


def rest(window: Any) -> None:
    """Wait for the dock, and dismiss its messages."""
    window.settle()
    if window["dismiss"].isVisible():
        window.press("dismiss")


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

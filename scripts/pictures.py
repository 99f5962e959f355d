"""Take the manual's pictures of the demo and the tutorial, in QGIS's desktop: see `make pictures`."""

from __future__ import annotations

import os
import sys
import traceback
from importlib import import_module
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsLayoutExporter, QgsProject
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtGui import QImage
from qgis.PyQt.QtWidgets import QDockWidget, QToolBar
from qgis.utils import iface

FOLDER = Path(os.environ.get("QSARENV_PICTURES", "docs/pictures"))
TOOLBARS = ("mFileToolBar", "mMapNavToolBar", "mDigitizeToolBar", "mPluginToolBar")
FIRST = [(60, 150), (-170, 200), (-330, 380), (-250, 440), (-90, 330), (60, 560), (420, 440), (620, 120), (200, 60)]
SECOND = [(-200, 20), (-420, 230), (-700, 420), (-520, -40), (-200, -130), (100, -130), (330, -330), (-300, -480)]

sys.path.append("tests")
support: Any = import_module("support.window")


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


def tutorial() -> None:
    window = support.Window()
    shoot("1-dock")
    window.press("sample")
    window.settle()
    shoot("2-sample")
    window.press("draw")
    for place in FIRST:
        window.click(*place)
    window.click(0, 0, support.RIGHT)
    for place in SECOND:
        window.click(*place)
    window.move(900, -800)
    shoot("3-draw")
    window.key(Qt.Key.Key_Backspace)
    window.key(Qt.Key.Key_Escape)
    window.press("finish")
    window.settle()
    window.press("unsearched")
    window.settle()
    shoot("4-unsearched")
    window.press("unsearched")
    window.click_row("optimised")
    window.press("play")
    controller = iface.mapCanvas().temporalController()
    controller.pause()
    controller.setCurrentFrameNumber(controller.totalFrameCount() // 2)
    shoot("5-playback")
    window.press("play")
    window.press("brief")
    (layout,) = QgsProject.instance().layoutManager().printLayouts()
    save(QgsLayoutExporter(layout).renderPageToImage(0, dpi=115), "6-briefing")
    if "QSARENV_PICTURES" in os.environ:
        QgsLayoutExporter(layout).exportToPdf(str(FOLDER / "briefing.pdf"), QgsLayoutExporter.PdfExportSettings())
        QgsApplication.setUITheme("Night Mapping")
        shoot("dark")


def main() -> None:
    status = 1
    try:
        FOLDER.mkdir(exist_ok=True)
        tidy_window()
        demo_project()
        tutorial()
        status = 0
    except Exception:  # noqa: BLE001 - QGIS would show a dialog that nobody closes
        os.write(2, traceback.format_exc().encode())
    os._exit(status)


sys.excepthook = lambda *error: os.write(2, "".join(traceback.format_exception(*error)).encode())
QTimer.singleShot(2000, main)

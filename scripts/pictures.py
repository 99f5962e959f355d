"""Take the manual's pictures. QGIS's desktop runs this with --code, on the demo project: see `make pictures`."""

from __future__ import annotations

import os
import traceback
from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QEventLoop, Qt, QTimer
from qgis.PyQt.QtWidgets import QDockWidget, QLineEdit, QToolBar
from qgis.utils import iface

FOLDER = Path("docs/pictures")
TOOLBARS = ("mFileToolBar", "mMapNavToolBar", "mDigitizeToolBar", "mAttributesToolBar")


def wait(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(int(seconds * 1000), loop.quit)
    loop.exec()


def demo_project() -> None:
    window = iface.mainWindow()
    window.setGeometry(0, 0, 1440, 900)
    for toolbar in window.findChildren(QToolBar, options=Qt.FindChildOption.FindDirectChildrenOnly):
        toolbar.setVisible(toolbar.objectName() in TOOLBARS)
    docks = {dock.objectName(): dock for dock in window.findChildren(QDockWidget)}
    for name, dock in docks.items():
        dock.setVisible(name in ("Layers", "ProcessingToolbox"))
    docks["ProcessingToolbox"].findChild(QLineEdit).setText("lost person")
    window.resizeDocks([docks["Layers"], docks["ProcessingToolbox"]], [340, 260], Qt.Orientation.Horizontal)
    iface.messageBar().clearWidgets()
    wait(1)
    iface.mapCanvas().setExtent(QgsProject.instance().viewSettings().defaultViewExtent())
    iface.mapCanvas().refresh()
    wait(3)
    window.grab().save(str(FOLDER / "demo.png"))


def main() -> None:
    status = 1
    try:
        FOLDER.mkdir(exist_ok=True)
        demo_project()
        status = 0
    except Exception:  # noqa: BLE001 - QGIS would show a dialog that nobody closes
        os.write(2, traceback.format_exc().encode())
    os._exit(status)


QTimer.singleShot(3000, main)

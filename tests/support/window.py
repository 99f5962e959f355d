"""Working the real QGIS window with mouse and key events, as the tests and the manual's pictures do."""

import time

from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsPointXY, QgsProject
from qgis.PyQt.QtCore import QEvent, QEventLoop, QPoint, QPointF, Qt, QTimer
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QToolBar, QWidget
from qgis.utils import iface, plugins

LEFT, RIGHT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.KeyboardModifier.NoModifier


def wait(seconds):
    loop = QEventLoop()
    QTimer.singleShot(int(seconds * 1000), loop.quit)
    loop.exec()


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "it did not happen in time"
        wait(0.02)


class Window:
    """Opens the dock by its toolbar button. Places are metres east and north of the IPP."""

    def __init__(self):
        self.canvas, plugin = iface.mapCanvas(), plugins["qsarenv"]
        if plugin.dock is None or not plugin.dock.isVisible():
            toolbar = iface.mainWindow().findChild(QToolBar, "mPluginToolBar")
            (action,) = [each for each in toolbar.actions() if each.objectName() == "QSAREnvAction"]
            QTest.mouseClick(toolbar.widgetForAction(action), LEFT)
        wait_until(lambda: plugin.dock.panel is not None)
        self.dock, self.panel, self.search = plugin.dock, plugin.dock.panel, plugin.dock.panel.search

    def __getitem__(self, name):
        return self.panel.findChild(QWidget, name)

    def press(self, name):
        assert self[name].isEnabled(), (name, self.panel.notices.toPlainText())
        QTest.mouseClick(self[name], LEFT)

    def type_in(self, name, text):
        self[name].selectAll()
        QTest.keyClicks(self[name], text)
        QTest.keyClick(self[name], Qt.Key.Key_Return)

    def pick(self, name, text):
        """Choose an item of a combo box from its list."""
        box = self[name]
        target = [box.itemText(index) for index in range(box.count())].index(text)
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(target, 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)

    def open(self, folder):
        self.panel.scenario.open_folder(folder)
        wait_until(lambda: self.search.stage is not None and not self.canvas.isDrawing())

    def draw(self, *places):
        if not self["draw"].isChecked():
            self.press("draw")
        for place in places:
            self.click(*place)

    def settle(self):
        timers = self.search.findChildren(QTimer)
        wait_until(lambda: not self.search.background._jobs and not any(timer.isActive() for timer in timers))
        wait_until(lambda: not self.canvas.isDrawing())

    def scored(self):
        wait_until(lambda: self.search.stage is not None and not self.search.stale)

    def rows(self):
        items = [self["board"].topLevelItem(row) for row in range(self["board"].topLevelItemCount())]
        return {item.text(0).split(". ", 1)[-1]: item for item in items}

    def click_row(self, name):
        board, item = self["board"], self.rows()[name]
        board.scrollToItem(item)
        QTest.mouseClick(board.viewport(), LEFT, NONE, board.visualItemRect(item).center())

    def pixel(self, east_m, north_m):
        scenario = self.search.stage.scenario
        systems = QgsCoordinateReferenceSystem(scenario.crs), self.canvas.mapSettings().destinationCrs()
        point = QgsPointXY(scenario.ipp_xy[0] + east_m, scenario.ipp_xy[1] + north_m)
        place = self.canvas.getCoordinateTransform().transform(
            QgsCoordinateTransform(*systems, QgsProject.instance()).transform(point)
        )
        return QPoint(round(place.x()), round(place.y()))

    def move(self, east_m, north_m):
        nothing = Qt.MouseButton.NoButton
        QApplication.sendEvent(
            self.canvas.viewport(),
            QMouseEvent(QEvent.Type.MouseMove, QPointF(self.pixel(east_m, north_m)), nothing, nothing, NONE),
        )

    def click(self, east_m, north_m, button=LEFT):
        self.move(east_m, north_m)
        QTest.mouseClick(self.canvas.viewport(), button, NONE, self.pixel(east_m, north_m))
        self.scored()

    def key(self, key, modifier=NONE):
        QTest.keyClick(self.canvas, key, modifier)
        self.scored()

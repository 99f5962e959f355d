"""Working the real QGIS window with mouse and key events, as the tests and the manual's pictures do."""

import gc
import time
from contextlib import contextmanager
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsPointXY,
    QgsProject,
    QgsRectangle,
    QgsReferencedRectangle,
)
from qgis.gui import QgsFileWidget
from qgis.PyQt.QtCore import QEvent, QEventLoop, QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from qgis.PyQt.QtGui import QDragEnterEvent, QDropEvent, QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import (
    QApplication,
    QFileDialog,
    QInputDialog,
    QLineEdit,
    QTabWidget,
    QToolBar,
    QToolButton,
    QWidget,
)
from qgis.utils import iface, plugins

LEFT, RIGHT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.KeyboardModifier.NoModifier
PIZZA = "Wedges (pizza)"


def wait(seconds):
    """Qt handles all events that are pending, however short the time."""
    QApplication.sendPostedEvents()
    loop = QEventLoop()
    QTimer.singleShot(int(seconds * 1000), loop.quit)
    loop.exec()


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "it did not happen in time"
        _skip_pauses()
        wait(0.01)


def _skip_pauses():
    """The dock pauses for further changes before it works. None comes while a test waits, so the pause ends now."""
    dock = getattr(plugins.get("qsarenv"), "dock", None)
    for timer in dock.panel.incident.findChildren(QTimer) if dock and dock.panel else ():
        if timer.isActive():
            timer.stop()
            timer.timeout.emit()


class Window:
    """Opens the dock by its toolbar button. Places are metres east and north of the IPP."""

    def __init__(self):
        self.canvas, plugin = iface.mapCanvas(), plugins["qsarenv"]
        if plugin.dock is None or not plugin.dock.isVisible():
            toolbar = iface.mainWindow().findChild(QToolBar, "mPluginToolBar")
            (action,) = [each for each in toolbar.actions() if each.objectName() == "QSAREnvAction"]
            QTest.mouseClick(toolbar.widgetForAction(action), LEFT)
        wait_until(lambda: plugin.dock.panel is not None)
        self.dock, self.panel, self.incident = plugin.dock, plugin.dock.panel, plugin.dock.panel.incident

    def __getitem__(self, name):
        return self.panel.findChild(QWidget, name)

    def turn_to(self, page):
        """By a click on the tab with this word."""
        bar = self.panel.pages.tabBar()
        (index,) = [at for at in range(bar.count()) if page in bar.tabText(at)]
        QTest.mouseClick(bar, LEFT, NONE, bar.tabRect(index).center())
        assert bar.currentIndex() == index
        wait(0)

    def reveal(self, name):
        """Go to a widget as a user would: turn to its page, and open what hides it."""
        pages, widget = self.panel.pages, self[name]
        for index in range(pages.count()):
            if pages.widget(index).isAncestorOf(widget):
                if index != pages.currentIndex():
                    self.turn_to(pages.tabText(index))
                for tabs in pages.widget(index).findChildren(QTabWidget):
                    for at in range(tabs.count()):
                        part = tabs.widget(at)
                        if at != tabs.currentIndex() and (part is widget or part.isAncestorOf(widget)):
                            QTest.mouseClick(tabs.tabBar(), LEFT, NONE, tabs.tabBar().tabRect(at).center())
                wait(0)  # for a new row to be shown
                for more in pages.widget(index).findChildren(QToolButton):
                    is_shut = more.objectName().startswith("more_") and more.isVisible() and not more.isChecked()
                    if is_shut and not widget.isVisible():
                        QTest.mouseClick(more, LEFT)
                        wait(0.05)  # for the nested layouts
                pages.widget(index).ensureWidgetVisible(widget)
        assert widget.isVisible(), name
        assert widget.isEnabled(), (name, self.notices())
        return widget

    def focus(self, name):
        """Without a window manager, no window is active by itself."""
        QApplication.setActiveWindow(iface.mainWindow())
        self.reveal(name).setFocus()
        return self[name]

    def notices(self):
        return self["notices"].toPlainText()

    def press(self, name):
        QTest.mouseClick(self.reveal(name), LEFT)

    def click_tab(self, name, index):
        bar = self.reveal(name)
        back, forth = bar.findChildren(QToolButton)
        while (x := bar.tabRect(index).center().x()) < 0 or (back.isVisible() and x >= back.x()):
            QTest.mouseClick(back if x < 0 else forth, LEFT)
        QTest.mouseClick(bar, LEFT, NONE, bar.tabRect(index).center())

    def tick(self, name):
        QTest.keyClick(self.reveal(name), Qt.Key.Key_Space)

    def from_menu(self, name, text):
        """Choose the entry that holds this text in a button's menu."""
        menu, chosen = self.reveal(name).menu(), []

        def choose():
            chosen.extend(action for action in menu.actions() if text in action.text())
            if not chosen:
                menu.close()
                return
            menu.setActiveAction(chosen[0])
            QTest.keyClick(menu, Qt.Key.Key_Return)

        QTimer.singleShot(0, choose)
        self[name].showMenu()
        assert chosen, (text, [action.text() for action in menu.actions()])

    def drop(self, name, files):
        """Drag files onto the page of this widget."""
        widget, data = self.reveal(name), QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(file)) for file in files])
        copy = Qt.DropAction.CopyAction
        QApplication.sendEvent(widget, QDragEnterEvent(widget.rect().center(), copy, data, LEFT, NONE))
        QApplication.sendEvent(widget, QDropEvent(QPointF(widget.rect().center()), copy, data, LEFT, NONE))

    def type_in(self, name, text):
        edit = self.reveal(name)
        if isinstance(edit, QgsFileWidget):
            edit = edit.lineEdit()
        edit.selectAll()
        QTest.keyClicks(edit, text)
        QTest.keyClick(edit, Qt.Key.Key_Return)

    def pick(self, name, text):
        """Choose an item of a combo box from its list."""
        box = self.reveal(name)
        target = [box.itemText(index) for index in range(box.count())].index(text)
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(target, 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)

    def open(self, folder):
        earlier = self.incident.state.map
        self.panel.map_maker.open_folder(folder)
        wait_until(lambda: self.incident.state.map != earlier)
        self.zoom_in()
        wait_until(lambda: self.incident.setup is not None and not self.canvas.isDrawing())

    def zoom_in(self, reach_m=1800):
        """Look at the ground near the IPP, where a pixel is a few metres. The dock then leaves the view alone."""
        x, y = self.incident.scenario.ipp_xy
        view = QgsRectangle(x - reach_m, y - reach_m, x + reach_m, y + reach_m + 100)
        crs = QgsCoordinateReferenceSystem(self.incident.scenario.crs)
        self.canvas.setReferencedExtent(QgsReferencedRectangle(view, crs))

    def draw(self, *places):
        if not self["draw"].isChecked():
            self.press("draw")
        for place in places:
            self.click(*place)

    def settle(self):
        timers = self.incident.findChildren(QTimer)
        wait_until(lambda: not self.incident.background.is_busy() and not any(timer.isActive() for timer in timers))
        wait_until(lambda: not self.canvas.isDrawing())

    def reopen(self, file):
        """Save the project, close it, move its folder, and open it there."""
        file.parent.mkdir(exist_ok=True)
        assert QgsProject.instance().write(str(file))
        iface.newProject(False)
        moved = file.parent.rename(file.parent.with_name(f"{file.parent.name}, moved"))
        assert iface.addProject(str(moved / file.name))
        assert [layer.name() for layer in QgsProject.instance().mapLayers().values() if not layer.isValid()] == []
        self.scored()

    def scored(self):
        wait_until(
            lambda: self.incident.setup is not None and not self.incident.stale and not self.panel.sorties.is_busy()
        )

    def rows(self):
        items = [self["board"].topLevelItem(row) for row in range(self["board"].topLevelItemCount())]
        return {item.text(0).split(". ", 1)[-1]: item for item in items}

    def click_row(self, name):
        board, item = self.reveal("board"), self.rows()[name]
        board.scrollToItem(item)
        QTest.mouseClick(board.viewport(), LEFT, NONE, board.visualItemRect(item).center())

    def pixel(self, east_m, north_m):
        scenario = self.incident.scenario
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


def algorithm_dialogs():
    return {each for each in QApplication.topLevelWidgets() if each.inherits("QgsProcessingAlgorithmDialogBase")}


def dialog_values(window, page, title, keys, as_text=False):
    """The values with which a dialog opens from a page's cog. A layer is given by its name, or by its file's text."""
    window.turn_to(page)
    others = algorithm_dialogs()
    window.from_menu("toolbox", title)
    gc.collect()
    wait(0.01)  # a dialog is finished when Qt next handles events
    (dialog,) = algorithm_dialogs() - others
    values = {key: dialog.mainWidget().wrappers[key].parameterValue() for key in keys}
    dialog.close()
    if as_text:
        return {key: Path(value).read_text(encoding="utf-8") for key, value in values.items()}
    layers = QgsProject.instance().mapLayers()
    names = {key: layer.name() for key, layer in layers.items()}
    by_source = {layer.source(): layer.name() for layer in layers.values()} | names
    return {
        key: [by_source.get(each, each) for each in value] if isinstance(value, list) else names.get(value, value)
        for key, value in values.items()
    }


def named(name):
    (layer,) = QgsProject.instance().mapLayersByName(name)
    return layer


def sheets(window):
    """The chosen plan's sheets as a layout, whose window is closed again."""
    window.press("brief")
    for designer in iface.openLayoutDesigners():
        designer.close()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # as QGIS's own event loop would
    (layout,) = QgsProject.instance().layoutManager().printLayouts()
    return layout


def layers_on_show():
    """From the top down."""
    root = QgsProject.instance().layerTreeRoot()
    return [node.name() for node in root.findLayers() if node.isVisible()]


@contextmanager
def answering(file=None, name=None):
    """Works the dialogs that ask for a file and for a name or a number. None cancels."""

    def answer():
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QFileDialog):
            name_field = dialog.findChild(QLineEdit, "fileNameEdit")
            name_field.setText(str(file or ""))
            QTest.keyClick(name_field, Qt.Key.Key_Return) if file else dialog.reject()
        elif isinstance(dialog, QInputDialog):
            dialog.setIntValue(name) if isinstance(name, int) else dialog.setTextValue(name or "")
            dialog.accept() if name else dialog.reject()

    timer = QTimer(interval=10, timeout=answer)
    timer.start()
    yield
    timer.stop()

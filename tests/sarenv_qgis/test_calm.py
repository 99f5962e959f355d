"""The dock keeps still, fits a small screen, and shows where a plan breaks a rule."""

import pytest
from qgis.core import QgsCoordinateReferenceSystem, QgsPointXY
from qgis.PyQt.QtCore import QEvent, QObject, QPoint
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit, QTabWidget, QWidget
from qgis.utils import iface

from support.window import LEFT, NONE, wait


def places_of_fields(window):
    fields = window.panel.pages.currentWidget().findChildren((QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit))
    return {each: each.mapTo(window.panel, QPoint()).y() for each in fields if each.isVisible() and each.objectName()}


class Moves(QObject):
    """Notes the places of the fields whenever a widget of the page moves, however briefly."""

    def __init__(self, window):
        super().__init__()
        self.window, self.seen = window, []
        for widget in window.panel.pages.currentWidget().findChildren(QWidget):
            widget.installEventFilter(self)

    def eventFilter(self, _widget, event):
        if event.type() == QEvent.Type.Move:
            self.seen.append(places_of_fields(self.window))
        return False


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("reserve_percent", "40"),
        ("altitude_m", "60"),
        ("launch", "auto"),
        ("start", "nonsense"),
        ("wind_speed", "4"),
        ("last_seen", "10:30"),
        ("direction_deg", "90"),
        ("launch_height_m", "1300"),
    ],
)
@pytest.mark.planners("square")
def test_no_field_moves_while_the_dock_works_on_what_was_typed(window, field, text):
    window.pick("aircraft", "DJI Mavic 3T")
    window.incident.change(drones=1, battery_min=5.0)
    window.settle()
    window.reveal(field)
    wait(0)
    before, moves = places_of_fields(window), Moves(window)
    window.type_in(field, text)
    window.settle()
    moves.deleteLater()
    for places in [*moves.seen, places_of_fields(window)]:
        assert [each.objectName() for each, y in before.items() if places.get(each, y) != y] == []


def test_a_page_that_is_scrolled_to_its_end_stays_when_a_message_goes(window):
    window.reveal("speed_mps")
    window.pick("aircraft", "DJI Mavic 3T")
    window.settle()
    window.incident.background.said.emit("A long warning. " * 12, False)
    wait(0.05)
    bar = window.panel.pages.currentWidget().verticalScrollBar()
    bar.setValue(bar.maximum())
    before = places_of_fields(window)
    window.press("dismiss")
    wait(0.05)
    assert bar.value() > 0
    assert places_of_fields(window) == before


def test_every_page_fits_a_small_screen(window):
    window.pick("aircraft", "DJI Mavic 3T")
    window.settle()
    iface.mainWindow().resize(1366, 745)  # the screen, less a title bar
    window.incident.restarted.emit()  # which dismisses the messages
    for more in window.panel.findChildren(QAbstractButton):
        if more.objectName().startswith("more_"):
            more.setChecked(False)
    for title in ("Case", "Team", "Plan", "Fly", "Results"):
        window.turn_to(title)
        page = window.panel.pages.currentWidget()
        for tabs in page.findChildren(QTabWidget):
            for index in range(tabs.count()):
                tabs.setCurrentIndex(index)
                wait(0.05)  # for the nested layouts
                assert not page.verticalScrollBar().maximum(), (title, tabs.tabText(index))
            tabs.setCurrentIndex(0)


def test_a_click_on_a_violation_shows_its_place(window):
    window.incident.change(aircraft="M3T", drones=1, max_range_m=500.0)
    window.scored()
    window.draw((900, 700))
    (violation,) = window.incident.chosen().violations()
    listed = window.reveal("violations")
    assert [listed.item(row).text() for row in range(listed.count())] == [violation.message]
    QTest.mouseClick(listed.viewport(), LEFT, NONE, listed.visualItemRect(listed.item(0)).center())
    x, y = window.incident.scenario.ipp_xy
    assert window.canvas.mapSettings().destinationCrs() == QgsCoordinateReferenceSystem(window.incident.scenario.crs)
    assert window.canvas.center().distance(QgsPointXY(x + 900, y + 700)) < 20


def test_the_results_show_no_crosses_of_the_vertex_tool(window):
    window.draw((300, 400), (300, 0), (0, 400))
    window.press("move")
    assert iface.actionVertexToolActiveLayer().isChecked()
    window.turn_to("Results")
    assert not iface.actionVertexToolActiveLayer().isChecked()

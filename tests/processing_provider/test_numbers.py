"""What the widgets of numbers and distances offer, and what they send."""

import pytest
from qgis.core import Qgis
from qgis.PyQt.QtCore import QEvent, Qt
from qgis.PyQt.QtGui import QFocusEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QAbstractSpinBox, QApplication, QComboBox

from support.algorithms import algorithm
from support.widgets import every_parameter, widget_of


def box_of(widget):
    return widget if isinstance(widget, QAbstractSpinBox) else widget.findChild(QAbstractSpinBox)


def test_every_number_has_a_range_sends_its_default_and_says_what_none_means():
    for name, each in every_parameter("number", "distance"):
        with widget_of(each) as (wrapper, widget):
            box = box_of(widget)
            assert box.minimum() > -1000, (name, each.name())
            assert box.maximum() <= 1e7 or each.name() == "SEED", (name, each.name())
            assert wrapper.parameterValue() == each.defaultValue(), (name, each.name())
            assert box.text() != "Not set", (name, each.name())
    with widget_of(algorithm("planpaths").parameterDefinition("DRONES")) as (_, widget):
        assert box_of(widget).text() == "Default: 5, or the rows of the team table"


def test_every_length_is_a_distance_in_its_keys_unit():
    units = {"M": Qgis.DistanceUnit.Meters, "KM": Qgis.DistanceUnit.Kilometers}
    for name, each in every_parameter("number", "distance"):
        unit = each.defaultUnit() if each.type() == "distance" else None
        assert unit == units.get(each.name().rpartition("_")[2]), (name, each.name())


@pytest.mark.parametrize(
    ("key", "unit", "typed", "sent"),
    [
        ("CEILING_M", Qgis.DistanceUnit.Feet, 400, 121.92),
        ("CEILING_M", Qgis.DistanceUnit.Feet, None, None),
        ("MAX_RANGE_M", Qgis.DistanceUnit.Kilometers, 1.5, 1500),
        ("BUDGET_KM", Qgis.DistanceUnit.Meters, 15250, 15.25),
    ],
)
def test_a_distance_keeps_its_unit_when_advanced_parameters_are_folded_away(key, unit, typed, sent):
    with widget_of(algorithm("planpaths").parameterDefinition(key)) as (wrapper, widget):
        widget.show()
        units = widget.findChild(QComboBox)
        units.setCurrentIndex(units.findData(int(unit)))
        if typed:
            box_of(widget).setValue(typed)
        assert wrapper.parameterValue() == pytest.approx(sent)
        widget.hide()
        assert wrapper.parameterValue() == pytest.approx(sent)


@pytest.mark.parametrize("key", ["DRONES", "BUDGET_KM"])
def test_typing_replaces_the_words_for_an_empty_number(key):
    with widget_of(algorithm("planpaths").parameterDefinition(key)) as (wrapper, widget):
        box = box_of(widget)
        QApplication.sendEvent(box, QFocusEvent(QEvent.Type.FocusIn, Qt.FocusReason.MouseFocusReason))
        QTest.keyClicks(box, "3\r")
        assert wrapper.parameterValue() == 3

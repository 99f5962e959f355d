"""This form holds the day's conditions, which are the same for the whole team."""

from __future__ import annotations

from qgis.core import QgsSettings
from qgis.gui import QgsDoubleSpinBox
from qgis.PyQt.QtWidgets import QComboBox, QSizePolicy

from ...core.values.parameters.day import DaySettings
from ...core.values.parameters.fields import parameters_of
from ...core.values.wind import COMPASS, MPS_PER_UNIT, POINT_DEG, compass_point
from ...processing_provider.resources import tr
from ..incident import Incident
from ..state import State
from .form import Form
from .widgets import narrow, short_decimal

_UNIT_SETTING = "qsarenv/wind_unit"
_PARAMETERS = parameters_of(DaySettings)
_STRONGEST_MPS = 100


class DayFields(Form):
    """The state holds the wind in m/s, so another unit shows the same wind as another number."""

    def __init__(self, incident: Incident) -> None:
        super().__init__(incident)
        self.add_field(tr("Wind"), self._speed_box(), self._unit_list(), shown_if=self._feels_wind)
        degrees = _PARAMETERS["wind_from_deg"].replace(decimals=1, if_empty="or degrees")
        self.add_field(tr("Wind from"), self._compass_list(), self.editor(degrees), shown_if=self._feels_wind)

    def _feels_wind(self) -> bool:
        return self.incident.state.team.feels_wind

    def _speed_box(self) -> QgsDoubleSpinBox:
        tip = f"<p>{tr(_PARAMETERS['wind_mps'].help)}</p>"
        box = QgsDoubleSpinBox(objectName="wind_speed", toolTip=tip, decimals=1, keyboardTracking=False)
        box.setShowClearButton(False)
        box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

        def show() -> None:
            unit = _unit_of(self.incident.state)
            wanted = round(self.value("wind_mps") / MPS_PER_UNIT[unit], 1)
            if wanted != box.value() or box.suffix() != f" {unit}" or not box.hasFocus():
                box.setSuffix(f" {unit}")
                box.setMaximum(int(_STRONGEST_MPS / MPS_PER_UNIT[unit]))
                box.setValue(wanted)

        def take(speed: float) -> None:
            unit = box.suffix().strip()
            self.incident.change(wind_mps=round(speed * MPS_PER_UNIT[unit], 2), wind_unit=unit)

        self.follow(box, show)
        box.valueChanged.connect(take)
        return box

    def _unit_list(self) -> QComboBox:
        tip = tr("Choose the unit before you type the speed. Another unit shows the same wind.")
        box = _half_wide(QComboBox(objectName="wind_unit", toolTip=tip))
        box.addItems(MPS_PER_UNIT)

        def take() -> None:
            QgsSettings().setValue(_UNIT_SETTING, box.currentText())
            self.set_value("wind_unit", box.currentText())

        self.follow(box, lambda: box.setCurrentText(_unit_of(self.incident.state)))
        box.activated.connect(take)
        return box

    def _compass_list(self) -> QComboBox:
        """Return the list of the points of the compass, which shows the one nearest to the degrees."""
        box = _half_wide(QComboBox(objectName="wind_from", toolTip=tr("Where the wind comes from")))
        box.addItems([tr("Choose…"), *COMPASS])
        box.setMaxVisibleItems(box.count())

        def show() -> None:
            degrees = self.value("wind_from_deg")
            box.setCurrentIndex(0 if degrees is None else box.findText(compass_point(degrees)))

        self.follow(box, show)
        box.activated.connect(lambda index: self.set_value("wind_from_deg", (index - 1) * POINT_DEG if index else None))
        return box


def wind_speed(state: State) -> str:
    """Return the wind's speed in the user's unit."""
    unit = _unit_of(state)
    speed = state.wind_mps / MPS_PER_UNIT[unit]
    return f"{short_decimal(speed)} {unit}"


def _unit_of(state: State) -> str:
    unit = state.wind_unit or QgsSettings().value(_UNIT_SETTING, "")
    return unit if unit in MPS_PER_UNIT else "m/s"


def _half_wide(box: QComboBox) -> QComboBox:
    """Let a list share its row evenly with a box for a number, and return it."""
    narrow(box).setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return box

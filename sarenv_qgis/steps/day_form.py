"""These forms hold the day's wind and times, which are the same for the whole team."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from qgis.core import QgsSettings
from qgis.gui import QgsDoubleSpinBox
from qgis.PyQt.QtCore import Qt, QTimer, QTimeZone
from qgis.PyQt.QtWidgets import QComboBox, QCompleter, QLineEdit, QSizePolicy, QToolButton

from ...core.jobs import live_day
from ...core.jobs.live_day import TIME_KEYS
from ...core.values.clock_times import clock_text, zone_name
from ...core.values.errors import InputError
from ...core.values.parameters.day import START, TIME_ZONE, DaySettings
from ...core.values.parameters.fields import parameters_of
from ...core.values.wind import COMPASS, MPS_PER_UNIT, POINT_DEG, compass_point
from ...processing_provider.resources import tr
from ...processing_provider.wording import short_decimal
from ..incident import Incident
from ..state import State
from .form import Form
from .widgets import Note, narrow

_UNIT_SETTING = "qsarenv/wind_unit"
_PARAMETERS = parameters_of(DaySettings)
_STRONGEST_MPS = 100


class _Times(Form):
    """The fields of this form show times on the clocks of the search's zone, and fix a typed one to its day."""

    def value(self, key: str) -> Any:
        return self.incident.state.day.text_of(key) if key in TIME_KEYS else super().value(key)

    def set_value(self, key: str, value: object) -> None:
        if key not in (*TIME_KEYS, "time_zone"):
            super().set_value(key, value)
        elif value != self.value(key):
            day, text = self.incident.state.day, str(value)
            here = (live_day.present_moment(), self.incident.place(), bytes(QTimeZone.systemTimeZoneId()).decode())
            day = day.with_zone(text, *here) if key == "time_zone" else day.with_time(key, text, *here)
            self.incident.change(**asdict(day))
            self._follow_the_state()  # also if another spelling was typed for the same time

    def zone_edit(self) -> QLineEdit:
        """Return a field for the time zone, which offers the names that hold the typed letters."""
        edit = self.line_edit("time_zone", tr("the computer's: {}").format(zone_name(self.incident.now.astimezone())))
        edit.setToolTip(tr(TIME_ZONE.help))
        names = [bytes(each).decode() for each in QTimeZone.availableTimeZoneIds()]
        completer = QCompleter([name for name in names if "/" in name and not name.startswith("Etc/")], edit)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        edit.setCompleter(completer)
        completer.activated.connect(edit.editingFinished)
        # An open list would swallow the click on the next field.
        whole_names, popup = set(names), completer.popup()
        edit.textEdited.connect(lambda text: text in whole_names and QTimer.singleShot(0, popup.hide))
        return edit

    def add_note(self, name: str, describe: Callable[[], str]) -> None:
        """Add a line that has the text of `describe`, or else the reason why the times cannot be used."""
        note = Note(name, lines=2)

        def show() -> None:
            try:
                note.setText(describe())
            except InputError as error:
                note.setText(f"⚠ {error}")

        self.add_row(note)
        self.follow(note, show)
        self.incident.setup_changed.connect(show)


class LastSeenFields(_Times):
    """The hours missing are counted from this form's time, which needs a zone and so asks for it too."""

    def __init__(self, incident: Incident) -> None:
        super().__init__(incident)
        edit = self.line_edit("last_seen", tr("15:40, or yesterday 15:40"))
        edit.setToolTip(tr("When the person was last seen. The hours are counted to the start on the page Team."))
        self.add_field(tr("or last seen at"), edit)
        zone = self.zone_edit()
        zone.setObjectName("case_time_zone")
        self.add_field(tr("Time zone"), zone)
        self.add_note("last_seen_note", self._check)

    def _check(self) -> str:
        self.incident.state.day.hours_missing(live_day.present_moment(), self.incident.place())
        return ""


class DayFields(_Times):
    """The state holds the wind in m/s, so another unit shows the same wind as another number."""

    def __init__(self, incident: Incident) -> None:
        super().__init__(incident)
        self.add_field(tr("Wind"), self._speed_box(), self._unit_list(), enabled_if=self._feels_wind)
        degrees = _PARAMETERS["wind_from_deg"].replace(decimals=1, if_empty="or degrees")
        self.add_field(tr("Wind from"), self._compass_list(), self.editor(degrees), enabled_if=self._feels_wind)
        self._start = self.line_edit("start", "")
        self._start.setToolTip(f"<p>{tr(START.help)}</p>")
        now = QToolButton(objectName="start_now", text=tr("Now"), toolTip=tr("Plan anew for the present moment"))
        now.clicked.connect(incident.start_now)
        self.add_field(tr("Start"), self._start, now)
        self.add_field(tr("Time zone"), self.zone_edit())
        self.add_note("sun", self._describe_day)

    def _describe_day(self) -> str:
        """Return the line with sunset and dusk, and show in an empty start what now is."""
        day, now, place = self.incident.state.day, self.incident.now, self.incident.place()
        self._start.setPlaceholderText(tr("now"))
        text = day.describe_sun(now, place)
        if not day.start and self.value("map"):
            self._start.setPlaceholderText(tr("now: planned for {}").format(clock_text(day.start_moment(now))))
        if text and day.is_zone_doubtful(now, place):
            text += tr(". For local times, give the time zone.")
        return text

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

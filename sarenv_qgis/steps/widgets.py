"""Small widgets that the dock's boxes share, most of them bound to a field of the state."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

from qgis.core import Qgis, QgsApplication, QgsMapLayer, QgsProject
from qgis.gui import (
    QgsCollapsibleGroupBoxBasic,
    QgsDoubleSpinBox,
    QgsMapCanvas,
    QgsMapLayerComboBox,
    QgsMapToolEmitPoint,
)
from qgis.PyQt.QtCore import QLocale, Qt
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from ...core.geo.projection import to_position
from ...core.values.errors import SearchError
from ...core.values.parameters.kinds import Choice, Count, Number, Parameter, Switch
from ...processing_provider.parameters.table import help_of
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import crs_text
from ..canvas.tools import put_away
from ..search import Search

_UNBOUNDED = 99_999


class Box(QgsCollapsibleGroupBoxBasic):
    """One step of the work, as rows of widgets."""

    def __init__(self, search: Search, title: str) -> None:
        super().__init__(title)
        self.search = search
        self._title = title
        self.grid = QGridLayout(self)
        self.setScrollOnExpand(False)
        self.grid.setContentsMargins(6, 4, 6, 4)
        self.grid.setSpacing(3)

    def summarise(self, summary: str) -> None:
        """Add to the title what matters when the box is closed."""
        self.setTitle(f"{self._title}: {summary[:40].replace('&', '&&')}" if summary else self._title)

    def add_row(self, *widgets: QWidget) -> None:
        row = QHBoxLayout()
        for widget in widgets:
            row.addWidget(widget)
        self.grid.addLayout(row, self.grid.rowCount(), 0, 1, -1)

    def attempt(self, action: Callable[[], object]) -> None:
        """Do something, and show the reason if it fails."""
        try:
            action()
        except SearchError as error:
            self.search.background.said.emit(str(error), True)

    def button(
        self, name: str, text: str, tip: str, icon: str, action: Callable[[], object], wide: bool = True
    ) -> QToolButton:
        """`icon` is one of QGIS's, which follow its theme. A button that is not `wide` shows that alone."""
        button = QToolButton(objectName=name, text=text, toolTip=tip, icon=QgsApplication.getThemeIcon(f"/{icon}.svg"))
        if wide:
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        button.clicked.connect(lambda: self.attempt(action))
        return button

    def editor(self, parameter: Parameter) -> QWidget:
        """The widget for a number, a choice or a switch of the table."""
        match parameter:
            case Number():
                return self._spin_box(parameter)
            case Switch():
                return self._check_box(parameter)
            case Choice():
                titles: dict[str | None, str] = {None: _unset(parameter)} if parameter.default is None else {}
                return self.choice(parameter.key, titles | {name: name for name in parameter.names}, help_of(parameter))
        raise TypeError(f"The dock has no widget for a {type(parameter).__name__}.")

    def _spin_box(self, number: Number) -> QgsDoubleSpinBox:
        """A number that may be left out is so one step below its range, where emptying the box puts it."""
        box = QgsDoubleSpinBox(objectName=number.key, toolTip=help_of(number), keyboardTracking=False)
        box.setDecimals(number.decimals)
        box.setSuffix(number.suffix)
        box.setShowClearButton(number.default is None)
        least, most = _range_of(number)
        box.setRange(least, most)
        box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        if number.default is None:
            box.setMinimum(least - 10**-number.decimals)
            box.setSpecialValueText(_unset(number))

        def show() -> None:
            value = getattr(self.search.state, number.key)
            box.setValue(box.minimum() if value is None else value)

        def take(value: float) -> None:
            if number.default is None and value == box.minimum():
                self.search.change(**{number.key: None})
            else:
                self.search.change(**{number.key: int(value) if isinstance(number, Count) else value})

        self.follow(box, show)
        box.valueChanged.connect(take)
        return box

    def _check_box(self, switch: Switch) -> QCheckBox:
        box = QCheckBox(tr(switch.title), objectName=switch.key, toolTip=help_of(switch))
        self.follow(box, lambda: box.setChecked(getattr(self.search.state, switch.key)))
        box.toggled.connect(lambda checked: self.search.change(**{switch.key: checked}))
        return box

    def choice(self, key: str, titles: Mapping[Any, str], tip: str) -> QComboBox:
        box = _narrow(QComboBox(objectName=key, toolTip=tip))
        for value, title in titles.items():
            box.addItem(title, value)
        self.follow(box, lambda: box.setCurrentIndex(box.findText(titles.get(getattr(self.search.state, key), ""))))
        box.activated.connect(lambda _: self.search.change(**{key: box.currentData()}))
        return box

    def layer_choice(
        self, key: str, kind: Qgis.LayerFilter, empty: str, choose: Callable[[QgsMapLayer | None], None] | None = None
    ) -> QgsMapLayerComboBox:
        """Only the user's choice counts: the box itself moves on to another layer when its own is removed."""
        box = _narrow(QgsMapLayerComboBox(objectName=key))
        box.setFilters(kind)
        box.setAllowEmptyLayer(True, empty)
        self.follow(box, lambda: box.setLayer(self.search.layer(key)))
        choose = choose or (lambda layer: self.search.change(**{key: "" if layer is None else layer.id()}))
        box.activated.connect(lambda _: choose(box.currentLayer()))
        return box

    def position(self, key: str, hint: str, canvas: QgsMapCanvas) -> tuple[QLineEdit, QToolButton]:
        """A position to type, and a button to click it on the map."""
        edit = QLineEdit(objectName=key, placeholderText=hint)
        tool = QgsMapToolEmitPoint(canvas)
        self.follow(edit, lambda: edit.hasFocus() or edit.setText(getattr(self.search.state, key)))
        edit.editingFinished.connect(lambda: self.search.change(**{key: edit.text().strip()}))
        button = self.button(
            f"click_{key}",
            "",
            tr("Click it on the map"),
            "cursors/mCapturePoint",
            lambda: canvas.setMapTool(tool),
            wide=False,
        )
        button.setCheckable(True)
        tool.setButton(button)
        tool.setParent(self)

        def take(x: float, y: float) -> None:
            put_away(tool)
            crs = crs_text(canvas.mapSettings().destinationCrs())
            if crs is None or not QgsProject.instance().count():
                raise SearchError(tr("The project has no map to click on. Add a base map, or type the position."))
            position = to_position(x, y, crs)
            edit.setText(f"{position.lat:.6f}, {position.lon:.6f}")
            self.search.change(**{key: edit.text()})

        tool.canvasClicked.connect(lambda point, _: self.attempt(lambda: take(point.x(), point.y())))
        return edit, button

    def follow(self, widget: QWidget, update: Callable[[], object]) -> None:
        """Keep a widget in step with the state."""

        def quietly() -> None:
            widget.blockSignals(True)
            update()
            widget.blockSignals(False)

        self.search.state_changed.connect(quietly)
        quietly()


def label(text: str = "", name: str = "", wrap: bool = False) -> QLabel:
    """It shows any text as it is."""
    return QLabel(text, objectName=name, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)


def decimal(value: float, decimals: int = 1) -> str:
    return str(QLocale().toString(float(value), "f", decimals))


def percent(share: float) -> str:
    return f"{decimal(100 * share, 2)}%"


def _range_of(number: Number) -> tuple[float, float]:
    """The least and the most that its bounds allow with its decimals."""
    step = 10**-number.decimals
    least = -_UNBOUNDED if number.at_least is None else math.ceil(round(number.at_least / step, 6)) * step
    most = _UNBOUNDED if number.at_most is None else number.at_most
    if number.above is not None:
        least = max(least, number.above + step)
    if number.below is not None:
        most = min(most, number.below - step)
    return least, most


def _unset(parameter: Parameter) -> str:
    return tr(parameter.if_empty) or tr("not set")


def _narrow(box: QComboBox) -> QComboBox:
    """Long names must not widen the dock."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(4)
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return box

"""Each of the dock's pages is a form, whose widgets are bound to the fields of the state."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from qgis.core import Qgis, QgsApplication, QgsMapLayer, QgsProject, QgsVectorLayer
from qgis.gui import QgsDoubleSpinBox, QgsFileWidget, QgsMapCanvas, QgsMapLayerComboBox, QgsMapTool
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QMenu,
    QSizePolicy,
    QTabWidget,
    QToolButton,
    QWidget,
)

from ...core.jobs.live_maps import position_text
from ...core.values.parameters.kinds import Choice, Count, Number, Parameter, Switch
from ...core.values.position import EXAMPLES, Position
from ...processing_provider.parameters.definitions import help_of
from ...processing_provider.resources import tr
from ..canvas import project_layers
from ..canvas.map_tools import PointTool, put_away
from ..incident import Incident
from .widgets import add_menu, as_typed, label, narrow

_UNBOUNDED = 99_999


class Form(QWidget):
    """A form has rows of widgets, with any titles in a column of their own."""

    def __init__(self, incident: Incident) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # tool buttons take none, and a field would keep what is typed
        self.incident = incident
        self.do_now = incident.background.do_now
        self.grid = QGridLayout(self)
        self.grid.setContentsMargins(0, 0, 0, 0)
        self.grid.setSpacing(3)
        self.grid.setColumnStretch(1, 1)
        self._rows_with_titles: list[int] = []
        self._followers: list[tuple[QWidget, Callable[[], object]]] = []
        incident.state_changed.connect(self._follow_the_state)

    def add_row(self, *widgets: QWidget, stretch: int = 0) -> None:
        """Add widgets across the whole width. Rows with a `stretch` share the height that is left."""
        row = self.grid.rowCount()
        self.grid.addLayout(_side_by_side(widgets), row, 0, 1, -1)
        self.grid.setRowStretch(row, stretch)

    def add_field(
        self,
        title: str,
        *widgets: QWidget,
        shown_if: Callable[[], bool] | None = None,
        enabled_if: Callable[[], bool] | None = None,
    ) -> QLabel:
        """Add a titled row, and return its title.

        It may come and go only by a choice from a list above it, or it would move the others.
        """
        row = self.grid.rowCount()
        heading = label(title)
        self.grid.addWidget(heading, row, 0)
        self._rows_with_titles.append(row)
        self.grid.addLayout(_side_by_side(widgets), row, 1)
        if shown_if is not None:
            for widget in (heading, *widgets):
                self.show_if(widget, shown_if)
        if enabled_if is not None:
            for widget in (heading, *widgets):
                self.enable_if(widget, enabled_if)
        return heading

    def enable_if(self, widget: QWidget, condition: Callable[[], bool]) -> None:
        self.follow(widget, lambda: widget.setEnabled(condition()))

    def add_tabs(self, name: str, parts: Mapping[str, QWidget]) -> QTabWidget:
        """Add parts of which one shows at a time, each under its title. They take the height that is left."""
        tabs = QTabWidget(objectName=name, documentMode=True, usesScrollButtons=False)
        tabs.tabBar().setExpanding(True)
        for title, part in parts.items():
            part.setContentsMargins(0, 3, 0, 0)
            tabs.addTab(part, title)
        self.add_row(tabs, stretch=1)
        return tabs

    def show_if(self, widget: QWidget, condition: Callable[[], bool]) -> None:
        self.follow(widget, lambda: widget.setVisible(condition()))

    def add_heading(self, text: str) -> None:
        heading = label(text)
        heading.setStyleSheet("font-weight: bold; margin-top: 5px")
        self.add_row(heading)

    def add_more(self, name: str, title: str, form: Form | None = None) -> Form:
        """Add a form for what few need, which a click on its title opens, and return it."""
        more = Form(self.incident) if form is None else form
        more.hide()
        toggle = QToolButton(objectName=name, text=title, checkable=True, autoRaise=True)
        toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        toggle.setArrowType(Qt.ArrowType.RightArrow)
        toggle.toggled.connect(more.setVisible)
        toggle.toggled.connect(
            lambda on: toggle.setArrowType(Qt.ArrowType.DownArrow if on else Qt.ArrowType.RightArrow)
        )
        self.grid.addWidget(toggle, self.grid.rowCount(), 0, 1, -1, Qt.AlignmentFlag.AlignLeft)
        self.add_row(more)
        return more

    def align(self, *inner: Form) -> None:
        """Give the titles of the forms within this one the same width as its own."""
        forms = [self, *inner]
        titles = [form.grid.itemAtPosition(row, 0) for form in forms for row in form._rows_with_titles]
        width = max(title.widget().sizeHint().width() for title in titles)
        for form in forms:
            form.grid.setColumnMinimumWidth(0, width)

    def fill_up(self) -> None:
        """Keep the rows so far at the top."""
        self.add_row(QWidget(), stretch=1)

    def value(self, key: str) -> Any:
        """Return the value that the widget for a key shows."""
        return getattr(self.incident.state, key)

    def set_value(self, key: str, value: object) -> None:
        self.incident.change(**{key: value})

    def button(
        self, name: str, text: str, tip: str, icon: str, action: Callable[[], object], wide: bool = True
    ) -> QToolButton:
        """Return a button with one of QGIS's icons, which follow its theme. Unless it is `wide`, it has no text."""
        button = QToolButton(objectName=name, text=text, toolTip=tip, icon=QgsApplication.getThemeIcon(f"/{icon}.svg"))
        if wide:
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        button.clicked.connect(lambda: self.do_now(action))
        return button

    def main_button(self, name: str, text: str, tip: str, icon: str, action: Callable[[], object]) -> QToolButton:
        """Return the large button that a page leads up to."""
        button = self.button(name, text, tip, icon, action)
        font = button.font()
        font.setBold(True)
        button.setFont(font)
        button.setMinimumHeight(2 * self.fontMetrics().height())
        return button

    def tool_button(self, name: str, text: str, tip: str, icon: str, tool: QgsMapTool) -> QToolButton:
        """Return a button that starts and ends a map tool, and is down while that is in use."""

        def toggle() -> None:
            if tool.isActive():
                put_away(tool)
            else:
                tool.canvas().setMapTool(tool)
                tool.canvas().setFocus()

        button = self.button(name, text, tip, icon, toggle, wide=bool(text))
        button.setCheckable(True)
        tool.setButton(button)
        tool.setParent(self)
        return button

    def line_edit(self, key: str, hint: str) -> QLineEdit:
        edit = QLineEdit(objectName=key, placeholderText=hint)

        def show() -> None:
            if not edit.isModified() and edit.text() != self.value(key):
                edit.setText(self.value(key))

        def take() -> None:
            edit.setModified(False)
            self.set_value(key, edit.text().strip())

        self.follow(edit, show)
        edit.editingFinished.connect(take)
        return edit

    def file_edit(self, key: str, hint: str) -> QgsFileWidget:
        file = QgsFileWidget(objectName=key)
        file.lineEdit().setPlaceholderText(hint)
        self.follow(file, lambda: file.filePath() == self.value(key) or file.setFilePath(self.value(key)))
        file.fileChanged.connect(lambda path: self.set_value(key, path))
        return file

    def editor(self, parameter: Parameter) -> QWidget:
        """Return the widget for a parameter that is a number, a choice or a switch."""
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
        """Return a box for a number. "Not given" lies one step below the range, where emptying the box puts it."""
        box = QgsDoubleSpinBox(objectName=number.key, toolTip=help_of(number), keyboardTracking=False)
        box.setDecimals(number.decimals)
        box.setSuffix(number.suffix)
        box.setSingleStep(0.1 if number.at_most == 1 else 1)
        box.setShowClearButton(number.default is None)
        least, most = _range_of(number)
        box.setRange(least, most)
        box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        if number.default is None:
            box.setMinimum(least - 10**-number.decimals)
            box.setSpecialValueText(_unset(number))

        def show() -> None:
            value = self.value(number.key)
            wanted = box.minimum() if value is None else value
            if wanted != box.value() or not box.hasFocus():  # which leaves a number alone that is being typed
                box.setValue(wanted)

        def take(value: float) -> None:
            if number.default is None and value == box.minimum():
                self.set_value(number.key, None)
            else:
                self.set_value(number.key, int(value) if isinstance(number, Count) else value)

        self.follow(box, show)
        box.valueChanged.connect(take)
        return box

    def percent_box(self, key: str, tip: str, if_empty: str = "") -> QgsDoubleSpinBox:
        """Return a box for a chance. With `if_empty`, 0 stands for none."""
        box = QgsDoubleSpinBox(objectName=key, toolTip=tip, decimals=0, suffix="%", keyboardTracking=False)
        box.setRange(0 if if_empty else 1, 100)
        box.setSingleStep(5)
        box.setShowClearButton(False)
        box.setSpecialValueText(if_empty)

        def show() -> None:
            if (wanted := round(100 * (self.value(key) or 0))) != box.value() or not box.hasFocus():
                box.setValue(wanted)

        self.follow(box, show)
        box.valueChanged.connect(lambda percent: self.set_value(key, percent / 100 or None))
        return box

    def _check_box(self, switch: Switch) -> QCheckBox:
        box = QCheckBox(tr(switch.title), objectName=switch.key, toolTip=help_of(switch))
        self.follow(box, lambda: box.setChecked(self.value(switch.key)))
        box.toggled.connect(lambda checked: self.set_value(switch.key, checked))
        return box

    def choice(self, key: str, titles: Mapping[Any, str], tip: str) -> QComboBox:
        box = narrow(QComboBox(objectName=key, toolTip=tip))
        for value, title in titles.items():
            box.addItem(title, value)
        indices = {value: index for index, value in enumerate(titles)}
        self.follow(box, lambda: box.setCurrentIndex(indices.get(self.value(key), -1)))
        box.activated.connect(lambda _: self.set_value(key, box.currentData()))
        return box

    def layer_choice(
        self, key: str, kind: Qgis.LayerFilter, empty: str, choose: Callable[[QgsMapLayer | None], None] | None = None
    ) -> QgsMapLayerComboBox:
        """Return a list of layers. Only the user's choice counts, since the list moves on when its layer is removed."""
        box = narrow(QgsMapLayerComboBox(objectName=key))
        box.setFilters(kind)
        box.setAllowEmptyLayer(True, empty)
        self.follow(box, lambda: box.setLayer(self.incident.layer(key)))
        choose = choose or (lambda layer: self.incident.change(**{key: "" if layer is None else layer.id()}))
        box.activated.connect(lambda _: choose(box.currentLayer()))
        return box

    def position(self, key: str, hint: str, canvas: QgsMapCanvas) -> tuple[QLineEdit, QToolButton]:
        """Return a field for typing a position, and a button for clicking it on the map."""
        edit = self.line_edit(key, hint)
        edit.setToolTip(tr("Latitude first, then longitude; or UTM or MGRS. For example: {}").format(EXAMPLES))

        def take(position: Position) -> None:
            edit.setModified(False)
            self.set_value(key, position_text(position))

        tool = PointTool(canvas, self.incident, take)
        return edit, self.tool_button(f"click_{key}", "", tr("Click it on the map"), "cursors/mCapturePoint", tool)

    def follow(self, widget: QWidget, update: Callable[[], object]) -> None:
        """Keep a widget in step with the state."""

        self._followers.append((widget, update))
        _quietly(widget, update)

    def menu_button(self, name: str, text: str, tip: str, icon: str, fill: Callable[[QMenu], None]) -> QToolButton:
        """Return a button that opens a menu, which `fill` fills each time."""
        button = self.button(name, text, tip, icon, lambda: None)
        add_menu(button, fill, QToolButton.ToolButtonPopupMode.InstantPopup)
        return button

    def list_layers(self, menu: QMenu, key: str, *roles: str) -> None:
        """Fill a menu with the user's layers and those of these roles. Those in the state's `key` are ticked."""
        for layer in QgsProject.instance().layerTreeRoot().layerOrder():
            has_shapes = isinstance(layer, QgsVectorLayer) and layer.isSpatial()
            if has_shapes and project_layers.role_of(layer) in ("", *roles):
                action = menu.addAction(as_typed(layer.name()))
                action.setCheckable(True)
                action.setChecked(layer.id() in self.value(key))
                action.toggled.connect(partial(self.use_layer, key, layer.id()))
        menu.addSeparator()

    def use_layer(self, key: str, layer_id: str, is_used: bool) -> None:
        """Put a layer into the state's list of this `key`, or take it out."""
        others = [each for each in self.value(key) if each != layer_id]
        self.set_value(key, [*others, layer_id] if is_used else others)

    def retire(self) -> None:
        """Take the form out of the dock. An edit that is under way is dropped, since its subject is gone."""
        self._followers = []
        for widget in self.findChildren(QWidget):
            widget.blockSignals(True)
        self.setParent(None)
        self.deleteLater()
        sip.transferto(self, None)

    def _follow_the_state(self) -> None:
        for widget, update in self._followers:
            _quietly(widget, update)


def _quietly(widget: QWidget, update: Callable[[], object]) -> None:
    widget.blockSignals(True)
    update()
    widget.blockSignals(False)


def _side_by_side(widgets: Sequence[QWidget]) -> QHBoxLayout:
    row = QHBoxLayout()
    for widget in widgets:
        row.addWidget(widget)
    return row


def _range_of(number: Number) -> tuple[float, float]:
    """Return the least and the most that a number's bounds allow with its decimals."""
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

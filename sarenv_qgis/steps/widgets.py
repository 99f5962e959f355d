"""Small widgets that the dock's boxes share, most of them bound to a field of the state."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from qgis.core import Qgis, QgsApplication, QgsMapLayer, QgsProject
from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsMapCanvas, QgsMapLayerComboBox, QgsMapToolEmitPoint
from qgis.PyQt.QtCore import QLocale, Qt
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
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
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import crs_text
from ..search import Search


class Box(QgsCollapsibleGroupBoxBasic):
    """One step of the work, as rows of widgets."""

    def __init__(self, search: Search, title: str) -> None:
        super().__init__(title)
        self.search, self._title, self.grid = search, title, QGridLayout(self)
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

    def spin_box(self, key: str, least: float, most: float, decimals: int, unit: str = "") -> QDoubleSpinBox:
        box = QDoubleSpinBox(
            objectName=key, decimals=decimals, minimum=least, maximum=most, suffix=unit, keyboardTracking=False
        )
        kind = type(getattr(self.search.state, key))
        self.follow(box, lambda: box.setValue(getattr(self.search.state, key)))
        box.valueChanged.connect(lambda value: self.search.change(**{key: kind(value)}))
        return box

    def choice(self, key: str, titles: Mapping[str, str], tip: str) -> QComboBox:
        box = _narrow(QComboBox(objectName=key, toolTip=tip))
        for value, title in titles.items():
            box.addItem(title, value)
        self.follow(box, lambda: box.setCurrentIndex(box.findData(getattr(self.search.state, key))))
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
        edit, tool = QLineEdit(objectName=key, placeholderText=hint), QgsMapToolEmitPoint(canvas)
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
            canvas.unsetMapTool(tool)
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


def _narrow(box: QComboBox) -> QComboBox:
    """Long names must not widen the dock."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(4)
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return box

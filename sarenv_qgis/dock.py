"""The dock opens at once, and imports numpy and all else that its panel needs in the background."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.gui import QgisInterface, QgsDockWidget
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QLabel

from ..core.values.feedback import Feedback
from ..core.values.packages import require_packages
from ..core.values.product import NAME
from ..processing_provider.resources import tr
from .background import Background

if TYPE_CHECKING:
    from .panel import Panel

_WIDTH_IN_LINES = 24


class Dock(QgsDockWidget):
    def __init__(self, iface: QgisInterface) -> None:
        super().__init__(NAME, objectName="QSAREnvDock")
        self._iface, self.background = iface, Background()
        self.panel: Panel | None = None
        waiting = QLabel(
            tr("Loading…"),
            alignment=Qt.AlignmentFlag.AlignCenter,
            wordWrap=True,
            textFormat=Qt.TextFormat.PlainText,
        )
        self.setWidget(waiting)
        self.background.said.connect(waiting.setText)
        self.background.compute("imports", _import_the_rest, self._fill)

    def close_down(self) -> None:
        if self.panel is not None:
            self.panel.close_down()
        self.background.stop()

    def _fill(self, _: None) -> None:
        from .panel import Panel

        self.background.said.disconnect()
        self.panel = Panel(self._iface, self.background)
        self.setWidget(self.panel)
        width = max(self.width(), _WIDTH_IN_LINES * self.fontMetrics().height())
        self._iface.mainWindow().resizeDocks([self], [width], Qt.Orientation.Horizontal)


def _import_the_rest(_feedback: Feedback) -> None:
    require_packages()
    from . import panel  # noqa: F401

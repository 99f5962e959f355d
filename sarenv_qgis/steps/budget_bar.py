"""The bar that shows what a sortie has used of its budget."""

from __future__ import annotations

from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QProgressBar

from ...core.reports.palette import line_colour
from ...core.scoring.overlays import Spending
from ...processing_provider.resources import tr
from ..canvas.marks import OVER_BUDGET
from .widgets import decimal

_STEPS = 1000
_DECIMALS = 3  # less than a metre over is rounding


class BudgetBar(QProgressBar):
    def __init__(self) -> None:
        tip = tr(
            "With an aircraft: minutes from take-off to landing, with the dashed way home, out of the battery less its "
            "reserve. They are for still air, by a model that was checked against a simulator and never in flight."
        )
        super().__init__(objectName="budget", maximum=_STEPS, toolTip=tip)

    def show_spending(self, drone: int, spending: Spending | None) -> None:
        """For the drone with this number. Without figures, the bar is empty."""
        is_over = spending is not None and round(spending.left, _DECIMALS) < 0
        if spending is None:
            self.setFormat(tr("Drone {}").format(drone))
            self.setValue(0)
        else:
            self.setFormat(_text(drone, spending, is_over))
            self.setValue(
                _STEPS if spending.left <= 0 else int(_STEPS * spending.used / (spending.used + spending.left))
            )
        self._set_colour(QColor(OVER_BUDGET if is_over else line_colour(drone - 1)))

    def _set_colour(self, colour: QColor) -> None:
        sheet = (
            "QProgressBar {text-align: center; border: 1px solid gray; border-radius: 2px; background: transparent}"
            f"QProgressBar::chunk {{background: rgba({colour.red()}, {colour.green()}, {colour.blue()}, 110)}}"
        )
        if sheet != self.styleSheet():
            self.setStyleSheet(sheet)


def _text(drone: int, spending: Spending, is_over: bool) -> str:
    if spending.is_timed:
        text = tr("Drone {}: {} min, {} over the budget") if is_over else tr("Drone {}: {} min to landing, {} left")
        return text.format(drone, decimal(spending.used), decimal(abs(spending.left)))
    text = tr("Drone {}: {} km over the budget") if is_over else tr("Drone {}: {} km left")
    return text.format(drone, decimal(abs(spending.left), 2))

"""The charts show the POS over time and a sortie from the side, in the theme's colours."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from qgis.PyQt.QtCore import QLocale, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QLabel, QWidget

from ...processing_provider.resources import tr
from ...processing_provider.sheets.profile import axis_ticks, paint_profile
from ...processing_provider.wording import drone_title
from ..incident import Incident

# Both read on white and on dark grey.
OWN_COLOUR, SELECTED_COLOUR = "#2f8bff", "#f07b12"


@dataclass(frozen=True)
class Curve:
    """A curve's `timeline` has `time_min` and `probability`. One without a colour stays in the background, unnamed."""

    timeline: pd.DataFrame
    colour: str = ""
    dashed: bool = False
    name: str = ""


class Chart(QWidget):
    def __init__(self) -> None:
        super().__init__(
            objectName="chart",
            minimumHeight=80,
            toolTip=tr("The chance of finding, over time. The grey lines are the other plans."),
        )
        self.curves: Sequence[Curve] = ()
        self._sample = QLabel(self, maximumWidth=0)  # themes colour labels, but not widgets that they do not know

    def show_curves(self, curves: Sequence[Curve]) -> None:
        self.curves = sorted(curves, key=lambda curve: bool(curve.colour))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.curves:
            return
        end, top = (
            max(1e-9, *(curve.timeline[key].iloc[-1] for curve in self.curves)) for key in ("time_min", "probability")
        )
        painter, ink, line = QPainter(self), self._sample.palette().windowText().color(), self.fontMetrics().height()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        plot = QRectF(self.rect()).adjusted(2.4 * line, line / 2, -line / 2, -line - 1)

        def at(minutes: float, probability: float) -> QPointF:
            return QPointF(
                plot.left() + plot.width() * minutes / end, plot.bottom() - plot.height() * probability / top
            )

        def faint(alpha: int) -> QColor:
            return QColor(ink.red(), ink.green(), ink.blue(), alpha)

        for share in axis_ticks(0, top, 3):
            painter.setPen(faint(45))
            painter.drawLine(at(0, share), at(end, share))
            painter.setPen(ink)
            box = QRectF(0, at(0, share).y() - line / 2, plot.left() - 4, line)
            painter.drawText(box, Qt.AlignmentFlag.AlignRight, f"{QLocale().toString(100 * share, 'g', 3)}%")
        for minutes in axis_ticks(0, 0.93 * end, 4)[1:]:
            box = QRectF(at(minutes, 0).x() - 50, plot.bottom() + 1, 100, line)
            painter.drawText(box, Qt.AlignmentFlag.AlignHCenter, f"{QLocale().toString(minutes, 'g', 4)} min")
        for curve in self.curves:
            pen = QPen(
                QColor(curve.colour) if curve.colour else faint(200 if curve.dashed else 80), 2.5 if curve.colour else 1
            )
            pen.setStyle(Qt.PenStyle.DashLine if curve.dashed else Qt.PenStyle.SolidLine)
            painter.setPen(pen)
            rows = curve.timeline[["time_min", "probability"]].to_numpy().tolist()
            painter.drawPolyline(QPolygonF([at(*row) for row in rows]))
        named = [curve for curve in reversed(self.curves) if curve.colour or curve.dashed]
        for index, curve in enumerate(named):
            painter.setPen(QColor(curve.colour) if curve.colour else ink)
            text = self.fontMetrics().elidedText(curve.name, Qt.TextElideMode.ElideRight, int(plot.width() / 2))
            box = QRectF(plot.left() + 2, index * line, plot.width(), line)
            painter.drawText(box, Qt.AlignmentFlag.AlignLeft, f"{'- -' if curve.dashed else '—'} {text}")
        painter.end()


class HeightProfile(QWidget):
    """This chart shows the chosen plan's sorties of the drone that is chosen for drawing, one after another."""

    def __init__(self, incident: Incident) -> None:
        tip = tr("The chosen plan and drone, along the waypoints of its mission files. Dark bars are known hazards.")
        super().__init__(objectName="profile", minimumHeight=80, toolTip=tip)
        self._incident = incident
        self._sample = QLabel(self, maximumWidth=0)  # themes colour labels, but not widgets that they do not know
        incident.plans_changed.connect(self.update)
        incident.state_changed.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        ink = self._sample.palette().windowText().color()
        state = self._incident.state
        scored = self._incident.plans.get(state.selected)
        if scored is None or scored.score is None:
            painter.setPen(ink)
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, tr("Draw a path, or click a plan."))
        else:
            name, heights = scored.heights(state.drawn_index)
            has_terrain = scored.score.landscape.terrain is not None
            colour = QColor(scored.colours[name])
            paint_profile(painter, QRectF(self.rect()), heights, drone_title(name), colour, ink, has_terrain)
        painter.end()

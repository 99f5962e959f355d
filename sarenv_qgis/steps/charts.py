"""The charts show the POS over time and a sortie from the side, in the theme's colours."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd
from matplotlib.ticker import MaxNLocator
from qgis.PyQt.QtCore import QLocale, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QLabel, QWidget

from ...processing_provider.resources import tr
from ..incident import Incident
from .widgets import drone_title

# Both read on white and on dark grey.
OWN_COLOUR, SELECTED_COLOUR = "#2f8bff", "#f07b12"

_GROUND = "#a09c8468"
_LEAST_SPAN_M = 10  # a walk over level ground has none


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

        for share in _ticks(0, top, 3):
            painter.setPen(faint(45))
            painter.drawLine(at(0, share), at(end, share))
            painter.setPen(ink)
            box = QRectF(0, at(0, share).y() - line / 2, plot.left() - 4, line)
            painter.drawText(box, Qt.AlignmentFlag.AlignRight, f"{QLocale().toString(100 * share, 'g', 3)}%")
        for minutes in _ticks(0, 0.93 * end, 4)[1:]:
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


def _ticks(least: float, most: float, count: int) -> list[float]:
    """Return about `count` round values for an axis."""
    values = MaxNLocator(count, steps=[1, 2, 5, 10]).tick_values(least, most)
    return [float(tick) for tick in values if least <= tick <= most]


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


def paint_profile(
    painter: QPainter, box: QRectF, heights: pd.DataFrame, title: str, colour: QColor, ink: QColor, has_terrain: bool
) -> None:
    """Paint a height profile with its hazards, for the dock or a sheet. Sizes follow the font."""
    known = heights.dropna(subset=["ground_m", "drone_m"])
    if known.empty:
        return
    line = painter.fontMetrics().height()
    plot = box.adjusted(painter.fontMetrics().horizontalAdvance("8,888 m") + 4, 1.2 * line, -line / 2, -line - 1)
    end_km = max(known["distance_km"].max(), 1e-3)
    span_m = max(known[["drone_m", "hazard_m"]].max().max() - known["ground_m"].min(), _LEAST_SPAN_M)
    foot_px = line if known["hazard_m"].notna().any() else 0  # for the hazards' kinds
    low_m = known["ground_m"].min() - span_m * (0.08 + foot_px / max(plot.height() - foot_px, line))
    high_m = known["ground_m"].min() + 1.04 * span_m

    def at(km: float, height_m: float) -> QPointF:
        return QPointF(
            plot.left() + plot.width() * km / end_km,
            plot.bottom() - plot.height() * (height_m - low_m) / (high_m - low_m),
        )

    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for height_m in _ticks(low_m, high_m, 3):
        painter.setPen(QPen(QColor(ink.red(), ink.green(), ink.blue(), 45), line / 16))
        painter.drawLine(at(0, height_m), at(end_km, height_m))
        painter.setPen(ink)
        beside = QRectF(box.left(), at(0, height_m).y() - line / 2, plot.left() - box.left() - 4, line)
        painter.drawText(beside, Qt.AlignmentFlag.AlignRight, f"{QLocale().toString(round(height_m))} m")
    for km in _ticks(0, 0.95 * end_km, 5)[1:]:
        below = QRectF(at(km, low_m).x() - 4 * line, plot.bottom() + 1, 8 * line, line)
        painter.drawText(below, Qt.AlignmentFlag.AlignHCenter, f"{QLocale().toString(km, 'g', 4)} km")
    reference = tr("above sea level") if has_terrain else tr("level ground is assumed")
    painter.drawText(
        QRectF(plot.left(), box.top(), plot.width(), line), Qt.AlignmentFlag.AlignLeft, f"{title}; {reference}"
    )

    ground = [at(*row) for row in known[["distance_km", "ground_m"]].to_numpy().tolist()]
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(_GROUND))
    painter.drawPolygon(QPolygonF([at(0, low_m), *ground, at(end_km, low_m)]))
    _paint_hazards(painter, known, at, ink, plot)
    painter.setPen(QPen(colour, line / 8))
    painter.drawPolyline(QPolygonF([at(*row) for row in known[["distance_km", "drone_m"]].to_numpy().tolist()]))


def _paint_hazards(
    painter: QPainter, heights: pd.DataFrame, at: Callable[[float, float], QPointF], ink: QColor, plot: QRectF
) -> None:
    """Paint each hazard from the ground to its top. Its kind stands at the foot if it fits, the first of each first."""
    metrics = painter.fontMetrics()
    is_hazard = heights["hazard_m"].notna()
    painter.setPen(QPen(ink, metrics.height() / 16))
    painter.setBrush(QColor(ink.red(), ink.green(), ink.blue(), 130))
    labels: list[tuple[bool, str, QPointF]] = []
    for _, stretch in heights[is_hazard].groupby((~is_hazard).cumsum()[is_hazard].to_numpy()):
        rows = stretch[["distance_km", "ground_m", "hazard_m"]].to_numpy().tolist()
        feet = [at(km, ground_m) for km, ground_m, _ in rows]
        tops = [at(km, max(top_m, ground_m)) for km, ground_m, top_m in rows]
        painter.drawPolygon(QPolygonF([*tops, *reversed(feet)]))
        kind = stretch["hazard"].iloc[0]
        labels.append((any(kind == other for _, other, _ in labels), kind, feet[len(feet) // 2]))

    taken: list[QRectF] = []
    for _, kind, foot in sorted(labels, key=lambda label: label[0]):
        width = metrics.horizontalAdvance(kind) + metrics.height() / 2
        left = min(max(foot.x() - width / 2, plot.left()), plot.right() - width)
        box = QRectF(left, plot.bottom() - metrics.height(), width, metrics.height())
        if not any(map(box.intersects, taken)):
            taken.append(box)
            painter.setPen(QPen(QColor(ink.red(), ink.green(), ink.blue(), 70), metrics.height() / 16))
            painter.drawLine(foot, QPointF(foot.x(), box.top()))
            painter.setPen(ink)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, kind)

"""A sortie's height profile is painted alike in the dock and on its sheet."""

from __future__ import annotations

from collections.abc import Callable

import pandas as pd
from matplotlib.ticker import MaxNLocator
from qgis.PyQt.QtCore import QLocale, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPen, QPolygonF

from ..resources import tr

_GROUND = "#a09c8468"
_LEAST_SPAN_M = 10  # a walk over level ground has none


def axis_ticks(least: float, most: float, count: int) -> list[float]:
    """Return about `count` round values for an axis."""
    values = MaxNLocator(count, steps=[1, 2, 5, 10]).tick_values(least, most)
    return [float(tick) for tick in values if least <= tick <= most]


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
    for height_m in axis_ticks(low_m, high_m, 3):
        painter.setPen(QPen(QColor(ink.red(), ink.green(), ink.blue(), 45), line / 16))
        painter.drawLine(at(0, height_m), at(end_km, height_m))
        painter.setPen(ink)
        beside = QRectF(box.left(), at(0, height_m).y() - line / 2, plot.left() - box.left() - 4, line)
        painter.drawText(beside, Qt.AlignmentFlag.AlignRight, f"{QLocale().toString(round(height_m))} m")
    for km in axis_ticks(0, 0.95 * end_km, 5)[1:]:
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

"""Style the layers of a district, in QGIS's QML format."""

from __future__ import annotations

from . import qml
from .palette import INK
from .qml import Symbol


def search_areas() -> str:
    """Return a style that draws the search areas of a district as outlines with their names."""
    outline = Symbol("fill", [{"style": "no", "outline_color": INK, "outline_width": 0.4}])
    return qml.document(qml.single(outline), qml.labels(qml.tag("placement", placement=0), '"name"'))


def best_bases() -> str:
    """Return a style that marks each scenario's best base with a square, and the scenario's name and POS."""
    label = """concat('For ', "name", ': POS ', format_number(100 * "probability", 1), '%')"""
    square = qml.dot(INK, "#ffffff", 3, "square")
    return qml.document(qml.single(square), qml.labels(qml.tag("placement", placement=6, dist=3), label))

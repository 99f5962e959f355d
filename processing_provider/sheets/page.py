"""A page is a sheet of A4 with a title, a credit and a column of text. Boxes are in millimetres."""

from __future__ import annotations

from typing import TypeVar

from qgis.core import (
    QgsLayoutItem,
    QgsLayoutItemLabel,
    QgsPrintLayout,
    QgsTextFormat,
)
from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QFontMetricsF

from ..resources import tr

_TITLE = QRectF(8, 5, 188, 8)
_SUBTITLE = QRectF(8, 12.5, 188, 8)
_DAY = QRectF(198, 5, 91, 15)
_CREDIT = QRectF(8, 195, 281, 10)
_COLUMN = QRectF(198, 21, 91, 171)
_WHOLE_WIDTH = QRectF(8, 21, 281, 171)
_HEADING_MM = 4.2
_GAP_MM = 2.2

Item = TypeVar("Item", bound=QgsLayoutItem)
MM_PER_PT = 25.4 / 72
_MEASURING_PX = 100


class Page:
    """A page goes on over further ones where its column is full, so that nothing is cut off.

    Each is headed by the `titles`: a title, a subtitle and the day's conditions. The ids of its items end in `suffix`.
    """

    def __init__(
        self, layout: QgsPrintLayout, titles: tuple[str, str, str], credit: str, suffix: str, text_pt: float
    ) -> None:
        self.layout = layout
        self.suffix = suffix
        self._titles = titles
        self._credit = credit
        self._text_pt = text_pt
        self._begin(titles[0], _COLUMN)

    def box(self, on_the_page: QRectF) -> QRectF:
        """Return a box on the page in the layout's coordinates."""
        return on_the_page.translated(0, self._top_mm)

    def keep_free(self, height_mm: float) -> QRectF:
        """Keep the foot of the column free, and return its box."""
        self._rest.setBottom(self._rest.bottom() - height_mm)
        return QRectF(self._rest.left(), self._rest.bottom(), self._rest.width(), height_mm)

    def next_box(self, height_mm: float) -> QRectF:
        """Return the next part of the column, or as much as a page has."""
        if height_mm > self._rest.height():
            self._go_on()
        part = QRectF(self._rest.left(), self._rest.top(), self._rest.width(), min(height_mm, self._rest.height()))
        self._rest.setTop(part.bottom() + _GAP_MM)
        return part

    def write(self, name: str, heading: str, lines: list[str]) -> None:
        """Write a block of text under a heading, unless it has no lines."""
        if not lines:
            return
        if self._height_of(lines) > self._rest.height():
            self._go_on()
        count = len(lines)
        while count > 1 and self._height_of(lines[:count]) > self._rest.height():
            count -= 1
        part = self.next_box(self._height_of(lines[:count]))
        add_label(self.layout, f"{name} heading{self.suffix}", heading, part, self._text_pt + 1, bold=True)
        text_box = part.adjusted(0, _HEADING_MM, 0, _GAP_MM)
        add_label(self.layout, f"{name}{self.suffix}", "\n".join(lines[:count]), text_box, self._text_pt)
        self.write(f"{name}, continued", heading, lines[count:])

    def _height_of(self, lines: list[str]) -> float:
        return _HEADING_MM + _text_height_mm("\n".join(lines), self._rest.width(), self._text_pt)

    def _go_on(self) -> None:
        self._begin(tr("{} (continued)").format(self._titles[0]), _WHOLE_WIDTH)

    def _begin(self, title: str, column: QRectF) -> None:
        pages = self.layout.pageCollection()
        if self.layout.itemById("title") is not None:
            pages.extendByNewPage()
        self._top_mm = pages.page(pages.pageCount() - 1).pos().y()
        self._rest = self.box(column)
        add_label(self.layout, f"title{self.suffix}", title, self.box(_TITLE), 16, bold=True)
        add_label(self.layout, f"subtitle{self.suffix}", self._titles[1], self.box(_SUBTITLE), 9)
        add_label(self.layout, f"day{self.suffix}", self._titles[2], self.box(_DAY), 8, bold=True)
        add_label(self.layout, f"credit{self.suffix}", self._credit, self.box(_CREDIT), 6.5)


def add_label(
    layout: QgsPrintLayout, name: str, text: str, box: QRectF, size_pt: float, bold: bool = False
) -> QgsLayoutItemLabel:
    label = add_item(layout, QgsLayoutItemLabel(layout), name, box)
    label.setText(text.replace("[%", "[ %"))  # which would start an expression
    label.setTextFormat(text_format(size_pt, bold))
    return label


def add_item(layout: QgsPrintLayout, item: Item, name: str, box: QRectF) -> Item:
    item.setId(name)
    layout.addLayoutItem(item)
    item.attemptSetSceneRect(box)
    return item


def text_format(size_pt: float, bold: bool = False) -> QgsTextFormat:
    text = QgsTextFormat()
    text.setSize(size_pt)
    text.setForcedBold(bold)
    return text


def _text_height_mm(text: str, width_mm: float, size_pt: float) -> float:
    """Return the height that a label needs for a text that is wrapped to this width."""
    font = QgsTextFormat().font()
    font.setPixelSize(_MEASURING_PX)
    mm_per_px = size_pt * MM_PER_PT / _MEASURING_PX
    box = QFontMetricsF(font).boundingRect(QRectF(0, 0, width_mm / mm_per_px, 0), Qt.TextFlag.TextWordWrap, text)
    return float(box.height() * mm_per_px)

"""A sheet of A4, with its title, its credit and a column of text. Boxes are in millimetres."""

from __future__ import annotations

from qgis.core import QgsPrintLayout
from qgis.PyQt.QtCore import QRectF

from ...processing_provider.resources import tr
from .items import add_label, height_of

_TITLE = QRectF(8, 5, 281, 8)
_SUBTITLE = QRectF(8, 12.5, 281, 5)
_CREDIT = QRectF(8, 195, 281, 10)
_COLUMN = QRectF(198, 21, 91, 171)
_WHOLE_WIDTH = QRectF(8, 21, 281, 171)
_HEADING_MM = 4.2
_GAP_MM = 2.2


class Page:
    """What does not fit in the column goes on over further pages, so that nothing is cut off.

    The ids of its items end in `suffix`.
    """

    def __init__(
        self, layout: QgsPrintLayout, titles: tuple[str, str], credit: str, suffix: str, text_pt: float
    ) -> None:
        self.layout = layout
        self.suffix = suffix
        self._titles = titles
        self._credit = credit
        self._text_pt = text_pt
        self._begin(titles[0], _COLUMN)

    def box(self, on_the_page: QRectF) -> QRectF:
        """In the layout's coordinates."""
        return on_the_page.translated(0, self._top_mm)

    def keep_free(self, height_mm: float) -> QRectF:
        """The foot of the column."""
        self._rest.setBottom(self._rest.bottom() - height_mm)
        return QRectF(self._rest.left(), self._rest.bottom(), self._rest.width(), height_mm)

    def take(self, height_mm: float) -> QRectF:
        """The next part of the column, or as much as a page has."""
        if height_mm > self._rest.height():
            self._go_on()
        part = QRectF(self._rest.left(), self._rest.top(), self._rest.width(), min(height_mm, self._rest.height()))
        self._rest.setTop(part.bottom() + _GAP_MM)
        return part

    def write(self, name: str, heading: str, lines: list[str]) -> None:
        """A block of text. Without lines there is none."""
        if not lines:
            return
        if self._height_of(lines) > self._rest.height():
            self._go_on()
        count = len(lines)
        while count > 1 and self._height_of(lines[:count]) > self._rest.height():
            count -= 1
        part = self.take(self._height_of(lines[:count]))
        add_label(self.layout, f"{name} heading{self.suffix}", heading, part, self._text_pt + 1, bold=True)
        text_box = part.adjusted(0, _HEADING_MM, 0, _GAP_MM)
        add_label(self.layout, f"{name}{self.suffix}", "\n".join(lines[:count]), text_box, self._text_pt)
        self.write(f"{name}, continued", heading, lines[count:])

    def _height_of(self, lines: list[str]) -> float:
        return _HEADING_MM + height_of("\n".join(lines), self._rest.width(), self._text_pt)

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
        add_label(self.layout, f"credit{self.suffix}", self._credit, self.box(_CREDIT), 6.5)

"""A page is a sheet of A4 with a head, a credit and a column of text. Boxes are in millimetres."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from qgis.core import (
    QgsLayoutItem,
    QgsLayoutItemLabel,
    QgsPrintLayout,
    QgsTextFormat,
)
from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QColor, QFont, QFontMetricsF

from ..resources import tr

_FLAG = QRectF(8, 6, 3.5, 12)
_TITLE = QRectF(14, 5, 180, 8)
_SUBTITLE = QRectF(14, 13, 180, 6)
_TIMES = QRectF(198, 5.5, 91, 7)
_RADIO = QRectF(198, 13, 91, 7.5)
_CREDIT = QRectF(8, 197, 281, 8)
_COLUMN = QRectF(198, 22, 91, 173)
_WHOLE_WIDTH = QRectF(14, 22, 275, 173)
_HEADING_MM = 4.6
_GAP_MM = 2.0
_INSET_MM = 1.0
_BLANKS_SPACING = 1.45
_LONGEST_PARAGRAPH = 2_000
_TEXT_SIZES_PT = (9, 8.5, 8, 7.5, 7)
_SMALL_PRINT_PT = 6.5
_SMALLEST_PT = 5.5
_HEADING_GROUND = "#e8eaed"
_WARNING_GROUND = "#b3261e"

Item = TypeVar("Item", bound=QgsLayoutItem)
MM_PER_PT = 25.4 / 72
_MEASURING_PX = 100


@dataclass(frozen=True, kw_only=True)
class Head:
    """A head says whose sheet it is, with a flag in their `colour`, and at what `times` and by what `radio`."""

    title: str
    subtitle: str
    times: str
    radio: str = ""
    colour: str = "#22262b"


@dataclass(frozen=True)
class Block:
    """A block is lines of text under a heading, and its `name` is their id. One without lines is left out.

    The lines of one that `has_blanks` stand far enough apart to write on.
    """

    name: str
    heading: str
    lines: Sequence[str]
    is_warning: bool = False
    is_small_print: bool = False
    has_blanks: bool = False


class Page:
    """A page goes on over further ones where its column is full, so that nothing is cut off.

    The ids of its items end in `suffix`.
    """

    def __init__(self, layout: QgsPrintLayout, head: Head, credit: str, suffix: str) -> None:
        self.layout = layout
        self.suffix = suffix
        self._head = head
        self._credit = credit
        self._begin(head.title, _COLUMN)

    def box(self, on_the_page: QRectF) -> QRectF:
        """Return a box on the page in the layout's coordinates."""
        return on_the_page.translated(0, self._top_mm)

    def wide_box(self, height_mm: float) -> QRectF:
        """Return a box as wide as a page, on a further one."""
        if self._rest.width() < _WHOLE_WIDTH.width():
            self._go_on()
        return self._next_box(height_mm)

    def write(self, blocks: Sequence[Block]) -> None:
        """Write blocks down the column, in the largest letters with which all fit on the page, or else the smallest."""
        blocks = [replace(block, lines=_paragraphs(block.lines)) for block in blocks if block.lines]

        def fits(size_pt: float) -> bool:
            needed_mm = sum(self._height_of(block, size_pt) + _GAP_MM for block in blocks)
            return bool(needed_mm <= self._rest.height() + _GAP_MM)

        size_pt = next(filter(fits, _TEXT_SIZES_PT), _TEXT_SIZES_PT[-1])
        for block in blocks:
            self._write(block, size_pt)

    def append(self, block: Block) -> None:
        """Write a block after the others in the largest letters, however many pages that takes."""
        if block.lines:
            self._write(replace(block, lines=_paragraphs(block.lines)), _TEXT_SIZES_PT[0])

    def _write(self, block: Block, size_pt: float) -> None:
        if self._height_of(block, size_pt) > self._rest.height():
            self._go_on()
        first = block
        while len(first.lines) > 1 and self._height_of(first, size_pt) > self._rest.height():
            first = replace(first, lines=first.lines[:-1])
        box = self._next_box(self._height_of(first, size_pt))
        self._add_heading(block, QRectF(box.left(), box.top(), box.width(), _HEADING_MM - 0.6))
        text_box = box.adjusted(_INSET_MM, _HEADING_MM, 0, _GAP_MM)
        text = self._text_of(first, size_pt)
        label = add_label(self.layout, f"{block.name}{self.suffix}", text, text_box, _size(block, size_pt))
        if block.has_blanks:
            spaced = label.textFormat()
            spaced.setLineHeight(_BLANKS_SPACING)
            label.setTextFormat(spaced)
            label.setMarginY(1.5)
        if rest := block.lines[len(first.lines) :]:
            self._write(replace(block, name=f"{block.name}, continued", lines=rest), size_pt)

    def _add_heading(self, block: Block, box: QRectF) -> None:
        label = add_label(self.layout, f"{block.name} heading{self.suffix}", block.heading, box, 8.5, bold=True)
        label.setMarginX(_INSET_MM)
        label.setVAlign(Qt.AlignmentFlag.AlignVCenter)
        fill(label, _WARNING_GROUND if block.is_warning else _HEADING_GROUND)
        if block.is_warning:
            label.setTextFormat(text_format(8.5, bold=True, colour="white"))

    def _next_box(self, height_mm: float) -> QRectF:
        """Return the next part of the column, or as much as a page has."""
        if height_mm > self._rest.height():
            self._go_on()
        part = QRectF(self._rest.left(), self._rest.top(), self._rest.width(), min(height_mm, self._rest.height()))
        self._rest.setTop(part.bottom() + _GAP_MM)
        return part

    def _height_of(self, block: Block, size_pt: float) -> float:
        box = _text_box(self._text_of(block, size_pt), self._rest.width() - _INSET_MM, _size(block, size_pt))
        return float(_HEADING_MM + box.height() * (_BLANKS_SPACING if block.has_blanks else 1))

    def _text_of(self, block: Block, size_pt: float) -> str:
        return _breakable("\n".join(block.lines), self._rest.width() - 2 * _INSET_MM, _size(block, size_pt))

    def _go_on(self) -> None:
        self._begin(tr("{} (continued)").format(self._head.title), _WHOLE_WIDTH)

    def _begin(self, title: str, column: QRectF) -> None:
        pages = self.layout.pageCollection()
        if self.layout.itemById("title") is not None:
            pages.extendByNewPage()
        self._top_mm = pages.page(pages.pageCount() - 1).pos().y()
        self._rest = self.box(column)
        head = self._head
        fill(add_label(self.layout, f"flag{self.suffix}", "", self.box(_FLAG), 8), head.colour)
        self._add_fitted("title", title, _TITLE, 17, bold=True)
        self._add_fitted("subtitle", head.subtitle, _SUBTITLE, 9)
        self._add_fitted("times", head.times, _TIMES, 14, bold=True)
        self._add_fitted("radio", head.radio, _RADIO, 10, bold=True)
        self._add_fitted("credit", self._credit, _CREDIT, _SMALL_PRINT_PT)

    def _add_fitted(self, name: str, text: str, box: QRectF, size_pt: float, bold: bool = False) -> None:
        """Add a label in letters of this size, or in smaller ones. What does not fit even then is cut short."""

        def fits(size_pt: float) -> bool:
            needed = _text_box(text, box.width(), size_pt, bold)
            return bool(needed.height() <= box.height() and needed.width() <= box.width())

        while size_pt > _SMALLEST_PT and not fits(size_pt):
            size_pt -= 0.5
        while not fits(size_pt):
            text = f"{text[: int(0.9 * len(text)) - 1]}…"
        add_label(self.layout, f"{name}{self.suffix}", text, self.box(box), size_pt, bold)


def _paragraphs(lines: Sequence[str]) -> list[str]:
    """Return the lines in pieces that each fit on a page."""
    paragraphs = "\n".join(lines).splitlines()
    return [piece for each in paragraphs for piece in textwrap.wrap(each, _LONGEST_PARAGRAPH, break_on_hyphens=False)]


def _breakable(text: str, width_mm: float, size_pt: float) -> str:
    """Return a text with spaces in each word that is wider than the column, since a label wraps only at those."""

    def broken(word: re.Match[str]) -> str:
        pieces = [""]
        for sign in word[0] if width_of(word[0], size_pt) > width_mm else [word[0]]:
            if width_of(pieces[-1] + sign, size_pt) > width_mm:
                pieces.append("")
            pieces[-1] += sign
        return " ".join(pieces)

    return re.sub(r"\S{20,}", broken, text)


def _size(block: Block, size_pt: float) -> float:
    return _SMALL_PRINT_PT if block.is_small_print else size_pt


def add_label(
    layout: QgsPrintLayout, name: str, text: str, box: QRectF, size_pt: float, bold: bool = False
) -> QgsLayoutItemLabel:
    label = add_item(layout, QgsLayoutItemLabel(layout), name, box)
    # QGIS would evaluate these two. An expression that gives their first sign keeps them as they are.
    label.setText(re.sub(r"\[(?=%)|\$(?=CURRENT_DATE)", r"[% '\g<0>' %]", text))
    label.setTextFormat(text_format(size_pt, bold))
    return label


def add_item(layout: QgsPrintLayout, item: Item, name: str, box: QRectF) -> Item:
    item.setId(name)
    layout.addLayoutItem(item)
    item.attemptSetSceneRect(box)
    return item


def fill(item: QgsLayoutItem, colour: str) -> None:
    item.setBackgroundColor(QColor(colour))
    item.setBackgroundEnabled(True)


def text_format(size_pt: float, bold: bool = False, colour: str = "black") -> QgsTextFormat:
    text = QgsTextFormat()
    text.setSize(size_pt)
    text.setForcedBold(bold)
    text.setColor(QColor(colour))
    return text


def width_of(text: str, size_pt: float) -> float:
    """Return the millimetres that a line of text takes."""
    return float(QFontMetricsF(_font(False)).horizontalAdvance(text) * size_pt * MM_PER_PT / _MEASURING_PX)


def _text_box(text: str, width_mm: float, size_pt: float, bold: bool = False) -> QRectF:
    """Return the box that a label needs for a text that is wrapped to this width."""
    mm_per_px = size_pt * MM_PER_PT / _MEASURING_PX
    column = QRectF(0, 0, width_mm / mm_per_px, 0)
    joined = re.sub(r"(?<=[-–/])(?=\S)", "\N{WORD JOINER}", text)  # Qt would wrap there too, and a label does not
    box = QFontMetricsF(_font(bold)).boundingRect(column, Qt.TextFlag.TextWordWrap, joined)
    return QRectF(0, 0, box.width() * mm_per_px, box.height() * mm_per_px)


def _font(bold: bool) -> QFont:
    font = QgsTextFormat().font()
    font.setPixelSize(_MEASURING_PX)
    font.setBold(bold)
    return font

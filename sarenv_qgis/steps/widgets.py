"""The dock's pages share these small widgets, and these ways to write figures."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor, QIcon, QPainter, QPaintEvent, QPixmap
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QFileDialog,
    QFrame,
    QHeaderView,
    QLabel,
    QListWidget,
    QMenu,
    QPlainTextEdit,
    QSizePolicy,
    QToolButton,
    QTreeWidget,
    QWidget,
)


def swatch(colour: str, size_px: int = 12) -> QIcon:
    square = QPixmap(size_px, size_px)
    square.fill(QColor(colour))
    if QColor(colour).alpha():
        painter = QPainter(square)
        painter.setPen(QColor("lightgray"))  # for dark colours in a dark theme
        painter.drawRect(0, 0, size_px - 1, size_px - 1)
        painter.end()
    return QIcon(square)


def add_menu(button: QToolButton, fill: Callable[[QMenu], None], mode: QToolButton.ToolButtonPopupMode) -> None:
    """Give a button a menu, which is emptied and given to `fill` each time that it opens."""
    menu = QMenu(button)
    menu.aboutToShow.connect(menu.clear)
    menu.aboutToShow.connect(lambda: fill(menu))
    button.setMenu(menu)
    button.setPopupMode(mode)


def ask_where_to_save(parent: QWidget, title: str, kinds: str, suffix: str, usual: Path | None = None) -> Path | None:
    """Return the file that the user chooses, which gets the `suffix` if it has none, or None if they cancel."""
    dialog = QFileDialog(parent, title, str(usual or ""), kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    file = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return file


def as_typed(text: str) -> str:
    """Return the text for a tab or a menu's entry, in which a single & would mark a shortcut."""
    return text.replace("&", "&&")


def big_figure(name: str) -> QLabel:
    figure = label(name=name)
    font = figure.font()
    font.setPointSizeF(font.pointSizeF() * 1.7)
    font.setBold(True)
    figure.setFont(font)
    figure.setFixedWidth(figure.fontMetrics().horizontalAdvance("88.88%    "))
    return figure


def table(name: str, headings: Sequence[str], wide_column: int = 0) -> QTreeWidget:
    """Return a table whose rows are text. One column takes the width that the others leave."""
    rows = QTreeWidget(objectName=name, rootIsDecorated=False, uniformRowHeights=True, minimumHeight=90)
    rows.setHeaderLabels(headings)
    rows.header().setStretchLastSection(False)
    rows.header().setMinimumSectionSize(20)
    rows.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    rows.header().setSectionResizeMode(wide_column, QHeaderView.ResizeMode.Stretch)
    rows.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
    return rows


def sentence_list(name: str) -> QListWidget:
    """Return a list whose items wrap."""
    items = QListWidget(objectName=name, wordWrap=True, alternatingRowColors=True, spacing=2)
    items.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    items.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
    return items


def text_box(name: str) -> QPlainTextEdit:
    """Return a box for text to read, which takes the height that is left and scrolls by itself."""
    box = QPlainTextEdit(objectName=name, readOnly=True, frameShape=QFrame.Shape.NoFrame)
    box.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
    box.setMinimumHeight(2 * box.fontMetrics().height())
    return box


def label(text: str = "", name: str = "", wrap: bool = False) -> QLabel:
    """Return a label that shows any text as it is, and never as HTML."""
    return QLabel(text, objectName=name, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)


class Note(QLabel):
    """A note keeps the height of its `lines` whatever it says, so that nothing below it moves.

    Text that does not fit ends in dots, and is whole in the tooltip. A `tip` follows it there.
    """

    def __init__(self, name: str, lines: int, tip: str = "") -> None:
        super().__init__(objectName=name, textFormat=Qt.TextFormat.PlainText)
        self.tip = tip
        self.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 1)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.update()  # a label repaints only what lies inside a theme's padding
        self.setToolTip("".join(f"<p>{escape(line)}</p>" for line in (*text.splitlines(), self.tip) if line))

    def paintEvent(self, event: QPaintEvent) -> None:
        text, wrap = self.text(), Qt.TextFlag.TextWordWrap
        while " " in text and self.fontMetrics().boundingRect(self.rect(), wrap, text).height() > self.height():
            text = f"{text.rpartition(' ')[0]}…"
        painter = QPainter(self)
        painter.drawText(self.rect(), wrap, text)
        painter.end()


def narrow(box: QComboBox) -> QComboBox:
    """Keep a list from widening the dock with long names, and return it."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(4)
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return box

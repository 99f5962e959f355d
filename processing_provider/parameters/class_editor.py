"""QGIS's table of classes gets lists to pick from, and rows for the chosen layers and their fields' values."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import QgsVariantUtils, QgsVectorLayer
from qgis.PyQt.QtCore import QAbstractItemModel, QModelIndex, Qt
from qgis.PyQt.QtGui import QStandardItem
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from ...core.values.labels import CLASS_LABELS
from ..resources import tr

_LAYER, _FIELD, _VALUE, _CLASS = range(4)
_MOST_VALUES = 50  # a field with more holds names or numbers, and not kinds


def add_lists(table: QTableView, layers: Sequence[QgsVectorLayer]) -> QStyledItemDelegate:
    """Give the table's cells their lists, and an empty table a row for each layer.

    The caller must hold the delegate that is returned, because QGIS keeps no Python reference to it.
    """
    model = table.model()
    if not any(_text(model, row, column) for row in range(model.rowCount()) for column in range(model.columnCount())):
        model.removeRows(0, model.rowCount())
        for layer in layers:
            model.appendRow(_items(layer.name(), "", "", ""))
    lists = _Lists(table, layers)
    table.setItemDelegate(lists)
    table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    return lists


class _Lists(QStyledItemDelegate):
    """This delegate edits each cell by a list. All but the class may also be typed."""

    def __init__(self, table: QTableView, layers: Sequence[QgsVectorLayer]) -> None:
        super().__init__(table)
        self._layers = {layer.name(): layer for layer in layers}

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: QModelIndex) -> QComboBox:
        box = QComboBox(parent)
        if index.column() == _CLASS:
            box.addItem("", "")
            for name, label in CLASS_LABELS.items():
                box.addItem(f"{name}: {tr(label)}", name)
            box.setMaxVisibleItems(box.count())
            box.view().setMinimumWidth(box.view().sizeHintForColumn(0))
        else:
            box.setEditable(True)
            box.addItems(["", *self._offered(index)])
        box.activated.connect(self._commit_choice)
        return box

    def setEditorData(self, editor: QComboBox, index: QModelIndex) -> None:
        text = _text(index.model(), index.row(), index.column())
        if editor.isEditable():
            editor.setCurrentText(text)
        else:
            editor.setCurrentIndex(editor.findData(text.strip(), flags=Qt.MatchFlag.MatchFixedString))

    def setModelData(self, editor: QComboBox, model: QAbstractItemModel, index: QModelIndex) -> None:
        text = editor.currentText() if editor.isEditable() else editor.currentData()
        if text is None or text == _text(model, index.row(), index.column()):
            return
        model.setData(index, text)
        if index.column() == _FIELD and not _text(model, index.row(), _VALUE):
            self._list_values(model, index.row())

    def _commit_choice(self) -> None:
        """Take a choice at once, and not only when the cell is left."""
        self.commitData.emit(self.sender())

    def _offered(self, index: QModelIndex) -> list[str]:
        """Return the layers, the fields of a row's layer, or the values of its field."""
        if index.column() == _LAYER:
            return list(self._layers)
        if index.column() == _VALUE:
            return self._values(index.model(), index.row())[:_MOST_VALUES]
        layer = self._layers.get(_text(index.model(), index.row(), _LAYER))
        return [] if layer is None else list(layer.fields().names())

    def _values(self, model: QAbstractItemModel, row: int) -> list[str]:
        """Return the values of a row's field, and one more than are listed if it has too many. None is empty text."""
        layer = self._layers.get(_text(model, row, _LAYER))
        field = -1 if layer is None else layer.fields().lookupField(_text(model, row, _FIELD))
        if layer is None or field < 0:
            return []
        return sorted({_as_text(value) for value in layer.uniqueValues(field, _MOST_VALUES + 1)})

    def _list_values(self, model: QAbstractItemModel, row: int) -> None:
        """Turn a row into one for each value of its field that the table lacks. Empty values come last."""
        layer, field, feature_class = (_text(model, row, column) for column in (_LAYER, _FIELD, _CLASS))
        values = self._values(model, row)
        listed = {
            _text(model, other, _VALUE)
            for other in range(model.rowCount())
            if other != row and (_text(model, other, _LAYER), _text(model, other, _FIELD)) == (layer, field)
        }
        missing = sorted((value for value in values if value not in listed), key=lambda value: not value)
        if not missing or len(values) > _MOST_VALUES:
            return
        model.setData(model.index(row, _VALUE), missing[0])
        for offset, value in enumerate(missing[1:], 1):
            model.insertRow(row + offset, _items(layer, field, value, feature_class))


def _items(*texts: str) -> list[QStandardItem]:
    """Return the cells of a row."""
    return [QStandardItem(text) for text in texts]


def _text(model: QAbstractItemModel, row: int, column: int) -> str:
    """Return what a cell holds."""
    return _as_text(model.index(row, column).data())


def _as_text(value: object) -> str:
    """Return a value as core looks it up: none is empty, and a whole number has no decimals."""
    if QgsVariantUtils.isNull(value):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)

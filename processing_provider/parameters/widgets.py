"""Dialogs show QGIS's own widgets, to which this module adds labels, ranges and what an empty value means.

The definitions cannot hold those. Models must store a choice's name and not its label, and core must check the ranges,
since QGIS names no cause. Nor can a widget's wrapper be written in Python, whose half of it is lost on the way through
QGIS's registry. So QGIS's wrapper gets a copy of the definition, and its widget is finished once QGIS has made it.
"""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingParameterDefinition,
    QgsProcessingParameters,
    QgsProject,
    QgsRasterLayer,
    QgsUnitTypes,
    QgsVectorLayer,
)
from qgis.gui import (
    QgsAbstractProcessingParameterWidgetWrapper,
    QgsGui,
    QgsProcessingGui,
    QgsProcessingParameterWidgetFactoryInterface,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QEvent, QObject, QTimer
from qgis.PyQt.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QComboBox,
    QDoubleSpinBox,
    QLineEdit,
    QTableView,
    QToolButton,
    QWidget,
)

from ...core.values.labels import choice_label
from ..extras import optional_extra
from ..resources import tr
from .class_editor import add_lists
from .definitions import CLASS_TABLE, WIDGET_TYPE
from .points import TypedPoint

_NARROWEST_PX = 120
_MAP_RECORD = "QSARENV="  # as QGIS lists the tag that only a map has

# A wrapper only points to its definition, and may outlive the plugin. So each copy is made once, and never freed.
_copies: dict[str, QgsProcessingParameterDefinition] = {}
# QGIS owns each finisher but keeps no Python reference to it, and without one it does nothing.
_finishers: list[_Finisher] = []


class WidgetFactory(QgsProcessingParameterWidgetFactoryInterface):
    """This factory makes the widgets of the definitions that name `WIDGET_TYPE`, in dialogs, batches and models."""

    def parameterType(self) -> str:
        return WIDGET_TYPE

    def createWidgetWrapper(
        self, parameter: QgsProcessingParameterDefinition, mode: Qgis.ProcessingMode
    ) -> QgsAbstractProcessingParameterWidgetWrapper:
        content = repr(parameter.toVariantMap())
        if content not in _copies:
            _copies[content] = _as_shown(parameter)
            sip.transferto(_copies[content], None)
        shown = _copies[content]
        wrapper = QgsGui.processingGuiRegistry().createParameterWidgetWrapper(shown, mode)
        _finishers[:] = [
            _Finisher(wrapper, shown, isinstance(parameter, TypedPoint)),
            *(each for each in _finishers if not sip.isdeleted(each)),
        ]
        return wrapper


def _as_shown(parameter: QgsProcessingParameterDefinition) -> QgsProcessingParameterDefinition:
    """Return a copy of a definition, from which QGIS makes the widget that is wanted."""
    shown = QgsProcessingParameters.parameterFromVariantMap(parameter.toVariantMap())
    metadata = parameter.metadata()
    options = {name: value for name, value in metadata["widget_wrapper"].items() if name != "widget_type"}
    shown.setMetadata(metadata | {"widget_wrapper": options})
    if "lowest" in metadata:
        shown.setMinimum(metadata["lowest"])
    if "highest" in metadata:
        shown.setMaximum(metadata["highest"])
    return shown


def _project_context() -> QgsProcessingContext:
    """Return a context in which the project's layers are found."""
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    return context


def _vector_layers(
    wrapper: QgsAbstractProcessingParameterWidgetWrapper, context: QgsProcessingContext
) -> list[QgsVectorLayer]:
    """Return the vector layers that a widget holds, whether it takes one or several."""
    definition, value = wrapper.parameterDefinition(), wrapper.parameterValue()
    if definition.type() == "multilayer":
        layers = QgsProcessingParameters.parameterAsLayerList(definition, value, context)
    else:
        layers = [QgsProcessingParameters.parameterAsVectorLayer(definition, getattr(value, "source", value), context)]
    return [layer for layer in layers if isinstance(layer, QgsVectorLayer)]


class _Finisher(QTimer):
    """A finisher completes a wrapper's widget as soon as the dialog is built. It lives as long as the wrapper."""

    def __init__(
        self,
        wrapper: QgsAbstractProcessingParameterWidgetWrapper,
        shown: QgsProcessingParameterDefinition,
        takes_text: bool,
    ) -> None:
        super().__init__(wrapper)
        self._shown = shown
        self._takes_text = takes_text
        self.setSingleShot(True)
        self.timeout.connect(self._finish)
        self.start(0)

    def _finish(self) -> None:
        """Complete the widget, if the wrapper has made one."""
        widget = self._wrapper().wrappedWidget()
        if widget is None:
            return
        label = self._wrapper().wrappedLabel()
        if label is not None and self._shown.metadata().get("is_needed"):
            label.setText(self._shown.description())
        if self._shown.type() == "enum":
            self._label_choices(widget)
        elif self._shown.type() in ("number", "distance"):
            self._finish_number(widget)
        elif self._shown.type() == "string":
            self._finish_text(widget)
        elif self._wrapper().type() == QgsProcessingGui.WidgetType.Standard:
            self._finish_in_dialog(widget)

    def _finish_in_dialog(self, widget: QWidget) -> None:
        """Add what only an algorithm's own dialog has, and neither a batch nor the modeler."""
        if self._takes_text:
            self._finish_point(widget)
        elif self._shown.name() == CLASS_TABLE:
            with optional_extra(self._shown.description()):
                widget.findChild(QToolButton).clicked.connect(self._finish_class_table)
        elif self._shown.name() == "MAP":
            self._choose_top_map()

    def _beside(self, key: str) -> QgsAbstractProcessingParameterWidgetWrapper | None:
        """Return the wrapper of another parameter in the same dialog, if that has a finisher too."""
        for other in _finishers:
            if not sip.isdeleted(other) and other._shown.name() == key:
                widget = other._wrapper().wrappedWidget()
                if widget is not None and widget.window() is self._wrapper().wrappedWidget().window():
                    return other._wrapper()
        return None

    def _choose_top_map(self) -> None:
        """Choose the project's topmost probability map, if the dialog was opened with none."""
        if self._wrapper().parameterValue():
            return
        for layer in QgsProject.instance().layerTreeRoot().layerOrder():
            is_file = isinstance(layer, QgsRasterLayer) and layer.isValid() and layer.providerType() == "gdal"
            if is_file and _MAP_RECORD in layer.dataProvider().htmlMetadata():
                self._wrapper().setParameterValue(layer.id(), _project_context())
                return

    def _finish_class_table(self) -> None:
        """Give the table of classes, which QGIS has just opened, the lists of the layers that are chosen."""
        with optional_extra(self._shown.description()):
            chosen = self._beside("LAYERS") or self._beside("FEATURES")
            context = _project_context()
            layers = [] if chosen is None else _vector_layers(chosen, context)
            table = self._wrapper().wrappedWidget().window().findChildren(QTableView, "mTblView")[-1]
            self._context = context  # which owns the layers that are only files
            self._lists = add_lists(table, layers)

    def _finish_text(self, widget: QWidget) -> None:
        """Show in an empty text's field what could be typed, and what counts otherwise."""
        metadata = self._shown.metadata()
        hints = [tr("Such as {}").format(metadata["example"])] if metadata.get("example") else []
        if metadata.get("if_empty"):
            hints.append(self._if_empty())
        if isinstance(widget, QLineEdit):
            widget.setPlaceholderText(". ".join(hints))

    def _wrapper(self) -> QgsAbstractProcessingParameterWidgetWrapper:
        """Return the wrapper. The object that Python first had for it is no longer valid."""
        return sip.cast(self.parent(), QgsAbstractProcessingParameterWidgetWrapper)

    def _if_empty(self) -> str:
        """Return what an empty widget reads."""
        meaning = self._shown.metadata().get("if_empty")
        return tr("Default: {}").format(meaning) if meaning else tr("Not given")

    def _label_choices(self, widget: QWidget) -> None:
        """Write labels in place of the names, which stay the items' values."""
        labels = {name: tr(choice_label(self._shown.name().lower(), name)) for name in self._shown.options()}
        if isinstance(widget, QComboBox):
            for index in range(widget.count()):
                widget.setItemText(index, labels.get(widget.itemData(index) or "") or self._if_empty())
            widget.setCurrentIndex(max(widget.currentIndex(), 0))
            widget.setMinimumWidth(_NARROWEST_PX)
        for tick in widget.findChildren(QAbstractButton):
            tick.setText(labels.get(tick.text(), tick.text()))

    def _finish_point(self, widget: QWidget) -> None:
        """Say how a point is given, and bring to the front the text that the dialog was opened with for it."""
        line = widget.findChild(QLineEdit)
        line.setPlaceholderText(tr("Pick it on the map with …, or type latitude, longitude"))
        if line.text() or self._shown.flags() & Qgis.ProcessingParameterFlag.Advanced:
            return
        if (typed := self._beside(f"{self._shown.name()}_TEXT")) is not None:
            line.setText(typed.wrappedWidget().text())
            typed.wrappedWidget().clear()

    def _finish_number(self, widget: QWidget) -> None:
        """Say what no number means, and watch a distance's unit."""
        box = widget if isinstance(widget, QAbstractSpinBox) else widget.findChild(QAbstractSpinBox)
        if self._shown.flags() & Qgis.ProcessingParameterFlag.Optional:
            box.setSpecialValueText(self._if_empty())
            box.setMinimumWidth(_NARROWEST_PX)
        if (units := widget.findChild(QComboBox)) is not None:
            units.installEventFilter(self)
            units.currentIndexChanged.connect(self._fit_range_to_unit)
            if (label := self._wrapper().wrappedLabel()) is not None:
                unit = QgsUnitTypes.toAbbreviatedString(self._shown.defaultUnit())
                label.setText(label.text().replace(f" ({unit})", ""))

    def _distance_widgets(self) -> tuple[QDoubleSpinBox, QComboBox, float]:
        """Return a distance's number and its units, with how many of the key's unit make the one that is chosen."""
        widget = self._wrapper().wrappedWidget()
        units = widget.findChild(QComboBox)
        factor = QgsUnitTypes.fromUnitToUnitFactor(Qgis.DistanceUnit(units.currentData()), self._shown.defaultUnit())
        return widget.findChild(QDoubleSpinBox), units, factor

    def _fit_range_to_unit(self) -> None:
        """Let the number go as far in the chosen unit as in the key's."""
        box, _, factor = self._distance_widgets()
        box.setMaximum(self._shown.maximum() / factor)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Convert a distance to the key's unit when it goes out of sight, since QGIS ignores a unit that is hidden."""
        if event.type() == QEvent.Type.Hide and self._wrapper().wrappedWidget() is not None:
            box, units, factor = self._distance_widgets()
            if factor != 1:
                is_empty = bool(box.specialValueText()) and box.value() == box.minimum()
                value = box.minimum() if is_empty else box.value() * factor
                units.setCurrentIndex(units.findData(int(self._shown.defaultUnit())))
                box.setValue(value)
        return False

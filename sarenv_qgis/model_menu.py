"""The example models open in the modeler, from the Plugins menu and from the toolbox."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from qgis.core import Qgis, QgsApplication, QgsProcessingModelAlgorithm
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from ..core.values.product import NAME
from ..processing_provider.models import ExampleModel
from ..processing_provider.resources import tr


def open_in_modeler(model: ExampleModel, iface: Any) -> None:
    """Open a copy of a model, which the user saves under a name of their own."""
    try:
        from processing.modeler.ModelerDialog import ModelerDialog
    except ImportError:
        advice = tr(
            "This QGIS does not let plugins open the Model Designer. Open it from the Processing menu, and there "
            "choose Model, Open Model and the file {}"
        )
        iface.messageBar().pushMessage(NAME, advice.format(model.file), Qgis.MessageLevel.Warning, 0)
        return
    copy = QgsProcessingModelAlgorithm()
    copy.loadVariant(model.toVariant())
    ModelerDialog.create(copy).show()


class _ToolboxAction:
    """This is an entry in the toolbox's context menu. Processing's own entry serves only its own models."""

    is_separator = False

    def __init__(self, iface: Any) -> None:
        self.name = tr("Open in the Model Designer…")
        self._iface = iface
        self._item = None

    def setData(self, item: Any, toolbox: object) -> None:
        self._item = item and QgsApplication.processingRegistry().algorithmById(item.id())

    def icon(self) -> QIcon:
        return QgsApplication.getThemeIcon("/processingModel.svg")

    def isEnabled(self) -> bool:
        return isinstance(self._item, ExampleModel)

    def execute(self) -> None:
        if isinstance(self._item, ExampleModel):
            open_in_modeler(self._item, self._iface)


def add_model_menu(iface: Any) -> Callable[[], None]:
    """Add the entries for the example models, and return the function that removes them."""
    registry = QgsApplication.processingRegistry()
    entry = _ToolboxAction(iface)
    actions = []
    for model in registry.providerById("sarenv").algorithms():
        if isinstance(model, ExampleModel):
            action = QAction(entry.icon(), tr("Example model: {}…").format(model.displayName()))
            model_id = model.id()
            action.triggered.connect(lambda _, key=model_id: open_in_modeler(registry.algorithmById(key), iface))
            iface.addPluginToMenu(NAME, action)
            actions.append(action)
    remove_from_toolbox = _add_to_toolbox(entry)

    def remove() -> None:
        remove_from_toolbox()
        for action in actions:
            iface.removePluginMenu(NAME, action)

    return remove


def _add_to_toolbox(entry: _ToolboxAction) -> Callable[[], None]:
    """Add an entry to the toolbox's menu where this QGIS allows it, and return the function that removes it."""
    try:
        from processing.gui.ProviderActions import ProviderContextMenuActions
    except ImportError:
        return lambda: None
    ProviderContextMenuActions.registerProviderContextMenuActions([entry])
    return partial(ProviderContextMenuActions.deregisterProviderContextMenuActions, [entry])

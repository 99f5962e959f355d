"""Opening the example models in the modeler, from the Plugins menu and from the toolbox."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from ..core.values.product import NAME
from ..processing_provider.models import ExampleModel
from ..processing_provider.resources import tr


def open_in_modeler(model: ExampleModel) -> None:
    """It opens a copy, which the user saves under a name of their own."""
    from processing.modeler.ModelerDialog import ModelerDialog

    copy = QgsProcessingModelAlgorithm()
    copy.loadVariant(model.toVariant())
    ModelerDialog.create(copy).show()


class _ToolboxAction:
    """What Processing expects of an entry in the toolbox's context menu. Its own serves only its own models."""

    is_separator = False

    def __init__(self) -> None:
        self.name, self._item = tr("Open in the Model Designer…"), None

    def setData(self, item: Any, toolbox: object) -> None:
        self._item = item and QgsApplication.processingRegistry().algorithmById(item.id())

    def icon(self) -> QIcon:
        return QgsApplication.getThemeIcon("/processingModel.svg")

    def isEnabled(self) -> bool:
        return isinstance(self._item, ExampleModel)

    def execute(self) -> None:
        if isinstance(self._item, ExampleModel):
            open_in_modeler(self._item)


def add_model_menu(iface: Any) -> Callable[[], None]:
    """Add the entries, and give the function that removes them."""
    from processing.gui.ProviderActions import ProviderContextMenuActions

    registry, entry, actions = QgsApplication.processingRegistry(), _ToolboxAction(), []
    for model in registry.providerById("sarenv").algorithms():
        if isinstance(model, ExampleModel):
            actions.append(QAction(entry.icon(), tr("Example model: {}…").format(model.displayName())))
            model_id = model.id()
            actions[-1].triggered.connect(lambda _, key=model_id: open_in_modeler(registry.algorithmById(key)))
            iface.addPluginToMenu(NAME, actions[-1])
    ProviderContextMenuActions.registerProviderContextMenuActions([entry])

    def remove() -> None:
        ProviderContextMenuActions.deregisterProviderContextMenuActions([entry])
        for action in actions:
            iface.removePluginMenu(NAME, action)

    return remove

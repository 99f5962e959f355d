"""The example models open in the modeler, from the Plugins menu and from the toolbox."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import qgis.gui
from qgis.core import Qgis, QgsApplication, QgsProcessingModelAlgorithm
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from ..core.values.product import NAME
from ..processing_provider.extras import optional_extra
from ..processing_provider.models import ExampleModel
from ..processing_provider.resources import tr

_ICON = "/processingModel.svg"


def open_in_modeler(model: ExampleModel, iface: Any) -> None:
    """Open a copy of a model, which the user saves under a name of their own."""
    with optional_extra(tr("Opening the Model Designer")):
        from processing.modeler.ModelerDialog import ModelerDialog

        copy = QgsProcessingModelAlgorithm()
        copy.loadVariant(model.toVariant())
        ModelerDialog.create(copy).show()
        return
    advice = tr(
        "This QGIS does not let plugins open the Model Designer. Open it from the Processing menu, and there "
        "choose Model, Open Model and the file {}"
    )
    iface.messageBar().pushMessage(NAME, advice.format(model.file), Qgis.MessageLevel.Warning, 0)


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
        return QgsApplication.getThemeIcon(_ICON)

    def isEnabled(self) -> bool:
        return isinstance(self._item, ExampleModel)

    def execute(self) -> None:
        if isinstance(self._item, ExampleModel):
            open_in_modeler(self._item, self._iface)


def add_model_menu(iface: Any) -> Iterator[Callable[[], object]]:
    """Add an entry to the Plugins menu for each example model, and yield the function that removes it."""
    registry = QgsApplication.processingRegistry()
    for model in registry.providerById("sarenv").algorithms():
        if isinstance(model, ExampleModel):
            action = QAction(QgsApplication.getThemeIcon(_ICON), tr("Example model: {}…").format(model.displayName()))
            model_id = model.id()
            action.triggered.connect(lambda _, key=model_id: open_in_modeler(registry.algorithmById(key), iface))
            iface.addPluginToMenu(NAME, action)
            yield partial(iface.removePluginMenu, NAME, action)


def add_toolbox_entry(iface: Any) -> Iterator[Callable[[], object]]:
    """Add an entry to the toolbox's menu where this QGIS allows it, and yield the function that removes it."""
    if hasattr(qgis.gui, "QgsProcessingToolboxContextAction"):
        return  # from QGIS 4.4 on, the toolbox takes only that class
    from processing.gui.ProviderActions import ProviderContextMenuActions

    entries = [_ToolboxAction(iface)]
    ProviderContextMenuActions.registerProviderContextMenuActions(entries)
    yield partial(ProviderContextMenuActions.deregisterProviderContextMenuActions, entries)

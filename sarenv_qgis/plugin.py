"""QGIS loads and unloads the plugin through this class."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from qgis.core import QgsApplication, QgsProject
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QCoreApplication, QLocale, Qt, QTranslator
from qgis.PyQt.QtWidgets import QAction

from ..core.values.product import NAME
from ..processing_provider.extras import optional_extra
from ..processing_provider.provider import Provider
from ..processing_provider.resources import PLUGIN_FOLDER, icon, tr
from .project_entry import read_entry

if TYPE_CHECKING:
    from .dock import Dock


class Plugin:
    """The plugin adds the algorithms and the dock. `iface` is None in qgis_process, which needs only the former."""

    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self._provider: Provider | None = None
        self._undo: list[Callable[[], object]] = []
        self.dock: Dock | None = None
        self._translator = QTranslator()
        if self._translator.load(QLocale(QgsApplication.locale()), "qsarenv", "_", str(PLUGIN_FOLDER / "i18n")):
            QCoreApplication.installTranslator(self._translator)

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)
            self._provider.add_models()

    def initGui(self) -> None:
        from .model_menu import add_model_menu, add_toolbox_entry

        self.initProcessing()
        iface, project = self._iface, QgsProject.instance()
        self._action = QAction(icon("plugin"), tr("Plan a drone search"), checkable=True, objectName="QSAREnvAction")
        self._action.triggered.connect(self._show_dock)
        iface.addToolBarIcon(self._action)
        iface.addPluginToMenu(NAME, self._action)
        project.readProject.connect(self._resume)
        self._undo += [
            _forget_modules,
            partial(iface.removeToolBarIcon, self._action),
            partial(iface.removePluginMenu, NAME, self._action),
            partial(project.readProject.disconnect, self._resume),
        ]
        with optional_extra(tr("The menu of example models")):
            self._undo.extend(add_model_menu(iface))
        with optional_extra(tr("The toolbox's entry for example models")):
            self._undo.extend(add_toolbox_entry(iface))
        with optional_extra(tr("Opening the project's search")):
            self._resume()

    def unload(self) -> None:
        if self.dock is not None:
            self.dock.close_down()
            self._iface.removeDockWidget(self.dock)
            sip.delete(self.dock)
            self.dock = None
            gc.collect()  # here, or any thread's next collection would destroy the dock's canvas items
        while self._undo:
            with optional_extra(tr("Removing an entry of a menu")):
                self._undo.pop()()
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider("sarenv")
            self._provider = None
        QCoreApplication.removeTranslator(self._translator)

    def _resume(self, *_: object) -> None:
        if read_entry():
            self._show_dock(True)

    def _show_dock(self, visible: bool) -> None:
        if self.dock is None:
            from .dock import Dock

            self.dock = Dock(self._iface)
            self._iface.addTabifiedDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock, raiseTab=True)
            self.dock.visibilityChanged.connect(self._action.setChecked)
        self.dock.setUserVisible(visible)
        self._action.setChecked(visible)


def _forget_modules() -> None:
    """Forget all of the plugin's modules. QGIS forgets only those that an import named, and not their packages."""
    root = __name__.partition(".")[0]
    for name in [name for name in sys.modules if name.startswith(f"{root}.")]:
        del sys.modules[name]

"""The provider `sarenv` offers the algorithms and the example models to Processing."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from pkgutil import iter_modules

import qgis.utils
from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtGui import QIcon

from ..core.values import planners
from ..core.values.product import NAME, VERSION
from . import algorithms
from .extras import optional_extra
from .models import example_models
from .resources import icon, icon_path, tr
from .runtime.base import Algorithm
from .settings import add_settings, remove_settings


def _algorithm_classes() -> Iterator[type[Algorithm]]:
    """Yield the algorithm of each module in the folder `algorithms`."""
    for found in iter_modules(algorithms.__path__):
        module = import_module(f".{found.name}", algorithms.__name__)
        for value in vars(module).values():
            if isinstance(value, type) and issubclass(value, Algorithm) and value.__module__ == module.__name__:
                yield value


ALGORITHMS = tuple(_algorithm_classes())


class Provider(QgsProcessingProvider):
    """The provider lists the algorithms, and keeps their choices of planners up to date."""

    # A signal, because a planner may be added on any thread and the algorithms belong to the main one.
    _planner_added = pyqtSignal()
    _widgets: object = None

    def id(self) -> str:
        return "sarenv"

    def name(self) -> str:
        return NAME

    def longName(self) -> str:
        return tr("{name}: drone searches for lost people").format(name=NAME)

    def versionInfo(self) -> str:
        return VERSION

    def icon(self) -> QIcon:
        return icon("plugin")

    def svgIconPath(self) -> str:
        return icon_path("plugin")

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        return [("GTiff", "tif"), ("GTiff", "tiff")]

    def load(self) -> bool:
        with optional_extra(tr("Adding the options")):
            add_settings(self.name(), self.icon())
        self._planner_added.connect(self._offer_new_planner)
        planners.listeners.append(self._signal_new_planner)
        with optional_extra(tr("Adding the widgets")):
            self._add_widgets()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        planners.listeners.remove(self._signal_new_planner)
        with optional_extra(tr("Removing the options")):
            remove_settings()
        if self._widgets is not None:
            from qgis.gui import QgsGui

            QgsGui.processingGuiRegistry().removeParameterWidgetFactory(self._widgets)
            self._widgets = None

    def _add_widgets(self) -> None:
        """Offer the parameters' widgets, if QGIS has a window."""
        if qgis.utils.iface is not None:
            from qgis.gui import QgsGui

            from .parameters.widgets import WidgetFactory

            self._widgets = WidgetFactory()
            QgsGui.processingGuiRegistry().addParameterWidgetFactory(self._widgets)

    def _signal_new_planner(self) -> None:
        """Pass the news of an added planner on to the main thread."""
        self._planner_added.emit()

    def _offer_new_planner(self) -> None:
        """Update the lists of planners in place. A refresh would delete algorithms that open dialogs point to."""
        for algorithm in self.algorithms():
            for key in ("PLANNER", "PLANNERS"):
                if parameter := algorithm.parameterDefinition(key):
                    parameter.setOptions(planners.planner_names())

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
        if QgsApplication.processingRegistry().providerById(self.id()) is self:
            self.add_models()

    def add_models(self) -> None:
        """Add the example models. They look their algorithms up in the registry, so the provider must be in it."""
        with optional_extra(tr("Loading the example models")):
            for model in example_models():
                self.addAlgorithm(model)
        self.algorithmsLoaded.emit()

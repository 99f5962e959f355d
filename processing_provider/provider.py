"""The provider `sarenv` offers the algorithms and the example models to Processing."""

from __future__ import annotations

from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtGui import QIcon

from ..core.values import planners
from ..core.values.product import NAME, VERSION
from .algorithms.base_map import BaseMap
from .algorithms.build_dataset import BuildDataset
from .algorithms.build_scenario import BuildScenario
from .algorithms.check_installation import CheckInstallation
from .algorithms.compare_planners import ComparePlanners
from .algorithms.coverage_map import CoverageMap
from .algorithms.explain_cell import ExplainCell
from .algorithms.export_mission import ExportMission
from .algorithms.export_scenario import ExportScenario
from .algorithms.extract_features import ExtractFeatures
from .algorithms.fit_profile import FitProfile
from .algorithms.import_flights import ImportFlights
from .algorithms.import_scenario import ImportScenario
from .algorithms.plan_paths import PlanPaths
from .algorithms.probability_map import ProbabilityMap
from .algorithms.rank_segments import RankSegments
from .algorithms.run_benchmark import RunBenchmark
from .algorithms.sample_persons import SamplePersons
from .algorithms.score_paths import ScorePaths
from .algorithms.update_probability import UpdateProbability
from .algorithms.validate_map import ValidateMap
from .models import example_models
from .resources import icon, icon_path, tr
from .settings import add_settings, remove_settings

ALGORITHMS = (
    BuildScenario,
    ExtractFeatures,
    ProbabilityMap,
    ExplainCell,
    BaseMap,
    FitProfile,
    SamplePersons,
    PlanPaths,
    ScorePaths,
    ComparePlanners,
    ExportMission,
    ImportFlights,
    UpdateProbability,
    CoverageMap,
    RankSegments,
    ImportScenario,
    ExportScenario,
    BuildDataset,
    RunBenchmark,
    ValidateMap,
    CheckInstallation,
)


class Provider(QgsProcessingProvider):
    """The provider lists the algorithms, and keeps their choices of planners up to date."""

    # A signal, because a planner may be added on any thread and the algorithms belong to the main one.
    _planner_added = pyqtSignal()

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
        add_settings(self.name(), self.icon())
        self._planner_added.connect(self._offer_new_planner)
        planners.listeners.append(self._signal_new_planner)
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        planners.listeners.remove(self._signal_new_planner)
        remove_settings()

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
        for model in example_models():
            self.addAlgorithm(model)
        self.algorithmsLoaded.emit()

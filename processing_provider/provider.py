"""The provider `sarenv`."""

from __future__ import annotations

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..core.values.product import NAME, VERSION
from .algorithms.build_scenario import BuildScenario
from .algorithms.check_installation import CheckInstallation
from .algorithms.compare_planners import ComparePlanners
from .algorithms.extract_features import ExtractFeatures
from .algorithms.fit_profile import FitProfile
from .algorithms.plan_paths import PlanPaths
from .algorithms.probability_map import ProbabilityMap
from .algorithms.sample_persons import SamplePersons
from .algorithms.score_paths import ScorePaths
from .resources import icon, icon_path, tr
from .settings import add_settings, remove_settings

ALGORITHMS = (
    BuildScenario,
    ExtractFeatures,
    ProbabilityMap,
    FitProfile,
    SamplePersons,
    PlanPaths,
    ScorePaths,
    ComparePlanners,
    CheckInstallation,
)


class Provider(QgsProcessingProvider):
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
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        remove_settings()

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())

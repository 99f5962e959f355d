"""Write the example models into models/."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameters,
)
from qgis.PyQt.QtCore import QPointF

from qsarenv import classFactory
from qsarenv.core.values.vocabulary import BASELINES

FOLDER = Path(__file__).resolve().parent.parent / "models"
Source = QgsProcessingModelChildParameterSource


class Model:
    """Inputs stand in a column on the left, steps in the middle and outputs on the right."""

    def __init__(self, title: str, help: str) -> None:
        self.model, self._order, self._outputs = QgsProcessingModelAlgorithm(title, "QSAREnv"), list[str](), 0
        self.model.setHelpContent({"ALG_DESC": help, "SHORT_DESCRIPTION": help})

    def step(self, name: str, ask: str, outputs: dict[str, str], **given: Any) -> None:
        """`ask` lists the parameters that become the model's. A `given` pair names an earlier step's output."""
        child = QgsProcessingModelChildAlgorithm(f"sarenv:{name}")
        child.setChildId(name)
        child.setDescription(child.algorithm().displayName())
        child.setPosition(QPointF(520, 110 + 170 * len(self.model.childAlgorithms())))
        for key in ask.split():
            if key not in self._order:
                self._ask(child.algorithm().parameterDefinition(key), given.pop(key, None))
            child.addParameterSources(key, [Source.fromModelParameter(key)])
        for key, value in given.items():
            child.addParameterSources(
                key, [Source.fromChildOutput(*value) if isinstance(value, tuple) else Source.fromStaticValue(value)]
            )
        made = {}
        for key, title in outputs.items():
            made[title] = output = QgsProcessingModelOutput(title, title)
            output.setChildId(name)
            output.setChildOutputName(key)
            output.setPosition(QPointF(880, 60 + 65 * self._outputs))
            self._outputs += 1
        child.setModelOutputs(made)
        self.model.addChildAlgorithm(child)

    def _ask(self, definition: Any, default: Any) -> None:
        copy, box = (
            QgsProcessingParameters.parameterFromVariantMap(definition.toVariantMap()),
            QgsProcessingModelParameter(definition.name()),
        )
        copy.setFlags(copy.flags() & ~Qgis.ProcessingParameterFlag.Advanced)
        if default is not None:
            copy.setDefaultValue(default)
        box.setPosition(QPointF(140, 60 + 65 * len(self._order)))
        self.model.addModelParameter(copy, box)
        self._order.append(definition.name())

    def save(self, name: str) -> None:
        self.model.setParameterOrder(self._order)
        self.model.updateDestinationParameters()
        self.model.toFile(str(FOLDER / f"{name}.model3"))


def main() -> None:
    built, persons = ("buildscenario", "MAP"), ("samplepersons", "OUTPUT")

    model = Model(
        "Point to scored baselines", "Builds a scenario around the IPP, and ranks the paper's planners on it."
    )
    model.step(
        "buildscenario", "IPP OSM_FILE TERRAIN CLIMATE SIZE", {"MAP": "Probability", "RINGS": "Rings"}, SIZE="medium"
    )
    model.step("samplepersons", "", {"OUTPUT": "Lost persons"}, MAP=built)
    results = {"RANKING": "Ranking", "PLANS": "Plans", "REPORT": "Report"}
    model.step("compareplanners", "DRONES BUDGET_KM", results, MAP=built, PERSONS=persons, PLANNERS=list(BASELINES))
    model.save("pointtobaselines")

    model = Model("Score my drawn paths", "Scores your lines on a probability map, and ranks them beside the planners.")
    model.step("samplepersons", "MAP", {})
    results = {"SWATH": "Swath", "MARKED_PERSONS": "Persons", "PER_DRONE": "Scores"}
    model.step("scorepaths", "MAP PATHS", results, PERSONS=persons)
    model.step(
        "compareplanners", "MAP PATHS DRONES BUDGET_KM", {"RANKING": "Ranking", "REPORT": "Report"}, PERSONS=persons
    )
    model.save("scoredrawnpaths")

    model = Model("Own layers to a scenario and a plan", "Builds a scenario from your layers alone, and plans on it.")
    results = {"MAP": "Probability", "RINGS": "Rings"}
    model.step("buildscenario", "IPP LAYERS CLASSES TERRAIN CLIMATE SIZE", results, SIZE="medium", USE_OSM=False)
    model.step("planpaths", "DRONES BUDGET_KM NO_FLY", {"OUTPUT": "Paths"}, MAP=built, PLANNER="optimised")
    model.step("scorepaths", "", {"PER_DRONE": "Scores"}, MAP=built, PATHS=("planpaths", "OUTPUT"))
    model.save("ownlayerstoplan")


if __name__ == "__main__":
    application = QgsApplication([], False)
    application.initQgis()
    plugin = classFactory(None)
    plugin.initProcessing()
    FOLDER.mkdir(exist_ok=True)
    main()
    plugin.unload()
    application.exitQgis()

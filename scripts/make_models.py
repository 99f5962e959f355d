"""Write the example models into models/."""

from __future__ import annotations

from pathlib import Path
from string import digits
from typing import Any
from xml.etree import ElementTree

from qgis.analysis import QgsNativeAlgorithms
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildDependency,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameters,
)
from qgis.PyQt.QtCore import QMetaType, QPointF, QSizeF

from qsarenv import classFactory
from qsarenv.core.values.aircraft import aircraft_choices
from qsarenv.core.values.parameters import fleet
from qsarenv.core.values.vocabulary import BASELINES
from qsarenv.processing_provider.parameters.definitions import flag

FOLDER = Path(__file__).resolve().parent.parent / "models"
Source = QgsProcessingModelChildParameterSource

# The Model Designer's units
INPUTS_X = 180
FIRST_STEP_X = 520  # its links run down beside the later steps
STEPS_X = 740
OUTPUTS_X = 1040
ROW = 62
STEP_HEIGHT = 100
INPUT_SIZE = QSizeF(320, 30)


class Model:
    """A model has its inputs in a column on the left, its steps in the middle and its outputs on the right.

    A step stands beside the first of its own inputs and outputs, so the model reads from top to bottom.
    """

    def __init__(self, title: str, help: str, advanced: str = "") -> None:
        """Start a model. `advanced` lists the inputs that the model's dialog has under Advanced."""
        self.model = QgsProcessingModelAlgorithm(title, "QSAREnv")
        self.model.setHelpContent({"ALG_DESC": help, "SHORT_DESCRIPTION": help})
        self._advanced = advanced.split()
        self._order: list[str] = []
        self._top = ROW
        self._conditions: list[QgsProcessingModelChildDependency] = []

    def step(self, name: str, ask: str, outputs: dict[str, str], title: str = "", **given: Any) -> None:
        """Add a step. `name` is an algorithm's id, after any number that orders the outputs in the dialog.

        `ask` lists the parameters that become the model's. A `given` pair names an earlier step's output.
        """
        child = QgsProcessingModelChildAlgorithm(name if ":" in name else f"sarenv:{name.lstrip(digits)}")
        name = name.rpartition(":")[2]
        child.setChildId(name)
        child.setDescription(title or child.algorithm().displayName())
        new_keys = [key for key in ask.split() if key not in self._order]
        for row, key in enumerate(new_keys):
            self._ask(child.algorithm().parameterDefinition(key), given.pop(key, None), row)
        for key in ask.split():
            child.addParameterSources(key, [Source.fromModelParameter(key)])
        for key, value in given.items():
            source = Source.fromChildOutput(*value) if isinstance(value, tuple) else Source.fromStaticValue(value)
            child.addParameterSources(key, [source])
        made = {}
        for row, (key, output_title) in enumerate(outputs.items()):
            output = QgsProcessingModelOutput(output_title, output_title)
            output.setChildId(name)
            output.setChildOutputName(key)
            output.setMandatory(key in ("FOLDER", "BASES"))  # later steps read it
            output.setPosition(QPointF(OUTPUTS_X, self._top + ROW * row))
            made[output_title] = output
        child.setModelOutputs(made)
        self._add(child, rows=max(len(new_keys), len(outputs)))

    def stop_if(self, key: str, title: str, help: str) -> None:
        """Add a switch that leaves out the next step, and all that need it."""
        self._ask(flag(key, title, False, help), None, row=0)
        condition = "Go on"
        child = QgsProcessingModelChildAlgorithm("native:condition")
        child.setChildId(key.lower())
        child.setDescription("Stop, or go on")
        child.setConfiguration({"conditions": [{"name": condition, "expression": f"not coalesce(@{key}, false)"}]})
        self._add(child, rows=1)
        self._conditions = [QgsProcessingModelChildDependency(child.childId(), condition)]

    def retitle(self, key: str, title: str, is_optional: bool) -> None:
        """Give a new title to an input that means more in the model than in its algorithm."""
        definition = self.model.parameterDefinition(key)
        definition.setDescription(title)
        optional = Qgis.ProcessingParameterFlag.Optional
        definition.setFlags(definition.flags() | optional if is_optional else definition.flags() & ~optional)

    def open_with(self, **values: Any) -> None:
        """Set inputs that a dialog fills in and a script must give. QGIS would pass no default on to a step."""
        for key, value in values.items():
            definition = self.model.parameterDefinition(key)
            definition.setDefaultValue(None)
            definition.setGuiDefaultValueOverride(value)
            definition.setFlags(definition.flags() & ~Qgis.ProcessingParameterFlag.Optional)

    def _add(self, child: QgsProcessingModelChildAlgorithm, rows: int) -> None:
        child.setPosition(QPointF(STEPS_X if self.model.childAlgorithms() else FIRST_STEP_X, self._top))
        child.setDependencies(self._conditions)
        self._conditions = []
        self.model.addChildAlgorithm(child)
        self._top += max(ROW * rows, STEP_HEIGHT)

    def _ask(self, definition: Any, default: Any, row: int) -> None:
        key = definition.name()
        copy = QgsProcessingParameters.parameterFromVariantMap(definition.toVariantMap())
        flags = copy.flags() & ~Qgis.ProcessingParameterFlag.Advanced
        if key in self._advanced:
            flags |= Qgis.ProcessingParameterFlag.Advanced
        copy.setFlags(flags)
        copy.setGuiDefaultValueOverride(None)
        if default is not None:
            copy.setDefaultValue(default)
        box = QgsProcessingModelParameter(key)
        box.setPosition(QPointF(INPUTS_X, self._top + ROW * row))
        box.setSize(INPUT_SIZE)
        self.model.addModelParameter(copy, box)
        self.model.setHelpContent(self.model.helpContent() | {key: definition.help()})
        self._order.append(key)

    def save(self, name: str) -> None:
        self.model.setParameterOrder(self._order)
        self.model.updateDestinationParameters()
        file = FOLDER / f"{name}.model3"
        self.model.toFile(str(file))
        shorten(file)


def shorten(file: Path) -> None:
    """Rid a model's file of its boxes' empty comments, which are a quarter of it. Each start of QGIS reads it."""
    root = ElementTree.parse(file).getroot()  # noqa: S314 - it was just written
    for parent in list(root.iter()):
        parent[:] = [option for option in parent if option.get("name") != "comment"]
    ElementTree.indent(root)
    file.write_text(f"<!DOCTYPE model>\n{ElementTree.tostring(root, 'unicode')}\n", encoding="utf-8")


def call_out() -> None:
    """Write the model of a call-out. It passes a map on as FOLDER_MAP, with its elevation, features and flights."""
    model = Model(
        "A whole call-out",
        "Builds a map for the missing person, plans the drones' flights and writes their mission files. Run it "
        "again with the logs to get the coverage, the gaps and the plan for the second period.",
        advanced="TERRAIN DIRECTION_DEG CLUE_TEXT OSM_FILE ELEVATION ELEVATION_UNIT DOWNLOAD_ELEVATION DOWNLOAD_CANOPY "
        "DRONES AIRCRAFT CAMERA BATTERY_MIN FORMAT",
    )
    first_map = ("1buildscenario", "FOLDER_MAP")
    first_plan = ("2planpaths", "OUTPUT")
    flown: dict[str, Any] = {"MAP": first_map, "PATHS": ("5importflights", "OUTPUT")}
    team = "LAUNCH_TEXT WIND NO_FLY DRONES AIRCRAFT BATTERY_MIN CAMERA"

    model.step(
        "1buildscenario",
        "IPP_TEXT SUBJECT CLIMATE TERRAIN DIRECTION_DEG CLUE_TEXT OSM_FILE ELEVATION ELEVATION_UNIT DOWNLOAD_ELEVATION "
        "DOWNLOAD_CANOPY",
        {"FOLDER": "First scenario", "MAP": "Probability", "HYPOTHESIS_POINTS": "Clue"},
    )
    model.step("2planpaths", team, {"OUTPUT": "First plan"}, "Plan the first period", MAP=first_map)
    model.step("3scorepaths", "", {"PER_DRONE": "Scores"}, MAP=first_map, PATHS=first_plan)
    model.step("4exportmission", "FORMAT", {"OUTPUT": "Mission files"}, MAP=first_map, PATHS=first_plan)
    model.stop_if("NO_LOGS_YET", "No logs yet: stop after the mission files", "Switch it off for the second run.")
    model.step("5importflights", "FILES", {"OUTPUT": "Flights"})
    model.step("6coveragemap", "AIRCRAFT CAMERA", {"OUTPUT": "POD so far", "GAPS": "Gaps"}, **flown)
    model.step(
        "7updateprobability", "AIRCRAFT CAMERA", {"FOLDER": "Second scenario", "OUTPUT": "Probability left"}, **flown
    )
    second_map = ("7updateprobability", "FOLDER_MAP")
    model.step("8planpaths", team, {"OUTPUT": "Second plan"}, "Plan the second period", MAP=second_map)
    model.open_with(FORMAT="wpml", SUBJECT="dementia")
    model.retitle("SUBJECT", "Subject", is_optional=False)
    model.retitle("IPP_TEXT", "IPP (latitude, longitude)", is_optional=False)
    model.retitle("FILES", "Logs of the first period", is_optional=True)
    model.save("callout")


def drone_sweep() -> None:
    """Write the model that is run once for each number of drones. The rows of its runs can be merged."""
    model = Model(
        "Sweep the number of drones",
        "Plans for one number of drones, and gives a row with the chance of finding. Run it as a batch process with a "
        "row for each number, and merge the results.",
    )
    model.step("planpaths", "MAP DRONES AIRCRAFT BATTERY_MIN WIND LAUNCH_TEXT NO_FLY EFFORT", {"OUTPUT": "Paths"})
    model.step("scorepaths", "MAP", {}, PATHS=("planpaths", "OUTPUT"))
    figures = [("drones", "@DRONES", QMetaType.Type.Int), ("probability", 'sum("probability")', QMetaType.Type.Double)]
    model.step(
        "native:aggregate",
        "",
        {"OUTPUT": "Chance of finding"},
        "One row for the team",
        INPUT=("scorepaths", "PER_DRONE"),
        GROUP_BY="NULL",
        AGGREGATES=[
            {"name": name, "input": expression, "aggregate": "first_value", "type": int(kind), "delimiter": ","}
            for name, expression, kind in figures
        ],
    )
    model.open_with(DRONES=2)
    model.retitle("DRONES", "Drones", is_optional=False)
    model.save("dronesweep")


def district() -> None:
    """Write the model that goes from a district's trailheads to its bases and its fleets."""
    model = Model(
        "Trailheads to bases",
        "Builds a scenario for each trailhead, finds the best base for each and for the district, and tells how many "
        "drones and batteries each needs from its base.",
        advanced="TERRAIN SIZE CANOPY DOWNLOAD_ELEVATION DOWNLOAD_CANOPY WEIGHT_FIELD CANDIDATES "
        "AIRCRAFT SORTIES NO_FLY",
    )
    model.step(
        "1builddistrict",
        "POINTS NAME_FIELD SUBJECT CLIMATE TERRAIN SIZE OSM_FILE ELEVATION DOWNLOAD_ELEVATION CANOPY DOWNLOAD_CANOPY",
        {"FOLDER": "District", "INDEX": "Search areas"},
    )
    model.step(
        "2launchsites",
        "WEIGHT_FIELD CANDIDATES DRONES AIRCRAFT NO_FLY",
        {"OUTPUT": "Launch sites", "BASES": "Best bases"},
        DISTRICT=("1builddistrict", "INDEX"),
    )
    model.step(
        "3sizefleet",
        "DRONES SORTIES TARGET AIRCRAFT NO_FLY",
        {"CHOICES": "Team for each trailhead", "OUTPUT": "All teams", "REPORT": "Report"},
        DISTRICT=("2launchsites", "BASES"),
    )
    model.open_with(DRONES=3, SORTIES=3)  # larger teams take minutes more for a district
    model.retitle("DRONES", fleet.DRONES.title, is_optional=False)
    help = f"{fleet.DRONES.help} The bases are chosen for this many, with one sortie each."
    model.model.setHelpContent(model.model.helpContent() | {"DRONES": help})
    model.model.parameterDefinition("WEIGHT_FIELD").setParentLayerParameterName("POINTS")
    model.save("trailheadstobases")


def small_models() -> None:
    built, persons = ("buildscenario", "MAP"), ("samplepersons", "OUTPUT")

    model = Model(
        "Point to scored baselines",
        "Builds a scenario around the IPP, and ranks the paper's planners on it.",
        "IPP SIZE ELEVATION BUDGET_KM",
    )
    model.step(
        "buildscenario",
        "IPP_TEXT IPP CLIMATE TERRAIN SIZE OSM_FILE DOWNLOAD_ELEVATION ELEVATION DOWNLOAD_CANOPY",
        {"MAP": "Probability", "RINGS": "Rings"},
    )
    model.step("samplepersons", "", {"OUTPUT": "Lost persons"}, MAP=built)
    results = {"RANKING": "Ranking", "PLANS": "Plans", "REPORT": "Report"}
    model.step(
        "compareplanners", "DRONES AIRCRAFT BUDGET_KM", results, MAP=built, PERSONS=persons, PLANNERS=list(BASELINES)
    )
    model.save("pointtobaselines")

    model = Model("Score my drawn paths", "Scores your lines on a probability map, and ranks them beside the planners.")
    model.step("samplepersons", "MAP", {})
    results = {"SWATH": "Swath", "MARKED_PERSONS": "Persons", "PER_DRONE": "Scores"}
    ranked = {"RANKING": "Ranking", "REPORT": "Report"}
    model.step("scorepaths", "MAP PATHS AIRCRAFT", results, PERSONS=persons)
    model.step("compareplanners", "MAP PATHS DRONES AIRCRAFT BUDGET_KM", ranked, PERSONS=persons)
    aircraft = model.model.parameterDefinition("AIRCRAFT")  # both steps must know each of its choices
    aircraft.setOptions(aircraft_choices())
    aircraft.setDefaultValue(None)
    model.save("scoredrawnpaths")

    model = Model(
        "Own layers to a scenario and a plan",
        "Builds a scenario from your layers alone, and plans on it.",
        "IPP SIZE ELEVATION BUDGET_KM",
    )
    results = {"MAP": "Probability", "RINGS": "Rings"}
    model.step("buildscenario", "IPP_TEXT IPP LAYERS CLASSES CLIMATE TERRAIN SIZE ELEVATION", results, USE_OSM=False)
    model.step("planpaths", "DRONES AIRCRAFT BUDGET_KM NO_FLY", {"OUTPUT": "Paths"}, MAP=built, PLANNER="optimised")
    model.step("scorepaths", "", {"PER_DRONE": "Scores"}, MAP=built, PATHS=("planpaths", "OUTPUT"))
    model.save("ownlayerstoplan")


if __name__ == "__main__":
    application = QgsApplication([], False)
    application.initQgis()
    application.processingRegistry().addProvider(QgsNativeAlgorithms())
    plugin = classFactory(None)
    plugin.initProcessing()
    FOLDER.mkdir(exist_ok=True)
    small_models()
    call_out()
    drone_sweep()
    district()
    plugin.unload()
    application.exitQgis()

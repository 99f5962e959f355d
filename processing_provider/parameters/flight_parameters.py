"""Several algorithms share these groups of parameters about flying, which include those that only dialogs have."""

from __future__ import annotations

from collections.abc import Iterator

from qgis.core import Qgis, QgsProcessingParameterField, QgsProcessingParameterMultipleLayers

from ...core.values.aircraft import IDEAL, USUAL_AIRCRAFT
from ...core.values.parameters import flights, kinds, planning
from ...core.values.parameters.mission import mission_parameters
from ..resources import tr
from .definitions import (
    LINES,
    POINTS,
    POLYGONS,
    Parameter,
    advanced,
    file,
    from_table,
    help_of,
    helped,
    sink,
    source,
    text,
    title_of,
)
from .map_parameters import POSITION_EXAMPLE, how_to_click, how_to_type
from .per_drone import AS_RECORDED, further_definitions

_LOG_EXTENSIONS = "gpx kml kmz wpml plan waypoints json geojson csv tsv txt xlsx ods srt bin log tlog ulg fit"
_PHOTO_EXTENSIONS = "jpg jpeg tif tiff"


class _FlightFiles(QgsProcessingParameterMultipleLayers):
    """This list's filter also decides what Add Directory takes, and so leaves out the videos on a card."""

    def createFileFilter(self) -> str:
        kinds = {
            tr("Logs, missions and photos"): f"{_LOG_EXTENSIONS} {_PHOTO_EXTENSIONS}",
            tr("Logs and missions"): _LOG_EXTENSIONS,
            tr("Photos"): _PHOTO_EXTENSIONS,
        }
        filters = [f"{title} ({_patterns(extensions)})" for title, extensions in kinds.items()]
        return ";;".join([*filters, tr("All files (*.*)")])


def _patterns(extensions: str) -> str:
    """Return a file pattern for each extension, and one in capitals, as cameras write them."""
    return " ".join(f"*.{extension} *.{extension.upper()}" for extension in extensions.split())


def flight_files() -> Parameter:
    """Return the parameter that takes logs, mission files and photos."""
    help = tr(
        "Logs, mission files and photos; Add Directory takes a whole folder. Import those of one search together: "
        "time 0 is the earliest in any of them."
    )
    return helped(_FlightFiles("FILES", tr("Files"), Qgis.ProcessingSourceType.File), help)


def mission(step: str) -> Iterator[Parameter]:
    """Yield the parameters of a step's mission, which `Inputs.mission` reads."""
    for parameter in mission_parameters(step):
        yield from _definitions(parameter, step)


def stated() -> Iterator[Parameter]:
    """Yield the parameters for what flight files may not say, which `Inputs.stated` reads."""
    yield from _launch(*from_table(flights.TAKE_OFF))
    yield from from_table(flights.FLOWN_PLAN, *flights.STATED_VALUES)


def _definitions(parameter: kinds.Parameter, step: str) -> Iterator[Parameter]:
    """Yield each way to give a mission's parameter. For a new plan, a title names the aircraft that flies unasked."""
    is_new_plan = step in ("plan", "compare", "benchmark", "sites", "reach", "fleet")
    if parameter.key == "aircraft" and not is_new_plan:
        parameter = parameter.replace(default=AS_RECORDED)
    (definition,) = from_table(parameter)
    if parameter.key == "aircraft" and is_new_plan:
        usual = IDEAL if step == "benchmark" else USUAL_AIRCRAFT
        definition.setDescription(tr("Aircraft (empty: {})").format(usual))
    if parameter.key == "camera" and step in ("plan", "compare", "sites", "reach", "fleet"):
        definition.setDescription(tr("Camera (empty: the aircraft's own)"))
    if parameter.key == "launch":
        yield from _launch(definition)
    else:
        yield definition
    yield from further_definitions(parameter)


def _launch(click: Parameter) -> Iterator[Parameter]:
    """Yield the launch point as text, and by a click."""
    yield text(
        "LAUNCH_TEXT",
        tr("Launch point (latitude, longitude)"),
        f"{click.help()} {how_to_type()}",
        example=POSITION_EXAMPLE,
    )
    click.setDescription(tr("Launch point by a click on the map"))
    yield helped(click, how_to_click())


def mission_and_constraints(step: str) -> Iterator[Parameter]:
    """Yield the parameters of all that planners keep to."""
    yield from mission(step)
    help = tr("In place of the text: one point for all drones, or one for each in the layer's order.")
    yield advanced(source("LAUNCH_LAYER", tr("Launch points as a layer"), POINTS, help, optional=True))
    yield from from_table(planning.NO_FLY, planning.WITHIN, planning.HEADING_DEG)


def conflicts() -> Parameter:
    """Return the optional output of where drones come too near each other."""
    help = tr("Where drones could come too near each other, whenever each is launched.")
    return advanced(sink("CONFLICTS", tr("Conflicts"), LINES, help, optional=True, by_default=False))


def trail_features() -> Parameter:
    """Return the layer of features that the planner trails follows."""
    help = tr("A scenario's feature layer, whose lines the planner trails follows. A map in its folder needs none.")
    return advanced(source("FEATURES", tr("Features, for the planner trails"), POLYGONS, help, optional=True))


def planner_file(use: str) -> Parameter:
    """Return the Python file of the user's own planners. `use` ends its help."""
    help = tr(
        "A file with a function of scenario, mission and rng that returns a line per drone. Its code is run, so "
        "choose only a file that you trust."
    )
    return advanced(file("PLANNER_FILE", tr("Own planner"), tr("Python files (*.py)"), f"{help} {use}"))


def alternatives() -> Iterator[Parameter]:
    """Yield the two ways to tell the alternatives in PATHS apart."""
    field = QgsProcessingParameterField("PLAN_FIELD", title_of(planning.PLAN_FIELD), None, "PATHS", optional=True)
    yield helped(field, help_of(planning.PLAN_FIELD))
    yield from from_table(planning.EACH_FEATURE)

"""A dialog has its few usual inputs in front, and the others under Advanced by their subjects."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import Qgis, QgsProcessingOutputDefinition, QgsProcessingParameterCrs, QgsProcessingParameterField

from ..resources import tr
from .definitions import TABLE, Parameter, advanced, helped

OUTPUT_CRS = "OUTPUT_CRS"

SUBJECTS = {
    "area": "SIZE AREA AREA_LAYERS WITHIN WITHIN_LAYERS",
    "person": "SUBJECT CLIMATE TERRAIN PROFILE RADII_KM WEIGHTS WEIGHTS_FILE",
    "case": "DIRECTION_DEG DIRECTION_CONFIDENCE CLUE_TEXT CLUE CLUES CLUE_CONFIDENCE HYPOTHESES HOURS_MISSING "
    "LAST_SEEN CUT_AT_REACH SEARCHED",
    "team": "TEAM DRONES SORTIES AIRCRAFT AIRCRAFT_FILE CAMERA CAMERA_FILE ALTITUDE_M AUTO_ALTITUDE SPEED_MPS",
    "detection": "FOV_DEG POD SWEEP_WIDTH_M GIMBAL_PITCH_DEG",
    "battery": "BATTERY_MIN RESERVE_PERCENT BUDGET_KM TURNAROUND_MIN RETURN_TO_LAUNCH",
    "day": "START TIME_ZONE WIND WIND_MPS WIND_FROM_DEG",
    "launch": "LAUNCH_TEXT LAUNCH LAUNCH_LAYER LAUNCH_HEIGHT_M LAUNCH_OFFSET_M",
    "safety": "NO_FLY NO_FLY_LAYERS NO_FLY_MARGIN_M HAZARDS NO_OTHER_HAZARDS DOWNLOAD_HAZARDS CEILING_M MAX_HEIGHT_M "
    "MAX_RANGE_M LINK LOST_LINK SEPARATION_M VERTICAL_SEPARATION_M",
    "planner": "HEADING_DEG OVERLAP AFTER FEATURES OBJECTIVE HORIZON_MIN EFFORT SEED PLANNER_FILE",
    "performance": "CLIMB_MPS DESCENT_MPS ACCELERATION_MPS2 AIRSPEED_MPS CORNERS",
    "own data": "LAYERS CLASS_TABLE CLASSES CLASS_FIELD USE_OSM RASTER RASTER_ROLE",
    "ground": "ELEVATION DOWNLOAD_ELEVATION ELEVATION_UNIT ELEVATION_CRS LEVEL_GROUND CANOPY DOWNLOAD_CANOPY "
    "CANOPY_UNIT",
    "map data": "OSM_FILE OVERPASS_URL REFRESH TAGS TAG_FILE",
    "IPP": "IPP IPP_TEXT IPP_LAYER",
    "outputs": f"CELL_M {OUTPUT_CRS}",
    "lists in place of the team table": "AIRCRAFT_EACH CAMERA_EACH BATTERY_MIN_EACH CLIMB_MPS_EACH DESCENT_MPS_EACH "
    "AIRSPEED_MPS_EACH",
    "research": "MODEL BACKGROUND_WEIGHT CONVENTIONS SITE",
}
"""Inputs stand under Advanced in this order. Those that are not listed are an algorithm's own, and come first."""

_RANKS = {key: rank for rank, key in enumerate(" ".join(SUBJECTS.values()).split())}
_ADVANCED = Qgis.ProcessingParameterFlag.Advanced


def arranged(
    definitions: Sequence[Parameter | QgsProcessingOutputDefinition], shown: Sequence[str]
) -> list[Parameter | QgsProcessingOutputDefinition]:
    """Return the definitions in a dialog's order: the inputs that are `shown`, those under Advanced, the outputs.

    An algorithm that writes layers with shapes also gets the choice of their CRS.
    """
    figures = [each for each in definitions if isinstance(each, QgsProcessingOutputDefinition)]
    parameters = [each for each in definitions if not isinstance(each, QgsProcessingOutputDefinition)]
    destinations = [each for each in parameters if each.isDestination()]
    inputs = {each.name(): each for each in parameters if not each.isDestination()}
    inputs = {key: _picked(each, inputs) for key, each in inputs.items()}
    if any(each.type() == "sink" and each.dataType() != TABLE for each in destinations):
        inputs[OUTPUT_CRS] = _output_crs()

    usual = [inputs.pop(key) for key in shown]
    for parameter in usual:
        parameter.setFlags(parameter.flags() & ~_ADVANCED)
    others = sorted(inputs.values(), key=lambda each: (_RANKS.get(each.name(), -1), _is_advanced(each)))
    return [*usual, *map(advanced, others), *sorted(destinations, key=_is_advanced), *figures]


def _is_advanced(parameter: Parameter) -> bool:
    """Return whether a parameter stands under Advanced."""
    return bool(parameter.flags() & _ADVANCED)


def _picked(parameter: Parameter, inputs: dict[str, Parameter]) -> Parameter:
    """Return a field's name as a list to pick from, if the algorithm takes the one layer that has the field."""
    if parameter.type() != "string":
        return parameter
    layer = inputs.get(parameter.metadata().get("field_of", ""))
    if layer is None or layer.type() != "source":
        return parameter
    field = QgsProcessingParameterField(parameter.name(), parameter.description(), None, layer.name())
    field.setFlags(parameter.flags())
    return helped(field, parameter.help())


def _output_crs() -> Parameter:
    """Return the parameter for the CRS of the vector outputs."""
    help = tr(
        "Such as the project's, which a script gives as ProjectCrs. The work is still done in the map's own, which "
        "rasters and folders keep. Empty: the map's."
    )
    return helped(QgsProcessingParameterCrs(OUTPUT_CRS, tr("CRS of the vector outputs"), optional=True), help)

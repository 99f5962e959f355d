"""These functions define a parameter of each type, always with its help, and put a dialog's parameters in order.

`from_table` defines those of core's table, which `Inputs.values` reads.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingOutputDefinition,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterPoint,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from ...core.values.errors import InputError
from ...core.values.parameters import kinds
from ...core.values.parameters.kinds import Choice
from ...core.values.parameters.maps import NO, YES
from ..resources import tr

Parameter: TypeAlias = QgsProcessingParameterDefinition

POINTS = Qgis.ProcessingSourceType.VectorPoint
LINES = Qgis.ProcessingSourceType.VectorLine
POLYGONS = Qgis.ProcessingSourceType.VectorPolygon
ANY_GEOMETRY = Qgis.ProcessingSourceType.VectorAnyGeometry
TABLE = Qgis.ProcessingSourceType.Vector

_ADVANCED = Qgis.ProcessingParameterFlag.Advanced

_SOURCE_TYPES = {"points": POINTS, "lines": LINES, "polygons": POLYGONS, "features": ANY_GEOMETRY}

_ANSWERS = {YES: True, "true": True, "1": True, NO: False, "false": False, "0": False}


def helped(parameter: Parameter, help: str) -> Parameter:
    """Return the parameter with this help."""
    parameter.setHelp(help)
    return parameter


def advanced(parameter: Parameter) -> Parameter:
    """Return the parameter, marked to stand under Advanced."""
    parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return parameter


def number(key: str, title: str, default: float | None, help: str, decimals: int = 2) -> Parameter:
    """Return a number parameter, whole if `decimals` is 0. Core checks its range, since QGIS names no cause."""
    kind = Qgis.ProcessingNumberParameterType.Double if decimals else Qgis.ProcessingNumberParameterType.Integer
    parameter = QgsProcessingParameterNumber(key, title, kind, default, optional=default is None)
    parameter.setMetadata({"widget_wrapper": {"decimals": decimals}})
    return helped(parameter, help)


def choice(key: str, title: str, options: Sequence[str], default: Any, help: str, several: bool = False) -> Parameter:
    """Return a choice that is stored by name, so that saved models survive new options."""
    return helped(
        QgsProcessingParameterEnum(key, title, list(options), several, default, several, usesStaticStrings=True), help
    )


def optional_choice(key: str, title: str, options: Sequence[str], help: str) -> Parameter:
    """Return a choice by name that may be left empty."""
    return helped(QgsProcessingParameterEnum(key, title, list(options), optional=True, usesStaticStrings=True), help)


def flag(key: str, title: str, default: bool, help: str) -> Parameter:
    """Return a switch."""
    return helped(QgsProcessingParameterBoolean(key, title, default), help)


def text(key: str, title: str, help: str, default: str | None = None) -> Parameter:
    """Return a text parameter, which is optional unless it has a default."""
    return helped(QgsProcessingParameterString(key, title, default, optional=default is None), help)


def file(key: str, title: str, kinds: str, help: str) -> Parameter:
    """Return an optional input file. `kinds` is a filter for the file dialog."""
    return helped(
        QgsProcessingParameterFile(key, title, optional=True, fileFilter=f"{kinds};;{tr('All files (*.*)')}"), help
    )


def file_output(key: str, title: str, kinds: str, help: str, optional: bool = True) -> Parameter:
    """Return a file to write. `kinds` is a filter for the file dialog."""
    return helped(QgsProcessingParameterFileDestination(key, title, kinds, optional=optional), help)


def folder(key: str, title: str, help: str, optional: bool = False) -> Parameter:
    """Return a folder to read."""
    behaviour = Qgis.ProcessingFileParameterBehavior.Folder
    return helped(QgsProcessingParameterFile(key, title, behaviour, optional=optional), help)


def folder_output(key: str, title: str, help: str, optional: bool = False) -> Parameter:
    """Return a folder to write, which is made unasked only if it is required."""
    return helped(
        QgsProcessingParameterFolderDestination(key, title, optional=optional, createByDefault=not optional), help
    )


def report(help: str) -> Parameter:
    """Return the optional HTML file REPORT."""
    return file_output("REPORT", tr("Report"), tr("HTML files (*.html)"), help)


def source(key: str, title: str, kind: Qgis.ProcessingSourceType, help: str, optional: bool = False) -> Parameter:
    """Return a vector layer to read, with features of one `kind`."""
    return helped(QgsProcessingParameterFeatureSource(key, title, [kind], optional=optional), help)


def sink(
    key: str, title: str, kind: Qgis.ProcessingSourceType, help: str, optional: bool = False, by_default: bool = True
) -> Parameter:
    """Return a vector layer to write. An optional one is made unasked if it is `by_default`."""
    return helped(
        QgsProcessingParameterFeatureSink(key, title, kind, optional=optional, createByDefault=by_default), help
    )


def arranged(
    definitions: Sequence[Parameter | QgsProcessingOutputDefinition], shown: Sequence[str]
) -> list[Parameter | QgsProcessingOutputDefinition]:
    """Return the definitions in a dialog's order: the inputs that are `shown`, those under Advanced, the outputs.

    Under Advanced, the inputs that were already marked so come last.
    """
    figures = [each for each in definitions if isinstance(each, QgsProcessingOutputDefinition)]
    parameters = [each for each in definitions if not isinstance(each, QgsProcessingOutputDefinition)]
    destinations = [each for each in parameters if each.isDestination()]
    inputs = {each.name(): each for each in parameters if not each.isDestination()}

    usual = [inputs.pop(key) for key in shown]
    for parameter in usual:
        parameter.setFlags(parameter.flags() & ~_ADVANCED)
    others = sorted(inputs.values(), key=_is_advanced)
    return [*usual, *map(advanced, others), *sorted(destinations, key=_is_advanced), *figures]


def _is_advanced(parameter: Parameter) -> bool:
    """Return whether a parameter stands under Advanced."""
    return bool(parameter.flags() & _ADVANCED)


def from_table(*parameters: kinds.Parameter) -> Iterator[Parameter]:
    """Yield a definition for each parameter, and for `Areas` a second one that takes further layers."""
    for parameter in parameters:
        definition = _definition(parameter)
        if parameter.allowed:
            definition.setMetadata(definition.metadata() | {"range": parameter.allowed})
        yield advanced(definition) if parameter.advanced else definition
        if isinstance(parameter, kinds.Areas):
            yield _further_layers(parameter)


def title_of(parameter: kinds.Parameter) -> str:
    """Return a parameter's translated title, with its unit."""
    if isinstance(parameter, kinds.Number) and parameter.unit:
        return f"{tr(parameter.title)} ({tr(parameter.unit_in_title)})"
    return tr(parameter.title)


def help_of(parameter: kinds.Parameter) -> str:
    """Return a parameter's translated help, with what an empty value means."""
    if parameter.if_empty:
        return f"{tr(parameter.help)} {tr('Empty: {}.').format(tr(parameter.if_empty))}".strip()
    return tr(parameter.help)


def _definition(parameter: kinds.Parameter) -> Parameter:
    """Return the definition that suits a parameter's kind."""
    key = parameter.key.upper()
    title = title_of(parameter)
    help = help_of(parameter)
    default = parameter.default
    match parameter:
        case kinds.Number():
            return number(key, title, default, help, parameter.decimals)
        case kinds.Choice():
            return _choice(parameter, key, title, f"{help} {tr(parameter.glossary)}".strip())
        case kinds.Switch():
            return flag(key, title, default, help)
        case kinds.Text():
            return text(key, title, help, default or None)
        case kinds.Point():
            return helped(QgsProcessingParameterPoint(key, title, optional=not parameter.required), help)
        case kinds.File():
            return file(key, title, tr(parameter.file_filter), help)
        case kinds.Layer():
            return _layer(parameter, key, title, help)
    raise TypeError(f"Processing has no definition for a {type(parameter).__name__}.")


def _choice(parameter: kinds.Choice, key: str, title: str, help: str) -> Parameter:
    """Return the definition of a choice, which is optional if it has no default."""
    if parameter.default is None:
        return optional_choice(key, title, parameter.names, help)
    if parameter.several:
        return choice(key, title, parameter.names, list(parameter.default), help, several=True)
    return choice(key, title, parameter.names, parameter.default, help)


def _layer(layer: kinds.Layer, key: str, title: str, help: str) -> Parameter:
    """Return the definition of one raster or vector layer, or of a list of them."""
    optional = not layer.required
    if layer.holds == "raster" and isinstance(layer, kinds.Layers):
        rasters = Qgis.ProcessingSourceType.Raster
        return helped(QgsProcessingParameterMultipleLayers(key, title, rasters, optional=optional), help)
    if layer.holds == "raster":
        return helped(QgsProcessingParameterRasterLayer(key, title, optional=optional), help)
    source_type = _SOURCE_TYPES[layer.holds]
    if isinstance(layer, kinds.Layers):
        return helped(QgsProcessingParameterMultipleLayers(key, title, source_type, optional=optional), help)
    return source(key, title, TABLE if layer.may_be_table else source_type, help, optional)


def _further_layers(areas: kinds.Areas) -> Parameter:
    """Return the parameter for further layers of polygons, which `Inputs.polygons` reads with the first."""
    key = f"{areas.key.upper()}_LAYERS"
    definition = QgsProcessingParameterMultipleLayers(
        key, tr(areas.more_title), _SOURCE_TYPES[areas.holds], optional=True
    )
    definition.setHelp(tr("Any number of further layers. All count, with “{}”.").format(tr(areas.title)))
    return advanced(definition) if areas.more_is_advanced else definition


class YesOrNo(QgsProcessingParameterEnum):
    """This switch may be left open, which a tick cannot: a dialog sends “off” for a tick that nobody touched.

    Scripts and models may give it true or false, as they would any switch.
    """

    def checkValueIsAcceptable(self, value: object, context: QgsProcessingContext | None = None) -> bool:
        return str(value).lower() in _ANSWERS or bool(super().checkValueIsAcceptable(value, context))


def yes_or_no(parameter: Choice) -> Parameter:
    """Return the definition of a choice between yes and no that may be left empty."""
    definition = YesOrNo(
        parameter.key.upper(), title_of(parameter), parameter.names, optional=True, usesStaticStrings=True
    )
    return helped(definition, help_of(parameter))


def is_yes(answer: str) -> bool:
    """Return what the text of such a parameter means."""
    if answer.lower() not in _ANSWERS:
        raise InputError(f"“{answer}” is neither {YES} nor {NO}. Choose one, or leave it empty.")
    return _ANSWERS[answer.lower()]

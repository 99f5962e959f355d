"""These functions define a parameter of each type, always with its help.

`from_table` defines those of core's table, which `Inputs.values` reads.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from qgis.core import (
    Qgis,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterDistance,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from ...core.values.parameters import kinds
from ...core.values.parameters.maps import YES
from ..resources import tr
from .choices import NamedChoice
from .points import TypedPoint

Parameter: TypeAlias = QgsProcessingParameterDefinition

POINTS = Qgis.ProcessingSourceType.VectorPoint
LINES = Qgis.ProcessingSourceType.VectorLine
POLYGONS = Qgis.ProcessingSourceType.VectorPolygon
ANY_GEOMETRY = Qgis.ProcessingSourceType.VectorAnyGeometry
TABLE = Qgis.ProcessingSourceType.Vector

WIDGET_TYPE = "sarenv"
CLASS_TABLE = "CLASS_TABLE"

_DISTANCE_UNITS = {"m": Qgis.DistanceUnit.Meters, "km": Qgis.DistanceUnit.Kilometers}

_SOURCE_TYPES = {"points": POINTS, "lines": LINES, "polygons": POLYGONS, "features": ANY_GEOMETRY}


def helped(parameter: Parameter, help: str) -> Parameter:
    """Return the parameter with this help."""
    parameter.setHelp(help)
    return parameter


def advanced(parameter: Parameter) -> Parameter:
    """Return the parameter, marked to stand under Advanced."""
    parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return parameter


def finished(parameter: Parameter, widget: dict[str, Any] | None = None, **metadata: Any) -> Parameter:
    """Return the parameter, marked for `widgets` to finish by this metadata. `widget` has options for QGIS."""
    parameter.setMetadata({"widget_wrapper": {"widget_type": WIDGET_TYPE, **(widget or {})}, **metadata})
    return parameter


def needed(parameter: Parameter) -> Parameter:
    """Return a parameter that dialogs do not call optional. It stays so for scripts, which may give it another way."""
    parameter.setMetadata({"widget_wrapper": {"widget_type": WIDGET_TYPE}} | parameter.metadata() | {"is_needed": True})
    return parameter


def choice(
    key: str, title: str, options: Sequence[str], default: Any, help: str, several: bool = False, if_empty: str = ""
) -> Parameter:
    """Return a choice that is stored by name and shown by `labels.choice_label`. One without a default is optional."""
    optional = several or default is None or default not in options
    definition = NamedChoice(key, title, list(options), several, default, optional, usesStaticStrings=True)
    widget = {"useCheckBoxes": True, "columns": 2} if several else None
    return helped(finished(definition, widget, if_empty=if_empty), help)


def flag(key: str, title: str, default: bool, help: str) -> Parameter:
    """Return a switch."""
    return helped(QgsProcessingParameterBoolean(key, title, default), help)


def text(key: str, title: str, help: str, default: str | None = None, **metadata: str) -> Parameter:
    """Return a text, which is optional unless it has a default. Its field shows any `example` and `if_empty`."""
    definition = QgsProcessingParameterString(key, title, default, optional=default is None)
    return helped(finished(definition, None, **metadata), help)


def file(key: str, title: str, kinds: str, help: str) -> Parameter:
    """Return an optional input file. `kinds` is a filter for the file dialog."""
    return helped(
        QgsProcessingParameterFile(key, title, optional=True, fileFilter=f"{kinds};;{tr('All files (*.*)')}"), help
    )


def files(parameter: kinds.File) -> Parameter:
    """Return an optional list of input files, which `Inputs.paths` reads."""
    kind = Qgis.ProcessingSourceType.File
    definition = QgsProcessingParameterMultipleLayers(parameter.key.upper(), title_of(parameter), kind, optional=True)
    return helped(definition, help_of(parameter))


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


def from_table(*parameters: kinds.Parameter) -> Iterator[Parameter]:
    """Yield a definition for each parameter, and for `Areas` a second one that takes further layers."""
    for parameter in parameters:
        definition = _definition(parameter)
        if allowed := parameter.allowed:
            definition.setMetadata(definition.metadata() | {"range": allowed})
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
            return helped(_number(parameter, key, title), help)
        case kinds.Choice():
            help = f"{help} {tr(parameter.glossary)}".strip()
            default = list(default) if parameter.several and default is not None else default
            return choice(key, title, parameter.names, default, help, parameter.several, tr(parameter.if_empty))
        case kinds.Switch():
            return flag(key, title, default, help)
        case kinds.Text():
            hints = {"example": parameter.example, "if_empty": tr(parameter.if_empty)}
            return text(key, title, help, default or None, field_of=parameter.field_of.upper(), **hints)
        case kinds.Point():
            return helped(TypedPoint(key, title, optional=not parameter.required), help)
        case kinds.File():
            return file(key, title, tr(parameter.file_filter), help)
        case kinds.Layer():
            layer = _layer(parameter, key, title, help)
            return finished(layer) if key == "LAYERS" or (key == "MAP" and parameter.required) else layer
    raise TypeError(f"Processing has no definition for a {type(parameter).__name__}.")


def _number(number: kinds.Number, key: str, title: str) -> Parameter:
    """Return the definition of a number or a distance. Only its widget has a range, since core checks that."""
    optional = number.default is None
    decimals = number.decimals
    lowest, highest = number.typed_range
    if number.key == "seed":
        highest = 2**31 - 1  # a widget would change a saved seed that is beyond its range
    if number.unit in _DISTANCE_UNITS:
        definition = QgsProcessingParameterDistance(key, title, number.default, optional=optional)
        definition.setDefaultUnit(_DISTANCE_UNITS[number.unit])
        decimals = 3 if number.unit == "km" else 2  # enough for what was typed in another unit
        lowest = min(lowest, 0)
    else:
        kind = Qgis.ProcessingNumberParameterType.Double if decimals else Qgis.ProcessingNumberParameterType.Integer
        definition = QgsProcessingParameterNumber(key, title, kind, number.default, optional=optional)
    return finished(definition, {"decimals": decimals}, lowest=lowest, highest=highest, if_empty=tr(number.if_empty))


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


def is_yes(answer: str) -> bool:
    """Return whether the name that is chosen is yes."""
    return answer == YES

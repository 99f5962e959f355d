"""Parameters of core's table as Processing's definitions. `Inputs.values` reads them."""

from __future__ import annotations

from collections.abc import Iterator

from qgis.core import (
    Qgis,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterPoint,
    QgsProcessingParameterRasterLayer,
)

from ...core.values.parameters import kinds
from ..resources import tr
from .definitions import (
    ANY_GEOMETRY,
    LINES,
    POINTS,
    POLYGONS,
    TABLE,
    Parameter,
    advanced,
    choice,
    file,
    flag,
    helped,
    number,
    optional_choice,
    source,
    text,
)

_SOURCE_TYPES = {"points": POINTS, "lines": LINES, "polygons": POLYGONS, "features": ANY_GEOMETRY}


def from_table(*parameters: kinds.Parameter) -> Iterator[Parameter]:
    """A definition for each parameter, and for `Areas` a second one that takes further layers."""
    for parameter in parameters:
        definition = _definition(parameter)
        if parameter.allowed:
            definition.setMetadata(definition.metadata() | {"range": parameter.allowed})
        yield advanced(definition) if parameter.advanced else definition
        if isinstance(parameter, kinds.Areas):
            yield _further_layers(parameter)


def title_of(parameter: kinds.Parameter) -> str:
    """Translated, with its unit."""
    if isinstance(parameter, kinds.Number) and parameter.unit:
        return f"{tr(parameter.title)} ({tr(parameter.unit_in_title)})"
    return tr(parameter.title)


def help_of(parameter: kinds.Parameter) -> str:
    """Translated, with what an empty value means."""
    if parameter.if_empty:
        return f"{tr(parameter.help)} {tr('Empty: {}.').format(tr(parameter.if_empty))}".strip()
    return tr(parameter.help)


def _definition(parameter: kinds.Parameter) -> Parameter:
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
    if parameter.default is None:
        return optional_choice(key, title, parameter.names, help)
    if parameter.several:
        return choice(key, title, parameter.names, list(parameter.default), help, several=True)
    return choice(key, title, parameter.names, parameter.default, help)


def _layer(layer: kinds.Layer, key: str, title: str, help: str) -> Parameter:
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
    """`Inputs.polygons` reads these with the first."""
    key = f"{areas.key.upper()}_LAYERS"
    definition = QgsProcessingParameterMultipleLayers(
        key, tr(areas.more_title), _SOURCE_TYPES[areas.holds], optional=True
    )
    definition.setHelp(tr("Any number of further layers. All count, with “{}”.").format(tr(areas.title)))
    return advanced(definition) if areas.more_is_advanced else definition

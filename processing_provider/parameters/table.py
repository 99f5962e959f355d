"""The parameters of core's table become Processing's definitions here. `Inputs.values` reads them."""

from __future__ import annotations

from collections.abc import Iterator

from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingParameterEnum,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterPoint,
    QgsProcessingParameterRasterLayer,
)

from ...core.values.errors import InputError
from ...core.values.parameters import kinds
from ...core.values.parameters.kinds import Choice
from ...core.values.parameters.maps import NO, YES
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

_ANSWERS = {YES: True, "true": True, "1": True, NO: False, "false": False, "0": False}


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

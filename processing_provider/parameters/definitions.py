"""These functions define a parameter of each type, always with its help, and put a dialog's parameters in order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from qgis.core import (
    Qgis,
    QgsProcessingOutputDefinition,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ..resources import tr

Parameter: TypeAlias = QgsProcessingParameterDefinition

POINTS = Qgis.ProcessingSourceType.VectorPoint
LINES = Qgis.ProcessingSourceType.VectorLine
POLYGONS = Qgis.ProcessingSourceType.VectorPolygon
ANY_GEOMETRY = Qgis.ProcessingSourceType.VectorAnyGeometry
TABLE = Qgis.ProcessingSourceType.Vector

_ADVANCED = Qgis.ProcessingParameterFlag.Advanced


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

"""The order of a dialog: the few inputs that most runs need, the rest under Advanced, and then the outputs."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import Qgis, QgsProcessingOutputDefinition

from .definitions import Parameter, advanced

_ADVANCED = Qgis.ProcessingParameterFlag.Advanced


def arranged(
    definitions: Sequence[Parameter | QgsProcessingOutputDefinition], shown: Sequence[str]
) -> list[Parameter | QgsProcessingOutputDefinition]:
    """The inputs whose keys are `shown` come first. Under Advanced, those that were already marked so come last."""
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
    return bool(parameter.flags() & _ADVANCED)

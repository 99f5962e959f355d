"""A switch that may also be left open. A dialog's tick cannot, since it sends “off” if nobody touches it."""

from __future__ import annotations

from qgis.core import QgsProcessingContext, QgsProcessingParameterEnum

from ...core.values.errors import InputError
from ...core.values.parameters.kinds import Choice
from ...core.values.parameters.maps import NO, YES
from .definitions import Parameter, helped
from .table import help_of, title_of

_ANSWERS = {YES: True, "true": True, "1": True, NO: False, "false": False, "0": False}


class YesOrNo(QgsProcessingParameterEnum):
    """Scripts and models may give it true or false, as they would any switch."""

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

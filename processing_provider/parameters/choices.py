"""A choice is stored by its name, and may also be given by its number in the list.

The modeler's Enum input gives a number, and `qgis_process help` lists them. So a list may only grow at its end.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProperty,
    QgsVariantUtils,
)

from ...core.values.errors import InputError
from ...core.values.labels import choice_label
from ...core.values.parameters.maps import NO, YES
from ..resources import tr

_TICKS = {"true": YES, "false": NO, YES: YES, NO: NO}


class NamedChoice(QgsProcessingParameterEnum):
    """This choice takes what `chosen_names` reads. Its default need not be in its list."""

    def checkValueIsAcceptable(self, value: object, context: QgsProcessingContext | None = None) -> bool:
        if super().checkValueIsAcceptable(value, context):
            return True
        try:
            names = chosen_names(self, self.defaultValue() if QgsVariantUtils.isNull(value) else value)
        except InputError:
            return False
        return bool(names)


def chosen_names(definition: QgsProcessingParameterEnum, value: Any) -> list[str]:
    """Return the names that a value chooses: by name or by number, in a list or with commas between them."""
    names = [_name(definition, text) for text in _texts(definition, value)]
    if len(names) > 1 and not definition.allowMultiple():
        raise InputError(tr("This takes one choice, and {} are given.").format(len(names)), definition.name())
    return names


def meaning_of_numbers(definition: QgsProcessingParameterEnum, value: Any) -> str:
    """Return a sentence on what a value's numbers choose, or an empty text if it has none.

    A model's Enum input passes on only the number. Where its list is in another order, nothing else would show that.
    """
    meanings = [
        tr("number {} is “{}”").format(text, tr(choice_label(definition.name().lower(), name)))
        for text in _texts(definition, value)
        if text[0].isdigit() and (name := _name(definition, text)) != text
    ]
    return f"{definition.description()}: {', '.join(meanings)}." if meanings else ""


def _texts(definition: QgsProcessingParameterEnum, value: Any) -> list[str]:
    """Return each name or number in a value as text."""
    if isinstance(value, str) and definition.allowMultiple():
        value = value.split(",")
    items = value if isinstance(value, list | tuple) else [value]
    return [text for item in items if not QgsVariantUtils.isNull(item) and (text := str(item).strip())]


def _name(definition: QgsProcessingParameterEnum, text: str) -> str:
    """Return the name that a text stands for. A choice between no and yes also takes what a tick gives."""
    names: list[str] = definition.options()
    if text in names or text == definition.defaultValue():
        return text
    if names == [NO, YES] and text.lower() in _TICKS:
        return _TICKS[text.lower()]
    by_number = {str(number): name for number, name in enumerate(names)}
    if name := by_number.get(text.removesuffix(".0")):
        return name
    raise InputError(tr("There is no “{}”. Choose one of: {}.").format(text, ", ".join(names)), definition.name())


def advice_on(definition: QgsProcessingParameterDefinition, value: object) -> str:
    """Return what QGIS's message lacks about a choice that it does not know, or else an empty text."""
    if definition.type() == "enum" and not isinstance(value, QgsProperty):
        try:
            chosen_names(definition, value)
        except InputError as error:
            return f". {error}"
    return ""


def with_names(algorithm: QgsProcessingAlgorithm, parameters: dict[str, Any]) -> dict[str, Any]:
    """Return a model's parameters with names in place of the numbers of choices. What is wrong stays, to be refused."""
    named = dict(parameters)
    for key, value in parameters.items():
        definition = algorithm.parameterDefinition(key)
        if definition is not None and definition.type() == "enum" and definition.usesStaticStrings():
            with suppress(InputError):
                if names := chosen_names(definition, value):
                    named[key] = names if definition.allowMultiple() else names[0]
    return named

"""A place is given by a click on the map, into a field that also takes any position that is typed."""

from __future__ import annotations

import re
from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingParameterPoint

_NUMBER = r"\s*([-+]?[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?)\s*"
_AS_QGIS_WRITES = re.compile(rf"\s*\(?{_NUMBER},{_NUMBER}\)?\s*(\[.*\])?\s*", re.DOTALL)


class TypedPoint(QgsProcessingParameterPoint):
    """This point also takes text that only core can read, such as MGRS."""

    def checkValueIsAcceptable(self, value: object, context: QgsProcessingContext | None = None) -> bool:
        return is_typed(value) or bool(super().checkValueIsAcceptable(value, context))


def is_typed(value: object) -> bool:
    """Return whether a point's value is text in another notation than QGIS's x,y."""
    return isinstance(value, str) and bool(value.strip()) and not _AS_QGIS_WRITES.fullmatch(value)


def with_typed_points_as_text(algorithm: QgsProcessingAlgorithm, parameters: dict[str, Any]) -> dict[str, Any]:
    """Return a dialog's values with each position that was typed into a point's field under the key for text.

    So two bare degrees have the latitude first, as wherever a position is typed. QGIS would take them for x and y.
    """
    moved = dict(parameters)
    for key, value in parameters.items():
        text_key = f"{key}_TEXT"
        is_free = algorithm.parameterDefinition(text_key) is not None and not parameters.get(text_key)
        if is_free and (is_typed(value) or _is_bare_degrees(value)):
            moved |= {key: None, text_key: value}
    return moved


def _is_bare_degrees(value: object) -> bool:
    """Return whether a value is two numbers that can be degrees, without a CRS."""
    found = _AS_QGIS_WRITES.fullmatch(value) if isinstance(value, str) else None
    return found is not None and not found[3] and max(abs(float(found[1])), abs(float(found[2]))) <= 180

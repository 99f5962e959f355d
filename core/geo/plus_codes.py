"""Plus codes (Open Location Code), such as 8FVF4H6J+22."""

from __future__ import annotations

import re

from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.position import Position
from .precision import report_square

_DIGITS = "23456789CFGHJMPQRVWX"
_FULL = re.compile(rf"[{_DIGITS}]{{8}}\+(?:[{_DIGITS}]{{2,7}})?")
_SHORT = re.compile(rf"(?<![\w.])(?:[{_DIGITS}]{{4}}|[{_DIGITS}]{{6}})\+[{_DIGITS}]{{2,7}}(?![\w.])")
_LOOKS_FULL = re.compile(r"\b[A-Z0-9]{8}\+")
_PAIRED_DIGITS = 10
_METRES_PER_DEGREE = 111_000


def read_plus_code(text: str, feedback: Feedback) -> Position | None:
    """The middle of the code's cell, or None if `text` is no plus code."""
    code = text.upper()
    if _FULL.fullmatch(code):
        return _decode(code, feedback)
    if _SHORT.search(code):
        raise InputError(
            f"“{text}” is a short plus code, which fits many places. Give the full code, with 8 characters "
            "before the +, or copy the coordinates from the map."
        )
    if _LOOKS_FULL.match(code):
        raise InputError(
            f"“{text}” is not a full plus code. Give the code alone, like 8FVF4H6J+22: it has only the "
            f"characters {_DIGITS}."
        )
    return None


def _decode(code: str, feedback: Feedback) -> Position:
    """Each pair of digits picks one of 20 × 20 cells. From the eleventh on, each digit picks one of 5 × 4."""
    values = [_DIGITS.index(digit) for digit in code.replace("+", "")]
    pairs = values[:_PAIRED_DIGITS]
    south = -90.0
    west = -180.0
    height = width = 400.0
    for row, column in zip(pairs[::2], pairs[1::2], strict=True):
        height /= 20
        width /= 20
        south += row * height
        west += column * width
    for value in values[_PAIRED_DIGITS:]:
        height /= 5
        width /= 4
        south += value // 4 * height
        west += value % 4 * width
    if south >= 90 or west >= 180:
        raise InputError(f"The plus code “{code}” is not on Earth. Check its first two characters.")
    report_square(code, height * _METRES_PER_DEGREE, feedback)
    return Position(lat=south + height / 2, lon=west + width / 2)

"""Numbers, lists and positions as people type them into a dialog or a command line."""

from __future__ import annotations

import re

from .errors import InputError
from .position import Position

_DECIMAL = r"[-+]?(?:\d+(?:[.,]\d+)?|\.\d+)"


def parse_radii_km(text: str) -> tuple[float, ...]:
    """Read “1.1, 3.1, 5.8, 18.3” or “1,1; 3,1; 5,8; 18,3”. Empty text gives no radii."""
    words = [word for word in re.split(r"[;\s]+|,\s+", text.strip()) if word]
    if len(words) == 1:
        words = words[0].split(",")
    for word in words:
        if not re.fullmatch(_DECIMAL, word):
            raise InputError(f"“{word}” is not a number. Give four radii in km: “1.1; 3.1; 5.8; 18.3”.", "radii_km")
    return tuple(float(word.replace(",", ".")) for word in words)


def parse_weights(text: str) -> dict[str, float]:
    """Read “road=20, water=2.5”. Empty text gives no weights."""
    pair = re.compile(rf"([^\W\d]+)\s*[=:]\s*({_DECIMAL})")
    if rest := pair.sub("", text).strip(",; \t\r\n"):
        raise InputError(f"“{rest}” is not a class with a weight. Write them as in “road=20, water=2.5”.", "weights")
    weights: dict[str, float] = {}
    for name, number in pair.findall(text.lower()):
        if name in weights:
            raise InputError(f"The class {name} has two weights. Remove one.", "weights")
        weights[name] = float(number.replace(",", "."))
    return weights


def parse_position(text: str) -> Position:
    """Read decimal degrees, latitude first."""
    found = re.fullmatch(r"\s*([-+]?\d+(?:\.\d+)?)\s*[,;\s]\s*([-+]?\d+(?:\.\d+)?)\s*", text)
    if not found:
        raise InputError(f"“{text}” is not a position. Give latitude and longitude in degrees: “47.11, 9.58”.")
    return Position(lat=float(found[1]), lon=float(found[2]))

"""Read and write a wind as forecasts give it: a speed with its unit, and where it comes from."""

from __future__ import annotations

import re

from .checks import check_kind
from .errors import InputError
from .typed_text import name_key

MPS_PER_UNIT = {"m/s": 1.0, "km/h": 1 / 3.6, "kt": 1852 / 3600, "mph": 0.44704}
"""Forecasts give a wind's speed in these units."""
COMPASS = ("N", "NNE", "NE", "ENE", "E", "ESE", "SE", "SSE", "S", "SSW", "SW", "WSW", "W", "WNW", "NW", "NNW")
"""These are the points of the compass, clockwise from north."""
POINT_DEG = 360 / len(COMPASS)

_SPELLINGS = {"m/s": "m/s|m/sec|mps", "km/h": "km/h|km/hr|kmh|kph", "kt": "knots?|kts?|kn", "mph": "mph|mi/h"}
_NUMBER = r"\d{1,3}(?:[.,]\d{1,2})?"
_BEAUFORT = re.compile(r"(?:force|beaufort|bft) ?(\d\d?)\b|(?<![\d.,-])(\d\d?) ?(?:beaufort|bft)\b")
_AIRFIELD = re.compile(r"(\d{3})(\d\d)(kt|mps)")
_FILLERS = re.compile(r"\b(?:wind|from|the|at)\b|erly\b|[;()]|,(?!\d)")
_CALM = ("calm", "still air", "none", "0")
_ADVICE = "Give one speed with its unit (m/s, km/h, kt, mph or Bft) and where it comes from, as in “25 km/h from SW”."


def parse_wind(text: str) -> tuple[float, float | None]:
    """Return the metres a second and the degrees of a wind such as “25 km/h from SW”. A calm has no direction."""
    check_kind(text, str, "wind", f"The wind is no text. {_ADVICE}")
    typed = name_key(text)
    if typed in _CALM:
        return 0.0, None
    if report := _AIRFIELD.fullmatch(typed):
        typed = f"{report[2]} {report[3]} from {report[1]}"
    speed_mps, rest = _speed_mps(typed)
    from_deg = _direction_deg(rest)
    if speed_mps is None or (from_deg is None and (speed_mps or rest.strip())):
        raise InputError(f"The wind “{text[:60]}” is not understood. {_ADVICE}", "wind")
    return round(speed_mps, 2), from_deg


def check_direction(wind_mps: float | None, wind_from_deg: float | None) -> None:
    """Refuse a wind that has a speed and no direction."""
    if wind_mps and wind_from_deg is None:
        raise InputError(f"The wind of {wind_mps:g} m/s has no direction. Give where it is from.", "wind_from_deg")


def _speed_mps(typed: str) -> tuple[float | None, str]:
    """Return the speed in a text, or None if it has none, and the text without it."""
    for unit, spellings in _SPELLINGS.items():
        if found := re.search(rf"(?<![\d.,-])({_NUMBER}) ?(?:{spellings})\b", typed):
            return float(found[1].replace(",", ".")) * MPS_PER_UNIT[unit], typed.replace(found[0], " ", 1)
    if found := _BEAUFORT.search(typed):
        # A force counts at the top of its class, by the scale's own formula.
        return 0.836 * (int(found[1] or found[2]) + 0.5) ** 1.5, typed.replace(found[0], " ", 1)
    return None, typed


def _direction_deg(typed: str) -> float | None:
    """Return the degrees of a text that is a point of the compass or an angle, and None for any other."""
    words = _FILLERS.sub("", typed).strip()
    if angle := re.fullmatch(rf"({_NUMBER}) ?(?:°|deg|degrees)?", words):
        degrees = float(angle[1].replace(",", "."))
        return degrees if degrees <= 360 else None
    point = re.sub(r"orth|outh|ast|est|[ -]", "", words).upper()
    return COMPASS.index(point) * POINT_DEG if point in COMPASS else None


def compass_point(degrees: float) -> str:
    """Return the point of the compass that is nearest to a direction."""
    return COMPASS[round(degrees / POINT_DEG) % len(COMPASS)]

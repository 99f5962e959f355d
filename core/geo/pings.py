"""Read the radius that comes with a phone's position: in an AML message, a dispatcher's line or a geo: URI."""

from __future__ import annotations

import re

from ..values.errors import InputError

UNIT_M = {"m": 1.0, "km": 1000.0, "ft": 0.3048, "mi": 1609.344}
_SPELLINGS = {"m": "m|met(?:er|re)s?", "km": "km", "ft": "ft|feet", "mi": "mi|miles?"}
_LENGTH = rf"(?P<size>[0-9]+(?:[.,][0-9]+)*) ?(?P<unit>{'|'.join(_SPELLINGS.values())})?"
_CONFIDENCE = r"[ ,;]*(?:CONFIDENCE|CONF|COF|COP)[ :=]*[0-9]+ ?%?"
_STATED = re.compile(
    rf"(?:{_CONFIDENCE})?[ ,;(]*(?:(?:UNCERTAINTY|UNC|ACCURACY|RADIUS)[ :=±]*|±|\+/-) ?{_LENGTH}\)?(?:{_CONFIDENCE})?$",
    re.IGNORECASE,
)
_IN_GEO_URI = re.compile(r"geo:[^?]*;u=([0-9]+(?:\.[0-9]+)?)(?:[;?]|$)", re.IGNORECASE)
_AML = re.compile(r"A[\"“”]*ML ?= ?[0-9]+ ?;", re.IGNORECASE)
_SIGNED = r"[-+]?[0-9]+(?:\.[0-9]+)?"


def split_radius(text: str) -> tuple[str, float | None]:
    """Return the part of a text that gives the position, and the radius in metres that comes with it, if any does."""
    if start := _AML.search(text):
        return _from_aml(text[start.end() :])
    if in_uri := _IN_GEO_URI.match(text):
        return text, float(in_uri[1])
    if stated := _STATED.search(text, max(len(text) - 100, 0)):
        return text[: stated.start()], length_m(stated["size"] + (stated["unit"] or ""))
    return text, None


def length_m(text: str, unit: str = "m") -> float:
    """Return the metres of a text such as “1,200 m” or “1.2 km”. A bare number is in `unit`."""
    found = re.fullmatch(_LENGTH, text.removeprefix("±").strip(), re.IGNORECASE)
    if found is None:
        raise InputError(f"“{text[:30]}” is not a radius. Give metres, such as 1200.")
    if found["unit"]:
        unit = next(name for name, words in _SPELLINGS.items() if re.fullmatch(words, found["unit"], re.IGNORECASE))
    size = found["size"]
    if unit in ("m", "ft") and re.fullmatch(r"[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?", size):
        size = size.replace(",", "")
    size = size.replace(",", ".")
    if size.count(".") > 1:
        raise InputError(f"“{text[:30]}” is not a radius. Write it without thousands separators.")
    return float(size) * UNIT_M[unit]


def _from_aml(message: str) -> tuple[str, float | None]:
    """Read the fields of Advanced Mobile Location: lt, lg and rd in version 1, and all three under lo in version 2."""
    pairs = (each.partition("=") for each in message.lower().replace(" ", "").split(";"))
    fields = {key: value for key, _, value in pairs}
    lat, lon, radius, *_ = [*fields["lo"].split(","), "", ""] if "lo" in fields else map(fields.get, ("lt", "lg", "rd"))
    has_place = all(re.fullmatch(_SIGNED, each or "") for each in (lat, lon))
    if not has_place or fields.get("pm") == "n" or not (float(str(lat)) or float(str(lon))):
        raise InputError("This AML message holds no position: the phone had none, or it is cut short. Ask for another.")
    # A radius of N is not known.
    return f"Lat {lat} Lon {lon}", float(str(radius)) if re.fullmatch(_SIGNED, radius or "") else None

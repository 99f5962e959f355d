"""Read names and lists of numbers as people type them into a dialog or a command line."""

from __future__ import annotations

import re
import unicodedata

from .errors import InputError
from .vocabulary import SIZE_SHARES

_DECIMAL = r"[-+]?(?:\d+(?:[.,]\d+)?|\.\d+)"
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff\ud800-\udfff]")  # the last are halves of letters, as in a cut emoji
_HYPHENS = re.compile("[\u2010-\u2013]")


def with_plain_spaces(text: str) -> str:
    """Return the text with one ordinary space for each run of any kind of space, and none at its ends."""
    return " ".join(_INVISIBLE.sub("", text).split())


def name_key(name: str) -> str:
    """Return what two spellings of a name share, whatever their letter case and their kinds of space and hyphen."""
    return _HYPHENS.sub("-", with_plain_spaces(unicodedata.normalize("NFC", name))).casefold()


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


def parse_percentiles(text: str) -> dict[float, float]:
    """Read “50=1.8; 95=9.9”, or the four distances for 25, 50, 75 and 95%. The keys are shares, the values km."""
    pair = re.compile(rf"({_DECIMAL})\s*%?\s*[=:]\s*({_DECIMAL})(?:\s*km)?")
    found = [
        (float(percent.replace(",", ".")) / 100, float(km.replace(",", "."))) for percent, km in pair.findall(text)
    ]
    if not found:
        try:
            found = list(zip(SIZE_SHARES, parse_radii_km(text), strict=True))
        except ValueError:
            found = []
    elif pair.sub("", text).strip(",; \t\r\n") or re.search(r"\d,\d+\s*%?\s*[=:]", text):
        found = []
    if not found or len(dict(found)) < len(found):
        raise InputError(
            f"“{text}” are not percentiles. Give the distances in km for 25, 50, 75 and 95%, as in “0.6; 1.8; 3.2; "
            "9.9”, or each percentile once with its distance, as in “50=1.8; 95=9.9”."
        )
    if max(found)[0] < 0.01:
        raise InputError(f"The percentiles of “{text}” are all below 1. Give them in per cent: 50, not 0.5.")
    return dict(found)


def parse_numbers(text: str, parameter: str) -> list[float]:
    """Read “20, 50” or “2,5; 10”."""
    words = [word for word in re.split(r"[;\s]+" if ";" in text else r"[,\s]+", text) if word]
    if odd := [word for word in words if not re.fullmatch(_DECIMAL, word)]:
        raise InputError(f"“{odd[0]}” is not a number. Give a list such as “5, 20”.", parameter)
    return [float(word.replace(",", ".")) for word in words]


def parse_counts(text: str, parameter: str) -> list[int]:
    """Read “1, 3, 5”."""
    numbers = parse_numbers(text, parameter)
    if not all(number.is_integer() for number in numbers):
        raise InputError(f"“{text}” are not all whole numbers. Give a list such as “1, 5”.", parameter)
    return [int(number) for number in numbers]

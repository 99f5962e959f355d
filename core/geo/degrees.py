"""Read latitude and longitude as people write them: decimal degrees, with minutes, or with minutes and seconds."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..values.errors import InputError
from ..values.position import EXAMPLES, Position

_SPELLINGS = {
    r"[−–—]": "-",
    r"''|′′|’’|´´|[″”“]": '"',
    r"[′’‘´`]": "'",
    r"[º˚*]|DEG(?:REES?)?": "°",
    r"MIN(?:UTES?)?": "'",
    r"SEC(?:ONDS?)?": '"',
    r"(\d)\s*D\s*([\d.,]+)\s*M\s*([\d.,]+)\s*S(?=\s*[NSEW])": r"""\1°\2'\3" """,
    r"(?<=\d)\s*D(?![A-Z])": "°",
    r"(?<=\d)\s*M(?![A-Z])": "'",
    r"(?<![A-Z])(N|S|E|W)(?:ORTH|OUTH|AST|EST)": r"\1",
    r"LAT(?:ITUDE)?\s*[:=]?": "Y",
    r"(?:LONGITUDE|LONG|LON|LNG)\s*[:=]?": "X",
    r"^GEO:|[()\[\]]": " ",
    r"(?<=\d):(?=\d)|(?<=\d)-(?=\d)": "~",
}
_LETTERED_SECONDS = r"(\d\s*D\s*\d+\s*M\s*[\d.,]+)S(?!OUTH|EC)"
_ANGLE = re.compile(
    r"""(?P<label>[XY])?\s*(?P<before>[NSEW])?\s*(?P<sign>[-+])?\s*
    (?P<degrees>\d{1,3}(?:\.\d+)?)(?![\d.])\s*[°~]?\s*
    (?:(?P<minutes>\d{1,2}(?:\.\d+)?)(?![\d.])\s*['~]?\s*
    (?:(?P<seconds>\d{1,2}(?:\.\d+)?)(?![\d.])\s*"?\s*)?)?
    (?(before)|(?P<after>[NSEW])?)""",
    re.VERBOSE | re.ASCII,
)
_PACKED_LAT = r"(?P<lat>\d{4}|\d{6})(?P<lat_decimals>[.,]\d+)?"
_PACKED_LON = r"(?P<lon>\d{5}|\d{7})(?P<lon_decimals>[.,]\d+)?"
_PACKED_LETTERS_AFTER = re.compile(rf"{_PACKED_LAT}[ ,]*(?P<ns>[NS])[ ,;/]*{_PACKED_LON}[ ,]*(?P<ew>[EW])", re.ASCII)
_PACKED_LETTERS_BEFORE = re.compile(rf"(?P<ns>[NS]) ?{_PACKED_LAT}[ ,;/]*(?P<ew>[EW]) ?{_PACKED_LON}", re.ASCII)
_SPOKEN_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


@dataclass(frozen=True)
class _Angle:
    """An angle is one half of a position, as it was written.

    `axis` is "latitude" or "longitude" if a letter or label says so. `numbers` is 1 for degrees, 2 with minutes and 3
    with seconds. It `is_whole` without decimals, and `is_marked` with any letter, label or sign of a unit.
    """

    degrees: float
    axis: str | None
    numbers: int
    is_whole: bool
    is_marked: bool


_Readings = dict[tuple[object, ...], tuple[_Angle, _Angle]]
"""Readings are pairs of angles, keyed by their meaning, so that two cuts that mean the same count once."""


def parse_degrees(text: str) -> Position:
    """Read a position in degrees. Without hemisphere letters, latitude comes first."""
    first, second = _only_reading(_in_one_spelling(text), text)
    if first.axis and first.axis == second.axis:
        raise InputError(f"“{text}” gives two {first.axis}s. Give one with N or S, and one with E or W.")
    if first.axis == "longitude" or second.axis == "latitude":
        return Position(lat=second.degrees, lon=first.degrees)
    if abs(first.degrees) > 90 >= abs(second.degrees) and not (first.axis or second.axis):
        raise InputError(f"In “{text}” the latitude is beyond 90°, so the two are probably swapped. Give it first.")
    return Position(lat=first.degrees, lon=second.degrees)


def _in_one_spelling(text: str) -> str:
    """Return a text in capitals, with one sign for each unit, a letter for each hemisphere, and X and Y as labels."""
    plain = text.upper().strip()
    if len(re.findall(_LETTERED_SECONDS, plain)) == 2:
        plain = re.sub(_LETTERED_SECONDS, r'\1"', plain)
    for pattern, replacement in _SPELLINGS.items():
        plain = re.sub(pattern, replacement, plain)
    if re.search(r"(?<![A-Z])O(?![A-Z])", plain):
        raise InputError(f"In “{text}”, O could be east (Ost) or west (ouest, oeste). Write E or W.")
    return plain


def _only_reading(plain: str, text: str) -> tuple[_Angle, _Angle]:
    """Return the two angles in the order written. Refuse a text that can be read in no way, or in several."""
    readings = _readings(_with_decimal_points(plain, text), text)
    if "." not in plain and plain.count(",") == 1:
        # In “47 6 36,9 34 48” the comma parts the two.
        readings |= _in_one_notation(_readings(plain, text, only_cut=plain.index(",")))
    # “47 6 36 9 34 48” can be cut in one place only that gives both halves the same notation.
    readings = _in_one_notation(readings) or readings
    if not readings:
        raise InputError(f"“{text}” is not a position. Write it like {EXAMPLES}.")
    first, second = next(iter(readings.values()))
    is_bare = not (first.is_marked or second.is_marked or re.search("[,;/]", plain))
    needs_marks = first.numbers != second.numbers or (first.numbers == 2 and first.is_whole)
    if len(readings) > 1 or (is_bare and needs_marks):
        raise InputError(f"“{text}” can be read in more than one way. Add the signs ° and ', or the letters N and E.")
    return first, second


def _in_one_notation(readings: _Readings) -> _Readings:
    """Return the readings whose two angles have equally many numbers."""
    return {key: (first, second) for key, (first, second) in readings.items() if first.numbers == second.numbers}


def read_packed_degrees(text: str) -> Position | None:
    """Read DDMMSS or DDMM.mmm, as in aviation and NMEA, or give None if `text` is neither.

    Only the number of digits tells the two apart, so the longitude must have three for its degrees.
    """
    plain = text.upper()
    found = _PACKED_LETTERS_AFTER.fullmatch(plain) or _PACKED_LETTERS_BEFORE.fullmatch(plain)
    if not found or len(found["lon"]) != len(found["lat"]) + 1:
        return None
    lat = _unpacked(found["lat"], found["lat_decimals"], 2, text)
    lon = _unpacked(found["lon"], found["lon_decimals"], 3, text)
    return Position(lat=-lat if found["ns"] == "S" else lat, lon=-lon if found["ew"] == "W" else lon)


def _unpacked(digits: str, decimals: str | None, degree_digits: int, text: str) -> float:
    """Return the angle in degrees. The decimals belong to the last pair of digits."""
    sixtieths = [float(pair) for pair in re.findall("..", digits[degree_digits:])]
    if decimals:
        sixtieths[-1] += float(decimals.replace(",", "."))
    if max(sixtieths) >= 60:
        raise InputError(
            f"“{text}” looks like packed degrees, but has 60 or more minutes or seconds. Check the digits. "
            "If it is on a grid, begin with the grid's name or EPSG code."
        )
    return int(digits[:degree_digits]) + sum(part / 60.0**place for place, part in enumerate(sixtieths, start=1))


def _with_decimal_points(plain: str, text: str) -> str:
    """Return a text with points for its decimal commas.

    A comma between digits is a decimal comma, unless points show otherwise or nothing else parts the two angles.
    """
    if "." in plain or not re.search(r"\d,\d", plain):
        return plain
    if re.fullmatch(r"\s*[-+]?\d+(,\d+)+\s*", plain):
        raise InputError(
            f"In “{text}” a comma could be a decimal comma or part latitude from longitude. "
            "Put a semicolon or a space between the two."
        )
    return re.sub(r"(?<=\d),(?=\d)", ".", plain)


def _readings(plain: str, text: str, only_cut: int | None = None) -> _Readings:
    """Return every way to cut `plain` into two angles. `text` is what the user wrote, for messages."""
    readings: _Readings = {}
    cuts = range(1, len(plain)) if only_cut is None else [only_cut]
    for cut in cuts:
        is_inside_number = plain[cut - 1] in "0123456789." and plain[cut] in "0123456789."
        if is_inside_number:
            continue
        left = _match_angle(plain[:cut])
        right = _match_angle(plain[cut:])
        if not left or not right:
            continue
        if left["after"] and right["before"]:
            continue  # letters stand before both angles or after both
        first = _angle(left, text)
        second = _angle(right, text)
        readings[first.degrees, first.axis, second.degrees, second.axis] = (first, second)
    return readings


def _match_angle(half: str) -> re.Match[str] | None:
    """Return the parts of `half` if it is one angle, with decimals only at its end and no sixtieths of 60 or more."""
    match = _ANGLE.fullmatch(half.strip(" \t\r\n\xa0,;/"))
    # A dash or a colon at the end, which is spelt ~ by now, could be the next angle's minus sign.
    if not match or match[0].rstrip().endswith("~"):
        return None
    numbers = _numbers(match)
    if any("." in number for number in numbers[:-1]) or any(float(number) >= 60 for number in numbers[1:]):
        return None
    return match


def _numbers(match: re.Match[str]) -> list[str]:
    """Return the degrees, and the minutes and seconds where there are any."""
    return [number for number in match.group("degrees", "minutes", "seconds") if number]


def _angle(match: re.Match[str], text: str) -> _Angle:
    numbers = _numbers(match)
    letter = match["before"] or match["after"] or ""
    if letter and match["sign"] == "-":
        raise InputError(f"“{text}” has both a minus sign and the letter {letter}. Use one of the two.")
    axes = {"latitude" if mark in "NSY" else "longitude" for mark in letter + (match["label"] or "")}
    if len(axes) > 1:
        raise InputError(f"In “{text}” the letter {letter} does not go with its label. Check which is the latitude.")
    size = sum(float(number) / 60**place for place, number in enumerate(numbers))
    return _Angle(
        degrees=-size if match["sign"] == "-" or letter in ("S", "W") else size,
        axis=axes.pop() if axes else None,
        numbers=len(numbers),
        is_whole="." not in numbers[-1],
        is_marked=bool(letter or match["label"] or re.search("[°'\"~]", match[0])),
    )


def spoken(position: Position) -> str:
    """Return the position in degrees and minutes, digit by digit, to be read back over a radio."""
    north_or_south = "south" if position.lat < 0 else "north"
    east_or_west = "west" if position.lon < 0 else "east"
    return f"{north_or_south} {_spoken_angle(position.lat, 2)}; {east_or_west} {_spoken_angle(position.lon, 3)}"


def _spoken_angle(angle_deg: float, degree_digits: int) -> str:
    degrees, thousandths_of_minutes = divmod(round(abs(angle_deg) * 60_000), 60_000)
    degree_words = _digit_by_digit(f"{degrees:0{degree_digits}}")
    minute_words = _digit_by_digit(f"{thousandths_of_minutes / 1000:06.3f}")
    return f"{degree_words} degrees, {minute_words} minutes"


def _digit_by_digit(number: str) -> str:
    return " ".join("decimal" if digit == "." else _SPOKEN_DIGITS[int(digit)] for digit in number)

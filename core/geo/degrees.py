"""Latitude and longitude as people write them: decimal degrees, with minutes, or with minutes and seconds."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..values.errors import InputError
from ..values.position import Position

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
EXAMPLES = "“47.11, 9.58”, “N 47° 06.6' E 9° 34.8'”, “32T 544004 5217551” or “32T NT 44004 17551”"


@dataclass(frozen=True)
class _Angle:
    degrees: float
    axis: str | None
    numbers: int
    is_whole: bool
    is_marked: bool


def parse_degrees(text: str) -> Position:
    """Read a position in degrees. Without hemisphere letters, latitude comes first."""
    plain = text.upper().strip()
    if len(re.findall(_LETTERED_SECONDS, plain)) == 2:
        plain = re.sub(_LETTERED_SECONDS, r'\1"', plain)
    for pattern, replacement in _SPELLINGS.items():
        plain = re.sub(pattern, replacement, plain)
    if re.search(r"(?<![A-Z])O(?![A-Z])", plain):
        raise InputError(f"In “{text}”, O could be east (Ost) or west (ouest, oeste). Write E or W.")
    readings = _readings(_with_decimal_points(plain, text), text)
    if "." not in plain and plain.count(",") == 1:
        # In “47 6 36,9 34 48” the comma parts the two.
        parted = _readings(plain, text, plain.index(","))
        readings |= {key: pair for key, pair in parted.items() if pair[0].numbers == pair[1].numbers}
    # “47 6 36 9 34 48” can be cut in one place only that gives both halves the same notation.
    readings = {key: pair for key, pair in readings.items() if pair[0].numbers == pair[1].numbers} or readings
    if not readings:
        raise InputError(f"“{text}” is not a position. Write it like {EXAMPLES}.")
    (first, second), *others = readings.values()
    bare = not (first.is_marked or second.is_marked or re.search("[,;/]", plain))
    if others or (bare and (first.numbers != second.numbers or (first.numbers == 2 and first.is_whole))):
        raise InputError(f"“{text}” can be read in more than one way. Add the signs ° and ', or the letters N and E.")
    if first.axis and first.axis == second.axis:
        raise InputError(f"“{text}” gives two {first.axis}s. Give one with N or S, and one with E or W.")
    lat, lon = (second, first) if first.axis == "longitude" or second.axis == "latitude" else (first, second)
    if abs(lat.degrees) > 90 >= abs(lon.degrees) and not (first.axis or second.axis):
        raise InputError(f"In “{text}” the latitude is beyond 90°, so the two are probably swapped. Give it first.")
    return Position(lat=lat.degrees, lon=lon.degrees)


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
    """The angle in degrees. The decimals belong to the last pair of digits."""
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
    """A comma between digits is a decimal comma, unless points show otherwise or nothing else parts the two."""
    if "." in plain or not re.search(r"\d,\d", plain):
        return plain
    if re.fullmatch(r"\s*[-+]?\d+(,\d+)+\s*", plain):
        raise InputError(
            f"In “{text}” a comma could be a decimal comma or part latitude from longitude. "
            "Put a semicolon or a space between the two."
        )
    return re.sub(r"(?<=\d),(?=\d)", ".", plain)


def _readings(plain: str, text: str, only_cut: int | None = None) -> dict[tuple[object, ...], tuple[_Angle, _Angle]]:
    """Every way to cut the text into two angles."""
    readings: dict[tuple[object, ...], tuple[_Angle, _Angle]] = {}
    for cut in range(1, len(plain)) if only_cut is None else [only_cut]:
        if plain[cut - 1] in "0123456789." and plain[cut] in "0123456789.":
            continue
        matches = [_ANGLE.fullmatch(half.strip(" \t\r\n\xa0,;/")) for half in (plain[:cut], plain[cut:])]
        if matches[0] and matches[1] and _is_sound(matches[0]) and _is_sound(matches[1]):
            # Letters stand before both angles or after both.
            if matches[0]["after"] and matches[1]["before"]:
                continue
            first, second = _angle(matches[0], text), _angle(matches[1], text)
            readings[first.degrees, first.axis, second.degrees, second.axis] = (first, second)
    return readings


def _is_sound(match: re.Match[str]) -> bool:
    """Only the last number may have decimals. A dash or a colon after it could be the next angle's minus sign."""
    if match[0].rstrip().endswith("~"):
        return False
    numbers = [number for number in match.group("degrees", "minutes", "seconds") if number]
    return not any("." in number for number in numbers[:-1]) and all(float(number) < 60 for number in numbers[1:])


def _angle(match: re.Match[str], text: str) -> _Angle:
    numbers = [number for number in match.group("degrees", "minutes", "seconds") if number]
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
    """The position in degrees and minutes, digit by digit, to be read back over a radio."""
    words = dict(
        zip(
            "0123456789.",
            ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "decimal"],
            strict=True,
        )
    )
    halves = []
    for angle, sides, digits in ((position.lat, ("north", "south"), 2), (position.lon, ("east", "west"), 3)):
        degrees, thousandths = divmod(round(abs(angle) * 60_000), 60_000)
        whole, minutes = (
            " ".join(words[c] for c in part) for part in (f"{degrees:0{digits}}", f"{thousandths / 1000:06.3f}")
        )
        halves.append(f"{sides[angle < 0]} {whole} degrees, {minutes} minutes")
    return "; ".join(halves)

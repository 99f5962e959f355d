"""Read positions on grids: UTM, MGRS, national grids, and plus codes (Open Location Code) such as 8FVF4H6J+22.

The same letters and numbers are valid on several national grids, so the grid must be named. Only Swiss LV95 is known by
its numbers.
"""

from __future__ import annotations

import re
import warnings
from string import ascii_uppercase

import pyproj
from pyproj.transformer import TransformerGroup

from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.position import Position
from .projection import WGS84, to_position, to_xy, utm_zone_crs

_BANDS = "CDEFGHJKLMNPQRSTUVWX"
_COLUMNS = ascii_uppercase.replace("I", "").replace("O", "")
_ROWS = "ABCDEFGHJKLMNPQRSTUV"
_SQUARE_M = 100_000
_METRES_PER_DEGREE = 111_000
# Some countries stretch a zone a little, to keep a region in one piece.
_ZONE_OVERLAP_DEGREES = 1
_MGRS = re.compile(
    r"""(?:MGRS|USNG)?[\s:]*(?P<zone>\d{1,2})\s*(?P<band>[A-Z])\s*(?P<column>[A-Z])(?P<row>[A-Z])\s*
    (?P<first>\d*)[\s,]*(?P<second>\d*)""",
    re.VERBOSE | re.ASCII,
)
_METRES = r"\d{1,8}(?:[.,]\d{1,3})?"
_UTM = re.compile(
    rf"""(?:UTM)?[\s:]*(?:ZONE)?\s*(?P<zone>\d{{1,2}})\s*(?P<letter>NORTH|SOUTH|[A-Z])?[\s,;]+
    (?:(?P<before>[EN])\s*:?\s*)?(?P<first>{_METRES})\s*M?(?(before)|\s*(?P<after>[EN])?)[\s,;]+
    (?:(?P<second_before>[EN])\s*:?\s*)?(?P<second>{_METRES})\s*M?\s*(?P<second_after>[EN])?""",
    re.VERBOSE | re.ASCII,
)

_BRITISH = "EPSG:27700"
_IRISH = "EPSG:29903"
_LV95 = "EPSG:2056"
_GRIDS = {
    "OSGB36": _BRITISH,
    "OSGB": _BRITISH,
    "BNG": _BRITISH,
    "IRISH GRID": _IRISH,
    "ITM": "EPSG:2157",
    "LV95": _LV95,
    "CH1903+": _LV95,
    "LV03": "EPSG:21781",
    "CH1903": "EPSG:21781",
}
_LETTERS = ascii_uppercase.replace("I", "")
_MARGIN_DEGREES = 0.25

_NAMED = re.compile(rf"(?P<grid>EPSG ?:? ?\d{{4,6}}\b|{'|'.join(map(re.escape, _GRIDS))})[ :,;]*(?P<rest>.*)")
_REFERENCE = re.compile(r"(?P<letters>[A-Z]{1,2}) ?(?P<first>\d+)[ ,]*(?P<second>\d*)", re.ASCII)
_TWO_LETTERS = re.compile(r"(?:(?:MGRS|USNG|NGR|GR)[ :]+)?(?P<reference>[A-Z]{2} ?\d+[ ,]*\d*)", re.ASCII)
_ONE_LETTER = re.compile(r"[A-HJ-Z] ?(?:\d{2} ?\d{2}|\d{3} ?\d{3}|\d{4} ?\d{4}|\d{5} ?\d{5})", re.ASCII)
_NUMBER = r"-?(?:\d{1,3}(?:['’ ]\d{3}){1,2}|\d{4,8})(?:[.,]\d{1,3})?"
_NUMBERS = re.compile(
    rf"(?:(?P<before>[EN]) ?[:=]? ?)?(?P<first>{_NUMBER}) ?M?(?(before)| ?(?P<after>[EN])?)[ ,;/]+"
    rf"(?:(?P<second_before>[EN]) ?[:=]? ?)?(?P<second>{_NUMBER}) ?M? ?(?P<second_after>[EN])?",
    re.ASCII,
)

_PLUS_DIGITS = "23456789CFGHJMPQRVWX"
_FULL_PLUS_CODE = re.compile(rf"[{_PLUS_DIGITS}]{{8}}\+(?:[{_PLUS_DIGITS}]{{2,7}})?")
_SHORT_PLUS_CODE = re.compile(
    rf"(?<![\w.])(?:[{_PLUS_DIGITS}]{{4}}|[{_PLUS_DIGITS}]{{6}})\+[{_PLUS_DIGITS}]{{2,7}}(?![\w.])"
)
_LIKE_PLUS_CODE = re.compile(r"\b[A-Z0-9]{8}\+")
_PAIRED_DIGITS = 10


ROUGH_M = 100


def read_utm_or_mgrs(text: str, feedback: Feedback) -> Position | None:
    """Return the position that a text gives in MGRS or UTM, or None if it is in neither notation."""
    plain = text.upper()
    if found := _MGRS.fullmatch(plain):
        return _from_mgrs(found, text, feedback)
    if (found := _UTM.fullmatch(plain)) and max(_easting_and_northing(found)) >= _SQUARE_M:
        return _from_utm(found, text)
    return None


def to_mgrs(position: Position) -> str:
    """Return the MGRS reference of a position, to one metre."""
    band = _BANDS[min(int((position.lat + 80) // 8), 19)]
    zone = min(int((position.lon + 180) // 6) + 1, 60)
    if band == "V" and 3 <= position.lon < 6:  # south-west Norway
        zone = 32
    elif band == "X" and 0 <= position.lon < 42:  # Svalbard
        zone = 31 + 2 * int((position.lon + 3) // 12)
    x, y = to_xy(position, utm_zone_crs(zone, northern=band >= "N"))
    column, easting = divmod(int(x), _SQUARE_M)
    row, northing = divmod(int(y), _SQUARE_M)
    column_letter = _COLUMNS[_first_column_letter(zone) + column - 1]
    row_letter = _ROWS[(_first_row_letter(zone) + row) % len(_ROWS)]
    return f"{zone}{band} {column_letter}{row_letter} {easting:05} {northing:05}"


def _first_column_letter(zone: int) -> int:
    """Return the index in `_COLUMNS` of a zone's westernmost squares. Three zones in a row have eight letters each."""
    return (zone - 1) % 3 * 8


def _first_row_letter(zone: int) -> int:
    """Return the index in `_ROWS` of a zone's squares at northing 0."""
    return 0 if zone % 2 else 5


def _from_mgrs(found: re.Match[str], text: str, feedback: Feedback) -> Position:
    """Return the centre of the square that the reference names."""
    zone = _zone(found["zone"], text)
    band = _band(found["band"], text)
    east_m, north_m, side_m = _offset_in_square(found["first"], found["second"], text)
    letters = found["column"] + found["row"]
    column = _COLUMNS.find(found["column"]) - _first_column_letter(zone)
    if not 0 <= column < 8 or found["row"] not in _ROWS:
        raise InputError(f"Zone {zone} has no square {letters}. Check the zone and the letters of “{text}”.")
    row = (_ROWS.index(found["row"]) - _first_row_letter(zone)) % len(_ROWS)
    easting = (column + 1) * _SQUARE_M + east_m
    # The row letters repeat every 2,000 km, and the band says which repeat is meant.
    for repeat in range(5):
        northing = (row + repeat * len(_ROWS)) * _SQUARE_M + north_m
        position = to_position(easting, northing, utm_zone_crs(zone, northern=band >= "N"))
        if _in_band(position, band, side_m):
            _require_in_zone(position, zone, band, text)
            _report_square(text, side_m, feedback)
            return position
    raise InputError(f"The square {letters} is not in {zone}{band}. Check the letters of “{text}”.")


def _require_in_zone(position: Position, zone: int, band: str, text: str) -> None:
    """Refuse a position outside its zone. The letters reach far beyond, so a wrong zone often still gives a place."""
    is_wide = (zone, band) in ((32, "V"), (31, "X"), (33, "X"), (35, "X"), (37, "X"))
    half_width = 6 if is_wide else 3
    central_meridian = zone * 6 - 183
    offset = (position.lon - central_meridian + 180) % 360 - 180
    if abs(offset) > half_width + _ZONE_OVERLAP_DEGREES:
        raise InputError(
            f"“{text}” gives {position}, which is not in zone {zone}. Check the zone and the letters. "
            "If it is a British grid reference, write OSGB in place of the zone."
        )


def _from_utm(found: re.Match[str], text: str) -> Position:
    zone = _zone(found["zone"], text)
    letter = found["letter"]
    x, y = _easting_and_northing(found)
    if not (_SQUARE_M <= x <= 9 * _SQUARE_M and y <= 100 * _SQUARE_M):
        raise InputError(f"“{text}” is not on the UTM grid. Give the easting (6 digits) first, then the northing.")
    if letter is None:
        raise InputError(f"“{text}” fits both hemispheres. Add the band letter to the zone, or “north” or “south”.")
    north = to_position(x, y, utm_zone_crs(zone, northern=True))
    south = to_position(x, y, utm_zone_crs(zone, northern=False))
    if letter == "S" and _in_band(north, "S", 0):
        raise InputError(
            f"In “{text}”, S could be the latitude band ({north}) or the southern hemisphere ({south}). "
            f"Write “{zone} north” for the first, or “{zone} south” for the second."
        )
    if letter in ("N", "NORTH", "S", "SOUTH"):
        return north if letter[0] == "N" else south
    position = north if _band(letter, text) >= "N" else south
    if not _in_band(position, letter, 0):
        raise InputError(f"The northing of “{text}” gives {position}, which is not in band {letter}. Check both.")
    return position


def _zone(digits: str, text: str) -> int:
    if not 1 <= int(digits) <= 60:
        raise InputError(f"“{text}” names zone {digits}, but zones run from 1 to 60. Check it.")
    return int(digits)


def _band(letter: str, text: str) -> str:
    if letter not in _BANDS:
        raise InputError(f"“{text}” names band {letter}, but bands run from C to X, without I and O. Check it.")
    return letter


def _in_band(position: Position, band: str, slack_m: float) -> bool:
    """Return whether the position lies in the latitude band, or less than `slack_m` and 10 m beyond it."""
    south = _BANDS.index(band) * 8 - 80
    north = south + (12 if band == "X" else 8)
    slack = (slack_m + 10) / _METRES_PER_DEGREE
    return south - slack <= position.lat <= north + slack


def read_national_grid(text: str, feedback: Feedback) -> Position | None:
    """Return the position on the grid that `text` names, or None if it does not look like one on any grid."""
    plain = text.upper()
    if found := _NAMED.fullmatch(plain):
        return _on_named_grid(found["grid"], found["rest"], text, feedback)
    if found := _TWO_LETTERS.fullmatch(plain):
        raise InputError(
            f"“{text}” may be a British grid reference, or an MGRS reference with no zone, and the two are far "
            f"apart. If it is British (Ordnance Survey), write “OSGB {found['reference']}”. Only if it is MGRS or "
            "USNG, begin with the zone and band that its map or device shows, such as 32T."
        )
    if _ONE_LETTER.fullmatch(plain):
        raise InputError(
            f"“{text}” may be an Irish grid reference, or part of another notation. If it is Irish, write "
            f"“Irish grid {plain}”. MGRS needs its zone, band and two letters, like “32T NT 440 175”, and degrees "
            "need both their letters, like “N 47.11 E 9.58”."
        )
    if found := _NUMBERS.fullmatch(plain):
        return _on_unnamed_grid(found, text, feedback)
    return None


def _on_named_grid(name: str, rest: str, text: str, feedback: Feedback) -> Position:
    crs = _GRIDS.get(name) or "EPSG:" + re.sub(r"\D", "", name)
    if found := _NUMBERS.fullmatch(rest):
        easting, northing = _grid_numbers(found, text)
    elif crs in (_BRITISH, _IRISH) and (found := _REFERENCE.fullmatch(rest)):
        easting, northing = _middle_of_square(found, crs, text, feedback)
    else:
        raise InputError(
            f"“{text}” is not a position on a grid. After the grid's name give the whole easting and northing, "
            "like “OSGB 374050 474550”, or a reference, like “OSGB SD 740 745”. Degrees need no name before them."
        )
    return _to_wgs84(easting, northing, _projected_crs(crs, text), text, feedback)


def _on_unnamed_grid(found: re.Match[str], text: str, feedback: Feedback) -> Position:
    easting, northing = _grid_numbers(found, text)
    if not (2_480_000 <= easting <= 2_840_000 and 1_070_000 <= northing <= 1_300_000):
        raise InputError(
            f"“{text}” names no grid and no zone, so it fits many places. For a national grid, begin with its name "
            "(OSGB for the British one, Irish grid, ITM, or the Swiss LV95 or LV03) or its code, such as EPSG:2154, "
            "and give the easting first. Only if it is UTM, begin with the zone and band, such as 32T. "
            "Packed degrees need their letters and all their digits, like “470636N 0093448E”."
        )
    position = _to_wgs84(easting, northing, pyproj.CRS(_LV95), text, feedback)
    feedback.warn(
        f"“{text}” names no grid, and is read as Swiss LV95: {position}. Write LV95 before it to confirm that, "
        "or the EPSG code of the grid that is meant."
    )
    return position


def _grid_numbers(found: re.Match[str], text: str) -> tuple[float, float]:
    """Return the easting and the northing on a national grid, and refuse two numbers with the same letter."""
    letter = found["before"] or found["after"]
    if letter and letter == (found["second_before"] or found["second_after"]):
        raise InputError(f"Both numbers of “{text}” have the letter {letter}. Give one with E and one with N.")
    return _easting_and_northing(found)


def _easting_and_northing(found: re.Match[str]) -> tuple[float, float]:
    """Return a match's easting and northing. The easting is the first number, unless letters say otherwise."""
    first = _metres(found["first"])
    second = _metres(found["second"])
    if (found["before"] or found["after"]) == "N" or (found["second_before"] or found["second_after"]) == "E":
        return second, first
    return first, second


def _metres(number: str) -> float:
    """Return the value of a number that may have marks between its thousands, and a decimal comma."""
    return float(re.sub("['’ ]", "", number).replace(",", "."))


def _middle_of_square(found: re.Match[str], crs: str, text: str, feedback: Feedback) -> tuple[float, float]:
    """Return the easting and northing of a British or Irish reference."""
    letters = found["letters"]
    if "I" in letters or len(letters) != (2 if crs == _BRITISH else 1):
        raise InputError(
            f"The grid has no square {letters}. British squares have two letters and Irish squares one, and never "
            f"an I. Check “{text}”."
        )
    east_m, north_m, side_m = _offset_in_square(found["first"], found["second"], text)
    column, row = _column_and_row(letters[-1])
    if crs == _BRITISH:
        # The first letter names a block of 5 × 5 squares, and the grid begins at the block S.
        block_column, block_row = _column_and_row(letters[0])
        origin_column, origin_row = _column_and_row("S")
        column += 5 * (block_column - origin_column)
        row += 5 * (block_row - origin_row)
        if not (0 <= column < 7 and 0 <= row < 13):
            raise InputError(f"The British grid has no square {letters}. Check the letters of “{text}”.")
    _report_square(text, side_m, feedback)
    return column * _SQUARE_M + east_m, row * _SQUARE_M + north_m


def _column_and_row(letter: str) -> tuple[int, int]:
    """Return a letter's column and row in a block of 5 × 5, counted from the south-west.

    The letters run in rows from the north-west.
    """
    rows_from_north, column = divmod(_LETTERS.index(letter), 5)
    return column, 4 - rows_from_north


def _projected_crs(crs: str, text: str) -> pyproj.CRS:
    try:
        grid = pyproj.CRS(crs)
    except pyproj.exceptions.CRSError:
        raise InputError(f"There is no coordinate system {crs}. Check the code in “{text}”.") from None
    if not grid.is_projected or {axis.direction for axis in grid.axis_info} != {"east", "north"}:
        raise InputError(f"{grid.name} is not a grid of eastings and northings. Give “{text}” in degrees on WGS 84.")
    return grid


def _to_wgs84(easting: float, northing: float, grid: pyproj.CRS, text: str, feedback: Feedback) -> Position:
    """Return the position, by the first of PROJ's transformations that is meant for the place."""
    transformers = _offline_transformers(grid)
    if not transformers:
        raise InputError(f"The shift from {grid.name} to WGS 84 is not known. Give “{text}” on WGS 84.")
    for transformer in transformers:
        lon, lat = transformer.transform(easting, northing)
        if _is_meant_for(grid, lat, lon) and _is_meant_for(transformer, lat, lon):
            feedback.info(
                f"“{text}” is read as easting {easting:.0f}, northing {northing:.0f} on {grid.name}. "
                f"The conversion to WGS 84 is good to about {max(transformer.accuracy, 1):.0f} m."
            )
            return Position(lat=float(lat), lon=float(lon))
    raise InputError(
        f"“{text}” lies outside the area of {grid.name}. Check the grid and the digits, and give the easting first."
    )


def _offline_transformers(grid: pyproj.CRS) -> list[pyproj.Transformer]:
    """Return the ways to WGS 84 that neither guess the datum's shift nor need a file of corrections.

    Where its network is on, as under conda, PROJ tries to download such a file, and gives infinity without one.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Best transformation is not available")
        group = TransformerGroup(grid, WGS84, always_xy=True, allow_ballpark=False)
    return [transformer for transformer in group.transformers if "grids=" not in transformer.definition]


def _is_meant_for(system: pyproj.CRS | pyproj.Transformer, lat: float, lon: float) -> bool:
    """Return whether the place lies in or near the area that `system` is meant for."""
    area = system.area_of_use
    west, south, east, north = area.bounds if area else (-180, -90, 180, 90)
    if east < west:
        east += 360
    if not south - _MARGIN_DEGREES <= lat <= north + _MARGIN_DEGREES:
        return False
    return (lon - west + _MARGIN_DEGREES) % 360 <= east - west + 2 * _MARGIN_DEGREES


def read_plus_code(text: str, feedback: Feedback) -> Position | None:
    """Return the middle of the code's cell, or None if `text` is no plus code."""
    code = text.upper()
    if _FULL_PLUS_CODE.fullmatch(code):
        return _decode_plus_code(code, feedback)
    if _SHORT_PLUS_CODE.search(code):
        raise InputError(
            f"“{text}” is a short plus code, which fits many places. Give the full code, with 8 characters "
            "before the +, or copy the coordinates from the map."
        )
    if _LIKE_PLUS_CODE.match(code):
        raise InputError(
            f"“{text}” is not a full plus code. Give the code alone, like 8FVF4H6J+22: it has only the "
            f"characters {_PLUS_DIGITS}."
        )
    return None


def _decode_plus_code(code: str, feedback: Feedback) -> Position:
    """Return the middle of a full plus code's cell.

    Each pair of digits picks one of 20 × 20 cells. From the eleventh on, each digit picks one of 5 × 4.
    """
    values = [_PLUS_DIGITS.index(digit) for digit in code.replace("+", "")]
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
    _report_square(code, height * _METRES_PER_DEGREE, feedback)
    return Position(lat=south + height / 2, lon=west + width / 2)


def _offset_in_square(first: str, second: str, text: str) -> tuple[float, float, int]:
    """Return the middle of a reference's square in metres east and north of its 100 km square's corner, and its side.

    The reference's digits come in two groups, or all in `first`. The corner is that in the south-west.
    """
    digits = first + second
    half = len(digits) // 2
    if len(digits) % 2 or (second and len(first) != half) or not 2 <= half <= 5:
        raise InputError(f"In “{text}” the easting and the northing must have equally many digits, from 2 to 5 each.")
    side_m: int = 10 ** (5 - half)
    east_m = (int(digits[:half]) + 0.5) * side_m
    north_m = (int(digits[half:]) + 0.5) * side_m
    return east_m, north_m, side_m


def _report_square(text: str, side_m: float, feedback: Feedback) -> None:
    """Warn if `text` names a square so large that its middle may be far from the place."""
    if side_m > ROUGH_M:
        feedback.warn(
            f"“{text}” names a square about {side_m:,.0f} m across, and its middle is used. "
            "Give a longer reference if the place is known better."
        )

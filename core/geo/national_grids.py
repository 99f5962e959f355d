"""Positions on national grids: British and Irish references, and an easting and a northing on a named grid.

The same letters and numbers are valid on several grids, so the grid must be named. Only Swiss LV95 is known by its
numbers.
"""

from __future__ import annotations

import re
import warnings

import pyproj
from pyproj.transformer import TransformerGroup

from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.position import Position
from .precision import place_in_square, report_square
from .projection import WGS84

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
_LETTERS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"
_SQUARE_M = 100_000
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


def read_national_grid(text: str, feedback: Feedback) -> Position | None:
    """The position on the grid that `text` names, or None if it does not look like one on any grid."""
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
        easting, northing = _easting_and_northing(found, text)
    elif crs in (_BRITISH, _IRISH) and (found := _REFERENCE.fullmatch(rest)):
        easting, northing = _middle_of_square(found, crs, text, feedback)
    else:
        raise InputError(
            f"“{text}” is not a position on a grid. After the grid's name give the whole easting and northing, "
            "like “OSGB 374050 474550”, or a reference, like “OSGB SD 740 745”. Degrees need no name before them."
        )
    return _placed(easting, northing, _grid(crs, text), text, feedback)


def _on_unnamed_grid(found: re.Match[str], text: str, feedback: Feedback) -> Position:
    easting, northing = _easting_and_northing(found, text)
    if not (2_480_000 <= easting <= 2_840_000 and 1_070_000 <= northing <= 1_300_000):
        raise InputError(
            f"“{text}” names no grid and no zone, so it fits many places. For a national grid, begin with its name "
            "(OSGB for the British one, Irish grid, ITM, or the Swiss LV95 or LV03) or its code, such as EPSG:2154, "
            "and give the easting first. Only if it is UTM, begin with the zone and band, such as 32T. "
            "Packed degrees need their letters and all their digits, like “470636N 0093448E”."
        )
    position = _placed(easting, northing, pyproj.CRS(_LV95), text, feedback)
    feedback.warn(
        f"“{text}” names no grid, and is read as Swiss LV95: {position}. Write LV95 before it to confirm that, "
        "or the EPSG code of the grid that is meant."
    )
    return position


def _easting_and_northing(found: re.Match[str], text: str) -> tuple[float, float]:
    """The easting is the first number, unless letters say otherwise."""
    first = _metres(found["first"])
    second = _metres(found["second"])
    first_letter = found["before"] or found["after"]
    second_letter = found["second_before"] or found["second_after"]
    if first_letter and first_letter == second_letter:
        raise InputError(f"Both numbers of “{text}” have the letter {first_letter}. Give one with E and one with N.")
    if first_letter == "N" or second_letter == "E":
        return second, first
    return first, second


def _metres(number: str) -> float:
    """A number that may have marks between its thousands, and a decimal comma."""
    return float(re.sub("['’ ]", "", number).replace(",", "."))


def _middle_of_square(found: re.Match[str], crs: str, text: str, feedback: Feedback) -> tuple[float, float]:
    """The easting and northing of a British or Irish reference."""
    letters = found["letters"]
    if "I" in letters or len(letters) != (2 if crs == _BRITISH else 1):
        raise InputError(
            f"The grid has no square {letters}. British squares have two letters and Irish squares one, and never "
            f"an I. Check “{text}”."
        )
    east_m, north_m, side_m = place_in_square(found["first"], found["second"], text)
    column, row = _column_and_row(letters[-1])
    if crs == _BRITISH:
        # The first letter names a block of 5 × 5 squares, and the grid begins at the block S.
        block_column, block_row = _column_and_row(letters[0])
        origin_column, origin_row = _column_and_row("S")
        column += 5 * (block_column - origin_column)
        row += 5 * (block_row - origin_row)
        if not (0 <= column < 7 and 0 <= row < 13):
            raise InputError(f"The British grid has no square {letters}. Check the letters of “{text}”.")
    report_square(text, side_m, feedback)
    return column * _SQUARE_M + east_m, row * _SQUARE_M + north_m


def _column_and_row(letter: str) -> tuple[int, int]:
    """A letter's place in a block of 5 × 5, from the south-west. The letters run in rows from the north-west."""
    rows_from_north, column = divmod(_LETTERS.index(letter), 5)
    return column, 4 - rows_from_north


def _grid(crs: str, text: str) -> pyproj.CRS:
    try:
        grid = pyproj.CRS(crs)
    except pyproj.exceptions.CRSError:
        raise InputError(f"There is no coordinate system {crs}. Check the code in “{text}”.") from None
    if not grid.is_projected or {axis.direction for axis in grid.axis_info} != {"east", "north"}:
        raise InputError(f"{grid.name} is not a grid of eastings and northings. Give “{text}” in degrees on WGS 84.")
    return grid


def _placed(easting: float, northing: float, grid: pyproj.CRS, text: str, feedback: Feedback) -> Position:
    """The position, by the first of PROJ's transformations that is meant for the place."""
    transformers = _offline_transformers(grid)
    if not transformers:
        raise InputError(f"The shift from {grid.name} to WGS 84 is not known. Give “{text}” on WGS 84.")
    for transformer in transformers:
        lon, lat = transformer.transform(easting, northing)
        if _covers(grid, lat, lon) and _covers(transformer, lat, lon):
            feedback.info(
                f"“{text}” is read as easting {easting:.0f}, northing {northing:.0f} on {grid.name}. "
                f"The conversion to WGS 84 is good to about {max(transformer.accuracy, 1):.0f} m."
            )
            return Position(lat=float(lat), lon=float(lon))
    raise InputError(
        f"“{text}” lies outside the area of {grid.name}. Check the grid and the digits, and give the easting first."
    )


def _offline_transformers(grid: pyproj.CRS) -> list[pyproj.Transformer]:
    """The ways to WGS 84 that neither guess the datum's shift nor need a file of corrections.

    Where its network is on, as under conda, PROJ tries to download such a file, and gives infinity without one.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Best transformation is not available")
        group = TransformerGroup(grid, WGS84, always_xy=True, allow_ballpark=False)
    return [transformer for transformer in group.transformers if "grids=" not in transformer.definition]


def _covers(system: pyproj.CRS | pyproj.Transformer, lat: float, lon: float) -> bool:
    """Whether the place lies in or near the area that `system` is meant for."""
    area = system.area_of_use
    west, south, east, north = area.bounds if area else (-180, -90, 180, 90)
    if east < west:
        east += 360
    if not south - _MARGIN_DEGREES <= lat <= north + _MARGIN_DEGREES:
        return False
    return (lon - west + _MARGIN_DEGREES) % 360 <= east - west + 2 * _MARGIN_DEGREES

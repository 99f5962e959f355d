"""Positions as text: UTM and MGRS, and the choice between them and the other notations."""

from __future__ import annotations

import re

import geopandas as gpd
import shapely

from ..values.errors import InputError
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.limits import MAX_DRONES
from ..values.position import Position
from .arrays import simple_parts
from .degrees import parse_degrees, read_packed_degrees, spoken
from .map_links import read_link
from .national_grids import read_national_grid
from .pings import split_radius
from .plus_codes import read_plus_code
from .precision import place_in_square, report_square, report_uncertainty
from .projection import require_crs, to_position, to_xy

_BANDS = "CDEFGHJKLMNPQRSTUVWX"
_COLUMNS = "ABCDEFGHJKLMNPQRSTUVWXYZ"
_ROWS = "ABCDEFGHJKLMNPQRSTUV"
_SQUARE_M = 100_000
_METRES_PER_DEGREE = 111_000
_LONGEST_TEXT = 120
_LONGEST_LINK = 4000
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


def parse_position(text: str, feedback: Feedback = DEFAULT_FEEDBACK) -> Position:
    """Read degrees in any usual notation, UTM, MGRS, a named national grid, a plus code or a link to a map.

    What could mean two places is refused. `feedback` is warned where the position is rough or may not be the one meant.
    """
    position, radius_m = parse_ping(text, feedback)
    if radius_m is not None:
        report_uncertainty(position, radius_m, feedback)
    return position


def parse_ping(text: str, feedback: Feedback) -> tuple[Position, float | None]:
    """Return the position that a text gives, and its radius in metres if it states one, as a phone's ping does."""
    text, radius_m = split_radius(" ".join(text.split()))
    if len(text) <= _LONGEST_LINK and (position := read_link(text, feedback)):
        return position, radius_m
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"“{text[:30]}…” is too long to be a position. Give only the coordinates.")
    return _parse_coordinates(text, feedback), radius_m


def _parse_coordinates(text: str, feedback: Feedback) -> Position:
    plain = text.upper()
    if found := _MGRS.fullmatch(plain):
        return _from_mgrs(found, text, feedback)
    if (found := _UTM.fullmatch(plain)) and max(_easting_and_northing(found)) >= _SQUARE_M:
        return _from_utm(found, text)
    return (
        read_packed_degrees(text)
        or read_plus_code(text, feedback)
        or read_national_grid(text, feedback)
        or parse_degrees(text)
    )


def positions_of(layer: gpd.GeoDataFrame) -> list[Position]:
    """The positions of a layer's points, in its order."""
    points, _ = simple_parts(layer.geometry.to_numpy())
    if not 0 < len(points) <= MAX_DRONES or shapely.get_dimensions(points).any():
        raise InputError(f"There must be points, and at most {MAX_DRONES:,}, but there are {len(points):,} shapes.")
    require_crs(layer)
    return [to_position(point.x, point.y, layer.crs.to_wkt()) for point in points]


def only_position(layer: gpd.GeoDataFrame) -> Position:
    """The position of a layer's single point."""
    shapes, _ = simple_parts(layer.geometry.to_numpy())
    if len(shapes) != 1:
        raise InputError(f"There must be exactly one point, but there are {len(shapes):,} shapes. Select just the one.")
    return positions_of(layer)[0]


def describe_position(position: Position) -> list[str]:
    """Lines for a log, by which the position can be checked and read back."""
    grid = f" (MGRS {to_mgrs(position)})" if -80 <= position.lat <= 84 else ""
    return [f"IPP: {position}{grid}", f"Read back: {spoken(position)}"]


def to_mgrs(position: Position) -> str:
    """The MGRS reference of a position, to one metre."""
    band = _BANDS[min(int((position.lat + 80) // 8), 19)]
    zone = min(int((position.lon + 180) // 6) + 1, 60)
    if band == "V" and 3 <= position.lon < 6:  # south-west Norway
        zone = 32
    elif band == "X" and 0 <= position.lon < 42:  # Svalbard
        zone = 31 + 2 * int((position.lon + 3) // 12)
    x, y = to_xy(position, _crs(zone, northern=band >= "N"))
    column, easting = divmod(int(x), _SQUARE_M)
    row, northing = divmod(int(y), _SQUARE_M)
    column_letter = _COLUMNS[_first_column_letter(zone) + column - 1]
    row_letter = _ROWS[(_first_row_letter(zone) + row) % len(_ROWS)]
    return f"{zone}{band} {column_letter}{row_letter} {easting:05} {northing:05}"


def _first_column_letter(zone: int) -> int:
    """The place in `_COLUMNS` of a zone's westernmost squares. Each of three zones in a row has eight letters."""
    return (zone - 1) % 3 * 8


def _first_row_letter(zone: int) -> int:
    """The place in `_ROWS` of a zone's squares at northing 0."""
    return 0 if zone % 2 else 5


def _from_mgrs(found: re.Match[str], text: str, feedback: Feedback) -> Position:
    """The centre of the square that the reference names."""
    zone = _zone(found["zone"], text)
    band = _band(found["band"], text)
    east_m, north_m, side_m = place_in_square(found["first"], found["second"], text)
    letters = found["column"] + found["row"]
    column = _COLUMNS.find(found["column"]) - _first_column_letter(zone)
    if not 0 <= column < 8 or found["row"] not in _ROWS:
        raise InputError(f"Zone {zone} has no square {letters}. Check the zone and the letters of “{text}”.")
    row = (_ROWS.index(found["row"]) - _first_row_letter(zone)) % len(_ROWS)
    easting = (column + 1) * _SQUARE_M + east_m
    # The row letters repeat every 2,000 km, and the band says which repeat is meant.
    for repeat in range(5):
        northing = (row + repeat * len(_ROWS)) * _SQUARE_M + north_m
        position = to_position(easting, northing, _crs(zone, northern=band >= "N"))
        if _in_band(position, band, side_m):
            _require_in_zone(position, zone, band, text)
            report_square(text, side_m, feedback)
            return position
    raise InputError(f"The square {letters} is not in {zone}{band}. Check the letters of “{text}”.")


def _require_in_zone(position: Position, zone: int, band: str, text: str) -> None:
    """A zone's letters reach far beyond its edges, so a wrong zone often still gives a place."""
    is_wide = (zone, band) in ((32, "V"), (31, "X"), (33, "X"), (35, "X"), (37, "X"))
    half_width = 6 if is_wide else 3
    central_meridian = zone * 6 - 183
    offset = (position.lon - central_meridian + 180) % 360 - 180
    if abs(offset) > half_width + _ZONE_OVERLAP_DEGREES:
        raise InputError(
            f"“{text}” gives {position}, which is not in zone {zone}. Check the zone and the letters. "
            "If it is a British grid reference, write OSGB in place of the zone."
        )


def _easting_and_northing(found: re.Match[str]) -> tuple[float, float]:
    """The numbers of a UTM position. The easting is the first, unless letters say otherwise."""
    first = float(found["first"].replace(",", "."))
    second = float(found["second"].replace(",", "."))
    first_letter = found["before"] or found["after"]
    second_letter = found["second_before"] or found["second_after"]
    if first_letter == "N" or second_letter == "E":
        return second, first
    return first, second


def _from_utm(found: re.Match[str], text: str) -> Position:
    zone = _zone(found["zone"], text)
    letter = found["letter"]
    x, y = _easting_and_northing(found)
    if not (_SQUARE_M <= x <= 9 * _SQUARE_M and y <= 100 * _SQUARE_M):
        raise InputError(f"“{text}” is not on the UTM grid. Give the easting (6 digits) first, then the northing.")
    if letter is None:
        raise InputError(f"“{text}” fits both hemispheres. Add the band letter to the zone, or “north” or “south”.")
    north = to_position(x, y, _crs(zone, northern=True))
    south = to_position(x, y, _crs(zone, northern=False))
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
    """Whether the position lies in the latitude band, or less than `slack_m` and 10 m beyond it."""
    south = _BANDS.index(band) * 8 - 80
    north = south + (12 if band == "X" else 8)
    slack = (slack_m + 10) / _METRES_PER_DEGREE
    return south - slack <= position.lat <= north + slack


def _crs(zone: int, northern: bool) -> str:
    return f"EPSG:{(32600 if northern else 32700) + zone}"

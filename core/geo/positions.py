"""Read a position in any notation or from a layer of points, and write it in those that search teams use.

A phone's position may come with a radius: in an AML message, a dispatcher's line or a geo: URI.
"""

from __future__ import annotations

import re

import geopandas as gpd
import pyproj
import shapely

from ..values.errors import InputError
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.limits import MAX_DRONES
from ..values.position import Position
from .arrays import simple_parts
from .degrees import parse_degrees, read_packed_degrees, spoken
from .grid_references import ROUGH_M, read_national_grid, read_plus_code, read_utm_or_mgrs, to_mgrs
from .map_links import read_link
from .projection import require_crs, to_position, to_xy, utm_zone_crs

_LONGEST_TEXT = 120
_LONGEST_LINK = 4000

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
_WITH_CRS = re.compile(rf"({_SIGNED}) ?[, ] ?({_SIGNED}) ?\[ ?([A-Za-z]+:\w+) ?\]")
_BEYOND_AREA_DEG = 20  # countries use one UTM zone far beyond its bounds


def parse_position(text: str, feedback: Feedback = DEFAULT_FEEDBACK) -> Position:
    """Read degrees in any usual notation, UTM, MGRS, a named national grid, a plus code, a link or QGIS's x,y [CRS].

    What could mean two places is refused. `feedback` is warned where the position is rough or may not be the one meant.
    """
    position, radius_m = parse_ping(text, feedback)
    if radius_m is not None:
        _report_uncertainty(position, radius_m, feedback)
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
    return (
        _read_with_crs(text)
        or read_utm_or_mgrs(text, feedback)
        or read_packed_degrees(text)
        or read_plus_code(text, feedback)
        or read_national_grid(text, feedback)
        or parse_degrees(text)
    )


def _read_with_crs(text: str) -> Position | None:
    """Read a point as QGIS writes it, or return None for other text. There x comes first, so also the longitude."""
    found = _WITH_CRS.fullmatch(text)
    if found is None:
        return None
    x, y, code = float(found[1]), float(found[2]), found[3].upper()
    try:
        crs = pyproj.CRS(code)
    except pyproj.exceptions.CRSError:
        raise InputError(f"There is no coordinate system {code}. Give a code such as EPSG:25832.") from None
    if not (crs.is_projected or crs.is_geographic):
        raise InputError(f"{code} is not a coordinate system of a map. Give a code such as EPSG:25832.")
    if crs.is_projected and abs(x) <= 180 and abs(y) <= 180:
        raise InputError(f"{x:g},{y:g} look like degrees, but {code} is projected. Write [EPSG:4326], longitude first.")
    position = to_position(x, y, code)
    if crs.area_of_use and not _is_near(position, crs.area_of_use.bounds):
        raise InputError(f"“{text}” is {position}, far from where {code} is used. Check it, and that x comes first.")
    return position


def _is_near(position: Position, bounds: tuple[float, float, float, float]) -> bool:
    """Return whether a position is in or near a box of degrees, which may cross longitude 180."""
    west, south, east, north = bounds
    width = east - west if east > west else east - west + 360
    is_along = (position.lon - west + _BEYOND_AREA_DEG) % 360 <= width + 2 * _BEYOND_AREA_DEG
    return is_along and south - _BEYOND_AREA_DEG <= position.lat <= north + _BEYOND_AREA_DEG


def positions_of(layer: gpd.GeoDataFrame) -> list[Position]:
    """Return the positions of a layer's points, in its order."""
    points, _ = simple_parts(layer.geometry.to_numpy())
    if not 0 < len(points) <= MAX_DRONES or shapely.get_dimensions(points).any():
        raise InputError(f"There must be points, and at most {MAX_DRONES:,}, but there are {len(points):,} shapes.")
    require_crs(layer)
    return [to_position(point.x, point.y, layer.crs.to_wkt()) for point in points]


def only_position(layer: gpd.GeoDataFrame) -> Position:
    """Return the position of a layer's single point."""
    shapes, _ = simple_parts(layer.geometry.to_numpy())
    if len(shapes) != 1:
        raise InputError(f"There must be exactly one point, but there are {len(shapes):,} shapes. Select just the one.")
    return positions_of(layer)[0]


def describe_position(position: Position) -> list[str]:
    """Return lines for a log, by which the position can be checked and read back."""
    grid = f" (MGRS {to_mgrs(position)})" if -80 <= position.lat <= 84 else ""
    return [f"IPP: {position}{grid}", f"Read back: {spoken(position)}"]


def _report_uncertainty(position: Position, uncertainty_m: float, feedback: Feedback) -> None:
    """Repeat the uncertainty that came with a position, as a warning if it is large."""
    message = (
        f"The position {position} comes with an uncertainty of {uncertainty_m:,.0f} m. Its middle is used; only a clue "
        "is spread over its radius."
    )
    if uncertainty_m > ROUGH_M:
        feedback.warn(message)
    else:
        feedback.info(message)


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


def notations(position: Position) -> dict[str, str]:
    """Return a position in each notation, by the notation's name. Near the poles there is neither UTM nor MGRS."""
    written = {"Degrees": str(position), "Degrees and minutes": _in_minutes(position)}
    if not -80 <= position.lat <= 84:
        return written
    mgrs = to_mgrs(position)
    zone_and_band = mgrs.split()[0]
    crs = utm_zone_crs(int(zone_and_band[:-1]), northern=zone_and_band[-1] >= "N")
    easting, northing = to_xy(position, crs)
    # Readers would take the band S, which lies from 32° to 40° north, for the southern hemisphere.
    zone = zone_and_band.replace("S", " north")
    return written | {"UTM": f"{zone} {int(easting)} {max(int(northing), 0)}", "MGRS": mgrs}


def _in_minutes(position: Position) -> str:
    latitude = f"{'S' if position.lat < 0 else 'N'} {_degrees_and_minutes(position.lat)}"
    longitude = f"{'W' if position.lon < 0 else 'E'} {_degrees_and_minutes(position.lon)}"
    return f"{latitude} {longitude}"


def _degrees_and_minutes(angle_deg: float) -> str:
    degrees, thousandths_of_minutes = divmod(round(abs(angle_deg) * 60_000), 60_000)
    return f"{degrees}° {thousandths_of_minutes / 1000:06.3f}'"

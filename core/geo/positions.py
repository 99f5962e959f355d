"""Read a position in any notation, or from a layer of points."""

from __future__ import annotations

import geopandas as gpd
import shapely

from ..values.errors import InputError
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.limits import MAX_DRONES
from ..values.position import Position
from .arrays import simple_parts
from .degrees import parse_degrees, read_packed_degrees, spoken
from .grid_references import ROUGH_M, read_national_grid, read_plus_code, read_utm_or_mgrs, to_mgrs
from .map_links import read_link
from .pings import split_radius
from .projection import require_crs, to_position

_LONGEST_TEXT = 120
_LONGEST_LINK = 4000


def parse_position(text: str, feedback: Feedback = DEFAULT_FEEDBACK) -> Position:
    """Read degrees in any usual notation, UTM, MGRS, a named national grid, a plus code or a link to a map.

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
        read_utm_or_mgrs(text, feedback)
        or read_packed_degrees(text)
        or read_plus_code(text, feedback)
        or read_national_grid(text, feedback)
        or parse_degrees(text)
    )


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

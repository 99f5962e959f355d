"""Write a position in the notations that search teams use."""

from __future__ import annotations

from ..values.position import Position
from .grid_references import to_mgrs
from .projection import to_xy, utm_zone_crs


def notations(position: Position) -> dict[str, str]:
    """Return a position in each notation, by the notation's name. Near the poles there is neither UTM nor MGRS."""
    written = {"Degrees": str(position), "Degrees and minutes": _in_minutes(position)}
    if not -80 <= position.lat <= 84:
        return written
    mgrs = to_mgrs(position)
    zone_and_band = mgrs.split()[0]
    crs = utm_zone_crs(int(zone_and_band[:-1]), northern=zone_and_band[-1] >= "N")
    easting, northing = to_xy(position, crs)
    return written | {"UTM": f"{zone_and_band} {int(easting)} {max(int(northing), 0)}", "MGRS": mgrs}


def _in_minutes(position: Position) -> str:
    latitude = f"{'S' if position.lat < 0 else 'N'} {_degrees_and_minutes(position.lat)}"
    longitude = f"{'W' if position.lon < 0 else 'E'} {_degrees_and_minutes(position.lon)}"
    return f"{latitude} {longitude}"


def _degrees_and_minutes(angle_deg: float) -> str:
    degrees, thousandths_of_minutes = divmod(round(abs(angle_deg) * 60_000), 60_000)
    return f"{degrees}° {thousandths_of_minutes / 1000:06.3f}'"

"""A position is a place on Earth."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import Any

from .errors import InputError
from .vocabulary import AUTO_LAUNCH

EXAMPLES = "“47.11, 9.58”, “N 47° 06.6' E 9° 34.8'”, “32T 544004 5217551” or “32T NT 44004 17551”"


@dataclass(frozen=True, kw_only=True)
class Position:
    """A position has a latitude and a longitude in degrees, in WGS 84."""

    lat: float
    lon: float

    def __post_init__(self) -> None:
        if not (-90 <= self.lat <= 90 and -180 <= self.lon <= 180):
            raise InputError(
                f"Latitude {self.lat:.10g}, longitude {self.lon:.10g} is not on Earth: latitude runs from -90 to 90 "
                "and longitude from -180 to 180. Check their order and the coordinate system."
            )

    def __str__(self) -> str:
        return (
            f"{abs(self.lat):.5f}° {'S' if self.lat < 0 else 'N'}, {abs(self.lon):.5f}° {'W' if self.lon < 0 else 'E'}"
        )


def is_pair(value: Any) -> bool:
    """Return whether a value is two numbers, as a tuple, a list or an array."""
    return hasattr(value, "__len__") and len(value) == 2 and all(isinstance(each, Real) for each in value)


def text_or_position(value: Any) -> str | Position:
    """Return a Python user's position as text or a `Position`. Two numbers are latitude and longitude, as in text."""
    if isinstance(value, str | Position):
        return value
    if not is_pair(value):
        raise InputError(f"{value!r} is not a position. Give text such as “47.11, 9.58”, or (latitude, longitude).")
    lat, lon = value
    return Position(lat=float(lat), lon=float(lon))


def is_auto(launch: object) -> bool:
    """Return whether a launch point is the word that leaves it to be chosen."""
    return isinstance(launch, str) and launch.strip().casefold() == AUTO_LAUNCH

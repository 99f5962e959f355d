"""A place on Earth."""

from __future__ import annotations

from dataclasses import dataclass

from .errors import InputError


@dataclass(frozen=True, kw_only=True)
class Position:
    """Latitude and longitude in degrees, WGS 84."""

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

"""A hypothesis is one account of where the person went."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import shapely

from ..geo.positions import parse_ping
from ..values.checks import check_choice, check_number
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK
from ..values.parameters.case import DIRECTION_CONFIDENCE, DIRECTION_DEG
from ..values.position import Position, text_or_position
from ..values.subjects import subject_names

_WIDEST_PING_M = 50_000


@dataclass(frozen=True)
class Hypothesis:
    """A hypothesis is a point that the person may have set out from, a polygon that they may be in, or a clue.

    A map is the weighted sum of its hypotheses. What their weights lack to 1 stays around the IPP.

    Args:
        place: A position, as text or as (latitude, longitude); or a shapely point or polygon whose x is the longitude.
            It is kept as a shapely geometry.
        weight: Its chance, from 0 to 1. For a clue, that is the confidence that it is the person's; the clues without
            one share 0.5.
        subject: Another subject than the map's: "hiker", "child", "dementia" or "despondent".
        direction_deg: The direction of travel from a point, clockwise from true north.
        direction_confidence: The chance that this direction is right.
        name: What logs and layers call it.
        is_clue: Whether something was found there. Unlike another point, a clue is no start for the time missing.
        radius_m: How far from the point the true place may lie, as for a phone's ping. The weight is spread evenly
            over that circle. Without it, any radius that the position's text states counts.

    Example:
        >>> Hypothesis("47.115, 9.585", 0.4, name="jacket", is_clue=True).place.wkt
        'POINT (9.585 47.115)'
    """

    place: Any
    weight: float | None = None
    subject: str | None = None
    direction_deg: float | None = None
    direction_confidence: float = 1.0
    name: str = ""
    is_clue: bool = False
    radius_m: float | None = None

    def __post_init__(self) -> None:
        with blaming(self.parameter):
            place, radius_m = _shape_and_radius(self.place)
            object.__setattr__(self, "place", _in_degrees(place))
            if self.radius_m is None:
                object.__setattr__(self, "radius_m", radius_m)
            self._check_place()
            self._check_weight()
        if self.subject is not None:
            check_choice(self.subject, subject_names(), "subject", self.parameter)
        DIRECTION_DEG.check(self.direction_deg, self.parameter)
        DIRECTION_CONFIDENCE.check(self.direction_confidence, self.parameter)

    @property
    def parameter(self) -> str:
        """Return the parameter that an error about this hypothesis names."""
        return "clue" if self.is_clue else "hypotheses"

    @property
    def position(self) -> Position:
        """Return the hypothesis's point, or a point in its polygon."""
        point = self.place.representative_point()
        return Position(lat=point.y, lon=point.x)

    def _check_place(self) -> None:
        if self.radius_m is not None:
            check_number(self.radius_m, "The radius", self.parameter, unit=" m", at_least=0, at_most=_WIDEST_PING_M)
        if isinstance(self.place, shapely.Point):
            return
        if self.is_clue:
            raise InputError(f"A clue is a point, not a {self.place.geom_type}. Give an area as a hypothesis.")
        if not isinstance(self.place, shapely.Polygon | shapely.MultiPolygon):
            raise InputError(
                f"A hypothesis is one point or a polygon, not a {self.place.geom_type}. Make a line a polygon (in "
                "QGIS: Buffer)."
            )
        if self.direction_deg is not None:
            raise InputError("A polygon has no direction of travel. Leave it empty, or give a point.")
        if self.radius_m:
            raise InputError("A polygon has no radius. Leave it empty, or give a point.")

    def _check_weight(self) -> None:
        if self.weight is None and not self.is_clue:
            raise InputError("The hypothesis has no weight. Give its chance, such as 0.3, in a field “weight”.")
        if self.weight is None:
            return
        noun = "The confidence" if self.is_clue else "The weight"
        check_number(self.weight, noun, self.parameter)
        if not 0 <= self.weight <= 1:
            raise InputError(f"{noun} is {self.weight:g}. Give a chance from 0 to 1, such as 0.3 for 30%.")


def hypothesis_record(hypothesis: Hypothesis) -> dict[str, Any]:
    """Return a hypothesis as plain values for JSON."""
    record = asdict(hypothesis) | {"place": shapely.to_wkt(hypothesis.place, rounding_precision=-1)}
    if hypothesis.radius_m is None:
        del record["radius_m"]
    return record


def hypothesis_of_record(record: dict[str, Any]) -> Hypothesis:
    """Return the hypothesis that `hypothesis_record` wrote."""
    return Hypothesis(**record | {"place": shapely.from_wkt(record["place"])})


def _shape_and_radius(place: Any) -> tuple[shapely.Geometry, float | None]:
    """Return a place as a shape, with any radius that its text states."""
    if isinstance(place, shapely.Geometry):
        return place, None
    given = text_or_position(place)
    position, radius_m = parse_ping(given, DEFAULT_FEEDBACK) if isinstance(given, str) else (given, None)
    return shapely.Point(position.lon, position.lat), radius_m


def _in_degrees(place: shapely.Geometry) -> shapely.Geometry:
    """Return a place without heights, and refuse one that is not in degrees.

    It is rounded to a tenth of a millimetre, so that it is the same before and after it is stored.
    """
    if place.is_empty:
        raise InputError("The shape is empty. Draw it again, or delete it.")
    if not (np.abs(shapely.get_coordinates(place)) <= (180, 90)).all():
        raise InputError("The shape is not in degrees. Give its x as the longitude, and its y as the latitude.")
    if isinstance(place, shapely.MultiPoint) and len(place.geoms) == 1:
        place = place.geoms[0]
    return shapely.transform(place, lambda lon_lat: lon_lat.round(9))

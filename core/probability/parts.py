"""A map is the weighted sum of its parts: the IPP's, and one for each hypothesis and clue."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import shapely

from ..geo.arrays import Floats
from ..geo.projection import GEOD, WGS84, to_xy
from ..geo.shapes import as_polygon
from ..landscape.terrain_class import span_in_words
from ..values.errors import InputError, blaming
from ..values.feedback import SILENT, Feedback
from ..values.limits import MAX_RADIUS_KM
from ..values.position import Position
from .case import Case
from .distance import Direction
from .hypothesis import Hypothesis
from .profile import Profile, describe_profile, subject_profile

_NO_SHARE = 1e-9


@dataclass(frozen=True, kw_only=True)
class Part:
    """A part is one term of a map's sum. `place` is a point or a polygon in the map's CRS.

    The IPP's part has no `hypothesis`.
    """

    name: str
    share: float
    place: shapely.Geometry
    profile: Profile
    direction: Direction | None = None
    hypothesis: Hypothesis | None = None

    @property
    def is_point(self) -> bool:
        return isinstance(self.place, shapely.Point)

    @property
    def xy(self) -> tuple[float, float]:
        """Return the x and y of a part that is a point."""
        return self.place.x, self.place.y

    @property
    def radius_m(self) -> float:
        """Return how far from the part's point the true start may lie."""
        return (self.hypothesis and self.hypothesis.radius_m) or 0.0

    @property
    def parameter(self) -> str:
        """Return the parameter that an error about this part names."""
        return "ipp" if self.hypothesis is None else self.hypothesis.parameter


def parts_of(case: Case, ipp: Position, profile: Profile, crs: str) -> list[Part]:
    """Return the IPP's part, and then those of the hypotheses that have a weight. Their shares sum to 1."""
    parts = []
    for hypothesis, share, name in zip(case.hypotheses, case.shares, _names(case.hypotheses), strict=True):
        _check_nearness(hypothesis, name, ipp)
        if share:
            with blaming(hypothesis.parameter):
                parts.append(_part(hypothesis, name, share, case, profile, crs))
    rest = 1 - sum(part.share for part in parts)
    of_ipp = Part(
        name="the IPP",
        share=rest if rest > _NO_SHARE else 0.0,
        place=shapely.Point(to_xy(ipp, crs)),
        profile=profile,
        direction=_direction(case, ipp, crs),
    )
    return [of_ipp, *parts]


def radius_holding(parts: Sequence[Part], size: str) -> float:
    """Return the radius around the IPP that holds each point's ring of that size, and each polygon."""
    of_ipp, *others = parts
    reaches_m = []
    for part in others:
        farthest_m = np.hypot(*(shapely.get_coordinates(part.place) - of_ipp.xy).T).max()
        reaches_m.append(math.ceil(farthest_m + part.radius_m + (part.profile.radius_m(size) if part.is_point else 1)))
    return float(max([of_ipp.profile.radius_m(size), *reaches_m]))


def terrain_in_use(parts: Sequence[Part]) -> str | None:
    """Return the terrain class that chose the profile of a part, if it bears on any."""
    return next((part.profile.terrain for part in parts if part.profile.terrain), None)


def describe_terrain(parts: Sequence[Part], case: Case) -> list[str]:
    """Return a line on which terrain class is used and why, or none if no profile depends on it."""
    if (terrain := terrain_in_use(parts)) is None:
        return []
    reason = "as given" if case.height_span_m is None else f"because {span_in_words(case.height_span_m)}"
    return [f"Terrain: {terrain}, {reason}."]


def describe_parts(parts: Sequence[Part], case: Case) -> list[str]:
    """Return lines for a log or a report with the direction and each part's share. A plain map has none."""
    of_ipp, *others = parts
    lines = []
    if case.direction_deg is not None:
        lines.append(f"Direction of travel: {_heading(case)}.")
    if others:
        lines.append(f"Around the IPP: {of_ipp.share:.0%} of the probability.")
    for part, hypothesis in ((part, part.hypothesis) for part in others if part.hypothesis):
        facts = [f"{part.share:.0%}", f"{part.place.distance(of_ipp.place) / 1000:.2f} km from the IPP"]
        if part.is_point:
            facts.append(f"at {hypothesis.position}")
        if part.radius_m:
            facts.append(f"within {part.radius_m:,.0f} m")
        if hypothesis.direction_deg is not None:
            facts.append(f"heading {_heading(hypothesis)}")
        of_subject = "" if part.profile == of_ipp.profile else f" Profile: {describe_profile(part.profile)}"
        lines.append(f"{part.name[0].upper()}{part.name[1:]}: {', '.join(facts)}.{of_subject}")
    if lines:
        lines.append("Direction, clues and hypotheses rest on your judgement, and are not tested on real cases.")
    return lines


def warn_of_parts(parts: Sequence[Part], case: Case, boundary: shapely.Geometry | None, feedback: Feedback) -> None:
    """Warn of weights that leave the IPP nothing, and of places that seem mistaken."""
    of_ipp, *others = parts
    if not of_ipp.share:
        total = sum(case.weights)
        scaled = ", so they are scaled to 100%" if total > 1 + _NO_SHARE else ""
        feedback.warn(
            f"The clues and hypotheses add up to {total:.0%}{scaled}. Nothing is left for the IPP itself: lower them "
            "to keep some there."
        )
    for part in others:
        gap_m = part.place.distance(of_ipp.place)
        if gap_m > of_ipp.profile.radius_m("xlarge"):
            feedback.warn(
                f"The {part.name} lies {gap_m / 1000:,.1f} km from the IPP, farther than 95% of finds. Check it."
            )
        if boundary is not None and not boundary.intersects(part.place):
            feedback.warn(f"The {part.name} lies outside the search area that you gave, which is kept as it is.")


def parts_layer(parts: Sequence[Part], crs: str) -> gpd.GeoDataFrame:
    """Return the hypotheses and clues as labelled points and polygons, from whose fields they can be read again."""
    rows = []
    for part in parts:
        if (hypothesis := part.hypothesis) is not None:
            kind = "clue" if hypothesis.is_clue else "hypothesis"
            label = f"{hypothesis.name or part.name.capitalize()}: {part.share:.0%}"
            if part.radius_m:
                label += f", within {part.radius_m:,.0f} m"
            more = (hypothesis.direction_deg, hypothesis.direction_confidence, hypothesis.radius_m)
            rows.append((kind, hypothesis.name, part.share, hypothesis.subject, *more, label, part.place))
    kinds = {
        "weight": float,
        "subject": "string",
        "direction_deg": float,
        "direction_confidence": float,
        "radius_m": float,
    }
    return gpd.GeoDataFrame(rows, columns=["kind", "name", *kinds, "label", "geometry"], crs=crs).astype(kinds)


def _part(hypothesis: Hypothesis, name: str, share: float, case: Case, profile: Profile, crs: str) -> Part:
    """Return a hypothesis's part, with the profile of its own subject if it names one."""
    if hypothesis.subject is not None and hypothesis.subject != profile.name.partition(",")[0]:
        profile = subject_profile(hypothesis.subject, case.terrain, case.climate)
    if isinstance(hypothesis.place, shapely.Point):
        place = shapely.Point(to_xy(hypothesis.position, crs))
    else:
        place = as_polygon(gpd.GeoSeries([hypothesis.place], crs=WGS84), crs, SILENT)
    direction = _direction(hypothesis, hypothesis.position, crs)
    return Part(name=name, share=share, place=place, profile=profile, direction=direction, hypothesis=hypothesis)


def _direction(known: Case | Hypothesis, start: Position, crs: str) -> Direction | None:
    if known.direction_deg is None:
        return None
    return Direction.from_true_north(known.direction_deg, known.direction_confidence, start, crs)


def _heading(known: Case | Hypothesis) -> str:
    """Return a direction of travel and its confidence in words."""
    return f"{known.direction_deg:g}° from true north, with a confidence of {known.direction_confidence:.0%}"


def _names(hypotheses: Sequence[Hypothesis]) -> list[str]:
    """Return a name for each hypothesis, such as hypothesis “lake”, clue 1 or clue 2."""
    names = []
    for at, each in enumerate(hypotheses):
        kind = "clue" if each.is_clue else "hypothesis"
        number = sum(other.is_clue == each.is_clue for other in hypotheses[: at + 1])
        names.append(f"{kind} “{each.name}”" if each.name else f"{kind} {number}")
    return names


def _check_nearness(hypothesis: Hypothesis, name: str, ipp: Position) -> None:
    """Refuse a hypothesis that is too far from the IPP for any map to hold it."""
    lon_lat = shapely.get_coordinates(hypothesis.place)
    distance_km = _farthest_km(lon_lat, ipp)
    if distance_km <= MAX_RADIUS_KM:
        return
    advice = "Check its position."
    if _farthest_km(lon_lat[:, ::-1], ipp) <= MAX_RADIUS_KM:
        advice = "It would fit with latitude and longitude swapped: check their order."
    raise InputError(
        f"The {name}, at {hypothesis.position}, lies {distance_km:,.0f} km from the IPP, and the limit is "
        f"{MAX_RADIUS_KM:g} km. {advice}",
        hypothesis.parameter,
    )


def _farthest_km(lon_lat: Floats, ipp: Position) -> float:
    """Return the distance from the IPP to the farthest point, or NaN if a point is not on Earth."""
    starts = np.broadcast_to((ipp.lon, ipp.lat), lon_lat.shape)
    return float(np.max(GEOD.inv(*starts.T.tolist(), *lon_lat.T.tolist())[2])) / 1000

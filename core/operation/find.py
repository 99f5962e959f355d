"""A find is held against the search: how the map ranked its place, and how well that had been searched."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from ..geo.projection import GEOD
from ..probability.scenario import Scenario
from ..probability.validation import score_find
from ..values.position import Position
from ..values.vocabulary import SIZE_SHARES, SIZES
from .coverage import Coverage
from .explanation import explain
from .operation import Operation


@dataclass(frozen=True, kw_only=True)
class Rank:
    """A rank says how early a search of a map's best cells first comes to a place. Half of the equal cells count.

    By then it has covered `area_km2`, which is `area_share` of the map and holds `probability`. The place's cell has
    `ratio` times the mean cell's probability.
    """

    area_share: float
    area_km2: float
    probability: float
    ratio: float

    @classmethod
    def on(cls, scenario: Scenario, place: Position) -> Rank | None:
        """Return a place's rank on a map, or None if it lies off that."""
        if (cell := scenario.cell_at(place)) is None:
            return None
        value = float(scenario.probability.flat[cell])
        compared = scenario.probability[scenario.contains(*scenario.grid.centre_axes())]
        area_share = float(score_find(value, compared)["area_share"])
        return cls(
            area_share=area_share,
            area_km2=area_share * len(compared) * scenario.grid.cell_area_m2 / 1e6,
            probability=float(compared[compared > value].sum() + compared[compared == value].sum() / 2),
            ratio=value / float(compared.mean()),
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Find:
    """A find has a `rank` on the map before any search, with the `factors` that gave its cell its value.

    `last_rank` is that on the last map, if it had been searched. `pod` is the POD that all searches had put on the
    cell, and `cause` the main reason why that was no higher. Off the map, all of those are None. If the
    flights of some searches are not stored, `pod` is None too, and `rank` is that after those searches.
    """

    place: Position
    distance_km: float
    bearing_deg: float
    ring: str | None
    rank: Rank | None
    last_rank: Rank | None
    factors: pd.DataFrame | None
    pod: float | None
    cause: str | None

    @classmethod
    def at(cls, place: Position, operation: Operation, coverage: Coverage | None) -> Find:
        """Return the find at a place. `operation` has led to the last map, and `coverage` is that of all searches."""
        first = operation.first
        bearing_deg, _, distance_m = GEOD.inv(first.ipp.lon, first.ipp.lat, place.lon, place.lat)
        cell = first.cell_at(place)
        pod, cause = None if cell is None or first.origin.searches else 0.0, None
        if pod is not None and coverage is not None and (searched := coverage.first.cell_at(place)) is not None:
            pod = float(coverage.pod.flat[searched])
            cause = max(coverage.shares_left, key=lambda each: coverage.shares_left[each].flat[searched])
        return cls(
            place=place,
            distance_km=distance_m / 1000,
            bearing_deg=bearing_deg % 360,
            ring=_ring_of(first, distance_m),
            rank=Rank.on(first, place),
            last_rank=Rank.on(operation.now, place) if operation.periods else None,
            factors=None if cell is None else explain(Operation.starting_at(first), place).factors,
            pod=pod,
            cause=cause,
        )

    def describe_way(self) -> str:
        """Return words such as “1.24 km from the IPP, on a bearing of 75°”."""
        return f"{self.distance_km:,.2f} km from the IPP, on a bearing of {round(self.bearing_deg) % 360}°"

    def describe_rank(self) -> str:
        """Return a sentence on how the map ranked the place."""
        if self.rank is None:
            return "The place lies off the map."
        if not self.rank.ratio:
            return "The map gave the place no probability."
        return (
            f"A search of the likeliest ground first reaches the place after {share_text(self.rank.area_share)} of the "
            f"map ({self.rank.area_km2:,.2f} km²)."
        )


def share_text(share: float) -> str:
    """Return a share in per cent, with a decimal more where it is small."""
    return f"{share:.2%}" if share < 0.01 else f"{share:.1%}"


def _ring_of(scenario: Scenario, distance_m: float) -> str | None:
    """Return in words the smallest of the profile's rings that holds a distance, or None without a profile."""
    if scenario.profile is None:
        return None
    for size, share in zip(SIZES, SIZE_SHARES, strict=True):
        if distance_m <= (radius_m := scenario.profile.radius_m(size)):
            return f"Inside the ring of {radius_m / 1000:g} km, which holds {share:.0%} of past finds"
    return f"Beyond the ring of {radius_m / 1000:g} km, which holds {share:.0%} of past finds"

"""Find where the terrain hides a drone from its pilot, by plain line of sight from an antenna at the launch point."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import shapely

from ..geo.arrays import Bools, Floats, distances_along, runs_of
from ..geo.lines import points_at
from ..landscape.landscape import Landscape
from ..landscape.line_of_sight import ANTENNA_M, hidden_points
from ..landscape.terrain import Terrain
from ..values.feedback import Feedback
from .plan import Plan
from .resource import Flight

LONGEST_HIDDEN_M = 50.0
"""A longer stretch out of sight loses the link, which DJI's aircraft decide after 3 to 11 s."""
RADIO_ASSUMPTIONS = (
    f"line of sight over the elevation alone, from {ANTENNA_M:g} m above the launch point: no allowance for trees, "
    "buildings, the Fresnel zone or the radio's range"
)
NO_ELEVATION = "The scenario has no elevation, so the radio shadow is not known. Add elevation to the scenario."
_PIECE_M = 5.0
_MOST_PIECES = 200_000
_COLUMNS = {"drone": str, "sortie": int, "length_m": float, "cause": str}


@dataclass(frozen=True, kw_only=True, eq=False)
class _Link:
    """A flight is cut into pieces of equal length. Each is hidden by known ground, cannot be judged, or is in sight."""

    flight: Flight
    sortie: int
    is_hidden: Bools
    is_unknown: Bools


class LostLink(NamedTuple):
    """A flight first loses its link `along_m` from its start, and is then out of sight for `length_m`."""

    along_m: float
    length_m: float


def lost_links(plan: Plan, landscape: Landscape) -> dict[int, LostLink]:
    """Return where each flight that loses its link first does so, by its index in the plan."""
    lost = {}
    for index, link in _links(plan, landscape).items():
        for start_m, end_m in _runs_m(link, link.is_hidden | link.is_unknown):
            if end_m - start_m > LONGEST_HIDDEN_M:
                lost[index] = LostLink(start_m, end_m - start_m)
                break
    return lost


def radio_shadow_of(plan: Plan, landscape: Landscape) -> gpd.GeoDataFrame:
    """Return the stretches of each `drone`'s `sortie` that are hidden from its launch point. Level ground has none.

    The `cause` is "terrain", or "no elevation" where a height on the way is not known, which counts as hidden.
    """
    rows: list[dict[str, object]] = []
    for link in _links(plan, landscape).values():
        rows += _stretches(link, link.is_hidden, "terrain")
        rows += _stretches(link, link.is_unknown, "no elevation")
    layer = gpd.GeoDataFrame(rows, columns=[*_COLUMNS, "geometry"], geometry="geometry", crs=plan.crs)
    return layer.astype(_COLUMNS)


def hidden_share(shadow: gpd.GeoDataFrame, flights: Sequence[Flight]) -> float:
    """Return the share of the flights' length that lies in the shadow. They are all flights of one or more drones."""
    length_m = sum(flight.length_m for flight in flights)
    if not length_m:
        return 0.0
    return min(float(_own(shadow, flights)["length_m"].sum()) / length_m, 1.0)


def describe_shadow(shadow: gpd.GeoDataFrame, flights: Sequence[Flight]) -> str:
    """Return how much of the flights is hidden, as a part of a sentence."""
    own = _own(shadow, flights)
    text = f"{hidden_share(own, flights):.1%} of the length"
    if not own.empty:
        text += f", up to {own['length_m'].max():,.0f} m at a stretch"
    if unknown_m := own.loc[own["cause"] != "terrain", "length_m"].sum():
        text += f"; that includes {unknown_m:,.0f} m for which the elevation lacks a height on the way"
    return text


def report_radio(plan: Plan, landscape: Landscape, feedback: Feedback) -> None:
    """Tell whether each aircraft of a new plan stays in sight. Nothing is said without elevation."""
    if landscape.terrain is None:
        return
    lost = {plan.drones[index].name for index in lost_links(plan, landscape)}
    shadow = radio_shadow_of(plan, landscape)
    for name, flights in plan.by_drone.items():
        if name in lost:
            feedback.info(f"Drone {name} is hidden from its launch point for {describe_shadow(shadow, flights)}.")
    if not lost:
        feedback.detail("Each drone stays in sight of its launch point.")
    assume_line_of_sight(feedback)


def assume_line_of_sight(feedback: Feedback) -> None:
    """Tell what the figures of the radio link rest on."""
    feedback.assume("radio links by line of sight", f"The radio link is judged by {RADIO_ASSUMPTIONS}.")


def _own(shadow: gpd.GeoDataFrame, flights: Sequence[Flight]) -> gpd.GeoDataFrame:
    return shadow[shadow["drone"].isin({flight.resource.name for flight in flights})]


def _links(plan: Plan, landscape: Landscape) -> dict[int, _Link]:
    """Return the link of each flight that moves, by its index in the plan. Over level ground there are none."""
    terrain = landscape.terrain
    if terrain is None:
        return {}
    return _links_over(plan, terrain, landscape.launch and tuple(map(landscape.take_off_m, plan.starts)))


@lru_cache(maxsize=2)
def _links_over(plan: Plan, terrain: Terrain, take_offs_m: tuple[float, ...] | None) -> dict[int, _Link]:
    """Return the links of a plan, whose flights take off at the terrain's height unless `take_offs_m` are given.

    Flights from one launch point share its horizon, and are judged together. The last results are kept, since a score
    asks for its rules and then for its figures.
    """
    bases_m = take_offs_m or terrain.heights_at(plan.starts)
    piece_m = max(_PIECE_M, plan.length_m / _MOST_PIECES)
    numbers = plan.sortie_numbers
    links = {}
    for launch, indices in _by_launch(plan).items():
        points = [_middles(plan.flights[index], terrain, bases_m[index], piece_m) for index in indices]
        is_hidden, is_unknown = hidden_points(terrain, np.array(launch), np.concatenate(points))
        first = 0
        for index, own in zip(indices, points, strict=True):
            part = slice(first, first + len(own))
            links[index] = _Link(
                flight=plan.flights[index],
                sortie=numbers[index],
                is_hidden=is_hidden[part],
                is_unknown=is_unknown[part],
            )
            first = part.stop
    return dict(sorted(links.items()))


def _by_launch(plan: Plan) -> dict[tuple[float, ...], list[int]]:
    """Return the indices of the flights from each launch point. One that goes on from another keeps that one's."""
    indices: dict[tuple[float, ...], list[int]] = {}
    launch: tuple[float, ...] = ()
    for index, flight in enumerate(plan.flights):
        if not (flight.goes_on and launch):
            launch = tuple(flight.xy[0].round(2))
        if flight.length_m and not flight.resource.is_on_foot:
            indices.setdefault(launch, []).append(index)
    return indices


def _middles(flight: Flight, terrain: Terrain, take_off_m: float, piece_m: float) -> Floats:
    """Return the middle of each piece of a flight: x, y and the height above the sea, or NaN if that is not known."""
    count = math.ceil(flight.length_m / piece_m)
    shares = (np.arange(count) + 0.5) / count
    if flight.waypoints is None:
        xy = _at_shares(flight.xy, shares)
        return np.column_stack([xy, terrain.heights_at(xy) + flight.resource.altitude_m])
    xyz = _at_shares(flight.waypoints, shares)
    xyz[:, 2] += take_off_m
    return xyz


def _at_shares(vertices: Floats, shares: Floats) -> Floats:
    along_m = distances_along(vertices[:, :2])
    return points_at(vertices, along_m, shares * along_m[-1])


def _runs_m(link: _Link, pieces: Bools) -> Floats:
    """Return a row for each unbroken run of the marked pieces of a flight, with the distances to its two ends."""
    return runs_of(pieces) * (link.flight.length_m / len(pieces))


def _stretches(link: _Link, pieces: Bools, cause: str) -> Iterator[dict[str, object]]:
    """Yield a row for each unbroken run of the marked pieces of a flight."""
    along_m = distances_along(link.flight.xy)
    for start_m, end_m in _runs_m(link, pieces):
        stations_m = [start_m, *along_m[(along_m > start_m) & (along_m < end_m)], end_m]
        yield {
            "drone": link.flight.resource.name,
            "sortie": link.sortie,
            "length_m": round(end_m - start_m, 1),
            "cause": cause,
            "geometry": shapely.linestrings(*(np.interp(stations_m, along_m, values) for values in link.flight.xy.T)),
        }

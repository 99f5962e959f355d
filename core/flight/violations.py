"""A violation is a broken rule of safe flight. `rules.check` finds them, and this module tells users of them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import geopandas as gpd
import pandas as pd

from ..geo.projection import WGS84
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.position import Position

_COLUMNS = {
    "rule": str,
    "drone": str,
    "sortie": int,
    "lat": float,
    "lon": float,
    "figure": float,
    "fix": str,
    "message": str,
}


@dataclass(frozen=True, kw_only=True)
class Violation:
    """A violation is a rule that a sortie breaks. While a plan has one, no file is written for an aircraft to fly.

    Attributes:
        rule: "aircraft", "battery", "ceiling", "elevation", "ground", "hazard", "height limit", "launch", "light",
            "link", "range", "return height", "separation", "way home" or "zone".
        drone: The drone's name.
        sortie: The number of the sortie among its drone's, from 1.
        place: Where it is worst, with `lat` and `lon`. For a rule without a place, it is the launch point.
        figure: What the sortie comes to, in minutes for the battery and the light, and else in metres. None if
            there is no figure.
        summary: What the sortie does, in a few words.
        fix: What to do about it.
        message: All of this as sentences.

    Example:
        >>> scenario = load_scenario("steg")
        >>> x, y = scenario.ipp_xy
        >>> mission = Mission(aircraft="M3T", battery_min=3)
        >>> score = score_paths(scenario, [(x, y), (x + 900, y), (x, y)], mission)
        >>> [(each.rule, each.drone, each.sortie) for each in score.violations]
        [('battery', '1', 1)]
    """

    rule: str
    drone: str
    sortie: int
    place: Position
    figure: float | None
    summary: str
    fix: str
    message: str
    parameter: str = field(default="paths", repr=False)


def as_record(violation: Violation) -> dict[str, Any]:
    """Return a violation as plain values, for a table or for JSON."""
    return {
        "rule": violation.rule,
        "drone": violation.drone,
        "sortie": violation.sortie,
        "lat": round(violation.place.lat, 7),
        "lon": round(violation.place.lon, 7),
        "figure": None if violation.figure is None else round(violation.figure, 2),
        "fix": violation.fix,
        "message": violation.message,
    }


def violations_layer(violations: Sequence[Violation]) -> gpd.GeoDataFrame:
    """Return a point for each violation, in longitude and latitude."""
    table = pd.DataFrame(map(as_record, violations), columns=list(_COLUMNS)).astype(_COLUMNS)
    return gpd.GeoDataFrame(table, geometry=gpd.points_from_xy(table["lon"], table["lat"]), crs=WGS84)


def concerning(
    violations: Sequence[Violation], sorties: Collection[tuple[str, int]], conflicts: gpd.GeoDataFrame
) -> list[Violation]:
    """Return the violations of these sorties, by drone and number, and those of others that could collide with them."""
    met = conflicts[conflicts["other_drone"].isin({drone for drone, _ in sorties})]
    colliding = set(zip(met["drone"], met["sortie"], strict=True))
    return [
        each
        for each in violations
        if (each.drone, each.sortie) in sorties
        or (each.rule == "separation" and (each.drone, each.sortie) in colliding)
    ]


def summaries_of(violations: Sequence[Violation]) -> list[str]:
    """Return a few words for each rule that is broken, from its first violation."""
    return [same[0].summary for same in _by_rule(violations)]


def messages_of(violations: Sequence[Violation]) -> list[str]:
    """Return the message of the first violation of each rule, with the number of the others."""
    messages = []
    for first, *others in _by_rule(violations):
        more = f" This rule is broken {len(others) + 1:,} times in all." if others else ""
        messages.append(first.message + more)
    return messages


def warn_of(violations: Sequence[Violation], feedback: Feedback) -> None:
    """Give one warning for each rule that is broken."""
    for message in messages_of(violations):
        feedback.warn(message)


def refuse(violations: Sequence[Violation]) -> None:
    """Raise an InputError that names each broken rule, if there is any."""
    if violations:
        lines = ["No mission file is written, because the plan is not safe to fly.", *messages_of(violations)]
        raise InputError(" ".join(lines), violations[0].parameter)


def _by_rule(violations: Sequence[Violation]) -> list[list[Violation]]:
    """Return the violations of each rule, in the order in which the rules first appear."""
    groups: dict[str, list[Violation]] = {}
    for violation in violations:
        groups.setdefault(violation.rule, []).append(violation)
    return list(groups.values())

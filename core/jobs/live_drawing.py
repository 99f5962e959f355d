"""These jobs follow a pointer that draws a path, and keep the team's settings in the cells of the drawn lines."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..flight.budget import Budget
from ..flight.layers.plan_fields import BUDGET, LAUNCH, label_of
from ..flight.resolving import WIND
from ..geo.arrays import Floats
from ..scoring.live import Figures
from ..scoring.overlays import Spending, budget_of, leg_over_budget, legs_in_zones, spending, ways_home
from ..sensing.sweeps import sensor_of
from ..values.aircraft import FIGURES, RATINGS
from ..values.errors import SearchError
from .live_plans import ScoredPlan, index_in_team
from .live_setup import Setup

Cells = Mapping[str, Any]
Point = tuple[float, float]

_SHORTEST_LEG_M = 0.001  # a pointer that rests on the last vertex is this near after reprojection
_LONGEST_LEG_M = 100_000
_OF_THE_AIRCRAFT = (*FIGURES, *RATINGS, BUDGET)
"""Another aircraft replaces these, even where a line has values of its own."""


@dataclass(frozen=True, kw_only=True)
class Preview:
    """A preview has the team's `figures` and the sortie's `spending`, both with the leg under the pointer.

    If that leg cannot be flown, they are without it, and the `obstacle` says why. The shapes are WKB in the scenario's
    CRS: the leg's `swath`, the `line` of the leg and the way home, and the `excess` over the budget or in a zone.
    `battery_left` is the share with which an aircraft lands.
    """

    figures: Figures
    spending: Spending
    battery_left: float | None = None
    obstacle: str = ""
    is_in_zone: bool = False
    swath: bytes = b""
    line: bytes = b""
    excess: bytes = b""


def preview_leg(
    setup: Setup, drawn: ScoredPlan | None, index: int, feature_id: int | None, end: Point | None
) -> Preview:
    """Return what would come of a leg to `end` for the resource at `index`, which goes on from a feature of `drawn`.

    Without such a feature, the leg starts at the launch point. Without an `end`, the preview is of the lines so far.
    """
    resource = setup.team[index]
    landscape, mission = setup.scenario.landscape, setup.mission
    if drawn is None:
        return Preview(figures=Figures(), spending=spending(None, Budget(resource, landscape), mission))
    before = drawn.flight_of(feature_id)
    if before is None:
        budget = Budget(resource, landscape, drawn.plan.zones)
    else:
        budget = budget_of(before, drawn.plan, mission, landscape)
    battery_left = None if before is None else before.battery_left
    so_far = Preview(figures=drawn.live.figures, spending=spending(before, budget, mission), battery_left=battery_left)
    leg = _leg(setup.launches[index] if before is None else before.xy[-1], end)
    if leg is None:
        return so_far

    line = shapely.linestrings(leg)
    try:
        whole = drawn.live.extended(leg, before, resource)
        excess = leg_over_budget(whole, before, budget, mission)
    except SearchError as error:
        return replace(so_far, obstacle=str(error), line=line.wkb)
    is_in_zone = not legs_in_zones([(leg, whole.resource)], setup.no_fly).is_empty
    return Preview(
        figures=drawn.live.with_flight(whole, before),
        spending=spending(whole, budget, mission),
        battery_left=whole.battery_left,
        is_in_zone=is_in_zone,
        swath=sensor_of(whole.resource).outline(line).wkb,
        line=shapely.MultiLineString([leg, *ways_home([whole])]).wkb,
        excess=(line if is_in_zone else shapely.LineString(excess)).wkb,
    )


def check_leg(setup: Setup, index: int, start: Point | None, end: Point | None) -> None:
    """Refuse an aircraft's leg over unknown ground, which could not be scored. None starts it at the launch point."""
    setup.check_flyable()
    resource = setup.team[index]
    if resource.is_aircraft and (leg := _leg(setup.launches[index] if start is None else start, end)) is not None:
        resource.fly(leg, setup.scenario.landscape)


def _leg(start: Floats | Point, end: Point | None) -> Floats | None:
    """Return the two vertices of a leg, or None if the pointer is nowhere, at its start or far off the map."""
    if end is None or not _SHORTEST_LEG_M < math.dist(start, end) < _LONGEST_LEG_M:
        return None
    return np.array([start, end])


def last_line_of(index: int, drones: Sequence[object], names: Sequence[str]) -> int | None:
    """Return which of a layer's lines is the last of the resource at `index`, or None if it has none.

    `drones` has each line's cell of the field `drone`. Unless those tell the team's resources, the lines go by order.
    """
    labels = [label_of(cell) for cell in drones]
    owners = [index_in_team(label, names) for label in labels]
    if all(labels) and any(owner is not None for owner in owners):
        return {owner: line for line, owner in enumerate(owners)}.get(index)
    return index if index < len(labels) else None


def plain_cells(cells: Cells) -> dict[str, Any]:
    """Return the cells with None for each that is empty."""
    return {name: None if pd.isna(value) else value for name, value in cells.items()}


def changed_cells(line: Cells, last_team: Sequence[Cells], team: Sequence[Cells]) -> dict[str, Any]:
    """Return the cells in which a line must change to follow its resource from the last team to the present one.

    Those are its empty cells, the wind, and the settings that have changed. Its other values stay, since a user may
    have typed them. A line whose resource is not in the team follows it only while all are alike.
    """
    last_names, names = ([each.get("drone", str(at + 1)) for at, each in enumerate(of)] for of in (last_team, team))
    label = label_of(line.get("drone"))
    before = index_in_team(label, last_names) if label else 0
    now = index_in_team(label, names) if label in names or before is None else before
    is_renamed = now is not None and now < len(names) and names[now] != label
    if now is None or now >= len(names) or (is_renamed and label in last_names and names[now] in last_names):
        if not _are_alike(team) or not _are_alike(last_team):
            return {}
        now, is_renamed = 0, False

    old = last_team[(now if before is None else before) % len(last_team)]
    new = team[now]
    wanted = {name: value for name, value in new.items() if line.get(name) is None}
    wanted |= {name: new.get(name) for name in {*old, *new} if new.get(name) != old.get(name)}
    if new.get("aircraft") != old.get("aircraft"):
        wanted |= {name: new.get(name) for name in _OF_THE_AIRCRAFT}
    wanted |= {name: new.get(name) for name in WIND}
    wanted["drone"] = names[now] if label and is_renamed else line.get("drone")
    return {name: value for name, value in wanted.items() if name in line and value != line[name]}


def _are_alike(team: Sequence[Cells]) -> bool:
    settings = [{name: cell for name, cell in each.items() if name not in ("drone", *LAUNCH)} for each in team]
    return all(each == settings[0] for each in settings)

"""A track from the ground records nothing of its team. These functions give it that team, each searcher once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import geopandas as gpd

from ...values.cameras import DOG
from ...values.feedback import Feedback
from ...values.lists import first_few
from ..plan import Plan
from ..resource import Flight, Resource
from .drone_names import owner_of_log
from .plan_fields import cells_of, label_of
from .recorded_sights import logged_rows

_OF_A_TEAM = ("sweep_width_m", "searchers", "speed_mps", "call_sign", "radio_channel")


def as_walked(
    layer: gpd.GeoDataFrame, team: Sequence[Resource], by_place: Mapping[int, str] | None = None
) -> gpd.GeoDataFrame:
    """Return a layer in which each track of a team on the ground records that team.

    A track is theirs if it or its file has their name or call sign, and else if `by_place` has their name for its row.
    What a track records already stays, and one that shows a flight is nobody's walk.
    """
    by_name = {each.name: each for each in team}
    call_signs = {each.name: each.call_sign for each in team}
    texts = {name: list(map(label_of, cells_of(layer, name))) for name in ("drone", "name", "source")}
    is_flown = [
        any(cells) for cells in zip(*(cells_of(layer, name) for name in ("aircraft", "pitch_deg")), strict=True)
    ]
    has_camera = cells_of(layer, "camera")
    found: dict[int, dict[str, Any]] = {}
    counts: Counter[str] = Counter()
    for row, is_log in enumerate(logged_rows(layer)):
        if not is_log or is_flown[row] or has_camera[row]:
            continue
        name = owner_of_log([texts["drone"][row], texts["name"][row]], texts["source"][row], call_signs)
        walkers = by_name.get(name or (by_place or {}).get(row, ""))
        if walkers is not None and walkers.is_on_foot:
            counts[walkers.name] += 1
            found[row] = {"drone": walkers.name, "sortie": counts[walkers.name], "camera": str(walkers.camera)}
            found[row] |= {key: value for key in _OF_A_TEAM if (value := getattr(walkers, key)) is not None}
    if not found:
        return layer
    drones = [name or str(row + 1) for row, name in enumerate(texts["drone"])]
    columns = {key: drones if key == "drone" else cells_of(layer, key) for cells in found.values() for key in cells}
    return layer.assign(
        **{key: [found.get(row, {}).get(key, old) for row, old in enumerate(cells)] for key, cells in columns.items()}
    )


def with_searchers_once(flights: Sequence[Flight], earlier: Sequence[Plan], feedback: Feedback) -> list[Flight]:
    """Return the flights, in which a track counts for one searcher if its team recorded another for most of its time.

    A track otherwise stands for the whole team, so a team whose members each carry a receiver would count many times.
    A dog's and its handler's share the dog's sweep width.
    """
    own = _tracks_in(flights)
    others = [*own, *(track for plan in earlier for track in _tracks_in(plan.flights))]
    beside_s = {track.row: sum(track.seconds_beside(each) for each in others if each is not track) for track in own}
    shared = [track for track in own if beside_s[track.row] > track.duration_s / 2]
    resources = {}
    for track in shared:
        if track.team.kind == DOG:
            count = 1 + round(beside_s[track.row] / track.duration_s)
            resources[track.row] = replace(track.team, sweep_width_m=track.team.searcher_width_m / count)
        elif (track.team.searchers or 1) > 1:
            resources[track.row] = replace(track.team, searchers=1)
    if names := dict.fromkeys(team.name for team in resources.values()):
        feedback.warn(
            f"Several tracks of {first_few(names)} were walked at the same time, so each counts for one searcher, or "
            "for its part of a dog's sweep width. If not all carried a receiver, give only one of the tracks."
        )
    return [replace(each, resource=resources[each.row]) if each.row in resources else each for each in flights]


class _Track(NamedTuple):
    """A team's track is the feature at `row`. It has the timestamps of its first fix and its last."""

    team: Resource
    row: int
    first_s: float
    last_s: float

    @property
    def duration_s(self) -> float:
        return self.last_s - self.first_s

    def seconds_beside(self, other: _Track) -> float:
        """Return for how long both were recorded, or 0 if the other is another team's."""
        both_s = min(self.last_s, other.last_s) - max(self.first_s, other.first_s)
        return max(both_s, 0.0) if other.team.name == self.team.name else 0.0


def _tracks_in(flights: Sequence[Flight]) -> list[_Track]:
    """Return the dated tracks of the teams on the ground, each with all of its parts."""
    tracks: dict[int, _Track] = {}
    for each in flights:
        if each.resource.is_on_foot and each.dating is not None:
            first_s, last_s = (each.dating.zero_s + at_s for at_s in (each.start_s, each.end_s))
            begun = tracks.get(each.row, _Track(each.resource, each.row, first_s, last_s))
            tracks[each.row] = begun._replace(last_s=last_s)
    return list(tracks.values())

"""A track from the ground records nothing of its team. These functions give it that team's name and sweep."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import geopandas as gpd

from ..resource import Resource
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

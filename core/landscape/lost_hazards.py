"""A file that cannot hold a plan's hazards notes in a few words what they were, so that export can ask for them."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence

import geopandas as gpd

from ..geo.projection import WGS84
from .hazards import MAPPED, Hazards

_LEFT_OUT = ("left", "out")
_OWN = "own-"
_MOST_WORDS = 24  # a shapefile's cell holds 254 letters


def note_for(cell: str) -> str:
    """Return the words for a cell of `Hazards.text`s: whether any are mapped, and a mark for each own one."""
    words = list(_LEFT_OUT)
    for text in cell.split():
        if (hazards := Hazards.of_text(text)) is None:
            words += [text] if text == MAPPED or text.startswith(_OWN) else []
        else:
            words += [MAPPED] if MAPPED in hazards.sources else []
            words += _marks(hazards.counted[hazards.counted["is_own"]])
    return " ".join(list(dict.fromkeys(words))[:_MOST_WORDS])


def still_lost(words: Sequence[str], at_hand: Hazards | None, tables: Iterable[gpd.GeoDataFrame]) -> str | None:
    """Return in words what is lacking of the hazards that a note stands for, or None if they are all at hand.

    `tables` hold further own hazards. Words that are no note, such as a text that was cut short, ask for mapped ones.
    """
    is_note = set(_LEFT_OUT) <= set(words)
    if (MAPPED in words or not is_note) and (at_hand is None or MAPPED not in at_hand.sources):
        return "those of OpenStreetMap"
    shapes = [*tables, *([] if at_hand is None else [at_hand.shapes])]
    lacking = {word for word in words if word.startswith(_OWN)}.difference(*map(_marks, shapes))
    return "some of your own" if lacking else None


def _marks(shapes: gpd.GeoDataFrame) -> list[str]:
    """Return a short word for each hazard, which follows from its place to about 100 m."""
    corners = shapes.geometry.to_crs(WGS84).bounds.to_numpy()
    places = (" ".join(f"{degrees:.3f}" for degrees in row) for row in corners)
    return [f"{_OWN}{zlib.crc32(place.encode()) % 2**16:04x}" for place in places]

"""Python arguments as core's values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import geopandas as gpd

from ..files.tables.hypotheses import place_sources, read_hypotheses, typed_clues
from ..files.vectors.vector import read_layer
from ..geo.positions import parse_position
from ..landscape.own_layers import NamedLayer
from ..probability.hypothesis import Hypothesis
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.parameters.case import CLUE_CONFIDENCE
from ..values.position import Position, is_pair, text_or_position
from ..values.vocabulary import TAG_TABLES
from ..workflows.building import Sources

File: TypeAlias = str | PathLike[str]
Place: TypeAlias = str | Position | tuple[float, float]
Layer: TypeAlias = gpd.GeoDataFrame | File
Layers: TypeAlias = Layer | Sequence[Layer] | Mapping[str, Layer]
Guesses: TypeAlias = Hypothesis | Layer | Sequence[Hypothesis | Layer]


def path_of(file: File | None) -> Path | None:
    return None if file is None else Path(file).expanduser()


def position_of(place: Place, parameter: str, feedback: Feedback) -> Position:
    with blaming(parameter):
        given = text_or_position(place)
        return parse_position(given, feedback) if isinstance(given, str) else given


def sources_of(osm: File | None, use_osm: bool, tags: File, layers: Layers | None) -> Sources:
    return Sources(
        osm_file=path_of(osm),
        use_osm=use_osm,
        tags=str(tags) if tags in TAG_TABLES else Path(tags).expanduser(),
        layers=_named_layers(layers),
    )


def hypotheses_of(
    hypotheses: Guesses | None,
    clues: Guesses | None,
    clue: Place | Sequence[Place] | None,
    confidence: float | None,
    feedback: Feedback,
) -> list[Hypothesis]:
    """All hypotheses and clues, in whichever way each is given."""
    CLUE_CONFIDENCE.check(confidence)
    found = []
    for parameter, given in (("hypotheses", hypotheses), ("clues", clues)):
        for each in _items(given):
            with blaming(parameter):
                found += _read(each, parameter == "clues", confidence if parameter == "clues" else None, feedback)
    positions = [position_of(each, "clue", feedback) for each in _items([clue] if is_pair(clue) else clue)]
    return found + typed_clues(positions, [] if confidence is None else [confidence], feedback)


def _read(given: Any, are_clues: bool, confidence: float | None, feedback: Feedback) -> list[Hypothesis]:
    if isinstance(given, Hypothesis):
        if are_clues and not given.is_clue:
            raise InputError("This hypothesis is no clue. Make it with is_clue=True, or give it under hypotheses.")
        return [given]
    if isinstance(given, gpd.GeoDataFrame):
        sources: list[Path | gpd.GeoDataFrame] = [given]
    elif isinstance(given, str | PathLike):
        sources = place_sources(Path(given).expanduser())
    else:
        raise InputError(f"{given!r} is not a Hypothesis, a GeoDataFrame or a file. Give a bare position as clue.")
    return [
        each
        for source in sources
        for each in read_hypotheses(source, feedback, are_clues=are_clues, confidence=confidence)
    ]


def _items(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


def _named_layers(layers: Layers | None) -> list[NamedLayer]:
    """A mapping's keys are the names, which class a layer that has no field “class”."""
    if isinstance(layers, Mapping):
        named = list(layers.items())
    else:
        named = [(_name_of(layer, number), layer) for number, layer in enumerate(_items(layers), start=1)]
    with blaming("layers"):
        return [(name, _frame(layer)) for name, layer in named]


def _name_of(layer: Layer, number: int) -> str:
    return Path(layer).stem if isinstance(layer, str | PathLike) else str(number)


def _frame(layer: Layer) -> gpd.GeoDataFrame:
    if isinstance(layer, str | PathLike):
        return read_layer(Path(layer).expanduser(), "")
    if not isinstance(layer, gpd.GeoDataFrame):
        raise InputError(f"A layer is a GeoDataFrame or a file, not a {type(layer).__name__}.")
    return layer

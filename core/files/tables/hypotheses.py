"""Clues and hypotheses are read from a layer, from a table of positions, or from typed text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

import geopandas as gpd
import pandas as pd
import shapely

from ...geo.positions import UNIT_M, length_m, parse_ping
from ...geo.projection import WGS84, reproject_outlines
from ...probability.hypothesis import Hypothesis
from ...values.errors import InputError, blaming
from ...values.feedback import Feedback
from ...values.limits import MAX_HYPOTHESES
from ...values.position import Position
from ..vectors.polygon_files import check_read_whole
from ..vectors.vector import read_layers
from .lines import Line
from .places import PLACE_KEYS, TABLE_SUFFIXES, place_in, read_places
from .tables import Row, Table, key_of, keys_in_percent

_RADIUS_NAMES = ("radius", "accuracy", "uncertainty", "uncertaint", "unc", "horizontal_accuracy", "hacc", "rd")
_RADIUS_UNITS = {"": "m", "_meters": "m", "_metres": "m", "_feet": "ft", "_miles": "mi"} | {
    f"_{unit}": unit for unit in UNIT_M
}
_RADIUS_KEYS = {name + suffix: unit for name in _RADIUS_NAMES for suffix, unit in _RADIUS_UNITS.items()}
_KEYS = {
    "radius_m": tuple(_RADIUS_KEYS),
    "weight": ("weight", "confidence", "probability", "probabilit"),  # a shapefile keeps ten letters
    "percent": ("percent", "weight_percent", "confidence_percent"),
    "name": ("name", "title"),
    "subject": ("subject",),
    "direction_deg": ("direction_deg", "direction", "direction_degrees"),
    "direction_confidence": ("direction_confidence",),
    **PLACE_KEYS,
}
_NEAR_MISSES = {
    "weight": r"weight|conf(?!irm)|prob(?!lem)|chance|likel|percent|^poa$",
    "direction_deg": r"^dir$|direction|bearing|heading|azimuth",
    "subject": r"subject|category",
    "radius_m": r"radius|accura|uncert",
}
"""A key that matches one of these patterns may be meant as that field."""


def place_sources(path: Path, layer: str | None = None) -> list[Path | gpd.GeoDataFrame]:
    """Return what `read_hypotheses` takes of a file: itself if it is a table, and else the named layer or all."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        return [path]
    frames = read_layers(path, "", layer)
    check_read_whole(path)
    if not frames:
        raise InputError(f"“{path}” is empty. Add a point or a polygon, or leave it out.")
    return list(frames.values())


def read_hypotheses(
    source: Path | gpd.GeoDataFrame, feedback: Feedback, *, are_clues: bool = False, confidence: float | None = None
) -> list[Hypothesis]:
    """Return a hypothesis for each row of a table or feature of a layer. `confidence` is for clues that state none."""
    with blaming("clues" if are_clues else "hypotheses"):
        if isinstance(source, Path):
            table = read_places(source, feedback, MAX_HYPOTHESES)
            _check_count(len(table), f"“{source.name}”")
            places = [place_in(row, feedback) for row in table.rows]
        else:
            _check_count(len(source), "The layer")
            table = _as_table(source)
            places = [(shape, None) for shape in reproject_outlines(source, WGS84).geometry]
        _warn_of_near_misses(table, feedback)
        found = []
        for row, (place, radius_m) in zip(table.rows, places, strict=True):
            try:
                found.append(_hypothesis(row, place, radius_m, are_clues, confidence))
            except InputError as error:
                raise _placed(error, row, is_layer=not isinstance(source, Path)) from None
        if not are_clues and not any(each.weight for each in found):
            raise InputError("Every weight is 0, so no hypothesis would count. Give each its chance, such as 0.3.")
    return found


def typed_clues(
    positions: Sequence[str | Position], confidences: Sequence[float], feedback: Feedback
) -> list[Hypothesis]:
    """Return a clue at each position. There may be no confidence, one for all, or one for each."""
    if len(confidences) > 1 and len(confidences) != len(positions):
        raise InputError(
            f"There are {len(confidences)} confidences for {len(positions)} clues. Give one for all, or one for each.",
            "clue_confidence",
        )
    clues = []
    for at, given in enumerate(positions):
        with blaming("clue"):
            position, radius_m = parse_ping(given, feedback) if isinstance(given, str) else (given, None)
        confidence = confidences[at % len(confidences)] if confidences else None
        clues.append(Hypothesis(position, confidence, is_clue=True, radius_m=radius_m))
    return clues


def _check_count(count: int, what: str) -> None:
    if not count:
        raise InputError(f"{what} is empty. Add a point or a polygon, or leave it out.")
    if count > MAX_HYPOTHESES:
        raise InputError(f"{what} holds {count:,} places, and the limit is {MAX_HYPOTHESES}. Give only those you mean.")


def _warn_of_near_misses(table: Table, feedback: Feedback) -> None:
    """Warn of each filled field that is not read, although its name resembles one that is."""
    read = {key for keys in _KEYS.values() for key in keys}
    for key in table.keys:
        meant = next((field for field, pattern in _NEAR_MISSES.items() if re.search(pattern, key)), None)
        if meant and key not in read and any(table.column(key)):
            feedback.warn(f"The field “{key}” is not read. If it is to count, call it “{meant}”.")


def _as_table(layer: gpd.GeoDataFrame) -> Table:
    """Return a layer's fields as text, so that they are read like a table's."""
    values = layer.drop(columns=layer.geometry.name)
    keys = [key_of(str(name)) for name in values]
    if "directio_1" in keys:
        raise InputError("A shapefile has cut the names of the two fields for the direction short. Use a GeoPackage.")
    rows = values.to_numpy(dtype=object)
    lines = [Line(at, ["" if pd.isna(cell) else str(cell).strip() for cell in row]) for at, row in enumerate(rows, 1)]
    return Table("", keys, lines, in_percent=keys_in_percent(map(str, values)))


def _key(row: Row, field: str) -> str:
    """Return the key of the filled cell that gives this field, or an empty text."""
    return next((key for key in _KEYS[field] if row[key]), "")


def _hypothesis(
    row: Row, place: Position | shapely.Geometry | None, radius_m: float | None, is_clue: bool, confidence: float | None
) -> Hypothesis:
    """Return the hypothesis or the clue of one row."""
    if place is None:
        raise InputError("It has no place that can be read. Give it one, or delete it.")
    weight = _chance(row, _key(row, "weight"))
    if weight is None and (key := _key(row, "percent")):
        weight = row.number(key) / 100
    direction_confidence = _chance(row, _key(row, "direction_confidence"))
    return Hypothesis(
        place,
        confidence if weight is None else weight,
        subject=row["subject"].casefold() or None,
        direction_deg=row.number(key) if (key := _key(row, "direction_deg")) else None,
        direction_confidence=1.0 if direction_confidence is None else direction_confidence,
        name=row[_key(row, "name") or "name"],
        is_clue=is_clue or row["kind"] == "clue",
        radius_m=_radius_m(row, key) if (key := _key(row, "radius_m")) else radius_m,
    )


def _radius_m(row: Row, key: str) -> float:
    """Return the radius in a cell, which has the unit of its heading unless it names one."""
    unit = _RADIUS_KEYS[key]
    if row[key][-1].isalpha() or row[key].startswith("±"):
        return length_m(row[key], unit)
    return row.number(key, may_be_thousands=bool(row.table.name) and unit in ("m", "ft")) * UNIT_M[unit]


def _chance(row: Row, key: str) -> float | None:
    """Return the chance in a cell: “0.3”, “30%”, or “30” under a heading with a per cent sign."""
    if not key:
        return None
    is_percent = row[key].endswith("%") or key in row.table.in_percent
    return row.number(key) / 100 if is_percent else row.number(key)


def _placed(error: InputError, row: Row, is_layer: bool) -> InputError:
    """Return the error with the line or the feature that it is about."""
    problem = str(error).removeprefix(str(row.error("")))
    return InputError(f"Feature {row.line}: {problem}") if is_layer else row.error(problem)

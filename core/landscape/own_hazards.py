"""The user's own layers add hazards, and change or open those that are known."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..geo.arrays import simple_parts
from ..geo.projection import reproject
from ..values.errors import InputError
from ..values.limits import MAX_HAZARDS
from .elevation_checks import HIGHEST_M, M_PER_FOOT
from .features import field_named
from .hazards import LANDING_PLACES, PEAK, Hazards, hazard_table
from .mapped_hazards import (
    TALLEST_M,
    WIRE,
    HazardKind,
    as_circles,
    as_landing_places,
    hazard_kinds,
    length_m,
    usual_radius_m,
)

_FIELDS = {
    "kind": ("kind", "type"),
    "name": ("name",),
    "height_m": ("height_m", "height"),
    "height_ft": ("height_ft",),
    "top_m": ("top_m", "ele"),
    "radius_m": ("radius_m", "radius"),
    "is_open": ("is_open", "open"),
    "is_assumed": ("is_assumed",),
}
_YES = ("true", "t", "yes", "y", "1", "1.0", "open")
_NO = ("false", "f", "no", "n", "0", "0.0", "closed", "")
_MAY_BE_A_HEIGHT = re.compile(r"height|hgt|agl|^top|^alt|h(ö|oe)he|hauteur|alçada", re.IGNORECASE)
_WIDEST_M = 20_000.0
_MAY_BE_THOUSANDS = {
    "top_m": re.compile(r"[1-8]\.\d{1,3}(?: ?m)?"),  # QGIS reads 1.900 as the number 1.9
    "radius_m": re.compile(r"[1-9]\d?\.\d\d0(?: ?m)?"),
    "height_ft": re.compile(r"[1-3]\.\d{3}"),
}


def own_hazards(name: str, layer: gpd.GeoDataFrame, crs: str) -> gpd.GeoDataFrame:
    """Return the features of the layer of this name as the `shapes` of hazards in the metric `crs`.

    A line is a wire. A polygon that is no landing place stands as the smallest circle around it.
    """
    try:
        if len(layer) > MAX_HAZARDS:
            raise InputError(f"It has {len(layer):,} hazards, and the limit is {MAX_HAZARDS:,}. Give the region's.")
        geometries, rows = simple_parts(reproject(layer, crs).geometry.to_numpy())
        if len(blank := np.setdiff1d(np.arange(len(layer)), rows)):
            raise InputError(f"Feature {blank[0] + 1} has no shape that can be read. Draw it, or delete it.")
        cells = {key: _cells(layer, names) for key, names in _FIELDS.items()}
        records = [
            _record({key: column[row] for key, column in cells.items()}, dimension, row + 1)
            for row, dimension in zip(rows.tolist(), shapely.get_dimensions(geometries).tolist(), strict=True)
        ]
        _check_unread_heights(layer, [row for row, each in zip(rows, records, strict=True) if each["is_assumed"]])
    except InputError as error:
        raise InputError(f"“{name}”: {error}", error.parameter) from None
    table = pd.DataFrame(records, columns=["kind", "name", "height_m", "top_m", "radius_m", "is_open", "is_assumed"])
    geometries = geometries.copy()
    is_landing = table["kind"].isin(LANDING_PLACES).to_numpy()
    geometries[is_landing] = as_landing_places(geometries[is_landing])
    dimensions = shapely.get_dimensions(geometries)
    is_wide = ~is_landing & ((dimensions == 2) | ((dimensions == 1) & (table["kind"] == PEAK).to_numpy()))
    radii_m = table["radius_m"].to_numpy(dtype=float, copy=True)
    geometries[is_wide], widths_m = as_circles(geometries[is_wide])
    radii_m[is_wide] += widths_m
    return hazard_table({**table, "radius_m": radii_m, "is_own": True}, geometries, crs)


def _check_unread_heights(layer: gpd.GeoDataFrame, assumed_rows: Sequence[int]) -> None:
    """Refuse to assume the height of a feature that seems to state one in a field that is not read as that."""
    read = {field_named(layer, name) for name in (*_FIELDS["height_m"], *_FIELDS["height_ft"])}
    for field in layer.columns.difference(list(filter(None, read))):
        if _MAY_BE_A_HEIGHT.search(str(field)):
            cells = _cells(layer, [str(field)])
            if stated := [row for row in assumed_rows if length_m(cells[row]) > 0]:
                raise InputError(
                    f"Feature {stated[0] + 1} has “{cells[stated[0]]}” in the field “{field}”, which is not read. Give "
                    "its height above the ground in a field “height”, or in “height_ft”."
                )


def with_own(known: Hazards, tables: Sequence[gpd.GeoDataFrame]) -> Hazards:
    """Return the known hazards with the tables of `own_hazards`, which take the place of those with the same shape.

    An open landing place that has no such twin opens the nearest one of its kind that it lies in, also an own one.
    """
    own = pd.concat(tables, ignore_index=True)
    is_opening = own["is_open"] & own["kind"].isin(LANDING_PLACES)
    known = known.joined(Hazards(own[~is_opening].reset_index(drop=True), shapely.Polygon()))
    own = own[is_opening].reset_index(drop=True)
    twins, _ = known.twins_of(own)
    for row in own.index.difference(twins):
        around = known.near(own.geometry[row])
        around = around[around["kind"] == own["kind"][row]]
        if len(around):
            nearest = around.loc[around.distance(own.geometry[row]).idxmin()]
            for column in ("name", "radius_m", "geometry"):
                own.loc[row, column] = nearest[column]
    return known.joined(Hazards(own, shapely.Polygon()))


def _cells(layer: gpd.GeoDataFrame, names: Sequence[str]) -> list[str]:
    """Return for each feature the text of the first of these fields that it has a value in."""
    texts = [""] * len(layer)
    for field in filter(None, (field_named(layer, name) for name in names)):
        cells = ["" if pd.isna(cell) is True else str(cell).strip() for cell in layer[field].tolist()]
        texts = [text or cell for text, cell in zip(texts, cells, strict=True)]
    return texts


def _record(cells: dict[str, str], dimension: int, number: int) -> dict[str, Any]:
    """Return the columns of a hazard from the cells of the feature with this number."""
    known = _kinds_by_word().get(_words(cells["kind"]))
    kind = known.name if known else cells["kind"] or (WIRE if dimension == 1 else "obstacle")
    height_m = _length_m(cells, "height_m", TALLEST_M, number)
    if math.isnan(height_m) and cells["height_ft"]:
        height_m = _length_m(cells, "height_ft", TALLEST_M, number)
    top_m = _length_m(cells, "top_m", HIGHEST_M, number) if kind == PEAK else math.nan
    radius_m = _length_m(cells, "radius_m", _WIDEST_M, number)
    assumed_m = known.height_m if known else math.nan
    is_assumed = math.isnan(height_m) or (height_m == assumed_m and cells["is_assumed"].lower() in _YES)

    if cells["is_open"].lower() not in (*_YES, *_NO):
        raise InputError(f"Feature {number} has “{cells['is_open']}” as open. Give yes or no.")
    if kind == PEAK and math.isnan(top_m):
        raise InputError(f"Feature {number} is a peak without a field “top_m”. Give its height above sea level there.")
    if kind in (PEAK, *LANDING_PLACES):
        height_m, is_assumed = math.nan, False
    elif math.isnan(height_m) and math.isnan(assumed_m):
        usual = ", ".join(dict.fromkeys(each.name for each in hazard_kinds() if each.name != PEAK))
        raise InputError(
            f"Feature {number} has no height. Give it in metres above the ground, in a field “height”; or in a field "
            f"“kind”, one of: {usual}. What is closed at all heights is a no-fly zone."
        )
    if math.isnan(radius_m):
        radius_m = usual_radius_m(known, dimension) if known else 0.0
    return {
        "kind": kind,
        "name": cells["name"],
        "height_m": assumed_m if is_assumed else height_m,
        "top_m": top_m,
        "radius_m": radius_m,
        "is_open": cells["is_open"].lower() in _YES,
        "is_assumed": is_assumed,
    }


def _length_m(cells: dict[str, str], key: str, most_m: float, number: int) -> float:
    """Return a cell's length, or NaN if it is empty. One that makes no sense is refused."""
    if not (text := cells[key]):
        return math.nan
    if key in _MAY_BE_THOUSANDS and _MAY_BE_THOUSANDS[key].fullmatch(text):
        raise InputError(
            f"Feature {number} has “{text}” in “{key}”, whose point could part thousands. Write a whole number."
        )
    value_m = length_m(text)
    if key == "height_ft" and not re.search(r"[^\d.,\s]", text):
        value_m = round(value_m * M_PER_FOOT, 2)
    if not (0 < value_m <= most_m or (value_m == 0 and key == "radius_m")):
        what = {"top_m": "height above sea level", "radius_m": "radius"}.get(key, "height above the ground")
        raise InputError(
            f"Feature {number} has “{text}” as its {what}. Give a length above 0 and up to {most_m:,.0f} m, such as "
            "25, 25 m or 80 ft."
        )
    return value_m


def _words(text: str) -> str:
    """Return a kind without its letter case and whatever parts its words."""
    return re.sub(r"[\s_-]+", "", text.casefold())


@cache
def _kinds_by_word() -> dict[str, HazardKind]:
    """Return the kinds by their names, and by those values of their tags that can mean nothing else."""
    by_word: dict[str, HazardKind] = {}
    for kind in hazard_kinds():
        by_word.setdefault(_words(kind.name), kind)
    for kind in hazard_kinds():
        for value in kind.rules[0].values - {"yes", "line", "cable", "hill"}:
            by_word.setdefault(_words(value), kind)
    return by_word

"""Results are set beside the fields of a user's layer, so that a clash of names loses neither.

Names clash in any letter case, as they do in a GeoPackage.
"""

from __future__ import annotations

from collections.abc import Iterable

import geopandas as gpd
import pandas as pd

from ..flight.layers.plan_fields import label_of


def with_room_for(names: Iterable[str], table: pd.DataFrame) -> pd.DataFrame:
    """Return a table in which each field that has one of these names has “input_” before it."""
    reserved = list(names)
    renamed: dict[str, str] = {}
    for column in table.columns:
        if str(column).casefold() in reserved:
            renamed[column] = _free_name(column, [*reserved, *table.columns, *renamed.values()], "input_")
    return table.rename(columns=renamed) if renamed else table


def with_scores(layer: gpd.GeoDataFrame, scores: pd.DataFrame) -> gpd.GeoDataFrame:
    """Return a layer with more columns. Its own fields keep their names, because they may record a plan.

    A column whose name is taken has “score_” before it, or is left out if the layer's field says the same.
    """
    added = {}
    for name, values in scores.items():
        if name not in layer or list(map(label_of, layer[name])) != list(map(label_of, values)):
            added[_free_name(str(name), layer.columns, "score_")] = values
    return layer.assign(**added)


def _free_name(name: str, taken: Iterable[object], prefix: str) -> str:
    """Return the name, with the prefix before it as often as it takes to differ from those that are taken."""
    folded = {str(each).casefold() for each in taken}
    while name.casefold() in folded:
        name = prefix + name
    return name

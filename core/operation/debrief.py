"""The imports of one period are joined into one layer."""

from __future__ import annotations

from collections.abc import Sequence

import geopandas as gpd
import pandas as pd

from ..flight.layers.plan_fields import label_of


def together(layers: Sequence[gpd.GeoDataFrame]) -> gpd.GeoDataFrame:
    """Return several imports as one layer. Each one's times count from its own start, so its drones are renamed."""
    if len(layers) == 1:
        return layers[0]
    renamed = [
        layer.assign(drone=[f"{label_of(name)} ({number})" for name in layer["drone"]])
        for number, layer in enumerate(layers, start=1)
    ]
    return pd.concat(renamed, ignore_index=True)

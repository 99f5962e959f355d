"""The mission of those drones of a team that a path layer has lines for."""

from __future__ import annotations

import geopandas as gpd

from ...values.feedback import SILENT
from ..team import Team
from .recorded_drones import drone_names


def mission_of_layer(mission: Team, layer: gpd.GeoDataFrame) -> Team:
    """With the settings of the layer's drones, in the layer's order. A team of like drones stays as it is.

    A drone that is called by a number is the team's drone of that number, and any other goes by its place.
    """
    if len(mission.distinct_indices) == 1 or layer.empty:
        return mission
    names = dict.fromkeys(drone_names(layer, None, SILENT))
    return mission.part([int(name) - 1 if name.isdecimal() else index for index, name in enumerate(names)])

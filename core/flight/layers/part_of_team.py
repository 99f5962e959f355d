"""The mission of those drones of a team that a path layer has lines for."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

import geopandas as gpd

from ...values.feedback import SILENT
from ..team import Team
from .recorded_drones import drone_names


def mission_of_layer(mission: Team, layer: gpd.GeoDataFrame) -> Team:
    """With the settings of the layer's drones, in the layer's order. A team of like drones stays as it is.

    A drone that is called by a number is the team's drone of that number, and any other goes by its place.
    """
    values = {each.name: getattr(mission, each.name) for each in fields(mission) if each.name != "launch"}
    own = [name for name, value in values.items() if isinstance(value, tuple)]
    if not own or layer.empty:
        return mission
    names = dict.fromkeys(drone_names(layer, None, SILENT))
    places = [int(name) - 1 if name.isdecimal() else place for place, name in enumerate(names)]
    launches = [mission.launches[place % len(mission.launches)] for place in places] if mission.launches else None
    settings: dict[str, Any] = {name: tuple(mission.value_for(name, place) for place in places) for name in own}
    return replace(mission, drones=len(places), launch=launches, **settings)

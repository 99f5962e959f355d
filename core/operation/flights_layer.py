"""All flights of an operation as one layer, and the way back."""

from __future__ import annotations

import math

import geopandas as gpd
import pandas as pd

from ..flight.layers.plan_from_layer import plan_from_layer
from ..flight.layers.plan_to_layer import drone_layer
from ..flight.mission import Mission
from ..flight.plan import Plan
from ..landscape.landscape import Landscape
from ..sensing.pinhole import Frame
from ..sensing.sweeps import sensor_of
from ..values.feedback import SILENT
from .operation import Operation

REQUIRED_FIELDS = {"search", "pod", "radius_m"}


def flights_layer(operation: Operation) -> gpd.GeoDataFrame:
    """Each period's plan, with the number of its `search`, each drone's half swath `radius_m`, and any fixed `pod`."""
    layers = []
    for number, plan in enumerate(operation.periods, start=len(operation.first.origin.searches) + 1):
        layer = drone_layer(plan)
        first_flights = zip(layer["drone"], layer["sortie"], strict=True)
        sensors = [sensor_of(plan.by_drone[name][sortie - 1].resource) for name, sortie in first_flights]
        layer.insert(0, "search", number)
        pods = [each.given_pod or math.nan if isinstance(each, Frame) else each.pod for each in sensors]
        layers.append(layer.assign(pod=pods, radius_m=[each.swath_m / 2 for each in sensors]))
    return pd.concat(layers, ignore_index=True)


def periods_of(layer: gpd.GeoDataFrame, landscape: Landscape) -> tuple[Plan, ...]:
    """A layer that records only `radius_m` of a sensor gets a camera that sees as far aside as it is high."""
    if "altitude_m" not in layer:
        layer = layer.assign(altitude_m=layer["radius_m"], fov_deg=90.0)
    return tuple(plan_from_layer(rows, landscape, Mission(), SILENT) for _, rows in layer.groupby("search"))

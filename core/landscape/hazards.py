"""Hazards are what stands or hangs in a drone's way, and the places where other aircraft land."""

from __future__ import annotations

from dataclasses import dataclass, field

import geopandas as gpd

PEAK = "peak"
SUPPORT = "support"
LANDING_PLACES = ("helipad", "aerodrome")


@dataclass(frozen=True, eq=False)
class Hazards:
    """Hazards are `shapes` in the landscape's coordinate system, one part to a row.

    Each has a `kind` in plain words, such as "power line", a `name` that may be empty, and a `radius_m` by which it
    reaches beyond its shape. A point stands `height_m` above the ground, but a peak reaches `top_m` above the sea. A
    line is a wire with a support of `height_m` at each vertex, unless a point of the kind "support" stands there with
    a height of its own. Only landing places may be polygons. They are closed at all heights. A hazard that `is_open`
    counts for nothing.
    """

    shapes: gpd.GeoDataFrame = field(repr=False)

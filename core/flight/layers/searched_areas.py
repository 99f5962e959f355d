"""A path layer carries an assignment that counts as an area by its outline, with the `kind` "searched area"."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeVar

import geopandas as gpd
import numpy as np
import shapely

from ...geo.arrays import simple_parts
from ...geo.shapes import repair, with_geometry
from ...values.errors import InputError
from ..plan import Plan
from ..recorded import SearchedArea
from ..resource import Flight
from .plan_fields import cells_of, numbers_of

_Paths = TypeVar("_Paths", Plan, gpd.GeoDataFrame)

SEARCHED_AREA = "searched area"
_NUMBERS = ("area_pod", "assignment", "is_reported", "search_min")


def area_cells(flight: Flight) -> dict[str, Any]:
    """Return the cells and the geometry of a flight that has an area. Another flight has none."""
    if (area := flight.area) is None:
        return {}
    numbers = (area.pod, area.number, int(area.is_reported), flight.route_s / 60)
    rings = shapely.get_rings(simple_parts(np.array([area.ground]))[0])
    outline = shapely.MultiLineString([ring.coords for ring in rings] or [flight.xy])
    return {"kind": SEARCHED_AREA, **dict(zip(_NUMBERS, numbers, strict=True)), "geometry": outline}


def split_areas(layer: gpd.GeoDataFrame) -> tuple[gpd.GeoDataFrame, dict[int, tuple[SearchedArea, float]]]:
    """Return a layer in which each outline is a line that goes nowhere, and by row its area and its seconds."""
    rows = [row for row, kind in enumerate(cells_of(layer, "kind")) if kind == SEARCHED_AREA]
    if not rows:
        return layer, {}
    shapes = layer.geometry.to_numpy().copy()
    numbers = np.column_stack([numbers_of(layer, name) for name in _NUMBERS])
    areas = {}
    for row in rows:
        pod, number, is_reported, minutes = numbers[row].tolist()
        first = shapely.get_coordinates(shapes[row])[:1]
        if not (0 <= pod < 1 + 1e-9 and 1 <= number < np.inf and 0 <= minutes < np.inf and len(first)):
            raise InputError(f"Feature {row + 1} is a searched area that was edited. Give the assignments instead.")
        ground = shapely.Polygon()
        for ring in shapely.get_parts(shapes[row]):
            if len(ring.coords) > 3:
                ground = ground.symmetric_difference(repair(shapely.Polygon(ring.coords)).buffer(0))
        area = SearchedArea(ground=ground, pod=min(pod, 1.0), number=int(number), is_reported=is_reported == 1)
        areas[row] = area, 60 * minutes
        shapes[row] = shapely.linestrings(first[[0, 0]])
    return with_geometry(layer, shapes), areas


def without_areas(paths: _Paths) -> _Paths:
    """Return a plan or a layer with only its routes."""
    if isinstance(paths, Plan):
        routes = tuple(each for each in paths.flights if each.area is None)
        return paths if len(routes) == len(paths.flights) else replace(paths, flights=routes)
    is_route = [kind != SEARCHED_AREA for kind in cells_of(paths, "kind")]
    return paths if all(is_route) else paths[is_route]


def over_area(flight: Flight, area: SearchedArea, seconds: float) -> Flight:
    """Return a flight that goes nowhere as one that searches an area for so long."""
    return replace(flight, area=area, time_s=flight.time_s[0] + np.array([0, seconds]))

"""These jobs join a window's own layers to its map's hazards, and word the hazards for its pages and sheets."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely

from ..files.osm.source import is_osm_file
from ..files.vectors.hazard_files import read_hazard_layers
from ..flight.resource import Flight
from ..geo.projection import to_xy
from ..landscape.hazards import LANDING_PLACES, SUPPORT, Hazards
from ..landscape.obstacles import ACROSS_M
from ..probability.scenario import Scenario
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.position import Position
from .hazards import with_given_hazards
from .layers import LayerFile, hazards_in
from .live_setup import split_by_dimension

OwnLayer = tuple[str, gpd.GeoDataFrame, LayerFile | None]
"""An own layer has its name, its features and any file behind it."""


def with_own_layers(scenario: Scenario, layers: Sequence[OwnLayer], are_drawn: bool, feedback: Feedback) -> Scenario:
    """Return the scenario with the hazards of the user's layers beside its own. An empty layer says nothing.

    A few that `are_drawn` in the window do not tell all hazards, so a map that knows none still does not.
    """
    given = [hazards_in(name, frame, file) for name, frame, file in layers if len(frame)]
    joined = with_given_hazards(scenario, given, feedback)
    if are_drawn and not are_known(scenario) and joined.landscape.hazards is not None:
        return joined.with_hazards(joined.landscape.hazards.own())
    return joined


def is_map_data(file: Path) -> bool:
    """Return whether a file of hazards is OpenStreetMap's, and so joins the map and becomes no layer."""
    return is_osm_file(file)


def layers_of_file(file: Path) -> list[tuple[gpd.GeoDataFrame, int]]:
    """Return a file's hazards as layers of points, lines or polygons, each with the dimension of its shapes."""
    return [layer for _, frame in read_hazard_layers(file, None) for layer in split_by_dimension(frame)]


def are_known(scenario: Scenario, flights: Sequence[Flight] = ()) -> bool:
    """Return whether a map's hazards are known anywhere, and on all that these flights and their ways home pass."""
    hazards = scenario.landscape.hazards
    if hazards is None or not hazards.is_known_anywhere:
        return False
    area = hazards.known_area
    return area is None or all(area.covers(each.line.convex_hull) for each in flights if not each.resource.is_on_foot)


def landing_place_at(scenario: Scenario, position: Position) -> str:
    """Return the kind of the nearest landing place that closes the ground at a position, and refuse other ground."""
    point = shapely.Point(to_xy(position, scenario.crs))
    if (hazards := scenario.landscape.hazards) is not None:
        near = hazards.near(point)
        if len(near := near[near["kind"].isin(LANDING_PLACES)]):
            return str(near["kind"][near.distance(point).idxmin()])
    raise InputError("No helipad or aerodrome is there. Click within the dashed line around one.")


def passed_over(hazards: Hazards | None, flights: Sequence[Flight]) -> list[str]:
    """Return a few words on each hazard that the flights come near enough to have to clear. Those alike count as one.

    A wire stands for its supports.
    """
    if hazards is None:
        return []
    near = _beside(hazards, flights)
    near = near[~near["is_open"]]
    wires = near.geometry[shapely.get_dimensions(near.geometry.to_numpy()) == 1].union_all()
    near = near[(near["kind"] != SUPPORT) | ~near.dwithin(wires, 1)]
    texts = []
    for name, alike in near.groupby(np.array(_names_of(near), dtype=object), sort=False):
        if alike["top_m"].notna().any():
            texts.append(f"{name}, {alike['top_m'].max():,.0f} m above sea level")
        elif alike["height_m"].notna().any():
            highest = alike.loc[alike["height_m"].idxmax()]
            texts.append(f"{name}, {highest['height_m']:,.0f} m{' (assumed)' if highest['is_assumed'] else ''}")
        else:
            texts.append(str(name))
    return texts


def opened_beside(hazards: Hazards | None, flights: Sequence[Flight]) -> list[str]:
    """Return the names of the hazards that the user has opened, and that the flights would else have to avoid."""
    if hazards is None:
        return []
    near = _beside(hazards, flights)
    return list(dict.fromkeys(_names_of(near[near["is_open"]])))


def _beside(hazards: Hazards, flights: Sequence[Flight]) -> gpd.GeoDataFrame:
    """Return the hazards within reach of the flights. A landing place has no clearance beyond its radius."""
    routes = shapely.MultiLineString([each.xy for each in flights if not each.resource.is_on_foot])
    shapes = hazards.shapes
    reaches_m = shapes["radius_m"] + ACROSS_M * ~shapes["kind"].isin(LANDING_PLACES)
    return shapes[shapes.distance(routes) <= reaches_m]


def _names_of(shapes: gpd.GeoDataFrame) -> list[str]:
    """Return each hazard's kind, with any name."""
    return [f"{kind} “{name}”" if name else kind for kind, name in zip(shapes["kind"], shapes["name"], strict=True)]

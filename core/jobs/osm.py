"""OpenStreetMap data from a file, from frames or from a server becomes the classed shapes of a search area."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
import shapely.affinity

from ..files.osm.elements import covered_areas, elements_of_frames, extents_of, read_elements
from ..files.osm.overpass import enclosing_query, features_query, open_reply
from ..files.osm.source import OsmSource, open_osm
from ..geo.arrays import Floats, Geometries
from ..geo.projection import WGS84, reproject_geometry, swap_advice
from ..landscape.sea import sea_polygons
from ..landscape.spot_heights import spot_heights
from ..landscape.tags import TagTable, classify, coastline_of, with_cut_relations
from ..probability.origin import Origin
from ..probability.settings import MapSettings
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.product import OSM_CREDIT
from ..values.server import Server, Transport
from ..values.vocabulary import SEA

_FULLY_COVERED = 0.995


def shapes_from_file(
    path: Path, table: TagTable, settings: MapSettings, feedback: Feedback
) -> tuple[gpd.GeoDataFrame, Origin, MapSettings]:
    """Return a file's classed shapes that reach into the circle, unclipped, in the settings' CRS.

    The settings come back with the size that the file allows, if they had none.
    """
    with open_osm(path, feedback) as source:
        probably, at_most = covered_areas(source, _circle_in_degrees(settings).bounds)
        settings, covered = _covered(source.name, probably, at_most, bool(source.boxes), settings, feedback)
        elements = read_elements(source, table, _circle_in_degrees(settings).bounds, feedback)
        return *_shapes([source], elements, path.name, table, settings, covered, feedback), settings


def shapes_from_frames(
    frames: Sequence[gpd.GeoDataFrame], table: TagTable, settings: MapSettings, feedback: Feedback
) -> tuple[gpd.GeoDataFrame, Origin, MapSettings]:
    """Return the classed shapes in frames from osmnx, with their origin and the settings that they allow.

    The frames are taken to cover the box around their features.
    """
    elements = elements_of_frames(frames, table)
    probably, at_most = extents_of(shapely.bounds(elements.geometry.to_numpy()).T)
    settings, covered = _covered("the frames", probably, at_most, False, settings, feedback)
    return *_shapes([], elements, "frames from osmnx", table, settings, covered, feedback), settings


def shapes_from_server(
    server: Server, transport: Transport, table: TagTable, settings: MapSettings, feedback: Feedback
) -> tuple[gpd.GeoDataFrame, Origin]:
    """Return the classed shapes that reach into the circle, from an Overpass server or the cache."""
    circle = _circle_in_degrees(settings)
    boxes = [piece.bounds for piece in circle.geoms]
    queries = filter(None, [features_query(table, boxes), enclosing_query(table, settings.ipp)])

    def read(source: OsmSource) -> gpd.GeoDataFrame:
        return read_elements(source, table, circle.bounds, feedback.part(0, 0))

    with ExitStack() as stack:
        replies = [
            stack.enter_context(open_reply(server, query, transport, read, feedback.part(0, 0))) for query in queries
        ]
        sources = [source for source, _ in replies]
        elements = pd.concat([found for _, found in replies])
        name = f"Overpass at {server.host}"
        return _shapes(sources, elements, name, table, settings, settings.surroundings, feedback)


def _shapes(
    sources: Sequence[OsmSource],
    elements: gpd.GeoDataFrame,
    name: str,
    table: TagTable,
    settings: MapSettings,
    covered: shapely.Geometry,
    feedback: Feedback,
) -> tuple[gpd.GeoDataFrame, Origin]:
    """Class the elements near the circle, and add the multipolygons that the data cuts, and the sea."""
    circle = _circle_in_degrees(settings)
    boxes = shapely.union_all(shapely.envelope(circle.geoms))
    near = shapely.intersects(boxes, shapely.envelope(elements.geometry.to_numpy()))
    elements = elements[near].drop_duplicates(["osm_type", "osm_id"]).reset_index(drop=True)
    ways = set(elements["osm_id"][elements["osm_type"] == "way"])
    relations = {relation.id: relation for source in sources for relation in source.multipolygons_with(ways)}
    elements = with_cut_relations(elements, list(relations.values()), table, circle, feedback)

    coastline = gpd.GeoSeries(coastline_of(elements), crs=WGS84).to_crs(settings.crs).to_numpy()
    sea = gpd.GeoDataFrame(geometry=sea_polygons(_joined_at_180(coastline), covered, feedback), crs=settings.crs)
    shapes = classify(elements, table).to_crs(settings.crs)
    if len(sea):
        shapes = pd.concat([shapes, sea.assign(**{"class": SEA})], ignore_index=True)
    date = min((source.date for source in sources if source.date), default=None)
    return shapes, Origin(
        source=f"{name}, tag table {table.name}",
        data_date=date,
        attribution=OSM_CREDIT,
        spot_heights=spot_heights(elements, settings.ipp),
    )


def _joined_at_180(lines: Geometries) -> Geometries:
    """Return lines rounded so that ways which end at longitude 180 meet those which go on from -180.

    The two project to within nanometres of each other.
    """
    return np.asarray(shapely.transform(lines, lambda xy: xy.round(4)))


def _circle_in_degrees(settings: MapSettings) -> shapely.MultiPolygon:
    """Return the circle with its margin in degrees, in two pieces if it crosses longitude 180."""
    disc = reproject_geometry(settings.surroundings, settings.crs, WGS84)

    def on_the_ipp_s_side(lon_lat: Floats) -> Floats:
        turns = np.rint((lon_lat[:, 0] - settings.ipp.lon) / 360)
        return lon_lat - np.outer(turns, (360, 0))

    unbroken = shapely.transform(disc, on_the_ipp_s_side)
    world = shapely.box(-180, -90, 180, 90)
    pieces = [shapely.affinity.translate(unbroken, shift).intersection(world) for shift in (0, -360, 360)]
    return shapely.MultiPolygon([piece for piece in pieces if piece.area])


def _covered(
    name: str,
    probably: shapely.Geometry,
    at_most: shapely.Geometry,
    is_declared: bool,
    settings: MapSettings,
    feedback: Feedback,
) -> tuple[MapSettings, shapely.Geometry]:
    """Return the settings with a size that suits the data, and the part of their circle that it covers, in metres."""
    ipp = settings.ipp
    if at_most.is_empty:
        raise InputError(f"“{name}” holds no features and names no bounds. Choose another file.")
    if not shapely.intersects_xy(at_most, ipp.lon, ipp.lat):
        west, south, east, north = at_most.bounds
        raise InputError(
            f"The IPP {ipp} lies outside “{name}”, which covers latitude {south:.4f} to {north:.4f} and "
            f"longitude {west:.4f} to {east:.4f}. "
            + swap_advice(
                ipp, gpd.GeoSeries([at_most], crs=WGS84), "Check the position, or choose a file that covers it."
            ),
            "ipp",
        )
    pieces = reproject_geometry(
        _circle_in_degrees(settings).intersection(probably).segmentize(0.005), WGS84, settings.crs
    )
    # Out and in again closes the seam at 180, and leaves the edge a metre inside what the file surely holds.
    covered = shapely.union_all(shapely.buffer(shapely.get_parts(pieces), 0.5)).buffer(-1.5)
    fitted = settings.within_data(covered, _FULLY_COVERED, name, feedback)
    if fitted.radius_m < settings.radius_m:
        return _covered(name, probably, at_most, is_declared, fitted, feedback)
    share = covered.intersection(settings.disc).area / settings.disc.area
    if share < _FULLY_COVERED:
        percent = f"{share:.0%}" if share >= 0.01 else f"{share:.1%}"
        figure = percent if is_declared else f"about {percent}"
        feedback.warn(
            f"“{name}” covers only {figure} of the search circle. The rest counts as unmapped land, so its "
            "share of the probability is wrong. Use a larger file or a smaller size."
        )
    return fitted, covered

"""OpenStreetMap data from a file, from frames or from a server becomes a search area's classed shapes and hazards."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
import shapely.affinity

from ..files.osm.elements import covered_areas, elements_of_frames, extents_of, is_large_file, read_elements
from ..files.osm.overpass import enclosing_query, features_query, hazards_query, open_reply
from ..files.osm.pbf import Bounds
from ..files.osm.source import OsmSource, open_osm
from ..files.rasters.elevation_sources import SURROUNDINGS_M
from ..geo.arrays import Floats, Geometries, boxes_meet
from ..geo.projection import WGS84, reproject_geometry, swap_advice, to_position
from ..landscape.hazards import BESIDE_M, Hazards
from ..landscape.mapped_hazards import mapped_hazards
from ..landscape.places import places_of
from ..landscape.sea import sea_polygons
from ..landscape.spot_heights import spot_heights
from ..landscape.tags import TagTable, classify, coastline_of, with_cut_relations
from ..probability.origin import Origin
from ..probability.settings import MapSettings
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.position import Position
from ..values.product import OSM_CREDIT
from ..values.server import Server, Transport
from ..values.vocabulary import SEA

FULLY_COVERED = 0.995
_NO_CLASSES = TagTable("none", ())
_READ_TOGETHER_DEG = 0.6


@dataclass(frozen=True, eq=False)
class Mapped:
    """What is mapped are the classed `shapes` that reach into the circle, unclipped, and the `hazards` around it.

    Both are in the CRS of the `settings`, which have the size that the data allows, if they had none.
    """

    shapes: gpd.GeoDataFrame
    origin: Origin
    settings: MapSettings
    hazards: Hazards | None


class OsmReader:
    """A reader keeps what it has read of one file with one tag table, for the maps around all of its `ipps`.

    The file is opened when the first map needs it, and stays open until `stack` closes.
    """

    def __init__(self, path: Path, stack: ExitStack, ipps: Sequence[Position] = ()) -> None:
        self._path = path
        self._stack = stack
        self._lon_lat = np.array([(ipp.lon, ipp.lat) for ipp in ipps]).reshape(-1, 2)
        self._source: OsmSource | None = None
        self._covered: tuple[shapely.Geometry, shapely.Geometry] | None = None
        self._read: tuple[shapely.Polygon, gpd.GeoDataFrame] | None = None

    def source(self, feedback: Feedback) -> OsmSource:
        """Return the opened file."""
        if self._source is None:
            opened = self._stack.enter_context(open_osm(self._path, feedback))
            if len(self._lon_lat) > 1:
                read = opened.read_multipolygons
                opened = replace(opened, read_multipolygons=cache(lambda: list(read())))
            self._source = opened
        return self._source

    def covered_areas(self, near: Bounds, feedback: Feedback) -> tuple[shapely.Geometry, shapely.Geometry]:
        """Return the areas that the file probably and at most covers. Only a large file's depend on the place."""
        if self._covered is None or is_large_file(self.source(feedback)):
            self._covered = covered_areas(self.source(feedback), near)
        return self._covered

    def elements(self, table: TagTable, box: Bounds, feedback: Feedback) -> gpd.GeoDataFrame:
        """Return the elements that reach into a box. Those for the IPPs nearby are read along with them."""
        if len(self._lon_lat) < 2:
            return read_elements(self.source(feedback), table, box, feedback)
        wanted = shapely.box(*box)
        if self._read is None or not self._read[0].covers(wanted):
            corners = np.reshape(box, (2, 2))
            centre = corners.mean(axis=0)
            nearby = self._lon_lat[np.abs(self._lon_lat - centre).max(axis=1) < _READ_TOGETHER_DEG]
            centres = np.vstack([centre, nearby])
            half = 1.1 * (corners[1] - centre)
            whole = shapely.box(*(centres.min(axis=0) - half), *(centres.max(axis=0) + half))
            self._read = whole, read_elements(self.source(feedback), table, whole.bounds, feedback)
        elements = self._read[1]
        return elements.iloc[np.sort(elements.sindex.query(wanted, predicate="intersects"))].reset_index(drop=True)


def ground_around(area: shapely.Geometry) -> shapely.Polygon:
    """Return the ground on which the drones of a search area may fly, and whose hazards are therefore kept."""
    west, south, east, north = area.bounds
    return shapely.box(west - SURROUNDINGS_M, south - SURROUNDINGS_M, east + SURROUNDINGS_M, north + SURROUNDINGS_M)


def hazards_from_file(path: Path, ground: shapely.Geometry, crs: str, feedback: Feedback) -> Hazards:
    """Return a file's hazards on some ground in the metric `crs`. One that covers none of it is refused."""
    box = _to_read(ground, crs).bounds
    with open_osm(path, feedback) as source:
        known = _part_within(ground, crs, covered_areas(source, box)[0])
        if known.is_empty:
            raise InputError(f"“{source.name}” does not cover the ground in question. Choose a file that does.")
        return mapped_hazards(read_elements(source, _NO_CLASSES, box, feedback), ground, known, crs)


def hazards_from_server(
    server: Server, transport: Transport, ground: shapely.Geometry, crs: str, feedback: Feedback
) -> Hazards:
    """Return the hazards on some ground in the metric `crs`, from an Overpass server or the cache."""
    around = _to_read(ground, crs)
    query = hazards_query([piece.bounds for piece in around.geoms])
    read = partial(read_elements, table=_NO_CLASSES, box=around.bounds, feedback=feedback)
    with open_reply(server, query, transport, read, feedback) as (_, elements):
        return mapped_hazards(elements, ground, ground, crs)


def shapes_from_file(reader: OsmReader, table: TagTable, settings: MapSettings, feedback: Feedback) -> Mapped:
    """Return what a file has mapped. Its hazards are known as far as it reaches."""
    source = reader.source(feedback)
    probably, at_most = reader.covered_areas(_circle_in_degrees(settings).bounds, feedback)
    settings, covered = _covered(source.name, probably, at_most, bool(source.boxes), settings, feedback)
    ground = ground_around(settings.disc)
    elements = reader.elements(table, _to_read(ground, settings.crs).bounds, feedback)
    hazards = mapped_hazards(elements, ground, _part_within(ground, settings.crs, probably), settings.crs)
    elements = _reaching(elements, _circle_in_degrees(settings))
    return Mapped(*_shapes([source], elements, source.name, table, settings, covered, feedback), settings, hazards)


def shapes_from_frames(
    frames: Sequence[gpd.GeoDataFrame], table: TagTable, settings: MapSettings, feedback: Feedback
) -> Mapped:
    """Return what frames from osmnx have mapped. They are taken to cover the box around their features.

    Frames hold only the tags that were asked for. So their hazards count, but are not known to be all.
    """
    elements = elements_of_frames(frames, table)
    probably, at_most = extents_of(shapely.bounds(elements.geometry.to_numpy()).T)
    settings, covered = _covered("the frames", probably, at_most, False, settings, feedback)
    hazards = mapped_hazards(elements, ground_around(settings.disc), shapely.Polygon(), settings.crs)
    shapes, origin = _shapes([], elements, "frames from osmnx", table, settings, covered, feedback)
    return Mapped(shapes, origin, settings, hazards if len(hazards.shapes) else None)


def shapes_from_server(
    server: Server, transport: Transport, table: TagTable, settings: MapSettings, feedback: Feedback
) -> Mapped:
    """Return what an Overpass server, or its reply in the cache, has mapped."""
    circle = _circle_in_degrees(settings)
    ground = ground_around(settings.disc)
    around = _to_read(ground, settings.crs)
    boxes, hazard_boxes = ([piece.bounds for piece in each.geoms] for each in (circle, around))
    queries = filter(None, [features_query(table, boxes, hazard_boxes), enclosing_query(table, settings.ipp)])

    def read(source: OsmSource) -> gpd.GeoDataFrame:
        return read_elements(source, table, around.bounds, feedback.part(0, 0))

    with ExitStack() as stack:
        replies = [
            stack.enter_context(open_reply(server, query, transport, read, feedback.part(0, 0))) for query in queries
        ]
        sources = [source for source, _ in replies]
        elements = pd.concat([found for _, found in replies])
        name = f"Overpass at {server.host}"
        hazards = mapped_hazards(elements, ground, ground, settings.crs)
        elements = _reaching(elements, circle)
        shapes, origin = _shapes(sources, elements, name, table, settings, settings.surroundings, feedback)
        return Mapped(shapes, origin, settings, hazards)


def _reaching(elements: gpd.GeoDataFrame, circle: shapely.Geometry) -> gpd.GeoDataFrame:
    """Return the elements that reach into the box around a circle."""
    return elements[shapely.intersects(shapely.box(*circle.bounds), elements.geometry.to_numpy())]


def _to_read(ground: shapely.Geometry, crs: str) -> shapely.MultiPolygon:
    """Return the area in degrees whose elements bear on the hazards of some ground."""
    return _in_degrees(ground.buffer(BESIDE_M, join_style="mitre"), crs)


def _part_within(ground: shapely.Geometry, crs: str, lon_lat: shapely.Geometry) -> shapely.Geometry:
    """Return the part of some ground in `crs` that lies within an area in degrees."""
    pieces = reproject_geometry(_to_read(ground, crs).intersection(lon_lat).segmentize(0.02), WGS84, crs)
    # The buffer closes the seam at longitude 180.
    return shapely.union_all(shapely.buffer(shapely.get_parts(pieces), 0.5, join_style="mitre")).intersection(ground)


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
    near = np.any([boxes_meet(elements.geometry.to_numpy(), piece) for piece in circle.geoms], axis=0)
    elements = elements[near].drop_duplicates(["osm_type", "osm_id"]).reset_index(drop=True)
    ways = set(elements["osm_id"][elements["osm_type"] == "way"])
    relations = {relation.id: relation for source in sources for relation in source.multipolygons_with(ways)}
    elements = with_cut_relations(elements, list(relations.values()), table, circle, feedback)

    coastline = gpd.GeoSeries(coastline_of(elements), crs=WGS84).to_crs(settings.crs).to_numpy()
    sea = gpd.GeoDataFrame(geometry=sea_polygons(_joined_at_180(coastline), covered, feedback), crs=settings.crs)
    shapes = classify(elements, table)
    in_metres = reproject_geometry(shapes.geometry.to_numpy(), WGS84, settings.crs)
    shapes = gpd.GeoDataFrame(shapes.drop(columns="geometry"), geometry=in_metres, crs=settings.crs)
    if len(sea):
        shapes = pd.concat([shapes, sea.assign(**{"class": SEA})], ignore_index=True)
    date = min((source.date for source in sources if source.date), default=None)
    return shapes, Origin(
        source=f"{name}, tag table {table.name}",
        data_date=date,
        attribution=OSM_CREDIT,
        spot_heights=spot_heights(elements, settings.ipp),
        places=places_of(elements),
    )


def _joined_at_180(lines: Geometries) -> Geometries:
    """Return lines rounded so that ways which end at longitude 180 meet those which go on from -180.

    The two project to within nanometres of each other.
    """
    return np.asarray(shapely.transform(lines, lambda xy: xy.round(4)))


def _circle_in_degrees(settings: MapSettings) -> shapely.MultiPolygon:
    """Return the circle with its margin in degrees, in two pieces if it crosses longitude 180."""
    return _in_degrees(settings.surroundings, settings.crs)


def _in_degrees(area: shapely.Geometry, crs: str) -> shapely.MultiPolygon:
    """Return an area in degrees, in two pieces if it crosses longitude 180."""
    middle = to_position(area.centroid.x, area.centroid.y, crs)

    def on_the_middle_s_side(lon_lat: Floats) -> Floats:
        turns = np.rint((lon_lat[:, 0] - middle.lon) / 360)
        return lon_lat - np.outer(turns, (360, 0))

    unbroken = shapely.transform(reproject_geometry(area, crs, WGS84), on_the_middle_s_side)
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
    fitted = settings.within_data(covered, FULLY_COVERED, name, feedback)
    if fitted.radius_m < settings.radius_m:
        return _covered(name, probably, at_most, is_declared, fitted, feedback)
    share = covered.intersection(settings.disc).area / settings.disc.area
    if share < FULLY_COVERED:
        percent = f"{share:.0%}" if share >= 0.01 else f"{share:.1%}"
        figure = percent if is_declared else f"about {percent}"
        feedback.warn(
            f"“{name}” covers only {figure} of the search circle. The rest counts as unmapped land, so its "
            "share of the probability is wrong. Use a larger file or a smaller size."
        )
    return fitted, covered

"""Read tagged elements from an OpenStreetMap file with GDAL's OSM driver, or from the frames that osmnx returns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from ...geo.arrays import Floats
from ...geo.projection import WGS84, reproject
from ...landscape.mapped_hazards import hazard_keys, hazard_rules
from ...landscape.places import PLACE
from ...landscape.spot_heights import HEIGHT_TAG
from ...landscape.tags import IGNORE, TagTable, tag_column
from ...values.errors import InputError
from ...values.feedback import Feedback
from ..scratch import plain_name
from .pbf import Bounds
from .source import OsmSource, damage_error

T = TypeVar("T")

_LARGE_PBF_BYTES = 15 * 2**20
_LARGE_XML_BYTES = 225 * 2**20
_NEAR_DEGREES = 0.15
_LAYERS = {"points": "node", "lines": "way", "multipolygons": "relation"}
# GDAL's own list of the keys that make a closed way an area.
_AREA_KEYS = (
    "aeroway,amenity,boundary,building,craft,geological,historic,landuse,leisure,military,natural,office,place,"
    "shop,sport,tourism,water,wetland,highway=platform,public_transport=platform"
)
_NOT_TAGS = "created_by,converted_by,source,time,ele,note,todo,openGeoDB:,fixme,FIXME"

_KINDS = {"node", "way", "relation"}


def read_elements(source: OsmSource, table: TagTable, box: Bounds | None, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the nodes, ways and multipolygons that reach into `box`, with the tags of `table` and of hazards."""
    keys = _keys_read(table)
    configuration = source.scratch / "osmconf.ini"
    configuration.write_text(_configuration(table, keys), encoding="utf-8")
    frames = []
    for done, (layer, osm_type) in enumerate(_LAYERS.items()):
        feedback.progress(done / len(_LAYERS))
        # One layer per opening: GDAL then skips the other layers, and does not queue them up until it overflows.
        frame = _read(pyogrio.read_dataframe, source, layer=layer, bbox=box, CONFIG_FILE=str(configuration))
        ids = frame["osm_id"].fillna(frame["osm_way_id"]) if "osm_way_id" in frame else frame["osm_id"]
        columns = {
            "osm_type": np.where(frame["osm_id"].isna(), "way", osm_type),
            "osm_id": ids.astype("int64"),
            "name": frame["name"].astype(object),
            **{tag_column(key): frame[key].astype(object) for key in keys},
            "geometry": frame.geometry.to_numpy(),
        }
        frames.append(pd.DataFrame(columns))
    return gpd.GeoDataFrame(pd.concat(frames, ignore_index=True), geometry="geometry", crs=WGS84)


def _keys_read(table: TagTable) -> list[str]:
    """Return the tag keys that get a column."""
    return sorted({"name", HEIGHT_TAG, PLACE.key, *table.keys, *hazard_keys()})


def covered_areas(source: OsmSource, near: Bounds) -> tuple[shapely.Geometry, shapely.Geometry]:
    """Return the areas in degrees that a file probably covers and at most covers: its header's bounds, if it has any.

    Without them, a large file is looked at only `near` the search, so that a country need not fit in memory.
    """
    if source.boxes:
        declared = shapely.union_all([piece for box in source.boxes for piece in _pieces(box)])
        return declared, declared
    is_large = is_large_file(source)
    box = shapely.box(*near).buffer(_NEAR_DEGREES, join_style="mitre").bounds if is_large else None
    bounds = np.concatenate([_read(_bounds, source, layer=layer, bbox=box) for layer in _LAYERS], axis=1)
    if is_large and not bounds.size:
        raise InputError(
            f"“{source.name}” has no features near the IPP. Check the position, and the order of latitude and "
            "longitude.",
            "ipp",
        )
    if not bounds.size:
        return shapely.Polygon(), shapely.Polygon()
    return extents_of(bounds)


def is_large_file(source: OsmSource) -> bool:
    """Return whether a file is too large to be read whole."""
    return source.path.stat().st_size > (_LARGE_PBF_BYTES if source.is_pbf else _LARGE_XML_BYTES)


def extents_of(bounds: Floats) -> tuple[shapely.Geometry, shapely.Geometry]:
    """Return the areas that elements probably cover and at most cover.

    The four rows of `bounds` are their west, south, east and north.
    """
    lon, lat = np.concatenate([bounds[:2], bounds[2:]], axis=1)
    across_180 = np.ptp(lon % 360) < np.ptp(lon) - 1
    corners = np.array([lon % 360 if across_180 else lon, lat])
    # Whole ways reach far beyond an extract, so the outermost hundredth on each side probably lies outside it.
    return _extent(corners, left_out=0.01), _extent(corners, left_out=0.0)


def _extent(lon_lat: Floats, left_out: float) -> shapely.Geometry:
    """Return the box around the points, but for the share `left_out` of them on each side."""
    west, south = np.quantile(lon_lat, left_out, axis=1, method="lower") - 1e-7
    east, north = np.quantile(lon_lat, 1 - left_out, axis=1, method="higher") + 1e-7
    return shapely.union_all(_pieces((west, south, east, north)))


def _pieces(box: Bounds) -> list[shapely.Polygon]:
    """Return the box, in two if it crosses longitude 180."""
    west, south, east, north = box
    if west <= east <= 180:
        return [shapely.box(*box)]
    return [shapely.box(west, south, 180, north), shapely.box(-180, south, (east + 180) % 360 - 180, north)]


def _bounds(path: str, **options: Any) -> Any:
    return shapely.bounds(pyogrio.read_dataframe(path, columns=[], **options).geometry.to_numpy()).T


def _read(reader: Callable[..., T], source: OsmSource, **options: object) -> T:
    try:
        with plain_name(source.path) as path:
            return _with_any_ids(partial(reader, str(path), **options))
    except (DataLayerError, DataSourceError) as error:
        raise damage_error(source.name, error) from error


def _with_any_ids(read: Callable[..., T]) -> T:
    """Read with GDAL's fast index, or else without: it needs sorted, positive ids, which editors do not write."""
    try:
        return read()
    except (DataLayerError, DataSourceError) as error:
        if "USE_CUSTOM_INDEXING" not in str(error):
            raise
        return read(USE_CUSTOM_INDEXING="NO")


def _configuration(table: TagTable, keys: Iterable[str]) -> str:
    """Return an osmconf.ini that gives each key a column.

    It also makes areas of the closed ways that rules take only as areas.
    """
    areas = [
        f"{rule.key}={value}" if value else rule.key
        for rule in table.rules
        if "area" in rule.shapes and "line" not in rule.shapes and rule.feature_class != IGNORE
        for value in sorted(rule.values) or [""]
    ]
    lines = [f"closed_ways_are_polygons={','.join([_AREA_KEYS, *areas])}", "attribute_name_laundering=no"]
    lines.append("report_all_ways=yes")  # untagged ways show where a cut multipolygon lies
    for layer in (*_LAYERS, "multilinestrings", "other_relations"):
        ignored = f"area,{_NOT_TAGS}" if layer == "multipolygons" else _NOT_TAGS
        lines += [f"[{layer}]", "osm_id=yes", f"attributes={','.join(keys)}", f"ignore={ignored}", "other_tags=no"]
    return "\n".join(lines) + "\n"


def elements_of_frames(frames: Sequence[gpd.GeoDataFrame], table: TagTable) -> gpd.GeoDataFrame:
    """Return osmnx's frames as one table of elements, like that of `read_elements`.

    The frames hold features, or the edges of a graph, with a column for each tag.
    """
    for frame in frames:
        if not {*table.keys, *(rule.key for rule in hazard_rules())} & set(frame):
            raise InputError(
                "The frame has no column of an OpenStreetMap tag, such as highway or natural. Give one that osmnx "
                "returned, or give your own features as layers."
            )
    elements = pd.concat([_elements(frame, table) for frame in frames], ignore_index=True)
    elements = elements[elements.geometry.notna() & ~elements.geometry.is_empty]
    if elements.empty:
        raise InputError("The frame has no features. Ask osmnx for a larger area, or for more tags.")
    # OpenStreetMap's editors, too, give negative ids to what has none.
    stand_ins = pd.Series(-1 - np.arange(len(elements)), index=elements.index)
    return elements.assign(osm_id=elements["osm_id"].fillna(stand_ins).astype("int64"))


def _elements(frame: gpd.GeoDataFrame, table: TagTable) -> gpd.GeoDataFrame:
    """Return one frame's elements. Only features have an id, because several edges of a graph share one way's."""
    index = frame.index
    has_ids = index.nlevels == 2 and set(index.get_level_values(0)) <= _KINDS
    tags = frame.reindex(columns=_keys_read(table)).map(_as_text)
    columns = {
        "osm_type": index.get_level_values(0) if has_ids else "way",
        "osm_id": index.get_level_values(1).astype(float) if has_ids else np.nan,
        "name": tags["name"].to_numpy(dtype=object),
        **{tag_column(key): values.to_numpy(dtype=object) for key, values in tags.items()},
    }
    return gpd.GeoDataFrame(columns, geometry=reproject(frame, WGS84).geometry.to_numpy(), crs=WGS84)


def _as_text(value: Any) -> str | None:
    """Return a tag's value as text. An edge that joins several ways has a list of values, and the first counts."""
    if isinstance(value, list):
        value = value[0]
    return None if pd.isna(value) else str(value)

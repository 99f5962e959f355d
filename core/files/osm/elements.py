"""Read tagged elements from an OpenStreetMap file with GDAL's OSM driver, or from the frames that osmnx returns."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely
from numpy.typing import NDArray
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

_LARGE_PBF_BYTES = 15 * 2**20
_LARGE_XML_BYTES = 225 * 2**20
_NEAR_DEGREES = 0.15
_LAYERS = {"points": "node", "lines": "way", "multipolygons": "relation"}
_COLUMNS = ["osm_id", "osm_way_id", "all_tags"]
# GDAL's own list of the keys that make a closed way an area.
_AREA_KEYS = (
    "aeroway,amenity,boundary,building,craft,geological,historic,landuse,leisure,military,natural,office,place,"
    "shop,sport,tourism,water,wetland,highway=platform,public_transport=platform"
)
_INDEX_PER_FILE_SIZE = 8
_MOST_INDEX_MB = 100  # beyond this, GDAL keeps its index on disk
_USUAL_MOST_ELEMENTS = 250_000
_VIRTUAL_LAYER = """<OGRVRTDataSource><OGRVRTLayer name="{layer}">
<SrcDataSource>{path}</SrcDataSource><OpenOptions>{options}</OpenOptions>
<SrcSQL>SELECT * FROM {layer}</SrcSQL>{region}<FeatureCount>{count}</FeatureCount>
</OGRVRTLayer></OGRVRTDataSource>"""

_KINDS = {"node", "way", "relation"}


def read_elements(source: OsmSource, table: TagTable, box: Bounds | None, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the nodes, ways and multipolygons that reach into `box`, with the tags of `table` and of hazards."""
    configuration = source.scratch / "osmconf.ini"
    configuration.write_text(_configuration(table), encoding="utf-8")
    frames = []
    for done, (layer, osm_type) in enumerate(_LAYERS.items()):
        feedback.progress(done / len(_LAYERS))
        frame = _read_layer(source, layer, box, _COLUMNS, CONFIG_FILE=configuration)
        ids = frame["osm_id"].fillna(frame["osm_way_id"]) if "osm_way_id" in frame else frame["osm_id"]
        osm_types = np.where(frame["osm_id"].isna(), "way", osm_type)
        frames.append(frame[["all_tags", "geometry"]].assign(osm_type=osm_types, osm_id=ids.astype("int64")))
    found = pd.concat(frames, ignore_index=True)
    tags = _tag_columns(found["all_tags"], _keys_read(table))
    columns = [found[["osm_type", "osm_id"]], tags["name"].astype(object), tags.rename(columns=tag_column)]
    return gpd.GeoDataFrame(pd.concat(columns, axis=1), geometry=found["geometry"].to_numpy(), crs=WGS84)


def _tag_columns(texts: pd.Series, keys: list[str]) -> pd.DataFrame:
    """Return a column for each key, from each element's tags as JSON. GDAL's own columns take far longer to read."""
    codes, distinct = pd.factorize(texts.fillna("{}"))
    column_of = {key: column for column, key in enumerate(keys)}
    values = np.full((len(keys), len(distinct)), np.nan, dtype=object)
    for code, tags in enumerate(json.loads(f"[{','.join(distinct.tolist())}]")):
        for key in tags.keys() & column_of.keys():
            values[column_of[key], code] = tags[key]
    return pd.DataFrame({key: _as_categories(column).take(codes) for key, column in zip(keys, values, strict=True)})


def _as_categories(texts: NDArray[np.object_]) -> pd.Categorical:
    """Return texts as numbers into a list of them, which are quick to select and to match."""
    codes, distinct = pd.factorize(texts)
    return pd.Categorical.from_codes(codes, pd.Index(distinct, dtype=object))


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
    geometries = [_read_layer(source, layer, box, [])["geometry"].to_numpy() for layer in _LAYERS]
    bounds = shapely.bounds(np.concatenate(geometries)).T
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


def _read_layer(
    source: OsmSource, layer: str, box: Bounds | None, columns: list[str], **options: object
) -> pd.DataFrame:
    """Return the geometry and the `columns` of those elements of a layer that reach into `box`."""
    # GDAL clears as much memory as its index may take. The index is at most a few times as large as the file.
    index_mb = min(_INDEX_PER_FILE_SIZE * (source.path.stat().st_size // 2**20 + 1), _MOST_INDEX_MB)
    options |= {"MAX_TMPFILE_SIZE": index_mb, "COMPRESS_NODES": "YES"}
    try:
        with plain_name(source.path) as path:
            read = partial(_read_in_one_pass, path, layer, box, columns, source.scratch)
            try:
                return read(options)
            except (DataLayerError, DataSourceError) as error:
                if "USE_CUSTOM_INDEXING" not in str(error):
                    raise
                # GDAL's fast index needs sorted, positive ids, which editors do not write.
                return read(options | {"USE_CUSTOM_INDEXING": "NO"})
    except (DataLayerError, DataSourceError, UnicodeDecodeError) as error:
        raise damage_error(source.name, error) from error


def _read_in_one_pass(
    path: Path, layer: str, box: Bounds | None, columns: list[str], scratch: Path, options: Mapping[str, object]
) -> pd.DataFrame:
    """Return a layer through a virtual one that states a count. pyogrio would else read the file twice, to count.

    Given one layer by name, GDAL skips the others, and does not queue them up until it overflows.
    """
    items = "".join(f'<OOI key="{key}">{escape(str(value))}</OOI>' for key, value in options.items())
    region = "" if box is None else f"<SrcRegion>{shapely.box(*box).wkt}</SrcRegion>"
    virtual = scratch / "layer.vrt"
    room = _USUAL_MOST_ELEMENTS
    while True:
        text = _VIRTUAL_LAYER.format(layer=layer, path=escape(str(path)), options=items, region=region, count=room)
        virtual.write_text(text, encoding="utf-8")
        about, _, geometries, fields = pyogrio.raw.read(virtual, columns=columns, max_features=room)
        if len(geometries) < room:
            frame = pd.DataFrame(dict(zip(about["fields"], fields, strict=True)), dtype=object)
            return frame.assign(geometry=shapely.from_wkb(geometries))
        room *= 8


def _configuration(table: TagTable) -> str:
    """Return an osmconf.ini that gives all tags in one column.

    It also makes areas of the closed ways that rules take only as areas.
    """
    areas = [
        f"{rule.key}={value}" if value else rule.key
        for rule in table.rules
        if "area" in rule.shapes and "line" not in rule.shapes and rule.feature_class != IGNORE
        for value in sorted(rule.values) or [""]
    ]
    lines = [f"closed_ways_are_polygons={','.join([_AREA_KEYS, *areas])}", "tags_format=json"]
    lines.append("report_all_ways=yes")  # untagged ways show where a cut multipolygon lies
    for layer in (*_LAYERS, "multilinestrings", "other_relations"):
        lines += [f"[{layer}]", "osm_id=yes", "all_tags=yes"]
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

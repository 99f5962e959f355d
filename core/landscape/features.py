"""Features are tables of classed shapes. They also come from a feature layer, and from the user's own layers.

Lines become corridors and points squares, so that one polygon layer holds all features. A line marks other cells than
its corridor would, so the field `source_wkt` keeps the line or point, in longitude and latitude.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..geo.arrays import Bools, Geometries, simple_parts
from ..geo.projection import WGS84, reproject
from ..geo.shapes import with_geometry
from ..values.checks import check_choice
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.typed_text import name_key
from ..values.vocabulary import CLASSES
from .class_tables import ALLOWED_CLASSES, class_rows, classes_by_rows, value_keys
from .tags import IGNORE

_AREA_TOLERANCE = 0.01
_END_TOLERANCE_M = 1.0

NamedLayer = tuple[str, gpd.GeoDataFrame]


def no_shapes(crs: str) -> gpd.GeoDataFrame:
    """Return an empty table of classed shapes."""
    return gpd.GeoDataFrame(columns=["class", "osm_type", "osm_id", "name", "geometry"], geometry="geometry", crs=crs)


def no_features(crs: str) -> gpd.GeoDataFrame:
    """Return an empty feature layer."""
    return no_shapes(crs).assign(area_m2=np.zeros(0), poa=np.zeros(0))


def with_source_shapes(layer: gpd.GeoDataFrame, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return a layer in metres with its corridors, if it has any, turned back into their lines."""
    blank = layer.geometry.isna() | layer.geometry.is_empty
    if blank.any():
        feedback.warn(f"Left out {blank.sum():,} of {len(layer):,} features, which have no shape that can be read.")
    layer = layer[~blank]
    geometries = layer.geometry.to_numpy().copy()
    if "source_wkt" in layer and "area_m2" in layer:
        recorded = np.flatnonzero(layer["source_wkt"].fillna("") != "")
        sources = shapely.from_wkt(layer["source_wkt"].iloc[recorded].to_numpy(dtype=object), on_invalid="ignore")
        sources = gpd.GeoSeries(sources, crs=WGS84).to_crs(layer.crs).to_numpy()
        area_m2 = pd.to_numeric(layer["area_m2"].iloc[recorded], errors="coerce").to_numpy(float, na_value=np.nan)
        intact = np.abs(shapely.area(geometries[recorded]) - area_m2) <= _AREA_TOLERANCE * area_m2
        intact &= _holds_ends(geometries[recorded], sources)
        geometries[recorded[intact]] = sources[intact]
        if not intact.all():
            feedback.warn(
                f"{(~intact).sum():,} corridors do not match the line in their field source_wkt, because they were "
                "edited or the file format cut the text short. They count as polygons."
            )
    return with_geometry(layer, geometries)


def _holds_ends(polygons: Geometries, sources: Geometries) -> Bools:
    """Return whether each polygon still lies on the first and the last vertex of its source."""
    counts = shapely.get_num_coordinates(sources)
    xy = shapely.get_coordinates(sources)
    present = counts > 0
    first_vertex = np.cumsum(counts) - counts
    last_vertex = first_vertex + counts - 1
    holds: Bools = present.copy()
    for vertex in (first_vertex, last_vertex):
        ends = shapely.points(xy[vertex[present]])
        holds[present] &= shapely.distance(polygons[present], ends) <= _END_TOLERANCE_M
    return holds


def field_named(layer: pd.DataFrame, name: str) -> str | None:
    """Return the layer's field of that name, in any letter case."""
    fields = [field for field in layer.columns if name_key(str(field)) == name_key(name)]
    return name if name in fields else next(iter(fields), None)


def classed_shapes(
    layers: Sequence[NamedLayer], classes: str, class_field: str, crs: str, feedback: Feedback
) -> list[gpd.GeoDataFrame]:
    """Return the shapes of each layer, in `crs`.

    `classes` is a class per layer, in order, or pairs such as “Trails=linear, Wald=woodland” whose left side is a
    layer's name or a value of `class_field`. A layer's name counts before its field. Or it is the rows of a table, as
    `class_rows` reads them.
    """
    names = [name for name, _ in layers]
    is_table = any(line.count("|") >= 2 for line in classes.splitlines())
    rows = class_rows(_table_lines(classes), names) if is_table else []
    per_layer, lookup = _parse("" if is_table else classes, names)
    used: set[str] = set()
    frames = []
    for (name, layer), given in zip(layers, per_layer, strict=True):
        try:
            layer = with_source_shapes(reproject(layer, crs), feedback)
            if own_rows := [row for row in rows if row.layer == name_key(name)]:
                keys = classes_by_rows(layer, own_rows, feedback)
            else:
                keys = _keys(name, layer, given, class_field, lookup)
        except InputError as error:
            raise InputError(f"“{name}”: {error}", error.parameter) from None
        used |= set(keys)
        shapes = _shapes(layer, classes=keys.map(lambda key: lookup.get(key, key)))
        feedback.info(f"Layer “{name}”: {_class_counts(shapes)}.")
        frames.append(shapes)
    if unused := sorted(set(lookup) - used):
        feedback.warn(f"No layer and no value is called “{'”, “'.join(unused)}”, so that class was not used.")
    return frames


def _table_lines(text: str) -> list[str]:
    """Return the rows of a table of classes. A row ends only after its class, since values may hold commas."""
    return [line for line in re.sub(r"(=\s*\w+\s*)[,;](?=[^\n]*=)", "\\1\n", text).splitlines() if line.strip()]


def _class_counts(shapes: gpd.GeoDataFrame) -> str:
    counts = shapes["class"].value_counts()
    return ", ".join(f"{count:,} {feature_class}" for feature_class, count in counts.items()) or "no features"


def _parse(text: str, names: Sequence[str]) -> tuple[list[str | None], dict[str, str]]:
    """Return the class that `text` gives each layer, if it is a list, and the class for each key, if it holds pairs."""
    separators = r"[;\n]" if ";" in text else r"[,\n]"
    items = [name_key(item) for item in re.split(separators, text) if item.strip()]
    lookup = {}
    for item in items:
        key, _, feature_class = item.rpartition("=")
        check_choice(feature_class.strip(), ALLOWED_CLASSES, "feature class", "classes")
        lookup[key.strip()] = feature_class.strip()
    if all("=" in item for item in items):
        return [None] * len(names), lookup
    if any("=" in item for item in items) or len(items) not in (1, len(names)):
        raise InputError(
            f"There are {len(items)} classes for {len(names)} layers. Give one for all, one for each in the same "
            "order, or pairs such as “Trails=linear, Forest=woodland”.",
            "classes",
        )
    if len(items) == 1:
        return [items[0]] * len(names), {}
    return list(items), {}


def _keys(name: str, layer: gpd.GeoDataFrame, given: str | None, class_field: str, lookup: dict[str, str]) -> pd.Series:
    """Return for each feature a class, or a key of `lookup`."""
    key = name_key(name)
    field = field_named(layer, class_field)
    if given or key in lookup or (field is None and key in ALLOWED_CLASSES):
        return pd.Series(given or key, index=layer.index, dtype=object)
    if field is None:
        raise InputError(
            f"The layer has no field “{class_field}”. Name its class, as in “{name}=linear”, or the field that "
            f"holds one of: {', '.join(CLASSES)}."
        )
    keys = value_keys(layer[field])
    if unknown := sorted(set(keys) - set(ALLOWED_CLASSES) - set(lookup)):
        listed = ", ".join(f"“{value}”" if value else "empty values" for value in unknown[:8])
        raise InputError(
            f"The field “{field}” holds {listed}. Give each feature one of {', '.join(ALLOWED_CLASSES)}; or say "
            f"what the values mean, as in “{unknown[-1]}=woodland”."
        )
    return keys


def _shapes(layer: gpd.GeoDataFrame, classes: pd.Series) -> gpd.GeoDataFrame:
    """Return the layer as a table of classed shapes. A collection of mixed dimensions becomes a row per part."""
    layer = layer.assign(**{"class": classes})
    layer = layer[layer["class"] != IGNORE]
    geometries = layer.geometry.to_numpy()
    mixed = (layer.geom_type == "GeometryCollection").to_numpy()
    parts, owner = simple_parts(geometries[mixed])
    rows = np.concatenate([np.flatnonzero(~mixed), np.flatnonzero(mixed)[owner]])
    columns = {"class": layer["class"].to_numpy()[rows]}
    for name in ("osm_type", "osm_id", "name"):
        field = field_named(layer, name)
        columns[name] = layer[field].to_numpy(dtype=object)[rows] if field else np.full(len(rows), None)
    columns["osm_id"] = pd.to_numeric(pd.Series(columns["osm_id"]), errors="coerce").round()
    return gpd.GeoDataFrame(columns, geometry=np.concatenate([geometries[~mixed], parts]), crs=layer.crs)

"""Read and write vector layers, in the format that the file's extension names."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from ...flight.layers.plan_fields import HAZARDS, SCHEDULE, ZONES
from ...geo.projection import WGS84, looks_like_degrees
from ...landscape.lost_hazards import note_for
from ...values.errors import InputError, OutputError
from ...values.feedback import DEFAULT_FEEDBACK, Feedback
from ..scratch import plain_name
from ..staging import Staging
from ..tables.lines import layer_called
from ..tables.writing import guarded_frame, unguarded_frame
from .geopackage import check_replaceable, layer_name_for, store_style
from .line_markup import write_gpx_lines, write_kml_lines

_DRIVERS = {
    ".gpkg": "GPKG",
    ".geojson": "GeoJSON",
    ".json": "GeoJSON",
    ".shp": "ESRI Shapefile",
    ".fgb": "FlatGeobuf",
    ".kml": "KML",
    ".gpx": "GPX",
    ".csv": "CSV",
}
_LONGITUDE_LATITUDE_ONLY = {"GeoJSON", "KML", "GPX", "CSV"}
_OPTIONS = {
    "CSV": {"GEOMETRY": "AS_WKT"},
    "FlatGeobuf": {"SPATIAL_INDEX": "NO"},  # an index would reorder the features
}
_GDAL_ERRORS = (DataSourceError, DataLayerError)

# A shapefile cuts longer text short. GDAL, and so QGIS, takes a GPX file with longer text for a damaged one.
_MOST_BYTES = {".shp": 254, ".gpx": 99_999}
_LISTS = {
    SCHEDULE: "start times of the later sorties",
    "times_s": "recorded times",
    "pitch_deg": "camera's recorded pitch",
    "yaw_deg": "camera's recorded heading",
}
_CONTENTS = {ZONES: "no-fly zones", HAZARDS: "hazards", **_LISTS}
_LEFT_OUT = "left out"
_STYLES_TABLE = "layer_styles"

VERTICES_OF_GPX = ("route_points", "track_points")


def read_layer(path: Path, kind: str, layer: str | None = None) -> gpd.GeoDataFrame:
    """Read the file's layer of `kind` (Point, LineString or Polygon). Where there are several, `layer` must choose."""
    frames = read_layers(path, kind, layer)
    if len(frames) > 1:
        raise _several_layers(path, list(frames))
    return next(iter(frames.values())) if frames else gpd.GeoDataFrame(geometry=[], crs=WGS84)


def read_layers(path: Path, kind: str, layer: str | None = None) -> dict[str, gpd.GeoDataFrame]:
    """Return the file's layers that may be of `kind` and have features, by name; or only the one called `layer`."""
    types = geometry_types(path)
    if layer is not None:
        layer = layer_called(layer, types, path)
    fitting = [name for name, found in types.items() if found and (kind in found or "Unknown" in found)]
    frames = _read(path, [layer] if layer else fitting or list(types)[:1])
    filled = {name: frame for name, frame in frames.items() if len(frame)}
    if not all(isinstance(frame, gpd.GeoDataFrame) for frame in filled.values()):
        raise InputError(f"“{path}” is a table without geometry. Give a {kind or 'vector'} layer.")
    if twice := [name for frame in filled.values() for name in frame.columns[frame.columns.duplicated()]]:
        raise InputError(f"“{path.name}” has two columns “{twice[0]}”. Rename one, or remove it.")
    if path.suffix.lower() == ".csv":
        return {name: placed_table(unguarded_frame(frame), path) for name, frame in filled.items()}
    return filled


def read_features(path: Path, layer: str | None = None) -> pd.DataFrame:
    """Read a file's only layer, or the one called `layer`. It may be a table without geometry."""
    names = [name for name in geometry_types(path) if name != _STYLES_TABLE]
    if layer is not None:
        names = [layer_called(layer, names, path)]
    frames = {name: frame for name, frame in _read(path, names).items() if len(frame)}
    if len(frames) > 1:
        raise _several_layers(path, list(frames))
    return next(iter(frames.values()), pd.DataFrame())


def _several_layers(path: Path, names: Sequence[str]) -> InputError:
    """Return the error that asks for one of a file's layers."""
    return InputError(f"“{path}” has several layers: {', '.join(names)}. Name one, as in “{path}|{names[0]}”.")


def geometry_types(path: Path) -> dict[str, str | None]:
    """Return the type of geometry that each of the file's layers declares. A table has None."""
    if not path.exists():
        raise InputError(f"There is no file “{path}”. Check the name.")
    try:
        with plain_name(path) as name, warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            return dict(pyogrio.list_layers(name).tolist())
    except (*_GDAL_ERRORS, ValueError, OSError) as error:
        raise InputError(f"Cannot read “{path}” as a vector layer: {error}") from error


def _read(path: Path, layers: Sequence[str]) -> dict[str, gpd.GeoDataFrame]:
    try:
        with plain_name(path) as name, warnings.catch_warnings():
            # GDAL's remarks differ between versions. What it could not read shows in the features.
            warnings.simplefilter("ignore", RuntimeWarning)
            return {layer: pyogrio.read_dataframe(name, layer=layer) for layer in layers}
    except shapely.errors.ShapelyError as error:
        raise InputError(
            f"“{path}” has a shape that cannot be read ({str(error).strip()}). A polygon must end at its first "
            "point, and a line needs two points. Mend it (in QGIS: Fix geometries)."
        ) from error
    except (*_GDAL_ERRORS, ValueError, OSError) as error:
        raise InputError(f"Cannot read “{path}” as a vector layer: {error}") from error


def placed_table(frame: gpd.GeoDataFrame, path: Path) -> gpd.GeoDataFrame:
    """Return the layer of a CSV file in the coordinate system that suits its numbers.

    GDAL gives a CSV the coordinate system of any .prj beside it, which may be a shapefile's or a leftover.
    """
    if path.with_suffix(".shp").exists():
        frame = frame.set_crs(None, allow_override=True)
    if looks_like_degrees(frame) and not (frame.crs and frame.crs.is_geographic):
        return frame.set_crs(WGS84, allow_override=True)
    return frame


def save_layer(
    frame: gpd.GeoDataFrame,
    target: Path,
    staging: Staging,
    style: str | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> None:
    """Stage a file that holds this one layer, under the file's name. A warning names what the format cannot hold."""
    scratch = staging.path_for(target)
    check_replaceable(target)
    write_layer(fitted_to(frame, target.suffix, feedback), scratch, layer_name_for(target), style)
    if target.suffix.lower() in (".kml", ".gpx") and len(frame) and not _is_lines(frame):
        feedback.warn(f"“{target.name}” holds the shapes without their fields. Write a .gpkg to keep them.")


def write_layer(frame: gpd.GeoDataFrame, path: Path, layer: str, style: str | None = None) -> None:
    """Write `frame`, with its QML `style` if the file is a GeoPackage. A GeoPackage may be given several."""
    driver = _DRIVERS.get(path.suffix.lower())
    if driver is None:
        raise OutputError(f"The format of “{path.name}” is not known. End the name in one of: {', '.join(_DRIVERS)}.")
    if driver in _LONGITUDE_LATITUDE_ONLY:
        frame = frame.to_crs(WGS84)
    if driver == "KML" and _is_lines(frame):
        write_kml_lines(frame, path, layer)
    elif driver == "GPX" and _is_lines(frame):
        write_gpx_lines(frame, path)
    else:
        _write_with_gdal(_with_fields_for(driver, frame), path, layer, driver)
    if style and driver == "GPKG":
        store_style(path, layer, style)


def _is_lines(frame: gpd.GeoDataFrame) -> bool:
    types = set(frame.geom_type.dropna())
    return bool(types) and types <= {"LineString", "MultiLineString"}


def _with_fields_for(driver: str, frame: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Return a frame with the fields that a driver can safely write.

    KML and GPX have fields of their own, and pyogrio would write ours into them by position.
    """
    if driver == "KML":
        return gpd.GeoDataFrame({"Name": frame.iloc[:, 0].astype(str)}, geometry=frame.geometry)
    if driver == "GPX":
        return gpd.GeoDataFrame(geometry=frame.geometry)
    return guarded_frame(frame) if driver == "CSV" else frame


def _write_with_gdal(frame: gpd.GeoDataFrame, path: Path, layer: str, driver: str) -> None:
    promote = True if frame.geom_type.nunique() > 1 else None
    options = _OPTIONS.get(driver, {})
    try:
        with plain_name(path, writing=True) as name, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Normalized/laundered field name|(?s:Value .* has been truncated)")
            warnings.filterwarnings("ignore", "Layer name .* adjusted")
            pyogrio.write_dataframe(frame, name, layer=layer, driver=driver, promote_to_multi=promote, **options)
    except _GDAL_ERRORS as error:
        raise OutputError(
            f"Cannot write {path.name}: {error}. Check that the format can hold such a layer, and that the disk has "
            "room."
        ) from error


def fitted_to(frame: pd.DataFrame, suffix: str, feedback: Feedback) -> pd.DataFrame:
    """Return `frame` without the zones, hazards and lists of numbers that a file of this suffix cannot hold whole.

    Lost zones leave an empty cell, beside a `margin_m` that tells of them. The others leave the words “left out”,
    and hazards a note of what they were.
    """
    most_bytes = _MOST_BYTES.get(suffix.lower())
    if most_bytes is None:
        return frame
    if suffix.lower() == ".gpx":
        frame = _with_tabs_in_lists(frame)
    for field, contents in _CONTENTS.items():
        if field not in frame:
            continue
        is_too_long = [isinstance(cell, str) and len(cell.encode()) > most_bytes for cell in frame[field]]
        if not any(is_too_long):
            continue
        feedback.warn(
            f"A {suffix} file cannot hold the {contents} of {sum(is_too_long):,} of {len(frame):,} features, so their "
            f"field “{field}” is left out. Write a .gpkg to keep it."
        )
        frame = frame.copy()
        if field == HAZARDS:
            frame.loc[is_too_long, field] = frame.loc[is_too_long, field].map(cache(note_for))
        else:
            frame.loc[is_too_long, field] = None if field == ZONES else _LEFT_OUT
    return frame


def _with_tabs_in_lists(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a frame with tabs between the numbers of its lists.

    GDAL's GPX reader takes numbers with spaces between them for one number, and keeps only the first.
    """
    lists = [field for field in _LISTS if field in frame]
    return frame.assign(**{field: frame[field].map(_with_tabs) for field in lists})


def _with_tabs(cell: object) -> object:
    return cell.replace(" ", "\t") if isinstance(cell, str) else cell

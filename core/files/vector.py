"""Reading and writing vector layers, in the format that the file's extension names."""

from __future__ import annotations

import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import geopandas as gpd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from ..compute.projection import WGS84
from ..values.errors import InputError, OutputError
from .tables import guarded_frame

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


def read_layer(path: Path, kind: str, layer: str | None = None) -> gpd.GeoDataFrame:
    """Read the file's layer of `kind` (Point, LineString or Polygon). Where there are several, `layer` must choose."""
    if not path.exists():
        raise InputError(f"There is no file “{path}”. Check the name.")
    try:
        layers = dict(pyogrio.list_layers(path).tolist())
        if layer is not None and layer not in layers:
            raise InputError(f"“{path}” has no layer “{layer}”. Its layers are: {', '.join(layers)}.")
        fitting = [name for name, found in layers.items() if found and (kind in found or "Unknown" in found)]
        names = [layer] if layer else fitting or list(layers)[:1]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*too many members")  # CalTopo's fourth value
            frames = {name: pyogrio.read_dataframe(path, layer=name) for name in names}
    except (*_GDAL_ERRORS, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"Cannot read “{path}” as a vector layer: {error}") from error
    filled = [name for name, frame in frames.items() if len(frame)]
    if len(filled) > 1:
        raise InputError(f"“{path}” has several layers: {', '.join(filled)}. Name one, as in “{path}|{filled[0]}”.")
    frame = frames[filled[0]] if filled else gpd.GeoDataFrame(geometry=[], crs=WGS84)
    if not isinstance(frame, gpd.GeoDataFrame):
        raise InputError(f"“{path}” is a table without geometry. Give a {kind or 'vector'} layer.")
    if path.suffix.lower() == ".csv" and frame.crs is None and (abs(frame.total_bounds) <= (180, 90, 180, 90)).all():
        return frame.set_crs(WGS84)
    return frame


def write_layer(frame: gpd.GeoDataFrame, path: Path, layer: str, style: str | None = None) -> None:
    """Write `frame`, with its QML `style` if the file is a GeoPackage. A GeoPackage may be given several."""
    driver = _DRIVERS.get(path.suffix.lower())
    if driver is None:
        raise OutputError(f"The format of “{path.name}” is not known. End the name in one of: {', '.join(_DRIVERS)}.")
    if driver in _LONGITUDE_LATITUDE_ONLY:
        frame = frame.to_crs(WGS84)
    # These drivers have fields of their own, and pyogrio would write ours into them by position.
    if driver == "CSV":
        frame = guarded_frame(frame)
    elif driver == "KML":
        frame = gpd.GeoDataFrame({"Name": frame.iloc[:, 0].astype(str)}, geometry=frame.geometry)
    elif driver == "GPX":
        frame = gpd.GeoDataFrame(geometry=frame.geometry)
    promote = True if frame.geom_type.nunique() > 1 else None
    write_with_gdal(frame, path, layer=layer, driver=driver, promote_to_multi=promote, **_OPTIONS.get(driver, {}))
    if style and driver == "GPKG":
        store_style(path, layer, style)


def write_with_gdal(frame: gpd.GeoDataFrame, path: Path, **options: object) -> None:
    """`options` are pyogrio's."""
    with _writing(path), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Normalized/laundered field name|(?s:Value .* has been truncated)")
        pyogrio.write_dataframe(frame, path, **options)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except (*_GDAL_ERRORS, sqlite3.Error) as error:
        raise OutputError(
            f"Cannot write {path.name}: {error}. Check that the format can hold such a layer, and that the disk has "
            "room."
        ) from error


def check_replaceable(path: Path) -> None:
    """Refuse to replace a GeoPackage that holds more than the one layer named after it."""
    if path.suffix.lower() != ".gpkg" or not path.is_file():
        return
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            layers = {name for (name,) in database.execute("SELECT table_name FROM gpkg_contents")}
    except sqlite3.Error:
        return
    if others := sorted(layers - {path.stem, "layer_styles"}):
        raise OutputError(f"“{path}” holds other layers ({', '.join(others)}), which would be lost. Choose a new file.")


def store_style(path: Path, layer: str, style: str) -> None:
    """Add a layer's default style to the table of a GeoPackage in which QGIS looks for it."""
    with _writing(path), closing(sqlite3.connect(path)) as database, database:
        database.execute(
            "CREATE TABLE IF NOT EXISTS layer_styles (id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, "
            "f_table_catalog TEXT, f_table_schema TEXT, f_table_name TEXT, f_geometry_column TEXT, styleName TEXT, "
            "styleQML TEXT, styleSLD TEXT, useAsDefault BOOLEAN, description TEXT, owner TEXT, ui TEXT, "
            "update_time DATETIME)"
        )
        database.execute(
            "INSERT OR IGNORE INTO gpkg_contents (table_name, data_type, identifier, srs_id) "
            "VALUES ('layer_styles', 'attributes', 'layer_styles', 0)"
        )
        database.execute(
            "INSERT INTO layer_styles (f_table_catalog, f_table_schema, f_table_name, f_geometry_column, styleName, "
            "styleQML, useAsDefault) VALUES ('', '', ?, 'geom', ?, ?, 1)",
            (layer, layer, style),
        )

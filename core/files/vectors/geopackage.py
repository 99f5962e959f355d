"""Treat a GeoPackage as the database that it is, to list its layers, copy it, and store its styles."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from ...values.errors import OutputError

_SQLITE_HEADER = b"SQLite format 3\0"
_STYLES = "layer_styles"
_WAIT_S = 1.0


def layer_name_for(path: Path) -> str:
    """Return a file's stem as a layer's name, changed only where a GeoPackage would refuse it for a table."""
    name = "".join(filter(str.isprintable, path.stem))
    is_reserved = re.match(rf"\W|_|gpkg|sqlite_|rtree_|{_STYLES}$|$", name, re.IGNORECASE)
    return f"layer {name}" if is_reserved else name


def other_layers(path: Path, ours: Collection[str]) -> list[str]:
    """Return the layers of a GeoPackage besides `ours`. A file that cannot be looked into is refused."""
    if path.suffix.lower() != ".gpkg" or not path.is_file():
        return []
    try:
        with path.open("rb") as file:
            if file.read(len(_SQLITE_HEADER)) != _SQLITE_HEADER:
                return []
        # By its plain name, because SQLite refuses a Windows share in a file: URI.
        with closing(sqlite3.connect(path, timeout=_WAIT_S)) as database:
            layers = {name for (name,) in database.execute("SELECT table_name FROM gpkg_contents")}
            if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'qgis_projects'").fetchone():
                layers.add("qgis_projects")
    except (sqlite3.Error, OSError) as error:
        raise OutputError(
            f"Cannot tell whether “{path}” holds layers that would be lost ({error}). Close it in other programs, "
            "or choose a new file."
        ) from error
    return sorted(layers - {*ours, _STYLES})


def check_replaceable(path: Path) -> None:
    """Refuse to replace a GeoPackage that holds more than the one layer named after it."""
    if others := other_layers(path, [path.stem, layer_name_for(path)]):
        raise OutputError(f"“{path}” holds other layers ({', '.join(others)}), which would be lost. Choose a new file.")


def copy_database(source: Path, target: Path) -> None:
    """Copy a database with the edits that QGIS has saved to its -wal file, which a copy of the file would lack."""
    try:
        with closing(sqlite3.connect(source, timeout=_WAIT_S)) as original, closing(sqlite3.connect(target)) as copy:
            original.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
    except sqlite3.Error as error:
        raise OutputError(f"Cannot copy “{source}”: {error}. Check that the disk has room.") from error


def store_style(path: Path, layer: str, style: str) -> None:
    """Set a layer's default style, in the table in which QGIS looks for it."""
    try:
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")  # staging brings the finished file to the disk
            _store_style(database, layer, style)
    except sqlite3.Error as error:
        raise OutputError(f"Cannot write {path.name}: {error}. Check that the disk has room.") from error


def _store_style(database: sqlite3.Connection, layer: str, style: str) -> None:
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
    database.execute("DELETE FROM layer_styles WHERE f_table_name = ? AND styleName = ?", (layer, layer))
    database.execute(
        "INSERT INTO layer_styles (f_table_catalog, f_table_schema, f_table_name, f_geometry_column, styleName, "
        "styleQML, useAsDefault) VALUES ('', '', ?, 'geom', ?, ?, 1)",
        (layer, layer, style),
    )

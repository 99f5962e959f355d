"""QGIS opens and writes vector layers itself, and these steps hold it to the rules of core's own files.

They refuse what it has misread, add what it has left out, and fit a result to the format that it is written in.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj.exceptions import ProjError

from ..files.osm.source import is_osm_file
from ..files.tables.places import TABLE_SUFFIXES
from ..files.tables.writing import guarded_frame, unguarded_frame
from ..files.vectors.geopackage import check_replaceable, layer_name_for, store_style
from ..files.vectors.polygon_files import check_read_whole, other_polygons, spatial_layers
from ..files.vectors.vector import fitted_to, geometry_types, placed_table, read_layers
from ..files.zones.reading import has_own_reader, read_zones
from ..geo.projection import WGS84, looks_like_degrees, to_position
from ..logs.reading import is_flight_file
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.position import Position
from .named_files import is_log
from .outputs import Staging


@dataclass(frozen=True)
class LayerFile:
    """A layer file is the file behind an opened layer. `layer` is None where the user named only the file."""

    path: Path
    layer: str | None


def position_at(x: float, y: float, crs: str | None, projected_in: str | None = None) -> Position:
    """Return the position of a point on a map, and refuse one whose coordinate system is missing or seems wrong.

    `projected_in` is the name of `crs` for the user, if that is not in degrees.
    """
    if crs is None:
        raise InputError(
            "This is not a point with a coordinate system, so x and y could be read in either order. "
            "Write it as “9.58,47.11 [EPSG:4326]”, longitude first, or as “47.11 N, 9.58 E”."
        )
    if projected_in is not None and abs(x) <= 180 and abs(y) <= 180:
        raise InputError(
            f"{x:g},{y:g} look like degrees, but would be read in {projected_in}. "
            "Add [EPSG:4326] and put the longitude first, or write it as “47.11 N, 9.58 E”."
        )
    return to_position(x, y, crs)


def check_crs(frame: gpd.GeoDataFrame) -> None:
    """Refuse a layer that is said to be projected, although its coordinates look like degrees."""
    if frame.crs and frame.crs.is_projected and frame.crs.area_of_use and len(frame) and looks_like_degrees(frame):
        raise InputError(
            f"The layer's coordinates look like degrees, but it is said to be in {frame.crs.name}. Set its true "
            "coordinate system. A CSV takes that of any .prj file with its name."
        )


def check_opened(file: LayerFile, feedback: Feedback, *, is_paths: bool) -> None:
    """Refuse a file of which QGIS would take too little, before its layer is read.

    That is a log that is given as paths, or a whole file with several layers of one kind, of which QGIS takes the
    first. Further layers of other kinds get a warning.
    """
    if is_paths and is_log(file.path):
        raise InputError(
            f"QGIS opened “{file.path.name}” without its times and heights, and with any jumps, holes and "
            "outlines, which would count as searched. Run Import flights on it, and use that layer."
        )
    if file.layer is None and len(names := spatial_layers(file.path)) > 1:
        kind = str(geometry_types(file.path).get(names[0])).removeprefix("Multi").partition(" ")[0]
        if len(alike := read_layers(file.path, kind)) > 1:
            raise InputError(
                f"“{file.path.name}” has several layers: {', '.join(alike)}. Add it to the project and choose one, "
                f"or name one, as in “{file.path.name}|layername={next(iter(alike))}”."
            )
        feedback.warn(
            f"Only the layer “{names[0]}” of “{file.path.name}” is used, and not {', '.join(names[1:])}. Add "
            "the file to the project, and choose or merge its layers."
        )


def as_core_reads(frame: gpd.GeoDataFrame, file: LayerFile | None, *, is_paths: bool) -> gpd.GeoDataFrame:
    """Return an opened layer as core reads its file. A CSV loses its guards against formulas, and paths get a CRS."""
    if file is None or file.path.suffix.lower() != ".csv":
        return frame
    if is_paths and not frame.crs:
        frame = placed_table(frame, file.path)
    return unguarded_frame(frame)


def places_in(frame: gpd.GeoDataFrame, file: LayerFile | None) -> Path | gpd.GeoDataFrame:
    """Return an opened layer of clues or hypotheses, or its file if it is a table that was opened without geometry."""
    if file is None:
        return frame
    if file.path.suffix.lower() in TABLE_SUFFIXES and (frame.crs is None or frame.geometry.isna().all()):
        return file.path
    check_read_whole(file.path)
    return frame


def hazards_in(name: str, frame: gpd.GeoDataFrame, file: LayerFile | None) -> str | tuple[str, gpd.GeoDataFrame]:
    """Return an opened layer of hazards with its name, or its file if that is OpenStreetMap data or a table."""
    if file is not None and (is_osm_file(file.path) or isinstance(places_in(frame, file), Path)):
        return str(file.path)
    return name, as_core_reads(frame, file, is_paths=False)


def table_behind(file: LayerFile) -> str | None:
    """Return FILE or FILE|SHEET for an opened layer of a table, whose header and numbers QGIS may misread."""
    if file.path.suffix.lower() not in TABLE_SUFFIXES:
        return None
    return str(file.path) if file.layer is None else f"{file.path}|{file.layer}"


def unopened_polygons(files: Sequence[LayerFile], feedback: Feedback) -> list[gpd.GeoDataFrame]:
    """Return the polygon layers of the files that were given whole, of which QGIS opens only the first."""
    frames = []
    for path in dict.fromkeys(file.path for file in files):
        frames += other_polygons(path, [file.layer for file in files if file.path == path], feedback)
    return frames


def is_read_as_paths(file: Path) -> bool:
    """Return whether core must read a file of paths in place of QGIS, as it must logs, mission files and tables."""
    return file.suffix.lower() == ".csv" or is_flight_file(file)


def is_read_as_zones(file: LayerFile, *, is_opened: bool = True) -> bool:
    """Return whether core must read a file of zones, because QGIS shows less of it.

    QGIS drops the circles, heights and links of some formats. If the file `is_opened` whole, it also shows only the
    first of several layers.
    """
    if has_own_reader(file.path):
        return True
    return is_opened and file.layer is None and len(spatial_layers(file.path)) > 1


def zones_in(files: Sequence[LayerFile], opened: Sequence[Path], feedback: Feedback) -> list[gpd.GeoDataFrame]:
    """Return the layers of zones in `files`, and refuse a file that QGIS has `opened` and cannot have read whole.

    A file is read once, however many of its layers are given.
    """
    for path in dict.fromkeys(opened):
        check_read_whole(path)
    frames = []
    for path in dict.fromkeys(file.path for file in files):
        layers = [file.layer for file in files if file.path == path]
        frames += read_zones(path, [] if None in layers else set(filter(None, layers)), feedback)
    return frames


def is_csv_of_lines(destination: str, geometry_type: str) -> bool:
    """Return whether lines go to a CSV file, where they are kept as WKT in degrees. QGIS would leave them out."""
    return destination.lower().endswith(".csv") and "LineString" in geometry_type


def in_crs(frame: gpd.GeoDataFrame, crs: str) -> gpd.GeoDataFrame:
    """Return a result in another coordinate system, and refuse one from which its places would not come back."""
    try:
        moved = frame.to_crs(crs)
        back = moved.geometry.to_crs(frame.crs)
    except ProjError:
        raise InputError("The result cannot be brought into this coordinate system. Choose another.") from None
    there, again = (shapely.get_coordinates(each.to_numpy()) for each in (frame.geometry, back))
    if not np.allclose(there, again, rtol=0, atol=1e-6 if frame.crs.is_geographic else 0.1):
        raise InputError("This coordinate system is not made for the place of the search. Choose another.")
    return moved


def fitted_for(frame: pd.DataFrame, destination: str, geometry_type: str, feedback: Feedback) -> pd.DataFrame:
    """Return a result as the format of its destination can hold it, with a warning about what it cannot."""
    destination = destination.lower()
    in_degrees = destination.endswith(".gpx") or is_csv_of_lines(destination, geometry_type)
    if isinstance(frame, gpd.GeoDataFrame) and in_degrees:
        frame = frame.to_crs(WGS84)
    frame = fitted_to(frame, Path(destination).suffix, feedback)
    return guarded_frame(frame) if destination.endswith(".csv") else frame


@contextmanager
def staged_layer(target: Path, style: str | None, staging: Staging) -> Iterator[tuple[Path, str | None]]:
    """Yield the file in which to write the layer that will become `target`, and its name if that is a GeoPackage.

    A GeoPackage gets the `style` when the block ends, so the file must be closed by then.
    """
    scratch = staging.path_for(target)
    check_replaceable(target)
    name = layer_name_for(scratch) if scratch.suffix.lower() == ".gpkg" else None
    yield scratch, name
    if style and name:
        store_style(scratch, name, style)

"""Write line layers as KML and GPX, with their fields.

GDAL's drivers for these have fields of their own, into which pyogrio would write ours by position.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import geopandas as gpd
import pandas as pd
import shapely

from ...values.product import NAME
from ..markup import escaped

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_KML_TYPES = {"i": "int", "u": "int", "f": "double"}
_KML_STYLE = "<Style><LineStyle><color>ff0000ff</color></LineStyle></Style>"


def write_kml_lines(lines: gpd.GeoDataFrame, path: Path, layer: str, altitude_mode: str = "clampToGround") -> None:
    """Write a placemark for each feature, with its fields as ExtendedData. `lines` are in longitude and latitude."""
    schema = "".join(
        f'<SimpleField name="{escaped(field)}" type="{_KML_TYPES.get(lines[field].dtype.kind, "string")}"/>\n'
        for field in _fields(lines)
    )
    placemarks = "".join(_placemark(name, cells, line, altitude_mode) for name, cells, line in _features(lines))
    path.write_text(
        f'{_DECLARATION}<kml xmlns="http://www.opengis.net/kml/2.2">\n<Document>\n'
        f'<Schema name="fields" id="fields">\n{schema}</Schema>\n'
        f"<Folder><name>{escaped(layer)}</name>\n{placemarks}</Folder>\n</Document>\n</kml>\n",
        encoding="utf-8",
    )


def write_gpx_lines(lines: gpd.GeoDataFrame, path: Path) -> None:
    """Write routes, or tracks if any feature is a MultiLineString. The fields are extensions, in GDAL's namespace."""
    element = _track if (lines.geom_type == "MultiLineString").any() else _route
    write_gpx([element(name, cells, line) for name, cells, line in _features(lines)], path)


def write_gpx(elements: Iterable[str], path: Path) -> None:
    """Write a GPX file with these elements, which are markup. Waypoints must come first, then routes, then tracks."""
    path.write_text(
        f'{_DECLARATION}<gpx version="1.1" creator="{NAME}" xmlns="http://www.topografix.com/GPX/1/1" '
        f'xmlns:ogr="http://osgeo.org/gdal">\n{"".join(elements)}</gpx>\n',
        encoding="utf-8",
    )


def _fields(lines: gpd.GeoDataFrame) -> list[str]:
    """Return all fields but the name, which has an element of its own."""
    return [field for field in lines.columns if field not in (lines.geometry.name, "name")]


def _features(lines: gpd.GeoDataFrame) -> Iterator[tuple[str, dict[str, str], shapely.Geometry]]:
    """Yield each feature's name and filled cells, as XML text, and its geometry.

    Without a name, its first cell serves.
    """
    fields = _fields(lines)
    for row in lines.to_dict("records"):
        filled = {field: escaped(cell) for field, cell in row.items() if field in fields and pd.notna(cell)}
        name = escaped(row["name"]) if pd.notna(row.get("name")) else next(iter(filled.values()), "")
        yield name, filled, row[lines.geometry.name]


def _placemark(name: str, cells: Mapping[str, str], line: shapely.Geometry, altitude_mode: str) -> str:
    data = "".join(f'<SimpleData name="{escaped(field)}">{cell}</SimpleData>\n' for field, cell in cells.items())
    parts = [_line_string(part, altitude_mode) for part in shapely.get_parts(line)]
    geometry = parts[0] if len(parts) == 1 else f"<MultiGeometry>\n{''.join(parts)}</MultiGeometry>\n"
    return (
        f"<Placemark>\n<name>{name}</name>\n{_KML_STYLE}\n"
        f'<ExtendedData><SchemaData schemaUrl="#fields">\n{data}</SchemaData></ExtendedData>\n'
        f"{geometry}</Placemark>\n"
    )


def _line_string(line: shapely.LineString, altitude_mode: str) -> str:
    points = " ".join(",".join(map(_decimal, point)) for point in line.coords)
    return f"<LineString><altitudeMode>{altitude_mode}</altitudeMode><coordinates>{points}</coordinates></LineString>\n"


def _route(name: str, cells: Mapping[str, str], line: shapely.Geometry) -> str:
    points = "".join(gpx_points("rtept", part) for part in shapely.get_parts(line))
    return f"<rte>\n<name>{name}</name>\n{_extensions(cells)}{points}</rte>\n"


def _track(name: str, cells: Mapping[str, str], line: shapely.Geometry) -> str:
    segments = "".join(f"<trkseg>\n{gpx_points('trkpt', part)}</trkseg>\n" for part in shapely.get_parts(line))
    return f"<trk>\n<name>{name}</name>\n{_extensions(cells)}{segments}</trk>\n"


def _extensions(cells: Mapping[str, str]) -> str:
    elements = []
    for field, cell in cells.items():
        tag = "ogr:" + re.sub(r"\W|^(?=\d)", "_", field, flags=re.ASCII)
        elements.append(f"<{tag}>{cell}</{tag}>\n")
    return f"<extensions>\n{''.join(elements)}</extensions>\n"


def gpx_points(tag: str, line: shapely.LineString) -> str:
    """Return an element of this tag for each vertex of a line in longitude and latitude."""
    points = []
    for lon, lat, *height_m in line.coords:
        elevation = f"<ele>{_decimal(height_m[0])}</ele>" if height_m else ""
        points.append(f'<{tag} lat="{_decimal(lat)}" lon="{_decimal(lon)}">{elevation}</{tag}>\n')
    return "".join(points)


def _decimal(value: float) -> str:
    """Return a number as text without an exponent, which GPX forbids."""
    return f"{value:.12f}".rstrip("0").rstrip(".")

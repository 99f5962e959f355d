"""Read the zones in JSON that GDAL reads in part or not at all: ED-269, ED-318 and a QGroundControl plan's fence."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape

from ...values.errors import InputError
from ...values.typed_text import with_plain_spaces
from .rows import ZoneRow, disc, limit_cells

_BEYOND_FENCE_DEG = 0.6  # of latitude: further than any way around a zone leads


def json_zones(document: Any) -> list[ZoneRow] | None:
    """Return a row for each part of each zone, or None if the document is in none of these formats."""
    if isinstance(document, dict) and document.get("fileType") in ("Plan", "GeoFence"):
        fence = document.get("geoFence", document)
        areas = [each for key in ("polygons", "circles") for each in _listed(_member(fence, key))]
        return _rows(areas, _fence_rows)
    members = [_member(document, key) for key in ("UASZoneList", "features")]
    zones = _listed(next(filter(None, members), document))
    parts = [part for zone in zones for part in _listed(_member(zone, "geometry"))]
    if any(_member(part, "horizontalProjection") for part in parts):
        return _rows(zones, _ed269_rows)
    parts += [each for part in parts for each in _listed(_member(part, "geometries"))]
    if any(isinstance(_member(part, key), dict) for part in parts for key in ("layer", "extent")):
        return _rows(zones, _ed318_rows)
    return None


def _member(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None


def _listed(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value else []


def _rows(zones: list[Any], rows_of: Callable[[Any], Iterator[ZoneRow]]) -> list[ZoneRow]:
    """Return the rows of all zones. One that cannot be read, or that has no shape, is refused by its name."""
    rows = []
    for number, zone in enumerate(zones, start=1):
        name = _name(_member(zone, "properties") or zone) or f"zone {number}"
        try:
            own = list(rows_of(zone))
            if not own or any(row["geometry"].is_empty for row in own):
                raise ValueError("it has no shape")
        except (
            LookupError,
            TypeError,
            ValueError,
            AttributeError,
            OverflowError,
            shapely.errors.ShapelyError,
        ) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).strip()
            raise InputError(f"“{name}” cannot be read ({cause}). Mend it, or get the file again") from None
        rows += [{"name": name} | row for row in own]
    return rows


def _name(fields: Any) -> str:
    """Return a zone's name, in English if it has several, or else its identifier."""
    names = sorted(_listed(_member(fields, "name")), key=lambda each: not str(_member(each, "lang")).startswith("en"))
    texts = [_member(each, "text") if isinstance(each, dict) else each for each in names]
    return with_plain_spaces(str(next(filter(None, texts), None) or _member(fields, "identifier") or ""))


def _ed269_rows(zone: Any) -> Iterator[ZoneRow]:
    for part in _listed(zone["geometry"]):
        outline, unit = part["horizontalProjection"], part.get("uomDimensions")
        lower = part.get("lowerLimit"), unit, part.get("lowerVerticalReference")
        upper = part.get("upperLimit"), unit, part.get("upperVerticalReference")
        # A radius is taken in metres even where the heights are in feet, which is the wider of the two readings.
        geometry = disc(outline["center"], float(outline["radius"])) if outline["type"] == "Circle" else shape(outline)
        yield {"restriction": zone.get("restriction"), **limit_cells(lower, upper), "geometry": geometry}


def _ed318_rows(feature: Any) -> Iterator[ZoneRow]:
    whole = feature["geometry"]
    for part in whole.get("geometries", [whole]):
        layer = part.get("layer") or whole.get("layer") or {}
        unit = layer.get("uom", "m")
        lower = layer.get("lower"), unit, layer.get("lowerReference")
        upper = layer.get("upper"), unit, layer.get("upperReference")
        geometry = (
            disc(part["coordinates"], float(part["extent"]["radius"])) if part["type"] == "Point" else shape(part)
        )
        restriction = _member(feature.get("properties"), "type")
        yield {"restriction": restriction, **limit_cells(lower, upper), "geometry": geometry}


def _fence_rows(area: Any) -> Iterator[ZoneRow]:
    """Yield the area, or all around it if the aircraft must stay inside. A plan has the latitude first."""
    if "circle" in area:
        outline = disc(area["circle"]["center"][1::-1], float(area["circle"]["radius"]))
    else:
        outline = shapely.Polygon(np.array(area["polygon"], dtype=float)[:, 1::-1])
    if not area["inclusion"]:
        yield {"geometry": outline}
        return
    west, south, east, north = outline.bounds
    wider_deg = _BEYOND_FENCE_DEG / max(math.cos(math.radians(north)), 0.1)
    around = shapely.box(west - wider_deg, south - _BEYOND_FENCE_DEG, east + wider_deg, north + _BEYOND_FENCE_DEG)
    yield {"name": "outside the fence", "geometry": around.difference(shapely.make_valid(outline))}

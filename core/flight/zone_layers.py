"""Read the no-fly zones around a search from layers. Each feature is kept, or the whole is refused."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from ..geo.arrays import Floats, Geometries
from ..geo.projection import GEOD, WGS84, circle, is_ring, reproject, to_position
from ..geo.shapes import Polygons, as_layers, outlines_in, parts_of, repair
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.limits import MAX_ZONE_RADIUS_M, MAX_ZONES
from ..values.position import Position
from .zones import ALL_HEIGHTS, GROUND, SEA, Heights, NoFlyZones, Zone

GivenZones: TypeAlias = Polygons | NoFlyZones

FOOT_M = 0.3048
UNRESTRICTED = "NO_RESTRICTION"
_KEPT_M = 100_000  # twice as far as any way around a zone leads
_NEAR_M = 50_000
_APART_M = 100_000
_SWAPPED_FROM_M = 500_000  # nearer than this, the zones of one country may be mirror images of each other
_HALF_WIDTH_M = 0.01  # that a line or a point is given, to be a polygon like any other zone
_HIGHEST_FAA_CEILING_FT = 400


def as_zones(given: GivenZones, crs: str, scene: shapely.Geometry, feedback: Feedback) -> NoFlyZones:
    """Return the zones around the `scene`, where the drones fly. Misplaced ones get a warning or an error.

    A bare geometry is taken to be in `crs`.
    """
    if given is None or isinstance(given, NoFlyZones):
        return given or NoFlyZones()
    layers = as_layers(given, crs)
    if (count := sum(map(len, layers))) > MAX_ZONES:
        raise InputError(f"There are {count:,} zones, and the limit is {MAX_ZONES:,}. Give those of the region only.")
    layers = [shapes for layer in layers if len(shapes := zone_shapes(layer))]
    if not layers:
        raise InputError("The layer has no polygons, lines or points. Draw or select a zone, or choose another layer.")

    middle = scene.envelope.centroid
    centre = to_position(middle.x, middle.y, crs)
    radius_m = math.dist(scene.bounds[:2], scene.bounds[2:]) / 2
    boxes = [_boxes_in_degrees(layer, crs) for layer in layers]
    _check_places(np.concatenate(boxes), centre, radius_m, feedback)

    zones: list[Zone] = []
    unrestricted = distant = 0
    for layer, box in zip(layers, boxes, strict=True):
        near = layer[_distances_m(box, centre) - radius_m <= _KEPT_M]
        is_unrestricted = (_cells(near, "restriction") == UNRESTRICTED) | (_cells(near, "type") == UNRESTRICTED)
        distant += layer.index.nunique() - near.index.nunique()
        unrestricted += near[is_unrestricted].index.nunique()
        zones += _zones_of(near[~is_unrestricted], crs, feedback)
    return NoFlyZones(tuple(zones), unrestricted, distant)


def zone_shapes(layer: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Return a row for each polygon, line and point, with its feature's fields, indexed by the feature's number.

    A closed line becomes a polygon, and the point at which a polygon is labelled is left out.
    """
    parts, feature = parts_of(layer)
    dimension = shapely.get_dimensions(parts)
    if len(lines := np.flatnonzero(dimension == 1)):
        in_degrees = reproject(gpd.GeoDataFrame(geometry=parts[lines], crs=layer.crs), WGS84).geometry
        for index, line in zip(lines, in_degrees, strict=True):
            is_on_earth = np.abs(line.bounds).max() <= 360  # any other is refused with the layer's bounds
            if (
                is_on_earth
                and is_ring(shapely.get_coordinates(line))
                and not (area := _enclosed(parts[index])).is_empty
            ):
                parts[index], dimension[index] = area, 2

    is_label = np.zeros(len(parts), bool)
    for index in np.flatnonzero((dimension == 0) & np.isin(feature, feature[dimension == 2])):
        own = slice(*np.searchsorted(feature, [feature[index], feature[index] + 1]))
        is_label[index] = shapely.GeometryCollection(list(parts[own][dimension[own] == 2])).envelope.covers(
            parts[index]
        )
    fields = pd.DataFrame(layer.drop(columns=layer.geometry.name)).reset_index(drop=True).loc[feature]
    return gpd.GeoDataFrame(fields, geometry=parts, crs=layer.crs)[~is_label]


def _enclosed(ring: shapely.Geometry) -> shapely.Geometry:
    """Return the area inside a closed line, which is empty if the line only leads out and back."""
    area = repair(shapely.Polygon(shapely.get_coordinates(ring)))
    if not area.area:
        return shapely.Polygon()
    # Wherever it crosses or retraces itself, the line stays a part of the zone.
    return area if ring.is_simple else area.union(ring.buffer(ring.length * 1e-6))


def _zones_of(shapes: gpd.GeoDataFrame, crs: str, feedback: Feedback) -> list[Zone]:
    """Return a zone in `crs` for each feature that the rows of `zone_shapes` belong to."""
    if not len(shapes):
        return []
    outlines = outlines_in(shapes, crs, feedback)
    radii_m = _radii_m(shapes, outlines)
    for index in np.flatnonzero(shapely.get_dimensions(outlines) < 2):
        is_circle = isinstance(outlines[index], shapely.Point) and radii_m[index] > 0
        outlines[index] = (
            circle(outlines[index].coords[0], radii_m[index])
            if is_circle
            else outlines[index].buffer(_HALF_WIDTH_M, quad_segs=1)
        )

    names = _cells(shapes, "name").fillna(_cells(shapes, "identifier")).tolist()
    heights = _heights(shapes, feedback)
    features, firsts = np.unique(shapes.index, return_index=True)
    return [
        Zone(
            own[0] if len(own) == 1 else shapely.union_all(own),
            heights[first],
            f"feature {feature + 1}" if pd.isna(names[first]) else " ".join(str(names[first]).split())[:80],
        )
        for feature, first, own in zip(features, firsts, np.split(outlines, firsts[1:]), strict=True)
    ]


def _cells(layer: pd.DataFrame, field: str) -> pd.Series[Any]:
    """Return the values of the field that has this name in any letter case. An empty cell is missing."""
    name = next((name for name in layer if str(name).lower() == field), None)
    cells = pd.Series(None if name is None else layer[name].to_numpy(), index=layer.index, dtype=object)
    return cells.where(cells.astype(str).str.strip() != "")


def _numbers(layer: pd.DataFrame, field: str) -> Floats:
    return np.asarray(pd.to_numeric(_cells(layer, field), errors="coerce"), dtype=float)


def _radii_m(shapes: gpd.GeoDataFrame, outlines: Geometries) -> Floats:
    """Return the radius that each row's fields give it. A circle whose radius is lost or unreadable is refused."""
    is_point = shapely.get_dimensions(outlines) == 0
    field = "radius_m" if _cells(shapes, "radius_m").notna().any() else "radius"
    radii_m = _numbers(shapes, field)
    is_given = is_point & _cells(shapes, field).notna().to_numpy()
    if len(bad := shapes.index[is_given & ~((radii_m >= 0) & (radii_m <= MAX_ZONE_RADIUS_M))]):
        raise InputError(
            f"The field “{field}” of feature {bad[0] + 1} is no radius. Give a number of metres, up to "
            f"{MAX_ZONE_RADIUS_M:,.0f}."
        )
    for other in (name for name in map(str, shapes.columns) if "radius" in name.casefold() and name != field):
        if (is_point & ~is_given & shapes[other].notna().to_numpy()).any():
            raise InputError(f"The field “{other}” is not read as a radius. Give the metres in a field radius_m.")
    if (is_point & ~is_given & (_cells(shapes, "variant").notna() & _cells(shapes, "identifier").notna())).any():
        raise InputError(
            "The layer has circles of ED-318 that have lost their radius. Give the authority's file itself, whole."
        )
    return radii_m


def _heights(shapes: gpd.GeoDataFrame, feedback: Feedback) -> list[Heights]:
    """Return the heights that each row covers. A limit that is not stated in full is no limit."""
    if (ceilings_m := _faa_ceilings_m(shapes)) is not None:
        feedback.info("The field CEILING is read as in the FAA's facility maps: a cell is closed above that height.")
        return [Heights(lower_m) if lower_m > 0 else ALL_HEIGHTS for lower_m in ceilings_m.tolist()]
    lowers = zip(_numbers(shapes, "lower_m").tolist(), _cells(shapes, "lower_from"), strict=True)
    uppers = zip(_numbers(shapes, "upper_m").tolist(), _cells(shapes, "upper_from"), strict=True)
    return [_stated_heights(*lower, *upper) for lower, upper in zip(lowers, uppers, strict=True)]


def _stated_heights(lower_m: float, lower_from: object, upper_m: float, upper_from: object) -> Heights:
    """Return the heights of four cells. Files write 0 for a limit that there is not."""
    if lower_from == upper_from and upper_m <= lower_m and upper_m != 0:
        return ALL_HEIGHTS
    limits: dict[str, Any] = {}
    if lower_from in (GROUND, SEA) and 0 < lower_m < math.inf:
        limits |= {"lower_m": lower_m, "lower_from": lower_from}
    if upper_from in (GROUND, SEA) and 0 < upper_m < math.inf:
        limits |= {"upper_m": upper_m, "upper_from": upper_from}
    return Heights(**limits)


def _faa_ceilings_m(shapes: gpd.GeoDataFrame) -> Floats | None:
    """Return the heights up to which a facility map's cells are open, or None for any other layer.

    Elsewhere a ceiling is the top of a zone, which then has a floor too, or another unit, or reaches higher.
    """
    ceilings_ft, units = _numbers(shapes, "ceiling"), _cells(shapes, "unit").dropna()
    is_in_feet = all(str(unit).lower() in ("feet", "ft") for unit in units) and (len(units) or "CEILING" in shapes)
    has_floor = any(word in str(name).lower() for name in shapes for word in ("floor", "lower", "bottom", "base"))
    if not is_in_feet or has_floor or np.isnan(ceilings_ft).all() or np.nanmax(ceilings_ft) > _HIGHEST_FAA_CEILING_FT:
        return None
    return ceilings_ft * FOOT_M


def _boxes_in_degrees(shapes: gpd.GeoDataFrame, crs: str) -> Floats:
    """Return rows of west, south, east and north. Coordinates that lie nowhere on Earth are refused."""
    boxes: Floats = shapely.bounds(reproject(shapes[[shapes.geometry.name]], WGS84).geometry.to_numpy())
    reproject(shapes[(np.abs(boxes) > (360, 90, 360, 90)).any(axis=1)], crs)
    return boxes


def _distances_m(boxes: Floats, position: Position) -> Floats:
    """Return about how far each box in degrees lies from a position. One that spans half the Earth may cross 180°."""
    west, south, east, north = boxes.T
    middle = (west + east) / 2
    lon = np.clip((position.lon - middle + 180) % 360 - 180 + middle, west, east)
    lon = np.where(east - west > 180, position.lon, lon)
    lat, count = np.clip(position.lat, south, north), len(boxes)
    return np.asarray(GEOD.inv([position.lon] * count, [position.lat] * count, lon.tolist(), lat.tolist())[2])


def _check_places(boxes: Floats, centre: Position, radius_m: float, feedback: Feedback) -> None:
    """Refuse a distant zone that would be near with latitude and longitude swapped, and warn of any that stray."""
    away_m = _distances_m(boxes, centre) - radius_m
    is_far = away_m > _NEAR_M
    if not is_far.any():
        return
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2
    fits_swapped = _distances_m(np.tile(middles[:, ::-1], 2), centre) - radius_m <= _NEAR_M

    def place(index: np.intp) -> Position:
        return Position(lat=float(middles[index, 1]), lon=float((middles[index, 0] + 180) % 360 - 180))

    if len(swapped := np.flatnonzero(fits_swapped & (away_m > _SWAPPED_FROM_M))):
        raise InputError(
            f"The no-fly zone at {place(swapped[0])} lies {away_m[swapped[0]] / 1000:,.0f} km away, but would lie here "
            "with latitude and longitude swapped. Correct their order, or remove the zone."
        )
    if is_far.all():
        feedback.warn(
            f"The nearest no-fly zone is {away_m.min() / 1000:,.0f} km away. Check their coordinate system, and the "
            "order of latitude and longitude."
        )
        return
    lon, lat = np.radians(middles).T
    points_m = GEOD.a * np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    is_alone = KDTree(np.unique(points_m, axis=0)).query(points_m, k=2)[0][:, 1] > _APART_M
    if len(strays := np.flatnonzero(is_far & (is_alone | fits_swapped))):
        feedback.warn(
            f"{len(strays)} of the no-fly zones lie far from all the others, such as the one at {place(strays[0])}, "
            f"{away_m[strays[0]] / 1000:,.0f} km away. If it belongs here, its latitude and longitude may be swapped, "
            "and nothing keeps the drones out of it."
        )

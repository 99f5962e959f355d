"""The segments into which a search manager has cut the area are ranked by their probability."""

from __future__ import annotations

import geopandas as gpd
import numpy as np
import shapely

from ..flight.layers.plan_fields import label_of
from ..geo.arrays import Floats, Ints
from ..geo.grid import Grid
from ..geo.projection import reproject_outlines
from ..geo.shapes import clip_shapes
from ..landscape.features import field_named
from ..values.checks import check_choice
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.limits import MAX_SEGMENTS
from ..values.vocabulary import SEGMENT_RANKS
from .coverage import Coverage
from .operation import Operation

REST = "Rest of the world"
_NAME_FIELDS = ("title", "name", "letter", "segment")
_NOTABLE_SHARE = 0.01


def ranked_segments(
    operation: Operation, segments: gpd.GeoDataFrame, name_field: str, rank_by: str, feedback: Feedback
) -> gpd.GeoDataFrame:
    """Return a row per polygon, the best first, and one without geometry for all else. `pod` is for all searches."""
    check_choice(rank_by, SEGMENT_RANKS, "order", "rank_by")
    now = operation.now
    names, polygons = named_polygons(segments, name_field, now.crs, feedback)
    union = shapely.union_all(polygons)
    poa, pod = _poa_and_pod(operation, [*polygons, union], feedback)
    _check_places(polygons, union, now.search_area, feedback)
    _report_overlap(poa[:-1].sum() - poa[-1], feedback)
    poa[-1] = max(1 - poa[-1], 0)  # from all the segments to the rest of the world

    area_km2 = np.append(shapely.area(polygons) / 1e6, np.nan)
    columns = {
        "name": [*names, REST],
        "poa": poa,
        "area_km2": area_km2,
        "density": poa / area_km2,
        "pod": pod,
    }
    table = gpd.GeoDataFrame(columns, geometry=[*polygons, None], crs=now.crs)
    ranks = table[rank_by][:-1].round(12).rank(method="min", ascending=False)
    table.insert(0, "rank", ranks.astype("Int64"))
    return table.sort_values("rank", kind="stable").rename(columns={"density": "poa_per_km2"}).reset_index(drop=True)


def _poa_and_pod(operation: Operation, polygons: list[shapely.Geometry], feedback: Feedback) -> tuple[Floats, Floats]:
    """Return the probability that is now in each polygon, and the share of its first that the searches took away.

    The last polygon is the union of the others, and its POD is that of all ground outside it.
    """
    first = operation.first
    coverage = Coverage.of(first, operation.plans, feedback.part(0, 0.5)) if operation.periods else None
    first_poa = np.zeros(len(polygons))
    found = np.zeros(len(polygons))
    for index, polygon in enumerate(polygons):
        feedback.progress(0.5 + 0.5 * index / len(polygons))
        cells, shares = cell_shares(first.grid, polygon)
        first_poa[index] = shares @ first.probability.take(cells)
        found[index] = min(coverage.found_in(polygon), first_poa[index]) if coverage else 0
    all_found = coverage.found if coverage else 0
    poa = (first_poa - found) / (1 - all_found)

    if first.origin.searches:
        feedback.warn(
            "The map was updated without its first map and flights beside it, so the POD so far is not known."
        )
        return poa, np.full(len(poa), np.nan)
    first_poa[-1] = 1 - first_poa[-1]
    found[-1] = all_found - found[-1]
    pod = np.divide(found, first_poa, out=np.zeros(len(poa)), where=first_poa > 1e-9)
    return poa, pod.clip(0, 1).round(6)


def named_polygons(
    segments: gpd.GeoDataFrame, field: str, crs: str, feedback: Feedback
) -> tuple[list[str], list[shapely.Geometry]]:
    """Return the names and the valid polygons of the segments, in `crs`."""
    if field:
        if (found := field_named(segments, field)) is None:
            raise InputError(f"The segments have no field “{field}”. Check its name.", "name_field")
        field = found
    if len(segments) > MAX_SEGMENTS:
        raise InputError(
            f"There are {len(segments):,} segments; the limit is {MAX_SEGMENTS:,}. Select some.", "segments"
        )
    layer = gpd.GeoDataFrame({"name": _names(segments, field)}, geometry=segments.geometry.to_numpy(), crs=segments.crs)
    layer = layer[(shapely.get_dimensions(layer.geometry.to_numpy()) == 2) & ~layer.is_empty]
    if len(layer):
        layer = reproject_outlines(layer, crs)
        layer = clip_shapes(layer, shapely.box(*layer.total_bounds).buffer(1), feedback)
        layer = layer[layer.area > 0]
    if not len(layer):
        raise InputError("There are no polygons to rank. Draw or select at least one.", "segments")
    _report_left_out(segments, len(layer), feedback)
    return list(layer["name"]), list(layer.geometry)


def _names(segments: gpd.GeoDataFrame, field: str) -> list[str]:
    """Return each segment's text in `field`, or in the first of the usual fields, or else its number from 1."""
    if not field:
        usual = [field_named(segments, name) for name in _NAME_FIELDS]
        field = next((found for found in usual if found), "")
    labels = [label_of(value) for value in segments[field]] if field else [""] * len(segments)
    return [label or str(number) for number, label in enumerate(labels, start=1)]


def _report_left_out(segments: gpd.GeoDataFrame, kept: int, feedback: Feedback) -> None:
    """Report the features that are not ranked.

    Markers, lines and CalTopo's folders are no segments. Anything else was meant as one, and gets a warning.
    """
    shapes = segments.geometry.to_numpy()
    is_other = ~shapely.is_empty(shapes) & np.isin(shapely.get_dimensions(shapes), (0, 1))
    if "class" in segments:
        is_other |= segments["class"].isin(("Folder", "OperationalPeriod")).to_numpy()
    if is_other.any():
        feedback.info(f"Left out {is_other.sum():,} features that are not polygons.")
    lost = len(segments) - kept - is_other.sum()
    if lost > 0:
        feedback.warn(
            f"Left out {lost:,} segments that have no area, or no shape that can be read. Their ground counts as "
            "the rest of the world until you draw them again."
        )


def cell_shares(grid: Grid, polygon: shapely.Geometry) -> tuple[Ints, Floats]:
    """Return the cells that a polygon touches, and the share of each that it holds."""
    centres = _centres_around(grid, polygon)
    # A cell whose centre is farther than this from the outline lies wholly on one side of it.
    reach_m = 0.75 * grid.cell_m
    inner = polygon.buffer(-reach_m)
    outer = polygon.buffer(reach_m)
    shapely.prepare([inner, outer])
    centres = centres[shapely.contains_xy(outer, *centres.T)]
    shares = np.ones(len(centres))
    is_cut = ~shapely.contains_xy(inner, *centres.T)
    boxes = shapely.box(*(centres[is_cut] - grid.cell_m / 2).T, *(centres[is_cut] + grid.cell_m / 2).T)
    # clip_by_rect is quicker, but fails or errs where an outline meets a cell's corner.
    shares[is_cut] = shapely.area(shapely.intersection(polygon, boxes)) / grid.cell_area_m2
    return grid.cells_at(centres), shares


def _centres_around(grid: Grid, polygon: shapely.Geometry) -> Floats:
    """Return the centres of the cells in the square around a polygon."""
    west, south, east, north = polygon.bounds
    middle = ((west + east) / 2, (south + north) / 2)
    square, _ = grid.crop(middle, max(east - west, north - south) / 2)
    return square.centres(np.arange(square.rows * square.columns))


def _check_places(
    polygons: list[shapely.Geometry], union: shapely.Geometry, area: shapely.Geometry, feedback: Feedback
) -> None:
    """Refuse segments that all miss the map's `area`, and warn of those that reach beyond it."""
    if not union.intersects(area):
        raise InputError(
            f"The nearest segment is {union.distance(area) / 1000:,.1f} km from the map. Check their place and their "
            "coordinate system.",
            "segments",
        )
    outside_m2 = shapely.area(shapely.difference(polygons, area))
    beyond = int((outside_m2 > _NOTABLE_SHARE * shapely.area(polygons)).sum())
    if beyond:
        feedback.warn(f"{beyond:,} segments reach beyond the map, so their POA is too low. Build it at a larger size.")


def _report_overlap(counted_twice: float, feedback: Feedback) -> None:
    if counted_twice > _NOTABLE_SHARE / 100:
        feedback.warn(f"The segments overlap, so {counted_twice:.2%} of the probability stands in more than one row.")

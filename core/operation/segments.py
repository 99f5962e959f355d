"""Ranking the segments into which a search manager has cut the area."""

from __future__ import annotations

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..flight.plan_fields import label_of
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
from .operation import Operation

REST = "Rest of the world"
_NOTABLE_SHARE = 0.01


def rank_segments(
    operation: Operation, segments: gpd.GeoDataFrame, name_field: str, rank_by: str, feedback: Feedback
) -> gpd.GeoDataFrame:
    """A row per polygon, the best first, and one without geometry for all else. `pod` is for all searches."""
    check_choice(rank_by, SEGMENT_RANKS, "order", "rank_by")
    now, first = operation.now, operation.first
    names, polygons = _named_polygons(segments, name_field, now.crs, feedback)
    union = shapely.union_all(polygons)
    sums = np.zeros((len(polygons) + 1, 2))
    for index, polygon in enumerate([*polygons, union]):
        feedback.progress(index / len(sums))
        cells, shares = _cell_shares(now.grid, polygon)
        sums[index] = [shares @ each.probability.take(cells) for each in (now, first)]
    _check_places(sums[:, 0], polygons, union, now.search_area, feedback)
    sums[-1] = np.maximum(1 - sums[-1], 0)

    # What is left of each one's first probability, before the division by the chance of failure.
    failure = (1 - now.origin.success) / (1 - first.origin.success)
    pod = np.clip(
        1 - np.divide(sums[:, 0] * failure, sums[:, 1], out=np.ones(len(sums)), where=sums[:, 1] > 1e-6), 0, 1
    )
    if first.origin.searches:
        feedback.warn(
            "The map was updated without its first map and flights beside it, so the POD so far is not known."
        )
    area_km2 = np.append(shapely.area(polygons) / 1e6, np.nan)
    columns = {
        "name": [*names, REST],
        "poa": sums[:, 0],
        "area_km2": area_km2,
        "density": sums[:, 0] / area_km2,
        "pod": np.nan if first.origin.searches else pod.round(6),
    }
    table = gpd.GeoDataFrame(columns, geometry=[*polygons, None], crs=now.crs)
    table.insert(0, "rank", table[rank_by][:-1].round(12).rank(method="min", ascending=False).astype("Int64"))
    return table.sort_values("rank", kind="stable").rename(columns={"density": "poa_per_km2"}).reset_index(drop=True)


def describe_segments(table: pd.DataFrame) -> list[str]:
    """The ranking as lines of a fixed-width table."""
    shown = (
        pd.DataFrame(table[["rank", "name", "poa", "poa_per_km2", "pod"]]).astype({"rank": object}).fillna({"rank": ""})
    )
    shown.columns = ["Rank", "Segment", "POA", "Per km²", "POD so far"]
    return str(shown.to_string(index=False, float_format="{:.2%}".format, na_rep="")).splitlines()


def _named_polygons(
    segments: gpd.GeoDataFrame, field: str, crs: str, feedback: Feedback
) -> tuple[list[str], list[shapely.Geometry]]:
    if field and field not in segments:
        raise InputError(f"The segments have no field “{field}”. Check its name.", "name_field")
    if len(segments) > MAX_SEGMENTS:
        raise InputError(
            f"There are {len(segments):,} segments; the limit is {MAX_SEGMENTS:,}. Select some.", "segments"
        )
    field = field or next(
        filter(None, (field_named(segments, key) for key in ("title", "name", "letter", "segment"))), ""
    )
    names = [label_of(value) for value in segments[field]] if field else [""] * len(segments)
    layer = gpd.GeoDataFrame(
        {"name": [name or str(at + 1) for at, name in enumerate(names)]},
        geometry=segments.geometry.to_numpy(),
        crs=segments.crs,
    )
    layer = layer[(shapely.get_dimensions(layer.geometry.to_numpy()) == 2) & ~layer.is_empty]
    if len(layer):
        layer = reproject_outlines(layer, crs)
        layer = clip_shapes(layer, shapely.box(*layer.total_bounds).buffer(1), feedback)
        layer = layer[layer.area > 0]
    if not len(layer):
        raise InputError("There are no polygons to rank. Draw or select at least one.", "segments")
    _report_left_out(segments, len(layer), feedback)
    return list(layer["name"]), list(layer.geometry)


def _report_left_out(segments: gpd.GeoDataFrame, kept: int, feedback: Feedback) -> None:
    """Markers, lines and CalTopo's folders are no segments. Anything else that is left out was meant as one."""
    shapes = segments.geometry.to_numpy()
    is_other = ~shapely.is_empty(shapes) & np.isin(shapely.get_dimensions(shapes), (0, 1))
    if "class" in segments:
        is_other |= segments["class"].isin(("Folder", "OperationalPeriod")).to_numpy()
    if is_other.any():
        feedback.info(f"Left out {is_other.sum():,} features that are not polygons.")
    if (lost := len(segments) - kept - is_other.sum()) > 0:
        feedback.warn(
            f"Left out {lost:,} segments that have no area, or no shape that can be read. Their ground counts as "
            "the rest of the world until you draw them again."
        )


def _cell_shares(grid: Grid, polygon: shapely.Geometry) -> tuple[Ints, Floats]:
    """The cells that the polygon touches, and the share of each that it holds."""
    west, south, east, north = polygon.bounds
    part, _ = grid.crop(((west + east) / 2, (south + north) / 2), max(east - west, north - south) / 2)
    centres, reach_m = part.centres(np.arange(part.rows * part.columns)), 0.75 * grid.cell_m
    inner, outer = polygon.buffer(-reach_m), polygon.buffer(reach_m)
    shapely.prepare([inner, outer])
    centres = centres[shapely.contains_xy(outer, *centres.T)]
    shares = np.ones(len(centres))
    for index in np.flatnonzero(~shapely.contains_xy(inner, *centres.T)):
        box = np.concatenate([centres[index] - grid.cell_m / 2, centres[index] + grid.cell_m / 2])
        shares[index] = shapely.clip_by_rect(polygon, *box).area / grid.cell_area_m2
    return grid.cells_at(centres), shares


def _check_places(
    poa: Floats, polygons: list[shapely.Geometry], union: shapely.Geometry, area: shapely.Geometry, feedback: Feedback
) -> None:
    if not union.intersects(area):
        raise InputError(
            f"The nearest segment is {union.distance(area) / 1000:,.1f} km from the map. Check their place and their "
            "coordinate system.",
            "segments",
        )
    if beyond := int(
        (shapely.area(shapely.difference(polygons, area)) > _NOTABLE_SHARE * shapely.area(polygons)).sum()
    ):
        feedback.warn(f"{beyond:,} segments reach beyond the map, so their POA is too low. Build it at a larger size.")
    if (twice := poa[:-1].sum() - poa[-1]) > _NOTABLE_SHARE / 100:
        feedback.warn(f"The segments overlap, so {twice:.2%} of the probability stands in more than one row.")

"""From an OpenStreetMap file to the classed shapes of a search area."""

from __future__ import annotations

from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely
import shapely.affinity

from ..compute.classify import classify
from ..compute.projection import WGS84, circle, moved, to_xy, utm_crs
from ..files.osm_elements import covered_areas, read_elements
from ..files.osm_source import OsmSource, open_osm
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.position import Position
from ..values.product import OSM_CREDIT
from ..values.settings import MapSettings, Origin
from ..values.tags import TagTable

_FULLY_COVERED = 0.995


def shapes_from_file(
    path: Path, table: TagTable, settings: MapSettings, feedback: Feedback
) -> tuple[gpd.GeoDataFrame, Origin]:
    """The classed shapes that reach into the search circle, unclipped, in the IPP's UTM zone."""
    crs = utm_crs(settings.ipp)
    disc = moved(circle(to_xy(settings.ipp, crs), settings.radius_m), crs, WGS84)
    with open_osm(path, feedback) as source:
        _check_coverage(source, settings.ipp, disc, feedback)
        west, _, east, _ = disc.bounds
        box = disc.bounds if east - west < 180 else (-180, disc.bounds[1], 180, disc.bounds[3])
        elements = read_elements(source, table, box, feedback)
    origin = Origin(source=f"{path.name}, tag table {table.name}", data_date=source.date, attribution=OSM_CREDIT)
    return classify(elements, table).to_crs(crs), origin


def _check_coverage(source: OsmSource, ipp: Position, disc: shapely.Polygon, feedback: Feedback) -> None:
    probably, at_most = covered_areas(source)
    if at_most.is_empty:
        raise InputError(f"“{source.name}” holds no features and names no bounds. Choose another file.")
    if not shapely.intersects_xy(at_most, ipp.lon, ipp.lat):
        west, south, east, north = at_most.bounds
        swapped = shapely.intersects_xy(at_most, ipp.lat, ipp.lon)
        raise InputError(
            f"The IPP {ipp} lies outside “{source.name}”, which covers latitude {south:.4f} to {north:.4f} and "
            f"longitude {west:.4f} to {east:.4f}. "
            + (
                "It would fit with latitude and longitude swapped: check their order."
                if swapped
                else "Check the position, or choose a file that covers it."
            ),
            "ipp",
        )
    # Longitudes are counted from the IPP's side of 180, so that a circle across it stays in one piece.
    disc = shapely.transform(
        disc, lambda xy: np.column_stack([(xy[:, 0] - ipp.lon + 180) % 360 - 180 + ipp.lon, xy[:, 1]])
    )
    copies = [shapely.affinity.translate(probably, turn) for turn in (-360, 0, 360)]
    if (share := sum(disc.intersection(copy).area for copy in copies) / disc.area) < _FULLY_COVERED:
        feedback.warn(
            f"“{source.name}” covers only {'' if source.boxes else 'about '}{share:.{0 if share >= 0.01 else 1}%} of "
            "the search circle. The rest counts as unmapped, so it gets too little probability. "
            "Use a larger file or a smaller size."
        )

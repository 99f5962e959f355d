"""Building feature layers, probability maps and whole scenarios."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely

from ..compute.features import feature_layer, shapes_of
from ..compute.probability import probability_map
from ..compute.projection import circle, to_xy, utm_crs
from ..compute.scenario import Scenario
from ..compute.shapes import clip_shapes
from ..files.tag_tables import load_tag_table
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.product import OSM_CREDIT
from ..values.settings import MapSettings, Origin
from .osm import shapes_from_file

_FULL_REACH = 0.9


def build_scenario(settings: MapSettings, osm_file: Path, feedback: Feedback) -> tuple[Scenario, gpd.GeoDataFrame]:
    """The map and the feature layer."""
    warnings: list[str] = []
    shapes, origin = _gather(settings, osm_file, feedback.part(0, 0.4).recording(warnings))
    features = _features(shapes, settings, origin, feedback.part(0.4, 0.75))
    origin = replace(origin, warnings=tuple(warnings))
    return probability_map(shapes, settings, origin, feedback.part(0.75, 1)), features


def extract_features(settings: MapSettings, osm_file: Path, feedback: Feedback) -> gpd.GeoDataFrame:
    """The feature layer alone."""
    shapes, origin = _gather(settings, osm_file, feedback.part(0, 0.6))
    return _features(shapes, settings, origin, feedback.part(0.6, 1))


def map_from_features(features: gpd.GeoDataFrame, name: str, settings: MapSettings, feedback: Feedback) -> Scenario:
    """The map of a feature layer, which the user may have edited."""
    warnings: list[str] = []
    noting = feedback.recording(warnings)
    _announce(settings, feedback)
    with blaming("features"):
        everywhere = shapes_of(features, utm_crs(settings.ipp), noting)
        shapes = _clipped(everywhere, settings, noting)
    if len(everywhere):
        _check_reach(everywhere, shapes, settings, noting)
    _warn_if_empty(shapes, noting)
    from_osm = "osm_id" in features and features["osm_id"].notna().any()
    dates = sorted(features["data_date"].dropna().astype(str)) if "data_date" in features else []
    origin = Origin(
        source=f"layer {name}",
        data_date=dates[0][:10] if dates else None,
        attribution=OSM_CREDIT if from_osm else None,
        warnings=tuple(warnings),
    )
    return probability_map(shapes, settings, origin, feedback.part(0.3, 1))


def _gather(settings: MapSettings, osm_file: Path, feedback: Feedback) -> tuple[gpd.GeoDataFrame, Origin]:
    _announce(settings, feedback)
    with blaming("osm_file"):
        shapes, origin = shapes_from_file(osm_file, load_tag_table(), settings, feedback.part(0, 0.8))
    shapes = _clipped(shapes, settings, feedback)
    _warn_if_empty(shapes, feedback)
    return shapes, origin


def _announce(settings: MapSettings, feedback: Feedback) -> None:
    feedback.info(f"IPP: {settings.ipp}")
    feedback.info(f"Profile: {settings.profile.name}. Size {settings.size}: {settings.radius_m / 1000:g} km.")


def _search_circle(settings: MapSettings) -> shapely.Polygon:
    return circle(to_xy(settings.ipp, utm_crs(settings.ipp)), settings.radius_m)


def _clipped(shapes: gpd.GeoDataFrame, settings: MapSettings, feedback: Feedback) -> gpd.GeoDataFrame:
    return clip_shapes(shapes, _search_circle(settings), feedback)


def _features(shapes: gpd.GeoDataFrame, settings: MapSettings, origin: Origin, feedback: Feedback) -> gpd.GeoDataFrame:
    features = feature_layer(shapes, settings, _search_circle(settings), origin.data_date, feedback)
    counts = ", ".join(f"{name} {count:,}" for name, count in features["class"].value_counts().items())
    feedback.info(f"Features: {counts or 'none'}. Date of the data: {origin.data_date or 'not recorded'}.")
    return features


def _warn_if_empty(shapes: gpd.GeoDataFrame, feedback: Feedback) -> None:
    if shapes.empty:
        feedback.warn("No features lie in the search area, so only the distance from the IPP can shape the map.")


def _check_reach(
    everywhere: gpd.GeoDataFrame, inside: gpd.GeoDataFrame, settings: MapSettings, feedback: Feedback
) -> None:
    """Catch features that were extracted for another IPP or a smaller size."""
    ipp_xy = to_xy(settings.ipp, utm_crs(settings.ipp))
    if inside.empty:
        raise InputError(
            f"No feature lies within {settings.radius_m / 1000:g} km of the IPP {settings.ipp}; the nearest is "
            f"{everywhere.distance(shapely.Point(ipp_xy)).min() / 1000:,.1f} km away. Check the position, and the "
            "order of latitude and longitude.",
            "ipp",
        )
    disc = _search_circle(settings)
    xy = shapely.get_coordinates(everywhere.geometry.to_numpy())
    hull = shapely.convex_hull(shapely.linestrings(np.concatenate([xy, xy[:1]])))
    if (share := hull.intersection(disc).area / disc.area) < _FULL_REACH:
        feedback.warn(
            f"The features span only {share:.0%} of the search circle, and the rest counts as unmapped. "
            "Check that they were extracted for this IPP, at this size or a larger one."
        )

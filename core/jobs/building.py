"""A map is made from its settings and its sources. The jobs that build, update and validate maps share these steps."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..files.osm.tag_tables import load_tag_table
from ..files.rasters.canopy_sources import CanopySource, read_cover
from ..files.rasters.elevation_sources import with_elevation
from ..files.rasters.probability_raster import check_values, foreign_map
from ..files.rasters.raster import read_raster, warp
from ..flight.layers.plan_fields import HAZARDS, recorded_hazards
from ..geo.grid import Grid
from ..geo.parallel import meanwhile
from ..geo.positions import describe_position
from ..geo.projection import reproject_geometry, swap_advice
from ..geo.shapes import clip_shapes, clip_valid_shapes, off_the_sea
from ..landscape.canopy import LAND_COVER, OSM_SOURCE, RasterCover
from ..landscape.features import classed_shapes, no_shapes
from ..landscape.hazards import Hazards, all_hazards
from ..landscape.terrain_class import height_span_m, span_in_words, terrain_class
from ..probability.cover import OWN_SOURCE, MappedShapes, with_cover
from ..probability.feature_layer import feature_layer, feature_layer_meanwhile
from ..probability.feature_record import MADE_FOR, record_of
from ..probability.models import probability_map
from ..probability.origin import Origin
from ..probability.parts import describe_parts, describe_terrain, terrain_in_use, warn_of_parts
from ..probability.profile import describe_profile
from ..probability.scenario import Scenario
from ..probability.settings import MapSettings
from ..probability.time_missing import with_reach
from ..values.errors import InputError, blaming
from ..values.feedback import SILENT, Feedback
from ..values.product import OSM_CREDIT
from ..values.vocabulary import SEA
from .osm import FULLY_COVERED, Mapped, OsmReader, shapes_from_file, shapes_from_frames, shapes_from_server
from .sources import Sources

_LEAST_SPANNED_SHARE = 0.9


@dataclass(frozen=True, kw_only=True, eq=False)
class MapData:
    """The map data are the classed shapes of all sources.

    `shapes` end at the circle, and `surroundings` reach a little beyond it. The `settings` have the size that the data
    allows, if none was given.
    """

    settings: MapSettings
    shapes: gpd.GeoDataFrame
    surroundings: gpd.GeoDataFrame
    origin: Origin
    hazards: Hazards | None = None

    def for_model(self, model: str) -> gpd.GeoDataFrame:
        """Return the shapes that a model weighs. Only the model empirical looks beyond the circle."""
        return self.surroundings if model == "empirical" else self.shapes


def make_scenario(settings: MapSettings, sources: Sources, feedback: Feedback) -> Scenario:
    """Return the map that the sources give, with its feature layer."""
    data = read_map_data(settings, sources, "layers", feedback.part(0, 0.4))
    with feature_layer_meanwhile(data.shapes, data.settings, data.origin.data_date, feedback.part(0.9, 1)) as finished:
        scenario = _scenario(data, sources, feedback.part(0.4, 0.9))
        return replace(scenario, feature_source=_recorded(finished(), data, feedback))


def make_features(settings: MapSettings, sources: Sources, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the feature layer that the sources give. Its first feature of each class records the hazards."""
    data = read_map_data(settings, sources, "layers", feedback.part(0, 0.6))
    features = _features(data, feedback.part(0.6, 1))
    if data.hazards is None:
        return features
    feedback.info(data.hazards.describe())
    texts = [None if is_later else data.hazards.text for is_later in features["class"].duplicated()]
    features.insert(len(features.columns) - 1, HAZARDS, pd.array(texts, dtype="string"))
    return features


def make_map_of_features(settings: MapSettings, sources: Sources, feedback: Feedback) -> Scenario:
    """Return the map of the one layer in `sources`, which was extracted earlier and perhaps edited."""
    data = read_map_data(settings, sources, "features", feedback.part(0, 0.3), ends_with_layer=True)
    settings = data.settings
    span = _hull(data.shapes) if len(data.shapes) else settings.disc
    whole_rings = settings.boundary is None or not settings.boundary.convex_hull.buffer(settings.cell_m).covers(span)
    warning = None
    if not whole_rings:
        warning = (
            "The features end at the search area, so the ground beyond is taken to be like that inside. Build "
            "scenario, which knows the whole circle, gives a truer map."
        )
    elif (share := span.area / settings.disc.area) < _LEAST_SPANNED_SHARE:
        warning = (
            f"The features span only {share:.0%} of the search circle, and the rest counts as unmapped. "
            "Check that they were extracted for this IPP, at this size or a larger one."
        )
    if warning:
        feedback.warn(warning)
        data = replace(data, origin=replace(data.origin, warnings=(*data.origin.warnings, warning)))
    scenario = _scenario(data, sources, feedback.part(0.3, 1), whole_rings)
    return replace(scenario, feature_source=partial(_features, data, SILENT))


def read_map_data(
    settings: MapSettings, sources: Sources, layers_key: str, feedback: Feedback, ends_with_layer: bool = False
) -> MapData:
    """Return the classed shapes of all sources. `layers_key` is the parameter that is blamed for a bad layer.

    With `ends_with_layer`, nothing is known of the ground beyond the one layer's features.
    """
    warnings: list[str] = []
    feedback = feedback.recording(warnings)
    for line in describe_position(settings.ipp):
        feedback.info(line)
    feedback.info(f"Profile: {describe_profile(settings.profile)}")
    for line in (*describe_terrain(settings.parts, settings.case), *describe_parts(settings.parts, settings.case)):
        feedback.info(line)
    warn_of_parts(settings.parts, settings.case, settings.boundary, feedback)

    with blaming(layers_key):
        own = classed_shapes(sources.layers, sources.classes, sources.class_field, settings.crs, feedback)
    for (name, _), shapes in zip(sources.layers, own, strict=True):
        _check_nearness(name, shapes, settings, feedback, alone=len(own) == 1 and not sources.use_osm)
    ring_asked = settings.ring
    if ends_with_layer and len(own[0]):
        settings = settings.within_data(_hull(own[0]), _LEAST_SPANNED_SHARE, sources.layers[0][0], feedback)
    osm = _from_osm(settings, sources, feedback.part(0, 0.8))
    origin, settings = osm.origin, osm.settings
    size = f"Size {settings.ring}:" if settings.boundary is None else "The search area reaches"
    grown = ", to hold the clues and hypotheses" if settings.boundary is None and len(settings.parts) > 1 else ""
    if grown or settings.ring == ring_asked:  # a ring that the data decide has been told with its reason
        feedback.info(f"{size} {settings.radius_m / 1000:g} km{grown}.")
    # The sea is taken off before the last clip, or slivers of what lies in it would stay along the rim.
    shapes = clip_shapes(pd.concat([osm.shapes, *filter(len, own)], ignore_index=True), settings.surroundings, feedback)
    surroundings = off_the_sea(shapes)
    shapes = clip_valid_shapes(surroundings, settings.disc)

    if shapes.empty and sources.raster_role != "map":
        feedback.warn("No features lie in the search area, so only the distance from the IPP can shape the map.")
    if shapes[shapes["class"] == SEA].contains(shapely.Point(settings.ipp_xy)).any():
        feedback.warn("The IPP lies in the sea, which gets no probability. Check the position.")
    dates = [
        str(date)[:10]
        for _, layer in sources.layers
        if "data_date" in layer
        for date in layer["data_date"].dropna().unique()
    ]
    origin = Origin(
        source="; ".join(filter(None, [origin.source, *(f"layer {name}" for name, _ in sources.layers)])) or "none",
        data_date=min(filter(None, [origin.data_date, *dates]), default=None),
        attribution=OSM_CREDIT if sources.use_osm or shapes["osm_id"].notna().any() else None,
        warnings=tuple(warnings),
        spot_heights=origin.spot_heights,
        places=origin.places,
    )
    hazards = _hazards(osm, sources, feedback)
    return MapData(settings=settings, shapes=shapes, surroundings=surroundings, origin=origin, hazards=hazards)


def _hazards(osm: Mapped, sources: Sources, feedback: Feedback) -> Hazards | None:
    """Return the hazards that the layers of extracted features record, with the mapped and the given ones."""
    texts = [text for _, layer in sources.layers if "source_wkt" in layer for text in recorded_hazards(layer)]
    recorded = list(map(Hazards.of_text, texts))
    if None in recorded:
        feedback.warn("The features' file has lost their hazards. Give them again, or keep features in a GeoPackage.")
    crs = osm.settings.crs
    known = all_hazards(crs, *recorded, osm.hazards)
    return sources.hazards.added_to(known, osm.settings.disc, crs, feedback, sources.servers.download_hazards)


def _from_osm(settings: MapSettings, sources: Sources, feedback: Feedback) -> Mapped:
    """Return what OpenStreetMap has mapped, if it is used."""
    if not sources.use_osm:
        return Mapped(no_shapes(settings.crs), Origin(), settings, None)
    table = load_tag_table(sources.tags, feedback)
    if sources.osm_frames:
        with blaming("osm"):
            return shapes_from_frames(sources.osm_frames, table, settings, feedback)
    if sources.osm_file is None:
        return shapes_from_server(*sources.servers.for_map_data(), table, settings, feedback)
    with blaming("osm_file"), ExitStack() as stack:
        return shapes_from_file(sources.osm_reader or OsmReader(sources.osm_file, stack), table, settings, feedback)


def _check_nearness(
    name: str, shapes: gpd.GeoDataFrame, settings: MapSettings, feedback: Feedback, alone: bool
) -> None:
    """Refuse or warn of a layer that was made for another place, or of an IPP that was mistyped."""
    if shapes.empty or (gap_m := shapes.distance(shapely.Point(settings.ipp_xy)).min()) <= settings.radius_m:
        return
    message = (
        f"No feature of “{name}” lies within {settings.radius_m / 1000:g} km of the IPP {settings.ipp}; the nearest "
        f"is {gap_m / 1000:,.1f} km away. "
    )
    usual = "Check the position, and the layer's coordinate system."
    advice = swap_advice(settings.ipp, shapes, usual)
    if alone or advice != usual:
        raise InputError(message + advice, "ipp")
    feedback.warn(message + advice)


def _hull(shapes: gpd.GeoDataFrame) -> shapely.Geometry:
    """Return the convex hull of all shapes."""
    xy = shapely.get_coordinates(shapes.geometry.to_numpy())
    return shapely.convex_hull(shapely.linestrings(np.concatenate([xy, xy[:1]])))


def _features(data: MapData, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the feature layer of the map data, and log what it holds."""
    return _recorded(feature_layer(data.shapes, data.settings, data.origin.data_date, feedback), data, feedback)


def _recorded(features: gpd.GeoDataFrame, data: MapData, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return a new feature layer with the settings that it is made for, and log what it holds."""
    origin = data.origin
    records = pd.array([record_of(data.settings)] * len(features), dtype="string")
    features.insert(len(features.columns) - 1, MADE_FOR, records)
    counts = ", ".join(f"{name} {count:,}" for name, count in features["class"].value_counts().items())
    feedback.info(f"Features by class: {counts or 'none'}. Date of the data: {origin.data_date or 'not recorded'}.")
    return features


def _scenario(data: MapData, sources: Sources, feedback: Feedback, whole_rings: bool = True) -> Scenario:
    """Return the map with its cover, its elevation and its reach."""
    scenario, rasters = _map(data, sources, feedback.part(0, 0.6), whole_rings)
    scenario = replace(scenario, case=data.settings.case, data_files=sources.data_files(data.settings))
    mapped = _mapped(data.shapes, data.settings.disc if whole_rings else data.settings.search_area, scenario.crs)
    with_coast = replace(scenario, feature_source=data.shapes)
    with meanwhile(partial(with_cover, scenario, mapped, rasters), feedback.part(0.9, 0.9)) as covered:
        terrain = with_elevation(with_coast, sources.chosen_elevation, feedback.part(0.6, 0.9)).landscape.terrain
        scenario = covered().with_terrain(terrain).with_hazards(data.hazards)
    if data.hazards is not None:
        feedback.info(data.hazards.describe())
    _warn_of_other_terrain(scenario, feedback)
    return with_reach(scenario, data.surroundings, feedback.part(0.9, 1))


def _warn_of_other_terrain(scenario: Scenario, feedback: Feedback) -> None:
    """Warn if the terrain class that was given overrules that of the elevation."""
    given = terrain_in_use(scenario.parts)
    if given is None or scenario.case.height_span_m is not None or scenario.landscape.terrain is None:
        return
    span_m = height_span_m(scenario.landscape.terrain, scenario.crs, scenario.ipp_xy)
    if span_m is not None and terrain_class(span_m) != given:
        feedback.warn(
            f"The terrain is {given}, as given, although {span_in_words(span_m)}, which is {terrain_class(span_m)}."
        )


def _map(data: MapData, sources: Sources, feedback: Feedback, whole_rings: bool) -> tuple[Scenario, RasterCover | None]:
    """Return the map, and the cover that rasters give it."""
    settings = data.settings
    canopy = sources.chosen_canopy(settings.model)
    if sources.raster is not None and sources.raster_role == "map":
        if settings.case.shapes_the_map:
            raise InputError(
                "The raster is the map as it is, so it takes no direction, clue or hypothesis. Leave them out, or make "
                "the raster a multiplier.",
                "raster_role",
            )
        if (data.shapes["class"] == SEA).any():
            feedback.warn("The raster is the map as it is, so the sea keeps whatever probability it has there.")
        with blaming("raster"):
            scenario = _raster_as_map(sources.raster, settings, feedback)
        rasters = _raster_cover(canopy, scenario.grid, feedback)
    else:
        rasters = _raster_cover(canopy, settings.grid, feedback.part(0, 0.5))
        weighed = data.for_model(settings.model)
        scenario = probability_map(weighed, settings, data.origin, feedback.part(0.5, 1), whole_rings, rasters)
        with blaming("raster"):
            scenario = scenario if sources.raster is None else _multiplied(scenario, sources.raster, feedback)
    return scenario, rasters


def _raster_cover(canopy: CanopySource | None, grid: Grid, feedback: Feedback) -> RasterCover | None:
    """Return the cover that a source of canopy gives on the grid, or None without one."""
    return None if canopy is None else read_cover(canopy, grid, feedback)


def _mapped(shapes: gpd.GeoDataFrame, area: shapely.Geometry, crs: str) -> MappedShapes:
    """Return the shapes that bear on the cover, in `crs`. Those from OpenStreetMap are known by their id."""
    shapes = shapes[shapes["class"].isin(LAND_COVER)]
    is_own = shapes["osm_id"].isna()
    source = OWN_SOURCE if is_own.all() else f"{OSM_SOURCE} and in your own layers" if is_own.any() else OSM_SOURCE
    return MappedShapes(shapes=shapes.to_crs(crs), area=reproject_geometry(area, shapes.crs.srs, crs), source=source)


def _raster_as_map(source: str, settings: MapSettings, feedback: Feedback) -> Scenario:
    """Return the user's raster normalised to 1 and cut to the search area, with the settings' IPP and rings."""
    raster = read_raster(source)
    check_values(raster.values)
    whole = foreign_map(raster, Path(source).name, settings.ipp, feedback)
    area = reproject_geometry(settings.search_area, settings.crs, whole.crs)
    covered = area.intersection(whole.boundary)
    if not covered.area:
        raise InputError("The raster has no data in the search area. Check the area and the IPP.")
    warnings = []
    share = covered.area / area.area
    if share < FULLY_COVERED:
        warnings.append(f"The raster covers only {share:.0%} of the search area. The rest gets no probability.")
        feedback.warn(warnings[0])
    grid, window = whole.grid.crop(whole.ipp_xy, settings.radius_m)
    scenario = replace(
        whole,
        grid=grid,
        probability=whole.probability[window],
        radius_m=settings.radius_m,
        boundary=None if settings.boundary is None else shapely.make_valid(area),
        profile=settings.profile,
        origin=replace(whole.origin, model="own raster", warnings=tuple(warnings)),
    )
    return scenario.trimmed().as_stored()


def _multiplied(scenario: Scenario, source: str, feedback: Feedback) -> Scenario:
    """Return the map times the mean of the user's raster in each cell, scaled back to the total that it had."""
    raster = read_raster(source)
    check_values(raster.values, may_be_zero=True)
    factor = warp(raster, scenario.grid, "average")
    share_without_data = float(scenario.probability[np.isnan(factor)].sum()) / scenario.total
    if share_without_data > 1 - 1e-9:
        raise InputError("The raster has no data in the search area. Check its place and its coordinate system.")
    warnings = []
    if share_without_data > 1 - FULLY_COVERED:
        warnings.append(
            f"The multiplier has no data under {share_without_data:.0%} of the probability, and counts as 1 there."
        )
        feedback.warn(warnings[0])
    values = scenario.probability * np.nan_to_num(factor, nan=1.0)
    if not values.any():
        raise InputError(
            "The multiplier is 0 wherever the map holds probability, so nothing is left. Check its values."
        )
    origin = replace(
        scenario.origin,
        source=f"{scenario.origin.source}; times {Path(source).name}",
        warnings=(*scenario.origin.warnings, *warnings),
    )
    scenario = replace(scenario, probability=values * (scenario.total / values.sum()), origin=origin).as_stored()
    for line in scenario.describe_rings():
        feedback.detail(f"After the multiplier: {line}")
    return scenario

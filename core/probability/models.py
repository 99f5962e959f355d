"""From classed shapes to the probability map, in both models."""

from __future__ import annotations

from dataclasses import replace

import geopandas as gpd
import numpy as np

from ..geo.arrays import Bools, Floats, Ints, simple_parts
from ..geo.grid import Grid
from ..geo.rasterise import centres_inside
from ..landscape.canopy import RasterCover
from ..landscape.landscape import COVERS, UNMAPPED, Landscape
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.vocabulary import CLASSES, SEA
from .calibration import calibrate
from .distance import cell_probabilities, density_per_m
from .origin import Origin
from .scenario import Scenario
from .settings import MapSettings

_MUCH_WATER = 0.05


def probability_map(
    shapes: gpd.GeoDataFrame,
    settings: MapSettings,
    origin: Origin,
    feedback: Feedback,
    whole_rings: bool = True,
    rasters: RasterCover | None = None,
) -> Scenario:
    """The map for `shapes`: points, lines and polygons with a `class`, in the settings' CRS.

    A polygon's map is cut from that of the circle around it. Without `whole_rings` the shapes cover only the
    polygon, which then gets the share of each ring that it has by area. Unmapped cells get the land cover of `rasters`.
    """
    grid = settings.grid
    is_calibrated = settings.model == "calibrated"
    background = settings.background_weight if is_calibrated else 0.0
    # In the order of COVERS: the classes, unmapped ground, and the sea.
    weights = np.array([*(settings.profile.weights[name] for name in CLASSES), background, 0], dtype=float)

    distance_m = grid.distances_m(settings.ipp_xy)
    in_circle = distance_m <= settings.radius_m
    searched = _within_boundary(in_circle, grid, settings)
    landscape = Landscape(grid=grid, shapes=shapes)
    lowest_weight_first = sorted(CLASSES, key=lambda name: settings.profile.weights[name])
    cover = landscape.cover(lowest_weight_first, feedback.part(0, 0.7))
    if rasters is not None:
        cover, origin = _filled(cover, rasters, searched, origin, feedback)
    _check_ground(cover[searched], weights)

    probability = np.zeros(grid.shape)
    if is_calibrated:
        cells = in_circle if whole_rings else searched
        by_distance = cell_probabilities(settings.profile, grid, settings.ipp_xy)[cells]
        feedback.progress(0.8)
        probability[cells] = calibrate(by_distance, weights[cover[cells]], distance_m[cells], grid.cell_m)
        probability[~searched] = 0
    else:
        probability[searched] = weights[cover[searched]] * density_per_m(settings.profile, distance_m[searched])
        probability /= probability.sum()
    feedback.progress(0.9)

    scenario = Scenario(
        grid=grid,
        probability=probability,
        ipp=settings.ipp,
        radius_m=settings.radius_m,
        boundary=settings.boundary,
        profile=settings.profile,
        landscape=landscape,
        origin=replace(origin, model=settings.model, background_weight=background),
    ).as_stored()
    for line in (*scenario.describe(), *_describe_cover(cover[searched], probability[searched])):
        feedback.info(line)
    return scenario


def _filled(
    cover: Ints, rasters: RasterCover, searched: Bools, origin: Origin, feedback: Feedback
) -> tuple[Ints, Origin]:
    """The cover with the rasters' land cover in its unmapped cells, and an origin that says so."""
    if rasters.land_cover is None:
        return cover, origin
    filled = np.where(cover == COVERS.index(UNMAPPED), rasters.land_cover, cover)
    share = (filled != cover)[searched].mean()
    feedback.info(f"ESA WorldCover gives the land cover of {share:.1%} of the search area, where nothing is mapped.")
    water_share = ((filled != cover) & (filled == COVERS.index("water")))[searched].mean()
    if water_share > _MUCH_WATER:
        warning = (
            f"ESA WorldCover has water on {water_share:.0%} of the search area where nothing is mapped. It does not "
            "tell the sea from lakes, so that gets the weight of water. If it is sea, add a layer of the class sea."
        )
        feedback.warn(warning)
        origin = replace(origin, warnings=(*origin.warnings, warning))
    source = "ESA WorldCover" if origin.source == "none" else f"{origin.source}; ESA WorldCover"
    attribution = "; ".join(filter(None, [origin.attribution, rasters.credit]))
    return filled, replace(origin, source=source, attribution=attribution)


def _within_boundary(in_circle: Bools, grid: Grid, settings: MapSettings) -> Bools:
    """Those cells of the circle whose centres lie in the settings' boundary, or all if there is none."""
    if settings.boundary is None:
        return in_circle
    polygons, _ = simple_parts(np.array([settings.boundary]))
    in_boundary, _ = centres_inside(grid, polygons)
    searched = in_circle & in_boundary
    if not searched.any():
        raise InputError("The search area holds no cell's centre. Use smaller cells, or a larger area.", "area")
    return searched


def _check_ground(cover: Ints, weights: Floats) -> None:
    if (cover == COVERS.index(SEA)).all():
        raise InputError("The whole search area lies in the sea, which gets no probability. Check the position.", "ipp")
    if not weights[cover].any():
        raise InputError(
            "No cell of the search area has a weight above 0, so there is nowhere for the person to be. "
            "Use the calibrated model with a background weight above 0, or give the mapped classes a weight.",
            "weights",
        )


def _describe_cover(cover: Ints, probability: Floats) -> list[str]:
    shares = np.bincount(cover, probability, len(COVERS))[:-1]
    listed = ", ".join(f"{COVERS[index]} {shares[index]:.1%}" for index in np.argsort(-shares, kind="stable"))
    lines = [f"Probability by class: {listed}"]
    sea_share = (cover == COVERS.index(SEA)).mean()
    if sea_share:
        lines.append(f"The sea takes {sea_share:.0%} of the area, and gets none.")
    return lines

"""From classed shapes to the probability map, in both models."""

from __future__ import annotations

from dataclasses import replace

import geopandas as gpd
import numpy as np

from ..geo.arrays import Floats, Ints, simple_parts
from ..geo.grid import Grid
from ..geo.rasterise import centres_inside
from ..landscape.landscape import COVERS, Landscape
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.vocabulary import CLASSES, SEA
from .calibration import calibrate
from .distance import cell_probabilities, density_per_m
from .origin import Origin
from .scenario import Scenario
from .settings import MapSettings


def probability_map(
    shapes: gpd.GeoDataFrame, settings: MapSettings, origin: Origin, feedback: Feedback, whole_rings: bool = True
) -> Scenario:
    """The map for `shapes`: points, lines and polygons with a `class`, in the settings' CRS.

    A polygon's map is cut from that of the circle around it. Without `whole_rings` the shapes cover only the
    polygon, which then gets the share of each ring that it has by area.
    """
    grid = Grid.around(settings.crs, settings.ipp_xy, settings.radius_m, settings.cell_m)
    calibrated = settings.model == "calibrated"
    background = settings.background_weight if calibrated else 0.0
    weights = np.array([*(settings.profile.weights[name] for name in CLASSES), background, 0], dtype=float)

    distance_m = grid.distances_m(settings.ipp_xy)
    searched = in_circle = distance_m <= settings.radius_m
    if settings.boundary is not None:
        searched = in_circle & centres_inside(grid, simple_parts(np.array([settings.boundary]))[0])[0]
        if not searched.any():
            raise InputError("The search area holds no cell's centre. Use smaller cells, or a larger area.", "area")
    landscape = Landscape(grid=grid, shapes=shapes)
    cover = landscape.cover(sorted(CLASSES, key=settings.profile.weights.__getitem__), feedback.part(0, 0.7))
    _check_ground(cover[searched], weights)

    modelled = in_circle if calibrated and whole_rings else searched
    weight, distance_m = weights[cover[modelled]], distance_m[modelled]
    probability = np.zeros(grid.shape)
    if calibrated:
        by_distance = cell_probabilities(settings.profile, grid, settings.ipp_xy)[modelled]
        feedback.progress(0.8)
        probability[modelled] = calibrate(by_distance, weight, distance_m, grid.cell_m)
    else:
        probability[modelled] = weight * density_per_m(settings.profile, distance_m)
        probability /= probability.sum()
    probability *= searched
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
    sea = (cover == COVERS.index(SEA)).mean()
    return [f"Probability by class: {listed}", *[f"The sea takes {sea:.0%} of the area, and gets none."] * bool(sea)]

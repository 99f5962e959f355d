"""From classed shapes to the probability map, in both models."""

from __future__ import annotations

from dataclasses import replace

import geopandas as gpd
import numpy as np

from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.settings import MapSettings, Origin
from ..values.vocabulary import CLASSES
from .arrays import Floats, Ints
from .calibration import calibrate
from .distance import cell_probabilities, density_per_m
from .grid import Grid
from .marking import marked_cells
from .projection import to_xy, utm_crs
from .scenario import Scenario

_COVERS = (*CLASSES, "unmapped")


def probability_map(shapes: gpd.GeoDataFrame, settings: MapSettings, origin: Origin, feedback: Feedback) -> Scenario:
    """The map for `shapes`: points, lines and polygons with a `class`, in the IPP's UTM zone."""
    crs = utm_crs(settings.ipp)
    ipp_xy = to_xy(settings.ipp, crs)
    grid = Grid.around(crs, ipp_xy, settings.radius_m, settings.cell_m)
    background = settings.background_weight if settings.model == "calibrated" else 0.0
    weights = np.array([*(settings.profile.weights[name] for name in CLASSES), background], dtype=float)

    distance_m = grid.distances_m(ipp_xy)
    inside = distance_m <= settings.radius_m
    distance_m = distance_m[inside]
    cover = _cover(grid, shapes, weights, feedback.part(0, 0.7))[inside]
    weight = weights[cover]
    if not weight.any():
        raise InputError(
            "No cell of the search area has a weight above 0, so there is nowhere for the person to be. "
            "Use the calibrated model with a background weight above 0, or give the mapped classes a weight.",
            "weights",
        )
    if settings.model == "calibrated":
        by_distance = cell_probabilities(settings.profile, grid, ipp_xy)[inside]
        feedback.progress(0.8)
        values = calibrate(by_distance, weight, distance_m, grid.cell_m)
    else:
        values = weight * density_per_m(settings.profile, distance_m)
        values /= values.sum()
    feedback.progress(0.9)

    # Rounded as in the GeoTIFF, so that a map gives the same results before and after it is saved.
    probability = np.zeros(grid.shape, np.float32)
    probability[inside] = values
    scenario = Scenario(
        grid=grid,
        probability=probability,
        ipp=settings.ipp,
        radius_m=settings.radius_m,
        profile=settings.profile,
        origin=replace(origin, model=settings.model, background_weight=background),
    )
    _log_shares(scenario, cover, values, feedback)
    return scenario


def _cover(grid: Grid, shapes: gpd.GeoDataFrame, weights: Floats, feedback: Feedback) -> Ints:
    """Each cell's index into `_COVERS`. Where classes overlap, the highest weight wins."""
    cover = np.full(grid.shape, len(CLASSES), np.uint8)
    geometries, classes = shapes.geometry.to_numpy(), shapes["class"].to_numpy()
    for done, index in enumerate(np.argsort(weights[: len(CLASSES)], kind="stable")):
        feedback.progress(done / len(CLASSES))
        if (members := classes == CLASSES[index]).any():
            cover[marked_cells(grid, geometries[members])] = index
    return cover


def _log_shares(scenario: Scenario, cover: Ints, values: Floats, feedback: Feedback) -> None:
    feedback.info(f"The map holds {scenario.total:.1%} of the probability, in cells of {scenario.grid.cell_m:g} m.")
    for ring in scenario.rings().itertuples():
        feedback.info(f"Inside the {ring.size} ring ({ring.radius_m / 1000:g} km): {ring.map_share:.1%}")
    shares = np.bincount(cover, values, len(_COVERS))
    listed = ", ".join(f"{_COVERS[index]} {shares[index]:.1%}" for index in np.argsort(-shares, kind="stable"))
    feedback.info(f"Probability by class: {listed}")

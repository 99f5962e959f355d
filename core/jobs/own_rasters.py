"""The user's own raster, as the map or as a multiplier on it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from ..files.rasters.probability_raster import check_values, foreign_map
from ..files.rasters.raster import read_raster, warp
from ..geo.projection import moved
from ..probability.scenario import Scenario
from ..probability.settings import MapSettings
from ..values.errors import InputError
from ..values.feedback import Feedback

_FULLY_COVERED = 0.995


def raster_as_map(source: str, settings: MapSettings, feedback: Feedback) -> Scenario:
    """The raster normalised to 1, then cut to the search area, with the settings' IPP and rings."""
    raster = read_raster(source)
    check_values(raster.values)
    whole = foreign_map(raster, Path(source).name, settings.ipp, feedback)
    area = moved(settings.search_area, settings.crs, whole.crs)
    covered = area.intersection(whole.boundary)
    if not covered.area:
        raise InputError("The raster has no data in the search area. Check the area and the IPP.")
    warnings = []
    share = covered.area / area.area
    if share < _FULLY_COVERED:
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


def multiplied(scenario: Scenario, source: str, feedback: Feedback) -> Scenario:
    """The map times the raster's mean in each cell, scaled back to the total that it had."""
    raster = read_raster(source)
    check_values(raster.values, may_be_zero=True)
    factor = warp(raster, scenario.grid, "average")
    share_without_data = float(scenario.probability[np.isnan(factor)].sum()) / scenario.total
    if share_without_data > 1 - 1e-9:
        raise InputError("The raster has no data in the search area. Check its place and its coordinate system.")
    warnings = []
    if share_without_data > 1 - _FULLY_COVERED:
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
    feedback.info("After the multiplier:")
    for line in scenario.describe():
        feedback.info(line)
    return scenario

"""The scores of each model on one past case, with its IPP or without."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from ..geo.arrays import Floats
from ..geo.grid import Grid
from ..geo.nearness import distances_to
from ..geo.projection import circle, distance_between_m, to_xy, utm_crs
from ..landscape.landscape import Landscape
from ..probability.models import on_even_ground, probability_map
from ..probability.origin import Origin
from ..probability.profile import Profile
from ..probability.settings import MapSettings
from ..probability.validation import AROUND_FIND_M, DISTANCE_ALONE, SQUARE_M, judge
from ..probability.weights import Ground
from ..values.errors import InputError
from ..values.feedback import SILENT, Feedback
from ..values.position import Position
from ..values.vocabulary import SIZES
from .building import Gathered, Sources, gather

_AT_THE_IPP_M = 1.0


@dataclass(frozen=True, kw_only=True)
class Scores:
    """Each model's figures. A case that has a `reason` lacks the gain and the rank, or all."""

    by_model: dict[str, dict[str, float]]
    origin: Origin
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class Judge:
    """What all cases share. Maps without features depend on the profile alone, so the last of those are kept."""

    sources: Sources
    models: Sequence[str]
    cell_m: float
    background_weight: float
    near_trail_m: float
    _bare_maps: dict[str, dict[str, Floats]] = field(default_factory=dict)

    def with_ipp(self, ipp: Position, find: Position, profile: Profile, feedback: Feedback) -> Scores:
        """The whole map, on MapScore's square around the IPP."""
        settings = self._settings(ipp, profile, max(profile.radius_m("xlarge"), SQUARE_M / math.sqrt(2) + self.cell_m))
        data = gather(settings, self.sources, "layers", feedback)
        distance_m = distance_between_m(ipp, find)
        square, window = settings.grid.crop(settings.ipp_xy, SQUARE_M / 2)
        cell = square.cells_at(np.array([to_xy(find, settings.crs)]))[0] if distance_m < SQUARE_M else -1
        reason = ""
        if cell < 0:
            reason = f"counted in the rings only: found outside the square of {SQUARE_M / 1000:g} km"
        elif distance_m < _AT_THE_IPP_M:
            reason = "counted in the rings only: found at the IPP"

        from_ipp_m = settings.grid.distances_m(settings.ipp_xy)
        rings = {size: from_ipp_m <= profile.radius_m(size) for size in SIZES}
        by_model = {}
        for model, values in self._maps(data, settings, feedback).items():
            # The paper's map is normalised over the largest ring.
            total = values[rings["xlarge"]].sum() if model == "paper" else 1.0
            figures = {"distance_km": distance_m / 1000}
            figures |= {f"find_in_{size}": float(distance_m <= profile.radius_m(size)) for size in SIZES}
            figures |= {f"map_in_{size}": float(values[ring].sum() / (total or 1)) for size, ring in rings.items()}
            compared = values[window].ravel()
            by_model[model] = figures if reason else figures | judge(compared[cell], compared)
        return Scores(by_model=by_model, origin=data.origin, reason=reason)

    def without_ipp(self, find: Position, profile: Profile, feedback: Feedback) -> Scores:
        """The cells' weights alone, against the ground around the find."""
        settings = self._settings(find, profile, AROUND_FIND_M + self.near_trail_m + 2 * self.cell_m)
        data = gather(settings, self.sources, "layers", feedback)
        # On whole multiples of a cell, so that the find lies anywhere in its own, as it would on a real map.
        x, y = np.round(np.divide(settings.ipp_xy, self.cell_m)) * self.cell_m
        grid = Grid.around(settings.crs, (x, y), AROUND_FIND_M + self.cell_m, self.cell_m)
        is_compared = grid.distances_m(settings.ipp_xy) <= AROUND_FIND_M
        if self.near_trail_m:
            trails = data.shapes.geometry[data.shapes["class"] == "linear"].to_numpy()
            if not shapely.dwithin(trails, shapely.Point(settings.ipp_xy), self.near_trail_m).any():
                reason = f"no IPP, and found over {self.near_trail_m:g} m from a trail"
                return Scores(by_model={}, origin=data.origin, reason=reason)
            is_compared &= distances_to(grid, trails, self.near_trail_m) <= self.near_trail_m
        cell = grid.cells_at(np.array([settings.ipp_xy]))[0]
        is_compared.ravel()[cell] = True

        landscape = Landscape(grid=grid, shapes=data.surroundings)
        by_model = {}
        for model in self.models:
            ground = Ground.of(landscape, model, self.background_weight, settings.surroundings.boundary, SILENT)
            weights = ground.weights(profile, ground.mapped_cover(profile))
            by_model[model] = judge(weights.ravel()[cell], weights[is_compared])
        return Scores(by_model=by_model, origin=data.origin)

    def _settings(self, centre: Position, profile: Profile, radius_m: float) -> MapSettings:
        """With the model that needs the widest data."""
        return MapSettings(
            ipp=centre,
            profile=profile,
            boundary=circle(to_xy(centre, utm_crs(centre)), radius_m),
            cell_m=self.cell_m,
            model="empirical",
            background_weight=self.background_weight,
        )

    def _maps(self, data: Gathered, settings: MapSettings, feedback: Feedback) -> dict[str, Floats]:
        key = f"{settings.profile} {settings.grid.shape}"
        is_bare = data.surroundings.empty
        if is_bare and key in self._bare_maps:
            return self._bare_maps[key]
        maps = {model: _map(data, replace(settings, model=model), feedback) for model in self.models}
        maps[DISTANCE_ALONE] = on_even_ground(settings.parts[0], "calibrated", settings.grid)
        if is_bare:
            self._bare_maps.clear()
            self._bare_maps[key] = maps
        return maps


def _map(data: Gathered, settings: MapSettings, feedback: Feedback) -> Floats:
    """A model that gives no cell a weight foresees nothing."""
    try:
        return probability_map(data.for_model(settings.model), settings, data.origin, feedback).probability
    except InputError as error:
        if error.parameter != "weights":
            raise
        return np.zeros(settings.grid.shape)

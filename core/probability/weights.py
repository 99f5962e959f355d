"""Each model gives a cell a weight, whatever its distance from the IPP.

In the model empirical, that is the land cover's weight and the pull of trails, roads, streams, shores and buildings:

    weight = cover + the sum over those five classes of  class weight × (1 / (1 + distance / 25 m) - 1 / 29)

Only the term for trails is fitted to finds. The other four and the cover are assumptions.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ..geo.arrays import Floats, Geometries, Ints, line_edges, simple_parts
from ..geo.grid import Grid
from ..geo.parallel import in_parallel
from ..geo.rasterise import centres_inside, distances_to
from ..landscape.landscape import COVERS, UNMAPPED, Landscape
from ..values.feedback import SILENT, Feedback
from ..values.vocabulary import CLASSES, SEA
from .profile import Profile

PULLING_CLASSES = ("linear", "road", "drainage", "water", "structure")
COVERING_CLASSES = ("water", "brush", "scrub", "woodland", "field", "rock")
PULL_ENDS_M = 700.0
_UNMAPPED_COVER = 0.86
_HALVING_M = 25.0
_WEIGHT_OF_WOODLAND = 7.0
_ON_THE_RIM_M = 0.1


@dataclass(frozen=True, kw_only=True, eq=False)
class Weighting:
    """A weighting gives the cells of a landscape their weights in one model.

    `pulls` are those of the model empirical, by class. `land_cover` holds an index into `COVERS` for each cell, which
    counts where nothing is mapped.
    """

    landscape: Landscape
    model: str
    background_weight: float
    pulls: dict[str, Floats]
    land_cover: Ints | None = None

    @classmethod
    def of(
        cls, landscape: Landscape, model: str, background_weight: float, rim: shapely.Geometry, feedback: Feedback
    ) -> Weighting:
        """Return a model's weighting of a landscape, whose shapes may be cut off at `rim`."""
        found = _pulls(landscape, rim, feedback) if model == "empirical" else {}
        return cls(landscape=landscape, model=model, background_weight=background_weight, pulls=found)

    def mapped_cover(self, profile: Profile, feedback: Feedback = SILENT) -> Ints:
        """Return each cell's index into `COVERS`. Where classes overlap, the one with the highest weight wins."""
        classes = COVERING_CLASSES if self.model == "empirical" else CLASSES
        return self.landscape.cover(sorted(classes, key=lambda name: profile.weights[name]), feedback)

    def filled(self, cover: Ints) -> Ints:
        """Return the cover with `land_cover` in its unmapped cells."""
        return cover if self.land_cover is None else np.where(cover == COVERS.index(UNMAPPED), self.land_cover, cover)

    def weights(self, profile: Profile, cover: Ints) -> Floats:
        """Return the weight of each cell under that cover."""
        by_class = [profile.weights[name] for name in CLASSES]
        if self.model == "empirical":
            by_class = [_cover_weight(weight) for weight in by_class]
        unmapped = {"empirical": _UNMAPPED_COVER, "calibrated": self.background_weight, "paper": 0}[self.model]
        # In the order of COVERS: the classes, unmapped ground, and the sea.
        weights: Floats = np.array([*by_class, unmapped, 0], dtype=float)[cover]
        for name, pull in self.pulls.items():
            weights += profile.weights[name] * pull
        weights[cover == COVERS.index(SEA)] = 0
        return weights


def _cover_weight(class_weight: float) -> float:
    """Return the weight of a land cover in the model empirical, where cover matters little.

    The root evens the class weights out around that of the woods in which the pull was fitted.
    """
    return float(_UNMAPPED_COVER * (class_weight / _WEIGHT_OF_WOODLAND) ** 0.5)


def _pulls(landscape: Landscape, rim: shapely.Geometry, feedback: Feedback) -> dict[str, Floats]:
    """Return the pull of each mapped class on each cell, from 0 to 1. The shapes may be cut off at `rim`."""
    grid = landscape.grid
    if landscape.shapes is None:
        return {}
    geometries = landscape.shapes.geometry.to_numpy()
    classes = landscape.shapes["class"].to_numpy()

    def pull_of(name: str) -> Floats:
        members = geometries[classes == name]
        if name == "water":
            distance_m = distances_to(grid, _shores(members, rim), PULL_ENDS_M)
        else:
            distance_m = _distances_from_outside(grid, members)
        return _mean_pull(distance_m, grid.cell_m)

    names = [name for name in PULLING_CLASSES if name in classes]
    return dict(zip(names, in_parallel(pull_of, names, feedback), strict=True))


def _shores(waters: Geometries, rim: shapely.Geometry) -> Geometries:
    """Return the rivers, the coasts and the edges of still water.

    Neither the seam between two waters nor the data's rim is a shore.
    """
    parts, _ = simple_parts(waters)
    is_area = shapely.get_dimensions(parts) == 2
    joined, _ = simple_parts(np.array([shapely.union_all(parts[is_area])]))
    start, end, _ = line_edges(shapely.get_rings(joined))
    strip = rim.buffer(_ON_THE_RIM_M, quad_segs=1)
    shapely.prepare(strip)
    is_shore = ~shapely.contains_xy(strip, *((start + end) / 2).T)
    return np.concatenate([parts[~is_area], shapely.linestrings(np.stack([start, end], axis=1)[is_shore])])


def _distances_from_outside(grid: Grid, features: Geometries) -> Floats:
    """Return each cell's distance to the features, which is 0 inside a large building or square."""
    distance_m = distances_to(grid, features, PULL_ENDS_M)
    large, _ = simple_parts(features[shapely.area(features) > grid.cell_area_m2])
    distance_m[centres_inside(grid, large)[0]] = 0
    return distance_m


def _mean_pull(distance_m: Floats, cell_m: float) -> Floats:
    """Return the pull's mean across each cell.

    Taken at the cells' centres alone, a trail's pull would swell and fade as it crosses them.
    """

    def integral(offset_m: Floats) -> Floats:
        reach_m = np.minimum(np.abs(offset_m), PULL_ENDS_M)
        area_m = _HALVING_M * np.log1p(reach_m / _HALVING_M) - reach_m / (1 + PULL_ENDS_M / _HALVING_M)
        return np.asarray(np.copysign(area_m, offset_m))

    is_near = distance_m < PULL_ENDS_M + cell_m / 2
    near_m = distance_m[is_near]
    mean = np.zeros_like(distance_m)
    mean[is_near] = ((integral(near_m + cell_m / 2) - integral(near_m - cell_m / 2)) / cell_m).clip(0)
    return mean

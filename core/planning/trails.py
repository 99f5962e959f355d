"""A scenario's trails, roads and streams as lines."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from ..geo.arrays import Geometries
from ..geo.projection import reproject
from ..landscape.features import unwrapped
from ..probability.scenario import Scenario
from ..values.feedback import SILENT

_CLASSES = ("linear", "road", "drainage")


@dataclass(frozen=True, eq=False)
class Trails:
    """They are read when a planner first asks, and once for all drones."""

    scenario: Scenario

    @property
    def has_features(self) -> bool:
        return self.scenario.features is not None

    @cached_property
    def lines(self) -> Geometries:
        features = self.scenario.features
        if features is None or "class" not in features:
            return np.array([], dtype=object)
        corridors = reproject(features[features["class"].isin(_CLASSES)], self.scenario.crs)
        shapes = unwrapped(corridors, SILENT).geometry.to_numpy()
        return np.asarray(shapes[shapely.get_dimensions(shapes) == 1])

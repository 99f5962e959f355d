"""What each cell weighs in each model, whatever its distance from the IPP."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ..geo.arrays import Floats, Ints
from ..landscape.landscape import COVERS, UNMAPPED, Landscape
from ..values.feedback import SILENT, Feedback
from ..values.vocabulary import CLASSES, SEA
from .profile import Profile
from .pull import COVERING_CLASSES, UNMAPPED_COVER, cover_weight, pulls


@dataclass(frozen=True, kw_only=True, eq=False)
class Ground:
    """A landscape as a model sees it. `pulls` are the model empirical's, by class.

    `land_cover` holds an index into `COVERS` for each cell, which counts where nothing is mapped.
    """

    landscape: Landscape
    model: str
    background_weight: float
    pulls: dict[str, Floats]
    land_cover: Ints | None = None

    @classmethod
    def of(
        cls, landscape: Landscape, model: str, background_weight: float, rim: shapely.Geometry, feedback: Feedback
    ) -> Ground:
        """The landscape's shapes may be cut off at `rim`."""
        found = pulls(landscape, rim, feedback) if model == "empirical" else {}
        return cls(landscape=landscape, model=model, background_weight=background_weight, pulls=found)

    def mapped_cover(self, profile: Profile, feedback: Feedback = SILENT) -> Ints:
        """Each cell's index into `COVERS`. Where classes overlap, the one with the highest weight wins."""
        classes = COVERING_CLASSES if self.model == "empirical" else CLASSES
        return self.landscape.cover(sorted(classes, key=lambda name: profile.weights[name]), feedback)

    def filled(self, cover: Ints) -> Ints:
        """The cover with `land_cover` in its unmapped cells."""
        return cover if self.land_cover is None else np.where(cover == COVERS.index(UNMAPPED), self.land_cover, cover)

    def weights(self, profile: Profile, cover: Ints) -> Floats:
        """The weight of each cell under that cover."""
        by_class = [profile.weights[name] for name in CLASSES]
        if self.model == "empirical":
            by_class = [cover_weight(weight) for weight in by_class]
        unmapped = {"empirical": UNMAPPED_COVER, "calibrated": self.background_weight, "paper": 0}[self.model]
        # In the order of COVERS: the classes, unmapped ground, and the sea.
        weights: Floats = np.array([*by_class, unmapped, 0], dtype=float)[cover]
        for name, pull in self.pulls.items():
            weights += profile.weights[name] * pull
        weights[cover == COVERS.index(SEA)] = 0
        return weights

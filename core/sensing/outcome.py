"""An outcome is all that one search sees and detects."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..flight.resource import Flight
from ..landscape.landscape import Landscape
from ..values.feedback import Feedback
from .coverage import sightings, tiling_for
from .disc import Disc
from .passes import EARLIER, first_detections, on_what_is_left, passes_of, share_left
from .sweeps import Sweep, sweeps_of
from .tile_hits import first_on_each_point
from .tile_masks import POINTS, count_points
from .tiling import Sightings


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcome:
    """An outcome holds the ground that one search has `seen`, each spot once, and that on which it has `detected`.

    The areas of `detected` may be multiplied by the map that earlier searches left. `effort_m2` sums the passes' areas
    times their PODs, of which `best_pod` is the highest. Both are 0 for plain discs, whose length tells as much.
    """

    seen: Sightings
    detected: Sightings
    effort_m2: float = 0.0
    best_pod: float = 0.0


def outcome_of(
    landscape: Landscape, flights: Sequence[Flight], earlier: Sequence[Sweep], feedback: Feedback
) -> Outcome:
    """Return what the flights see and detect after the `earlier` searches."""
    sweeps = sweeps_of(flights)
    if not earlier and all(sweep.sensor.is_sure for sweep in sweeps):
        seen = sightings(landscape, flights, feedback)
        return Outcome(seen=seen, detected=seen)

    tiling = tiling_for(landscape, [*earlier, *sweeps])
    passes = passes_of(tiling, sweeps, earlier, feedback.part(0, 0.7)).in_sight()
    detected = first_detections(tiling, passes, feedback.part(0.7, 0.9))
    if earlier:
        detected = on_what_is_left(detected, share_left(landscape.grid, detected, only_earlier=True))
        passes = passes.take(np.flatnonzero(passes.hits.flight != EARLIER))
    if all(isinstance(sweep.sensor, Disc) for sweep in sweeps):
        return Outcome(seen=sightings(landscape, flights, feedback.part(0.9, 1)), detected=detected)

    first = first_on_each_point(passes.hits)
    return Outcome(
        seen=tiling.sightings(first, count_points(first.mask)),
        detected=detected,
        effort_m2=float((passes.pod * count_points(passes.hits.mask)).sum()) * tiling.tile_m**2 / POINTS,
        best_pod=float(passes.pod.max(initial=0)),
    )

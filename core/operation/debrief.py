"""Where a search stands, with the flights of the period that is still open."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import geopandas as gpd
import pandas as pd

from ..flight.layers.plan_fields import label_of
from ..flight.mission import Mission
from ..values.feedback import Feedback
from ..values.vocabulary import SEGMENT_RANKS
from .coverage import Coverage
from .gaps import gaps_of
from .operation import Operation
from .segments import rank_segments


@dataclass(frozen=True, kw_only=True, eq=False)
class Debrief:
    """`operation` includes the open period, if that has flights. With none at all, there is no coverage and no gap."""

    operation: Operation
    coverage: Coverage | None
    gaps: gpd.GeoDataFrame | None
    segments: gpd.GeoDataFrame | None


def debrief(
    before: Operation,
    imports: Sequence[tuple[str, gpd.GeoDataFrame]],
    segments: gpd.GeoDataFrame | None,
    feedback: Feedback,
) -> Debrief:
    """Each of `imports` is a name, and a layer that records how it was flown."""
    operation = before
    if imports:
        source = ", ".join(name for name, _ in imports)
        flown = together([layer.to_crs(before.first.crs) for _, layer in imports])
        operation = before.after(flown, Mission(), source, feedback.part(0, 0.4))
    coverage = Coverage.of(operation.first, operation.periods, feedback.part(0.4, 0.7)) if operation.periods else None
    ranked = None
    if segments is not None:
        ranked = rank_segments(operation, segments, "", SEGMENT_RANKS[0], feedback.part(0.7, 1))
    return Debrief(
        operation=operation, coverage=coverage, gaps=None if coverage is None else gaps_of(coverage), segments=ranked
    )


def together(layers: Sequence[gpd.GeoDataFrame]) -> gpd.GeoDataFrame:
    """Each import's times count from its own start, so its drones must not pass for those of another."""
    if len(layers) == 1:
        return layers[0]
    renamed = [
        layer.assign(drone=[f"{label_of(name)} ({number})" for name in layer["drone"]])
        for number, layer in enumerate(layers, start=1)
    ]
    return pd.concat(renamed, ignore_index=True)

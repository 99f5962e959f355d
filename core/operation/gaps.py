"""The ground that a search has not cleared, in patches that one sortie or one team can take on."""

from __future__ import annotations

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.ndimage import label

from ..geo.arrays import Bools, Floats, Ints
from ..geo.cell_outlines import outline_of_cells
from ..geo.grid import Grid
from ..values.parameters.flights import ENOUGH_POD
from ..values.vocabulary import HIDDEN, LOW_POD, NOT_FLOWN, TOO_HIGH, TREES
from .coverage import Coverage

ADVICE = {
    NOT_FLOWN: "Fly it",
    TREES: "Search it on foot",
    TOO_HIGH: "Fly it lower, nearer or again",
    LOW_POD: "Search it again",
    HIDDEN: "Fly over it, or look from the other side",
}
_WOODED_ADVICE = "Search it on foot: it is mostly under cover"
_WOODED_GAP = 0.5
_PATCH_M = 600.0
_LEAST_SHARE = 0.0005  # of the probability that is left on the map
_MOST_PER_CAUSE = 20
_ROWS_IN_LOG = 10
_COLUMNS = {"cause": str, "poa": float, "area_km2": float, "pod": float, "in_view": float, "advice": str}


def gaps_of(coverage: Coverage, enough_pod: float = ENOUGH_POD.default) -> gpd.GeoDataFrame:
    """Patches of cells whose POD so far is below `enough_pod`, ranked by `poa`, the probability left in them.

    A cell's cause is the one that leaves most of its probability. `in_view` is the share of a patch's persons that
    cover leaves in view from above.
    """
    ENOUGH_POD.check(enough_pod)
    first = coverage.first
    left = first.probability * (1 - coverage.pod)
    is_open = (coverage.pod < enough_pod) & (left > 0)
    causes = np.argmax(list(coverage.shares_left.values()), axis=0)
    rows = []
    for number, cause in enumerate(coverage.shares_left):
        patches = _patches(is_open & (causes == number), first.grid)
        rows += [_row(coverage, cause, cells) for cells in _best_patches(patches, left)]

    gaps = gpd.GeoDataFrame(rows, columns=[*_COLUMNS, "geometry"], geometry="geometry", crs=first.crs).astype(_COLUMNS)
    gaps = gaps.sort_values("poa", ascending=False, kind="stable").reset_index(drop=True)
    gaps.insert(0, "rank", np.arange(1, len(gaps) + 1))
    return gaps


def describe_coverage(coverage: Coverage) -> list[str]:
    """How much of the map was cleared, and why the rest was not, as lines for a log."""
    first = coverage.first
    lines = [f"Probability of success so far: {coverage.found:.2%}, of the {first.total:.2%} on the map"]
    for cause, shares in coverage.shares_left.items():
        if (left := float((first.probability * shares).sum())) >= 0.00005:
            lines.append(f"Left, {cause}: {left:.2%}")
    return lines


def describe_gaps(gaps: pd.DataFrame) -> list[str]:
    """The first gaps, as lines of a fixed-width table."""
    if gaps.empty:
        return ["There are no gaps that matter."]
    shown = pd.DataFrame(gaps[["rank", "cause", "poa", "area_km2", "pod", "advice"]][:_ROWS_IN_LOG])
    shown.columns = ["Gap", "Cause", "POA", "km²", "POD so far", "Advice"]
    formats = {"POA": "{:.2%}".format, "km²": "{:.2f}".format, "POD so far": "{:.0%}".format}
    lines = str(shown.to_string(index=False, formatters=formats)).splitlines()
    return [*lines, f"and {len(gaps) - len(shown):,} smaller ones"] if len(gaps) > len(shown) else lines


def _patches(cells: Bools, grid: Grid) -> Ints:
    """A number from 1 for each group of neighbouring cells. A group too large for one task is cut into squares."""
    side = max(round(_PATCH_M / grid.cell_m), 1)
    groups, count = label(cells)
    is_large = np.bincount(groups.ravel()) > side**2
    is_large[0] = False
    row, column = np.nonzero(is_large[groups])
    # A blank row and column after each square keeps its cells from joining the next one's.
    spread = np.zeros(np.add(grid.shape, np.floor_divide(grid.shape, side)), bool)
    places = (row + row // side, column + column // side)
    spread[places] = True
    groups[row, column] = count + label(spread)[0][places]
    return np.asarray(groups)


def _best_patches(patches: Ints, left: Floats) -> list[Ints]:
    """The flat indexes of the cells of each patch that matters."""
    sums = np.bincount(patches.ravel(), left.ravel())
    sums[0] = 0
    best = np.argsort(-sums, kind="stable")[:_MOST_PER_CAUSE]
    return [np.flatnonzero(patches == patch) for patch in best if sums[patch] > _LEAST_SHARE * left.sum()]


def _row(coverage: Coverage, cause: str, cells: Ints) -> dict[str, object]:
    first = coverage.first
    grid = first.grid
    values = first.probability.take(cells)
    pod = float(np.average(coverage.pod.take(cells), weights=values))
    gaps = first.landscape.gaps
    in_view = np.nan if gaps is None else float(np.average(gaps.take(cells), weights=values))
    return {
        "cause": cause,
        "poa": values.sum() * (1 - pod) / (1 - coverage.found),
        "area_km2": len(cells) * grid.cell_area_m2 / 1e6,
        "pod": pod,
        "in_view": in_view,
        "advice": _WOODED_ADVICE if cause != TREES and in_view < _WOODED_GAP else ADVICE[cause],
        "geometry": outline_of_cells(*np.divmod(cells, grid.columns), grid.west, grid.north, grid.cell_m),
    }

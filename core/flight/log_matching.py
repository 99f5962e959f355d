"""Find the sortie that a log followed, or the assignment in which a track was walked.

A log follows a sortie where it runs along its line in the same direction. So a flight by hand that crosses the tracks
follows nothing, and neither does the way home from a sortie that was broken off.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..geo.arrays import Bools, Floats, distances_along
from ..geo.lines import points_at

_STEP_M = 5.0
_MOST_SAMPLES = 20_000
_HEADING_OVER_M = 15.0  # to each side of a sample, so that the scatter of fixes does not turn it
_NEAR_M = 12.0  # well under the spacing of tracks
_METRES_PER_RADIAN = 18.0  # a heading that is 38° off is as far away as `_NEAR_M`

_LEAST_SHARE = 0.4  # of a log: one that was broken off early is half way out and half way home
_LEAST_M = 120.0  # a little more than the ground that all sorties from a launch point share
_AS_GOOD = 0.9
_MOST_OF_IT = 0.7
_FURTHER_SHARE = 0.3  # of another sortie, if one log holds several

_UNNOTICED_SHARE = 0.06  # of a sortie: an aircraft cuts its corners

_AROUND_ASSIGNMENT_M = 30.0
_LEAST_INSIDE = 0.3


@dataclass(frozen=True, eq=False)
class Course:
    """A course is a line of one or several parts, in metres, as evenly spaced samples of its place and its heading."""

    line: shapely.Geometry

    @cached_property
    def step_m(self) -> float:
        return float(max(_STEP_M, self.line.length / _MOST_SAMPLES))

    @cached_property
    def samples(self) -> Floats:
        """Return rows of x, y and the heading as a vector, scaled so that one distance compares all four."""
        rows = [np.zeros((0, 4))]
        for part in filter(None, shapely.get_parts(self.line)):
            xy = shapely.get_coordinates(part)
            along_m = distances_along(xy)
            stations_m = np.arange(0, along_m[-1], self.step_m)
            ahead, behind = (points_at(xy, along_m, stations_m + side * _HEADING_OVER_M) for side in (1, -1))
            headings = (ahead - behind) / np.maximum(np.hypot(*(ahead - behind).T), 1e-9)[:, np.newaxis]
            rows.append(np.column_stack([points_at(xy, along_m, stations_m), _METRES_PER_RADIAN * headings]))
        return np.concatenate(rows)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.samples)

    def runs_along(self, other: Course) -> Bools:
        """Return for each sample whether the other course passes there, in the same direction."""
        if not len(self.samples) or not len(other.samples):
            return np.zeros(len(self.samples), bool)
        return np.asarray(np.isfinite(other._tree.query(self.samples, distance_upper_bound=_NEAR_M)[0]))

    def share_along(self, others: Sequence[Course]) -> float:
        """Return the share of its length along which any of the others run."""
        if not others or not len(self.samples):
            return 0.0
        return float(np.any([self.runs_along(other) for other in others], axis=0).mean())

    def is_whole_at(self, share: float) -> bool:
        """Return whether a share of it is all but the last leg, which the autopilot's own way home may replace."""
        last_leg_m = distances_along(shapely.get_coordinates(self.line)[-2:])[-1]
        return bool(share >= 1 - _UNNOTICED_SHARE - min(last_leg_m / self.line.length, _UNNOTICED_SHARE * 2))


def followed_sorties(log: Course, sorties: Sequence[Course], drones: Sequence[str], named: str | None) -> list[int]:
    """Return the indices of the sorties that a log followed, which are all one drone's. `drones` has each sortie's.

    Of sorties that it follows about equally, the first counts. If those are several drones', the one that is `named`
    does, or else none.
    """
    is_along = np.array([log.runs_along(sortie) for sortie in sorties])
    followed_m = is_along.sum(axis=1) * log.step_m if len(sorties) else np.zeros(0)
    if followed_m.max(initial=0) < _LEAST_M:
        return []
    rivals = np.flatnonzero(followed_m >= _AS_GOOD * followed_m.max()).tolist()
    rivals = [index for index in rivals if drones[index] == named] or rivals
    if len({drones[index] for index in rivals}) > 1:
        return []
    found, is_explained = rivals[:1], is_along[rivals[0]]
    for index, sortie in enumerate(sorties):
        further_m = (is_along[index] & ~is_explained).sum() * log.step_m
        if drones[index] == drones[found[0]] and further_m >= max(_FURTHER_SHARE * sortie.line.length, _LEAST_M):
            found.append(index)
            is_explained = is_explained | is_along[index]
    return sorted(found) if is_explained.mean() >= _LEAST_SHARE else []


def are_one_flight(log: Course, flown: Course) -> bool:
    """Return whether a log runs along most of a line as it was flown, and follows that for much of its own length."""
    return flown.share_along([log]) >= _MOST_OF_IT and log.share_along([flown]) >= _LEAST_SHARE


def walked_assignment(
    track: Course, areas: Sequence[shapely.Geometry], teams: Sequence[str], named: str | None
) -> int | None:
    """Return the index of the area that holds most of a track. If a team is `named`, only its own areas count."""
    points = shapely.points(track.samples[:, :2])
    shares = {
        index: float(shapely.dwithin(area, points, _AROUND_ASSIGNMENT_M).mean())
        for index, area in enumerate(areas)
        if len(points) and named in (None, teams[index])
    }
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best is not None and shares[best] >= (1e-9 if named else _LEAST_INSIDE) else None

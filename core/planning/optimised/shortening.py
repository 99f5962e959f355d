"""Shorten a sortie by leaving out the vertices that find least for their time.

On steep ground, small moves may not bring a sortie within its budget, and cutting off its end loses far more.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...geo.arrays import Floats, Ints
from ..problem import PlanningProblem
from .candidates import DraftSortie

_SAMPLES = (np.arange(4)[:, np.newaxis, np.newaxis] + 0.5) / 4
_NEW_GROUND = 0.8  # the share of a shortcut's ground that no other track has seen
_LEAST_SAVING_S = 1.0


def shortened(problem: PlanningProblem, sortie: DraftSortie, excess_m: float) -> DraftSortie:
    """Return the sortie without as many vertices as save the time of `excess_m` of level flight, if it has them."""
    xy = sortie.xy
    excess_s = problem.clock.seconds_for(excess_m)
    while excess_s > 0 and len(vertices := np.arange(sortie.fixed, len(xy) - 1)):
        before, here, after = xy[vertices - 1], xy[vertices], xy[vertices + 1]
        savings_s = _times_s(problem, xy, vertices, [-2, -1, 0, 1, 2]) - _times_s(problem, xy, vertices, [-2, -1, 1, 2])
        losses = _gains(problem, before, here) + _gains(problem, here, after)
        losses -= _NEW_GROUND * _gains(problem, before, after)
        useful = np.flatnonzero((savings_s > _LEAST_SAVING_S) & problem.airspace.inside.allows(before, after))
        if not len(useful):
            break
        best = useful[(losses[useful] / np.minimum(savings_s[useful], excess_s + _LEAST_SAVING_S)).argmin()]
        xy = np.delete(xy, vertices[best], axis=0)
        excess_s -= savings_s[best]
    return replace(sortie, xy=xy)


def _times_s(problem: PlanningProblem, xy: Floats, vertices: Ints, offsets: list[int]) -> Floats:
    """Return for each vertex the time of the legs through those at some offsets from it. All are timed as one route."""
    stretches = xy.take(np.add.outer(vertices, offsets), axis=0, mode="clip")
    legs_s = np.append(problem.estimator.legs_s(stretches.reshape(-1, 2)), 0)
    return np.asarray(legs_s.reshape(len(vertices), -1)[:, :-1].sum(axis=1))


def _gains(problem: PlanningProblem, starts: Floats, ends: Floats) -> Floats:
    """Return what each of some legs finds by itself, per metre of the swath's width."""
    densities = problem.expected_gain.at((starts + _SAMPLES * (ends - starts)).reshape(-1, 2))
    return np.asarray(densities.reshape(len(_SAMPLES), -1).mean(axis=0) * np.hypot(*(ends - starts).T))

"""What the legs of sorties take, and how that changes when a vertex moves.

Time is counted as the metres that the drone would fly in it, straight and level. Without an aircraft, it is the length.
"""

from __future__ import annotations

import numpy as np

from ...geo.arrays import Floats
from ..pace import Pace
from .legs import Legs

_APART = 4  # a vertex has a say in the times of this many legs: its own two, and by their turns one more on each side
_ASIDE_M = 100


def costs_m(pace: Pace, legs: Legs) -> Floats:
    """Of each leg."""
    if pace.clock.is_even:
        return legs.length_m
    return pace.legs_s(legs.xy)[legs.first] * pace.clock.speed_mps


def cost_gradients(pace: Pace, legs: Legs, weights: Floats, nudge_m: float) -> Floats:
    """The gradient at each vertex of the legs' costs, summed with each row of `weights`.

    An aircraft's is measured by nudging every fourth vertex at once, each way along each axis. Its sorties end
    where they must, so those vertices get none.
    """
    if pace.clock.is_even:
        pulls = weights[..., np.newaxis] * legs.direction
        return np.array([legs.onto_vertices(legs.first, -pull, pull) for pull in pulls])

    count = len(legs.xy)
    is_between_legs = np.isin(np.arange(count), np.intersect1d(legs.first, legs.first + 1))
    is_nudged = (np.arange(count) % _APART == np.arange(_APART)[:, np.newaxis]) & is_between_legs
    nudges = nudge_m * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    copies = legs.xy + is_nudged[:, :, np.newaxis] * nudges[:, np.newaxis, np.newaxis]
    # All copies are timed as one route. A leg aside keeps the end of one from turning into the start of the next.
    copies = np.concatenate([copies, copies[:, :, -1:] + _ASIDE_M], axis=2)
    times_s = np.append(pace.legs_s(copies.reshape(-1, 2)), 0).reshape(2, 2, _APART, count + 1)[..., :-1]
    slopes = (times_s[0] - times_s[1]) * (pace.clock.speed_mps / (2 * nudge_m))

    # By row of weights, axis, group of vertices and leg; then summed over the legs around each vertex.
    by_first_vertex = np.zeros((len(weights), count))
    by_first_vertex[:, legs.first] = weights
    weighted = np.pad(by_first_vertex[:, np.newaxis, np.newaxis] * slopes, ((0, 0), (0, 0), (0, 0), (2, 1)))
    vertex = np.arange(count)
    sums = np.sum([weighted[:, :, vertex % _APART, vertex + place] for place in range(_APART)], axis=0)
    return np.asarray(sums.transpose(0, 2, 1))

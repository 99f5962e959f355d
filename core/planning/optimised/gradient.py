"""Work out how the score and the time change when a vertex of a sortie moves.

Moving a path moves the edge of its swath, which gains the density there, less what other passes detect of it. Time is
counted as the metres that the drone would fly in it, straight and level. By an even clock, that is the length.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from ...geo.arrays import Floats, Ints, distances_along, expand
from ..estimates import TimeEstimator
from ..problem import PlanningProblem

_APART = 4  # a vertex has a say in the times of this many legs: its own two, and by their turns one more on each side
_ASIDE_M = 100

_SAMPLE_RADII = 0.9  # the most between samples along a leg
_NEIGHBOURS = 8
_USUAL_CHORD_RADII = 1.8  # how long a pass keeps a spot in view
_ARC_STEP = 0.8  # radians
_QUARTER_TURN_LEFT = np.array([[0, 1], [-1, 0]])


@dataclass(frozen=True, eq=False)
class DraftLegs:
    """This holds the vertices and legs of all sorties in flat arrays, so that they can be moved at once.

    `xy` and `sortie` are by vertex, in order of flight. Leg n runs from the vertex `first[n]` to the next.
    """

    xy: Floats
    sortie: Ints
    first: Ints

    @cached_property
    def vector(self) -> Floats:
        """Return the vector from each leg's start to its end."""
        return self.xy[self.first + 1] - self.xy[self.first]

    @cached_property
    def length_m(self) -> Floats:
        """Return each leg's length, which is never quite 0."""
        return np.asarray(np.maximum(np.hypot(*self.vector.T), 1e-6))

    @cached_property
    def direction(self) -> Floats:
        """Return the unit vector along each leg."""
        return self.vector / self.length_m[:, np.newaxis]

    def sortie_sums(self, values: Floats) -> Floats:
        """Return for each vertex the sum of `values` over all vertices of its sortie."""
        return np.asarray(np.bincount(self.sortie, values)[self.sortie])

    def onto_vertices(self, first: Ints, on_start: Floats, on_end: Floats) -> Floats:
        """Return the sum at each vertex of vectors that act on both ends of the legs that start at `first`."""
        count = len(self.xy)
        sums = [
            np.bincount(first, on_start[:, axis], count) + np.bincount(first + 1, on_end[:, axis], count)
            for axis in (0, 1)
        ]
        return np.column_stack(sums)


def costs_m(estimator: TimeEstimator, legs: DraftLegs) -> Floats:
    """Return the time of each leg, as metres of straight and level flight."""
    if estimator.clock.is_even:
        return legs.length_m
    return estimator.legs_s(legs.xy)[legs.first] * estimator.clock.speed_mps


def cost_gradients(estimator: TimeEstimator, legs: DraftLegs, weights: Floats, nudge_m: float) -> Floats:
    """Return the gradient at each vertex of the legs' costs, summed with each row of `weights`.

    Unless the clock is even, it is measured by nudging every fourth vertex at once, each way along each axis. Such
    sorties end where they must, so those vertices get none.
    """
    if estimator.clock.is_even:
        pulls = weights[..., np.newaxis] * legs.direction
        return np.array([legs.onto_vertices(legs.first, -pull, pull) for pull in pulls])

    count = len(legs.xy)
    is_between_legs = np.isin(np.arange(count), np.intersect1d(legs.first, legs.first + 1))
    is_nudged = (np.arange(count) % _APART == np.arange(_APART)[:, np.newaxis]) & is_between_legs
    nudges = nudge_m * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    copies = legs.xy + is_nudged[:, :, np.newaxis] * nudges[:, np.newaxis, np.newaxis]
    # All copies are timed as one route. A leg aside keeps the end of one from turning into the start of the next.
    copies = np.concatenate([copies, copies[:, :, -1:] + _ASIDE_M], axis=2)
    times_s = np.append(estimator.legs_s(copies.reshape(-1, 2)), 0).reshape(2, 2, _APART, count + 1)[..., :-1]
    slopes = (times_s[0] - times_s[1]) * (estimator.clock.speed_mps / (2 * nudge_m))

    # By row of weights, axis, group of vertices and leg; then summed over the legs around each vertex.
    by_first_vertex = np.zeros((len(weights), count))
    by_first_vertex[:, legs.first] = weights
    weighted = np.pad(by_first_vertex[:, np.newaxis, np.newaxis] * slopes, ((0, 0), (0, 0), (0, 0), (2, 1)))
    vertex = np.arange(count)
    sums = np.sum([weighted[:, :, vertex % _APART, vertex + offset] for offset in range(_APART)], axis=0)
    return np.asarray(sums.transpose(0, 2, 1))


@dataclass(frozen=True)
class _LegSamples:
    """These are the middles of equal pieces of each leg. The column `share` says how far along, from 0 to 1."""

    leg: Ints
    share: Floats
    xy: Floats
    left: Floats
    piece_m: Floats
    discount: Floats


@dataclass(frozen=True)
class _ArcSamples:
    """These are the middles of equal pieces of the swath's outer arc at each corner and end, by their directions."""

    vertex: Ints
    outward: Floats
    piece_m: Floats


def score_gradient(
    problem: PlanningProblem, legs: DraftLegs, costs_m: Floats, start_s: Floats, softness_m: float
) -> tuple[Floats, Floats, Floats]:
    """Return the score's gradient at each vertex, the discounted density there, and what delaying each leg costs.

    1. Sample the swath's edge: to both sides of each leg, and on the arcs around corners and ends.
    2. Each sample pulls outwards with what the score would gain there.
    3. Share the pulls out to the vertices.

    `costs_m` is each leg's time, and a delay is counted likewise, as metres of straight and level flight. `start_s` is
    when each sortie starts. Ground counts as covered by degrees, fully at `softness_m` inside a swath.
    """
    rate_per_m = problem.clock.seconds_for(problem.discount_rate_per_s)
    discount = np.exp(-rate_per_m * _mission_distances_m(problem, legs, costs_m, start_s))
    on_legs = _sample_legs(legs, problem.radius_m, discount)
    on_arcs = _sample_arcs(legs, problem.radius_m)
    left_pull, right_pull, arc_pull = _pulls(problem, legs, on_legs, on_arcs, discount, softness_m)

    sideways = on_legs.left * ((left_pull - right_pull) * on_legs.piece_m)[:, np.newaxis]
    gradient = legs.onto_vertices(legs.first[on_legs.leg], sideways * (1 - on_legs.share), sideways * on_legs.share)
    np.add.at(gradient, on_arcs.vertex, on_arcs.outward * (arc_pull * on_arcs.piece_m)[:, np.newaxis])
    delay_costs = rate_per_m * _found_later(problem, legs, on_legs) if rate_per_m else np.zeros(len(legs.first))
    return gradient, problem.expected_gain.at(legs.xy) * discount, delay_costs


def _mission_distances_m(problem: PlanningProblem, legs: DraftLegs, costs_m: Floats, start_s: Floats) -> Floats:
    """Return the time at each vertex since the mission's start, as the distance that a drone flies in that time."""
    leaving_m = np.bincount(legs.first, costs_m, len(legs.xy))
    along_all_m = np.concatenate([[0], leaving_m.cumsum()[:-1]])
    first_of_sortie = np.searchsorted(legs.sortie, legs.sortie)
    start_m = np.array([problem.clock.metres_in(seconds) for seconds in start_s])
    return np.asarray(along_all_m + (start_m[legs.sortie] - along_all_m[first_of_sortie]))


def _sample_legs(legs: DraftLegs, radius_m: float, discount: Floats) -> _LegSamples:
    counts = np.ceil(legs.length_m / (_SAMPLE_RADII * radius_m)).astype(int)
    leg, piece = expand(counts)
    share = (piece + 0.5) / counts[leg]
    first = legs.first[leg]
    return _LegSamples(
        leg=leg,
        share=share[:, np.newaxis],
        xy=legs.xy[first] + share[:, np.newaxis] * legs.vector[leg],
        left=legs.direction[leg] @ _QUARTER_TURN_LEFT,
        piece_m=(legs.length_m / counts)[leg],
        discount=discount[first] + share * (discount[first + 1] - discount[first]),
    )


def _sample_arcs(legs: DraftLegs, radius_m: float) -> _ArcSamples:
    """Return samples at the end of each leg, where the path turns. The end of a sortie counts as half a turn."""
    heading = np.arctan2(legs.direction[:, 1], legs.direction[:, 0])
    leaving_heading = np.full(len(legs.xy), np.nan)
    leaving_heading[legs.first] = heading
    turn = (leaving_heading[legs.first + 1] - heading + math.pi) % (2 * math.pi) - math.pi
    turn = np.nan_to_num(turn, nan=math.pi)

    counts = np.ceil(np.abs(turn) / _ARC_STEP - 0.05).astype(int)
    leg, piece = expand(counts)
    arc_start = heading - np.sign(turn) * math.pi / 2
    angle = arc_start[leg] + turn[leg] * (piece + 0.5) / counts[leg]
    return _ArcSamples(
        vertex=legs.first[leg] + 1,
        outward=np.column_stack([np.cos(angle), np.sin(angle)]),
        piece_m=radius_m * np.abs(turn[leg]) / counts[leg],
    )


def _pulls(
    problem: PlanningProblem,
    legs: DraftLegs,
    on_legs: _LegSamples,
    on_arcs: _ArcSamples,
    discount: Floats,
    softness_m: float,
) -> list[Floats]:
    """Return the score per square metre gained at the swath's edge: left of the legs, right of them, and on arcs."""
    radius_m = problem.radius_m
    edge_xy = np.concatenate(
        [
            on_legs.xy + radius_m * on_legs.left,
            on_legs.xy - radius_m * on_legs.left,
            legs.xy[on_arcs.vertex] + radius_m * on_arcs.outward,
        ]
    )
    paths = cKDTree(np.concatenate([on_legs.xy, legs.xy]), balanced_tree=False, compact_nodes=False)
    neighbours = _NEIGHBOURS if problem.expected_gain.missed else 1
    gaps_m, near = paths.query(edge_xy, [*range(1, neighbours + 1)], distance_upper_bound=radius_m * 1.001)
    uncovered = np.clip(1 + (np.minimum(gaps_m[:, 0], radius_m) - radius_m) / softness_m, 0, 1)
    missed = _missed_by_others(problem, legs, on_legs, on_arcs, near) if problem.expected_gain.missed else 0

    # Covered ground gains what the other passes miss, or by being seen sooner. With no path near, `near` is the last.
    own_discount = np.concatenate([on_legs.discount, on_legs.discount, discount[on_arcs.vertex]])
    other_discount = np.concatenate([on_legs.discount, discount, [0]])[near[:, 0]]
    if_covered = own_discount - (1 - missed) * np.minimum(own_discount, other_discount)
    pulls = problem.expected_gain.at(edge_xy, is_smooth=False) * (
        uncovered * own_discount + (1 - uncovered) * if_covered
    )
    return np.split(pulls, [len(on_legs.leg), 2 * len(on_legs.leg)])


def _missed_by_others(
    problem: PlanningProblem, legs: DraftLegs, on_legs: _LegSamples, on_arcs: _ArcSamples, near: Ints
) -> Floats:
    """Return the share still to be found at each sample of the edge, given the samples of the paths `near` it.

    Nothing is, where the pass that the sample belongs to covers it already, as on the inside of a turn.
    """
    radius_m = problem.radius_m
    vertices_m = distances_along(legs.xy)
    samples_m = vertices_m[legs.first[on_legs.leg]] + on_legs.share[:, 0] * legs.length_m[on_legs.leg]
    own_m = np.concatenate([samples_m, samples_m, vertices_m[on_arcs.vertex]])
    nearest_m = np.concatenate([samples_m, vertices_m, [np.inf]])[near[:, 0]]
    length_in_view_m = np.concatenate([on_legs.piece_m, np.zeros(len(legs.xy) + 1)])[near].sum(axis=1)
    passes = np.maximum(length_in_view_m / (_USUAL_CHORD_RADII * radius_m), 1)
    return np.where(np.abs(nearest_m - own_m) > 2 * radius_m, problem.expected_gain.missed**passes, 0)


def _found_later(problem: PlanningProblem, legs: DraftLegs, on_legs: _LegSamples) -> Floats:
    """Return what each leg's sortie earns after the leg's middle."""
    density = problem.expected_gain.at(on_legs.xy)
    by_sample = density * on_legs.discount * on_legs.piece_m * 2 * problem.radius_m
    by_leg = np.bincount(on_legs.leg, by_sample, len(legs.first))
    sortie = legs.sortie[legs.first]
    to_end_of_sortie = np.bincount(sortie, by_leg).cumsum()[sortie]
    return np.asarray(to_end_of_sortie - by_leg.cumsum() + by_leg / 2)

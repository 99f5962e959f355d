"""Moving the vertices of all sorties freely, up the gradient of the score and at constant length.

Moving a path moves the edge of its swath, which gains the density there, unless another swath covers that ground.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.spatial import cKDTree

from ...geo.arrays import Floats, Ints, expand
from ...values.feedback import Feedback
from ..problem import PlanningProblem
from .field import density_at

_SAMPLE_RADII = 0.9
_ARC_STEP = 0.8  # radians
_MOMENTUM = 0.7


@dataclass(frozen=True)
class Sortie:
    """A path whose first `fixed` vertices stay as they are, and its last too if it `comes_home`."""

    xy: Floats
    start_s: float
    comes_home: bool
    fixed: int


def polish(
    problem: PlanningProblem, sorties: list[Sortie], steps: int, stride: tuple[float, float], feedback: Feedback
) -> list[Sortie]:
    """`stride` is the size of the first and of the last step, in footprint radii."""
    radius_m, budget_m = problem.radius_m, problem.mission.budget_m
    xy = np.concatenate([sortie.xy for sortie in sorties])
    owner, place = expand(np.array([len(sortie.xy) for sortie in sorties]))
    edge = np.flatnonzero(owner[:-1] == owner[1:])
    is_last = np.append(owner[:-1] != owner[1:], True)
    movable = (place >= np.array([sortie.fixed for sortie in sorties])[owner]) & ~(
        is_last & np.array([sortie.comes_home for sortie in sorties])[owner]
    )
    start_s, velocity = np.array([sortie.start_s for sortie in sorties]), np.zeros_like(xy)

    def per_sortie(values: Floats) -> Floats:
        return np.asarray(np.bincount(owner, values, len(sorties))[owner])

    for done, stride_m in enumerate(radius_m * np.geomspace(*stride, steps)):
        feedback.progress(done / steps)
        length, unit = _edges(xy, edge)
        gain, density = _gradient(problem, xy, edge, owner, start_s, softness_m=max(2 * stride_m, radius_m / 16))
        longer = _onto_vertices(edge, -unit, unit, len(xy))
        # Each vertex steps by its own scale: densities span decades, and short edges are stiff.
        stiffness = np.bincount(
            np.concatenate([edge, edge + 1]), np.tile(length / 2 + 4 * radius_m * stride_m / length, 2), len(xy)
        )
        typical = per_sortie(density) / per_sortie(np.ones(len(xy))) + 1e-30
        scale = (movable * stride_m / ((density + typical) * (stiffness + radius_m / 2)))[:, np.newaxis]
        reach = per_sortie((scale * longer**2).sum(axis=1)) + 1e-30
        price = np.maximum(per_sortie((scale * longer * gain).sum(axis=1)) / reach, 0)
        velocity = _MOMENTUM * velocity + scale * (gain - price[:, np.newaxis] * longer)
        excess_m = (
            np.bincount(owner[edge], length, len(sorties))[owner]
            - budget_m
            + per_sortie((velocity * longer).sum(axis=1))
        )
        step = (
            velocity - scale * longer * (np.maximum(excess_m, -0.002 * budget_m * (price > 0)) / reach)[:, np.newaxis]
        )
        step *= np.minimum(1, 3 * stride_m / np.maximum(np.hypot(*step.T), 1e-12))[:, np.newaxis]
        xy = _allowed_part(problem, xy, xy + step, edge)
    return [replace(sortie, xy=xy[owner == index]) for index, sortie in enumerate(sorties)]


def respaced(problem: PlanningProblem, sortie: Sortie, tolerance_m: float, longest_m: float = math.inf) -> Sortie:
    """The sortie without the vertices that lie within `tolerance_m` of a straight leg, and with legs cut short."""
    kept, free = sortie.xy[: sortie.fixed - 1], sortie.xy[sortie.fixed - 1 :]
    if len(free) < 2:
        return sortie
    line = shapely.linestrings(free)
    for tolerance in (tolerance_m, tolerance_m / 4, 1e-3):
        simple = shapely.simplify(line, tolerance, preserve_topology=False)
        xy = shapely.get_coordinates(simple)
        if len(xy) > 1 and (problem.airspace.area is None or _is_as_allowed(problem, free, xy)):
            line = simple
            break
    line = line if math.isinf(longest_m) or not line.length else line.segmentize(longest_m)
    return replace(sortie, xy=np.concatenate([kept, shapely.get_coordinates(line)]))


def _is_as_allowed(problem: PlanningProblem, before: Floats, after: Floats) -> bool:
    """Whether `after` avoids the zones, and has no more legs outside the area."""
    was_outside, is_outside = (int((~problem.airspace.inside.allows(xy[:-1], xy[1:])).sum()) for xy in (before, after))
    return bool(problem.airspace.anywhere.allows(after[:-1], after[1:]).all() and is_outside <= min(was_outside, 2))


def _edges(xy: Floats, edge: Ints) -> tuple[Floats, Floats]:
    vector = xy[edge + 1] - xy[edge]
    length = np.maximum(np.hypot(*vector.T), 1e-6)
    return length, vector / length[:, np.newaxis]


def _onto_vertices(edge: Ints, on_start: Floats, on_end: Floats, count: int) -> Floats:
    sums = [
        np.bincount(edge, first, count) + np.bincount(edge + 1, second, count)
        for first, second in zip(on_start.T, on_end.T, strict=True)
    ]
    return np.column_stack(sums)


def _gradient(
    problem: PlanningProblem, xy: Floats, edge: Ints, owner: Ints, start_s: Floats, softness_m: float
) -> tuple[Floats, Floats]:
    """The score's gradient at each vertex, and the density there as weighted by time."""
    mission, radius_m = problem.mission, problem.radius_m
    length, unit = _edges(xy, edge)
    rate_per_m = problem.drones[0].seconds_for(mission.discount_rate_per_s) * (
        problem.settings.objective == "discounted_probability"
    )
    along_m = np.concatenate([[0], np.bincount(edge, length, len(xy)).cumsum()[:-1]])
    along_m += (
        np.array([problem.drones[0].metres_in(each) for each in start_s])[owner]
        - along_m[np.searchsorted(owner, owner)]
    )
    worth = np.exp(-rate_per_m * along_m)

    # The swath's edge: points to both sides of each leg, and on the arcs around corners and ends.
    counts = np.ceil(length / (_SAMPLE_RADII * radius_m)).astype(int)
    leg, place = expand(counts)
    share, piece_m = ((place + 0.5) / counts[leg])[:, np.newaxis], (length / counts)[leg]
    on_leg = xy[edge[leg]] + share * (xy[edge + 1] - xy[edge])[leg]
    leg_worth = worth[edge[leg]] * np.exp(-rate_per_m * share[:, 0] * length[leg])
    left = unit[leg] @ np.array([[0, 1], [-1, 0]])
    vertex, outward, arc_m = _arcs(unit, edge, len(xy), radius_m)
    rim = np.concatenate([on_leg + radius_m * left, on_leg - radius_m * left, xy[vertex] + radius_m * outward])

    tree = cKDTree(np.concatenate([on_leg, xy]), balanced_tree=False, compact_nodes=False)
    gap_m, nearest = tree.query(rim, distance_upper_bound=radius_m * 1.001)
    exposed = np.clip(1 + (np.minimum(gap_m, radius_m) - radius_m) / softness_m, 0, 1)
    own, others = (
        np.concatenate([leg_worth, leg_worth, worth[vertex]]),
        np.concatenate([leg_worth, worth, [0]])[nearest],
    )
    push = density_at(problem.scored_on, rim) * (exposed * own + (1 - exposed) * np.maximum(own - others, 0))

    sideways = left * ((push[: len(leg)] - push[len(leg) : 2 * len(leg)]) * piece_m)[:, np.newaxis]
    gain = _onto_vertices(edge[leg], sideways * (1 - share), sideways * share, len(xy))
    np.add.at(gain, vertex, outward * (push[2 * len(leg) :] * arc_m)[:, np.newaxis])
    if rate_per_m:
        # A longer leg delays all that its sortie earns after it.
        earned = np.bincount(leg, density_at(problem.scored_on, on_leg) * leg_worth * piece_m * 2 * radius_m, len(edge))
        later = np.bincount(owner[edge], earned).cumsum()[owner[edge]] - earned.cumsum() + earned / 2
        delay = unit * (rate_per_m * later)[:, np.newaxis]
        gain += _onto_vertices(edge, delay, -delay, len(xy))
    return gain, density_at(problem.scored_on, xy) * worth


def _arcs(unit: Floats, edge: Ints, count: int, radius_m: float) -> tuple[Ints, Floats, Floats]:
    """Points on the outer arc at each vertex but the first: the vertex, the direction from it, and the arc's share."""
    arriving = np.arctan2(unit[:, 1], unit[:, 0])
    leaving = np.full(count, np.nan)
    leaving[edge] = arriving
    turn = np.nan_to_num((leaving[edge + 1] - arriving + math.pi) % (2 * math.pi) - math.pi, nan=math.pi)
    counts = np.ceil(np.abs(turn) / _ARC_STEP - 0.05).astype(int)
    at, place = expand(counts)
    angle = (arriving - np.sign(turn) * math.pi / 2)[at] + turn[at] * (place + 0.5) / counts[at]
    return edge[at] + 1, np.column_stack([np.cos(angle), np.sin(angle)]), radius_m * np.abs(turn[at]) / counts[at]


def _allowed_part(problem: PlanningProblem, before: Floats, after: Floats, edge: Ints) -> Floats:
    """`after`, with those vertices put back whose legs would enter a zone or leave the area."""
    if problem.airspace.area is None:
        return after
    doubtful = edge
    while len(doubtful):
        out = doubtful[~problem.airspace.inside.allows(after[doubtful], after[doubtful + 1])]
        bad = out[
            problem.airspace.inside.allows(before[out], before[out + 1])
            | ~problem.airspace.anywhere.allows(after[out], after[out + 1])
        ]
        back = np.union1d(bad, bad + 1)
        back = back[(after[back] != before[back]).any(axis=1)]
        after[back] = before[back]
        doubtful = np.intersect1d(np.union1d(back - 1, back), edge)
    return after

"""Wedges around a launch point that several drones share, each with its share of the ground to search."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np
import shapely

from ...flight.schedule import SHARED_RADIUS_M
from ...geo.arrays import Floats

_FULL = 2 * math.pi
_GROWTH = 1.35  # of the radius, from one corner of a wedge's side to the next
_ARC_POINTS = 9
_LANE_M = 8.0


def most_wedges(gap_m: float) -> int:
    """How many wedges still hold a lane, `gap_m` from its neighbours, where they leave the shared ground."""
    half_chord = (gap_m + _LANE_M) / 2 / (SHARED_RADIUS_M - _LANE_M)
    return math.floor(math.pi / math.asin(half_chord)) if half_chord < 1 else 1


def wedges_of(
    pad: Floats, weights: Floats, targets: Floats, reach_m: float, least_width_m: float, turn: float
) -> list[shapely.Geometry]:
    """A wedge for each of `weights` out to `reach_m`, with that share of the points `targets`.

    The first begins in the widest direction without targets, or a share `turn` of itself later. Near the pad, the
    sides of narrow wedges fan out, so that none is less than `least_width_m` across where there is room for that.
    """
    if len(weights) == 1:
        return [shapely.Point(pad).buffer(2 * reach_m, quad_segs=1)]
    far_sides = _fair_angles(pad, weights, targets, turn)
    rings = math.ceil(math.log(2 * reach_m / SHARED_RADIUS_M, _GROWTH)) + 1
    radii_m = SHARED_RADIUS_M * _GROWTH ** np.arange(rings)
    sides = np.array([_fanned_out(far_sides, least_width_m / radius_m) for radius_m in radii_m]).T

    wedges = []
    for first, last in pairwise(sides):
        angles = np.concatenate([first, np.linspace(first[-1], last[-1], _ARC_POINTS)[1:-1], last[::-1]])
        lengths_m = np.concatenate([radii_m, np.full(_ARC_POINTS - 2, radii_m[-1]), radii_m[::-1]])
        outline = pad + lengths_m[:, np.newaxis] * np.column_stack([np.cos(angles), np.sin(angles)])
        wedges.append(shapely.Polygon([pad, *outline]).buffer(0).simplify(0.01))
    return wedges


def _fair_angles(pad: Floats, weights: Floats, targets: Floats, turn: float) -> Floats:
    """The wedges' sides, counter-clockwise. The last is the first again, a full turn later."""
    east, north = (targets - pad).T
    angles = np.sort(np.arctan2(north, east))
    gaps = np.diff(angles, append=angles[0] + _FULL)
    start = angles[gaps.argmax()] + gaps.max() / 2
    angles = np.concatenate([[0], np.sort((angles - start) % _FULL), [_FULL]]) + start

    shares = np.concatenate([[0], weights.cumsum()]) / weights.sum()
    shares += turn * shares[1]
    whole_turns, rest = np.divmod(shares, 1)
    return np.asarray(np.interp(rest, np.linspace(0, 1, len(angles)), angles) + _FULL * whole_turns)


def _fanned_out(sides: Floats, least_angle: float) -> Floats:
    """The sides, moved as little as makes each wedge `least_angle` wide, or all equal if that is too much."""
    widths = np.diff(sides)
    least_angle = min(least_angle, _FULL / len(widths))
    if widths.min() >= least_angle:
        return sides
    spare = np.maximum(widths - least_angle, 0)
    wider = least_angle + spare * (_FULL - least_angle * len(widths)) / spare.sum()
    fanned = np.concatenate([[0], wider.cumsum()])
    return np.asarray(fanned + (sides[:-1] - fanned[:-1]).mean())

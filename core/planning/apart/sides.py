"""Parting launch points from each other by straight lines, so that each has its share of the ground to search."""

from __future__ import annotations

import math

import numpy as np
import shapely

from ...geo.arrays import Floats
from ...values.errors import InputError

_DIRECTIONS = 180
_DETOUR_COST = 0.3  # of a mean way as long as the ground is wide, against the share of it on the wrong side


def sides_of(
    pads: Floats, weights: Floats, targets: Floats, world: shapely.Geometry, gap_m: float
) -> list[shapely.Geometry]:
    """A convex part of `world` around each pad, with a share of the points `targets` like the pad's of `weights`.

    Each pad lies more than half of `gap_m` from the other parts.
    """
    if len(pads) == 1:
        return [world]
    normal, offset_m = _best_line(pads, weights, targets, gap_m)
    is_behind = pads @ normal < offset_m
    sides: dict[int, shapely.Geometry] = {}
    for sign, chosen in ((-1, is_behind), (1, ~is_behind)):
        half = _half_of(world, sign * normal, sign * offset_m)
        own_targets = targets[sign * (targets @ normal - offset_m) >= 0]
        parts = sides_of(pads[chosen], weights[chosen], own_targets if len(own_targets) else pads[chosen], half, gap_m)
        sides.update(zip(np.flatnonzero(chosen).tolist(), parts, strict=True))
    return [sides[at] for at in range(len(pads))]


def _best_line(pads: Floats, weights: Floats, targets: Floats, gap_m: float) -> tuple[Floats, float]:
    """Of the lines between the pads, that with the fairest shares and the shortest ways: its normal and its offset."""
    between = (pads[:, np.newaxis] - pads).reshape(-1, 2)
    angles = [*np.linspace(0, math.pi, _DIRECTIONS, endpoint=False), *np.arctan2(between[:, 1], between[:, 0])]
    width_m = float(np.ptp(np.concatenate([targets, pads]), axis=0).max())
    to_pads_m = np.linalg.norm(targets[:, np.newaxis] - pads, axis=2)

    lines = []
    for angle in angles:
        normal = np.array([math.cos(angle), math.sin(angle)])
        order = np.argsort(pads @ normal)
        pads_m, targets_m = pads[order] @ normal, targets @ normal
        for last in np.flatnonzero(np.diff(pads_m) > gap_m):
            behind, ahead = order[: last + 1], order[last + 1 :]
            due = weights[behind].sum() / weights.sum()
            fair_m = np.quantile(targets_m, due)
            offset_m = float(np.clip(fair_m, pads_m[last] + gap_m / 2, pads_m[last + 1] - gap_m / 2))
            is_behind = targets_m < offset_m
            ways_m = np.where(is_behind, to_pads_m[:, behind].min(axis=1), to_pads_m[:, ahead].min(axis=1))
            lines.append((abs(is_behind.mean() - due) + _DETOUR_COST * ways_m.mean() / width_m, normal, offset_m))
    if not lines:
        raise InputError(
            f"The launch points are too near each other to keep the drones apart. Put them more than {gap_m:.0f} m "
            "apart, or give the same point to the drones that take off together.",
            "launch",
        )
    return min(lines, key=lambda line: line[0])[1:]


def _half_of(world: shapely.Geometry, normal: Floats, offset_m: float) -> shapely.Geometry:
    """The part whose points lie beyond `offset_m` along `normal`."""
    centre = shapely.get_coordinates(world.centroid)[0]
    foot = centre + (offset_m - centre @ normal) * normal
    along = world.length * np.array([-normal[1], normal[0]])
    beyond = world.length * normal
    return world.intersection(
        shapely.Polygon([foot - along, foot + along, foot + along + beyond, foot - along + beyond])
    )

"""A bit mask stands for the part of a square tile on one side of a line.

A tile holds 64 fixed points, one per bit. A half-plane gets the points that lie deepest in it, as many as its exact
share of the tile's area. So one edge is right to 1/128 of a tile at any heading, and OR and AND stand for union and
intersection: swaths that abut leave no seam, and a swath flown twice counts once.
"""

from __future__ import annotations

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..geo.arrays import Floats, Ints

Masks = NDArray[np.uint64]

POINTS = 64
WHOLE = np.uint64(2**POINTS - 1)
HALF_DIAGONAL = math.sqrt(0.5)
FRINGE = 0.64
"""A line farther than this from a tile's centre cuts off a corner too small to hold a point, and so does an arc."""
_ANGLES = 256
_OFFSETS = 512
_LATTICE_STEP = 27  # of all steps modulo 64, one that spreads the points most evenly


def half_plane(normal_rad: Floats, offset: Floats) -> Masks:
    """Return the masks of the points p with p · normal <= offset, measured in tiles from the tile's centre."""
    angle = np.rint(normal_rad * (_ANGLES / (2 * math.pi))).astype(np.int32) & (_ANGLES - 1)
    step = np.clip((offset + HALF_DIAGONAL) * (_OFFSETS / (2 * HALF_DIAGONAL)), 0, _OFFSETS - 1).astype(np.int32)
    masks: Masks = _table()[(angle * _OFFSETS + step).astype(np.intp)]
    return masks


def count_points(masks: Masks) -> Ints:
    """Return the number of points in each mask."""
    if hasattr(np, "bitwise_count"):
        counts: Ints = np.bitwise_count(masks)
        return counts
    # Before numpy 2: count the bits of each pair, then of each four and each byte. The product sums the bytes.
    sums = masks - ((masks >> 1) & 0x5555_5555_5555_5555)
    sums = (sums & 0x3333_3333_3333_3333) + ((sums >> 2) & 0x3333_3333_3333_3333)
    sums += sums >> 4
    sums &= 0x0F0F_0F0F_0F0F_0F0F
    sums *= 0x0101_0101_0101_0101
    return np.asarray(sums >> 56, np.uint8)


def lattice() -> Floats:
    """Return the points of a tile, bit by bit, as a row of columns and a row of rows, in tiles from its centre."""
    index = np.arange(POINTS)
    return (np.array([index, index * _LATTICE_STEP % POINTS]) + 0.5) / POINTS - 0.5


@cache
def _table() -> Masks:
    """Return the mask of each half-plane in a flat array, by angle and then by offset."""
    angles = np.arange(_ANGLES // 2) * (2 * math.pi / _ANGLES)
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    point_counts = np.rint(_area_shares(normals) * POINTS).astype(np.int64)
    first_half = np.take_along_axis(_deepest_points(normals), point_counts, axis=1)
    # The opposite half-plane gets exactly the other points.
    second_half = ~first_half[:, ::-1]
    return np.concatenate([first_half, second_half]).ravel()


def _deepest_points(normals: Floats) -> Masks:
    """Return for each normal the masks of the 0, 1, 2 and so on to 64 points that lie farthest against it."""
    deepest_first = np.argsort((normals @ lattice()).round(9), axis=1, kind="stable").astype(np.uint64)
    masks = np.bitwise_or.accumulate(np.uint64(1) << deepest_first, axis=1)
    return np.pad(masks, ((0, 0), (1, 0)))


def _area_shares(normals: Floats) -> Floats:
    """Return the share of the tile's area in the half-plane, for each normal and each offset of the table."""
    # Projected on a normal, the tile is a sum of two uniform spreads, whose CDF is a parabola from each corner.
    half_spreads = np.maximum(np.abs(normals), 1e-4) / 2
    half_x = half_spreads[:, :1]
    half_y = half_spreads[:, 1:]
    offsets = ((np.arange(_OFFSETS) + 0.5) / _OFFSETS * 2 - 1) * HALF_DIAGONAL
    total = np.zeros((len(normals), _OFFSETS))
    for sign_x, sign_y in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        past_corner = np.maximum(offsets + sign_x * half_x + sign_y * half_y, 0)
        total += sign_x * sign_y * past_corner**2
    return total / (8 * half_x * half_y)

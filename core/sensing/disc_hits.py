"""This is the disc's engine, which finds the tiles that a moving disc touches. All lengths are in tiles.

Each short leg gives a mask and a time to the tiles that the disc moves onto. A leg's masks depend on that leg alone, so
adding legs never takes anything away, and the order of the drones does not matter. The work follows the length of the
paths, not the size of the map. The arrays are 32-bit and are reused, because memory traffic decides the speed.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..geo.arrays import Floats, Ints, gather
from ..values.feedback import Feedback
from .legs import Legs
from .tiles import FRINGE, Masks, TileHits, half_plane

_TILES_PER_BATCH = 100_000
# A spot has left a footprint only when it is this many tiles outside. The masks are not exact enough for less.
_LEEWAY = 0.2
_SHAPES_KEPT = 256


class _Squares(NamedTuple):
    """Each leg lies in a square of tiles that holds all that it reaches.

    `left` and `top` are the square's first column and row. `first_x` and `first_y` are the centre of that tile, from
    the leg's start.
    """

    left: Ints
    top: Ints
    first_x: Floats
    first_y: Floats
    length: Floats
    cos: Floats
    sin: Floats
    start_ms: Floats
    duration_ms: Floats
    flight: Ints

    @staticmethod
    def of(legs: Legs, radius: float) -> _Squares:
        corner = np.ceil(np.minimum(legs.start, legs.end) - (radius + FRINGE) - 0.5)
        left, top = corner.astype(np.int32).T
        first_x, first_y = (corner + 0.5 - legs.start).astype(np.float32).T
        length, direction = legs.lengths_and_directions()
        cos, sin = direction.astype(np.float32).T
        start_ms = legs.start_s * 1000 + 0.5  # rounds the times, whose fractions are cut off
        duration_ms = (legs.end_s - legs.start_s) * 1000
        return _Squares(
            left, top, first_x, first_y, length.astype(np.float32), cos, sin, start_ms, duration_ms, legs.flight
        )

    def take(self, index: Ints) -> _Squares:
        return _Squares._make(values[index] for values in self)


class _Reached(NamedTuple):
    """Each tile that a leg reaches has a row and a column in its square, and a centre along and across the leg."""

    leg: Ints
    row: Ints
    column: Ints
    along: Floats
    across: Floats


LegHit = tuple[int, int, int, float]
"""A leg's hit is a tile's row and column in its square, the mask of what it sees, and the share of it flown by then."""


def disc_hits(legs: Legs, radius: float, feedback: Feedback) -> Iterator[TileHits]:
    """Yield the hits on the tiles that each leg moves onto.

    Legs that need a square of one size go together, as many as fit the processor's cache.
    """
    widths = np.ceil(np.maximum(*np.abs(legs.end - legs.start).T) + 2 * (radius + FRINGE)).astype(np.int64)
    squares = _Squares.of(legs, radius)
    done = 0
    for width in np.flatnonzero(np.bincount(widths)).tolist():
        members = np.flatnonzero(widths == width)
        size = max(1, _TILES_PER_BATCH // width**2)
        for first in range(0, len(members), size):
            feedback.progress(done / len(widths))
            batch = members[first : first + size]
            done += len(batch)
            yield _hits(squares.take(batch), width, radius)


def hits_of_leg(start: Sequence[float], end: Sequence[float], radius: float) -> tuple[int, int, list[LegHit]]:
    """Return the first row and column of a single leg's square, and the hits in it, as plain numbers.

    Hits depend only on how the leg lies in its square. Steps from cell to cell lie in few ways, so those are cached.
    """
    dx = end[0] - start[0]
    dy = end[1] - start[1]
    length = math.sqrt(dx * dx + dy * dy)
    cos, sin = (dx / length, dy / length) if length else (1.0, 0.0)
    width = math.ceil(max(abs(dx), abs(dy)) + 2 * (radius + FRINGE))
    left = math.ceil(min(start[0], end[0]) - (radius + FRINGE) - 0.5)
    top = math.ceil(min(start[1], end[1]) - (radius + FRINGE) - 0.5)
    shape = np.array([left + 0.5 - start[0], top + 0.5 - start[1], length, cos, sin], np.float32)
    return top, left, _hits_of_shape(shape.tobytes(), width, radius)


@lru_cache(maxsize=_SHAPES_KEPT)
def _hits_of_shape(shape: bytes, width: int, radius: float) -> list[LegHit]:
    first_x, first_y, length, cos, sin = np.frombuffer(shape, np.float32)[:, np.newaxis]
    tiles, mask, share = _seen((first_x, first_y), length, cos, sin, width, radius)
    return list(zip(tiles.row.tolist(), tiles.column.tolist(), mask.tolist(), share.tolist(), strict=True))


def pass_starts(legs: Legs, radius: float, feedback: Feedback) -> TileHits:
    """Return the legs' hits, each reduced to the points whose stay in the disc it begins."""
    numbered = legs._replace(flight=np.arange(len(legs.flight), dtype=np.int32))
    hits = TileHits.joined(list(disc_hits(numbered, radius, feedback)))
    hits = hits.take(np.lexsort((hits.flight, hits.tiles)))
    leg = hits.flight

    # The points of each hit that were in the disc when its leg began, if the hit before it is on the same tile.
    dx = hits.column + 0.5 - legs.start[leg, 0]
    dy = hits.row + 0.5 - legs.start[leg, 1]
    depth = radius - np.hypot(dx, dy)
    follows_on_tile = np.diff(hits.tiles, prepend=hits.tiles[0] - 1) == 0
    stayed = half_plane(np.arctan2(dy, dx), depth + _LEEWAY)
    # Here and below, a product with booleans clears values without a branch.
    stayed *= ~legs.takes_off[leg] & (depth > 1e-4 - FRINGE) & follows_on_tile

    counted = _counted(hits.mask, stayed)
    hits.mask[1:] &= ~(counted[:-1] & stayed[1:])
    return hits._replace(flight=legs.flight[leg]).take(np.flatnonzero(hits.mask))


def entry_share(along: Floats, across: Floats, length: Floats, radius: float) -> Floats:
    """Return the share of a leg that is flown when the disc first reaches a point."""
    ahead = np.sqrt((radius**2 - across * across).clip(0.0, np.inf))
    share: Floats = ((along - ahead) / (length + 1e-9)).clip(0.0, 1.0)
    return share


def _counted(mask: Masks, stayed: Masks) -> Masks:
    """Return counted[i] = mask[i] | counted[i - 1] & stayed[i], which is computed in doubling steps."""
    counted = mask.copy()
    carried = stayed.copy()
    step = 1
    while carried[step:].any():
        counted[step:] |= counted[:-step] & carried[step:]
        carried[step:] &= carried[:-step].copy()
        step *= 2
    return counted


def _hits(squares: _Squares, width: int, radius: float) -> TileHits:
    """Return what each leg sees in its square, and when."""
    first_centre = squares.first_x, squares.first_y
    tiles, mask, share = _seen(first_centre, squares.length, squares.cos, squares.sin, width, radius)

    time_ms = gather(squares.duration_ms, tiles.leg)
    time_ms *= share
    time_ms += gather(squares.start_ms, tiles.leg)
    return TileHits(
        row=gather(squares.top, tiles.leg) + tiles.row,
        column=gather(squares.left, tiles.leg) + tiles.column,
        mask=mask,
        time_ms=time_ms.astype(np.int64),
        flight=gather(squares.flight, tiles.leg),
    )


def _seen(
    first_centre: tuple[Floats, Floats], length: Floats, cos: Floats, sin: Floats, width: int, radius: float
) -> tuple[_Reached, Masks, Floats]:
    """Return the tiles that the legs reach, their masks, and the share of its leg flown when each is reached."""
    tiles = _reached(first_centre, length, cos, sin, width, radius)
    leg_length = gather(length, tiles.leg)
    mask = _masks(tiles, leg_length, gather(np.arctan2(sin, cos), tiles.leg), radius)
    return tiles, mask, entry_share(tiles.along, tiles.across, leg_length, radius)


def _reached(
    first_centre: tuple[Floats, Floats], length: Floats, cos: Floats, sin: Floats, width: int, radius: float
) -> _Reached:
    """Return the tiles that lie ahead of a leg's start, beyond the footprint there, and within reach of the leg.

    `first_centre` is the centre of each square's first tile, from the leg's start. The squares have the axes row,
    column and leg, which makes numpy's inner loops long.
    """
    steps = np.arange(width, dtype=np.float32)[:, np.newaxis]
    dx = steps + first_centre[0]
    dy = (steps + first_centre[1])[:, np.newaxis]
    along = dx * cos + dy * sin
    across = dy * cos - dx * sin

    reach = radius + FRINGE
    stands_still = length == 0
    is_new = np.abs(across) < reach
    is_new &= along < np.where(stands_still, -np.inf, length)
    is_new |= (dx - length * cos) ** 2 < reach**2 - (dy - length * sin) ** 2
    is_ahead = along > -FRINGE
    is_ahead &= dx**2 > (radius - FRINGE) ** 2 - dy**2
    is_ahead |= stands_still  # a first footprint is new all over
    is_new &= is_ahead

    index = np.flatnonzero(is_new)
    narrow_index = index.astype(np.int32)
    tile = narrow_index // len(length)
    row = tile // width
    return _Reached(
        leg=(narrow_index - tile * len(length)).astype(np.intp),
        row=row,
        column=tile - row * width,
        along=gather(along, index),
        across=gather(across, index),
    )


def _masks(tiles: _Reached, length: Floats, heading: Floats, radius: float) -> Masks:
    """Return each tile's points on the inner side of the swath's edge, which is taken as straight across the tile."""
    # numpy compares with an array of zeros several times faster than with the number.
    beyond = tiles.along - np.minimum(np.maximum(tiles.along, np.zeros_like(length)), length)
    aside = np.abs(tiles.across)
    distance = np.sqrt(beyond * beyond + aside * aside)
    # At the round ends the tangent overshoots the arc, by this much on average over a tile.
    overshoot = (beyond != 0) * np.float32(1 / (24 * radius))
    mask = half_plane(heading + _bearing(tiles.across, beyond, distance), radius - distance - overshoot)
    # Where an end meets a side, the side cuts the tile too.
    mask &= half_plane(heading + np.copysign(np.float32(math.pi / 2), tiles.across), radius - aside)
    return mask


def _bearing(across: Floats, beyond: Floats, distance: Floats) -> Floats:
    """Return arctan2(across, beyond) to a tenth of a degree, by the half angle's tangent, in a quarter of the time."""
    tangent = across / (distance + np.abs(beyond) + 1e-9)
    squared = tangent * tangent
    angle: Floats = tangent * (1.9907 + squared * (0.1587 * squared - 0.5774))
    behind = np.flatnonzero(beyond < 0)
    angle[behind] = math.pi - angle[behind]
    return angle

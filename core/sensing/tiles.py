"""Cells are cut into tiles, which are small beside a swath. What is seen is worked out tile by tile.

A tile holds 64 fixed points, one per bit of a mask. A half-plane gets the points that lie deepest in it, as many as its
exact share of the tile's area. So one edge is right to 1/128 of a tile at any heading, and OR and AND stand for union
and intersection: swaths that abut leave no seam, and a swath flown twice counts once.

A hit is what a leg sees of a tile. Of all hits, each point counts for the one that sees it first.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..geo.arrays import Bools, Floats, Ints, gather
from ..geo.grid import Grid
from ..landscape.landscape import Landscape

Masks = NDArray[np.uint64]

POINTS = 64
WHOLE = np.uint64(2**POINTS - 1)
HALF_DIAGONAL = math.sqrt(0.5)
FRINGE = 0.64
"""A line farther than this from a tile's centre cuts off a corner too small to hold a point, and so does an arc."""
_ANGLES = 256
_OFFSETS = 512
_LATTICE_STEP = 27  # of all steps modulo 64, one that spreads the points most evenly

_KEY_BITS = 63
_MOST_BAND_BITS = 10


def half_plane(normal_rad: Floats, offset: Floats) -> Masks:
    """Return the masks of the points p with p · normal <= offset, measured in tiles from the tile's centre."""
    index = np.rint(normal_rad * (_ANGLES / (2 * math.pi))).astype(np.int32)
    index &= _ANGLES - 1
    index *= _OFFSETS
    step = offset + HALF_DIAGONAL
    step *= _OFFSETS / (2 * HALF_DIAGONAL)
    index += step.clip(0.0, _OFFSETS - 1.0, out=step).astype(np.int32)
    return gather(_table(), index)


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


class TileHits(NamedTuple):
    """Tile hits have an item for each time that a leg sees a tile: the tile, the points seen, when, and the flight."""

    row: Ints
    column: Ints
    mask: Masks
    time_ms: Ints
    flight: Ints

    @property
    def tiles(self) -> Ints:
        """Return a number for each hit's tile, which rises with the row and then with the column."""
        return self.row.astype(np.int64) * 2**32 + self.column

    def tile_starts(self) -> Ints:
        """Return the index of the first hit on each tile, for hits that are sorted by tile."""
        is_first = np.ones(len(self.mask), bool)
        is_first[1:] = (self.row[1:] != self.row[:-1]) | (self.column[1:] != self.column[:-1])
        return np.flatnonzero(is_first)

    def take(self, index: Ints) -> TileHits:
        return TileHits._make(values.take(index) for values in self)

    def order(self) -> Ints:
        """Return the indexes that sort the hits by tile, time and flight."""
        if len(self.mask):
            fields = [_KeyField.of(values) for values in (self.row, self.column, self.time_ms, self.flight)]
            index_bits = len(self.mask).bit_length()
            if sum(field.bits for field in fields) + index_bits <= _KEY_BITS:
                return np.asarray(_sorted_with_index(_packed(fields), index_bits) & (2**index_bits - 1))
            if sum(field.bits for field in fields) <= _KEY_BITS:
                return np.argsort(_packed(fields), kind="stable")
        return np.lexsort((self.flight, self.time_ms, self.tiles))

    @staticmethod
    def joined(batches: Sequence[TileHits]) -> TileHits:
        return TileHits._make(np.concatenate(values) for values in zip(*batches, strict=True))


class _KeyField(NamedTuple):
    """A key field holds values that are packed into a sort key, as their excess over `lowest` in so many `bits`."""

    values: Ints
    lowest: int
    bits: int

    @staticmethod
    def of(values: Ints) -> _KeyField:
        lowest = int(values.min())
        return _KeyField(values, lowest, bits=(int(values.max()) - lowest).bit_length())


def first_hits(batches: Sequence[TileHits]) -> TileHits:
    """Return the hits by tile and time, each reduced to the points that no earlier one holds, without empty ones.

    Sorting one number that holds row, column, time, flight and index is several times faster than sorting by these and
    looking them up. Where they do not fit in one number, the hits are cut into bands, or sorted the slow way.
    """
    hits = TileHits.joined(batches) if len(batches) > 1 else batches[0]
    if not len(hits.mask):
        return hits
    fields = [_KeyField.of(values) for values in (hits.row, hits.column, hits.time_ms, hits.flight)]
    row, _, time_ms, flight = fields
    bits = sum(field.bits for field in fields)
    band_bits = max(bits + len(hits.mask).bit_length() - _KEY_BITS, 0)
    if bits > _KEY_BITS or band_bits > min(row.bits, _MOST_BAND_BITS):
        return first_on_each_point(hits.take(hits.order()))

    keys, time_bits = _packed(fields), time_ms.bits + flight.bits
    if not band_bits:
        return _unpacked(fields, *_first_by_key(keys, hits.mask, time_bits))
    band = (keys >> bits - band_bits).astype(np.min_scalar_type(2**band_bits - 1))
    bands = np.split(np.argsort(band, kind="stable"), np.bincount(band).cumsum()[:-1])
    firsts = []
    for number, members in enumerate(bands):
        lowest = number << bits - band_bits
        own_keys, mask = _first_by_key(gather(keys, members) - lowest, gather(hits.mask, members), time_bits)
        firsts.append(_unpacked(fields, own_keys + lowest, mask))
    return TileHits.joined(firsts)


def _first_by_key(keys: Ints, mask: Masks, time_bits: int) -> tuple[Ints, Masks]:
    """Return the sorted keys and the masks of the first hits. The keys have room for an index, and are overwritten."""
    index_bits = len(keys).bit_length()
    keys = _sorted_with_index(keys, index_bits)
    mask = _unseen(tile=keys >> (time_bits + index_bits), mask=gather(mask, keys & (2**index_bits - 1)))
    with_points = np.flatnonzero(mask != 0)
    keys = gather(keys, with_points)
    keys >>= index_bits
    return keys, gather(mask, with_points)


def _packed(fields: Sequence[_KeyField]) -> Ints:
    """Return a sort key for each hit, with the first field in its highest bits."""
    keys = np.zeros(len(fields[0].values), np.int64)
    for field in fields:
        keys <<= field.bits
        keys += field.values - field.lowest if field.lowest else field.values
    return keys


def _sorted_with_index(keys: Ints, index_bits: int) -> Ints:
    """Put each key's index into its lowest bits, and sort them, in place."""
    keys <<= index_bits
    keys += np.arange(len(keys), dtype=np.int32)
    keys.sort()
    return keys


def _unpacked(fields: Sequence[_KeyField], keys: Ints, mask: Masks) -> TileHits:
    """Return the hits that sort keys stand for. The keys hold no index, and are overwritten."""
    lowest_bits_first = []
    for field in reversed(fields):
        values = np.empty(len(keys), field.values.dtype)
        np.bitwise_and(keys, 2**field.bits - 1, out=values, casting="unsafe")
        values += field.lowest
        lowest_bits_first.append(values)
        keys >>= field.bits
    flight, time_ms, column, row = lowest_bits_first
    return TileHits(row, column, mask, time_ms, flight)


def first_on_each_point(ordered: TileHits) -> TileHits:
    """Reduce hits that are sorted already to the points that no earlier one holds, and drop the empty ones."""
    if (ordered.mask == WHOLE).all():
        return ordered.take(ordered.tile_starts())
    unseen = _unseen(ordered.tiles, ordered.mask.copy())
    return ordered._replace(mask=unseen).take(np.flatnonzero(unseen != 0))


def _unseen(tile: Ints, mask: Masks) -> Masks:
    """Take from each mask, in place, the points of those before it in its tile. The masks are sorted by `tile`."""
    follows = tile[1:] == tile[:-1]
    seen = _running_union(tile, mask, follows)
    seen[:-1] *= follows  # a tile's last union does not count for the next tile
    np.invert(seen, out=seen)
    mask[1:] &= seen[:-1]
    return mask


def _running_union(tile: Ints, mask: Masks, follows: Bools) -> Masks:
    """Return the OR of each mask and all before it in its tile. `follows` tells which neighbours share a tile.

    Each round joins a mask with the one `step` before it, and doubles `step`.
    """
    union = mask.copy()
    step = 1
    # While many masks have one so far before them in their tile, work on whole arrays. A product clears the others
    # without a branch.
    reaches = follows
    while np.count_nonzero(reaches) > len(mask) // 8:
        union[step:] |= union[:-step] * reaches
        reaches = reaches[step:] & reaches[:-step]
        step *= 2
    # Then work on the few that are left, by index.
    left = np.flatnonzero(reaches) + step
    while len(left):
        union[left] |= union.take(left - step)
        step *= 2
        left = left[np.searchsorted(left, step) :]
        left = left[tile.take(left - step) == tile.take(left)]
    return union


@dataclass(frozen=True, eq=False)
class Sightings:
    """Sightings are patches of ground, each with its cell (-1 off the grid), its area, its time and its flight."""

    cell: Ints
    area_m2: Floats
    time_s: Floats
    flight: Ints


@dataclass(frozen=True)
class Tiling:
    """A tiling cuts each of a landscape's cells into `split` × `split` tiles."""

    landscape: Landscape
    split: int

    @classmethod
    def fitting(cls, landscape: Landscape, tile_m: float) -> Tiling:
        """Return the coarsest tiling whose tiles are no wider than `tile_m`."""
        return cls(landscape, math.ceil(landscape.grid.cell_m / tile_m - 1e-12))

    @property
    def grid(self) -> Grid:
        return self.landscape.grid

    @property
    def tile_m(self) -> float:
        return self.grid.cell_m / self.split

    def to_tile_units(self, xy: Floats) -> Floats:
        return self.grid.to_cell_units(xy) * self.split

    def sightings(self, hits: TileHits, points: Floats | Ints) -> Sightings:
        """Return the hits as patches of ground, each with the area of so many of a tile's `points`."""
        return Sightings(
            cell=self.grid.flat_index(hits.row // self.split, hits.column // self.split),
            area_m2=points * (self.tile_m**2 / POINTS),
            time_s=hits.time_ms / 1000,
            flight=hits.flight,
        )

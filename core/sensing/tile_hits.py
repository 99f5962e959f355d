"""A hit is what a leg sees of a tile. This module finds the hit that sees each point first."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geo.arrays import Bools, Ints
from .tile_masks import WHOLE, Masks

_KEY_BITS = 63
_BANDS = 32
_FEWEST_FOR_BANDS = 100_000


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
                keys = _packed(fields, index_bits)
                keys.sort()
                keys &= 2**index_bits - 1
                return keys
            if sum(field.bits for field in fields) <= _KEY_BITS:
                return np.argsort(_packed(fields, index_bits=0), kind="stable")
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
    index_bits = len(hits.mask).bit_length()
    if sum(field.bits for field in fields) + index_bits > _KEY_BITS:
        if row.bits > 0 and len(hits.mask) > _FEWEST_FOR_BANDS:
            return _by_bands(hits)
        return first_on_each_point(hits.take(hits.order()))

    keys = _packed(fields, index_bits)
    keys.sort()
    mask = _unseen(
        tile=keys >> (time_ms.bits + flight.bits + index_bits),
        mask=hits.mask[keys & (2**index_bits - 1)],
    )
    with_points = np.flatnonzero(mask != 0)
    keys = keys.take(with_points)
    keys >>= index_bits
    return _unpacked(keys, fields, mask.take(with_points))


def _packed(fields: Sequence[_KeyField], index_bits: int) -> Ints:
    """Return a sort key for each hit, with the first field in its highest bits and the hit's index in its lowest."""
    keys = np.zeros(len(fields[0].values), np.int64)
    for field in fields:
        keys <<= field.bits
        keys += field.values - field.lowest if field.lowest else field.values
    if index_bits:
        keys <<= index_bits
        keys += np.arange(len(keys), dtype=np.int32)
    return keys


def _unpacked(keys: Ints, fields: Sequence[_KeyField], mask: Masks) -> TileHits:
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


def _by_bands(hits: TileHits) -> TileHits:
    """Return the first hits of one band of rows after another. A band needs fewer bits, and fits the cache."""
    rows_per_band = int(np.ptp(hits.row)) // _BANDS + 1
    band = ((hits.row - hits.row.min()) // rows_per_band).astype(np.uint8)
    band_ends = np.bincount(band).cumsum()
    bands = np.split(np.argsort(band, kind="stable"), band_ends[:-1])
    return TileHits.joined([first_hits([hits.take(members)]) for members in bands if len(members)])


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

"""What legs see of tiles, and which of them sees each point first."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geo.arrays import Ints
from .tile_masks import Masks

_KEY_BITS = 63
_BANDS = 32


class TileHits(NamedTuple):
    """What one leg sees of one tile."""

    row: Ints
    column: Ints
    mask: Masks
    time_ms: Ints
    flight: Ints

    @property
    def tiles(self) -> Ints:
        """A number for each tile, which rises with the row and then with the column."""
        return self.row.astype(np.int64) * 2**32 + self.column

    def take(self, index: Ints) -> TileHits:
        return TileHits._make(values.take(index) for values in self)

    @staticmethod
    def joined(batches: Sequence[TileHits]) -> TileHits:
        return TileHits._make(np.concatenate(values) for values in zip(*batches, strict=True))


def first_hits(batches: Sequence[TileHits]) -> TileHits:
    """The hits by tile and time, each reduced to the points that no earlier one holds."""
    every = TileHits.joined(batches) if len(batches) > 1 else batches[0]
    fields = (every.row, every.column, every.time_ms, every.flight)
    lowest = [int(values.min()) for values in fields]
    bits = [(int(values.max()) - low).bit_length() for values, low in zip(fields, lowest, strict=True)]
    index_bits = len(every.mask).bit_length()
    if sum(bits) + index_bits > _KEY_BITS:
        return _by_bands(every) if bits[0] and len(every.mask) > 100_000 else _by_any_keys(every)

    # Sorting one number that holds all fields is several times faster than sorting by them and looking them up.
    key = np.zeros(len(every.mask), np.int64)
    for values, low, count in zip(fields, lowest, bits, strict=True):
        key <<= count
        key += values - low if low else values
    key <<= index_bits
    key += np.arange(len(key), dtype=np.int32)
    key.sort()
    mask = _unseen(key >> (bits[2] + bits[3] + index_bits), every.mask.take(key & (2**index_bits - 1)))
    gaining = mask != 0
    key, unpacked = key[gaining] >> index_bits, []
    for values, low, count in zip(fields[::-1], lowest[::-1], bits[::-1], strict=True):
        unpacked.append(np.bitwise_and(key, 2**count - 1, out=np.empty(len(key), values.dtype), casting="unsafe"))
        unpacked[-1] += low
        key >>= count
    flight, time_ms, column, row = unpacked
    return TileHits(row, column, mask[gaining], time_ms, flight)


def _by_bands(every: TileHits) -> TileHits:
    """Bands of rows need fewer bits, and fit the processor's cache."""
    band = ((every.row - every.row.min()) // (int(np.ptp(every.row)) // _BANDS + 1)).astype(np.uint8)
    members = np.split(np.argsort(band, kind="stable"), np.bincount(band).cumsum()[:-1])
    return TileHits.joined([first_hits([every.take(each)]) for each in members if len(each)])


def _by_any_keys(every: TileHits) -> TileHits:
    ordered = every.take(np.lexsort((every.flight, every.time_ms, every.tiles)))
    return ordered.take(np.flatnonzero(_unseen(ordered.tiles, ordered.mask)))


def _unseen(tile: Ints, mask: Masks) -> Masks:
    """Take from each mask, in place, the points of those before it in its tile."""
    # A running OR within each tile, in doubling steps: over all at first, then over the few with so many before them.
    so_far, follows = mask.copy(), tile[1:] == tile[:-1]
    same, step = follows, 1
    while np.count_nonzero(same) > len(mask) // 8:
        so_far[step:] |= so_far[:-step] * same
        same, step = same[step:] & same[:-step], 2 * step
    reaching = np.flatnonzero(same) + step
    while len(reaching):
        so_far[reaching] |= so_far.take(reaching - step)
        step *= 2
        reaching = reaching[np.searchsorted(reaching, step) :]
        reaching = reaching[tile.take(reaching - step) == tile.take(reaching)]
    so_far[:-1] *= follows
    mask[1:] &= np.invert(so_far, out=so_far)[:-1]
    return mask

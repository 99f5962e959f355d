"""Sharing out each distance's probability by the cells' weights, without visible rings."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import least_squares

from ..geo.arrays import Bools, Floats, Ints

_NEAR_SMOOTHING_M = 90.0
_FAR_SMOOTHING_SHARE = 0.1
_BANDS_PER_SMOOTHING = 32
_ROUNDS = 5
_TOLERANCE = 0.003
_TOLERANCE_AT_RINGS = 0.001
_BANDS_PER_KNOT = 16
# What an error in the probability within a distance costs, against a step in the factor's logarithm between two knots.
_COST_OF_ANY_ERROR = 3.0
_COST_BEYOND_TOLERANCE = 300.0


def calibrate(
    by_distance: Floats, weight: Floats, distance_m: Floats, cell_m: float, ironed_rings_m: Sequence[float] = ()
) -> Floats:
    """Each cell's probability: proportional to `weight` around a ring, with `by_distance`'s total on each ring.

    The arrays hold one value per cell. Weights are divided by their smoothed mean at each distance, several times
    over. Where the land cover itself runs in rings that is not enough, and the smoothing narrows until it is.

    Weights of high contrast leave ripples even so. Given the radii `ironed_rings_m`, those are ironed out too.
    """
    band = _bands(distance_m)
    weighted = by_distance * weight
    held = np.bincount(band, weighted)
    wanted = np.where(_has_ground(band, held, distance_m, cell_m), np.bincount(band, by_distance), 0)
    wanted *= by_distance.sum() / wanted.sum()
    factors = _smooth_factors(held, wanted)
    if ironed_rings_m:
        factors = _ironed(factors, held, wanted, _bands(np.array(ironed_rings_m)))
    probability: Floats = weighted * factors[band]
    return probability


def _smooth_factors(held: Floats, wanted: Floats) -> Floats:
    """A factor for each band, as smooth as it can be, that brings the probability `held` close to that `wanted`."""
    factor = np.ones(len(held))
    width = float(_BANDS_PER_SMOOTHING)
    while width >= 0.25:
        for _ in range(_ROUNDS):
            have, want = gaussian_filter1d([held * factor, wanted], width, mode="constant")
            factor *= np.divide(want, have, out=np.ones(len(held)), where=have > 0)
        factor *= wanted.sum() / (held * factor).sum()
        # A cell spans several bands near the IPP, so half of the largest band is as close as cells can get.
        worst_error = np.abs(np.cumsum(held * factor - wanted)).max()
        if worst_error <= max(_TOLERANCE, wanted.max() / 2):
            break
        width /= 2
    return factor


def _ironed(factors: Floats, held: Floats, wanted: Floats, ring_bands: Ints) -> Floats:
    """The flattest factors that keep the probability within each distance near that `wanted`, and nearer at the rings.

    Their logarithm runs straight between knots. Where that is too stiff for the ground, `factors` stay as they are.
    """
    bands = np.arange(len(held))
    knots = np.arange(0, len(held) + _BANDS_PER_KNOT, _BANDS_PER_KNOT)
    between = (1 - np.abs(bands[:, np.newaxis] - knots) / _BANDS_PER_KNOT).clip(0)
    steps = np.diff(np.eye(len(knots)), axis=0)
    tolerance = np.where(np.isin(bands, ring_bands), _TOLERANCE_AT_RINGS, _TOLERANCE)
    tolerance[-1] = 0

    def errors(logs: Floats) -> Floats:
        return np.cumsum(held * np.exp(between @ logs) - wanted)

    def costs(logs: Floats) -> Floats:
        error = errors(logs)
        excess = error - error.clip(-tolerance, tolerance)
        return np.concatenate([steps @ logs, _COST_OF_ANY_ERROR * error, _COST_BEYOND_TOLERANCE * excess])

    def slopes(logs: Floats) -> Floats:
        of_error = np.cumsum((held * np.exp(between @ logs))[:, np.newaxis] * between, axis=0)
        is_beyond = (np.abs(errors(logs)) > tolerance)[:, np.newaxis]
        return np.vstack([steps, _COST_OF_ANY_ERROR * of_error, _COST_BEYOND_TOLERANCE * of_error * is_beyond])

    start = np.log(np.interp(knots, bands[held > 0], factors[held > 0]).clip(1e-9))
    logs = least_squares(costs, start, slopes, method="lm", ftol=1e-4, max_nfev=60).x
    if (np.abs(errors(logs)) > tolerance + _TOLERANCE_AT_RINGS).any():
        return factors
    ironed = np.exp(between @ logs)
    return np.asarray(ironed * wanted.sum() / (held * ironed).sum())


def _bands(distance_m: Floats) -> Ints:
    """Distance bands that are an equal share of the smoothing wide: even near the IPP, growing beyond."""
    knee_m = _NEAR_SMOOTHING_M / _FAR_SMOOTHING_SHARE
    stretched = np.minimum(distance_m / knee_m, 1) + np.log(np.maximum(distance_m / knee_m, 1))
    return np.asarray(stretched * (_BANDS_PER_SMOOTHING / _FAR_SMOOTHING_SHARE), dtype=np.int64)


def _has_ground(band: Ints, held: Floats, distance_m: Floats, cell_m: float) -> Bools:
    """Whether some cell with weight reaches each band. The other bands hand their share to these."""
    band_m = np.bincount(band, distance_m) / np.maximum(np.bincount(band), 1)
    ground_m = band_m[held > 0]
    first_near = np.searchsorted(ground_m, band_m - cell_m)
    past_near = np.searchsorted(ground_m, band_m + cell_m, "right")
    reached: Bools = past_near > first_near
    return reached

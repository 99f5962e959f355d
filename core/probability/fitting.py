"""Distributions of distance are fitted to percentiles, as the paper does it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import optimize, stats

from ..geo.arrays import Floats
from ..values.checks import check_number
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.vocabulary import SIZE_SHARES

_FEWEST_CASES = 5
_FEW_CASES = 20


@dataclass(frozen=True)
class Fit:
    """A fit is one of scipy's frozen distributions of distance in km, with its error on the given distances."""

    distribution: Any
    parameters: str
    rmse_km: float


@dataclass(frozen=True, kw_only=True)
class DistanceFits:
    """The fits are a normal, a gamma and a log-normal one. `percentiles` maps a share of the finds to km."""

    percentiles: Mapping[float, float]
    fits: Mapping[str, Fit]
    cases_km: Sequence[float] = ()

    @property
    def best(self) -> str:
        """Return the name of the distribution with the least error."""
        return min(self.fits, key=lambda name: self.fits[name].rmse_km)

    @property
    def radii_km(self) -> tuple[float, ...]:
        """Return the four rings, as given if exactly these were given, and else from the log-normal."""
        if tuple(self.percentiles) == SIZE_SHARES:
            return tuple(self.percentiles.values())
        return tuple(float(f"{radius:.5g}") for radius in self.fits["log-normal"].distribution.ppf(SIZE_SHARES))


def fit_percentiles(percentiles: Mapping[float, float], cases_km: Sequence[float] = ()) -> DistanceFits:
    """Return the least-squares fits to the distances, in km for the normal and the gamma and else in logarithms."""
    percentiles = dict(sorted(percentiles.items()))
    if len(percentiles) < 2:
        raise InputError("A fit needs at least two percentiles. Give more, such as “50=1.8; 95=9.9”.")
    for share, distance_km in percentiles.items():
        check_number(100 * share, "A percentile", "percentiles", above=0, below=100)
        check_number(distance_km, f"The distance for {100 * share:g}%", "percentiles", above=0, at_most=1e4, unit=" km")
    if any(near >= far for near, far in pairwise(percentiles.values())):
        raise InputError("The distances do not grow with the percentiles. Check their order.")
    shares, km = np.array(list(percentiles.items())).T
    return DistanceFits(percentiles=percentiles, fits=_fits(shares, km), cases_km=cases_km)


def _fits(shares: Floats, km: Floats) -> dict[str, Fit]:
    """Return each distribution by name, fitted so that the `shares` of the finds lie within the distances `km`."""

    def fit(distribution: Any, parameters: str) -> Fit:
        errors_km = distribution.ppf(shares) - km
        return Fit(distribution, parameters, rmse_km=float(np.sqrt(np.mean(errors_km**2))))

    deviation, mean = np.polyfit(stats.norm.ppf(shares), km, 1)
    sigma, mu = np.polyfit(stats.norm.ppf(shares), np.log(km), 1)
    shape, scale = _gamma(shares, km)
    return {
        "normal": fit(stats.norm(mean, deviation), f"mean {mean:.3g} km, standard deviation {deviation:.3g} km"),
        "gamma": fit(stats.gamma(shape, scale=scale), f"shape {shape:.3g}, scale {scale:.3g} km"),
        "log-normal": fit(stats.lognorm(sigma, scale=np.exp(mu)), f"mu {mu:.4f}, sigma {sigma:.4f}"),
    }


def fit_cases(cases_km: Sequence[float], feedback: Feedback) -> DistanceFits:
    """Return the fits to the cases' 25th, 50th, 75th and 95th percentiles."""
    if len(cases_km) < _FEWEST_CASES:
        raise InputError(f"There are only {len(cases_km)} cases. A fit needs at least {_FEWEST_CASES}.")
    if len(cases_km) < _FEW_CASES:
        feedback.warn(f"With only {len(cases_km)} cases, the outer rings are little more than a guess.")
    radii_km = [float(f"{radius:.5g}") for radius in np.quantile(cases_km, SIZE_SHARES)]
    if any(near >= far for near, far in pairwise([0, *radii_km])):
        raise InputError(
            f"Too many cases share one distance: their quartiles are {', '.join(map(str, radii_km[:3]))} km. "
            "Leave out finds at the IPP itself, or record the distances more finely."
        )
    return fit_percentiles(dict(zip(SIZE_SHARES, radii_km, strict=True)), cases_km)


def _gamma(shares: Floats, km: Floats) -> tuple[float, float]:
    """Return the best shape and scale of a gamma distribution.

    For a given shape the best scale is linear, which leaves a search in one dimension.
    """

    def scale_and_error(log_shape: float) -> tuple[float, float]:
        unit = stats.gamma.ppf(shares, np.exp(log_shape))
        scale = unit @ km / max(unit @ unit, 1e-300)
        return float(scale), float(((scale * unit - km) ** 2).sum())

    best = optimize.minimize_scalar(lambda log_shape: scale_and_error(log_shape)[1], bounds=(-4, 9), method="bounded")
    return float(np.exp(best.x)), scale_and_error(best.x)[0]

"""Lost-person profiles: how far people are found from the IPP, and in what kind of place."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from statistics import NormalDist, linear_regression

from ..values.checks import check_choice, check_number
from ..values.errors import InputError
from ..values.limits import MAX_RADIUS_KM
from ..values.vocabulary import CLASSES, CLIMATES, SIZE_SHARES, SIZES, TERRAINS

# Tables 1 and 2 of the SAREnv paper, which takes them from Koester's Lost Person Behavior.
_SOURCE = "Koester, Lost Person Behavior (2008), as given by Grøntved et al. (2025)"
_CASES_AND_RADII_KM = {
    ("temperate", "mountainous"): (568, (1.1, 3.1, 5.8, 18.3)),
    ("temperate", "flat"): (274, (0.6, 1.8, 3.2, 9.9)),
    ("dry", "mountainous"): (221, (1.6, 3.2, 6.5, 19.3)),
    ("dry", "flat"): (58, (1.3, 2.1, 6.6, 13.1)),
}
_WEIGHTS = {
    "temperate": (13, 13, 25, 12, 8, 2, 3, 7, 14, 4),
    "dry": (10, 17, 31, 18, 9, 2, 3, 6, 1, 2),
}


@dataclass(frozen=True, kw_only=True)
class Profile:
    """The distances within which 25, 50, 75 and 95% are found, and a weight for each of the ten classes."""

    name: str
    radii_km: tuple[float, ...]
    weights: Mapping[str, float]
    source: str = ""
    sample_size: int | None = None
    terrain: str | None = None
    climate: str | None = None

    def __post_init__(self) -> None:
        if len(self.radii_km) != len(SIZES):
            raise InputError(
                f"There are {len(self.radii_km)} radii. Give four, in km: the distances within which 25, 50, 75 "
                "and 95% are found, such as “1.1; 3.1; 5.8; 18.3”.",
                "radii_km",
            )
        for size, radius in zip(SIZES, self.radii_km, strict=True):
            check_number(radius, f"The {size} radius", "radii_km", above=0, at_most=MAX_RADIUS_KM, unit=" km")
        if any(inner >= outer for inner, outer in pairwise(self.radii_km)):
            listed = "; ".join(f"{radius:g}" for radius in self.radii_km)
            raise InputError(f"The radii {listed} do not grow. List them from the smallest up.", "radii_km")
        for name, weight in self.weights.items():
            check_choice(name, CLASSES, "feature class", "weights")
            check_number(weight, f"The weight of {name}", "weights", at_least=0, at_most=1e9)
        if missing := [name for name in CLASSES if name not in self.weights]:
            raise InputError(f"There is no weight for {', '.join(missing)}. Give one for every class.", "weights")

    @cached_property
    def log_normal(self) -> tuple[float, float]:
        """Mu and sigma of ln(distance in km): the least-squares line through the radii on the normal quantiles."""
        quantiles = [NormalDist().inv_cdf(share) for share in SIZE_SHARES]
        sigma, mu = linear_regression(quantiles, [math.log(radius) for radius in self.radii_km])
        return mu, sigma

    def radius_m(self, size: str) -> float:
        """The radius of the ring called `size`."""
        check_choice(size, SIZES, "size", "size")
        return round(self.radii_km[SIZES.index(size)] * 1000, 6)

    def adjusted(self, radii_km: Sequence[float] | None = None, weights: Mapping[str, float] | None = None) -> Profile:
        """This profile with other radii, or with other weights for some classes. The name says so."""
        changes = " and ".join(word for word, given in (("radii", radii_km), ("weights", weights)) if given)
        if not changes:
            return self
        return replace(
            self,
            name=f"{self.name}, with own {changes}",
            radii_km=tuple(radii_km or self.radii_km),
            weights={**self.weights, **(weights or {})},
            sample_size=None if radii_km else self.sample_size,
        )


def hiker_profile(terrain: str, climate: str) -> Profile:
    """The paper's profile for a terrain (flat, mountainous) and a climate (temperate, dry)."""
    check_choice(terrain, TERRAINS, "terrain", "terrain")
    check_choice(climate, CLIMATES, "climate", "climate")
    cases, radii_km = _CASES_AND_RADII_KM[climate, terrain]
    return Profile(
        name=f"hiker, {climate}, {terrain}",
        radii_km=radii_km,
        weights=dict(zip(CLASSES, _WEIGHTS[climate], strict=True)),
        source=_SOURCE,
        sample_size=cases,
        terrain=terrain,
        climate=climate,
    )

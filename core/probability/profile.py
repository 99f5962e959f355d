"""A lost-person profile says how far people are found from the IPP, and in what kind of place.

The built-in ones are made from the subjects' statistics. Every result names its profile's basis and limits.
"""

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
from ..values.subjects import HIKER, Statistics, all_statistics, statistics_of
from ..values.vocabulary import CLASSES, SIZE_SHARES, SIZES

_CLASSES_OF_PLACE = {
    "habitation": ("structure",),
    "travel aid": ("road", "linear"),
    "linear feature": ("linear", "drainage"),
    "ditch": ("drainage",),
    "water": ("water",),
    "trees": ("woodland",),
    "open ground": ("brush", "scrub", "field", "rock"),
}
_FINDS_IN_EMPTY_CLASS = 0.5


@dataclass(frozen=True, kw_only=True)
class Profile:
    """A profile has the distances within which 25, 50, 75 and 95% are found, and a weight for each class."""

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
        """Return mu and sigma of ln(distance in km)."""
        return fit_log_normal(dict(zip(SIZE_SHARES, self.radii_km, strict=True)))

    def radius_m(self, size: str) -> float:
        """Return the radius of the ring called `size`."""
        check_choice(size, SIZES, "size", "size")
        return round(self.radii_km[SIZES.index(size)] * 1000, 6)

    def adjusted(self, radii_km: Sequence[float] | None = None, weights: Mapping[str, float] | None = None) -> Profile:
        """Return the profile with other radii, or with other weights for some classes. Its name says so."""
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


def fit_log_normal(percentiles_km: Mapping[float, float]) -> tuple[float, float]:
    """Return mu and sigma of the least-squares line of the distances' logarithms on their shares' normal quantiles."""
    quantiles = [NormalDist().inv_cdf(share) for share in percentiles_km]
    sigma, mu = linear_regression(quantiles, [math.log(km) for km in percentiles_km.values()])
    return mu, sigma


def subject_profile(subject: str, terrain: str | None = None, climate: str | None = None) -> Profile:
    """Return a subject's profile, for a terrain (flat, mountainous) and a climate (temperate, dry) if those matter."""
    row = statistics_of(subject, terrain, climate)
    percent_by_class = row.percent_by_class or _percent_by_class(row.finds_by_place)
    least_percent = round(100 * _FINDS_IN_EMPTY_CLASS / row.finds, 1)
    return Profile(
        name=row.name,
        radii_km=_radii_km(row),
        weights={name: percent_by_class[name] or least_percent for name in CLASSES},
        source=row.source,
        sample_size=row.cases,
        terrain=row.terrain,
        climate=row.climate,
    )


def hiker_profile(terrain: str, climate: str) -> Profile:
    """Return one of the paper's four profiles."""
    return subject_profile(HIKER, terrain, climate)


def describe_profile(profile: Profile) -> str:
    """Return a profile's name, what it rests on, and its limits."""
    cases = f"{profile.sample_size:,} cases" if profile.sample_size else ""
    basis = "; ".join(filter(None, [cases, profile.source]))
    return f"{profile.name} ({basis or 'no source is given'}). {limits_of(profile)}"


def limits_of(profile: Profile) -> str:
    """Return what a planner must know before trusting a profile."""
    for row in all_statistics():
        if profile.source != row.source:
            continue
        if profile.name == row.name:
            return row.limits
        if profile.name.startswith(f"{row.name}, with own"):
            return "Your changes to it are not checked against any finds."
    return "This profile is your own: it holds only for people like those of its cases."


def _radii_km(row: Statistics) -> tuple[float, ...]:
    """Return the four rings, as published where they are, and else from the log-normal through the percentiles."""
    if tuple(row.percentiles_km) == SIZE_SHARES:
        return tuple(row.percentiles_km.values())
    in_logs = NormalDist(*fit_log_normal(row.percentiles_km))
    return tuple(float(f"{math.exp(in_logs.inv_cdf(share)):.3g}") for share in SIZE_SHARES)


def _percent_by_class(finds_by_place: Mapping[str, int]) -> dict[str, float]:
    """Return the percentage of finds in each class.

    A place that spans several classes is divided among them as the finds of hikers in a temperate climate are.
    """
    of_hikers = statistics_of(HIKER, "flat", "temperate").percent_by_class
    finds = dict.fromkeys(CLASSES, 0.0)
    for place, count in finds_by_place.items():
        classes = _CLASSES_OF_PLACE[place]
        for name in classes:
            finds[name] += count * of_hikers[name] / sum(of_hikers[each] for each in classes)
    return {name: round(100 * count / sum(finds.values()), 1) for name, count in finds.items()}

"""The built-in profiles are made from the subjects' statistics. Every result names its profile's basis and limits."""

from __future__ import annotations

import math
from collections.abc import Mapping
from statistics import NormalDist

from ..values.subjects import HIKER, Statistics, all_statistics, statistics_of
from ..values.vocabulary import CLASSES, SIZE_SHARES
from .profile import Profile, fit_log_normal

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

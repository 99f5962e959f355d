"""Flights as files hold them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..geo.arrays import Floats
from ..geo.projection import GEOD

LON, LAT, HEIGHT, TIME = range(4)
"""The columns of an array of fixes: degrees, degrees, metres and seconds, with NaN for what is not known."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Recording:
    """One drone's segments, each an array of fixes.

    Its `kind` is plan, whose legs are meant as they are; track, which a receiver recorded with its faults; or line,
    where the file does not say. `record` has the fields that the file holds for it, which may be those of a path
    layer. It `is_mission` if the file is that of a flight app.
    """

    name: str
    segments: Sequence[Floats]
    kind: str
    height_reference: str = "unknown"
    record: Mapping[str, object] = field(default_factory=dict)
    is_mission: bool = False


@dataclass(frozen=True, kw_only=True)
class FlightFile:
    """Files with the same `plan` belong together: a drone's name means the same drone in each."""

    name: str
    plan: str
    recordings: Sequence[Recording]


def leg_lengths_m(fixes: Floats) -> Floats:
    """From each fix to the next, on the ellipsoid."""
    return np.array(GEOD.line_lengths(fixes[:, LON], fixes[:, LAT]), dtype=float)

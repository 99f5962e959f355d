"""Cutting a run of fixes at two times and at the edge of an area.

A station is a place along the run: 2 is its third fix, and 2.5 is halfway to the fourth.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ..geo.arrays import Bools, Floats
from ..geo.projection import WGS84, transformer
from .recordings import LAT, LON, TIME, YAW

_LEAST_SHARE = 1e-6  # of a leg: a cut nearer to a fix is at that fix


@dataclass(frozen=True)
class Area:
    """A prepared `shape` in the projection `crs`. Its edge belongs to it."""

    shape: shapely.Geometry
    crs: str

    def project(self, fixes: Floats) -> Floats:
        return np.column_stack(transformer(WGS84, self.crs).transform(fixes[:, LON], fixes[:, LAT]))


def are_kept(fixes: Floats, window_s: tuple[float, float], area: Area | None) -> Bools:
    """For each fix, whether it is within both limits. One without a time is within any times."""
    is_kept = ~((fixes[:, TIME] < window_s[0]) | (fixes[:, TIME] > window_s[1]))
    if area is not None:
        is_kept &= shapely.intersects_xy(area.shape, area.project(fixes))
    return np.asarray(is_kept)


def cut_run(run: Floats, window_s: tuple[float, float], area: Area | None) -> list[Floats]:
    """The stretches within both limits. Each ends exactly at a limit, with all columns interpolated."""
    cuts = _time_crossings(run[:, TIME], window_s)
    if area is not None:
        cuts = np.append(cuts, _edge_crossings(area.project(run), area.shape))
    stations = np.union1d(np.arange(len(run)), cuts[np.abs(cuts - cuts.round()) > _LEAST_SHARE])
    is_kept = are_kept(_fixes_at(run, (stations[:-1] + stations[1:]) / 2), window_s, area)
    changes = np.flatnonzero(np.diff(is_kept, prepend=False, append=False))
    fixes = _fixes_at(run, stations)
    return [fixes[first : last + 1] for first, last in changes.reshape(-1, 2)]


def _time_crossings(times_s: Floats, window_s: tuple[float, float]) -> Floats:
    crossings = []
    for limit_s in window_s:
        legs = np.flatnonzero((times_s[:-1] < limit_s) & (limit_s < times_s[1:]))
        crossings.append(legs + (limit_s - times_s[legs]) / (times_s[legs + 1] - times_s[legs]))
    return np.concatenate(crossings)


def _edge_crossings(xy: Floats, shape: shapely.Geometry) -> Floats:
    edge = shape.boundary
    shapely.prepare(edge)
    lines = shapely.linestrings(np.stack([xy[:-1], xy[1:]], axis=1))
    lengths_m = shapely.length(lines)
    crossing = np.flatnonzero(shapely.intersects(edge, lines) & (lengths_m > 0))
    points, owners = shapely.get_coordinates(shapely.intersection(lines[crossing], edge), return_index=True)
    legs = crossing[owners]
    return np.asarray(legs + np.hypot(*(points - xy[legs]).T) / lengths_m[legs])


def _fixes_at(run: Floats, stations: Floats) -> Floats:
    """Longitudes and headings go the short way round. A value that one end of a leg lacks is the other end's."""
    before = run[np.floor(stations).astype(int)]
    after = run[np.ceil(stations).astype(int)]
    before = np.where(np.isnan(before), after, before)
    steps = np.nan_to_num(after - before)
    steps[:, [LON, YAW]] = (steps[:, [LON, YAW]] + 180) % 360 - 180
    fixes = before + steps * (stations % 1)[:, None]
    fixes[:, LON] -= 360 * np.sign(fixes[:, LON]) * (np.abs(fixes[:, LON]) > 180)
    fixes[:, YAW] %= 360
    return np.asarray(fixes)

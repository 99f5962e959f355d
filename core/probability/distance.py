"""Distance and direction from a start give the probability on even ground, for cells and for polygons."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from ..geo.arrays import Floats, Geometries, expand, line_edges, rings_of, simple_parts
from ..geo.grid import Grid
from ..geo.projection import GEOD, to_xy
from ..values.position import Position
from .profile import Profile

# A narrow bell, a cardioid and an even part. They are mixed so that 50, 75 and 95% lie within 23, 64 and 132 degrees of
# the direction, as they do for the hikers in the International Search and Rescue Incident Database.
_BELL_WIDTH = math.radians(14)
_BELL_SHARE = 0.409
_CARDIOID_SHARE = 0.456
_EVEN_SHARE = 1 - _BELL_SHARE - _CARDIOID_SHARE

_NEAR_CELLS = 8
_RADIAL_STEPS_PER_CELL = 32
_ANGLES = 1024
_LONGEST_EDGE_M = 40.0
_NEGLIGIBLE_M = 0.01
_GAUSS_POINTS = (0.5 - 12**-0.5, 0.5 + 12**-0.5)


@dataclass(frozen=True, kw_only=True)
class Direction:
    """A direction of travel is a factor on the bearing from where the person set out.

    `grid_bearing` is in radians, clockwise from the grid's north. `confidence` is the chance that it is right.
    """

    grid_bearing: float
    confidence: float

    @classmethod
    def from_true_north(cls, degrees: float, confidence: float, start: Position, crs: str) -> Direction:
        """Return the direction that is `degrees` from true north at `start`, on the grid of `crs`."""
        lon, lat, _ = GEOD.fwd(start.lon, start.lat, degrees, 100.0)
        east_m, north_m = np.subtract(to_xy(Position(lat=lat, lon=lon), crs), to_xy(start, crs))
        return cls(grid_bearing=math.atan2(east_m, north_m), confidence=confidence)

    def angle_off(self, east_m: Floats, north_m: Floats) -> Floats:
        """Return how far the bearing of each offset lies from this direction, from 0 to pi."""
        turn = np.arctan2(east_m, north_m) - self.grid_bearing
        return np.asarray(np.abs((turn + math.pi) % math.tau - math.pi))

    def factor(self, east_m: Floats, north_m: Floats) -> Floats:
        """Return the factor at offsets from the start. Its mean around any ring is 1."""
        angle = self.angle_off(east_m, north_m)
        bell = math.sqrt(math.tau) / _BELL_WIDTH * np.exp(-0.5 * (angle / _BELL_WIDTH) ** 2)
        if_sure = _BELL_SHARE * bell + _CARDIOID_SHARE * (1 + np.cos(angle)) + _EVEN_SHARE
        return np.asarray(self.confidence * if_sure + 1 - self.confidence)


def _standard_score(profile: Profile, distance_m: Floats) -> Floats:
    """Return how many standard deviations the logarithm of each distance lies above the profile's mean."""
    mu, sigma = profile.log_normal
    score: Floats = (np.log(np.maximum(distance_m, 1e-9) / 1000) - mu) / sigma
    return score


def share_within(profile: Profile, distance_m: Floats) -> Floats:
    """Return the probability that the person is within each distance of the IPP."""
    share: Floats = ndtr(_standard_score(profile, distance_m))
    return share


def density_per_m(profile: Profile, distance_m: Floats) -> Floats:
    """Return the probability per metre of distance."""
    _, sigma = profile.log_normal
    scale = sigma * math.sqrt(2 * math.pi) * np.maximum(distance_m, 1e-9)
    density: Floats = np.exp(-0.5 * _standard_score(profile, distance_m) ** 2) / scale
    return density


def level_radius_m(profile: Profile) -> float:
    """Return the radius within which the probability is spread evenly, to fill the log-normal's dip at the IPP.

    It is where the density has fallen to its mean inside, so the even part joins the rest without a step. It never
    passes the smallest ring, which keeps its share.
    """
    mu, sigma = profile.log_normal
    peak_m = 1000 * math.exp(mu - 2 * sigma**2)
    ring_m = profile.radius_m("small")

    def excess(log_radius: float) -> float:
        radius_m = np.exp(np.array(log_radius))
        return float(density_per_m(profile, radius_m) * radius_m / 2 - share_within(profile, radius_m))

    if excess(math.log(ring_m)) >= 0:
        return ring_m
    if peak_m < _NEGLIGIBLE_M:
        return 0.0
    return math.exp(brentq(excess, math.log(peak_m), math.log(ring_m)))


def cell_probabilities(
    profile: Profile,
    grid: Grid,
    start_xy: tuple[float, float],
    *,
    level_m: float = 0.0,
    direction: Direction | None = None,
) -> Floats:
    """Return each cell's probability if all ground were alike. Within `level_m` of the start it is spread evenly."""
    distance_m = grid.distances_m(start_xy)
    probability = density_per_m(profile, distance_m)
    probability *= grid.cell_area_m2 / (2 * math.pi) / np.maximum(distance_m, grid.cell_m)
    if level_m:
        level_share = share_within(profile, np.array(level_m))
        probability[distance_m < level_m] = level_share * grid.cell_area_m2 / (math.pi * level_m**2)
    if direction is not None:
        x, y = grid.centre_axes()
        probability *= direction.factor(x - start_xy[0], y - start_xy[1])

    near, window = grid.crop(start_xy, _NEAR_CELLS * grid.cell_m)
    if near.rows and near.columns:
        probability[window] = _near_probabilities(profile, near, start_xy, level_m, direction)
    return probability


def _near_probabilities(
    profile: Profile, near: Grid, start_xy: tuple[float, float], level_m: float, direction: Direction | None
) -> Floats:
    """Return the probabilities of the cells near the start, where the density changes within a cell.

    Thin rings are dealt out to the cells, point by point.
    """
    edges_m = np.arange(0, 1.5 * (_NEAR_CELLS + 1), 1 / _RADIAL_STEPS_PER_CELL) * near.cell_m
    within = share_within(profile, np.maximum(edges_m, level_m))
    if level_m:
        within *= np.minimum(edges_m / level_m, 1) ** 2
    radii_m = (edges_m[:-1] + edges_m[1:])[:, np.newaxis] / 2
    # Each ring is turned by the golden ratio of a step, so that the points do not line up in spokes.
    stagger = np.arange(len(radii_m))[:, np.newaxis] * 0.618 % 1
    turned_m = radii_m * np.exp(2j * math.pi * stagger / _ANGLES)
    spokes = np.exp(2j * math.pi * np.arange(_ANGLES) / _ANGLES)
    probabilities = np.zeros(near.rows * near.columns)
    for first in range(0, len(radii_m), _RADIAL_STEPS_PER_CELL):
        rings = slice(first, first + _RADIAL_STEPS_PER_CELL)
        points = (turned_m[rings] * spokes).ravel()
        cells = near.cells_at(np.column_stack([points.real, points.imag]) + start_xy)
        shares = np.repeat(np.diff(within)[rings] / _ANGLES, _ANGLES)
        if direction is not None:
            shares *= direction.factor(points.real, points.imag)
        on_grid = cells >= 0
        probabilities += np.bincount(cells[on_grid], shares[on_grid], len(probabilities))
    return probabilities.reshape(near.shape)


def integrals_over(profile: Profile, model: str, polygons: Geometries, ipp_xy: tuple[float, float]) -> Floats:
    """Return each polygon's area times its mean distance term, up to a factor that all share.

    The term depends on distance alone, so by Green's theorem its integral is the sum, around the outline, of the
    angle that each edge sweeps times the term's integral along the ray out to that edge.
    """
    parts, owner = simple_parts(polygons)
    rings, part = rings_of(parts)
    start, end, ring = line_edges(rings)
    pieces = np.ceil(np.hypot(*(end - start).T) / _LONGEST_EDGE_M).astype(np.int64)
    edge, place = expand(pieces)
    step = (end - start).T.take(edge, axis=1) / pieces[edge]
    start = (start - ipp_xy).T.take(edge, axis=1) + place * step
    twice_triangle = start[1] * step[0] - start[0] * step[1]
    swept = np.zeros(len(edge))
    for share in _GAUSS_POINTS:
        distance_m = np.maximum(np.linalg.norm(start + share * step, axis=0), 1e-6)
        swept += _ray_integral(profile, model, distance_m) / distance_m**2
    within_ring = np.abs(np.bincount(ring[edge], twice_triangle * swept, len(rings)))
    is_hole = np.diff(part, prepend=-1) == 0
    return np.maximum(np.bincount(owner[part], np.where(is_hole, -within_ring, within_ring), len(polygons)), 0.0)


def _ray_integral(profile: Profile, model: str, distance_m: Floats) -> Floats:
    """Return the integral of distance × the model's distance term from the IPP to each distance, up to a factor."""
    score = _standard_score(profile, distance_m)
    if model != "paper":  # the term is pdf / distance, which gives the CDF
        return np.asarray(ndtr(score))
    _, sigma = profile.log_normal  # the term is the pdf, which gives the log-normal's partial mean
    return np.asarray(ndtr(score - sigma))

"""The patterns that mountain teams fly first: along the contours, and along the trails."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from ..flight.sorties import joined
from ..geo.arrays import Floats, Geometries, distances_along, simple_parts
from ..geo.contours import contour_lines
from ..geo.lines import equal_pieces, points_at
from ..geo.shapes import spots_in
from .problem import PlanningProblem
from .team_patterns import lawnmower, square

_CONTOUR_PACE = 0.7  # of the full speed, with the ways between the contours
_LEAST_SLOPE = 0.05
_MOST_SAMPLES_ACROSS = 800
_STRAY_RADII = 0.3  # by which a track may leave the line that it follows, for fewer waypoints
_STRETCH_SPACINGS = 6
_MOST_STRETCHES = 3_000
_SAMPLES_PER_STRETCH = 12


def contour(problem: PlanningProblem) -> list[Floats]:
    """Contours from the top down, over as much ground around the IPP as the budget covers, in a piece per drone."""
    pace = problem.pace
    spacing_m = problem.spacing_m
    area = _coverable_area(problem)
    slopes = np.hypot(*pace.slopes_at(spots_in(area, 2_000), spacing_m).T)
    slope = float(np.median(slopes[np.isfinite(slopes)])) if np.isfinite(slopes).any() else 0.0
    lines = _contours(problem, area, slope * spacing_m) if slope >= _LEAST_SLOPE else []
    if not lines:
        cause = "The map has no elevation" if pace.terrain is None else "The area is nearly level, or very small"
        problem.feedback.warn(f"{cause}, so there are no contours to follow. The planner contour flies lawnmower.")
        return lawnmower(problem)
    problem.feedback.info(
        f"The contours are {slope * spacing_m:.3g} m of height apart, which is a track spacing on the median slope of "
        f"{slope:.0%}. Where the ground is flatter, they leave gaps."
    )
    return equal_pieces(joined(_nearest_first(lines), problem.airspace), len(problem.team))


def _coverable_area(problem: PlanningProblem) -> shapely.Geometry:
    """The part of the area that is nearest to the IPP, and as large as the team can search."""
    radius_m = problem.radius_holding(_CONTOUR_PACE * problem.coverable_m2)
    return shapely.buffer(problem.area.intersection(shapely.Point(problem.scenario.ipp_xy).buffer(radius_m)), 0)


def _contours(problem: PlanningProblem, area: shapely.Geometry, interval_m: float) -> list[Floats]:
    """Those of the smoothed ground, cut to the area, with the highest first."""
    spacing_m = problem.spacing_m
    west, south, east, north = area.buffer(2 * spacing_m).bounds
    step_m = max(spacing_m / 3, max(east - west, north - south) / _MOST_SAMPLES_ACROSS)
    x, y = np.meshgrid(np.arange(west, east, step_m), np.arange(south, north, step_m))
    heights_m = gaussian_filter(problem.pace.heights_at(np.stack([x, y], axis=-1)), spacing_m / 3 / step_m, truncate=2)
    if np.isnan(heights_m).all():
        return []
    levels_m = np.arange(np.nanmax(heights_m) - interval_m / 2, np.nanmin(heights_m), -interval_m)
    lines = []
    for whole in contour_lines(x, y, heights_m, levels_m):
        problem.feedback.progress(0)
        lines += [shapely.get_coordinates(line) for line in _tracks_along(whole, area, problem)]
    return lines


def _tracks_along(lines: Geometries, area: shapely.Geometry, problem: PlanningProblem) -> Geometries:
    """The lines with fewer bends, cut to the area, and without the scraps."""
    straighter = shapely.simplify(lines, _STRAY_RADII * problem.radius_m)
    parts, _ = simple_parts(shapely.intersection(straighter, area))
    return np.asarray(parts[shapely.length(parts) > problem.radius_m])


def _nearest_first(lines: list[Floats]) -> list[Floats]:
    """The first line, and then always the nearest that is left, from its nearer end."""
    ends = np.array([line[[0, -1]] for line in lines])
    ordered = [lines[0]]
    ends[0] = np.inf
    for _ in lines[1:]:
        nearest, end = divmod(int(np.linalg.norm(ends - ordered[-1][-1], axis=2).argmin()), 2)
        ordered.append(lines[nearest][:: 1 - 2 * end])
        ends[nearest] = np.inf
    return ordered


def trails(problem: PlanningProblem) -> list[Floats]:
    """Drones take turns to fly the stretch of trail, road or stream that holds most for the way to its end.

    A hop to a stretch counts by its square, so that a drone keeps to its trail and does not dart about.
    """
    stretches = _stretches(problem)
    if not stretches:
        cause = "A raster alone has no" if not problem.trails.has_features else "The area has no mapped"
        problem.feedback.warn(f"{cause} trails, roads or streams to follow. The planner trails flies square.")
        return square(problem)
    samples = np.array([_samples_along(xy) for xy in stretches])
    lengths_m = np.array([distances_along(xy)[-1] for xy in stretches])
    unseen = problem.worth.at(samples.reshape(-1, 2)).reshape(len(samples), -1) * lengths_m[:, np.newaxis]
    best = np.argsort(-unseen.sum(axis=1), kind="stable")[:_MOST_STRETCHES]
    stretches = [stretches[index] for index in best]
    samples, lengths_m, unseen = samples[best], lengths_m[best], unseen[best]
    ends = np.array([xy[[0, -1]] for xy in stretches])
    sample_tree = KDTree(samples.reshape(-1, 2))

    pieces = [[begun[-1:]] for begun in problem.begun]
    flown_m = np.zeros(len(pieces))
    while flown_m.min() < problem.range_m and unseen.any():
        drone = int(flown_m.argmin())
        problem.feedback.progress(flown_m[drone] / problem.range_m)
        hops_m = np.linalg.norm(ends - pieces[drone][-1][-1], axis=2)
        costs_m = lengths_m[:, np.newaxis] + problem.radius_m + hops_m * (1 + hops_m / problem.spacing_m)
        chosen, end = divmod(int((unseen.sum(axis=1)[:, np.newaxis] / costs_m).argmax()), 2)
        pieces[drone].append(stretches[chosen][:: 1 - 2 * end])
        flown_m[drone] += hops_m[chosen, end] + lengths_m[chosen]
        unseen.ravel()[np.concatenate(sample_tree.query_ball_point(samples[chosen], problem.radius_m))] = 0
    return [joined(own[1:], problem.airspace) for own in pieces]


def _stretches(problem: PlanningProblem) -> list[Floats]:
    """The mapped lines in the area and in reach, cut at their crossings and into stretches of a few track spacings."""
    reach = shapely.multipoints(problem.airspace.launches).buffer(problem.budget_m, quad_segs=4)
    area = problem.area.intersection(reach)
    lines = problem.trails.lines
    shapely.prepare(area)
    network = shapely.line_merge(shapely.union_all(lines[shapely.intersects(area, lines)]))
    stretches = []
    for line in _tracks_along(shapely.get_parts(network), area, problem):
        xy = shapely.get_coordinates(line)
        count = min(math.ceil(line.length / (_STRETCH_SPACINGS * problem.spacing_m)), len(xy) - 1)
        cuts = np.linspace(0, len(xy) - 1, count + 1).round().astype(int)
        stretches += [xy[first : last + 1] for first, last in pairwise(cuts)]
    return stretches


def _samples_along(xy: Floats) -> Floats:
    along_m = distances_along(xy)
    return points_at(xy, along_m, (np.arange(_SAMPLES_PER_STRETCH) + 0.5) / _SAMPLES_PER_STRETCH * along_m[-1])

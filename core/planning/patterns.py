"""These planners lay out a pattern, and share it among the drones.

Spiral, concentric and pizza are the paper's geometric baselines, which ignore the map. Search teams fly lawnmower and
square, and mountain teams fly contour and trails first. Those go to the best ground that the budget lasts for.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..flight.airspace import joined, keep_inside
from ..flight.resource import Resource
from ..geo.arrays import Floats, distances_along
from ..geo.lines import equal_pieces, points_at, stretch
from ..geo.projection import to_position
from ..geo.shapes import grid_points_in
from ..values.errors import InputError
from ..values.limits import MAX_VERTICES
from .best_ground import BestGround, Trial
from .problem import PlanningProblem
from .tracks import (
    contours,
    heading_of_fewest_tracks,
    in_flying_order,
    nearest_first,
    parallel_tracks,
    quickest_heading,
    tracks_along,
    with_shorter_hops,
)

_VERTEX_SPACING_M = 10.0
_RING_GAP_M = 50.0
_WEDGE_MARGIN_M = 15.0


_IPP_BONUS = 1.03  # a square elsewhere must find this many times as much
_LEAST_SLOPE = 0.05
_STRETCH_SPACINGS = 6
_MOST_STRETCHES = 3_000
_SAMPLES_PER_STRETCH = 12


def spiral(problem: PlanningProblem) -> list[Floats]:
    """Return one Archimedean spiral from the IPP to the rim, in a piece per drone."""
    scenario = problem.scenario
    _check_size(problem)
    growth_m = problem.spacing_m / (2 * math.pi)  # of the radius, per radian
    last_angle = scenario.radius_m / growth_m
    length_m = growth_m / 2 * (last_angle * math.hypot(1, last_angle) + math.asinh(last_angle))
    angles = np.linspace(0, last_angle, _vertex_count(length_m))
    return _shared_out(_polar(growth_m * angles, angles) + scenario.ipp_xy, problem)


def concentric(problem: PlanningProblem) -> list[Floats]:
    """Return rings from the inside out, joined by straight legs, in a piece per drone."""
    scenario = problem.scenario
    _check_size(problem)
    radii_m = _ring_radii_m(problem)
    # A ring stops short of its start, and the drone goes on to the next. Only the outermost is closed.
    last_angles = np.maximum(2 * math.pi - _RING_GAP_M / radii_m, 0)
    rings = [_arc(radius_m, 0, angle) for radius_m, angle in zip(radii_m, last_angles, strict=True)]
    closing_arc = _arc(radii_m[-1], last_angles[-1], 2 * math.pi)[1:]
    return _shared_out(np.concatenate([*rings, closing_arc]) + scenario.ipp_xy, problem)


def pizza(problem: PlanningProblem) -> list[Floats]:
    """Return a wedge per drone, flown in arcs from the inside out."""
    if problem.airspace.area is not None:
        _check_size(problem)
    wedge_angle = 2 * math.pi / len(problem.team)
    first_wedge = _wedge(problem, wedge_angle)
    angles = wedge_angle * np.arange(len(problem.team))
    return [_rotated(first_wedge, angle) + problem.scenario.ipp_xy for angle in angles]


def _wedge(problem: PlanningProblem, wedge_angle: float) -> Floats:
    """Return the route to and fro over the wedge that starts due east, in metres from the IPP."""
    radii_m = _ring_radii_m(problem)
    radii_m = radii_m[wedge_angle * radii_m > 2 * _WEDGE_MARGIN_M]
    if not len(radii_m):
        raise InputError(
            f"The wedges of {len(problem.team)} drones are too narrow to fly in a radius of "
            f"{problem.scenario.radius_m:,.0f} m. Use fewer drones or a larger size.",
            "drones",
        )
    arcs: list[Floats] = [np.zeros((1, 2))]
    flown_m = 0.0
    for index, radius_m in enumerate(radii_m):
        problem.feedback.progress(index / len(radii_m))
        margin_angle = _WEDGE_MARGIN_M / radius_m
        arc = _arc(radius_m, margin_angle, wedge_angle - margin_angle)
        if index % 2:
            arc = arc[::-1]
        arcs.append(arc)
        flown_m += np.hypot(*np.diff(arc, axis=0).T).sum()
        # Polygons may cut any part of the route away, so with them the whole wedge is laid out.
        if flown_m >= problem.range_m and problem.airspace.area is None:
            break
    return np.concatenate(arcs)


def _rotated(xy: Floats, angle: float) -> Floats:
    """Return the points turned counter-clockwise about the origin by `angle` radians."""
    points = xy @ np.array([1, 1j])
    turned = points * np.exp(1j * angle)
    return np.column_stack([turned.real, turned.imag])


def _shared_out(route: Floats, problem: PlanningProblem) -> list[Floats]:
    """Return `route` in a piece for each drone, of which each may fly an equal length."""
    if len(problem.team) == 1:
        return [route]
    return equal_pieces(keep_inside(route, problem.airspace), len(problem.team))


def _ring_radii_m(problem: PlanningProblem) -> Floats:
    count = math.floor(problem.scenario.radius_m / problem.spacing_m + 1e-9)
    if count < 1:
        raise InputError(
            f"Tracks lie {problem.spacing_m:,.0f} m apart, so no ring fits in a radius of "
            f"{problem.scenario.radius_m:,.0f} m. Fly lower, narrow the field of view or choose a larger size.",
            "altitude_m",
        )
    if count > MAX_VERTICES / 100:
        raise _too_dense(problem)
    return problem.spacing_m * np.arange(1, count + 1)


def _check_size(problem: PlanningProblem) -> None:
    """Refuse a pattern that has too many vertices to be laid out whole."""
    length_m = math.pi * problem.scenario.radius_m**2 / problem.spacing_m
    if length_m / _VERTEX_SPACING_M > MAX_VERTICES:
        raise _too_dense(problem)


def _too_dense(problem: PlanningProblem) -> InputError:
    return InputError(
        f"Tracks {problem.spacing_m:.3g} m apart over a radius of {problem.scenario.radius_m:,.0f} m need more than "
        f"{MAX_VERTICES:,} vertices. Choose a smaller size, less overlap or a wider footprint.",
        "size",
    )


def _vertex_count(length_m: float) -> int:
    return max(2, math.floor(length_m / _VERTEX_SPACING_M + 1e-9))


def _arc(radius_m: float, first_angle: float, last_angle: float) -> Floats:
    """Return vertices on a circle about the origin. Angles are radians, counter-clockwise from east."""
    length_m = radius_m * (last_angle - first_angle)
    return _polar(radius_m, np.linspace(first_angle, last_angle, _vertex_count(length_m)))


def _polar(radius_m: Floats | float, angles: Floats) -> Floats:
    return np.column_stack([radius_m * np.cos(angles), radius_m * np.sin(angles)])


def lawnmower(problem: PlanningProblem) -> list[Floats]:
    """Return parallel tracks over the best ground that there is time for, in a piece per drone."""
    if problem.area.is_empty or not is_fitted(problem.team):
        _check_size(problem)
        area = problem.area
        route = _mown(problem, area)
    else:
        _check_length(problem)
        area, route = BestGround(problem).fitted(partial(_mown, problem))
    problem.feedback.detail(
        f"The tracks run on a heading of {_heading_deg(problem, area) % 180:.0f}°, by the map's grid."
        f"{_part_searched(problem, area)}"
    )
    return equal_pieces(route, len(problem.team))


def is_fitted(team: Sequence[Resource]) -> bool:
    """Return whether lawnmower and square fit themselves to a team's budget. The paper's drones get the whole area."""
    return all(each.is_aircraft or each.is_on_foot for each in team)


def _check_length(problem: PlanningProblem) -> None:
    """Refuse a fitted pattern that has too many vertices, where the budget and the area both allow for them."""
    if len(problem.team) * problem.range_m / _VERTEX_SPACING_M > MAX_VERTICES:
        _check_size(problem)


def _part_searched(problem: PlanningProblem, area: shapely.Geometry) -> str:
    """Return a sentence to add to the log if a pattern covers only a part of the problem's area."""
    if area is problem.area:
        return ""
    return f" The budget lasts for the best {area.area / 1e6:,.2f} of {problem.area.area / 1e6:,.2f} km²."


def _heading_deg(problem: PlanningProblem, area: shapely.Geometry) -> float:
    """Return the heading of parallel tracks over an area: the user's, or else the one that takes least time."""
    if problem.settings.heading_deg is not None:
        return problem.settings.heading_deg
    heading_deg = heading_of_fewest_tracks(area, problem.spacing_m)
    if problem.estimator.minds_terrain or problem.lead.wind_mps:
        return quickest_heading(problem, area, heading_deg)
    return heading_deg


def _mown(problem: PlanningProblem, area: shapely.Geometry) -> Floats:
    """Return a route of parallel tracks over an area."""
    heading_deg = _heading_deg(problem, area)
    tracks = parallel_tracks(area, heading_deg, problem.spacing_m)
    if area is not problem.area:
        tracks = tracks[np.hypot(*(tracks[:, 1] - tracks[:, 0]).T) > problem.spacing_m]
    if not len(tracks):
        return np.asarray(shapely.get_coordinates(area.point_on_surface()))
    ordered = in_flying_order(tracks, heading_deg, problem)
    return joined(with_shorter_hops(ordered) if is_fitted(problem.team) else ordered, problem.airspace)


def square(problem: PlanningProblem) -> list[Floats]:
    """Return an expanding square, in a piece per drone. It starts at the IPP, unless other ground is clearly better."""
    ipp = np.array(problem.scenario.ipp_xy)
    if problem.area.is_empty or not is_fitted(problem.team):
        _check_size(problem)
        return equal_pieces(_square_around(problem, ipp, problem.scenario.radius_m), len(problem.team))

    _check_length(problem)
    centres = np.array([ipp, *BestGround(problem).centres()])
    routes = [_square_around(problem, xy, problem.radius_holding(problem.coverable_m2, xy)) for xy in centres]
    trials = [Trial.of(problem, route) for route in routes]
    best = int(np.argmax([_IPP_BONUS * trials[0].finds, *(trial.finds for trial in trials[1:])]))
    if best:
        x, y = centres[best]
        problem.feedback.detail(f"The square expands from {to_position(x, y, problem.scenario.crs)}.")
    route = routes[best]
    if len(problem.team) > 1 and trials[best].share < 1:
        along_m = distances_along(route)
        route = stretch(route, along_m, 0, trials[best].share * along_m[-1])
    return equal_pieces(route, len(problem.team))


def _square_around(problem: PlanningProblem, centre: Floats, radius_m: float) -> Floats:
    """Return legs of 1, 1, 2, 2, 3 and so on track spacings from a point, turning right, cut to the area."""
    spacing_m = problem.spacing_m
    legs = np.arange(4 * math.ceil(radius_m / spacing_m) + 3)
    lengths_m = (legs // 2 + 1) * spacing_m
    bearings = np.radians((problem.settings.heading_deg or 0) + 90 * legs)
    steps = lengths_m[:, np.newaxis] * np.column_stack([np.sin(bearings), np.cos(bearings)])
    route = np.concatenate([[[0, 0]], steps.cumsum(axis=0)]) + centre
    # The airspace has its ways worked out already, but does not end at the map's rim.
    is_on_map = np.hypot(*(route - problem.scenario.ipp_xy).T).max() < problem.scenario.radius_m
    return keep_inside(route, problem.airspace if is_on_map else replace(problem.airspace, area=problem.area))


def contour(problem: PlanningProblem) -> list[Floats]:
    """Return contours from the top down, over the best ground that there is time for, in a piece per drone."""
    area = problem.area
    route: Floats = np.zeros((0, 2))
    if problem.estimator.terrain is not None and not area.is_empty:
        _check_length(problem)
        area, route = BestGround(problem).fitted(partial(_contoured, problem))
    if len(route) < 2:
        is_unknown = problem.estimator.terrain is None
        cause = "The map has no elevation" if is_unknown else "The area is nearly level, or very small"
        problem.feedback.warn(f"{cause}, so there are no contours to follow. The planner contour flies lawnmower.")
        return lawnmower(problem)
    slope = _median_slope(problem, area)
    problem.feedback.detail(
        f"The contours are {slope * problem.spacing_m:.3g} m of height apart, which is a track spacing on the median "
        f"slope of {slope:.0%}. Where the ground is flatter, they leave gaps.{_part_searched(problem, area)}"
    )
    return equal_pieces(route, len(problem.team))


def _median_slope(problem: PlanningProblem, area: shapely.Geometry) -> float:
    """Return the rise per metre that half of an area's known ground is steeper than."""
    slopes = np.hypot(*problem.estimator.slopes_at(grid_points_in(area, 2_000), problem.spacing_m).T)
    return float(np.median(slopes[np.isfinite(slopes)])) if np.isfinite(slopes).any() else 0.0


def _contoured(problem: PlanningProblem, area: shapely.Geometry) -> Floats:
    """Return a route along an area's contours from the top down, or a single point if it has none to follow."""
    slope = _median_slope(problem, area)
    lines = contours(problem, area, slope * problem.spacing_m) if slope >= _LEAST_SLOPE else []
    if not lines:
        return np.asarray(shapely.get_coordinates(area.point_on_surface()))
    return joined(with_shorter_hops(nearest_first(lines)), problem.airspace)


def trails(problem: PlanningProblem) -> list[Floats]:
    """Return routes along trails, roads and streams.

    Drones take turns to fly the stretch that holds most for the way to its end. A hop to a stretch counts by its
    square, so that a drone keeps to its trail and does not dart about.
    """
    stretches = _stretches(problem)
    if not stretches:
        cause = "A raster alone has no" if not problem.trails.has_features else "The area has no mapped"
        problem.feedback.warn(f"{cause} trails, roads or streams to follow. The planner trails flies square.")
        return square(problem)
    if problem.trails.may_hold_wires:
        problem.feedback.warn(
            "The map has no hazards, so the planner trails cannot tell a power line from a trail. Add the hazards to "
            "it, and plan again."
        )
    samples = np.array([_samples_along(xy) for xy in stretches])
    lengths_m = np.array([distances_along(xy)[-1] for xy in stretches])
    unseen = problem.expected_gain.at(samples.reshape(-1, 2)).reshape(len(samples), -1) * lengths_m[:, np.newaxis]
    best = np.argsort(-unseen.sum(axis=1), kind="stable")[:_MOST_STRETCHES]
    stretches = [stretches[index] for index in best]
    samples, lengths_m, unseen = samples[best], lengths_m[best], unseen[best]
    ends = np.array([xy[[0, -1]] for xy in stretches])
    sample_tree = KDTree(samples.reshape(-1, 2))

    pieces = [[prefix[-1:]] for prefix in problem.prefixes]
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
    """Return the mapped lines in the area and in reach, cut at crossings and into stretches of a few track spacings."""
    reach = shapely.multipoints(problem.airspace.launches).buffer(problem.budget_m, quad_segs=4)
    area = problem.area.intersection(reach)
    lines = problem.trails.lines
    shapely.prepare(area)
    network = shapely.line_merge(shapely.union_all(lines[shapely.intersects(area, lines)]))
    stretches = []
    for line in tracks_along(shapely.get_parts(network), area, problem):
        xy = shapely.get_coordinates(line)
        count = min(math.ceil(line.length / (_STRETCH_SPACINGS * problem.spacing_m)), len(xy) - 1)
        cuts = np.linspace(0, len(xy) - 1, count + 1).round().astype(int)
        stretches += [xy[first : last + 1] for first, last in pairwise(cuts)]
    return stretches


def _samples_along(xy: Floats) -> Floats:
    along_m = distances_along(xy)
    return points_at(xy, along_m, (np.arange(_SAMPLES_PER_STRETCH) + 0.5) / _SAMPLES_PER_STRETCH * along_m[-1])

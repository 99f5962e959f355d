"""The paper's geometric baselines, which ignore the map: spiral, concentric and pizza."""

from __future__ import annotations

import math

import numpy as np

from ..flight.sorties import keep_inside
from ..geo.arrays import Floats
from ..geo.lines import equal_pieces
from ..values.errors import InputError
from ..values.limits import MAX_VERTICES
from .problem import PlanningProblem

_VERTEX_SPACING_M = 10.0
_RING_GAP_M = 50.0
_WEDGE_MARGIN_M = 15.0


def spiral(problem: PlanningProblem) -> list[Floats]:
    """One Archimedean spiral from the IPP to the rim, in a piece per drone."""
    scenario = problem.scenario
    check_size(problem)
    growth_m = problem.spacing_m / (2 * math.pi)  # of the radius, per radian
    last_angle = scenario.radius_m / growth_m
    length_m = growth_m / 2 * (last_angle * math.hypot(1, last_angle) + math.asinh(last_angle))
    angles = np.linspace(0, last_angle, _vertex_count(length_m))
    return _shared_out(_polar(growth_m * angles, angles) + scenario.ipp_xy, problem)


def concentric(problem: PlanningProblem) -> list[Floats]:
    """Rings from the inside out, joined by straight legs, in a piece per drone."""
    scenario = problem.scenario
    check_size(problem)
    radii_m = _ring_radii_m(problem)
    # A ring stops short of its start, and the drone goes on to the next. Only the outermost is closed.
    last_angles = np.maximum(2 * math.pi - _RING_GAP_M / radii_m, 0)
    rings = [_arc(radius_m, 0, angle) for radius_m, angle in zip(radii_m, last_angles, strict=True)]
    closing_arc = _arc(radii_m[-1], last_angles[-1], 2 * math.pi)[1:]
    return _shared_out(np.concatenate([*rings, closing_arc]) + scenario.ipp_xy, problem)


def pizza(problem: PlanningProblem) -> list[Floats]:
    """A wedge per drone, flown in arcs from the inside out."""
    if problem.airspace.area is not None:
        check_size(problem)
    wedge_angle = 2 * math.pi / len(problem.team)
    first_wedge = _wedge(problem, wedge_angle)
    angles = wedge_angle * np.arange(len(problem.team))
    return [_rotated(first_wedge, angle) + problem.scenario.ipp_xy for angle in angles]


def _wedge(problem: PlanningProblem, wedge_angle: float) -> Floats:
    """The route to and fro over the wedge that starts due east, in metres from the IPP."""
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
    """The points turned counter-clockwise about the origin by `angle` radians."""
    points = xy @ np.array([1, 1j])
    turned = points * np.exp(1j * angle)
    return np.column_stack([turned.real, turned.imag])


def _shared_out(route: Floats, problem: PlanningProblem) -> list[Floats]:
    """The part of `route` that may be flown, cut into a piece of equal length for each drone."""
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


def check_size(problem: PlanningProblem) -> None:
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
    """Vertices on a circle about the origin. Angles are radians, counter-clockwise from east."""
    length_m = radius_m * (last_angle - first_angle)
    return _polar(radius_m, np.linspace(first_angle, last_angle, _vertex_count(length_m)))


def _polar(radius_m: Floats | float, angles: Floats) -> Floats:
    return np.column_stack([radius_m * np.cos(angles), radius_m * np.sin(angles)])

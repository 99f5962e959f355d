"""The paper's geometric baselines, which ignore the map: spiral, concentric and pizza."""

from __future__ import annotations

import math

import numpy as np

from ..flight.mission import Mission
from ..flight.sorties import keep_inside
from ..geo.arrays import Floats
from ..geo.lines import equal_pieces
from ..probability.scenario import Scenario
from ..values.errors import InputError
from ..values.limits import MAX_VERTICES
from .problem import PlanningProblem

_VERTEX_SPACING_M = 10.0
_RING_GAP_M = 50.0
_WEDGE_MARGIN_M = 15.0


def spiral(problem: PlanningProblem) -> list[Floats]:
    """One spiral from the IPP to the rim, in a piece per drone."""
    scenario, mission = problem.scenario, problem.mission
    check_size(scenario, mission)
    growth_m = mission.track_spacing_m / (2 * math.pi)
    end = scenario.radius_m / growth_m
    length_m = growth_m / 2 * (end * math.hypot(1, end) + math.asinh(end))
    angles = np.linspace(0, end, _vertex_count(length_m))
    return equal_pieces(
        keep_inside(_polar(growth_m * angles, angles) + scenario.ipp_xy, problem.airspace), mission.drones
    )


def concentric(problem: PlanningProblem) -> list[Floats]:
    """Rings from the inside out, joined by straight legs, in a piece per drone."""
    scenario, mission = problem.scenario, problem.mission
    check_size(scenario, mission)
    radii_m = _ring_radii_m(scenario, mission)
    ends = np.maximum(2 * math.pi - _RING_GAP_M / radii_m, 0)
    arcs = [_arc(radius_m, 0, end) for radius_m, end in zip(radii_m, ends, strict=True)]
    arcs.append(_arc(radii_m[-1], ends[-1], 2 * math.pi)[1:])
    return equal_pieces(keep_inside(np.concatenate(arcs) + scenario.ipp_xy, problem.airspace), mission.drones)


def pizza(problem: PlanningProblem) -> list[Floats]:
    """A wedge per drone, flown in arcs from the inside out."""
    scenario, mission = problem.scenario, problem.mission
    if problem.airspace.area is not None:
        check_size(scenario, mission)
    wedge = 2 * math.pi / mission.drones
    radii_m = _ring_radii_m(scenario, mission)
    radii_m = radii_m[wedge * radii_m > 2 * _WEDGE_MARGIN_M]
    if not len(radii_m):
        raise InputError(
            f"The wedges of {mission.drones} drones are too narrow to fly in a radius of {scenario.radius_m:,.0f} m. "
            "Use fewer drones or a larger size.",
            "drones",
        )
    arcs: list[Floats] = [np.zeros((1, 2))]
    flown_m = 0.0
    for index, radius_m in enumerate(radii_m):
        problem.feedback.progress(index / len(radii_m))
        margin = _WEDGE_MARGIN_M / radius_m
        arcs.append(_arc(radius_m, margin, wedge - margin)[:: -1 if index % 2 else 1])
        flown_m += np.hypot(*np.diff(arcs[-1], axis=0).T).sum()
        if flown_m >= problem.range_m and problem.airspace.area is None:
            break
    turns = np.exp(1j * wedge * np.arange(mission.drones))
    first = np.concatenate(arcs) @ np.array([1, 1j])
    return [np.column_stack([(first * turn).real, (first * turn).imag]) + scenario.ipp_xy for turn in turns]


def _ring_radii_m(scenario: Scenario, mission: Mission) -> Floats:
    count = math.floor(scenario.radius_m / mission.track_spacing_m + 1e-9)
    if count < 1:
        raise InputError(
            f"Tracks lie {mission.track_spacing_m:,.0f} m apart, so no ring fits in a radius of "
            f"{scenario.radius_m:,.0f} m. Fly lower, narrow the field of view or choose a larger size.",
            "altitude_m",
        )
    if count > MAX_VERTICES / 100:
        raise _too_dense(scenario, mission)
    return mission.track_spacing_m * np.arange(1, count + 1)


def check_size(scenario: Scenario, mission: Mission) -> None:
    """Refuse a pattern that has too many vertices to be laid out whole."""
    if math.pi * scenario.radius_m**2 / mission.track_spacing_m / _VERTEX_SPACING_M > MAX_VERTICES:
        raise _too_dense(scenario, mission)


def _too_dense(scenario: Scenario, mission: Mission) -> InputError:
    return InputError(
        f"Tracks {mission.track_spacing_m:.3g} m apart over a radius of {scenario.radius_m:,.0f} m need more than "
        f"{MAX_VERTICES:,} vertices. Choose a smaller size, less overlap or a wider footprint.",
        "size",
    )


def _vertex_count(length_m: float) -> int:
    return max(2, math.floor(length_m / _VERTEX_SPACING_M + 1e-9))


def _arc(radius_m: float, start: float, end: float) -> Floats:
    return _polar(radius_m, np.linspace(start, end, _vertex_count(radius_m * (end - start))))


def _polar(radius_m: Floats | float, angles: Floats) -> Floats:
    return np.column_stack([radius_m * np.cos(angles), radius_m * np.sin(angles)])

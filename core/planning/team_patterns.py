"""The patterns that search teams fly: parallel tracks, and the expanding square."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import shapely

from ..flight.sorties import joined, keep_inside
from ..geo.arrays import Floats, polygon_edges, simple_parts
from ..geo.lines import equal_pieces
from .patterns import check_size
from .problem import PlanningProblem


def lawnmower(problem: PlanningProblem) -> list[Floats]:
    """Parallel tracks over the area, in a piece per drone. Each track is followed by the nearest that is left."""
    check_size(problem.scenario, problem.mission)
    area, spacing_m = _area(problem), problem.mission.track_spacing_m
    heading_deg = (
        _fewest_turns(area, spacing_m) if problem.settings.heading_deg is None else problem.settings.heading_deg
    )
    problem.feedback.info(f"The tracks run on a heading of {heading_deg % 180:.0f}°, by the map's grid.")
    along = np.array([math.sin(math.radians(heading_deg)), math.cos(math.radians(heading_deg))])
    axes = np.array([along, [along[1], -along[0]]])
    (first, _), (last, _) = corners = [
        extreme(shapely.get_coordinates(area) @ axes.T, axis=0) for extreme in (np.min, np.max)
    ]
    rows = [
        np.array([[first - 1, offset], [last + 1, offset]]) @ axes
        for offset in _offsets(corners[0][1], corners[1][1], spacing_m)
    ]
    parts, _ = simple_parts(shapely.intersection(shapely.linestrings(rows), area))
    tracks = np.array([shapely.get_coordinates(part)[[0, -1]] for part in parts if part.length > 0]).reshape(-1, 2, 2)
    if not len(tracks):
        return [shapely.get_coordinates(area.point_on_surface())] * problem.mission.drones

    # Starting from an outer track lets the tracks follow each other across the area.
    across = tracks[:, 0] @ axes[1]
    outer = np.isclose(across, across.min(), rtol=0, atol=0.01) | np.isclose(across, across.max(), rtol=0, atol=0.01)
    here, flown, pieces = problem.airspace.launches[0], np.zeros(len(tracks), bool), list[Floats]()
    while not flown.all():
        problem.feedback.progress(float(flown.mean()))
        gaps_m = np.linalg.norm(tracks - here, axis=2)
        gaps_m[flown if pieces else ~outer] = np.inf
        track, end = divmod(int(gaps_m.argmin()), 2)
        pieces.append(tracks[track, :: -1 if end else 1])
        here, flown[track] = pieces[-1][-1], True
    return equal_pieces(joined(pieces, problem.airspace), problem.mission.drones)


def square(problem: PlanningProblem) -> list[Floats]:
    """Legs of 1, 1, 2, 2, 3 and so on track spacings from the IPP, turning right, in a piece per drone."""
    check_size(problem.scenario, problem.mission)
    spacing_m = problem.mission.track_spacing_m
    legs = np.arange(4 * math.ceil(problem.scenario.radius_m / spacing_m) + 3)
    bearings = np.radians((problem.settings.heading_deg or 0) + 90 * legs)
    steps = (legs // 2 + 1)[:, np.newaxis] * spacing_m * np.column_stack([np.sin(bearings), np.cos(bearings)])
    route = np.concatenate([[[0, 0]], steps.cumsum(axis=0)]) + problem.scenario.ipp_xy
    return equal_pieces(keep_inside(route, replace(problem.airspace, area=_area(problem))), problem.mission.drones)


def _area(problem: PlanningProblem) -> shapely.Geometry:
    area = problem.scenario.search_area
    return area if problem.airspace.area is None else shapely.buffer(area.intersection(problem.airspace.area), 0)


def _offsets(low_m: float, high_m: float, spacing_m: float) -> Floats:
    """As few tracks as cover the width, centred on it."""
    count = max(1, math.ceil((high_m - low_m) / spacing_m - 1e-6))
    return (low_m + high_m) / 2 + (np.arange(count) - (count - 1) / 2) * spacing_m


def _fewest_turns(area: shapely.Geometry, spacing_m: float) -> float:
    """The heading with the fewest tracks, and of those the least width. The longest edges' headings are tried too."""
    start, end, _ = polygon_edges(simple_parts(np.array([area]))[0])
    longest = (end - start)[np.argsort(-np.hypot(*(end - start).T))[:20]]

    def cost(heading_deg: float) -> tuple[int, float]:
        across = np.array([math.cos(math.radians(heading_deg)), -math.sin(math.radians(heading_deg))])
        first, last = start @ across, end @ across
        offsets = _offsets(first.min(), first.max(), spacing_m)
        return int(np.abs(np.searchsorted(offsets, first) - np.searchsorted(offsets, last)).sum()), round(
            np.abs(first - last).sum(), 1
        )

    return float(min([*range(180), *np.degrees(np.arctan2(*longest.T)) % 180], key=cost))

"""The patterns that search teams fly: parallel tracks, and the expanding square."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import shapely

from ..flight.sorties import joined, keep_inside
from ..geo.arrays import Floats, polygon_edges, simple_parts
from ..geo.lines import equal_pieces
from ..geo.shapes import spots_in
from .patterns import check_size
from .problem import PlanningProblem

_SLOPE_SPOTS = 3_000


def lawnmower(problem: PlanningProblem) -> list[Floats]:
    """Parallel tracks over the area, in a piece per drone. Each track is followed by the nearest that is left."""
    check_size(problem)
    area = problem.area
    spacing_m = problem.spacing_m
    heading_deg = problem.settings.heading_deg
    if heading_deg is None:
        heading_deg = _heading_of_fewest_tracks(area, spacing_m)
        if problem.pace.minds_terrain:
            heading_deg = _quickest_heading(problem, heading_deg)
    problem.feedback.info(f"The tracks run on a heading of {heading_deg % 180:.0f}°, by the map's grid.")

    tracks = _tracks(area, heading_deg, spacing_m)
    if not len(tracks):
        return [shapely.get_coordinates(area.point_on_surface())] * len(problem.team)
    route = joined(_in_flying_order(tracks, heading_deg, problem), problem.airspace)
    return equal_pieces(route, len(problem.team))


def square(problem: PlanningProblem) -> list[Floats]:
    """Legs of 1, 1, 2, 2, 3 and so on track spacings from the IPP, turning right, in a piece per drone."""
    check_size(problem)
    spacing_m = problem.spacing_m
    legs = np.arange(4 * math.ceil(problem.scenario.radius_m / spacing_m) + 3)
    lengths_m = (legs // 2 + 1) * spacing_m
    bearings = np.radians((problem.settings.heading_deg or 0) + 90 * legs)
    steps = lengths_m[:, np.newaxis] * np.column_stack([np.sin(bearings), np.cos(bearings)])
    route = np.concatenate([[[0, 0]], steps.cumsum(axis=0)]) + problem.scenario.ipp_xy
    airspace = replace(problem.airspace, area=problem.area)
    return equal_pieces(keep_inside(route, airspace), len(problem.team))


def _axes(heading_deg: float) -> Floats:
    """Two unit vectors, as rows: along the heading, and across it to the right."""
    east = math.sin(math.radians(heading_deg))
    north = math.cos(math.radians(heading_deg))
    return np.array([[east, north], [north, -east]])


def _tracks(area: shapely.Geometry, heading_deg: float, spacing_m: float) -> Floats:
    """The parallel lines that cover `area`, cut to it. The array is indexed by track, by end, and by x and y."""
    axes = _axes(heading_deg)
    along_m, across_m = (shapely.get_coordinates(area) @ axes.T).T
    start_m = along_m.min() - 1
    end_m = along_m.max() + 1
    offsets_m = _offsets(across_m.min(), across_m.max(), spacing_m)
    lines = [np.array([[start_m, offset_m], [end_m, offset_m]]) @ axes for offset_m in offsets_m]
    parts, _ = simple_parts(shapely.intersection(shapely.linestrings(lines), area))
    ends = [shapely.get_coordinates(part)[[0, -1]] for part in parts if part.length > 0]
    return np.array(ends).reshape(-1, 2, 2)


def _in_flying_order(tracks: Floats, heading_deg: float, problem: PlanningProblem) -> list[Floats]:
    """The tracks in order and direction of flight: from the first launch point, always to the nearest end."""
    # Starting from an outer track lets the tracks follow each other across the area.
    across_m = tracks[:, 0] @ _axes(heading_deg)[1]
    is_leftmost = np.isclose(across_m, across_m.min(), rtol=0, atol=0.01)
    is_rightmost = np.isclose(across_m, across_m.max(), rtol=0, atol=0.01)
    may_be_next = is_leftmost | is_rightmost

    here = problem.airspace.launches[0]
    is_flown = np.zeros(len(tracks), bool)
    ordered = []
    while not is_flown.all():
        problem.feedback.progress(float(is_flown.mean()))
        gaps_m = np.linalg.norm(tracks - here, axis=2)
        gaps_m[~may_be_next] = np.inf
        nearest, end = divmod(int(gaps_m.argmin()), 2)
        track = tracks[nearest] if end == 0 else tracks[nearest, ::-1]
        ordered.append(track)
        here = track[-1]
        is_flown[nearest] = True
        may_be_next = ~is_flown
    return ordered


def _offsets(low_m: float, high_m: float, spacing_m: float) -> Floats:
    """Where the tracks lie across the heading: as few as cover `low_m` to `high_m`, centred on that width."""
    count = max(1, math.ceil((high_m - low_m) / spacing_m - 1e-6))
    return (low_m + high_m) / 2 + (np.arange(count) - (count - 1) / 2) * spacing_m


def _quickest_heading(problem: PlanningProblem, usual_deg: float) -> float:
    """Of `usual_deg` and every fifth degree, that on which the area takes least time, with its climbs and turns."""
    pace = problem.pace
    area = problem.area
    spacing_m = problem.spacing_m
    spots = spots_in(area, _SLOPE_SPOTS)
    slopes = np.nan_to_num(pace.slopes_at(spots, spacing_m))
    starts, ends, _ = polygon_edges(simple_parts(np.array([area]))[0])
    turn_back_s = 2 * pace.clock.turn_s(np.array(math.pi / 2)) + pace.clock.seconds_for(spacing_m)

    def time_s(heading_deg: float) -> float:
        """Half of the tracks run each way."""
        along, across = _axes(heading_deg)
        rise = slopes @ along
        per_metre_s = pace.clock.straight_s(np.ones(2 * len(rise)), np.concatenate([rise, -rise])).mean()
        tracks = np.abs((ends - starts) @ across).sum() / 2 / spacing_m
        return float(area.area / spacing_m * per_metre_s + tracks * turn_back_s)

    return float(min([usual_deg, *range(0, 180, 5)], key=time_s)) if len(spots) else usual_deg


def _heading_of_fewest_tracks(area: shapely.Geometry, spacing_m: float) -> float:
    """The heading with the fewest tracks, and of those the least width.

    Every whole degree is tried, and the headings of the area's longest edges.
    """
    starts, ends, _ = polygon_edges(simple_parts(np.array([area]))[0])
    edges = ends - starts
    longest = edges[np.argsort(-np.hypot(*edges.T))[:20]]
    edge_headings_deg = np.degrees(np.arctan2(*longest.T)) % 180

    def crossings_and_width(heading_deg: float) -> tuple[int, float]:
        """How often tracks cross the outline, which each does twice, and the outline's extent across the heading."""
        across = _axes(heading_deg)[1]
        starts_m = starts @ across
        ends_m = ends @ across
        offsets_m = _offsets(starts_m.min(), starts_m.max(), spacing_m)
        crossings = np.abs(np.searchsorted(offsets_m, starts_m) - np.searchsorted(offsets_m, ends_m))
        width_m = np.abs(starts_m - ends_m).sum()
        return int(crossings.sum()), round(width_m, 1)

    return float(min([*range(180), *edge_headings_deg], key=crossings_and_width))

"""Lay tracks over an area, parallel or along its contours, and put them in an order to fly."""

from __future__ import annotations

import math

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter

from ..geo.arrays import Floats, Geometries, polygon_edges, simple_parts
from ..geo.shapes import grid_points_in
from ..landscape.landmarks import contour_lines
from .problem import PlanningProblem

_SLOPE_SPOTS = 3_000
_MOST_SWEEPS = 5
_LEAST_SAVING_M = 1.0
_MOST_SAMPLES_ACROSS = 800
_STRAY_RADII = 0.3  # by which a track may leave the line that it follows, for fewer waypoints


def _axes(heading_deg: float) -> Floats:
    """Return two unit vectors as rows: along the heading, and across it to the right."""
    east = math.sin(math.radians(heading_deg))
    north = math.cos(math.radians(heading_deg))
    return np.array([[east, north], [north, -east]])


def parallel_tracks(area: shapely.Geometry, heading_deg: float, spacing_m: float) -> Floats:
    """Return the parallel lines that cover `area`, cut to it, indexed by track, by end, and by x and y."""
    axes = _axes(heading_deg)
    along_m, across_m = (shapely.get_coordinates(area) @ axes.T).T
    start_m = along_m.min() - 1
    end_m = along_m.max() + 1
    first_m, count = _first_and_count(across_m.min(), across_m.max(), spacing_m)
    offsets_m = first_m + np.arange(int(count)) * spacing_m
    lines = [np.array([[start_m, offset_m], [end_m, offset_m]]) @ axes for offset_m in offsets_m]
    parts, _ = simple_parts(shapely.intersection(shapely.linestrings(lines), area))
    ends = [shapely.get_coordinates(part)[[0, -1]] for part in parts if part.length > 0]
    return np.array(ends).reshape(-1, 2, 2)


def in_flying_order(tracks: Floats, heading_deg: float, problem: PlanningProblem) -> list[Floats]:
    """Return the tracks in order and direction of flight: from the first launch point, always to the nearest end."""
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


def _first_and_count(low_m: Floats, high_m: Floats, spacing_m: float) -> tuple[Floats, Floats]:
    """Return where the first track lies across the heading, and how many cover `low_m` to `high_m` from the middle."""
    count = np.maximum(np.ceil((high_m - low_m) / spacing_m - 1e-6), 1)
    return (low_m + high_m) / 2 - (count - 1) / 2 * spacing_m, count


def quickest_heading(problem: PlanningProblem, area: shapely.Geometry, usual_deg: float) -> float:
    """Return the heading on which the area takes least time, with its climbs, its turns and the wind.

    The choice is among `usual_deg` and every fifth degree.
    """
    estimator = problem.estimator
    spacing_m = problem.spacing_m
    spots = grid_points_in(area, _SLOPE_SPOTS)
    if not len(spots):
        return usual_deg
    slopes = np.nan_to_num(estimator.slopes_at(spots, spacing_m))
    starts, ends, _ = polygon_edges(simple_parts(np.array([area]))[0])
    turn_back_s = 2 * estimator.clock.turn_s(np.array(math.pi / 2)) + estimator.clock.seconds_for(spacing_m)

    headings_deg = np.array([usual_deg, *range(0, 180, 5)])
    along, across = np.array([_axes(heading_deg) for heading_deg in headings_deg]).swapaxes(0, 1)
    # Half of the tracks run each way.
    per_metre_s = np.zeros(len(headings_deg))
    for way in (along, -along):
        lengths_m = np.reshape(estimator.clock.wind_factor(*way.T), (-1, 1))
        per_metre_s += estimator.clock.straight_s(lengths_m * np.ones(len(spots)), way @ slopes.T).mean(axis=1) / 2
    tracks = np.abs(across @ (ends - starts).T).sum(axis=1) / 2 / spacing_m
    return float(headings_deg[(area.area / spacing_m * per_metre_s + tracks * turn_back_s).argmin()])


def heading_of_fewest_tracks(area: shapely.Geometry, spacing_m: float) -> float:
    """Return the heading with the fewest tracks, and of those the least width.

    Every whole degree is tried, and the headings of the area's longest edges.
    """
    starts, ends, _ = polygon_edges(simple_parts(np.array([area]))[0])
    edges = ends - starts
    longest = edges[np.argsort(-np.hypot(*edges.T))[:20]]
    edge_headings_deg = np.degrees(np.arctan2(*longest.T)) % 180

    headings_deg = np.array([*range(180), *edge_headings_deg])
    across = np.array([np.cos(np.radians(headings_deg)), -np.sin(np.radians(headings_deg))])
    starts_m, ends_m = starts @ across, ends @ across
    first_m, counts = _first_and_count(starts_m.min(axis=0), starts_m.max(axis=0), spacing_m)
    before_start, before_end = (
        np.ceil((each_m - first_m) / spacing_m).clip(0, counts) for each_m in (starts_m, ends_m)
    )
    crossings = np.abs(before_start - before_end).sum(axis=0)
    widths_m = np.abs(starts_m - ends_m).sum(axis=0).round(1)
    return float(headings_deg[np.lexsort((widths_m, crossings))[0]])


def contours(problem: PlanningProblem, area: shapely.Geometry, interval_m: float) -> list[Floats]:
    """Return the contours of the smoothed ground, cut to the area, with the highest first."""
    spacing_m = problem.spacing_m
    west, south, east, north = area.buffer(2 * spacing_m).bounds
    step_m = max(spacing_m / 3, max(east - west, north - south) / _MOST_SAMPLES_ACROSS)
    x, y = np.meshgrid(np.arange(west, east, step_m), np.arange(south, north, step_m))
    heights_m = gaussian_filter(
        problem.estimator.heights_at(np.stack([x, y], axis=-1)), spacing_m / 3 / step_m, truncate=2
    )
    if np.isnan(heights_m).all():
        return []
    levels_m = np.arange(np.nanmax(heights_m) - interval_m / 2, np.nanmin(heights_m), -interval_m)
    lines = []
    for whole in contour_lines(x, y, heights_m, levels_m):
        problem.feedback.progress(0)
        lines += [shapely.get_coordinates(line) for line in tracks_along(whole, area, problem)]
    return lines


def tracks_along(lines: Geometries, area: shapely.Geometry, problem: PlanningProblem) -> Geometries:
    """Return the lines with fewer bends, cut to the area, and without the scraps."""
    straighter = shapely.simplify(lines, _STRAY_RADII * problem.radius_m)
    parts, _ = simple_parts(shapely.intersection(straighter, area))
    return np.asarray(parts[shapely.length(parts) > problem.radius_m])


def nearest_first(lines: list[Floats]) -> list[Floats]:
    """Return the first line, and then always the nearest that is left, from its nearer end."""
    ends = np.array([line[[0, -1]] for line in lines])
    ordered = [lines[0]]
    ends[0] = np.inf
    for _ in lines[1:]:
        nearest, end = divmod(int(np.linalg.norm(ends - ordered[-1][-1], axis=2).argmin()), 2)
        ordered.append(lines[nearest][:: 1 - 2 * end])
        ends[nearest] = np.inf
    return ordered


def with_shorter_hops(lines: list[Floats]) -> list[Floats]:
    """Return the lines with runs of them flown in reverse, wherever that shortens the hops. The first stays first.

    Going always to the nearest line leaves some behind, to which the route must come back.
    """
    lines = list(lines)
    ends = np.array([line[[0, -1]] for line in lines]) @ np.array([1, 1j])
    for _ in range(_MOST_SWEEPS):
        has_changed = False
        for first in range(1, len(lines)):
            before, start = ends[first - 1, 1], ends[first, 0]
            savings_m = abs(start - before) - abs(ends[first:, 1] - before)
            savings_m[:-1] += abs(ends[first + 1 :, 0] - ends[first:-1, 1]) - abs(ends[first + 1 :, 0] - start)
            if savings_m.max() > _LEAST_SAVING_M:
                run = slice(first, first + int(savings_m.argmax()) + 1)
                lines[run] = [line[::-1] for line in reversed(lines[run])]
                ends[run] = ends[run][::-1, ::-1].copy()
                has_changed = True
        if not has_changed:
            break
    return lines

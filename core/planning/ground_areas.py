"""Give each team on the ground an area that it can find there, or one of the user's segments.

The promising ground is cut into patches, along trails, roads and streams and else along the lines of the map's grid.
An area grows from a patch by the neighbour that adds most for its effort, and is kept at the size at which it was best.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_matrix, csr_matrix

from ..flight.assignment import Assignment
from ..geo.arrays import Bools, Floats, Geometries, Ints, polygon_edges, simple_parts
from ..geo.rasterise import outline_of_cells
from ..landscape.footing import VERGE_M, Footing
from ..values.limits import MAX_ASSIGNMENT_KM2
from .ground_work import GroundWork, spread_starts

_LEAST_COVERAGES = (0.5, 0.8, 1.3)
"""Each is tried for all teams. Under the first, which is a POD of 39%, searchers would walk too far apart."""
_SQUARES_ACROSS = 5  # a usual area
_SQUARE_STEP_M = 50
_MOST_SQUARES = 4_000
_SPARE_GROUND = 3.0  # times what the teams can take is cut into patches
_STARTS = 6
_ALONG_A_FEATURE = 0.3  # what an edge that can be seen on the ground counts, beside one that cannot
_FOR_COMPACTNESS = 0.25
_RIM = 3  # the row of the outline among the sums of an area
_LEAST_PART = 0.02  # of an area


@dataclass(frozen=True, kw_only=True, eq=False)
class _Patches:
    """Patches have each a `value` in probability, and a `cost_m2`: the level ground that takes as long to search.

    `rim_m` is the length of a patch's outline and `shared_m` that between two, in which visible edges count less.
    """

    polygons: Geometries
    xy: Floats
    area_m2: Floats
    value: Floats
    cost_m2: Floats
    time_left: Floats
    rim_m: Floats
    shared_m: csr_matrix


class _Area(NamedTuple):
    """An area has its patches, the probability that it finds, and that as it is weighed for its shape."""

    merit: float
    found: float
    members: list[int]


def drawn_areas(work: GroundWork) -> dict[int, Assignment]:
    """Return an assignment for each team that there is ground for, by the team's index. No two overlap."""
    footing = work.footing
    usual_slowness = float(np.average(footing.slowness, weights=work.left + 1e-300))
    width_m = math.sqrt(np.median(work.efforts_m2) / usual_slowness)
    region, square_m = _promising_region(work, width_m)
    if region.difference(work.taken).is_empty:
        return {}
    barred = shapely.union_all([_smoothed_barred(footing, region), work.taken])
    patches = _patches(work, region, barred, square_m)
    tries = []
    for done, least_coverage in enumerate(_LEAST_COVERAGES):
        work.feedback.progress(0.4 + 0.6 * done / len(_LEAST_COVERAGES))
        tries.append(_shared_out(work, patches, least_coverage, width_m))
    best = max(tries, key=lambda areas: (len(areas), sum(area.merit for area in areas.values())))

    shapes = {index: shapely.union_all(patches.polygons[area.members]) for index, area in best.items()}
    lines = _guide_lines(footing, region)
    for index, shape in shapes.items():
        others = shapely.union_all([barred, *(other for at, other in shapes.items() if at != index)])
        shapes[index] = _main_parts(_with_verges(shape, lines).difference(others))
    return {index: work.assignment(index, shape) for index, shape in shapes.items()}


def chosen_segments(
    work: GroundWork, names: Sequence[str], segments: Sequence[shapely.Geometry]
) -> dict[int, Assignment]:
    """Return the pairing of teams and segments that finds most. Teams share a segment only if there are too few."""
    footing = work.footing
    offers = []
    for done, (name, segment) in enumerate(zip(names, segments, strict=True)):
        work.feedback.progress(done / len(names))
        ground = _main_parts(segment.difference(_smoothed_barred(footing, segment)).difference(work.taken))
        if 0 < ground.area <= MAX_ASSIGNMENT_KM2 * 1e6 and len((offer := work.assignment(0, ground, name)).cells):
            offers.append(offer)
    area_m2 = np.array([each.ground.area for each in offers])
    value = area_m2 / footing.grid.cell_area_m2 * [work.left.take(each.cells).mean() for each in offers]
    cost_m2 = area_m2 * [footing.slowness.take(each.cells).mean() for each in offers]
    time_left = work.time_left(np.array([each.walk_in_s for each in offers]))
    pods = -np.expm1(-np.outer(work.efforts_m2, time_left / cost_m2))

    chosen: dict[int, Assignment] = {}
    while len(waiting := [index for index in range(len(work.teams)) if index not in chosen]):
        gains = pods[waiting] * value
        pairs = [pair for pair in zip(*linear_sum_assignment(gains, maximize=True), strict=True) if gains[pair] > 0]
        if not pairs:
            break
        for row, column in pairs:
            chosen[waiting[row]] = replace(offers[column], resource=work.teams[waiting[row]])
            value[column] *= 1 - pods[waiting[row], column]
    return chosen


def _promising_region(work: GroundWork, width_m: float) -> tuple[shapely.Geometry, float]:
    """Return the squares of the map's grid that hold the most promising ground, and their width."""
    footing = work.footing
    grid = footing.grid
    promise = work.promise(width_m / 2).ravel()
    best = np.flatnonzero(promise > 0)
    best = best[np.argsort(-promise[best], kind="stable")]
    wanted_m2 = _SPARE_GROUND * work.efforts_m2.sum() / _LEAST_COVERAGES[0]
    best = best[: np.searchsorted(footing.slowness.take(best).cumsum() * grid.cell_area_m2, wanted_m2) + 1]

    least_m = max(width_m / _SQUARES_ACROSS, math.sqrt(len(best) * grid.cell_area_m2 / _MOST_SQUARES), grid.cell_m)
    square_m = _SQUARE_STEP_M * math.ceil(least_m / _SQUARE_STEP_M)
    row, column = np.unique(np.floor(grid.centres(best)[:, ::-1] / (-square_m, square_m)).astype(np.int64), axis=0).T
    squares = outline_of_cells(row, column, 0, 0, square_m)
    return squares.buffer(square_m, join_style="mitre").intersection(work.scenario.search_area), square_m


def _smoothed_barred(footing: Footing, region: shapely.Geometry) -> shapely.Geometry:
    """Return a simple outline that holds all water and steep ground near a region, with the narrow gaps between."""
    cell_m = min(footing.grid.cell_m, 30.0)
    barred = footing.barred_near(region.envelope.buffer(2 * cell_m))
    closed = barred.buffer(1.5 * cell_m, quad_segs=2).buffer(-cell_m, quad_segs=2)
    return shapely.make_valid(closed.simplify(0.3 * cell_m))


def _guide_lines(footing: Footing, region: shapely.Geometry) -> Geometries:
    """Return the trails, roads and streams that meet a region."""
    lines = footing.shapes_of(1, "road", "linear", "drainage", "water")
    shapely.prepare(region)
    return np.asarray(shapely.simplify(lines[shapely.intersects(region, lines)], VERGE_M / 3))


def _patches(work: GroundWork, region: shapely.Geometry, barred: shapely.Geometry, square_m: float) -> _Patches:
    """Return the patches into which the lines on the ground and those of the grid cut a region's open ground."""
    footing = work.footing
    ground = region.difference(barred)
    west, south, east, north = np.multiply(region.bounds, 1 / square_m)
    x, y = (square_m * np.arange(math.floor(low), math.ceil(high) + 1) for low, high in ((west, east), (south, north)))
    grid_lines = [[(each, y[0]), (each, y[-1])] for each in x] + [[(x[0], each), (x[-1], each)] for each in y]
    rims = [polygon.boundary for polygon in simple_parts(np.array([ground]))[0]]
    lines = [region.intersection(shapely.multilinestrings(grid_lines)), *rims, *_guide_lines(footing, region)]
    polygons = shapely.get_parts(shapely.polygonize([shapely.union_all(lines, grid_size=0.01)]))
    xy = shapely.get_coordinates(shapely.point_on_surface(polygons))
    shapely.prepare(ground)
    is_kept = shapely.contains_xy(ground, *xy.T) & (footing.grid.cells_at(xy) >= 0)
    polygons, xy = polygons[is_kept], xy[is_kept]

    # Each patch is judged by the cells whose centres it holds, and by one of its own points.
    inside = footing.cells_in(region)
    point, owner = shapely.STRtree(polygons).query(shapely.points(footing.grid.centres(inside)), "intersects")
    cells = np.append(inside[point], footing.grid.cells_at(xy))
    owner = np.append(owner, np.arange(len(polygons)))
    area_m2 = shapely.area(polygons)
    per_sample_m2 = area_m2 / np.bincount(owner)
    time_left = np.zeros(len(polygons))
    np.maximum.at(time_left, owner, work.time_left(footing.walk_s.take(cells)))
    rim_m, shared_m = _edges(polygons, square_m)
    return _Patches(
        polygons=polygons,
        xy=xy,
        area_m2=area_m2,
        value=np.bincount(owner, work.left.take(cells)) * per_sample_m2 / footing.grid.cell_area_m2,
        cost_m2=np.bincount(owner, footing.slowness.take(cells)) * per_sample_m2,
        time_left=time_left,
        rim_m=rim_m,
        shared_m=shared_m,
    )


def _edges(polygons: Geometries, square_m: float) -> tuple[Floats, csr_matrix]:
    """Return the weighted length of each polygon's outline, and of the edges that each two share."""
    start, end, owner = polygon_edges(polygons)
    is_on_grid = ((start == end) & (start % square_m == 0)).any(axis=1)
    length_m = np.hypot(*(end - start).T) * np.where(is_on_grid, 1, _ALONG_A_FEATURE)
    middles = (start + end) / 2
    order = np.lexsort(middles.T)
    pairs = np.flatnonzero((middles[order[1:]] == middles[order[:-1]]).all(axis=1))
    one, other = order[pairs], order[pairs + 1]
    shared_m = coo_matrix((length_m[one], (owner[one], owner[other])), shape=(len(polygons),) * 2)
    return np.asarray(np.bincount(owner, length_m, len(polygons)), float), (shared_m + shared_m.T).tocsr()


def _shared_out(work: GroundWork, patches: _Patches, least_coverage: float, width_m: float) -> dict[int, _Area]:
    """Return the area of each team, of which each in turn takes the best that is still free."""
    is_free = patches.time_left > 0
    is_near = patches.shared_m.astype(bool)
    areas = {}
    for index in work.strongest_first:
        value, cost_m2 = (own * is_free + is_near @ (own * is_free) for own in (patches.value, patches.cost_m2))
        effort_m2 = work.efforts_m2[index]
        promise = value / (cost_m2 + effort_m2 / _SQUARES_ACROSS**2) * patches.time_left * is_free
        starts = spread_starts(patches.xy, promise, width_m / 2, _STARTS)
        grown = [_grown(patches, start, is_free, effort_m2, least_coverage) for start in starts]
        if (best := max(grown, default=None)) is not None and best.found > 0:
            areas[index] = best
            is_free[best.members] = False
    return areas


def _grown(patches: _Patches, start: int, is_free: Bools, effort_m2: float, least_coverage: float) -> _Area:
    """Return the best of the areas that come about as one grows from a patch over the free ones.

    What an area finds counts for less if its outline is long, or if it straggles far from its middle.
    """
    east_m, north_m = (patches.xy - patches.xy[start]).T
    spread_m2 = east_m**2 + north_m**2 + patches.area_m2 / 6
    moments = patches.area_m2 * np.array([east_m, north_m, spread_m2])
    own = np.vstack([patches.value, patches.cost_m2, patches.area_m2, patches.rim_m, moments])
    sums = np.zeros((len(own), 1))
    is_open = is_free.copy()
    is_open[start] = False
    edge: Ints = np.array([start])
    members: list[int] = []
    merit = time_left = 0.0
    best = (0.0, 0.0, 0)
    while len(edge):
        value, cost_m2, area_m2, rim_m, *moments_m = sums + own[:, edge]
        east_m, north_m, spread_m2 = moments_m / area_m2
        times_left = np.maximum(time_left, patches.time_left[edge])
        coverage = effort_m2 * times_left / cost_m2
        found = value * -np.expm1(-coverage)
        compactness = np.sqrt(area_m2) / rim_m * area_m2 / np.maximum(spread_m2 - east_m**2 - north_m**2, area_m2 / 7)
        merits = found * compactness**_FOR_COMPACTNESS
        fits = (coverage >= least_coverage) & (area_m2 < 0.9e6 * MAX_ASSIGNMENT_KM2)
        if members and not fits.any():
            break
        at = int(np.where(fits, (merits - merit) / patches.cost_m2[edge], -np.inf).argmax())
        members.append(int(edge[at]))
        sums += own[:, members[-1:]]
        merit, time_left = merits[at], times_left[at]
        best = max(best, (merit, found[at], len(members)))

        shared = slice(*patches.shared_m.indptr[edge[at] : edge[at] + 2])
        neighbours = patches.shared_m.indices[shared]
        own[_RIM, neighbours] -= 2 * patches.shared_m.data[shared]
        edge = np.concatenate([edge[:at], edge[at + 1 :], neighbours[is_open[neighbours]]])
        is_open[neighbours] = False
    return _Area(best[0], best[1], members[: best[2]])


def _with_verges(shape: shapely.Geometry, lines: Geometries) -> shapely.Geometry:
    """Return an area with all of the trails and streams that bound it, and without its smallest holes."""
    rim = shape.boundary.buffer(0.1, quad_segs=1)
    shapely.prepare(rim)
    along, _ = simple_parts(shapely.intersection(lines[shapely.intersects(rim, lines)], rim))
    verges = shapely.buffer(along[shapely.length(along) > VERGE_M], VERGE_M, quad_segs=1)
    whole = shapely.union_all([shape, *verges])
    holes = [shapely.Polygon(ring) for polygon in shapely.get_parts(whole) for ring in polygon.interiors]
    return shapely.union_all([whole, *(hole for hole in holes if hole.area < _LEAST_PART * whole.area)]).simplify(1)


def _main_parts(shape: shapely.Geometry) -> shapely.Geometry:
    """Return a shape's polygons without its crumbs."""
    parts, _ = simple_parts(np.array([shape]))
    kept = parts[shapely.area(parts) > _LEAST_PART * shapely.area(parts).max(initial=0)]
    return kept[0] if len(kept) == 1 else shapely.MultiPolygon(list(kept))

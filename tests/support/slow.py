"""The scores by plain polygon overlay. Nothing here shares code with the product."""

import itertools

import numpy as np
import shapely
from shapely.ops import substring


def swath(lines, radius_m):
    # Edge by edge, because GEOS simplifies a whole line before it buffers it.
    edges = [shapely.LineString(pair) for line in lines for pair in zip(line.coords, line.coords[1:], strict=False)]
    return shapely.union_all(shapely.buffer(edges, radius_m, quad_segs=64))


def integral(scenario, ground):
    """The probability on `ground`, and the value of the hottest cell that it only grazes."""
    west, _, _, north = scenario.grid.bounds
    cell_m = scenario.grid.cell_m
    row, column = np.indices(scenario.probability.shape).reshape(2, -1)
    cells = shapely.box(
        west + column * cell_m, north - (row + 1) * cell_m, west + (column + 1) * cell_m, north - row * cell_m
    )
    shapely.prepare(ground)
    near = shapely.intersects(ground, cells)
    shares = shapely.area(shapely.intersection(cells[near], ground)) / cell_m**2
    values = scenario.probability.ravel()[near]
    return float(shares @ values), float(values[shares < 0.25].max(initial=0))


def discounted(scenario, lines, mission, steps=60):
    """The sum over short time steps of the probability newly seen, weighted at the middle of each step."""
    radius_m, longest_m = mission.footprint_radius_m, max(line.length for line in lines)
    seen = shapely.union_all([shapely.Point(line.coords[0]).buffer(radius_m, quad_segs=64) for line in lines])
    total = integral(scenario, seen)[0]
    marks_m = np.linspace(0, longest_m, steps + 1)
    for start_m, end_m in itertools.pairwise(marks_m):
        now = swath([substring(line, start_m, end_m) for line in lines if line.length > start_m + 1e-6], radius_m)
        weight = 0.05 ** ((start_m + end_m) / 2 / mission.speed_mps / mission.horizon_s)
        total += weight * integral(scenario, now.difference(seen))[0]
        seen = seen.union(now)
    return total

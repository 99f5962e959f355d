"""A fine raster holds what a pass finds and how high the ground is. On it, a route is a chain of strokes.

A stroke is a straight step from one cell to another, about a swath long.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache, cached_property, reduce

import numpy as np
import shapely

from ...flight.airspace import Airspace
from ...geo.arrays import Bools, Floats, Ints, distances_along, simple_parts
from ...geo.grid import Grid
from ...geo.lines import points_at
from ...geo.rasterise import centres_inside, marked_cells
from ..estimates import TimeEstimator
from ..problem import PlanningProblem

SWATH = 5
"""The swath is this many of the raster's cells wide."""
LONGEST = 7
"""A stroke spans at most this many rows, and as many columns."""
_SIDE = 2 * LONGEST + 1
STILL = _SIDE**2 // 2
"""The stroke of this number goes nowhere."""
_PROBES = 8
_TURNS_TRIED = np.array([0, 1, -1, 2, -2, 3, -3, 5, -5, 7, -7, 10, -10, 14])  # in usual strokes, of which 28 go round

ROW_BLOCK = 64
"""A raster's width is an odd multiple of this, so that cells near each other differ in their index's last bits."""
_MOST_CELLS = 2_500_000
_BORDER = 2 * LONGEST + SWATH
_PROMISING = 12  # times the ground that the team can search
_MARGIN_SWATHS = 5
_ROOM_TO_START = 4  # usual strokes
_JOLT_S_PER_MPS = 0.2  # what a change of the vertical speed costs
_BEND_S = 0.3  # what the slightest bend costs, so that straight legs win ties


@dataclass(frozen=True, kw_only=True, eq=False)
class Strokes:
    """This table has every step of up to `LONGEST` rows and columns, by its number. Cells count from a step's start.

    `swept` are the cells that enter the footprint on the way, which is one pass over each. Their `weights` sum to the
    area swept, and are 0 where a column is merely filled up. `probes` are a few of them, spread across the swath.
    These three have a column for each stroke.
    `crossed` are the cells under the step itself, each of which touches the one before.
    `turns` holds the angle between any two strokes. The `usual` ones are about a swath long; `onward` lists those of
    them that are tried after each stroke, and `octant` is each stroke's rough heading.
    """

    vector: Ints
    length: Floats
    swept: Ints
    weights: Floats
    probes: Ints
    crossed: Ints
    turns: Floats
    usual: Ints
    onward: Ints
    octant: Ints


def number_of(rows: Ints, columns: Ints) -> Ints:
    """Return the numbers of the strokes that go this far down and to the right."""
    return (rows + LONGEST) * _SIDE + columns + LONGEST


def reverse_of(stroke: int) -> int:
    """Return the number of the stroke that goes the opposite way."""
    return 2 * STILL - stroke


@cache
def strokes() -> Strokes:
    """Return the table of all strokes, which is made once."""
    vector = np.mgrid[-LONGEST : LONGEST + 1, -LONGEST : LONGEST + 1].reshape(2, -1).T
    length = np.hypot(*vector.T)
    heading = np.arctan2(*vector.T)
    cells = [_swept_by(each) for each in vector]
    most = max(map(len, cells))
    swept = np.zeros((len(vector), most, 2), np.int64)
    weights = np.zeros((len(vector), most), np.float32)
    probes = np.zeros((len(vector), _PROBES, 2), np.int64)
    for number, own in enumerate(cells):
        if len(own):
            swept[number, : len(own)] = own
            weights[number, : len(own)] = length[number] * SWATH / len(own)
            probes[number] = own[((np.arange(_PROBES) + 0.5) * len(own) / _PROBES).astype(int)]
    usual = np.flatnonzero(np.abs(length - SWATH - 0.2) < 0.4)
    usual = usual[np.argsort(heading[usual])]
    turns = np.abs((heading[:, np.newaxis] - heading + np.pi) % (2 * np.pi) - np.pi)
    turns[STILL] = turns[:, STILL] = 0
    most_alike = turns[:, usual].argmin(axis=1)
    return Strokes(
        vector=vector,
        length=length.astype(np.float32),
        swept=swept.swapaxes(0, 1).copy(),
        weights=weights.T.copy(),
        probes=probes.swapaxes(0, 1).copy(),
        crossed=np.rint(vector[:, np.newaxis] * np.linspace(0, 1, LONGEST + 1)[1:, np.newaxis]).astype(np.int64),
        turns=turns,
        usual=usual,
        onward=usual[(most_alike[:, np.newaxis] + _TURNS_TRIED) % len(usual)],
        octant=most_alike * 8 // len(usual),
    )


def _swept_by(vector: Ints) -> Ints:
    """Return the cells near a step but not near its start, from one side of the swath to the other."""
    reach = LONGEST + SWATH
    cells = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
    along = (cells @ vector / max(int(vector @ vector), 1)).clip(0, 1)
    is_seen = np.hypot(*(cells - along[:, np.newaxis] * vector).T) <= SWATH / 2
    cells = cells[is_seen & (np.hypot(*cells.T) > SWATH / 2)]
    return np.asarray(cells[np.argsort(cells @ [vector[1], -vector[0]], kind="stable")])


@dataclass(frozen=True, kw_only=True, eq=False)
class GainRaster:
    """The raster has the `expected_gain` of a pass in each cell, and whether the cell `is_open` to routes.

    Cells go by their flat index. A further pass detects `missed` times as much as the one before.
    """

    grid: Grid
    expected_gain: Floats
    missed: float
    heights_m: Floats
    is_open: Bools
    estimator: TimeEstimator
    airspace: Airspace

    @cached_property
    def reach(self) -> Ints:
        """Return for each stroke the change of index from its start to its end."""
        return self._flat(strokes().vector)

    @cached_property
    def halfway(self) -> Ints:
        """Return for each stroke the change of index from its start to its middle."""
        return self._flat(strokes().vector // 2)

    @cached_property
    def swept(self) -> Ints:
        return self._flat(strokes().swept)

    @cached_property
    def probes(self) -> Ints:
        return self._flat(strokes().probes)

    @cached_property
    def _crossed(self) -> Ints:
        return self._flat(strokes().crossed)

    def allows(self, start: Ints, stroke: Ints) -> Bools:
        """Return whether strokes from some cells keep to open cells."""
        return np.asarray(self.is_open.take(start[..., np.newaxis] + self._crossed.take(stroke, axis=0)).all(axis=-1))

    def allows_usual(self, start: Ints, stroke: Ints) -> Bools:
        """Return the same as `allows` for the usual strokes, but sooner."""
        return np.asarray(self._open_strokes.take(start) & self._bits.take(stroke) != 0)

    @cached_property
    def _bits(self) -> Ints:
        """Return for each usual stroke a number with one bit of its own, and 0 for the others."""
        bits = np.zeros(len(strokes().vector), np.uint64)
        bits[strokes().usual] = 2 ** np.arange(len(strokes().usual))
        return bits.astype(np.min_scalar_type(bits.max()))

    @cached_property
    def _open_strokes(self) -> Ints:
        """Return for each cell the sum of the bits of the usual strokes that are allowed from it."""
        masks = np.zeros(len(self.is_open), self._bits.dtype)
        most = int(np.abs(self._crossed).max())
        padded = np.pad(self.is_open, most)
        for stroke in strokes().usual:
            crossed = [padded[most + offset :][: len(masks)] for offset in set(self._crossed[stroke].tolist())]
            np.bitwise_or(masks, self._bits[stroke], out=masks, where=reduce(np.logical_and, crossed))
        return masks

    def _flat(self, rows_and_columns: Ints) -> Ints:
        return np.asarray(rows_and_columns @ [self.grid.columns, 1])

    @cached_property
    def turns_s(self) -> Floats:
        """Return a table of what it costs to follow each stroke with each other."""
        angle = strokes().turns
        return np.asarray(self.estimator.clock.turn_s(angle) + np.minimum(angle, 1) * _BEND_S, np.float32)

    @cached_property
    def _lengths_m(self) -> Floats:
        """Return the length of each stroke, times what the wind makes it cost."""
        rows, columns = strokes().vector.T
        return np.asarray(
            strokes().length * self.grid.cell_m * self.estimator.clock.wind_factor(columns, -rows), np.float32
        )

    def stroke_s(self, start: Ints, stroke: Ints) -> tuple[Floats, Floats]:
        """Return the time that strokes take from some cells, and their mean vertical speed."""
        half_m = self._lengths_m.take(stroke) / 2
        if not self.estimator.minds_terrain:
            no_rise = np.zeros_like(half_m)
            return self.estimator.clock.straight_s(2 * half_m, no_rise), no_rise
        end = start + self.reach.take(stroke)
        halfway = self.halfway.take(stroke)
        middle_m = (self.heights_m.take(start + halfway) + self.heights_m.take(end - halfway)) / 2
        rises_m = np.array([middle_m - self.heights_m.take(start), self.heights_m.take(end) - middle_m])
        first_rise_m, second_rise_m = rises_m
        time_s = np.add(*self.estimator.clock.straight_s(half_m, rises_m))
        vertical_mps = (first_rise_m + second_rise_m) / (time_s + 1e-6)
        return time_s + self.estimator.clock.sag_s((first_rise_m - second_rise_m) / 2), vertical_mps

    def corner_s(self, before: Ints, after: Ints, jolt_mps: Floats) -> Floats:
        """Return what it costs to go from one stroke into another, whose vertical speeds differ by `jolt_mps`."""
        return np.asarray(self.turns_s.take(before * _SIDE**2 + after) + _JOLT_S_PER_MPS * np.abs(jolt_mps))

    def strokes_of(self, route: Ints) -> Ints:
        row, column = np.divmod(route, self.grid.columns)
        return number_of(np.diff(row), np.diff(column))

    def times_s(self, route: Ints) -> Floats:
        """Return the time of each of a route's strokes, with the corner before it."""
        stroke = self.strokes_of(route)
        time_s, vertical_mps = self.stroke_s(route[:-1], stroke)
        time_s[1:] += self.corner_s(stroke[:-1], stroke[1:], np.diff(vertical_mps))
        return time_s

    def offsets_to(self, cells: Ints, target: Ints | int) -> tuple[Ints, Ints]:
        """Return how many rows and columns lead from each cell to its target."""
        rows = target // self.grid.columns - cells // self.grid.columns
        return rows, target - cells - rows * self.grid.columns

    def least_time_s(self, cells: Ints, target: Ints | int) -> Floats:
        """Return the time from each cell to its target, if nothing lay between."""
        rows, columns = (each.astype(np.float32) for each in self.offsets_to(cells, target))
        length_m = np.sqrt(rows * rows + columns * columns) * self.grid.cell_m
        length_m *= self.estimator.clock.wind_factor(columns, -rows)
        return self.estimator.clock.straight_s(length_m, self.heights_m.take(target) - self.heights_m.take(cells))

    @cached_property
    def open_cells(self) -> Ints:
        return np.flatnonzero(self.is_open)

    def nearest_start(self, xy: Floats) -> int:
        """Return the nearest open cell that leaves room for a few strokes. No stroke fits the tip of a wedge."""
        masks = self._open_strokes[self.open_cells]
        room = np.minimum(np.unpackbits(masks[:, np.newaxis].view(np.uint8), axis=1).sum(axis=1), _ROOM_TO_START)
        cells = self.open_cells[room == room.max()]
        return int(cells[((self.grid.centres(cells) - xy) ** 2).sum(axis=1).argmin()])

    def way(self, start: int, target: int) -> Ints:
        """Return the shortest route between two open cells: around zones, and across to another part of the area."""
        return self.route_along(self.airspace.way(*self.grid.centres(np.array([start, target]))))

    def route_along(self, xy: Floats) -> Ints:
        """Return a route of usual strokes along a line. Where that leaves the raster, they keep to its border."""
        along_m = distances_along(xy)
        count = math.ceil(along_m[-1] / (SWATH * self.grid.cell_m))
        stations = points_at(xy, along_m, np.linspace(0, along_m[-1], count + 1))
        column, row = np.floor(self.grid.to_cell_units(stations)).astype(np.int64).T
        row = row.clip(_BORDER, self.grid.rows - 1 - _BORDER)
        return np.asarray(row * self.grid.columns + column.clip(_BORDER, self.grid.columns - 1 - _BORDER))


def build_raster(problem: PlanningProblem) -> GainRaster | None:
    """Return the raster of the promising ground, or None if that is too wide for the swath or too narrow to fly in."""
    cell_m = 2 * problem.radius_m / SWATH
    area = problem.area.intersection(_promising_box(problem)).buffer(0)
    if area.is_empty:
        return None
    grid = _grid_over(area, cell_m)
    if grid.rows * grid.columns > _MOST_CELLS:
        return None

    xy = np.stack(np.broadcast_arrays(*grid.centre_axes()), axis=-1).reshape(-1, 2)
    heights_m = problem.estimator.heights_at(xy)
    is_open = _open_cells(grid, area, problem.airspace.is_own_area).ravel() & np.isfinite(heights_m)
    if not is_open.any():
        return None
    return GainRaster(
        grid=grid,
        expected_gain=(problem.expected_gain.at(xy, is_smooth=False) * cell_m**2).astype(np.float32),
        missed=problem.expected_gain.missed,
        heights_m=np.nan_to_num(heights_m, nan=float(heights_m[is_open].mean())),
        is_open=is_open,
        estimator=problem.estimator,
        airspace=problem.airspace,
    )


def _open_cells(grid: Grid, area: shapely.Geometry, is_own_area: bool) -> Bools:
    """Return the cells in the area, without those on an outline that a stroke could hop over, such as a thin zone's.

    In a drone's own area, the rest of the outline stays open: a track along it sees the ground beyond.
    """
    walls = area
    if is_own_area:
        walls = area.buffer(grid.cell_m, quad_segs=2).buffer(-1.1 * grid.cell_m, quad_segs=2).difference(area)
    parts, wall_parts = (simple_parts(np.array([shape]))[0] for shape in (area, walls))
    return np.asarray(centres_inside(grid, parts)[0] & ~marked_cells(grid, shapely.get_rings(wall_parts)))


def _promising_box(problem: PlanningProblem) -> shapely.Geometry:
    """Return a box around the launch points and far more of the best ground in reach than the team can search."""
    scenario = problem.scenario
    cells = np.flatnonzero(scenario.probability)
    centres = scenario.grid.centres(cells)
    starts = np.unique([prefix[-1] for prefix in problem.prefixes], axis=0)
    ways_m = np.min([np.hypot(*(centres - start).T) for start in starts], axis=0)
    ways_m *= 2 if problem.lead.return_to_launch else 1
    promise = problem.expected_gain.unsearched.values.take(cells)
    promise *= np.maximum(1 - ways_m / problem.budget_m, 0)
    if problem.airspace.is_own_area:
        promise *= problem.airspace.searches(centres)

    count = min(math.ceil(_PROMISING * problem.coverable_m2 / scenario.grid.cell_area_m2), len(cells))
    best = np.argpartition(-promise, count - 1)[:count]
    corners = np.concatenate([centres[best[promise[best] > 0]], starts, problem.airspace.launches])
    margin_m = _MARGIN_SWATHS * problem.spacing_m + scenario.grid.cell_m
    return shapely.box(*corners.min(axis=0) - margin_m, *corners.max(axis=0) + margin_m)


def _grid_over(area: shapely.Geometry, cell_m: float) -> Grid:
    """Return a grid over the area, with a border so wide that no stroke from the area, nor its swath, leaves it."""
    west, south, east, north = area.bounds
    blocks = math.ceil(((east - west) / cell_m + 2 * _BORDER + 1) / ROW_BLOCK)
    return Grid(
        crs="",
        west=west - _BORDER * cell_m,
        north=north + _BORDER * cell_m,
        cell_m=cell_m,
        rows=math.ceil((north - south) / cell_m) + 2 * _BORDER + 1,
        columns=(blocks | 1) * ROW_BLOCK,
    )

"""Draft routes on the raster, and improve them by taking out a stretch and searching for a better one in its place.

A route earns what it detects and pays for its time. Its price of time follows how far it is over or under its budget.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...geo.arrays import Floats, Ints
from ...values.feedback import Feedback
from .beam import Beam, BeamQuery
from .raster import STILL, SWATH, GainRaster, reverse_of, strokes
from .sectors import Sector

_MEAN_PACE = 0.8  # of the full speed, in a rough count of the cells that a sortie passes
_LEAST_PRICE = 0.03  # of the usual one, so that budget to spare is not flown for nothing
_STIFFNESS = 2.0  # usual prices that a second costs more, half a budget over the budget
_PRICE_FOLLOWS = 0.08  # the share of the way to what a second costs now, at each try
_WIDTH = 14
_TRIALS_AT_ONCE = 8
_MOST_CELLS_AT_ONCE = 4_000_000
_STEP_OVERHEAD = 60  # a beam's step counts as much work as if it kept this many more ways
_STRETCH_STROKES = (4, 22)
_DETOUR_SHARE = 0.1
_GREAT_FALL = 0.03
_USABLE_SPARE = 0.05  # of the budget


@dataclass(frozen=True, kw_only=True, eq=False)
class RasterRoute:
    """A route has the `cells` of a sortie that starts at `start_s` and may take `most_s`.

    One that `has_target` must end at its last cell. One with a `sector` gets full credit only for the cells in that.
    """

    cells: Ints
    has_target: bool
    start_s: float
    most_s: float
    sector: Sector | None = None


@dataclass(frozen=True, eq=False)
class _Passes:
    """Each pass of a route over a cell has the cell, its weight, the index of the stroke, and the time."""

    raster: GainRaster
    route: RasterRoute
    cell: Ints
    weight: Floats
    stroke_index: Ints
    time_s: Floats
    stroke_times_s: Floats

    @classmethod
    def of(cls, raster: GainRaster, route: RasterRoute) -> _Passes:
        stroke = raster.strokes_of(route.cells)
        weights = strokes().weights.T[stroke]
        stroke_index, slot = np.nonzero(weights)
        times_s = raster.times_s(route.cells)
        cell = route.cells[stroke_index] + raster.swept[slot, stroke[stroke_index]]
        weight = weights[stroke_index, slot]
        if route.sector is not None:
            weight = route.sector.credited(weight, cell)
        return cls(raster, route, cell, weight, stroke_index, route.start_s + times_s.cumsum()[stroke_index], times_s)

    @cached_property
    def total_s(self) -> float:
        """Return the budget that the route needs: its own time, or more for the autopilot's ways home."""
        xy, times_s = self.raster.grid.centres(self.route.cells), self.stroke_times_s
        return max(float(times_s.sum()), self.raster.estimator.needed_for_ways_home_s(xy, times_s))


@dataclass(frozen=True, kw_only=True, eq=False)
class _Trial:
    """A trial seeks another way from the cell `first` to the cell `last` of the route `index`.

    The way starts with the cells `lead`, and the `query` asks for the rest. That may be searched backwards. Or it
    may end anywhere, and the shortest way to `target_beyond` follows.
    """

    index: int
    first: int
    last: int
    query: BeamQuery
    lead: Ints | None = None
    is_backwards: bool = False
    target_beyond: int | None = None


class _State(NamedTuple):
    routes: list[RasterRoute]
    passes: list[_Passes]
    gain: float


class Rerouter:
    """A rerouter improves routes. Its `work` counts the ways that its beams have grown, which is what takes time."""

    def __init__(
        self, raster: GainRaster, routes: list[RasterRoute], rate_per_s: float, rng: np.random.Generator
    ) -> None:
        self.routes = list(routes)
        self.work = 0
        self._raster = raster
        self._rate_per_s = rate_per_s
        self._rng = rng
        self._roaming_due = 1 - _DETOUR_SHARE / 2
        self._passes = [_Passes.of(raster, route) for route in routes]
        self._gain = self._gain_of(self._passes)
        self._rich_cells, self._marginal_gain = _richest(raster, sum(route.most_s for route in routes))
        cells_per_s = _MEAN_PACE * SWATH * raster.estimator.clock.speed_mps / raster.grid.cell_m
        self._usual_price = self._marginal_gain * cells_per_s
        self._prices = [self._usual_price * math.exp(-rate_per_s * (route.start_s + route.most_s)) for route in routes]

    def merit(self) -> float:
        """Return the gain as it would be if each route took just its budget."""
        return self._merit_of(_State(self.routes, self._passes, self._gain))

    def _merit_of(self, state: _State) -> float:
        """Return a state's merit. Spare time is seldom used as well as the rest, so only a little counts, at half."""
        most_s = np.array([route.most_s for route in state.routes])
        excess_s = np.array([passes.total_s for passes in state.passes]) - most_s
        counted_s = np.maximum(excess_s, np.maximum(excess_s, -_USABLE_SPARE * most_s) / 2)
        return state.gain - float(np.dot(self._prices, counted_s))

    def pace(self) -> float:
        """Return the share of the full speed at which the routes are flown."""
        cells = sum(strokes().length[self._raster.strokes_of(route.cells)].sum() for route in self.routes)
        level_s = self._raster.estimator.clock.seconds_for(float(cells) * self._raster.grid.cell_m)
        return float((level_s + 1) / (sum(passes.total_s for passes in self._passes) + 1))

    def draft(self, width: int, is_roaming: bool, feedback: Feedback) -> None:
        """Search each route anew, in turn. One that `is_roaming` first goes to some rich ground."""
        for index, route in enumerate(self.routes):
            feedback.progress(index / len(self.routes))
            last = len(route.cells) - 1
            price = self._usual_price * self._rng.uniform(0.6, 1.2)
            query = replace(self._query(index, 0, last, route.most_s, price), last_price=_LEAST_PRICE * price)
            self._try([_Trial(index=index, first=0, last=last, query=query)], width, is_roaming, threshold=-math.inf)

    def improve(self, work: float, feedback: Feedback) -> None:
        """Try other stretches, for this much more work, and end with the best routes that were seen.

        A price cannot tell that the time saved by dropping a far excursion is of no use, so a great fall is undone.
        """
        best = _State(self.routes, self._passes, self._gain)
        end = self.work + work
        while self.work < end:
            feedback.progress(1 - (end - self.work) / work)
            self._reroute()
            if self.merit() >= self._merit_of(best):
                best = _State(self.routes, self._passes, self._gain)
            elif self.merit() < (1 - _GREAT_FALL) * self._merit_of(best):
                self.routes, self._passes, self._gain = best
        self.routes, self._passes, self._gain = best

    def _reroute(self) -> None:
        """Try other ways for some random stretches. Short ones are alike in length, so their searches end together."""
        count = min(_TRIALS_AT_ONCE, max(_MOST_CELLS_AT_ONCE // len(self._raster.is_open), 1))
        indices = self._rng.integers(len(self.routes), size=count).tolist()
        spare_share = np.mean([1 - self._passes[each].total_s / max(self.routes[each].most_s, 1) for each in indices])
        self._roaming_due += max(_DETOUR_SHARE, min(float(spare_share), 0.5))
        if is_roaming := self._roaming_due >= 1:
            self._roaming_due -= 1
        size = self._rng.random()
        sizes = (np.arange(count) + size) / count if is_roaming else np.full(count, size)
        trials = [self._trial(index, size, is_roaming) for index, size in zip(indices, sizes, strict=True)]
        self._try(trials, _WIDTH, is_roaming, threshold=0)
        self.work += count * (_STEP_OVERHEAD + sum(len(route.cells) for route in self.routes) // 2)

    def _trial(self, index: int, size: float, is_roaming: bool) -> _Trial:
        """Return a trial of a random stretch of a route. Its `size` is from 0, the shortest, to 1."""
        times_s = self._passes[index].stroke_times_s
        count = len(times_s)
        shortest, longest = (count / 8 + 1, count + 1) if is_roaming else _STRETCH_STROKES
        length = min(round(shortest * (longest / shortest) ** size), count)
        first = int(np.clip(self._rng.integers(-length // 2, count - length // 2 + 1), 0, count - length))
        last = first + length

        spare_s = max(self.routes[index].most_s - self._passes[index].total_s, 0)
        stroke_s = self._raster.estimator.clock.seconds_for(SWATH * self._raster.grid.cell_m)
        most_s = float(times_s[first:last].sum()) * self._rng.uniform(1, 1.3) + stroke_s
        most_s += spare_s if is_roaming else min(spare_s, _STRETCH_STROKES[1] * stroke_s)
        price = self._price_of_delay(index, last) * math.exp(self._rng.normal(0, 0.15))
        return _Trial(index=index, first=first, last=last, query=self._query(index, first, last, most_s, price))

    def _query(self, index: int, first: int, last: int, most_s: float, price: float) -> BeamQuery:
        """Return the query for a way that replaces a route's strokes from `first` to before `last`."""
        route = self.routes[index]
        stroke = [STILL, *self._raster.strokes_of(route.cells).tolist(), STILL]
        is_open_ended = last + 1 == len(route.cells) and not route.has_target
        return BeamQuery(
            start=int(route.cells[first]),
            target=None if is_open_ended else int(route.cells[last]),
            before=stroke[first],
            after=stroke[last + 1],
            most_s=most_s,
            price=price,
            last_price=price,
        )

    def _try(self, trials: list[_Trial], width: int, is_roaming: bool, threshold: float) -> None:
        """Search the trials' ways, and adopt those that gain more than `threshold`."""
        left = self._left_for(trials)
        if is_roaming:
            trials = [self._by_rich_ground(trial, row) for trial, row in zip(trials, left, strict=True)]
        else:
            trials = [self._from_either_end(trial) for trial in trials]
        beam = Beam(self._raster, left, [trial.query for trial in trials], width, self._rate_per_s)
        ways = beam.best_ways()
        self.work += beam.steps * (width + _STEP_OVERHEAD)

        before = self.routes
        adopted: dict[_Trial, Ints] = {}
        for trial, way in zip(trials, ways, strict=True):
            index, cells = trial.index, before[trial.index].cells
            stretch = None if way is None else self._whole_stretch(trial, way)
            if stretch is not None and not np.array_equal(stretch, cells[trial.first : trial.last + 1]):
                changes = {other: each for other, each in adopted.items() if _are_apart(trial, other)}
                changes[trial] = stretch
                if self._adopt(index, _changed(cells, index, changes), threshold):
                    adopted = changes
            if not threshold:
                self._prices[index] += _PRICE_FOLLOWS * (self._price_now(index) - self._prices[index])

    def _left_for(self, trials: list[_Trial]) -> Floats:
        """Return for each trial what all routes leave in each cell, but for the stretch that it replaces."""
        left = np.tile(self._raster.expected_gain, (len(trials), 1))
        for row, trial in zip(left, trials, strict=True):
            route, own_passes = self.routes[trial.index], self._passes[trial.index]
            now_s = route.start_s + float(own_passes.stroke_times_s[: trial.first].sum())
            if route.sector is not None:
                row[:] = route.sector.credited(row, slice(None))
            for passes in self._passes:
                stays = (passes.stroke_index < trial.first) | (passes.stroke_index >= trial.last)
                stays |= passes is not own_passes
                # A later pass takes less away, where it counts to be early.
                lateness = np.exp(-self._rate_per_s * np.maximum(passes.time_s[stays] - now_s, 0))
                np.multiply.at(row, passes.cell[stays], (1 - (1 - self._raster.missed) * lateness).astype(np.float32))
        return left

    def _from_either_end(self, trial: _Trial) -> _Trial:
        """Return the trial, or by chance the same backwards.

        A beam is choosy where it starts and hurried where it ends, so the other direction finds other ways.
        """
        query = trial.query
        if query.target is None or self._rate_per_s or self._rng.random() >= 0.5:
            return trial
        turned = {"before": reverse_of(query.after), "after": reverse_of(query.before)}
        return replace(trial, query=replace(query, start=query.target, target=query.start, **turned), is_backwards=True)

    def _by_rich_ground(self, trial: _Trial, left: Floats) -> _Trial:
        """Return the trial with a lead to a rich cell, which is drawn by what is left in it. No beam looks that far."""
        raster, query = self._raster, trial.query
        if not raster.is_open[[query.start, query.start if query.target is None else query.target]].all():
            return trial
        cells = self._rich_cells[self._rich_cells != query.start]
        ways_s = raster.least_time_s(cells, query.start)
        if query.target is not None:
            ways_s += raster.least_time_s(cells, query.target)
        odds = (left[cells] - self._marginal_gain / 2).clip(0) * (query.most_s - ways_s).clip(0) * ways_s
        if not odds.any():
            return trial
        site = int(self._rng.choice(cells, p=odds.astype(float) / odds.sum(dtype=float)))
        lead = raster.way(query.start, site)
        left_s = query.most_s - float(raster.times_s(lead).sum())
        query = replace(query, start=site, before=int(raster.strokes_of(lead)[-1]), most_s=left_s)
        if query.target is not None:
            # A beam finds no target that lies behind something.
            straight = raster.route_along(raster.grid.centres(np.array([site, query.target])))
            if not raster.allows(straight[:-1], raster.strokes_of(straight)).all():
                left_s -= float(raster.times_s(raster.way(site, query.target)).sum())
                if left_s < 0:
                    return trial
                trial = replace(trial, target_beyond=query.target)
                query = replace(query, target=None, most_s=left_s)
        return replace(trial, query=query, lead=lead[:-1])

    def _whole_stretch(self, trial: _Trial, way: Ints) -> Ints:
        """Return the cells that replace a trial's stretch, given the way that the beam has found."""
        if trial.is_backwards:
            return way[::-1]
        if trial.target_beyond is not None:
            way = np.concatenate([way[:-1], self._raster.way(way[-1], trial.target_beyond)])
        return way if trial.lead is None else np.concatenate([trial.lead, way])

    def _adopt(self, index: int, cells: Ints, threshold: float) -> bool:
        """Give a route these cells if that gains more than `threshold`, and return whether it does."""
        route = replace(self.routes[index], cells=cells)
        passes = list(self._passes)
        passes[index] = _Passes.of(self._raster, route)
        gain = self._gain_of(passes)
        may_cost = gain - self._gain + self._cost(index, self._passes[index].total_s) - threshold
        own_s = float(passes[index].stroke_times_s.sum())
        if self._cost(index, own_s) >= may_cost or self._cost(index, passes[index].total_s) >= may_cost:
            return False
        self.routes = [*self.routes[:index], route, *self.routes[index + 1 :]]
        self._passes = passes
        self._gain = gain
        return True

    def _gain_of(self, passes: list[_Passes]) -> float:
        """Return what the passes detect together. Each pass over a cell detects less than the one before."""
        cell = np.concatenate([each.cell for each in passes])
        time_s = np.concatenate([each.time_s for each in passes])
        order = np.argsort(cell + time_s.astype(float) / (time_s.max(initial=0) + 1))
        cell = cell[order]
        rank = np.arange(len(cell))
        earlier = rank - np.maximum.accumulate(np.where(np.diff(cell, prepend=-1) > 0, rank, 0))
        weight = np.concatenate([each.weight for each in passes]) * np.exp(-self._rate_per_s * time_s)
        still_there = self._raster.missed ** np.arange(earlier.max(initial=0) + 1)
        return float(np.dot(self._raster.expected_gain[cell] * still_there[earlier], weight[order]))

    def _cost(self, index: int, time_s: float) -> float:
        """Return what a route pays for its time: a parabola about the budget, which never falls as the time grows."""
        most_s = max(self.routes[index].most_s, 1)
        stiffness = _STIFFNESS * self._usual_price / most_s
        price = self._prices[index]
        excess_s = max(time_s - most_s, -price / (2 * stiffness))
        return (price + stiffness * excess_s) * excess_s + _LEAST_PRICE * self._usual_price * time_s

    def _price_now(self, index: int) -> float:
        """Return what one more second costs a route."""
        time_s = self._passes[index].total_s
        return self._cost(index, time_s + 0.5) - self._cost(index, time_s - 0.5) - _LEAST_PRICE * self._usual_price

    def _price_of_delay(self, index: int, stroke_index: int) -> float:
        """Return what a second costs before a stroke, in what is found then. All that follows is found later."""
        passes = self._passes[index]
        price = self._price_now(index) + _LEAST_PRICE * self._usual_price
        if not self._rate_per_s:
            return price
        later = passes.stroke_index >= stroke_index
        found = self._raster.expected_gain[passes.cell[later]] * np.exp(-self._rate_per_s * passes.time_s[later])
        then_s = self.routes[index].start_s + float(passes.stroke_times_s[:stroke_index].sum())
        return (price + self._rate_per_s * float(found.sum())) * math.exp(min(self._rate_per_s * then_s, 50))


def _are_apart(one: _Trial, other: _Trial) -> bool:
    return one.index != other.index or one.last < other.first or other.last < one.first


def _changed(cells: Ints, index: int, stretches: dict[_Trial, Ints]) -> Ints:
    """Return the cells of the route `index` with the new stretches of those trials that are its own."""
    for trial in sorted(stretches, key=lambda trial: -trial.first):
        if trial.index == index:
            cells = np.concatenate([cells[: trial.first], stretches[trial], cells[trial.last + 1 :]])
    return cells


def _richest(raster: GainRaster, time_s: float) -> tuple[Ints, float]:
    """Return as many of the best cells as can be passed over in this time, and what the last pass detects in one."""
    cells = raster.open_cells
    passes = math.ceil(_MEAN_PACE * time_s * raster.estimator.clock.speed_mps / raster.grid.cell_m * SWATH) + 1
    count = min(passes, len(cells))
    cells = cells[np.argpartition(-raster.expected_gain[cells], count - 1)[:count]]
    ranked = np.sort(raster.expected_gain[cells] * raster.missed ** np.arange(4)[:, np.newaxis], axis=None)[::-1][
        :passes
    ]
    return cells, float(max(ranked[-1], 0.05 * ranked.mean(), 1e-30))

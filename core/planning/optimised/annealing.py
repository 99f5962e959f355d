"""Simulated annealing of the whole team's routes on a lattice.

A route is a list of neighbouring nodes. It earns the value of the nodes that nothing else visits, and pays for its
turns and its length, which includes the straight ways from its origin and back home. Each route's price of length
follows how far it is over or under its budget. Moves bulge, flatten and flip routes, move their ends, and reconnect
routes that touch, which trades ground between drones.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import gaussian_filter

from ...geo.arrays import Floats
from ...values.feedback import Feedback
from .lattice import Lattice

_TURN_COST = 0.3  # of the marginal node's value: a corner wastes ground, and costs the pilot time
_LEAST_PRICE = 0.02  # so that budget to spare is not flown for nothing
_MOVES_PER_ROUND = 1000
_STIFFNESS = 0.02


@dataclass(eq=False)
class Route:
    """Lengths are in lattice steps. `lead_in` and `lead_out` give, for every node, the cost to start or end there.

    `budget` is what the route aims for. It grows up to `most` while there is more to earn.
    """

    most: float
    lead_in: Sequence[float]
    lead_out: Sequence[float]
    nodes: list[int] = field(default_factory=list)
    budget: float = 0.0
    price: float = 1.0

    def length(self, nodes: Sequence[int]) -> float:
        return self.lead_in[nodes[0]] + len(nodes) - 1 + self.lead_out[nodes[-1]]

    def cost(self, length: float) -> float:
        excess = max(length - self.budget, -self.price / (2 * _STIFFNESS))
        return (self.price + _STIFFNESS * excess) * excess + _LEAST_PRICE * length

    def adapt(self) -> None:
        """Let the price follow the length."""
        excess = self.length(self.nodes) - self.budget
        self.price = max(0.0, self.price + 0.5 * _STIFFNESS * max(-10, min(10, excess)))
        if excess > 0 and self.price > _TURN_COST:
            self.budget = min(self.most, self.budget + 2)


class Annealer:
    """Values are scaled so that the least valuable node worth visiting has about 1."""

    def __init__(self, lattice: Lattice, value: Floats, routes: list[Route], rng: np.random.Generator) -> None:
        ranked = np.sort(value[value > 0])[::-1]
        wanted = min(int(sum(route.most for route in routes)), int(0.9 * len(ranked)))
        self._unit = float(max(ranked[wanted], 0.05 * ranked[: wanted + 1].mean())) if len(ranked) else 1.0
        self._lattice, self._rng, self.routes = lattice, rng, routes
        self._values = value / self._unit
        self._value: list[float] = self._values.tolist()
        self._visits = [0] * len(value)
        self._owner: list[Route | None] = [None] * len(value)
        for route in routes:
            # Where the budget is more than the ground needs, the drones still share the work.
            way = np.add(route.lead_in, route.lead_out)[value > 0] if len(ranked) else np.zeros(1)
            route.budget = min(route.most, float(np.median(way)) + 1.1 * len(ranked) / len(routes))
            self._seed(route)

    def worth(self) -> float:
        """The probability earned, with each route's excess or lack of length valued at the marginal node."""
        earned = self._values[np.array(self._visits) > 0].sum()
        spent = [min(r.price, 1) * (r.length(r.nodes) - r.budget) + _TURN_COST * _turns(r.nodes) for r in self.routes]
        return self._unit * float(earned - sum(spent))

    def anneal(self, moves: int, hottest: float, coldest: float, feedback: Feedback) -> None:
        rounds = max(2, moves // _MOVES_PER_ROUND)
        for done, temperature in enumerate(np.geomspace(hottest, coldest, rounds)):
            feedback.progress(done / rounds)
            # A move is taken if its gain beats a threshold drawn for it, which is Metropolis's rule.
            thresholds = (-temperature * self._rng.exponential(size=_MOVES_PER_ROUND)).tolist()
            chosen = self._rng.integers(len(self.routes), size=_MOVES_PER_ROUND).tolist()
            for index, threshold, kind, where, side in zip(
                chosen, thresholds, *self._rng.random((3, _MOVES_PER_ROUND)).tolist(), strict=True
            ):
                route = self.routes[index]
                if kind < 0.12 or len(route.nodes) < 3:
                    self._move_end(route, where < 0.5, side, threshold)
                else:
                    self._move_edge(route, int(where * (len(route.nodes) - 1)), side, threshold)
            for route in self.routes:
                route.adapt()

    def _seed(self, route: Route) -> None:
        """Start where much is left to earn for the way there, and grow greedily from there."""
        width, left = self._lattice.width, self._values * (np.array(self._visits) == 0)
        spare = route.budget - np.add(route.lead_in, route.lead_out)
        promise = gaussian_filter(left.reshape(width, width), min(route.budget**0.5 / 4, 8)).ravel()
        promise = promise * np.maximum(spare, 0) * self._rng.uniform(0.9, 1.1, len(left))
        self._replace(route, 0, 0, [int(promise.argmax() if promise.any() else spare.argmax())])
        nodes, steps, value, visits = route.nodes, self._lattice.steps, self._value, self._visits
        while route.length(nodes) + 1 <= route.budget and steps[nodes[-1]]:
            # Looking two steps ahead keeps the route out of dead ends.
            outlook = [
                (
                    (value[node] + 0.5 * max(value[node + on] * (not visits[node + on]) for on in steps[node]))
                    * (not visits[node])
                    - 1e-3 * visits[node]
                    + 1e-6 * self._rng.random(),
                    node,
                )
                for node in (nodes[-1] + step for step in steps[nodes[-1]])
            ]
            self._replace(route, len(nodes), len(nodes), [max(outlook)[1]])

    def _move_edge(self, route: Route, at: int, side: float, threshold: float) -> None:
        nodes, steps, width = route.nodes, self._lattice.steps, self._lattice.width
        a, b = nodes[at], nodes[at + 1]
        step = (width if b - a in (1, -1) else 1) * (1 if side < 0.5 else -1)
        if step not in steps[a] or step not in steps[b] or b - a not in steps[a + step]:
            return
        x, y = a + step, b + step
        after_x, before_y = at > 0 and nodes[at - 1] == x, at + 2 < len(nodes) and nodes[at + 2] == y
        if after_x and before_y:
            self._try(route, at, at + 2, [], threshold)
        elif after_x:
            self._try(route, at, at + 1, [y], threshold)
        elif before_y:
            self._try(route, at + 1, at + 2, [x], threshold)
        elif not (self._visits[x] and self._visits[y]):
            self._try(route, at + 1, at + 1, [x, y], threshold)
        elif (other := self._owner[x]) is self._owner[y] and other is not None and x in other.nodes:
            place = other.nodes.index(x)
            forward = place + 1 < len(other.nodes) and other.nodes[place + 1] == y
            if forward or (place and other.nodes[place - 1] == y):
                self._reconnect(route, at, other, place if forward else place - 1, forward, threshold)
        if at + 2 < len(nodes) and nodes[at + 2] == a and nodes[at] == a:
            self._try(route, at + 1, at + 3, [], threshold)

    def _reconnect(self, route: Route, at: int, other: Route, place: int, parallel: bool, threshold: float) -> None:
        """Two edges lie side by side: swap them for the two that join their ends."""
        mine, theirs = route.nodes, other.nodes
        if other is route and not parallel:
            return
        a, b, x, y = _ends(mine, at), _ends(mine, at + 1, 1), _ends(theirs, place), _ends(theirs, place + 1, 1)
        saved = _turns(a + b) + _turns(x + y)
        saved -= _turns(a + x[::-1]) + _turns(b[::-1] + y) if parallel else _turns(a + y) + _turns(x + b)
        threshold -= _TURN_COST * saved
        if other is route:
            low, high = sorted((at, place))
            if threshold < 0:
                mine[low + 1 : high + 1] = mine[high:low:-1]
        elif parallel:
            first, second = mine[: at + 1] + theirs[place::-1], mine[:at:-1] + theirs[place + 1 :]
            self._try_whole([(route, first), (other, second)], threshold)
        else:
            first, second = mine[: at + 1] + theirs[place + 1 :], theirs[: place + 1] + mine[at + 1 :]
            self._try_whole([(route, first), (other, second)], threshold)

    def _move_end(self, route: Route, at_start: bool, side: float, threshold: float) -> None:
        nodes = route.nodes
        end, count = nodes[0] if at_start else nodes[-1], len(nodes)
        options = self._lattice.steps[end]
        if not options:
            return
        node = end + options[int(side * len(options))]
        if count > 1 and node == nodes[1 if at_start else -2]:
            self._try(route, 0 if at_start else count - 1, 1 if at_start else count, [], threshold)
        elif self._visits[node] and self._owner[node] is route and node in nodes and side * 64 % 1 < 0.8:
            place = nodes.index(node)
            new = nodes[:place][::-1] + nodes[place:] if at_start else nodes[: place + 1] + nodes[:place:-1]
            joint = slice(max(place - 2, 0), place + 2) if at_start else slice(max(place - 1, 0), place + 3)
            self._try_whole([(route, new)], threshold - _TURN_COST * (_turns(nodes[joint]) - _turns(new[joint])))
        else:
            self._try(route, 0 if at_start else count, 0 if at_start else count, [node], threshold)

    def _try(self, route: Route, start: int, stop: int, new: list[int], threshold: float) -> None:
        """Put `new` in place of `nodes[start:stop]`, if that gains enough."""
        nodes, value, visits, gain = route.nodes, self._value, self._visits, 0.0
        for node in new:
            if not visits[node]:
                gain += value[node]
        for node in nodes[start:stop]:
            if visits[node] == 1:
                gain -= value[node]
        if start == 0 or stop == len(nodes):
            gain += route.cost(route.length(nodes)) - route.cost(route.length(nodes[:start] + new + nodes[stop:]))
        elif growth := len(new) - stop + start:
            excess = route.length(nodes) - route.budget
            gain -= growth * (max(route.price + _STIFFNESS * (2 * excess + growth), 0) + _LEAST_PRICE)
        if gain + 4 * _TURN_COST > threshold:
            before, after = nodes[max(start - 2, 0) : start], nodes[stop : stop + 2]
            if (
                gain + _TURN_COST * (_turns(before + nodes[start:stop] + after) - _turns(before + new + after))
                > threshold
            ):
                self._replace(route, start, stop, new)

    def _try_whole(self, changes: list[tuple[Route, list[int]]], threshold: float) -> None:
        """Give routes the same nodes in another order, if that gains enough."""
        if (
            sum(route.cost(route.length(route.nodes)) - route.cost(route.length(new)) for route, new in changes)
            > threshold
        ):
            for route, new in changes:
                route.nodes[:] = new
                for node in new if len(changes) > 1 else ():
                    self._owner[node] = route

    def _replace(self, route: Route, start: int, stop: int, new: list[int]) -> None:
        for node in route.nodes[start:stop]:
            self._visits[node] -= 1
        for node in new:
            self._visits[node] += 1
            self._owner[node] = route
        route.nodes[start:stop] = new


def _ends(nodes: list[int], at: int, ahead: int = 0) -> list[int]:
    """The node at `at` with the one before it or, if `ahead` is 1, the one after it."""
    return nodes[max(at - 1 + ahead, 0) : at + 1 + ahead]


def _turns(nodes: list[int]) -> int:
    return len([1 for a, b, c in zip(nodes, nodes[1:], nodes[2:], strict=False) if a + c != b + b])

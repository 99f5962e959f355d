"""Anneal the whole team's routes on a square lattice at swath spacing, on which tracks abut without overlap.

A route is a list of neighbouring nodes. It earns the value of the nodes that nothing else visits, and pays for its
turns and its length, which includes the straight ways from its origin and back home. Each route's price of length
follows how far it is over or under its budget. Moves bulge, flatten and flip routes, move their ends, and reconnect
routes that touch, which trades ground between drones.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import gaussian_filter

from ...geo.arrays import Bools, Floats
from ...values.feedback import Feedback
from ..problem import PlanningProblem

_MOST_NODES_ACROSS = 600
_FAR = 1e9

_TURN_COST = 0.3  # of the marginal node's value: a corner wastes ground, and costs the pilot time
_LEAST_PRICE = 0.02  # so that budget to spare is not flown for nothing
_MOVES_PER_ROUND = 1000
_STIFFNESS = 0.02  # how much the price of a step rises with each step over the budget
_END_MOVE_SHARE = 0.12
_MOST_TURNS_SAVED = 4  # by one move


@dataclass(frozen=True, eq=False)
class Lattice:
    """A lattice's nodes go by their flat index. `value` is what a pass detects in the square around a node.

    `steps[node]` lists the changes of index that lead to a neighbour without leaving the area.
    """

    width: int
    spacing_m: float
    xy: Floats
    value: Floats
    usable: Bools
    steps: list[tuple[int, ...]]

    def distances(self, problem: PlanningProblem, origin: Floats) -> Floats:
        """Return the length of the way from `origin` to every node, in lattice steps."""
        distances_m = problem.airspace.distances(origin, self.xy[self.usable])
        steps = np.full(len(self.xy), _FAR)
        steps[self.usable] = np.minimum(distances_m / self.spacing_m, _FAR)
        return steps


def lay_lattice(problem: PlanningProblem, angle: float, shift: Floats) -> Lattice:
    """Return the lattice over the ground in reach, turned by `angle` radians and shifted by a share of its spacing."""
    spacing_m = problem.spacing_m
    centre, half_width_m = _window(problem)
    width = 2 * math.ceil(half_width_m / spacing_m) + 5
    axes = spacing_m * np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    row, column = np.divmod(np.arange(width**2), width)
    xy = centre + (np.column_stack([column, row]) - width // 2 + shift) @ axes

    # The border stays unused, so that every usable node has four neighbours.
    usable = (np.minimum(row, column) > 0) & (np.maximum(row, column) < width - 1)
    usable &= np.hypot(*(xy - problem.scenario.ipp_xy).T) <= problem.scenario.radius_m + spacing_m / 2
    usable[usable] = problem.airspace.searches(xy[usable])
    value = _node_values(problem, xy, usable, axes)
    return Lattice(width, spacing_m, xy, value, usable, _allowed_steps(problem, xy, usable, width))


def _node_values(problem: PlanningProblem, xy: Floats, usable: Bools, axes: Floats) -> Floats:
    """Return what a pass detects in the square around each node, from 3 by 3 samples."""
    spacing_m = problem.spacing_m
    value = np.zeros(len(xy))
    thirds = np.mgrid[-1:2, -1:2].reshape(2, -1).T / 3
    for offset in thirds @ axes:
        value[usable] += problem.expected_gain.at(xy[usable] + offset) * spacing_m**2 / 9
    return value


def _allowed_steps(problem: PlanningProblem, xy: Floats, usable: Bools, width: int) -> list[tuple[int, ...]]:
    """Return for each node the changes of index that lead to a usable neighbour without leaving the area."""
    steps = (1, width, -1, -width)
    # Bit n of a node's mask is set if it allows steps[n]. A step's opposite is two bits on.
    masks = np.zeros(len(xy), int)
    for bit, step in enumerate(steps[:2]):
        starts = np.flatnonzero(usable & np.roll(usable, -step))
        starts = starts[problem.airspace.inside.allows(xy[starts], xy[starts + step])]
        masks[starts] |= 1 << bit
        masks[starts + step] |= 1 << (bit + 2)
    steps_by_mask = [tuple(step for bit, step in enumerate(steps) if mask & (1 << bit)) for mask in range(16)]
    return [steps_by_mask[mask] for mask in masks.tolist()]


def _window(problem: PlanningProblem) -> tuple[Floats, float]:
    """Return the centre and half the width of the ground to plan on: all in reach, or its best part if that is vast."""
    scenario = problem.scenario
    cells = np.flatnonzero(scenario.probability)
    xy = scenario.grid.centres(cells)
    launches = np.unique(problem.airspace.launches, axis=0)
    from_launch_m = np.min([np.hypot(*(xy - launch).T) for launch in launches], axis=0)
    in_reach = from_launch_m <= max(problem.budget_m, from_launch_m.min())
    cells = cells[in_reach]
    xy = xy[in_reach]

    centre = (xy.min(axis=0) + xy.max(axis=0)) / 2
    half_width_m = float(np.hypot(*(xy - centre).T).max()) + scenario.grid.cell_m
    most_m = _MOST_NODES_ACROSS / 2 * problem.spacing_m
    if half_width_m <= most_m:
        return centre, half_width_m
    return xy[scenario.probability.take(cells).argmax()], most_m


@dataclass(eq=False)
class LatticeRoute:
    """A route on the lattice is a list of `nodes`, whose length is counted in steps.

    `lead_in` and `lead_out` give, for every node, the cost to start or end there. `budget` is what the route aims for.
    It grows up to `most` while there is more to earn.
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
        """Return what a route of `length` pays: a parabola about the budget, flat where shortening would cost more."""
        excess = max(length - self.budget, -self.price / (2 * _STIFFNESS))
        return (self.price + _STIFFNESS * excess) * excess + _LEAST_PRICE * length

    def adapt(self) -> None:
        """Let the price follow the length."""
        excess = self.length(self.nodes) - self.budget
        self.price = max(0.0, self.price + 0.5 * _STIFFNESS * max(-10, min(10, excess)))
        if excess > 0 and self.price > _TURN_COST:
            self.budget = min(self.most, self.budget + 2)


class Annealer:
    """An annealer improves routes on a lattice by small random moves.

    Values are scaled so that the marginal node, the least valuable that is worth visiting, has about 1. The moves run a
    million times a plan, so they work on plain lists and call few functions.
    """

    def __init__(self, lattice: Lattice, value: Floats, routes: list[LatticeRoute], rng: np.random.Generator) -> None:
        self.routes = routes
        self._lattice = lattice
        self._rng = rng
        self._marginal_value = _marginal_value(value, routes)
        self._value_array = value / self._marginal_value
        self._value: list[float] = self._value_array.tolist()
        self._visits = [0] * len(value)
        self._last_visitor: list[LatticeRoute | None] = [None] * len(value)
        for route in routes:
            route.budget = min(route.most, _fair_length(route, value, len(routes)))
            self._replace(route, 0, 0, [self._first_node(route)])
            self._grow_greedily(route)

    def merit(self) -> float:
        """Return the probability earned, with each route's excess or lack of length valued at the marginal node."""
        earned = self._value_array[np.array(self._visits) > 0].sum()
        spent = []
        for route in self.routes:
            excess = route.length(route.nodes) - route.budget
            spent.append(min(route.price, 1) * excess + _TURN_COST * _turns(route.nodes))
        return self._marginal_value * float(earned - sum(spent))

    def anneal(self, moves: int, hottest: float, coldest: float, feedback: Feedback) -> None:
        """Try about `moves` moves, in rounds of falling temperature. The prices follow after each round."""
        rounds = max(2, moves // _MOVES_PER_ROUND)
        for done, temperature in enumerate(np.geomspace(hottest, coldest, rounds)):
            feedback.progress(done / rounds)
            self._round(temperature)
            for route in self.routes:
                route.adapt()

    def _round(self, temperature: float) -> None:
        # A move is taken if its gain beats a threshold drawn for it, which is Metropolis's rule.
        thresholds = (-temperature * self._rng.exponential(size=_MOVES_PER_ROUND)).tolist()
        chosen = self._rng.integers(len(self.routes), size=_MOVES_PER_ROUND).tolist()
        # Three draws from 0 to 1 choose the kind of move, its place along the route, and its side.
        draws = self._rng.random((3, _MOVES_PER_ROUND)).tolist()
        for index, threshold, kind, where, side in zip(chosen, thresholds, *draws, strict=True):
            route = self.routes[index]
            if kind < _END_MOVE_SHARE or len(route.nodes) < 3:
                self._move_end(route, where < 0.5, side, threshold)
            else:
                self._move_edge(route, int(where * (len(route.nodes) - 1)), side, threshold)

    def _first_node(self, route: LatticeRoute) -> int:
        """Return a node around which much is left to earn, allowing for the way there and back."""
        width = self._lattice.width
        unearned = np.where(np.array(self._visits) == 0, self._value_array, 0)
        blur_steps = min(route.budget**0.5 / 4, 8)
        unearned_nearby = gaussian_filter(unearned.reshape(width, width), blur_steps).ravel()
        spare_steps = route.budget - np.add(route.lead_in, route.lead_out)
        promise = unearned_nearby * np.maximum(spare_steps, 0) * self._rng.uniform(0.9, 1.1, len(unearned))
        return int(promise.argmax() if promise.any() else spare_steps.argmax())

    def _grow_greedily(self, route: LatticeRoute) -> None:
        """Add the neighbour with the best outlook to the route's end, until the budget is used."""
        nodes = route.nodes
        steps = self._lattice.steps
        while route.length(nodes) + 1 <= route.budget and steps[nodes[-1]]:
            neighbours = [nodes[-1] + step for step in steps[nodes[-1]]]
            _, best = max([(self._outlook(node), node) for node in neighbours])
            self._replace(route, len(nodes), len(nodes), [best])

    def _outlook(self, node: int) -> float:
        """Return what a step to `node` promises. Looking a second step ahead keeps the route out of dead ends."""
        visits = self._visits
        tie_break = 1e-6 * self._rng.random()
        if visits[node]:
            return -1e-3 * visits[node] + tie_break
        onward = [0.0 if visits[node + step] else self._value[node + step] for step in self._lattice.steps[node]]
        return self._value[node] + 0.5 * max(onward) + tie_break

    def _move_edge(self, route: LatticeRoute, at: int, side: float, threshold: float) -> None:
        """Try to push the edge from a = `nodes[at]` to b one step sideways, onto x and y.

        The move depends on which of x and y the routes visit already:

            x - y
            |   |
            a - b
        """
        nodes = route.nodes
        steps = self._lattice.steps
        a = nodes[at]
        b = nodes[at + 1]
        sideways = self._lattice.width if b - a in (1, -1) else 1
        if side >= 0.5:
            sideways = -sideways
        if sideways not in steps[a] or sideways not in steps[b] or b - a not in steps[a + sideways]:
            return
        x = a + sideways
        y = b + sideways
        comes_from_x = at > 0 and nodes[at - 1] == x
        goes_to_y = at + 2 < len(nodes) and nodes[at + 2] == y
        if comes_from_x and goes_to_y:  # flatten x a b y to x y
            self._try(route, at, at + 2, [], threshold)
        elif comes_from_x:  # flip the corner x a b to x y b
            self._try(route, at, at + 1, [y], threshold)
        elif goes_to_y:  # flip the corner a b y to a x y
            self._try(route, at + 1, at + 2, [x], threshold)
        elif not (self._visits[x] and self._visits[y]):  # bulge a b to a x y b
            self._try(route, at + 1, at + 1, [x, y], threshold)
        elif self._last_visitor[x] is self._last_visitor[y]:
            self._reconnect_with(route, at, x, y, threshold)
        if at + 2 < len(nodes) and nodes[at + 2] == a and nodes[at] == a:  # drop a step out and back
            self._try(route, at + 1, at + 3, [], threshold)

    def _reconnect_with(self, route: LatticeRoute, at: int, x: int, y: int, threshold: float) -> None:
        """If a route flies from x to y or back, try to reconnect it with the edge at `route.nodes[at]`."""
        other = self._last_visitor[x]
        if other is None or x not in other.nodes:
            return
        x_at = other.nodes.index(x)
        if x_at + 1 < len(other.nodes) and other.nodes[x_at + 1] == y:
            self._reconnect(route, at, other, x_at, same_way=True, threshold=threshold)
        elif x_at > 0 and other.nodes[x_at - 1] == y:
            self._reconnect(route, at, other, x_at - 1, same_way=False, threshold=threshold)

    def _reconnect(
        self, route: LatticeRoute, at: int, other: LatticeRoute, other_at: int, same_way: bool, threshold: float
    ) -> None:
        """Two edges lie side by side, flown the `same_way` or not: try the two that join their ends instead."""
        if other is route and not same_way:
            return  # that would split a loop off the route
        mine = route.nodes
        theirs = other.nodes
        threshold -= _TURN_COST * _turns_saved(mine, at, theirs, other_at, same_way)
        if other is route:
            low, high = sorted((at, other_at))
            if threshold < 0:
                mine[low + 1 : high + 1] = mine[high:low:-1]
            return
        if same_way:  # head joins head, and tail joins tail
            new_mine = mine[: at + 1] + theirs[other_at::-1]
            new_theirs = mine[:at:-1] + theirs[other_at + 1 :]
        else:  # the routes swap tails
            new_mine = mine[: at + 1] + theirs[other_at + 1 :]
            new_theirs = theirs[: other_at + 1] + mine[at + 1 :]
        self._try_reordering([(route, new_mine), (other, new_theirs)], threshold)

    def _move_end(self, route: LatticeRoute, at_start: bool, side: float, threshold: float) -> None:
        """Try a step from an end of the route: back along it, onto another part of it, or onwards."""
        nodes = route.nodes
        count = len(nodes)
        end = nodes[0] if at_start else nodes[-1]
        options = self._lattice.steps[end]
        if not options:
            return
        node = end + options[int(side * len(options))]
        if count > 1 and node == nodes[1 if at_start else -2]:
            end_at = 0 if at_start else count - 1
            self._try(route, end_at, end_at + 1, [], threshold)
        # The lower digits of `side` serve as a further draw.
        elif self._visits[node] and self._last_visitor[node] is route and node in nodes and side * 64 % 1 < 0.8:
            self._reverse_end(route, at_start, nodes.index(node), threshold)
        else:
            beyond = 0 if at_start else count
            self._try(route, beyond, beyond, [node], threshold)

    def _reverse_end(self, route: LatticeRoute, at_start: bool, at: int, threshold: float) -> None:
        """An end of the route lies next to `nodes[at]`: try to join them, and fly the part between in reverse."""
        nodes = route.nodes
        if at_start:
            new = nodes[:at][::-1] + nodes[at:]
            joint = slice(max(at - 2, 0), at + 2)
        else:
            new = nodes[: at + 1] + nodes[:at:-1]
            joint = slice(max(at - 1, 0), at + 3)
        turns_saved = _turns(nodes[joint]) - _turns(new[joint])
        self._try_reordering([(route, new)], threshold - _TURN_COST * turns_saved)

    def _try(self, route: LatticeRoute, start: int, stop: int, new: list[int], threshold: float) -> None:
        """Put `new` in place of `nodes[start:stop]`, if that gains more than `threshold`."""
        nodes = route.nodes
        visits = self._visits
        old = nodes[start:stop]
        gain = 0.0
        for node in new:
            if not visits[node]:
                gain += self._value[node]
        for node in old:
            if visits[node] == 1:
                gain -= self._value[node]

        if start == 0 or stop == len(nodes):  # an end moves, and with it the way out or home
            gain += route.cost(route.length(nodes)) - route.cost(route.length(nodes[:start] + new + nodes[stop:]))
        elif growth := len(new) - stop + start:  # the change of `route.cost`, in closed form
            excess = route.length(nodes) - route.budget
            gain -= growth * (max(route.price + _STIFFNESS * (2 * excess + growth), 0) + _LEAST_PRICE)

        # Counting turns is slow, so it waits until they could decide.
        if gain + _MOST_TURNS_SAVED * _TURN_COST > threshold:
            before = nodes[max(start - 2, 0) : start]
            after = nodes[stop : stop + 2]
            gain += _TURN_COST * (_turns(before + old + after) - _turns(before + new + after))
            if gain > threshold:
                self._replace(route, start, stop, new)

    def _try_reordering(self, changes: list[tuple[LatticeRoute, list[int]]], threshold: float) -> None:
        """Give routes the same nodes in another order, if that gains more than `threshold`."""
        gain = sum(route.cost(route.length(route.nodes)) - route.cost(route.length(new)) for route, new in changes)
        if gain > threshold:
            for route, new in changes:
                route.nodes[:] = new
                if len(changes) > 1:
                    for node in new:
                        self._last_visitor[node] = route

    def _replace(self, route: LatticeRoute, start: int, stop: int, new: list[int]) -> None:
        """Put `new` in place of `nodes[start:stop]`, and keep count of the visits."""
        for node in route.nodes[start:stop]:
            self._visits[node] -= 1
        for node in new:
            self._visits[node] += 1
            self._last_visitor[node] = route
        route.nodes[start:stop] = new


def _marginal_value(value: Floats, routes: list[LatticeRoute]) -> float:
    """Return the value of the last node visited, if the routes could visit the nodes from the best down."""
    ranked = np.sort(value[value > 0])[::-1]
    if not len(ranked):
        return 1.0
    all_steps = int(sum(route.most for route in routes))
    last = min(all_steps, int(0.9 * len(ranked)))
    return float(max(ranked[last], 0.05 * ranked[: last + 1].mean()))


def _fair_length(route: LatticeRoute, value: Floats, route_count: int) -> float:
    """Return the steps that a route needs for its share of all valuable nodes, so that spare budget is shared."""
    is_valuable = value > 0
    if not is_valuable.any():
        return 0.0
    out_and_home = np.add(route.lead_in, route.lead_out)[is_valuable]
    return float(np.median(out_and_home)) + 1.1 * int(is_valuable.sum()) / route_count


def _turns_saved(mine: list[int], at: int, theirs: list[int], other_at: int, same_way: bool) -> int:
    """Return how many fewer turns two routes have when they are cut after `at` and `other_at`, and reconnected."""
    my_head = mine[max(at - 1, 0) : at + 1]
    my_tail = mine[at + 1 : at + 3]
    their_head = theirs[max(other_at - 1, 0) : other_at + 1]
    their_tail = theirs[other_at + 1 : other_at + 3]
    before = _turns(my_head + my_tail) + _turns(their_head + their_tail)
    if same_way:
        return before - _turns(my_head + their_head[::-1]) - _turns(my_tail[::-1] + their_tail)
    return before - _turns(my_head + their_tail) - _turns(their_head + my_tail)


def _turns(nodes: list[int]) -> int:
    """Return how many of the nodes are left in another direction than they are reached."""
    return len([1 for a, b, c in zip(nodes, nodes[1:], nodes[2:], strict=False) if b - a != c - b])

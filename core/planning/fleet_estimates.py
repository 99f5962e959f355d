"""Estimate what the planner optimised finds with each number of drones and sorties, and how long that takes.

Planning every team would take minutes. So:

1. Each number of drones gets the areas that the planner would give it.
2. In each area, the batteries are spent on the best passes, as for a launch site. That gives a curve over the sorties.
3. A few teams are drafted by the planner itself, and what they score corrects the curves. Polishing an
   aircraft's draft is slow, so only the smallest are polished, and what that gains counts for all.
4. The sorties of those drafts are dealt out to each team, and take their turns at the launch points.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..flight.resource import Flight, Resource
from ..flight.schedule import staggered
from ..flight.zones import NoFlyZones
from ..geo.arrays import Bools, Floats
from ..landscape.fan import Fan
from ..sensing.sweeps import sensor_of
from ..values.errors import InputError
from ..values.feedback import Feedback
from .launch_estimates import LaunchEstimator, kind_of
from .optimised.candidates import score_of
from .optimised.polishing import tidied, versions_of
from .optimised.search import optimise, unpolished_sorties
from .own_areas import split_by_resource
from .patterns import concentric, lawnmower, pizza, spiral
from .problem import PlanningProblem, Routes

_EVEN_EFFORT = 0.2
_EVEN_SHARE = 0.98  # with this share of the sorties, a real plan finds as much as a draft; it is fitted to such plans
_EFFORT_PER_SORTIE = 0.07  # an aircraft's draft gets at most this, and never more than its real plan would
_PATTERNS = (spiral, concentric, pizza, lawnmower)  # for the paper's drone, one wins where it can cover the whole map
_LIKE_TEAMS = 0.8  # a draft's sorties are dealt to teams whose logarithms are about this near
_MOST_POLISHED_SORTIES = 2
_LEAST_SLOPE = 0.2  # below this, more flying is no measure of what polishing gains
_ALL_FLOWN = 0.98
_MOST_PASSES = 8
_DEALS = 7
_LATE_QUANTILE = 0.9


@dataclass(frozen=True, kw_only=True)
class TeamEstimate:
    """An estimate has a team's POS, its usual time to the last landing, and the time if its turns fall badly."""

    drones: int
    sorties: int
    probability: float
    duration_s: float
    late_duration_s: float


@dataclass(frozen=True, eq=False)
class SharedGround:
    """The ground of a team's `problem` is shared out into `parts`, each of which is planned by itself.

    The shares are fair for the problem's sorties. One sortie each stays nearer home, and has `single_parts`.
    """

    problem: PlanningProblem
    parts: list[PlanningProblem]
    single_parts: list[PlanningProblem]

    @classmethod
    def of(cls, problem: PlanningProblem) -> SharedGround:
        """Return the parts that the planner optimised makes. A drone without ground of its own has none."""
        if problem.can_share_ground:
            return cls(problem, [problem], [problem])
        parts = list(filter(None, split_by_resource(problem.in_reach())))
        if len(problem.team) == 1 or problem.lead.sorties == 1:
            return cls(problem, parts, parts)
        single = replace(problem, team=tuple(replace(drone, sorties=1) for drone in problem.team))
        return cls(problem, parts, list(filter(None, split_by_resource(single.in_reach()))))

    @property
    def in_view(self) -> shapely.Geometry:
        """Return the ground that the drones may search and can get to, with half a swath around it."""
        views = []
        for part in self.parts:
            in_range = shapely.multipoints(part.airspace.launches).buffer(part.reach_m)
            views.append(part.area.intersection(in_range).buffer(part.radius_m, quad_segs=2))
        return shapely.union_all(views)


@dataclass(frozen=True, kw_only=True, eq=False)
class _Draft:
    """A draft is a team's quick plan. It scores `ratio` times the estimate, and has these `flights`.

    One that was then polished also has a `polished_ratio`.
    """

    drones: int
    sorties: int
    ratio: float
    polished_ratio: float | None
    flights: list[Flight]

    @property
    def useful_batteries(self) -> float:
        """Return the batteries after which there is nothing left to fly, or infinity if the draft did not get there."""
        flown: defaultdict[str, float] = defaultdict(float)
        for flight in self.flights:
            drone = flight.resource
            flown[drone.name] += flight.length_m / drone.budget_m if drone.clock.is_even else 1
        busiest = max(flown.values(), default=0)
        return busiest * self.drones if busiest < _ALL_FLOWN * self.sorties else math.inf


class _Curves(LaunchEstimator):
    """This estimator tells what any number of sorties finds on the planner's own areas."""

    def __init__(self, grounds: Sequence[SharedGround]) -> None:
        first = grounds[0].problem
        self._kind = kind_of(first.lead)
        sites = np.concatenate([ground.problem.airspace.launches for ground in grounds])
        super().__init__(first.scored_on, [self._kind], sites, NoFlyZones(), None)
        self._curves = [
            [list(map(self._curve_in, parts)) for parts in (ground.parts, ground.single_parts)] for ground in grounds
        ]

    def found(self, drones: int, sorties: float) -> float:
        """Return the POS of some drones that each fly so many sorties, or a share of one, on the better shares."""
        return max(sum(float(np.interp(sorties, *curve)) for curve in curves) for curves in self._curves[drones - 1])

    def slope(self, drones: int, sorties: int) -> float:
        """Return by what share the POS grows with a share of more flying: 1 on even ground, and 0 if all is seen."""
        found = self.found(drones, sorties)
        return 10 * (self.found(drones, 1.1 * sorties) / found - 1) if found else 0.0

    def _curve_in(self, part: PlanningProblem) -> tuple[Floats, Floats]:
        """Return growing numbers of sorties per drone, and what they find in a part from its nearest launch point."""
        sensor = sensor_of(self._kind)
        seen = part.area.buffer(part.radius_m / 2, quad_segs=1)
        shapely.prepare(seen)
        is_seen = shapely.intersects_xy(seen, *self._xy.T)
        time_left = np.zeros(len(self._xy))
        for x, y in np.unique(part.airspace.launches, axis=0):
            access = self._kept_access(self._kind, (x, y))
            time_left[access.spots] = np.maximum(time_left[access.spots], access.time_left)
        spots = np.flatnonzero(is_seen & (time_left > 0))

        passes = 1 if sensor.pod == 1 else _MOST_PASSES
        gains = self._gains[self._kind][spots] * (1 - sensor.pod) ** np.arange(passes)[:, np.newaxis]
        order = np.argsort(-gains * time_left[spots], axis=None)
        costs_m2 = np.tile(self._areas_m2[spots] / time_left[spots], passes)[order]
        found = (gains * self._areas_m2[spots]).ravel()[order]
        sortie_m2 = len(part.team) * self._tracks_m[self._kind] * sensor.swath_m
        return np.append(0, costs_m2.cumsum() / sortie_m2), np.append(0, found.cumsum())

    def _open_samples(self, kind: Resource, fan: Fan) -> Bools:
        """Return that all of a fan is open, since the planner's areas tell exactly what is not."""
        return np.ones(fan.xy.shape[:2], bool)


def estimate_teams(
    grounds: Sequence[SharedGround], sorties: int, light_s: float, feedback: Feedback
) -> list[TeamEstimate]:
    """Return an estimate for each team of up to so many sorties. `grounds` are those of 1, 2 and more drones.

    What would be flown later than `light_s` after the start does not count.
    """
    curves = _Curves(grounds)
    flown = min(sorties, grounds[0].problem.lead.sorties)
    teams = _teams_to_draft(len(grounds), flown)
    done = np.cumsum([0, *map(math.prod, teams)]) / sum(map(math.prod, teams))
    drafts = [
        _draft(grounds[drones - 1], count, curves, feedback.part(0.9 * done[index], 0.9 * done[index + 1]))
        for index, (drones, count) in enumerate(teams)
    ]
    if not (drafts := [draft for draft in drafts if draft.flights]):
        raise InputError(
            "No drone can fly to anything that is worth searching. Launch nearer, or raise the limits.", "launch"
        )

    drafts = _as_if_polished(drafts, curves)
    schedule = _even_schedule if grounds[0].problem.clock.is_even else _schedules
    estimates: list[TeamEstimate] = []
    for drones, ground in enumerate(grounds, start=1):
        feedback.progress(0.9 + 0.1 * drones / len(grounds))
        probability = duration_s = late_s = 0.0
        for count in range(1, sorties + 1):
            ends_s, lit_shares = schedule(ground, drafts, min(count, flown), light_s)
            lit_sorties = min(count, flown) * float(lit_shares.mean())
            found = curves.found(drones, lit_sorties) * _correction(drafts, drones, lit_sorties)
            probability = max(probability, min(found, ground.problem.scored_on.total))
            duration_s = max(duration_s, float(np.median(ends_s)))
            late_s = max(late_s, float(np.quantile(ends_s, _LATE_QUANTILE)))
            estimates.append(
                TeamEstimate(
                    drones=drones, sorties=count, probability=probability, duration_s=duration_s, late_duration_s=late_s
                )
            )
    return estimates


def _teams_to_draft(drones: int, sorties: int) -> list[tuple[int, int]]:
    """Return the drones and sorties of a few teams, whose batteries span those of all."""
    middle = (math.ceil(drones / 2), math.ceil(sorties / 2))
    return sorted({(1, 1), (min(drones, 2), 1), (drones, 1), middle, (drones, sorties)})


def _draft(ground: SharedGround, sorties: int, curves: _Curves, feedback: Feedback) -> _Draft:
    """Draft a team's plan, and set its score against the estimate."""
    is_even = ground.problem.clock.is_even
    flights: list[Flight] = []
    polished: list[Flight] = []
    drones = len(ground.problem.team)
    parts = ground.parts if sorties > 1 else ground.single_parts
    for index, part in enumerate(parts):
        effort = _EVEN_EFFORT if is_even else min(_EFFORT_PER_SORTIE * sorties, part.settings.effort)
        quick = replace(
            part,
            team=tuple(replace(drone, sorties=sorties) for drone in part.team),
            settings=replace(part.settings, effort=effort),
            feedback=feedback.part(index / len(parts), (index + 1) / len(parts)),
        )
        if is_even:
            flights += _flights_of(quick, optimise(quick, _PATTERNS))
            continue
        drafted = unpolished_sorties(quick)
        flights += _flights_of(quick, [[tidied(quick, sortie).xy for sortie in drafted]])
        if drones * sorties <= _MOST_POLISHED_SORTIES:
            versions = versions_of(replace(quick, settings=part.settings), drafted, quick.feedback.part(1, 1))
            polished += _flights_of(quick, versions.polished[0])

    def ratio_of(flown: list[Flight], share: float) -> float:
        expected = curves.found(drones, share * sorties)
        return score_of(ground.problem, flown) / expected if flown and expected else 1.0

    overruns = [max(flight.spent_s / flight.resource.budget_s, 1) for flight in flights]
    return _Draft(
        drones=drones,
        sorties=sorties,
        ratio=ratio_of(flights, _EVEN_SHARE if is_even else float(np.mean(overruns or 1))),
        polished_ratio=ratio_of(polished, 1) if polished else None,
        flights=list(map(_within_battery, flights)),
    )


def _flights_of(problem: PlanningProblem, routes: Routes) -> list[Flight]:
    """Return the flights along those routes that go anywhere."""
    return [flight for flight in problem.plan_of(routes).flights if flight.length_m]


def _within_battery(flight: Flight) -> Flight:
    """Return a drafted flight that takes no longer than its battery lasts, as it will once it is polished."""
    share = min(flight.resource.budget_s / flight.spent_s, 1)
    return replace(
        flight,
        time_s=flight.start_s + share * (flight.time_s - flight.start_s),
        take_off_s=share * flight.take_off_s,
        homeward_s=share * flight.homeward_s,
    )


def _correction(drafts: Sequence[_Draft], drones: int, sorties: float) -> float:
    """Return the ratio of a team's own draft, or else the drafts' mean by inverse distance. Large ones vary less."""
    batteries = np.array([draft.drones * draft.sorties for draft in drafts])
    weights = np.sqrt(batteries) / _distances(drafts, drones, max(sorties, 1)).clip(1e-6) ** 2
    return float(np.average([draft.ratio for draft in drafts], weights=weights))


def _as_if_polished(drafts: Sequence[_Draft], curves: _Curves) -> list[_Draft]:
    """Return the drafts with the ratios that polishing gave, or would give.

    It is taken to be worth the same share of more flying to each team, which adds less the more is searched already.
    """
    polished = [each for each in drafts if each.polished_ratio and each.ratio]
    gain = sum(math.log((each.polished_ratio or each.ratio) / each.ratio) for each in polished)
    slope = sum(curves.slope(each.drones, each.sorties) for each in polished)
    worth = gain / max(slope, _LEAST_SLOPE)
    return [
        replace(
            each, ratio=each.polished_ratio or each.ratio * math.exp(worth * curves.slope(each.drones, each.sorties))
        )
        for each in drafts
    ]


def _distances(drafts: Sequence[_Draft], drones: int, sorties: float) -> Floats:
    """Return how unlike a team each draft is, by the logarithms of their drones and their sorties."""
    return np.array([math.hypot(math.log(each.drones / drones), math.log(each.sorties / sorties)) for each in drafts])


def _even_schedule(
    ground: SharedGround, drafts: Sequence[_Draft], sorties: int, light_s: float
) -> tuple[Floats, Floats]:
    """Return what `_schedules` does for drones that never wait. They fly until the batteries or the ground run out."""
    drone = ground.problem.lead
    flown = min(sorties, min(draft.useful_batteries for draft in drafts) / len(ground.problem.team))
    numbers = np.arange(math.ceil(flown - 1e-6))
    starts_s = numbers * (drone.budget_s + drone.turnaround_s)
    ends_s = starts_s + (flown - numbers).clip(max=1) * drone.budget_s
    lit_share = (ends_s.clip(max=light_s) - starts_s).clip(0).sum() / (ends_s - starts_s).sum()
    return np.array([min(ends_s[-1], light_s)]), np.array([lit_share])


def _schedules(ground: SharedGround, drafts: Sequence[_Draft], sorties: int, light_s: float) -> tuple[Floats, Floats]:
    """Return when the last drone lands, and the share of the flying that has light, for several deals of sorties.

    How long aircraft wait for each other depends on when their routes happen to pass the launch point. So each deal
    draws the team's sorties at random from the drafts of like teams.
    """
    flying = [(drone, *xy) for part in ground.parts for drone, xy in zip(part.team, part.prefixes, strict=True)]
    drones = len(ground.problem.team)
    counts = np.array([len(draft.flights) for draft in drafts])
    odds = np.repeat(np.exp(-((_distances(drafts, drones, sorties) / _LIKE_TEAMS) ** 2)) / np.sqrt(counts), counts)
    pool = [flight for draft in drafts for flight in draft.flights]
    needed = math.ceil(min(sorties, min(draft.useful_batteries for draft in drafts) / drones))

    rng = np.random.default_rng(0)
    ends_s, lit_shares = np.zeros(_DEALS), np.zeros(_DEALS)
    for deal in range(_DEALS):
        flights: list[Flight] = []
        for drone, launch in flying:
            start_s = 0.0
            for index in rng.choice(len(pool), needed, p=odds / odds.sum()):
                drawn = pool[index].starting_at(start_s)
                flights.append(replace(drawn, resource=drone, xy=drawn.xy - drawn.xy[0] + launch))
                start_s = drawn.end_s + drone.turnaround_s
        times_s = np.array([(flight.start_s, flight.end_s) for flight in staggered(flights)])
        ends_s[deal] = min(times_s.max(), light_s)
        lit_shares[deal] = np.diff(times_s.clip(max=light_s)).sum() / np.diff(times_s).sum()
    return ends_s, lit_shares

"""Choose each drone's height. A higher one sees a wider swath, in less detail, and takes longer to climb to."""

from __future__ import annotations

import math
from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter

from ..flight.clocks import STRAY_M
from ..flight.reach import within_reach
from ..flight.resolving import DEFAULTS
from ..flight.resource import Resource
from ..flight.schedule import SHARED_RADIUS_M
from ..geo.arrays import Bools, Floats
from ..landscape.line_of_sight import lowest_in_sight_m
from ..sensing.sweeps import sensor_of
from ..values.errors import InputError
from ..values.limits import USUAL_HEIGHT_TOLERANCE_M
from .estimates import ExpectedGain
from .problem import PlanningProblem

LOWEST_M = 40.0
"""Tall trees and masts, and the elevation's own error, leave little room below this."""
_STEP_M = 5.0
_MOST_HEIGHTS = 40
_MOST_PASSES = 4


@dataclass(frozen=True)
class _Choice:
    """A choice is a drone at some height, with what the team would find if all its drones were like that one."""

    resource: Resource
    found: float

    def __str__(self) -> str:
        sensor = sensor_of(self.resource)
        return f"{self.resource.altitude_m:g} m (a swath of {sensor.swath_m:.0f} m, POD {sensor.pod:.0%} in the open)"


def with_best_altitudes(problem: PlanningProblem) -> PlanningProblem:
    """Return the problem with each drone that has no altitude at the one where it finds most. The log says why."""
    alike: dict[Resource, list[str]] = {}
    for drone in problem.team:
        if "altitude_m" in drone.assumed:
            alike.setdefault(replace(drone, name="", launch=None), []).append(drone.name)
    altitudes_m: dict[str, float] = {}
    for drone, names in alike.items():
        index = [each.name for each in problem.team].index(names[0])
        altitude_m, reason = _best_altitude(problem, drone, problem.airspace.launches[index])
        problem.feedback.info(f"Altitude of drone {', '.join(names)}: {reason}")
        altitudes_m |= dict.fromkeys(names, altitude_m)
    team = tuple(replace(drone, altitude_m=altitudes_m.get(drone.name, drone.altitude_m)) for drone in problem.team)
    return replace(problem, team=team)


def _best_altitude(problem: PlanningProblem, drone: Resource, launch: Floats) -> tuple[float, str]:
    """Return the height at which a drone is estimated to find most, and the reason in words."""
    if drone.is_on_foot:
        return float(drone.altitude_m), "none, as this is a team on foot."
    heights_m, limit = _heights_to_try(drone)
    heights_m = _with_room_to_take_off(heights_m, problem, drone, launch)
    ground = _GainInReach(problem, drone, launch)
    drones = [replace(drone, altitude_m=height_m) for height_m in heights_m]
    choices = [_Choice(each, ground.found_by(each)) for each in drones]
    best = max(choices, key=lambda choice: choice.found)
    if not best.found > 0:
        return heights_m[0], f"{choices[0]}, the lowest. No height reaches the search area."

    others = [
        f"{1 - each.found / best.found:.1%} less at {each}" for each in (choices[0], choices[-1]) if each is not best
    ]
    reason = f"{best}. Of {heights_m[0]:g} to {heights_m[-1]:g} m, {limit}, that is estimated to find most"
    reason += f": {'; '.join(dict.fromkeys(others))}." if others else "."
    if len(drones) > 1 and len({sensor_of(each).pod for each in drones}) == 1:
        reason += " The POD is taken to be the same from any height, which flatters a high one. A camera's own falls."
    return float(best.resource.altitude_m), reason


def _heights_to_try(drone: Resource) -> tuple[list[float], str]:
    """Return the heights to choose from, and what limits them in words.

    Following the terrain strays from the altitude, so room is left for that under the ceiling.
    """
    ceiling_m = drone.ceiling_m or DEFAULTS["ceiling_m"]
    highest_m = ceiling_m - USUAL_HEIGHT_TOLERANCE_M
    limit = f"under the ceiling of {ceiling_m:g} m"
    if drone.clearance.max_height_m < highest_m:
        highest_m = drone.clearance.max_height_m
        limit = f"under the height limit of {highest_m:g} m"
    if highest_m < LOWEST_M:
        raise InputError(
            f"No altitude below {LOWEST_M:g} m is chosen for you, and there is no room for that {limit}. Give the "
            "altitude as a number.",
            "altitude_m",
        )
    step_m = _STEP_M * math.ceil((highest_m - LOWEST_M + 1e-6) / _STEP_M / _MOST_HEIGHTS)
    return np.arange(LOWEST_M, highest_m + 1e-6, step_m).tolist(), limit


def _with_room_to_take_off(
    heights_m: list[float], problem: PlanningProblem, drone: Resource, launch: Floats
) -> list[float]:
    """Return the heights that leave room under the height limit on a slope around the launch point.

    The lowest is always kept.
    """

    def lacks_room(height_m: float) -> bool:
        pad = shapely.Point(launch).buffer(SHARED_RADIUS_M)
        try:
            within_reach(pad, launch, replace(drone, altitude_m=height_m), problem.scored_on.landscape, None)
        except InputError:
            return True
        return False

    if drone.clearance.max_height_m > heights_m[-1] + 2 * SHARED_RADIUS_M:
        return heights_m
    return heights_m[: max(bisect_left(heights_m, True, key=lacks_room), 1)]


class _GainInReach:
    """This holds what is to be found in each cell in a drone's reach, by a pass that notices everybody in view."""

    def __init__(self, problem: PlanningProblem, drone: Resource, launch: Floats) -> None:
        self._problem, self._launch = problem, launch
        scenario = problem.scenario
        ways = 2 if drone.return_to_launch else 1
        reach_m = min(drone.budget_m / ways, drone.max_range_m or math.inf)
        self._grid, window = scenario.grid.crop((launch[0], launch[1]), reach_m)
        xy = self._grid.centres(np.arange(self._grid.rows * self._grid.columns))
        distance_m = np.hypot(*(xy - launch).T)
        is_open = (scenario.probability[window].ravel() > 0) & (distance_m <= reach_m) & problem.airspace.searches(xy)

        sensor = sensor_of(drone)
        gain = ExpectedGain.of(scenario, sensor).at(xy) / sensor.pod * is_open
        # Far ground is worth less, by the share of a sortie that the way takes.
        self._gain = (gain * (1 - ways * distance_m / drone.budget_m).clip(0)).reshape(self._grid.shape)
        self._rise_m = np.zeros(self._grid.shape)
        if drone.height_limit_m is not None:
            ground_m = scenario.landscape.ground_at(np.vstack([xy, launch]))
            self._rise_m = (ground_m[:-1] - ground_m[-1]).reshape(self._grid.shape)
        self._in_sight_from_m = np.zeros(self._grid.shape)
        if drone.is_aircraft and drone.link == "keep" and (terrain := scenario.landscape.terrain) is not None:
            lowest_m, _ = lowest_in_sight_m(terrain, launch, xy)
            self._in_sight_from_m = (lowest_m - terrain.heights_at(xy)).reshape(self._grid.shape)

    def _outside_zones(self, drone: Resource) -> Bools:
        """Return the cells that no zone closes at the drone's height, which are none if it cannot climb to that."""
        zones, terrain = self._problem.airspace.all_zones, self._problem.scenario.landscape.terrain
        closed = None if zones is None else zones.binding([drone], self._launch[np.newaxis], terrain)
        if closed is None:
            return np.ones(self._grid.shape, bool)
        if closed.dwithin(shapely.Point(self._launch), 1.03 * (drone.no_fly_margin_m + STRAY_M) + 1):
            return np.zeros(self._grid.shape, bool)
        shapely.prepare(closed)
        return np.asarray(~shapely.intersects_xy(closed, *self._grid.centre_axes()))

    def found_by(self, drone: Resource) -> float:
        """Return what the best passes find that the team has time for, if all fly like this drone.

        A swath cannot pick out what is narrower than itself.
        """
        sensor = sensor_of(drone)
        pace = drone.clock.at(self._launch, self._problem.scenario.landscape).usual_pace
        length_m = min(drone.budget_m, pace * drone.route_budget_m)
        drones = sum(not each.is_on_foot for each in self._problem.team)
        passes = drones * drone.sorties * max(length_m, 0) * sensor.swath_m / self._grid.cell_area_m2

        is_low_enough = self._rise_m + drone.altitude_m <= drone.clearance.max_height_m
        is_open = is_low_enough & (self._in_sight_from_m <= drone.altitude_m) & self._outside_zones(drone)
        gain = gaussian_filter(self._gain * is_open, sensor.swath_m / math.sqrt(12) / self._grid.cell_m).ravel()
        count = min(math.ceil(passes), len(gain))
        if not count:
            return 0.0
        best = -np.partition(-gain, count - 1)[:count]
        gains = sensor.pod * (1 - sensor.pod) ** np.arange(_MOST_PASSES)[:, np.newaxis] * best
        totals = np.append(0, np.sort(gains, axis=None)[::-1].cumsum())
        return float(np.interp(passes, np.arange(len(totals)), totals))

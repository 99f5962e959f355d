"""Run planners that were written for the SAREnv authors' library."""

from __future__ import annotations

import inspect
import math
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..flight.mission import Mission
from ..flight.resource import Resource
from ..probability.scenario import Scenario
from ..scoring.published import PublishedMap, published_map
from ..sensing.sweeps import sensor_of
from ..values.errors import InputError
from ..values.planners import name_of

_SPACINGS = {"path_point_spacing_m": 10.0, "transition_distance_m": 50.0, "border_gap_m": 15.0}
_OF_THE_MAP = ("center_x", "center_y", "max_radius", "probability_map", "bounds")
KEYWORDS = (*_OF_THE_MAP, "num_drones", "budget", "fov_deg", "altitude", "overlap", *_SPACINGS)


@dataclass(frozen=True)
class SarenvPlanner:
    """This is a planner of ours that calls `function` as the SAREnv authors' library would."""

    function: Callable[..., Any]

    @property
    def __name__(self) -> str:
        return name_of(self.function)

    def __call__(self, scenario: Scenario, mission: Mission, rng: np.random.Generator, published: bool = False) -> Any:
        cut = PublishedMap(scenario.grid, scenario.probability, scenario.grid.bounds)
        keywords = _keywords(scenario, published_map(scenario) if published else cut, mission)
        parameters = inspect.signature(self.function).parameters
        if not any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
            keywords = {key: value for key, value in keywords.items() if key in parameters}
        with _global_generators_seeded(rng):
            return self.function(**keywords)


def sarenv_planner(function: Callable[..., Any]) -> Callable[[Scenario, Mission, np.random.Generator], Any]:
    """Make a planner that was written for the SAREnv authors' library run here, unchanged.

    Its lines are joined to the launch points and cut at each drone's budget. With the conventions "published", they
    start where they are, and the function gets the map as the authors cut it. The seed reaches the global generators
    of numpy and Python, but not one that the function makes itself.

    Args:
        function: It is given those of these keywords that it takes: `center_x`, `center_y`, `max_radius`,
            `probability_map` (row 0 in the south), `bounds`, `num_drones`, `budget` (the team's), `fov_deg`,
            `altitude`, `overlap`, `path_point_spacing_m`, `transition_distance_m` and `border_gap_m`. Lengths are in
            metres. It returns a LineString per drone.

    Returns:
        A planner for `plan_paths`, `compare_plans`, `run_benchmark` and `register_planner`.

    Example:
        >>> def east(center_x, center_y, num_drones, **others):
        ...     return [shapely.LineString([(center_x, center_y), (center_x + 900, center_y)])] * num_drones
        >>> paths = plan_paths(load_scenario("steg"), sarenv_planner(east), Mission(drones=1))
        >>> paths[["planner", "length_km"]].round(1).to_numpy().tolist()
        [['east', 0.9]]
    """
    if not callable(function):
        raise InputError(f"{function!r} is not a function. Give the planner itself, without calling it.", "function")
    if unknown := _unknown_needs(function):
        raise InputError(
            f"The planner “{name_of(function)}” needs “{unknown[0]}”, which SAREnv's planners are not given. Give it a "
            "default, or fix it with functools.partial.",
            "function",
        )
    return SarenvPlanner(function)


def names_their_keywords(function: Callable[..., Any]) -> bool:
    """Return whether a function asks for the map as SAREnv's planners do, and for nothing that they are not given."""
    return not _unknown_needs(function) and any(key in _parameters(function) for key in _OF_THE_MAP)


def takes_only_keywords(function: Callable[..., Any]) -> bool:
    """Return whether a function is defined like `def planner(**kwargs)`."""
    return [each.kind for each in _parameters(function).values()] == [inspect.Parameter.VAR_KEYWORD]


def _parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(function).parameters)


def _unknown_needs(function: Callable[..., Any]) -> list[str]:
    return [
        name
        for name, each in _parameters(function).items()
        if name not in KEYWORDS
        and each.default is each.empty
        and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    ]


def _keywords(scenario: Scenario, cut: PublishedMap, mission: Mission) -> dict[str, Any]:
    """Return the keywords that SAREnv's planners are given. A camera becomes the field of view that gives its swath."""
    drone = Resource.of(mission.or_ideal())
    fov_deg = drone.fov_deg
    if drone.camera is not None:
        fov_deg = 2 * math.degrees(math.atan2(sensor_of(drone).swath_m / 2, drone.altitude_m))
    return {
        "center_x": scenario.ipp_xy[0],
        "center_y": scenario.ipp_xy[1],
        "max_radius": scenario.radius_m,
        "probability_map": cut.probability[::-1].copy(),
        "bounds": cut.span,
        "num_drones": mission.drones,
        "budget": mission.drones * drone.sorties * float(mission.budget_m or drone.budget_m),
        "fov_deg": float(fov_deg),
        "altitude": float(drone.altitude_m),
        "overlap": float(mission.overlap),
        **_SPACINGS,
    }


@contextmanager
def _global_generators_seeded(rng: np.random.Generator) -> Iterator[None]:
    """Seed the global generators of numpy and Python for a block. Afterwards they go on as if nothing was drawn."""
    of_numpy = np.random.get_state()  # noqa: NPY002
    of_python = random.getstate()
    seed = int(rng.integers(2**32))
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(of_numpy)  # noqa: NPY002
        random.setstate(of_python)

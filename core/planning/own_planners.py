"""Run a user's planner, also one that was written for the SAREnv authors' library, and check what it returns."""

from __future__ import annotations

import inspect
import math
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from ..flight.mission import Mission
from ..flight.resource import Resource
from ..geo.arrays import Floats
from ..geo.projection import reproject
from ..probability.scenario import Scenario
from ..scoring.published import PublishedMap, published_map
from ..sensing.sweeps import sensor_of
from ..values.errors import CancelledError, InputError, PlannerError, described
from ..values.limits import MAX_VERTICES
from ..values.planners import OwnPlanner, Planner, is_own_planner, name_of, own_planner
from .problem import PlanningProblem

_FARTHEST_RADII = 10

_SPACINGS = {"path_point_spacing_m": 10.0, "transition_distance_m": 50.0, "border_gap_m": 15.0}
_OF_THE_MAP = ("center_x", "center_y", "max_radius", "probability_map", "bounds")
KEYWORDS = (*_OF_THE_MAP, "num_drones", "budget", "fov_deg", "altitude", "overlap", *_SPACINGS)


def run_own_planner(planner: Planner, problem: PlanningProblem) -> list[Floats]:
    """Run a user's planner, and return the vertices of each line that it gives."""
    name = name_of(planner)
    function = own_planner(planner)
    try:
        result = _called(function, problem)
        lines = _as_lines(result, problem)  # a generator runs the user's code only here
    except CancelledError:
        raise
    except (Exception, SystemExit) as error:
        raise PlannerError(f"The planner “{name}” failed: {described(error)}.") from error
    if not 1 <= len(lines) <= len(problem.team):
        raise PlannerError(
            f"The planner “{name}” gave {len(lines)} lines for {len(problem.team)} drones. "
            "It must return a list with a line for each."
        )
    return [_vertices(name, line, problem) for line in lines]


def is_written_for_sarenv(planner: Planner) -> bool:
    """Return whether this is a planner for the SAREnv authors' library, which is known by its parameters."""
    if not callable(planner) and not is_own_planner(planner):
        return False
    function = own_planner(planner)
    return isinstance(function, SarenvPlanner) or names_their_keywords(function) or takes_only_keywords(function)


def _called(function: OwnPlanner, problem: PlanningProblem) -> Any:
    """Return what a planner gives. Its mission has every number filled in, a disc's POD too."""
    mission = _filled_mission(problem)
    if not isinstance(function, SarenvPlanner) and is_written_for_sarenv(function):
        function = SarenvPlanner(function)
    if isinstance(function, SarenvPlanner):
        lines = _as_lines(function(problem.scenario, mission, problem.rng, problem.published), problem)
        # Their planners give an empty line to a drone that has nothing to fly.
        return [
            problem.prefixes[index % len(problem.prefixes)][-1:] if getattr(line, "is_empty", False) else line
            for index, line in enumerate(lines)
        ]
    if mission.camera is None and mission.pod is None:
        mission = replace(mission, pod=1.0)
    return function(problem.scenario, mission, problem.rng)


def _filled_mission(problem: PlanningProblem) -> Mission:
    """Return the mission with its defaults and the chosen altitudes. A setting that all rows share is also its own."""
    mission = problem.mission.with_defaults()
    changes: dict[str, Any] = {}
    if mission.team is not None:
        first, *others = map(mission.row_of, range(mission.drones))
        changes = {name: value for name, value in first.items() if all(row.get(name) == value for row in others)}
        changes |= {"sorties": problem.lead.sorties, "turnaround_s": problem.lead.turnaround_s}
    if mission.auto_altitude:
        changes |= {"auto_altitude": False, "altitude_m": min(each.altitude_m for each in problem.team)}
        if mission.team is not None:
            pairs = zip(mission.team, problem.team, strict=True)
            changes["team"] = [
                row if each.is_on_foot else {**row, "altitude_m": each.altitude_m} for row, each in pairs
            ]
    return replace(mission, **changes)


def _as_lines(result: Any, problem: PlanningProblem) -> list[Any]:
    """Return the items of a planner's result, not yet checked. A layer that has a CRS is put into the scenario's."""
    if result is None:
        return []
    if isinstance(result, gpd.GeoDataFrame | gpd.GeoSeries):
        frame = gpd.GeoDataFrame(geometry=result.geometry)
        if frame.crs is not None:
            frame = reproject(frame, problem.scenario.crs)
        return list(frame.geometry)
    if isinstance(result, shapely.Geometry):
        return list(shapely.get_parts(result))
    is_one_line = isinstance(result, np.ndarray) and result.ndim == 2
    return [result] if is_one_line else list(result)


def _vertices(name: str, line: Any, problem: PlanningProblem) -> Floats:
    """Return the x and y of a line, with at least two vertices. What is no line, or far from the map, is refused."""
    try:
        vertices = np.asarray(line.coords if isinstance(line, shapely.LineString) else line, dtype=float)
    except (TypeError, ValueError):
        vertices = np.zeros(0)
    has_rows_of_points = vertices.ndim == 2 and vertices.shape[1] in (2, 3)
    if not has_rows_of_points or not 1 <= len(vertices) <= MAX_VERTICES or not np.isfinite(vertices).all():
        raise PlannerError(
            f"The planner “{name}” gave something that is not a line. Each must be a LineString, or a sequence of "
            "finite x and y."
        )
    xy = vertices[:, :2]
    gap_m = np.hypot(*(xy - problem.scenario.ipp_xy).T).min()
    if gap_m > _FARTHEST_RADII * problem.scenario.radius_m:
        raise PlannerError(
            f"The planner “{name}” gave a line {gap_m / 1000:,.0f} km from the IPP. Its coordinates must be metres "
            "in scenario.crs, like scenario.ipp_xy."
        )
    return xy[[0, 0]] if len(xy) == 1 else xy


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

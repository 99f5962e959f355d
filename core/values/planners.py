"""Keep the list of planners: the built-in ones, and those that users add."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from .checks import check_choice
from .errors import InputError, PlannerError
from .vocabulary import BUILT_IN_PLANNERS, MOUNTAIN_PLANNERS

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINT_GROUP = "qsarenv.planners"

OwnPlanner = Callable[[Any, Any, Any], Any]
Planner: TypeAlias = str | OwnPlanner
"""A planner is given by its name, or as the function itself."""

_registered: dict[str, OwnPlanner] = {}
listeners: list[Callable[[], None]] = []
"""These are called when a planner of a new name is added."""


def register_planner(name: str, planner: OwnPlanner) -> None:
    """Offer a planner of your own wherever the built-in ones are, for as long as Python runs.

    Args:
        name: What it is chosen by: a text without commas or outer spaces, and no built-in planner's name, but for
            "contour" and "trails", which yours then replaces. A second call with the same name replaces the first.
        planner: A function of the `Scenario`, the `Mission` with its defaults and a numpy random generator. It
            returns a line per drone, in metres in the scenario's CRS: shapely lines, or sequences of x and y.
            `plan_paths` holds them to the budget and the zones.

    Example:
        >>> def due_north(scenario, mission, rng):
        ...     x, y = scenario.ipp_xy
        ...     return [shapely.LineString([(x, y), (x, y + 2000)])]
        >>> register_planner("due north", due_north)
        >>> paths = plan_paths(load_scenario("steg"), "due north", Mission(drones=1, budget_m=1500))
        >>> paths["length_km"].round(1).tolist()
        [1.5]
    """
    if not isinstance(name, str) or not name or name != name.strip() or "," in name:
        raise InputError(f"{name!r} cannot name a planner. Give a text without commas or outer spaces.", "planner")
    if name in BUILT_IN_PLANNERS and name not in MOUNTAIN_PLANNERS:
        raise InputError(f"“{name}” is a built-in planner. Give yours another name.", "planner")
    if not callable(planner):
        raise InputError(f"The planner “{name}” is not a function. Give one of scenario, mission and rng.", "planner")
    is_new = name not in _registered
    _registered[name] = planner
    if is_new:
        for listener in list(listeners):
            listener()


def planner_names() -> list[str]:
    """List the planners that `plan_paths` can run now.

    Returns:
        Their names: first the built-in ones, then those of installed packages, then those from `register_planner`.

    Example:
        >>> "lawnmower" in planner_names()
        True
    """
    return list(dict.fromkeys([*BUILT_IN_PLANNERS, *_installed(), *_registered]))


def name_of(planner: str | Callable[..., Any]) -> str:
    """Return the name by which plans and logs call a planner."""
    if isinstance(planner, str):
        return planner
    if isinstance(planner, partial):
        return name_of(planner.func)
    return str(getattr(planner, "__name__", type(planner).__name__)).strip("<>")


def is_own_planner(planner: Planner) -> bool:
    """Return whether a planner is a user's.

    Users had planners called contour and trails before those were built in, and theirs still come first.
    """
    if planner in MOUNTAIN_PLANNERS:
        return planner in _registered or planner in _installed()
    return planner not in BUILT_IN_PLANNERS


def is_registered(name: str) -> bool:
    """Return whether `register_planner` was given a planner of this name."""
    return name in _registered


def own_planner(name: Planner) -> OwnPlanner:
    """Return the function of a planner that is not built in."""
    if callable(name):
        return name
    check_choice(name, planner_names(), "planner", "planner")
    if name in _registered:
        return _registered[name]
    try:
        planner: OwnPlanner = _installed()[name].load()
    except Exception as error:
        raise PlannerError(f"The planner “{name}” cannot be imported: {error!r}. Reinstall its package.") from error
    return planner


@cache
def _installed() -> dict[str, EntryPoint]:
    """Return the entry points of the planners that installed packages offer, by name."""
    # Asking importlib takes a quarter of the time in which the plugin loads, so a quick look comes first.
    if not any(ENTRY_POINT_GROUP.encode() in file.read_bytes() for file in _entry_point_files()):
        return {}
    from importlib.metadata import entry_points

    entries = sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name)
    return {entry.name: entry for entry in entries}


def _entry_point_files() -> Iterator[Path]:
    """Yield the installed packages' readable lists of entry points. `glob` takes three times as long to find them."""
    for folder in sys.path:
        try:
            names = os.listdir(folder or ".")  # noqa: PTH208
        except OSError:
            continue
        files = (f"{folder or '.'}/{name}/entry_points.txt" for name in names if name.endswith("-info"))
        yield from (Path(file) for file in files if os.access(file, os.R_OK))

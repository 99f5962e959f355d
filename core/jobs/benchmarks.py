"""This job runs planners on many scenarios, sizes, teams, budgets and seeds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from ..benchmark.design import Design, find_scenarios
from ..benchmark.running import Benchmark, run_design
from ..benchmark.workers import Workers, core_count, on_dask, on_processes, one_by_one
from ..files.planner_files import PlannerChoice
from ..flight.mission import Mission, PlannerSettings
from ..probability.scenario import Scenario
from ..values.errors import InputError
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.parameters.planning import SEEDS, WORKERS
from ..values.planners import Planner, is_registered, own_planner
from ..values.typed_text import parse_counts, parse_numbers
from ..values.vocabulary import BASELINES
from .arguments import File, mission_or_default, named_path, path_of, planners_of

Source: TypeAlias = File | Scenario


def run_benchmark(
    scenarios: Source | Iterable[Source] | Mapping[str, Source],
    planners: Sequence[Planner] | Mapping[str, Planner] = BASELINES,
    mission: Mission | None = None,
    *,
    sizes: Sequence[str] = ("medium",),
    drones: Sequence[int] | str | None = None,
    budgets_km: Sequence[float] | str | None = None,
    seeds: int = 1,
    persons: int = 100,
    launch_offset_m: tuple[float, float] | str | None = None,
    conventions: str = "exact",
    objective: str = "probability",
    effort: float = 1.0,
    out: File | None = None,
    save_paths: bool = False,
    authors_table: bool = False,
    workers: int | None = 1,
    scheduler: str | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Benchmark:
    """Run every combination of scenario, size, planner, team, budget and seed. A planner that fails gets a row too.

    Args:
        scenarios: Scenarios, their folders or a folder of those; or a dictionary of them by name.
        planners: Names, functions or Python files; or a dictionary of them by name.
        mission: All else about the team: its aircraft, cameras, launch point, return and sorties. Unless it
            names an aircraft, the paper's drone flies.
        sizes: The rings to cut each map to.
        drones: The sizes of the teams, in place of the mission's. Numbers may be text, such as "1, 5".
        budgets_km: The budgets per drone and sortie, in place of the mission's. A battery may end a sortie sooner.
        seeds: How often each run is repeated, with the seeds 0, 1 and so on.
        persons: How many lost persons are sampled for each run.
        launch_offset_m: The launch point, in metres east and north of each scenario's IPP.
        conventions: "exact", or "published" to compare with the SAREnv authors' tables.
        objective: What the planner optimised maximises: "probability" or "discounted_probability".
        effort: Multiplies the work of the planner optimised.
        out: A folder for the tables, the figures and the report. A second call resumes there, but repeats the runs
            of functions.
        save_paths: Whether each run's paths are kept: as files in `out`, or without one as frames, in the column
            `paths` of the results.
        authors_table: Whether `out` also gets the results under the authors' column names.
        workers: The number of processes, or None for one per core. With more than one, functions must be defined at
            the top of a module, and a script must keep its work under `if __name__ == "__main__":`. Inside QGIS,
            leave it at 1.
        scheduler: The address of a running Dask scheduler, to use instead.
        feedback: Where messages and progress go.

    Returns:
        The `results` and `timelines`, for `plot_benchmark`.

    Example:
        >>> real = Mission(drones=1, aircraft="M3T", camera="M3T-thermal", battery_min=5)
        >>> run_benchmark("steg", ["square"], real, sizes=["small"]).results["usable_min"].tolist()
        ['4']
    """
    mission = mission_or_default(mission).or_ideal()
    SEEDS.check(seeds)
    WORKERS.check(workers)
    if authors_table and out is None:
        raise InputError("The authors' table is a file. Give a folder as out.", "authors_table")
    if budgets_km is None:
        budgets_km = [(mission.with_defaults().budget_m or 0) / 1000]
    design = Design(
        scenarios=_scenarios(scenarios),
        planners=[_for_workers(each) for each in planners_of(planners, "planners")],
        sizes=_listed(sizes),
        drones=_numbers(mission.drones if drones is None else drones, parse_counts, "drones"),
        budgets_km=_numbers(budgets_km, parse_numbers, "budgets_km"),
        seeds=range(seeds),
        mission=mission,
        planning=PlannerSettings(conventions=conventions, objective=objective, effort=effort),
        persons=persons,
        launch_offset_m=None
        if launch_offset_m is None
        else _numbers(launch_offset_m, parse_numbers, "launch_offset_m") or None,
        keeps_paths=save_paths,
    )
    carrying_out: Workers = one_by_one if workers == 1 else partial(on_processes, workers or core_count())
    if scheduler:
        carrying_out = partial(on_dask, scheduler)
    return run_design(design, path_of(out), feedback, workers=carrying_out, authors_columns=authors_table)


def _listed(given: Any) -> list[Any]:
    """Return one value or several as a list of Python's own types."""
    values = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
    return [value.item() if hasattr(value, "item") else value for value in values]


def _numbers(given: Any, parse: Callable[[str, str], list[Any]], parameter: str) -> list[Any]:
    """Return one number or several as a list. Each text among them is a list as a user types it."""
    return [
        number for each in _listed(given) for number in (parse(each, parameter) if isinstance(each, str) else [each])
    ]


def _scenarios(given: Any) -> dict[str, Path | Scenario]:
    """Return the scenarios by name. Those of the same name are told apart by their places in the list."""
    if isinstance(given, Mapping):
        return {str(name): _source(each) for name, each in given.items()}
    sources = [_source(each) for each in _listed(given)]
    named: dict[str, Path | Scenario] = dict(find_scenarios([each for each in sources if isinstance(each, Path)]))
    for number, each in enumerate(sources, start=1):
        if isinstance(each, Scenario):
            named[f"{each.name} ({number})" if each.name in named else each.name] = each
    return named


def _source(given: object) -> Path | Scenario:
    """Return a scenario or its path, and refuse anything else."""
    if isinstance(given, str | PathLike):
        return named_path(given)
    if not isinstance(given, Scenario):
        raise InputError(f"A scenario is a Scenario, a folder or a raster, not a {type(given).__name__}.", "scenarios")
    return given


def _for_workers(choice: PlannerChoice) -> PlannerChoice:
    """Return a choice that other processes can run. What only this one has registered travels as a function."""
    if choice.given is None and choice.code is None and is_registered(choice.name):
        return PlannerChoice(choice.name, given=own_planner(choice.name))
    return choice

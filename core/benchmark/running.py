"""Run a whole benchmark, from its design to its files."""

from __future__ import annotations

import platform
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import pandas as pd

from ..files.folders.run_folder import Journal, claimed_folder
from ..files.folders.scenarios import read_scenario
from ..files.staging import staged
from ..files.tables.writing import write_csv
from ..files.vectors.vector import save_layer
from ..flight.airspace import launch_points
from ..flight.notes import LEVEL_GROUND
from ..flight.resource import Resource, team_of
from ..probability.scenario import Scenario
from ..sensing.notes import NO_COVER
from ..values.errors import InputError
from ..values.feedback import SILENT, Feedback
from ..values.packages import examine
from ..values.product import NAME, VERSION
from .design import KEY_COLUMNS, Design, Run, fingerprint
from .figures import figures_of
from .report import benchmark_report
from .tables import authors_table, means_table, results_table, timelines_table
from .workers import Record, Task, Workers, one_by_one

_RESULTS_FILE = "results.csv"
_REPORT_FILE = "report.html"
_JOURNAL_FILE = "runs.jsonl"


@dataclass(frozen=True, kw_only=True, eq=False)
class Benchmark:
    """A benchmark holds the tables of its runs. `run_benchmark` makes one.

    Attributes:
        results: A row per run, with its scores. A run that failed has none, and its reason in `error`.
        timelines: The scores over time, a row per run and time.

    Example:
        >>> benchmark = run_benchmark("steg", ["pizza", "random"], drones=[2], budgets_km=[3], seeds=2)
        >>> len(benchmark.results), benchmark.means()["planner"].tolist()
        (4, ['pizza', 'random'])
    """

    results: pd.DataFrame
    timelines: pd.DataFrame
    results_file: Path | None = None
    report_file: Path | None = None

    def means(self) -> pd.DataFrame:
        """Return the mean scores, with a row for each size, team, budget and planner, the best first."""
        return means_table(self.results)

    def describe(self) -> list[str]:
        """Return the means as the lines of a fixed-width table."""
        lines = str(self.means().to_string(index=False, float_format="{:.4g}".format, na_rep="failed")).splitlines()
        if "usable_min" in self.results:
            minutes = self.results["usable_min"].iloc[0]
            lines.append(f"A sortie ends at budget_km or after {minutes} min of battery, whichever comes first.")
        return lines

    def _repr_html_(self) -> str:
        return str(self.means().to_html(index=False))


def run_design(
    design: Design,
    folder: Path | None,
    feedback: Feedback,
    *,
    workers: Workers = one_by_one,
    authors_columns: bool = False,
) -> Benchmark:
    """Carry out the runs that `folder` lacks, and write the tables, the figures and the report into any folder."""
    warnings: list[str] = []
    fingerprints, credit, profiles = _check_scenarios(design, feedback.recording(warnings).part(0, 0.03))
    with ExitStack() as stack:
        if folder is not None:
            settings = {"version": VERSION, "scenarios": fingerprints, **design.settings()}
            stack.enter_context(claimed_folder(folder / "benchmark.json", settings, [_JOURNAL_FILE, _RESULTS_FILE]))
        records = _records(design, folder, workers, feedback.part(0.03, 0.93))

    results = results_table(records)
    timelines = timelines_table(records)
    timelines["persons_found_share"] = timelines["persons_found"] / design.persons
    _report_failures(results, feedback)
    if folder is None:
        return Benchmark(results=results, timelines=timelines)
    report = benchmark_report(design, results, timelines, _versions(), warnings, credit, profiles)
    with staged() as staging:
        write_csv(results, staging.path_for(folder / _RESULTS_FILE))
        write_csv(timelines, staging.path_for(folder / "timelines.csv"))
        if authors_columns:
            write_csv(authors_table(results), staging.path_for(folder / "sarenv_results.csv"))
        staging.path_for(folder / _REPORT_FILE).write_text(report, encoding="utf-8")
        for name, figure in figures_of(results, timelines):
            feedback.progress(0.97)
            for extension in ("png", "pdf"):
                figure.savefig(staging.path_for(folder / "figures" / f"{name}.{extension}"), dpi=200)
    return Benchmark(
        results=results, timelines=timelines, results_file=folder / _RESULTS_FILE, report_file=folder / _REPORT_FILE
    )


def _check_scenarios(design: Design, feedback: Feedback) -> tuple[dict[str, str], str, list[str]]:
    """Check every scenario, and return their fingerprints by name, the credit for the map data, and the profiles."""
    fingerprints = {}
    attributions = set()
    profiles = set()
    level = []
    bare = []
    for done, name in enumerate(design.scenarios):
        feedback.progress(done / len(design.scenarios))
        scenario = _checked(design, name, feedback)
        place_and_profile = repr((scenario.grid, scenario.ipp, scenario.profile))
        fingerprints[name] = fingerprint(scenario.probability.tobytes() + place_and_profile.encode())
        if (terrain := scenario.landscape.terrain) is not None:
            fingerprints[name] += f" {terrain.fingerprint}"
        elif not Resource.of(design.mission).clock.is_even:
            level.append(name)
        if design.filled_mission.camera is not None:
            if (canopy := scenario.landscape.canopy_on_grid) is not None:
                fingerprints[name] += f" {canopy.fingerprint}"
            else:
                bare.append(name)
        profiles.update(scenario.describe_case()[:1])
        if scenario.credit:
            attributions.add(scenario.credit)
    for names, text in ((level, LEVEL_GROUND), (bare, NO_COVER)):
        if names:
            feedback.warn(f"In {len(names):,} of {len(fingerprints):,} scenarios, such as {names[0]}: {text}")
    for profile in sorted(profiles):
        feedback.assume("the scenarios' profiles", profile)
    return fingerprints, "; ".join(sorted(attributions)), sorted(profiles)


def _records(design: Design, folder: Path | None, workers: Workers, feedback: Feedback) -> list[Record]:
    """Return a record for each run, in the design's order. Those that the folder lacks are carried out and stored."""
    runs = list(design.runs())
    numbers = {run.key: number for number, run in enumerate(runs, start=1)}
    records = {} if folder is None else _finished(runs, folder)
    missing = [run for run in runs if run.key not in records]
    tell = feedback.status if records else feedback.detail
    tell(f"{len(runs):,} runs, of which {len(records):,} are done. Conventions: {design.planning.conventions}.")
    if missing:
        for record in workers(_tasks(design, missing), feedback):
            if folder is not None:
                _store(record, numbers[_key_of(record)], folder)
            records[_key_of(record)] = record
            feedback.progress(len(records) / len(runs))
    return [records[run.key] for run in runs]


def _finished(runs: Sequence[Run], folder: Path) -> dict[tuple[object, ...], Record]:
    """Return the records that the folder holds, by their runs' keys.

    Nothing shows whether a function that was given is the same as before, so its runs are never among them.
    """
    stored = {_key_of(record): record for record in Journal(folder / _JOURNAL_FILE).read()}
    finished = {}
    for run in runs:
        if run.key in stored and run.planner.given is None:
            record = stored[run.key]
            has_paths = "paths" in record and (folder / record["paths"]).is_file()
            if has_paths or record["error"] or not run.keeps_paths:
                finished[run.key] = record
    return finished


def _store(record: Record, number: int, folder: Path) -> None:
    """Add a record to the folder's journal. Any paths go into a file, whose name takes their place."""
    if "paths" in record:
        name = f"paths/run-{number:05d}.geojson"
        with staged() as staging:
            save_layer(record["paths"], folder / name, staging, feedback=SILENT)
        record["paths"] = name
    Journal(folder / _JOURNAL_FILE).append(record)


def _key_of(record: Record) -> tuple[object, ...]:
    """Return the `key` of the record's run."""
    return tuple(record[column] for column in KEY_COLUMNS)


def _report_failures(results: pd.DataFrame, feedback: Feedback) -> None:
    """Warn of the number of failed runs, with the cause of the first."""
    errors = results["error"][results["error"] != ""]
    if len(errors):
        feedback.warn(f"{len(errors):,} of {len(results):,} runs failed. The first: {errors.iloc[0]}")


def _versions() -> dict[str, str]:
    """Return the versions of all that the numbers depend on."""
    packages = {name: str(examine(name).version) for name in ("numpy", "scipy", "shapely")}
    return {NAME: VERSION, "Python": platform.python_version(), **packages}


def _checked(design: Design, name: str, feedback: Feedback) -> Scenario:
    """Open a scenario at every size, so that a bad one is refused before any run."""
    named = Feedback(info=SILENT.info, warn=lambda text: feedback.warn(f"{name}: {text}"))
    try:
        scenario = _opened(design.scenarios[name], named)
        launch_points(scenario, team_of(design.missions()[0]))
        for size in design.sizes:
            scenario.cut(size, named)
    except InputError as error:
        raise InputError(f"{name}: {error}", "launch" if error.parameter == "launch" else "scenarios") from None
    return scenario


def _tasks(design: Design, runs: Sequence[Run]) -> Iterator[Task]:
    """Yield each run with its scenario, which is opened once for all runs in a row that share it."""
    for (name, size), group in groupby(runs, lambda run: (run.scenario, run.size)):
        scenario = _opened(design.scenarios[name], SILENT).cut(size, SILENT)
        yield from ((run, scenario) for run in group)


def _opened(source: Path | Scenario, feedback: Feedback) -> Scenario:
    """Return a scenario, which is loaded if it is given as a path."""
    return source if isinstance(source, Scenario) else read_scenario(source, feedback=feedback)

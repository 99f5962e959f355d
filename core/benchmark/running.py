"""A whole benchmark, from its design to its files."""

from __future__ import annotations

import platform
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import pandas as pd

from ..files.folders.run_folder import Journal, claim_folder
from ..files.folders.scenarios import load_scenario
from ..files.staging import staged
from ..files.tables.writing import write_csv
from ..flight.flight_notes import LEVEL_GROUND
from ..probability.scenario import Scenario
from ..sensing.notes import NO_COVER
from ..values.errors import InputError
from ..values.feedback import SILENT, Feedback
from ..values.packages import examine
from ..values.product import NAME, VERSION
from .design import KEY_COLUMNS, Design, Run, fingerprint
from .report import benchmark_report
from .tables import authors_table, results_table, timelines_table
from .workers import Record, Task, Workers, one_by_one

RESULTS_FILE = "results.csv"
REPORT_FILE = "report.html"
_JOURNAL_FILE = "runs.jsonl"


def run_benchmark(
    design: Design, folder: Path, feedback: Feedback, *, workers: Workers = one_by_one, authors_columns: bool = False
) -> pd.DataFrame:
    """Carry out the runs that `folder` lacks, write the tables and the report, and give the results."""
    warnings: list[str] = []
    fingerprints, credit, profiles = _survey(design, feedback.recording(warnings).part(0, 0.03))
    settings = {"version": VERSION, "scenarios": fingerprints, **design.settings()}
    claim_folder(folder / "benchmark.json", settings, [_JOURNAL_FILE, RESULTS_FILE])
    records = _records(design, Journal(folder / _JOURNAL_FILE), workers, feedback.part(0.03, 0.93))

    results = results_table(records)
    timelines = timelines_table(records)
    _report_failures(results, feedback)
    report = benchmark_report(design, results, timelines, _versions(), warnings, credit, profiles)
    feedback.progress(0.99)
    with staged() as staging:
        write_csv(results, staging.path_for(folder / RESULTS_FILE))
        write_csv(timelines, staging.path_for(folder / "timelines.csv"))
        if authors_columns:
            write_csv(authors_table(results), staging.path_for(folder / "sarenv_results.csv"))
        staging.path_for(folder / REPORT_FILE).write_text(report, encoding="utf-8")
    return results


def _survey(design: Design, feedback: Feedback) -> tuple[dict[str, str], str, list[str]]:
    """Check every scenario. Gives a fingerprint of each by name, the credit for the map data, and the profiles."""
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
        elif design.mission.aircraft is not None:
            level.append(name)
        if design.mission.camera is not None:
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
        feedback.info(profile)
    return fingerprints, "; ".join(sorted(attributions)), sorted(profiles)


def _records(design: Design, journal: Journal, workers: Workers, feedback: Feedback) -> list[Record]:
    """A record for each run, in the design's order. Runs that the journal lacks are carried out and added to it."""
    runs = list(design.runs())
    records = {_key_of(record): record for record in journal.read()}
    missing = [run for run in runs if run.key not in records]
    feedback.info(
        f"{len(runs):,} runs, of which {len(runs) - len(missing):,} are done. Conventions: "
        f"{design.planning.conventions}."
    )
    if missing:
        for record in workers(_tasks(design, missing), feedback):
            journal.append(record)
            records[_key_of(record)] = record
            feedback.progress(len(records) / len(runs))
    return [records[run.key] for run in runs]


def _key_of(record: Record) -> tuple[object, ...]:
    """The `key` of the record's run."""
    return tuple(record[column] for column in KEY_COLUMNS)


def _report_failures(results: pd.DataFrame, feedback: Feedback) -> None:
    errors = results["error"][results["error"] != ""]
    if len(errors):
        feedback.warn(f"{len(errors):,} of {len(results):,} runs failed. The first: {errors.iloc[0]}")


def _versions() -> dict[str, str]:
    """The versions of all that the numbers depend on."""
    packages = {name: str(examine(name).version) for name in ("numpy", "scipy", "shapely")}
    return {NAME: VERSION, "Python": platform.python_version(), **packages}


def _checked(design: Design, name: str, feedback: Feedback) -> Scenario:
    """Open a scenario at every size, so that a bad one is refused before any run."""
    named = Feedback(info=SILENT.info, warn=lambda text: feedback.warn(f"{name}: {text}"))
    try:
        scenario = load_scenario(design.scenarios[name], feedback=named)
        for size in design.sizes:
            scenario.cut(size, named)
    except InputError as error:
        raise InputError(f"{name}: {error}", "scenarios") from None
    return scenario


def _tasks(design: Design, runs: Sequence[Run]) -> Iterator[Task]:
    """Each run with its scenario, which is opened once for all runs in a row that share it."""
    for (name, size), group in groupby(runs, lambda run: (run.scenario, run.size)):
        scenario = load_scenario(design.scenarios[name], size, feedback=SILENT)
        yield from ((run, scenario) for run in group)

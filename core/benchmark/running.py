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
from ..files.tables.tables import write_csv
from ..probability.scenario import Scenario
from ..values.errors import InputError
from ..values.feedback import SILENT, Feedback
from ..values.packages import examine
from ..values.product import NAME, VERSION
from .design import KEY_COLUMNS, Design, Run, fingerprint
from .report import benchmark_report
from .tables import authors_table, results_table, timelines_table
from .workers import Task, Workers, one_by_one

RESULTS_FILE = "results.csv"
REPORT_FILE = "report.html"


def run_benchmark(
    design: Design, folder: Path, feedback: Feedback, *, workers: Workers = one_by_one, authors_columns: bool = False
) -> pd.DataFrame:
    """Carry out the runs that `folder` lacks, write the tables and the report, and give the results."""
    warnings: list[str] = []
    maps, credits = {}, set()
    for done, name in enumerate(design.scenarios):
        feedback.progress(0.03 * done / len(design.scenarios))
        scenario = _checked(design, name, feedback.recording(warnings))
        maps[name] = fingerprint(
            scenario.probability.tobytes() + repr((scenario.grid, scenario.ipp, scenario.profile)).encode()
        )
        credits.add(scenario.origin.attribution)
    claim_folder(
        folder / "benchmark.json",
        {"version": VERSION, "scenarios": maps, **design.settings()},
        ["runs.jsonl", RESULTS_FILE],
    )

    journal, runs = Journal(folder / "runs.jsonl"), list(design.runs())
    records = {tuple(record[key] for key in KEY_COLUMNS): record for record in journal.read()}
    missing = [run for run in runs if run.key not in records]
    feedback.info(
        f"{len(runs):,} runs, of which {len(runs) - len(missing):,} are done. Conventions: "
        f"{design.planning.conventions}."
    )
    for record in workers(_tasks(design, missing), feedback) if missing else ():
        journal.append(record)
        records[tuple(record[key] for key in KEY_COLUMNS)] = record
        feedback.progress(0.03 + 0.9 * len(records) / len(runs))

    ordered = [records[run.key] for run in runs]
    results, timelines = results_table(ordered), timelines_table(ordered)
    if len(failed := results[results["error"] != ""]):
        feedback.warn(f"{len(failed):,} of {len(results):,} runs failed. The first: {failed['error'].iloc[0]}")
    versions = {NAME: VERSION, "Python": platform.python_version()}
    versions |= {name: str(examine(name).version) for name in ("numpy", "scipy", "shapely")}
    report = benchmark_report(design, results, timelines, versions, warnings, "; ".join(sorted(filter(None, credits))))
    feedback.progress(0.99)
    with staged() as staging:
        write_csv(results, staging.path_for(folder / RESULTS_FILE))
        write_csv(timelines, staging.path_for(folder / "timelines.csv"))
        if authors_columns:
            write_csv(authors_table(results), staging.path_for(folder / "sarenv_results.csv"))
        staging.path_for(folder / REPORT_FILE).write_text(report, encoding="utf-8")
    return results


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
    for (name, size), group in groupby(runs, lambda run: (run.scenario, run.size)):
        scenario = load_scenario(design.scenarios[name], size, feedback=SILENT)
        yield from ((run, scenario) for run in group)

"""These commands write reports on plans. They stand apart because charts and statistics are slow to import."""

from __future__ import annotations

from argparse import Namespace
from functools import partial

from ..benchmark.design import Design, find_scenarios
from ..benchmark.running import run_benchmark
from ..benchmark.tables import describe_results
from ..benchmark.workers import core_count, on_dask, on_processes
from ..files.planner_files import choose_planners
from ..files.staging import staged
from ..flight.mission import PlannerSettings
from ..jobs.comparing import compare_and_report
from ..jobs.demo import REPORT_FILE, run_demo
from ..jobs.drawing import save_figure
from ..jobs.named_files import read_areas, read_files, read_paths, split_name
from ..planning.comparison import describe_ranking
from ..scoring.scoring import score_paths
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.parameters.planning import SEEDS, WORKERS
from ..values.typed_text import parse_counts, parse_numbers
from .options import listed
from .reading import protected_files, read_mission, read_scenario, with_progress


def demo(options: Namespace, feedback: Feedback) -> None:
    comparison = run_demo(options.out, feedback)
    print(*describe_ranking(comparison.ranking()), f"Report: {options.out / REPORT_FILE}", sep="\n")


def compare(options: Namespace, feedback: Feedback) -> None:
    files = listed(options.paths)
    comparison, report = compare_and_report(
        read_scenario(options, feedback),
        read_mission(options, "compare", feedback),
        [planner.name for planner in choose_planners(",".join(listed(options.planners)).split(","))],
        [(split_name(file)[0].stem, read_paths([file], feedback)) for file in files],
        options.count,
        seed=options.seed,
        options={
            "no_fly": read_areas(options.no_fly, "no_fly", feedback),
            "within": read_areas(options.within, "within", feedback),
            "conventions": options.conventions,
            "effort": options.effort,
        },
        feedback=feedback,
    )
    inputs = protected_files(options, *files, *listed(options.no_fly), *listed(options.within))
    with blaming("out"), staged(inputs) as staging:
        staging.path_for(options.out).write_text(report, encoding="utf-8")
    print(*describe_ranking(comparison.ranking()), f"Report: {options.out}", sep="\n")


def plot(options: Namespace, feedback: Feedback) -> None:
    scenario = read_scenario(options, feedback)
    persons = read_files(options.persons, "Point", "persons")
    if persons is not None and not options.paths:
        raise InputError("Persons are drawn as found or missed by paths. Give some.", "paths")
    paths = read_paths(options.paths, feedback) if options.paths else None
    score = None if paths is None else score_paths(scenario, paths, persons=persons, feedback=feedback)
    with blaming("out"), staged(protected_files(options)) as staging:
        save_figure(scenario, score, options.out, options.seconds, staging, feedback)
    print(f"Figure: {options.out}")


def benchmark(options: Namespace, feedback: Feedback) -> None:
    count = core_count() if options.workers is None else options.workers
    WORKERS.check(count)
    SEEDS.check(options.seeds)
    design = Design(
        scenarios=find_scenarios(options.scenarios),
        planners=choose_planners(",".join(listed(options.planners)).split(",")),
        sizes=[size.strip() for size in ",".join(listed(options.sizes)).split(",")],
        drones=[count for text in listed(options.team_sizes) for count in parse_counts(text, "drones")],
        budgets_km=[km for text in listed(options.budgets_km) for km in parse_numbers(text, "budgets_km")],
        seeds=range(options.seeds),
        mission=read_mission(options, "benchmark", feedback),
        planning=PlannerSettings(conventions=options.conventions, objective=options.objective, effort=options.effort),
        persons=options.count,
        launch_offset_m=parse_numbers(options.launch_offset_m or "", "launch_offset_m") or None,
        keeps_paths=options.save_paths,
    )
    workers = partial(on_dask, options.scheduler) if options.scheduler else partial(on_processes, count)
    results = run_benchmark(
        design, options.out, with_progress(feedback), workers=workers, authors_columns=options.authors_table
    ).results
    print(
        *describe_results(results), f"Conventions: {options.conventions}. Report: {options.out / REPORT_FILE}", sep="\n"
    )

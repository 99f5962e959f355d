"""The commands that write reports. They stand apart because charts and statistics are slow to import."""

from __future__ import annotations

import json
from argparse import Namespace
from dataclasses import replace
from functools import partial

from ..benchmark.design import Design, find_scenarios
from ..benchmark.running import run_benchmark
from ..benchmark.tables import describe_results
from ..benchmark.workers import core_count, on_dask, on_processes
from ..files.planner_files import choose_planners
from ..files.staging import staged
from ..files.tables.profiles import own_weights, read_profile, write_profile
from ..flight.mission import PlannerSettings
from ..jobs import validating
from ..jobs.comparing import compare_and_report
from ..jobs.demo import REPORT_FILE, run_demo
from ..jobs.drawing import save_figure
from ..jobs.fitting import fit_profile
from ..jobs.named_files import read_areas, read_files, read_paths, split_name
from ..planning.comparison import describe_ranking
from ..reports.fit_report import fit_report
from ..reports.validation_report import describe_validation
from ..scoring.scoring import score_paths
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.parameters.case import VALIDATING
from ..values.parameters.planning import SEEDS, WORKERS
from ..values.typed_text import parse_counts, parse_numbers
from .options import values_of
from .reading import input_files, read_mission, read_scenario, read_sources
from .repeats import listed


def demo(options: Namespace, feedback: Feedback) -> None:
    comparison = run_demo(options.out, feedback)
    print(*describe_ranking(comparison.ranking()), f"Report: {options.out / REPORT_FILE}", sep="\n")


def fit(options: Namespace, feedback: Feedback) -> None:
    profile, fitted = fit_profile(
        options.percentiles,
        options.cases,
        name=options.name,
        source=options.source,
        sample_size=options.sample_size,
        climate=options.climate,
        weights=own_weights(", ".join(listed(options.weights)), options.weights_file, feedback),
        feedback=feedback,
    )
    with blaming("out"), staged(filter(None, [options.cases, options.weights_file])) as staging:
        write_profile(profile, staging.path_for(options.out))
        if options.report:
            staging.path_for(options.report).write_text(fit_report(profile, fitted), encoding="utf-8")
    print(f"Profile: {options.out}")


def validate(options: Namespace, feedback: Feedback) -> None:
    trial = validating.Trial(
        models=[model.strip() for model in ",".join(listed(options.models)).split(",")],
        profile=read_profile(options.profile, feedback) if options.profile else None,
        **values_of(options, VALIDATING),
    )
    validation = validating.validate(options.cases, trial, read_sources(options), _with_progress(feedback))
    with blaming("out"), staged(input_files(options, options.cases, options.profile, *options.layers)) as staging:
        validating.save_validation(validation, trial, options.cases.name, options.out, staging)
    if options.json:
        tables = {"summary": validation.summary(), "differences": validation.differences()}
        print(json.dumps({key: json.loads(each.to_json(orient="records")) for key, each in tables.items()}, indent=2))
    else:
        print(*describe_validation(validation), f"Report: {options.out / validating.REPORT_FILE}", sep="\n")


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
    inputs = input_files(options, *files, *listed(options.no_fly), *listed(options.within))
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
    with blaming("out"), staged(input_files(options)) as staging:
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
        design, options.out, _with_progress(feedback), workers=workers, authors_columns=options.authors_table
    ).results
    print(
        *describe_results(results), f"Conventions: {options.conventions}. Report: {options.out / REPORT_FILE}", sep="\n"
    )


def _with_progress(feedback: Feedback) -> Feedback:
    tenths = {0}

    def on_progress(share: float) -> None:
        if int(share * 10) not in tenths:
            tenths.add(int(share * 10))
            feedback.info(f"{int(share * 10) * 10}%")

    return replace(feedback, on_progress=on_progress)

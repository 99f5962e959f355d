"""These commands make, judge, export and import plans. Each reads its options, calls a job and shows the result.

A command imports its job itself, since the others would cost it time to load.
"""

from __future__ import annotations

import json
from argparse import Namespace
from pathlib import Path

from ..jobs.outputs import save_frame, staged_outputs
from ..reports import styles
from ..values.feedback import Feedback
from ..values.parameters import export as exporting
from ..values.parameters import flights, maps, planning
from .options import listed, values_of, words_of
from .reading import protected_files, read_flown, read_mission, read_scenario, with_progress, write_out


def plan(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.plans import describe_paths, plan_paths

    mission = read_mission(options, "plan", feedback)
    paths = plan_paths(
        read_scenario(options, feedback),
        options.planner,
        mission,
        **values_of(options, [planning.NO_FLY, planning.WITHIN, planning.AFTER, planning.HEADING_DEG]),
        **values_of(options, [planning.SEED, planning.RULES, planning.OBJECTIVE, planning.EFFORT]),
        feedback=feedback,
    )
    inputs = [*listed(options.no_fly), *listed(options.within), *listed(options.after)]
    write_out(paths, options, styles.paths(paths["drone"]), feedback, *inputs)
    print(f"{describe_paths(paths)}: {options.out}")


def score(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.scores import figures_of, known_radio_shadow, score_paths

    mission = read_mission(options, "score", feedback)
    result = score_paths(
        read_scenario(options, feedback),
        read_flown(options, mission, feedback),
        mission,
        **values_of(options, [planning.PERSONS, planning.DRONE_FIELD, planning.RULES]),
        feedback=feedback,
    )
    if options.conflicts or options.radio_shadow:
        with staged_outputs(inputs=protected_files(options, *options.paths, *listed(options.persons))) as staging:
            if options.conflicts:
                save_frame(result.conflicts, options.conflicts, styles.conflicts(), "conflicts", staging, feedback)
            if options.radio_shadow:
                shadow = known_radio_shadow(result)
                save_frame(shadow, options.radio_shadow, styles.radio_shadow(), "radio_shadow", staging, feedback)
    print(json.dumps(figures_of(result), indent=2) if options.json else "\n".join(result.describe()))


def compare(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.comparisons import compare_plans

    files = listed(options.paths)
    inputs = protected_files(options, *files, *listed(options.no_fly), *listed(options.within))
    with staged_outputs(inputs=inputs) as staging:
        comparison = compare_plans(
            read_scenario(options, feedback),
            [*words_of(options.planners), *map(Path, files)],
            read_mission(options, "compare", feedback),
            options.count,
            **values_of(options, [planning.NO_FLY, planning.WITHIN, planning.SEED, planning.RULES, planning.EFFORT]),
            report=options.out,
            staging=staging,
            feedback=feedback,
        )
    print(*comparison.describe(), f"Report: {options.out}", sep="\n")


def plot(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.figures import save_figure

    scenario = read_scenario(options, feedback)
    with staged_outputs("out", protected_files(options)) as staging:
        values = values_of(options, [planning.PATHS, planning.PERSONS, planning.SECONDS])
        save_figure(scenario, options.out, **values, staging=staging, feedback=feedback)
    print(f"Figure: {options.out}")


def export(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.exporting import export_mission

    inputs = protected_files(options, *options.paths, *listed(options.no_fly), options.elevation)
    with staged_outputs(inputs=inputs) as staging:
        files = export_mission(
            options.paths,
            options.out,
            mission=read_mission(options, "export", feedback),
            scenario=read_scenario(options, feedback) if options.scenario else None,
            **values_of(options, [exporting.NO_FLY, exporting.ELEVATION, exporting.ELEVATION_UNIT, maps.ELEVATION_CRS]),
            **values_of(options, exporting.SETTINGS),
            staging=staging,
            feedback=feedback,
        )
        if options.conflicts:
            save_frame(files.exported.conflicts, options.conflicts, styles.conflicts(), "conflicts", staging, feedback)
    print(*files, sep="\n")


def import_(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.flights import read_flights

    values = values_of(options, [flights.MAX_SPEED_MPS, flights.CLEAN, *flights.READING, *flights.STATED])
    paths = read_flights(options.files, **values, feedback=feedback)
    write_out(paths, options, styles.flown(paths["drone"]), feedback, *options.files)
    print(f"{len(paths):,} paths, {paths['length_km'].sum():,.2f} km: {options.out}")


def benchmark(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.benchmarks import run_benchmark

    result = run_benchmark(
        options.scenarios,
        words_of(options.planners),
        read_mission(options, "benchmark", feedback),
        sizes=words_of(options.sizes),
        drones=listed(options.team_sizes),
        budgets_km=listed(options.budgets_km),
        persons=options.count,
        **values_of(options, [*planning.BENCHMARKING, planning.WORKERS]),
        out=options.out,
        scheduler=options.scheduler,
        feedback=with_progress(feedback),
    )
    print(*result.describe(), f"Conventions: {options.conventions}. Report: {result.report_file}", sep="\n")


def demo(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.demo import REPORT_FILE, run_demo

    print(*run_demo(options.out, feedback).describe(), f"Report: {options.out / REPORT_FILE}", sep="\n")

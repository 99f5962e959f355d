"""These commands make, score, compare and draw plans."""

from __future__ import annotations

import json
from argparse import Namespace
from pathlib import Path

from ..values.feedback import Feedback
from ..values.parameters import assignments, flights, maps, planning
from ..values.parameters.kinds import File
from ..values.parameters.mission import mission_parameters
from ..values.vocabulary import USUAL_PLANNERS
from .command import JSON, SCENARIO, command, layer_output, output, print_result
from .options import listed, values_of, words_of

_CONFLICTS = File(key="conflicts", help="A line layer to write, of where drones come too near each other.")
_REACH = File(key="reach", help="A polygon layer to write, of the ground that each launch point can reach.")
_TOTALS = File(key="totals", help="A CSV file to write, with a row of totals for each plan.")
_SCORED = File(key="scored", help="A line layer to write, of the paths with their own fields and their scores.")
_PLANS = File(key="all_plans", help="A line layer to write, of all plans, which its field plan tells apart.")
_RADIO_SHADOW = File(
    key="radio_shadow", help="A line layer to write, of where the terrain hides a drone from its launch point."
)


@command(
    "plan a path for each drone",
    "planpaths",
    [
        *SCENARIO,
        maps.SEARCH_SIZE,
        planning.PLANNER,
        *mission_parameters("plan"),
        planning.NO_FLY,
        planning.WITHIN,
        maps.HAZARDS,
        planning.AFTER,
        planning.HEADING_DEG,
        planning.OBJECTIVE,
        planning.EFFORT,
        planning.RULES,
        planning.SEED,
        _REACH,
        layer_output("line"),
    ],
)
def plan(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.launching import launch_reach
    from ..jobs.outputs import save_frame, staged_outputs
    from ..jobs.plans import describe_paths, plan_paths, score_of_planned
    from ..reports import styles
    from .reading import protected_files, read_mission, read_scenario

    mission = read_mission(options, "plan", feedback)
    scenario = read_scenario(options, feedback)
    paths = plan_paths(
        scenario,
        options.planner,
        mission,
        **values_of(options, [planning.NO_FLY, planning.WITHIN, planning.AFTER, planning.HEADING_DEG]),
        **values_of(options, [planning.SEED, planning.RULES, planning.OBJECTIVE, planning.EFFORT]),
        hazards=options.hazards,
        feedback=feedback.part(0, 0.9),
    )
    result = score_of_planned(scenario, paths, feedback.part(0.9, 1))
    inputs = [*listed(options.no_fly), *listed(options.within), *listed(options.after)]
    with staged_outputs("out", protected_files(options, *inputs)) as staging:
        save_frame(paths, options.out, styles.paths(paths["drone"]), "out", staging, feedback)
        if options.reach:
            ground = launch_reach(scenario, paths=paths, feedback=feedback.part(1, 1))
            save_frame(ground, options.reach, styles.launch_reach(), "reach", staging, feedback)
    print_result([result.describe_probability(), f"{describe_paths(paths)}: {options.out}"], feedback)


@command(
    "score any paths",
    "scorepaths",
    [
        *SCENARIO,
        maps.SEARCH_SIZE,
        planning.PATHS,
        *assignments.SEARCHED_ON_FOOT,
        *flights.READING,
        *flights.STATED,
        planning.PERSONS,
        planning.DRONE_FIELD,
        *planning.ALTERNATIVES,
        planning.NO_FLY,
        maps.HAZARDS,
        *mission_parameters("score"),
        _TOTALS,
        _SCORED,
        _CONFLICTS,
        _RADIO_SHADOW,
        planning.RULES,
        JSON,
    ],
)
def score(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.outputs import save_frame, save_table, staged_outputs
    from ..jobs.scores import figures_of, figures_of_plans, known_radio_shadow, score_plans
    from ..reports import styles
    from .reading import protected_files, read_flown, read_mission, read_scenario

    mission = read_mission(options, "score", feedback)
    plans = score_plans(
        read_scenario(options, feedback),
        read_flown(options, mission, feedback),
        mission,
        **values_of(options, [planning.PERSONS, planning.DRONE_FIELD, *planning.ALTERNATIVES, planning.RULES]),
        **values_of(options, [*assignments.SEARCHED_ON_FOOT, planning.NO_FLY, maps.HAZARDS]),
        feedback=feedback,
    )
    inputs = [*options.paths, *listed(options.persons), *listed(options.no_fly)]
    with staged_outputs(inputs=protected_files(options, *inputs)) as staging:
        if options.totals:
            save_table(plans.ranking(), options.totals, "totals", staging)
        if options.scored:
            lines = plans.lines()
            save_frame(lines, options.scored, styles.scored_lines(lines, plans.scores), "scored", staging, feedback)
        if options.conflicts:
            conflicts = plans.joined(lambda each: each.conflicts)
            save_frame(conflicts, options.conflicts, styles.conflicts(), "conflicts", staging, feedback)
        if options.radio_shadow:
            shadow = plans.joined(known_radio_shadow)
            save_frame(shadow, options.radio_shadow, styles.radio_shadow(), "radio_shadow", staging, feedback)
    if options.json:
        figures = figures_of_plans(plans) if plans.is_split else figures_of(plans.scores[plans.best])
        print_result([json.dumps(figures, indent=2)], feedback)
    else:
        print_result(plans.describe(), feedback)


@command(
    "rank planners and your own plans, and write a report",
    "compareplanners",
    [
        *SCENARIO,
        maps.SEARCH_SIZE,
        planning.PATHS.replace_in_command(flags=("--paths",), required=False, help="Each file is one plan of yours."),
        planning.DRONE_FIELD,
        *planning.ALTERNATIVES,
        planning.SAME_TIME,
        planning.PLANNERS.replace(default=USUAL_PLANNERS),
        *mission_parameters("compare"),
        planning.NO_FLY,
        planning.WITHIN,
        maps.HAZARDS,
        planning.COUNT,
        planning.EFFORT,
        planning.RULES,
        planning.SEED,
        _PLANS,
        output("FILE", "The report, an HTML file."),
    ],
)
def compare(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.comparisons import compare_plans
    from ..jobs.outputs import save_frame, staged_outputs
    from ..reports import styles
    from .reading import protected_files, read_mission, read_scenario

    files = listed(options.paths)
    inputs = protected_files(options, *files, *listed(options.no_fly), *listed(options.within))
    with staged_outputs(inputs=inputs) as staging:
        comparison = compare_plans(
            read_scenario(options, feedback),
            [*words_of(options.planners), *map(Path, files)],
            read_mission(options, "compare", feedback),
            options.count,
            **values_of(options, [planning.NO_FLY, planning.WITHIN, planning.SEED, planning.RULES]),
            **values_of(options, [planning.EFFORT, planning.DRONE_FIELD, *planning.ALTERNATIVES]),
            same_time=options.same_time,
            hazards=options.hazards,
            report=options.out,
            staging=staging,
            feedback=feedback,
        )
        if options.all_plans:
            style = styles.plans(comparison.scores)
            save_frame(comparison.paths(), options.all_plans, style, "all_plans", staging, feedback)
    print_result([*comparison.describe(), f"Report: {options.out}"], feedback)


@command(
    "draw the map and any paths, as a picture or an animation",
    None,
    [
        *SCENARIO,
        maps.SEARCH_SIZE,
        planning.PATHS.replace_in_command(flags=("--paths",), required=False),
        planning.PERSONS,
        planning.SECONDS,
        output("FILE", "A .png, .pdf or .svg, or for an animation a .gif or .mp4."),
    ],
)
def plot(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.figures import save_figure
    from ..jobs.outputs import staged_outputs
    from .reading import protected_files, read_scenario

    scenario = read_scenario(options, feedback)
    with staged_outputs("out", protected_files(options)) as staging:
        values = values_of(options, [planning.PATHS, planning.PERSONS, planning.SECONDS])
        save_figure(scenario, options.out, **values, staging=staging, feedback=feedback)
    print(f"Figure: {options.out}")

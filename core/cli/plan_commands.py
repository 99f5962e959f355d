"""These commands make, score, compare and draw plans."""

from __future__ import annotations

import json
from argparse import Namespace
from pathlib import Path

from ..values.feedback import Feedback
from ..values.parameters import flights, maps, planning
from ..values.parameters.kinds import File
from ..values.parameters.mission import mission_parameters
from ..values.vocabulary import USUAL_PLANNERS
from .command import JSON, SCENARIO, command, layer_output, output
from .options import listed, values_of, words_of

_CONFLICTS = File(key="conflicts", help="A line layer to write, of where drones come too near each other.")
_REACH = File(key="reach", help="A polygon layer to write, of the ground that each launch point can reach.")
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
    from ..jobs.plans import describe_paths, plan_paths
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
        feedback=feedback,
    )
    inputs = [*listed(options.no_fly), *listed(options.within), *listed(options.after)]
    with staged_outputs("out", protected_files(options, *inputs)) as staging:
        save_frame(paths, options.out, styles.paths(paths["drone"]), "out", staging, feedback)
        if options.reach:
            ground = launch_reach(scenario, paths=paths, feedback=feedback)
            save_frame(ground, options.reach, styles.launch_reach(), "reach", staging, feedback)
    print(f"{describe_paths(paths)}: {options.out}")


@command(
    "score any paths",
    "scorepaths",
    [
        *SCENARIO,
        maps.SEARCH_SIZE,
        planning.PATHS,
        *flights.READING,
        *flights.STATED,
        planning.PERSONS,
        planning.DRONE_FIELD,
        maps.HAZARDS,
        *mission_parameters("score"),
        _CONFLICTS,
        _RADIO_SHADOW,
        planning.RULES,
        JSON,
    ],
)
def score(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.outputs import save_frame, staged_outputs
    from ..jobs.scores import figures_of, known_radio_shadow, score_paths
    from ..reports import styles
    from .reading import protected_files, read_flown, read_mission, read_scenario

    mission = read_mission(options, "score", feedback)
    result = score_paths(
        read_scenario(options, feedback),
        read_flown(options, mission, feedback),
        mission,
        **values_of(options, [planning.PERSONS, planning.DRONE_FIELD, planning.RULES, maps.HAZARDS]),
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


@command(
    "rank planners and your own plans, and write a report",
    "compareplanners",
    [
        *SCENARIO,
        maps.SEARCH_SIZE,
        planning.PATHS.replace_in_command(flags=("--paths",), required=False, help="Each file is one plan of yours."),
        planning.PLANNERS.replace(default=USUAL_PLANNERS),
        *mission_parameters("compare"),
        planning.NO_FLY,
        planning.WITHIN,
        maps.HAZARDS,
        planning.COUNT,
        planning.EFFORT,
        planning.RULES,
        planning.SEED,
        output("FILE", "The report, an HTML file."),
    ],
)
def compare(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.comparisons import compare_plans
    from ..jobs.outputs import staged_outputs
    from .reading import protected_files, read_mission, read_scenario

    files = listed(options.paths)
    inputs = protected_files(options, *files, *listed(options.no_fly), *listed(options.within))
    with staged_outputs(inputs=inputs) as staging:
        comparison = compare_plans(
            read_scenario(options, feedback),
            [*words_of(options.planners), *map(Path, files)],
            read_mission(options, "compare", feedback),
            options.count,
            **values_of(options, [planning.NO_FLY, planning.WITHIN, planning.SEED, planning.RULES, planning.EFFORT]),
            hazards=options.hazards,
            report=options.out,
            staging=staging,
            feedback=feedback,
        )
    print(*comparison.describe(), f"Report: {options.out}", sep="\n")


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

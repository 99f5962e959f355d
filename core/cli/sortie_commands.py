"""These commands follow a search sortie by sortie, and plan what is left of it."""

from __future__ import annotations

from argparse import Namespace

from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.parameters import maps, planning, sorties
from ..values.parameters.kinds import File
from ..values.parameters.mission import mission_parameters
from .command import SCENARIO, command, layer_output, print_result
from .options import listed, values_of

_ASSIGNMENTS = File(key="assignments", help="Assignments to list beside the plan. To mark one, give them as PATHS.")
_TABLE = File(key="table", help="A CSV file to write, with a row for each sortie and assignment.")


@command(
    "list each sortie with its times and its state, and set states",
    "marksorties",
    [
        sorties.LISTED,
        sorties.STATES,
        sorties.LOGS,
        _ASSIGNMENTS,
        _TABLE,
        layer_output("line or polygon").replace(required=False, help="The layer with the new states, to write."),
    ],
)
def sorties_(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.outputs import save_frame, save_table, staged_outputs
    from ..jobs.sorties import list_sorties, mark_sorties, style_of
    from .reading import protected_files

    if options.states and not options.out:
        raise InputError("The new states would be lost. Name the layer to write them to.", "out")
    marked = mark_sorties(options.paths, options.states or (), feedback=feedback)
    found = list_sorties(marked, options.assignments, options.logs or None, feedback=feedback)
    inputs = protected_files(options, options.paths, options.assignments, *listed(options.logs))
    with staged_outputs(inputs=inputs) as staging:
        if options.out:
            save_frame(marked, options.out, style_of(marked), "out", staging, feedback)
        if options.table:
            save_table(found.table(), options.table, "table", staging)
    print_result(found.describe(), feedback)


@command(
    "plan what is left of a search, or an area first, and keep what is in the air or done",
    "replanpaths",
    [
        *SCENARIO,
        maps.SEARCH_SIZE,
        sorties.PLAN,
        sorties.LOGS,
        *sorties.ON_THE_GROUND,
        sorties.AREA,
        *sorties.REPLANNING,
        *mission_parameters("replan"),
        planning.NO_FLY,
        planning.WITHIN,
        maps.HAZARDS,
        layer_output("line"),
    ],
)
def replan(options: Namespace, feedback: Feedback) -> None:
    from ..jobs import replanning
    from ..jobs.outputs import save_frame, staged_outputs
    from ..jobs.plans import score_of_planned
    from ..jobs.sorties import style_of
    from .reading import protected_files, read_mission, read_scenario

    scenario = read_scenario(options, feedback)
    result = replanning.replan(
        scenario,
        options.paths,
        read_mission(options, "replan", feedback),
        **values_of(options, [*sorties.REPLANNING, sorties.AREA, planning.NO_FLY, planning.WITHIN, maps.HAZARDS]),
        **values_of(options, sorties.ON_THE_GROUND),
        logs=options.logs or None,
        feedback=feedback.part(0, 0.9),
    )
    score = score_of_planned(scenario, result.layer, feedback.part(0.9, 1))
    inputs = [
        name
        for key in ("paths", "logs", "assignments", "area", "no_fly", "within")
        for name in listed(vars(options)[key])
    ]
    with staged_outputs("out", protected_files(options, *inputs)) as staging:
        save_frame(result.layer, options.out, style_of(result.layer), "out", staging, feedback)
    print_result([score.describe_probability(), *result.describe(), f"Plan: {options.out}"], feedback)

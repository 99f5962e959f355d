"""This command gives teams on foot and dogs their ground."""

from __future__ import annotations

import json
from argparse import Namespace

from ..values.feedback import SILENT, Feedback
from ..values.parameters import assignments, maps
from ..values.parameters.kinds import File
from ..values.parameters.mission import mission_parameters
from .command import JSON, SCENARIO, command, output, print_result
from .options import listed, values_of

_GPX = File(
    key="gpx", metavar="DIR", help="The folder for a GPX file of each assignment.", if_empty="NAME-gpx beside the layer"
)


@command(
    "give each team on foot and each dog its ground",
    "assignteams",
    [
        *SCENARIO,
        maps.SEARCH_SIZE,
        *mission_parameters("assign"),
        *assignments.ASSIGNING,
        _GPX,
        JSON,
        output("FILE", "A layer of the assignments, in the format of its extension."),
    ],
)
def assign(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.assignments import assign_teams, describe_assignments, save_gpx
    from ..jobs.outputs import save_frame, staged_outputs
    from ..reports import styles
    from .reading import protected_files, read_mission, read_scenario

    mission = read_mission(options, "assign", feedback)
    scenario = read_scenario(options, feedback)
    values = values_of(options, assignments.ASSIGNING)
    values["paths"] = options.paths or None
    layer = assign_teams(scenario, mission, **values, feedback=feedback)
    folder = options.gpx or options.out.with_name(f"{options.out.stem}-gpx")
    inputs = protected_files(options, *listed(options.paths), options.segments, options.redrawn, options.assignments)
    with staged_outputs("out", inputs) as staging:
        style = styles.assignments(layer["drone"], are_routes=not layer.area.any())
        save_frame(layer, options.out, style, "out", staging, feedback)
        save_gpx(scenario, layer, folder, staging=staging, feedback=SILENT)
    if options.json:
        rows = json.loads(layer.drop(columns="geometry").to_json(orient="records"))
        print_result([json.dumps({"pos": layer["pos"].sum(), "assignments": rows}, indent=2)], feedback)
    else:
        print_result([*describe_assignments(layer), f"Assignments: {options.out}", f"GPX files: {folder}"], feedback)

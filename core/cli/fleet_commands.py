"""This command tells how many drones and batteries a search needs."""

from __future__ import annotations

import json
from argparse import Namespace

from ..values.feedback import Feedback
from ..values.parameters import fleet as sizing
from ..values.parameters import maps, planning
from ..values.parameters.kinds import File
from ..values.parameters.mission import mission_parameters
from .command import JSON, SCENARIO, command
from .options import listed, values_of

_QUESTION = (sizing.DRONES, sizing.SORTIES, sizing.TARGET, sizing.NAME)
_GROUND = (planning.NO_FLY, planning.WITHIN, maps.HAZARDS)


@command(
    "estimate what each number of drones and sorties would find",
    "sizefleet",
    [
        *SCENARIO,
        maps.SEARCH_SIZE,
        *_QUESTION,
        *mission_parameters("fleet"),
        *_GROUND,
        File(key="table", flags=("--out",), help="A CSV table to write, with a row for each team."),
        File(key="report", help="An .html report to write, or its charts alone as .png, .pdf or .svg."),
        JSON,
    ],
)
def fleet(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.fleets import size_fleet
    from ..jobs.outputs import staged_outputs
    from .reading import protected_files, read_mission, read_scenario

    with staged_outputs(inputs=protected_files(options, *listed(options.no_fly), *listed(options.within))) as staging:
        sized = size_fleet(
            read_scenario(options, feedback),
            read_mission(options, "fleet", feedback),
            **values_of(options, [*_QUESTION, *_GROUND]),
            table=options.table,
            report=options.report,
            staging=staging,
            feedback=feedback,
        )
    print(json.dumps(sized.summary(), indent=2) if options.json else "\n".join(sized.describe()))

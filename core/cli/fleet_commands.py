"""This command tells how many drones and batteries a search needs."""

from __future__ import annotations

import json
from argparse import Namespace
from typing import TYPE_CHECKING

from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.parameters import fleet as sizing
from ..values.parameters import maps, planning
from ..values.parameters.kinds import File
from ..values.parameters.mission import mission_parameters
from .command import JSON, SCENARIO, command
from .options import listed, values_of

if TYPE_CHECKING:
    from .. import DistrictFleets, Fleet

_QUESTION = (sizing.DRONES, sizing.SORTIES, sizing.TARGET)
_GROUND = (planning.NO_FLY, planning.WITHIN, maps.HAZARDS)


@command(
    "estimate what each number of drones and sorties would find",
    "sizefleet",
    [
        maps.MAP.replace_in_command(required=False, if_empty="those of --district"),
        *SCENARIO[1:],
        sizing.DISTRICT,
        maps.SEARCH_SIZE,
        *_QUESTION,
        sizing.NAME,
        *mission_parameters("fleet"),
        *_GROUND,
        File(key="table", flags=("--out",), help="A CSV table to write, with a row for each team."),
        File(key="choices", help="For a district: a point layer to write, with the team for each scenario."),
        File(key="report", help="An .html report to write, or its charts alone as .png, .pdf or .svg."),
        JSON,
    ],
)
def fleet(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.district_index import District
    from ..jobs.fleets import check_map_or_district, size_district_fleets, size_fleet
    from ..jobs.outputs import input_files, save_frame, staged_outputs
    from ..reports import styles
    from .reading import protected_files, read_mission, read_scenario

    check_map_or_district(options.scenario is not None, options.district is not None, options.name)
    if options.choices and options.district is None:
        raise InputError("The team for each scenario needs a district. Give one, or leave this out.", "choices")
    district = None if options.district is None else District.of(options.district)
    inputs = protected_files(options, *listed(options.no_fly), *listed(options.within))
    if district is not None:
        inputs += input_files([district.file], district.maps())
    mission = read_mission(options, "fleet", feedback)
    with staged_outputs(inputs=inputs) as staging:
        given = values_of(options, [*_QUESTION, *_GROUND])
        given |= {"table": options.table, "report": options.report, "staging": staging, "feedback": feedback}
        sized: Fleet | DistrictFleets
        if district is None:
            sized = size_fleet(read_scenario(options, feedback), mission, **values_of(options, [sizing.NAME]), **given)
        else:
            sized = size_district_fleets(district, mission, size=options.size, **given)
            if options.choices:
                save_frame(sized.choices, options.choices, styles.district_fleets(), "choices", staging, feedback)
    print(json.dumps(sized.summary(), indent=2) if options.json else "\n".join(sized.describe()))

"""The algorithm sarenv:caselog shows a case's log, and adds to it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...core.values.feedback import Feedback
from ...core.values.parameters import maps, record
from ..parameters import map_parameters
from ..parameters.definitions import POINTS, Parameter, from_table, sink
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class CaseLog(Algorithm):
    def about(self) -> About:
        return About(
            id="caselog",
            title=tr("Case log"),
            group="flights",
            shown="MAP TEXT KIND TIME PLACE TASKED INCIDENT DESCRIPTION",
            tags=tr("log,note,tasking,clue,result,description,incident"),
            help=tr(
                "Shows a case's timed log as a layer, and adds to it.\n\n"
                "Build scenario and Update probability enter their clues and results by themselves. Add your notes "
                "here, and the plans and assignments that you hand out.\n\n"
                "The log is stored with the map. So go on with the map that comes out here."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP, record.TEXT, record.KIND, record.TIME, record.TIME_ZONE, record.PLACE)
        yield from from_table(record.TASKED, *record.NEW_NAMES)
        yield from map_parameters.ipp_of_raster()
        yield sink("LOG", tr("Log"), POINTS, tr("A feature for each entry, with its place if it has one."))
        yield from map_parameters.map_output("OUTPUT", tr("Map with the log"))
        yield from map_parameters.scenario_folder(tr("A new folder, with the map and its log."))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.case_log import log_case, log_layer
        from ...core.jobs.scenarios import save_features_beside, save_scenario

        logged = log_case(
            inputs.scenario(feedback),
            **inputs.values([record.TEXT, record.KIND, record.TIME, record.TIME_ZONE, *record.NEW_NAMES]),
            place=inputs.position("PLACE"),
            tasked=[frame for _, frame in inputs.named_frames("TASKED")],
            feedback=feedback,
        )
        outputs.log_lines([*logged.record.describe(), *logged.record.describe_log()])
        outputs.layer("LOG", log_layer(logged), "Point", tr("Log"))
        outputs.map("OUTPUT", logged)
        if logged.features is not None:
            save_features_beside(logged, outputs.results["OUTPUT"], outputs.staging, feedback)
        if folder := outputs.scenario_folder():
            save_scenario(logged, folder, staging=outputs.staging, feedback=feedback)
        outputs.values(MAP_PROBABILITY=logged.total)

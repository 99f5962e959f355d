"""sarenv:updateprobability"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import (
    QgsProcessingOutputNumber,
)

from ...core.values.feedback import Feedback
from ...core.values.parameters import case, maps
from ..parameters import flight_parameters, map_parameters
from ..parameters.definitions import Parameter
from ..parameters.table import from_table
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class UpdateProbability(Algorithm):
    def about(self) -> About:
        return About(
            id="updateprobability",
            title=tr("Update probability"),
            advises=True,
            group="flights",
            shown="MAP PATHS CAMERA POD CLUE_TEXT CLUE_CONFIDENCE DIRECTION_DEG HOURS_MISSING",
            tags=tr("bayes,remaining,pod,pos,success,next search,period,clue,direction,hypothesis"),
            help=tr(
                "Makes the map that remains after a search that found nobody, for planning the next one.\n\n"
                "Ground keeps 1 - POD of its probability for each pass. Then all is scaled up, the rest of the world "
                "too, so that it sums to 1 again.\n\n"
                "Unless the paths record it, name the camera or the aircraft, or give a POD. A camera's POD falls "
                "with height and under trees, by assumed constants, and a person "
                "who was hidden on one pass stays hidden on the next. Imported tracks count at their own heights and "
                "gimbal angles, without what the terrain hid.\n\n"
                "A clue, a direction of travel, a hypothesis or a time missing makes the map anew, as if it had been "
                "known from the start. All earlier flights count on it. A new direction replaces the earlier one, and "
                "so does a clue at the same place.\n\n"
                "The first map and all flights are kept beside the updated map, and in the scenario folder. Keep them "
                "with it: they tell the next update which part of a cell was seen."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP, case.FLOWN)
        yield from flight_parameters.mission("update")
        yield from flight_parameters.stated()
        yield from from_table(*case.NEW_DIRECTION)
        yield from map_parameters.news()
        yield from from_table(*case.DATA_FOR_NEWS)
        yield from map_parameters.ipp_of_raster()
        yield from map_parameters.map_output("OUTPUT", tr("Updated map"))
        yield from map_parameters.scenario_folder(tr("A new folder, with the first map and all flights."))
        yield from map_parameters.case_outputs()
        yield QgsProcessingOutputNumber("POS", tr("This search's probability of success"))
        yield QgsProcessingOutputNumber("CUMULATIVE_POS", tr("Cumulative probability of success"))
        yield QgsProcessingOutputNumber("REST_OF_WORLD", tr("Probability that the person is off the map"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.remaking import remade
        from ...core.jobs.saving import save_operation
        from ...core.operation.operation import Operation

        mission = inputs.mission("update")
        news = inputs.news()
        news.require(has_paths=inputs.is_given("PATHS"))
        operation = remade(Operation.of(inputs.scenario(feedback), feedback), news, feedback)
        if inputs.is_given("PATHS"):
            paths = inputs.as_stated(inputs.frame("PATHS"))
            operation = operation.after(paths, mission, inputs.source_name("PATHS"), feedback)
        for line in operation.describe():
            feedback.info(line)
        searches = len(operation.now.origin.searches)
        outputs.map("OUTPUT", operation.now, tr("Probability after search {}").format(searches) if searches else None)
        if news:
            outputs.case(operation.now)
        outputs.scenario_folder(lambda folder, staging: save_operation(operation, folder, staging, feedback))
        outputs.values(**{key.upper(): value for key, value in operation.figures().items()})

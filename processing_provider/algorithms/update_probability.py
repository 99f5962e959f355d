"""The algorithm sarenv:updateprobability updates a map with flights and clues."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber

from ...core.values.feedback import SILENT, Feedback
from ...core.values.parameters import assignments, case, maps
from ..parameters import flight_parameters, map_parameters
from ..parameters.definitions import Parameter, from_table
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs

_CASE_KEYS = ("DIRECTION_DEG", "CLUE", "CLUE_TEXT", "CLUES", "HYPOTHESES", "HOURS_MISSING", "LAST_SEEN")


class UpdateProbability(Algorithm):
    def about(self) -> About:
        return About(
            id="updateprobability",
            title=tr("Update probability"),
            advises=True,
            group="flights",
            shown="MAP PATHS CAMERA POD ASSIGNMENTS REPORTED CLUE_TEXT CLUE_CONFIDENCE",
            tags=tr("bayes,remaining,pod,pos,success,next search,period,clue,direction,hypothesis"),
            help=tr(
                "Makes the map that remains after a search that found nobody, for planning the next one.\n\n"
                "Ground keeps 1 - POD of its probability for each pass. Then all is scaled up, the rest of the world "
                "too, so that it sums to 1 again.\n\n"
                "Unless the paths record it, name the camera or the aircraft, or give a POD. A camera's POD falls "
                "with height and under trees, by assumed constants, and a person "
                "who was hidden on one pass stays hidden on the next. Imported tracks count at their own heights and "
                "gimbal angles, without what the terrain hid.\n\n"
                "A team on the ground counts with its track, or with the POD that it reports for its assignment. Once "
                "any sortie or assignment has begun, only those that are over count.\n\n"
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
        yield from from_table(*assignments.SEARCHED_ON_FOOT)
        yield from from_table(*case.NEW_DIRECTION)
        yield from map_parameters.clues_and_time()
        yield from from_table(*case.DATA_FOR_UPDATE)
        yield from map_parameters.ipp_of_raster()
        yield from map_parameters.map_output("OUTPUT", tr("Updated map"))
        yield from map_parameters.scenario_folder(tr("A new folder, with the first map and all flights."))
        yield from map_parameters.case_outputs()
        yield QgsProcessingOutputNumber("POS", tr("This search's chance of finding (POS)"))
        yield QgsProcessingOutputNumber("CUMULATIVE_POS", tr("Chance of finding (POS) so far"))
        yield QgsProcessingOutputNumber("REST_OF_WORLD", tr("Probability that the person is off the map"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core import Operation
        from ...core.jobs.scenarios import save_features_beside, save_scenario
        from ...core.jobs.updates import update_scenario

        mission = inputs.mission("update")
        known = inputs.case(case.NEW_DIRECTION)
        updated = update_scenario(
            inputs.scenario(feedback),
            inputs.flown_paths(),
            mission,
            **inputs.searched_on_foot(),
            **known,
            osm=inputs.path("OSM_FILE"),
            source=inputs.source_name("PATHS") if inputs.is_given("PATHS") else "",
            servers=inputs.servers(),
            feedback=feedback,
        )
        operation = Operation.of(updated, SILENT)
        outputs.log_lines(operation.describe())
        searches = len(updated.origin.searches)
        outputs.map("OUTPUT", updated, tr("Probability after search {}").format(searches) if searches else None)
        if updated.features is not None:
            save_features_beside(updated, outputs.results["OUTPUT"], outputs.staging, feedback)
        # After flights alone, the project already has the layers of the case.
        if known["cut_at_reach"] or updated.case.last_seen or any(map(inputs.is_given, _CASE_KEYS)):
            outputs.case(updated)
        if folder := outputs.scenario_folder():
            save_scenario(updated, folder, staging=outputs.staging, feedback=feedback)
        outputs.values(**{key.upper(): value for key, value in operation.figures().items()})

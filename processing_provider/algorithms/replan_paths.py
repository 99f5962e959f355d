"""The algorithm sarenv:replanpaths plans what is left of a search that has begun."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber

from ...core.values.feedback import Feedback
from ...core.values.parameters import assignments, maps, planning, sorties
from ..parameters import flight_parameters, map_parameters
from ..parameters.definitions import LINES, Parameter, from_table, sink
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class ReplanPaths(Algorithm):
    def about(self) -> About:
        return About(
            id="replanpaths",
            title=tr("Replan paths"),
            advises=True,
            group="search",
            shown="MAP PATHS STATES NOW FAILED WIND AREA PATTERN",
            tags=tr("aborted,failed,resume,clue,wind,search this area,polygon,pattern,batteries"),
            help=tr(
                "Plans the batteries that are left, after a sortie was aborted, a drone has failed, a clue has come "
                "or the wind has changed. For a clue, give the map that Update probability made.\n\n"
                "Sorties that are under way, flown or aborted stay as they are, and what they see is allowed for. A "
                "tasked one whose take-off has passed counts as under way. The new ones take off after now, and keep "
                "clear of those in the air.\n\n"
                "An area to search is flown first, in its pattern. The planner gets the other batteries.\n\n"
                "What you leave empty is as the plan records it, also the size and the polygons to search within."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP, maps.SEARCH_SIZE, sorties.PLAN, sorties.LOGS, sorties.AREA, *sorties.REPLANNING)
        yield from from_table(*sorties.ON_THE_GROUND)
        yield from flight_parameters.mission("replan")
        yield from from_table(planning.NO_FLY, planning.WITHIN)
        yield flight_parameters.trail_features()
        yield from map_parameters.hazards()
        yield from map_parameters.ipp_of_raster()
        yield sink("OUTPUT", tr("Paths"), LINES, tr("The whole plan: the sorties that are kept, and the new ones."))
        yield QgsProcessingOutputNumber("PROBABILITY", tr("Chance of finding (POS)"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.plans import score_of_planned
        from ...core.jobs.replanning import replan
        from ...core.jobs.sorties import style_of

        scenario = inputs.scenario_to_plan_on(feedback)
        result = replan(
            scenario,
            inputs.frame("PATHS"),
            inputs.mission("replan"),
            **inputs.values(sorties.REPLANNING),
            logs=inputs.optional_frame("LOGS"),
            assignments=inputs.optional_frame("ASSIGNMENTS"),
            reported=inputs.value(assignments.REPORTED),
            area=inputs.polygons("AREA"),
            no_fly=inputs.zones(),
            within=inputs.polygons("WITHIN"),
            hazards=inputs.hazards(),
            feedback=feedback.part(0, 0.9),
        )
        score = score_of_planned(scenario, result.layer, feedback.part(0.9, 1))
        outputs.log_lines([score.describe_probability(), *result.describe()])
        outputs.layer("OUTPUT", result.layer, "LineString", tr("Paths (planned anew)"), style_of(result.layer))
        outputs.values(PROBABILITY=score.probability)

"""sarenv:planpaths"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber

from ...core.values.feedback import Feedback
from ...core.values.planners import planner_names
from ...core.values.vocabulary import AUTO_SIZE
from .. import parameters
from ..base import About, Algorithm
from ..definitions import LINES, Parameter, choice, sink
from ..resources import tr

if TYPE_CHECKING:
    from ..inputs import Inputs
    from ..outputs import Outputs


class PlanPaths(Algorithm):
    def about(self) -> About:
        return About(
            id="planpaths",
            title=tr("Plan paths"),
            group="search",
            tags=tr("route,flight,coverage,pattern,spiral,concentric,pizza,greedy,random"),
            help=tr(
                "Plans a line for each drone, from the IPP until its budget is spent.\n\n"
                "spiral and concentric cut one pattern into a piece per drone. pizza gives each drone a wedge. "
                "greedy steps to the best neighbouring cell, and random to any."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from parameters.probability_map(AUTO_SIZE)
        yield choice(
            "PLANNER", tr("Planner"), planner_names(), "pizza", tr("Compare planners shows which does best here.")
        )
        yield from parameters.team()
        yield from parameters.sensor()
        yield parameters.overlap()
        yield parameters.seed()
        yield parameters.conventions()
        yield parameters.planner_file(tr("It is used in place of the planner chosen above."))
        yield from parameters.ipp(needed=False)
        yield sink("OUTPUT", tr("Paths"), LINES, tr("A line per drone, with its length and flight time."))
        yield QgsProcessingOutputNumber("LENGTH_KM", tr("Length of all paths (km)"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.compute.planning import plan_paths
        from ...core.files import styles
        from ...core.files.planner_files import choose_planner

        mission, planner = inputs.mission(), inputs.choice("PLANNER")
        if file := inputs.path("PLANNER_FILE"):
            planner = choose_planner(str(file), planner).name
        paths = plan_paths(
            inputs.scenario(feedback),
            planner,
            mission,
            inputs.integer("SEED"),
            conventions=inputs.choice("CONVENTIONS"),
            feedback=feedback,
        )
        outputs.layer("OUTPUT", paths, "LineString", tr("Paths ({})").format(planner), styles.paths(paths["drone"]))
        outputs.values(LENGTH_KM=paths["length_km"].sum())

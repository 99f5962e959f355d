"""The algorithm sarenv:planpaths plans a line for each drone and sortie."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber

from ...core.values.feedback import Feedback
from ...core.values.parameters import maps, planning
from ..parameters import flight_parameters, map_parameters
from ..parameters.definitions import LINES, POLYGONS, Parameter, from_table, sink
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class PlanPaths(Algorithm):
    def about(self) -> About:
        return About(
            id="planpaths",
            title=tr("Plan paths"),
            advises=True,
            group="search",
            shown="MAP PLANNER TEAM DRONES AIRCRAFT WIND LAUNCH_TEXT NO_FLY",
            tags=tr(
                "route,flight,coverage,pattern,optimised,lawnmower,square,contour,trails,spiral,pizza,greedy,no-fly"
            ),
            help=tr(
                "Plans a line for each drone and sortie, within its budget and around no-fly zones.\n\n"
                "optimised searches for the routes that find most, given the hills, the trees, each drone's camera and "
                "any earlier search. With an aircraft or a camera, the size auto lets it go wherever the battery "
                "reaches. lawnmower flies parallel tracks, square the expanding square and contour the contours, each "
                "on the best ground that an aircraft's battery covers, or in a polygon to search within. trails "
                "follows trails, roads and streams.\n\n"
                "The rest are the paper's baselines. spiral and concentric cut one pattern into a piece per drone. "
                "pizza gives each drone a wedge. greedy steps to the best neighbouring cell, and random to any.\n\n"
                "Each sortie comes home on its battery, in the wind that you give, and each drone gets an area of "
                "its own, in which the planner plans for it alone. The log gives the plan's chance of finding "
                "(POS), and Export mission the heights to set.\n\n"
                "For drones that differ, choose a team table with a row for each. The camera is the "
                "aircraft's own, unless a row or Advanced Parameters names another.\n\n"
                "The aircraft ideal is the paper's drone: its time is length / speed, and it is not kept apart."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP, maps.SEARCH_SIZE, planning.PLANNER)
        yield from flight_parameters.mission_and_constraints("plan")
        yield from from_table(planning.AFTER, planning.OBJECTIVE, planning.EFFORT, planning.SEED, planning.RULES)
        yield flight_parameters.planner_file(tr("It is used in place of the planner chosen above."))
        yield flight_parameters.trail_features()
        yield from map_parameters.hazards()
        yield from map_parameters.ipp_of_raster()
        yield sink(
            "OUTPUT",
            tr("Paths"),
            LINES,
            tr("A line per drone and sortie, with its length, times, waypoints and turns."),
        )
        help = tr("The ground that each launch point can reach.")
        yield sink("REACH", tr("Ground in reach"), POLYGONS, help, optional=True, by_default=False)
        yield QgsProcessingOutputNumber("PROBABILITY", tr("Chance of finding (POS)"))
        yield QgsProcessingOutputNumber("LENGTH_KM", tr("Length of all paths (km)"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.launching import launch_reach
        from ...core.jobs.plans import describe_paths, load_planner, plan_paths, score_of_planned
        from ...core.reports import styles

        mission = inputs.mission("plan")
        planner = inputs.choice("PLANNER")
        if file := inputs.path("PLANNER_FILE"):
            planner = load_planner(file, planner)
        scenario = inputs.scenario_to_plan_on(feedback)
        paths = plan_paths(
            scenario,
            planner,
            mission,
            after=inputs.optional_frame("AFTER"),
            objective=inputs.value(planning.OBJECTIVE),
            **inputs.planning(),
            feedback=feedback.part(0, 0.9),
        )
        score = score_of_planned(scenario, paths, feedback.part(0.9, 1))
        outputs.log_lines([score.describe_probability(), describe_paths(paths)])
        outputs.layer("OUTPUT", paths, "LineString", tr("Paths ({})").format(planner), styles.paths(paths["drone"]))
        if outputs.is_wanted("REACH"):
            ground = launch_reach(scenario, paths=paths, feedback=feedback.part(1, 1))
            outputs.layer("REACH", ground, "MultiPolygon", tr("Ground in reach"), styles.launch_reach())
        outputs.values(PROBABILITY=score.probability, LENGTH_KM=paths["length_km"].sum())

"""The algorithm sarenv:compareplanners ranks planners and the user's own plans."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import (
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterMultipleLayers,
)

from ...core.values.feedback import Feedback
from ...core.values.parameters import maps, planning
from ...core.values.vocabulary import SCORE_TITLES, USUAL_PLANNERS
from ..parameters import flight_parameters, map_parameters
from ..parameters.definitions import LINES, TABLE, Parameter, choice, from_table, helped, report, sink
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class ComparePlanners(Algorithm):
    def about(self) -> About:
        return About(
            id="compareplanners",
            title=tr("Compare planners"),
            group="search",
            shown="MAP PLANNERS PATHS EACH_FEATURE SAME_TIME DRONES AIRCRAFT NO_FLY",
            tags=tr("rank,report,baselines,evaluate,leaderboard"),
            help=tr(
                "Ranks planners and your own plans on one map, and writes a report with a map of each.\n\n"
                "Your plans are scored as drawn. The ranking notes those that start elsewhere, exceed the "
                "budget or the battery, enter a no-fly zone, fail to return or use more drones than the planners "
                "get. A value that you give here overrules what your plans record, and the log says so. An "
                "aircraft, camera, wind or start that they all record alike holds for the planners too.\n\n"
                "A layer is one team, unless a plan field, each feature by itself or an earlier ranking splits it into "
                "alternatives. For a fair comparison, give the planners the same time as your plan."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP, maps.SEARCH_SIZE, planning.PLANNERS.replace(default=USUAL_PLANNERS))
        yield helped(
            QgsProcessingParameterMultipleLayers("PATHS", tr("Your own plans"), LINES, optional=True),
            tr("Each line layer is one plan, ranked under the layer's name, unless it is split into alternatives."),
        )
        yield from flight_parameters.alternatives()
        yield from from_table(
            planning.SAME_TIME, planning.PERSONS.replace(if_empty=tr("they are sampled from the map"))
        )
        yield from flight_parameters.mission_and_constraints("compare")
        yield choice(
            "RANK_BY",
            tr("Rank by"),
            list(SCORE_TITLES),
            "probability",
            tr(
                "The score that orders the plans, and that optimised aims for. probability: the chance of finding. "
                "discounted_probability: the same, with late finds counting less. persons_found: of the lost persons."
            ),
        )
        yield from from_table(
            planning.DRONE_FIELD.replace(
                help=tr("Groups the features of your plans into drones, where they have it."), advanced=True
            ),
            planning.COUNT.replace(help=tr("Used where no lost persons are given."), advanced=True),
            planning.EFFORT,
            planning.SEED,
            planning.RULES,
        )
        yield flight_parameters.planner_file(tr("Its planners join those chosen above."))
        yield flight_parameters.trail_features()
        yield from map_parameters.hazards()
        yield from map_parameters.ipp_of_raster()
        yield sink("RANKING", tr("Ranking"), TABLE, tr("A row per plan, the best first."))
        yield report(tr("One HTML file that needs no other: the ranking, the scores over time and a map of each plan."))
        yield sink("PLANS", tr("All plans"), LINES, tr("The lines of every plan."), optional=True, by_default=False)
        yield QgsProcessingOutputString("BEST_PLAN", tr("Name of the best plan"))
        yield QgsProcessingOutputNumber("BEST_PROBABILITY", tr("The best plan's chance of finding (POS)"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.comparisons import compare_plans
        from ...core.reports import styles

        mission = inputs.mission("compare")
        comparison = compare_plans(
            inputs.scenario_to_plan_on(feedback),
            [*inputs.planners(), *inputs.named_frames("PATHS")],
            mission,
            inputs.frame("PERSONS") if inputs.is_given("PERSONS") else inputs.integer("COUNT"),
            rank_by=inputs.choice("RANK_BY"),
            drone_field=inputs.text("DRONE_FIELD"),
            **inputs.values([*planning.ALTERNATIVES, planning.SAME_TIME]),
            **inputs.planning(),
            report=outputs.path("REPORT") if outputs.is_wanted("REPORT") else None,
            staging=outputs.staging,
            feedback=feedback,
        )
        outputs.log_table(comparison.describe())
        ranking = comparison.ranking()
        outputs.table("RANKING", ranking, tr("Ranking"))
        outputs.layer("PLANS", comparison.paths(), "MultiLineString", tr("All plans"), styles.plans(comparison.scores))
        outputs.values(BEST_PLAN=ranking["plan"].iloc[0], BEST_PROBABILITY=ranking["probability"].iloc[0])

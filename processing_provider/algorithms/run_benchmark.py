"""The algorithm sarenv:runbenchmark runs planners on many scenarios."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import (
    Qgis,
    QgsProcessingOutputFile,
    QgsProcessingOutputHtml,
    QgsProcessingOutputNumber,
    QgsProcessingParameterMultipleLayers,
)

from ...core.values.feedback import Feedback
from ...core.values.parameters import planning
from ..parameters import flight_parameters
from ..parameters.definitions import Parameter, folder, folder_output, from_table, helped
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class RunBenchmark(Algorithm):
    def about(self) -> About:
        return About(
            id="runbenchmark",
            title=tr("Run benchmark"),
            group="research",
            shown="SCENARIOS MAPS PLANNERS SIZES TEAM_SIZES BUDGETS_KM SEEDS",
            tags=tr("sarenv,evaluate,experiment,figure 6,statistics,planners"),
            help=tr(
                "Runs planners on many scenarios, sizes, teams, budgets and seeds, and reports means with confidence "
                "intervals.\n\nA planner that fails gets a row that says why. Run it again with the same folder to "
                "resume. Here it uses one core; the command line uses all."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield folder(
            "SCENARIOS",
            tr("Folder of scenarios"),
            tr("A dataset, or one scenario folder, in either format."),
            optional=True,
        )
        yield helped(
            QgsProcessingParameterMultipleLayers(
                "MAPS", tr("Probability maps"), Qgis.ProcessingSourceType.Raster, optional=True
            ),
            tr("More scenarios, as raster layers."),
        )
        yield from from_table(
            planning.PLANNERS, planning.RINGS, planning.TEAM_SIZES, planning.BUDGETS_KM, planning.SEEDS
        )
        yield from flight_parameters.mission("benchmark")
        yield from from_table(planning.LAUNCH_OFFSET_M)
        yield from from_table(
            planning.COUNT.replace(advanced=True), planning.OBJECTIVE, planning.EFFORT, planning.RULES
        )
        yield flight_parameters.planner_file(tr("Its planners join those chosen above."))
        yield from from_table(planning.AUTHORS_TABLE, planning.SAVE_PATHS)
        yield folder_output(
            "OUTPUT", tr("Results folder"), tr("Gets results.csv, timelines.csv, the figures and report.html.")
        )
        yield QgsProcessingOutputHtml("REPORT", tr("Report"))
        yield QgsProcessingOutputFile("RESULTS", tr("Table of runs"))
        yield QgsProcessingOutputNumber("RUNS", tr("Runs"))
        yield QgsProcessingOutputNumber("FAILED", tr("Runs that failed"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.benchmarks import run_benchmark

        benchmark = run_benchmark(
            [*filter(None, [inputs.path("SCENARIOS")]), *inputs.raster_files("MAPS")],
            inputs.planners(),
            inputs.mission("benchmark"),
            sizes=inputs.choices("SIZES"),
            drones=inputs.text("TEAM_SIZES"),
            budgets_km=inputs.text("BUDGETS_KM"),
            persons=inputs.integer("COUNT"),
            **inputs.values(planning.BENCHMARKING),
            out=outputs.path("OUTPUT"),
            feedback=feedback,
        )
        outputs.log_table(benchmark.describe())
        outputs.values(REPORT=str(benchmark.report_file), RESULTS=str(benchmark.results_file))
        outputs.values(RUNS=len(benchmark.results), FAILED=(benchmark.results["error"] != "").sum())

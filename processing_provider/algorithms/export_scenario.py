"""The algorithm sarenv:exportscenario saves a scenario in the SAREnv authors' format."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ...core.values.feedback import Feedback
from ...core.values.parameters import maps
from ..parameters import map_parameters
from ..parameters.definitions import POLYGONS, Parameter, folder_output, from_table, source
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class ExportScenario(Algorithm):
    def about(self) -> About:
        return About(
            id="exportscenario",
            title=tr("Export scenario"),
            group="research",
            shown="MAP SIZE FEATURES",
            tags=tr("sarenv,dataset,heatmap,npy,save,folder"),
            help=tr(
                "Saves a map and its features in the SAREnv authors' format: heatmap.npy and features.geojson.\n\n"
                "Import scenario opens such a folder again."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP, maps.SEARCH_SIZE)
        yield source(
            "FEATURES", tr("Features"), POLYGONS, tr("The authors' library samples persons from them."), optional=True
        )
        yield from map_parameters.ipp_of_raster()
        yield folder_output("OUTPUT", tr("SAREnv folder"), tr("Gets the two files. Other files in it stay."))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.scenarios import save_scenario

        scenario = replace(inputs.scenario(feedback), feature_source=inputs.optional_frame("FEATURES"))
        save_scenario(scenario, outputs.path("OUTPUT"), format="sarenv", staging=outputs.staging, feedback=feedback)
        outputs.log_lines([tr("SAREnv folder: {}").format(outputs.path("OUTPUT")), scenario.describe_total()])

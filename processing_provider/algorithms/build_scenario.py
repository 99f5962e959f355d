"""sarenv:buildscenario"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...core.values.feedback import Feedback
from .. import parameters
from ..base import About, Algorithm
from ..definitions import Parameter
from ..resources import tr

if TYPE_CHECKING:
    from ..inputs import Inputs
    from ..outputs import Outputs


class BuildScenario(Algorithm):
    def about(self) -> About:
        return About(
            id="buildscenario",
            title=tr("Build scenario"),
            group="scenario",
            tags=tr("openstreetmap,osm,heatmap,probability,rings,ipp,start"),
            help=tr(
                "Start here: from the point where a person was last seen to a map of where they may be.\n\n"
                "This is Extract features and Probability map in one step, with the distance rings and the IPP as "
                "layers. The probability map alone is enough for every later step.\n\n"
                "Without a file, the data is downloaded from an Overpass server. Your own layers and rasters are "
                "among the advanced parameters."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from parameters.ipp()
        yield from parameters.osm_data()
        yield from parameters.profile()
        yield from parameters.map_settings()
        yield parameters.background_weight()
        yield from parameters.search_area()
        yield from parameters.own_layers()
        yield from parameters.own_raster()
        yield from parameters.scenario_outputs()

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.workflows.building import build_scenario

        outputs.scenario(*build_scenario(inputs.map_settings(), inputs.sources(), feedback))

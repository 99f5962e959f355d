"""sarenv:buildscenario"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterFolderDestination

from ...core.values.feedback import Feedback
from .. import parameters
from ..base import About, Algorithm
from ..definitions import LINES, POINTS, Parameter, helped, sink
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
        yield parameters.search_area()
        yield from parameters.own_layers()
        yield from parameters.own_raster()
        yield from parameters.map_output("MAP")
        yield parameters.features_output("FEATURES", optional=True)
        yield sink(
            "RINGS", tr("Rings"), LINES, tr("The distances that hold 25, 50, 75 and 95% of finds."), optional=True
        )
        yield sink("IPP_POINT", tr("IPP"), POINTS, tr("The initial planning point."), optional=True)
        yield helped(
            QgsProcessingParameterFolderDestination(
                "FOLDER", tr("Scenario folder"), optional=True, createByDefault=False
            ),
            tr("Saves probability.tif and scenario.gpkg, with their styles. The command line opens this folder too."),
        )

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.files import styles
        from ...core.workflows.building import build_scenario

        scenario, features = build_scenario(inputs.map_settings(feedback), inputs.sources(), feedback)
        outputs.map("MAP", scenario)
        # Shown, the features' colours would mix with the map's and cover the base map.
        outputs.layer("FEATURES", features, "MultiPolygon", tr("Features"), styles.features(), hidden=True)
        outputs.layer("RINGS", scenario.rings(), "LineString", tr("Rings"), styles.rings())
        outputs.layer("IPP_POINT", scenario.ipp_layer(), "Point", tr("IPP"), styles.ipp())
        outputs.folder("FOLDER", scenario, features)
        outputs.values(MAP_PROBABILITY=scenario.total)

"""The algorithm sarenv:basemap draws a base map from a scenario's own data."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterRasterDestination

from ...core.values.feedback import Feedback
from ...core.values.parameters import maps
from ..parameters import map_parameters
from ..parameters.definitions import ANY_GEOMETRY, LINES, POINTS, POLYGONS, Parameter, from_table, helped, sink, source
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class BaseMap(Algorithm):
    def about(self) -> About:
        return About(
            id="basemap",
            title=tr("Base map"),
            group="scenario",
            shown="MAP FEATURES",
            tags=tr("landmarks,hillshade,contours,roads,trails,streams,names,villages,offline,topographic"),
            help=tr(
                "Draws a map to find your way by, from a scenario's own data and with no network.\n\n"
                "Towns, villages and hamlets have their names. "
                "Roads, trails and streams are lines with theirs. Land cover, water and buildings are areas. "
                "Wires, masts, peaks and landing places have their own signs. A map with elevation also gets "
                "contours and hillshade. The probability above them only tints them."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP)
        help = tr("For a raster that has none. A map from Build scenario or Probability map brings its own.")
        yield source("FEATURES", tr("Features"), ANY_GEOMETRY, help, optional=True)
        yield from map_parameters.ipp_of_raster()
        yield sink("LINES", tr("Roads, trails and streams"), LINES, tr("With their class and name."))
        yield sink("AREAS", tr("Land cover and buildings"), POLYGONS, tr("With their class and name."))
        yield sink("CONTOURS", tr("Contours"), LINES, tr("With their heights in metres. Empty without elevation."))
        help = tr("Towns, villages and hamlets, with their kind and name.")
        yield sink("PLACES", tr("Names of places"), POINTS, help, optional=True)
        yield from map_parameters.hazard_outputs()
        yield helped(
            QgsProcessingParameterRasterDestination("HILLSHADE", tr("Hillshade"), optional=True),
            tr("A GeoTIFF, lit from the north-west. There is none without elevation."),
        )

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.base_maps import base_map_of

        scenario = inputs.scenario_to_plan_on(feedback)
        base_map = base_map_of(scenario, feedback)
        outputs.log_lines([base_map.describe()])
        (areas, areas_style), (contours, contours_style), (lines, lines_style), *_ = base_map.layers.values()
        outputs.layer("AREAS", areas, "MultiPolygon", tr("Land cover and buildings"), areas_style)
        if base_map.hillshade_style and outputs.is_wanted("HILLSHADE"):
            outputs.raster("HILLSHADE", base_map.save_hillshade, tr("Hillshade"), base_map.hillshade_style)
        outputs.layer("CONTOURS", contours, "MultiLineString", tr("Contours"), contours_style)
        outputs.layer("LINES", lines, "MultiLineString", tr("Roads, trails and streams"), lines_style)
        if len(base_map.places):
            outputs.layer("PLACES", base_map.places, "Point", tr("Names of places"), base_map.layers["places"][1])
        outputs.hazards(scenario)

"""The algorithm sarenv:exportcaltopo writes a search as a map for CalTopo."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...core.values.feedback import Feedback
from ...core.values.parameters import assignments, export, maps, planning
from ..parameters import map_parameters
from ..parameters.definitions import Parameter, file_output, from_table
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class ExportCalTopo(Algorithm):
    def about(self) -> About:
        return About(
            id="exportcaltopo",
            title=tr("Export to CalTopo"),
            group="fly",
            shown="MAP PATHS ASSIGNMENTS ONTO",
            tags=tr("caltopo,sartopo,geojson,assignments,clues,share"),
            help=tr(
                "Writes the assignments, the sorties, the launch points, the clues and the map's likeliest areas as "
                "GeoJSON for CalTopo, in a folder for each period.\n\n"
                "On top of CalTopo's own export, all of its objects and properties stay, and only what has changed "
                "here is changed. No such file was opened in CalTopo, so check what it shows."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(
            maps.MAP,
            planning.PATHS.replace(help=tr("Each sortie becomes an assignment for aircraft."), required=False),
            assignments.ASSIGNMENTS.replace(help=tr("Those of the teams on foot and dogs.")),
            export.ONTO,
        )
        yield from map_parameters.ipp_of_raster()
        help = tr("In CalTopo, choose Import.")
        yield file_output("OUTPUT", tr("Map for CalTopo"), tr("GeoJSON (*.json *.geojson)"), help, optional=False)

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.caltopo import export_caltopo

        file = export_caltopo(
            inputs.scenario(feedback),
            outputs.path("OUTPUT"),
            inputs.frame("PATHS") if inputs.is_given("PATHS") else None,
            inputs.frame("ASSIGNMENTS") if inputs.is_given("ASSIGNMENTS") else None,
            onto=inputs.path("ONTO"),
            staging=outputs.staging,
            feedback=feedback,
        )
        outputs.log_lines([tr("Map for CalTopo: {}").format(file)])

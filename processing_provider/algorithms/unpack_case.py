"""The algorithm sarenv:unpackcase opens a case that was handed over."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputFile, QgsProcessingOutputRasterLayer, QgsProcessingOutputVectorLayer

from ...core.values.errors import InputError
from ...core.values.feedback import Feedback
from ...core.values.parameters import record
from ..parameters.definitions import Parameter, folder_output, from_table
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class UnpackCase(Algorithm):
    def about(self) -> About:
        return About(
            id="unpackcase",
            title=tr("Open handover"),
            group="scenario",
            shown="FILE",
            tags=tr("handover,unpack,zip,shift,receive,incident"),
            help=tr(
                "Opens a case that was handed over as one file.\n\n"
                "Its map, plans, assignments, logs, team and zones go into a folder, in which nothing is replaced. "
                "The map, the plans and the assignments are loaded, and the log says where the rest is.\n\n"
                "To go on in the dock, open the file there."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(record.HANDOVER)
        yield folder_output("FOLDER", tr("Folder"), tr("A new folder for the case."))
        yield QgsProcessingOutputRasterLayer("FOLDER_MAP", tr("Map in the scenario folder"))
        yield QgsProcessingOutputVectorLayer("PATHS", tr("First plan"))
        yield QgsProcessingOutputVectorLayer("ASSIGNMENTS", tr("First layer of assignments"))
        yield QgsProcessingOutputFile("TEAM", tr("Team table"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.handover import unpack_case
        from ...core.jobs.scenarios import map_file_in

        if (file := inputs.path("FILE")) is None:
            raise InputError("There is no handover file. Choose one.", "file")
        handover = unpack_case(file, outputs.path("FOLDER"), staging=outputs.staging, feedback=feedback)
        outputs.log_lines(handover.describe())
        outputs.stored_layer("FOLDER_MAP", map_file_in(handover.scenario), tr("Probability"), "raster")
        for name, layer in handover.assignments.items():
            outputs.stored_layer("ASSIGNMENTS", layer, name, "MultiPolygon")
        for name, layer in handover.paths.items():
            outputs.stored_layer("PATHS", layer, name, "MultiLineString")
        if handover.team is not None:
            outputs.values(TEAM=str(handover.team))

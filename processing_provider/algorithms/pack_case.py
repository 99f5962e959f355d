"""The algorithm sarenv:packcase packs a whole case into one file."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...core.values.feedback import Feedback
from ...core.values.parameters import maps, record
from ..parameters import map_parameters
from ..parameters.definitions import Parameter, file_output, files, from_table
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class PackCase(Algorithm):
    def about(self) -> About:
        return About(
            id="packcase",
            title=tr("Hand over case"),
            group="flights",
            shown="MAP PATHS ASSIGNMENTS LOGS TEAM NO_FLY FILES",
            tags=tr("handover,pack,zip,shift,send,archive,incident"),
            help=tr(
                "Packs a whole case into one file, which opens on another machine.\n\n"
                "The map brings its ground, its earlier searches, the person's description and the log. The files "
                "that it was built from go along, up to 32 MB each, so that a new clue can make it anew.\n\n"
                "The file holds no path of this machine. It is not encrypted. Open it with Open handover, in the "
                "dock, or with qsarenv unpack."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP, record.PLANS, record.ASSIGNMENTS, record.TEAM, record.NO_FLY)
        yield from from_table(record.HAZARDS, record.SEGMENTS)
        yield from map(files, (record.LOGS, record.FILES))
        yield from map_parameters.ipp_of_raster()
        yield file_output("OUTPUT", tr("Handover file"), tr(record.HANDOVER.file_filter), tr("A zip."), optional=False)

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.handover import pack_case

        file = outputs.path("OUTPUT")
        team, team_folder = inputs.team_table()
        pack_case(
            inputs.scenario(feedback),
            file,
            paths=inputs.named_frames("PATHS"),
            assignments=inputs.named_frames("ASSIGNMENTS"),
            logs=inputs.paths("LOGS"),
            team=team,
            team_folder=team_folder,
            no_fly=inputs.zones(),
            hazards=inputs.hazard_layers(),
            segments=inputs.named_frames("SEGMENTS"),
            files=inputs.paths("FILES"),
            staging=outputs.staging,
            feedback=feedback,
        )
        outputs.log_lines([tr("Handover file: {}").format(file)])

"""The algorithm sarenv:builddataset builds a scenario for each of many sites."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber

from ...core.values.feedback import Feedback
from ...core.values.parameters import maps
from ..parameters import map_parameters
from ..parameters.definitions import Parameter, folder_output, from_table
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class BuildDataset(Algorithm):
    def about(self) -> About:
        return About(
            id="builddataset",
            title=tr("Build dataset"),
            group="research",
            shown="SITES POINTS SUBJECT SIZE MODEL OSM_FILE FORMAT",
            tags=tr("sarenv,sites,many,batch,scenarios"),
            help=tr(
                "Builds a scenario folder for each of the paper's 60 sites, some of them, or your own points.\n\n"
                "Sites are downloaded one at a time, or read from a regional file. Run it again with the same "
                "folder to resume. The folder's sites.csv says how each site went."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(*maps.DATASET)
        yield map_parameters.tag_file()
        yield from map_parameters.elevation_and_canopy(with_map_data=True)
        yield folder_output("OUTPUT", tr("Dataset folder"), tr("Gets a folder per site."))
        yield QgsProcessingOutputNumber("BUILT", tr("Sites that are built"))
        yield QgsProcessingOutputNumber("FAILED", tr("Sites that could not be built"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.datasets import build_dataset

        summary = build_dataset(
            outputs.path("OUTPUT"),
            sites=inputs.text("SITES"),
            points=inputs.optional_frame("POINTS"),
            profile=inputs.path("PROFILE"),
            **inputs.values([maps.TERRAIN, maps.CLIMATE, *maps.DATASET_SETTINGS]),
            **inputs.osm_data(),
            **inputs.elevation(),
            **inputs.canopy(),
            servers=inputs.servers(),
            feedback=feedback,
        )
        is_built = summary["status"] == "built"
        outputs.log_lines([tr("Sites built: {} of {}").format(is_built.sum(), len(summary))])
        outputs.values(BUILT=is_built.sum(), FAILED=(~is_built).sum())

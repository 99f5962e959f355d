"""sarenv:builddataset"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber

from ...core.values.feedback import Feedback
from ...core.values.vocabulary import FOLDER_FORMATS
from ..parameters import map_parameters
from ..parameters.definitions import POINTS, Parameter, choice, folder_output, source, text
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
            tags=tr("sarenv,sites,many,batch,scenarios"),
            help=tr(
                "Builds a scenario folder for each of the paper's 60 sites, some of them, or your own points.\n\n"
                "Sites are downloaded one at a time, or read from a regional file. Run it again with the same "
                "folder to resume. The folder's sites.csv says how each site went."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield text("SITES", tr("The paper's sites"), tr("Numbers, ranges and names, such as 1-5, Davos. Or all."))
        help = tr("In place of the paper's. The fields name, terrain and climate count before the choices below.")
        yield source("POINTS", tr("Own sites"), POINTS, help, optional=True)
        yield from map_parameters.osm_data()
        yield from map_parameters.profile()
        yield from map_parameters.model_settings()
        yield map_parameters.background_weight()
        yield choice("FORMAT", tr("Format"), FOLDER_FORMATS, FOLDER_FORMATS[0], tr("sarenv is the authors' format."))
        yield folder_output("OUTPUT", tr("Dataset folder"), tr("Gets a folder per site."))
        yield QgsProcessingOutputNumber("BUILT", tr("Sites that are built"))
        yield QgsProcessingOutputNumber("FAILED", tr("Sites that could not be built"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.files.tables.profiles import read_profile
        from ...core.workflows.dataset import Recipe, build_dataset, choose_sites

        sites = choose_sites(
            inputs.text("SITES"), inputs.optional_frame("POINTS"), inputs.choice("TERRAIN"), inputs.choice("CLIMATE")
        )
        recipe = Recipe(
            size=inputs.choice("SIZE"),
            cell_m=inputs.number("CELL_M"),
            model=inputs.choice("MODEL"),
            background_weight=inputs.number("BACKGROUND_WEIGHT"),
            profile=read_profile(file, feedback) if (file := inputs.path("PROFILE")) else None,
            format=inputs.choice("FORMAT"),
        )
        built = build_dataset(sites, recipe, inputs.sources(), outputs.path("OUTPUT"), feedback)["status"] == "built"
        outputs.values(BUILT=built.sum(), FAILED=(~built).sum())

"""sarenv:importscenario"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.values.feedback import Feedback
from ..parameters import map_parameters
from ..parameters.definitions import Parameter, folder
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class ImportScenario(Algorithm):
    def about(self) -> About:
        return About(
            id="importscenario",
            title=tr("Import scenario"),
            group="research",
            shown="INPUT ELEVATION DOWNLOAD_ELEVATION CANOPY DOWNLOAD_CANOPY",
            tags=tr("sarenv,dataset,heatmap,npy,open,folder,elevation,dem,canopy,worldcover"),
            help=tr(
                "Opens a folder of the SAREnv dataset, or a scenario folder, as layers.\n\n"
                "A heatmap that sums to more than 1 is normalised, with a warning. Features keep the authors' POA.\n\n"
                "To add elevation or a canopy to a scenario, give it here, and the same folder as the output. Earlier "
                "searches are kept."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield folder("INPUT", tr("Folder"), tr("With heatmap.npy and features.geojson, or with probability.tif."))
        yield from map_parameters.elevation_and_canopy(with_map_data=False)
        yield from map_parameters.scenario_outputs()

    def protected_files(self, inputs: Inputs) -> list[Path]:
        from ...core.jobs.converting import is_own_folder, unprotected

        source = inputs.path("INPUT")
        folder = inputs.folder_output("FOLDER")
        added = [each for each in (inputs.elevation(), inputs.canopy()) if each]
        if source and folder and added and is_own_folder(source, folder):
            return [*unprotected(inputs.files(), folder), *(Path(name) for each in added for name in each.rasters)]
        return inputs.files()

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.files.folders.scenarios import load_features, open_scenario
        from ...core.values.errors import InputError

        if (source := inputs.path("INPUT")) is None:
            raise InputError("There is no folder. Choose one.", "input")
        scenario = open_scenario(source, None, None, inputs.elevation(), feedback, inputs.canopy())
        features = load_features(source, scenario, feedback)
        outputs.scenario(replace(scenario, feature_source=features), source)

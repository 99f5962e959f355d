"""The algorithm sarenv:importscenario opens a scenario folder as layers."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.values.errors import InputError
from ...core.values.feedback import Feedback
from ...core.values.parameters import maps
from ..parameters import map_parameters
from ..parameters.definitions import Parameter, folder, from_table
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
            group="scenario",
            shown="INPUT ELEVATION DOWNLOAD_ELEVATION CANOPY DOWNLOAD_CANOPY HAZARDS DOWNLOAD_HAZARDS",
            tags=tr("sarenv,dataset,heatmap,npy,open,folder,elevation,dem,canopy,worldcover,hazards,wires"),
            help=tr(
                "Opens a folder of the SAREnv dataset, or a scenario folder, as layers.\n\n"
                "A heatmap that sums to more than 1 is normalised, with a warning. Features keep the authors' POA.\n\n"
                "To add elevation, a canopy or hazards to a scenario, give them here, and the same folder as the "
                "output. Earlier searches are kept."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield folder("INPUT", tr("Folder"), tr("With heatmap.npy and features.geojson, or with probability.tif."))
        yield from map_parameters.elevation_and_canopy(with_map_data=False)
        yield from map_parameters.hazards()
        yield from from_table(maps.DOWNLOAD_HAZARDS, maps.OVERPASS_URL)
        yield from map_parameters.scenario_outputs()

    def protected_files(self, inputs: Inputs) -> list[Path]:
        """Return the inputs' files, without those that the new data changes in the scenario's folder."""
        from ...core.jobs.scenarios import conversion_inputs

        if (source := inputs.path("INPUT")) is None:
            return inputs.files()
        return conversion_inputs(
            source,
            inputs.folder_output("FOLDER"),
            elevation=inputs.elevation(if_no=None)["elevation"],
            canopy=inputs.canopy(if_no=None)["canopy"],
            hazards=inputs.hazards(),
        )

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.scenarios import convert_scenario

        if (source := inputs.path("INPUT")) is None:
            raise InputError("There is no folder. Choose one.", "input")
        scenario = convert_scenario(
            source,
            outputs.scenario_folder(),
            **inputs.elevation(if_no=None),
            **inputs.canopy(if_no=None),
            hazards=inputs.hazards(),
            servers=inputs.servers(),
            staging=outputs.staging,
            feedback=feedback,
        )
        outputs.log_lines([scenario.describe_total()])
        outputs.scenario(scenario)

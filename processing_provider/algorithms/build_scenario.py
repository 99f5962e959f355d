"""The algorithm sarenv:buildscenario builds a scenario from an IPP."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...core.values.feedback import Feedback
from ...core.values.parameters import case, maps
from ..parameters import map_parameters
from ..parameters.definitions import Parameter, from_table
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class BuildScenario(Algorithm):
    def about(self) -> About:
        return About(
            id="buildscenario",
            title=tr("Build scenario"),
            advises=True,
            group="scenario",
            shown="IPP SUBJECT CLIMATE TERRAIN SIZE OSM_FILE ELEVATION DOWNLOAD_ELEVATION",
            tags=tr("openstreetmap,osm,heatmap,probability,rings,ipp,start,dementia,child,clue,direction"),
            help=tr(
                "Start here: from the point where a person was last seen to a map of where they may be.\n\n"
                "This is Extract features and Probability map in one step, with the distance rings and the IPP as "
                "layers. The probability map alone is enough for every later step.\n\n"
                "Click the IPP, or type it in degrees, UTM or MGRS. Without a subject, the map is for a hiker. A "
                "hiker and a child need the climate. The terrain is told from the elevation, unless you choose it.\n\n"
                "Without a file, the map data, the elevation and the canopy are downloaded. With a file, nothing is "
                "downloaded unless you choose yes. Missions for aircraft need the elevation.\n\n"
                "Under Advanced Parameters are the IPP as a layer, clues, the direction of travel, the time missing, "
                "the canopy, and your own layers and rasters. A clue or a direction can also be added "
                "later, in Update probability."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from map_parameters.ipp()
        yield from map_parameters.osm_data()
        yield from map_parameters.map_settings()
        yield from from_table(*case.DIRECTION)
        yield from map_parameters.clues_and_time()
        yield from from_table(*case.COUNTED_TO, *case.NAMING)
        yield from from_table(case.SEARCHED, maps.BACKGROUND_WEIGHT)
        yield from map_parameters.own_layers()
        yield from map_parameters.hazards()
        yield from from_table(maps.RASTER, maps.RASTER_ROLE)
        yield from map_parameters.elevation_and_canopy(with_map_data=True)
        yield from map_parameters.scenario_outputs()

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.maps import build_scenario
        from ...core.jobs.scenarios import save_features_beside, save_scenario

        scenario = build_scenario(
            **inputs.map_settings(),
            **inputs.case(case.DIRECTION),
            **inputs.values([*case.COUNTED_TO, *case.NAMING]),
            **inputs.osm_data(),
            **inputs.own_layers(),
            **inputs.own_raster(),
            **inputs.elevation(),
            **inputs.canopy(),
            searched=inputs.optional_raster("SEARCHED"),
            hazards=inputs.hazards(),
            servers=inputs.servers(),
            feedback=feedback,
        )
        outputs.log_lines([scenario.describe_total()])
        outputs.scenario(scenario)
        save_features_beside(scenario, outputs.results["MAP"], outputs.staging, feedback)
        if folder := outputs.scenario_folder():
            save_scenario(scenario, folder, staging=outputs.staging, feedback=feedback)

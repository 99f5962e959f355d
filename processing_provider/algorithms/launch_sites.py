"""The algorithm sarenv:launchsites ranks the sites to launch from."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber, QgsProcessingOutputString

from ...core.values.feedback import Feedback
from ...core.values.parameters import launch, maps, planning
from ..parameters import flight_parameters, map_parameters
from ..parameters.definitions import POINTS, Parameter, from_table, sink
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class LaunchSites(Algorithm):
    def about(self) -> About:
        return About(
            id="launchsites",
            title=tr("Rank launch sites"),
            advises=True,
            group="search",
            shown="MAP CANDIDATES TEAM DRONES AIRCRAFT NO_FLY MORE_MAPS WEIGHTS",
            tags=tr("take-off,base,district,road,line of sight,radio,link"),
            help=tr(
                "Ranks the points along roads and tracks, or your own, by an estimate of what the team would find "
                "from each. Sites under trees or wires, on steep ground, in water or in a zone are left out.\n\n"
                "With more maps, it ranks the bases of a district by the weighted mean over all of them."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP, maps.SEARCH_SIZE, launch.CANDIDATES, launch.MORE_MAPS, launch.WEIGHTS)
        yield from flight_parameters.mission("sites")
        yield from from_table(planning.NO_FLY, planning.WITHIN)
        yield from map_parameters.hazards()
        yield from map_parameters.ipp_of_raster()
        yield sink("OUTPUT", tr("Launch sites"), POINTS, tr("The best first, with their rank and probability."))
        yield QgsProcessingOutputString("BEST_LAUNCH", tr("The best site (latitude, longitude)"))
        yield QgsProcessingOutputNumber("PROBABILITY", tr("Estimated POS from the best site"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.launching import describe_sites, rank_launch_sites
        from ...core.jobs.scenarios import load_scenario
        from ...core.reports import styles

        size = inputs.value(maps.SEARCH_SIZE)
        more = [load_scenario(each, size, feedback=feedback) for each in inputs.rasters("MORE_MAPS")]
        sites = rank_launch_sites(
            [inputs.scenario(feedback), *more],
            inputs.mission("sites"),
            inputs.optional_frame("CANDIDATES"),
            weights=inputs.value(launch.WEIGHTS),
            no_fly=inputs.zones(),
            within=inputs.polygons("WITHIN"),
            hazards=inputs.hazards(),
            feedback=feedback,
        )
        outputs.log_table(describe_sites(sites))
        outputs.layer("OUTPUT", sites, "Point", tr("Launch sites"), styles.launch_sites())
        outputs.values(BEST_LAUNCH=sites["launch"].iloc[0], PROBABILITY=sites["probability"].iloc[0])

"""The algorithm sarenv:launchreach draws the ground that a launch point can reach."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...core.values.feedback import Feedback
from ...core.values.parameters import launch, maps, planning
from ..parameters import flight_parameters, map_parameters
from ..parameters.definitions import POLYGONS, Parameter, from_table, sink
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class LaunchReach(Algorithm):
    def about(self) -> About:
        return About(
            id="launchreach",
            title=tr("Ground in reach"),
            advises=True,
            group="search",
            shown="MAP LAUNCH_TEXT SITES TEAM AIRCRAFT ALTITUDE_M NO_FLY",
            tags=tr("launch,take-off,viewshed,line of sight,radio,link,range"),
            help=tr(
                "Draws the ground around the map that planners may use from a launch point: joined to it, in its "
                "sight, within the battery's reach and the limits, clear of hazards and zones, and with a way home."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP, maps.SEARCH_SIZE, launch.SITES, launch.BEST)
        yield from flight_parameters.mission("reach")
        yield from from_table(planning.NO_FLY)
        yield from map_parameters.hazards()
        yield from map_parameters.ipp_of_raster()
        yield sink("OUTPUT", tr("Ground in reach"), POLYGONS, tr("For each launch point and each kind of drone."))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.launching import describe_reach, launch_reach
        from ...core.reports import styles

        ground = launch_reach(
            inputs.scenario(feedback),
            inputs.mission("reach"),
            inputs.optional_frame("SITES"),
            best=inputs.value(launch.BEST),
            no_fly=inputs.zones(),
            hazards=inputs.hazards(),
            feedback=feedback,
        )
        outputs.log_lines(describe_reach(ground))
        outputs.layer("OUTPUT", ground, "MultiPolygon", tr("Ground in reach"), styles.launch_reach())

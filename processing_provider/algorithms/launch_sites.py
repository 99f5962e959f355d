"""The algorithm sarenv:launchsites ranks the sites to launch from."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber, QgsProcessingOutputString, QgsProcessingParameterField

from ...core.values.feedback import Feedback
from ...core.values.parameters import district, launch, maps, planning
from ..parameters import flight_parameters, map_parameters
from ..parameters.definitions import POINTS, Parameter, from_table, help_of, helped, sink, title_of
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
            shown="MAP DISTRICT WEIGHT_FIELD CANDIDATES TEAM DRONES AIRCRAFT NO_FLY",
            tags=tr("take-off,base,district,road,line of sight,radio,link"),
            help=tr(
                "Ranks the points along roads and tracks, or your own, by an estimate of what the team would find "
                "from each. Sites under trees or wires, on steep ground, in water or in a zone are left out.\n\n"
                "Give the index of Build district in place of the map, and it ranks the district's bases by the "
                "weighted mean over all scenarios. A second layer has the best base for each."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP.replace(required=False), district.DISTRICT)
        title = title_of(district.WEIGHT_FIELD)
        field = QgsProcessingParameterField("WEIGHT_FIELD", title, None, "DISTRICT", optional=True)
        yield helped(field, help_of(district.WEIGHT_FIELD))
        yield from from_table(maps.SEARCH_SIZE, launch.CANDIDATES, launch.MORE_MAPS, launch.WEIGHTS)
        yield from flight_parameters.mission("sites")
        yield from from_table(planning.NO_FLY, planning.WITHIN)
        yield from map_parameters.hazards()
        yield from map_parameters.ipp_of_raster()
        yield sink("OUTPUT", tr("Launch sites"), POINTS, tr("The best first, with their rank and probability."))
        help = tr("With several scenarios: a point for each, with its POS from there and from the best site of all.")
        yield sink("BASES", tr("Best base for each scenario"), POINTS, help, optional=True)
        yield QgsProcessingOutputString("BEST_LAUNCH", tr("The best site (latitude, longitude)"))
        yield QgsProcessingOutputNumber("PROBABILITY", tr("Estimated chance of finding (POS) from the best site"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.launching import describe_sites, rank_bases, scenarios_to_rank
        from ...core.jobs.scenarios import load_scenario
        from ...core.reports import styles

        size = inputs.value(maps.SEARCH_SIZE)
        more = [load_scenario(each, size, feedback=feedback) for each in inputs.rasters("MORE_MAPS")]
        first = [inputs.scenario(feedback)] if inputs.is_given("MAP") else []
        sites, bases = rank_bases(
            scenarios_to_rank([*first, *more], inputs.district()),
            inputs.mission("sites"),
            inputs.optional_frame("CANDIDATES"),
            **inputs.values([launch.WEIGHTS, district.WEIGHT_FIELD, maps.SEARCH_SIZE]),
            no_fly=inputs.zones(),
            within=inputs.polygons("WITHIN"),
            hazards=inputs.hazards(),
            feedback=feedback,
        )
        outputs.log_table(describe_sites(sites, bases))
        outputs.layer("OUTPUT", sites, "Point", tr("Launch sites"), styles.launch_sites())
        if len(bases) > 1 or inputs.is_given("DISTRICT"):
            outputs.layer("BASES", bases, "Point", tr("Best base for each scenario"), styles.best_bases())
        outputs.values(BEST_LAUNCH=sites["launch"].iloc[0], PROBABILITY=sites["probability"].iloc[0])

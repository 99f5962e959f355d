"""The algorithm sarenv:sizefleet tells how many drones and batteries a search needs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import Qgis, QgsProcessingOutputNumber

from ...core.values.feedback import Feedback
from ...core.values.parameters import fleet, maps, planning
from ..parameters import flight_parameters, map_parameters
from ..parameters.definitions import Parameter, file_output, from_table, sink
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs

_QUESTION = (fleet.DRONES, fleet.SORTIES, fleet.TARGET, fleet.NAME)


class SizeFleet(Algorithm):
    def about(self) -> About:
        return About(
            id="sizefleet",
            title=tr("Size the fleet"),
            advises=True,
            group="search",
            shown="MAP TARGET DRONES SORTIES AIRCRAFT WIND LAUNCH_TEXT NO_FLY",
            tags=tr("how many,drones,batteries,sorties,team,target,chance,resources"),
            help=tr(
                "Tells how many drones and batteries reach a chance of finding (POS), or that no team does and why.\n\n"
                "It estimates the POS and the time of the planner optimised for each number of drones and of sorties, "
                "and gives them as a table and a chart. All drones are of one kind. Plan the team that you choose "
                "with Plan paths."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP, maps.SEARCH_SIZE, *_QUESTION)
        yield from flight_parameters.mission("fleet")
        yield from from_table(planning.NO_FLY, planning.WITHIN)
        yield from map_parameters.hazards()
        yield from map_parameters.ipp_of_raster()
        help = tr("A row for each number of drones and sorties, with its POS and its time.")
        yield sink("OUTPUT", tr("Teams"), Qgis.ProcessingSourceType.Vector, help)
        kinds = tr("HTML files (*.html);;PNG files (*.png);;PDF files (*.pdf);;SVG files (*.svg)")
        yield file_output("REPORT", tr("Report"), kinds, tr("The answer with its charts, or as a picture those alone."))
        yield QgsProcessingOutputNumber("REACHES_TARGET", tr("1 if a team reaches the target, and else 0"))
        yield QgsProcessingOutputNumber("TEAM_DRONES", tr("Drones of the team with the fewest batteries"))
        yield QgsProcessingOutputNumber("TEAM_SORTIES", tr("Its sorties per drone"))
        yield QgsProcessingOutputNumber("BATTERIES", tr("Its batteries"))
        yield QgsProcessingOutputNumber("PROBABILITY", tr("Its chance of finding (POS)"))
        yield QgsProcessingOutputNumber("DURATION_MIN", tr("Its time (minutes)"))
        yield QgsProcessingOutputNumber("BEST_PROBABILITY", tr("Highest chance of finding (POS) of any team"))
        yield QgsProcessingOutputNumber("POA_IN_REACH", tr("Probability in reach"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.fleets import size_fleet

        sized = size_fleet(
            inputs.scenario(feedback),
            inputs.mission("fleet"),
            **inputs.values(_QUESTION),
            no_fly=inputs.zones(),
            within=inputs.polygons("WITHIN"),
            hazards=inputs.hazards(),
            report=outputs.path("REPORT") if outputs.is_wanted("REPORT") else None,
            staging=outputs.staging,
            feedback=feedback,
        )
        outputs.log_table(sized.describe())
        outputs.table("OUTPUT", sized.teams, tr("Teams"))
        team = sized.fewest_batteries or {}
        outputs.values(
            REACHES_TARGET=int(bool(team)),
            TEAM_DRONES=team.get("drones"),
            TEAM_SORTIES=team.get("sorties"),
            BATTERIES=team.get("batteries"),
            PROBABILITY=team.get("probability"),
            DURATION_MIN=team.get("duration_min"),
            BEST_PROBABILITY=sized.best["probability"],
            POA_IN_REACH=sized.poa_in_reach,
        )

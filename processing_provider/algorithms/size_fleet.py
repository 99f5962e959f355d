"""The algorithm sarenv:sizefleet tells how many drones and batteries a search needs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from qgis.core import Qgis, QgsProcessingOutputNumber

from ...core.values.feedback import Feedback
from ...core.values.parameters import fleet, maps, planning
from ..parameters import flight_parameters, map_parameters
from ..parameters.definitions import POINTS, Parameter, file_output, from_table, sink
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs

_QUESTION = (fleet.DRONES, fleet.SORTIES, fleet.TARGET)


class SizeFleet(Algorithm):
    def about(self) -> About:
        return About(
            id="sizefleet",
            title=tr("Size the fleet"),
            advises=True,
            group="search",
            shown="MAP DISTRICT TARGET DRONES SORTIES AIRCRAFT WIND LAUNCH_TEXT",
            tags=tr("how many,drones,batteries,sorties,team,target,chance,resources"),
            help=tr(
                "Tells how many drones and batteries reach a chance of finding (POS), or that no team does and why.\n\n"
                "It estimates the POS and the time of the planner optimised for each number of drones and of sorties, "
                "and gives them as a table and a chart. All drones are of one kind. Plan the team that you choose "
                "with Plan paths.\n\n"
                "Give the best bases of Rank launch sites in place of the map, and it does so for each scenario of "
                "the district, from its own base."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(
            maps.MAP.replace(required=False), fleet.DISTRICT, maps.SEARCH_SIZE, *_QUESTION, fleet.NAME
        )
        yield from flight_parameters.mission("fleet")
        yield from from_table(planning.NO_FLY, planning.WITHIN)
        yield from map_parameters.hazards()
        yield from map_parameters.ipp_of_raster()
        help = tr("A row for each number of drones and sorties, with its POS and its time.")
        yield sink("OUTPUT", tr("Teams"), Qgis.ProcessingSourceType.Vector, help)
        help = tr("For a district: a point for each scenario, with the team that needs the fewest batteries.")
        yield sink("CHOICES", tr("Team for each scenario"), POINTS, help, optional=True)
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
        from ...core.jobs.fleets import check_map_or_district, size_district_fleets, size_fleet
        from ...core.reports import styles

        district = inputs.district()
        check_map_or_district(inputs.is_given("MAP"), district is not None, inputs.value(fleet.NAME))
        given: dict[str, Any] = inputs.values(_QUESTION) | {
            "mission": inputs.mission("fleet"),
            "no_fly": inputs.zones(),
            "within": inputs.polygons("WITHIN"),
            "hazards": inputs.hazards(),
            "report": outputs.path("REPORT") if outputs.is_wanted("REPORT") else None,
            "staging": outputs.staging,
            "feedback": feedback,
        }
        if district is None:
            one = size_fleet(inputs.scenario(feedback), **inputs.values([fleet.NAME]), **given)
            fleets, lines, teams, team = [one], one.describe(), one.teams, one.fewest_batteries or {}
        else:
            sized = size_district_fleets(district, size=inputs.value(maps.SEARCH_SIZE), **given)
            fleets, lines, teams = sized.fleets, sized.describe(), sized.teams
            team = (sized.all_reach_target and sized.for_all) or {}
            outputs.layer("CHOICES", sized.choices, "Point", tr("Team for each scenario"), styles.district_fleets())
        outputs.log_table(lines)
        outputs.table("OUTPUT", teams, tr("Teams"))
        outputs.values(
            REACHES_TARGET=int(bool(team)),
            TEAM_DRONES=team.get("drones"),
            TEAM_SORTIES=team.get("sorties"),
            BATTERIES=team.get("batteries"),
            PROBABILITY=team.get("probability"),
            DURATION_MIN=team.get("duration_min"),
            BEST_PROBABILITY=min(each.best["probability"] for each in fleets),
            POA_IN_REACH=min(each.poa_in_reach for each in fleets),
        )

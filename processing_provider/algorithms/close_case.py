"""The algorithm sarenv:closecase closes a case with a report."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber

from ...core.values.feedback import Feedback
from ...core.values.parameters import assignments, flights, maps, record
from ..parameters import flight_parameters, map_parameters
from ..parameters.definitions import Parameter, file_output, from_table, report
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class CloseCase(Algorithm):
    def about(self) -> About:
        return About(
            id="closecase",
            title=tr("Close case"),
            group="flights",
            shown="MAP FOUND SUSPENDED TIME NOTE PATHS ASSIGNMENTS REPORTED",
            tags=tr("found,find,suspended,report,debrief,history,cases,incident"),
            help=tr(
                "Closes a case with a report, when the person is found or the search is suspended.\n\n"
                "The report says where and when, how the map ranked the place, what was searched, and what the log "
                "holds.\n\n"
                "Choose your team's table of cases, and it gets a row: its other rows stay, also if QGIS asks whether "
                "to replace the file. Validate map and Fit profile read that table."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP, record.FOUND, record.SUSPENDED, record.TIME, record.CLOSING_NOTE)
        yield from from_table(flights.FLOWN_SINCE, *assignments.SEARCHED_ON_FOOT)
        yield from flight_parameters.mission("update")
        yield from flight_parameters.stated()
        yield from map_parameters.ipp_of_raster()
        yield report(tr("The closing report."))
        yield file_output("CASES", tr(record.CASES.title), tr("CSV files (*.csv)"), tr(record.CASES.help))
        yield from map_parameters.scenario_folder(tr("A new folder, with all searches and the closed record."))
        yield QgsProcessingOutputNumber("POS", tr("Chance of finding (POS) of all searches"))
        yield QgsProcessingOutputNumber("DISTANCE_KM", tr("Distance of the find from the IPP (km)"))
        yield QgsProcessingOutputNumber("AREA_SHARE", tr("Share of the map that was likelier"))
        yield QgsProcessingOutputNumber("POD_AT_FIND", tr("POD at the place of the find"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.closing import close_case
        from ...core.jobs.scenarios import save_scenario

        closed = close_case(
            inputs.scenario(feedback),
            inputs.flown_paths(),
            inputs.mission("update"),
            assignments=inputs.optional_frame("ASSIGNMENTS"),
            reported=inputs.text("REPORTED") or None,
            found=inputs.position("FOUND"),
            **inputs.values([record.SUSPENDED, record.TIME, record.TIME_ZONE, record.CLOSING_NOTE]),
            source=", ".join(inputs.source_name(key) for key in ("PATHS", "ASSIGNMENTS") if inputs.is_given(key)),
            report=outputs.path("REPORT") if outputs.is_wanted("REPORT") else None,
            cases=outputs.path("CASES") if outputs.is_wanted("CASES") else None,
            staging=outputs.staging,
            feedback=feedback,
        )
        outputs.log_lines(closed.describe())
        if folder := outputs.scenario_folder():
            save_scenario(closed.scenario, folder, staging=outputs.staging, feedback=feedback)
        outputs.values(**{key.upper(): value for key, value in closed.figures().items()})

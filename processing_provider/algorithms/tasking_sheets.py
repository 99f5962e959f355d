"""The algorithm sarenv:taskingsheets prints paths as the dock's tasking sheets."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber, QgsProcessingParameterField

from ...core.values.errors import blaming
from ...core.values.feedback import Feedback
from ...core.values.parameters import assignments, export, maps, planning
from ..parameters import flight_parameters, map_parameters
from ..parameters.definitions import Parameter, file_output, from_table, help_of, helped, title_of
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class TaskingSheets(Algorithm):
    def about(self) -> About:
        return About(
            id="taskingsheets",
            title=tr("Tasking sheets"),
            advises=True,
            group="fly",
            shown="MAP PATHS ASSIGNMENTS TITLE DESCRIPTION EACH_FEATURE WIND START",
            tags=tr("print,pdf,geopdf,georeferenced,briefing,layout,pilots,assignment"),
            help=tr(
                "Prints planned or digitised paths as a PDF, with an overview and a sheet for each sortie and "
                "assignment that has not begun.\n\n"
                "A sortie's sheet has the person's description, the call sign, the times, the settings to make, the "
                "hazards and its warnings. A team's has its boundary, its start, its spacing and a place for its POD. "
                "Each map is georeferenced, and shows the roads, trails and contours that the probability map was "
                "made from.\n\n"
                "Paths are flown as in Score paths, from their first vertex. What they record counts, such as the "
                "wind and the start, unless you give another value. A sortie that breaks a rule is printed too, and "
                "marked NOT SAFE TO FLY. Alternatives get their own sheets, the best first."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(
            maps.MAP,
            planning.PATHS.replace(
                help=tr("Lines that drones fly. Without drones, give the assignments here."), holds="features"
            ),
            assignments.ASSIGNMENTS.replace(help=tr("Each that has not begun gets a sheet for its team.")),
            export.TITLE,
            export.DESCRIPTION,
        )
        field = QgsProcessingParameterField("DRONE_FIELD", title_of(planning.DRONE_FIELD), None, "PATHS", optional=True)
        yield helped(field, help_of(planning.DRONE_FIELD))
        yield from flight_parameters.alternatives()
        yield from from_table(
            planning.NO_FLY.replace(help=tr("They are drawn and checked beside any that the paths record."))
        )
        yield from flight_parameters.mission("score")
        yield from map_parameters.hazards()
        help = tr("A4 pages, each of whose maps is georeferenced.")
        yield file_output("OUTPUT", tr("Tasking sheets"), tr("PDF files (*.pdf)"), help, optional=False)
        yield QgsProcessingOutputNumber("PAGES", tr("Pages"))
        yield QgsProcessingOutputNumber("VIOLATION_COUNT", tr("Violations of the rules of safe flight"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.sheets import backdrop_of, taskings_of
        from ..sheets.layout import print_sheets
        from ..wording import percent

        scenario = inputs.scenario(feedback)
        taskings = taskings_of(
            scenario,
            inputs.frame("PATHS"),
            inputs.mission("score"),
            name=inputs.source_name("PATHS"),
            title=inputs.text("TITLE") or "",
            description=inputs.text("DESCRIPTION") or "",
            assignments=inputs.frame("ASSIGNMENTS") if inputs.is_given("ASSIGNMENTS") else None,
            **inputs.values(planning.ALTERNATIVES),
            no_fly=inputs.zones(),
            hazards=inputs.hazard_layers(),
            no_other_hazards=inputs.value(maps.NO_OTHER_HAZARDS),
            drone_field=inputs.text("DRONE_FIELD"),
            feedback=feedback.part(0, 0.3),
        )
        with backdrop_of(scenario, feedback.part(0.3, 0.5)) as backdrop, blaming("OUTPUT"):
            file = outputs.staging.path_for(outputs.path("OUTPUT"))
            pages = outputs.on_main_thread(partial(print_sheets, taskings, backdrop, file))
        outputs.log_lines([tr("Printed {} pages, with georeferenced maps.").format(pages)])
        found = tr("Chance of finding (POS): {}")
        outputs.log_lines(
            [f"{each.name}: {found.format(percent(each.probability))}".removeprefix(": ") for each in taskings]
        )
        outputs.values(PAGES=pages, VIOLATION_COUNT=sum(len(each.violations) for each in taskings))

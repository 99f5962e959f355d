"""The algorithm sarenv:assignteams gives teams on foot and dogs their ground."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import Qgis, QgsProcessingOutputNumber

from ...core.values.feedback import SILENT, Feedback
from ...core.values.parameters import assignments, maps
from ..parameters import flight_parameters
from ..parameters.definitions import Parameter, folder_output, from_table, sink
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class AssignTeams(Algorithm):
    def about(self) -> About:
        return About(
            id="assignteams",
            title=tr("Assign teams"),
            advises=True,
            group="search",
            shown="MAP TEAM HOURS START PATHS SEGMENTS REDRAWN ASSIGNMENTS",
            tags=tr("foot,ground,dog,k9,searchers,assignment,segment,sector,hasty,gpx,gaps"),
            help=tr(
                "Gives each team on foot and each dog the ground where it adds most, given what the drones will "
                "see.\n\n"
                "The team table needs the columns name and kind, which is foot or dog, and may have searchers, "
                "call_sign and radio_channel. A dog needs sweep_width_m.\n\n"
                "A team gets an area that is bounded by trails, roads and streams where those are near, or one of your "
                "segments, or a route along trails. Slopes slow it down, and the walk from the nearest road takes from "
                "its time. Water and ground steeper than 40° are left out.\n\n"
                "To change an assignment, edit the layer and give it here as redrawn. When a team is back, give Update "
                "probability the assignments, with its track or the POD that it reports."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP, maps.SEARCH_SIZE)
        yield from flight_parameters.mission("assign")
        yield from from_table(*assignments.ASSIGNING)
        help = tr("An area or a route for each team, with its POA, its planned POD and what it adds to the POS.")
        yield sink("OUTPUT", tr("Assignments"), Qgis.ProcessingSourceType.VectorAnyGeometry, help)
        yield folder_output("GPX", tr("GPX files"), tr("A folder with a file for each assignment."))
        yield QgsProcessingOutputNumber("POS", tr("What the teams add to the chance of finding (POS)"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.assignments import assign_teams, describe_assignments, save_gpx
        from ...core.reports import styles

        mission = inputs.mission("assign")
        scenario = inputs.scenario(feedback)
        layer = assign_teams(
            scenario,
            mission,
            paths=inputs.optional_frame("PATHS"),
            segments=inputs.optional_frame("SEGMENTS"),
            redrawn=inputs.optional_frame("REDRAWN"),
            assignments=inputs.optional_frame("ASSIGNMENTS"),
            **inputs.values([assignments.HOURS, assignments.ROUTES]),
            feedback=feedback,
        )
        outputs.log_lines(describe_assignments(layer))
        are_routes = not layer.area.any()
        style = styles.assignments(layer["drone"], are_routes)
        outputs.layer("OUTPUT", layer, "MultiLineString" if are_routes else "MultiPolygon", tr("Assignments"), style)
        outputs.file("GPX", lambda folder, staging: save_gpx(scenario, layer, folder, staging=staging, feedback=SILENT))
        outputs.values(POS=layer["pos"].sum())

"""The algorithm sarenv:importcaltopo reads the tracks, clues and assignments of CalTopo's export."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...core.values.errors import InputError
from ...core.values.feedback import Feedback
from ...core.values.parameters import export
from ..parameters import map_parameters
from ..parameters.definitions import LINES, POINTS, POLYGONS, Parameter, from_table, sink
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class ImportCalTopo(Algorithm):
    def about(self) -> About:
        return About(
            id="importcaltopo",
            title=tr("Import from CalTopo"),
            group="flights",
            shown="FILE MAP PATHS",
            tags=tr("caltopo,sartopo,geojson,assignments,clues,tracks,pod"),
            help=tr(
                "Reads CalTopo's export as tracks, clues, assignments and sorties, for Update probability.\n\n"
                "A completed assignment counts with the POD in its description, such as “Reported POD: 60%”. Without "
                "one, its word for an unresponsive person is taken as 25%, 50% or 75%. An unfinished assignment is a "
                "task, and a line without times is no track."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(export.CALTOPO, export.MAP_SO_FAR, export.PLAN_OF_TRACKS)
        yield from map_parameters.ipp_of_raster()
        yield sink("TRACKS", tr("Tracks"), LINES, tr("What was recorded."), optional=True)
        yield sink("CLUES", tr("Clues"), POINTS, tr("With any confidence that they state."), optional=True)
        yield sink("ASSIGNMENTS", tr("Assignments"), POLYGONS, tr("The areas, with their states."), optional=True)
        yield sink("ROUTES", tr("Assigned routes"), LINES, tr("The assignments that are lines."), optional=True)
        yield sink("SORTIES", tr("Sorties"), LINES, tr("The lines for aircraft, with their states."), optional=True)

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.caltopo import read_caltopo
        from ...core.reports import styles

        if (file := inputs.path("FILE")) is None:
            raise InputError(tr("There is no file. Choose CalTopo's export."), "file")
        back = read_caltopo(
            file,
            inputs.scenario(feedback) if inputs.is_given("MAP") else None,
            inputs.frame("PATHS") if inputs.is_given("PATHS") else None,
            feedback=feedback,
        )
        teams, is_area = back.assignments["drone"], back.assignments.geom_type.str.endswith("Polygon").astype(bool)
        outputs.log_lines([back.describe()])
        outputs.layer("TRACKS", back.tracks, "MultiLineStringZ", tr("Tracks"), styles.flown(back.tracks["drone"]))
        outputs.layer("CLUES", back.clues, "Point", tr("Clues"), styles.clues())
        outputs.layer(
            "ASSIGNMENTS", back.assignments[is_area], "MultiPolygon", tr("Assignments"), styles.assignments(teams)
        )
        routes = back.assignments[~is_area]
        outputs.layer(
            "ROUTES", routes, "MultiLineString", tr("Assigned routes"), styles.assignments(teams, are_routes=True)
        )
        outputs.layer("SORTIES", back.sorties, "MultiLineString", tr("Sorties"), styles.paths(back.sorties["drone"]))

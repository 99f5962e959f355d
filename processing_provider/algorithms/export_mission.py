"""The algorithm sarenv:exportmission writes a mission file for each sortie."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputFile, QgsProcessingOutputNumber

from ...core.values.feedback import Feedback
from ...core.values.parameters import export, maps, planning
from ..parameters import flight_parameters, map_parameters
from ..parameters.definitions import Parameter, folder_output, from_table
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class ExportMission(Algorithm):
    def about(self) -> About:
        return About(
            id="exportmission",
            title=tr("Export mission"),
            advises=True,
            group="fly",
            shown="PATHS FORMAT RECORDING AIRCRAFT LAUNCH_TEXT MAP LEVEL_GROUND NO_OTHER_HAZARDS",
            tags=tr("gpx,kml,qgroundcontrol,mission planner,litchi,dji,wpml,djifly,camera,waypoints,terrain"),
            help=tr(
                "Writes a file for each sortie, for a flight app. Where the format can, it points the camera down and "
                "records.\n\n"
                "Waypoints are thinned, and what does not fit the format is split into numbered files. Heights "
                "follow the terrain of the elevation raster, or else of the map, or else of the plan.\n\n"
                "No file for an aircraft is written if a sortie is not safe to fly: if it has no elevation, outlasts "
                "its battery, breaks the ceiling, enters a zone or meets another drone, for example. GPX and KML are "
                "for looking at, and are always written.\n\n"
                "A plan brings the hazards of its map. Other lines need the map, hazards under Advanced Parameters, or "
                "your word that there are none.\n\n"
                "The battery is judged in the plan's wind, unless you give another. A text file in the folder tells "
                "the pilots that wind, where and when to take off, what heights to set, and the battery left at "
                "landing.\n\n"
                "The files were checked against specifications and sample files, and have not been flown. Review each "
                "in the flight app, with its return height and what it does when the link is lost."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(
            planning.PATHS.replace(help=tr("Each unbroken line is a sortie.")),
            *export.SETTINGS,
            export.ELEVATION,
            export.ELEVATION_UNIT,
            maps.ELEVATION_CRS,
            export.NO_FLY,
            maps.MAP.replace(
                help=tr("For its elevation and hazards, and the score before and after thinning."), required=False
            ),
        )
        yield from map_parameters.hazards()
        yield from flight_parameters.mission("export")
        yield folder_output("OUTPUT", tr("Folder"), tr("Gets a file for each sortie, such as drone-1-sortie-1.plan."))
        yield flight_parameters.conflicts()
        yield QgsProcessingOutputNumber("FILES", tr("Files written"))
        yield QgsProcessingOutputNumber("WAYPOINTS", tr("Waypoints in all files"))
        yield QgsProcessingOutputFile("NOTES", tr("Notes for the pilots"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.exporting import export_mission
        from ...core.reports import styles

        files = export_mission(
            inputs.frame("PATHS"),
            outputs.path("OUTPUT"),
            mission=inputs.mission("export"),
            scenario=inputs.scenario(feedback) if inputs.is_given("MAP") else None,
            no_fly=inputs.zones(),
            hazards=inputs.hazards(),
            elevation=inputs.rasters("ELEVATION"),
            elevation_crs=inputs.elevation_crs(),
            **inputs.values([export.ELEVATION_UNIT, *export.SETTINGS]),
            staging=outputs.staging,
            feedback=feedback,
        )
        outputs.log_lines([files.describe()])
        waypoints = sum(len(file.waypoints) for file in files.exported.files)
        outputs.values(FILES=len(files), WAYPOINTS=waypoints, NOTES=str(files.notes or ""))
        outputs.layer("CONFLICTS", files.exported.conflicts, "LineString", tr("Conflicts"), styles.conflicts())

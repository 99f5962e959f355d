"""sarenv:exportmission"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import (
    QgsProcessingOutputNumber,
    QgsProcessingParameterPoint,
    QgsProcessingParameterRasterLayer,
)

from ...core.flight.export_settings import AIRCRAFT, FORMATS, ExportSettings
from ...core.values.feedback import Feedback
from ...core.values.vocabulary import ELEVATION_UNITS
from ..parameters.definitions import (
    LINES,
    POLYGONS,
    Parameter,
    advanced,
    choice,
    folder_output,
    helped,
    more_polygons,
    number,
    optional_choice,
    source,
)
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
            group="flights",
            tags=tr("gpx,kml,qgroundcontrol,mission planner,litchi,dji,wpml,waypoints,terrain"),
            help=tr(
                "Writes a file for each sortie, for a flight app.\n\n"
                "Waypoints are thinned, and what does not fit the format is split into numbered files. With an "
                "elevation raster, heights follow the terrain; without one they ignore it.\n\n"
                "The files were checked against specifications and sample files, and have not been flown. Review each "
                "in the flight app, with its return height and what it does when the link is lost."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        usual = ExportSettings()
        yield source("PATHS", tr("Paths"), LINES, tr("Each unbroken line is a sortie."))
        help = tr("plan: QGroundControl. waypoints: Mission Planner. litchi: Litchi's CSV. wpml: DJI Pilot 2.")
        yield choice("FORMAT", tr("Format"), list(FORMATS), usual.format, help)
        yield helped(
            QgsProcessingParameterRasterLayer("ELEVATION", tr("Elevation"), optional=True),
            tr("The ground's height above sea level. Most such rasters lack trees and masts."),
        )
        help = tr("Of the elevation's heights. Empty: as the file says, or else metres. Save As drops the file's unit.")
        yield optional_choice("ELEVATION_UNIT", tr("Unit of the elevation"), ELEVATION_UNITS, help)
        yield source("NO_FLY", tr("No-fly zones"), POLYGONS, tr("Thinning does not cut into them."), optional=True)
        yield more_polygons("NO_FLY", tr("More no-fly zones"))
        yield helped(
            QgsProcessingParameterRasterLayer("MAP", tr("Probability map"), optional=True),
            tr("For the score before and after thinning."),
        )
        yield helped(
            QgsProcessingParameterPoint("LAUNCH", tr("Launch point"), optional=True),
            tr("Where the drones take off, and what heights count from. Empty: each path's first vertex."),
        )
        help = tr("Empty: as the paths record it, or else the planners' default.")
        yield number("ALTITUDE_M", tr("Altitude (m)"), None, help, decimals=1)
        yield number("SPEED_MPS", tr("Speed (m/s)"), None, help, decimals=1)
        yield advanced(number("FOV_DEG", tr("Field of view (degrees)"), None, help, decimals=1))
        yield advanced(number("NO_FLY_MARGIN_M", tr("Margin (m)"), None, help, decimals=1))
        yield number(
            "TOLERANCE_M",
            tr("Tolerance (m)"),
            usual.tolerance_m,
            tr("How far the thinned path may lie from the plan."),
            decimals=1,
        )
        help = tr("How far the height above the ground may stray from the altitude.")
        yield advanced(
            number("HEIGHT_TOLERANCE_M", tr("Height tolerance (m)"), usual.height_tolerance_m, help, decimals=1)
        )
        yield advanced(
            number(
                "CEILING_M",
                tr("Ceiling (m)"),
                usual.ceiling_m,
                tr("More than this above the ground gets a warning."),
                decimals=1,
            )
        )
        yield advanced(
            number("MAX_WAYPOINTS", tr("Waypoints per file"), None, tr("Empty: the format's limit."), decimals=0)
        )
        yield advanced(
            choice("AIRCRAFT", tr("DJI aircraft"), list(AIRCRAFT), usual.aircraft, tr("For the format wpml."))
        )
        yield folder_output("OUTPUT", tr("Folder"), tr("Gets a file for each sortie, such as drone-1-sortie-1.plan."))
        yield QgsProcessingOutputNumber("FILES", tr("Files written"))
        yield QgsProcessingOutputNumber("WAYPOINTS", tr("Waypoints in all files"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.files.staging import Staging
        from ...core.workflows.exporting import Export, export_missions

        settings = ExportSettings(
            format=inputs.choice("FORMAT"),
            tolerance_m=inputs.number("TOLERANCE_M"),
            height_tolerance_m=inputs.number("HEIGHT_TOLERANCE_M"),
            ceiling_m=inputs.number("CEILING_M"),
            max_waypoints=inputs.integer("MAX_WAYPOINTS") if inputs.is_given("MAX_WAYPOINTS") else None,
            aircraft=inputs.choice("AIRCRAFT"),
        )
        given = {
            key.lower(): inputs.optional_number(key)
            for key in ("ALTITUDE_M", "SPEED_MPS", "FOV_DEG", "NO_FLY_MARGIN_M")
        }
        export = Export(
            paths=inputs.frame("PATHS"),
            settings=settings,
            given={**given, "launch": inputs.launches()},
            no_fly=inputs.polygons("NO_FLY"),
            elevation=inputs.raster("ELEVATION") if inputs.is_given("ELEVATION") else None,
            elevation_unit=inputs.choice("ELEVATION_UNIT") or None,
            scenario=inputs.scenario(feedback) if inputs.is_given("MAP") else None,
        )

        def write(folder: Path, staging: Staging) -> None:
            files = export_missions(export, folder, staging, feedback)
            outputs.values(FILES=len(files), WAYPOINTS=sum(len(each.waypoints) for each in files))

        outputs.file("OUTPUT", write)

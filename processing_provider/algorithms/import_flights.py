"""The algorithm sarenv:importflights turns logs and mission files into a path layer."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber

from ...core.values.feedback import Feedback
from ...core.values.parameters import assignments, flights
from ..parameters import flight_parameters
from ..parameters.definitions import LINES, Parameter, from_table, sink
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class ImportFlights(Algorithm):
    def about(self) -> About:
        return About(
            id="importflights",
            title=tr("Import flights"),
            group="flights",
            shown="FILES UTC_OFFSET_H KEEP_FROM KEEP_UNTIL KEEP_WITHIN LAUNCH_TEXT PLAN TEAM",
            tags=tr(
                "gpx,kml,kmz,track,log,airdata,caltopo,litchi,dji,qgroundcontrol,csv,srt,photos,ardupilot,px4,trim"
            ),
            help=tr(
                "Turns flight logs, photos and mission files into a path layer that keeps their times, heights and "
                "camera angles.\n\n"
                "It reads GPX, KML and KMZ, CalTopo's GeoJSON, tables such as Airdata's, DJI's subtitles (.srt), "
                "geotagged photos, and the missions of DJI, Litchi, QGroundControl and Mission Planner. ArduPilot's, "
                "PX4's and Garmin's own logs need the Python packages pymavlink, pyulog and fitdecode.\n\n"
                "Gaps between segments, jumps, holes in the record and points at 0, 0 are left out, and the log says "
                "so. To drop the drive to the site, give times or an area to keep."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield flight_parameters.flight_files()
        yield from from_table(flights.MAX_SPEED_MPS, flights.CLEAN, *flights.READING)
        yield from flight_parameters.stated()
        yield from from_table(assignments.WALKERS)
        yield sink("OUTPUT", tr("Flights"), LINES, tr("A feature for each track, route and camera."))
        yield QgsProcessingOutputNumber("LENGTH_KM", tr("Length (km)"))
        yield QgsProcessingOutputNumber("RAW_LENGTH_KM", tr("Length before cleaning (km)"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.flights import describe_flights, read_flights
        from ...core.jobs.sorties import colour_order
        from ...core.reports import styles

        stated = inputs.stated()
        paths = read_flights(
            inputs.paths("FILES"),
            **inputs.values([flights.MAX_SPEED_MPS, flights.CLEAN, *flights.READING_VALUES]),
            keep_within=inputs.polygons("KEEP_WITHIN"),
            **stated,
            team=inputs.team(),
            feedback=feedback,
        )
        outputs.log_lines([describe_flights(paths)])
        style = styles.flown(colour_order(paths, stated["plan"], feedback))
        outputs.layer("OUTPUT", paths, "MultiLineStringZ", tr("Flights"), style)
        outputs.values(LENGTH_KM=paths["length_km"].sum(), RAW_LENGTH_KM=paths["raw_length_km"].sum())

"""sarenv:importflights"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import (
    Qgis,
    QgsProcessingOutputNumber,
    QgsProcessingParameterMultipleLayers,
)

from ...core.values.errors import blaming
from ...core.values.feedback import Feedback
from ...core.values.parameters import flights
from ..parameters.definitions import LINES, Parameter, helped, sink
from ..parameters.table import from_table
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
            tags=tr("gpx,kml,kmz,track,log,airdata,caltopo,litchi,dji,qgroundcontrol,csv"),
            help=tr(
                "Turns flight logs and mission files into a path layer that keeps their times and heights.\n\n"
                "It reads GPX, KML and KMZ, DJI's WPML, .plan, .waypoints, CalTopo's GeoJSON, Litchi's CSV, and logs "
                "with columns for latitude and longitude, such as Airdata's.\n\n"
                "Gaps between segments, jumps, holes in the record and points at 0, 0 are left out, and the log says "
                "so."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield helped(
            QgsProcessingParameterMultipleLayers("FILES", tr("Files"), Qgis.ProcessingSourceType.File),
            tr("Import the logs of one search together: time 0 is the earliest in any of them."),
        )
        yield from from_table(flights.MAX_SPEED_MPS, flights.CLEAN)
        yield sink("OUTPUT", tr("Flights"), LINES, tr("A feature for each track and route."))
        yield QgsProcessingOutputNumber("LENGTH_KM", tr("Length (km)"))
        yield QgsProcessingOutputNumber("RAW_LENGTH_KM", tr("Length before cleaning (km)"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.reports import styles
        from ...core.workflows.importing import import_flights

        with blaming("files"):
            paths = import_flights(
                inputs.paths("FILES"), feedback, inputs.number("MAX_SPEED_MPS"), inputs.flag("CLEAN")
            )
        outputs.layer("OUTPUT", paths, "MultiLineStringZ", tr("Flights"), styles.paths(paths["drone"]))
        outputs.values(LENGTH_KM=paths["length_km"].sum(), RAW_LENGTH_KM=paths["raw_length_km"].sum())

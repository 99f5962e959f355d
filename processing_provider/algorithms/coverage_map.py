"""The algorithm sarenv:coveragemap maps the POD so far, and the gaps."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber, QgsProcessingParameterRasterDestination

from ...core.values.feedback import Feedback
from ...core.values.parameters import assignments, flights, maps
from ..parameters import flight_parameters, map_parameters
from ..parameters.definitions import POLYGONS, Parameter, from_table, helped, sink
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class CoverageMap(Algorithm):
    def about(self) -> About:
        return About(
            id="coveragemap",
            title=tr("Coverage map"),
            group="flights",
            shown="MAP PATHS ASSIGNMENTS REPORTED AIRCRAFT CAMERA POD ENOUGH_POD",
            tags=tr("pod,gaps,holes,trees,canopy,hidden,cleared,searched,debrief"),
            help=tr(
                "Shows the POD so far in each cell, and the gaps that matter, ranked by the probability left in "
                "them.\n\n"
                "Each gap has its cause: not flown, trees, too high, hidden by terrain, or a low POD that you gave. So "
                "you see where to fly again, and where to send people on foot, which Assign teams does.\n\n"
                "It counts the searches in an updated scenario folder, and the flown paths given here. A camera's "
                "PODs rest on assumed constants, which the log lists."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP, flights.FLOWN_SINCE)
        yield from flight_parameters.mission("coverage")
        yield from flight_parameters.stated()
        yield from from_table(*assignments.SEARCHED_ON_FOOT)
        yield from from_table(flights.ENOUGH_POD)
        yield from map_parameters.ipp_of_raster()
        yield helped(
            QgsProcessingParameterRasterDestination("OUTPUT", tr("POD so far")),
            tr("A GeoTIFF. Each cell holds the chance that a person in it would have been found."),
        )
        help = tr("The one with the most probability first. Of each cause, the 20 best are kept.")
        yield sink("GAPS", tr("Gaps"), POLYGONS, help, optional=True)
        yield QgsProcessingOutputNumber("CUMULATIVE_POS", tr("Chance of finding (POS) so far"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.coverage import coverage_map, describe_coverage, describe_gaps, save_pod
        from ...core.reports import styles

        mission = inputs.mission("coverage")
        covered = coverage_map(
            inputs.scenario(feedback),
            inputs.flown_paths(),
            mission,
            **inputs.searched_on_foot(),
            enough_pod=inputs.number("ENOUGH_POD"),
            feedback=feedback,
        )
        outputs.log_lines(describe_coverage(covered))
        outputs.log_table(describe_gaps(covered.gaps))
        outputs.raster("OUTPUT", partial(save_pod, covered), tr("POD so far"), styles.pod(), under_polygons=True)
        outputs.layer("GAPS", covered.gaps, "MultiPolygon", tr("Gaps"), styles.gaps(covered.gaps["cause"]))
        outputs.values(CUMULATIVE_POS=covered.cumulative_pos)

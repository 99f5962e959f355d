"""The algorithm sarenv:ranksegments ranks search segments."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber

from ...core.values.errors import InputError
from ...core.values.feedback import Feedback
from ...core.values.parameters import assignments, flights, maps
from ..parameters import flight_parameters
from ..parameters.definitions import POLYGONS, Parameter, file, from_table, sink
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class RankSegments(Algorithm):
    def about(self) -> About:
        return About(
            id="ranksegments",
            title=tr("Rank segments"),
            advises=True,
            group="flights",
            shown="MAP SEGMENTS SEGMENTS_FILE RANK_BY PATHS CAMERA POD",
            tags=tr("poa,pod,pden,regions,assignments,caltopo,rest of the world"),
            help=tr(
                "Gives each of your search segments its probability of area (POA), its probability per km², the POD "
                "so far and a rank. One more row stands for the rest of the world.\n\n"
                "The POD so far counts the searches in an updated scenario folder, and the flown paths given here."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP, flights.SEGMENTS)
        yield file(
            "SEGMENTS_FILE",
            tr("Or CalTopo's export, or a GPX file"),
            tr("GeoJSON and GPX files (*.json *.geojson *.gpx)"),
            tr("Its polygons, or else its closed lines, are the segments."),
        )
        yield from from_table(flights.NAME_FIELD, flights.RANK_BY)
        yield from from_table(flights.FLOWN_SINCE)
        yield from flight_parameters.mission("coverage")
        yield from flight_parameters.stated()
        yield from from_table(*assignments.SEARCHED_ON_FOOT)
        yield sink("OUTPUT", tr("Ranked segments"), POLYGONS, tr("The best first. The last row has no geometry."))
        yield QgsProcessingOutputNumber("REST_OF_WORLD", tr("Probability outside all segments"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.coverage import describe_segments, rank_segments
        from ...core.reports import styles

        export = inputs.path("SEGMENTS_FILE")
        if inputs.is_given("SEGMENTS") == (export is not None):
            raise InputError("Give either a layer of segments or CalTopo's export.", "segments")
        table = rank_segments(
            inputs.scenario(feedback),
            export or inputs.frame("SEGMENTS"),
            paths=inputs.flown_paths(),
            mission=inputs.mission("coverage") if inputs.is_given("PATHS") or inputs.is_given("ASSIGNMENTS") else None,
            **inputs.searched_on_foot(),
            **inputs.values([flights.NAME_FIELD, flights.RANK_BY]),
            feedback=feedback,
        )
        outputs.log_table(describe_segments(table))
        outputs.layer("OUTPUT", table, "MultiPolygon", tr("Ranked segments"), styles.segments())
        outputs.values(REST_OF_WORLD=table["poa"].iloc[-1])

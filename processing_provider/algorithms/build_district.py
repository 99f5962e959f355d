"""The algorithm sarenv:builddistrict builds a scenario for each of a district's starting points."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber, QgsProcessingParameterField

from ...core.values.feedback import Feedback
from ...core.values.parameters import district, maps
from ..parameters import map_parameters
from ..parameters.definitions import POLYGONS, Parameter, folder_output, from_table, help_of, helped, sink, title_of
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class BuildDistrict(Algorithm):
    def about(self) -> About:
        return About(
            id="builddistrict",
            title=tr("Build district"),
            group="scenario",
            shown="POINTS NAME_FIELD SUBJECT CLIMATE SIZE OSM_FILE ELEVATION CANOPY",
            tags=tr("trailheads,many,batch,scenarios,index,atlas,preplanning,bases"),
            help=tr(
                "Builds a scenario for each point of a layer, such as a district's trailheads.\n\n"
                "Each gets a folder under its own name, with its elevation, cover and hazards. A point that cannot be "
                "built is named in the log, and the rest go on. Run it again with the same folder to add points.\n\n"
                "The index has each search area with the point's fields. Give it to Rank launch sites, or make it the "
                "coverage layer of an atlas. The folder keeps it as index.gpkg, and may be moved."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(district.POINTS)
        field = QgsProcessingParameterField("NAME_FIELD", title_of(district.NAME_FIELD), None, "POINTS", optional=True)
        yield helped(field, help_of(district.NAME_FIELD))
        yield from from_table(*district.SETTINGS, maps.PROFILE, maps.WEIGHTS, maps.WEIGHTS_FILE)
        yield from map_parameters.osm_data()
        yield from map_parameters.own_layers()
        yield from map_parameters.hazards()
        yield from from_table(maps.RASTER, maps.RASTER_ROLE)
        yield from map_parameters.elevation_and_canopy(with_map_data=True)
        yield folder_output("FOLDER", tr("District folder"), tr("Gets a folder for each scenario, and the index."))
        yield sink("INDEX", tr("Index"), POLYGONS, tr("The search areas, with their names and the points' fields."))
        yield QgsProcessingOutputNumber("BUILT", tr("Scenarios that are built"))
        yield QgsProcessingOutputNumber("FAILED", tr("Points that could not be built"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.districts import build_district, starting_points
        from ...core.reports import styles

        points = starting_points(inputs.points_or_table("POINTS"))
        index = build_district(
            points,
            outputs.path("FOLDER"),
            **inputs.values([district.NAME_FIELD, *district.SETTINGS, maps.WEIGHTS]),
            profile=inputs.path("PROFILE"),
            weights_file=inputs.path("WEIGHTS_FILE"),
            **inputs.osm_data(),
            **inputs.own_layers(),
            **inputs.own_raster(),
            **inputs.elevation(),
            **inputs.canopy(),
            hazards=inputs.hazards(),
            servers=inputs.servers(),
            staging=outputs.staging,
            feedback=feedback,
        )
        feedback.info(f"{len(index)} of {len(points)} scenarios are built.")
        outputs.layer("INDEX", index, "MultiPolygon", tr("Search areas"), styles.search_areas())
        outputs.values(BUILT=len(index), FAILED=len(points) - len(index))

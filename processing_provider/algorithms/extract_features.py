"""The algorithm sarenv:extractfeatures classes the map data around an IPP."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber

from ...core.values.feedback import Feedback
from ..parameters import map_parameters
from ..parameters.definitions import Parameter
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class ExtractFeatures(Algorithm):
    def about(self) -> About:
        return About(
            id="extractfeatures",
            title=tr("Extract features"),
            group="scenario",
            shown="IPP SUBJECT CLIMATE TERRAIN SIZE OSM_FILE ELEVATION DOWNLOAD_ELEVATION",
            tags=tr("openstreetmap,osm,land cover,trails,classes,poa"),
            help=tr(
                "Sorts OpenStreetMap data around the IPP into the ten classes of places where lost people "
                "are found.\n\n"
                "Lines become corridors one cell wide, and points one cell's area. Each feature's POA is its class "
                "weight × its area × the mean distance term over it, normalised over all features.\n\n"
                "You can delete, add or reclass features before you pass the layer to Probability map. The field "
                "hazards takes the wires and masts there."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from map_parameters.ipp()
        yield from map_parameters.osm_data()
        yield from map_parameters.map_settings()
        yield from map_parameters.own_layers()
        yield from map_parameters.hazards()
        yield from map_parameters.elevation_for_terrain()
        yield map_parameters.features_output("OUTPUT")
        yield QgsProcessingOutputNumber("FEATURE_COUNT", tr("Number of features"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.maps import extract_features
        from ...core.reports import styles

        features = extract_features(
            **inputs.map_settings(),
            **inputs.osm_data(),
            **inputs.own_layers(),
            **inputs.elevation(),
            hazards=inputs.hazards(),
            servers=inputs.servers(),
            feedback=feedback,
        )
        outputs.log_lines([tr("Features: {}").format(len(features))])
        outputs.layer("OUTPUT", features, "MultiPolygon", tr("Features"), styles.features())
        outputs.values(FEATURE_COUNT=len(features))

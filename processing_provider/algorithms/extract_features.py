"""sarenv:extractfeatures"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber

from ...core.values.feedback import Feedback
from .. import parameters
from ..base import About, Algorithm
from ..definitions import Parameter
from ..resources import tr

if TYPE_CHECKING:
    from ..inputs import Inputs
    from ..outputs import Outputs


class ExtractFeatures(Algorithm):
    def about(self) -> About:
        return About(
            id="extractfeatures",
            title=tr("Extract features"),
            group="scenario",
            tags=tr("openstreetmap,osm,land cover,trails,classes,poa"),
            help=tr(
                "Sorts OpenStreetMap data around the IPP into the ten classes of places where lost people "
                "are found.\n\n"
                "Lines become corridors one cell wide, and points one cell's area. Each feature's POA is its class "
                "weight × its area × the mean distance term over it, normalised over all features.\n\n"
                "You can delete, add or reclass features before you pass the layer to Probability map."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from parameters.ipp()
        yield from parameters.osm_data()
        yield from parameters.profile()
        yield from parameters.map_settings()
        yield from parameters.search_area()
        yield from parameters.own_layers()
        yield parameters.features_output("OUTPUT")
        yield QgsProcessingOutputNumber("FEATURE_COUNT", tr("Number of features"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.files import styles
        from ...core.workflows.building import extract_features

        features = extract_features(inputs.map_settings(), inputs.sources(), feedback)
        outputs.layer("OUTPUT", features, "MultiPolygon", tr("Features"), styles.features())
        outputs.values(FEATURE_COUNT=len(features))

import pytest
from qgis.core import QgsRasterLayer

from support.algorithms import MODELS, column, model_parameters, run


@pytest.mark.parametrize("name", MODELS)
def test_each_model_runs_with_temporary_outputs(name, steg):
    results = {key.lower(): value for key, value in run(name, model_parameters(steg)[name]).items()}
    if "probability" in results:
        assert QgsRasterLayer(results["probability"]).isValid()
    if name == "ownlayerstoplan":
        assert column(results["paths"], "length_km") == pytest.approx([1, 1], abs=0.05)
        assert min(column(results["scores"], "probability")) > 0
    else:
        assert len(column(results["ranking"], "plan")) == (5 if name == "pointtobaselines" else 7)

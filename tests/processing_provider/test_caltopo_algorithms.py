"""The algorithms Export to CalTopo and Import from CalTopo."""

import pytest
import shapely

from support.algorithms import memory_layer, run

pytestmark = pytest.mark.slow


def test_an_assignment_goes_to_caltopo_and_counts_when_it_is_back(steg, tmp_path):
    raster = {"MAP": str(steg / "probability.tif")}
    area = shapely.box(544_100, 5_217_700, 544_500, 5_218_000).wkt
    teams = memory_layer("Polygon?crs=EPSG:32632&field=drone:string&field=reported_pod:double", (area, "Alpha", 0.6))
    file = run("exportcaltopo", raster | {"ASSIGNMENTS": teams, "OUTPUT": str(tmp_path / "map.json")})["OUTPUT"]
    back = run("importcaltopo", raster | {"FILE": file, "ASSIGNMENTS": "TEMPORARY_OUTPUT"})["ASSIGNMENTS"]
    assert [(each["drone"], each["state"], each["reported_pod"]) for each in back.getFeatures()] == [
        ("Alpha", "flown", 0.6)
    ]
    direct, returned = (
        run("updateprobability", raster | {"ASSIGNMENTS": each})["CUMULATIVE_POS"] for each in (teams, back)
    )
    assert returned == pytest.approx(direct, rel=1e-3) and direct > 0

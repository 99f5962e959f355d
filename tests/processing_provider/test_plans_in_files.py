"""The algorithms' outputs hold a plan's zones, or say that they do not."""

import pytest
import shapely
from qgis.core import QgsProcessingFeedback

from qsarenv.core.jobs.named_files import read_paths
from qsarenv.core.values.feedback import SILENT
from support.algorithms import memory_layer, run

ZONE = shapely.Point(9.5835, 47.11).buffer(0.001, quad_segs=100)


def planned(steg, file):
    feedback = QgsProcessingFeedback()
    parameters = {"MAP": str(steg / "probability.tif"), "PLANNER": "pizza", "DRONES": 2, "BUDGET_KM": 2}
    zones = memory_layer("Polygon?crs=EPSG:4326", ZONE.wkt)
    run("planpaths", parameters | {"ALTITUDE_M": 110, "NO_FLY": zones, "OUTPUT": str(file)}, feedback)
    return read_paths([str(file)], SILENT), feedback.textLog()


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".fgb", ".csv", ".kml", ".gpx"])
def test_long_zones_are_written_whole(steg, tmp_path, suffix):
    paths, log = planned(steg, tmp_path / f"plan{suffix}")
    assert sorted(map(int, paths["drone"])) == [1, 2]
    assert set(map(float, paths["altitude_m"])) == {110}
    assert shapely.from_wkt(paths["zones"][0]).area == pytest.approx(ZONE.area, rel=1e-3)
    assert "cannot hold" not in log


def test_a_shapefile_says_that_it_lacks_them(steg, tmp_path):
    paths, log = planned(steg, tmp_path / "plan.shp")
    assert paths["zones"].isna().all()
    assert "cannot hold the no-fly zones" in log

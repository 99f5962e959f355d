import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException

from support.algorithms import column, memory_layer, run
from support.maps import CRS, X, Y


@pytest.mark.slow
def test_a_second_search_period(working, tmp_path):
    first_map, team = working["planpaths"]["MAP"], working["planpaths"]
    plan = run("planpaths", team | {"AIRCRAFT": "M3T", "FOV_DEG": 45})["OUTPUT"]
    export = {"PATHS": plan, "FORMAT": "wpml", "LEVEL_GROUND": True, "OUTPUT": str(tmp_path / "missions")}
    assert run("exportmission", export)["FILES"] == 2
    flown = run("importflights", {"FILES": [str(file) for file in (tmp_path / "missions").iterdir()]})["OUTPUT"]
    disc = {"FOV_DEG": 45, "POD": 0.8, "LEVEL_GROUND": True}
    expected = run("scorepaths", {"MAP": first_map, "PATHS": plan, "POD": 0.8})["PROBABILITY"]
    updated = run("updateprobability", {"MAP": first_map, "PATHS": flown, **disc, "FOLDER": str(tmp_path / "second")})
    assert updated["CUMULATIVE_POS"] == pytest.approx(expected, rel=0.01)
    assert updated["MAP_PROBABILITY"] + updated["REST_OF_WORLD"] == pytest.approx(1)

    second_map = str(tmp_path / "second" / "probability.tif")
    again = run("planpaths", team | {"MAP": second_map})["OUTPUT"]
    old, new = (run("scorepaths", {"MAP": second_map, "PATHS": paths})["PROBABILITY"] for paths in (plan, again))
    assert new > 1.5 * old
    ranked = run("ranksegments", working["ranksegments"] | {"MAP": second_map})["OUTPUT"]
    direct = run("ranksegments", working["ranksegments"] | {"PATHS": flown} | disc)["OUTPUT"]
    assert column(ranked, "name") == ["=near", "far", "Rest of the world"]
    assert column(ranked, "pod") == pytest.approx(column(direct, "pod"))
    assert column(ranked, "pod")[0] > 0.2


def test_imported_flights_keep_their_heights_and_times(working):
    layer = run("importflights", working["importflights"])["OUTPUT"]
    assert [vertex.z() for vertex in next(layer.getFeatures()).geometry().vertices()] == [1500, 1510, 1520, 1530]
    assert column(layer, "times_s") == ["0 60 600 660.5"]
    score = run("scorepaths", {"MAP": working["scorepaths"]["MAP"], "PATHS": layer})
    assert (score["DURATION_MIN"], score["LENGTH_KM"]) == pytest.approx((660.5 / 60, 0.4446), abs=1e-3)


def test_a_ridge_between_two_waypoints_gets_one_of_its_own(working, tmp_path):
    """The raster is in feet, and its ridge is 100 m high, 300 m east of the IPP."""
    dataset = gdal.GetDriverByName("GTiff").Create(str(tmp_path / "ridge.tif"), 201, 201, 1, gdal.GDT_Float64)
    dataset.SetGeoTransform((X - 1005, 10, 0, Y + 1005, 0, -10))
    dataset.SetProjection(CRS)
    heights_m = 1000 + np.maximum(0, 100 - np.abs(np.arange(-1000, 1001, 10) - 300) / 3)
    dataset.GetRasterBand(1).WriteRaster(0, 0, 201, 201, np.tile(heights_m / 0.3048, 201).tobytes())
    dataset.GetRasterBand(1).SetUnitType("ft")
    del dataset

    def heights(east_m, format="kml"):
        paths = memory_layer(f"LineString?crs={CRS}", f"LineString ({X} {Y}, {X + east_m} {Y})")
        run(
            "exportmission",
            {
                "PATHS": paths,
                "FORMAT": format,
                "LINK": "ignore",
                "ELEVATION": str(tmp_path / "ridge.tif"),
                "OUTPUT": str(tmp_path),
            },
        )
        layer = run("importflights", {"FILES": [str(tmp_path / "drone-1-sortie-1.kml")]})["OUTPUT"]
        return [vertex.z() for vertex in next(layer.getFeatures()).geometry().vertices()]

    assert heights(600) == pytest.approx([1080, 1180, 1080], abs=0.5)
    with pytest.raises(QgsProcessingException, match=r"ELEVATION.*ends before.*1\.01 km along"):
        heights(1200, "plan")

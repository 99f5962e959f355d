"""The radio link, against ridges whose shadows follow from similar triangles, and against GDAL's viewshed."""

import math

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import Mission, save_scenario, score_paths
from qsarenv.core.values.feedback import SILENT
from support import hills, maps

HOME = np.array([maps.X, maps.Y])


def ground(height_at, cell_m=10.0, reach_m=2500.0):
    """Return a scenario whose heights are a function of metres east and north of HOME, which is a cell's centre."""

    def heights(xy):
        return height_at(*np.moveaxis(xy - HOME, -1, 0).round(6)).astype(float)

    return hills.over(maps.uniform(10), heights, round(2 * reach_m / cell_m) + 1, cell_m)


def ridge(x, y):
    """100 m high, with its crest 500 m east of HOME and its feet at 300 m and 700 m."""
    return 1000 + np.maximum(0, 100 - np.abs(x - 500) / 2)


def scored(scenario, *routes, fields=None, **mission):
    lines = [maps.around_ipp(shapely.LineString(route)) for route in routes]
    paths = gpd.GeoDataFrame(fields, geometry=lines, crs=maps.CRS)
    return score_paths(scenario, paths, Mission(**{"aircraft": "ideal", "fov_deg": 45} | mission), feedback=SILENT)


def spans(shadow):
    """Each stretch's first and last metres east of HOME."""
    return np.array([shapely.get_coordinates(line)[[0, -1], 0] - HOME[0] for line in shadow.geometry])


@pytest.mark.parametrize("aircraft", ["ideal", "M3T"])
def test_a_ridge_hides_the_drone_from_where_it_sinks_under_the_line_over_the_crest(aircraft):
    score = scored(ground(ridge), [(0, 0), (2000, 0)], [(0, 0), (-2000, 0)], altitude_m=50, aircraft=aircraft)
    shadow = score.radio_shadow
    # The line is at 2 + 98 x / 500, and the drone at 150 - (x - 500) / 2.
    first_m = 398 / 0.696
    assert spans(shadow) == pytest.approx(np.array([[first_m, 2000]]), abs=8)
    assert shadow[["drone", "sortie", "cause"]].to_numpy().tolist() == [["1", 1, "terrain"]]
    assert score.radio_hidden_share == pytest.approx((2000 - first_m) / 4000, abs=0.002)
    assert scored(ground(ridge), [(0, 0), (-2000, 0)], altitude_m=50, aircraft=aircraft).radio_hidden_share == 0


def test_a_mission_with_its_own_heights_is_judged_at_those():
    route = shapely.LineString([(*HOME, 296), (HOME[0] + 2000, HOME[1], 296)])
    paths = gpd.GeoDataFrame({"kind": ["plan"], "height_reference": "take-off"}, geometry=[route], crs=maps.CRS)
    shadow = score_paths(ground(ridge), paths, Mission(aircraft="M3T", fov_deg=45), feedback=SILENT).radio_shadow
    assert spans(shadow) == pytest.approx(np.array([[294 / 0.196, 2000]]), abs=8)


def test_each_sortie_is_judged_from_its_own_launch_point():
    routes = [[(0, 0), (-900, 0)], [(1000, 0), (2000, 0)], [(1000, 0), (0, 0)]]
    shadow = scored(ground(ridge), *routes, fields={"drone": 1, "sortie": [1, 2, 3]}, altitude_m=50).radio_shadow
    assert list(shadow["sortie"]) == [3]
    assert spans(shadow) == pytest.approx(np.array([[1000 - 398 / 0.696, 0]]), abs=8)


def test_level_ground_ends_at_the_radio_horizon():
    scenario = ground(lambda x, y: 0 * x, cell_m=200, reach_m=30_000)
    shadow = scored(scenario, [(0, 0), (29_000, 0)], altitude_m=10).radio_shadow
    assert spans(shadow) == pytest.approx(np.array([[4122 * (math.sqrt(2) + math.sqrt(10)), 29_000]]), abs=30)


def test_the_cells_beside_the_pilot_hide_nothing():
    scenario = ground(lambda x, y: 1000 + 8.0 * ((np.maximum(abs(x), abs(y))) == 30), cell_m=30, reach_m=2400)
    assert scored(scenario, [(0, 0), (600, 0)], altitude_m=50).radio_shadow.empty


def test_an_even_slope_hides_nothing_up_or_down():
    scenario = ground(lambda x, y: 2000 + 0.6 * x + 0.2 * y, cell_m=90, reach_m=2700)
    assert scored(scenario, [(0, 0), (2000, 700), (-2000, 900), (0, -2000)]).radio_shadow.empty


def test_unknown_ground_counts_as_hidden_and_is_named(qsarenv, tmp_path):
    scenario = ground(lambda x, y: np.where(abs(x - 1000) < 100, np.nan, 1000))
    shadow = scored(scenario, [(0, 0), (2000, 0)], [(0, 0), (-3000, 0)], [(9000, 0), (9500, 0)]).radio_shadow
    assert set(shadow["cause"]) == {"no elevation"}
    assert spans(shadow) == pytest.approx(np.array([[900, 2000], [-2505, -3000], [9000, 9500]]), abs=6)
    save_scenario(scenario, tmp_path / "map", feedback=SILENT)
    scored(scenario, [(9000, 0), (9500, 0)]).paths().to_file(tmp_path / "far.gpkg")
    assert "includes 500 m for which the elevation lacks" in qsarenv("score", tmp_path / "map", tmp_path / "far.gpkg")


def test_a_drone_that_stays_at_home_is_in_sight():
    scenario = ground(ridge)
    assert scored(scenario, [(0, 0), (0, 0)], [(0, 0), (1, 0)]).radio_hidden_share == 0


@pytest.mark.parametrize("centre", [(384_900, 4_710_600), (381_000, 4_714_000)])
def test_the_shadow_over_andorra_is_gdals_viewshed(shared_data, centre):
    gdal = pytest.importorskip("osgeo.gdal")
    x, y = centre
    with gdal.ExceptionMgr():
        source = f"/vsizip/{shared_data}/dem/N42E001.hgt.zip/N42E001.hgt"
        bounds = (x - 3015, y - 3015, x + 3015, y + 3015)
        dem = gdal.Warp(
            "", source, format="MEM", dstSRS="EPSG:32631", outputBounds=bounds, xRes=30, yRes=30, resampleAlg="cubic"
        )
        viewshed = gdal.ViewshedGenerate(dem.GetRasterBand(1), "MEM", "", [], x, y, 2, 80, 1, 0, 0, -1, 0.75, 2, 0)
        is_hidden = viewshed.ReadAsArray() == 0
        heights = dem.ReadAsArray()
    scenario = ground(lambda *_: heights, cell_m=30, reach_m=3000)

    rows = range(10, 200, 10)
    routes = [[(0, 0), (-2700, 3000 - 30 * row), (2700, 3000 - 30 * row)] for row in rows]
    shadow = scored(scenario, *routes, altitude_m=80).radio_shadow
    agree = []
    for number, row in enumerate(rows, 1):
        points = shapely.points(HOME[0] - 3000 + 30 * np.arange(11, 190), HOME[1] + 3000 - 30 * row)
        own = shadow[shadow["drone"] == str(number)].union_all()
        agree += list(shapely.dwithin(own, points, 0.1) == is_hidden[row, 11:190])
    assert 0.2 < is_hidden.mean() < 0.9
    assert np.mean(agree) > 0.98

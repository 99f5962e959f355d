"""The radio link, against ridges whose shadows follow from similar triangles, and against GDAL's viewshed."""

import math

import numpy as np
import pytest
import shapely

from qsarenv.core.flight.plan import Plan
from qsarenv.core.flight.radio import describe_shadow, hidden_share, radio_shadow_of
from qsarenv.core.flight.resource import Resource
from qsarenv.core.geo.grid import Grid
from qsarenv.core.geo.raster import Raster
from qsarenv.core.landscape.elevation_checks import Fill
from qsarenv.core.landscape.landscape import Landscape
from qsarenv.core.landscape.terrain import Terrain

CRS = "EPSG:32632"
HOME = np.array([500_000.0, 5_200_000.0])
GRID = Grid.around(CRS, tuple(HOME), 1000, 30)


def ground(height_at, cell_m=10.0, reach_m=2500.0):
    """A landscape whose heights are a function of metres east and north of HOME, which is a cell's centre."""
    offsets = np.arange(-reach_m, reach_m + 1, cell_m)
    heights = height_at(*np.meshgrid(offsets, offsets[::-1])).astype(float)
    edge = reach_m + cell_m / 2
    raster = Raster(heights, (HOME[0] - edge, cell_m, 0, HOME[1] + edge, 0, -cell_m), CRS, {})
    nowhere = np.zeros(heights.shape, bool)
    terrain = Terrain(raster, heights, cell_m, CRS, fill=Fill(certain=nowhere, doubtful=nowhere))
    return Landscape(grid=GRID, terrain=terrain)


def ridge(x, y):
    """100 m high, with its crest 500 m east of HOME and its feet at 300 m and 700 m."""
    return 1000 + np.maximum(0, 100 - np.abs(x - 500) / 2)


def plan_of(landscape, *routes, **figures):
    drones = [Resource(name=str(number), **figures) for number in range(1, len(routes) + 1)]
    return Plan.of_routes(drones, [[HOME + np.array(route, float)] for route in routes], landscape)


def spans(shadow):
    """Each stretch's first and last metres east of HOME."""
    return np.array([shapely.get_coordinates(line)[[0, -1], 0] - HOME[0] for line in shadow.geometry])


@pytest.mark.parametrize("aircraft", [None, "M3T"])
def test_a_ridge_hides_the_drone_from_where_it_sinks_under_the_line_over_the_crest(aircraft):
    landscape = ground(ridge)
    plan = plan_of(landscape, [(0, 0), (2000, 0)], [(0, 0), (-2000, 0)], altitude_m=50, aircraft=aircraft)
    shadow = radio_shadow_of(plan, landscape)
    # The line is at 2 + 98 x / 500, and the drone at 150 - (x - 500) / 2.
    first_m = 398 / 0.696
    assert spans(shadow) == pytest.approx(np.array([[first_m, 2000]]), abs=8)
    assert shadow[["drone", "sortie", "cause"]].to_numpy().tolist() == [["1", 1, "terrain"]]
    assert hidden_share(shadow, plan.flights) == pytest.approx((2000 - first_m) / 4000, abs=0.002)
    assert hidden_share(shadow, plan.by_drone["2"]) == 0


def test_a_mission_with_its_own_heights_is_judged_at_those():
    landscape = ground(ridge)
    flight = Resource(aircraft="M3T").fly_waypoints(np.array([[*HOME, 296], [HOME[0] + 2000, HOME[1], 296]]), landscape)
    shadow = radio_shadow_of(Plan(crs=CRS, flights=(flight,)), landscape)
    assert spans(shadow) == pytest.approx(np.array([[294 / 0.196, 2000]]), abs=8)


def test_each_sortie_is_judged_from_its_own_launch_point():
    landscape = ground(ridge)
    routes = [[(0, 0), (-900, 0)], [(1000, 0), (2000, 0)], [(1000, 0), (0, 0)]]
    plan = Plan.of_routes([Resource(altitude_m=50)], [[HOME + np.array(route) for route in routes]], landscape)
    shadow = radio_shadow_of(plan, landscape)
    assert list(shadow["sortie"]) == [3]
    assert spans(shadow) == pytest.approx(np.array([[1000 - 398 / 0.696, 0]]), abs=8)


def test_level_ground_ends_at_the_radio_horizon():
    landscape = ground(lambda x, y: 0 * x, cell_m=200, reach_m=30_000)
    shadow = radio_shadow_of(plan_of(landscape, [(0, 0), (29_000, 0)], altitude_m=10), landscape)
    assert spans(shadow) == pytest.approx(np.array([[4122 * (math.sqrt(2) + math.sqrt(10)), 29_000]]), abs=30)


def test_the_cells_beside_the_pilot_hide_nothing():
    landscape = ground(lambda x, y: 1000 + 8.0 * ((np.maximum(abs(x), abs(y))) == 30), cell_m=30, reach_m=2400)
    plan = plan_of(landscape, [(0, 0), (600, 0)], altitude_m=50)
    assert radio_shadow_of(plan, landscape).empty


def test_an_even_slope_hides_nothing_up_or_down():
    landscape = ground(lambda x, y: 2000 + 0.6 * x + 0.2 * y, cell_m=90, reach_m=2700)
    assert radio_shadow_of(plan_of(landscape, [(0, 0), (2000, 700), (-2000, 900), (0, -2000)]), landscape).empty


def test_unknown_ground_counts_as_hidden_and_is_named():
    landscape = ground(lambda x, y: np.where(abs(x - 1000) < 100, np.nan, 1000))
    plan = plan_of(landscape, [(0, 0), (2000, 0)], [(0, 0), (-3000, 0)], [(9000, 0), (9500, 0)])
    shadow = radio_shadow_of(plan, landscape)
    assert set(shadow["cause"]) == {"no elevation"}
    assert spans(shadow) == pytest.approx(np.array([[900, 2000], [-2505, -3000], [9000, 9500]]), abs=6)
    assert "includes 500 m for which the elevation lacks" in describe_shadow(shadow, plan.by_drone["3"])


def test_a_drone_that_stays_at_home_is_in_sight():
    landscape = ground(ridge)
    plan = plan_of(landscape, [(0, 0), (0, 0)], [(0, 0), (1, 0)])
    assert hidden_share(radio_shadow_of(plan, landscape), plan.flights) == 0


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
    landscape = ground(lambda *_: heights, cell_m=30, reach_m=3000)

    rows = range(10, 200, 10)
    routes = [[(0, 0), (-2700, 3000 - 30 * row), (2700, 3000 - 30 * row)] for row in rows]
    shadow = radio_shadow_of(plan_of(landscape, *routes, altitude_m=80), landscape)
    agree = []
    for number, row in enumerate(rows, 1):
        points = shapely.points(HOME[0] - 3000 + 30 * np.arange(11, 190), HOME[1] + 3000 - 30 * row)
        own = shadow[shadow["drone"] == str(number)].union_all()
        agree += list(shapely.dwithin(own, points, 0.1) == is_hidden[row, 11:190])
    assert 0.2 < is_hidden.mean() < 0.9
    assert np.mean(agree) > 0.98

import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely.affinity import translate

from qsarenv.core import InputError, sample_persons
from support import maps

RING = shapely.Point(-300, 0).buffer(200).difference(shapely.Point(-300, 0).buffer(100))


def layer(*shapes_and_poa):
    shapes = [translate(shape, maps.X, maps.Y) for shape, _ in shapes_and_poa]
    return gpd.GeoDataFrame({"poa": [poa for _, poa in shapes_and_poa]}, geometry=shapes, crs=maps.CRS)


def offsets(persons):
    return (shapely.get_coordinates(persons.geometry) - (maps.X, maps.Y)).T


@pytest.mark.slow
@given(st.integers(0, 999), st.floats(0, 1), st.booleans())
def test_every_person_is_in_the_search_area_and_the_seed_decides(seed, share, from_features):
    scenario = maps.scenario_of(maps.random_values("speckled", 21, seed), radius_m=250)
    options = {"uniform_share": share, "features": layer((RING, 1)) if from_features else None}
    persons = sample_persons(scenario, 400, seed=seed, **options)
    assert np.hypot(*offsets(persons)).max() <= 250.0001
    assert (persons["source"] == "uniform").sum() == round(400 * share)
    assert persons.equals(sample_persons(scenario, 400, seed=seed, **options))
    assert not persons.equals(sample_persons(scenario, 400, seed=seed + 1, **options))


def test_cells_are_drawn_by_probability_and_filled_evenly():
    x, y = offsets(sample_persons(maps.scenario_of(np.array([[0, 3.0], [1, 0]]), cell_m=100), 20_000))
    assert (np.sign(x) == np.sign(y)).all()
    assert (x > 0).mean() == pytest.approx(0.75, abs=0.012)
    assert np.quantile(x[x > 0], [0.1, 0.5, 0.9]) == pytest.approx([10, 50, 90], abs=2)


def test_the_uniform_share_ignores_the_map():
    values = np.zeros((41, 41))
    values[20, 20] = 1
    distance_m = np.hypot(*offsets(sample_persons(maps.scenario_of(values, radius_m=600), 20_000, uniform_share=1)))
    assert (distance_m < 300).mean() == pytest.approx(0.25, abs=0.012)


@pytest.mark.parametrize("scenario", [maps.uniform(), None])
def test_features_are_drawn_by_poa_and_holes_stay_empty(scenario):
    thin = shapely.LineString([(100, 0), (900, 700), (100, 900)]).buffer(15)
    x, y = offsets(sample_persons(scenario, 20_000, features=layer((RING, 0.2), (thin, 0.8)).to_crs(4326)))
    assert shapely.contains_xy(RING.union(thin).buffer(0.001), x, y).all()
    assert (x < 0).mean() == pytest.approx(0.2, abs=0.012)
    assert (np.hypot(x + 300, y)[x < 0] < 150).mean() == pytest.approx((150**2 - 100**2) / (200**2 - 100**2), abs=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 0}, "number of persons is 0"),
        ({"uniform_share": 20}, "at most 1"),
        ({"seed": -1}, "seed"),
        ({"features": layer((RING, 1)).drop(columns="poa")}, "field “poa”"),
        ({"features": layer((RING, -1))}, "negative in 1 features"),
        ({"features": layer((translate(RING, 9000), 1))}, "No feature"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        sample_persons(maps.uniform(), **options)

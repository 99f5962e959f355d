import numpy as np
import pyproj
import pytest
import shapely
from scipy.stats import lognorm

from qsarenv.core import InputError
from support.cases import layer_of
from support.log import Log
from support.osm import map_of, value_at

# mu, sigma and the fitted share inside each ring, from the method's table.
FITS = {
    ("mountainous", "temperate"): (0.9859, 1.1841, [0.226, 0.549, 0.743, 0.948]),
    ("flat", "temperate"): (0.4008, 1.1729, [0.219, 0.563, 0.742, 0.947]),
    ("mountainous", "dry"): (1.1747, 1.0738, [0.256, 0.496, 0.742, 0.952]),
    ("flat", "dry"): (0.9350, 1.0482, [0.261, 0.427, 0.818, 0.941]),
}
FLAT = lognorm(1.1729, scale=1000 * np.exp(0.4008))


def build(classed, **options):
    return map_of(layers=layer_of(classed) if classed else None, **options)


def within(scenario, radii_m):
    rows, columns = np.indices(scenario.probability.shape)
    distance_m = np.hypot(rows - rows.mean(), columns - columns.mean()) * scenario.grid.cell_m
    return [scenario.probability[distance_m <= radius_m].sum() for radius_m in radii_m]


@pytest.mark.parametrize(("kind", "fit"), FITS.items())
def test_profiles_give_the_fits_of_the_method(kind, fit):
    profile = map_of(terrain=kind[0], climate=kind[1]).profile
    assert profile.log_normal == pytest.approx(fit[:2], abs=1e-4)
    assert "hiker" in profile.name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "lat", "lon", "kind"),
    [
        ("andorra.osm.pbf", 42.54, 1.60, ("mountainous", "temperate")),
        ("north-bayreuth.osm.gz", 50.01, 11.543, ("flat", "temperate")),
        ("beatty.osm", 36.89, -116.79, ("flat", "dry")),
        ("beatty.osm", 36.89, -116.79, ("mountainous", "dry")),
    ],
)
def test_real_extracts_hold_the_fitted_shares(shared_data, file, lat, lon, kind):
    log = Log()
    options = {"terrain": kind[0], "climate": kind[1], "size": "xlarge", "feedback": log.feedback}
    scenario = map_of(shared_data / "osm" / file, (lat, lon), **options)
    profile, features = scenario.profile, scenario.features
    assert within(scenario, np.multiply(profile.radii_km, 1000)) == pytest.approx(FITS[kind][2], abs=0.005)
    assert features["poa"].sum() == pytest.approx(1)
    assert features.is_valid.all()
    assert log.warned("of the search circle")


@pytest.mark.parametrize(
    "classed",
    [
        [],
        [("linear", shapely.Point(0, 0).buffer(400))],
        [("linear", shapely.Point(0, 0).buffer(radius_m).boundary) for radius_m in (300, 700, 1500)],
        [("field", shapely.box(500, -9000, 9000, 9000)), ("brush", shapely.box(-9000, -9000, 0, 0))],
    ],
    ids=["nothing", "hot centre", "ring roads", "halves"],
)
def test_the_calibrated_model_holds_the_cdf_whatever_the_cover(classed):
    radii_m = np.arange(100, 3200, 37)
    assert within(build(classed, size="large"), radii_m) == pytest.approx(FLAT.cdf(radii_m), abs=0.005)


def test_weights_share_out_a_ring_and_leave_no_bands():
    scenario = build(
        [("field", shapely.box(15, -9000, 9000, 9000)), ("water", shapely.box(-9000, 900, 9000, 1000))], size="large"
    )
    assert value_at(scenario, 1200, 0) / value_at(scenario, -1200, 0) == pytest.approx(14 / 3)
    distance_m = np.arange(300, 3000, 30)
    level = np.array([value_at(scenario, -d, 0) for d in distance_m]) / (FLAT.pdf(distance_m) / distance_m)
    assert np.abs(np.diff(np.log(level))).max() < 0.02


@pytest.mark.parametrize("cell_m", [5, 30, 200])
def test_the_cell_at_the_ipp_holds_its_integral(cell_m):
    x, y = np.random.default_rng(0).uniform(-cell_m / 2, cell_m / 2, (2, 400_000))
    expected = np.mean(FLAT.pdf(np.hypot(x, y)) / (2 * np.pi * np.hypot(x, y))) * cell_m**2
    assert value_at(build([], cell_m=cell_m), 0, 0) == pytest.approx(expected, rel=0.02)


def test_the_paper_model_is_weight_times_pdf_and_the_highest_weight_wins():
    classed = [("road", shapely.LineString([(300, -500), (300, 500)])), ("woodland", shapely.box(100, -200, 500, 200))]
    scenario = build(classed, model="paper")
    assert scenario.total == pytest.approx(1)
    assert value_at(scenario, -300, 0) == 0
    expected = 13 * FLAT.pdf(300) / (7 * FLAT.pdf(420))
    assert value_at(scenario, 300, 0) / value_at(scenario, 420, 0) == pytest.approx(expected, rel=1e-3)


def test_cutting_never_renormalises():
    whole = build([("field", shapely.box(0, 0, 900, 900))], size="large")
    small = whole.cut("small")
    assert small.total == pytest.approx(0.219, abs=0.005)
    assert value_at(small, 300, 300) == value_at(whole, 300, 300)
    assert (value_at(small, 600, 0) > 0, value_at(small, 600, 30)) == (True, 0)
    log = Log()
    assert whole.cut("xlarge", log.feedback).fingerprint == whole.fingerprint
    assert log.warned("the map ends at 3.2 km")


def test_own_radii_and_weights_change_the_map_and_the_log_tells_the_shares():
    own, log = {"radii_km": [0.1, 0.2, 0.4, 1.0845], "weights": {"field": 30}}, Log()
    scenario = build(
        [("field", shapely.box(15, -2000, 2000, 2000))], **own, size="xlarge", cell_m=10, feedback=log.feedback
    )
    assert within(scenario, [100, 200, 400]) == pytest.approx([0.25, 0.5, 0.75], abs=0.01)
    assert value_at(scenario, 300, 0) / value_at(scenario, -300, 0) == pytest.approx(10)
    assert f"Inside the large ring (0.4 km): {within(scenario, [400])[0]:.1%}" in log.details
    assert any(line.startswith("Probability by class: field 8") for line in log.details)


@pytest.mark.parametrize(("lat", "lon", "epsg"), [(19.6, -155.5, 32605), (-42.0, 146.5, 32755), (70.4, 25.0, 32635)])
def test_a_600_m_ring_measures_600_m(lat, lon, epsg):
    scenario = map_of(ipp=(lat, lon))
    ring_lon, ring_lat = shapely.get_coordinates(scenario.rings().to_crs(4326).geometry).T
    _, _, distance_m = pyproj.Geod(ellps="WGS84").inv(
        np.full(len(ring_lon), lon), np.full(len(ring_lon), lat), ring_lon, ring_lat
    )
    assert scenario.crs == f"EPSG:{epsg}"
    assert distance_m == pytest.approx(600, abs=0.6)


@pytest.mark.parametrize(
    ("classed", "changes", "message"),
    [
        ([("swamp", shapely.Point(0, 0))], {}, "holds “swamp”"),
        ([("road", shapely.Point(50_000, 0))], {}, "the nearest is 50.0 km away"),
        ([], {"model": "paper"}, "No cell of the search area has a weight"),
        ([], {"cell_m": 0.1}, "limit of 50,000,000 cells"),
        ([], {"cell_m": 500}, "too coarse"),
        ([], {"ipp": (88, 0)}, "beyond UTM"),
    ],
)
def test_refusals(classed, changes, message):
    with pytest.raises(InputError, match=message):
        build(classed, **changes)

import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely.ops import substring

from qsarenv.core import InputError, Mission, load_scenario, plan_paths, sample_persons, score_paths
from qsarenv.core.sensing import tiles
from support import maps, slow
from support.log import Log

pytestmark = pytest.mark.filterwarnings("ignore::qsarenv.core.SearchWarning")

IDEAL = Mission(aircraft="ideal")
RADIUS_M = 33.137085
kinds = st.sampled_from(["uniform", "speckled", "striped"])
seeds = st.integers(0, 10_000)
cell_sizes = st.sampled_from([7.0, 30.0, 100.0])
footprints = st.floats(0.1, 6)  # radius, in cells


def line(*points):
    return shapely.LineString(np.add(points, (maps.X, maps.Y)))


def points(*offsets):
    return gpd.GeoDataFrame(geometry=shapely.points(np.add(offsets, (maps.X, maps.Y))), crs=maps.CRS)


def seeing(radius_m, **more):
    return Mission(aircraft="ideal", altitude_m=radius_m, fov_deg=90, speed_mps=10, **more)


@st.composite
def routes(draw):
    """Vertices in cells, 20 cells long or more: straight at any heading, long legs, a tangle, or abutting tracks."""
    rng = np.random.default_rng(draw(seeds))
    kind = draw(st.sampled_from(["straight", "legs", "tangle", "back and forth"]))
    if kind == "straight":
        heading = np.radians(draw(st.sampled_from([0, 45, 90, 180]) | st.floats(0, 360)))
        return rng.uniform(-1, 1, 2) + np.outer([-10, 10], [np.cos(heading), np.sin(heading)])
    if kind == "legs":
        return np.concatenate([[[-10, 0], [10, 1]], rng.uniform(-14, 14, (4, 2))])
    if kind == "tangle":
        return np.cumsum(rng.normal(0, 0.7, (50, 2)), axis=0)
    return np.array([[-8, 0], [8, 0], [8, 2], [-8, 2], [-8, 0], [8, 0]]) + rng.uniform(-1, 1, 2)


@pytest.mark.parametrize("heading_deg", [0, 17, 45, 90, 133])
@pytest.mark.parametrize("offset_m", [0, 7, 15])
def test_a_straight_3_km_line_on_a_uniform_map(heading_deg, offset_m):
    direction = np.array([np.cos(np.radians(heading_deg)), np.sin(np.radians(heading_deg))])
    score = score_paths(maps.uniform(), [line(offset_m - 1500 * direction, offset_m + 1500 * direction)], IDEAL)
    assert score.probability == pytest.approx(0.015607, rel=0.002)
    assert score.upper_bound == pytest.approx(0.015607, rel=1e-4)
    assert score.area_km2 == pytest.approx((2 * RADIUS_M * 3000 + np.pi * RADIUS_M**2) / 1e6, rel=0.002)
    assert (score.length_km, score.duration_min) == pytest.approx((3, 5))


@pytest.mark.slow
@settings(max_examples=80)
@given(kinds, seeds, cell_sizes, footprints | st.just(1.0), st.lists(routes(), min_size=1, max_size=2))
def test_probability_and_area_match_polygon_overlay(kind, seed, cell_m, footprint, team):
    scenario = maps.scenario_of(maps.random_values(kind, 36, seed), cell_m)
    lines, radius_m = [line(*route * cell_m) for route in team], footprint * cell_m
    ground = slow.swath(lines, radius_m)
    score = score_paths(scenario, lines, seeing(radius_m))
    assert score.probability == pytest.approx(slow.integral(scenario, ground)[0], rel=0.005)
    assert score.area_km2 == pytest.approx(ground.area / 1e6, rel=0.005)
    assert score.discounted_probability <= score.probability <= score.upper_bound * 1.005


@pytest.mark.slow
@settings(max_examples=12)
@given(kinds, seeds, st.floats(0.3, 3), st.sampled_from([600, 3600]), st.lists(routes(), min_size=1, max_size=2))
def test_the_discounted_score_matches_overlay_in_time_steps(kind, seed, footprint, horizon_s, team):
    scenario = maps.scenario_of(maps.random_values(kind, 36, seed))
    lines, mission = [line(*route * 30) for route in team], seeing(footprint * 30, horizon_s=horizon_s)
    expected = slow.discounted(scenario, lines, mission)
    assert score_paths(scenario, lines, mission).discounted_probability == pytest.approx(expected, rel=0.005)


@pytest.mark.slow
@given(st.floats(0, 360), st.floats(-20, 20), footprints)
def test_a_grazed_hot_cell_is_right_within_2_percent_of_its_value(heading_deg, miss_m, footprint):
    values = np.zeros((31, 31))
    values[15, 15] = 1
    scenario, radius_m = maps.scenario_of(values), footprint * 30
    along = np.array([np.cos(np.radians(heading_deg)), np.sin(np.radians(heading_deg))])
    beside = np.array([-along[1], along[0]]) * (radius_m + miss_m)
    path = line(beside - 300 * along, beside + 300 * along)
    expected = slow.integral(scenario, slow.swath([path], radius_m))[0]
    assert score_paths(scenario, [path], seeing(radius_m)).probability == pytest.approx(expected, abs=0.02)


@pytest.mark.slow
@given(seeds, footprints, st.lists(routes(), min_size=2, max_size=4), st.randoms(use_true_random=False))
def test_the_order_of_the_drones_does_not_matter(seed, footprint, team, shuffler):
    scenario = maps.scenario_of(maps.random_values("speckled", 36, seed))
    persons, lines = sample_persons(scenario, 50, seed=seed), [line(*route * 30) for route in team]
    before = score_paths(scenario, lines, seeing(footprint * 30), persons)
    shuffler.shuffle(lines)
    after = score_paths(scenario, lines[::-1], seeing(footprint * 30), persons)
    assert after.summary() == pytest.approx(before.summary(), rel=1e-12)


@pytest.mark.slow
@given(seeds, footprints, routes(), routes(), st.sampled_from(["onward", "back", "a centimetre"]))
def test_extending_a_path_never_lowers_a_score(seed, footprint, route, other, how):
    scenario = maps.scenario_of(maps.random_values("speckled", 36, seed))
    persons, mission = sample_persons(scenario, 50, seed=seed), seeing(footprint * 30)
    more = {"onward": other[:3], "back": route[::-1], "a centimetre": route[-1:] + 0.0003}[how]
    short = score_paths(scenario, [line(*route * 30), line(*other * 30)], mission, persons)
    long = score_paths(scenario, [line(*route * 30, *more * 30), line(*other * 30)], mission, persons)
    for name in ("probability", "discounted_probability", "persons_found", "area_km2"):
        assert getattr(long, name) >= getattr(short, name) * (1 - 1e-12)


@pytest.mark.slow
@given(kinds, seeds, footprints, routes(), st.floats(0.2, 1))
def test_the_share_of_persons_found_follows_the_share_of_probability_seen(kind, seed, footprint, route, total):
    scenario = maps.scenario_of(maps.random_values(kind, 36, seed), total=total)
    score = score_paths(
        scenario, [line(*route * 30)], seeing(footprint * 30), sample_persons(scenario, 5000, seed=seed)
    )
    share = score.probability / total
    assert score.search_area_share == pytest.approx(share)
    assert abs(score.persons_found_share - share) <= 4 * np.sqrt(share * (1 - share) / 5000)


def test_persons_are_marked_with_the_first_time_and_drone():
    paths = gpd.GeoDataFrame(
        {"drone": ["Ann", "Bo"]}, geometry=[line((0, 0), (1000, 0)), line((900, -300), (900, 300))], crs=maps.CRS
    )
    score = score_paths(maps.uniform(), paths, seeing(50), points((340, 30), (900, 0), (500, 50.1), (-10, 0)))
    assert list(score.persons["status"]) == ["found", "found", "missed", "found"]
    assert list(score.persons["drone"].fillna("")) == ["Ann", "Bo", "", "Ann"]
    assert list(score.persons["time_min"] * 60) == pytest.approx([30, 25, np.nan, 0], nan_ok=True)
    assert list(score.drones["persons_found"]) == [2, 1]


def test_a_score_keeps_its_persons_when_their_frame_is_edited_later():
    persons = points((340, 30), (500, 900))
    score = score_paths(maps.uniform(), [line((0, 0), (1000, 0))], seeing(50), persons)
    persons.drop(index=0, inplace=True)
    assert list(score.persons["status"]) == ["found", "missed"]


def test_tables_add_up_to_the_team_scores():
    scenario = maps.scenario_of(maps.random_values("speckled", 60, 1))
    lines = [line((0, 0), (800, 0), (800, 500)), line((0, 0), (700, 40))]
    score = score_paths(scenario, lines, IDEAL, sample_persons(scenario, 500))
    for name in ("probability", "discounted_probability", "area_km2", "persons_found"):
        assert score.drones[name].sum() == pytest.approx(getattr(score, name))
        assert score.timeline[name].iloc[-1] == pytest.approx(getattr(score, name))
        assert score.timeline[name].is_monotonic_increasing
    after_30_s = score.timeline.set_index("time_min")["probability"][0.5]
    # Times are kept per tile, so the ground seen by then is right to half a tile's diagonal: 5.3 m.
    less, more = (slow.swath([substring(path, 0, flown_m) for path in lines], RADIUS_M) for flown_m in (294.7, 305.3))
    assert slow.integral(scenario, less)[0] < after_30_s < slow.integral(scenario, more)[0]
    assert score.swath().union_all().area == pytest.approx(score.area_km2 * 1e6, rel=0.005)


def test_gaps_between_parts_are_not_flown_and_a_field_groups_features():
    first, second = line((-1000, 0), (-500, 0)), line((500, 0), (1000, 0))
    multi = score_paths(maps.uniform(), [shapely.MultiLineString([first, second])], IDEAL)
    frame = gpd.GeoDataFrame({"team": [7, 7]}, geometry=[first, second], crs=maps.CRS)
    grouped = score_paths(maps.uniform(), frame, IDEAL, drone_field="team")
    apart = score_paths(maps.uniform(), frame, IDEAL)
    assert multi.summary() == grouped.summary()
    assert multi.area_km2 == pytest.approx(2 * (2 * RADIUS_M * 500 + np.pi * RADIUS_M**2) / 1e6, rel=0.002)
    assert multi.upper_bound == pytest.approx(multi.probability, rel=0.002)
    assert (multi.duration_min * 60, apart.duration_min * 60) == pytest.approx((100, 50))
    assert apart.discounted_probability > multi.discounted_probability


@pytest.mark.parametrize("crs", [4326, 3857, 32633, "+proj=tmerc +lat_0=47 +lon_0=9 +units=us-ft +datum=WGS84"])
def test_one_path_gets_one_score_in_any_crs(steg, crs):
    scenario = load_scenario(steg)
    paths = gpd.GeoSeries([line((0, 0), (-900, 400), (-700, -1500))], crs=maps.CRS)
    assert score_paths(scenario, paths.to_crs(crs)).summary() == pytest.approx(
        score_paths(scenario, paths).summary(), rel=0.001
    )


def test_a_hovering_drone_sees_one_footprint():
    jitter = np.random.default_rng(0).normal(0, 0.001, (3000, 2))
    for path in (line((5, 5), (5, 5)), line(*jitter)):
        assert score_paths(maps.uniform(), [path], IDEAL).area_km2 == pytest.approx(np.pi * RADIUS_M**2 / 1e6, rel=0.01)


def test_a_long_flight_merges_its_batches():
    tracks = [(x, y) for index, y in enumerate(np.arange(0, 60) * 100) for x in (0, 9000)[:: 1 - index % 2 * 2]]
    path = line(*tracks)
    assert score_paths(maps.uniform(), [path, path], IDEAL).area_km2 == pytest.approx(
        path.buffer(RADIUS_M).area / 1e6, rel=0.002
    )


@pytest.mark.parametrize(
    ("paths", "warning"),
    [
        ([line((9000, 0), (9500, 0))], "1 of 1 paths (drone 1) lie wholly off the map, the nearest 8.00 km"),
        ([line((0, 0), (3033.137, 0))], "2.00 km of the paths run outside the search area"),
        ([line((0, 0), (2033.137, 0), (2033.137, 0), (3033.137, 0), (0, 0))], "4.00 km of the paths run outside"),
        (gpd.GeoDataFrame({"altitude_m": [1340]}, geometry=[line((0, 0), (9, 0))], crs=maps.CRS), "above sea level"),
        (gpd.GeoDataFrame({"drone": [1, 1]}, geometry=[line((0, 0), (9, 0))] * 2, crs=maps.CRS), "share a value"),
        (gpd.GeoSeries([line((0, 0), (9, 0)), None], crs=maps.CRS), "Left out 1 of 2"),
    ],
)
def test_warnings(paths, warning):
    log = Log()
    score_paths(maps.uniform(radius_m=1000), paths, IDEAL, feedback=log.feedback)
    assert len(log.warnings) == 1
    assert log.warned(warning)


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        ([], "no lines"),
        (gpd.GeoSeries([line((0, 0), (9, 0))]), "no coordinate system"),
        ([shapely.Point(0, 0)], "points or polygons"),
        ([line((0, 0), (20_000_000, 0))], "20,000 km long"),
        (gpd.GeoSeries([line((0, 0), (9, 0))], crs=4326), "true coordinate system"),
        ("paths.gpkg", "no file"),
    ],
)
def test_bad_paths_are_refused(paths, message):
    with pytest.raises(InputError, match=message) as caught:
        score_paths(maps.uniform(), paths)
    assert caught.value.parameter == "paths"


def test_long_searches_are_sorted_in_bands_to_the_same_result(monkeypatch):
    scenario = maps.scenario_of(maps.random_values("speckled", 120, 0))
    paths = plan_paths(scenario, "pizza", IDEAL)
    usual = score_paths(scenario, paths)
    for bits in (57, 53, 48, 0):
        monkeypatch.setattr(tiles, "_KEY_BITS", bits)
        assert score_paths(scenario, paths).timeline.equals(usual.timeline)

import itertools
import json
import shutil

import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from qsarenv.core import (
    InputError,
    Mission,
    Operation,
    coverage_map,
    load_scenario,
    plan_paths,
    rank_segments,
    sample_persons,
    score_paths,
    update_scenario,
)
from qsarenv.core.cli import main
from qsarenv.core.jobs.coverage import debrief
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.vocabulary import BUILT_IN_PLANNERS
from support import maps
from support.log import Log
from support.maps import around_ipp

# At 90° the footprint's radius is the altitude, so this swath is exactly two rows of cells.
TWO_ROWS = {"altitude_m": 30, "fov_deg": 90}
ACROSS = around_ipp(shapely.LineString([(-400, 0), (400, 0)]))


def searched(scenario, lines, **mission):
    return update_scenario(scenario, lines, Mission(aircraft="ideal", **mission), feedback=SILENT)


def test_a_worked_example():
    """Ten rows hold 0.06 each, and the rest of the world 0.4. Two rows are searched at a POD of 0.8.

    The search succeeds with 0.12 × 0.8 = 0.096. Those rows keep 0.06 × 0.2, and all is divided by 0.904.
    """
    now = searched(maps.scenario_of(np.ones((10, 10)), total=0.6), [ACROSS], pod=0.8, **TWO_ROWS)
    assert now.origin.success == pytest.approx(0.096)
    assert now.probability.sum(axis=1) == pytest.approx(np.array([0.06] * 4 + [0.012] * 2 + [0.06] * 4) / 0.904)
    assert now.total + 0.4 / 0.904 == pytest.approx(1)


@pytest.mark.parametrize("spacing_m", [0.7, 10, 5000])
@pytest.mark.parametrize(("turns", "share"), [(0, 0.5), (1, 0.75), (2, 0.875)])
def test_a_pass_is_one_stay_however_many_vertices_it_spans(spacing_m, turns, share):
    scenario = maps.uniform(10)
    line = around_ipp(shapely.LineString([(-400, -130), (400, 170)] * 2)).coords[: turns + 2]
    once, again = (
        score_paths(
            scenario,
            [shapely.LineString(line).segmentize(spacing_m)],
            Mission(aircraft="ideal", pod=pod),
            feedback=SILENT,
        )
        for pod in (1, 0.5)
    )
    assert again.probability == pytest.approx(share * once.probability, rel=0.002)
    assert again.area_km2 == once.area_km2


@pytest.mark.slow
@settings(max_examples=15)
@given(
    st.lists(
        st.lists(st.tuples(st.integers(-250, 250), st.integers(-250, 250)), min_size=2, max_size=6, unique=True),
        min_size=1,
        max_size=3,
    ),
    st.floats(0.05, 0.95),
)
def test_passes_agree_with_counting_them_at_points(routes, pod):
    scenario = maps.scenario_of(maps.random_values("speckled", 20, 1))
    x, y = np.mgrid[-299.25:300:1.5, -299.25:300:1.5].reshape(2, -1)
    points, passes = shapely.points(x, y), 0
    for route in routes:
        passes = passes + (np.hypot(x - route[0][0], y - route[0][1]) <= 33.137)
        for start, end in itertools.pairwise(route):
            passes = passes + (
                shapely.dwithin(points, shapely.LineString([start, end]), 33.137)
                & (np.hypot(x - start[0], y - start[1]) > 33.137)
            )
    density = scenario.probability[((300 - y) // 30).astype(int), ((x + 300) // 30).astype(int)] / 400
    score = score_paths(
        scenario,
        [around_ipp(shapely.LineString(route)) for route in routes],
        Mission(aircraft="ideal", pod=pod),
        feedback=SILENT,
    )
    assert score.probability == pytest.approx((density * (1 - (1 - pod) ** passes)).sum(), rel=0.02)


def test_persons_are_found_as_often_as_the_pod_says():
    scenario, there_and_back = maps.uniform(10), [shapely.LineString([*ACROSS.coords, ACROSS.coords[0]])]
    score = score_paths(
        scenario,
        there_and_back,
        Mission(aircraft="ideal", pod=0.4, **TWO_ROWS),
        sample_persons(scenario, 40_000),
        feedback=SILENT,
    )
    assert score.probability == pytest.approx(0.2 * 0.64, rel=1e-3)
    assert score.persons_found_share == pytest.approx(0.128, abs=4 * (0.128 * 0.872 / 40_000) ** 0.5)


def test_a_sweep_width_gives_koopmans_pod():
    score = score_paths(maps.uniform(10), [ACROSS], Mission(sweep_width_m=60, **TWO_ROWS), feedback=SILENT)
    assert score.pod == pytest.approx(0.632, abs=1e-3)


def test_a_certain_find_is_refused():
    with pytest.raises(InputError, match="for certain"):
        searched(maps.scenario_of(np.ones((2, 10))), [ACROSS], pod=1, **TWO_ROWS)


@pytest.mark.slow
def test_two_updates_of_a_folder_equal_one_with_both_flights(steg, tmp_path, capsys):
    def update(source, out, *files):
        paths = [str(tmp_path / name) for name in files]
        options = ["--aircraft", "ideal", "--pod", "0.8", "--altitude-m", "80", "--json", "--out", str(tmp_path / out)]
        assert main(["update", str(source), *paths, *options]) == 0
        said = capsys.readouterr()
        return json.loads(said.out), load_scenario(tmp_path / out), said.err

    for name, end in (("a.gpkg", (900, 407)), ("b.geojson", (900, 431))):
        gpd.GeoSeries([around_ipp(shapely.LineString([(0, 0), end]))], crs=maps.CRS).to_file(tmp_path / name)
    first, _, _ = update(steg, "one", "a.gpkg")
    second, twice, warnings = update(tmp_path / "one", "two", "b.geojson")
    both, once, _ = update(steg, "both", "a.gpkg", "b.geojson")
    assert [line.split(":")[0] for line in warnings.splitlines()] == ["Assumed"]
    assert twice.probability == pytest.approx(once.probability, rel=1e-4)
    assert second["cumulative_pos"] == pytest.approx(both["cumulative_pos"], rel=1e-5)
    assert 1 - second["cumulative_pos"] == pytest.approx((1 - first["pos"]) * (1 - second["pos"]))
    assert twice.total + (1 - load_scenario(steg).total) / (1 - second["cumulative_pos"]) == pytest.approx(1)
    assert [search.source for search in twice.origin.searches] == ["a.gpkg", "b.geojson"]
    for planner in BUILT_IN_PLANNERS:
        assert (
            plan_paths(twice, planner, Mission(aircraft="ideal", drones=1, budget_m=500), effort=0.05).length[0] > 400
        )

    shutil.copy(tmp_path / "one" / "probability.tif", tmp_path / "bare.tif")
    bare, _, warnings = update(tmp_path / "bare.tif", "three", "b.geojson")
    assert "spread evenly" in warnings
    assert 1 < bare["cumulative_pos"] / both["cumulative_pos"] < 1.15


def test_segments_get_their_poa_density_pod_and_rank():
    history = searched(maps.scenario_of(np.ones((10, 10)), total=0.6), [ACROSS], pod=0.8, **TWO_ROWS)
    # The first is half searched. The second cuts through cells, and is not searched.
    polygons = [shapely.box(-150, 0, 0, 60), shapely.Polygon([(0, 30), (100, 30), (0, 120)])]
    segments = gpd.GeoDataFrame({"Name": ["A", "B"]}, geometry=[around_ipp(each) for each in polygons], crs=maps.CRS)
    log = Log()
    table = rank_segments(history, segments.to_crs(4326), feedback=log.feedback)
    assert list(table["name"]) == ["B", "A", "Rest of the world"]
    assert list(table["rank"][:2]) == [1, 2]
    assert list(table["poa"][:2]) == pytest.approx([0.03 / 0.904, 0.036 / 0.904], rel=1e-5)
    assert table["poa"].sum() == pytest.approx(1)
    assert table["poa_per_km2"][0] == pytest.approx(0.6 / 0.09 / 0.904, rel=1e-5)
    assert list(table["pod"]) == pytest.approx([0, 0.4, 0.072 / 0.91], abs=1e-5)
    assert log.warnings == []
    assert list(rank_segments(history, segments, rank_by="poa")["name"][:2]) == ["A", "B"]


def test_caltopos_regions_are_ranked(shared_data, tmp_path, capsys):
    place = "--ipp 35.43385,-82.67705 --terrain mountainous --climate temperate --no-osm --cell 100"
    assert main(["build", *place.split(), "--out", str(tmp_path)]) == 0
    assert main(["rank", str(tmp_path), str(shared_data / "flights" / "sartopo-ipp-regions.json")]) == 0
    assert [line.split()[1] for line in capsys.readouterr().out.splitlines()[-3:-1]] == ["RegA", "RegB"]


TWO_OF_TEN_ROWS = Mission(aircraft="ideal", altitude_m=30, fov_deg=90, pod=0.5)


@pytest.fixture
def begun():
    return maps.scenario_of(np.ones((10, 10)))


@pytest.mark.parametrize(("imports", "share"), [(1, 0.5), (2, 0.75)])
def test_each_import_is_a_pass_of_its_own(begun, imports, share):
    flown = score_paths(begun, [ACROSS], TWO_OF_TEN_ROWS, feedback=SILENT).paths()
    result = debrief(begun, [("log", flown)] * imports, None, SILENT)
    assert result.operation.now.origin.success == pytest.approx(0.2 * share)
    assert len(result.operation.periods) == 1


def test_before_any_flight_only_segments_are_ranked(begun):
    half = gpd.GeoDataFrame(geometry=[around_ipp(shapely.box(0, -150, 150, 150))], crs=maps.CRS)
    result = debrief(begun, [], half, SILENT)
    assert (result.coverage, result.gaps) == (None, None)
    assert list(result.segments["poa"]) == pytest.approx([0.5, 0.5]), "the rest of the map has a row too"


def test_the_last_period_can_be_taken_off(begun):
    once = update_scenario(begun, [ACROSS], TWO_OF_TEN_ROWS, source="first", feedback=SILENT)
    twice = Operation.of(update_scenario(once, [ACROSS], TWO_OF_TEN_ROWS, source="second", feedback=SILENT))
    assert [(period.number, period.source) for period in twice.periods] == [(1, "first"), (2, "second")]
    back = twice.without_last_period(SILENT)
    assert [search.source for search in back.now.origin.searches] == ["first"]
    assert back.now.origin.success == pytest.approx(0.1)
    assert Operation.of(once).without_last_period(SILENT).now.probability == pytest.approx(begun.probability)


def test_a_plan_is_flown_as_it_is_unless_a_mission_overrules_it(begun):
    plan = Operation.of(begun).as_flown([ACROSS], TWO_OF_TEN_ROWS, SILENT)
    operation = Operation.of(update_scenario(begun, plan, feedback=SILENT))
    assert operation.periods[0].flights[0].xy is plan.flights[0].xy
    assert operation.figures()["pos"] == pytest.approx(0.1)
    assert coverage_map(begun, plan, Mission(pod=0.25), feedback=SILENT).cumulative_pos == pytest.approx(0.05)


def test_a_cut_of_an_updated_map_keeps_its_history(begun):
    cut = update_scenario(begun, [ACROSS], TWO_OF_TEN_ROWS, feedback=SILENT).within_radius(70)
    operation = Operation.of(cut)
    assert (operation.first.grid, operation.now, len(operation.periods)) == (begun.grid, cut, 1)
    assert cut.share_left.shape == cut.grid.shape

"""One planner with the same options gives the same plan, however it is called."""

import json

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import Mission, compare_plans, load_scenario, plan_paths, save_scenario, score_paths
from support.cases import build

MEDIUM_M, LARGE_M, WHOLE_M = 1800, 3200, 9900
TEAM = {"aircraft": "ideal", "drones": 2, "budget_m": 60_000}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wide")
    save_scenario(build(size="xlarge", cell_m=100), folder)
    return folder


def reach_m(paths, scenario):
    return np.hypot(*(shapely.get_coordinates(paths.geometry) - scenario.ipp_xy).T).max()


@pytest.mark.slow
@pytest.mark.parametrize(("size", "radius_m"), [(None, MEDIUM_M), ("large", LARGE_M), ("whole", WHOLE_M)])
def test_plan_compare_and_python_search_the_same_area(folder, qsarenv, tmp_path, size, radius_m):
    given = []

    def to_the_rim(scenario, mission, rng):
        given.append(scenario.radius_m)
        return [np.add(scenario.ipp_xy, [(0, 0), (100, 0)])]

    scenario = load_scenario(folder, size)
    plan_paths(scenario, to_the_rim, Mission(drones=1))
    assert given == [radius_m]

    paths = plan_paths(scenario, "lawnmower", Mission(**TEAM))
    probability = score_paths(scenario, paths).probability
    assert reach_m(paths, scenario) <= radius_m + 1
    compared = compare_plans(scenario, ["lawnmower"], Mission(**TEAM))
    assert compared.scores["lawnmower"].probability == pytest.approx(probability)

    sized = [folder, "--size", size] if size else [folder]
    options = [*sized, "--aircraft", "ideal", "--drones", 2, "--budget-km", 60]
    qsarenv("plan", *options, "--planner", "lawnmower", "--out", tmp_path / "plan.gpkg")
    assert gpd.read_file(tmp_path / "plan.gpkg").geom_equals_exact(paths, 1e-6).all()
    scored = json.loads(qsarenv("score", *sized, tmp_path / "plan.gpkg", "--json"))
    assert scored["probability"] == pytest.approx(probability)
    assert f"{probability:.2%}" in qsarenv("compare", *options, "--planners", "lawnmower", "--out", tmp_path / "r.html")


@pytest.mark.slow
def test_a_polygon_beyond_the_medium_ring_is_searched_in_a_comparison_too(folder, qsarenv, tmp_path):
    scenario = load_scenario(folder)
    x, y = scenario.ipp_xy
    beyond = gpd.GeoDataFrame(geometry=[shapely.box(x + 2000, y, x + 2500, y + 500)], crs=scenario.crs)
    beyond.to_file(tmp_path / "beyond.gpkg")
    paths = plan_paths(scenario, "lawnmower", Mission(drones=1), within=beyond)
    assert reach_m(paths, scenario) > 2400
    options = ["--planners", "lawnmower", "--drones", 1, "--within", tmp_path / "beyond.gpkg"]
    ranking = qsarenv("compare", folder, *options, "--out", tmp_path / "r.html")
    assert f"{score_paths(scenario, paths).probability:.2%}" in ranking

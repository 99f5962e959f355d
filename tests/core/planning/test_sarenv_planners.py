"""Planners that were written for the SAREnv authors' library."""

import json
import random
from functools import partial

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import InputError, Mission, SearchWarning, load_scenario, plan_paths, sarenv_planner
from support import maps

THEIRS = """
from shapely.geometry import LineString

def distance(a, b, c):
    return 0

def generate_north_path(center_x, center_y, num_drones, budget, **kwargs):
    return [LineString([(center_x, center_y), (center_x, center_y + budget / num_drones / 2)])] * num_drones
"""


def keywords_given(scenario, mission, **options):
    given = {}

    def spy(**keywords):
        given.update(keywords)
        x, y = keywords["center_x"], keywords["center_y"]
        return [shapely.LineString([(x, y), (x + 100, y)])] * keywords["num_drones"]

    plan_paths(scenario, sarenv_planner(spy), mission, **options)
    return given


def to_the_best_cell(center_x, center_y, probability_map, bounds, **kwargs):
    """Rows count from the south, as in the authors' greedy."""
    row, column = np.unravel_index(probability_map.argmax(), probability_map.shape)
    x = bounds[0] + (column + 0.5) * (bounds[2] - bounds[0]) / probability_map.shape[1]
    y = bounds[1] + (row + 0.5) * (bounds[3] - bounds[1]) / probability_map.shape[0]
    return [shapely.LineString([(center_x, center_y), (x, y)])]


def offsets(paths):
    return [shapely.get_coordinates(line) - (maps.X, maps.Y) for line in paths.geometry]


def test_it_gets_the_keywords_of_their_library():
    given = keywords_given(
        maps.uniform(40, radius_m=600), Mission(aircraft="ideal", drones=3, budget_m=2000, altitude_m=70, overlap=0.1)
    )
    assert given.pop("probability_map").shape == (40, 40)
    assert given.pop("bounds") == pytest.approx((maps.X - 600, maps.Y - 600, maps.X + 600, maps.Y + 600))
    assert given == pytest.approx(
        {
            "center_x": maps.X,
            "center_y": maps.Y,
            "max_radius": 600,
            "num_drones": 3,
            "budget": 6000,
            "fov_deg": 45,
            "altitude": 70,
            "overlap": 0.1,
            "path_point_spacing_m": 10,
            "transition_distance_m": 50,
            "border_gap_m": 15,
        }
    )


@pytest.mark.parametrize("adapt", [sarenv_planner, lambda function: function])
def test_its_map_has_row_0_in_the_south(adapt):
    values = np.ones((20, 30))
    values[2, 25] = 9
    (line,) = offsets(
        plan_paths(maps.scenario_of(values), adapt(to_the_best_cell), Mission(aircraft="ideal", drones=1))
    )
    assert line[-1] == pytest.approx((25.5 * 30 - 450, 300 - 2.5 * 30))


def test_it_may_write_on_its_map():
    def greedy_like(probability_map, **kwargs):
        lines = to_the_best_cell(probability_map=probability_map, **kwargs)
        probability_map[:] = 0
        return lines

    scenario = maps.uniform(20)
    plan_paths(scenario, greedy_like, Mission(aircraft="ideal", drones=1))
    assert scenario.total == pytest.approx(1)


@pytest.mark.parametrize(("conventions", "expected"), [("exact", [0, 200, 500]), ("published", [200, 700])])
def test_its_lines_keep_the_budget_and_start_as_the_conventions_say(conventions, expected):
    def afar(center_x, center_y):
        return [shapely.LineString([(center_x + 200, center_y), (center_x + 900, center_y)])]

    (line,) = offsets(
        plan_paths(maps.uniform(), afar, Mission(aircraft="ideal", drones=1, budget_m=500), conventions=conventions)
    )
    assert line[:, 0] == pytest.approx(expected, abs=1e-3)


def test_under_the_published_conventions_it_gets_the_authors_cut(shared_data):
    folder = shared_data / "sarenv" / "maps" / "1"
    scenario = load_scenario(folder, "medium")
    given = keywords_given(scenario, Mission(aircraft="ideal", drones=1), conventions="published")

    west, south, *_ = json.loads((folder / "features.geojson").read_text())["bounds"]
    (x, y), radius_m = scenario.ipp_xy, scenario.radius_m
    rows = np.arange(int((y - radius_m - south) / 30), int((y + radius_m - south) / 30))
    columns = np.arange(int((x - radius_m - west) / 30), int((x + radius_m - west) / 30))
    is_inside = np.hypot(south + 30 * rows[:, None] - y, west + 30 * columns - x) <= radius_m
    theirs = np.load(folder / "heatmap.npy")[np.ix_(rows, columns)] * is_inside
    assert given["probability_map"] == pytest.approx(theirs, rel=1e-6)
    assert given["bounds"] == pytest.approx((x - radius_m, y - radius_m, x + radius_m, y + radius_m))


def test_the_seed_reaches_the_global_generators_and_leaves_them_as_they_were():
    def wander(center_x, center_y):
        end = (center_x + 300 * np.random.rand(), center_y + 300 * random.random())  # noqa: NPY002
        return [shapely.LineString([(center_x, center_y), end])]

    before = random.getstate()
    first, again, other = (
        offsets(plan_paths(maps.uniform(), wander, Mission(aircraft="ideal", drones=1), seed))[0] for seed in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first[-1] != other[-1]).all()
    assert random.getstate() == before


def test_an_empty_line_is_a_drone_that_stays():
    def one_of_two(center_x, center_y):
        return [shapely.LineString(), shapely.LineString([(center_x, center_y), (center_x + 400, center_y)])]

    with pytest.warns(SearchWarning, match="leaves 1 of 2 drones nothing to fly"):
        paths = plan_paths(maps.uniform(), one_of_two, Mission(aircraft="ideal", drones=2))
    assert paths["length_km"].tolist() == pytest.approx([0, 0.4])


def test_an_argument_that_their_library_does_not_give_is_named():
    def needy(center_x, center_y, reach_m):
        return [shapely.LineString([(center_x, center_y), (center_x + reach_m, center_y)])]

    with pytest.raises(InputError, match="“needy” needs “reach_m”"):
        sarenv_planner(needy)
    paths = plan_paths(maps.uniform(), sarenv_planner(partial(needy, reach_m=250)), Mission(aircraft="ideal", drones=1))
    assert (paths["planner"][0], paths["length_km"][0]) == ("needy", pytest.approx(0.25))


def test_a_file_of_theirs_runs_on_the_command_line(steg, qsarenv, tmp_path):
    (tmp_path / "theirs.py").write_text(THEIRS)
    team = ["--drones", 2, "--budget-km", 3]
    qsarenv("plan", steg, "--planner", tmp_path / "theirs.py", *team, "--out", tmp_path / "paths.gpkg")
    paths = gpd.read_file(tmp_path / "paths.gpkg")
    assert set(paths["planner"]) == {"generate_north_path"}
    assert paths.length.tolist() == pytest.approx([1500, 1500])

"""The benchmark from Python, and in the real world."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from qsarenv.core import InputError, Mission, SearchWarning, load_scenario, plan_paths, run_benchmark, score_paths
from support import maps

ONE = {"sizes": ["small"], "drones": [1], "budgets_km": [2]}


def east(scenario, mission, rng):
    return [np.add(scenario.ipp_xy, [(0, 0), (700, 0)])]


def test_a_run_in_the_real_world_is_what_planning_and_scoring_give(steg):
    team = {"drones": 2, "aircraft": "M3T", "camera": "M3T-thermal", "battery_min": 6, "sorties": 2}
    benchmark = run_benchmark(
        steg, ["greedy"], Mission(**team), sizes=["small"], launch_offset_m=(300, -200), save_paths=True
    )
    (row,) = benchmark.results.to_dict("records")
    scenario = load_scenario(steg, "small")
    score = score_paths(scenario, plan_paths(scenario, "greedy", Mission(**team, launch=maps.at(300, -200))))
    assert (row["probability"], row["flight_min"]) == pytest.approx((score.probability, score.flight_min))
    assert len(row["paths"]) == 4
    assert shapely.get_coordinates(row["paths"].geometry)[0] == pytest.approx((maps.X + 300, maps.Y - 200), abs=15)


@pytest.mark.slow
def test_the_command_line_takes_launch_return_and_sorties_and_saves_paths_and_figures(steg, qsarenv, tmp_path):
    design = ["--planners", "pizza,greedy", "--sizes", "small", "--drones", 1, "--budgets-km", 2, "--workers", 1]
    real = ["--launch", maps.at(100, 0), "--return", "--sorties", 2]
    qsarenv("benchmark", steg, *design, *real, "--save-paths", "--out", tmp_path)
    for row in pd.read_csv(tmp_path / "results.csv").itertuples():
        paths = gpd.read_file(tmp_path / row.paths).to_crs(maps.CRS)
        assert paths["planner"].tolist() == [row.planner] * 2
        ends = np.concatenate([shapely.get_coordinates(line)[[0, -1]] for line in paths.geometry])
        assert np.abs(ends - (maps.X + 100, maps.Y)).max() < 0.6  # five decimals of a degree
        assert score_paths(load_scenario(steg, "small"), paths).probability == pytest.approx(row.probability, rel=1e-3)
    names = ("scores-small-1-drones", "over-time-small-1-drones-2-km")
    expected = {f"{name}.{extension}" for name in names for extension in ("png", "pdf")}
    assert {file.name for file in (tmp_path / "figures").iterdir()} == expected


@pytest.mark.slow
def test_paths_that_are_asked_for_later_are_made_then(steg, tmp_path):
    first = run_benchmark(steg, ["pizza"], **ONE, out=tmp_path).results
    assert "paths" not in first
    second = run_benchmark(steg, ["pizza"], **ONE, out=tmp_path, save_paths=True).results
    assert (tmp_path / second["paths"][0]).is_file()
    assert second["probability"][0] == first["probability"][0]


@pytest.mark.slow
def test_a_function_that_was_changed_is_run_again(steg, tmp_path):
    def reaching(east_m):
        return {"mine": lambda scenario, mission, rng: [np.add(scenario.ipp_xy, [(0, 0), (east_m, 0)])]}

    lengths_km = [run_benchmark(steg, reaching(m), **ONE, out=tmp_path).results["length_km"][0] for m in (300, 600)]
    assert lengths_km == pytest.approx([0.3, 0.6])


def test_scenarios_in_memory_are_told_apart(steg):
    scenario = load_scenario(steg)
    results = run_benchmark([scenario, scenario, maps.uniform()], [east], **ONE | {"sizes": ["xlarge"]}).results
    assert results["scenario"].nunique() == 3
    assert results["length_km"].tolist() == pytest.approx([0.7] * 3)


@pytest.mark.slow
def test_two_workers_give_the_results_of_one(steg):
    one, two = (run_benchmark(steg, {"walk": "random"}, **ONE, seeds=2, workers=count).results for count in (1, 2))
    pd.testing.assert_frame_equal(one, two)
    assert one["error"].tolist() == ["", ""]


def test_a_function_that_fails_gets_a_row_that_says_why(steg):
    with pytest.warns(SearchWarning, match="ZeroDivisionError"):
        benchmark = run_benchmark(steg, {"bad": lambda *_: 1 / 0, "good": east}, **ONE)
    assert benchmark.means()[["planner", "failed_runs"]].to_numpy().tolist() == [["good", 0], ["bad", 1]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"launch_offset_m": (1, 2, 3)}, "two numbers"),
        ({"launch_offset_m": (np.nan, 0)}, "two numbers"),
        ({"launch_offset_m": (0, 9), "mission": Mission(aircraft="ideal", launch="47.11, 9.58")}, "given twice"),
        ({"mission": Mission(aircraft="ideal", launch="40, 9.58")}, "launch"),
        ({"mission": Mission(aircraft="ideal", sorties=2), "conventions": "published"}, "know no launch points"),
        ({"authors_table": True}, "Give a folder"),
        ({"planners": ["piza"]}, "pizza"),
    ],
)
def test_a_design_that_cannot_work_is_refused_before_any_run(steg, options, message):
    with pytest.raises(InputError, match=message):
        run_benchmark(steg, **ONE | options)

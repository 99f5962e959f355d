"""Aircraft on the command line: in plans, scores, updates and benchmarks."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from qsarenv.core import Mission, compare_plans, load_scenario, plan_paths, score_paths
from qsarenv.core.cli import main
from qsarenv.core.scoring.bound import bound_over_time
from qsarenv.core.values.feedback import SILENT
from support.maps import CRS, X, Y
from support.rasters import write_raster

HEADER = "name,battery_min,climb_mps,descent_mps\n"
SMALL = ("--size", "small", "--planner", "pizza", "--drones", 2)
BENCHMARK = ("--planners", "pizza", "--sizes", "small", "--drones", 2, "--workers", 1)


def with_ridge(steg, folder, height_m):
    """The sample with a ridge whose crest is 600 m east of the IPP, and whose flanks fall by 1 in 2."""
    east_m = np.arange(-6000, 6001, 30.0)
    ridge = np.tile(1000 + np.maximum(0, height_m - np.abs(east_m - 600) / 2), (401, 1))
    dem = write_raster(folder / "dem.tif", ridge, geotransform=(X - 6015, 30, 0, Y + 6015, 0, -30))
    assert main(["convert", str(steg), "--elevation", str(dem), "--out", str(folder / "hilly")]) == 0
    return folder / "hilly"


@pytest.fixture(scope="module")
def hilly(steg, tmp_path_factory):
    return with_ridge(steg, tmp_path_factory.mktemp("ridge"), 100)


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one.csv").write_text(f"{HEADER}Ours,5,4,3\n")
    (tmp_path / "nameless.csv").write_text(f"{HEADER},5,4,3\n")
    (tmp_path / "two.csv").write_text(f"{HEADER}Slow,5,2,1\nQuick one,6,8,7\n")


def eastwards(length_m, **fields):
    gpd.GeoDataFrame(fields, geometry=[shapely.LineString([(X, Y), (X + length_m, Y)])], crs=CRS).to_file("line.gpkg")
    return "line.gpkg"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--aircraft", "m3t", "--battery-min", 5], [["M3T", 6, 4]] * 2),
        (["--aircraft", "one.csv"], [["Ours", 4, 4]] * 2),
        (["--aircraft", "two.csv|quick ONE", "--climb-mps", 3], [["Quick one", 3, 4.8]] * 2),
        (["--aircraft", "two.csv|Slow", "--aircraft", "M4T"], [["Slow", 2, 4], ["M4T", 10, 26.88]]),
        (["--aircraft", "one.csv", "--climb-mps", 1, "--climb-mps", 2], [["Ours", 1, 4], ["Ours", 2, 4]]),
    ],
)
def test_a_plan_records_the_aircraft_as_given(qsarenv, steg, options, expected):
    qsarenv("plan", steg, *SMALL, *options, "--out", "plan.geojson")
    assert gpd.read_file("plan.geojson")[["aircraft", "climb_mps", "budget_min"]].round(3).values.tolist() == expected


@pytest.mark.parametrize(
    ("options", "option", "message"),
    [
        (["--aircraft", "M3T"] * 3, "--aircraft", "3 times, for 2 drones"),
        (["--aircraft", "M3T", *["--climb-mps", 2] * 3], "--climb-mps", "3 times, for 2 drones"),
        (["--aircraft", "M9"], "--aircraft", "no aircraft “M9”. Name one of M3E"),
        (["--aircraft", "none.csv"], "--aircraft", "none.csv"),
        (["--aircraft", "two.csv"], "--aircraft", "“two.csv|Slow”"),
        (["--aircraft", "two.csv|Fast"], "--aircraft", "It lists Slow, Quick one"),
        (["--aircraft", "nameless.csv|Fast"], "--aircraft", "line 2: The aircraft has no name"),
        (["--aircraft", "ardupilot"], "--battery-min", "is not known"),
        (["--aircraft", "ideal", "--climb-mps", 3], "--aircraft", "counts only with a real aircraft"),
        (["--aircraft", "M3T", "--conventions", "published"], "--conventions", "know only the paper's drone"),
    ],
)
@pytest.mark.parametrize("command", ["plan", "benchmark"])
def test_a_wrong_aircraft_is_refused_before_any_work(qsarenv, steg, tmp_path, command, options, option, message):
    error = qsarenv(command, steg, *(SMALL if command == "plan" else BENCHMARK), *options, "--out", "o.gpkg", status=1)
    assert option in error
    assert message in error
    assert not (tmp_path / "o.gpkg").exists()


def test_no_output_replaces_the_table(qsarenv, steg):
    assert "also an input" in qsarenv("plan", steg, *SMALL, "--aircraft", "two.csv|Slow", "--out", "two.csv", status=1)


def test_score_gives_the_radio_shadow_only_with_elevation(qsarenv, steg, hilly):
    line = eastwards(1500)
    figures = json.loads(qsarenv("score", hilly, line, "--radio-shadow", "shadow.geojson", "--json"))
    hidden_m = 1500 - 478 / (0.5 + 98 / 600)  # the drone at 180 - (x - 600) / 2 meets the line 2 + 98 x / 600
    assert figures["radio_hidden_share"] == pytest.approx(hidden_m / 1500, abs=0.01)
    assert list(gpd.read_file("shadow.geojson")["length_m"]) == pytest.approx([hidden_m], abs=10)
    assert "no allowance for trees" in qsarenv("score", hilly, line, "--verbose") + qsarenv.log
    assert json.loads(qsarenv("score", steg, line, "--json"))["radio_hidden_share"] is None
    assert "has no elevation" in qsarenv("score", steg, line, "--radio-shadow", "flat.geojson", status=1)


@pytest.mark.slow
@pytest.mark.parametrize("flown", ["plan", "log", "log of an aircraft"])
def test_the_ground_has_no_say_in_an_update_by_a_disc(qsarenv, steg, hilly, flown):
    """The logs leave the elevation."""
    options = {"plan": [], "log": ["--aircraft", "ideal"]}.get(flown, ["--aircraft", "M3T", "--fov-deg", 45])
    if flown == "plan":
        qsarenv("plan", hilly, *SMALL, "--aircraft", "one.csv", "--fov-deg", 45, "--out", "line.gpkg", "--verbose")
        assert "Each drone stays in sight of its launch point" in qsarenv.log
    else:
        eastwards(9000, times_s=["0 900"])
    gpd.GeoDataFrame(geometry=[shapely.Point(X, Y).buffer(500)], crs=CRS).to_file("segment.gpkg")
    outcomes = []
    for scenario in (steg, hilly):
        figures = qsarenv("update", scenario, "line.gpkg", *options, "--pod", 0.5, "--json", "--out", scenario.name)
        outcomes.append((json.loads(figures), qsarenv("rank", scenario.name, "segment.gpkg")))
    assert outcomes[0] == outcomes[1]
    assert outcomes[0][0]["pos"] > 0


@pytest.mark.slow
def test_a_benchmark_says_what_ends_a_sortie_and_resumes(qsarenv, steg, hilly, tmp_path):
    aircraft = ["--aircraft", "one.csv", "--aircraft", "two.csv|Quick one", "--climb-mps", 3]
    options = ["benchmark", hilly, steg, *BENCHMARK, *aircraft, "--budgets-km", "0.5,20", "--out", "out"]
    assert "or after 4; 4.8 min of battery" in qsarenv(*options, "--workers", 2)
    results = pd.read_csv("out/results.csv").set_index(["scenario", "budget_km"])
    assert set(results["aircraft"]) == {"Ours; Quick one"}
    assert results.loc[("hilly", 0.5), "length_km"] == pytest.approx(1, abs=0.02)
    assert results.loc[("hilly", 20), "flight_min"] <= 4.8
    assert 0.2 <= results.loc[("hilly", 20), "battery_left"] < 0.25
    assert list(results["radio_hidden_share"].notna()) == [True, True, False, False]
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    headings = ["4; 4.8 min of battery or 0.5 km, whichever ends first", "4; 4.8 min of battery</h2>"]
    for text in (*headings, "still air", "1 of 2 scenarios, such as steg"):
        assert text in report

    qsarenv(*options)
    assert "4 runs, of which 4 are done" in qsarenv.log
    (tmp_path / "one.csv").write_text(f"{HEADER}Ours,5,4,2\n")
    assert "other settings" in qsarenv(*options, status=1)


@pytest.mark.slow
def test_a_benchmark_does_not_resume_on_other_ground(qsarenv, steg, tmp_path):
    qsarenv("benchmark", with_ridge(steg, tmp_path, 100), *BENCHMARK, "--budgets-km", 1, "--out", "out")
    higher = with_ridge(steg, tmp_path, 120)
    assert "scenarios was" in qsarenv("benchmark", higher, *BENCHMARK, "--budgets-km", 1, "--out", "out", status=1)


def test_a_list_of_aircraft_suits_one_team_size(qsarenv, steg):
    options = ["--drones", 3, "--aircraft", "M3T", "--aircraft", "M30", "--out", "out"]
    assert "run a benchmark for each" in qsarenv("benchmark", steg, *BENCHMARK, *options, status=1)


@pytest.mark.parametrize(
    "mission",
    [
        Mission(drones=2, aircraft="M3T", fov_deg=45, battery_min=[2, 8]),
        Mission(aircraft="ideal", drones=3, budget_m=20, launch=["47.11, 9.58", "47.111, 9.58", "47.11, 9.581"]),
    ],
)
def test_no_plan_exceeds_the_bound_over_time(steg, mission):
    scenario = load_scenario(steg, "small", feedback=SILENT)
    paths = plan_paths(scenario, "greedy", mission, feedback=SILENT)
    timeline = score_paths(scenario, paths, feedback=SILENT).timeline
    bound = bound_over_time(scenario, mission)
    assert (timeline["probability"] <= np.interp(timeline["time_min"], bound["time_min"], bound["probability"])).all()


@pytest.mark.slow
def test_the_comparison_describes_its_aircraft(hilly, tmp_path):
    scenario = load_scenario(hilly, "small", feedback=SILENT)
    mission = Mission(drones=2, aircraft="M3T", fov_deg=45, battery_min=5)
    compare_plans(scenario, ["pizza"], mission, report=tmp_path / "report.html", feedback=SILENT)
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    team = "2 × DJI Mavic 3T, for 4 min of battery, at 10 m/s"
    for text in (team, "never against a real", "Longest sortie", "Fresnel"):
        assert text in report

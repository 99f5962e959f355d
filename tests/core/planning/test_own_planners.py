import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely

from qsarenv.core import InputError, Mission, SearchError, plan_paths, planner_names, register_planner
from qsarenv.core.cli import main
from support import maps

EXAMPLE = Path(__file__).resolve().parents[3] / "examples" / "spokes.py"


def test_an_own_planner_starts_at_the_ipp_and_is_cut_at_the_budget():
    register_planner(
        "far", lambda scenario, mission, rng: [np.add(scenario.ipp_xy, [(300, 0), (300, 9000 + rng.random())])]
    )
    assert "far" in planner_names()
    (line,) = plan_paths(maps.uniform(), "far", Mission(aircraft="ideal", drones=1, budget_m=1000)).geometry
    assert shapely.get_coordinates(line) - (maps.X, maps.Y) == pytest.approx(
        np.array([(0, 0), (300, 0), (300, 700)]), abs=1e-5
    )


@pytest.mark.parametrize(
    ("planner", "message"),
    [
        (lambda *_: 1 / 0, r"failed: ZeroDivisionError: division by zero \(test_own_planners.py, line \d+\)"),
        (lambda *_: sys.exit(3), "failed: SystemExit"),
        (lambda *_: None, "gave 0 lines for 2 drones"),
        (lambda s, *_: [[s.ipp_xy] * 2] * 3, "gave 3 lines for 2 drones"),
        (lambda s, *_: [[s.ipp_xy, (np.nan, 0)]], "not a line"),
        (lambda *_: [shapely.box(0, 0, 1, 1)], "not a line"),
        (lambda *_: [[(9.58, 47.11), (9.6, 47.1)]], "must be metres"),
        (lambda s, *_: s.probability.fill(0), "read-only"),
    ],
)
def test_a_planner_s_mistakes_are_named(planner, message):
    register_planner("bad", planner)
    with pytest.raises(SearchError, match=message):
        plan_paths(maps.uniform(), "bad", Mission(aircraft="ideal", drones=2))


def test_a_built_in_planner_cannot_be_replaced():
    with pytest.raises(InputError, match="built-in"):
        register_planner("pizza", print)


def test_the_example_runs_from_its_file(steg, tmp_path, capsys):
    options = ["--planner", str(EXAMPLE), "--aircraft", "ideal", "--out", str(tmp_path / "a.geojson")]
    assert main(["plan", str(steg), *options]) == 0
    assert "5 paths, 100.00 km" in capsys.readouterr().out
    assert json.loads((tmp_path / "a.geojson").read_text())["features"][0]["properties"]["planner"] == "spokes"


def test_the_example_gives_each_real_aircraft_a_full_battery(qsarenv, steg, tmp_path):
    qsarenv("plan", steg, "--planner", EXAMPLE, "--out", tmp_path / "a.geojson")
    sorties = [each["properties"] for each in json.loads((tmp_path / "a.geojson").read_text())["features"]]
    assert [each["flight_min"] / each["budget_min"] for each in sorties] == pytest.approx([1] * 5, abs=0.02)


@pytest.mark.parametrize(
    ("code", "message"),
    [("def f(:", "SyntaxError"), ("x = 1", "has no planner"), ("import nothing_such", "nothing_such")],
)
def test_a_bad_file_is_refused(steg, tmp_path, capsys, code, message):
    (tmp_path / "mine.py").write_text(code)
    assert main(["plan", str(steg), "--planner", str(tmp_path / "mine.py"), "--out", str(tmp_path / "a.gpkg")]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.slow
def test_an_entry_point_adds_a_planner(steg, tmp_path):
    (tmp_path / "mine.py").write_text(EXAMPLE.read_text())
    (tmp_path / "mine-1.dist-info").mkdir()
    (tmp_path / "mine-1.dist-info" / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
    (tmp_path / "mine-1.dist-info" / "entry_points.txt").write_text("[qsarenv.planners]\nwheel = mine:spokes\n")
    command = [sys.executable, "-m", "qsarenv", "plan", steg, "--planner", "wheel", "--out", "a.gpkg"]
    assert "5 paths" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout

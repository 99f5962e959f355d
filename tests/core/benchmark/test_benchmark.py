import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from qsarenv.core import Mission, load_scenario, plan_paths, sample_persons, score_paths
from qsarenv.core.benchmark.tables import mean_and_margin, samples
from qsarenv.core.cli import main

EXAMPLE = Path(__file__).resolve().parents[3] / "examples" / "spokes.py"
SLOW = """
import os, time
def slow(scenario, mission, rng):
    time.sleep(float(os.environ.get("PLANNER_PAUSE_S", 0)))
    return [scenario.ipp_xy + rng.normal(0, 300, (9, 2))]
"""


@pytest.fixture(scope="module")
def study(steg, tmp_path_factory):
    """Two scenarios with awkward names, and the options and results of a run with one worker."""
    folder = tmp_path_factory.mktemp("study")
    shutil.copytree(steg, folder / "maps" / "=1+1")
    assert (
        main(
            ["convert", str(steg), "--format", "sarenv", "--size", "small", "--out", str(folder / "maps" / "<script>")]
        )
        == 0
    )
    (folder / "slow.py").write_text(SLOW)
    options = ["benchmark", str(folder / "maps"), "--planners", f"greedy,{folder / 'slow.py'}", "--sizes", "small"]
    options += ["--drones", "1,2", "--budgets-km", "1,2", "--seeds", "3", "--authors-table"]
    assert main([*options, "--workers", "1", "--out", str(folder / "serial")]) == 0
    return options, folder / "serial"


def start(*arguments, **options):
    """Start Python in a process in which the planner slow takes long enough to be interrupted."""
    return subprocess.Popen([sys.executable, *arguments], env=os.environ | {"PLANNER_PAUSE_S": "0.15"}, **options)


def same_tables(first, second):
    return all((first / name).read_bytes() == (second / name).read_bytes() for name in ("results.csv", "timelines.csv"))


def wait_for_rows(folder, count, process):
    deadline = time.monotonic() + 120
    while not (folder / "runs.jsonl").exists() or (folder / "runs.jsonl").read_text().count("\n") < count:
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.slow
def test_each_row_is_what_planning_and_scoring_give(study, steg):
    results = pd.read_csv(study[1] / "results.csv").set_index(["scenario", "planner", "drones", "budget_km", "seed"])
    assert len(results) == 2 * 2 * 2 * 2 * 3
    scenario, mission = load_scenario(steg, "small"), Mission(aircraft="ideal", drones=2, budget_m=1000)
    expected = score_paths(
        scenario, plan_paths(scenario, "greedy", mission, 2), mission, sample_persons(scenario, 100, seed=2)
    )
    empty_cells = dict.fromkeys(("camera", "battery_left", "radio_hidden_share", "probability_with_link"), float("nan"))
    of_the_day = ("start", "end", "sunset", "dusk", "time_zone")
    figures = {name: value for name, value in expected.summary().items() if name not in of_the_day} | empty_cells
    assert dict(results.loc["'=1+1", "greedy", 2, 1, 2][list(figures)]) == pytest.approx(figures, nan_ok=True)
    last = pd.read_csv(study[1] / "timelines.csv").groupby(results.index.names, sort=False).last()
    assert list(last["probability"]) == pytest.approx(list(results["probability"]))
    assert set(pd.read_csv(study[1] / "sarenv_results.csv")["Budget (m)"]) == {1000, 2000, 4000}


@pytest.mark.slow
def test_the_report_labels_the_planners_and_the_table_keeps_their_names(study):
    report = (study[1] / "report.html").read_text(encoding="utf-8")
    body, _, settings = report.partition("<h2>Settings")
    assert "Greedy (%)" in body
    assert "25% of past finds" in body
    assert "greedy" not in body
    assert "greedy" in settings
    assert set(pd.read_csv(study[1] / "results.csv")["planner"]) == {"greedy", "slow"}


@pytest.mark.slow
def test_names_stay_text(study):
    report = (study[1] / "report.html").read_text(encoding="utf-8")
    assert "<script" not in report
    assert "&lt;script&gt;" in report
    assert set(re.findall(r'(?:src|href)="(.{5})', report)) == {"data:"}
    for name in ("results.csv", "timelines.csv", "sarenv_results.csv"):
        assert set(pd.read_csv(study[1] / name).iloc[:, 0]) == {"<script>", "'=1+1"}


@pytest.mark.slow
def test_a_killed_run_resumes_and_refuses_other_settings(study, tmp_path, capsys):
    options = [*study[0], "--workers", "2", "--out", str(tmp_path)]
    with start("-m", "qsarenv", *options, stderr=subprocess.DEVNULL) as process:
        wait_for_rows(tmp_path, 8, process)
        process.kill()
    journal = tmp_path / "runs.jsonl"
    journal.write_bytes(journal.read_bytes()[:-30])
    kept = journal.read_bytes()
    assert main([*options, "--altitude-m", "90"]) == 1
    assert "altitude_m was 80.0 and is now 90.0" in capsys.readouterr().err
    assert main(options) == 0
    assert same_tables(tmp_path, study[1])
    assert journal.read_bytes().startswith(kept)
    assert journal.read_text().count("\n") == 48 + 1


@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker_gives_the_serial_table(study, tmp_path):
    from distributed import LocalCluster

    with LocalCluster(n_workers=0, host="127.0.0.1", scheduler_port=0, dashboard_address=None) as cluster:
        worker = ["-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--host", "127.0.0.1"]
        worker += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        workers = [start(*worker, cwd=tmp_path, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            cluster.wait_for_workers(2, timeout=120)
            options = [*study[0], "--scheduler", cluster.scheduler_address, "--out", tmp_path]
            with start("-m", "qsarenv", *options) as process:
                wait_for_rows(tmp_path, 10, process)
                workers[0].kill()
                assert not (tmp_path / "results.csv").exists()
                assert process.wait(120) == 0
            assert len(cluster.scheduler.workers) == 1
        finally:
            for each in workers:
                each.kill()
                each.wait()
    assert same_tables(tmp_path, study[1])


@pytest.mark.slow
def test_planners_that_fail_or_crash_become_rows(steg, tmp_path):
    (tmp_path / "bad.py").write_text(
        "import os\ndef raises(scenario, mission, rng):\n    raise KeyError('<b>')\ndef crashes(scenario, "
        "mission, rng):\n    os._exit(9)\n"
    )
    planners = f"{tmp_path / 'bad.py'},pizza,{EXAMPLE}"
    assert (
        main(
            [
                "benchmark",
                str(steg),
                "--planners",
                planners,
                "--budgets-km",
                "1",
                "--workers",
                "2",
                "--out",
                str(tmp_path / "out"),
            ]
        )
        == 0
    )
    results = pd.read_csv(tmp_path / "out" / "results.csv").set_index("planner")
    assert "KeyError: '<b>' (bad.py, line 3)" in results.loc["raises", "error"]
    assert "crash" in results.loc["crashes", "error"]
    assert list(results["probability"].notna()) == [False, False, True, True]
    assert "1 runs of raises failed" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_intervals_are_across_scenarios_after_averaging_seeds():
    rows = [(name, seed, value + seed) for name, value in (("a", 1), ("b", 2), ("c", 6)) for seed in (0, 2)]
    results = pd.DataFrame(rows, columns=["scenario", "seed", "probability"]).assign(planner="p")
    # The means are 2, 3 and 7: a standard error of sqrt(7 / 3), and Student's t for two degrees of freedom is 4.303.
    assert mean_and_margin(samples(results, "probability")["p"]) == pytest.approx((4, 4.303 * (7 / 3) ** 0.5), rel=1e-3)


@pytest.mark.slow
def test_a_planner_that_fails_on_some_runs_ranks_last_and_runs_need_their_settings(steg, tmp_path, capsys):
    (tmp_path / "reach.py").write_text("REACH_M, TOUR = 150, [(1, 1), (-1, 1), (-1, -1), (1, -1)]")
    (tmp_path / "mine.py").write_text(
        "from reach import REACH_M, TOUR\n"
        "def flaky(scenario, mission, rng):\n"
        "    assert rng.random() > 0.6\n"
        "    return [[(scenario.ipp_xy[0] + REACH_M * x, scenario.ipp_xy[1] + REACH_M * y) for x, y in TOUR]]\n"
    )
    command = ["benchmark", str(steg), "--planners", f"random,{tmp_path / 'mine.py'}", "--out", str(tmp_path / "out")]
    command += ["--drones", "1", "--budgets-km", "1", "--seeds", "2", "--workers", "1"]
    assert main(command) == 0
    first, second = (line.split() for line in capsys.readouterr().out.splitlines()[1:3])
    assert (first[3], second[3], second[-1]) == ("random", "flaky", "1")
    assert float(second[4]) > float(first[4])
    assert "flaky*" in (tmp_path / "out" / "report.html").read_text()
    (tmp_path / "out" / "benchmark.json").unlink()
    assert main([*command, "--altitude-m", "200"]) == 1

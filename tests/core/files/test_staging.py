"""Nothing is lost to full disks, kills, second runs, outputs named like inputs, odd names, or the limits."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import pytest
import shapely

from qsarenv.core import (
    SAMPLE_OSM,
    Mission,
    load_scenario,
    run_benchmark,
    save_scenario,
    update_scenario,
)
from qsarenv.core.cli import main
from qsarenv.core.files.staging import locked, staged
from qsarenv.core.values.errors import CancelledError, OutputError
from qsarenv.core.values.feedback import SILENT
from support import maps

FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))"
KILL = "import os; os.fsync = lambda _: os.kill(os.getpid(), 9)"
BUILD = f"build --ipp 47.11,9.58 --terrain flat --climate dry --osm {SAMPLE_OSM.name}"


def in_a_process(prelude, command, folder):
    script = f"import sys; from qsarenv.core.cli import main; {prelude}; sys.exit(main(sys.argv[1:]))"
    return subprocess.run(
        [sys.executable, "-B", "-c", script, *command.split()], cwd=folder, capture_output=True, text=True, check=False
    )


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".qsarenv-" not in str(path)}


@pytest.fixture(scope="module")
def prepared(steg, tmp_path_factory):
    """Return a folder with the sample's file, its scenario and a plan."""
    folder = tmp_path_factory.mktemp("поиск 搜索 ü")
    shutil.copytree(steg, folder / "steg")
    shutil.copy(SAMPLE_OSM, folder)
    plan = ["plan", str(folder / "steg"), "--planner", "pizza", "--budget-km", "3"]
    assert main([*plan, "--out", str(folder / "plan.gpkg")]) == 0
    return folder


@pytest.fixture
def folder(prepared, tmp_path, monkeypatch):
    """Work in a copy of the prepared folder, under a name with spaces and other scripts."""
    folder = shutil.copytree(prepared, tmp_path / "поиск 搜索 ü")
    monkeypatch.chdir(folder)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "fault"),
    [
        *(
            (f"plan steg --planner spiral --aircraft ideal --drones 1 --out out.{kind}", FULL_DISK)
            for kind in ("gpkg", "gpx", "kml", "geojson", "shp", "csv")
        ),
        *(
            (f"export plan.gpkg --level-ground --tolerance-m 0 --format {kind} --out out", FULL_DISK)
            for kind in ("gpx", "plan")
        ),
        ("update steg plan.gpkg --pod 0.5 --out out", FULL_DISK),
        ("update steg plan.gpkg --pod 0.5 --out out", KILL),
    ],
)
def test_the_earlier_output_stays_whole(folder, command, fault):
    assert main([*command.split(), "--altitude-m", "70"]) == 0
    earlier = contents(folder)
    done = in_a_process(fault, command, folder)
    assert done.returncode == (1 if fault == FULL_DISK else -9)
    assert "Traceback" not in done.stderr
    assert contents(folder) == earlier


def test_if_one_file_cannot_be_replaced_none_is(tmp_path, monkeypatch):
    def replace(source, target, real=Path.replace):
        if source.name == "c":
            raise PermissionError(13, "It is open elsewhere")
        return real(source, target)

    for name in ("a", "a.aux.xml", "c"):
        (tmp_path / name).write_text("earlier")
    earlier = contents(tmp_path)
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(OutputError, match="open elsewhere"), staged() as staging:
        for name in "abc":
            staging.path_for(tmp_path / name).write_text("new")
    assert contents(tmp_path) == earlier


@pytest.mark.parametrize(
    "command",
    [
        "update steg plan.gpkg --pod 0.5 --out steg",
        "sample steg/probability.tif --out steg/scenario.gpkg",
        "plan steg --planner pizza --after plan.gpkg --out plan.gpkg",
        "convert steg --out ./steg/",
    ],
)
def test_an_output_never_overwrites_an_input(folder, capsys, command):
    earlier = contents(folder)
    assert main(command.split()) == 1
    assert "is also an input" in capsys.readouterr().err
    assert contents(folder) == earlier


@pytest.mark.slow
def test_the_chain_works_under_any_name(folder):
    osm_file, out = folder / SAMPLE_OSM.name, folder / "день 2"
    assert main([*BUILD.split()[:-1], str(osm_file), "--size", "small", "--out", str(folder / "día 1")]) == 0
    assert main(["export", str(folder / "plan.gpkg"), "--format", "gpx", "--out", str(out)]) == 0
    assert main(["update", str(folder / "día 1"), *map(str, out.iterdir()), "--pod", "0.5", "--out", str(out)]) == 0
    assert (out / "first.tif").exists()


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        (f"{BUILD} --cell 0.1", "Use at least"),
        (f"{BUILD} --radii-km 1;2;3;9000", "km"),
        ("plan steg --planner optimised --fov-deg 0.001", "Change the field of view"),
        ("plan steg --planner optimised --fov-deg 179", "Change the field of view"),
        ("plan steg --planner pizza --drones 100000", "at most 1,000"),
        ("plan steg --planner greedy --aircraft ideal --drones 1000 --budget-km 5000", "Lower the budget"),
        (
            "plan steg --planner optimised --aircraft ideal --drones 1000 --budget-km 5000 --sorties 100",
            "Lower the budget",
        ),
        ("plan steg --planner greedy --drones 1000", "Give more launch points"),
        ("plan steg --planner optimised --overlap 0.99999", "overlap"),
        ("sample steg --count 1000000000", "at most 5,000,000"),
        ("update steg far.gpkg --pod 0.5", "stray vertex"),
        ("export far.gpkg --format litchi", "stray vertex"),
    ],
)
def test_past_a_limit_the_refusal_says_what_to_change(folder, capsys, command, advice):
    gpd.GeoSeries([shapely.LineString([(544000, 5217500), (544000, -14782500)])], crs=32632).to_file("far.gpkg")
    assert main([*command.split(), "--out", "out.gpkg"]) == 1
    assert advice in capsys.readouterr().err
    assert not (folder / "out.gpkg").exists()


def searched(east_m):
    line = maps.around_ipp(shapely.LineString([(0, 0), (east_m, 0)]))
    return update_scenario(maps.uniform(40), [line], Mission(aircraft="ideal", pod=0.8), feedback=SILENT)


def save(scenario, folder, meanwhile=lambda: None):
    with staged() as staging:
        save_scenario(scenario, folder, staging=staging, feedback=SILENT)
        meanwhile()


def km_in(folder):
    return [round(search.length_km, 1) for search in load_scenario(folder, feedback=SILENT).origin.searches]


def test_the_update_that_ends_second_is_refused_and_loses_nothing_when_run_again(tmp_path):
    slow, quick = searched(300), searched(-500)
    with pytest.raises(OutputError, match="Another run wrote"):
        save(slow, tmp_path, meanwhile=lambda: save(quick, tmp_path))
    assert km_in(tmp_path) == [0.5]
    save(slow, tmp_path)
    assert (km_in(tmp_path), km_in(tmp_path / "earlier-searches-1")) == ([0.3], [0.5])
    assert not list(tmp_path.glob(".*"))


def test_other_files_of_a_folder_may_be_written_meanwhile(tmp_path):
    with staged() as one:
        one.path_for(tmp_path / "a.txt").write_text("a")
        with staged() as other:
            other.path_for(tmp_path / "b.txt").write_text("b")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.txt", "b.txt"]


def test_a_second_long_run_is_refused(tmp_path):
    def run(planner, feedback=SILENT):
        run_benchmark([maps.uniform(20)], [planner], drones=[1], budgets_km=[1], out=tmp_path, feedback=feedback)

    def start_another(_share):
        if (tmp_path / "benchmark.json").exists():
            with pytest.raises(OutputError, match="Another run is writing"):
                run("random")
            raise CancelledError("Enough.")

    with pytest.raises(CancelledError):
        run("greedy", replace(SILENT, on_progress=start_another))
    assert "greedy" in (tmp_path / "benchmark.json").read_text()


def test_a_lock_ends_with_its_process(tmp_path):
    holding = (
        "import pathlib, sys; from qsarenv.core.files.staging import locked\n"
        "with locked(pathlib.Path(sys.argv[1]), 'run', 0): print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", holding, tmp_path], stdin=-1, stdout=-1) as holder:
        holder.stdout.readline()
        with pytest.raises(OutputError), locked(tmp_path, "run", 0):
            pass
        holder.kill()
    with locked(tmp_path, "run", 0):
        pass
    assert not list(tmp_path.iterdir())

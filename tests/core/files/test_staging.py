"""Full disks, kills, outputs named like inputs, odd names, and the limits."""

import shutil
import subprocess
import sys
from pathlib import Path

import geopandas as gpd
import pytest
import shapely

from qsarenv.core.cli import main
from qsarenv.core.files.staging import staged
from qsarenv.core.values import sample
from qsarenv.core.values.errors import OutputError

FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))"
KILL = "import os; os.fsync = lambda _: os.kill(os.getpid(), 9)"
BUILD = f"build --ipp 47.11,9.58 --terrain flat --climate dry --osm {sample.OSM_FILE.name}"


def in_a_process(prelude, command, folder):
    script = f"import sys; from qsarenv.core.cli import main, map_commands; {prelude}; sys.exit(main(sys.argv[1:]))"
    return subprocess.run(
        [sys.executable, "-B", "-c", script, *command.split()], cwd=folder, capture_output=True, text=True, check=False
    )


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".qsarenv-" not in str(path)}


@pytest.fixture
def folder(steg, tmp_path, monkeypatch):
    """With the sample's file, its scenario and a plan, under a name with spaces and other scripts."""
    folder = tmp_path / "поиск 搜索 ü"
    shutil.copytree(steg, folder / "steg")
    shutil.copy(sample.OSM_FILE, folder)
    monkeypatch.chdir(folder)
    assert (
        main(
            ["plan", str(folder / "steg"), "--planner", "pizza", "--budget-km", "3", "--out", str(folder / "plan.gpkg")]
        )
        == 0
    )
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "fault"),
    [
        *(
            (f"plan steg --planner spiral --out out.{kind}", FULL_DISK)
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
    osm_file, out = folder / sample.OSM_FILE.name, folder / "день 2"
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

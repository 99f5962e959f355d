"""The product as users get it: a zip in a clean QGIS profile, a wheel, and a git URL."""

import configparser
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest

from qsarenv.core.values.product import VERSION
from support.algorithms import MODELS, model_parameters

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[2]


def call(*command, cwd, **variables):
    """Run a command that cannot see the checkout."""
    paths = [
        path for path in os.environ["PYTHONPATH"].split(os.pathsep) if path and not (Path(path) / "qsarenv").exists()
    ]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)} | {k: str(v) for k, v in variables.items()}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def plugin_zip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zip")
    call(sys.executable, ROOT / "scripts" / "make_zip.py", folder, cwd=folder)
    return folder / f"qsarenv-{VERSION}.zip"


@pytest.fixture(scope="module")
def qgis_process(plugin_zip, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    ZipFile(plugin_zip).extractall(home / "profiles" / "default" / "python" / "plugins")
    call("qgis_process", "plugins", "enable", "qsarenv", cwd=home, QGIS_CUSTOM_CONFIG_PATH=home)

    def run(algorithm, **parameters):
        arguments = [f"--{key}={value}" for key, value in parameters.items()]
        return json.loads(
            call("qgis_process", "--json", "run", algorithm, *arguments, cwd=home, QGIS_CUSTOM_CONFIG_PATH=home)
        )["results"]

    run.plugin_folder = home / "profiles" / "default" / "python" / "plugins" / "qsarenv"
    return run


def test_the_zip_has_what_qgis_wants_and_no_tooling(plugin_zip):
    names = ZipFile(plugin_zip).namelist()
    metadata = configparser.ConfigParser()
    metadata.read_string(ZipFile(plugin_zip).read("qsarenv/metadata.txt").decode())
    assert {"qsarenv/LICENSE", "qsarenv/__init__.py", f"qsarenv/{metadata['general']['icon']}"} <= set(names)
    assert metadata["general"]["version"] == VERSION
    assert not [name for name in names if "tests/" in name or "scripts/" in name or name.endswith(".pyc")]


def test_the_zip_runs_the_chain_through_qgis_process(qgis_process, tmp_path):
    osm_file = qgis_process.plugin_folder / "core" / "data" / "steg.osm.pbf"
    place = {
        "IPP": "9.58,47.11 [EPSG:4326]",
        "CLIMATE": "temperate",
        "ELEVATION": osm_file.with_name("steg-elevation.tif"),
    }
    built = qgis_process("sarenv:buildscenario", **place, OSM_FILE=osm_file, MAP=tmp_path / "map.tif")
    assert built["MAP_PROBABILITY"] == pytest.approx(0.549, abs=0.005)
    raster = built["MAP"]
    persons = qgis_process("sarenv:samplepersons", MAP=raster, OUTPUT=tmp_path / "persons.shp")["OUTPUT"]
    ideal = {"MAP": raster, "AIRCRAFT": "ideal"}
    paths = qgis_process("sarenv:planpaths", **ideal, PLANNER="greedy", OUTPUT=tmp_path / "mine.geojson")["OUTPUT"]
    score = qgis_process("sarenv:scorepaths", MAP=raster, PATHS=paths, PERSONS=persons)
    assert score["LENGTH_KM"] == pytest.approx(100)
    assert 0 < score["DISCOUNTED_PROBABILITY"] < score["PROBABILITY"] < score["UPPER_BOUND"]
    assert score["PERSONS_FOUND"] > 10
    outputs = {"RANKING": tmp_path / "ranking.csv", "REPORT": tmp_path / "report.html"}
    best = qgis_process("sarenv:compareplanners", **ideal, PLANNERS="spiral,random", PATHS=paths, **outputs)
    assert (best["BEST_PLAN"], best["BEST_PROBABILITY"]) == ("mine", pytest.approx(score["PROBABILITY"]))
    assert len(outputs["RANKING"].read_text().splitlines()) == 4


def installed(route, folder):
    """The folder into which pip has put the package."""
    source = shutil.copytree(
        ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "build", "__pycache__", "*.egg-info")
    )
    pip, offline = (sys.executable, "-m", "pip"), ("--no-deps", "--no-build-isolation", "--no-index")
    if route == "wheel":
        call(*pip, "wheel", *offline, source, cwd=folder)
        (package,) = folder.glob("*.whl")
    else:
        for command in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "test"]):
            call("git", *command, cwd=source)
        package = f"git+{source.as_uri()}"
    call(*pip, "install", *offline, "--target", folder / "site", package, cwd=folder)
    shutil.rmtree(source)
    return folder / "site"


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    return installed("wheel", tmp_path_factory.mktemp("wheel"))


def test_the_demo_runs_outside_the_checkout_without_qgis(tmp_path):
    site = installed("git", tmp_path)
    printed = call(site / "bin" / "qsarenv", "demo", "--out", "demo", cwd=tmp_path, PYTHONPATH=site)
    assert "pizza" in printed
    assert (tmp_path / "demo" / "report.html").stat().st_size > 100_000


def test_the_wheel_has_every_module(from_wheel):
    def modules(folder):
        packages = ("core", "examples", "processing_provider", "sarenv_qgis")
        return {file.relative_to(folder) for package in packages for file in (folder / package).rglob("*.py")}

    assert modules(from_wheel / "qsarenv") == modules(ROOT)


def run_example(name, site, folder):
    return call(sys.executable, site / "qsarenv" / "examples" / name, cwd=folder, PYTHONPATH=site, MPLBACKEND="agg")


def test_the_paper_s_listings_run_from_the_wheel(from_wheel, tmp_path):
    run_example("listing_2_dataset.py", from_wheel, tmp_path)
    assert {file.name for file in (tmp_path / "sarenv_dataset" / "1").iterdir()} == {"heatmap.npy", "features.geojson"}

    printed = run_example("listing_1_baselines.py", from_wheel, tmp_path)
    assert all(planner in printed for planner in ("spiral", "concentric", "pizza", "greedy", "random"))
    assert (tmp_path / "baselines.png").stat().st_size > 10_000

    run_example("listing_3_own_planner.py", from_wheel, tmp_path)
    results = pd.read_csv(tmp_path / "results" / "results.csv").set_index(["planner", "size"])
    assert results["error"].isna().all()
    # Five lines to the rims of 1.1 and 3.1 km, and five whole budgets.
    assert results["length_km"]["CustomLine"].tolist() == pytest.approx([5.5, 15.5], rel=1e-3)
    assert results["length_km"]["Greedy"].tolist() == pytest.approx([100, 100])


def test_the_adaptive_planner_runs_from_the_wheel_and_its_totals_are_the_scores(from_wheel, tmp_path):
    rows = [line.split() for line in run_example("adaptive.py", from_wheel, tmp_path).splitlines()[2:]]
    assert len(rows) == 4
    assert all(float(stepped) == pytest.approx(float(scored), rel=1e-4) for _, stepped, scored in rows)
    assert float(rows[0][1]) > 0


def test_the_manual_s_python_runs_from_the_wheel(from_wheel, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(encoding="utf-8"), re.DOTALL)
    printed = call(sys.executable, "-c", "\n".join(blocks), cwd=tmp_path, PYTHONPATH=from_wheel, MPLBACKEND="agg")
    assert 0 < float(printed.split()[0]) < 1


def test_the_qgis_demo_prints_the_ranking_and_leaves_a_project(tmp_path):
    command = [sys.executable, ROOT / "scripts" / "demo.py", "demo"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300, check=False)
    printed = done.stdout + done.stderr
    assert done.returncode == 0, printed
    assert "DeprecationWarning" not in printed
    assert "Rank  Plan" in printed
    project = ZipFile(tmp_path / "demo" / "demo.qgz").read("demo.qgs").decode()
    assert project.count('type="categorizedSymbol"') == 8
    assert 'type="singlebandpseudocolor"' in project


@pytest.mark.parametrize(("name", "output"), list(zip(MODELS, ("ranking", "ranking", "scores"), strict=True)))
def test_each_model_runs_through_qgis_process(qgis_process, steg, tmp_path, name, output):
    outputs = {
        "pointtobaselines": "probability rings lost_persons plans report",
        "scoredrawnpaths": "swath persons scores report",
        "ownlayerstoplan": "probability rings paths",
    }
    temporary = dict.fromkeys(outputs[name].split(), "TEMPORARY_OUTPUT")
    # The last model goes by its file, as a user's copy would.
    model = f"sarenv:{name}" if name != MODELS[-1] else qgis_process.plugin_folder / "models" / f"{name}.model3"
    qgis_process(model, **model_parameters(steg)[name], **temporary, **{output: tmp_path / "table.csv"})
    assert "probability" in (tmp_path / "table.csv").read_text()


def test_the_sweep_of_drones_runs_through_qgis_process(qgis_process, steg, tmp_path):
    given = {"MAP": steg / "probability.tif", "DRONES": 3, "BATTERY_MIN": 4, "EFFORT": 0.1, "paths": "TEMPORARY_OUTPUT"}
    qgis_process("sarenv:dronesweep", **given, chance_of_finding=tmp_path / "row.csv")
    [row] = pd.read_csv(tmp_path / "row.csv").to_dict("records")
    assert row["drones"] == 3
    assert 0 < row["probability"] < 1

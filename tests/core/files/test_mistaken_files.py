"""The file that is named is the one that is read or written, and what it held besides is kept."""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyogrio
import pytest
import shapely

from qsarenv.core import SAMPLE_OSM, Mission, load_scenario, score_paths
from support.log import Log
from support.osm import map_of

IDEAL = ["--aircraft", "ideal"]
PLAN = ["--planner", "pizza", *IDEAL, "--drones", 1, "--budget-km", 2]
LINE = shapely.LineString([(9.572, 47.108), (9.587, 47.111), (9.581, 47.116)])
BUILD = ["build", "--ipp", "47.11, 9.58", "--terrain", "flat", "--climate", "dry", "--size", "small"]


@pytest.fixture(autouse=True)
def line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gpd.GeoSeries([LINE], crs=4326).to_file("line.geojson")
    return Path("line.geojson")


def figures(qsarenv, *arguments):
    return json.loads(qsarenv(*arguments, "--json"))


@pytest.mark.parametrize("extension", ["geojson", "gpkg", "shp", "csv", "kml"])
@pytest.mark.parametrize(
    "stem", ["new!line", "Rescue!/line", "a.zip!line", "day1;2", "(old) plan", "gpkg", "zip:line", "why?#%20", "a\tb"]
)
def test_any_name_is_written_and_read_as_it_is(qsarenv, steg, line, stem, extension):
    before = line.read_bytes()
    for _ in range(2):
        qsarenv("plan", steg, *PLAN, "--out", f"{stem}.{extension}")
    assert line.read_bytes() == before
    assert {str(path.with_suffix("")) for path in Path().rglob("*") if path.is_file()} == {stem, "line"}
    assert figures(qsarenv, "score", steg, f"{stem}.{extension}")["length_km"] == pytest.approx(2, abs=0.001)


@pytest.mark.slow
def test_the_whole_chain_runs_in_a_folder_with_an_exclamation_mark(qsarenv, line):
    folder = Path("Rescue!")
    folder.mkdir()
    qsarenv(*BUILD, "--osm", shutil.copy(SAMPLE_OSM, folder), "--out", folder / "day 1")
    mission = qsarenv("export", line, "--format", "gpx", "--out", folder).strip()
    qsarenv("update", folder / "day 1", mission, "--pod", 0.5, "--out", folder / "day 2")
    assert len(load_scenario(folder / "day 2").origin.searches) == 1
    pyogrio.write_dataframe(pd.DataFrame({"class": ["road"], "weight": [2]}), "weights.xlsx")
    assert map_of(weights_file=Path("weights.xlsx").rename(folder / "weights.xlsx")).profile.weights["road"] == 2


@pytest.mark.slow
def test_a_rebuilt_folder_keeps_own_layers_and_sets_its_searches_aside(qsarenv, steg, line):
    qsarenv("update", steg, line, "--pod", 0.8, "--out", "day2")
    updated = figures(qsarenv, "score", "day2", line)
    for file in ("scenario.gpkg", "flights.gpkg"):
        gpd.read_file(line).to_file(f"day2/{file}", layer="mine")

    qsarenv(*BUILD, "--no-osm", "--layer", line, "--classes", "linear", "--out", "day2")
    assert "day2/earlier-searches-1" in qsarenv.log
    assert gpd.read_file("day2/scenario.gpkg", layer="mine").geometry[0].equals(LINE)
    assert len(gpd.read_file("day2/scenario.gpkg", layer="features")) == 1
    assert not {"first.tif", "flights.gpkg"} & {path.name for path in Path("day2").iterdir()}
    assert figures(qsarenv, "score", "day2/earlier-searches-1", line) == updated
    assert len(gpd.read_file("day2/earlier-searches-1/flights.gpkg", layer="mine")) == 1


@pytest.mark.slow
def test_an_update_sets_other_searches_aside_but_not_its_own(qsarenv, steg, line):
    for pod in (0.8, 0.8, 0.5, 0.3):
        qsarenv("update", steg, line, "--pod", pod, "--out", "day2")
    folders = [*sorted(Path("day2").glob("earlier-*")), Path("day2")]
    assert [gpd.read_file(folder / "flights.gpkg", layer="flights")["pod"][0] for folder in folders] == [0.8, 0.5, 0.3]


@pytest.fixture
def two_layers(line):
    for layer in ("plan", "mine"):
        gpd.read_file(line).to_file("plan.gpkg", layer=layer)
    return Path("plan.gpkg")


def test_other_layers_are_noticed_on_a_windows_share(qsarenv, steg, two_layers, monkeypatch):
    monkeypatch.setattr(Path, "as_uri", lambda path: f"file://server/share/{path.name}")
    assert "other layers (mine)" in qsarenv("plan", steg, *PLAN, "--out", two_layers, status=1)


@pytest.mark.slow
def test_a_geopackage_that_cannot_be_looked_into_is_not_replaced(qsarenv, steg, two_layers):
    with closing(sqlite3.connect(two_layers)) as database:
        database.execute("BEGIN EXCLUSIVE")
        assert "Cannot tell whether" in qsarenv("plan", steg, *PLAN, "--out", two_layers, status=1)
    assert len(pyogrio.list_layers(two_layers)) == 2


@pytest.mark.parametrize("shapefile_stays", [True, False])
def test_a_shapefiles_prj_is_not_applied_to_a_csv(qsarenv, steg, shapefile_stays):
    for extension in ("shp", "csv"):
        qsarenv("plan", steg, *PLAN, "--out", f"plan.{extension}")
    expected = figures(qsarenv, "score", steg, "plan.shp")["probability"]
    if not shapefile_stays:
        Path("plan.shp").unlink()
    assert figures(qsarenv, "score", steg, "plan.csv")["probability"] == pytest.approx(expected, rel=1e-3)


def test_a_csv_in_metres_keeps_its_own_prj(qsarenv, steg, line):
    gpd.read_file(line).to_crs(2056).to_file("swiss.csv", GEOMETRY="AS_WKT", CREATE_CSVT="YES")
    expected = figures(qsarenv, "score", steg, line)["probability"]
    assert figures(qsarenv, "score", steg, "swiss.csv")["probability"] == pytest.approx(expected, rel=1e-3)


def test_no_scratch_folder_is_private(qsarenv, steg, monkeypatch):
    """On Windows, files keep the rights of the folder that they were made in."""
    monkeypatch.delattr(tempfile, "mkdtemp")
    qsarenv(*BUILD, "--osm", SAMPLE_OSM, "--out", "day1")
    assert Path("day1/probability.tif").is_file()


@pytest.mark.slow
@pytest.mark.parametrize("altitude_m", [80, 40])
@pytest.mark.parametrize("pod", [0.8, 1])
def test_a_score_on_an_updated_folder_is_the_next_updates_success(qsarenv, steg, line, pod, altitude_m):
    first = figures(qsarenv, "update", steg, line, *IDEAL, "--pod", 0.8, "--out", "day2")["pos"]
    again = [*IDEAL, "--pod", pod, "--altitude-m", altitude_m]
    score = figures(qsarenv, "score", "day2", line, *again)
    update = figures(qsarenv, "update", "day2", line, *again, "--out", "day3")
    assert score["probability"] == pytest.approx(update["pos"], rel=0.01)
    if altitude_m == 80:
        # A fifth of what the swath held is left.
        assert score["probability"] == pytest.approx(first / 0.8 * 0.2 * pod / (1 - first), rel=0.01)


def test_a_score_on_an_updated_raster_alone_warns(qsarenv, steg, line):
    qsarenv("update", steg, line, "--pod", 0.8, "--out", "day2")
    log = Log()
    score_paths(
        load_scenario(shutil.copy("day2/probability.tif", "alone.tif")),
        gpd.read_file(line),
        Mission(aircraft="ideal"),
        feedback=log.feedback,
    )
    assert log.warned("overrates flying the same line again")

"""A case is logged, handed over and closed by the algorithms."""

import csv
import shutil
import zipfile
from pathlib import Path

import geopandas as gpd
import pytest
from qgis.core import QgsProcessingFeedback, QgsVectorLayer

from qsarenv.core import Operation, load_scenario, read_team, unpack_case
from support.algorithms import DRAWN, IPP, algorithm, memory_layer, project_context, run

pytestmark = pytest.mark.filterwarnings("ignore::qsarenv.core.SearchWarning")

SQUARE = "Polygon ((9.57 47.10, 9.572 47.10, 9.572 47.102, 9.57 47.102, 9.57 47.10))"


@pytest.mark.slow
def test_a_case_goes_from_its_first_search_to_its_find_on_another_machine(steg, tmp_path):
    home = tmp_path / "home-of-the-first"
    home.mkdir()
    flown = memory_layer("LineString?crs=EPSG:4326&field=drone:string", (DRAWN, "Kite"), name="evening")
    entry = {"TEXT": "The hut is empty.", "PLACE": IPP, "TASKED": [flown], "INCIDENT": "Steg 14"}
    logged = run("caselog", {"MAP": str(steg / "probability.tif"), **entry, "OUTPUT": str(home / "logged.tif")})
    assert [each["text"] for each in logged["LOG"].getFeatures()] == ["Kite: sortie 1", "The hut is empty."]
    search = {"PATHS": flown, "POD": 0.7, "ALTITUDE_M": 60}
    updated = run("updateprobability", {"MAP": logged["OUTPUT"], **search, "OUTPUT": str(home / "updated.tif")})

    (home / "ours.csv").write_text("name,battery_min,climb_mps,descent_mps\nOurs,30,5,4\n")
    (home / "team.csv").write_text("name,aircraft\nKite,ours.csv\nOwl,M3T\n")
    team = QgsVectorLayer(str(home / "team.csv"), "team", "ogr")
    team.setSubsetString("name = 'Kite'")
    zone = memory_layer("Polygon?crs=EPSG:4326", SQUARE)
    parts = {"PATHS": [flown], "TEAM": team, "NO_FLY": [zone], "SEGMENTS": [zone], "FILES": [str(home / "ours.csv")]}
    file = run("packcase", {"MAP": updated["OUTPUT"], **parts, "OUTPUT": str(tmp_path / "case.zip")})["OUTPUT"]
    with zipfile.ZipFile(file) as archive:
        assert not [name for name in archive.namelist() if home.name.encode() in archive.read(name)]
    shutil.rmtree(home)

    context = project_context()
    given = {"FILE": file, "FOLDER": str(tmp_path / "received")}
    received, is_done = algorithm("unpackcase").run(given, context, QgsProcessingFeedback())
    assert is_done
    assert set(context.layersToLoadOnCompletion()) == {received["FOLDER_MAP"], received["PATHS"]}
    assert [row["aircraft"].name for row in read_team(received["TEAM"])] == ["Ours"]
    scenario = load_scenario(received["FOLDER_MAP"])
    assert (len(Operation.of(scenario).periods), len(scenario.features)) == (1, len(load_scenario(steg).features))
    assert [len(gpd.read_file(each)) for each in unpack_case(file, tmp_path / "again").no_fly.values()] == [1]

    table = tmp_path / "cases.csv"
    find = {"MAP": received["FOLDER_MAP"], "FOUND": "9.57,47.113 [EPSG:4326]", "CASES": str(table)}
    for _ in range(2):
        closed = run("closecase", find)
    assert closed["POS"] == pytest.approx(updated["CUMULATIVE_POS"])
    assert closed["POD_AT_FIND"] == pytest.approx(0.7, abs=0.2)
    assert "The hut is empty." in Path(closed["REPORT"]).read_text(encoding="utf-8")
    (row,) = csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines())
    assert (row["incident"], row["find_lat"], row["find_lon"]) == ("Steg 14", "47.113", "9.57")


def test_a_reported_pod_counts_at_the_closing(steg):
    areas = memory_layer("Polygon?crs=EPSG:4326&field=drone:string&field=hours:double", (SQUARE, "Alpha", 2))
    find = {"MAP": str(steg / "probability.tif"), "FOUND": "9.571,47.101 [EPSG:4326]"}
    closed = run("closecase", find | {"ASSIGNMENTS": areas, "REPORTED": "Alpha=60%"})
    assert closed["POD_AT_FIND"] == pytest.approx(0.6)

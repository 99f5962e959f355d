import json
import shutil

import geopandas as gpd
import pytest

from qsarenv.core import Mission, load_scenario, plan_paths, score_paths
from qsarenv.core.values import sample

BUILD = ["build", "--osm", sample.OSM_FILE, "--terrain", "flat", "--climate", "dry", "--size", "small"]


@pytest.mark.parametrize("extension", ["gpkg", "geojson", "shp", "fgb", "kml", "gpx", "csv"])
def test_the_chain_gives_python_s_figures_in_every_format(qsarenv, steg, tmp_path, extension):
    paths, persons = tmp_path / f"paths.{extension}", tmp_path / f"persons.{extension}"
    qsarenv("plan", steg, "--planner", "greedy", "--aircraft", "ideal", "--drones", 2, "--budget-km", 3, "--out", paths)
    qsarenv("sample", steg, "--size", "small", "--count", 300, "--out", persons)
    figures = json.loads(qsarenv("score", steg / "probability.tif", paths, "--persons", persons, "--json"))
    if extension not in ("gpx", "kml"):
        assert list(gpd.read_file(paths)["planner"]) == ["greedy"] * 2
    scenario, mission = load_scenario(steg, size="medium"), Mission(aircraft="ideal", drones=2, budget_m=3000)
    expected = score_paths(scenario, plan_paths(scenario, "greedy", mission, seed=0), mission)
    for name in ("probability", "discounted_probability", "upper_bound", "area_km2", "length_km"):
        assert figures[name] == pytest.approx(getattr(expected, name), rel=1e-3)
    assert 30 < figures["persons_found"] < 150


def test_persons_can_come_from_the_folder_s_features(qsarenv, steg, tmp_path):
    qsarenv("sample", steg, "--from-features", "--out", tmp_path / "p.gpkg")
    features = gpd.read_file(steg / "scenario.gpkg", layer="features").union_all()
    assert gpd.read_file(tmp_path / "p.gpkg").within(features).sum() == 100


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["plan", "STEG", "--planner", "pizza", "--drones", 0], "Error in --drones: The number of drones is 0."),
        (["plan", "STEG", "--planner", "pizza", "--budget-km", -1], "Error in --budget-km: The budget is -1 km."),
        (["plan", "STEG", "--planner", "best"], "Error in --planner"),
        (["plan", "nowhere", "--planner", "pizza"], "Error in SCENARIO: There is no file or folder"),
        (["sample", "STEG", "--ipp", "47, 9"], "Error in --ipp: The map was built for"),
        ([*BUILD, "--ipp", "-33.9,18.4"], "Error in --ipp: The IPP 33.90000° S"),
        ([*BUILD, "--ipp", "Steg"], "Error in --ipp: "),
        ([*BUILD, "--ipp", "47.11,9.58", "--cell", 0], "Error in --cell"),
        ([*BUILD, "--ipp", "47.11,9.58", "--weights", "rod=3"], "Error in --weights: There is no feature class “rod”"),
        ([*BUILD, "--ipp", "47.11,9.58", "--radii-km", "3, 2, 4, 5"], "Error in --radii-km: The radii 3; 2; 4; 5"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(qsarenv, steg, tmp_path, arguments, message):
    arguments = [steg if argument == "STEG" else argument for argument in arguments]
    assert message in qsarenv(*arguments, "--out", tmp_path / "new" / "out.gpkg", status=1)
    assert not list(tmp_path.iterdir())


def test_an_unknown_extension_is_refused_and_leaves_nothing(qsarenv, steg, tmp_path):
    assert "End the name in one of" in qsarenv("sample", steg, "--out", tmp_path / "new" / "out.doc", status=1)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_an_output_never_replaces_an_input(qsarenv, steg, tmp_path):
    layers = shutil.copytree(steg, tmp_path / "copy") / "scenario.gpkg"
    assert "also an input" in qsarenv("sample", tmp_path / "copy", "--out", layers, status=1)
    assert layers.read_bytes() == (steg / "scenario.gpkg").read_bytes()


def test_a_layer_must_be_named_where_a_file_has_several(qsarenv, steg, tmp_path):
    for planner in ("pizza", "random"):
        plan_paths(load_scenario(steg), planner, Mission(aircraft="ideal", budget_m=500)).to_file(
            tmp_path / "a.gpkg", layer=planner
        )
    assert "several layers: pizza, random" in qsarenv("score", steg, tmp_path / "a.gpkg", status=1)
    assert "2.50 km by 5 drones" in qsarenv("score", steg, f"{tmp_path / 'a.gpkg'}|random")


def test_other_layers_of_a_geopackage_are_not_lost(qsarenv, steg, tmp_path):
    for _ in range(2):
        qsarenv("sample", steg, "--out", tmp_path / "a.gpkg")
    gpd.read_file(tmp_path / "a.gpkg", layer="a").to_file(tmp_path / "a.gpkg", layer="mine")
    assert "other layers (mine)" in qsarenv("sample", steg, "--out", tmp_path / "a.gpkg", status=1)

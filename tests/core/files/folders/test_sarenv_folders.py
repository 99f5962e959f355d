import json
import shutil

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely

from qsarenv.core import InputError, Mission, load_scenario, plan_paths, score_paths
from qsarenv.core.cli import main
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.sites import find_site, find_sites
from support import maps
from support.log import Log
from support.rasters import write_raster

MAPS = (1, 2, 4, 7, 8, 10, 11, 14)
SCORES = ["Likelihood Score", "Time-Discounted Score"]


def published(shared_data, budget_km):
    table = pd.read_csv(
        shared_data / "sarenv" / "results" / f"comparative_metrics_results_n5_budget{budget_km * 5000}.csv"
    )
    return table.set_index(["Algorithm", "Dataset"])


def reproduced(scenario, planner, budget_km, seed=0):
    mission = Mission(aircraft="ideal", drones=5, budget_m=budget_km * 1000)
    paths = plan_paths(scenario, planner, mission, seed, conventions="published")
    score = score_paths(scenario, paths, mission, conventions="published")
    return [score.probability, score.discounted_probability]


@pytest.fixture(scope="module")
def their_maps(shared_data):
    return {number: load_scenario(shared_data / "sarenv" / "maps" / str(number), "medium") for number in MAPS}


@pytest.fixture
def exported(steg, tmp_path):
    assert main(["convert", str(steg), "--format", "sarenv", "--out", str(tmp_path / "theirs")]) == 0
    return tmp_path / "theirs"


@pytest.mark.slow
@pytest.mark.parametrize("budget_km", [20, 50])
@pytest.mark.parametrize("planner", ["spiral", "concentric", "pizza"])
def test_patterns_match_every_published_row(shared_data, their_maps, planner, budget_km):
    table = published(shared_data, budget_km).loc[planner.title()]
    for number, scenario in their_maps.items():
        assert reproduced(scenario, planner, budget_km) == pytest.approx(list(table.loc[number, SCORES]), rel=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("budget_km", [20, 50])
@pytest.mark.parametrize(("planner", "theirs", "tolerance"), [("greedy", "Greedy", 0.1), ("random", "RandomWalk", 0.2)])
def test_walks_match_the_published_means(shared_data, their_maps, planner, theirs, tolerance, budget_km):
    ours = [reproduced(scenario, planner, budget_km, seed)[0] for scenario in their_maps.values() for seed in range(5)]
    assert np.mean(ours) == pytest.approx(
        published(shared_data, budget_km).loc[theirs].loc[list(MAPS), SCORES[0]].mean(), rel=tolerance
    )


def test_the_published_score_of_a_line_jumps_as_it_moves_by_half_a_cell():
    scenario = maps.uniform(radius_m=1800)
    lines = [shapely.LineString([(maps.X - 1500, maps.Y + y), (maps.X + 1500, maps.Y + y)]) for y in (15, 0)]
    scores = [score_paths(scenario, [line], conventions="published") for line in lines]
    assert [score.probability for score in scores] == pytest.approx([0.02097, 0.01417], abs=1e-5)
    assert {scores[0].conventions, *scores[0].drones["conventions"], *scores[0].timeline["conventions"]} == {
        "published"
    }


def test_published_drones_appear_at_their_starts():
    scenario = maps.uniform(radius_m=1800)
    starts = [
        line.coords[0]
        for line in plan_paths(
            scenario, "greedy", Mission(aircraft="ideal", budget_m=90), conventions="published"
        ).geometry
    ]
    assert np.subtract(starts, (maps.X + 15, maps.Y + 15)) / 30 == pytest.approx(
        np.array([[0, 0], [0, 1], [-1, 1], [-1, -1], [0, -1]]), abs=0.01
    )
    rings = plan_paths(scenario, "concentric", conventions="published")
    assert rings.geometry[0].coords[0] == pytest.approx((maps.X + 66.274, maps.Y), abs=0.001)


def test_the_older_folder_imports_with_its_features_on_its_raster(shared_data):
    folder, log = shared_data / "sarenv" / "older-folder", Log()
    scenario = load_scenario(folder, feedback=log.feedback)
    assert log.warned("sums to 5,885.23")
    assert scenario.total == pytest.approx(1, abs=0.002)
    features = scenario.features
    assert features["poa"].sum() == pytest.approx(1, abs=0.01)
    roads = shapely.get_coordinates(features[features["class"] == "road"].representative_point())
    cells = scenario.grid.cells_at(roads)
    assert (scenario.probability.take(cells) > 0).mean() > 0.8
    assert (scenario.probability[::-1].take(cells) > 0).mean() < 0.3


@pytest.mark.slow
def test_an_export_has_the_authors_layout_and_scores_the_same_again(steg, exported):
    first, document = load_scenario(steg), json.loads((exported / "features.geojson").read_text())
    assert (document["center_point"], document["radius_km"], document["environment_type"]) == (
        [9.58, 47.11],
        3.1,
        "mountainous",
    )
    assert set(document["features"][0]["properties"]) == {"feature_type", "area", "area_probability"}
    heatmap, (west, south, _, _) = np.load(exported / "heatmap.npy"), document["bounds"]
    row, column = np.unravel_index(heatmap.argmax(), heatmap.shape)
    assert heatmap.dtype == np.float64
    assert (
        first.probability.take(first.grid.cells_at(np.array([[west + 30 * column + 15, south + 30 * row + 15]])))
        == heatmap.max()
    )
    for size in (None, "small"):
        for conventions in ("exact", "published"):
            paths = plan_paths(first, "pizza", Mission(aircraft="ideal"))
            before, after = (
                score_paths(load_scenario(each, size), paths, conventions=conventions, feedback=SILENT)
                for each in (steg, exported)
            )
            assert after.summary() == pytest.approx(before.summary(), rel=1e-9)
    poa = gpd.read_file(steg / "scenario.gpkg", layer="features").groupby("class")["poa"].sum()
    assert dict(load_scenario(exported).features.groupby("class")["poa"].sum()) == pytest.approx(dict(poa), abs=1e-3)


def test_a_raster_in_a_national_grid_is_exported_in_utm(tmp_path):
    x, y = pyproj.Transformer.from_crs(4326, 2056, always_xy=True).transform(9.58, 47.11)
    raster = write_raster(
        tmp_path / "a.tif", maps.random_values("striped", 60, 1), 2056, (x - 900, 30, 0, y + 900, 0, -30)
    )
    assert main(["convert", str(raster), "--format", "sarenv", "--out", str(tmp_path / "out")]) == 0
    first, second = load_scenario(raster), load_scenario(tmp_path / "out")
    paths = plan_paths(first, "spiral", Mission(aircraft="ideal", drones=1), feedback=SILENT)
    assert (first.crs, second.crs, second.total) == ("EPSG:2056", "EPSG:32632", pytest.approx(1))
    assert score_paths(second, paths).probability == pytest.approx(score_paths(first, paths).probability, rel=0.01)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        (
            "features.geojson",
            lambda data: b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
            "Git LFS pointer",
        ),
        ("features.geojson", lambda data: data[:5000], "truncated"),
        ("features.geojson", lambda data: data.replace(b'"bounds"', b'"box"'), "lacks the member 'bounds'"),
        (
            "features.geojson",
            lambda data: data.replace(b'"meter_per_bin": 30', b'"meter_per_bin": 20'),
            "does not fit the bounds",
        ),
        ("heatmap.npy", lambda data: data[:-8], "array .* is truncated"),
        ("heatmap.npy", lambda data: data[:40], "array .* is truncated"),
        ("heatmap.npy", lambda data: b"", "empty"),
    ],
)
def test_a_bad_folder_is_named_for_what_it_is(exported, file, change, message):
    (exported / file).write_bytes(change((exported / file).read_bytes()))
    with pytest.raises(InputError, match=message):
        load_scenario(exported)


@pytest.mark.slow
def test_an_imported_folder_keeps_its_published_scores(shared_data, their_maps, tmp_path):
    theirs = shutil.copytree(shared_data / "sarenv" / "maps" / "4", tmp_path / "4")
    assert main(["convert", str(theirs), "--out", str(tmp_path / "ours")]) == 0
    assert reproduced(load_scenario(tmp_path / "ours", "medium"), "pizza", 20) == pytest.approx(
        reproduced(their_maps[4], "pizza", 20), rel=1e-5
    )


def test_sites_are_found_by_number_and_name():
    assert (find_site("16").name, find_site("manastirea casin").key, find_site("1 Glastonbury").ipp.lon) == (
        "Davos",
        "25",
        -2.704825,
    )
    assert [site.key for site in find_sites("3-5, davos, 4")] == ["3", "4", "5", "16"]
    assert len(find_sites("all")) == 60
    with pytest.raises(InputError, match="no site “61”"):
        find_sites("59-61")


def test_a_folder_holds_one_format_only(steg, tmp_path, capsys):
    shutil.copytree(steg, tmp_path / "copy")
    assert main(["convert", str(steg), "--format", "sarenv", "--out", str(tmp_path / "copy")]) == 1
    assert "would be opened in its place" in capsys.readouterr().err

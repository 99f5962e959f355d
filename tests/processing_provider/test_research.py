from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
from qgis.core import QgsProcessingException

from qsarenv.core import load_scenario, register_planner
from qsarenv.core.values import sample
from qsarenv.core.values.feedback import SILENT
from support.algorithms import algorithm, column, memory_layer, run
from support.maps import CRS, X, Y
from support.overpass import FakeOverpass

EXAMPLE = str(Path(__file__).resolve().parents[2] / "examples" / "spokes.py")


@pytest.mark.slow
def test_a_scenario_exported_and_imported_scores_the_same(working):
    features = working["probabilitymap"]["FEATURES"]
    imported = run(
        "importscenario", {"INPUT": run("exportscenario", working["exportscenario"] | {"FEATURES": features})["OUTPUT"]}
    )
    assert imported["FEATURES"].featureCount() == len(column(features, "class"))
    for conventions in ("exact", "published"):
        scoring = working["scorepaths"] | {"CONVENTIONS": conventions}
        before, after = run("scorepaths", scoring), run("scorepaths", scoring | {"MAP": imported["MAP"]})
        assert after["PROBABILITY"] == pytest.approx(before["PROBABILITY"])
        assert after["CONVENTIONS_USED"] == conventions


def test_a_site_gives_ipp_terrain_and_climate():
    scenario = load_scenario(
        run("buildscenario", {"SITE": "46 Pinos Genil", "USE_OSM": False, "SIZE": "small"})["MAP"], feedback=SILENT
    )
    assert (scenario.ipp.lat, scenario.profile.name) == (37.140462, "hiker, dry, mountainous")


@pytest.mark.slow
def test_a_dataset_stops_at_a_failing_server_and_resumes_there(tmp_path):
    server = FakeOverpass([])
    parameters = {
        "SITES": "1-2, Davos",
        "SIZE": "small",
        "OVERPASS_URL": server.url,
        "REFRESH": True,
        "DOWNLOAD_ELEVATION": "no",
        "DOWNLOAD_CANOPY": "no",
        "OUTPUT": str(tmp_path),
    }
    try:
        server.script = [None, None, 400]
        with pytest.raises(QgsProcessingException, match=r"Site 2 Suserup: .*resume"):
            run("builddataset", parameters)
        assert run("builddataset", parameters)["BUILT"] == 3
        assert len(server.requests) == 3 + 4
        with pytest.raises(QgsProcessingException, match="other settings"):
            run("builddataset", parameters | {"CELL_M": 20})
    finally:
        server.close()
    assert load_scenario(tmp_path / "16", feedback=SILENT).radius_m == 1100


@pytest.mark.slow
def test_own_points_build_from_a_regional_file_and_go_into_a_benchmark(tmp_path):
    rows = [
        ("Point (9.58 47.11)", "../Steg", "Mountainous"),
        ("Point (9.55 47.12)", "=1+1", None),
        ("Point (2 48)", "Far", None),
    ]
    points = memory_layer("Point?crs=EPSG:4326&field=Name:string&field=terrain:string", *rows)
    dataset = {
        "POINTS": points,
        "OSM_FILE": str(sample.OSM_FILE),
        "SIZE": "small",
        "TERRAIN": "flat",
        "CLIMATE": "temperate",
        "FORMAT": "sarenv",
        "OUTPUT": str(tmp_path),
    }
    results = run("builddataset", dataset)
    summary = pd.read_csv(tmp_path / "sites.csv")
    assert (results["BUILT"], results["FAILED"], list(summary["name"])) == (2, 1, ["../Steg", "'=1+1", "Far"])
    assert "lies outside" in summary["notes"][2]
    benchmark = {
        "SCENARIOS": str(tmp_path),
        "PLANNERS": ["pizza"],
        "PLANNER_FILE": EXAMPLE,
        "SIZES": ["small"],
        "BUDGETS_KM": "1",
    }
    table = pd.read_csv(run("runbenchmark", benchmark)["RESULTS"])
    assert list(table["scenario"] + " " + table["terrain"] + " " + table["planner"]) == [
        f"{site} {planner}" for site in ("1-Steg mountainous", "2-1-1 flat") for planner in ("pizza", "spokes")
    ]


@pytest.mark.slow
def test_a_registered_planner_is_offered_everywhere_and_its_name_stays_text(working, qgis_app, tmp_path):
    register_planner(
        "=1+1", lambda scenario, mission, rng: [[scenario.ipp_xy, (scenario.ipp_xy[0] + 500, scenario.ipp_xy[1])]]
    )
    qgis_app.processEvents()
    for name, key in (("planpaths", "PLANNER"), ("compareplanners", "PLANNERS"), ("runbenchmark", "PLANNERS")):
        assert "=1+1" in algorithm(name).parameterDefinition(key).options()
    assert run("planpaths", working["planpaths"] | {"PLANNER": "=1+1"})["LENGTH_KM"] == pytest.approx(0.5)
    run("compareplanners", working["compareplanners"] | {"PLANNERS": ["=1+1"], "RANKING": str(tmp_path / "a.csv")})
    assert list(pd.read_csv(tmp_path / "a.csv")["plan"]) == ["'=1+1"]


def test_a_planner_file_is_used_in_place_of_the_choice(working):
    assert (
        column(run("planpaths", working["planpaths"] | {"PLANNER_FILE": EXAMPLE})["OUTPUT"], "planner")
        == ["spokes"] * 2
    )


def test_a_planner_written_for_the_authors_library_runs_from_its_file(working, tmp_path):
    (tmp_path / "theirs.py").write_text(
        "from shapely import LineString\n"
        "def north(center_x, center_y, num_drones, **kwargs):\n"
        "    return [LineString([(center_x, center_y), (center_x, center_y + 400)])] * num_drones\n"
    )
    planned = run("planpaths", working["planpaths"] | {"PLANNER_FILE": str(tmp_path / "theirs.py")})
    assert (column(planned["OUTPUT"], "planner"), planned["LENGTH_KM"]) == (["north"] * 2, pytest.approx(0.8))


@pytest.mark.slow
@pytest.mark.parametrize("launch", [{"LAUNCH_OFFSET_M": "100, 0"}, {"LAUNCH": f"{X + 100},{Y} [{CRS}]"}])
def test_the_benchmark_takes_launch_return_and_sorties(steg, tmp_path, launch):
    design = {"SCENARIOS": str(steg), "PLANNERS": ["pizza"], "SIZES": ["small"], "TEAM_SIZES": "1", "BUDGETS_KM": "1"}
    real = {"RETURN_TO_LAUNCH": True, "SORTIES": 2, "SAVE_PATHS": True}
    table = pd.read_csv(run("runbenchmark", design | real | launch | {"OUTPUT": str(tmp_path)})["RESULTS"])
    paths = gpd.read_file(tmp_path / table["paths"][0]).to_crs(CRS)
    assert [line.coords[-1][:2] for line in paths.geometry] == [pytest.approx((X + 100, Y), abs=0.6)] * 2

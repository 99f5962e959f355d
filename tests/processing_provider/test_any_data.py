import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsCoordinateReferenceSystem, QgsProcessingException, QgsProcessingFeedback

from qsarenv.core import load_scenario
from qsarenv.core.values.packages import how_to_install
from support.algorithms import column, memory_layer, run
from support.osm import value_at
from support.rasters import write_raster

ALONE = {"USE_OSM": False, "SIZE": "small", "TERRAIN": "flat", "CLIMATE": "temperate"}
POINT = "Point?crs=EPSG:32632"


@pytest.mark.slow
def test_fitprofile_reproduces_the_paper_s_comparison():
    rows = ["1.1 3.1 5.8 18.3", "0.6 1.8 3.2 9.9", "1.6 3.2 6.5 19.3", "1.3 2.1 6.6 13.1"]
    results = [run("fitprofile", {"PERCENTILES": row}) for row in rows]
    totals = [sum(each[f"RMSE_{name}_KM"] for each in results) for name in ("NORMAL", "GAMMA", "LOGNORMAL")]
    assert totals == pytest.approx([6.83, 2.02, 1.76], abs=0.02)
    assert (results[0]["MU"], results[0]["SIGMA"]) == pytest.approx((0.9859, 1.1841), abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["buildscenario", "probabilitymap", "extractfeatures"])
def test_a_fitted_profile_takes_the_place_of_terrain_and_climate(working, tmp_path, name):
    (tmp_path / "cases.csv").write_text("distance_m\n" + "\n".join(str(m) for m in range(0, 2001, 50)))
    fitted = run("fitprofile", {"CASES": str(tmp_path / "cases.csv"), "NAME": "<child>", "WEIGHTS": "road=0"})
    assert "&lt;child&gt;" in Path(fitted["REPORT"]).read_text(encoding="utf-8")
    results = run(name, working[name] | {"PROFILE": fitted["OUTPUT"]})
    if name == "extractfeatures":
        poa = dict(zip(column(results["OUTPUT"], "class"), column(results["OUTPUT"], "poa"), strict=True))
        assert poa["road"] == 0 < poa["woodland"]
    else:
        profile = load_scenario(results.get("MAP") or results["OUTPUT"]).profile
        assert (profile.name, profile.sample_size, profile.radii_km) == ("<child>", 41, (0.5, 1, 1.5, 1.9))


@pytest.mark.parametrize(
    "given",
    [
        {"IPP": "1066440.7,5960048.1"},
        {"IPP_TEXT": "E 9° 34,8' N 47° 06,6'"},
        {"IPP_LAYER": lambda: memory_layer(POINT, "Point (544004.2 5217551.3)")},
    ],
)
def test_the_ipp_is_a_click_a_text_or_a_layer(given, project):
    project.setCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    feedback = QgsProcessingFeedback()
    run("buildscenario", ALONE | {key: value() if callable(value) else value for key, value in given.items()}, feedback)
    assert "north four seven degrees, zero six decimal six zero zero minutes; east zero zero nine" in feedback.textLog()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "There is no IPP"),
        ({"IPP": "47.11,9.58"}, "either order"),
        ({"IPP": "9.58,47.11 [EPSG:32632]"}, "look like degrees"),
        ({"IPP": "9.58,47.11 [EPSG:4326]", "IPP_TEXT": "47, 9"}, "given twice"),
        ({"IPP_TEXT": "47,11"}, r"\[IPP_TEXT\]: .*decimal comma"),
        (
            {"IPP_LAYER": lambda: memory_layer(POINT, "Point (544000 5217500)", "Point (544100 5217500)")},
            r"\[IPP_LAYER\]: .*exactly one point",
        ),
    ],
)
def test_an_unclear_ipp_is_refused(given, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("buildscenario", ALONE | {key: value() if callable(value) else value for key, value in given.items()})


def test_own_layers_a_polygon_and_a_multiplier_make_a_scenario_that_planners_take_whole(tmp_path):
    area = "Polygon ((543000 5217000, 547000 5217000, 547000 5218000, 543000 5218000, 543000 5217000))"
    factors = np.ones((301, 301))
    factors[:, :140] = 0
    results = run(
        "buildscenario",
        ALONE
        | {
            "IPP_TEXT": "47.11, 9.58",
            "LAYERS": [
                memory_layer(f"{POINT}&field=Art:string", ("Point (544300 5217550)", "Hütte"), name="places"),
                memory_layer("LineString?crs=EPSG:4326", "LineString (9.58 47.109, 9.6 47.109)", name="Wege"),
            ],
            "CLASSES": "Wege=linear, Hütte=structure",
            "CLASS_FIELD": "Art",
            "AREA": memory_layer("Polygon?crs=EPSG:32632", area),
            "RASTER": str(write_raster(tmp_path / "a.tif", factors)),
        },
    )
    scenario = load_scenario(results["MAP"])
    assert column(results["FEATURES"], "class") == ["structure", "linear"]
    assert [value_at(scenario, *at) > 0 for at in [(2900, 0), (0, 600), (-600, 0)]] == [True, False, False]
    paths = run("planpaths", {"MAP": results["MAP"], "PLANNER": "greedy", "AIRCRAFT": "ideal"})["OUTPUT"]
    assert paths.extent().xMaximum() > 546_000


@pytest.mark.slow
def test_checkinstallation_lists_what_is_there():
    feedback = QgsProcessingFeedback()
    assert run("checkinstallation", {}, feedback) == {"READY": True, "MISSING": ""}
    assert f"numpy {np.__version__}" in feedback.textLog()


@pytest.mark.parametrize(
    ("platform", "fix"), [("win32", "OSGeo4W"), ("darwin", "QGIS.app"), ("linux", "python3-geopandas")]
)
def test_the_fix_is_that_of_the_platform(tmp_path, platform, fix):
    assert fix in how_to_install("geopandas", platform, str(tmp_path))


@pytest.mark.slow
def test_without_geopandas_the_plugin_loads_and_explains_itself():
    environment = os.environ | {"QSARENV_TEST_BLOCK": "geopandas,rasterio,osmnx"}
    command = [sys.executable, "-m", "support.bare"]
    done = subprocess.run(
        command, cwd=Path(__file__).parents[1], env=environment, capture_output=True, text=True, check=True
    )
    assert "heavy imports at load: []" in done.stdout
    assert "{'MISSING': 'geopandas', 'READY': False}" in done.stdout
    assert done.stdout.count("geopandas cannot be imported") == 2
    assert done.stdout.count("conda install -c conda-forge geopandas") == 2
    assert "Traceback" not in done.stdout + done.stderr


@pytest.mark.parametrize("name", ["(old) plan.gpkg", "day1;2.gpkg", "new!plan.geojson"])
def test_any_name_is_written_and_read(working, tmp_path, name):
    paths = run("planpaths", working["planpaths"] | {"PLANNER": "pizza", "OUTPUT": str(tmp_path / name)})["OUTPUT"]
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert run("scorepaths", working["scorepaths"] | {"PATHS": paths})["LENGTH_KM"] == pytest.approx(4, abs=0.001)

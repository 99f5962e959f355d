from pathlib import Path
from zipfile import ZipFile

import geopandas as gpd
import numpy as np
import pytest
import shapely
from qgis.core import QgsProcessingException, QgsProcessingFeedback, QgsRasterLayer

from qsarenv.core import load_scenario
from qsarenv.core.values import sample
from qsarenv.core.values.feedback import SILENT
from support.algorithms import MODELS, column, memory_layer, model_parameters, outputs_in, run, untouched
from support.hills import hills
from support.maps import CRS, X, Y
from support.photos import write_photo
from support.rasters import write_raster

ZONE = shapely.box(X - 150, Y + 100, X + 150, Y + 250)
TRACK = "time,latitude,longitude,altitude_agl\n0,47.11,9.575,60\n40,47.11,9.58,60\n120,47.116,9.583,60\n"


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_each_model_runs_with_temporary_outputs(name, steg):
    results = {key.lower(): value for key, value in run(name, model_parameters(steg)[name]).items()}
    if "probability" in results:
        assert QgsRasterLayer(results["probability"]).isValid()
    if name == "ownlayerstoplan":
        assert column(results["paths"], "length_km") == pytest.approx([1, 1], abs=0.05)
        assert min(column(results["scores"], "probability")) > 0
    else:
        assert len(column(results["ranking"], "plan")) == (5 if name == "pointtobaselines" else 7)


@pytest.fixture
def case(tmp_path):
    offsets_m = np.arange(400) * 30.0 - 5985
    heights_m = hills(1, 150)(np.stack(np.meshgrid(X + offsets_m, Y - offsets_m), axis=-1))
    dem = write_raster(tmp_path / "dem.tif", heights_m, geotransform=(X - 6000, 30, 0, Y + 6000, 0, -30))
    known = {"IPP_TEXT": "47.11, 9.58", "DIRECTION_DEG": 20, "CLUE_TEXT": "47.115, 9.588"}
    return known | {"OSM_FILE": str(sample.OSM_FILE), "ELEVATION": [str(dem)]}


@pytest.fixture
def team():
    return {
        "LAUNCH_TEXT": "47.109, 9.579",
        "NO_FLY": memory_layer(f"Polygon?crs={CRS}", ZONE.wkt),
        "BATTERY_MIN": 5,
        "DRONES": 2,
    }


@pytest.mark.slow
def test_without_logs_the_call_out_ends_with_the_mission_files(case, team, tmp_path, monkeypatch):
    write_photo(tmp_path / "holiday.jpg", (9.58, 47.11))
    monkeypatch.chdir(tmp_path)
    results = run("callout", untouched("callout") | case | team | {"NO_LOGS_YET": True})
    assert len(list(Path(results["mission_files"]).glob("*.kmz"))) == 2
    assert column(results["first_plan"], "aircraft") == ["M3T", "M3T"]
    assert "second_plan" not in results
    feedback = QgsProcessingFeedback()
    with pytest.raises(QgsProcessingException, match="Import flights") as refusal:
        run("callout", untouched("callout") | case | team | {"BATTERY_MIN": 2}, feedback)
    assert "There are no files" in f"{refusal.value} {feedback.textLog()}"


@pytest.mark.slow
def test_the_call_out_gives_what_its_algorithms_give_one_by_one(case, team, tmp_path):
    (tmp_path / "log.csv").write_text(TRACK)
    logs = {"FILES": [str(tmp_path / "log.csv")]}
    team |= {"AIRCRAFT": "M3T", "WIND": "W 4 m/s"}
    case |= {"SUBJECT": "despondent"}
    made = run("callout", untouched("callout") | case | team | logs | outputs_in(tmp_path, "callout"))

    camera = {"CAMERA": "M3T-thermal"}
    team |= camera
    built = run("buildscenario", case)
    first = {"MAP": f"{built['FOLDER']}/probability.tif"}
    plan = run("planpaths", first | team | {"OUTPUT": str(tmp_path / "one.gpkg")})["OUTPUT"]
    scores = run("scorepaths", first | {"PATHS": plan})["PER_DRONE"]
    files = run("exportmission", first | {"PATHS": plan, "FORMAT": "wpml"})["OUTPUT"]
    flown = first | camera | {"PATHS": run("importflights", logs)["OUTPUT"]}
    gaps = run("coveragemap", flown)["GAPS"]
    updated = run("updateprobability", flown)
    second = {"MAP": f"{updated['FOLDER']}/probability.tif"}
    next_plan = run("planpaths", second | team | {"OUTPUT": str(tmp_path / "two.gpkg")})["OUTPUT"]

    for key, expected in (("first_plan", plan), ("second_plan", next_plan)):
        lines = gpd.read_file(made[key])
        assert lines.geometry.geom_equals_exact(gpd.read_file(expected).geometry, 1e-6).all()
        assert list(lines["camera"]) == ["M3T-thermal"] * 2
        assert not lines.intersects(ZONE.buffer(-0.1)).any()
    assert column(made["scores"], "probability") == pytest.approx(column(scores, "probability"))
    assert waylines(made["mission_files"]) == waylines(files)
    assert column(made["gaps"], "cause") == column(gaps, "cause")
    remaining = load_scenario(made["second_scenario"], feedback=SILENT)
    assert np.array_equal(remaining.probability, load_scenario(updated["FOLDER"], feedback=SILENT).probability)
    assert remaining.origin.success == pytest.approx(updated["CUMULATIVE_POS"])
    assert remaining.origin.success > 0
    assert remaining.landscape.terrain is not None
    assert len(remaining.features) > 0


@pytest.mark.slow
def test_a_sweep_gives_a_row_for_each_number_of_drones(working):
    given = {"MAP": working["planpaths"]["MAP"], "BATTERY_MIN": 4, "EFFORT": 0.1}
    found = []
    for drones in (1, 2):
        results = run("dronesweep", given | {"DRONES": drones})
        assert column(results["chance_of_finding"], "drones") == [drones]
        found += column(results["chance_of_finding"], "probability")
    scored = run("scorepaths", {"MAP": given["MAP"], "PATHS": results["paths"]})
    assert 0 < found[0] < found[1] == pytest.approx(scored["PROBABILITY"], abs=1e-4)


@pytest.mark.slow
def test_trailheads_get_their_bases_and_their_fleets():
    rows = [("Point (9.58 47.11)", "Chapel", 2), ("Point (9.572 47.113)", "Lake", 1)]
    heads = memory_layer("Point?crs=EPSG:4326&field=trail:string&field=calls:integer", *rows)
    given = {"POINTS": heads, "NAME_FIELD": "trail", "WEIGHT_FIELD": "calls", "SUBJECT": "dementia", "SIZE": "small"}
    data = {"OSM_FILE": str(sample.OSM_FILE), "ELEVATION": [str(sample.ELEVATION_FILE)]}
    question = {"DRONES": 1, "SORTIES": 2, "TARGET": 0.001}
    results = run("trailheadstobases", untouched("trailheadstobases") | given | data | question)
    assert column(results["best_bases"], "name") == ["Chapel", "Lake"]
    assert set(column(results["best_bases"], "launch")) <= set(column(results["launch_sites"], "launch"))
    assert column(results["all_teams"], "name") == ["Chapel", "Chapel", "Lake", "Lake"]
    assert column(results["team_for_each_trailhead"], "launch") == column(results["best_bases"], "launch")
    assert column(results["team_for_each_trailhead"], "batteries") == [1, 1]


def waylines(folder):
    return {file.name: ZipFile(file).read("wpmz/waylines.wpml") for file in Path(folder).glob("*.kmz")}

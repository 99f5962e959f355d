"""Python and the command line call the same jobs, and so take and refuse the same."""

import subprocess
import sys

import geopandas as gpd
import pytest
import shapely

from qsarenv.core import Hypothesis, InputError, build_scenario, load_scenario, update_scenario
from qsarenv.core.values.feedback import SILENT

BARE = {"use_osm": False, "size": "small", "feedback": SILENT}
CLUES = ["47.112, 9.58", "47.11, 9.583"]


@pytest.mark.slow
def test_python_builds_what_the_command_builds_from_the_same_texts(qsarenv, tmp_path):
    (tmp_path / "weights.csv").write_text("class,weight\nroad,5\nwater,9\n")
    own = gpd.GeoDataFrame({"kind": ["Weg"]}, geometry=[shapely.LineString([(9.58, 47.1), (9.58, 47.12)])], crs=4326)
    for name in ("other", "paths"):
        own.to_file(tmp_path / "own.gpkg", layer=name)
    given = {
        "subject": "dementia",
        "radii_km": "0.3; 0.5; 1; 2",
        "weights": "road=20",
        "weights_file": tmp_path / "weights.csv",
        "classes": "Weg=road",
        "class_field": "kind",
    }
    layer = f"{tmp_path / 'own.gpkg'}|paths"
    scenario = build_scenario("47.11, 9.58", layers=layer, clue=CLUES, clue_confidence=[0.1, 0.3], **given, **BARE)
    options = [word for key, value in given.items() for word in (f"--{key.replace('_', '-')}", value)]
    options += ["--clue", CLUES[0], "--clue-confidence", 0.1, "--clue", CLUES[1], "--clue-confidence", 0.3]
    qsarenv(
        "build", "--ipp", "47.11, 9.58", "--no-osm", "--size", "small", "--layer", layer, *options, "--out", tmp_path
    )
    assert load_scenario(tmp_path, feedback=SILENT).fingerprint == scenario.fingerprint
    assert (scenario.profile.weights["road"], scenario.profile.weights["water"]) == (20, 9)
    assert scenario.hypotheses()["weight"].tolist() == [0.1, 0.3]


def test_a_site_takes_the_place_of_the_ipp():
    assert build_scenario(None, site="Davos", **BARE).profile.terrain == "mountainous"
    for ipp, site in (("47.11, 9.58", "Davos"), (None, None)):
        with pytest.raises(InputError, match="either the position or a site"):
            build_scenario(ipp, site=site, **BARE)


def test_a_clue_is_the_same_as_a_value_as_text_in_a_frame_and_in_a_table(tmp_path):
    (tmp_path / "clues.csv").write_text("lat,lon\n47.112,9.58\n")
    first = build_scenario("47.11, 9.58", subject="dementia", **BARE)
    ways = [
        {"clues": Hypothesis(CLUES[0], 0.3, is_clue=True)},
        {"clue": CLUES[0], "clue_confidence": 0.3},
        {"clues": gpd.GeoDataFrame(geometry=[shapely.Point(9.58, 47.112)], crs=4326), "clue_confidence": 0.3},
        {"clues": tmp_path / "clues.csv", "clue_confidence": 0.3},
    ]
    assert len({update_scenario(first, **way, feedback=SILENT).fingerprint for way in ways}) == 1
    with pytest.raises(InputError, match="no clue"):
        update_scenario(first, hours_missing=1, clue_confidence=0.3)


def test_a_folder_that_is_named_by_its_map_is_converted_with_its_features(qsarenv, steg, tmp_path):
    qsarenv("convert", steg / "probability.tif", "--out", tmp_path)
    assert len(load_scenario(tmp_path).features) == len(load_scenario(steg).features) > 0


@pytest.mark.slow
def test_the_jobs_of_maps_load_no_matplotlib():
    modules = "qsarenv.core.cli.map_commands, qsarenv.core.jobs.profiles, qsarenv.core.jobs.layers"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; sys.exit('matplotlib' in sys.modules)"], check=True)

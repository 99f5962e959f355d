"""The map of a particular person, in the algorithms."""

import numpy as np
import pytest
import shapely
from qgis.core import QgsProcessingException

from qsarenv.core import Hypothesis, build_scenario, load_scenario
from qsarenv.core.values import sample
from qsarenv.core.values.feedback import SILENT
from support.algorithms import DRAWN, IPP, algorithm, column, memory_layer, run

PLACE = {"IPP": IPP, "OSM_FILE": str(sample.OSM_FILE), "SIZE": "medium", "MODEL": "empirical", "SUBJECT": "dementia"}
LAKE = "Polygon ((9.57 47.10, 9.574 47.10, 9.574 47.103, 9.57 47.10))"


def cells(source):
    return load_scenario(source, feedback=SILENT).probability


@pytest.mark.parametrize("name", ["buildscenario", "probabilitymap"])
def test_dialogs_and_scripts_have_the_model_empirical(name):
    model = algorithm(name).parameterDefinition("MODEL")
    assert (model.defaultValueForGui(), model.defaultValue()) == ("empirical", "empirical")


@pytest.mark.slow
def test_all_that_is_known_gives_the_map_that_python_gives():
    clues = memory_layer(
        "Point?crs=EPSG:4326&field=confidence:double", ("Point (9.585 47.115)", 0.2), ("Point (9.58 47.105)", None)
    )
    lake = memory_layer("Polygon?crs=EPSG:4326&field=weight:string&field=name:string", (LAKE, "30%", "lake"))
    known = {"DIRECTION_DEG": 0, "DIRECTION_CONFIDENCE": 0.5, "HOURS_MISSING": 0.25, "CLUE_CONFIDENCE": 0.1}
    results = run(
        "buildscenario", PLACE | known | {"CLUES": clues, "HYPOTHESES": lake, "CLUE": "9.575,47.112 [EPSG:4326]"}
    )
    places = [((47.115, 9.585), 0.2), ((47.105, 9.58), 0.1), ((47.112, 9.575), 0.1)]
    expected = build_scenario(
        (47.11, 9.58),
        osm=sample.OSM_FILE,
        size="medium",
        model="empirical",
        subject="dementia",
        direction_deg=0,
        direction_confidence=0.5,
        hours_missing=0.25,
        hypotheses=[Hypothesis(shapely.from_wkt(LAKE), 0.3), *(Hypothesis(*each, is_clue=True) for each in places)],
        feedback=SILENT,
    )
    assert np.array_equal(cells(results["MAP"]), expected.probability)
    assert column(results["HYPOTHESIS_POINTS"], "weight") == pytest.approx([0.2, 0.1, 0.1])
    assert column(results["HYPOTHESIS_AREAS"], "label") == ["lake: 30%"]
    assert column(results["REACH"], "share_beyond") == [results["BEYOND_REACH"]] == list(expected.reach["share_beyond"])


@pytest.mark.slow
def test_a_table_of_clues_needs_no_geometry(tmp_path):
    (tmp_path / "clues.csv").write_text("name;lat;lon;confidence\njacket;47,115;9,585;0,4\n", encoding="utf-8")
    results = run("buildscenario", PLACE | {"CLUES": str(tmp_path / "clues.csv")})
    assert column(results["HYPOTHESIS_POINTS"], "label") == ["jacket: 40%"]


@pytest.mark.slow
def test_a_direction_is_added_in_an_update():
    flown = {"PATHS": memory_layer("LineString?crs=EPSG:4326", DRAWN), "POD": 0.7}
    direction = {"DIRECTION_DEG": 0, "DIRECTION_CONFIDENCE": 0.6}
    aware = run("updateprobability", {"MAP": run("buildscenario", PLACE | direction)["MAP"]} | flown)
    added = run("updateprobability", {"MAP": run("buildscenario", PLACE)["MAP"]} | flown | direction)
    assert cells(added["OUTPUT"]) == pytest.approx(cells(aware["OUTPUT"]), rel=1e-6)


@pytest.mark.slow
def test_a_clue_is_added_after_a_search_and_explained():
    flown = {"PATHS": memory_layer("LineString?crs=EPSG:4326", DRAWN), "POD": 0.7}
    clue = {"CLUE_TEXT": "47.115, 9.588"}

    def searched(known):
        first = run("buildscenario", PLACE | known)
        return f"{run('updateprobability', {'MAP': first['MAP']} | flown)['FOLDER']}/probability.tif"

    unaware, aware = searched({}), searched(clue)
    added = run("updateprobability", {"MAP": unaware} | clue)
    rebuilt = run("buildscenario", PLACE | clue | {"SEARCHED": unaware})
    assert cells(added["OUTPUT"]) == pytest.approx(cells(aware), rel=1e-6)
    assert cells(rebuilt["FOLDER"]) == pytest.approx(cells(aware), rel=1e-6)

    why = run("explaincell", {"MAP": f"{rebuilt['FOLDER']}/probability.tif", "PLACE": IPP})
    assert column(why["OUTPUT"], "cause") == ["Distance", "Clues and hypotheses", "Features", "Earlier searches"]
    middle = len(cells(aware)) // 2
    assert why["PROBABILITY"] == pytest.approx(cells(aware)[middle, middle])


@pytest.mark.parametrize(
    ("known", "words"),
    [
        ({"CLUE_TEXT": "51.6, 9.58"}, r"\[CLUE_TEXT\].*km from the IPP"),
        ({"SUBJECT": "hunter"}, "hunter"),
        ({"HYPOTHESES": ("Polygon?crs=EPSG:4326&field=weight:double", (LAKE, -1.0))}, r"\[HYPOTHESES\].*Feature 1"),
    ],
)
def test_errors_name_the_parameter(known, words):
    known = {key: memory_layer(*value) if isinstance(value, tuple) else value for key, value in known.items()}
    with pytest.raises(QgsProcessingException, match=words):
        run("buildscenario", PLACE | known)


@pytest.mark.slow
def test_validating_gives_the_command_s_figures(working, qsarenv, tmp_path):
    results = run("validatemap", working["validatemap"])
    qsarenv("validate", working["validatemap"]["CASES"], "--osm", sample.OSM_FILE, "--out", tmp_path)
    assert results["SCORED"] == 2
    assert results["REPORT"].endswith("report.html")
    gains = np.loadtxt(tmp_path / "summary.csv", delimiter=",", skiprows=1, usecols=6)
    assert column(results["SUMMARY"], "gain") == pytest.approx(gains)

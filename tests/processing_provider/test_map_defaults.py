"""A map is the same from Python, the command line, a script and a dialog. The dock's tests have the same table."""

import os

import processing
import pytest
from qgis.core import (
    QgsProcessingException,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
)

from qsarenv.core import SearchError, load_scenario, plan_paths, sample_persons, score_paths
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.sites import find_site
from support.algorithms import column, run, untouched
from support.map_cases import CASES, DOWNLOADED, IPP, MapCase, as_parameters, ground_for

# Outside QGIS, a download needs it.
HAS_OSMNX = "osmnx" not in os.environ.get("QSARENV_TEST_BLOCK", "")


def opened(source):
    return load_scenario(source, feedback=SILENT)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_all_front_ends_build_or_refuse_alike(case, qsarenv, tmp_path):
    with ground_for(case, tmp_path) as ground:
        options = ground.options(case)
        words = ["build", "--ipp", IPP, *(word for key, value in options.items() for word in (f"--{key}", value))]
        words += ["--out", tmp_path / "map"]
        in_script = as_parameters(options)
        in_dialog = untouched("buildscenario") | in_script
        runs_without_qgis = HAS_OSMNX or options.get("osm") is not None
        if case.refusal:
            if runs_without_qgis:
                with pytest.raises(SearchError, match=case.refusal):
                    ground.in_python(case)
                assert case.refusal in qsarenv(*words, status=1)
                assert not (tmp_path / "map").exists()
            for parameters in (in_script, in_dialog):
                with pytest.raises(QgsProcessingException, match=case.refusal):
                    run("buildscenario", parameters)
        else:
            if runs_without_qgis:
                qsarenv(*words)
                ground.check(case, opened(tmp_path / "map"))
            for parameters in (in_script, in_dialog):
                ground.check(case, opened(run("buildscenario", parameters)["MAP"]))


@pytest.mark.slow
@pytest.mark.parametrize("answer", [True, False])
def test_a_download_is_also_switched_by_true_and_false(answer, tmp_path):
    case = MapCase(DOWNLOADED | {"terrain": "mountainous"})
    with ground_for(case, tmp_path) as ground:
        switches = {"DOWNLOAD_ELEVATION": answer, "DOWNLOAD_CANOPY": str(answer).lower()}
        scenario = opened(run("buildscenario", as_parameters(ground.options(case)) | switches)["MAP"])
        assert (scenario.landscape.terrain is not None, bool(ground.tiles.requests)) == (answer, answer)


@pytest.mark.slow
def test_features_and_then_their_map_get_the_terrain_and_the_size_of_one_step(tmp_path):
    case = CASES["hills"]
    with ground_for(case, tmp_path) as ground:
        parameters = as_parameters(ground.options(case))
        del parameters["OSM_FILE"]
        meadow = ground.osm_file.read_text().replace("</osm>", "")
        corners = [(47.07, 9.52), (47.07, 9.64), (47.15, 9.64), (47.15, 9.52)]
        nodes = "".join(f'<node id="{90 + at}" lat="{lat}" lon="{lon}"/>' for at, (lat, lon) in enumerate(corners))
        outline = "".join(f'<nd ref="{90 + at % 4}"/>' for at in range(5))
        meadow = meadow.replace("<way", f"{nodes}<way", 1)
        ground.osm_file.write_text(f'{meadow}<way id="9">{outline}<tag k="landuse" v="meadow"/></way></osm>')
        features = run("extractfeatures", parameters | {"OSM_FILE": str(ground.osm_file)})["OUTPUT"]
        scenario = opened(run("probabilitymap", parameters | {"FEATURES": features})["OUTPUT"])
    assert (scenario.profile.name, scenario.radius_m, scenario.origin.warnings) == (*case.gives[:2], ())


def test_a_site_yields_to_a_terrain_that_is_given(qsarenv, tmp_path):
    """The site's own is mountainous."""
    qsarenv("build", "--site", "Davos", "--terrain", "flat", "--no-osm", "--size", "small", "--out", tmp_path)
    assert "The terrain is flat, as given, although the site's is mountainous" in qsarenv.log
    site = find_site("Davos").label
    built = run("buildscenario", {"SITE": site, "TERRAIN": "flat", "USE_OSM": False, "SIZE": "small"})
    assert opened(built["MAP"]).radius_m == opened(tmp_path).radius_m == 600


@pytest.mark.slow
@pytest.mark.parametrize("size", ["auto", "whole"])
def test_the_algorithms_plan_and_sample_where_python_does(size, tmp_path):
    place = {"IPP_TEXT": IPP, "SUBJECT": "dementia", "USE_OSM": False, "SIZE": "large", "CELL_M": 60}
    raster = run("buildscenario", place)["MAP"]
    scenario = load_scenario(raster, None if size == "auto" else size, feedback=SILENT)
    probability = score_paths(scenario, plan_paths(scenario, "pizza", feedback=SILENT), feedback=SILENT).probability
    given = {"MAP": raster, "SIZE": size}
    paths = run("planpaths", given | {"PLANNER": "pizza"})["OUTPUT"]
    assert run("scorepaths", {"MAP": raster, "PATHS": paths})["PROBABILITY"] == pytest.approx(probability)
    ranking = run("compareplanners", given | {"PLANNERS": ["pizza"], "REPORT": None})["RANKING"]
    assert column(ranking, "probability") == pytest.approx([probability])
    persons = run("samplepersons", given)["OUTPUT"].getFeatures()
    assert [each.geometry().asPoint().x() for each in persons] == pytest.approx(sample_persons(scenario).geometry.x)


@pytest.mark.slow
def test_a_model_whose_step_holds_ticks_and_every_default_builds_what_it_holds(tmp_path):
    """These are the values that the modeler saved with the release 0.2.0."""
    held = {"IPP_TEXT": IPP, "SUBJECT": "hiker", "TERRAIN": "flat", "CLIMATE": "temperate", "SIZE": "small"}
    held |= {
        "BACKGROUND_WEIGHT": 3.0,
        "DIRECTION_CONFIDENCE": 1.0,
        "DOWNLOAD_ELEVATION": False,
        "DOWNLOAD_CANOPY": False,
    }
    step = QgsProcessingModelChildAlgorithm("sarenv:buildscenario")
    for key, value in (held | {"MAP": str(tmp_path / "map.tif")}).items():
        step.addParameterSources(key, [QgsProcessingModelChildParameterSource.fromStaticValue(value)])
    model = QgsProcessingModelAlgorithm()
    model.addChildAlgorithm(step)
    case = CASES["a download without the ground"]
    with ground_for(case, tmp_path) as ground:
        (built,) = processing.run(model, {})["CHILD_RESULTS"].values()
        ground.check(case, opened(built["MAP"]))

import re
import shutil
from pathlib import Path

import numpy as np
import processing
import pytest
from qgis.core import (
    Qgis,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingOutputLayerDefinition,
    QgsRasterLayer,
    QgsVectorLayer,
)

from qsarenv.core import Mission, load_scenario, plan_paths, sample_persons, score_paths
from support.algorithms import DRAWN, column, feature_of, memory_layer, outputs_in, run, temporary_outputs
from support.rasters import write_raster

LINES = "LineString?crs=EPSG:4326"


@pytest.mark.slow
def test_the_steps_chain_and_give_core_s_figures(working):
    features = run("extractfeatures", working["extractfeatures"])["OUTPUT"]
    assert features.fields().names()[:6] == ["class", "osm_type", "osm_id", "name", "area_m2", "poa"]
    model = {"MODEL": "calibrated"}  # in empirical, features beyond the layer's rim pull too
    raster = run("probabilitymap", working["probabilitymap"] | model | {"FEATURES": features})["OUTPUT"]
    scenario = load_scenario(run("buildscenario", working["buildscenario"] | model)["FOLDER"])
    assert np.abs(load_scenario(raster).probability - scenario.probability).sum() < 1e-6

    persons = run("samplepersons", {"MAP": raster, "COUNT": 200, "SEED": 3})["OUTPUT"]
    drone = {"AIRCRAFT": "ideal", "ALTITUDE_M": 60, "FOV_DEG": 70, "SPEED_MPS": 8}
    team = drone | {"DRONES": 3, "BUDGET_KM": 4}
    paths = run("planpaths", {"MAP": raster, "SIZE": "small", "PLANNER": "spiral", "OVERLAP": 0.2} | team)["OUTPUT"]
    results = run("scorepaths", {"MAP": raster, "PATHS": paths, "PERSONS": persons, "HORIZON_MIN": 20} | drone)

    mission = Mission(
        aircraft="ideal", drones=3, budget_m=4000, altitude_m=60, fov_deg=70, speed_mps=8, overlap=0.2, horizon_s=1200
    )
    expected = score_paths(
        scenario, plan_paths(scenario, "spiral", mission), mission, sample_persons(scenario, 200, seed=3)
    )
    for key in ("PROBABILITY", "DISCOUNTED_PROBABILITY", "PERSONS_FOUND", "UPPER_BOUND", "AREA_KM2", "LENGTH_KM"):
        assert results[key] == pytest.approx(getattr(expected, key.lower()), rel=1e-5)
    assert column(results["MARKED_PERSONS"], "status").count("found") == expected.persons_found
    assert column(results["PER_DRONE"], "drone") == column(results["SWATH"], "drone") == ["1", "2", "3"]
    assert column(results["TIMELINE"], "probability")[-1] == pytest.approx(expected.probability, rel=1e-5)


def test_persons_come_from_features_without_a_map(working):
    persons = run("samplepersons", {"FEATURES": working["probabilitymap"]["FEATURES"], "UNIFORM_SHARE": 0.25})["OUTPUT"]
    assert column(persons, "source") == ["features"] * 75 + ["uniform"] * 25


@pytest.mark.parametrize(
    "crs", ["EPSG:3857", "EPSG:32632", "PROJ:+proj=tmerc +lat_0=47 +lon_0=9 +units=us-ft +datum=WGS84"]
)
def test_one_path_gets_one_score_in_any_crs(working, crs):
    drawn = memory_layer(LINES, DRAWN)
    moved = processing.run("native:reprojectlayer", {"INPUT": drawn, "TARGET_CRS": crs, "OUTPUT": "memory:"})["OUTPUT"]
    first, second = (
        run("scorepaths", working["scorepaths"] | {"PATHS": layer})["PROBABILITY"] for layer in (drawn, moved)
    )
    assert first > 0.005
    assert second == pytest.approx(first, rel=0.001)


def test_unsaved_edits_and_selections_are_scored(working, project):
    layer = project.addMapLayer(
        memory_layer("LineString?crs=EPSG:32632", "LineString (544000 5217500, 544100 5217500)")
    )
    layer.startEditing()
    for length_m in (200, 400):
        layer.addFeature(feature_of(layer, f"LineString (544000 5217600, {544000 + length_m} 5217600)"))
    assert column(run("scorepaths", working["scorepaths"] | {"PATHS": layer})["PER_DRONE"], "length_km") == [
        0.1,
        0.2,
        0.4,
    ]
    layer.selectByExpression("length($geometry) > 150")
    selected = QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=True)
    assert run("scorepaths", working["scorepaths"] | {"PATHS": selected})["LENGTH_KM"] == pytest.approx(0.6)
    layer.rollBack()


def test_curves_heights_and_a_drone_field(working):
    arc = "CompoundCurveZ (CircularStringZ (544000 5217500 9, 544100 5217600 9, 544200 5217500 9))"
    layer = memory_layer("CompoundCurveZ?crs=EPSG:32632&field=team:string", (arc, "A"), (arc, "B"), (arc, "A"))
    table = run("scorepaths", working["scorepaths"] | {"PATHS": layer, "DRONE_FIELD": "team"})["PER_DRONE"]
    assert column(table, "drone") == ["A", "B"]
    assert column(table, "length_km") == pytest.approx([0.2 * np.pi, 0.1 * np.pi], rel=0.001)


@pytest.mark.slow
def test_the_report_labels_planners_but_not_own_plans(working):
    own = memory_layer(LINES, "LineString (9.57 47.113, 9.575 47.09)", name="square")
    results = run("compareplanners", working["compareplanners"] | {"PATHS": [own]})
    assert set(column(results["RANKING"], "plan")) == {"pizza", "greedy", "square"}
    report = Path(results["REPORT"]).read_text(encoding="utf-8")
    for label in ("Wedges (pizza)", "Greedy", "square"):
        assert report.count(f"{label}<") == 3, "in the ranking, in the legend and over its map"


@pytest.mark.slow
def test_own_plans_are_ranked_flagged_and_stay_text_in_the_report(working):
    own = memory_layer(LINES, "LineString (9.57 47.113, 9.575 47.09)", name="<script>$\\frac$</script>")
    results = run("compareplanners", working["compareplanners"] | {"PATHS": [own]})
    probabilities = column(results["RANKING"], "probability")
    assert probabilities == sorted(probabilities, reverse=True)
    assert (results["BEST_PLAN"], results["BEST_PROBABILITY"]) == (
        column(results["RANKING"], "plan")[0],
        probabilities[0],
    )
    notes = dict(zip(column(results["RANKING"], "plan"), column(results["RANKING"], "notes"), strict=True))
    assert re.fullmatch(r"starts up to 8\d\d m from the IPP; up to 1\.5\d km over the budget", notes[own.name()])
    assert notes["pizza"] == ""
    report = Path(results["REPORT"]).read_text(encoding="utf-8")
    assert "<script" not in report
    assert "&lt;script&gt;" in report
    assert re.findall(r'(?:src|href)="(.{5})', report) == ["data:"] * 6


def test_own_plans_can_be_compared_without_planners(working):
    results = run(
        "compareplanners", working["compareplanners"] | {"PLANNERS": [], "PATHS": [memory_layer(LINES, DRAWN)]}
    )
    assert column(results["RANKING"], "plan") == ["drawn"]


@pytest.mark.slow
@pytest.mark.parametrize("in_files", [False, True])
def test_outputs_load_with_names_and_styles(working, project, tmp_path, in_files, monkeypatch):
    # Load as Processing does where there is no window, and not into pytest-qgis's stand-in for one.
    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)
    for name in ("buildscenario", "planpaths"):
        processing.runAndLoadResults(
            f"sarenv:{name}", working[name] | (outputs_in(tmp_path, name) if in_files else temporary_outputs(name))
        )
    layers = {layer.name(): layer for layer in project.mapLayers().values()}
    if in_files:
        layers = {name.partition(": ")[0]: layer for name, layer in layers.items()}
        assert layers["Paths (optimised)"].name() == "Paths (optimised): OUTPUT"
    hazards = {"Wires", "Masts, peaks and helipads", "Landing places"}
    assert set(layers) == {"Probability", "Features", "Rings", "IPP", "Paths (optimised)", "Ground in reach", *hazards}
    assert {layers[name].renderer().type() for name in hazards} == {"categorizedSymbol"}
    assert layers["Probability"].renderer().type() == "singlebandpseudocolor"
    assert len(layers["Features"].renderer().categories()) == 11
    assert layers["Rings"].labelsEnabled()
    assert (
        len({category.symbol().color().name() for category in layers["Paths (optimised)"].renderer().categories()}) == 3
    )


def test_a_folder_from_the_command_line_opens_styled(steg):
    features, raster = (
        QgsVectorLayer(f"{steg / 'scenario.gpkg'}|layername=features"),
        QgsRasterLayer(str(steg / "probability.tif")),
    )
    assert features.renderer().classAttribute() == "class"
    assert raster.renderer().type() == "singlebandpseudocolor"


@pytest.mark.slow
def test_the_steps_chain_in_a_model(working):
    source = QgsProcessingModelChildParameterSource
    model = QgsProcessingModelAlgorithm("chain")
    raster = source.fromChildOutput("buildscenario", "MAP")
    steps = {
        "buildscenario": {key: source.fromStaticValue(value) for key, value in working["buildscenario"].items()},
        "planpaths": {
            "MAP": raster,
            "BUDGET_KM": source.fromStaticValue(1),
            "AIRCRAFT": source.fromStaticValue("ideal"),
        },
        "scorepaths": {"MAP": raster, "PATHS": source.fromChildOutput("planpaths", "OUTPUT")},
    }
    for name, sources in steps.items():
        child = QgsProcessingModelChildAlgorithm(f"sarenv:{name}")
        child.setChildId(name)
        for key, value in sources.items():
            child.addParameterSources(key, [value])
        if name == "scorepaths":
            output = QgsProcessingModelOutput("table")
            output.setChildOutputName("PER_DRONE")
            child.setModelOutputs({"table": output})
        model.addChildAlgorithm(child)
    model.updateDestinationParameters()
    (key,) = (output.name() for output in model.destinationParameterDefinitions())
    assert column(processing.run(model, {key: "TEMPORARY_OUTPUT"})[key], "length_km") == pytest.approx([1] * 5)


BAD_INPUT = [
    ("planpaths", {"DRONES": 0}, r"Number of drones \[DRONES\]: The number of drones is 0\. Give"),
    ("planpaths", {"BUDGET_KM": 0}, r"\[BUDGET_KM\]: The budget is 0 km"),
    ("planpaths", {"ALTITUDE_M": -1}, r"\[ALTITUDE_M\]"),
    ("planpaths", {"FOV_DEG": 180}, r"\[FOV_DEG\]"),
    ("compareplanners", {"OVERLAP": 1}, r"\[OVERLAP\]"),
    ("compareplanners", {"PLANNERS": []}, r"\[PLANNERS\]: There is nothing to compare"),
    ("samplepersons", {"MAP": None}, r"\[MAP\]: There is nothing to sample from"),
    ("buildscenario", {"IPP": "47.11,9.58 [EPSG:4326]"}, r"\[IPP\]: .* outside .* swapped"),
    ("extractfeatures", {"OSM_FILE": __file__}, r"\[OSM_FILE\]: .* not OpenStreetMap data"),
    ("probabilitymap", {"WEIGHTS": "road=-1"}, r"\[WEIGHTS\]"),
    ("scorepaths", {"PATHS": lambda _: memory_layer(LINES)}, r"\[PATHS\]: There are no lines"),
    ("scorepaths", {"PATHS": lambda _: memory_layer("LineString?crs=", DRAWN)}, r"\[PATHS\]: .* no coordinate system"),
    ("scorepaths", {"DRONE_FIELD": "pilot"}, r"\[DRONE_FIELD\]: .* no field “pilot”"),
    (
        "planpaths",
        {"MAP": lambda folder: str(write_raster(folder / "a.tif", np.zeros((3, 3))))},
        r"\[MAP\]: Every cell",
    ),
]


@pytest.mark.parametrize(("name", "changes", "message"), BAD_INPUT)
def test_bad_input_names_the_parameter_and_leaves_no_output(working, tmp_path, name, changes, message):
    changes = {key: value(tmp_path) if callable(value) else value for key, value in changes.items()}
    feedback = QgsProcessingFeedback()
    (tmp_path / "out").mkdir()
    with pytest.raises(QgsProcessingException, match=message):
        run(name, working[name] | changes | outputs_in(tmp_path / "out", name), feedback)
    assert "Traceback" not in feedback.textLog()
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.slow
def test_a_failing_last_output_takes_the_others_with_it(working, tmp_path):
    outputs = outputs_in(tmp_path, "buildscenario")
    with pytest.raises(QgsProcessingException, match="Two outputs"):
        run("buildscenario", working["buildscenario"] | outputs | {"IPP_POINT": outputs["RINGS"]})
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_an_output_never_replaces_an_input(working, tmp_path):
    paths = run("planpaths", working["planpaths"] | {"OUTPUT": str(tmp_path / "paths.gpkg")})["OUTPUT"]
    with pytest.raises(QgsProcessingException, match="also an input"):
        run("scorepaths", working["scorepaths"] | {"PATHS": paths, "SWATH": paths})
    assert QgsVectorLayer(paths).geometryType() == Qgis.GeometryType.Line


@pytest.mark.slow
def test_blank_cells_of_the_batch_dialog_skip_optional_outputs(working, tmp_path):
    skipped = ("FEATURES", "IPP_POINT", "HAZARD_LINES", "HAZARD_POINTS", "HAZARD_AREAS")
    blank = {key: QgsProcessingOutputLayerDefinition("") for key in skipped} | {"FOLDER": ""}
    run("buildscenario", working["buildscenario"] | outputs_in(tmp_path, "buildscenario") | blank)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "MAP.canopy.tif",
        "MAP.features.gpkg",
        "MAP.qml",
        "MAP.tif",
        "RINGS.gpkg",
    ]


@pytest.mark.slow
def test_layers_that_are_open_show_the_file_that_replaces_theirs(working, project, tmp_path):
    files = {"MAP": str(tmp_path / "map.tif"), "RINGS": str(tmp_path / "rings.gpkg")}
    run("buildscenario", working["buildscenario"] | files)
    raster, rings = project.addMapLayers([QgsRasterLayer(files["MAP"]), QgsVectorLayer(files["RINGS"])])
    assert (raster.width(), column(rings, "size")) == (75, ["small"])
    run("buildscenario", working["buildscenario"] | files | {"SIZE": "medium"})
    assert (raster.width(), column(rings, "size")) == (209, ["small", "medium"])
    assert QgsRasterLayer(files["MAP"]).width() == 209


@pytest.mark.slow
def test_other_layers_of_a_geopackage_are_not_lost(working, steg, tmp_path):
    with pytest.raises(QgsProcessingException, match=r"\[OUTPUT\].* other layers \(features, hazard_.*, ipp, rings\)"):
        run("planpaths", working["planpaths"] | {"OUTPUT": shutil.copy(steg / "scenario.gpkg", str(tmp_path))})


@pytest.mark.slow
def test_paths_can_be_saved_as_gpx(working, tmp_path):
    file = run("planpaths", working["planpaths"] | {"OUTPUT": str(tmp_path / "a.gpx")})["OUTPUT"]
    assert run("scorepaths", working["scorepaths"] | {"PATHS": f"{file}|layername=routes"})[
        "LENGTH_KM"
    ] == pytest.approx(4)

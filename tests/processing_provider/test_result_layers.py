"""How results appear, and that neither that nor their CRS changes a later step."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsLayerTreeLayer,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize

from qsarenv.core.reports import hazard_styles
from qsarenv.processing_provider.provider import ALGORITHMS
from qsarenv.processing_provider.runtime.styling import apply_style
from support.algorithms import algorithm, column, memory_layer, outputs_in, project_context, run

WITH_SHAPES = [
    kind().name()
    for kind in ALGORITHMS
    if any(each.type() == "sink" and each.dataType() != Qgis.ProcessingSourceType.Vector for each in kind().define())
]


def loaded(name, working, key, project):
    """An output as a dialog loads it."""
    context, feedback = project_context(), QgsProcessingFeedback()
    output = {key: QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project)}
    results, _ = algorithm(name).run(working[name] | output, context, feedback)
    layer = project.addMapLayer(context.takeResultLayer(results[key]))
    context.layerToLoadOnCompletionDetails(results[key]).postProcessor().postProcessLayer(layer, context, feedback)
    return layer


def shown_value(layer, name, value):
    index = layer.fields().indexOf(name)
    setup = layer.editorWidgetSetup(index)
    formatter = QgsApplication.fieldFormatterRegistry().fieldFormatter(setup.type())
    return formatter.representValue(layer, index, setup.config(), None, value)


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_SHAPES)
def test_its_layers_have_the_chosen_crs_aliases_and_the_credit(name, working, tmp_path):
    results = run(name, working[name] | outputs_in(tmp_path, name) | {"OUTPUT_CRS": "EPSG:25833"})
    sinks = [each.name() for each in algorithm(name).parameterDefinitions() if each.type() == "sink"]
    for layer in (QgsVectorLayer(results[key]) for key in sinks if results.get(key)):
        if layer.isSpatial():
            assert layer.crs().authid() == "EPSG:25833"
            assert [each.name() for each in layer.fields() if not each.alias()] in ([], ["fid"]), layer.source()
        # A district's index only outlines the areas around the user's own points.
        if layer.isSpatial() and {"MAP", "OSM_FILE"} & set(working[name]) and name != "builddistrict":
            assert "OpenStreetMap contributors" in " ".join(layer.metadata().rights()), layer.source()


def test_a_features_class_is_a_list_and_its_figures_are_rounded_and_locked(working, project):
    layer = loaded("extractfeatures", working, "OUTPUT", project)
    index = layer.fields().indexOf
    classes = layer.editorWidgetSetup(index("class"))
    assert classes.type() == "ValueMap"
    assert {"woodland": "woodland"} in classes.config()["map"]
    locked = {name for name in layer.fields().names() if layer.editFormConfig().readOnly(index(name))}
    assert {"poa", "area_m2"} <= locked
    assert not {"class", "name"} & locked
    assert layer.attributeDisplayName(index("area_m2")) == "Area (m²)"
    assert shown_value(layer, "area_m2", 912.3456) == "912"
    assert any(area % 1 for area in column(layer, "area_m2"))
    assert layer.metadata().rights() == ["© OpenStreetMap contributors, ODbL"]
    assert layer.renderer().type() == "categorizedSymbol"


def test_a_table_is_loaded_with_aliases(working, project):
    table = loaded("scorepaths", working, "PER_DRONE", project)
    assert table.fields().field("probability").alias() == "Chance of finding (POS)"
    assert shown_value(table, "probability", 0.123456789) == "0.1235"


@pytest.mark.slow
@pytest.mark.parametrize("crs", ["ProjectCrs", "EPSG:4326", "EPSG:3857"])
def test_the_next_step_gives_the_same_from_another_crs(working, project, tmp_path, crs):
    project.setCrs(QgsCoordinateReferenceSystem("EPSG:31467"))

    def outcome(chosen):
        planning = {"MAP": working["planpaths"]["MAP"], "PLANNER": "lawnmower", "DRONES": 2, "BUDGET_KM": 3}
        paths = run("planpaths", planning | chosen)["OUTPUT"]
        score = run("scorepaths", {"MAP": planning["MAP"], "PATHS": paths})
        features = run("extractfeatures", working["extractfeatures"] | chosen)["OUTPUT"]
        made = run("probabilitymap", working["probabilitymap"] | {"FEATURES": features})["OUTPUT"]
        figures = [score[key] for key in ("PROBABILITY", "LENGTH_KM", "DURATION_MIN", "VIOLATION_COUNT")]
        return paths.crs().authid(), figures, gdal.Open(made).ReadAsArray()

    _, usual_figures, usual_map = outcome({})
    code, figures, made = outcome({"OUTPUT_CRS": crs})
    assert code == crs.replace("ProjectCrs", "EPSG:31467")
    assert figures == pytest.approx(usual_figures, rel=1e-5)
    # To another datum and back is a millimetre, which can move an outline across a cell's centre.
    assert np.abs(made - usual_map).sum() < (1e-4 if crs == "ProjectCrs" else 1e-9)


@pytest.mark.parametrize(
    ("crs", "message"),
    [("EPSG:999999", "no coordinate system"), ("PROJ:+proj=ortho +lat_0=-47 +lon_0=-170", "not made for the place")],
)
def test_a_crs_that_cannot_hold_the_result_is_refused(working, crs, message):
    with pytest.raises(QgsProcessingException, match=rf"\[OUTPUT_CRS\].*{message}"):
        run("samplepersons", working["samplepersons"] | {"OUTPUT_CRS": crs})


def helipad_in(crs):
    """A layer with a helipad that closes 150 m around it, in the style of hazards."""
    to_layer = QgsCoordinateTransform(
        QgsCoordinateReferenceSystem("EPSG:32632"), QgsCoordinateReferenceSystem(crs), QgsProject.instance()
    )
    fields = "field=kind:string&field=radius_m:double&field=is_open:boolean"
    layer = memory_layer(
        f"Point?crs={crs}&{fields}", (to_layer.transform(544000, 5217500).asWkt(), "helipad", 150, False)
    )
    apply_style(layer, hazard_styles.points())
    return layer


@pytest.mark.parametrize("crs", ["EPSG:32632", "EPSG:4326", "EPSG:3857"])
def test_the_ground_that_a_hazard_closes_is_drawn_to_scale_in_any_crs(crs):
    layer, settings = helipad_in(crs), QgsMapSettings()
    settings.setLayers([layer])
    settings.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:32632"))
    settings.setOutputSize(QSize(200, 200))
    settings.setExtent(QgsRectangle(543500, 5217000, 544500, 5218000))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    tinted = sum(job.renderedImage().pixelColor(x, 100).name() != "#ffffff" for x in range(200))
    assert tinted * 5 == pytest.approx(300, abs=15)


def test_a_hazards_sign_is_small_in_the_legend():
    layer = helipad_in("EPSG:32632")
    node = QgsLayerTreeLayer(layer)
    assert max(each.minimumIconSize().height() for each in layer.legend().createLayerTreeModelLegendNodes(node)) < 30

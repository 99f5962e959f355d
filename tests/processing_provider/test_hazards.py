"""Hazards in the algorithms: as layers out and in, through the two halves of a map, and at the export."""

import geopandas as gpd
import pytest
import shapely
from qgis.core import QgsProcessingException, QgsVectorLayer

from qsarenv.core import load_scenario
from qsarenv.core.values.feedback import SILENT
from support.algorithms import memory_layer, run

TEMPORARY = "TEMPORARY_OUTPUT"
LINE = ("LineString?crs=EPSG:4326", "LineString (9.579 47.11, 9.581 47.11)")


def kinds(map_file):
    return load_scenario(map_file, feedback=SILENT).landscape.hazards.counted["kind"].value_counts().to_dict()


@pytest.mark.slow
def test_hazards_go_from_the_features_to_the_mission(working, steg, tmp_path):
    features = run("extractfeatures", working["extractfeatures"] | {"SIZE": "medium", "OUTPUT": TEMPORARY})["OUTPUT"]
    made = run("probabilitymap", working["probabilitymap"] | {"FEATURES": features, "OUTPUT": TEMPORARY})["OUTPUT"]
    assert kinds(made) == kinds(steg)
    team = {"PLANNER": "square", "DRONES": 1, "BATTERY_MIN": 6}
    paths = run("planpaths", {"MAP": made, "OUTPUT": TEMPORARY} | team)["OUTPUT"]
    given = {"PATHS": paths, "FORMAT": "wpml", "LEVEL_GROUND": True, "OUTPUT": str(tmp_path)}
    assert run("exportmission", given)["FILES"] == 1


def test_an_edited_layer_opens_a_helipad_and_a_whole_file_adds_all_its_shapes(steg, tmp_path):
    areas = tmp_path / "areas.gpkg"
    run("importscenario", {"INPUT": str(steg), "MAP": TEMPORARY, "HAZARD_AREAS": str(areas)})
    layer = QgsVectorLayer(str(areas))
    assert "Helipads" in [each.label() for each in layer.renderer().categories()]
    layer.startEditing()
    layer.changeAttributeValue(next(layer.getFeatures()).id(), layer.fields().indexOf("is_open"), True)
    shapes = shapely.from_wkt(["Point (9.58 47.11)", LINE[1]])
    gpd.GeoDataFrame({"height": [9, 9]}, geometry=shapes, crs=4326).to_file(tmp_path / "own.geojson")
    given = {"INPUT": str(steg), "HAZARDS": [layer, str(tmp_path / "own.geojson")], "MAP": TEMPORARY}
    expected = kinds(steg) | {"obstacle": 1, "wire": 1}
    del expected["helipad"]
    assert kinds(run("importscenario", given)["MAP"]) == expected
    layer.rollBack()


@pytest.mark.parametrize("word", [{"HAZARDS": "none"}, {"NO_OTHER_HAZARDS": True}])
def test_export_asks_for_hazards_or_the_users_word(word, tmp_path):
    given = {"PATHS": memory_layer(*LINE), "FORMAT": "plan", "LEVEL_GROUND": True, "OUTPUT": str(tmp_path)}
    with pytest.raises(QgsProcessingException, match="No other hazards"):
        run("exportmission", given)
    assert run("exportmission", given | word)["FILES"] == 1

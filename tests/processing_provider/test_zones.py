"""No zone is lost between a dialog and the planner."""

from functools import partial

import pytest
from qgis.core import (
    Qgis,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProject,
    QgsProviderRegistry,
    QgsVectorLayer,
)

from support.algorithms import memory_layer, run
from support.zones import (
    AWKWARD,
    EAST,
    WEST,
    WITH_Z1_AND_Z2,
    Z1,
    Z2,
    feature,
    kml_folders,
    metres_inside,
    polygon,
    write_geojson,
)


@pytest.fixture
def plan(steg, tmp_path):
    parameters = {"MAP": str(steg / "probability.tif"), "PLANNER": "pizza", "DRONES": 3, "BUDGET_KM": 8}

    def planned(feedback=None, **zones):
        return run("planpaths", parameters | zones | {"OUTPUT": str(tmp_path / "plan.gpkg")}, feedback)["OUTPUT"]

    return planned


@pytest.mark.slow
def test_further_layers_of_zones_count(plan):
    east, west = (memory_layer("Polygon?crs=EPSG:4326", zone.wkt) for zone in (EAST, WEST))
    for zones in ({"NO_FLY": east, "NO_FLY_LAYERS": [west]}, {"NO_FLY_LAYERS": [east, west]}):
        paths = plan(**zones)
        assert metres_inside(paths, EAST) == metres_inside(paths, WEST) == 0
    careless = plan(NO_FLY=east)
    with pytest.raises(QgsProcessingException, match="enters a no-fly zone"):
        run("exportmission", {"PATHS": careless, "FORMAT": "plan", "NO_FLY": east, "NO_FLY_LAYERS": [west]})


@pytest.mark.slow
def test_a_kml_brings_all_its_folders(plan, tmp_path):
    paths = plan(NO_FLY=str(kml_folders(tmp_path / "zones.kml", EAST, WEST)))
    assert metres_inside(paths, EAST) == metres_inside(paths, WEST) == 0


@pytest.mark.slow
def test_one_folder_of_a_kml_gets_a_warning_of_the_other(plan, tmp_path):
    layer, feedback = (
        QgsVectorLayer(f"{kml_folders(tmp_path / 'z.kml', EAST, WEST)}|layername=zone 1"),
        QgsProcessingFeedback(),
    )
    plan(feedback, NO_FLY=layer)
    assert "has more folders, which are not given here: zone 2" in feedback.textLog()


@pytest.mark.parametrize(
    "broken",
    [
        {"type": "Polygon", "coordinates": polygon(EAST)["coordinates"][0]},
        {"type": "Polygon", "coordinates": [polygon(EAST)["coordinates"][0][:-1]]},
        {"type": "MultiPolygon", "coordinates": [polygon(WEST)["coordinates"], polygon(EAST)["coordinates"][0]]},
    ],
)
def test_a_zone_that_cannot_be_read_stops_the_run(plan, tmp_path, broken):
    zones = write_geojson(tmp_path / "zones.geojson", feature(polygon(WEST)), feature(broken))
    with pytest.raises(QgsProcessingException, match=r"\[NO_FLY\]"):
        plan(NO_FLY=str(zones))


def test_degrees_in_a_layer_of_metres_are_refused(plan):
    """As when QGIS gives a CSV the .prj of a shapefile beside it."""
    with pytest.raises(QgsProcessingException, match="look like degrees"):
        plan(NO_FLY=memory_layer("Polygon?crs=EPSG:32632", EAST.wkt))


@pytest.fixture
def mow(plan):
    """The margin makes up for the corners of the circles that are drawn as polygons."""
    return partial(plan, PLANNER="lawnmower", SIZE="small", AIRCRAFT="ideal", DRONES=1, BUDGET_KM=70, NO_FLY_MARGIN_M=2)


@pytest.mark.parametrize("name", WITH_Z1_AND_Z2)
def test_a_published_file_counts_whole_by_its_name_and_as_any_layer_of_it(mow, name):
    file = str(AWKWARD / name)
    parts = QgsProviderRegistry.instance().querySublayers(file, Qgis.SublayerQueryFlag.ResolveGeometryType)
    layers = [QgsVectorLayer(part.uri()) for part in parts if part.providerKey() == "ogr"]
    for zones in [{"NO_FLY": file}, *({"NO_FLY_LAYERS": [each]} for each in layers[:1] or [file])]:
        paths = mow(**zones)
        assert metres_inside(paths, Z1) == metres_inside(paths, Z2) == 0


def test_a_layer_keeps_its_heights_and_restrictions(mow):
    for name in ("zones-ceilings.geojson", "zones-ed318-no-restriction.json"):
        assert metres_inside(mow(NO_FLY=QgsVectorLayer(str(AWKWARD / name))), Z1) > 0


def test_a_filter_chooses_among_a_files_zones_but_loses_no_circle(mow):
    # The project owns it, or else the exception's frames would keep it until QGIS has shut down.
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(str(AWKWARD / "zones-ed318-circle.json")))
    layer.setSubsetString("identifier = 'Z1'")
    paths = mow(NO_FLY=layer)
    assert metres_inside(paths, Z2) > metres_inside(paths, Z1) == 0
    layer.setSubsetString("identifier = 'Z2'")
    with pytest.raises(QgsProcessingException, match="lost their radius"):
        mow(NO_FLY=layer)

"""Teams on the ground go through the toolbox: assigned, redrawn, and back with a track or a POD."""

from pathlib import Path

import geopandas as gpd
import pytest
import shapely
from qgis.core import QgsFeatureRequest, QgsVectorLayer

from support import maps
from support.algorithms import column, run, working_parameters
from support.ground import write_walk


@pytest.mark.parametrize("routes", [False, True])
def test_a_reported_pod_reaches_every_step(steg, tmp_path, routes):
    given = working_parameters(steg)["assignteams"]
    file = str(tmp_path / "teams.gpkg")
    result = run("assignteams", given | {"ROUTES": routes, "OUTPUT": file})
    assert sorted(each.name for each in Path(result["GPX"]).iterdir()) == [
        "team-Alpha-assignment-1.gpx",
        "team-Rex-assignment-1.gpx",
    ]
    layer = QgsVectorLayer(file)
    assert sum(column(layer, "pos")) == pytest.approx(result["POS"])
    assert [each.label() for each in layer.renderer().categories()] == ["Alpha", "Rex", "Other"]
    locked = {name for index, name in enumerate(layer.fields().names()) if layer.editFormConfig().readOnly(index)}
    assert locked == {"area_km2", "walk_in_min", "poa", "planned_pod", "pos"}

    back = {"MAP": given["MAP"], "ASSIGNMENTS": layer, "REPORTED": "Ground 1=50%"}
    for name in ("updateprobability", "coveragemap"):
        assert run(name, back)["CUMULATIVE_POS"] == pytest.approx(column(layer, "poa")[0] / 2, rel=0.02)


def test_a_redrawn_area_gets_new_figures_and_its_teams_track_takes_its_place(steg, tmp_path):
    given = working_parameters(steg)["assignteams"]
    layer = run("assignteams", given)["OUTPUT"]
    square = maps.around_ipp(shapely.box(-200, -600, 200, -200))
    first = next(layer.getFeatures(QgsFeatureRequest().setLimit(1)))
    layer.startEditing()
    layer.changeGeometry(first.id(), first.geometry().fromWkt(shapely.MultiPolygon([square]).wkt))
    file = tmp_path / "redrawn.gpkg"
    run("assignteams", {"MAP": given["MAP"], "REDRAWN": layer, "OUTPUT": str(file)})
    layer.rollBack()
    redrawn = gpd.read_file(file, layer="redrawn").iloc[0]
    assert redrawn.geometry.equals(square)
    assert redrawn["area_km2"] == pytest.approx(0.16, rel=0.05)
    assert redrawn["planned_pod"] > first["planned_pod"]

    walk = write_walk(tmp_path / "Ground 1.gpx", shapely.LineString([(0, -550), (0, -250)]))
    track = run("importflights", {"FILES": [str(walk)], "TEAM": given["TEAM"]})["OUTPUT"]
    assert (column(track, "drone"), column(track, "searchers")) == (["Alpha"], [3])
    alone = {"MAP": given["MAP"], "PATHS": track}
    both = run("updateprobability", alone | {"ASSIGNMENTS": str(file), "REPORTED": "Alpha=90%"})
    assert both["POS"] == pytest.approx(run("updateprobability", alone)["POS"], rel=0.02)

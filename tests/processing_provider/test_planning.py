import pytest
import shapely
from qgis.core import QgsGeometry, QgsProcessingException

from support.algorithms import column, memory_layer, run
from support.maps import CRS, X, Y, around_ipp

ZONE = around_ipp(shapely.box(100, -400, 300, 400)).wkt


@pytest.fixture
def constrained(working):
    return working["planpaths"] | {"NO_FLY": memory_layer(f"Polygon?crs={CRS}", ZONE), "NO_FLY_MARGIN_M": 20}


@pytest.mark.slow
def test_batteries_launch_points_and_zones_reach_the_planner(constrained):
    launches = memory_layer("Point?crs=EPSG:4326", "Point (9.575 47.11)", "Point (9.59 47.112)")
    options = {"LAUNCH_LAYER": launches, "BATTERY_MIN": 5, "SORTIES": 2, "TURNAROUND_MIN": 3, "RETURN_TO_LAUNCH": True}
    options["BUDGET_KM"] = None
    paths = run("planpaths", constrained | options)["OUTPUT"]
    assert column(paths, "drone") == [1, 1, 2, 2]
    assert column(paths, "start_min") == pytest.approx([0, 7, 0, 7], abs=0.2)
    for feature in paths.getFeatures():
        line = feature.geometry()
        assert 2300 < line.length() <= 2400
        assert line.constGet().isClosed()
        assert line.distance(QgsGeometry.fromWkt(ZONE)) >= 20
        assert (line.vertexAt(0).x() > X) == (feature["drone"] == 2)
    assert run("scorepaths", {"MAP": constrained["MAP"], "PATHS": paths})["PER_DRONE"].featureCount() == 2


def test_an_error_names_the_way_in_which_the_launch_point_was_given(constrained):
    with pytest.raises(QgsProcessingException, match=r"\[LAUNCH_TEXT\].*inside a no-fly zone"):
        run("planpaths", constrained | {"LAUNCH_TEXT": "47.11, 9.5826"})


@pytest.mark.slow
def test_the_ranking_says_which_constraints_a_drawn_plan_breaks(constrained):
    drawn = memory_layer(f"LineString?crs={CRS}", f"LineString ({X} {Y}, {X + 2500} {Y})")
    options = {"PATHS": [drawn], "PLANNERS": ["optimised", "square"], "RETURN_TO_LAUNCH": True}
    ranking = run("compareplanners", constrained | options)["RANKING"]
    notes = dict(zip(column(ranking, "plan"), column(ranking, "notes"), strict=True))
    assert next(iter(notes)) == "optimised"
    broken = "enters a no-fly zone or its margin; up to 0.50 km over the budget; does not return"
    assert notes == {"optimised": "", "square": "", "drawn": broken}

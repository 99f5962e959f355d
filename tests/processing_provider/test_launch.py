import pytest
from qgis.core import QgsProcessingException

from support.algorithms import column, memory_layer, run


@pytest.mark.slow
def test_own_candidates_are_ranked_over_weighted_maps_and_their_reach_is_drawn(working):
    rows = [("Point (9.595 47.11)", "far"), ("Point (9.574115 47.112135)", "near")]
    given = working["launchsites"] | {"CANDIDATES": memory_layer("Point?crs=EPSG:4326&field=name:string", *rows)}
    alone = run("launchsites", given)
    assert column(alone["OUTPUT"], "name")[0] == "near"
    assert alone["BEST_LAUNCH"] == "47.112135, 9.574115"
    district = given | {"MORE_MAPS": [given["MAP"]]}
    assert run("launchsites", district | {"WEIGHTS": "2, 1"})["PROBABILITY"] == pytest.approx(alone["PROBABILITY"])
    with pytest.raises(QgsProcessingException, match="3 weights for 2"):
        run("launchsites", district | {"WEIGHTS": "2, 1, 1"})
    reach = run("launchreach", working["launchreach"] | {"SITES": alone["OUTPUT"], "BEST": 1})["OUTPUT"]
    assert column(reach, "name") == ["near"]


@pytest.mark.slow
def test_auto_plans_from_the_best_site_inside_its_reach(working):
    team = {"MAP": working["planpaths"]["MAP"], "DRONES": 1, "BUDGET_KM": 2, "SIZE": "small"}
    planned = run("planpaths", team | {"PLANNER": "lawnmower", "LAUNCH_TEXT": "auto"})
    [line], [ground] = ([each.geometry() for each in planned[key].getFeatures()] for key in ("OUTPUT", "REACH"))
    assert ground.buffer(1, 2).contains(line)
    assert column(planned["OUTPUT"], "launch_lon") != [pytest.approx(9.58, abs=1e-5)]
    scored = run("scorepaths", {"MAP": team["MAP"], "PATHS": planned["OUTPUT"], "LAUNCH_TEXT": "auto"})
    assert scored["PROBABILITY"] > 0

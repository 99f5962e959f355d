"""Alternatives in Score paths and Compare planners, and the POS of Plan paths."""

import pytest

from support.algorithms import column, memory_layer, outputs_in, run

LINES = [
    ("LineString (9.58 47.11, 9.579 47.1105)", 10, "short"),
    ("LineString (9.58 47.11, 9.57 47.113, 9.575 47.10)", 20, "long"),
]
ZONE = "Polygon ((9.569 47.112, 9.571 47.112, 9.571 47.114, 9.569 47.114, 9.569 47.112))"


@pytest.fixture
def given(steg):
    lines = memory_layer("LineString?crs=EPSG:4326&field=fid:integer&field=option:string", *LINES)
    return {"MAP": str(steg / "probability.tif"), "PATHS": lines}


def test_every_output_has_all_alternatives_and_the_figures_are_the_best_ones(given, tmp_path):
    persons = memory_layer("Point?crs=EPSG:4326&field=fid:integer&field=drone:string", ("Point (9.58 47.11)", 1, "own"))
    more = {"PLAN_FIELD": "option", "PERSONS": persons, "NO_FLY": memory_layer("Polygon?crs=EPSG:4326", ZONE)}
    results = run("scorepaths", given | more | outputs_in(tmp_path, "scorepaths"))

    assert results["BEST_PLAN"] == "long"
    assert column(results["TOTALS"], "rank") == [1, 2]
    assert column(results["TOTALS"], "probability")[0] == results["PROBABILITY"]
    for key in ("TOTALS", "SWATH", "MARKED_PERSONS", "PER_DRONE", "TIMELINE", "SCORED_PATHS"):
        assert set(column(results[key], "plan")) == {"short", "long"}, key
    assert set(column(results["VIOLATIONS"], "plan")) == {"long"}
    assert "zone" in column(results["VIOLATIONS"], "rule")
    assert column(results["CONFLICTS"], "plan") == []
    assert column(results["SCORED_PATHS"], "option") == ["short", "long"]
    assert column(results["MARKED_PERSONS"], "input_drone") == ["own", "own"]


def test_all_plans_of_a_comparison_score_back(given):
    options = {"PATHS": [given["PATHS"]], "PLANNERS": ["pizza"], "PLAN_FIELD": "option", "SAME_TIME": True}
    compared = run("compareplanners", given | options | {"REPORT": None})
    totals = run("scorepaths", given | {"PATHS": compared["PLANS"], "PLAN_FIELD": "plan"})["TOTALS"]
    assert sorted(column(totals, "plan")) == ["long", "pizza", "short"]
    assert column(totals, "plan") == column(compared["RANKING"], "plan")
    assert column(totals, "probability") == pytest.approx(column(compared["RANKING"], "probability"))


@pytest.mark.parametrize("aircraft", ["ideal", "M3T"])
def test_a_plans_pos_is_that_of_its_score(given, aircraft):
    on_map = {"MAP": given["MAP"]}
    planned = run("planpaths", on_map | {"PLANNER": "pizza", "DRONES": 2, "BUDGET_KM": 2, "AIRCRAFT": aircraft})
    assert planned["PROBABILITY"] > 0
    assert planned["PROBABILITY"] == run("scorepaths", on_map | {"PATHS": planned["OUTPUT"]})["PROBABILITY"]

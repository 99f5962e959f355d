"""Which of my lines is best: alternatives in a layer, and planners that get the same time."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from qsarenv.core import InputError, Mission, Scenario, Score, compare_plans, export_mission, plan_paths, score_paths
from qsarenv.core.jobs.scores import score_plans
from qsarenv.core.values.feedback import SILENT

MAP = Scenario.from_array(np.ones((100, 100)), "47.11, 9.58", cell_m=30, feedback=SILENT)
X, Y = MAP.ipp_xy
DISC = Mission(aircraft="ideal", altitude_m=50, fov_deg=90)  # a swath of 100 m


def layer(*offsets, **fields):
    lines = [shapely.LineString(np.add(each, (X, Y))) for each in offsets]
    return gpd.GeoDataFrame(fields, geometry=lines, crs=MAP.crs)


def east(*lengths_m, **fields):
    return layer(*([(0, 0), (length_m, 0)] for length_m in lengths_m), **fields)


def share_seen(length_m):
    return (100 * length_m + np.pi * 50**2) / 3000**2


def test_each_value_is_scored_as_if_the_others_were_not_flown():
    lines = east(400, 1200, 800, option=["short", "long", "middle"])
    ranking = score_paths(MAP, lines, DISC, plan_field="option", feedback=SILENT).ranking()
    assert ranking[["rank", "plan"]].to_numpy().tolist() == [[1, "long"], [2, "middle"], [3, "short"]]
    assert ranking["probability"].tolist() == pytest.approx([share_seen(m) for m in (1200, 800, 400)], rel=0.03)


def test_alternatives_do_not_conflict_but_a_team_does_and_gets_a_hint(log):
    lines = east(400, 1200, 800)
    alternatives = score_paths(MAP, lines, each_feature=True, feedback=log.feedback)
    assert alternatives.best == "line 2"
    assert alternatives.joined(lambda score: score.conflicts).empty
    assert not any("one team" in text for text in log.infos)
    assert [text[:18] for text in log.warnings] == ["Nothing is known o", "There is no elevat"]

    team = score_paths(MAP, lines, feedback=log.feedback)
    assert isinstance(team, Score)
    assert not team.conflicts.empty
    assert sum("The 3 lines count as one team" in text for text in log.infos) == 1


@pytest.mark.parametrize("fields", [{}, {"plan": ["old"] * 3}])
def test_scored_lines_stay_alternatives_and_are_never_taken_for_a_team(fields, tmp_path):
    scored = score_paths(MAP, east(400, 1200, 800, **fields), DISC, each_feature=True, feedback=SILENT).lines()
    assert list(score_plans(MAP, scored, DISC, feedback=SILENT).scores) == ["line 2", "line 3", "line 1"]
    ranking = compare_plans(MAP, {"mine": scored}, DISC, feedback=SILENT).ranking()
    assert ranking["plan"].tolist() == ["line 2", "line 3", "line 1"]

    with pytest.raises(InputError, match="scored as 3 alternatives"):
        score_paths(MAP, scored, DISC, feedback=SILENT)
    with pytest.raises(InputError, match="scored as 3 alternatives"):
        export_mission(scored, tmp_path, "gpx", scenario=MAP, feedback=SILENT)
    best = score_paths(MAP, scored[scored["rank"] == 1], DISC, feedback=SILENT)
    assert best.probability == pytest.approx(share_seen(1200), rel=0.03)


def test_all_plans_of_a_comparison_are_one_team_only_without_their_field():
    plans = compare_plans(MAP, {"short": east(400), "long": east(1200)}, DISC, feedback=SILENT).paths()
    scores = score_plans(MAP, plans, feedback=SILENT).scores
    assert list(scores) == ["long", "short"]
    assert scores["short"].probability == pytest.approx(share_seen(400), rel=0.03)
    with pytest.raises(InputError, match="scored as 2 alternatives"):
        score_paths(MAP, plans, feedback=SILENT)
    assert score_paths(MAP, plans.drop(columns="plan"), feedback=SILENT).length_km == pytest.approx(1.6)


def test_a_planned_team_gets_no_hint(log):
    score_paths(MAP, plan_paths(MAP, "pizza", Mission(aircraft="ideal", drones=2, budget_m=500)), feedback=log.feedback)
    assert not any("one team" in text for text in log.infos)


def test_the_drone_field_groups_within_an_alternative():
    lines = east(300, 400, 500, 600, option=[1, 1, 2, 2], pilot=["a", "a", "a", "b"])
    alternatives = score_paths(MAP, lines, DISC, plan_field="option", drone_field="pilot", feedback=SILENT)
    assert {name: list(score.drones["drone"]) for name, score in alternatives.scores.items()} == {
        "1": ["a"],
        "2": ["a", "b"],
    }
    sums = alternatives.lines().groupby("plan")["probability"].sum()
    assert sums.to_dict() == pytest.approx({name: each.probability for name, each in alternatives.scores.items()})


@pytest.mark.parametrize(
    ("keywords", "parameter", "words"),
    [
        ({"plan_field": "optoin"}, "plan_field", "Their fields are: option"),
        ({"plan_field": "option"}, "plan_field", "is empty in 1 of 2"),
        ({"plan_field": "option", "each_feature": True}, "each_feature", "Leave out one"),
    ],
)
def test_alternatives_that_cannot_be_told_apart_are_refused(keywords, parameter, words):
    with pytest.raises(InputError, match=words) as caught:
        score_paths(MAP, east(300, 400, option=["a", None]), DISC, **keywords)
    assert caught.value.parameter == parameter


def test_a_zone_is_a_violation_of_the_alternative_that_enters_it():
    zone = shapely.box(X + 600, Y - 50, X + 700, Y + 50)
    ranking = score_paths(MAP, east(400, 900), no_fly=zone, each_feature=True, feedback=SILENT).ranking()
    assert ranking.set_index("plan")["violations"].astype(bool).to_dict() == {"line 1": False, "line 2": True}
    assert "zone" in {each.rule for each in score_paths(MAP, east(900), no_fly=zone, feedback=SILENT).violations}


def test_own_fields_survive_a_clash_of_names():
    lines = east(400, 800, Rank=["x", "y"], probability=["high", "low"])
    points = [shapely.Point(X + 600, Y), shapely.Point(X, Y + 900)]
    persons = gpd.GeoDataFrame({"Status": ["hurt", "well"], "plan": [7, 8]}, geometry=points, crs=MAP.crs)
    alternatives = score_paths(MAP, lines, DISC, persons, each_feature=True, feedback=SILENT)

    scored = alternatives.lines()
    pd.testing.assert_frame_equal(scored[lines.columns], lines)
    assert scored["score_rank"].tolist() == [2, 1]
    assert scored["score_probability"].tolist() == pytest.approx([share_seen(400), share_seen(800)], rel=0.03)
    marked = alternatives.joined(lambda score: score.persons)
    assert marked[["plan", "input_plan", "input_Status", "status"]].to_numpy().tolist() == [
        ["line 2", 7, "hurt", "found"],
        ["line 2", 8, "well", "missed"],
        ["line 1", 7, "hurt", "missed"],
        ["line 1", 8, "well", "missed"],
    ]


def test_the_papers_drone_gets_the_same_kilometres_and_launch_points():
    own = layer([(200, 100), (900, 100)], [(-300, 0), (-300, 500)])
    compared = compare_plans(MAP, ["greedy", ("mine", own)], DISC, same_time=True, feedback=SILENT)
    flights = compared.scores["greedy"].plan.flights
    assert [each.length_m for each in flights] == pytest.approx([700, 500], rel=0.02)
    assert np.allclose([each.xy[0] for each in flights], [(X + 200, Y + 100), (X - 300, Y)], atol=0.1)
    assert "The planners get the time of “mine”: 2 drones, 2 sorties, 1.20 km in all" in "\n".join(compared.describe())
    assert compared.ranking()["notes"].tolist() == ["", ""]


def test_an_aircraft_gets_the_same_sorties_minutes_wind_and_start():
    day = {"aircraft": "M30T", "wind": "5 m/s from W", "start": "2027-06-21T10:00+02:00"}
    own = plan_paths(MAP, "square", Mission(drones=1, sorties=2, battery_min=7, **day), feedback=SILENT)
    compared = compare_plans(MAP, ["lawnmower", ("mine", own)], same_time=True, feedback=SILENT)
    mine, theirs = (compared.scores[name].plan for name in ("mine", "lawnmower"))
    assert [each.resource.name for each in theirs.flights] == ["1", "1"]
    assert sum(each.duration_s for each in theirs.flights) == pytest.approx(60 * own["flight_min"].sum(), rel=0.1)
    assert (theirs.drones[0].aircraft, theirs.drones[0].wind_mps, theirs.start) == ("M30T", 5, mine.start)


def test_the_same_time_is_never_more_than_a_battery():
    own = layer([(0, 0), *[(900, 0), (0, 50)] * 5])
    compared = compare_plans(MAP, ["pizza", ("mine", own)], Mission(battery_min=5), same_time=True, feedback=SILENT)
    assert compared.scores["pizza"].flight_min <= 4
    assert "no more than each holds" in compared.describe_time()[0]


def test_the_same_time_needs_a_plan():
    with pytest.raises(InputError, match="only if you give one"):
        compare_plans(MAP, ["pizza"], same_time=True)


def test_the_same_time_makes_up_no_battery():
    with pytest.raises(InputError, match="lasts is not known"):
        compare_plans(
            MAP, ["pizza", ("mine", east(500))], Mission(aircraft="ardupilot"), same_time=True, feedback=SILENT
        )


def test_what_all_own_plans_record_reaches_the_planners_unless_it_is_given():
    small = {"drones": 1, "battery_min": 5}
    own = plan_paths(MAP, "square", Mission(aircraft="M30T", wind="5 m/s from W", **small), feedback=SILENT)

    def planned(*others, **given):
        plans = ["pizza", ("mine", own), *others]
        drone = compare_plans(MAP, plans, Mission(**small, **given), feedback=SILENT).scores["pizza"].plan.drones[0]
        return drone.aircraft, drone.wind_mps

    assert planned() == ("M30T", 5)
    assert planned(wind="2 m/s from N") == ("M30T", 2)
    assert planned(("drawn", east(300))) == ("M3T", 0)


def test_the_layer_of_a_comparison_scores_back_to_its_ranking(qsarenv, steg, tmp_path):
    lines, plans, totals = (tmp_path / name for name in ("lines.gpkg", "plans.gpkg", "totals.csv"))
    east(400, 900, name=["near", "far"]).to_file(lines)
    options = ["--each-feature", "--same-time", "--planners", "pizza,greedy", "--all-plans", plans]
    printed = qsarenv("compare", steg, "--paths", lines, *options, "--out", tmp_path / "report.html")
    ranked = [row.split()[1:3] for row in printed.splitlines()[1:5]]

    figures = json.loads(qsarenv("score", steg, plans, "--plan-field", "plan", "--totals", totals, "--json"))
    assert [[each["plan"], f"{each['probability']:.2%}"] for each in figures["plans"]] == ranked
    assert (figures["best_plan"], f"{figures['probability']:.2%}") == tuple(ranked[0])
    assert pd.read_csv(totals)["plan"].tolist() == [name for name, _ in ranked]
    assert "<h2>Assumptions</h2>" in (tmp_path / "report.html").read_text(encoding="utf-8")

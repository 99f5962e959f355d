"""A fleet's estimates agree with sums by hand and with real plans, and its answer follows from its table."""

import json

import pandas as pd
import pytest
import shapely

from qsarenv.core import Mission, plan_paths, score_paths, size_fleet
from qsarenv.core.values.errors import InputError
from support.maps import around_ipp, uniform

IDEAL = Mission(aircraft="ideal", budget_m=3000, altitude_m=50, fov_deg=90)


@pytest.mark.slow
def test_even_ground_gives_swath_times_length_and_the_smallest_teams():
    one = 3000 * 100 / 3600**2
    fleet = size_fleet(uniform(), IDEAL, drones=3, sorties=2, target=1.6 * one, name="Even")
    teams = fleet.teams
    assert teams["probability"].tolist() == pytest.approx([one * each for each in (1, 2, 2, 4, 3, 6)], rel=0.08)
    assert teams["duration_min"].tolist() == pytest.approx([5, 15] * 3, rel=0.03)
    assert [(team["drones"], team["sorties"]) for team in fleet.smallest] == [(1, 2), (2, 1)]
    assert fleet.quickest["drones"] == fleet.fewest_batteries["drones"] == 2
    assert set(teams["name"]) == {"Even"}


@pytest.mark.slow
def test_a_target_beyond_the_area_is_not_reached_and_the_answer_says_why():
    within = around_ipp(shapely.box(-180, -180, 180, 180))
    fleet = size_fleet(uniform(), IDEAL, drones=1, sorties=3, target=0.5, within=within)
    assert fleet.smallest == []
    assert fleet.poa_in_reach == pytest.approx(0.01, rel=0.05)
    assert fleet.teams["probability"].is_monotonic_increasing
    assert "No team reaches" in fleet.answer()[0]
    assert "larger area" in fleet.answer()[1]


@pytest.mark.slow
def test_aircraft_find_what_a_real_plan_finds():
    mission = Mission(drones=2, sorties=2, battery_min=8)
    estimate = size_fleet(uniform(), mission).teams.iloc[-1]
    score = score_paths(uniform(), plan_paths(uniform(), "optimised", mission, effort=0.3))
    assert estimate["probability"] == pytest.approx(score.probability, rel=0.05)
    assert estimate["duration_min"] > 2 * score.flight_min + 5


@pytest.mark.parametrize(
    ("mission", "given", "message"),
    [
        (IDEAL, {"target": 50}, "0.5 for 50%"),
        (IDEAL, {"target": 1}, "0.5 for 50%"),
        (IDEAL, {"drones": 0}, "number of drones"),
        (Mission(team=[{"aircraft": "M3T"}, {"aircraft": "ideal"}]), {}, "one kind"),
        (Mission(team=[{"kind": "foot"}]), {}, "on foot"),
    ],
)
def test_a_question_without_sense_is_refused(mission, given, message):
    with pytest.raises(InputError, match=message):
        size_fleet(uniform(), mission, **given)


@pytest.mark.slow
def test_the_command_gives_json_a_table_and_a_report(qsarenv, steg, tmp_path):
    table, report = tmp_path / "teams.csv", tmp_path / "fleet.html"
    question = "--drones 2 --sorties 1 --target 0.001 --aircraft ideal --budget-km 2 --name =<b> --json"
    printed = qsarenv("fleet", steg, *question.split(), "--out", table, "--report", report)
    figures = json.loads(printed)
    written = pd.read_csv(table)
    assert [team["probability"] for team in figures["teams"]] == written["probability"].tolist()
    assert figures["fewest_batteries"]["batteries"] == 1
    assert written["name"].tolist() == ["'=<b>"] * 2
    assert "=&lt;b&gt;" in report.read_text(encoding="utf-8")

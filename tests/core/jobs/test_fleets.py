"""A fleet's estimates agree with sums by hand and with real plans, and its answer follows from its table."""

import json
from dataclasses import replace

import geopandas as gpd
import pandas as pd
import pytest
import shapely

from qsarenv.core import Mission, build_district, load_scenario, plan_paths, rank_bases, score_paths, size_fleet
from qsarenv.core.geo.projection import to_position
from qsarenv.core.values.errors import InputError
from qsarenv.core.values.feedback import SILENT
from support.maps import CRS, X, Y, around_ipp, uniform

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


@pytest.mark.slow
def test_each_scenario_of_a_district_is_sized_from_its_own_base(qsarenv, tmp_path):
    heads = gpd.GeoDataFrame(
        {"name": ["A", "$B_<", "C"]}, geometry=shapely.points([(X, Y), (X + 20_000, Y), (X + 90_000, Y)]), crs=CRS
    )
    index = build_district(heads, tmp_path / "d", subject="dementia", use_osm=False, size="small", feedback=SILENT)
    candidates = heads.iloc[:2].translate(200).to_frame("geometry")
    _, bases = rank_bases(index, IDEAL, candidates, feedback=SILENT)
    bases.loc[1, "geometry"] = shapely.Point(X + 21_000, Y)  # moved by hand, so that its field launch is out of date
    alone = [
        size_fleet(
            load_scenario(folder), replace(IDEAL, launch=to_position(x, Y, CRS)), drones=1, sorties=3, feedback=SILENT
        )
        for folder, x in (
            (tmp_path / "d" / index["scenario"][0], X + 200),
            (tmp_path / "d" / index["scenario"][1], X + 21_000),
        )
    ]
    near, far = (each.teams["probability"].tolist() for each in alone)
    target = 0.99 * min(near[0], far[2])
    needed = 1 + sum(each < target for each in far)
    assert needed > 1

    bases.to_file(tmp_path / "bases.gpkg")
    words = [
        "fleet",
        "--district",
        tmp_path / "bases.gpkg",
        "--aircraft",
        "ideal",
        "--budget-km",
        3,
        "--altitude-m",
        50,
    ]
    words += ["--fov-deg", 90, "--drones", 1, "--sorties", 3, "--target", target]
    printed = qsarenv(
        *words, "--out", tmp_path / "t.csv", "--choices", tmp_path / "c.gpkg", "--report", tmp_path / "r.html"
    )
    teams = pd.read_csv(tmp_path / "t.csv")
    assert teams["name"].tolist() == ["A"] * 3 + ["$B_<"] * 3
    assert teams["probability"].tolist() == pytest.approx(near + far, rel=0.01)
    assert gpd.read_file(tmp_path / "c.gpkg")["batteries"].tolist() == [1, needed]
    assert "reached in 2 of 3 scenarios" in printed
    assert f"at worst: 1 drone × {needed} sorties" in printed
    assert "Left out: C." in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Leave out the launch point" in qsarenv(*words, "--launch", "auto", status=1)
    assert "Both a map and a district" in qsarenv(*words, tmp_path / "d" / "A", status=1)
    assert "There is no map" in qsarenv("fleet", status=1)

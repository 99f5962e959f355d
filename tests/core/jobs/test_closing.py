"""A case is closed with a report, and with a row in a table of cases."""

import csv
import html
import json
from dataclasses import replace
from datetime import datetime, timedelta, timezone

import geopandas as gpd
import numpy as np
import pyproj
import pytest
import shapely

from qsarenv.core import (
    SAMPLE_OSM,
    InputError,
    Mission,
    build_scenario,
    close_case,
    load_scenario,
    log_case,
    mark_sorties,
    plan_paths,
    save_scenario,
    update_scenario,
)
from qsarenv.core.files.tables.cases import read_cases_km, read_past_cases
from qsarenv.core.values.errors import OutputError

pytestmark = pytest.mark.filterwarnings("ignore::qsarenv.core.SearchWarning")

NOON = datetime(2026, 6, 21, 12, tzinfo=timezone(timedelta(hours=2)))
GEOD = pyproj.Geod(ellps="WGS84")
HOSTILE = '=1+1 <script>alert("x")</script>'
SMALL = {"use_osm": False, "subject": "dementia", "size": "medium", "time_zone": "Europe/Vaduz"}


def away(metres, bearing=90):
    lon, lat, _ = GEOD.fwd(9.58, 47.11, bearing, metres)
    return lat, lon


def rows_of(file):
    return list(csv.DictReader(file.read_text(encoding="utf-8-sig").splitlines()))


@pytest.fixture(scope="module")
def bare():
    """A map that falls with the distance alone."""
    return build_scenario("47.11, 9.58", **SMALL)


@pytest.fixture(scope="module")
def searched(bare):
    x, y = bare.ipp_xy
    return update_scenario(bare, [(x, y), (x + 400, y)], Mission(pod=0.6, altitude_m=100, fov_deg=90))


def test_the_figures_are_those_of_the_circle_through_the_find(searched):
    closed = close_case(searched, found=away(300))
    assert closed.distance_km == pytest.approx(0.3)
    assert closed.area_share == pytest.approx((300 / searched.radius_m) ** 2, rel=0.12)
    assert closed.pod_at_find == pytest.approx(0.6)
    assert closed.pos == searched.origin.success
    assert close_case(searched, found=away(300, 270)).pod_at_find == 0


def test_the_last_paths_count_as_an_update_would(bare, searched):
    x, y = bare.ipp_xy
    closed = close_case(bare, [(x, y), (x + 400, y)], Mission(pod=0.6, altitude_m=100, fov_deg=90), found=away(300))
    assert closed.pos == pytest.approx(searched.origin.success)
    assert not [entry for entry in closed.scenario.record.log if "nobody" in entry.text]


def test_the_report_has_each_drone_and_each_team_on_the_ground(bare, qsarenv, tmp_path):
    x, y = bare.ipp_xy
    mission = Mission(team=[{"name": "Hawk", "aircraft": "M3T", "budget_m": 1000}], start=NOON)
    mark_sorties(plan_paths(bare, "square", mission), "Hawk/1=40%").to_file(tmp_path / "plan.gpkg")
    area = shapely.box(x + 300, y - 100, x + 500, y + 100)
    gpd.GeoDataFrame({"drone": ["Rex"], "hours": [2]}, geometry=[area], crs=bare.crs).to_file(tmp_path / "areas.gpkg")
    (tmp_path / "team.csv").write_text("name,kind,sweep_width_m\nHawk,drone,\nRex,dog,80\n")
    save_scenario(bare, tmp_path / "map")
    on_foot = ["--assignments", tmp_path / "areas.gpkg", "--reported", "Rex=70%", "--team", tmp_path / "team.csv"]
    find = ["--found", "{}, {}".format(*away(400)), "--time-zone", "Europe/Vaduz", "--json", "--out", tmp_path / "end"]
    figures = json.loads(qsarenv("close", tmp_path / "map", tmp_path / "plan.gpkg", *on_foot, *find))
    assert figures["pod_at_find"] == pytest.approx(0.7)
    page = (tmp_path / "end" / "closing-report.html").read_text(encoding="utf-8")
    for words in ("DJI Mavic 3T", "2026-06-21, 12:00 to", "aborted at 40%", "Dog team", "0.04 km², reported POD 70%"):
        assert words in page


@pytest.mark.parametrize("state", ["tasked", "under way"])
@pytest.mark.parametrize("reported", [None, "Bravo=50%"])
def test_those_who_are_still_out_are_recalled_and_not_counted(bare, tmp_path, state, reported):
    x, y = bare.ipp_xy
    paths = mark_sorties(plan_paths(bare, "square", Mission(drones=1, budget_m=1000, start=NOON)), {"1/1": state})
    shapes = [shapely.box(x + 300, y - 100, x + 500, y + 100), shapely.box(x - 500, y - 100, x - 300, y + 100)]
    cells = {"drone": ["Alpha", "Bravo"], "state": [state, "planned"], "start": NOON.isoformat()}
    given = {"assignments": gpd.GeoDataFrame(cells, geometry=shapes, crs=bare.crs), "reported": reported}
    time, report = NOON + timedelta(minutes=30), tmp_path / "report.html"
    closed = close_case(bare, paths, **given, found=away(400), time=time, report=report)
    recall = "Recall those still tasked or under way: Drone 1, sortie 1; Alpha, assignment 1. Their search is not"
    page = report.read_text(encoding="utf-8")
    assert recall in closed.describe()[1]
    assert recall in page
    assert not closed.pod_at_find
    assert (closed.pos > 0) == (" to 12:30" in page) == bool(reported)


def test_sorties_that_the_map_holds_count_once_and_do_not_stop_the_closing(bare, log):
    flown = mark_sorties(plan_paths(bare, "square", Mission(drones=1, budget_m=1000, start=NOON)), "1/1=flown")
    updated = update_scenario(bare, flown)
    assert close_case(updated, flown, suspended=True, feedback=log.feedback).pos == updated.origin.success
    assert log.warned("No search is added")
    assert close_case(updated, suspended=True).scenario.record.closing.time.tzinfo.key == "Europe/Vaduz"


def test_a_sortie_that_was_to_end_after_the_find_gets_a_warning(bare, log):
    paths = plan_paths(bare, "square", Mission(drones=1, budget_m=1000, start=NOON))
    close_case(bare, paths, found=away(300), time=NOON + timedelta(hours=1), feedback=log.feedback)
    assert not log.warned("were to end after")
    close_case(bare, paths, found=away(300), time=NOON, feedback=log.feedback)
    assert log.warned("were to end after")


def test_the_report_tells_the_case_and_keeps_text_as_text(searched, tmp_path):
    named = log_case(searched, HOSTILE, incident=HOSTILE, description=HOSTILE)
    files = {"report": tmp_path / "report.html", "cases": tmp_path / "cases.csv"}
    close_case(named, found=away(300), time=NOON, note=HOSTILE, **files)
    page = files["report"].read_text(encoding="utf-8")
    assert "<script" not in page
    assert html.unescape(page).count(HOSTILE) >= 4
    for words in ("12:00 on 2026-06-21", "0.30 km from the IPP, on a bearing of 90°", "POD of 60%", "found nobody"):
        assert words in page
    assert rows_of(files["cases"])[0]["incident"] == f"'{HOSTILE}"


def test_nothing_is_claimed_of_searches_whose_flights_are_lost(searched, tmp_path):
    closed = close_case(replace(searched, history=None), found=away(300), report=tmp_path / "report.html")
    assert (closed.area_share, closed.pod_at_find, closed.pos) == (None, None, searched.origin.success)
    assert "before any search" not in (tmp_path / "report.html").read_text(encoding="utf-8").lower()


def test_a_find_off_the_map_has_no_rank(searched, tmp_path, log):
    closed = close_case(searched, found=away(9000), report=tmp_path / "report.html", feedback=log.feedback)
    assert (closed.area_share, closed.pod_at_find) == (None, None)
    assert log.warned("off the map")


@pytest.mark.parametrize(
    ("arguments", "parameter"),
    [
        ({}, "found"),
        ({"found": away(1), "suspended": True}, "found"),
        ({"found": (9.58, 47.11)}, "found"),
        ({"suspended": True, "time": "teatime"}, "time"),
        ({"suspended": True, "report": "report.pdf"}, "report"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(bare, tmp_path, monkeypatch, arguments, parameter):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError) as refusal:
        close_case(bare, cases="cases.csv", **arguments)
    assert refusal.value.parameter == parameter
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("outcome", [{"found": away(300)}, {"suspended": True}])
@pytest.mark.parametrize("incident", [None, "007"])
def test_closing_twice_adds_no_second_row(bare, tmp_path, outcome, incident):
    scenario = log_case(bare, incident=incident)
    close_case(scenario, time=NOON, cases=tmp_path / "cases.csv", **outcome)
    closed = close_case(scenario, time=NOON + timedelta(hours=1), cases=tmp_path / "cases.csv", **outcome)
    assert len(rows_of(tmp_path / "cases.csv")) == 1
    close_case(closed.scenario, found=away(500), time=NOON + timedelta(days=90), cases=tmp_path / "cases.csv")
    assert [row["outcome"] for row in rows_of(tmp_path / "cases.csv")] == ["found"]


def test_other_cases_from_the_same_place_keep_their_rows(bare, tmp_path, log):
    table = tmp_path / "cases.csv"
    close_case(bare, suspended=True, time=NOON - timedelta(days=90), cases=table)
    for metres in (100, 200):
        close_case(bare, found=away(metres), time=NOON, cases=table)
    close_case(log_case(bare, incident="B"), suspended=True, time=NOON, cases=table)
    assert len(rows_of(table)) == 4
    assert read_cases_km(table, log.feedback) == pytest.approx([0.1, 0.2], abs=2e-4)
    assert len(read_past_cases(table, log.feedback)) == 2


@pytest.mark.parametrize(
    "text",
    [
        "Our cases\nIPP lat;IPP lon;Find lat;Find lon;Müller\n47,11;9,58;47,119;9,58;x\n",
        'ipp,find\n"47.11, 9.58","47.119, 9.58"',
        "distance (m)\tnote\r\n1000\tx\r\n",
        "distance_km\n1.0\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_teams_own_table_gets_the_row_in_its_columns(bare, tmp_path, log, text, encoding):
    table = tmp_path / "cases.csv"
    table.write_bytes(text.encode(encoding))
    for _ in range(2):
        close_case(bare, found=away(1234), cases=table)
    assert read_cases_km(table, log.feedback) == pytest.approx([1, 1.234], abs=0.005)


@pytest.mark.parametrize(
    ("text", "message"),
    [("name,aircraft\nKite,M3T\n", "no header line"), ("name,distance_km\nA,1\nB,3\nTotal,4\n", "row of totals")],
)
def test_a_table_that_cannot_take_the_row_is_left_alone(bare, tmp_path, text, message):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(OutputError, match=message):
        close_case(bare, found=away(900), cases=tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text() == text


@pytest.mark.slow
def test_the_table_is_read_by_fit_and_by_validate(steg, qsarenv, tmp_path):
    table, scenario = tmp_path / "cases.csv", load_scenario(steg)
    distances_m = np.geomspace(200, 1800, 11)
    for number, metres in enumerate(distances_m):
        close_case(log_case(scenario, incident=str(number or "Max")), found=away(metres, 30 * number), cases=table)
    child = build_scenario("47.112, 9.58", **SMALL | {"subject": "child", "climate": "temperate"})
    close_case(child, found=away(300), cases=table)
    figures = json.loads(qsarenv("close", steg, "--suspended", "--cases", table, "--json", "--out", tmp_path / "end"))
    assert figures["distance_km"] is None
    assert load_scenario(tmp_path / "end").record.closing.outcome == "suspended"
    qsarenv("fit", "--cases", table, "--subject", "hiker", "--out", tmp_path / "profile.csv")
    profile = {row["setting"]: row["value"] for row in rows_of(tmp_path / "profile.csv")}
    assert profile["sample_size"] == "11"
    assert float(profile["radius_medium_km"]) == pytest.approx(0.6, rel=0.02)
    qsarenv("validate", table, "--osm", SAMPLE_OSM, "--models", "empirical", "--out", tmp_path / "validation")
    assert "Left out 1 of 13" in qsarenv.log
    assert len(rows_of(tmp_path / "validation" / "scores.csv")) == 12 * 2  # by the model, and by the distance alone

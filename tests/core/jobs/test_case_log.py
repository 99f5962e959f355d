"""A case's record is stored with its map, and its log follows the search."""

import json
import re
from datetime import datetime, timedelta, timezone

import pytest

from qsarenv.core import (
    CaseRecord,
    InputError,
    Mission,
    Operation,
    build_scenario,
    load_scenario,
    log_case,
    mark_sorties,
    plan_paths,
    save_scenario,
    update_scenario,
)
from qsarenv.core.values.case_record import Closing
from qsarenv.core.values.position import Position

pytestmark = pytest.mark.filterwarnings("ignore::qsarenv.core.SearchWarning")

NOON = datetime(2026, 6, 21, 12, tzinfo=timezone(timedelta(hours=2)))
PERSON = 'Núria, 7, <b>red</b> jacket & "Pipo"\nanswers to Nuri'
SMALL = {"use_osm": False, "subject": "dementia", "size": "medium", "time_zone": "Europe/Vaduz"}


def searched(scenario):
    x, y = scenario.ipp_xy
    return update_scenario(scenario, [(x, y), (x + 400, y)], Mission(pod=0.6, altitude_m=60))


def test_a_record_comes_back_from_json_with_its_entries_in_the_order_of_time():
    record = CaseRecord(incident="14", description=PERSON).logged("note", "later", NOON + timedelta(hours=1))
    record = record.logged("clue", "cap", NOON, Position(lat=47.1, lon=9.5)).closed(Closing(time=NOON + timedelta(1)))
    assert CaseRecord.from_json(json.loads(json.dumps(record.to_json()))) == record
    assert [entry.text for entry in record.log] == ["cap", "later", "Suspended"]


@pytest.mark.parametrize(
    ("entry", "parameter"),
    [
        (("note", "x" * 10_001), "text"),
        (("rumour", "x"), "kind"),
        (("note", " "), "text"),
        (("note", "x", NOON.replace(tzinfo=None)), "time"),
    ],
)
def test_a_bad_entry_is_refused(entry, parameter):
    with pytest.raises(InputError) as refusal:
        CaseRecord().logged(*entry)
    assert refusal.value.parameter == parameter


def test_the_record_goes_through_folders_updates_and_a_new_build(tmp_path):
    first = build_scenario("47.11, 9.58", clue="47.111, 9.58", incident="Steg 14", description=PERSON, **SMALL)
    save_scenario(searched(first), tmp_path / "1")
    with pytest.warns(match="stored features"):
        second = update_scenario(load_scenario(tmp_path / "1"), clue="47.109, 9.581", clue_confidence=0.3)
    again = build_scenario("47.11, 9.58", clue="47.111, 9.58", searched=second, **SMALL)

    record = again.record
    assert (record.incident, record.description) == ("Steg 14", PERSON)
    assert [entry.kind for entry in record.log] == ["clue", "result", "clue", "note"]
    assert record.log[2].place == Position(lat=47.109, lon=9.581)
    assert "30%" in record.log[2].text
    assert record.log[3].text == "Taken off the map: a clue"
    assert {str(entry.time.tzinfo) for entry in record.log} == {"Europe/Vaduz"}


def test_a_search_opens_a_suspended_case_again():
    scenario = build_scenario("47.11, 9.58", **SMALL)
    record = searched(scenario.with_record(CaseRecord().closed(Closing(time=NOON)))).record
    assert record.closing is None
    assert [entry.kind for entry in record.log] == ["closing", "note", "result"]


def test_only_sorties_that_have_not_begun_are_logged_as_tasked():
    scenario = build_scenario("47.11, 9.58", **SMALL)
    paths = plan_paths(scenario, "square", Mission(drones=1, sorties=2, battery_min=10, start=NOON))
    (entry,) = log_case(scenario, tasked=mark_sorties(paths, "1/1=flown"), time=NOON).record.log
    assert (entry.kind, entry.time) == ("tasking", NOON)
    assert re.fullmatch(r"Drone 1: sortie 2 \(12:\d\d to 12:\d\d\)", entry.text)


def test_the_command_adds_to_the_log_of_a_folder_and_changes_nothing_else(qsarenv, tmp_path):
    before = searched(build_scenario("47.11, 9.58", **SMALL))
    save_scenario(before, tmp_path)
    qsarenv(
        "log", tmp_path, "--add", PERSON, "--kind", "clue", "--time", "2026-06-21 12:00+02:00", "--place", "47.1, 9.5"
    )
    after = load_scenario(tmp_path)
    assert after.record == before.record.logged("clue", PERSON, NOON, Position(lat=47.1, lon=9.5))
    assert (after.fingerprint, len(Operation.of(after).periods)) == (before.fingerprint, 1)
    assert f"Clue: {PERSON} (47.10000° N, 9.50000° E)" in qsarenv("log", tmp_path)
    assert "--add" in qsarenv("log", tmp_path, "--place", "47.1, 9.5", status=1)


def test_the_time_zone_of_a_build_reaches_the_later_commands(qsarenv, tmp_path):
    built = build_scenario("47.11, 9.58", **SMALL | {"time_zone": "UTC+3"})
    save_scenario(update_scenario(built, clue="47.112, 9.58"), tmp_path / "map")
    plan = ["plan", tmp_path / "map", "--planner", "square", "--drones", 1, "--start", "2026-06-21 12:00"]
    qsarenv(*plan, "--out", tmp_path / "plan.geojson")
    qsarenv(*plan, "--time-zone", "UTC+1", "--out", tmp_path / "other.geojson")
    assert "2026-06-21T12:00:00+03:00" in (tmp_path / "plan.geojson").read_text()
    assert "2026-06-21T12:00:00+01:00" in (tmp_path / "other.geojson").read_text()

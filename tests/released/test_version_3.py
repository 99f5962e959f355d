"""Files of format version 3, as release 0.3.0 wrote them. They are never remade, and must always open.

The search is made up, on the sample's ground: two drones, a team on foot and a dog. The folder holds the morning. The
plan and the assignments are the afternoon's, and the handover file has the case after the find.
"""

import re
import shutil
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

from qsarenv.core import (
    Operation,
    coverage_map,
    export_mission,
    list_sorties,
    load_scenario,
    read_team,
    save_scenario,
    score_paths,
    unpack_case,
    update_scenario,
)
from qsarenv.core.files.tables.cases import read_past_cases
from qsarenv.core.values.feedback import SILENT

STORED = Path(__file__).parent / "version-3"
PLAN, ASSIGNMENTS = STORED / "plan.gpkg", STORED / "assignments.gpkg"
MORNING_POS = 0.23678
STATES = {
    ("Hawk", 1): ("flown", None),
    ("Hawk", 2): ("under way", None),
    ("Kite", 1): ("aborted", 0.4),
    ("Kite", 2): ("planned", None),
    ("Alpha", 2): ("flown", None),
    ("Rex", 1): ("under way", None),
}


@pytest.fixture
def searched(tmp_path):
    return load_scenario(shutil.copytree(STORED / "searched", tmp_path / "moved"), feedback=SILENT)


def states_of(plan, assignments):
    entries = list_sorties(plan, assignments).entries
    return {(each.drone, each.sortie): (each.state, each.flown_share) for each in entries}


def test_the_folder_has_its_case_and_its_record(searched):
    case, record = searched.case, searched.record
    assert case.last_seen.isoformat() == "2026-06-21T08:00:00+02:00"
    assert [(each.weight, each.is_clue) for each in case.hypotheses] == [(0.4, True)]
    assert (record.incident, record.description) == ("Steg 14", "Red jacket, grey cap")
    assert (str(record.zone), record.closing) == ("Europe/Vaduz", None)
    assert [(f"{each.time:%H:%M}", each.kind) for each in record.log] == [
        ("10:00", "clue"),
        ("10:30", "note"),
        ("12:00", "result"),
    ]
    assert (record.log[1].text, record.log[1].place.lat) == ("The hut is empty.", 47.111)


def test_the_folder_has_its_ground_and_its_hazards(searched):
    assert (searched.radius_m, searched.total) == (970, pytest.approx(0.812149, abs=1e-6))
    assert 1275 < searched.elevation.flat[searched.grid.cells_at(np.array([searched.ipp_xy]))[0]] < 1350
    assert searched.canopy_gap.min() < 0.5
    hazards = searched.landscape.hazards.shapes
    assert dict(hazards["kind"].value_counts()) == {"peak": 4, "chair lift": 3, "drag lift": 2, "helipad": 1, "mast": 1}
    assert hazards.loc[hazards["is_own"], ["name", "height_m"]].to_numpy().tolist() == [["Crane", 45]]


def test_the_folder_has_its_flights_and_its_team_s_report(searched):
    (morning,) = Operation.of(searched).periods
    hawk, kite, alpha = morning.flights
    assert [(each.resource.name, each.state) for each in (hawk, kite)] == [("Hawk", "flown"), ("Kite", "aborted")]
    assert (alpha.resource.name, alpha.area.pod, alpha.area.is_reported) == ("Alpha", 0.6, True)
    assert coverage_map(searched).cumulative_pos == pytest.approx(MORNING_POS, abs=1e-4)


def test_the_plan_and_the_assignments_keep_their_states_their_wind_and_their_times(searched):
    assert states_of(PLAN, ASSIGNMENTS) == STATES
    score = score_paths(searched, PLAN, assignments=ASSIGNMENTS, feedback=SILENT)
    assert (score.probability, score.length_km, score.flight_min) == pytest.approx((0.23115, 5.5029, 4.3067), rel=1e-3)
    plan = score_paths(searched, PLAN, feedback=SILENT).paths()
    assert set(plan["camera"]) == {"M3T-thermal", "M30T-thermal"}
    assert plan[["wind_mps", "wind_from_deg"]].drop_duplicates().to_numpy().tolist() == [[4, 270]]
    assert list_sorties(PLAN).entries[0].start.isoformat() == "2026-06-21T13:00:00+02:00"


def test_the_search_goes_on(searched, tmp_path):
    save_scenario(update_scenario(searched, PLAN, assignments=ASSIGNMENTS, feedback=SILENT), tmp_path / "next")
    searches = load_scenario(tmp_path / "next", feedback=SILENT).origin.searches
    assert [each.success for each in searches] == pytest.approx([MORNING_POS, 0.34150], abs=1e-4)


def test_the_sortie_that_has_not_begun_is_exported(searched, tmp_path):
    files = export_mission(PLAN, tmp_path / "missions", "wpml", scenario=searched, feedback=SILENT)
    assert [file.name for file in files] == ["drone-Kite-sortie-2.kmz"]


def test_the_handover_file_has_the_closed_case(tmp_path):
    handover = unpack_case(STORED / "handover.zip", tmp_path)
    scenario = load_scenario(handover.scenario, feedback=SILENT)
    closing = handover.record.closing
    assert scenario.record == handover.record
    assert (closing.place.lat, closing.place.lon, closing.note) == (47.113, 9.583, "Cold, but well.")
    assert coverage_map(scenario).cumulative_pos == pytest.approx(MORNING_POS, abs=1e-4)
    assert states_of(handover.paths["plan"], handover.assignments["assignments"]) == STATES
    assert [row["call_sign"] for row in read_team(handover.team)] == ["Air 1", "Air 2", "Ground 1", "Dog 1"]
    assert "Crane" in handover.hazards["mast"].read_text()


def test_the_table_of_cases_has_the_find():
    (case,) = read_past_cases(STORED / "cases.csv", SILENT)
    assert (case.subject, case.ipp.lat, case.find.lat, case.find.lon) == ("dementia", 47.11, 47.113, 9.583)


def test_no_file_names_a_folder_of_the_computer_that_made_it():
    with ZipFile(STORED / "handover.zip") as archive:
        contents = [archive.read(name) for name in archive.namelist()]
    contents += [file.read_bytes() for file in STORED.rglob("*.*")]
    assert not any(re.search(rb"/(tmp|home|root|Users)/", each) for each in contents)

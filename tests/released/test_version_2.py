"""Files of format version 2, as release 0.2.0 wrote them. They are never remade, and must always open.

The search is made up: a child on a slope, with a trail, a wood and a glove. Two periods have been flown.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
import shapely

from qsarenv.core import (
    InputError,
    Mission,
    coverage_map,
    export_mission,
    load_scenario,
    save_scenario,
    score_paths,
    update_scenario,
)
from support import hills, maps

STORED = Path(__file__).parent / "version-2"


@pytest.fixture
def searched(tmp_path):
    return load_scenario(shutil.copytree(STORED / "searched", tmp_path / "moved"))


def test_the_folder_has_its_case(searched):
    case = searched.case
    assert (searched.profile.name, searched.origin.model) == ("child, temperate, with own radii", "empirical")
    assert (case.direction_deg, case.direction_confidence, case.hours_missing) == (60, 0.7, 0.1)
    assert [(each.name, each.weight, each.is_clue) for each in case.hypotheses] == [("glove", 0.4, True)]
    assert list(searched.reach["hours"]) == [0.1]
    assert (searched.radius_m, searched.total) == (750, pytest.approx(0.786231, abs=1e-6))


def test_the_folder_has_its_ground(searched):
    assert list(searched.features["class"]) == ["linear", "woodland"]
    (cell,) = searched.grid.cells_at(np.array([(maps.X, maps.Y)]))
    assert searched.elevation.flat[cell] == pytest.approx(1200 + 3 * 44.5 + 20 * np.sin(44.5 / 6), abs=0.1)
    assert np.unique(searched.canopy_gap.round(2)).tolist() == pytest.approx([0.72, 0.86, 0.93, 1])


def test_the_folder_has_its_flights(searched):
    assert [each.length_km for each in searched.origin.searches] == pytest.approx([5.50326, 0.35], abs=1e-5)
    assert coverage_map(searched).cumulative_pos == pytest.approx(0.4387, abs=1e-4)


def test_the_search_goes_on(searched, tmp_path):
    plan = STORED / "plan.gpkg"
    save_scenario(update_scenario(searched, plan), tmp_path / "next")
    searches = load_scenario(tmp_path / "next").origin.searches
    assert len(searches) == 3
    assert searches[-1].success == pytest.approx(0.4387 + (1 - 0.4387) * 0.031963, abs=1e-4)


def test_the_plan_keeps_its_aircraft_cameras_and_schedule(searched):
    score = score_paths(searched, STORED / "plan.gpkg")
    assert list(score.paths()["camera"].unique()) == ["M3T-thermal", "M3T-wide"]
    figures = (score.probability, score.length_km, score.flight_min, score.duration_min)
    assert figures == pytest.approx((0.031963, 5.50326, 3.97999, 13.9504), rel=1e-4)


def test_the_plan_is_exported_around_its_zone_once_its_battery_is_given_for_sea_level(searched, tmp_path):
    stored, options = (
        (STORED / "plan.gpkg", tmp_path / "missions", "waypoints"),
        {"hazards": "none", "scenario": searched},
    )
    with pytest.raises(InputError, match="outlasts its battery"):  # it flies all of 5 minutes less 20%, at 1,400 m
        export_mission(*stored, **options)
    files = export_mission(*stored, Mission(battery_min=5 * 1.1), **options)
    assert len(files) == 4
    zone = maps.around_ipp(shapely.box(50, -200, 150, -100))
    assert min(shapely.LineString(hills.read_waypoints(file)).distance(zone) for file in files) >= 10

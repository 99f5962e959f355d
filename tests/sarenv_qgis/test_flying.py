"""The page Fly hands out nothing that is unsafe or out of date."""

import shutil

import pytest

from qsarenv.core import SAMPLE_ELEVATION, SAMPLE_OSM
from support import call_out, shift
from support.inspector import faults_in, sorties_in
from support.maps import CRS
from support.sheets import SECOND_COLOUR, corner_of, places_in_colour
from support.window import Window, answering, wait_until

TASKED = "(tasked)"


def first_plan(window):
    """Chooses what the planner optimised has first."""
    wait_until(lambda: "optimised" in window.incident.plans or "Error" in window.notices())
    window.incident.choose("optimised")


def refusal(window):
    window.scored()
    window.press("fly")
    wait_until(lambda: "Error" in window.notices() or window.panel.fly.folder is not None)
    assert window.panel.fly.folder is None
    return window.notices()


def built(ipp, osm, elevation, folder):
    window = Window()
    window.type_in("ipp", ipp)
    window.type_in("osm_file", str(osm))
    window.pick("climate", "Temperate")
    with answering(shutil.copy(elevation, folder.parent)):  # QGIS writes its statistics beside a raster
        window.pick("elevation", "From a file…")
    window.press("build")
    call_out.shows_the_case(window)
    window.type_in("missions_folder", str(folder))
    return window


@pytest.mark.parametrize("place", ["sample", "Andorra"])
@pytest.mark.planners("optimised")
def test_with_every_default_accepted_the_files_pass_a_separate_checker(hold, place, request, tmp_path):
    ipp, osm, elevation = "47.11, 9.58", SAMPLE_OSM, SAMPLE_ELEVATION
    if place == "Andorra":
        data = request.getfixturevalue("shared_data")
        ipp, osm, elevation = "42.54, 1.60", data / "osm" / "andorra.osm.pbf", data / "dem" / "N42E001.hgt.zip"
    window = built(ipp, osm, elevation, tmp_path / "missions")
    first_plan(window)
    assert faults_in(call_out.fly(window), elevation) == []
    assert not window["level_ground"].isVisible()


@pytest.mark.planners("optimised")
def test_a_plan_is_not_handed_out_again_once_the_launch_point_or_the_altitude_has_changed(hold, tmp_path):
    window = built("47.11, 9.58", SAMPLE_OSM, SAMPLE_ELEVATION, tmp_path / "a")
    window.incident.change(drones=1, battery_min=10.0)
    window.scored()
    first_plan(window)
    first = call_out.fly(window)
    window.reopen(tmp_path / "project" / "search.qgz")
    assert TASKED in window.incident.plans[window.incident.state.selected].name
    again = call_out.fly(window)

    window.incident.change(altitude_m=60.0)
    assert "is out of date" in refusal(window)
    assert "is out of date" in window["plan_summary"].toPlainText()
    window.incident.change(altitude_m=80.0, launch="47.113, 9.585")
    assert "is out of date" in refusal(window)

    window.press("copy")
    assert "from its drone's launch point" in refusal(window)
    assert sorted((tmp_path / "a").iterdir()) == [first, again]

    window.type_in("missions_folder", str(tmp_path / "b"))
    shift.plan_what_is_left(window)
    moved = call_out.fly(window)
    assert sorties_in(moved, SAMPLE_ELEVATION)[0].start == pytest.approx((9.585, 47.113))
    assert faults_in(moved, SAMPLE_ELEVATION, usable_min=8) == []
    files = [file for folder in (first, again, moved) for file in folder.rglob("*.*") if file.suffix != ".pdf"]
    assert [file.parent.name for file in files if file.suffix == ".kmz"] == ["withdrawn", "withdrawn", moved.name]
    names = [file.name for file in files]
    assert len(set(names)) == len(names) == 6


def test_level_ground_is_stated_with_a_tick_and_the_sheets_show_what_is_broken(window, tmp_path):
    window.incident.change(aircraft="M3T", drones=1, battery_min=5.0, missions_folder=str(tmp_path))
    window.scored()
    window.draw((300, 400))
    assert "state that the ground is level" in refusal(window)
    window.tick("level_ground")
    assert [file.name for file in call_out.fly(window).glob("*.kmz")] == ["drone-1-sortie-1.kmz"]

    window.draw((-900, 700), (-900, -700))
    (violation,) = window.incident.plans[window.incident.state.selected].score.violations
    assert violation.message in refusal(window)
    assert violation.message in window["plan_summary"].toPlainText()
    window.incident.change(format="gpx")
    text = " ".join(call_out.sheets_in(call_out.fly(window)))
    assert text.count("NOT SAFE TO FLY") == text.count("Sortie 1 of drone 1 outlasts its battery") == 2


def test_the_sheets_are_georeferenced_and_keep_a_drone_s_colour(window, tmp_path):
    window.incident.change(drones=2, format="gpx", missions_folder=str(tmp_path))
    window.scored()
    window.draw()
    window.incident.change(drone=2)
    window.draw((0, -600), (700, -600))
    corner = window.incident.plans[window.incident.state.selected].plan.flights[0].xy[1]
    file = call_out.fly(window) / "tasking.pdf"
    for page in (1, 2):
        assert corner_of(places_in_colour(file, page, SECOND_COLOUR, CRS)) == pytest.approx(corner, abs=2)

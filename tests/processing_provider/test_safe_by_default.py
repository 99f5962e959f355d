"""With every default accepted, the files pass a checker that shares no code with the product, or none are written."""

import pytest
from qgis.core import QgsProcessingException

from qsarenv.core import (
    SAMPLE_ELEVATION,
    SAMPLE_OSM,
    InputError,
    Mission,
    export_mission,
    load_scenario,
    plan_paths,
    planner_names,
    score_paths,
)
from qsarenv.core.cli import main
from qsarenv.core.values.feedback import SILENT
from support.algorithms import column, memory_layer, run, untouched
from support.inspector import faults_in

EFFORT = 0.03


@pytest.fixture(scope="module", params=["sample", "Andorra"])
def place(request, tmp_path_factory):
    """A scenario's folder with elevation, and the elevation's own file."""
    ipp, osm, elevation = "47.11, 9.58", SAMPLE_OSM, SAMPLE_ELEVATION
    if request.param == "Andorra":
        data = request.getfixturevalue("shared_data")
        ipp, osm, elevation = "42.54, 1.60", data / "osm" / "andorra.osm.pbf", data / "dem" / "N42E001.hgt.zip"
    folder = tmp_path_factory.mktemp("place") / "scenario"
    data = ["--osm", str(osm), "--elevation", str(elevation)]
    assert main(["build", "--ipp", ipp, "--climate", "temperate", *data, "--out", str(folder)]) == 0
    return folder, elevation


@pytest.mark.slow
def test_in_python(place, tmp_path):
    folder, elevation = place
    paths = plan_paths(load_scenario(folder), "optimised", effort=EFFORT, feedback=SILENT)
    for format in ("wpml", "plan", "waypoints"):
        export_mission(paths, tmp_path / format, format, feedback=SILENT)
        assert faults_in(tmp_path / format, elevation) == []


@pytest.mark.slow
def test_on_the_command_line(place, qsarenv, tmp_path):
    folder, elevation = place
    qsarenv("plan", folder, "--planner", "square", "--out", tmp_path / "plan.gpkg")
    qsarenv("export", tmp_path / "plan.gpkg", "--format", "wpml", "--out", tmp_path / "out")
    assert faults_in(tmp_path / "out", elevation) == []


@pytest.mark.slow
def test_in_the_algorithms_as_their_dialogs_open(place, tmp_path):
    folder, elevation = place
    paths = run("planpaths", untouched("planpaths") | {"MAP": str(folder / "probability.tif"), "PLANNER": "lawnmower"})
    given = {"PATHS": paths["OUTPUT"], "FORMAT": "plan", "OUTPUT": str(tmp_path)}
    results = run("exportmission", untouched("exportmission") | given)
    assert faults_in(tmp_path, elevation) == []
    assert results["NOTES"] == str(tmp_path / "pilot-notes-plan.txt")


def test_a_plan_on_a_map_without_elevation_gets_no_files(place, qsarenv, tmp_path):
    folder, elevation = place
    flat = load_scenario(folder).with_terrain(None)
    plan_paths(flat, "square", Mission(drones=1), feedback=SILENT).to_file(plan := tmp_path / "plan.gpkg")
    out = tmp_path / "out"
    with pytest.raises(InputError, match="has no elevation"):
        export_mission(plan, out, "wpml", feedback=SILENT)
    assert "has no elevation" in qsarenv("export", plan, "--format", "wpml", "--out", out, status=1)
    given = untouched("exportmission") | {"PATHS": str(plan), "FORMAT": "wpml", "OUTPUT": str(out)}
    with pytest.raises(QgsProcessingException, match="has no elevation"):
        run("exportmission", given)
    assert not out.exists()

    # The checker does find what a wrong word on the ground lets through.
    run("exportmission", given | {"LEVEL_GROUND": True})
    assert {fault.partition(":")[0] for fault in faults_in(out, elevation)} == {"ground", "ceiling"}


@pytest.mark.slow
@pytest.mark.parametrize("planner", [name for name in planner_names() if name != "optimised"])
def test_what_a_planner_makes_passes_the_check_and_the_checker(place, planner, tmp_path):
    folder, elevation = place
    scenario = load_scenario(folder)
    paths = plan_paths(scenario, planner, Mission(drones=2, sorties=2, battery_min=12), feedback=SILENT)
    assert score_paths(scenario, paths, feedback=SILENT).violations == []
    export_mission(paths, tmp_path, "wpml", feedback=SILENT)
    assert faults_in(tmp_path, elevation, usable_min=12 * 0.8) == []


def test_score_paths_gives_the_violations_as_a_layer(working):
    line = memory_layer("LineString?crs=EPSG:4326", "LineString (9.58 47.11, 9.58 47.113)")
    for ceiling_m, rules in ((120, ["ceiling"]), (150, [])):
        results = run("scorepaths", working["scorepaths"] | {"PATHS": line, "ALTITUDE_M": 130, "CEILING_M": ceiling_m})
        assert column(results["VIOLATIONS"], "rule") == rules
        assert results["VIOLATION_COUNT"] == len(rules)

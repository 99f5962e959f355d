"""Teams whose drones differ and have names, judged by their exported files."""

import re
from xml.etree import ElementTree

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import (
    SAMPLE_ELEVATION,
    SAMPLE_OSM,
    Aircraft,
    InputError,
    Mission,
    build_scenario,
    export_mission,
    plan_paths,
    read_flights,
)
from qsarenv.core.export.dji_models import PAYLOADS, PILOT_MODELS
from qsarenv.core.jobs.plans import make_plan
from qsarenv.core.values.feedback import SILENT, Feedback
from qsarenv.core.values.mission_formats import FORMATS
from qsarenv.core.values.parameters.export import DJI_MODEL, PAYLOAD
from support.inspector import faults_in, ground_of, sorties_in, waypoints_in

KITE = {"name": "Kite", "aircraft": "M3T", "altitude_m": 60, "speed_mps": 6, "battery_min": 6, "batteries": 2}
OWL = {
    "name": "Owl",
    "aircraft": "M30T",
    "altitude_m": 100,
    "speed_mps": 12,
    "battery_min": 8,
    "launch": "47.112, 9.58",
}
ALPHA = {"name": "Alpha", "kind": "foot", "budget_m": 600}
AWKWARD = ["Red 1", "Red-1", "red/1", '<b>&"Käuzchen"', "..\\CON", "?", "2", "x-sortie-3", "चील"]


@pytest.fixture(scope="module")
def scenario():
    return build_scenario(
        "47.11, 9.58", osm=SAMPLE_OSM, elevation=SAMPLE_ELEVATION, climate="temperate", size="small", feedback=SILENT
    )


@pytest.fixture(scope="module")
def paths(scenario):
    return plan_paths(scenario, "square", Mission(team=[KITE, OWL, ALPHA]), feedback=SILENT)


@pytest.fixture
def export(scenario, tmp_path):
    """Exports into a folder of the test's own, over the sample's terrain, and keeps the warnings of the last run."""

    def export(paths, format, folder="out", no_fly=None, **given):
        export.warnings = []
        feedback = Feedback(info=SILENT.info, warn=export.warnings.append)
        return export_mission(
            paths, tmp_path / folder, format, Mission(**given), scenario=scenario, no_fly=no_fly, feedback=feedback
        ).exported

    return export


def drawn(scenario, names):
    """A short loop for each drone, each 60 m north of the last."""
    loop = np.array([(0, 0), (150, 0), (150, 20), (0, 0)]) + scenario.ipp_xy
    lines = [shapely.LineString(loop + np.array([0, 60 * row])) for row in range(len(names))]
    return gpd.GeoDataFrame({"drone": names}, geometry=lines, crs=scenario.crs)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("format", ["wpml", "plan", "waypoints", "litchi"])
def test_each_drone_flies_its_own_row_over_the_terrain(export, paths, tmp_path, format):
    export(paths, format, team=[ALPHA, OWL, KITE])
    sorties = sorties_in(tmp_path / "out", SAMPLE_ELEVATION)
    assert [(each.drone, each.number) for each in sorties] == [("Kite", 1), ("Kite", 2), ("Owl", 1)]
    for row, start, rates_mps in ((KITE, (9.58, 47.11), (6, 6)), (OWL, (9.58, 47.112), (6, 5))):
        for sortie in (each for each in sorties if each.drone == row["name"]):
            assert np.ptp(sortie.xyz[:, 2]) > 15
            assert sortie.above_ground_m == pytest.approx(row["altitude_m"], abs=5)
            assert sortie.start == pytest.approx(start, abs=1e-6)
        figures = {"usable_min": 0.8 * row["battery_min"], "speed_mps": row["speed_mps"], "rates_mps": rates_mps}
        assert not [fault for fault in faults_in(tmp_path / "out", SAMPLE_ELEVATION, **figures) if row["name"] in fault]
    back = read_flights(sorted((tmp_path / "out").iterdir()), feedback=SILENT)
    assert back[["drone", "sortie", "speed_mps"]].to_numpy().tolist() == [
        ["Kite", 1, 6],
        ["Kite", 2, 6],
        ["Owl", 1, 12],
    ]


def test_drawn_lines_get_the_height_the_aircraft_and_the_launch_point_of_their_names(export, scenario, tmp_path):
    exported = export(drawn(scenario, ["kite", "Owl"]), "wpml", team=[OWL, KITE], launch="47.1098, 9.5795")
    assert [(file.dji_model.drone, file.speed_mps) for file in exported.files] == [(77, 6), (67, 12)]
    kite, owl = sorties_in(tmp_path / "out", SAMPLE_ELEVATION)
    assert (kite.drone, *kite.start) == ("Kite", pytest.approx(9.5795), pytest.approx(47.1098))
    assert owl.start == pytest.approx((9.58, 47.112))
    assert kite.above_ground_m == pytest.approx(60, abs=5)
    assert owl.above_ground_m == pytest.approx(100, abs=5)


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ({"max_range_m": 100}, "drone Owl goes 15. m from the launch point"),
        ({"max_height_m": 90}, "drone Owl climbs to"),
        ({"ceiling_m": 70}, "drone Owl flies"),
        ({"battery_min": 1}, "drone Owl outlasts its battery"),
        ({"aircraft": "ideal", "battery_min": 1}, "drone Owl outlasts its battery"),
        ({"aircraft": Aircraft(name="Slow", climb_mps=3, descent_mps=3, top_speed_mps=11)}, "Slow flies at most 11"),
    ],
)
def test_a_rows_limit_binds_only_the_drone_of_its_name(export, scenario, cells, said):
    lines = drawn(scenario, ["Kite", "Owl"]).assign(speed_mps=12)
    with pytest.raises(InputError, match=said) as caught:
        export(lines, "plan", team=[{"name": "Owl", **cells}, {"name": "Kite"}])
    assert "Kite" not in str(caught.value)


def test_a_rows_altitude_overrules_only_its_own_drones_mission_file(export, scenario, tmp_path):
    export(drawn(scenario, ["Kite", "Owl"]), "plan", "first", altitude_m=50)
    missions = read_flights(sorted((tmp_path / "first").iterdir()), feedback=SILENT)
    export(missions, "plan", team=[{"name": "Owl", "altitude_m": 90}, {"name": "Kite"}])
    kite, owl = sorties_in(tmp_path / "out", SAMPLE_ELEVATION)
    assert kite.above_ground_m == pytest.approx(50, abs=5)
    assert owl.above_ground_m == pytest.approx(90, abs=5)


def test_a_low_zone_binds_only_those_who_would_enter_it(export, scenario):
    lines = drawn(scenario, ["Kite", "Owl", "Alpha"])
    team = [KITE, OWL | {"launch": None}, ALPHA]

    def zone_at_corner(row, upper_m):
        corner = shapely.Point(lines.geometry[row].coords[1]).buffer(8)
        return gpd.GeoDataFrame({"upper_m": [upper_m], "upper_from": "ground"}, geometry=[corner], crs=scenario.crs)

    for row, upper_m in ((1, 75), (2, 10)):
        assert len(export(lines, "plan", no_fly=zone_at_corner(row, upper_m), team=team).files) == 2
    with pytest.raises(InputError, match="drone Kite enters a no-fly zone"):
        export(lines, "plan", no_fly=zone_at_corner(0, 75), team=team)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("planned_for", "given"),
    [
        ({"team": [KITE, OWL, ALPHA]}, {}),
        ({"team": [KITE, ALPHA]}, {"aircraft": "M30T", "speed_mps": 8}),
        ({"team": [KITE, OWL]}, {"team": [OWL | {"altitude_m": 90}, KITE | {"batteries": 1, "speed_mps": 7}]}),
        ({"drones": 2, "battery_min": 5}, {"team": [{"name": "A", "reserve_percent": 10}, {"name": "B"}]}),
        ({"drones": 1, "aircraft": "ideal", "budget_m": 800, "sorties": 2}, {"launch": "47.1098, 9.5795"}),
    ],
)
def test_a_plan_gives_the_files_and_the_warnings_of_its_layer(export, scenario, tmp_path, planned_for, given):
    mission = Mission(**planned_for)
    plan = make_plan(scenario, "square", mission, feedback=SILENT)
    export(plan, "wpml", "of-plan", **given)
    warnings = export.warnings
    export(plan_paths(scenario, "square", mission, feedback=SILENT), "wpml", "of-layer", **given)
    assert contents(tmp_path / "of-plan") == contents(tmp_path / "of-layer")
    assert sorted(warnings) == sorted(export.warnings)
    assert any("gives it batteries for 1" in text for text in warnings) == ("'batteries': 1" in str(given))


def test_teams_on_foot_change_nothing_in_the_aircrafts_files_and_are_named_once(export, paths, tmp_path):
    exported = export(paths, "wpml", "mixed")
    (warning,) = [text for text in export.warnings if "Alpha" in text]
    assert "as GPX or KML" in warning
    assert [bool(each.files) for each in exported.briefings] == [True, True, True, False]
    export(paths[paths["drone"] != "Alpha"], "wpml", "drones")
    assert contents(tmp_path / "mixed") == contents(tmp_path / "drones")
    with pytest.raises(InputError, match=r"team on foot\. Use the format gpx or kml"):
        export(paths[paths["drone"] == "Alpha"], "wpml")


def test_a_walk_lies_on_the_ground_and_is_not_in_the_pilots_notes(export, paths, tmp_path):
    notes = export(paths, "gpx").notes.read_text(encoding="utf-8")
    assert "Owl" in notes
    assert "Alpha" not in notes
    points = ElementTree.parse(tmp_path / "out" / "drone-Alpha-sortie-1.gpx").findall(".//{*}rtept")
    lon, lat, z = np.array([(each.get("lon"), each.get("lat"), each.findtext("{*}ele")) for each in points], float).T
    assert z == pytest.approx(ground_of(SAMPLE_ELEVATION)((lon, lat)), abs=0.5)
    export(paths, "kml")
    assert "clampToGround" in (tmp_path / "out" / "drone-Alpha-sortie-1.kml").read_text(encoding="utf-8")


def test_names_give_safe_and_different_files_whatever_their_order(export, scenario, tmp_path):
    lines = drawn(scenario, AWKWARD)
    exported = export(lines, "plan")
    files = {each.drone: each.files[0] for each in exported.briefings}
    assert len({name.casefold() for name in files.values()}) == len(AWKWARD)
    assert not [name for name in files.values() if re.search(r'[<>:"/\\|?*_. &]', name.removesuffix(".plan"))]
    for clean in ("Red-1", "2", "चील"):
        assert files[clean] == f"drone-{clean}-sortie-1.plan"
    notes = exported.notes.read_text(encoding="utf-8")
    assert all(f"Drone {name}, sortie 1 (M3T)" in notes for name in AWKWARD)

    again = export(lines[::-1], "plan", altitude_m=70)
    assert {each.drone: each.files[0] for each in again.briefings} == files
    assert {waypoints_in(file)[0, 2] for file in (tmp_path / "out").glob("*.plan")} == {70}


@pytest.mark.parametrize("format", FORMATS)
def test_files_import_again_under_their_drones(export, scenario, tmp_path, format):
    export(drawn(scenario, AWKWARD), format)
    back = read_flights(sorted((tmp_path / "out").iterdir()), feedback=SILENT).to_crs(scenario.crs)
    assert list(back["drone"].iloc[back.bounds["miny"].argsort()]) == AWKWARD


@pytest.mark.parametrize("job", [make_plan, plan_paths])
@pytest.mark.parametrize(
    "given", [{"aircraft": "ideal"}, {"team": [{"name": "1", "aircraft": "ideal"}, {"name": "2"}]}]
)
def test_the_papers_drone_frees_no_real_aircraft_of_its_battery_and_limits(export, scenario, job, given):
    mission = Mission(drones=2, aircraft="M30T", battery_min=4, max_range_m=900)
    paths = job(scenario, "square", mission, feedback=SILENT)
    for format in ("gpx", "plan"):
        drone = export(paths, format, format, **given).plan.drones[0]
        assert (drone.aircraft, drone.battery_s, drone.max_range_m) == ("M30T", pytest.approx(0.8 * 240), 900)
        assert any("ideal, is given, but the paths are for the M30T" in text for text in export.warnings)
    with pytest.raises(InputError, match="outlasts its battery"):
        export(paths, "plan", aircraft="ideal", speed_mps=3)


def test_the_choices_of_an_export_are_those_that_it_knows():
    for parameter, known in ((PAYLOAD, PAYLOADS), (DJI_MODEL, PILOT_MODELS)):
        assert parameter.names == list(known)


def test_a_prefix_starts_each_name_and_cannot_leave_the_folder(scenario, tmp_path):
    lines = drawn(scenario, ["Kite"])
    (file,) = export_mission(lines, tmp_path, "gpx", prefix="period-2-", feedback=SILENT)
    assert file == tmp_path / "period-2-drone-Kite-sortie-1.gpx"
    with pytest.raises(InputError, match="cannot start a file's name"):
        export_mission(lines, tmp_path, "gpx", prefix="../", feedback=SILENT)

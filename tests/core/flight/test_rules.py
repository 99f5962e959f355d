"""One check judges a plan for its score and for its export, and no unsafe file is written."""

import json
import re

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import Aircraft, InputError, Mission, export_mission, plan_paths, score_paths
from qsarenv.core.geo.projection import to_xy
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.mission_formats import FORMATS
from support import hills, maps
from support.log import Log

FOR_AIRCRAFT = [name for name in FORMATS if name not in ("gpx", "kml")]
IPP = np.array([maps.X, maps.Y])
LOOP = [(0, 0), (400, 0), (400, 300), (0, 0)]
ZONE = maps.around_ipp(shapely.box(150, 100, 250, 400))


def slope(xy):
    return 1000 + 0.2 * (np.asarray(xy)[..., 0] - maps.X)


def ridge(xy):
    """A round hill of 300 m, 500 m east of the IPP."""
    return 1000 + 300 * np.exp(-((np.asarray(xy) - IPP - (500, 0)) ** 2).sum(axis=-1) / 150**2)


LEVEL = maps.uniform(101)
SLOPE = hills.over(LEVEL, slope)
HILL = hills.over(LEVEL, ridge)
WAVES = hills.over(LEVEL, hills.hills(1, 200))


def layer(*routes, **fields):
    lines = [shapely.LineString(IPP + np.array(route)) for route in routes]
    return gpd.GeoDataFrame(dict(fields), index=range(len(lines)), geometry=lines, crs=maps.CRS)


def with_zone(paths):
    return paths.assign(zones=gpd.GeoSeries([ZONE], crs=maps.CRS).to_crs(4326)[0].wkt, margin_m=20.0)


def export(paths, folder, format="plan", scenario=SLOPE, feedback=SILENT, **settings):
    level_ground = settings.pop("level_ground", False)
    return export_mission(
        paths,
        folder,
        format,
        Mission(**settings),
        hazards="none",
        scenario=scenario,
        level_ground=level_ground,
        feedback=feedback,
    )


AROUND_THE_HILL = [(0, 0), (0, 500), (1000, 500), (1000, 0), (1000, 500), (0, 500), (0, 0)]
CASES = {
    "battery": (SLOPE, layer([(0, 0), (0, 2500)] * 5 + [(0, 0)]), {}, (42, 45)),
    "battery, not known": (SLOPE, layer(LOOP), {"aircraft": "ardupilot"}, (2, 6)),
    "battery, named in the line": (
        SLOPE,
        layer([(0, 0), (0, 2100)] * 4 + [(0, 0)], aircraft="Mini4Pro", corners="through"),
        {},
        (28, 31),
    ),
    "ceiling": (SLOPE, layer(LOOP), {"altitude_m": 130}, (129.9, 130.1)),
    "ceiling, by the tolerance": (
        WAVES,
        layer([(0, 0), (2000, 0), (0, 0)], link="ignore"),
        {"altitude_m": 120},
        (120.1, 125),
    ),
    "ceiling, typed as the default": (
        SLOPE,
        layer(LOOP, altitude_m=130, ceiling_m=150),
        {"ceiling_m": 120},
        (129, 131),
    ),
    "elevation, too coarse": (hills.over(LEVEL, slope, cells=40, cell_m=150.0), layer(LOOP), {}, (149, 151)),
    "separation": (SLOPE, layer(LOOP, [(200, -300), (200, 600)]), {}, (0, 3)),
    "launch": (SLOPE, layer(LOOP, [(400, 300), (0, 0)], drone=[1, 1], sortie=[1, 2]), {}, (499, 501)),
    "zone": (SLOPE, with_zone(layer(LOOP)), {}, (0, 0)),
    "zone, by its margin": (SLOPE, with_zone(layer([(0, 0), (0, 90), (400, 90), (0, 0)])), {}, (9.9, 10.1)),
    "way home": (SLOPE, with_zone(layer(LOOP[:3])), {}, None),
    "way home, on a lost link": (SLOPE, with_zone(layer([(0, 0), (400, 0), (400, 300), (400, 0), (0, 0)])), {}, None),
    "link": (HILL, layer(AROUND_THE_HILL), {}, (900, 1100)),
    "height limit": (SLOPE, layer(LOOP, aircraft="M3T", max_height_m=150), {}, (159.9, 160.1)),
    "return height": (HILL, layer(AROUND_THE_HILL, aircraft="M3T", max_height_m=150, link="ignore"), {}, (335, 341)),
    "range": (SLOPE, layer(LOOP, aircraft="M3T", max_range_m=450), {}, (499.9, 500.1)),
    "aircraft, without the camera": (SLOPE, layer(LOOP, aircraft="M3E", camera="M3T-thermal"), {}, None),
    "aircraft, too slow": (SLOPE, layer(LOOP, aircraft="M3T", speed_mps=40), {}, None),
}


@pytest.mark.parametrize("case", CASES)
def test_a_broken_rule_is_in_the_score_stops_the_aircrafts_files_and_is_told_with_a_gpx(case, tmp_path):
    scenario, paths, settings, figures = CASES[case]
    log = Log()
    (violation,) = score_paths(scenario, paths, Mission(**settings), feedback=log.feedback).violations
    assert violation.rule == case.partition(",")[0]
    assert figures is None or figures[0] <= violation.figure <= figures[1]
    assert violation.fix in violation.message
    assert log.warned(violation.message)

    with pytest.raises(InputError, match=re.escape(violation.message)):
        export(paths, tmp_path, "waypoints", scenario, **settings)
    assert not list(tmp_path.iterdir())

    log = Log()
    files = export(paths, tmp_path, "gpx", scenario, log.feedback, **settings)
    assert [file.exists() for file in files] == [True] * len(paths)
    assert [each.message for each in files.violations] == [violation.message]
    assert log.warned(violation.message)
    assert f"NOT SAFE TO FLY. {violation.message}" in files.notes.read_text(encoding="utf-8")


@pytest.mark.parametrize(("case", "place"), [("range", (400, 300)), ("launch", (400, 300)), ("separation", (200, 0))])
def test_a_violation_says_where(case, place):
    scenario, paths, *_ = CASES[case]
    (violation,) = score_paths(scenario, paths, feedback=SILENT).violations
    offset = np.subtract(to_xy(violation.place, maps.CRS), IPP)
    assert offset[0] == pytest.approx(place[0], abs=5)
    assert offset[1] == pytest.approx(place[1], abs=5) or case == "separation"  # the lines cross twice
    assert str(violation.place) in violation.message


def test_an_own_aircraft_is_not_sent_faster_than_it_flies(tmp_path):
    slow = Aircraft(name="Slow", climb_mps=3, descent_mps=3, battery_min=20, top_speed_mps=12)
    with pytest.raises(InputError, match="flies at most 12 m/s"):
        export(layer(LOOP, speed_mps=14), tmp_path, aircraft=slow)


@pytest.mark.slow
def test_a_plan_saved_as_a_shapefile_asks_for_its_zones_and_is_then_exported(qsarenv, steg, tmp_path):
    gpd.GeoSeries([ZONE.buffer(20)], crs=maps.CRS).to_file(zones := tmp_path / "zones.gpkg")
    team = ["--drones", 1, "--battery-min", 12, "--no-fly", zones]
    qsarenv("plan", steg, "--planner", "spiral", *team, "--out", tmp_path / "plan.shp")
    command = ["export", tmp_path / "plan.shp", "--format", "plan", "--level-ground", "--out", tmp_path / "out"]
    assert "Give the zones" in qsarenv(*command, status=1)
    assert "Give their scenario" in qsarenv(*command, "--no-fly", zones, status=1)
    assert qsarenv(*command, "--no-fly", zones, "--scenario", steg).strip().endswith("drone-1-sortie-1.plan")


def test_the_papers_drone_breaks_no_rule_of_an_aircraft():
    paths = layer([(0, 0), (0, 2500)] * 9, LOOP, altitude_m=300)
    assert score_paths(SLOPE, paths, Mission(aircraft="ideal"), feedback=SILENT).violations == []


@pytest.mark.parametrize("format", FOR_AIRCRAFT)
def test_without_elevation_the_user_must_state_that_the_ground_is_level(format, tmp_path):
    with pytest.raises(InputError, match=r"has no elevation.*state that the ground is level"):
        export(layer(LOOP), tmp_path, format, LEVEL)
    assert not list(tmp_path.iterdir())
    assert len(export(layer(LOOP), tmp_path, format, LEVEL, level_ground=True)) == 1


@pytest.mark.parametrize("format", FOR_AIRCRAFT)
def test_a_team_on_foot_gets_no_file_for_an_aircraft(format, tmp_path):
    with pytest.raises(InputError, match=r"team on foot\. Use the format gpx or kml"):
        export(layer(LOOP, camera="foot"), tmp_path, format)
    assert export(layer(LOOP, camera="foot"), tmp_path, "gpx").violations == []


@pytest.mark.parametrize(("format", "aircraft"), [("wpml", "M3T"), ("djifly", "Mini4Pro")])
def test_a_plan_for_the_papers_drone_is_judged_as_the_formats_aircraft(format, aircraft, tmp_path):
    def planned(**settings):
        return plan_paths(SLOPE, "square", Mission(aircraft="ideal", **settings), feedback=SILENT)

    log = Log()
    files = export(planned(drones=1, budget_m=3000), tmp_path / "short", format, feedback=log.feedback)
    assert [each.aircraft for each in files.sorties] == [aircraft]
    assert len([text for text in log.warnings if "ideal" in text]) == 1
    with pytest.raises(InputError, match=f"outlasts its battery.*plan it again for the {aircraft}"):
        export(planned(drones=1, budget_m=20_000), tmp_path / "long", format)
    with pytest.raises(InputError, match="could collide"):
        export(planned(drones=3, budget_m=3000), tmp_path / "team", format)


@pytest.mark.parametrize("format", ["gpx", "kml"])
def test_a_file_for_looking_at_needs_no_elevation(format, tmp_path):
    off_the_raster = layer([(0, 0), (4000, 0)])
    for paths, scenario in ((off_the_raster, SLOPE), (layer(LOOP, elevation_file="lost/elevation.tif"), None)):
        log = Log()
        (file,) = export(paths, tmp_path, format, scenario, log.feedback)
        assert file.exists()
        assert log.warned("written without elevation")
        with pytest.raises(InputError, match="elevation"):
            export(paths, tmp_path, "plan", scenario, level_ground=True)


def test_a_planned_route_whose_start_is_cut_off_takes_off_at_its_launch_point_or_not_at_all(tmp_path):
    paths = plan_paths(SLOPE, "square", Mission(drones=1, battery_min=10), feedback=SILENT)
    paths.geometry = [shapely.LineString(paths.geometry[0].coords[5:])]
    with pytest.raises(InputError, match="from its drone's launch point"):
        export(paths, tmp_path, "waypoints")
    (file,) = export(paths, tmp_path, "waypoints", launch=maps.at(0, 0))
    points = hills.dense(hills.read_waypoints(file))
    assert points[0, :2] == pytest.approx(IPP, abs=1)
    assert points[:, 2] + slope(IPP) - slope(points[:, :2]) == pytest.approx(80, abs=0.3)


def test_a_planner_leaves_room_under_the_ceiling(tmp_path):
    with pytest.raises(InputError, match="Fly at 115 m or lower"):
        plan_paths(WAVES, "square", Mission(drones=1, altitude_m=120), feedback=SILENT)
    paths = plan_paths(WAVES, "square", Mission(drones=1, altitude_m=115, battery_min=15), feedback=SILENT)
    (file,) = export(paths, tmp_path, "waypoints", WAVES)
    points, ground = hills.dense(hills.read_waypoints(file)), hills.hills(1, 200)
    assert 116 < (points[:, 2] + ground(IPP) - ground(points[:, :2])).max() <= 120


@pytest.mark.slow
def test_under_a_height_limit_a_planner_stays_where_the_way_home_clears_the_ground(tmp_path):
    paths = plan_paths(HILL, "pizza", Mission(drones=2, max_height_m=150, altitude_m=100), feedback=SILENT)
    files = export(paths, tmp_path, "waypoints", HILL)
    assert all(each.return_height_m <= each.height_limit_m <= 150 for each in files.sorties)
    assert abs(files.sorties[0].return_height_m - files.sorties[1].return_height_m) >= 10
    for sortie in files.sorties:
        for name in sortie.files:
            ways_home = np.linspace(hills.dense(hills.read_waypoints(tmp_path / name), 20)[:, :2], IPP, 100)
            assert ridge(ways_home).max() - ridge(IPP) + 45 < sortie.return_height_m


def test_the_folder_and_python_tell_where_to_take_off_and_what_to_set(tmp_path):
    files = export(layer(AROUND_THE_HILL), tmp_path, "waypoints", HILL, link="ignore")
    assert files == [tmp_path / "drone-1-sortie-1.waypoints"]
    (sortie,) = files.sorties
    assert to_xy(sortie.launch, maps.CRS) == pytest.approx(IPP, abs=0.01)
    assert sortie.launch_height_m == pytest.approx(1000, abs=0.1)
    assert 335 < sortie.return_height_m <= 341 < sortie.height_limit_m + 5  # the hill, and half of the altitude
    notes = files.notes.read_text(encoding="utf-8")
    assert files.notes.parent == tmp_path
    assert f"{sortie.launch.lat:.5f}" in notes
    assert re.search(rf"Return height: +{sortie.return_height_m} m above take-off", notes)
    assert re.search(rf"Height limit: +{sortie.height_limit_m:.0f} m above take-off", notes)


def test_files_of_an_earlier_export_are_neither_left_beside_the_new_ones_nor_lost(tmp_path):
    export(layer(LOOP, -np.array(LOOP)), tmp_path)
    earlier = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(InputError, match=r"drone-2-sortie-1\.plan.*Choose another folder"):
        export(layer(LOOP), tmp_path, altitude_m=60)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == earlier


def test_the_hovering_between_a_sorties_files_has_to_fit_the_battery(tmp_path):
    zigzag = layer([(20 * step, 30 * (step % 2)) for step in range(30)] + [(0, 0)])

    def files(count):
        mission = Mission(battery_min=10)
        return export_mission(
            zigzag,
            tmp_path / str(count),
            "plan",
            mission,
            hazards="none",
            scenario=SLOPE,
            max_waypoints=count,
            feedback=SILENT,
        )

    assert len(files(16)) == 2
    with pytest.raises(InputError, match=r"needs 30 files, and hovers for 14\.5 minutes"):
        files(2)


def test_the_command_lists_the_violations(qsarenv, steg, tmp_path):
    layer(LOOP, altitude_m=150).to_file(tmp_path / "high.gpkg")
    (violation,) = json.loads(qsarenv("score", steg, tmp_path / "high.gpkg", "--json"))["violations"]
    assert (violation["rule"], violation["drone"], violation["sortie"]) == ("ceiling", "1", 1)
    assert violation["message"] in qsarenv.log
    assert json.loads(qsarenv("score", steg, tmp_path / "high.gpkg", "--ceiling-m", 160, "--json"))["violations"] == []

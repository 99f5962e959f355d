"""A zone binds at the heights that it covers, when a search is planned, scored and exported."""

import json
import re

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import (
    SAMPLE_ELEVATION,
    SAMPLE_OSM,
    InputError,
    Mission,
    build_scenario,
    compare_plans,
    load_scenario,
    plan_paths,
    score_paths,
)
from qsarenv.core.values.feedback import SILENT
from support.log import Log
from support.zones import AWKWARD, Z1, Z2, ed318, in_degrees, metres_inside

PLAN = ["--size", "small", "--planner", "lawnmower", "--drones", 1, "--budget-km", 70]
EVERYWHERE = in_degrees(shapely.box(-9000, -9000, 9000, 9000))


@pytest.fixture(scope="module")
def level(steg):
    return load_scenario(steg).within_radius(600)


@pytest.fixture(scope="module")
def hills():
    return build_scenario(
        "47.11, 9.58",
        osm=SAMPLE_OSM,
        elevation=SAMPLE_ELEVATION,
        size="small",
        subject="dementia",
        feedback=SILENT,
    )


def planned(scenario, zones, feedback=SILENT, **mission):
    return plan_paths(scenario, "lawnmower", Mission(drones=1, **mission), no_fly=zones, feedback=feedback)


def test_the_log_names_what_binds_and_counts_the_rest(qsarenv, steg, tmp_path):
    zones = AWKWARD / "zones-ed318-no-restriction.json"
    qsarenv("plan", steg, *PLAN, "--no-fly", zones, "--out", tmp_path / "p.gpkg")
    assert "that bind: Z2. Zones that do not: 1 at other heights, 1 without a restriction." in qsarenv.log
    assert metres_inside(tmp_path / "p.gpkg", Z2) == 0


def test_at_80_m_only_the_cell_with_a_ceiling_of_0_is_closed(qsarenv, steg, tmp_path):
    qsarenv("plan", steg, *PLAN, "--no-fly", AWKWARD / "zones-ceilings.geojson", "--out", tmp_path / "p.gpkg")
    west, _, east = gpd.read_file(AWKWARD / "zones-ceilings.geojson").geometry
    assert metres_inside(tmp_path / "p.gpkg", east) == 0
    assert metres_inside(tmp_path / "p.gpkg", west) > 100


def test_a_line_and_a_point_get_the_margin(level):
    zones = AWKWARD / "zones-wire-and-mast.geojson"
    paths = planned(level, zones, aircraft="ideal", budget_m=70_000, no_fly_margin_m=50)
    for shape in gpd.read_file(zones).to_crs(paths.crs).geometry:
        assert 50 <= paths.distance(shape).min() < 55


@pytest.mark.parametrize(
    ("lower", "upper", "reference", "binds"),
    [
        (86, 500, "AGL", False),
        (84, 500, "AGL", True),
        (0, 74, "AGL", False),
        (0, 76, "AGL", True),
        (5000, 6000, "AMSL", True),
    ],
)
def test_a_zone_binds_within_the_tolerance_and_wherever_that_is_not_known(
    level, tmp_path, lower, upper, reference, binds
):
    paths = planned(level, ed318(tmp_path / "z.json", (Z2, lower, upper, reference)), altitude_m=80, battery_min=90)
    assert (metres_inside(paths, Z2) == 0) == binds


def test_a_low_zone_binds_the_climb_from_the_launch_point(level, tmp_path):
    with pytest.raises(InputError, match=r"launch point .* lies inside a no-fly zone"):
        planned(level, ed318(tmp_path / "z.json", (EVERYWHERE, 0, 30, "AGL")))


def test_a_floor_above_the_sea_closes_only_the_ground_that_reaches_it(hills, tmp_path):
    def highest_m(paths):
        return hills.landscape.ground_at(paths.segmentize(5).get_coordinates().to_numpy()).max()

    floor_m = float(hills.landscape.ground_at(np.array([hills.ipp_xy]))[0]) + 85 + 60
    assert highest_m(planned(hills, None, battery_min=90)) + 85 > floor_m + 20
    paths = planned(
        hills, ed318(tmp_path / "z.json", (EVERYWHERE, floor_m, 5000, "AMSL")), battery_min=90, link="ignore"
    )
    assert floor_m - 30 < highest_m(paths) + 85 < floor_m
    assert not [each for each in score_paths(hills, paths, feedback=SILENT).violations if each.rule == "zone"]

    log = Log()
    planned(hills, ed318(tmp_path / "z.json", (EVERYWHERE, 4000, 5000, "AMSL")), log.feedback)
    assert not log.warned("zones")


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["gpkg", "geojson", "kml"])
def test_a_zone_overhead_is_kept_for_a_higher_altitude(qsarenv, steg, tmp_path, suffix):
    zones = ed318(tmp_path / "z.json", (Z2, 100, 500, "AGL"), (Z1, 0, 500, "AGL"))
    plan = tmp_path / f"p.{suffix}"
    qsarenv("plan", steg, "--size", "small", "--planner", "spiral", "--drones", 1, "--no-fly", zones, "--out", plan)
    assert metres_inside(plan, Z2) > 100

    def rules(*options):
        return [each["rule"] for each in json.loads(qsarenv("score", steg, plan, "--json", *options))["violations"]]

    assert "zone" not in rules()
    assert "zone" in rules("--altitude-m", 100)
    export = ["export", plan, "--format", "plan", "--level-ground", "--battery-min", 60, "--out", tmp_path / "m"]
    assert "enters a no-fly zone" in qsarenv(*export, "--altitude-m", 100, status=1)
    qsarenv(*export)


def test_each_drone_is_checked_at_its_own_height(level, tmp_path):
    paths = planned(level, ed318(tmp_path / "z.json", (Z2, 100, 500, "AGL")), aircraft="ideal", budget_m=70_000)
    both = gpd.pd.concat([paths, paths.assign(drone=2, altitude_m=110.0)], ignore_index=True)
    assert [(each.rule, each.drone) for each in score_paths(level, both, feedback=SILENT).violations] == [("zone", "2")]


def test_the_altitude_that_is_chosen_stays_under_a_zone_that_covers_the_search(level, tmp_path):
    assert planned(level, None, altitude_m="auto", battery_min=38)["altitude_m"].min() > 45
    paths = planned(level, ed318(tmp_path / "z.json", (EVERYWHERE, 50, 500, "AGL")), altitude_m="auto", battery_min=38)
    assert set(paths["altitude_m"]) == {45}


def test_a_comparison_has_the_zones_that_bind(level, tmp_path):
    zones = ed318(tmp_path / "z.json", (Z2, 0, 500, "AGL"), (EVERYWHERE, 300, 500, "AGL"))
    compared = compare_plans(level, plans=["spiral"], mission=Mission(drones=1), no_fly=zones, feedback=SILENT)
    assert compared.no_fly.area == pytest.approx(np.pi * 250**2, rel=0.01)
    assert "zone" not in compared.ranking()["notes"][0]


@pytest.mark.parametrize(("floor_m", "crosses"), [(100, True), (900, False)])
def test_the_level_way_home_may_enter_a_zone_that_the_route_passes_beneath(hills, tmp_path, floor_m, crosses):
    log = Log()
    paths = planned(hills, ed318(tmp_path / "z.json", (EVERYWHERE, floor_m, 2000, "AGL")), log.feedback, link="ignore")
    assert score_paths(hills, paths, feedback=SILENT).plan.zones is None
    assert log.warned("the straight way home of drone 1 crosses a no-fly zone") == crosses


@pytest.mark.parametrize("upper", ["9.000 ft MSL", "9,000 ft MSL", "9 ft MSL"])
def test_an_upper_limit_with_thousands_or_under_the_ground_frees_no_zone(hills, tmp_path, upper):
    text = (AWKWARD / "zones-openair.txt").read_text()
    (tmp_path / "zones.txt").write_text(re.sub(r"(?m)^AH .*$", f"AH {upper}", text))
    for zones, is_entered in ((tmp_path / "zones.txt", False), (None, True)):
        paths = plan_paths(hills, "square", Mission(drones=1), no_fly=zones, feedback=SILENT)
        assert (metres_inside(paths, Z2) > 0) == is_entered


def test_a_radius_in_another_unit_is_not_dropped(level):
    mast = gpd.GeoDataFrame({"radius_km": [0.25]}, geometry=[Z2.centroid], crs=4326)
    with pytest.raises(InputError, match="“radius_km” is not read as a radius"):
        planned(level, mast)

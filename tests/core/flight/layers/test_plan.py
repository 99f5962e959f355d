"""A plan is carried whole: through layers, edits, files, scores and exports."""

import json
import math
import re
import tempfile
from dataclasses import asdict
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from qsarenv.core import (
    InputError,
    Mission,
    compare_plans,
    load_scenario,
    plan_paths,
    read_flights,
    sample_persons,
    score_paths,
)
from qsarenv.core.files.staging import staged
from qsarenv.core.files.vectors.vector import read_layer, save_layer
from qsarenv.core.flight.layers.plan_from_layer import plan_from_layer
from qsarenv.core.flight.layers.plan_to_layer import drone_layer, sortie_layer
from qsarenv.core.flight.plan import Plan
from qsarenv.core.flight.resource import Resource
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.log import Log
from support.zones import EAST, feature, polygon, write_geojson

SCENARIO = maps.uniform()
points = st.tuples(st.integers(-1500, 1500), st.integers(-1500, 1500))
routes = st.lists(points, min_size=2, max_size=5, unique=True).map(lambda xy: np.add(xy, (maps.X, maps.Y)))
settings = st.fixed_dictionaries(
    {
        "altitude_m": st.floats(10, 150),
        "fov_deg": st.floats(20, 100),
        "speed_mps": st.floats(1, 20),
        "budget_m": st.floats(100, 30_000) | st.just(math.inf),
        "turnaround_s": st.floats(0, 900),
    },
    optional={"pod": st.floats(0.1, 1), "sweep_width_m": st.floats(5, 80)},
)
aircraft = st.fixed_dictionaries(
    {
        "aircraft": st.sampled_from(["M3T", "X10", "Ours, <2>"]),
        "climb_mps": st.floats(1, 9),
        "descent_mps": st.floats(1, 6),
        "acceleration_mps2": st.floats(1, 4),
        "airspeed_mps": st.floats(10, 16),
        "wind_rating_mps": st.floats(5, 12),
        "height_cap_m": st.floats(500, 1500),
        "ceiling_m": st.sampled_from([120.0, 200.0]),
        "battery_s": st.floats(300, 3000),
    },
    optional={
        "corners": st.just("stop"),
        "max_height_m": st.floats(150, 500),
        "max_range_m": st.floats(100, 5000),
        "separation_m": st.floats(5, 90),
        "vertical_separation_m": st.floats(5, 30),
    },
)
settings |= st.builds(
    lambda own, its: own | its | {"budget_m": its["battery_s"] * own["speed_mps"]}, settings, aircraft
)


@st.composite
def plans(draw):
    zones = draw(st.lists(points.map(lambda xy: maps.around_ipp(shapely.Point(xy).buffer(90, 2))), max_size=3))
    margin_m = draw(st.floats(0, 50))
    team = draw(st.lists(st.tuples(settings, st.lists(routes, min_size=1, max_size=3)), min_size=1, max_size=3))
    # Without zones, a plan records no margin.
    drones = [
        Resource(name=str(at + 1), no_fly_margin_m=margin_m if zones else 20 if "aircraft" in own else 0, **own)
        for at, (own, _) in enumerate(team)
    ]
    sorties = [own for _, own in team]
    return Plan.of_routes(drones, sorties, SCENARIO.landscape, shapely.union_all(zones) if zones else None)


def settings_of(drone):
    return {name: value for name, value in asdict(drone).items() if name != "assumed"}


def assert_same(back, plan):
    assert len(back.flights) == len(plan.flights)
    for flight, original in zip(back.flights, plan.flights, strict=True):
        assert settings_of(flight.resource) == pytest.approx(settings_of(original.resource), rel=1e-6, abs=1e-6)
        assert flight.xy == pytest.approx(original.xy, abs=0.02)
        assert flight.time_s == pytest.approx(original.time_s, abs=0.2)


@pytest.mark.slow
@pytest.mark.parametrize("as_layer", [sortie_layer, drone_layer])
@pytest.mark.parametrize("extension", ["gpkg", "geojson", "fgb", "csv", "kml", "gpx", "shp"])
@given(plans())
def test_a_plan_survives_every_layer_and_file(as_layer, extension, plan):
    written, read = Log(), Log()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / f"plan.{extension}"
        with staged() as staging:
            save_layer(as_layer(plan), file, staging, feedback=written.feedback)
        is_route_file = extension in ("kml", "gpx")
        layer = read_flights(file, feedback=read.feedback) if is_route_file else read_layer(file, "LineString")
        back = plan_from_layer(layer, SCENARIO.landscape, Mission(), read.feedback)
    assert_same(back, plan)
    if extension == "shp" and back.lacks_zones:
        assert written.warned("zones")
        assert read.warned("does not hold the zones")
    elif plan.zones is None:
        assert back.zones is None
    else:
        assert back.zones.symmetric_difference(plan.zones).area < 1


@pytest.mark.slow
@given(plans())
def test_the_paths_of_a_score_give_that_score_again(plan):
    score = score_paths(SCENARIO, sortie_layer(plan), feedback=SILENT)
    again = score_paths(SCENARIO, score.paths().to_crs(4326), feedback=SILENT)
    assert_same(again.plan, plan)
    assert again.summary() == pytest.approx(score.summary(), rel=2e-3)


def test_three_sorties_keep_their_schedule_in_a_score_and_in_all_plans():
    mission = Mission(aircraft="ideal", drones=1, budget_m=2000, sorties=3, turnaround_s=600, return_to_launch=True)
    score = score_paths(SCENARIO, plan_paths(SCENARIO, "pizza", mission), mission)
    compared = compare_plans(SCENARIO, ["pizza"], mission, feedback=SILENT)
    for paths in (score.paths(), compared.paths()):
        assert len(paths) == 1
        assert score_paths(SCENARIO, paths).duration_min == pytest.approx(3 * 200 / 60 + 2 * 10, abs=0.05)


def test_a_sortie_that_is_drawn_longer_delays_the_next():
    paths = plan_paths(
        SCENARIO, "pizza", Mission(aircraft="ideal", drones=1, budget_m=1200, sorties=2, turnaround_s=300)
    )
    paths.loc[0, "geometry"] = maps.around_ipp(shapely.LineString([(0, 0), (1500, 0), (0, 0)]))
    assert score_paths(SCENARIO, paths).duration_min == pytest.approx(5 + 5 + 2, abs=0.01)


def two_heights(**fields):
    lines = [maps.around_ipp(shapely.LineString([(-900, north), (900, north)])) for north in (300, -300)]
    return gpd.GeoDataFrame({"aircraft": "ideal", "altitude_m": [40, 120], **fields}, geometry=lines, crs=maps.CRS)


def seen_km2(*altitudes_m):
    radii_m = np.multiply(altitudes_m, math.tan(math.radians(22.5)))
    return (2 * radii_m * 1800 + math.pi * radii_m**2) / 1e6


def test_each_drone_has_its_own_footprint(qsarenv, tmp_path):
    score = score_paths(SCENARIO, two_heights())
    assert list(score.drones["area_km2"]) == pytest.approx(seen_km2(40, 120), rel=0.005)
    assert list(score.swath().area / 1e6) == pytest.approx(seen_km2(40, 120), rel=0.005)
    assert score.upper_bound == pytest.approx(seen_km2(40, 120).sum() / 3.6**2)
    two_heights().to_file(tmp_path / "two.gpkg")
    qsarenv("export", tmp_path / "two.gpkg", "--format", "gpx", "--out", tmp_path)
    assert f"{seen_km2(40, 120).sum():.3f} km² seen" in qsarenv.log


def test_each_drone_has_its_own_pod_also_for_persons():
    persons = sample_persons(SCENARIO, 200_000)
    score = score_paths(SCENARIO, two_heights(pod=[0.9, 0.3]), persons=persons)
    expected = seen_km2(40, 120) * (0.9, 0.3) / 3.6**2
    assert list(score.drones["probability"]) == pytest.approx(expected, rel=0.005)
    assert list(score.drones["persons_found"]) == pytest.approx(expected * 200_000, rel=0.12)


def test_only_a_value_that_is_given_overrules_the_plans():
    log = Log()
    assert score_paths(SCENARIO, two_heights(), Mission(pod=0.5)).area_km2 == pytest.approx(0.25, abs=0.005)
    score = score_paths(SCENARIO, two_heights(), Mission(altitude_m=80), feedback=log.feedback)
    assert list(score.drones["area_km2"]) == pytest.approx(seen_km2(80, 80), rel=0.005)
    assert log.warned("planned with altitude_m = 40, 120, but 80 is given")


@pytest.mark.parametrize(("cell", "message"), [("60 m", "Feature 2 has “60 m”"), (-5, "Feature 2: The altitude is -5")])
def test_a_recorded_setting_that_cannot_be_used_is_refused(cell, message):
    with pytest.raises(InputError, match=message):
        score_paths(SCENARIO, two_heights().assign(altitude_m=[40, cell]))


@pytest.mark.slow
def test_an_update_keeps_each_drones_footprint(qsarenv, steg, tmp_path):
    two_heights().to_file(paths := tmp_path / "two.gpkg")
    expected = score_paths(load_scenario(steg), two_heights(), Mission(pod=0.5)).probability
    first = json.loads(qsarenv("update", steg, paths, "--pod", 0.5, "--json", "--out", tmp_path / "a"))
    second = json.loads(qsarenv("update", tmp_path / "a", paths, "--pod", 0.5, "--json", "--out", tmp_path / "b"))
    assert (first["pos"], second["cumulative_pos"]) == pytest.approx((expected, 1.5 * expected), rel=1e-3)


def waypoints(file):
    """Longitude, latitude and height of each, and whether the mission ends with a return."""
    items = json.loads(file.read_text())["mission"]["items"]
    return np.array([item["params"][4:] for item in items if item["command"] == 16])[:, [1, 0, 2]], items[-1][
        "command"
    ] == 20


@pytest.mark.slow
def test_a_plan_saved_as_kml_keeps_its_altitude_and_sends_no_drone_home_through_a_zone(qsarenv, steg, tmp_path):
    zones = write_geojson(tmp_path / "zones.geojson", feature(polygon(EAST)))
    team = ["--drones", 3, "--budget-km", 8, "--altitude-m", 110, "--no-fly", zones]
    qsarenv("plan", steg, "--planner", "pizza", *team, "--out", tmp_path / "plan.kml")
    files = qsarenv("export", tmp_path / "plan.kml", "--format", "plan", "--level-ground", "--out", tmp_path).split()
    assert len(files) == 3
    for points, returns in (waypoints(Path(file)) for file in files):
        assert set(points[:, 2]) == {110}
        assert not shapely.LineString(points).intersects(EAST)
        assert points[-1] == pytest.approx(points[0])
        assert returns


def test_a_path_that_is_edited_into_its_own_zone_is_not_exported(qsarenv, steg, tmp_path):
    paths = plan_paths(
        load_scenario(steg),
        "pizza",
        Mission(aircraft="ideal", drones=1),
        no_fly=gpd.GeoSeries([EAST], crs=4326),
        feedback=SILENT,
    )
    paths.set_geometry([maps.around_ipp(shapely.LineString([(0, 0), (900, 0)]))], crs=maps.CRS).to_file(
        tmp_path / "a.gpkg"
    )
    assert "enters a no-fly zone" in qsarenv(
        "export", tmp_path / "a.gpkg", "--format", "plan", "--out", tmp_path, status=1
    )
    qsarenv("score", steg, tmp_path / "a.gpkg")
    assert "Sortie 1 of drone 1 enters a no-fly zone" in qsarenv.log


def test_a_mission_that_outlasts_the_battery_is_refused_with_its_time(qsarenv, steg, tmp_path):
    qsarenv("plan", steg, "--planner", "pizza", "--drones", 1, "--battery-min", 10, "--out", tmp_path / "a.gpkg")
    export = ["export", tmp_path / "a.gpkg", "--format", "litchi", "--level-ground", "--out", tmp_path]
    said = qsarenv(*export, "--speed-mps", 5, status=1)
    (minutes,) = re.findall(
        r"it takes ([\d.]+) minutes from take-off to landing in still air, and .* lasts 7\.\d", said
    )
    on_the_route_min = gpd.read_file(tmp_path / "a.gpkg").length.sum() / 5 / 60
    assert 8.2 < on_the_route_min < float(minutes) < on_the_route_min + 3

    qsarenv(*export)
    assert "outlasts" not in qsarenv.log
    assert "not the field of view, the battery, the schedule or the zones" in qsarenv.log

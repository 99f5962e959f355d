"""The planners contour and trails, and lawnmower's heading over the terrain."""

import numpy as np
import pytest
import shapely

from qsarenv.core import Mission, load_scenario, plan_paths, register_planner, save_scenario, score_paths
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.cases import build, line
from support.hills import dense, over
from support.log import Log
from support.maps import X, Y, around_ipp

ONE = Mission(aircraft="ideal", drones=1, budget_m=12_000)


def points(paths):
    return np.concatenate([dense(shapely.get_coordinates(each)) for each in paths.geometry]) - (X, Y)


def slope_towards(bearing_deg):
    uphill = [np.sin(np.radians(bearing_deg)), np.cos(np.radians(bearing_deg))]
    return lambda xy: 3000 + 0.6 * (np.asarray(xy) - (X, Y)) @ uphill


def test_contour_circles_a_cone_a_track_spacing_apart_from_the_top_down():
    cone = over(maps.uniform(81, radius_m=1200), lambda xy: 3000 - 0.5 * np.hypot(xy[..., 0] - X, xy[..., 1] - Y))
    log = Log()
    paths = plan_paths(cone, "contour", ONE, feedback=log.feedback)
    radii_m = np.hypot(*points(paths).T)
    assert np.abs(np.diff(radii_m)).mean() < 0.25, "a straight line from a circle's chord strays more"
    assert radii_m[:1000].mean() < radii_m[3000:4000].mean() < radii_m[-1000:].mean()
    assert score_paths(cone, paths, ONE).area_km2 > 0.85 * np.pi * (radii_m.max() / 1000) ** 2
    assert any("33.1 m of height apart" in text for text in log.details)


def test_trails_flies_the_mapped_lines_also_from_a_folder(tmp_path):
    trail = line((0, 0), (300, 100), (500, 700), (900, 800))
    stream = line((-100, -900), (-200, 0), (-700, 600))
    scenario = build([("linear", trail), ("drainage", stream), ("woodland", shapely.box(0, -900, 900, -100))])
    save_scenario(scenario, tmp_path / "map")
    for each in (scenario, load_scenario(tmp_path / "map", feedback=SILENT)):
        paths = plan_paths(each, "trails", Mission(aircraft="ideal", drones=2, budget_m=4000), feedback=SILENT)
        assert paths.union_all().buffer(12).covers(around_ipp(trail.union(stream)))
        assert paths["length_km"].sum() < 2 * (trail.length + stream.length) / 1000
        assert (paths["length_km"] > 0.5).all()


@pytest.mark.parametrize(
    ("planner", "ground", "instead", "cause"),
    [
        ("contour", None, "lawnmower", "no elevation"),
        ("contour", lambda xy: 500 + 0.01 * (xy[..., 0] - X), "lawnmower", "nearly level"),
        ("trails", None, "square", "raster alone"),
    ],
)
def test_with_nothing_to_follow_they_say_what_they_fly(planner, ground, instead, cause):
    scenario = maps.uniform(41, radius_m=600)
    scenario = over(scenario, ground) if ground else scenario
    log = Log()
    paths = plan_paths(scenario, planner, ONE, feedback=log.feedback)
    assert paths.geometry.equals(plan_paths(scenario, instead, ONE, feedback=SILENT).geometry)
    assert log.warned(cause)
    assert log.warned(f"flies {instead}")


def test_a_planner_of_the_user_s_with_one_of_these_names_still_runs():
    register_planner("trails", lambda scenario, mission, rng: [around_ipp(line((0, 0), (0, 500)))])
    assert plan_paths(maps.uniform(41), "trails", ONE, feedback=SILENT)["length_km"].tolist() == pytest.approx([0.5])


@pytest.mark.slow
@pytest.mark.parametrize("uphill_deg", [0, 40, 115])
def test_lawnmower_takes_the_quickest_heading_over_the_terrain(uphill_deg):
    scenario = over(maps.uniform(31, radius_m=400), slope_towards(uphill_deg))
    mission = Mission(drones=1, aircraft="ardupilot", fov_deg=45, battery_min=120)

    def minutes(heading_deg):
        return plan_paths(scenario, "lawnmower", mission, heading_deg=heading_deg, feedback=SILENT)["flight_min"][0]

    assert minutes(None) <= 1.08 * min(map(minutes, range(0, 180, 15)))
    assert minutes(None) < 0.7 * minutes(uphill_deg)

"""Heights, angles and recorded fields that no flight can have."""

import math

import numpy as np
import pytest
import shapely

from qsarenv.core import InputError, Mission, score_paths
from qsarenv.core.logs.recordings import FlightFile, Recording
from qsarenv.core.logs.recordings_to_layer import path_layer
from qsarenv.core.values.feedback import SILENT
from support import maps, rays
from support.log import Log


def imported(heights_m, step_s=1.0, clean=True, **fields):
    """The layer of a track to the north at 10 m/s, and what its import said."""
    times_s = step_s * np.arange(len(heights_m))
    fixes = np.column_stack([np.full(len(times_s), 9.58), 47.11 + times_s * 9e-5, heights_m, times_s])
    recording = Recording(name="", segments=[fixes], kind="track", height_reference="ground", **fields)
    log = Log()
    return path_layer([FlightFile(name="log", plan="log", recordings=[recording])], log.feedback, clean=clean), log


def heights_of(layer):
    return shapely.get_coordinates(layer.geometry, include_z=True)[:, 2].tolist()


def level_log(**fields):
    return rays.log_of(rays.poses_along([(-200, 7), (200, 7)], height_m=30), reference="ground", **fields)


def test_a_height_beyond_the_limit_is_filled_in_from_its_neighbours():
    layer, log = imported([40, 20_001, 60, -1e308, 80], home_m=1e308)
    assert heights_of(layer) == [40, 50, 60, 70, 80]
    assert log.warned("heights beyond 20,000 m: 2")
    assert "home_m" not in layer


@pytest.mark.parametrize("false", [[10], [0], [19], [8, 9, 10], [3, 15]], ids=str)
@pytest.mark.parametrize("height_m", [1999, -400])
def test_a_height_that_leaps_and_comes_back_is_left_out(false, height_m):
    heights_m = np.full(20, 40.0)
    heights_m[false] = height_m
    layer, log = imported(heights_m)
    assert heights_of(layer) == [40] * 20
    assert log.warned(f"heights that leap and come back: {len(false)}")
    assert heights_of(imported(heights_m, clean=False)[0]) == heights_m.tolist()


@pytest.mark.parametrize("step_s", [0.1, 1, 30])
@pytest.mark.parametrize("seed", range(3))
def test_the_wildest_true_climbs_are_kept(step_s, seed):
    """At up to 25 m/s, with a receiver's scatter."""
    rng = np.random.default_rng(seed)
    heights_m = (rng.uniform(-25, 25, 200) * step_s).cumsum() + rng.uniform(-10, 10, 200)
    layer, log = imported(heights_m, step_s)
    assert heights_of(layer) == heights_m.tolist()
    assert not log.warnings


def test_a_step_in_height_is_kept():
    """As when the height above the ground passes over a cliff."""
    heights_m = [40] * 10 + [600] * 10
    assert heights_of(imported(heights_m)[0]) == heights_m


def test_a_layer_with_one_false_height_does_not_see_the_whole_map():
    poses = rays.poses_along([(x, 7) for x in range(-200, 201, 10)], height_m=30)
    poses[len(poses) // 2, 2] = 9000
    log = Log()
    score = score_paths(
        maps.uniform(30), rays.log_of(poses, reference="ground"), Mission(fov_deg=45), feedback=log.feedback
    )
    radius_m = 30 * math.tan(math.radians(22.5))
    assert score.area_km2 == pytest.approx((2 * radius_m * 400 + math.pi * radius_m**2) / 1e6, rel=0.05)
    assert log.warned("over 2,000 m from the ground")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"pitch_deg": "-9000"}, "pitch_deg of feature 1 holds -9000, which is no angle"),
        ({"yaw_deg": "1e308"}, r"yaw_deg of feature 1 holds 1e\+308, which is no angle"),
        ({"turnaround_min": 1441}, "Feature 1: The turnaround .* at most 1,440 min"),
        ({"turnaround_min": math.inf}, "Feature 1: The turnaround"),
        ({"margin_m": 50_001}, "Feature 1: The margin .* at most 50,000 m"),
        ({"budget_min": 1e308}, r"Feature 1 has 1e\+308 in its field “budget_min”"),
        ({"home_m": -1e308}, r"Feature 1 has -1e\+308 in its field “home_m”"),
    ],
)
def test_an_impossible_field_is_refused(fields, words):
    with pytest.raises(InputError, match=words):
        score_paths(maps.uniform(30), level_log(**fields), feedback=SILENT)


def test_the_largest_turnaround_and_margin_of_a_mission_are_read():
    assert score_paths(maps.uniform(30), level_log(turnaround_min=1440, margin_m=50_000), feedback=SILENT).probability


def test_a_waypoint_beyond_the_highest_is_refused():
    plan = level_log(kind="plan").drop(columns=["times_s", "pitch_deg", "yaw_deg"])
    plan.geometry = [shapely.LineString([(maps.X, maps.Y, 30), (maps.X + 100, maps.Y, 30_000)])]
    with pytest.raises(InputError, match="has the height 30,000 m, and the limit is 20,000 m"):
        score_paths(maps.uniform(30), plan, Mission(aircraft="M3T", fov_deg=45), feedback=SILENT)


@pytest.mark.parametrize(
    "text",
    [
        "POLYGON EMPTY",
        "CURVEPOLYGON (CIRCULARSTRING (0 0, 1 1, 0 0))",
        "POLYGON ((9 47, 9 470, 10 47, 9 47))",
        "POLYGON ((9 47, nan 48, 1e400 47, 9 47))",
    ],
)
def test_zones_that_have_no_place_count_as_lost(text):
    assert score_paths(maps.uniform(30), level_log(zones=text, margin_m=20), feedback=SILENT).plan.lacks_zones

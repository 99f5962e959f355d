"""A log counts at its own heights and angles, and what it lacks is assumed with a warning."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from qsarenv.core import InputError, Mission, load_scenario, score_paths
from qsarenv.core.values.feedback import SILENT
from support import hills, maps, rays
from support.log import Log

LOGS = Path(__file__).parents[3] / "support" / "logs"
LINE = [(-200, 7), (200, 7)]


def slope(xy):
    return 1000 + 0.1 * (xy[..., 0] - maps.X)


def scored(log, scenario=None, **mission):
    said = Log()
    return score_paths(
        scenario or maps.uniform(30), log, Mission(aircraft="ideal", **mission), feedback=said.feedback
    ), said


def disc_km2(height_m):
    radius_m = height_m * math.tan(math.radians(22.5))
    return (2 * radius_m * 400 + math.pi * radius_m**2) / 1e6


@pytest.mark.parametrize(("mission", "height_m"), [({}, 30), ({"altitude_m": 80}, 80), ({"altitude_m": 50}, 50)])
def test_the_disc_follows_a_recorded_height_unless_one_is_given(mission, height_m):
    log = rays.log_of(rays.poses_along(LINE, height_m=30), reference="ground")
    assert scored(log, **mission)[0].area_km2 == pytest.approx(disc_km2(height_m), rel=0.005)


def test_a_level_flight_over_a_slope_sees_less_as_the_ground_comes_up():
    """From 80 m above its take-off to 40 m above the ground, the swath narrows evenly."""
    log = rays.log_of(rays.poses_along(LINE, height_m=80), reference="take-off")
    result, said = scored(log, hills.over(maps.uniform(30), slope))
    ends_km2 = math.pi * math.tan(math.radians(22.5)) ** 2 * (80**2 + 40**2) / 2e6
    assert result.area_km2 == pytest.approx(2 * 60 * math.tan(math.radians(22.5)) * 400 / 1e6 + ends_km2, rel=0.02)
    assert said.warned("below its first position")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"height_reference": "none"}, "has no heights, so an altitude of 80 m is assumed"),
        ({"height_reference": "unknown"}, "does not say what its heights, of about 30 m, count from"),
        ({"height_reference": "sea level"}, "the scenario has no elevation"),
        ({"height_reference": "take-off"}, "all ground is taken to be that level"),
        ({"pitch_deg": None}, "taken to look straight down"),
        ({"yaw_deg": None}, "taken to face along the track"),
    ],
)
def test_what_a_log_lacks_is_assumed_in_the_open(fields, words):
    whole = rays.log_of(rays.poses_along(LINE, height_m=30), reference="ground")
    assert not scored(whole, camera="M3T-wide")[1].warned(words)
    assert scored(whole.assign(**fields), camera="M3T-wide")[1].warned(words)


@pytest.mark.parametrize("camera", [None, "M3T-thermal"])
def test_a_drone_on_the_ground_sees_nothing(camera):
    result, said = scored(rays.log_of(rays.poses_along(LINE, height_m=0.5), reference="ground"), camera=camera)
    assert result.probability == 0
    assert said.warned("on or under the ground")


def test_a_team_on_foot_is_not_taken_for_a_landed_drone():
    log = rays.log_of(rays.poses_along(LINE, height_m=0), reference="ground")
    assert scored(log, camera="foot-night")[0].area_km2 == pytest.approx((44 * 400 + math.pi * 22**2) / 1e6, rel=0.005)


@pytest.mark.parametrize("options", [["--pod", "0.8"], ["--camera", "M3T-wide"]])
def test_a_camera_that_looked_at_the_horizon_gets_no_credit(qsarenv, steg, options):
    figures = json.loads(qsarenv("score", steg, LOGS / "airdata-camera-level.csv", *options, "--json"))
    assert figures["probability"] == 0


def test_angles_that_no_longer_fit_the_line_are_refused():
    log = rays.log_of(rays.poses_along(LINE, pitch_deg=-60), reference="ground").assign(pitch_deg="-60 -60 -60")
    with pytest.raises(InputError, match="pitch_deg of feature 1"):
        scored(log)


def test_scored_paths_score_the_same_again():
    scenario = hills.over(maps.uniform(30), slope)
    log = rays.log_of(rays.poses_along(LINE, slope, 60, -50, yaw_deg=10, step_m=10))
    first, _ = scored(log, scenario, camera="M3T-thermal")
    assert scored(first.paths(), scenario)[0].probability == pytest.approx(first.probability, rel=1e-4)


@pytest.mark.slow
def test_an_updated_folder_keeps_how_its_flights_looked(qsarenv, steg, tmp_path):
    """Two updates, with the first read back from its folder, against one with both logs."""
    names = []
    for name, north in (("a", 0), ("b", 0.0002)):
        rows = [f"{t},{47.11 + north},{9.58 + t * 0.0001},{40 + t},{-50 - t},{3 * t}" for t in range(30)]
        heading = "time,latitude,longitude,altitude_agl,gimbal_pitch,gimbal_heading"
        names.append(tmp_path / f"{name}.csv")
        names[-1].write_text("\n".join([heading, *rows]))
    camera = ["--camera", "M3T-thermal"]
    qsarenv("update", steg, names[0], *camera, "--out", tmp_path / "first")
    qsarenv("update", tmp_path / "first", names[1], *camera, "--out", tmp_path / "second")
    qsarenv("update", steg, *names, *camera, "--out", tmp_path / "both")
    in_turn, at_once = (load_scenario(tmp_path / name, feedback=SILENT) for name in ("second", "both"))
    assert in_turn.origin.success > 0.001
    assert np.allclose(in_turn.probability, at_once.probability, rtol=1e-5, atol=0)


def test_an_update_needs_a_camera_or_a_pod(qsarenv, steg, tmp_path):
    message = qsarenv(
        "update", steg, LOGS / "same-flight.gpx", "--altitude-m", "40", "--out", tmp_path / "next", status=1
    )
    assert "Error in --camera: It is not known how well the ground was seen" in message

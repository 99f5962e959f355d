"""Altitudes that are chosen for the user."""

import geopandas as gpd
import numpy as np
import pytest

from qsarenv.core import InputError, Mission, compare_plans, plan_paths
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.hills import over
from support.log import Log

WIDE = maps.uniform(201)


def altitudes_m(scenario=WIDE, feedback=SILENT, **mission):
    mission = Mission(**{"aircraft": "ideal", "drones": 1, "budget_m": 2000, "altitude_m": "auto"} | mission)
    return plan_paths(scenario, "greedy", mission, feedback=feedback)["altitude_m"].tolist()


def best_sweep_m(width_px, height_px, diagonal_deg, cycles_for_half):
    """The height at which the swath times Johnson's chance is greatest."""
    heights_m = np.arange(40, 116, 5)
    focal_px = np.hypot(width_px, height_px) / (2 * np.tan(np.radians(diagonal_deg) / 2))
    x = 0.75 * focal_px / (2 * heights_m) / cycles_for_half
    return heights_m[np.argmax(heights_m * x ** (2.7 + 0.7 * x) / (1 + x ** (2.7 + 0.7 * x)))]


def test_on_even_ground_each_camera_flies_where_its_sweep_is_widest():
    log = Log()
    chosen = altitudes_m(drones=2, camera=["M3T-thermal", "M4T-thermal"], feedback=log.feedback)
    assert chosen == [best_sweep_m(640, 512, 61, 3), best_sweep_m(640, 512, 45, 3)]
    assert chosen[0] < chosen[1]
    [reason] = [line for line in log.infos if line.startswith("Altitude of drone 1:")]
    assert f"{chosen[0]:g} m (a swath of" in reason
    assert "less at 115 m" in reason


def test_aircraft_that_are_kept_apart_have_their_own_altitudes_too():
    wide, narrow = altitudes_m(drones=2, aircraft=["M3T", "M4T"], camera=["M3T-thermal", "M4T-thermal"])
    # The way home makes near ground worth more, and that rewards a closer look.
    assert 0 <= best_sweep_m(640, 512, 61, 3) - wide <= 5
    assert 0 <= best_sweep_m(640, 512, 45, 3) - narrow <= 5


def test_a_thin_trail_is_flown_lower_than_even_ground():
    values = np.full((201, 201), 1e-4)
    values[100] = 1
    assert altitudes_m(maps.scenario_of(values), camera="M3T-thermal") < altitudes_m(camera="M3T-thermal")


def test_a_disc_flies_just_under_the_ceiling_and_the_log_says_what_that_assumes():
    log = Log()
    assert altitudes_m(feedback=log.feedback) == [115]
    assert any("the same from any height" in line for line in log.infos)
    assert altitudes_m(ceiling_m=90) == [85]
    assert altitudes_m(aircraft="M3T", fov_deg=45, max_height_m=70) == [70]


def test_under_a_height_limit_it_flies_low_enough_to_reach_the_probability_uphill():
    values = np.full((61, 61), 1e-4)
    values[:, 45:] = 1
    scenario = over(maps.scenario_of(values), lambda xy: 1000 + 50 * np.clip((xy[..., 0] - maps.X) / 300, 0, 1))
    assert altitudes_m(scenario, aircraft="M3T", fov_deg=45, max_height_m=120, budget_m=9000) < [70.1]


def test_on_a_slope_it_leaves_room_to_take_off_under_the_height_limit():
    scenario = over(maps.uniform(61), lambda xy: 2000 + 0.7 * (xy[..., 0] - maps.X))
    [chosen] = altitudes_m(scenario, aircraft="M3T", fov_deg=45, max_height_m=100, budget_m=9000)
    assert 40 <= chosen < 100


def test_what_has_no_room_under_the_ceiling_is_refused():
    with pytest.raises(InputError, match="no room for that under the ceiling of 40 m"):
        altitudes_m(ceiling_m=40)
    with pytest.raises(InputError, match="100 m is above the ceiling of 90 m"):
        altitudes_m(altitude_m=100, ceiling_m=90)
    with pytest.raises(InputError, match="altitude"):
        Mission(altitude_m="high")


def test_the_score_takes_the_chosen_altitude_even_from_a_mission_that_also_names_one():
    mission = Mission(aircraft="ideal", drones=1, budget_m=2000, altitude_m=80, auto_altitude=True)
    compared = compare_plans(WIDE, ["square"], mission, feedback=SILENT)
    score = compared.scores["square"]
    assert score.area_km2 == pytest.approx(2 * 0.115 * np.tan(np.radians(22.5)) * 2, rel=0.04)
    assert compared.ranking()["notes"][0] == ""


def test_the_command_chooses_and_the_export_knows_the_ceiling(qsarenv, steg, tmp_path):
    plan = tmp_path / "plan.gpkg"
    options = ["--planner", "pizza", "--fov-deg", 45, "--drones", 1, "--budget-km", 2, "--out", plan]
    qsarenv("plan", steg, *options, "--altitude-m", "auto", "--ceiling-m", 150)
    assert "Altitude of drone 1: 145 m" in qsarenv.log
    assert gpd.read_file(plan)["altitude_m"].tolist() == [145]
    export = ["export", plan, "--format", "waypoints", "--level-ground"]
    qsarenv(*export, "--out", tmp_path / "a")
    assert "the ceiling is 100 m" in qsarenv(*export, "--ceiling-m", 100, "--out", tmp_path / "b", status=1)

"""Planning for the light that is left."""

import pytest

from qsarenv.core import InputError, Mission, compare_plans, load_scenario, plan_paths, rank_launch_sites, score_paths
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.light import before_dusk

MAP = maps.scenario_of(maps.random_values("speckled", 100, 1), radius_m=1450)
MIXED = [{"name": "Mini", "aircraft": "Mini4Pro"}, {"name": "Heat", "aircraft": "M3T"}]


def planned(mission, planner="square", feedback=SILENT):
    paths = plan_paths(MAP, planner, mission, effort=0.05, feedback=feedback)
    return paths.assign(end_min=paths["start_min"] + paths["flight_min"])


@pytest.mark.parametrize(
    "planner", ["square", "lawnmower", "greedy", pytest.param("optimised", marks=pytest.mark.slow)]
)
@pytest.mark.parametrize(("minutes", "drones", "sorties"), [(6, 1, 1), (9, 3, 1), (19, 2, 2)])
def test_sorties_end_by_dusk_and_use_the_light(planner, minutes, drones, sorties, log):
    paths = planned(before_dusk(minutes, drones=drones, sorties=3, battery_min=10), planner, log.feedback)
    assert paths.groupby("drone").size().tolist() == [sorties] * drones
    assert minutes - 1.5 < paths["end_min"].max() <= minutes
    assert paths.is_closed.all()
    assert (paths["budget_min"] == 8).all()  # the battery, and not the light, is what a later step is to judge by
    assert score_paths(MAP, paths, feedback=SILENT).violations == []
    assert (
        sum(f"dusk at 17:33, which leaves less to fly for drone 1 ({sorties} of 3" in each for each in log.warnings)
        == 1
    )


def test_a_plan_by_day_is_the_one_without_a_start(log):
    paths = planned(before_dusk(120, drones=2, battery_min=8), feedback=log.feedback)
    assert paths.geometry.equals(planned(Mission(camera="M3T-wide", drones=2, battery_min=8)).geometry)
    assert not log.warned("dusk")


@pytest.mark.parametrize(
    ("minutes", "settings", "words"),
    [
        (-30, {}, "it is dark. Choose the camera M3T-thermal, or start at dawn: 07:29 on 2027-01-16"),
        (1, {"aircraft": "Mini4Pro"}, "lasts only 1 min more. Fly a thermal camera, or start at dawn"),
    ],
)
def test_a_team_without_light_is_refused(minutes, settings, words):
    for job in (planned, lambda mission: rank_launch_sites(MAP, mission, [(maps.X, maps.Y)], feedback=SILENT)):
        with pytest.raises(InputError, match=words) as refusal:
            job(before_dusk(minutes, **settings))
        assert refusal.value.parameter == "start"


def test_a_drone_without_light_leaves_its_ground_to_the_others(log):
    paths = planned(before_dusk(-30, team=MIXED, battery_min=8), feedback=log.feedback).set_index("drone")
    assert paths["length_km"]["Mini"] == 0
    assert paths["take_off"].isna().tolist() == [True, False]
    assert paths.geometry["Heat"].equals(planned(Mission(team=MIXED[1:], battery_min=8)).geometry[0])
    [warning] = [each for each in log.warnings if "trees" not in each and "elevation" not in each]
    assert warning.startswith("Drone Mini stays on the ground")


@pytest.mark.slow
def test_a_mixed_team_is_compared_from_chosen_sites(steg):
    mission = before_dusk(-30, aircraft=["Mini4Pro", "M3T"], drones=2, battery_min=6, launch="auto")
    compared = compare_plans(load_scenario(steg), ["square"], mission, 10, feedback=SILENT)
    assert (compared.scores["square"].drones["probability"] > 0).tolist() == [False, True]
    assert compared.ranking()["notes"][0] == ""


def test_teams_on_foot_keep_closer_at_night():
    night = planned(before_dusk(-30, camera="foot", drones=1, budget_m=2000))
    assert night.geometry.equals(planned(Mission(camera="foot-night", drones=1, budget_m=2000)).geometry)
    assert night["camera"][0] == "foot"


@pytest.mark.parametrize("minutes", [8, 11, 12])
def test_drones_whose_turn_comes_too_late_are_named_once(minutes, log):
    paths = planned(before_dusk(minutes, drones=6), "spiral", log.feedback)
    grounded = ", ".join(paths["drone"][paths["length_km"] == 0].astype(str))
    assert log.warned(f"Drone {grounded} stays on the ground")
    assert not log.warned("nothing to fly")
    assert not log.warned("(0 of")
    assert paths["end_min"].max() <= minutes

import subprocess
import sys
import warnings

import numpy as np
import pytest
import shapely
from gymnasium.utils.env_checker import check_env

from qsarenv.core import InputError, Mission, gym_env, score_paths
from qsarenv.core.values.feedback import SILENT
from support import hills, maps

WITHOUT_GYMNASIUM = """
import sys
sys.modules["gymnasium"] = None
from qsarenv.core import *
try:
    gym_env(None)
except SearchError as error:
    print(type(error).__name__, error)
"""


def speckled():
    return maps.scenario_of(maps.random_values("speckled", 41, 3))


def episode(env, seed):
    """Return the observations, the rewards and the last info of an episode with the same actions for any seed."""
    observation, info = env.reset(seed=seed)
    env.action_space.seed(0)
    observations, rewards, is_over = [observation], [], False
    while not is_over:
        observation, reward, terminated, truncated, info = env.step(env.action_space.sample())
        assert observation in env.observation_space
        observations.append(observation)
        rewards.append(reward)
        is_over = terminated or truncated
    return observations, rewards, info


@pytest.mark.parametrize("settings", [{"aircraft": "ideal"}, {}])
def test_it_passes_the_checker_of_gymnasium(settings):
    env = gym_env(speckled(), Mission(drones=2, budget_m=600, **settings), person_count=20, feedback=SILENT)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env, skip_render_check=True)


@pytest.mark.parametrize("objective", ["probability", "discounted_probability"])
@pytest.mark.parametrize("settings", [{"aircraft": "ideal"}, {}])
def test_the_rewards_sum_to_the_score(objective, settings):
    scenario = speckled()
    mission = Mission(drones=2, budget_m=900, **settings)
    env = gym_env(scenario, mission, person_count=500, objective=objective, feedback=SILENT)
    episode(env, seed=1)
    _, rewards, info = episode(env, seed=2)
    score = score_paths(scenario, env.search.paths(), mission, env.persons, feedback=SILENT)
    assert sum(rewards) == pytest.approx(getattr(score, objective))
    assert info["persons_found"] == score.persons_found > 0


def test_the_seed_draws_the_persons_and_the_observations_tell_nothing_of_them():
    env = gym_env(speckled(), Mission(aircraft="ideal", drones=2, budget_m=900), person_count=500)
    runs = [(episode(env, seed), env.persons.geometry) for seed in (1, 1, 2)]
    (first, first_persons), (_, same_persons), (other, other_persons) = runs
    assert first_persons.equals(same_persons)
    assert not first_persons.equals(other_persons)
    np.testing.assert_equal(first[:2], other[:2])


def test_directions_run_clockwise_from_north_and_the_view_has_north_in_row_0():
    values = np.ones((41, 41))
    values[15, 24] = 4
    env = gym_env(
        maps.scenario_of(values, radius_m=600), Mission(aircraft="ideal", drones=3, budget_m=300), view_cells=25
    )
    env.reset()
    observation, *_ = env.step([0, 2, 5])
    assert observation["position"] * 20 == pytest.approx(np.array([(0, 1), (1, 0), (-1, -1)]))
    assert observation["budget_left"] == pytest.approx([0.9, 0.9, 1 - 0.1 * 2**0.5])
    assert [np.argwhere(view == 1).tolist() for view in observation["remaining"]] == [
        [[21, 29]],
        [[20, 28]],
        [[19, 30]],
    ]
    assert not observation["remaining"][:, 0].any()


def test_a_drone_that_keeps_running_into_a_zone_is_sent_home_in_the_end():
    zone = maps.around_ipp(shapely.box(-100, 50, 100, 200))
    env = gym_env(
        speckled(), Mission(aircraft="ideal", drones=1, budget_m=300, no_fly_margin_m=0), no_fly=zone, feedback=SILENT
    )
    env.reset()
    ends = [env.step([0])[2:4] for _ in range(22)]
    assert ends == [(False, False)] * 21 + [(False, True)]
    assert env.search.length_km == pytest.approx(0.06)


def test_an_aircraft_stays_at_the_edge_of_the_elevation_and_the_episode_goes_on():
    env = gym_env(hills.over(speckled(), hills.hills(1, 50), cells=20), Mission(drones=1), feedback=SILENT)
    env.reset()
    assert [env.step([0])[2:4] for _ in range(10)] == [(False, False)] * 10
    assert env.search.length_km == pytest.approx(0.18)
    env.step([2])
    assert env.search.length_km == pytest.approx(0.21)


@pytest.mark.parametrize("action", [[0], [0, 8], [-1, 0], [0.5, 1]])
def test_a_mistaken_action_is_refused(action):
    with pytest.raises(InputError, match="from 0 to 7 for each of 2 drones"):
        gym_env(speckled(), Mission(aircraft="ideal", drones=2)).step(action)


@pytest.mark.slow
def test_core_needs_no_gymnasium_and_says_how_to_get_it():
    printed = subprocess.check_output([sys.executable, "-X", "utf8", "-c", WITHOUT_GYMNASIUM], encoding="utf-8")
    assert printed.startswith("MissingPackageError")
    assert "pip install gymnasium" in printed

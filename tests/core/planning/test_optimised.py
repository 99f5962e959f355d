import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from qsarenv.core import Mission, load_scenario, plan_paths, score_paths
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.vocabulary import BUILT_IN_PLANNERS, OBJECTIVES
from support import maps


def scored(scenario, planner, mission, seed=0, **options):
    return score_paths(
        scenario, plan_paths(scenario, planner, mission, seed, feedback=SILENT, **options), mission, feedback=SILENT
    )


@pytest.mark.slow
@settings(max_examples=12)
@given(
    st.sampled_from(["uniform", "speckled", "striped"]),
    st.sampled_from(OBJECTIVES),
    st.integers(1, 4),
    st.floats(10, 8000),
    st.integers(1, 2),
    st.booleans(),
    st.integers(0, 99),
)
def test_it_is_never_behind_a_baseline_even_at_the_least_effort(kind, objective, drones, budget_m, sorties, zone, seed):
    scenario = maps.scenario_of(maps.random_values(kind, 41, seed), radius_m=600)
    mission = Mission(
        aircraft="ideal", drones=drones, budget_m=budget_m, sorties=sorties, return_to_launch=seed % 2 == 0
    )
    options = {
        "objective": objective,
        "effort": 0.01,
        "no_fly": maps.around_ipp(shapely.box(99, -99, 300, 300)) if zone else None,
    }
    plans = {name: plan_paths(scenario, name, mission, seed, feedback=SILENT, **options) for name in BUILT_IN_PLANNERS}
    ours = plans.pop("optimised")
    our_score = getattr(score_paths(scenario, ours, mission, feedback=SILENT), objective)
    scores = {name: getattr(score_paths(scenario, plans[name], mission, feedback=SILENT), objective) for name in plans}
    best = max(scores, key=scores.get)
    is_far_straighter = plans[best]["waypoints"].sum() > max(200, 3 * ours["waypoints"].sum())
    assert our_score >= scores[best] * (0.997 if is_far_straighter else 1)


@pytest.mark.slow
def test_the_same_seed_gives_the_same_plan():
    scenario, mission = (
        maps.scenario_of(maps.random_values("striped", 61, 1)),
        Mission(aircraft="ideal", drones=2, budget_m=3000),
    )
    first, again, other = (plan_paths(scenario, "optimised", mission, seed, effort=0.1) for seed in (4, 4, 5))
    assert first.equals(again)
    assert not first.geometry.equals(other.geometry)


@pytest.mark.slow
def test_it_follows_a_thin_trail_in_straight_legs():
    values = np.full((101, 101), 1e-3)
    values[np.arange(50, 101), np.arange(50, 101)] = 1
    scenario = maps.scenario_of(values)
    score = scored(scenario, "optimised", Mission(aircraft="ideal", drones=1, budget_m=2150), effort=0.2)
    assert score.probability > 0.98 * 51 / values.sum()
    assert score.waypoints_per_km < 4


@pytest.mark.slow
def test_it_crosses_empty_ground_to_where_the_probability_is():
    values = np.zeros((101, 101))
    values[5:15, 80:90] = 1
    assert (
        scored(
            maps.scenario_of(values), "optimised", Mission(aircraft="ideal", drones=1, budget_m=3500), effort=0.2
        ).probability
        > 0.97
    )


def test_budget_to_spare_is_not_flown_for_nothing():
    scenario = maps.uniform(21, radius_m=300)
    score = scored(scenario, "optimised", Mission(aircraft="ideal", drones=2, budget_m=20_000), effort=0.2)
    assert score.search_area_share > 0.99
    assert score.length_km < 8


@pytest.mark.slow
def test_each_objective_wins_on_its_own_score(steg):
    scenario, mission = load_scenario(steg), Mission(aircraft="ideal", drones=1, budget_m=20_000, horizon_s=1200)
    plain, early = (scored(scenario, "optimised", mission, objective=objective, effort=0.3) for objective in OBJECTIVES)
    assert plain.probability > early.probability
    assert early.discounted_probability > plain.discounted_probability


@pytest.mark.slow
@pytest.mark.parametrize(("budget_m", "target"), [(5_000, 0.92), (20_000, 0.95)])
def test_it_comes_close_to_the_upper_bound_on_the_authors_maps(shared_data, budget_m, target):
    shares = []
    for folder in sorted((shared_data / "sarenv" / "maps").iterdir()):
        scenario = load_scenario(folder, "medium", feedback=SILENT)
        cells = (2 * 33.137 * 5 * budget_m + np.pi * 33.137**2) / scenario.grid.cell_m**2
        bound = np.sort(scenario.probability, axis=None)[::-1][: int(cells) + 1].sum()
        shares.append(scored(scenario, "optimised", Mission(aircraft="ideal", budget_m=budget_m)).probability / bound)
    assert len(shares) == 8
    assert np.mean(shares) >= target

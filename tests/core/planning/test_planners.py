import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from qsarenv.core import InputError, Mission, plan_paths, score_paths
from qsarenv.core.values.vocabulary import BASELINES
from support import maps

FAR = 1_000_000
SPACING_M = 66.27417


def vertices(paths):
    return [shapely.get_coordinates(line) - (maps.X, maps.Y) for line in paths.geometry]


@pytest.mark.slow
@pytest.mark.parametrize("planner", BASELINES)
@given(
    st.integers(1, 7),
    st.floats(1, 6000),
    st.floats(20, 200),
    st.floats(0, 0.8),
    st.integers(0, 99),
    st.sampled_from([40, 41]),
)
def test_plans_start_at_the_ipp_keep_the_budget_and_repeat(planner, drones, budget_m, altitude_m, overlap, seed, cells):
    scenario = maps.scenario_of(maps.random_values("speckled", cells, seed), radius_m=600)
    mission = Mission(aircraft="ideal", drones=drones, budget_m=budget_m, altitude_m=altitude_m, overlap=overlap)
    paths = plan_paths(scenario, planner, mission, seed)
    assert list(paths["drone"]) == list(range(1, drones + 1))
    assert paths.length.max() <= budget_m
    for xy in vertices(paths):
        assert xy[0] == pytest.approx((0, 0), abs=1e-6)
        assert np.hypot(*xy.T).max() <= 600 + 1e-5
    assert paths.equals(plan_paths(scenario, planner, mission, seed))


@pytest.mark.parametrize("planner", ["greedy", "random"])
def test_walks_spend_the_budget_in_steps_to_neighbours(planner):
    paths = plan_paths(maps.uniform(41, radius_m=300), planner, Mission(aircraft="ideal", drones=3, budget_m=5000))
    assert list(paths.length) == pytest.approx([5000] * 3)
    for xy in vertices(paths):
        assert np.abs(np.diff(xy[:-1], axis=0)).max(axis=1) == pytest.approx(30)


def test_another_seed_gives_another_random_walk():
    first, second = (
        plan_paths(maps.uniform(), "random", Mission(aircraft="ideal", budget_m=900), seed) for seed in (0, 1)
    )
    assert not first.geometry.equals(second.geometry)


def test_the_spiral_grows_by_one_spacing_per_turn():
    (xy,) = vertices(
        plan_paths(maps.uniform(radius_m=900), "spiral", Mission(aircraft="ideal", drones=1, budget_m=FAR))
    )
    angle = np.unwrap(np.arctan2(xy[1:, 1], xy[1:, 0]))
    assert np.hypot(*xy[1:].T) == pytest.approx(SPACING_M * angle / (2 * np.pi), rel=1e-5)
    assert np.hypot(*xy[-1]) == pytest.approx(900)
    assert len(xy) == pytest.approx(shapely.LineString(xy).length / 10, abs=2)


@pytest.mark.parametrize("planner", ["spiral", "concentric"])
def test_pieces_are_equal_and_join_up(planner):
    pieces = vertices(
        plan_paths(maps.uniform(radius_m=900), planner, Mission(aircraft="ideal", drones=3, budget_m=FAR))
    )
    pieces = [xy if planner == "spiral" and index == 0 else xy[1:] for index, xy in enumerate(pieces)]
    lengths = [shapely.LineString(xy).length for xy in pieces]
    assert lengths == pytest.approx([lengths[0]] * 3)
    assert pieces[0][-1] == pytest.approx(pieces[1][0])


def test_concentric_rings_stop_50_m_short_and_the_last_closes():
    (xy,) = vertices(
        plan_paths(maps.uniform(radius_m=210), "concentric", Mission(aircraft="ideal", drones=1, budget_m=FAR))
    )
    ring = np.hypot(*xy.T) / SPACING_M
    assert ring == pytest.approx(ring.round(), abs=1e-5)
    first = xy[ring.round() == 1]
    assert len(first) == (2 * np.pi * SPACING_M - 50) // 10
    assert np.arctan2(first[-1, 1], first[-1, 0]) == pytest.approx(-50 / SPACING_M)
    assert xy[-1] == pytest.approx((3 * SPACING_M, 0), abs=1e-4)


def test_pizza_skips_empty_arcs_without_turning_round():
    # A wedge of 18° leaves nothing of the first arc (20.8 m), so the second runs counter-clockwise.
    xy = vertices(plan_paths(maps.uniform(radius_m=210), "pizza", Mission(aircraft="ideal", drones=20, budget_m=FAR)))[
        1
    ][1:]
    radius_m, angle, wedge = np.hypot(*xy.T), np.arctan2(xy[:, 1], xy[:, 0]), np.radians(18)
    assert radius_m / SPACING_M == pytest.approx([2, 2, 3, 3, 3])
    inner, outer = 15 / (2 * SPACING_M), 15 / (3 * SPACING_M)
    assert angle == pytest.approx([wedge + inner, 2 * wedge - inner, 2 * wedge - outer, 1.5 * wedge, wedge + outer])


@pytest.mark.parametrize("planner", ["spiral", "concentric", "pizza"])
def test_patterns_cover_the_circle_given_the_budget(planner):
    scenario = maps.uniform(radius_m=900)
    assert (
        score_paths(scenario, plan_paths(scenario, planner, Mission(aircraft="ideal", budget_m=FAR))).probability
        > 0.96 * scenario.total
    )


@pytest.mark.slow
def test_greedy_agrees_with_a_plain_version():
    scenario = maps.scenario_of(maps.random_values("speckled", 41, 5), radius_m=600)
    value = {(30 * (c - 20), 30 * (20 - r)): v for (r, c), v in np.ndenumerate(scenario.probability)}

    def footprint(x, y):
        return {cell for cell in value if np.hypot(cell[0] - x, cell[1] - y) <= 33.137}

    seen, routes = footprint(0, 0), [[(0, 0)], [(0, 0)]]
    for route in routes * 12:
        x, y = route[-1]
        around = [(x + i, y + j) for i in (-30, 0, 30) for j in (-30, 0, 30) if i or j]
        route.append(max(around, key=lambda at: sum(value[cell] for cell in footprint(*at) - seen)))
        seen |= footprint(*route[-1])
    for xy, route in zip(
        vertices(plan_paths(scenario, "greedy", Mission(aircraft="ideal", drones=2, budget_m=900))), routes, strict=True
    ):
        assert xy[:13] == pytest.approx(np.array(route), abs=1e-6)


@pytest.mark.parametrize(
    ("changes", "parameter", "message"),
    [
        ({"drones": 0}, "drones", "number of drones is 0. Give a value of at least 1"),
        ({"drones": 2.5}, "drones", "whole number"),
        ({"budget_m": 0}, "budget_m", "above 0"),
        ({"budget_m": float("nan")}, "budget_m", "finite"),
        ({"altitude_m": -5}, "altitude_m", "altitude is -5 m"),
        ({"fov_deg": 0}, "fov_deg", "above 0° and below 180°"),
        ({"fov_deg": 180}, "fov_deg", "above 0° and below 180°"),
        ({"fov_deg": 0.001}, "fov_deg", "footprint"),
        ({"fov_deg": 179}, "fov_deg", "footprint"),
        ({"overlap": 1}, "overlap", "below 1"),
        ({"speed_mps": 0}, "speed_mps", "speed"),
        ({"horizon_s": 0}, "horizon_s", "above 0"),
    ],
)
def test_bad_missions_are_refused(changes, parameter, message):
    with pytest.raises(InputError, match=message) as caught:
        Mission(**changes)
    assert caught.value.parameter == parameter


@pytest.mark.parametrize(
    ("planner", "changes", "message"),
    [
        ("piza", {}, "no planner “piza”. Choose one of: spiral"),
        ("concentric", {"altitude_m": 2000}, "no ring fits"),
        ("pizza", {"drones": 500}, "too narrow"),
        ("spiral", {"overlap": 0.999999}, "vertices"),
    ],
)
def test_impossible_plans_are_refused(planner, changes, message):
    with pytest.raises(InputError, match=message):
        plan_paths(maps.uniform(radius_m=600), planner, Mission(aircraft="ideal", **changes))

"""Cameras and teams on foot, against figures worked out by hand, and alike in all that scores."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from qsarenv.core import InputError, Mission, Operation, plan_paths, sample_persons, score_paths, update_scenario
from qsarenv.core.flight.plan import Plan
from qsarenv.core.scoring.live import LiveScore
from qsarenv.core.values.feedback import SILENT
from support import hills, maps, rays
from support.log import Log
from support.maps import around_ipp

THERMAL = Mission(aircraft="ideal", camera="M3T-thermal")
SWATH_M = 80 * 640 * 2 * math.tan(math.radians(30.5)) / math.hypot(640, 512)
ACROSS = around_ipp(shapely.LineString([(-500, 7), (500, 7)]))
GROUND = hills.hills(5, 120)
PATCHY = np.random.default_rng(4).choice([0.3, 0.3, 0.6, 1.0], (30, 30))


def score(scenario, lines, mission=THERMAL, persons=None):
    return score_paths(scenario, lines, mission, persons, feedback=SILENT)


def after(scenario, paths):
    return update_scenario(scenario, paths, THERMAL, feedback=SILENT)


def patchy_hills():
    return hills.over(rays.with_gaps(maps.scenario_of(maps.random_values("striped", 30, 2)), PATCHY), GROUND)


@pytest.mark.parametrize(("camera", "pod"), [("M3T-thermal", 0.49), ("M3T-wide", 0.81)])
def test_the_pod_at_80_m_is_the_methods(camera, pod):
    assert score(maps.uniform(20), [ACROSS], Mission(aircraft="ideal", camera=camera)).pod == pytest.approx(
        pod, abs=0.005
    )


def test_one_pass_over_open_ground_clears_its_swath_by_its_pod():
    result = score(maps.uniform(20), [ACROSS])
    assert result.probability == pytest.approx(SWATH_M / 600 * result.pod, rel=0.01)


@pytest.mark.parametrize("passes", [1, 2, 6])
def test_a_person_under_a_tree_is_still_there_on_the_next_pass(passes):
    """A narrow camera looks nearly straight down, where equal passes give gap × (1 - (1 - p)^k)."""
    mission = Mission(aircraft="ideal", camera="Narrow (thermal, 640x512 px, 6 deg)", altitude_m=600, pod=0.5)
    open_ground = score(maps.uniform(20), [ACROSS], mission).probability / 0.5
    wooded = score(rays.with_gaps(maps.uniform(20), 0.3), [ACROSS] * passes, mission)
    assert wooded.probability == pytest.approx(open_ground * 0.3 * (1 - 0.5**passes), rel=0.002)


def test_a_disc_takes_no_notice_of_trees():
    plain = maps.uniform(20)
    mission = Mission(aircraft="ideal", pod=0.7)
    assert (
        score(rays.with_gaps(plain, 0.3), [ACROSS], mission).probability == score(plain, [ACROSS], mission).probability
    )


def test_each_drone_has_its_own_camera():
    lines = [ACROSS, shapely.affinity.translate(ACROSS, 0, 200)]
    both = score(maps.uniform(20), lines, Mission(aircraft="ideal", drones=2, camera=["M3T-thermal", "M3T-wide"]))
    alone = [
        score(maps.uniform(20), [lines[0]]),
        score(maps.uniform(20), [lines[1]], Mission(aircraft="ideal", camera="M3T-wide")),
    ]
    assert both.drones["probability"].tolist() == pytest.approx([each.probability for each in alone], rel=0.01)


def test_a_team_on_foot_finds_by_its_sweep_width_even_under_trees():
    """Koopman: lanes that are two sweep widths apart have a coverage of a half."""
    result = score(rays.with_gaps(maps.uniform(20), 0.3), [ACROSS], Mission(aircraft="ideal", camera="foot"))
    assert result.probability == pytest.approx(128 / 600 * (1 - math.exp(-0.5)), rel=0.003)
    with pytest.raises(InputError, match="on foot has no aircraft"):
        score(maps.uniform(20), [ACROSS], Mission(camera="foot", aircraft="M3T"))


def test_the_log_gives_the_figures_and_calls_them_assumptions():
    log = Log()
    score_paths(rays.with_gaps(maps.uniform(20), 0.3), [ACROSS], THERMAL, feedback=log.feedback)
    text = " ".join(log.details)
    for words in ("swath of 74 m", "11 cm a pixel", "49% in the open (assumed)", "15% under trees", "assumptions"):
        assert words in text
    assert not log.warned("Nothing is known of trees")
    score_paths(maps.uniform(20), [ACROSS], THERMAL, feedback=log.feedback)
    assert log.warned("Nothing is known of trees")


def flown_logs():
    corners = [[(-300, -50), (300, 0), (300, 40), (-300, -20)], [(-250, 10), (280, -30)], [(0, -300), (30, 300)]]
    return [
        rays.log_of(rays.poses_along(each, GROUND, height_m, pitch_deg, step_m=10))
        for each, height_m, pitch_deg in zip(corners, (80, 50, 65), (-90, -55, -70), strict=True)
    ]


@pytest.mark.parametrize("is_updated", [False, True])
def test_the_share_of_persons_found_is_the_pos(is_updated):
    scenario = patchy_hills()
    first, second, _ = flown_logs()
    if is_updated:
        scenario = after(scenario, first)
    persons = sample_persons(scenario, 60_000, seed=3)
    slower = " ".join(f"{1.5 * float(time):.3f}" for time in first["times_s"].iloc[0].split())
    for paths in (first.assign(times_s=slower), second, [ACROSS]):  # the first route, flown once more
        result = score(scenario, paths, persons=persons)
        share = result.search_area_share
        assert abs(result.persons_found_share - share) < 4 * math.sqrt(share * (1 - share) / len(persons))


@pytest.mark.slow
def test_updates_in_any_order_or_grouping_give_one_map():
    scenario = patchy_hills()
    logs = [log.assign(drone=name) for log, name in zip(flown_logs(), "abc", strict=True)]

    def updated(groups):
        now = scenario
        for group in groups:
            now = after(now, pd.concat(group, ignore_index=True))
        return now

    at_once = updated([logs])
    assert at_once.origin.success == pytest.approx(score(scenario, pd.concat(logs)).probability, rel=1e-5)
    for one, two, three in itertools.permutations(logs):
        for groups in ([[one], [two], [three]], [[one, two], [three]]):
            assert updated(groups).probability == pytest.approx(at_once.probability, rel=1e-6)


def test_a_score_on_an_updated_map_is_the_next_updates_pos():
    first = flown_logs()[0]
    second = rays.log_of(rays.poses_along([(-250, 10), (280, -30)], GROUND, pitch_deg=-55, step_m=10))
    searched = after(patchy_hills(), first)
    expected = Operation.of(after(searched, second)).figures()["pos"]
    assert score(searched, second).probability == pytest.approx(expected, rel=1e-4)


points = st.tuples(st.integers(-400, 400), st.integers(-400, 400))


@pytest.mark.slow
@settings(max_examples=20)
@given(st.lists(points, min_size=2, max_size=8, unique=True), st.integers(30, 140), st.booleans())
def test_no_path_exceeds_the_bound(corners, altitude_m, has_hills):
    scenario = patchy_hills() if has_hills else patchy_hills().with_terrain(None)
    result = score(
        scenario,
        [around_ipp(shapely.LineString(corners))],
        Mission(aircraft="ideal", camera="M3T-thermal", altitude_m=altitude_m),
    )
    assert result.probability <= result.upper_bound * (1 + 1e-6)


def test_the_bound_knows_the_trees_and_the_pod():
    result = score(rays.with_gaps(maps.uniform(60), 0.3), [ACROSS])
    in_view = (SWATH_M * 1000 + math.pi * SWATH_M**2 / 4) / 1800**2
    assert result.upper_bound == pytest.approx(in_view * 0.3 * result.pod, rel=0.02)


@pytest.mark.slow
@settings(max_examples=20)
@given(st.lists(points, min_size=3, max_size=6, unique=True), st.booleans(), st.booleans())
def test_the_live_figures_are_the_score(corners, goes_on, has_hills):
    scenario = patchy_hills() if has_hills else patchy_hills().with_terrain(None)
    xy = np.add(corners, (maps.X, maps.Y))
    drawn = shapely.LineString(xy[:-1])
    live = LiveScore(scenario, score(scenario, [drawn]).plan, THERMAL)
    figures = live.with_leg(xy[-2:], live.plan.flights[0] if goes_on else None)
    whole = [shapely.LineString(xy)] if goes_on else [drawn, shapely.LineString(xy[-2:])]
    assert figures.probability == pytest.approx(score(scenario, whole).probability, rel=0.01)


def test_the_first_leg_of_all_has_the_missions_camera():
    scenario = patchy_hills()
    figures = LiveScore(scenario, Plan(crs=maps.CRS, flights=()), THERMAL).with_leg(np.array(ACROSS.coords), None)
    assert figures.probability == pytest.approx(score(scenario, [ACROSS]).probability, rel=1e-6)


def test_a_plan_carries_its_cameras_and_spaces_its_tracks_by_their_swath():
    scenario = patchy_hills().with_terrain(None)
    mission = Mission(
        aircraft="ideal", drones=2, budget_m=2500, camera=["M3T-thermal", "Own (colour, 4000x3000 px, 70 deg)"]
    )
    paths = plan_paths(scenario, "lawnmower", mission, feedback=SILENT)
    assert mission.track_spacing_m == pytest.approx(SWATH_M)
    assert score(scenario, paths, Mission(aircraft="ideal")).probability == score(scenario, paths, mission).probability
    assert score(scenario, paths, Mission(aircraft="ideal")).pod < 0.85


def test_the_published_conventions_refuse_a_camera():
    with pytest.raises(InputError, match="no camera"):
        score_paths(maps.uniform(20), [ACROSS], THERMAL, conventions="published", feedback=SILENT)

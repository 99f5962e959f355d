"""What a camera sees, against rays that are marched over ground whose height is a formula."""

import numpy as np
import pytest
import shapely

from qsarenv.core import Mission, score_paths
from qsarenv.core.sensing import looks
from qsarenv.core.values.feedback import SILENT
from support import hills, maps, rays
from support.maps import X, Y

LINE = [(-200, -90), (190, 70)]
LANES = [(-200, -60), (200, -50), (200, 0), (-200, 10), (-200, 60), (150, 65)]
TO_AND_FRO = [(-250, -20), (250, 0), (250, 15), (-250, -10), (-250, 5), (250, 25)]


def slope(xy):
    east_m, north_m = np.moveaxis(xy - (X, Y), -1, 0)
    return 1000 + 0.5 * north_m + 0.2 * east_m


def ridge(xy):
    """60 m high, and running east 90 m north of the IPP."""
    return 1000 + 60 * np.exp(-(((xy[..., 1] - Y - 90) / 45) ** 2))


def scenario_on(ground, gaps=1.0):
    scenario = rays.with_gaps(maps.scenario_of(maps.random_values("striped", 20, 1)), gaps)
    return scenario if ground is rays.level else hills.over(scenario, ground, cells=600, cell_m=4)


def pos(scenario, paths, camera, **mission):
    return score_paths(
        scenario, paths, Mission(aircraft="ideal", camera=camera, **mission), feedback=SILENT
    ).probability


PATCHY = np.random.default_rng(2).choice([0.3, 0.3, 0.6, 1.0, 0.1], (20, 20))
CASES = {
    "straight down": (rays.level, 1, LANES, {}),
    "oblique": (rays.level, 1, LINE, {"pitch_deg": -50, "height_m": 60}),
    "oblique and sideways": (rays.level, PATCHY, LINE, {"pitch_deg": -45, "yaw_deg": 340, "height_m": 50}),
    "straight down on a slope": (slope, 1, LANES, {}),
    "up a slope": (slope, PATCHY, LINE, {"pitch_deg": -45, "yaw_deg": 0, "height_m": 60}),
    "down a slope": (slope, 1, LINE, {"pitch_deg": -60, "yaw_deg": 180, "height_m": 50}),
    "behind a ridge": (ridge, 1, [(-200, 0), (200, 0)], {"pitch_deg": -30, "yaw_deg": 0, "height_m": 80}),
    "again under trees": (rays.level, 0.3, TO_AND_FRO, {}),
    "again and oblique under trees": (slope, PATCHY, TO_AND_FRO, {"pitch_deg": -60, "height_m": 60}),
}
SLOW = {"again and oblique under trees": pytest.mark.slow}


@pytest.mark.slow
@pytest.mark.parametrize("camera", rays.CAMERAS)
@pytest.mark.parametrize("case", [pytest.param(case, marks=SLOW.get(case, ())) for case in CASES])
def test_the_pos_is_that_of_the_rays(case, camera):
    ground, gaps, corners, pose = CASES[case]
    scenario = scenario_on(ground, gaps)
    poses = rays.poses_along(corners, ground, **pose)
    log = rays.log_of(poses, reference="ground" if ground is rays.level else "sea level")
    expected = rays.slow_pos(scenario, [poses], rays.CAMERAS[camera], ground)
    assert pos(scenario, log, camera) == pytest.approx(expected, rel=0.02)


@pytest.mark.slow
def test_the_ridge_hides_the_ground_behind_it():
    scenario = scenario_on(ridge)
    poses = rays.poses_along([(-200, 0), (200, 0)], ridge, pitch_deg=-30, yaw_deg=0)
    swath = (
        score_paths(scenario, rays.log_of(poses), Mission(aircraft="ideal", camera="M3T-wide"), feedback=SILENT)
        .swath()
        .union_all()
    )
    assert [swath.contains(shapely.Point(X, Y + north_m)) for north_m in (70, 150, 250)] == [True, False, False]


@pytest.mark.parametrize("camera", rays.CAMERAS)
@pytest.mark.parametrize("ground", [rays.level, slope, hills.hills(3, 150)], ids=["level", "slope", "hills"])
def test_a_plan_scores_like_its_own_log(ground, camera):
    scenario = scenario_on(ground, PATCHY)
    log = rays.log_of(rays.poses_along(LANES, ground), reference="ground" if ground is rays.level else "sea level")
    plan = [maps.around_ipp(shapely.LineString(LANES))]
    assert pos(scenario, plan, camera) == pytest.approx(pos(scenario, log, camera), rel=0.03)


@pytest.mark.parametrize("ground", [ridge, hills.hills(3, 150)], ids=["ridge", "hills"])
def test_no_ground_is_lost_by_trying_squares_before_their_blocks(ground, monkeypatch):
    scenario = scenario_on(ground)
    log = rays.log_of(rays.poses_along(LANES, ground, pitch_deg=-40, height_m=60))
    found = []
    for few in (0, np.inf):
        monkeypatch.setattr(looks, "_FEW_SQUARES", few)
        found.append(pos(scenario, log, "M3T-thermal"))
    assert found[0] == found[1] > 0.05

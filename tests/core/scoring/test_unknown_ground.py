"""Lines that cross a void or leave the elevation are scored and count in an update, but are never exported."""

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import (
    InputError,
    Mission,
    coverage_map,
    export_mission,
    load_scenario,
    read_flights,
    save_scenario,
    score_paths,
    update_scenario,
)
from qsarenv.core.scoring.overlays import over_budget
from qsarenv.core.values.feedback import SILENT
from support import hills, maps, rays
from support.log import Log

EAST = maps.around_ipp(shapely.LineString([(0, 0), (1000, 0)]))
THERMAL = Mission(camera="M3T-thermal")


def slope(xy):
    return 1000 + 0.8 * (xy[..., 0] - maps.X)


def slope_with_a_void(xy):
    """The cells from 400 to 600 m east are void, which leaves 220 m without a height."""
    return np.where(np.abs(xy[..., 0] - maps.X - 500) < 100, np.nan, slope(xy))


def on(ground, cells=150):
    return hills.over(maps.uniform(80), ground, cells)


def test_the_time_is_bridged_across_a_void_and_the_camera_counts_for_nothing_there():
    log = Log()
    whole = score_paths(on(slope), [EAST], feedback=SILENT)
    score = score_paths(on(slope_with_a_void), [EAST], feedback=log.feedback)
    assert score.flight_min == pytest.approx(whole.flight_min, rel=0.005)
    assert score.probability == pytest.approx(0.78 * whole.probability, rel=0.05)
    assert log.warned("no height under 0.22 km of the paths")
    assert log.warned("timed there as over even ground")
    assert [(each.rule, each.figure) for each in score.violations] == [("elevation", pytest.approx(220, abs=10))]


def test_beyond_the_edge_the_ground_is_timed_as_level():
    level_beyond = on(lambda xy: np.minimum(slope(xy), 1000 + 0.8 * 590))
    score = score_paths(on(slope, cells=60), [EAST], feedback=SILENT)
    assert score.flight_min == pytest.approx(score_paths(level_beyond, [EAST], feedback=SILENT).flight_min, rel=0.005)


@pytest.mark.parametrize("ends", [[(500, 0), (1000, 0)], [(450, 0), (550, 300)], [(1000, 0), (500, 0)]])
def test_a_line_may_start_or_end_over_a_void(ends):
    lines = [maps.around_ipp(shapely.LineString(ends)), EAST]
    score = score_paths(on(slope_with_a_void), lines, Mission(max_height_m=2000), feedback=SILENT)
    assert np.isfinite([score.probability, score.discounted_probability, score.duration_min]).all()
    assert {each.drone for each in score.violations if each.rule == "elevation"} == {"1", "2"}


def test_a_mission_that_follows_the_ground_is_timed_across_a_void():
    line = shapely.force_3d(EAST.segmentize(250), 60)
    mission = gpd.GeoDataFrame({"kind": ["plan"], "height_reference": "ground"}, geometry=[line], crs=maps.CRS)
    whole, score = (score_paths(on(ground), mission, feedback=SILENT) for ground in (slope, slope_with_a_void))
    assert score.flight_min == pytest.approx(whole.flight_min, rel=0.005)


@pytest.mark.parametrize("paths", [[EAST], rays.log_of(rays.poses_along([(0, 0), (1000, 0)], slope))])
def test_an_update_clears_only_known_ground_and_opens_again(paths, tmp_path):
    log = Log()
    save_scenario(update_scenario(on(slope_with_a_void), paths, THERMAL, feedback=log.feedback), tmp_path / "next")
    assert log.warned("counts for nothing")
    updated = load_scenario(tmp_path / "next", feedback=SILENT)
    cells = updated.grid.cells_at(np.add([(200, 5), (500, 5), (800, 5)], (maps.X, maps.Y)))
    assert (coverage_map(updated, feedback=SILENT).pod.flat[cells] > 0.3).tolist() == [True, False, True]


def test_the_part_beyond_the_budget_is_found_across_a_void():
    scenario = on(slope_with_a_void)
    plan = score_paths(scenario, [EAST], feedback=SILENT).plan
    beyond = over_budget(plan, Mission(budget_m=800), scenario.landscape)
    assert beyond.length == pytest.approx(200, abs=5)


def test_no_mission_is_written_across_a_void(tmp_path):
    with pytest.raises(InputError, match=r"void|no height"):
        export_mission([EAST], tmp_path / "missions", "waypoints", scenario=on(slope_with_a_void), feedback=SILENT)
    assert not (tmp_path / "missions").exists()


def test_a_file_to_look_at_is_written_across_a_void(tmp_path):
    export_mission([EAST], tmp_path, "gpx", scenario=on(slope_with_a_void), feedback=SILENT)
    (file,) = tmp_path.glob("*.gpx")
    assert read_flights(file, feedback=SILENT).to_crs(maps.CRS).hausdorff_distance(EAST)[0] < 0.1

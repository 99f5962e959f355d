"""Aircraft keep to ground whose height is known."""

import numpy as np
import pytest
import shapely

from qsarenv.core import InputError, Mission, export_mission, plan_paths
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.vocabulary import BUILT_IN_PLANNERS
from support import hills, maps

AREA = maps.uniform(50)


def with_voids(*boxes, cells=300):
    """Hills in cells of 20 m, without a height in these boxes around the IPP."""
    voids = maps.around_ipp(shapely.union_all([shapely.box(*box) for box in boxes]))
    ground = hills.hills(1, 80)

    def holed(xy):
        return np.where(shapely.contains_xy(voids, xy[..., 0], xy[..., 1]), np.nan, ground(xy))

    return hills.over(AREA, holed, cells), voids


def plan(scenario, planner, drones=2, **mission):
    mission = Mission(drones=drones, aircraft="M3T", battery_min=12, **mission)
    return plan_paths(scenario, planner, mission, effort=0.02, feedback=SILENT)


@pytest.mark.parametrize("planner", BUILT_IN_PLANNERS)
def test_each_planner_goes_around_voids_and_stays_on_the_raster(planner):
    """One void begins 30 m from the launch point, and the raster ends 500 m from it, inside the search area."""
    scenario, voids = with_voids((40, -100, 200, 160), (-320, 200, -300, 220), (-400, -300, -100, -200), cells=50)
    paths = plan(scenario, planner)
    assert paths["length_km"].min() > 1
    assert paths.distance(voids).min() >= 10  # half a cell, over which a void's neighbours are interpolated
    assert paths.within(maps.around_ipp(shapely.box(-500, -500, 500, 500))).all()


@pytest.mark.slow
def test_very_many_voids_leave_room_at_the_launch_point():
    corners = np.random.default_rng(0).integers(-40, 40, (150, 2)) * 20
    boxes = [(x, y, x + 20, y + 20) for x, y in corners if np.hypot(x, y) > 250]
    scenario, voids = with_voids((20, 0, 40, 20), *boxes)
    paths = plan(scenario, "lawnmower", drones=1)
    assert paths["length_km"].min() > 1
    assert paths.distance(voids).min() >= 10


def test_a_launch_point_without_a_height_is_refused():
    scenario, _ = with_voids((-40, -40, 40, 40))
    with pytest.raises(InputError, match=r"no height at or right beside 47\.11.*Launch elsewhere") as caught:
        plan(scenario, "square")
    assert caught.value.parameter == "launch"


def test_the_way_home_clears_a_summit_that_a_void_hides(tmp_path):
    def cone(xy):
        return 500 + np.maximum(240 - 0.8 * np.hypot(xy[..., 0] - maps.X - 500, xy[..., 1] - maps.Y), 0)

    scenario = hills.over(AREA, lambda xy: np.where(cone(xy) > 580, np.nan, cone(xy)))
    around = maps.around_ipp(
        shapely.LineString([(0, 0), (0, 400), (1000, 400), (1000, 0), (1000, 400), (0, 400), (0, 0)])
    )
    files = export_mission([around], tmp_path, "gpx", Mission(link="ignore"), scenario=scenario, feedback=SILENT)
    assert 240 + 40 <= files.sorties[0].return_height_m < 290 + 40

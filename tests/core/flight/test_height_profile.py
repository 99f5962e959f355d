import numpy as np
import pytest
import shapely

from qsarenv.core import Mission, score_paths
from qsarenv.core.flight.height_profile import height_profile
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.hills import over
from support.maps import X, around_ipp


@pytest.mark.parametrize("slope", [None, 0.2])
def test_the_profile_shows_the_ground_and_the_drone_above_it(slope):
    scenario = maps.uniform(61)
    if slope:
        scenario = over(scenario, lambda xy: 2000 + slope * (xy[..., 0] - X))
    line = around_ipp(shapely.LineString([(0, 0), (500, 0), (0, 0)]))
    (flight,) = score_paths(
        scenario, [line], Mission(aircraft="M3T", fov_deg=45, altitude_m=60), feedback=SILENT
    ).plan.flights
    heights = height_profile(flight, scenario.landscape, None)
    east_m = 500 - np.abs(500 - 1000 * heights["distance_km"].to_numpy())
    ground_m = 2000 + slope * east_m if slope else 0 * east_m
    assert heights["ground_m"].to_numpy() == pytest.approx(ground_m, abs=0.01)
    assert heights["drone_m"].to_numpy() == pytest.approx(ground_m + 60, abs=0.1)

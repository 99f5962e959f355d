"""How far the person can have walked."""

import math

import numpy as np
import pytest
import shapely

from qsarenv.core import Hypothesis, InputError
from support import maps
from support.cases import build, line, offsets
from support.log import Log
from support.rasters import write_raster


def tobler_m(slope, hours):
    return 6000 * math.exp(-3.5 * abs(slope + 0.05)) * hours


def reach_m(scenario, bearing_deg):
    """From the IPP, on that bearing from the grid's north."""
    end = 9000 * np.array([math.sin(math.radians(bearing_deg)), math.cos(math.radians(bearing_deg))])
    return maps.around_ipp(line((0, 0), end)).intersection(scenario.reach.geometry[0]).length


def slope_file(folder, east, north):
    offsets_m = np.arange(400) * 30.0 - 5985
    heights_m = 4500 + east * offsets_m - north * offsets_m[:, np.newaxis]
    return write_raster(folder / "dem.tif", heights_m, geotransform=(maps.X - 6000, 30, 0, maps.Y + 6000, 0, -30))


def test_level_ground_gives_a_circle_and_the_share_beyond_it():
    scenario = build(hours_missing=0.4)
    radius_m = 0.6 * tobler_m(0, 0.4)
    assert [reach_m(scenario, bearing) for bearing in range(0, 360, 13)] == pytest.approx([radius_m] * 28, rel=0.035)
    assert scenario.reach["share_beyond"][0] == pytest.approx(1 - scenario.probability_within(radius_m), abs=0.01)
    assert np.array_equal(scenario.probability, build().probability)


def test_a_trail_leads_farther_and_the_sea_stops():
    ground = [("linear", line((0, 0), (3000, 3000))), ("sea", shapely.box(-9000, -9000, 9000, -300))]
    scenario = build(ground, hours_missing=0.3)
    assert reach_m(scenario, 45) == pytest.approx(tobler_m(0, 0.3), rel=0.03)
    assert reach_m(scenario, 180) == pytest.approx(300, abs=15)


def test_downhill_is_quicker_than_uphill(tmp_path):
    scenario = build(hours_missing=0.5, elevation=slope_file(tmp_path, 0, 0.15))
    assert reach_m(scenario, 0) == pytest.approx(0.6 * tobler_m(0.15, 0.5), rel=0.03)
    assert reach_m(scenario, 180) == pytest.approx(0.6 * tobler_m(-0.15, 0.5), rel=0.03)


def test_a_level_trail_across_a_steep_hillside_is_walked_as_level(tmp_path):
    east, north = math.sin(math.radians(55)), math.cos(math.radians(55))
    trail = line((-3000 * east, -3000 * north), (3000 * east, 3000 * north))
    scenario = build([("linear", trail)], hours_missing=0.3, elevation=slope_file(tmp_path, 0.5 * north, -0.5 * east))
    assert reach_m(scenario, 55) == pytest.approx(tobler_m(0, 0.3), rel=0.05)


def test_the_cut_is_a_choice_and_scales_nothing():
    whole, cut = build(hours_missing=0.25), build(hours_missing=0.25, cut_at_reach=True)
    distance_m = np.hypot(*offsets(whole))
    assert np.array_equal(cut.probability[distance_m < 700], whole.probability[distance_m < 700])
    assert not cut.probability[distance_m > 800].any()
    assert 1 - cut.total == pytest.approx(cut.reach["share_beyond"][0])
    with pytest.raises(InputError, match="time missing is not given"):
        build(cut_at_reach=True)


def test_a_reach_that_leaves_the_map_counts_only_what_is_on_it():
    log = Log()
    scenario = build(hours_missing=24, feedback=log.feedback)
    assert scenario.reach["share_beyond"][0] == 0
    assert scenario.reach["label"][0] == "24 h on foot reaches past the map's edge"
    assert any("can have left the map" in text for text in log.infos)


def test_a_clue_is_no_start_but_a_hypothesis_is():
    log = Log()
    far = maps.at(1500, 0)
    build(hours_missing=0.2, clue=far, feedback=log.feedback)
    assert log.warned("clue 1 lies farther than the person can have walked")
    assert len(build(hours_missing=0.2, hypotheses=Hypothesis(far, 0.2)).reach.geometry[0].geoms) == 2

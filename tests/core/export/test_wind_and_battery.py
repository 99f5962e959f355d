"""An export judges the battery in the day's wind and in the air at the launch point, and tells the pilots."""

import re

import numpy as np
import pytest
import shapely
from shapely.affinity import translate

from support.exported import ORIGIN, Exporter, member, texts
from support.inspector import waypoints_in

EAST_AND_BACK = ORIGIN + np.array([(0, 0), (3000, 0), (0, 0)])


@pytest.fixture
def export(tmp_path, capsys):
    return Exporter(tmp_path, capsys)


def minutes(export):
    return float(re.search(r"for ([\d.]+) min\n", export.notes)[1])


def percent_left(export):
    (percent,) = re.findall(r"Battery: +(\d+)% left at landing", export.notes)
    return int(percent)


@pytest.mark.parametrize(
    ("options", "fields"),
    [
        ([], {"wind_mps": 8, "wind_from_deg": 90}),
        (["--wind-mps", 8, "--wind-from-deg", 90], {}),
        (["--wind", "28.8 km/h from E"], {"wind_mps": 3, "wind_from_deg": 0}),
    ],
)
def test_the_wind_is_the_given_one_or_else_the_plans_and_is_said_once(export, options, fields):
    aircraft = ["--aircraft", "M3T", "--airspeed-mps", 13]
    (calm,) = export("wpml", *aircraft, route=EAST_AND_BACK)
    assert export.notes.count("still air") == export.log.count("still air") == 1
    calm_min, calm_left = minutes(export), percent_left(export)

    (windy,) = export("wpml", *aircraft, *options, route=EAST_AND_BACK, aircraft="M3T", **fields)
    for text in (export.notes, export.log):
        assert text.count("a wind of 8 m/s (29 km/h) from E") == 1
        assert "still air" not in text
    # The way out takes 3000 / (13 - 8) s in place of 3000 / 10, and that is a sixth of 30.4 minutes.
    assert minutes(export) - calm_min == pytest.approx(5, abs=0.15)
    calm_s, windy_s = (float(*texts(member(file), "duration")) for file in (calm, windy))
    assert windy_s - calm_s == pytest.approx(300, abs=5)
    assert calm_left - percent_left(export) == pytest.approx(16.5, abs=1.1)


def test_a_wind_that_empties_the_battery_or_exceeds_the_rating_is_refused(export):
    options = ["--aircraft", "Mini4Pro", "--battery-min", 18]
    assert export("djifly", *options, route=EAST_AND_BACK)
    assert not export("djifly", *options, "--wind", "8 m/s from E", route=EAST_AND_BACK)
    assert "outlasts its battery" in export.log
    assert not export("djifly", "--wind", "11 m/s from E")
    assert "rated for 10.7 m/s" in export.log


def thin_air(height_m):
    return (1 - 2.256e-5 * height_m) ** (-4.256 / 2)


@pytest.mark.parametrize("height_m", [-400, 0, 3000])
def test_level_ground_has_the_air_of_its_height(export, height_m):
    (at_sea,) = export("waypoints", "--battery-min", 20, route=EAST_AND_BACK)
    (file,) = export("waypoints", "--battery-min", 20, "--launch-height-m", height_m, route=EAST_AND_BACK)
    assert waypoints_in(file) == pytest.approx(waypoints_in(at_sea), abs=1e-8)
    # The climb of 80 m costs 0.08 s a metre, and the descent gives back 0.03.
    spent_min = minutes(export) * thin_air(height_m + 80) + 80 * 0.05 / 60
    assert percent_left(export) == pytest.approx(100 - 100 * spent_min / 20, abs=0.9)
    assert f"{height_m:,} m above sea level" in export.notes
    assert "ground at sea level" not in export.log


def test_thin_air_over_level_ground_can_refuse_a_sortie(export):
    assert export("wpml", "--battery-min", 15.5, route=EAST_AND_BACK)
    assert not export("wpml", "--battery-min", 15.5, "--launch-height-m", 3000, route=EAST_AND_BACK)
    assert "outlasts its battery" in export.log


def test_hovers_between_files_cost_battery_by_the_air(export):
    high = ["--battery-min", 10, "--launch-height-m", 5000]
    assert len(export("plan", *high)) == 1
    whole = percent_left(export)
    assert len(export("plan", *high, "--max-waypoints", 2)) == 4
    assert whole - percent_left(export) == pytest.approx(100 * 3 * 30 * thin_air(5080) / 600, abs=1)

    # The sortie spends 4.7 minutes, and its hovers 1.9, of which half the reserve must hold what does not fit.
    assert not export("plan", "--battery-min", 7, "--launch-height-m", 5000, "--max-waypoints", 2)
    assert "more than its reserve can spare" in export.log


def test_stops_that_a_zone_forces_cost_battery(export):
    route = ORIGIN + np.array([*((40 * step, 60 * (step % 2)) for step in range(20)), (760, -60), (0, -60), (0, 0)])
    beside = translate(shapely.box(-100, -100, 900, 100), *ORIGIN) - shapely.LineString(route).buffer(0.025)
    options = ["--battery-min", 12, "--no-fly-margin-m", 0, "--link", "ignore"]
    assert export("wpml", *options, route=route)
    free_min, free_left = minutes(export), percent_left(export)
    assert export("wpml", *options, route=route, zones=beside)
    lost_min = minutes(export) - free_min
    assert lost_min > 0.5
    assert free_left - percent_left(export) == pytest.approx(100 * lost_min / 12, abs=1.5)


def test_the_battery_left_is_in_the_notes_and_only_the_verbose_log_repeats_it(export):
    export("wpml", "--aircraft", "M3T", route=EAST_AND_BACK)
    assert "It lands with" not in export.log
    export("wpml", "--aircraft", "M3T", "--verbose", route=EAST_AND_BACK)
    assert export.log.count(f"It lands with {percent_left(export)}% of its battery") == 1

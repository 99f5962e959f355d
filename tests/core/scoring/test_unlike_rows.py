"""The live figures, the upper bound and the overlays take each drone of a team by its own row."""

import math

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import Mission, score_paths
from qsarenv.core.flight.resource import team_of
from qsarenv.core.scoring.bound import bound_over_time
from qsarenv.core.scoring.live import LiveScore
from qsarenv.core.scoring.overlays import budget_of, over_budget, spending, timed_pieces
from qsarenv.core.values.feedback import SILENT
from support import maps

IPP = np.array([maps.X, maps.Y])
ROWS = [
    {"name": "Kestrel", "altitude_m": 20, "speed_mps": 5, "budget_m": 300, "batteries": 3, "pod": 0.5},
    {"name": "Owl", "altitude_m": 100, "speed_mps": 20, "budget_m": 500},
    {"name": "Swift", "altitude_m": 50, "budget_m": 200, "launch": maps.at(300, 300)},
]
MISSION = Mission(aircraft="ideal", fov_deg=90, team=ROWS)


def scored(scenario, *lines):
    """Score lines that are each given as a drone's name and offsets from the IPP."""
    names, offsets_m = zip(*lines, strict=True)
    geometry = [shapely.LineString(IPP + each) for each in offsets_m]
    paths = gpd.GeoDataFrame({"drone": names}, geometry=geometry, crs=maps.CRS)
    return score_paths(scenario, paths, MISSION, feedback=SILENT)


@pytest.mark.parametrize(("row", "name"), [(None, "Kestrel"), (0, "Kestrel"), (2, "Swift")])
def test_a_new_drones_leg_has_its_own_sensor_and_clock(row, name):
    scenario = maps.scenario_of(maps.random_values("speckled", 41, 3))
    drawn = ("Owl", [(0, 0), (400, 0)])
    score = scored(scenario, drawn)
    live = LiveScore(scenario, score.plan, MISSION)
    assert live.figures.probability == pytest.approx(score.probability, rel=1e-9)

    leg = [(200, -400), (250, 400)]
    whole = live.extended(IPP + leg, None, None if row is None else team_of(MISSION)[row])
    figures = vars(live.with_flight(whole, None))
    both = scored(scenario, drawn, (name, leg))
    assert figures == pytest.approx({key: getattr(both, key) for key in figures}, rel=1e-9)


def test_each_drone_has_its_own_budget_and_batteries_in_any_order():
    scenario = maps.uniform(41)
    sortie = [(0, 0), (0, 350)]
    plan = scored(scenario, ("Swift", [(300, 300), (300, 50)]), ("Kestrel", sortie), ("Kestrel", sortie)).plan
    budgets = [budget_of(flight, plan, MISSION, scenario.landscape) for flight in (*plan.flights, None)]
    left_km = [
        spending(flight, budget, MISSION).left for flight, budget in zip((*plan.flights, None), budgets, strict=True)
    ]
    assert left_km == pytest.approx([-0.05, -0.05, -0.05, 0.5])
    assert over_budget(plan, MISSION, scenario.landscape).length == pytest.approx(150)

    pieces = timed_pieces(plan, scenario.landscape)
    assert list(pieces["drone"]) == ["Swift", "Kestrel", "Kestrel"]
    assert list(pieces["swath_m"]) == pytest.approx([100, 40, 40])
    assert list(pieces["end_s"] - pieces["start_s"]) == pytest.approx([25, 70, 70])


def test_the_bound_over_time_adds_up_each_drones_own_swath_and_range():
    bound = bound_over_time(maps.uniform(), MISSION)
    footprints_m2 = math.pi * (20**2 + 100**2 + 50**2)
    assert bound["time_min"].iloc[-1] == pytest.approx(3)
    areas_m2 = bound["probability"].iloc[[0, -1]] * 3600**2 - footprints_m2
    assert list(areas_m2) == pytest.approx([0, 40 * 900 + 200 * 500 + 100 * 200], abs=1)


def test_the_bound_counts_a_footprint_at_each_rows_launch_point():
    mission = Mission(aircraft="ideal", altitude_m=50, fov_deg=90, team=[{}, {}, {"launch": maps.at(300, 300)}])
    assert bound_over_time(maps.uniform(), mission)["probability"][0] == pytest.approx(2 * math.pi * 50**2 / 3600**2)

"""A sensor that answers only what `Sensor` leaves abstract works wherever the built-in ones do."""

from dataclasses import dataclass

import numpy as np
import pytest
import shapely

from qsarenv.core import Mission, Search, plan_paths, sample_persons, score_paths, update_scenario
from qsarenv.core.scoring.live import LiveScore
from qsarenv.core.sensing import sweeps
from qsarenv.core.sensing.sensor import PersonPasses, Sensor
from qsarenv.core.values.feedback import SILENT
from support import maps

IPP = np.array([maps.X, maps.Y])
SWATH_M = 80 * np.tan(np.radians(22.5)) * 2


@dataclass(frozen=True, kw_only=True)
class LineScanner(Sensor):
    """It sees a spot at the moment when the spot is abeam, and so sees nothing ahead or in a turn."""

    radius_m: float
    pod: float

    @property
    def swath_m(self):
        return 2 * self.radius_m

    def passes_over(self, persons, landscape, flights, feedback):
        several = [PersonPasses.none()]
        for number, flight in enumerate(flights):
            for edge in np.flatnonzero(np.diff(flight.xy, axis=0).any(axis=1)):
                start, end = flight.xy[edge : edge + 2] @ (1, 1j)
                relative = (persons @ (1, 1j) - start) / (end - start)
                is_abeam = (relative.real >= 0) & (relative.real < 1)
                seen = np.flatnonzero(is_abeam & (abs(relative.imag * (end - start)) <= self.radius_m))
                time_s = np.interp(relative.real[seen], (0, 1), flight.time_s[edge : edge + 2])
                ones = np.ones(len(seen))
                several.append(PersonPasses(seen, time_s, np.full(len(seen), number), self.pod * ones, ones))
        return PersonPasses.in_a_row(several)


@pytest.fixture(autouse=True)
def _scanner_for_the_disc(monkeypatch):
    """Let `sensor_of` return the scanner wherever it would return a disc."""
    monkeypatch.setattr(sweeps, "Disc", LineScanner)


@pytest.fixture(scope="module")
def scenario():
    return maps.scenario_of(maps.random_values("speckled", 41, 3))


def test_a_straight_line_scores_the_scanners_rectangle():
    line = shapely.LineString(np.add(IPP, [(-200, 7), (200, 7)]))
    score = score_paths(maps.uniform(41), [line], Mission(aircraft="ideal", pod=0.6), feedback=SILENT)
    assert score.area_km2 == pytest.approx(400 * SWATH_M / 1e6, rel=0.02)
    assert score.probability == pytest.approx(0.6 * 400 * SWATH_M / 1230**2, rel=0.02)


@pytest.mark.parametrize(
    "settings", [{"aircraft": "ideal"}, {"aircraft": "ideal", "pod": 0.6}, {"fov_deg": 45, "pod": 0.6}]
)
def test_a_search_in_steps_and_an_update_agree_with_the_score(scenario, settings):
    mission = Mission(drones=2, **settings)
    persons = sample_persons(scenario, 500)
    search = Search(scenario, mission, persons, feedback=SILENT)
    assert search.probability == 0
    for move, offset_m in enumerate(np.random.default_rng(0).uniform(-400, 400, (8, 2))):
        search.move(2 - move % 2, IPP + offset_m)

    score = score_paths(scenario, search.paths(), mission, persons, feedback=SILENT)
    assert search.probability == pytest.approx(score.probability, rel=1e-9)
    assert search.discounted_probability == pytest.approx(score.discounted_probability, rel=1e-9)
    assert search.persons_found == score.persons_found > 0
    updated = update_scenario(scenario, search.paths(), mission, feedback=SILENT)
    assert search.remaining / (1 - search.probability) == pytest.approx(updated.probability, abs=1e-9)


@pytest.mark.parametrize("pod", [1, 0.6])
@pytest.mark.parametrize("goes_on", [False, True])
def test_the_live_figures_agree_with_the_score(scenario, pod, goes_on):
    mission = Mission(aircraft="ideal", pod=pod)
    xy = np.add(IPP, [(0, 0), (400, 50), (300, 300), (100, -200)])
    plan = score_paths(scenario, [shapely.LineString(xy[:-1])], mission, feedback=SILENT).plan
    figures = LiveScore(scenario, plan, mission).with_leg(xy[-2:], plan.flights[0] if goes_on else None)
    lines = [shapely.LineString(part) for part in ([xy] if goes_on else [xy[:-1], xy[-2:]])]
    assert figures.probability == pytest.approx(score_paths(scenario, lines, mission, feedback=SILENT).probability)


@pytest.mark.parametrize("planner", ["lawnmower", "greedy", pytest.param("optimised", marks=pytest.mark.slow)])
def test_planners_plan_for_it_also_after_an_update(scenario, planner):
    mission = Mission(aircraft="ideal", drones=1, budget_m=1500, pod=0.6)
    updated = update_scenario(scenario, [shapely.LineString(np.add(IPP, [(0, 0), (400, 0)]))], mission, feedback=SILENT)
    score = score_paths(updated, plan_paths(updated, planner, mission, feedback=SILENT), feedback=SILENT)
    assert 0 < score.probability <= score.upper_bound

"""This adaptive planner chooses each move from the map that remains. Try it with: python examples/adaptive.py"""

import numpy as np

from qsarenv.core import SAMPLE_OSM, Mission, Scenario, Search, build_scenario, sample_persons, score_paths

MOVE_M = 90.0
LOOK_AHEAD_M = np.arange(30.0, 1500.0, 30.0)
HALF_WORTH_M = 150.0  # ground this far ahead counts half
BEARINGS = np.radians(np.arange(0, 360, 15))
DIRECTIONS = np.column_stack([np.sin(BEARINGS), np.cos(BEARINGS)])


def next_place(scenario: Scenario, search: Search, drone: int) -> np.ndarray:
    """Return the place one move away towards the most probability that remains. Near ground counts more than far."""
    here = np.array(search.positions[drone])
    weights = 0.5 ** (LOOK_AHEAD_M / HALF_WORTH_M)
    worths = []
    for direction in DIRECTIONS:
        cells = scenario.grid.cells_at(here + np.outer(LOOK_AHEAD_M, direction))
        remaining = np.where(cells >= 0, search.remaining.take(cells), 0)  # a cell of -1 is off the map
        worths.append(remaining @ weights)
    return np.asarray(here + MOVE_M * DIRECTIONS[np.argmax(worths)])


def fly(scenario: Scenario, search: Search) -> None:
    """Move the drone that is earliest in its flight, until the person is found or all batteries have ended."""
    while search.flying and not search.persons_found:
        drone = max(search.flying, key=lambda number: search.battery_left_s[number])
        search.move(drone, next_place(scenario, search, drone))


def main() -> None:
    scenario = build_scenario("47.11, 9.58", osm=SAMPLE_OSM, terrain="mountainous", climate="temperate", size="medium")
    mission = Mission(aircraft="ideal", drones=3, battery_min=25)  # a search in steps does not keep aircraft apart
    person = sample_persons(scenario, 1, seed=0)
    search = Search(scenario, mission, person)
    fly(scenario, search)

    score = score_paths(scenario, search.paths(), mission, person)
    outcome = "The person was found" if search.persons_found else "The batteries ended"
    print(f"{outcome} after {score.duration_min:.1f} minutes.")
    print(f"{'':24}{'Search':>12}{'score_paths':>12}")
    for total in ("probability", "discounted_probability", "persons_found", "length_km"):
        print(f"{total:24}{getattr(search, total):12.5g}{getattr(score, total):12.5g}")


if __name__ == "__main__":
    main()

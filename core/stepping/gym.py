"""This module makes the Gymnasium environment, and can be imported without that package."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from ..flight.mission import Mission
from ..geo.shapes import Polygons
from ..jobs.arguments import Files
from ..probability.scenario import Scenario
from ..values.errors import MissingPackageError
from ..values.feedback import DEFAULT_FEEDBACK, Feedback

if TYPE_CHECKING:
    from .environment import SearchEnv


def gym_env(
    scenario: Scenario,
    mission: Mission | None = None,
    *,
    person_count: int = 0,
    objective: str = "probability",
    view_cells: int = 10,
    no_fly: Polygons | Files = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> SearchEnv:
    """Return a Gymnasium environment around a `Search`, in which each step moves every drone by one cell.

    An action has a direction for each drone: 0 is north, 1 north-east, and so on clockwise to 7. An observation has a
    row for each drone under each of these keys, and tells nothing of the persons:

    - `remaining`: the map that remains around it, with row 0 in the north, as a share of the first map's best cell;
    - `position`: its way east and north from the IPP, in radii of the search area;
    - `budget_left`: the share of its budget that is left, which is 0 once its flight is over.

    An aircraft does not step over ground that has no elevation, but stays where it is.

    An episode ends when all flights are over. Its rewards sum to the `objective` that `score_paths` gives for
    `env.unwrapped.search.paths()`.

    Args:
        scenario: The map.
        mission: The team, its budget and its sensor, as for `Search`. The aircraft "ideal" steps far more
            quickly than a real one with a camera.
        person_count: How many persons each reset draws from the map. They are kept in `env.unwrapped.persons`, and
            `info["persons_found"]` counts the finds.
        objective: The score whose gain is the reward: "probability" or "discounted_probability".
        view_cells: How many cells a drone's view of the map reaches to each side.
        no_fly: Polygons that the drones fly around, as for `Search`. A step into one leaves the drone where it is.
        feedback: Where messages and warnings go.

    Returns:
        A `gymnasium.Env`.

    Example:
        >>> env = gym_env(load_scenario("steg"), Mission(drones=2, budget_m=3000))
        >>> observation, info = env.reset(seed=0)
        >>> observation, reward, terminated, truncated, info = env.step([0, 2])
        >>> observation["remaining"].shape, reward > 0, terminated
        ((2, 21, 21), True, False)
    """
    try:
        import_module("gymnasium")
    except ImportError as error:
        raise MissingPackageError("The environment needs Gymnasium. Run “pip install gymnasium”.") from error
    from .environment import SearchEnv

    return SearchEnv(scenario, mission, person_count, objective, view_cells, no_fly, feedback)

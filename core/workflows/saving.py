"""An updated scenario folder, which keeps its first map and all flights."""

from __future__ import annotations

from pathlib import Path

from ..files.folders.earlier_searches import stored_history
from ..files.folders.layout import FIRST_MAP_FILE, FLIGHTS_FILE, MAP_FILE, folder_of
from ..files.folders.scenarios import load_features, save_scenario, stage_with_other_layers
from ..files.rasters.probability_raster import write_map
from ..files.staging import Staging
from ..files.vectors.vector import write_layer
from ..operation.operation import History
from ..probability.scenario import Scenario
from ..reports import styles
from ..scoring.scoring import FORGOTTEN_FLIGHTS
from ..values.feedback import Feedback


def load_history(source: Path, scenario: Scenario, feedback: Feedback) -> History:
    """The history of `scenario`, which was read from `source`: a folder, the map in it, or any raster."""
    if history := stored_history(folder_of(source), scenario):
        return history
    if scenario.origin.searches:
        feedback.warn(FORGOTTEN_FLIGHTS)
    return History.starting_at(scenario)


def save_history(history: History, source: Path, folder: Path, staging: Staging, feedback: Feedback) -> None:
    """Stage an updated folder, with the features of the one at `source`."""
    own = source.is_dir() or source.name == MAP_FILE
    features = load_features(folder_of(source), history.first, feedback) if own else None
    save_scenario(history.now, features, folder, staging, feedback)
    write_map(history.first, staging.path_for(folder / FIRST_MAP_FILE))
    if history.flights is not None:
        scratch = stage_with_other_layers(folder / FLIGHTS_FILE, ["flights"], staging, feedback)
        write_layer(history.flights, scratch, "flights", styles.paths(history.flights["drone"]))

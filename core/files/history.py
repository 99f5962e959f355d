"""An updated scenario folder, which keeps its first map and all flights."""

from __future__ import annotations

from pathlib import Path

from ..compute.scenario import Scenario
from ..compute.updating import History
from ..values.errors import InputError
from ..values.feedback import SILENT, Feedback
from . import styles
from .probability_raster import write_map
from .scenarios import FIRST_MAP_FILE, FLIGHTS_FILE, MAP_FILE, load_features, load_scenario, save_scenario
from .staging import Staging
from .vector import read_layer, write_layer


def load_history(source: Path, scenario: Scenario, feedback: Feedback) -> History:
    """The history of `scenario`, which was read from `source`: a folder, the map in it, or any raster."""
    searches, folder = scenario.origin.searches, _folder_of(source)
    if not searches:
        return History.starting_at(scenario)
    try:
        first, flights = (
            load_scenario(folder / FIRST_MAP_FILE, feedback=SILENT),
            read_layer(folder / FLIGHTS_FILE, "LineString"),
        )
        later = searches[len(first.origin.searches) :]
        lengths_km = flights.length.groupby(flights.get("search", flights.index)).sum() / 1000
        if (
            (first.fingerprint, scenario.fingerprint) == (searches[-1].before, searches[-1].after)
            and {"pod", "radius_m"} <= set(flights)
            and len(lengths_km) == len(later)
            and all(abs(km - search.length_km) < 1e-6 for km, search in zip(lengths_km, later, strict=True))
        ):
            return History(first=first, flights=flights, now=scenario)
    except InputError:
        pass
    feedback.warn(
        "The map's first version and earlier flights are not beside it, or one of them was edited. What remains in a "
        "cell is taken to be spread evenly over it, which overrates flying the same line again. To avoid that, update "
        "the scenario folder."
    )
    return History.starting_at(scenario)


def save_history(history: History, source: Path, folder: Path, staging: Staging, feedback: Feedback) -> None:
    """Stage an updated folder, with the features of the one at `source`."""
    own = source.is_dir() or source.name == MAP_FILE
    save_scenario(
        history.now, load_features(_folder_of(source), history.first, feedback) if own else None, folder, staging
    )
    write_map(history.first, staging.path_for(folder / FIRST_MAP_FILE))
    if history.flights is not None:
        write_layer(
            history.flights, staging.path_for(folder / FLIGHTS_FILE), "flights", styles.paths(history.flights["drone"])
        )


def _folder_of(source: Path) -> Path:
    return source if source.is_dir() else source.parent

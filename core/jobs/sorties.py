"""These jobs list a period's sorties and assignments, set their states, and find the one that each log belongs to."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..flight.layers.plan_fields import (
    LAUNCH,
    RETURN_HEIGHT,
    SCHEDULE,
    cells_of,
    label_of,
    listed_numbers,
    numbers_of,
    states_of,
    with_own_field_names,
)
from ..flight.layers.plan_to_layer import sortie_layer
from ..flight.layers.recorded_drones import SENSOR_SETTINGS
from ..flight.layers.recorded_sights import logged_rows
from ..flight.plan import Plan
from ..flight.resolving import WIND
from ..geo.projection import WGS84, reproject
from ..operation.sortie_list import Entry as Entry
from ..operation.sortie_list import Match, SortieList, has_assignments, names_in
from ..reports import styles
from ..reports.palette import line_colours, team_colours
from ..values.aircraft import FIGURES
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.sortie_states import ABORTED, ASSIGNMENT, FLOWN_SHARE, PLANNED, SORTIE, STATE, Marks, parse_marks
from .arguments import Layer, Lines, lines_of, named_path
from .named_files import read_file

Logs: TypeAlias = Lines | Sequence[tuple[str, gpd.GeoDataFrame]]
"""Logs are files, a layer whose field `source` names their files, or each file's name with its layer."""

_OF_A_WHOLE_FEATURE = (SCHEDULE, "length_km", "flight_min", "take_off", "landing")
_AIRCRAFT = ("aircraft", *FIGURES)


def list_sorties(
    paths: Lines | None = None,
    assignments: Layer | None = None,
    logs: Logs | None = None,
    *,
    names: Sequence[str] = (),
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> SortieList:
    """List each sortie and assignment with its times and its state.

    Args:
        paths: A plan, as a frame or a file.
        assignments: Those of the teams on foot, likewise.
        logs: Logs and tracks, as files or as `read_flights` gives them. Each finds the sortie that it followed, and
            shows whether that was flown or aborted. Nothing is stored, so to take a file back, leave it out.
        names: The team's names, whose order decides the colours. Without them, the plan's order does.
        feedback: Where messages go.

    Returns:
        The list, in the order of the starts.

    Example:
        >>> paths = plan_paths(load_scenario("steg"), "square", Mission(drones=1, battery_min=10))
        >>> [(each.title, each.state) for each in list_sorties(paths).entries]
        [('Drone 1, sortie 1', 'planned')]
    """
    layers = [] if paths is None else [sorties_layer(paths, feedback)]
    layers += [] if assignments is None else [assignments_of(assignments)]
    with blaming("paths"):
        drones = [name for layer in layers if not has_assignments(layer) for name in names_in(layer)]
        teams = dict.fromkeys(name for layer in layers if has_assignments(layer) for name in names_in(layer))
        colours = line_colours([*names, *drones]) | team_colours(teams)
        return SortieList.of(layers, logs_layer(logs, feedback), colours)


def mark_sorties(paths: Lines, states: Marks, *, feedback: Feedback = DEFAULT_FEEDBACK) -> gpd.GeoDataFrame:
    """Set the states of some sorties, or of some assignments.

    Args:
        paths: A plan or assignments, as a frame or a file.
        states: Such as "Hawk/1=flown; Kite/1=40%" or {"Hawk/1": "flown", "Kite/1": 0.4}. A state is planned, tasked,
            under way or flown. A share says that the sortie was aborted after so much of its length.
        feedback: Where messages go.

    Returns:
        A copy of the layer, with the fields `state` and `flown_share`.

    Example:
        >>> paths = plan_paths(load_scenario("steg"), "square", Mission(drones=1, sorties=2, battery_min=10))
        >>> mark_sorties(paths, "1/1=40%")["state"].tolist()
        ['aborted', 'planned']
    """
    layer = sorties_layer(paths, feedback)
    with blaming("paths"):
        listed, marked = SortieList.of([layer]), states_of(layer)
    if not listed.entries:
        raise InputError("The layer has no sortie and no assignment. Give a plan.", "paths")
    for (drone, number), (state, share) in parse_marks(states).items():
        entry = listed.find(drone, number)
        marked[entry.row] = state, share
        if state == ABORTED and share is None and entry.kind == SORTIE:
            feedback.warn(f"{entry.title} counts for nothing without its log. Or give how far it got, such as 40%.")
    return with_states(layer, marked)


def with_states(layer: gpd.GeoDataFrame, states: Sequence[tuple[str, float | None]]) -> gpd.GeoDataFrame:
    """Return a layer with a state and any flown share for each feature. A planned one loses its return height."""
    if RETURN_HEIGHT in layer:
        layer = layer.assign(**{RETURN_HEIGHT: layer[RETURN_HEIGHT].where([state != PLANNED for state, _ in states])})
    shares = [math.nan if share is None else share for _, share in states]
    return layer.assign(**{STATE: [state for state, _ in states], FLOWN_SHARE: shares})


def sorties_layer(paths: Lines, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return paths as a layer, in which a plan has a feature for each sortie. A score's has one for each drone."""
    if isinstance(paths, Plan):
        return sortie_layer(paths)
    layer = with_own_field_names(lines_of(paths, None, feedback))
    counts = shapely.get_num_geometries(layer.geometry.to_numpy())
    if counts.max(initial=0) < 2 or any(cells_of(layer, "kind")) or any(logged_rows(layer)):
        return layer
    layer, counts = layer.assign(drone=names_in(layer))[counts > 0], counts[counts > 0]
    starts_min = [
        listed if len(listed := listed_numbers(schedule)) == count else np.full(count, start_min)
        for schedule, start_min, count in zip(
            cells_of(layer, SCHEDULE), numbers_of(layer, "start_min"), counts, strict=True
        )
    ]
    parts = layer.drop(columns=list(_OF_A_WHOLE_FEATURE), errors="ignore").explode(ignore_index=True)
    return parts.assign(sortie=parts.groupby("drone").cumcount() + 1, start_min=np.concatenate(starts_min))


def assignments_of(assignments: Layer) -> gpd.GeoDataFrame:
    """Return the assignments of a frame or a file, all marked as such, also those that were drawn."""
    if not isinstance(assignments, gpd.GeoDataFrame):
        assignments = read_file(str(named_path(assignments)), "", "assignments")
    return assignments.assign(kind=ASSIGNMENT)


def logs_layer(logs: Logs | None, feedback: Feedback) -> gpd.GeoDataFrame | None:
    """Return logs as one layer that names their files, or None if there are none."""
    if isinstance(logs, list | tuple) and all(isinstance(each, tuple) for each in logs):
        layers = [reproject(layer, WGS84).assign(source=file) for file, layer in logs if len(layer)]
        return pd.concat(layers, ignore_index=True) if layers else None
    return None if logs is None else lines_of(logs, None, feedback, "logs")


def with_own_sorties(
    logs: gpd.GeoDataFrame, paths: Lines | None, assignments: Layer | None = None, *, feedback: Feedback
) -> gpd.GeoDataFrame:
    """Return the logs, each with the `drone` and the `sortie` that it belongs to. Other lines stay as they are.

    A drone's log also gets the plan's aircraft, camera, take-off point, altitude and wind, where it records none.
    """
    rows = [row for row, is_log in enumerate(logged_rows(logs)) if is_log]
    planned = None if paths is None else sorties_layer(paths, feedback)
    listed = list_sorties(planned, assignments, logs.iloc[rows], feedback=feedback)
    found: list[dict[str, Any]] = [{} for _ in range(len(logs))]
    for row, match in zip(rows, listed.matches, strict=True):
        feedback.info(describe_match(match, row))
        found[row] = _cells_of_match(match, logs.iloc[[row]], planned)
    if not any(found):
        return logs

    # A log that belongs to nobody must not keep a number that is some drone's.
    taken = {"", *(each.drone for each in listed.entries)}
    for row, name in enumerate(map(label_of, cells_of(logs, "drone"))):
        found[row].setdefault("drone", f"log {row + 1}" if row in rows and name in taken else name or str(row + 1))
    fields = dict.fromkeys(name for cells in found for name in cells)
    return logs.assign(
        **{name: [new.get(name, old) for new, old in zip(found, cells_of(logs, name), strict=True)] for name in fields}
    )


def describe_match(match: Match, row: int = 0) -> str:
    """Return a sentence that says what the log in this row of a layer belongs to."""
    log = f"“{match.file}”" if match.file else f"Log {row + 1}"
    if match.entries:
        return f"{log} is {' and '.join(f'{each.title} ({each.describe_state()})' for each in match.entries)}."
    return f"{log} follows none of the sorties{f', and counts for {match.drone} by its name' if match.drone else ''}."


def style_of(layer: gpd.GeoDataFrame) -> str:
    """Return the style of a plan or of assignments."""
    if has_assignments(layer):
        return styles.assignments(cells_of(layer, "drone"), are_routes=not layer.geom_type.str.contains("Poly").any())
    return styles.paths(cells_of(layer, "drone"))


def colour_order(logs: gpd.GeoDataFrame, paths: Lines | None, feedback: Feedback) -> list[str]:
    """Return the names for a style of logs, in the order in which each drone has its colour in the plan."""
    planned = [] if paths is None else names_in(sorties_layer(paths, feedback))
    return [*planned, *map(label_of, cells_of(logs, "drone"))]


def _cells_of_match(match: Match, log: gpd.GeoDataFrame, planned: gpd.GeoDataFrame | None) -> dict[str, Any]:
    """Return the cells that the one feature of `log` gets from what it belongs to."""
    if not match.entries:
        return {} if match.drone is None else {"drone": match.drone}
    entry = match.entries[0]
    cells: dict[str, Any] = {"drone": entry.drone, "sortie": entry.sortie}
    if planned is None or entry.kind != SORTIE:
        return cells

    def of_plan(name: str) -> Any:
        return cells_of(planned, name)[entry.row]

    def lacks(*names: str) -> bool:
        return all(cells_of(log, name)[0] is None for name in names)

    if lacks(*SENSOR_SETTINGS, "aircraft", "frame_deg"):
        # Beside a camera, a field of view would mark the log as one that an earlier step has judged.
        cells |= {
            name: of_plan(name) for name in (*SENSOR_SETTINGS, *_AIRCRAFT) if name != "fov_deg" or not of_plan("camera")
        }
    if lacks(*WIND):
        cells |= {name: of_plan(name) for name in WIND if of_plan("wind_mps")}
    if lacks("home_lon"):
        cells |= dict(zip(("home_lon", "home_lat"), map(of_plan, LAUNCH), strict=True))
    if lacks("altitude_m") and cells_of(log, "height_reference")[0] == "none":
        cells["altitude_m"] = of_plan("altitude_m")
    return {name: cell for name, cell in cells.items() if cell is not None}

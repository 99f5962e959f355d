"""The sortie list has a period's sorties and assignments with their times and states, and the logs that belong to each.

The layers hold the states that were set by hand. What a log shows is worked out anew, so taking its file back undoes
that.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..flight.layers.alternatives import refuse_ranked
from ..flight.layers.assignment_layer import REPORTED_AT, REPORTED_POD
from ..flight.layers.drone_names import drone_names, name_within
from ..flight.layers.plan_fields import BUDGET, cells_of, label_of, listed_numbers, numbers_of, states_of
from ..flight.layers.plan_from_layer import FASTEST_WALK_MPS
from ..flight.log_matching import Course, followed_sorties, walked_assignment
from ..geo.projection import WGS84, reproject
from ..values.clock_times import clock_text, later, stored_moment
from ..values.errors import InputError
from ..values.feedback import SILENT
from ..values.lists import first_few
from ..values.sortie_states import ABORTED, ASSIGNMENT, FLOWN, SORTIE, as_over, numbered_apart, sortie_title
from ..values.typed_text import name_key

_LATEST_MIN = 1e6
_COLUMNS = ("kind", "drone", "sortie", "state", "flown_share", "start_min", "end_min", "start", "end", "files")


@dataclass(frozen=True, kw_only=True, eq=False)
class Entry:
    """An entry is a sortie or an assignment, as its `kind` says. It is the feature at `row` of its layer.

    `drone` names the drone or the team, among whose own it has the number `sortie`. `start` and `end` are None if the
    search has no clock time, and the minutes are NaN for a line that records none. The `geometry` is the whole route or
    the area, and `files` are the logs that belong to it.
    """

    kind: str
    drone: str
    sortie: int
    row: int
    state: str
    flown_share: float | None
    start_min: float
    end_min: float
    start: datetime | None
    end: datetime | None
    geometry: shapely.Geometry = field(repr=False)
    colour: str = ""
    files: tuple[str, ...] = ()

    @property
    def key(self) -> tuple[str, int]:
        return self.drone, self.sortie

    @property
    def title(self) -> str:
        """Return words such as “Hawk, sortie 2”."""
        return sortie_title(self.drone, self.sortie, self.kind)

    def describe_times(self) -> str:
        """Return words such as “10:05 to 10:32”, or else “minute 5 to 32”. An aborted one has no end."""
        if math.isnan(self.start_min):
            return "no time"
        first = f"minute {self.start_min:,.0f}" if self.start is None else clock_text(self.start)
        last = f"{self.end_min:,.0f}" if self.end is None else clock_text(self.end)
        return f"from {first}" if self.state == ABORTED or math.isnan(self.end_min) else f"{first} to {last}"

    def describe_state(self) -> str:
        """Return the state, as in “flown” or “aborted at 40%”. An assignment that is over is called done."""
        if self.state == ABORTED and self.flown_share is not None:
            return f"{ABORTED} at {self.flown_share:.0%}"
        return "done" if (self.kind, self.state) == (ASSIGNMENT, FLOWN) else self.state


@dataclass(frozen=True, kw_only=True)
class Match:
    """A match says whose a log is. `drone` is None if nothing tells, and `entries` is empty if it followed none."""

    file: str
    drone: str | None
    entries: tuple[Entry, ...]


@dataclass(frozen=True, kw_only=True, eq=False)
class SortieList:
    """A sortie list has a period's sorties and assignments, as `list_sorties` gives them.

    Attributes:
        crs: The metric coordinate system of the entries' shapes.
        entries: In the order of their starts. Each has its `drone`, its number `sortie`, its `state`, any
            `flown_share`, the datetimes `start` and `end`, its drone's `colour`, and the `files` of its logs.
        matches: For each log, its `file`, its `drone` and the `entries` that it followed.

    Example:
        >>> paths = plan_paths(load_scenario("steg"), "square", Mission(drones=1, sorties=2, battery_min=10))
        >>> list_sorties(paths).table()[["drone", "sortie", "state"]].to_numpy().tolist()
        [['1', 1, 'planned'], ['1', 2, 'planned']]
    """

    crs: str
    entries: tuple[Entry, ...]
    matches: tuple[Match, ...] = ()

    @classmethod
    def of(
        cls,
        layers: Sequence[gpd.GeoDataFrame],
        logs: gpd.GeoDataFrame | None = None,
        colours: Mapping[object, str] | None = None,
    ) -> SortieList:
        """Return the list of layers of paths and of assignments. The logs name their files in the field `source`."""
        layers = [layer for layer in layers if shapely.get_num_coordinates(layer.geometry.to_numpy()).any()]
        crs = reproject(layers[0], WGS84).estimate_utm_crs().to_string() if layers else WGS84
        starts = [stored_moment(cell) for layer in layers for cell in dict.fromkeys(cells_of(layer, "start")) if cell]
        zero = next(filter(None, starts), None)
        entries = [each for layer in layers for each in _entries_of(reproject(layer, crs), zero)]
        entries = [replace(each, colour=(colours or {}).get(each.drone, "")) for each in entries]
        listed = cls(crs=crs, entries=tuple(sorted(entries, key=lambda each: np.nan_to_num(each.start_min))))
        return listed if logs is None or logs.empty else listed._with_logs(reproject(logs, crs))

    def find(self, drone: str, sortie: int) -> Entry:
        """Return the entry of this drone or team, in any letter case, and this number."""
        for entry in self.entries:
            if (name_key(entry.drone), entry.sortie) == (name_key(drone), sortie):
                return entry
        known = first_few((f"{each.drone}/{each.sortie}" for each in self.entries), 20) or "none"
        raise InputError(f"There is no {drone[:40]}/{sortie}. Give one of these: {known}.", "states")

    def table(self) -> pd.DataFrame:
        """Return a row for each entry, with its kind, drone, number, state, times and the files of its logs."""
        rows = [{name: getattr(each, name) for name in _COLUMNS} for each in self.entries]
        table = pd.DataFrame(rows, columns=list(_COLUMNS)).round({"start_min": 2, "end_min": 2})
        return table.assign(files=["; ".join(row["files"]) for row in rows])

    def describe(self) -> list[str]:
        """Return a line for each entry, with its times, its state and its logs."""
        return [
            f"{each.describe_times()}: {each.title}, {each.describe_state()}"
            + (f" ({', '.join(each.files)})" if any(each.files) else "")
            for each in self.entries
        ]

    def _with_logs(self, logs: gpd.GeoDataFrame) -> SortieList:
        """Return the list in which each entry has its logs, and the state that they show."""
        routes = {each: Course(each.geometry) for each in self.entries if each.kind == SORTIE}
        lines = shapely.force_2d(logs.geometry.to_numpy())
        courses = [Course(line if line is not None and self.entries else shapely.LineString()) for line in lines]
        matches = [self._match(logs.iloc[[row]], course, routes) for row, course in enumerate(courses)]

        logged = {}
        for entry in self.entries:
            own = [row for row, match in enumerate(matches) if entry in match.entries]
            state, share = entry.state, entry.flown_share
            if own and entry in routes:
                share = round(routes[entry].share_along([courses[row] for row in own]), 2)
                state, share = (FLOWN, None) if routes[entry].is_whole_at(share) else (ABORTED, share)
            elif own:
                state = as_over(state)
            if (entry.state, state) == (FLOWN, ABORTED):  # a log may have a part of the flight only
                state, share = FLOWN, None
            files = tuple(dict.fromkeys(matches[row].file for row in own))
            logged[entry] = replace(entry, state=state, flown_share=share, files=files)
        matches = [replace(match, entries=tuple(logged[each] for each in match.entries)) for match in matches]
        return replace(self, entries=tuple(logged.values()), matches=tuple(matches))

    def _match(self, log: gpd.GeoDataFrame, course: Course, routes: Mapping[Entry, Course]) -> Match:
        """Return whose the one feature of a layer is."""
        file, track, drone = (label_of(cells_of(log, name)[0]) for name in ("source", "name", "drone"))
        names = list(dict.fromkeys(each.drone for each in self.entries))
        named = name_within(drone, names) or name_within(track, names) or name_within(file.rpartition(".")[0], names)

        found: Sequence[Entry] = []
        sorties, areas = list(routes), [each for each in self.entries if each.kind == ASSIGNMENT]
        is_of_a_team = any(each.drone == named for each in areas)
        if not is_of_a_team:
            indices = followed_sorties(course, list(routes.values()), [each.drone for each in sorties], named)
            found = [sorties[index] for index in indices]
        if is_of_a_team or (not found and named is None and _is_walked(log, course)):
            index = walked_assignment(course, [each.geometry for each in areas], [each.drone for each in areas], named)
            found = [] if index is None else [areas[index]]
        return Match(file=file, drone=found[0].drone if found else named, entries=tuple(found))


def has_assignments(layer: gpd.GeoDataFrame) -> bool:
    """Return whether any of a layer's features is marked as an assignment."""
    return ASSIGNMENT in cells_of(layer, "kind")


def names_in(layer: gpd.GeoDataFrame) -> list[str]:
    """Return the drone or the team of each feature."""
    return drone_names(layer, "drone" if has_assignments(layer) else None, SILENT)


def _kinds_in(layer: gpd.GeoDataFrame) -> list[str]:
    """Return whether each feature is a sortie or an assignment. One that was drawn among assignments has no kind."""
    drawn = ASSIGNMENT if has_assignments(layer) else SORTIE
    kinds = zip(cells_of(layer, "kind"), cells_of(layer, BUDGET), strict=True)
    return [drawn if kind == ASSIGNMENT or (kind is None and budget is None) else SORTIE for kind, budget in kinds]


def _entries_of(layer: gpd.GeoDataFrame, zero: datetime | None) -> list[Entry]:
    """Return an entry for each feature that goes somewhere. An assignment's minutes count from `zero`.

    Sorties are numbered by their order, as in a plan. An assignment with a reported POD is over.
    """
    refuse_ranked(layer)
    names = names_in(layer)
    cells = {name: cells_of(layer, name) for name in ("start", REPORTED_POD, REPORTED_AT)}
    kinds = _kinds_in(layer)
    numbers = {name: numbers_of(layer, name) for name in ("sortie", "start_min", "flight_min", "hours")}
    own_numbers = numbered_apart(
        [name if kind == SORTIE else (kind, name_key(name)) for kind, name in zip(kinds, names, strict=True)],
        [
            int(number) if kind == ASSIGNMENT and 1 <= number < math.inf else 0
            for kind, number in zip(kinds, numbers["sortie"], strict=True)
        ],
    )
    entries = []
    for row, (shape, (state, share)) in enumerate(zip(layer.geometry, states_of(layer), strict=True)):
        if shape is None or not shape.length:
            continue
        is_assignment = kinds[row] == ASSIGNMENT
        own_zero = cells["start"][row] and stored_moment(cells["start"][row])
        start_min, minutes = numbers["start_min"][row], numbers["flight_min"][row]
        if is_assignment:
            start_min = (own_zero.timestamp() - zero.timestamp()) / 60 if own_zero and zero else 0.0
            minutes = 60 * numbers["hours"][row]
            if own_zero and (told := cells[REPORTED_AT][row]) and (back := stored_moment(told)):
                minutes = min(minutes, max(back.timestamp() - own_zero.timestamp(), 0) / 60)
        base = zero if is_assignment and own_zero else own_zero
        start_min, end_min = (
            float(at) if abs(at) < _LATEST_MIN else math.nan for at in (start_min, start_min + minutes)
        )
        entries.append(
            Entry(
                kind=kinds[row],
                drone=names[row],
                sortie=own_numbers[row],
                row=row,
                state=state if cells[REPORTED_POD][row] is None else as_over(state),
                flown_share=share if state == ABORTED else None,
                start_min=start_min,
                end_min=end_min,
                start=later(base, 60 * start_min) if base and math.isfinite(start_min) else None,
                end=later(base, 60 * end_min) if base and math.isfinite(end_min) else None,
                geometry=shape,
            )
        )
    return entries


def _is_walked(log: gpd.GeoDataFrame, course: Course) -> bool:
    """Return whether the one feature of a layer has times, and moves at a walking pace on the whole."""
    times_s = listed_numbers(cells_of(log, "times_s")[0])
    return len(times_s) > 1 and bool(course.line.length < FASTEST_WALK_MPS * np.ptp(times_s))

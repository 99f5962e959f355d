"""Assignments are carried through a layer. Its figures are never read back, so a shape may be redrawn."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import geopandas as gpd
import shapely

from ...geo.projection import reproject_outlines
from ...geo.shapes import repair
from ...landscape.footing import STEEPEST_DEG, Footing
from ...values.cameras import FOOT
from ...values.checks import check_text
from ...values.clock_times import moment_text, stored_moment
from ...values.errors import InputError, blaming
from ...values.feedback import Feedback
from ...values.limits import MAX_ASSIGNMENT_KM2, MAX_ASSIGNMENTS
from ...values.lists import first_few
from ...values.parameters.assignments import HOURS
from ...values.sortie_states import ASSIGNMENT, STATE, as_over, numbered_apart, parse_state
from ...values.typed_text import name_key
from ..assignment import Assignment
from ..mission import Mission, checked_rows
from ..resolving import is_on_foot
from ..resource import Resource
from .plan_fields import cells_of, label_of, numbers_of

Reports: TypeAlias = str | Sequence[str] | Mapping[str, float | str]

REPORTED_POD = "reported_pod"
REPORTED_AT = "reported_at"
"""This further field holds when the team reported, if that is known. The assignment has ended by then."""
TRACKED_IN = "tracked_in"
"""This further field names the program that keeps an assignment's state, if another does."""
FIELDS = {
    "drone": object,
    "sortie": int,
    "kind": object,
    "team_kind": object,
    "call_sign": object,
    "radio_channel": object,
    "searchers": int,
    "sweep_width_m": float,
    "speed_mps": float,
    "hours": float,
    "start": object,
    STATE: object,
    "segment": object,
    "area_km2": float,
    "walk_in_min": float,
    "poa": float,
    "planned_pod": float,
    "pos": float,
    REPORTED_POD: float,
}
"""A layer of assignments has these fields. `drone` holds the team's name, as it does in a path layer."""

_TEXTS = (
    "drone",
    "team_kind",
    "call_sign",
    "radio_channel",
    "start",
    STATE,
    "segment",
    REPORTED_POD,
    REPORTED_AT,
    TRACKED_IN,
)
_NUMBERS = ("sortie", "searchers", "sweep_width_m", "speed_mps", "hours")
_OF_THE_TEAM = ("call_sign", "radio_channel", "searchers", "sweep_width_m", "speed_mps")
_POD = re.compile(r"(\d+(?:[.,]\d*)?|[.,]\d+)(e-\d+)? ?(%?)")
_LEAST_AREA_M2 = 1.0
_LONGEST_ROUTE_M = 200_000
_NOTABLE_SHARE = 0.05


def assignment_layer(
    assignments: Sequence[Assignment], crs: str, poa: Sequence[float] | None = None, pos: Sequence[float] | None = None
) -> gpd.GeoDataFrame:
    """Return the assignments as a layer. `poa` and `pos` have a figure for each, where a map has given them."""
    unknown = [math.nan] * len(assignments)
    figures = zip(assignments, unknown if poa is None else poa, unknown if pos is None else pos, strict=True)
    rows = [_cells(each) | {"poa": own_poa, "pos": own_pos} for each, own_poa, own_pos in figures]
    layer = gpd.GeoDataFrame(rows, columns=list(FIELDS), geometry=[each.shape for each in assignments], crs=crs)
    if any(each.tracked_in for each in assignments):
        layer[TRACKED_IN] = [each.tracked_in for each in assignments]
    if any(each.reported_at for each in assignments):
        layer[REPORTED_AT] = [each.reported_at and moment_text(each.reported_at) for each in assignments]
    return layer.astype(FIELDS)


def _cells(assignment: Assignment) -> dict[str, Any]:
    team = assignment.resource
    return {
        "drone": team.name,
        "sortie": assignment.sortie,
        "kind": ASSIGNMENT,
        "team_kind": team.kind,
        "call_sign": team.call_sign,
        "radio_channel": team.radio_channel,
        "searchers": team.searchers or 1,
        "sweep_width_m": team.searcher_width_m,
        "speed_mps": team.speed_mps,
        "hours": assignment.hours,
        "start": None if team.start is None else moment_text(team.start),
        STATE: assignment.state,
        "segment": assignment.segment,
        "area_km2": assignment.ground.area / 1e6,
        "walk_in_min": assignment.walk_in_s / 60 if math.isfinite(assignment.walk_in_s) else math.nan,
        "planned_pod": assignment.planned_pod,
        REPORTED_POD: assignment.reported_pod,
    }


def has_only_assignments(layer: gpd.GeoDataFrame) -> bool:
    """Return whether a layer has features, and all of them are marked as assignments."""
    return set(cells_of(layer, "kind")) == {ASSIGNMENT}


def assignments_in(layer: gpd.GeoDataFrame, footing: Footing, mission: Mission, feedback: Feedback) -> list[Assignment]:
    """Return the assignments of a layer, in its order.

    A team's setting is that of its row in the mission, else the feature's, else that of another feature of that team,
    else the default. So a polygon that was drawn needs only the team's name. It begins at its own start, or else at
    the mission's.
    """
    if not len(layer):
        return []
    with blaming("assignments"):
        if len(layer) > MAX_ASSIGNMENTS:
            raise InputError(f"There are {len(layer):,} assignments; the limit is {MAX_ASSIGNMENTS:,}. Select some.")
        rows = _rows(layer)
        assignments: list[Assignment] = []
        shapes = reproject_outlines(layer, footing.grid.crs).geometry
        for number, (cells, shape) in enumerate(zip(rows, shapes, strict=True), start=1):
            try:
                assignments.append(_assignment(_with_teams_cells(cells, rows), _shape(shape), footing, mission))
            except InputError as error:
                raise InputError(f"Feature {number} of the assignments: {error}") from None
    numbers = numbered_apart([each.name for each in assignments], [each.sortie for each in assignments])
    assignments = [replace(each, sortie=number) for each, number in zip(assignments, numbers, strict=True)]
    _warn_of_places(assignments, feedback)
    return assignments


def _rows(layer: gpd.GeoDataFrame) -> list[dict[str, Any]]:
    """Return the cells that are filled in each feature."""
    layer = layer.rename(columns=lambda name: name if name == layer.geometry.name else str(name).strip().casefold())
    layer = layer.loc[:, ~layer.columns.duplicated()]
    columns: dict[str, list[Any]] = {name: list(map(label_of, cells_of(layer, name))) for name in _TEXTS}
    for name in _NUMBERS:
        numbers = numbers_of(layer, name).tolist()
        columns[name] = ["" if math.isnan(each) else int(each) if each.is_integer() else each for each in numbers]
    return [{name: cells[row] for name, cells in columns.items() if cells[row] != ""} for row in range(len(layer))]


def _with_teams_cells(cells: Mapping[str, Any], rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return a feature's cells, with what the team's other features say of the team where it says nothing."""
    if "drone" not in cells:
        raise InputError("It names no team. Put the team's name into its field “drone”.")
    own = [row for row in rows if name_key(row.get("drone", "")) == name_key(cells["drone"])]
    shared = {name: row[name] for row in own for name in ("team_kind", "hours", *_OF_THE_TEAM) if name in row}
    return shared | dict(cells) | {"drone": own[0]["drone"]}


def _shape(drawn: shapely.Geometry | None) -> shapely.Geometry:
    """Return a feature's valid polygon, or its one line."""
    shape = shapely.Polygon() if drawn is None else shapely.force_2d(drawn)
    if shapely.get_dimensions(shape) == 1 and shape.length:
        parts = shapely.get_parts(shape)
        line = parts[0] if len(parts) == 1 else shapely.line_merge(shape)
        if not isinstance(line, shapely.LineString):
            raise InputError("Its route is in several parts. Join them, or make each a feature.")
        if line.length > _LONGEST_ROUTE_M:
            raise InputError(f"Its route is over {_LONGEST_ROUTE_M / 1000:g} km long. Look for a stray vertex.")
        return line
    area = shape if shape.is_empty else repair(shape)
    if not area.area >= _LEAST_AREA_M2:
        raise InputError("It has no area. Draw it as a polygon or a line, or remove it.")
    if area.area > MAX_ASSIGNMENT_KM2 * 1e6:
        raise InputError(f"It has {area.area / 1e6:,.0f} km², and the limit is {MAX_ASSIGNMENT_KM2:g}. Split it.")
    return area


def _assignment(cells: Mapping[str, Any], shape: shapely.Geometry, footing: Footing, mission: Mission) -> Assignment:
    """Return a feature's assignment. One with a reported POD is over, and one without a number has 0."""
    hours = cells.get("hours", HOURS.default)
    HOURS.check(hours)
    sortie = cells.get("sortie", 0)
    if not isinstance(sortie, int) or sortie < 0:
        raise InputError(f"Its number, in the field “sortie”, is {sortie:g}. Give a whole number from 1, or none.")
    assignment = Assignment(
        resource=_team(cells, mission),
        shape=shape,
        hours=float(hours),
        footing=footing,
        sortie=sortie,
        state=parse_state(cells.get(STATE)),
        reported_at=stored_moment(cells[REPORTED_AT]) if REPORTED_AT in cells else None,
        segment=cells.get("segment"),
        tracked_in=cells.get(TRACKED_IN),
    )
    return with_report(assignment, parse_pod(cells[REPORTED_POD])) if REPORTED_POD in cells else assignment


def _team(cells: Mapping[str, Any], mission: Mission) -> Resource:
    row = {"name": cells["drone"], "kind": cells.get("team_kind", FOOT).casefold()}
    row |= {name: cells[name] for name in _OF_THE_TEAM if name in cells}
    if (index := mission.index_of(cells["drone"])) is not None:
        given = mission.row_of(index)
        if "camera" in given:
            row = {name: value for name, value in row.items() if name not in ("kind", "sweep_width_m")}
        row = {**row, **given, "name": mission.name_of(index)} if is_on_foot(given) else {"name": cells["drone"]}
    (checked,) = checked_rows([row])
    if not is_on_foot(checked):
        raise InputError(f"“{cells['drone']}” is a drone. Give the area to a team on foot or a dog.")
    start = stored_moment(cells["start"]) if "start" in cells else mission.start_moment
    if "start" in cells and start is None:
        raise InputError(
            f"It has “{cells['start'][:40]}” in its field “start”. Write a date, a time and an offset, as in "
            "2027-06-21T20:30+02:00, or empty the field."
        )
    return replace(Resource.of(Mission(team=[checked])), start=start)


def _warn_of_places(assignments: Sequence[Assignment], feedback: Feedback) -> None:
    for each in assignments:
        if (barred := 1 - each.ground.area / each.area.area) > _NOTABLE_SHARE and each.route is None:
            feedback.warn(
                f"{barred:.0%} of {each.title} is water or steeper than {STEEPEST_DEG}°. That part is not to be "
                "walked, and does not count."
            )
        if not len(each.cells) and not each.ground.is_empty:
            feedback.warn(f"{each.title} lies off the map, and counts nothing. Check its place and the map's size.")
        elif each.is_over:
            continue
        elif math.isinf(each.walk_in_s):
            feedback.warn(f"Water or cliffs cut {each.title} off from every road, so its planned POD is 0.")
        elif not each.search_s:
            feedback.warn(
                f"The walk to {each.title} takes {each.walk_in_s / 60:,.0f} min each way, which leaves none of its "
                f"{each.hours:g} h to search. Give it more time, or ground nearer to a road."
            )
        elif each.route_s > (1 + _NOTABLE_SHARE) * each.search_s:
            feedback.warn(
                f"The route of {each.title} takes {each.route_s / 3600:.1f} h, and there are "
                f"{each.search_s / 3600:.1f} h for it. Shorten it, or give it more time."
            )


def parse_pod(given: object) -> float:
    """Return a POD that is given as “60%” or as 0.6."""
    match = _POD.fullmatch(label_of(given))
    pod = float(match[1].replace(",", ".") + (match[2] or "")) / (100 if match[3] else 1) if match else math.nan
    if not 0 <= pod < 1:
        raise InputError(
            f"“{label_of(given)[:40]}” is no POD to report. Give one from 0 to below 100%, as 60% or as 0.6."
        )
    return pod


def with_report(assignment: Assignment, pod: float) -> Assignment:
    """Return an assignment with the POD that its team reports. It is then over."""
    return replace(assignment, reported_pod=pod, state=as_over(assignment.state))


def with_reports(assignments: Sequence[Assignment], reported: Reports) -> list[Assignment]:
    """Return the assignments with the PODs that their teams report.

    A report names a team or its call sign, and then the assignment's number unless only one is without a report.
    """
    updated = list(assignments)
    with blaming("reported"):
        for who, pod in _pairs(reported):
            index = _reported_index(who, updated)
            updated[index] = with_report(updated[index], parse_pod(pod))
    return updated


def _pairs(reported: Reports) -> list[tuple[str, float | str]]:
    """Return who reports what, from a dictionary, or from texts such as “Alpha=60%; Bravo=45%”."""
    if isinstance(reported, Mapping):
        pairs = [(str(who), pod) for who, pod in reported.items()]
    else:
        text = ";".join(map(str, reported)) if isinstance(reported, list | tuple) else str(reported)
        check_text(text, "reported")
        items = [
            item.rpartition("=") for item in re.split(r"[;\n]|(?<=[\d%]), *(?=[^=,\d][^=]*=)", text) if item.strip()
        ]
        if stray := [pod for who, _, pod in items if not who.strip()]:
            raise InputError(f"“{stray[0].strip()[:40]}” names no team. Write a report as in “Alpha=60%”.")
        pairs = [(who.strip(), pod.strip()) for who, _, pod in items]
    if len({name_key(who) for who, _ in pairs}) < len(pairs):
        raise InputError("A team reports twice. Give each POD with its assignment's number, as in “Alpha 2=60%”.")
    return pairs


def _reported_index(who: str, assignments: Sequence[Assignment]) -> int:
    """Return the index of the assignment that a report is for."""

    def called(suffix: str) -> list[int]:
        names = [(each.name, each.resource.call_sign or each.name, suffix.format(each.sortie)) for each in assignments]
        return [at for at, (*own, end) in enumerate(names) if name_key(who) in {name_key(name + end) for name in own}]

    found = called("") or called(" {}")
    if not found:
        known = first_few((f"{each.name} {each.sortie}" for each in assignments), 20)
        raise InputError(f"There is no assignment of “{who[:40]}”. Name one of: {known}.")
    if len(found) > 1:
        found = [index for index in found if assignments[index].reported_pod is None]
    if len(found) != 1:
        raise InputError(f"“{who}” has several assignments. Add the number of the one meant, as in “{who} 2=60%”.")
    return found[0]

"""These jobs follow a window's sorties and assignments through a period, and plan what is left of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import geopandas as gpd
import pandas as pd
import shapely

from ..flight.layers.assignment_layer import REPORTED_AT as REPORTED_AT
from ..flight.layers.plan_fields import RETURN_HEIGHT as RETURN_HEIGHT
from ..flight.layers.plan_fields import cells_of, label_of, states_of
from ..flight.mission import Mission
from ..flight.plan import Plan
from ..geo.projection import WGS84
from ..operation.sortie_list import SortieList
from ..reports.palette import TEAM_COLOURS
from ..values.clock_times import moment_text
from ..values.feedback import SILENT, Feedback
from ..values.sortie_states import ASSIGNMENT, FLOWN, OUT, OVER, PLANNED, STATE
from .assignments import assign_teams, refigured
from .coverage import debrief
from .live_plans import ScoredPlan
from .live_setup import Setup
from .replanning import FAILED, Replanned, replan
from .sorties import Entry as Entry
from .sorties import list_sorties, with_states

Logs = Sequence[tuple[str, gpd.GeoDataFrame]]
"""Each import of a period has the name of its file, and its layer."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Overview:
    """An overview has what is `listed` of a plan and of the `assignments`, which have their present figures.

    `probability` is the chance of finding of everyone together.
    """

    scored: ScoredPlan
    listed: SortieList
    assignments: gpd.GeoDataFrame | None
    probability: float

    @property
    def has_teams(self) -> bool:
        return self.assignments is not None and not self.assignments.empty


def as_the_logs_show(lines: gpd.GeoDataFrame, logs: Logs) -> gpd.GeoDataFrame:
    """Return a layer of sorties or assignments in which each that a log belongs to is flown or aborted."""
    if not logs:
        return lines
    states = states_of(lines)
    for entry in list_sorties(lines, logs=logs, feedback=SILENT).entries:
        states[entry.row] = entry.state, entry.flown_share
    return with_states(lines, states)


def list_of(scored: ScoredPlan, assignments: gpd.GeoDataFrame | None, logs: Logs) -> SortieList:
    """Return the sorties and the assignments, in the map's colours."""
    plan = None if scored.score is None else scored.plan
    listed = list_sorties(plan, assignments, logs or None, names=scored.setup.names, feedback=SILENT)
    teams = [] if assignments is None else list(dict.fromkeys(map(label_of, cells_of(assignments, "drone"))))

    def as_shown(entry: Entry) -> Entry:
        if entry.kind == ASSIGNMENT:
            return replace(entry, colour=TEAM_COLOURS[teams.index(entry.drone) % len(TEAM_COLOURS)])
        return entry

    return replace(listed, entries=tuple(map(as_shown, listed.entries)))


def row_of(entry: Entry, layer: gpd.GeoDataFrame) -> int:
    """Return the row of a sortie or an assignment in its layer."""
    return list_sorties(layer, feedback=SILENT).find(entry.drone, entry.sortie).row


def overview_of(scored: ScoredPlan, assignments: gpd.GeoDataFrame | None, logs: Logs, feedback: Feedback) -> Overview:
    """Return the list of a plan and of any assignments, with the one chance of finding that counts them all."""
    probability = 0.0 if scored.score is None else scored.score.probability
    if assignments is not None and not assignments.empty:
        scenario, _ = scored.setup.own_copies()
        plan = None if scored.score is None else scored.plan
        assignments = refigured(scenario, assignments, _on_the_ground(scored.setup, ()), plan, feedback=feedback)
        probability += float(assignments["pos"].sum())
    listed = list_of(scored, assignments, logs)
    return Overview(scored=scored, listed=listed, assignments=assignments, probability=probability)


def has_teams_to_assign(scored: ScoredPlan) -> bool:
    """Return whether there is a team on foot or a dog that has no line in a plan."""
    return _on_the_ground(scored.setup, list(scored.plan.by_drone)) is not None


def _on_the_ground(setup: Setup, busy: Sequence[str]) -> Mission | None:
    """Return the mission of the teams on foot and the dogs that are not `busy`, or None if there are none."""
    free = [index for index in setup.mission.indices_on_foot if setup.names[index] not in busy]
    return setup.mission.part(free) if free and setup.mission.team is not None else None


def next_assignments(
    setup: Setup,
    plan: Plan,
    hours: float,
    start: datetime,
    present: gpd.GeoDataFrame | None,
    logs: Logs,
    feedback: Feedback,
) -> gpd.GeoDataFrame | None:
    """Return the `present` assignments that are tasked or beyond, and a new one for each team that is free.

    The new ones begin at `start`, allow for the plan, and keep off the ground of teams that are out. Without any,
    the result is None.
    """
    scenario, _ = setup.own_copies()
    paths = plan if plan.flights else None
    busy, layers, out = list(plan.by_drone), [], None
    if present is not None:
        entries = [
            each
            for each in list_sorties(paths, present, logs or None, feedback=SILENT).entries
            if each.kind == ASSIGNMENT
        ]
        busy += [each.drone for each in entries if each.state in OUT]
        out = present.iloc[[each.row for each in entries if each.state in OUT]]
        if rows := sorted(each.row for each in entries if each.state != PLANNED):
            layers.append(refigured(scenario, present.iloc[rows], feedback=SILENT))
            done = layers[0].assign(**{STATE: [state if state in OVER else FLOWN for state in layers[0][STATE]]})
            scenario = debrief(scenario, [], None, replace(feedback.part(0, 0.2), warn=SILENT.warn), done).operation.now
    if (mission := _on_the_ground(setup, busy)) is not None:
        mission = replace(mission, start=start)
        new = assign_teams(scenario, mission, hours, paths, assignments=out, feedback=feedback.part(0.2, 1))
        taken = layers[0].groupby("drone")["sortie"].max() if layers else {}
        numbers = [
            max(number, taken.get(name, 0) + 1) for name, number in zip(new["drone"], new["sortie"], strict=True)
        ]
        layers.append(new.assign(sortie=numbers))
    return pd.concat(layers, ignore_index=True) if layers else None


def starting_at(assignments: gpd.GeoDataFrame, start: datetime) -> gpd.GeoDataFrame:
    """Return assignments of which those that are only planned begin at `start`."""
    rows = zip(states_of(assignments), cells_of(assignments, "start"), strict=True)
    return assignments.assign(start=[moment_text(start) if state == PLANNED else own for (state, _), own in rows])


def plan_what_is_left(
    lines: gpd.GeoDataFrame,
    setup: Setup,
    mission: Mission,
    now: datetime,
    logs: Logs,
    assignments: gpd.GeoDataFrame | None,
    area: tuple[shapely.Polygon, str] | None,
    feedback: Feedback,
) -> Replanned:
    """Plan the batteries that are left of a plan. Any `area` is in degrees, has its pattern, and is searched first.

    The `mission` has a row for each of the team, with the launch points as the user gave them. The new sorties allow
    for those of the `assignments` that are tasked or beyond.
    """
    setup.check_flyable()
    scenario, zones = setup.own_copies()
    given = None if assignments is None else assignments[[state != PLANNED for state, _ in states_of(assignments)]]
    asked = {} if area is None else {"area": gpd.GeoDataFrame(geometry=[area[0]], crs=WGS84), "pattern": area[1]}
    return replan(
        scenario,
        lines.drop(columns=FAILED, errors="ignore"),
        replace(mission, start=None),
        now=now,
        failed=setup.failed,
        logs=logs or None,
        assignments=given if given is not None and len(given) else None,
        no_fly=zones,
        feedback=feedback,
        **asked,
    )

"""These jobs take what was flown in a window's open period, and work out what came of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from ..flight.layers.plan_fields import cells_of
from ..flight.layers.plan_from_layer import plan_from_layer
from ..flight.layers.plan_to_layer import drone_layer
from ..flight.layers.stated import with_stated
from ..flight.mission import Mission
from ..flight.plan import Plan
from ..geo.projection import WGS84, reproject
from ..logs.recordings import UNKNOWN_CLOCK, FlightFile
from ..logs.recordings_to_layer import path_layer
from ..operation.operation import Operation
from ..probability.scenario import Scenario
from ..values.aircraft import IDEAL
from ..values.errors import InputError
from ..values.feedback import SILENT, Feedback
from ..values.sortie_states import ABORTED, ASSIGNMENT, FLOWN, OVER
from .case_log import with_news_logged
from .coverage import Debrief, debrief, save_pod
from .live_batteries import battery_record
from .live_maps import stored
from .live_plans import ScoredPlan, index_in_team
from .live_setup import Setup
from .live_sorties import Logs
from .named_files import read_recordings
from .sorties import describe_match, list_sorties, with_own_sorties


@dataclass(frozen=True, kw_only=True, eq=False)
class Import:
    """An import has the `flights` of one `source`, and a record of what they took from the `batteries`.

    `findings` say which sorties and assignments they belong to.
    """

    source: str
    flights: gpd.GeoDataFrame
    batteries: str = ""
    findings: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Importer:
    """An importer makes flights of what comes back. A log finds its sortie in the first of `plans`, or its assignment.

    If the user says that the team's resource at `index` has flown it, that counts. `stated` has the user's `pod` and
    `altitude_m`, and the keywords of `with_stated`.
    """

    setup: Setup
    plans: Sequence[ScoredPlan]
    assignments: gpd.GeoDataFrame | None
    index: int | None
    stated: Mapping[str, Any]

    def of_files(self, files: Sequence[Path], feedback: Feedback) -> list[Import]:
        """Return an import for each log, and for the photos of each folder, so that each can be taken back alone."""
        read = read_recordings(files, UNKNOWN_CLOCK, feedback.part(0, 0.5))
        steps = (feedback.part(0.5 + at / 2 / len(read), 0.5 + (at + 1) / 2 / len(read)) for at in range(len(read)))
        return [
            self.of_lines(path_layer([file], step), file.name, step, file)
            for file, step in zip(read, steps, strict=True)
        ]

    def of_lines(
        self, lines: gpd.GeoDataFrame, source: str, feedback: Feedback, file: FlightFile | None = None
    ) -> Import:
        """Return the import of some lines, which may have been read from a `file`."""
        setup, findings = self.setup, []
        indices = [self.index] * len(lines)
        if self.index is None:
            plan = next((each.plan for each in self.plans if each.score), None)
            matches = list_sorties(plan, self.assignments, [(source, lines)], feedback=SILENT).matches
            findings = list(dict.fromkeys(describe_match(each) for each in matches if each.entries))
            indices = [index_in_team(each.drone, setup.names) if each.drone else None for each in matches]
            if findings:
                lines = with_own_sorties(lines.assign(source=source), plan, self.assignments, feedback=SILENT)
        whose = [self._anyone(lines, source) if at is None else at % len(setup.team) for at in indices]
        flights = [
            lines_as_flown(own, setup, index, self.stated, self.plans, feedback)
            for index, own in lines.groupby(np.array(whose), sort=False)
        ]
        batteries = "" if file is None else battery_record([file], setup, whose[0])
        return Import(
            source=source, flights=pd.concat(flights, ignore_index=True), batteries=batteries, findings=findings
        )

    def _anyone(self, lines: gpd.GeoDataFrame, source: str) -> int:
        """Return a resource for lines that are nobody's. They are refused if that would decide what they have seen."""
        sensors = {(each.camera, each.fov_deg, each.searchers, each.sweep_width_m) for each in self.setup.team}
        if len(sensors) > 1 and not all(cells_of(lines, "camera")):
            raise InputError(
                f"“{source}” follows no sortie and no assignment. Say whose it is under Searched by, and add it again."
            )
        return 0


def lines_as_flown(
    lines: gpd.GeoDataFrame,
    setup: Setup,
    index: int,
    stated: Mapping[str, Any],
    plans: Sequence[ScoredPlan],
    feedback: Feedback,
) -> gpd.GeoDataFrame:
    """Return the flights of the resource at `index` as a layer that records how they were flown.

    What the lines record counts before what the team has. A log without a take-off point gets that of the one of the
    `plans` that it follows.
    """
    others = dict(stated)
    given = {key: others.pop(key, None) for key in ("pod", "altitude_m")}
    planned = [reproject(each.lines() if each.layer is None else each.layer, WGS84) for each in plans if each.score]
    lines = with_stated(lines, feedback, plan=pd.concat(planned, ignore_index=True) if planned else None, **others)

    usual = setup.mission.alone(index).with_defaults()
    if setup.starts_now:
        # The moment of the import does not tell when a log without a date was flown, nor UTC what its clock showed.
        usual = replace(usual, start=None, time_zone=None if usual.time_zone == "UTC" else usual.time_zone)
    if not all(cells_of(lines, "camera")):
        if setup.mission.value_for("camera", index) is None:
            given |= {"aircraft": usual.aircraft, "fov_deg": usual.fov_deg}
        else:
            given["camera"] = usual.camera
    flown = Operation.of(setup.scenario, SILENT).as_flown(lines, Mission(**given), feedback, usual=usual)
    return drone_layer(_under_name(flown, setup.team[index].name, setup.names))


def _under_name(flown: Plan, name: str, names: Sequence[str]) -> Plan:
    """Return the flights of one drone under a resource's name, unless that is a number or they have one of `names`."""
    own, *others = flown.by_drone
    if others or name.isdecimal() or (own in names and not own.isdecimal()):
        return flown
    flights = tuple(replace(each, resource=replace(each.resource, name=name)) for each in flown.flights)
    return replace(flown, flights=flights, launches=dict(zip([name], flown.launches.values(), strict=False)))


def plan_as_flown(scored: ScoredPlan, source: str, stated: Mapping[str, Any], feedback: Feedback) -> Import:
    """Return a plan as an import, with the `pod` and the `altitude_m` that the user has `stated`."""
    plan = scored.as_planned()
    plan = replace(plan, flights=tuple(each if each.is_over else each.with_state(FLOWN) for each in plan.flights))
    return Import(source=source, flights=_as_flown(plan, scored.setup.scenario, stated, feedback))


def _as_flown(plan: Plan, scenario: Scenario, stated: Mapping[str, Any], feedback: Feedback) -> gpd.GeoDataFrame:
    aircraft = None if plan.has_aircraft or all(each.is_on_foot for each in plan.drones) else IDEAL
    mission = Mission(aircraft=aircraft, pod=stated.get("pod"), altitude_m=stated.get("altitude_m"))
    return drone_layer(Operation.of(scenario, SILENT).as_flown(plan, mission, feedback))


def _marked_without_logs(
    scenario: Scenario, in_force: gpd.GeoDataFrame, imports: Logs, feedback: Feedback
) -> gpd.GeoDataFrame | None:
    """Return as flights the sorties that are marked as flown or aborted and have no log, or None if there are none."""
    entries = list_sorties(in_force, logs=imports or None, feedback=SILENT).entries
    unlogged = [each for each in entries if not each.files]
    rows = [each.row for each in unlogged if each.state == FLOWN or (each.state == ABORTED and each.flown_share)]
    if not rows:
        return None
    plan = plan_from_layer(in_force.iloc[sorted(rows)], scenario.landscape, Mission(), SILENT)
    return _as_flown(plan, scenario, {}, feedback)


def flights_by_period(scenario: Scenario) -> dict[int, tuple[str, gpd.GeoDataFrame]]:
    """Return the source and the layer of flights of each of a map's earlier periods whose flights are known."""
    return {each.number: (each.source, drone_layer(each.plan)) for each in Operation.of(scenario, SILENT).periods}


def debrief_period(
    scenario: Scenario,
    imports: Logs,
    in_force: gpd.GeoDataFrame | None,
    assignments: gpd.GeoDataFrame | None,
    segments: gpd.GeoDataFrame | None,
    pod_file: Path,
    feedback: Feedback,
) -> tuple[Debrief, str]:
    """Return the `debrief` with a fingerprint of what it was made of, and write any POD so far to `pod_file`.

    Beside the imports, the sorties of the plan `in_force` and the `assignments` count as far as they are over.
    """
    marked = None if in_force is None else _marked_without_logs(scenario, in_force, imports, feedback.part(0, 0))
    flown = imports if marked is None else [*imports, ("sorties as marked", marked)]
    if assignments is not None:
        entries = list_sorties(in_force, assignments, imports or None, feedback=SILENT).entries
        rows = sorted(each.row for each in entries if each.kind == ASSIGNMENT and each.state in OVER)
        assignments = assignments.iloc[rows] if rows else None
    result = debrief(scenario, flown, segments, feedback, assignments)
    if result.coverage is not None:
        save_pod(result.coverage, pod_file)
    outlines = None if segments is None else segments.to_wkb().to_numpy().tolist()
    return result, sha256(repr((result.operation.now.fingerprint, outlines)).encode()).hexdigest()


def success_of_period(result: Debrief, period: int) -> float:
    """Return a period's chance of success on the map that it started from."""
    successes = [0.0, *(search.success for search in result.operation.now.origin.searches)]
    return 1 - (1 - successes[period]) / (1 - successes[period - 1])


def next_period(result: Debrief, before: Scenario, time_zone: str, folder: Path, feedback: Feedback) -> Scenario:
    """Save the map that remains into a folder, with the period's result in its log, and return it."""
    return stored(with_news_logged(result.operation.now, before, time_zone or None), folder, feedback)


def reopen_period(scenario: Scenario, folder: Path, feedback: Feedback) -> Scenario:
    """Save the map as it stood before its last period into a folder, and return it."""
    return stored(Operation.of(scenario, SILENT).without_last_period(feedback).now, folder, feedback)

"""This job closes a case: with a report, and with a row in the team's table of cases."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from pathlib import Path

import geopandas as gpd
import numpy as np

from ..files.tables.cases import CaseRow, add_case
from ..flight.layers.assignment_layer import Reports, assignment_layer
from ..flight.layers.plan_fields import states_of
from ..flight.layers.recorded_sights import logged_rows
from ..flight.layers.repeats import NothingNewError
from ..flight.mission import Mission
from ..flight.plan import Plan
from ..geo.projection import distance_between_m
from ..operation.coverage import Coverage
from ..operation.find import Find
from ..operation.operation import Operation
from ..operation.sortie_list import SortieList
from ..probability.parts import terrain_in_use
from ..probability.scenario import Scenario
from ..reports.closing_report import Outcome, closing_report
from ..values.case_record import CaseRecord, Closing, now_in
from ..values.clock_times import describe_moment
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ..values.limits import MAX_RADIUS_KM
from ..values.lists import as_list
from ..values.position import Position
from ..values.sortie_states import ABORTED, BEGUN, OUT, STATE
from ..values.subjects import subject_names
from ..values.vocabulary import CLOSING, RESULT
from .arguments import (
    File,
    Layer,
    Lines,
    Place,
    mission_or_default,
    named_path,
    paths_of,
    position_of,
    scenario_of,
)
from .assignments import read_assignments
from .case_log import moment_in_case
from .outputs import Staging, staged_outputs
from .sorties import sorties_layer
from .updates import update_scenario

REPORT_FILE = "closing-report.html"
CASES_FILE = "cases.csv"


@dataclass(frozen=True, kw_only=True, eq=False)
class ClosedCase:
    """A closed case has its scenario and the figures of its report. `close_case` makes one.

    Attributes:
        scenario: The map with all searches, whose record is closed. `save_scenario` keeps it.
        pos: The chance that those searches would find the person.
        distance_km: From the IPP to the find. It is None if the search was suspended, and so are the next two.
        area_share: The share of the map that was likelier than the place, before any search.
        pod_at_find: The POD of all searches at the place. This and `area_share` are None for a find off the map, and
            if the map is not stored with the flights of its searches.

    Example:
        >>> close_case(load_scenario("steg"), suspended=True).scenario.record.closing.outcome
        'suspended'
    """

    scenario: Scenario
    pos: float
    distance_km: float | None
    area_share: float | None
    pod_at_find: float | None
    _outcome: Outcome = field(repr=False)

    def figures(self) -> dict[str, float | None]:
        """Return `pos`, `distance_km`, `area_share` and `pod_at_find` by their names."""
        return {name: getattr(self, name) for name in ("pos", "distance_km", "area_share", "pod_at_find")}

    def describe(self) -> list[str]:
        """Return lines for a log with the outcome, whom to recall, the rank of the place and the searches' chance."""
        closing, find = self._outcome.closing, self._outcome.find
        lines = [f"{closing.describe()}."]
        if find is not None:
            lines = [f"{closing.describe()}: {find.describe_way()}.", find.describe_rank()]
        lines[1:1] = self._outcome.describe_recall()
        if self.scenario.origin.searches:
            at_find = "" if self.pod_at_find is None else f". POD at the place: {self.pod_at_find:.0%}"
            lines.append(f"Chance of finding (POS) of all searches: {self.pos:.2%}{at_find}")
        return lines


def close_case(
    scenario: Scenario,
    paths: Lines | None = None,
    mission: Mission | None = None,
    *,
    assignments: Layer | None = None,
    reported: Reports | None = None,
    still_out: Sequence[str] = (),
    found: Place | None = None,
    suspended: bool = False,
    time: datetime | str | None = None,
    time_zone: str | None = None,
    note: str | None = None,
    source: str = "paths",
    report: File | None = None,
    cases: File | None = None,
    staging: Staging | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> ClosedCase:
    """Close a case, because the person was found or the search is suspended. A later update opens it again.

    Args:
        scenario: The last map, with its earlier searches and its record.
        paths: What was searched since, as for `update_scenario`.
        mission: How that was flown and seen, as for `update_scenario`.
        assignments: Those of the teams on the ground since, as for `update_scenario`.
        reported: The PODs that those teams report.
        still_out: Names of any others to recall. The sorties and assignments above that are tasked or under way are
            named anyway, and their search is not counted.
        found: Where the person was found: text such as "47.11, 9.58", or (latitude, longitude).
        suspended: In its place, that the search ends with nobody found.
        time: When, as a datetime or as text such as "15:40" or "2027-06-21 15:40". Without it, now.
        time_zone: The zone of that time and of the report, if it is not the case's.
        note: Words for the report, such as who found the person, and in what state.
        source: What the report calls the paths, such as the names of their files.
        report: An HTML file to write: where and when, how the map ranked the place, what was searched, and the log.
        cases: A CSV table that gets a row for this case, and is made if need be. `validate_models` reads it.
        staging: A front end's staging, so that it writes these files together with its other outputs or not at all.
        feedback: Where messages and progress go.

    Returns:
        The closed scenario, and the figures.

    Example:
        >>> closed = close_case(load_scenario("steg"), found="47.115, 9.585", report="closing.html", cases="cases.csv")
        >>> round(closed.distance_km, 2), closed.area_share < 0.5
        (0.67, True)
    """
    mission = mission_or_default(mission)
    closing = Closing(
        place=_place_of_find(scenario_of(scenario), found, suspended, feedback),
        time=_time_of_closing(scenario, time, time_zone or mission.time_zone, feedback),
        note=note or "",
    )
    last = Operation.of(scenario, feedback)
    record = scenario.record
    out, paths, assignments = _those_out(scenario, paths, mission, assignments, reported)
    if paths is not None or assignments is not None or reported:
        step = feedback.part(0, 0.4)
        try:
            scenario = update_scenario(
                scenario, paths, mission, assignments=assignments, reported=reported, source=source, feedback=step
            )
        except NothingNewError as error:
            feedback.warn(f"No search is added. {error}")
    if len(scenario.origin.searches) > len(last.now.origin.searches):
        _warn_of_later_flights(Operation.of(scenario, SILENT).plans[-1], closing, feedback)
        text = f"The last search brings the POS to {scenario.origin.success:.1%}"
        record = record.logged(RESULT, text, closing.time)
    operation = Operation.of(scenario.with_record(record.closed(closing)), SILENT)
    coverage = Coverage.of(operation.first, operation.plans, feedback.part(0.4, 0.7)) if operation.periods else None
    find = None if closing.place is None else Find.at(closing.place, last, coverage)
    if find is not None and find.rank is None:
        feedback.warn(f"The find lies off the map, {find.distance_km:,.1f} km from the IPP. Check the position.")
    outcome = Outcome(
        closing=closing, operation=operation, coverage=coverage, find=find, still_out=[*out, *as_list(still_out)]
    )
    closed = ClosedCase(
        scenario=operation.now,
        pos=operation.now.origin.success,
        distance_km=None if find is None else find.distance_km,
        area_share=None if find is None or find.rank is None or last.first.origin.searches else find.rank.area_share,
        pod_at_find=None if find is None else find.pod,
        _outcome=outcome,
    )
    with staged_outputs(staging=staging) as staging:
        if cases is not None:
            with blaming("cases"):
                add_case(_row_of(closed, record, feedback), named_path(cases), staging, feedback)
        if report is not None:
            with blaming("report"):
                _stage_report(outcome, named_path(report), staging)
        feedback.progress(1)
    return closed


def _those_out(
    scenario: Scenario, paths: Lines | None, mission: Mission, assignments: Layer | None, reported: Reports | None
) -> tuple[list[str], Lines | None, Layer | None]:
    """Return the titles of all that is tasked or under way, and the paths and the assignments that are to be counted.

    If nothing has begun, an update would take those that are tasked to have gone as planned.
    """
    areas = assignment_layer(read_assignments(scenario, assignments, mission, reported, SILENT), scenario.crs)
    lines = gpd.GeoDataFrame(geometry=[], crs=scenario.crs)
    if paths is not None:
        given = paths_of(paths, scenario.crs, mission, SILENT)
        lines = sorties_layer(given, SILENT) if isinstance(given, Plan) else given
    with blaming("paths"):
        states = {state for layer in (lines, areas) for state, _ in states_of(layer)}
        if states.isdisjoint(OUT):
            return [], paths, assignments
        is_log = np.array(logged_rows(lines), bool)
        sorties = lines[~is_log] if STATE in lines else lines[:0]
        entries = SortieList.of([sorties, areas], lines[is_log]).entries
    out = [each.title for each in entries if each.state in OUT]
    if states.isdisjoint(BEGUN) and not is_log.any():
        return out, None if STATE in lines else paths, None
    return out, paths, assignments


def _warn_of_later_flights(plan: Plan, closing: Closing, feedback: Feedback) -> None:
    as_planned = [each for each in plan.flights if not (each.is_log or (each.area and each.area.is_reported))]
    if later := sum(each.landing > closing.time for each in as_planned if each.landing and each.state != ABORTED):
        feedback.warn(
            f"{later:,} of the sorties and assignments were to end after {describe_moment(closing.time)}, and count "
            "all the same. Mark how far they got, or give their logs."
        )


def _stage_report(outcome: Outcome, file: Path, staging: Staging) -> None:
    if file.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so “{file.name}” must end in .html.")
    staging.path_for(file).write_text(closing_report(outcome), encoding="utf-8")


def _place_of_find(scenario: Scenario, found: Place | None, suspended: bool, feedback: Feedback) -> Position | None:
    """Return the place of the find, or None for a suspended search. One that no search could reach is refused."""
    if (found is not None) == suspended:
        raise InputError("Give either the place of the find, or say that the search is suspended.", "found")
    if found is None:
        return None
    place = position_of(found, "found", feedback)
    if (distance_km := distance_between_m(scenario.ipp, place) / 1000) > 5 * MAX_RADIUS_KM:
        raise InputError(
            f"{place} is {distance_km:,.0f} km from the IPP at {scenario.ipp}. Check the signs, and that the latitude "
            "comes first.",
            "found",
        )
    return place


def _time_of_closing(
    scenario: Scenario, time: datetime | str | None, time_zone: str | tzinfo | None, feedback: Feedback
) -> datetime:
    moment = moment_in_case(scenario, time, time_zone)
    seen = scenario.case.last_seen
    if seen is not None and moment.timestamp() < seen.timestamp():
        raise InputError(
            f"{describe_moment(moment)} is before the person was last seen, at {describe_moment(seen)}. Give a later "
            "time, with its date.",
            "time",
        )
    if moment > now_in(None):
        feedback.warn(f"{describe_moment(moment)} is still to come. Check the time and the date.")
    return moment


def _row_of(closed: ClosedCase, before: CaseRecord, feedback: Feedback) -> CaseRow:
    """Return the row for the table of cases. `before` is the record without this closing."""
    scenario = closed.scenario
    if scenario.ipp_is_assumed:
        feedback.warn("The map records no IPP, so the row in the table of cases has none. Give it, or fill it in.")
    profile = scenario.profile
    subject = "" if profile is None else profile.name.partition(",")[0]
    if subject not in subject_names():
        feedback.warn("The map was not made for one of the usual subjects. Fill in the subject in the table of cases.")
    return CaseRow(
        incident=scenario.record.incident,
        subject=subject if subject in subject_names() else "",
        terrain=scenario.case.terrain or terrain_in_use(scenario.parts) or "",
        climate=scenario.case.climate or (profile and profile.climate) or "",
        ipp=None if scenario.ipp_is_assumed else scenario.ipp,
        last_seen=scenario.case.last_seen,
        closing=closed._outcome.closing,
        earlier_closings=[entry.time for entry in before.log if entry.kind == CLOSING],
        figures={
            "hours_missing": closed._outcome.hours_missing,
            "pos": closed.pos,
            "area_share": closed.area_share,
            "pod_at_find": closed.pod_at_find,
        },
    )

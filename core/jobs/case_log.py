"""These jobs keep a case's log. Building and updating a map enter its clues and results by themselves."""

from __future__ import annotations

from datetime import datetime, tzinfo

from ..operation.operation import Operation
from ..probability.hypothesis import Hypothesis
from ..probability.scenario import Scenario
from ..values.case_record import CLUE, NOTE, RESULT, CaseRecord, now_in
from ..values.clock_times import parse_zone
from ..values.feedback import SILENT


def with_news_logged(new: Scenario, old: Scenario | None, time_zone: str | tzinfo | None) -> Scenario:
    """Return a new map with the record of the old one, whose log gains the clues and the searches that are new.

    A case that was closed is open again.
    """
    record = CaseRecord() if old is None else old.record
    time = now_in(zone_of(old or new, time_zone))
    record = record.reopened(time)
    before = () if old is None else old.case.hypotheses
    for gone in before:
        if not any(each.place == gone.place for each in new.case.hypotheses):
            record = record.logged(NOTE, f"Taken off the map: {_name_of(gone)}", time, gone.position)
    for added in new.case.hypotheses:
        if added not in before:
            record = record.logged(CLUE if added.is_clue else NOTE, describe_hypothesis(added), time, added.position)
    if old is not None and len(new.origin.searches) > len(old.origin.searches):
        record = _with_last_search(record, Operation.of(new, SILENT), time)
    return new.with_record(record)


def zone_of(scenario: Scenario, time_zone: str | tzinfo | None) -> tzinfo | None:
    """Return the time zone that is given, or else the case's own, or None if it has none."""
    seen = scenario.case.last_seen
    return parse_zone(time_zone) or (scenario.record.zone if seen is None else seen.tzinfo)


def describe_hypothesis(hypothesis: Hypothesis) -> str:
    """Return the log's words for a clue or a hypothesis."""
    chance = "" if hypothesis.weight is None else f", with a chance of {hypothesis.weight:.0%}"
    return f"Put on the map: {_name_of(hypothesis)}{chance}"


def _name_of(hypothesis: Hypothesis) -> str:
    return hypothesis.name or ("a clue" if hypothesis.is_clue else "a hypothesis")


def _with_last_search(record: CaseRecord, operation: Operation, time: datetime) -> CaseRecord:
    """Return the record with the result of the operation's last period."""
    period = operation.periods[-1]
    names = ", ".join(map(str, period.plan.by_drone))
    success = operation.figures()["cumulative_pos"]
    return record.logged(RESULT, f"Search {period.number} ({names}) found nobody. POS so far: {success:.1%}", time)

"""These jobs keep a case's log. Building and updating a map enter its clues and results by themselves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, tzinfo

import geopandas as gpd
import pandas as pd
import shapely

from ..geo.projection import WGS84
from ..operation.operation import Operation
from ..operation.sortie_list import SortieList
from ..probability.hypothesis import Hypothesis
from ..probability.scenario import Scenario
from ..reports.palette import drone_label
from ..values.case_record import CaseRecord, now_in
from ..values.clock_times import check_zone, parse_moment, parse_zone, suits_place, zone_name
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ..values.lists import as_list
from ..values.parameters.record import KIND
from ..values.sortie_states import BEGUN
from ..values.vocabulary import CLUE, NOTE, RESULT, TASKING
from .arguments import Layer, Place, position_of, scenario_of
from .named_files import read_file


def log_case(
    scenario: Scenario,
    text: str | None = None,
    *,
    kind: str = "note",
    time: datetime | str | None = None,
    time_zone: str | None = None,
    place: Place | None = None,
    tasked: Layer | Sequence[Layer] | None = None,
    incident: str | None = None,
    description: str | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Scenario:
    """Add to a case's log, or change its name or the person's description. The map stays as it is.

    Args:
        scenario: The map, whose `record` holds the log.
        text: What happened.
        kind: What that tells of: "note", "clue", "tasking" or "result".
        time: When, as a datetime or as text such as "15:40" or "2027-06-21 15:40". Without it, now.
        time_zone: The zone of that time, if it is not the case's.
        place: Where: text such as "47.11, 9.58", or (latitude, longitude).
        tasked: Plans and assignments that were handed out, as frames or files. Each drone and team gets an entry
            for what has not begun.
        incident: The case's name or number.
        description: The missing person, as searchers are to be told.
        feedback: Where messages go.

    Returns:
        The scenario with the new record. `save_scenario` keeps it.

    Example:
        >>> scenario = log_case(load_scenario("steg"), "The hut is empty.", time="2026-06-21 20:30+02:00")
        >>> print(scenario.record.log[-1].describe())
        2026-06-21 20:30  Note: The hut is empty.
    """
    KIND.check(kind)
    layers = as_list(tasked)
    if text is None and (place is not None or kind != NOTE or (time and not layers)):
        raise InputError("The entry has no words. Say what happened.", "text")
    record = scenario_of(scenario).record.named(incident, description)
    moment = moment_in_case(scenario, time, time_zone)
    for layer in layers:
        with blaming("tasked"):
            frame = layer if isinstance(layer, gpd.GeoDataFrame) else read_file(str(layer), "", "tasked")
            taskings = describe_taskings(frame)
        if not taskings:
            feedback.warn("A layer holds no sortie and no assignment that has yet to begin, so it gets no entry.")
        for tasking in taskings:
            record = record.logged(TASKING, tasking, moment)
    if text is not None:
        record = record.logged(kind, text, moment, None if place is None else position_of(place, "place", feedback))
    return scenario.with_record(record)


def describe_taskings(layer: gpd.GeoDataFrame) -> list[str]:
    """Return the log's words for each drone or team in a plan or in assignments. What has begun was tasked before."""
    if "drone" not in layer:
        raise InputError("The layer has no field drone, which says who is tasked. Give a plan or assignments.")
    tasks: dict[str, list[str]] = {}
    for entry in SortieList.of([layer]).entries:
        if entry.state not in BEGUN:
            times = "" if entry.start is None else f" ({entry.describe_times()})"
            tasks.setdefault(entry.drone, []).append(f"{entry.kind} {entry.sortie}{times}")
    return [f"{drone_label(name)}: {', '.join(own)}" for name, own in tasks.items()]


def log_layer(scenario: Scenario) -> gpd.GeoDataFrame:
    """Return a case's log as a layer with `time`, `kind` and `text`. An entry without a place has no point."""
    log = scenario.record.log
    columns = {
        "time": [entry.time.isoformat() for entry in log],
        "kind": [entry.kind for entry in log],
        "text": [entry.text for entry in log],
    }
    points = [None if entry.place is None else shapely.Point(entry.place.lon, entry.place.lat) for entry in log]
    return gpd.GeoDataFrame(pd.DataFrame(columns, dtype="string"), geometry=points, crs=WGS84).to_crs(scenario.crs)


def moment_in_case(scenario: Scenario, time: datetime | str | None, time_zone: str | tzinfo | None) -> datetime:
    """Return the moment that is given, or else now, in the case's zone. A time of day alone is the last before now."""
    zone = zone_of(scenario, time_zone)
    if (moment := parse_moment(time, zone, "time", not_after=now_in(zone))) is None:
        return now_in(zone)
    check_zone(moment, scenario.ipp)
    return moment


def with_news_logged(new: Scenario, old: Scenario | None, time_zone: str | tzinfo | None) -> Scenario:
    """Return a new map with the record of the old one, whose log gains the clues and the searches that are new.

    It keeps any time zone that is given. A case that was closed is open again.
    """
    record = CaseRecord() if old is None else old.record
    if (zone := parse_zone(time_zone)) is not None:
        record = replace(record, time_zone=zone_name(now_in(zone)))
    time = now_in(zone_of(new.with_record(record), time_zone))
    record = record.reopened(time)
    before = () if old is None else old.case.hypotheses
    for gone in before:
        if not any(each.place == gone.place for each in new.case.hypotheses):
            record = record.logged(NOTE, f"Taken off the map: {_name_of(gone)}", time, gone.position)
    changed = [each for each in before if each not in new.case.hypotheses]
    for added in new.case.hypotheses:
        if added in before:
            continue
        if was := next((each for each in changed if (each.place, each.is_clue) == (added.place, added.is_clue)), None):
            record = record.logged(NOTE, f"Changed on the map: {_rated(was)} is now {_rated(added)}", time)
        else:
            record = record.logged(CLUE if added.is_clue else NOTE, describe_hypothesis(added), time, added.position)
    if old is not None and len(new.origin.searches) > len(old.origin.searches):
        record = _with_last_search(record, Operation.of(new, SILENT), time)
    return new.with_record(record)


def zone_of(scenario: Scenario, time_zone: str | tzinfo | None) -> tzinfo | None:
    """Return the time zone that is given, or else the case's own, or None if it has none.

    An entry that was timed by a computer in UTC, or far away, tells nothing of the zone.
    """
    plans = Operation.of(scenario, SILENT).plans if scenario.origin.searches else ()
    entries = reversed(scenario.record.log)
    moments = [scenario.case.last_seen, *(entry.time for entry in entries), *(plan.start for plan in plans)]
    local = (each for each in moments if each and zone_name(each) != "UTC" and suits_place(each, scenario.ipp))
    return parse_zone(time_zone or scenario.record.time_zone) or next((each.tzinfo for each in local), None)


def describe_hypothesis(hypothesis: Hypothesis) -> str:
    """Return the log's words for a clue or a hypothesis."""
    chance = "" if hypothesis.weight is None else f", with a chance of {hypothesis.weight:.0%}"
    return f"Put on the map: {_name_of(hypothesis)}{chance}"


def _rated(hypothesis: Hypothesis) -> str:
    return _name_of(hypothesis) + ("" if hypothesis.weight is None else f" ({hypothesis.weight:.0%})")


def _name_of(hypothesis: Hypothesis) -> str:
    return hypothesis.name or ("a clue" if hypothesis.is_clue else "a hypothesis")


def _with_last_search(record: CaseRecord, operation: Operation, time: datetime) -> CaseRecord:
    """Return the record with the result of the operation's last period."""
    period = operation.periods[-1]
    names = ", ".join(map(drone_label, period.plan.by_drone))
    success = operation.figures()["cumulative_pos"]
    return record.logged(RESULT, f"Search {period.number} ({names}) found nobody. POS so far: {success:.1%}", time)

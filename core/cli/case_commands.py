"""These commands keep a case's log, hand the case over, and close it."""

from __future__ import annotations

import json
from argparse import Namespace

from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.parameters import assignments, flights, record
from ..values.parameters.mission import mission_parameters
from .command import JSON, SCENARIO, command, output, print_result
from .options import values_of

_ENTRY = (record.TEXT, record.KIND, record.TIME, record.TIME_ZONE, record.PLACE, record.TASKED, *record.NEW_NAMES)
_PACKED = (
    record.PLANS,
    record.ASSIGNMENTS,
    record.LOGS,
    record.TEAM,
    record.NO_FLY,
    record.HAZARDS,
    record.SEGMENTS,
    record.FILES,
)


@command(
    "show a case's log, or add to it",
    "caselog",
    [
        *SCENARIO,
        *_ENTRY,
        JSON,
        output("DIR", "The scenario folder that gets the changes.").replace(required=False, if_empty="its own"),
    ],
)
def log(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.case_log import log_case
    from ..jobs.scenarios import save_scenario
    from .reading import read_scenario

    scenario = read_scenario(options, feedback)
    logged = log_case(scenario, **values_of(options, _ENTRY), feedback=feedback)
    if options.out or logged.record != scenario.record:
        if not options.out and not options.scenario.expanduser().is_dir():
            raise InputError("The scenario is no folder, so the changes need one. Give it.", "out")
        save_scenario(logged, options.out or options.scenario, feedback=feedback)
    lines = [*logged.record.describe(), *logged.record.describe_log()]
    print_result([json.dumps(logged.record.to_json(), indent=2)] if options.json else lines, feedback)


@command(
    "pack a whole case into one file, to hand it over",
    "packcase",
    [*SCENARIO, *_PACKED, output("FILE", "The handover file, which is a zip.")],
)
def pack(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.handover import pack_case
    from .reading import read_scenario

    pack_case(read_scenario(options, feedback), options.out, **values_of(options, _PACKED), feedback=feedback)
    print_result([f"Handover file: {options.out}"], feedback)


@command(
    "open a case that was handed over",
    "unpackcase",
    [record.HANDOVER, output("DIR", "A new folder for the case.")],
)
def unpack(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.handover import unpack_case

    print_result(unpack_case(options.file, options.out, feedback=feedback).describe(), feedback)


@command(
    "close a case with a report, when the person is found or the search is suspended",
    "closecase",
    [
        *SCENARIO,
        flights.FLOWN_SINCE,
        record.FOUND.replace(required=True),
        record.SUSPENDED,
        record.TIME,
        record.CLOSING_NOTE,
        record.CASES,
        *assignments.SEARCHED_ON_FOOT,
        *flights.READING,
        *flights.STATED,
        *mission_parameters("update"),
        JSON,
        output("DIR", "The folder for the report and the closed scenario."),
    ],
)
def close(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.closing import CASES_FILE, REPORT_FILE, close_case
    from ..jobs.named_files import split_name
    from ..jobs.outputs import staged_outputs
    from ..jobs.scenarios import save_scenario
    from .reading import protected_files, read_flown, read_mission, read_scenario

    mission = read_mission(options, "update", feedback)
    report, cases = options.out / REPORT_FILE, options.cases or options.out / CASES_FILE
    searched = [*options.paths, *filter(None, [options.assignments])]
    with staged_outputs("out", protected_files(options, *searched)) as staging:
        closed = close_case(
            read_scenario(options, feedback),
            read_flown(options, mission, feedback) if options.paths else None,
            mission,
            **values_of(options, [record.FOUND, record.SUSPENDED, record.TIME, record.TIME_ZONE, record.CLOSING_NOTE]),
            **values_of(options, assignments.SEARCHED_ON_FOOT),
            source=", ".join(split_name(name)[0].name for name in searched),
            report=report,
            cases=cases,
            staging=staging,
            feedback=feedback,
        )
        save_scenario(closed.scenario, options.out, staging=staging, feedback=feedback)
    lines = [*closed.describe(), f"Report: {report}", f"Table of cases: {cases}"]
    print_result([json.dumps(closed.figures(), indent=2)] if options.json else lines, feedback)

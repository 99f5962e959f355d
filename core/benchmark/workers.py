"""Carry out a benchmark's runs: one after another, on all cores, or on a Dask cluster."""

from __future__ import annotations

import importlib
import math
import multiprocessing
import multiprocessing.connection
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from dataclasses import replace
from itertools import islice
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from ..flight.layers.plan_to_layer import sortie_layer
from ..geo.projection import to_position
from ..planning.planning import plan_sorties
from ..probability.persons import draw_persons
from ..probability.scenario import Scenario
from ..reports.aircraft_facts import aircraft_names, has_battery, usable_minutes
from ..scoring.scoring import score_with_notes
from ..values.errors import CancelledError, InputError, MissingPackageError, SearchError, described
from ..values.feedback import SILENT, Feedback
from ..values.file_references import without_folders
from .design import KEY_COLUMNS, Run
from .tables import TIMELINE_COLUMNS

Task = tuple[Run, Scenario]
Record = dict[str, Any]
Workers = Callable[[Iterable[Task], Feedback], Iterator[Record]]
"""Workers yield a record for each task, in any order."""

_CRASHED = "The planner ended its process, by a crash or for lack of memory."
_CONNECT_TIMEOUT_S = 15
_TIMELINE_ROWS = 60


def one_by_one(tasks: Iterable[Task], feedback: Feedback) -> Iterator[Record]:
    """Carry out the runs in this thread, which is the only way inside QGIS."""
    for run, scenario in tasks:
        yield carry_out(run, scenario, replace(SILENT, is_cancelled=feedback.is_cancelled))


def on_processes(count: int, tasks: Iterable[Task], feedback: Feedback) -> Iterator[Record]:
    """Carry out the runs on `count` processes.

    A run that crashes takes the others in its pool with it. They are repeated alone, to find the one to blame.
    """
    waiting = iter(tasks)
    while True:
        suspects: list[Task] = []
        with _pool(count) as pool:
            yield from _results(pool, waiting, 2 * count, suspects)
        if not suspects:
            return
        for task in suspects:
            crashed: list[Task] = []
            with _pool(1) as pool:
                yield from _results(pool, iter([task]), 1, crashed)
            yield from (_failure(*each, _CRASHED) for each in crashed)


def on_dask(address: str, tasks: Iterable[Task], feedback: Feedback) -> Iterator[Record]:
    """Carry out the runs on a Dask cluster, whose workers need qsarenv but none of the files.

    The scheduler repeats the runs of a worker that is lost.
    """
    try:
        distributed = importlib.import_module("distributed")
    except ImportError as error:
        raise MissingPackageError("A scheduler needs Dask. Run “pip install distributed”.", "scheduler") from error
    try:
        client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at “{address}”: {error}. Check the address.", "scheduler"
        ) from error
    with client:
        if not client.nthreads():
            feedback.warn("The cluster has no workers yet. Waiting for one.")
        yield from _cluster_results(distributed, client, iter(tasks))


def _cluster_results(distributed: ModuleType, client: Any, waiting: Iterator[Task]) -> Iterator[Record]:
    """Yield the runs' records, keeping two tasks submitted for each thread that the cluster has at the time."""
    submitted: dict[Any, Task] = {}
    while True:
        threads = max(1, sum(client.nthreads().values()))
        for task in islice(waiting, max(0, 2 * threads - len(submitted))):
            submitted[client.submit(carry_out, *task, pure=False)] = task
        if not submitted:
            return
        try:
            for future in distributed.wait(list(submitted), return_when="FIRST_COMPLETED").done:
                task = submitted.pop(future)
                if future.status == "error" and isinstance(future.exception(), distributed.KilledWorker):
                    yield _failure(*task, _CRASHED)
                else:
                    yield future.result()
        except Exception as error:
            raise SearchError(
                f"The cluster failed: {described(error)}. Check that it runs and that its workers have this "
                "version of qsarenv, then run again to resume.",
                "scheduler",
            ) from error


def core_count() -> int:
    """Return how many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _pool(count: int) -> Executor:
    """Return a pool of fresh processes that end with this one."""
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), initializer=_end_with_parent)


def _end_with_parent() -> None:
    """End this process when its parent ends. A killed benchmark would otherwise leave it waiting for ever."""

    def watch(sentinel: int) -> None:
        multiprocessing.connection.wait([sentinel])
        os._exit(1)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch, args=(parent.sentinel,), daemon=True).start()


def _results(pool: Executor, waiting: Iterator[Task], limit: int, lost: list[Task]) -> Iterator[Record]:
    """Yield the runs' records, and put the tasks of a broken pool into `lost`.

    Each task carries a map, so at most `limit` are submitted at a time.
    """
    submitted: dict[Future[Record], Task] = {}
    while True:
        room = 0 if lost else limit - len(submitted)
        for task in islice(waiting, room):
            try:
                submitted[pool.submit(carry_out, *task)] = task
            except BrokenExecutor:
                lost.append(task)
        if not submitted:
            return
        for future in wait(submitted, return_when=FIRST_COMPLETED).done:
            task = submitted.pop(future)
            if isinstance(future.exception(), BrokenExecutor):
                lost.append(task)
            else:
                yield future.result()


def carry_out(run: Run, scenario: Scenario, feedback: Feedback = SILENT) -> Record:
    """Plan and score one run, and return its record. Whatever the planner does wrong becomes its `error`."""
    try:
        run.planner.install()
        mission = run.mission
        if run.launch_offset_m is not None:
            x, y = np.add(scenario.ipp_xy, run.launch_offset_m)
            mission = replace(mission, launch=to_position(x, y, scenario.crs))
        planner = run.planner.given or run.planner.name
        # The planner gets a copy, so that nothing it does to the scenario reaches other runs.
        plan = plan_sorties(replace(scenario), planner, mission, run.seed, settings=run.planning, feedback=feedback)
        persons = draw_persons(scenario, run.persons, seed=run.seed)
        score = score_with_notes(
            scenario, plan, mission, persons, conventions=run.planning.conventions, feedback=feedback
        )
    except CancelledError:
        raise
    except Exception as error:  # noqa: BLE001 - the row says why, and the other runs go on
        return _failure(run, scenario, str(error) if isinstance(error, SearchError) else described(error))
    record = {**_record(run, scenario, error=""), **score.summary(), "timeline": _thinned(score.timeline)}
    return record | {"paths": sortie_layer(plan)} if run.keeps_paths else record


def _thinned(timeline: pd.DataFrame) -> dict[str, list[float]]:
    """Return the columns of a timeline as lists, with evenly spaced rows and the last."""
    stride = math.ceil(len(timeline) / _TIMELINE_ROWS)
    rows = timeline.iloc[[*range(0, len(timeline) - 1, stride), -1]]
    return {column: rows[column].tolist() for column in TIMELINE_COLUMNS}


def _failure(run: Run, scenario: Scenario, error: str) -> Record:
    """Return the record of a run that failed, which has no scores."""
    return _record(run, scenario, without_folders(error))


def _record(run: Run, scenario: Scenario, error: str) -> Record:
    """Return the fields that the record of every run holds."""
    profile = scenario.profile
    battery = {"usable_min": usable_minutes(run.mission)} if has_battery(run.mission) else {}
    return {
        **dict(zip(KEY_COLUMNS, run.key, strict=True)),
        "aircraft": aircraft_names(run.mission),
        **battery,
        "terrain": profile.terrain if profile else None,
        "climate": profile.climate if profile else None,
        "conventions": run.planning.conventions,
        "error": error,
    }

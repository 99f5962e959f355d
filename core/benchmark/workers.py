"""Carrying out runs: one after another, on all cores, or on a Dask cluster."""

from __future__ import annotations

import importlib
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

from ..probability.scenario import Scenario
from ..values.errors import InputError, MissingPackageError, SearchError, described
from ..values.feedback import SILENT, Feedback
from .design import Run, carry_out, failure

Task = tuple[Run, Scenario]
Record = dict[str, Any]
Workers = Callable[[Iterable[Task], Feedback], Iterator[Record]]
"""Gives a record for each task, in any order."""

_CRASHED = "The planner ended its process, by a crash or for lack of memory."
_CONNECT_TIMEOUT_S = 15


def one_by_one(tasks: Iterable[Task], feedback: Feedback) -> Iterator[Record]:
    """In this thread, which is the only way inside QGIS."""
    for run, scenario in tasks:
        yield carry_out(run, scenario, replace(SILENT, is_cancelled=feedback.is_cancelled))


def on_processes(count: int, tasks: Iterable[Task], feedback: Feedback) -> Iterator[Record]:
    """A run that crashes takes the others in its pool with it. They are repeated alone, to find the one to blame."""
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
            yield from (failure(*each, _CRASHED) for each in crashed)


def on_dask(address: str, tasks: Iterable[Task], feedback: Feedback) -> Iterator[Record]:
    """The scheduler repeats the runs of a worker that is lost. Workers need qsarenv, but none of the files."""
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
    """Keeps two tasks submitted for each thread that the cluster has at the time."""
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
                    yield failure(*task, _CRASHED)
                else:
                    yield future.result()
        except Exception as error:
            raise SearchError(
                f"The cluster failed: {described(error)}. Check that it runs and that its workers have this "
                "version of qsarenv, then run again to resume.",
                "scheduler",
            ) from error


def core_count() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _pool(count: int) -> Executor:
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), initializer=_end_with_parent)


def _end_with_parent() -> None:
    """A killed benchmark would otherwise leave its workers waiting for ever."""

    def watch(sentinel: int) -> None:
        multiprocessing.connection.wait([sentinel])
        os._exit(1)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch, args=(parent.sentinel,), daemon=True).start()


def _results(pool: Executor, waiting: Iterator[Task], limit: int, lost: list[Task]) -> Iterator[Record]:
    """Each task carries a map, so at most `limit` are submitted at a time. Those of a broken pool go to `lost`."""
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

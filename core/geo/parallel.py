"""Do independent work on other threads. numpy, scipy, GEOS and PROJ let go of the interpreter while they compute.

These threads are short-lived, so such work must use neither GDAL nor QGIS. Nor may two threads share a prepared
geometry, or hand shapely the same array, which it locks.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from threading import Event
from typing import TypeVar

from ..values.feedback import SILENT, Feedback

Item = TypeVar("Item")
Result = TypeVar("Result")

_REPORT_EVERY_S = 0.05
_LONGEST_PAUSE_S = 0.5

_has_core_to_spare = Event()
"""Work that is done `meanwhile` pauses for that `in_parallel`, and so is left for when its caller uses one core."""
_has_core_to_spare.set()


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item], feedback: Feedback = SILENT) -> list[Result]:
    """Return the result of `work` for each item, in order.

    One more thread works from the first item, and the caller's from the last. Only that one uses `feedback`.
    """
    thread = ThreadPoolExecutor(1, "qsarenv-parallel")
    try:
        _has_core_to_spare.clear()
        outcomes = {index: thread.submit(work, item) for index, item in enumerate(items[:-1])}
        results: list[Result] = []
        for index in reversed(range(len(items))):
            feedback.progress(len(results) / len(items))
            is_left = index not in outcomes or outcomes[index].cancel()
            results.append(work(items[index]) if is_left else outcomes[index].result())
        return results[::-1]
    finally:
        _has_core_to_spare.set()
        thread.shutdown(cancel_futures=True)


@contextmanager
def meanwhile(work: Callable[[Feedback], Result], feedback: Feedback) -> Iterator[Callable[[], Result]]:
    """Start `work`, and yield a function that waits for its result and reports its progress to `feedback`.

    The work's messages are told with its result. It is cancelled when the block ends.
    """
    shares = [0.0]
    held_back: list[Callable[[], None]] = []
    is_over = Event()

    def later(tell: Callable[..., None]) -> Callable[..., None]:
        return lambda *texts: held_back.append(partial(tell, *texts))

    def on_progress(share: float) -> None:
        shares.append(share)
        _has_core_to_spare.wait(_LONGEST_PAUSE_S)

    def result() -> Result:
        while wait([outcome], _REPORT_EVERY_S).not_done:
            feedback.progress(shares[-1])
        feedback.progress(1)
        while held_back:
            held_back.pop(0)()
        return outcome.result()

    own_feedback = Feedback(
        info=later(feedback.info),
        warn=later(feedback.warn),
        detail=later(feedback.detail),
        on_assumption=later(feedback.assume),
        on_progress=on_progress,
        is_cancelled=is_over.is_set,
    )
    with ThreadPoolExecutor(1, "qsarenv-meanwhile") as thread:
        outcome = thread.submit(work, own_feedback)
        try:
            yield result
        finally:
            is_over.set()

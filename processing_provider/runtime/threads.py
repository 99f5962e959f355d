"""A run has two threads: one of Python's for its body, and the one that QGIS chose. Neither may end afterwards.

pyproj 3.7 keeps a context per thread and frees it when Python drops its state for that thread. QGIS reuses its
background threads, and Python drops their state after every call, so the second run there uses freed memory and
QGIS crashes. Python's own threads keep their state. QGIS's objects belong to the thread that QGIS chose, so calls to
them are handed back to it.
"""

from __future__ import annotations

import atexit
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from queue import SimpleQueue
from threading import RLock
from typing import Any, TypeVar

from qgis.core import QgsApplication, QgsFeedback
from qgis.PyQt.QtCore import QObject, QThread, pyqtSignal

from ...core.values.errors import CancelledError

T = TypeVar("T")

_CANCEL_CHECK_S = 0.05

RIGHT_OF_WAY = RLock()
"""The map window holds this while it follows the pointer, and background work waits for it when it reports progress.

Otherwise each of numpy's many short calls would wait its turn for the interpreter.
"""


def give_way() -> None:
    """Wait while the map window follows the pointer."""
    with RIGHT_OF_WAY:
        pass


def keep_task_threads() -> None:
    """Stop QGIS from ending the threads of its background tasks when they have been idle for 30 seconds.

    QGIS shares one object for each CRS, whose definition is freed when the thread that first asked for it ends. From
    then on that CRS is valid but empty wherever it is used: it transforms nothing, and new files get no CRS. A run may
    be the first to ask, for an output or when QGIS opens an input.
    """
    QgsApplication.taskManager().threadPool().setExpiryTimeout(-1)


def lasting_threads(at_most: int, name: str) -> ThreadPoolExecutor:
    """Return a pool of threads that start when they are needed and end only with QGIS, even if the plugin is unloaded.

    GDAL 3.10 caches a warp's transformations for all threads, each with the PROJ context of the thread that made it.
    Once that thread has ended, the next warp writes to freed memory.
    """
    threads = ThreadPoolExecutor(at_most, name)
    atexit.register(threads.shutdown)  # which also holds them: they would end with their last reference
    return threads


_BODY_THREADS = lasting_threads(256, "qsarenv")
"""There are more of these than QGIS runs tasks at once, so that no run waits for another."""


class QgisThread:
    """This object stands for the thread on which QGIS called the algorithm."""

    def __init__(self) -> None:
        self._requests: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()

    def serve(self, body: Callable[[], T]) -> T:
        """Run `body` on a thread of Python's, and carry out its calls here until it returns."""
        outcome = _BODY_THREADS.submit(body)
        outcome.add_done_callback(lambda _: self._requests.put(None))
        while request := self._requests.get():
            function, answer = request
            try:
                answer.set_result(function())
            except BaseException as error:  # noqa: BLE001 - raised again in the body, which is waiting for it
                answer.set_exception(error)
        return outcome.result()

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Run `function` on QGIS's thread and return its result. The algorithm's body calls this."""
        answer: Future[T] = Future()
        self._requests.put((partial(function, *arguments), answer))
        return answer.result()


class OtherThread(QObject):
    """This object stands for a thread with an event loop, such as the main one."""

    _asked = pyqtSignal(object, object)

    def __init__(self, thread: QThread) -> None:
        super().__init__()
        self.moveToThread(thread)
        self._asked.connect(self._answer)

    def call(self, work: Callable[[], T], feedback: QgsFeedback) -> T:
        """Do `work` there and return its result, unless the run is cancelled before its turn. Call on QGIS's thread."""
        done: Future[T] = Future()
        self._asked.emit(work, done)
        while wait([done], _CANCEL_CHECK_S).not_done:
            if feedback.isCanceled() and done.cancel():
                raise CancelledError("Cancelled.")
        return done.result()

    def _answer(self, work: Callable[[], T], done: Future[T]) -> None:
        """Do `work`, unless the run was cancelled, and report the outcome to `done`."""
        if done.set_running_or_notify_cancel():
            try:
                done.set_result(work())
            except BaseException as error:  # noqa: BLE001 - raised again in the run, which is waiting for it
                done.set_exception(error)


def on_main_thread(work: Callable[[], T], feedback: QgsFeedback) -> T:
    """Do `work` on the main thread, and return its result. Call this on QGIS's thread, which may be the same."""
    return OtherThread(QgsApplication.instance().thread()).call(work, feedback)

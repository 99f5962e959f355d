"""Jobs run on threads of their own, so that they do not freeze the window."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any, TypeVar

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QCoreApplication, QEvent, QObject, Qt, pyqtSignal

from ..core.values.errors import SearchError, described
from ..core.values.feedback import SILENT, Feedback
from ..processing_provider.resources import tr
from ..processing_provider.runtime.threads import give_way, lasting_threads

T = TypeVar("T")

_POLL_S = 0.05
_QUICK_THREADS = lasting_threads(3, "qsarenv-window")
_LONG_THREADS = lasting_threads(16, "qsarenv-window-long")
"""Work with a title may take long. It has its own threads, so that the scores of drawn lines never wait for it."""


@dataclass(eq=False)
class _Task:
    """A task is one piece of work with its callbacks. Its thread sets the `percent` and adds to the `warnings`."""

    key: str
    title: str
    then: Callable[[Any], None]
    otherwise: Callable[[], None]
    warnings: list[str] = field(default_factory=list)
    percent: int = 0
    is_cancelled: bool = False


class Background(QObject):
    """The background runs tasks, of which each cancels the earlier one of its key. Callbacks run on the main thread.

    A cancelled task calls none. `said` gives a message, and whether it is an error.
    """

    changed = pyqtSignal()
    said = pyqtSignal(str, bool)
    _ended = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self._tasks: dict[Future[Any], _Task] = {}
        self._ended.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    def shown(self) -> tuple[str, int] | None:
        """Return the title and the percentage of the oldest task that has a title."""
        task = self._shown_task()
        return None if task is None else (task.title, task.percent)

    def is_busy(self, prefix: str = "") -> bool:
        """Return whether a task whose key starts with `prefix` is under way."""
        return any(task.key.startswith(prefix) and not task.is_cancelled for task in self._tasks.values())

    def do_now(self, action: Callable[[], object]) -> None:
        """Do something at once, and say the reason if it fails."""
        try:
            action()
        except SearchError as error:
            self.said.emit(str(error), True)

    def feedback(self) -> Feedback:
        """Return feedback for a job on the main thread, whose warnings are said at once."""
        return Feedback(info=SILENT.info, warn=lambda text: self.said.emit(text, False))

    def compute(
        self,
        key: str,
        work: Callable[[Feedback], T],
        then: Callable[[T], None],
        title: str = "",
        otherwise: Callable[[], None] = lambda: None,
    ) -> None:
        """Start `work`, which must not touch QGIS's objects. With a `title`, its progress is shown."""
        self.cancel(key)
        task = _Task(key, title, then, otherwise)

        def on_progress(share: float) -> None:
            give_way()
            if title and not task.is_cancelled and (percent := int(100 * share)) > task.percent:
                task.percent = percent
                self.changed.emit()

        feedback = Feedback(
            info=SILENT.info, warn=task.warnings.append, on_progress=on_progress, is_cancelled=lambda: task.is_cancelled
        )

        def unless_cancelled() -> T:
            feedback.progress(0)
            return work(feedback)

        future = (_LONG_THREADS if title else _QUICK_THREADS).submit(unless_cancelled)
        self._tasks[future] = task
        future.add_done_callback(self._ended.emit)
        self.changed.emit()

    def cancel(self, prefix: str = "") -> None:
        """Cancel the tasks whose keys start with `prefix`."""
        for task in self._tasks.values():
            if task.key.startswith(prefix):
                task.is_cancelled = True
        self.changed.emit()

    def cancel_shown(self) -> None:
        """Cancel the task whose progress is on show, and go on as if it had failed."""
        if (task := self._shown_task()) is not None:
            self.cancel(task.key)
            self.said.emit(tr("{}: cancelled.").format(task.title), False)
            task.otherwise()

    def stop(self) -> None:
        """Cancel all tasks and wait for their end. No thread then has a file open, or runs the plugin's code."""
        self.cancel()
        while wait(self._tasks, _POLL_S).not_done:
            # A download may be waiting for the main thread's answer about a password or a certificate.
            QCoreApplication.sendPostedEvents(QgsNetworkAccessManager.instance(), QEvent.Type.MetaCall)

    def _shown_task(self) -> _Task | None:
        return next((task for task in self._tasks.values() if task.title and not task.is_cancelled), None)

    def _finish(self, future: Future[Any]) -> None:
        task = self._tasks.pop(future)
        if (error := future.exception()) is not None:
            traceback.clear_frames(error.__traceback__)
        if not task.is_cancelled:
            for warning in task.warnings:
                self.said.emit(warning, False)
            if error is None:
                self.do_now(lambda: task.then(future.result()))
            else:
                self.said.emit(str(error) if isinstance(error, SearchError) else described(error), True)
                task.otherwise()
        self.changed.emit()

"""Work that must not freeze the window: algorithms as QGIS tasks, and core's functions on a thread."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any, TypeVar

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsTask,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..core.values.errors import SearchError, described
from ..core.values.feedback import Feedback
from ..processing_provider.resources import tr
from ..processing_provider.runtime.threads import give_way, lasting_threads

T = TypeVar("T")

_PATIENCE_MS = 3000
_THREADS = lasting_threads(3, "qsarenv-window")


class _Log(QgsProcessingFeedback):
    def __init__(self) -> None:
        super().__init__(False)
        self.warnings: list[str] = []
        self.errors: list[str] = []

    def pushWarning(self, warning: str) -> None:
        self.warnings.append(warning)

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.errors.append(error)


@dataclass(eq=False)
class _Job:
    """`context` and `parameters` are what a task uses. Their layers hold files open, until `release`."""

    key: str
    title: str
    then: Callable[[Any], None]
    otherwise: Callable[[], None]
    log: _Log = field(default_factory=_Log)
    quiet: bool = False
    task: QgsTask | None = None
    context: QgsProcessingContext | None = None
    parameters: dict[str, Any] = field(default_factory=dict)

    def release(self) -> None:
        """Close the layers now. Qt keeps the job itself for a while, and a collector may free it on any thread."""
        if self.context is not None:
            self.context.temporaryLayerStore().removeAllMapLayers()
        self.parameters.clear()

    def live_task(self) -> QgsTask | None:
        return None if self.task is None or sip.isdeleted(self.task) else self.task


class Background(QObject):
    """Each job has a key, and cancels the earlier job of that key. Its callbacks run on the main thread.

    A cancelled job calls neither. `said` gives a message, and whether it is an error.
    """

    changed = pyqtSignal()
    said = pyqtSignal(str, bool)
    _computed = pyqtSignal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self._jobs: list[_Job] = []
        self._computing: set[Future[Any]] = set()
        self._computed.connect(self._take_computed)

    def shown(self) -> tuple[str, float] | None:
        """The title and the percentage of the oldest job that has a title."""
        jobs = [job for job in self._jobs if job.title and not job.log.isCanceled()]
        return (jobs[0].title, jobs[0].log.progress()) if jobs else None

    def attempt(self, action: Callable[[], object]) -> None:
        """Do something at once, and say the reason if it fails."""
        try:
            action()
        except SearchError as error:
            self.said.emit(str(error), True)

    def is_busy_with(self, key: str) -> bool:
        return any(job.key == key and not job.log.isCanceled() for job in self._jobs)

    def compute(
        self,
        key: str,
        work: Callable[[Feedback], T],
        then: Callable[[T], None],
        title: str = "",
        otherwise: Callable[[], None] = lambda: None,
    ) -> None:
        """`work` must not touch QGIS's objects."""
        job = self._add(_Job(key, title, then, otherwise))
        feedback = Feedback(
            warn=job.log.warnings.append, on_progress=lambda _: give_way(), is_cancelled=job.log.isCanceled
        )

        def unless_cancelled() -> T:
            feedback.progress(0)
            return work(feedback)

        computing = _THREADS.submit(unless_cancelled)
        self._computing.add(computing)
        computing.add_done_callback(lambda future: self._computed.emit(job, future))

    def run(
        self,
        key: str,
        name: str,
        parameters: dict[str, Any],
        then: Callable[[dict[str, Any]], None],
        title: str,
        otherwise: Callable[[], None] = lambda: None,
        quiet: bool = False,
    ) -> None:
        """Run the algorithm `name`. It gets no project, which may close meanwhile; temporary results come as layers.

        Those layers last until `then` returns. A `quiet` run reports its errors, but not its warnings.
        """
        context = QgsProcessingContext()
        job = self._add(_Job(key, title, then, otherwise, quiet=quiet, context=context, parameters=dict(parameters)))
        algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"sarenv:{name}")
        flags = QgsTask.Flag.CanCancel | QgsTask.Flag.CancelWithoutPrompt | QgsTask.Flag.Silent
        job.task = QgsProcessingAlgRunnerTask(algorithm, parameters, context, job.log, flags)

        def executed(succeeded: bool, results: dict[str, Any]) -> None:
            layers = context.temporaryLayerStore().mapLayers()
            outputs = {name: layers.get(value, value) for name, value in results.items()}
            try:
                self._finish(job, succeeded and bool(results), outputs)
            finally:
                job.release()

        job.task.executed.connect(executed)
        job.task.progressChanged.connect(self.changed)
        QgsApplication.taskManager().addTask(job.task)

    def cancel(self, prefix: str = "") -> None:
        """Cancel the jobs whose keys start with `prefix`."""
        for job in [job for job in self._jobs if job.key.startswith(prefix)]:
            job.log.cancel()
            if (task := job.live_task()) is not None:
                task.cancel()
        self.changed.emit()

    def cancel_shown(self) -> None:
        """Cancel the job whose progress is on show, and go on as if it had failed."""
        for job in [job for job in self._jobs if job.title and not job.log.isCanceled()][:1]:
            self.cancel(job.key)
            self.said.emit(tr("{}: cancelled.").format(job.title), False)
            job.otherwise()

    def let_go_of_files(self) -> None:
        """Cancel everything, and give the runs a moment to close their files, which a project is about to delete."""
        self.cancel()
        self._wait_for_runs(_PATIENCE_MS)

    def close(self) -> None:
        """Cancel everything, and wait until no thread runs the plugin's code."""
        self.cancel()
        wait(self._computing)
        self._wait_for_runs(0)

    def _wait_for_runs(self, timeout_ms: int) -> None:
        """A timeout of 0 is none."""
        for job in list(self._jobs):
            if (task := job.live_task()) is not None:
                task.waitForFinished(timeout_ms)

    def _add(self, job: _Job) -> _Job:
        self.cancel(job.key)
        self._jobs.append(job)
        self.changed.emit()
        return job

    def _take_computed(self, job: _Job, future: Future[Any]) -> None:
        self._computing.remove(future)
        if (error := future.exception()) is not None:
            job.log.errors.append(str(error) if isinstance(error, SearchError) else described(error))
            traceback.clear_frames(error.__traceback__)
        self._finish(job, error is None, None if error else future.result())

    def _finish(self, job: _Job, succeeded: bool, result: Any) -> None:
        self._jobs.remove(job)
        if not job.log.isCanceled():
            for warning in job.log.warnings * (not job.quiet):
                self.said.emit(warning, False)
            if succeeded:
                self.attempt(lambda: job.then(result))
            else:
                self.said.emit(next(iter(job.log.errors), "").strip(), True)
                job.otherwise()
        self.changed.emit()

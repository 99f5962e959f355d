"""An execution carries out an algorithm on its thread, stages its files and words its errors."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingFeedback, QgsProject

from ...core.values.errors import CancelledError, SearchError
from ...core.values.packages import require_packages
from ...core.values.parameters.mission import USER_NAMES
from ..parameters.per_drone import FILE_KEYS, each_key
from .algorithm_run import AlgorithmRun, plain
from .dialogs import keep_dialogs
from .replacing import ProjectFiles, reopen, replace_under
from .threads import QgisThread, keep_task_threads

_KEY_OF = {**USER_NAMES, "scenario": "map", "out": "output", "plans": "paths"}
_TYPED_AS = {"CLUE": "CLUE_TEXT", "LAUNCH": "LAUNCH_TEXT"}
_ALSO_GIVEN_AS = {
    "IPP": ("IPP", "IPP_TEXT", "IPP_LAYER"),
    "CLUE": ("CLUE", "CLUE_TEXT"),
    "CLASSES": ("CLASSES", "CLASS_TABLE"),
    "DRONES": ("DRONES", "TEAM_SIZES"),
    "FOLDER": ("FOLDER", "OUTPUT"),
    "SEGMENTS": ("SEGMENTS", "SEGMENTS_FILE"),
    "LAUNCH": ("LAUNCH", "LAUNCH_TEXT", "LAUNCH_LAYER"),
    **{key.upper(): (each_key(key), file_key) for key, file_key in FILE_KEYS.items()},
}


class Execution:
    """An execution is made on the main thread. Its algorithm holds it, so it must not hold the algorithm."""

    def __init__(self, context: QgsProcessingContext) -> None:
        keep_dialogs()
        keep_task_threads()
        self._project_files = ProjectFiles(context.project() or QgsProject.instance())
        self._replaced: set[Path] = set()
        self._results: dict[str, Any] = {}

    def outcome(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any] | str:
        """Return the results of the algorithm's `body`, or the message for the user."""
        run = AlgorithmRun(algorithm, plain(parameters), context, feedback, QgisThread())
        try:
            run.check_keys()
            # Not a lambda: a cleared frame keeps its closure, and matplotlib's first import holds on to the frames.
            self._results = run.thread.serve(partial(algorithm.body, run))
        except SearchError as error:
            # The finished frames and the error hold each other, and would keep the context's files open.
            traceback.clear_frames(error.__traceback__)
            return {} if isinstance(error, CancelledError) else _message(error, run)
        return self._results

    def execute_staged(self, run: AlgorithmRun) -> dict[str, Any]:
        """Run the usual body, whose outputs are put in place only when all are written, and whose log is quiet."""
        require_packages()
        from ...core.jobs.outputs import staged_outputs
        from ..parameters.inputs import Inputs
        from .outputs import Outputs

        inputs = Inputs(run)
        with inputs.quiet_log(run.core_feedback()) as feedback, ExitStack() as stack:
            feedback.progress(0)
            staging = stack.enter_context(staged_outputs(inputs=run.algorithm.protected_files(inputs)))
            outputs = Outputs(run, staging, feedback.part(0, 0))
            run.algorithm.execute(inputs, outputs, feedback.part(0, 0.95))
            feedback.progress(1)
            self._replaced = set(staging.targets())
            run.thread.call(self._commit, run, stack.close)
        return outputs.results

    def finish(self, context: QgsProcessingContext) -> dict[str, Any]:
        """Reopen what `_commit` cannot reach: the caller's own layers, and unstaged folders.

        This runs on the main thread, and returns the results.
        """
        places = {Path(value).resolve() for value in self._results.values() if isinstance(value, str) and value}
        unstaged = places - self._replaced - {file.parent for file in self._replaced}
        reopen(context.temporaryLayerStore().mapLayers().values(), self._replaced | unstaged)
        reopen((context.project() or QgsProject.instance()).mapLayers().values(), unstaged)
        return self._results

    def _commit(self, run: AlgorithmRun, commit: Callable[[], None]) -> None:
        """Put the outputs in place on QGIS's thread, while neither the run nor the project has their files open."""
        own_layers = run.context.temporaryLayerStore().mapLayers().values()
        in_project = partial(self._project_files.replace, self._replaced, commit, run.feedback)
        replace_under(own_layers, self._replaced, in_project)


def _message(error: SearchError, run: AlgorithmRun) -> str:
    """Return an error's message with the parameter at fault: as it was given, or else as the dialog shows it."""
    key = _KEY_OF.get(error.parameter or "", error.parameter or "").upper()
    given = [other for other in _ALSO_GIVEN_AS.get(key, [each_key(key)]) if run.is_given(other)]
    key = given[0] if given else _TYPED_AS.get(key, key)
    definition = run.algorithm.parameterDefinition(key)
    return f"{definition.description()} [{key}]: {error}" if definition else str(error)

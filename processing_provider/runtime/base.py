"""What all algorithms share: description, threading and the wording of errors."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputDefinition,
    QgsProcessingParameterDefinition,
    QgsProject,
)
from qgis.PyQt.QtGui import QIcon

from ...core.values.errors import CancelledError, SearchError
from ...core.values.feedback import Feedback
from ...core.values.packages import require_packages
from ...core.values.parameters.mission import USER_NAMES
from ...core.values.product import PLANNING_AID
from ..parameters.per_drone import AIRCRAFT_FILE, each_key
from ..resources import icon, icon_path, tr
from .algorithm_run import AlgorithmRun, plain
from .dialogs import keep_dialogs
from .replacing import ProjectFiles, reopen, replace_under
from .threads import QgisThread, keep_task_threads

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from .outputs import Outputs

_KEY_OF = {**USER_NAMES, "scenario": "map"}
_ALSO_GIVEN_AS = {
    "IPP": ("IPP", "IPP_TEXT", "IPP_LAYER"),
    "LAUNCH": ("LAUNCH", "LAUNCH_TEXT", "LAUNCH_LAYER"),
    "AIRCRAFT": (each_key("aircraft"), AIRCRAFT_FILE),
}


@dataclass(frozen=True, kw_only=True)
class About:
    """How an algorithm appears in the toolbox. Blank lines part the paragraphs of `help`; the first is the summary."""

    id: str
    title: str
    group: str
    tags: str
    help: str


class Algorithm(QgsProcessingAlgorithm):
    """A subclass gives `about`, `define` and `execute`."""

    def about(self) -> About:
        raise NotImplementedError

    def define(self) -> Iterator[QgsProcessingParameterDefinition | QgsProcessingOutputDefinition]:
        """The parameters and the numeric outputs."""
        raise NotImplementedError

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        """Read the inputs, call core, write the outputs. This runs on a thread of its own: see `threads`."""
        raise NotImplementedError

    def protected_files(self, inputs: Inputs) -> list[Path]:
        """The files that no output may replace."""
        return inputs.files()

    def name(self) -> str:
        return self.about().id

    def displayName(self) -> str:
        return self.about().title

    def groupId(self) -> str:
        return self.about().group

    def group(self) -> str:
        return {
            "scenario": tr("Scenario"),
            "search": tr("Search paths"),
            "flights": tr("Flights and the next search"),
            "research": tr("SAREnv benchmark"),
            "tools": tr("Tools"),
        }[self.groupId()]

    def tags(self) -> list[str]:
        return f"{self.about().tags},{tr('search and rescue,sar,drone,uav,lost person')}".split(",")

    def shortDescription(self) -> str:
        return self.about().help.split("\n\n")[0]

    def shortHelpString(self) -> str:
        return "".join(f"<p>{escape(text)}</p>" for text in [*self.about().help.split("\n\n"), PLANNING_AID])

    def icon(self) -> QIcon:
        return icon(self.name())

    def svgIconPath(self) -> str:
        return icon_path(self.name())

    def createInstance(self) -> Algorithm:
        return type(self)()

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for definition in self.define():
            if isinstance(definition, QgsProcessingOutputDefinition):
                self.addOutput(definition)
            else:
                self.addParameter(definition)

    def checkParameterValues(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, str]:
        is_valid, message = super().checkParameterValues(plain(parameters), context)
        return is_valid, message

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> bool:
        """On the main thread, and on the copy of the algorithm that QGIS made for this run."""
        keep_dialogs()
        keep_task_threads()
        self._project_files = ProjectFiles(context.project() or QgsProject.instance())
        self._replaced: set[Path] = set()
        return True

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        outcome = self._outcome(
            AlgorithmRun(self, plain(parameters), context, feedback or QgsProcessingFeedback(), QgisThread())
        )
        if isinstance(outcome, str):
            del context, parameters  # QGIS never releases the frame from which an exception comes
            raise QgsProcessingException(outcome)
        self._results = outcome
        return outcome

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> dict[str, Any]:
        """On the main thread. Reopen what `_commit` cannot reach: the caller's own layers, and unstaged folders."""
        places = {Path(value).resolve() for value in self._results.values() if isinstance(value, str) and value}
        unstaged = places - self._replaced - {file.parent for file in self._replaced}
        reopen(context.temporaryLayerStore().mapLayers().values(), self._replaced | unstaged)
        reopen((context.project() or QgsProject.instance()).mapLayers().values(), unstaged)
        return self._results

    def _outcome(self, run: AlgorithmRun) -> dict[str, Any] | str:
        """The results, or the message for the user."""
        for warning in run.unknown_key_warnings():
            run.feedback.pushWarning(warning)
        try:
            # Not a lambda: a cleared frame keeps its closure, and matplotlib's first import holds on to the frames.
            return run.thread.serve(partial(self.body, run))
        except SearchError as error:
            # The finished frames and the error hold each other, and would keep the context's files open.
            traceback.clear_frames(error.__traceback__)
            if isinstance(error, CancelledError):
                return {}
            key = _KEY_OF.get(error.parameter or "", error.parameter or "").upper()
            key = next((other for other in _ALSO_GIVEN_AS.get(key, [each_key(key)]) if run.is_given(other)), key)
            definition = self.parameterDefinition(key)
            return f"{definition.description()} [{key}]: {error}" if definition else str(error)

    def body(self, run: AlgorithmRun) -> dict[str, Any]:
        """All that runs on the fresh thread."""
        require_packages()
        from ...core.files.staging import staged
        from ..parameters.inputs import Inputs
        from .outputs import Outputs

        inputs = Inputs(run)
        feedback = run.core_feedback()
        feedback.progress(0)
        with ExitStack() as stack:
            staging = stack.enter_context(staged(self.protected_files(inputs)))
            outputs = Outputs(run, staging)
            self.execute(inputs, outputs, feedback.part(0, 0.95))
            feedback.progress(1)
            self._replaced = set(staging.targets())
            run.thread.call(self._commit, run, stack.close)
        return outputs.results

    def _commit(self, run: AlgorithmRun, commit: Callable[[], None]) -> None:
        """On QGIS's thread: put the outputs in place, while neither the run nor the project has their files open."""
        own_layers = run.context.temporaryLayerStore().mapLayers().values()
        in_project = partial(self._project_files.replace, self._replaced, commit, run.feedback)
        replace_under(own_layers, self._replaced, in_project)

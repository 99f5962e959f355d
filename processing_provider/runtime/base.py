"""All algorithms share this base. What only a run needs is imported by the first, so that the plugin loads sooner."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import qgis.utils
from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputDefinition,
    QgsProcessingParameterDefinition,
)
from qgis.PyQt.QtGui import QIcon

from ...core.values.feedback import Feedback
from ...core.values.planners import planner_names
from ...core.values.product import PLANNING_AID
from ..parameters.arrangement import arranged
from ..parameters.choices import advice_on
from ..parameters.points import with_typed_points_as_text
from ..resources import icon, icon_path, tr

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from .algorithm_run import AlgorithmRun
    from .outputs import Outputs

Definition: TypeAlias = "QgsProcessingParameterDefinition | QgsProcessingOutputDefinition"


@dataclass(frozen=True, kw_only=True)
class About:
    """This record says how an algorithm appears in the toolbox.

    Blank lines part `help`, whose first paragraph is a summary. An algorithm that `advises` where to search, or what
    was cleared, ends its help with the disclaimer. `shown` are the keys of the few inputs that most runs need, in the
    dialog's order; all others are under Advanced.
    """

    id: str
    title: str
    group: str
    tags: str
    help: str
    advises: bool = False
    shown: str = ""


class Algorithm(QgsProcessingAlgorithm):
    """An algorithm is a subclass that gives `about`, `define` and `execute`."""

    def about(self) -> About:
        """Return the id, the title and the help."""
        raise NotImplementedError

    def define(self) -> Iterator[Definition]:
        """Yield the parameters and the numeric outputs."""
        raise NotImplementedError

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        """Read the inputs, call a job, and write the outputs. This runs on a thread of its own: see `threads`."""
        raise NotImplementedError

    def definitions(self) -> list[Definition]:
        """Return the definitions of `define` in the dialog's order."""
        return arranged(list(self.define()), self.about().shown.split())

    def protected_files(self, inputs: Inputs) -> list[Path]:
        """Return the files that no output may replace."""
        return inputs.files()

    def name(self) -> str:
        return self.about().id

    def displayName(self) -> str:
        return self.about().title

    def groupId(self) -> str:
        return self.about().group

    def group(self) -> str:
        """Return the group's title. The toolbox sorts these, so their numbers keep the order of the work."""
        return {
            "scenario": tr("1. Map"),
            "search": tr("2. Plan"),
            "fly": tr("3. Fly"),
            "flights": tr("4. Results"),
            "research": tr("Research"),
            "tools": tr("Tools"),
        }[self.groupId()]

    def tags(self) -> list[str]:
        return f"{self.about().tags},{tr('search and rescue,sar,drone,uav,lost person')}".split(",")

    def shortDescription(self) -> str:
        return self.about().help.split("\n\n")[0]

    def shortHelpString(self) -> str:
        about = self.about()
        paragraphs = [*about.help.split("\n\n"), *([PLANNING_AID] if about.advises else [])]
        return "".join(f"<p>{escape(text)}</p>" for text in paragraphs)

    def helpUrl(self) -> str:
        from ..manual import help_url

        return help_url(self.name())

    def icon(self) -> QIcon:
        return icon(self.name())

    def svgIconPath(self) -> str:
        return icon_path(self.name())

    def createInstance(self) -> Algorithm:
        return type(self)()

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        kind: type = type(self)
        for definition in _definitions(kind, tuple(planner_names())):
            if isinstance(definition, QgsProcessingOutputDefinition):
                self.addOutput(type(definition)(definition.name(), definition.description()))
            else:
                self.addParameter(type(definition)(definition))

    def preprocessParameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Return what a dialog sends. qgis_process calls this too, and there a point stays x and y."""
        return parameters if qgis.utils.iface is None else with_typed_points_as_text(self, parameters)

    def checkParameterValues(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, str]:
        from ..parameters.file_values import for_qgis_to_check
        from .algorithm_run import plain

        is_valid, message = super().checkParameterValues(for_qgis_to_check(plain(parameters)), context)
        if not is_valid:
            message += "".join(advice_on(each, parameters.get(each.name())) for each in self.parameterDefinitions())
        return is_valid, message

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> bool:
        """Prepare a run. QGIS calls this on the main thread, and on the copy of the algorithm that it made for it."""
        from .execution import Execution

        self._execution = Execution(context)
        return True

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        outcome = self._execution.outcome(self, parameters, context, feedback or QgsProcessingFeedback())
        if isinstance(outcome, str):
            del context, parameters  # QGIS never releases the frame from which an exception comes
            raise QgsProcessingException(outcome)
        return outcome

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> dict[str, Any]:
        return self._execution.finish(context)

    def body(self, run: AlgorithmRun) -> dict[str, Any]:
        """Do all that runs on Python's thread, and return the results."""
        return self._execution.execute_staged(run)


@cache
def _definitions(kind: type, _planners: tuple[str, ...]) -> list[Definition]:
    """Return an algorithm's definitions, which are made once.

    QGIS makes an algorithm anew for each step of each model, and copying these is quicker than defining them.
    """
    definitions: list[Definition] = kind().definitions()
    return definitions

"""An algorithm's body sees QGIS only through its run."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
)
from qgis.PyQt.QtCore import QVariant

from ...core.values.checks import key_advice
from ...core.values.errors import InputError
from ...core.values.feedback import Feedback, fact_in
from ..resources import tr
from .threads import QgisThread, give_way

_SAID = "qsarenv_said"


def plain(value: Any) -> Any:
    """Return parameters with built-in floats and strings. Qt reads a subclass of either, such as numpy's, as empty."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return float(value)
    if isinstance(value, str):
        return str.__str__(value)
    return value


@dataclass(frozen=True)
class AlgorithmRun:
    """A run holds QGIS's arguments, and the thread on which they may be used. It collects the `credits` of its data."""

    algorithm: QgsProcessingAlgorithm
    parameters: dict[str, Any]
    context: QgsProcessingContext
    feedback: QgsProcessingFeedback
    thread: QgisThread
    credits: list[str] = field(default_factory=list)

    def value(self, reader: Callable[..., Any], key: str) -> Any:
        """Return a parameter's value, by one of the algorithm's `parameterAs` methods."""
        return self.thread.call(reader, self.parameters, key, self.context)

    def has(self, key: str) -> bool:
        """Return whether the algorithm has such a parameter."""
        return self.algorithm.parameterDefinition(key) is not None

    def is_optional(self, key: str) -> bool:
        """Return whether a parameter may be left empty."""
        return bool(self.algorithm.parameterDefinition(key).flags() & Qgis.ProcessingParameterFlag.Optional)

    def is_given(self, key: str) -> bool:
        """Return whether the user gave a value. The batch dialog wraps even a blank one."""
        value = self.parameters.get(key)
        value = value.sink if isinstance(value, QgsProcessingOutputLayerDefinition) else value
        if isinstance(value, QgsProperty) and value.propertyType() == Qgis.PropertyType.Static:
            value = value.staticValue()
        if isinstance(value, str | list):
            return self.has(key) and bool(value)
        return self.has(key) and value is not None and not (isinstance(value, QVariant) and value.isNull())

    def check_keys(self) -> None:
        """Refuse a key that the algorithm does not read. QGIS passes such keys on without a word."""
        known = [definition.name() for definition in self.algorithm.parameterDefinitions()]
        for key in self.parameters:
            if key not in known:
                raise InputError(tr("There is no parameter “{}”. {}").format(key, key_advice(key, known)))

    def core_feedback(self) -> Feedback:
        """Return feedback that joins core's messages, progress and cancelling to QGIS's."""
        shown = [-1]

        def on_progress(share: float) -> None:
            give_way()
            if (percent := int(100 * share)) > shown[0]:
                shown[0] = percent
                self.thread.call(self.feedback.setProgress, percent)

        def detail(text: str) -> None:
            if self.context.logLevel() != Qgis.ProcessingLogLevel.DefaultLevel:
                self._say(self.feedback.pushInfo, text)

        return Feedback(
            info=lambda text: self.thread.call(self._say, self.feedback.pushInfo, text),
            warn=lambda text: self.thread.call(self._say, self.feedback.pushWarning, text),
            detail=lambda text: self.thread.call(detail, text),
            is_news=lambda fact: self.thread.call(self._is_news, fact),
            on_progress=on_progress,
            is_cancelled=self.feedback.isCanceled,
        )

    def _say(self, push: Callable[[str], None], text: str) -> None:
        """Log a message on QGIS's thread, unless a step of the same model has done so."""
        if self._is_news(fact_in(text)):
            push(text)

    def _is_news(self, fact: str) -> bool:
        """Return whether no step of the same model has told a fact, and note it as told.

        All steps of a model's run share one feedback, which keeps what was said. A batch's is of another class.
        """
        if self.feedback.metaObject().className() != "QgsProcessingMultiStepFeedback":
            return True
        said = self.feedback.property(_SAID) or []
        if fact in said:
            return False
        self.feedback.setProperty(_SAID, [*said, fact])
        return True

"""The example models are offered as algorithms of the provider."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingFeedback, QgsProcessingModelAlgorithm

from .parameters.choices import with_names
from .resources import PLUGIN_FOLDER, tr
from .runtime.dialogs import keep_dialogs


class ExampleModel(QgsProcessingModelAlgorithm):
    """An example model's id is its file's name, so that it stays the same whatever the title."""

    def __init__(self, file: Path) -> None:
        super().__init__()
        self.file = file
        self.fromFile(str(file))

    def name(self) -> str:
        return self.file.stem

    def group(self) -> str:
        return tr("Example models")

    def groupId(self) -> str:
        return "models"

    def helpUrl(self) -> str:
        from .manual import help_url

        return help_url("qgis")

    def checkParameterValues(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, str]:
        is_valid, message = super().checkParameterValues(with_names(self, parameters), context)
        return is_valid, message

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> bool:
        keep_dialogs()  # the first step is prepared only once the task has a thread
        return True

    def createInstance(self) -> ExampleModel:
        copy = ExampleModel(self.file)
        copy.setProvider(self.provider())
        return copy


def example_models() -> list[ExampleModel]:
    """Return the models that are shipped with the plugin."""
    return [ExampleModel(file) for file in sorted((PLUGIN_FOLDER / "models").glob("*.model3"))]

"""Giving a result its name and style when QGIS loads it."""

from __future__ import annotations

from qgis.core import QgsMapLayer, QgsProcessingContext, QgsProcessingFeedback, QgsProcessingLayerPostProcessorInterface
from qgis.PyQt import sip
from qgis.PyQt.QtXml import QDomDocument

from .call import Call


def apply_style(layer: QgsMapLayer, style: str) -> None:
    """Apply one of core's QML styles."""
    document = QDomDocument()
    document.setContent(style)
    layer.importNamedStyle(document)
    layer.triggerRepaint()


class _Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, style: str) -> None:
        super().__init__()
        self._style = style

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        apply_style(layer, self._style)


# QGIS owns each styler but keeps no Python reference to it, and without one it does nothing.
_stylers: list[_Styler] = []


def present(call: Call, destination: str, name: str, style: str | None, height: int) -> None:
    """If the layer will be loaded: name it, style it, and put it above the layers of less `height`."""
    if not call.context.willLoadLayerOnCompletion(destination):
        return
    details = call.context.layerToLoadOnCompletionDetails(destination)
    definition = call.algorithm.parameterDefinition(details.outputName)
    # A name that a model or a script chose stays.
    if not details.name or (definition is not None and details.name == definition.description()):
        details.name, details.forceName = name, True
    details.layerSortKey = height
    if style:
        styler = _Styler(style)
        _stylers[:] = [styler, *(other for other in _stylers if not sip.isdeleted(other))]
        details.setPostProcessor(styler)

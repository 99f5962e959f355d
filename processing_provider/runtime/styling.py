"""A result gets its name and its style when QGIS loads it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsLayerMetadata,
    QgsLayerTreeLayer,
    QgsMapLayer,
    QgsMapLayerLegendUtils,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtXml import QDomDocument

from .algorithm_run import AlgorithmRun


@dataclass(frozen=True)
class Appearance:
    """An appearance is a layer's name, its QML `style` and its `credit`.

    A `hidden` layer is loaded unseen. Its legend is folded away, as is that of a `folded` one.
    """

    name: str
    style: str | None = None
    hidden: bool = False
    credit: str = ""
    folded: bool = False


def apply_style(layer: QgsMapLayer, style: str) -> None:
    """Apply one of core's QML styles."""
    document = QDomDocument()
    document.setContent(style)
    layer.importNamedStyle(document)
    layer.triggerRepaint()


def _with_credit(metadata: QgsLayerMetadata, credit: str) -> QgsLayerMetadata:
    """Return a layer's metadata with the credit as its rights, where QGIS's layouts look for it."""
    metadata.setRights([credit])
    return metadata


def store_credit(source: str, credit: str) -> None:
    """Write the credit into the metadata of a GeoPackage's layer."""
    QgsProviderRegistry.instance().saveLayerMetadata("ogr", source, _with_credit(QgsLayerMetadata(), credit))


def hide_band_name(node: QgsLayerTreeLayer) -> None:
    """Remove “Band 1 (Gray)”, which says nothing, from the start of a raster's legend."""
    if isinstance(layer := node.layer(), QgsRasterLayer) and (renderer := layer.renderer()) is not None:
        QgsMapLayerLegendUtils.setLegendNodeOrder(node, list(range(1, len(renderer.legendSymbologyItems()) + 1)))
        layer.legendChanged.emit()


def _show_filled_layer_of_gpx(layer: QgsMapLayer) -> None:
    """Point a GPX file's layer at its routes or tracks if QGIS has opened its waypoints, and there are none."""
    file = layer.source().partition("|")[0]
    if not isinstance(layer, QgsVectorLayer) or not file.lower().endswith(".gpx"):
        return
    for name in ("routes", "tracks"):
        if next(layer.getFeatures(), None) is None:
            layer.setDataSource(f"{file}|layername={name}", layer.name(), "ogr")


class _Styler(QgsProcessingLayerPostProcessorInterface):
    """A styler gives a layer its appearance once QGIS has loaded it."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__()
        self._appearance = appearance

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        _show_filled_layer_of_gpx(layer)
        if self._appearance.style:
            apply_style(layer, self._appearance.style)
        if self._appearance.credit:
            layer.setMetadata(_with_credit(layer.metadata(), self._appearance.credit))
        if layer.project() and (node := layer.project().layerTreeRoot().findLayer(layer)):
            hide_band_name(node)
            if self._appearance.hidden:
                node.setItemVisibilityChecked(False)
            if self._appearance.hidden or self._appearance.folded:
                node.setExpanded(False)


# QGIS owns each styler but keeps no Python reference to it, and without one it does nothing.
_stylers: list[_Styler] = []


def present(run: AlgorithmRun, destination: str, appearance: Appearance, height: int) -> None:
    """Name and style a layer that will be loaded, and put it above the layers of less `height`."""
    if not run.context.willLoadLayerOnCompletion(destination):
        return
    details = run.context.layerToLoadOnCompletionDetails(destination)
    definition = run.algorithm.parameterDefinition(details.outputName)
    # A name that a model or a script chose stays. A file's name tells the rows of a batch apart.
    if not details.name or (definition is not None and details.name == definition.description()):
        file = Path(destination)
        is_own_file = file.is_absolute() and Path(QgsProcessingUtils.tempFolder()) not in file.parents
        details.name = (
            f"{appearance.name}: {file.stem}"
            if is_own_file and file.stem.casefold() not in appearance.name.casefold()
            else appearance.name
        )
        details.forceName = True
    details.layerSortKey = height
    styler = _Styler(appearance)
    _stylers[:] = [styler, *(other for other in _stylers if not sip.isdeleted(other))]
    details.setPostProcessor(styler)

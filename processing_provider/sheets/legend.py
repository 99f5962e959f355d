"""A sheet's legend is a strip under its map, with the signs that this map shows and no others."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator, Sequence

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsCoordinateTransform,
    QgsCsException,
    QgsFeatureRequest,
    QgsLayoutItemMap,
    QgsLayoutItemPicture,
    QgsMapLayer,
    QgsRenderContext,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QBuffer, QPointF, QRectF, QSize, Qt
from qgis.PyQt.QtGui import QColor, QImage, QLinearGradient, QPainter

from ...core.reports.palette import PROBABILITY_COLOURS
from ..resources import tr
from .page import Page, add_item, add_label, width_of

_PX_PER_MM = 10
_SIGN_MM = 8.0
_ROW_MM = 4.4
_GAP_MM = 2.0
_TEXT_PT = 7
_LONGEST_TEXT = 32
_MOST_FEATURES = 5_000
_MOST_CATEGORIES = 30


def add_legend(page: Page, frame: QgsLayoutItemMap, wash: QgsMapLayer, box: QRectF) -> None:
    """Add the signs of a map's layers from the top down, as far as they fit into the box."""
    box = page.box(box)
    image = QImage((box.size() * _PX_PER_MM).toSize(), QImage.Format.Format_RGB32)
    image.fill(QColor("white"))
    picture = add_item(page.layout, QgsLayoutItemPicture(page.layout), f"legend{page.suffix}", box)
    painter = QPainter(image)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    corner = QPointF()
    for text, symbol in dict(_entries(frame, wash)).items():
        text_mm = width_of(text, _TEXT_PT) + 1
        if corner.x() + _SIGN_MM + text_mm > box.width():
            corner = QPointF(0, corner.y() + _ROW_MM)
        if corner.y() + _ROW_MM > box.height():
            break
        _paint_sign(painter, corner, symbol)
        place = QRectF(box.left() + corner.x() + _SIGN_MM, box.top() + corner.y(), text_mm + _GAP_MM, _ROW_MM)
        add_label(page.layout, f"legend text{page.suffix}", text, place, _TEXT_PT).setVAlign(
            Qt.AlignmentFlag.AlignVCenter
        )
        corner += QPointF(_SIGN_MM + text_mm + _GAP_MM, 0)
    painter.end()
    png = QBuffer()
    image.save(png, "PNG")
    picture.setPicturePath(f"base64:{b64encode(bytes(png.data())).decode()}", Qgis.PictureFormat.Raster)


def _entries(frame: QgsLayoutItemMap, wash: QgsMapLayer) -> Iterator[tuple[str, QgsSymbol | None]]:
    """Yield the text and the symbol of each sign. The probability has no symbol."""
    for layer in frame.layers():
        if layer is wash:
            yield tr("The redder, the likelier"), None
        elif isinstance(layer, QgsVectorLayer):
            for text, symbol in _signs_shown(layer, frame):
                yield text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 1]}…", symbol


def _signs_shown(layer: QgsVectorLayer, frame: QgsLayoutItemMap) -> Sequence[tuple[str, QgsSymbol]]:
    """Return the signs with which a layer of one symbol, or of a few categories, draws its features on the map."""
    if not isinstance(layer.renderer(), QgsSingleSymbolRenderer | QgsCategorizedSymbolRenderer):
        return []
    renderer = layer.renderer().clone()
    items = renderer.legendSymbolItems()
    if len(items) > _MOST_CATEGORIES:
        return []
    try:
        to_layer = QgsCoordinateTransform(frame.crs(), layer.crs(), frame.layout().project())
        request = QgsFeatureRequest(to_layer.transformBoundingBox(frame.extent())).setLimit(_MOST_FEATURES)
    except QgsCsException:
        return []
    context = QgsRenderContext()
    context.setExpressionContext(frame.createExpressionContext())
    renderer.startRender(context, layer.fields())
    request.setFlags(Qgis.FeatureRequestFlag.ExactIntersect)
    shown: set[str] = set()
    for feature in layer.getFeatures(request.setSubsetOfAttributes(renderer.usedAttributes(context), layer.fields())):
        context.expressionContext().setFeature(feature)
        shown.update(renderer.legendKeysForFeature(feature, context))
        if len(shown) == len(items):
            break
    renderer.stopRender(context)
    return [(each.label() or layer.name(), each.symbol().clone()) for each in items if each.ruleKey() in shown]


def _paint_sign(painter: QPainter, corner_mm: QPointF, symbol: QgsSymbol | None) -> None:
    size = QSize(round((_SIGN_MM - 2.4) * _PX_PER_MM), round((_ROW_MM - 1.4) * _PX_PER_MM))
    painter.save()
    painter.translate((corner_mm + QPointF(0.8, 0.7)) * _PX_PER_MM)
    if symbol is None:
        gradient = QLinearGradient(0, 0, size.width(), 0)
        for index, colour in enumerate(PROBABILITY_COLOURS):
            gradient.setColorAt(index / (len(PROBABILITY_COLOURS) - 1), QColor(colour))
        painter.setOpacity(0.6)
        painter.fillRect(0, 0, size.width(), size.height(), gradient)
    else:
        symbol = _without_generators(symbol)
        context = QgsRenderContext.fromQPainter(painter)
        context.setScaleFactor(_PX_PER_MM * (0.8 if symbol.type() == Qgis.SymbolType.Marker else 1))
        symbol.drawPreviewIcon(painter, size, context)
    painter.restore()


def _without_generators(symbol: QgsSymbol) -> QgsSymbol:
    """Return a symbol without the layers that need a feature. If it has no others, the last one's symbol stands in."""
    generators = [index for index, each in enumerate(symbol.symbolLayers()) if each.layerType() == "GeometryGenerator"]
    if len(generators) == symbol.symbolLayerCount():
        return symbol.symbolLayer(generators[-1]).subSymbol().clone()
    for index in reversed(generators):
        symbol.deleteSymbolLayer(index)
    return symbol

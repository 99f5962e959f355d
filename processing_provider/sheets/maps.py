"""Each sheet has a map, with its layers, grid, scale bar, and arrows for north and for the wind."""

from __future__ import annotations

import math
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import geopandas as gpd
import shapely
from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsCoordinateReferenceSystem,
    QgsLayoutItemMap,
    QgsLayoutItemMapGrid,
    QgsLayoutItemPicture,
    QgsLayoutItemScaleBar,
    QgsLayoutSize,
    QgsMapLayer,
    QgsRectangle,
    QgsRendererCategory,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QColor

from ...core.jobs.tasking import Tasking
from ...core.reports import styles
from ..map_layers import direction_arrow, hazard_records
from ..resources import tr
from ..runtime.layers import Records, from_frame
from ..wording import short_decimal
from .page import Page, add_item, add_label, text_format

_SCALES = (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5, 10)
_WASH_OPACITY = 0.7
_ARROW_SVG = b"""<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20" viewBox="0 0 20 20">
<path d="M10 0 L15 8 H11.2 V20 H8.8 V8 H5 Z" fill="#0b4f9e"/></svg>"""
# The overview's map has the id "map", and that of the first sheet "map 1".
_IF_ON_ITS_SHEET = """if(left(@map_id, 4) = 'map ' AND @map_id <> concat('map ', "sheet"), NULL, {})"""


def add_map(
    page: Page, box: QRectF, shapes: Sequence[shapely.Geometry], crs: str, layers: list[QgsMapLayer]
) -> QgsLayoutItemMap:
    """Add a map at a round scale at which all `shapes` are on it."""
    layout = page.layout
    box = page.box(box)
    frame = add_item(layout, QgsLayoutItemMap(layout), f"map{page.suffix}", box)
    frame.setLayers(layers)
    frame.setKeepLayerSet(True)
    frame.setCrs(QgsCoordinateReferenceSystem(crs))
    view = QgsRectangle(*shapely.total_bounds(shapes))
    frame.zoomToExtent(view.buffered(max(100, 0.06 * max(view.width(), view.height()))))
    frame.setScale(_round_up(frame.scale(), _SCALES))
    while _is_covered(frame, shapes):
        frame.setScale(_round_up(1.01 * frame.scale(), _SCALES))
    frame.setFrameEnabled(True)
    _add_grid(frame)
    _add_scale_and_north(frame, box)
    return frame


def _is_covered(frame: QgsLayoutItemMap, shapes: Sequence[shapely.Geometry]) -> bool:
    """Return whether an arrow or the scale bar, which stand in the map's corners, would hide any of the shapes."""
    extent = frame.extent()
    west, south, east, north = extent.xMinimum(), extent.yMinimum(), extent.xMaximum(), extent.yMaximum()
    mm = frame.scale() / 1000
    covers = [
        shapely.box(west, north - 20 * mm, west + 20 * mm, north),
        shapely.box(east - 17 * mm, north - 20 * mm, east, north),
        shapely.box(west, south, west + 48 * mm, south + 10 * mm),
    ]
    return bool(shapely.intersects(shapes, shapely.union_all(covers)).any())


def _add_grid(frame: QgsLayoutItemMap) -> None:
    grid = frame.grid()
    step_m = _round_up(frame.extent().width() / 8, (1, 2, 5, 10))
    grid.setEnabled(True)
    grid.setIntervalX(step_m)
    grid.setIntervalY(step_m)
    grid.setGridLineColor(QColor(0, 0, 0, 110))
    grid.setGridLineWidth(0.12)
    grid.setAnnotationEnabled(True)
    grid.setAnnotationPrecision(0)
    grid.setAnnotationTextFormat(text_format(7))
    for side in (QgsLayoutItemMapGrid.BorderSide.Left, QgsLayoutItemMapGrid.BorderSide.Right):
        grid.setAnnotationDirection(QgsLayoutItemMapGrid.AnnotationDirection.Vertical, side)
    frame.updateBoundingRect()


def _add_scale_and_north(frame: QgsLayoutItemMap, box: QRectF) -> None:
    layout = frame.layout()
    bar = add_item(
        layout, QgsLayoutItemScaleBar(layout), "scale bar", QRectF(box.left() + 2, box.bottom() - 9.5, 60, 7.5)
    )
    bar.setLinkedMap(frame)
    bar.applyDefaultSettings()
    bar.setTextFormat(text_format(7))
    bar.applyDefaultSize(Qgis.DistanceUnit.Meters)
    bar.setHeight(1.5)
    bar.setLabelBarSpace(1)
    bar.setBackgroundEnabled(True)
    bar.attemptResize(QgsLayoutSize(1, 7.5))  # it keeps the least width that it needs
    arrow = add_item(
        layout, QgsLayoutItemPicture(layout), "north arrow", QRectF(box.right() - 13, box.top() + 3, 10, 13)
    )
    arrow.setPicturePath(":/images/north_arrows/layout_default_north_arrow.svg")
    arrow.setLinkedMap(frame)
    add_label(layout, "north", tr("Grid north"), QRectF(box.right() - 18, box.top() + 16.5, 20, 4), 7).setHAlign(
        Qt.AlignmentFlag.AlignHCenter
    )


def add_wind_arrow(frame: QgsLayoutItemMap, tasking: Tasking) -> None:
    """Add an arrow in the map's top left corner that flies with the wind, unless the air is still."""
    if len(days := tasking.conditions or tasking.conditions_of_the_day) != 1 or not (day := days[0]).wind_mps:
        return
    layout = frame.layout()
    box = QRectF(frame.pos().x() + 2, frame.pos().y() + 2, 17, 17)
    words = tr("Wind {} m/s").format(short_decimal(day.wind_mps))
    plate = add_label(layout, "wind", words, box, 6.5)
    plate.setHAlign(Qt.AlignmentFlag.AlignHCenter)
    plate.setVAlign(Qt.AlignmentFlag.AlignBottom)
    plate.setBackgroundEnabled(True)
    arrow = add_item(layout, QgsLayoutItemPicture(layout), "wind arrow", box.adjusted(2.5, 1, -2.5, -4))
    arrow.setPicturePath(f"base64:{b64encode(_ARROW_SVG).decode()}", Qgis.PictureFormat.SVG)
    arrow.setPictureAnchor(QgsLayoutItemPicture.ReferencePoint.Middle)
    arrow.setLinkedMap(frame)
    arrow.setNorthMode(QgsLayoutItemPicture.NorthMode.TrueNorth)
    arrow.setNorthOffset((day.wind_from_deg + 180) % 360)


@dataclass(frozen=True, kw_only=True)
class SheetLayers:
    """These lists run from the top down. The `wash` is the probability, which a team on foot's map does without."""

    of_overview: list[QgsMapLayer]
    of_sortie: list[QgsMapLayer]
    of_assignment: list[QgsMapLayer]
    wash: QgsMapLayer


def sheet_layers(
    tasking: Tasking, add: Callable[[Records, str, str], QgsMapLayer], wash: QgsMapLayer, below: list[QgsMapLayer]
) -> SheetLayers:
    """Return the layers for the sheets' maps. `add` makes a layer of records, a title and a style.

    `below` is what lies under the plan, from the top down, and `wash` is the probability among that.
    """
    scenario = tasking.scenario
    own = tasking.layers(tr("Launch"), tr("Start"))

    def copy(frame: gpd.GeoDataFrame | None, geometry_type: str, title: str, style: str) -> list[QgsMapLayer]:
        """Add a copy of a frame and return it in a list, which is empty for an empty frame."""
        if frame is None or frame.empty:
            return []
        return [add(from_frame(frame, geometry_type), title, style)]

    def on_its_sheet(frame: gpd.GeoDataFrame, geometry_type: str, title: str, style: str) -> list[QgsMapLayer]:
        """Add a copy whose features show only on the overview and on their own sheets."""
        layers = copy(frame, geometry_type, title, style)
        for layer in layers:
            if isinstance(renderer := layer.renderer(), QgsSingleSymbolRenderer):
                category = QgsRendererCategory("shown", renderer.symbol().clone(), title)
                layer.setRenderer(QgsCategorizedSymbolRenderer(_IF_ON_ITS_SHEET.format("'shown'"), [category]))
            else:
                renderer.setClassAttribute(_IF_ON_ITS_SHEET.format('"drone"'))
        return layers

    places = scenario.hypotheses()
    is_point = places.geom_type == "Point"
    marks = [
        *copy(scenario.ipp_layer(), "Point", tr("IPP"), styles.ipp()),
        *copy(places[is_point], "Point", tr("Clues and hypotheses"), styles.hypothesis_points()),
        *copy(places[~is_point], "MultiPolygon", tr("Areas of hypotheses"), styles.hypothesis_areas()),
        *copy(direction_arrow(scenario), "LineString", tr("Direction of travel"), styles.direction()),
    ]
    paths, areas = own["paths"], own["areas"]
    is_open, is_edged = paths["is_open"].astype(bool), areas["is_edged"].astype(bool)
    flying = [
        *copy(own["launches"], "Point", tr("Launch point"), styles.launch_points()),
        *on_its_sheet(paths[is_open], "LineString", tr("Paths"), styles.paths(tasking.colours, 0.55, for_print=True)),
    ]
    walking = [
        *on_its_sheet(own["starts"], "Point", tr("Start"), styles.launch_points()),
        *on_its_sheet(own["walks"], "LineString", tr("Way in"), styles.way_in()),
    ]
    teams = [each.name for each in tasking.assignments]
    assigned = [
        *on_its_sheet(own["routes"], "LineString", tr("Routes"), styles.own_routes(teams)),
        *on_its_sheet(areas[is_edged], "MultiPolygon", tr("Assignments"), styles.own_ground(teams)),
    ]
    corners = on_its_sheet(own["corners"], "Point", tr("Corner"), styles.corners())
    barred = on_its_sheet(own["barred"], "MultiPolygon", tr("Keep off"), styles.keep_off())
    neighbours = copy(areas, "MultiPolygon", tr("Ground of a team"), styles.others_ground())
    others = copy(paths[~is_open], "LineString", tr("Other sorties"), styles.other_sorties())
    in_the_air = [
        *copy(tasking.conflicts, "LineString", tr("Conflicts"), styles.conflicts()),
        *on_its_sheet(own["shadow"], "LineString", tr("No radio link"), styles.no_link()),
        *copy(own["zones"], "MultiPolygon", tr("No-fly zones"), styles.no_fly()),
    ]
    searched = copy(own["searched"], "MultiLineString", tr("Searched before"), styles.searched_before())
    hazards = [add(*each) for each in reversed(hazard_records(scenario))]
    wash.setOpacity(_WASH_OPACITY)
    ground = [layer for layer in below if layer is not wash and not _are_rings(layer)]
    return SheetLayers(
        of_overview=[*marks, *flying, *assigned, *hazards, *neighbours, *others, *in_the_air, *searched, *below],
        of_sortie=[*marks, *flying, *hazards, *neighbours, *in_the_air, *searched, *below],
        of_assignment=[*corners, *walking, *assigned, *barred, *marks, *hazards, *neighbours, *ground],
        wash=wash,
    )


def _are_rings(layer: QgsMapLayer) -> bool:
    return isinstance(layer, QgsVectorLayer) and "find_share" in layer.fields().names()


def _round_up(value: float, steps: tuple[float, ...]) -> float:
    decade = 10.0 ** math.floor(math.log10(value))
    return next(step * decade for step in steps if step * decade >= value)

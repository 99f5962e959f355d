"""Bringing a new map into view."""

from __future__ import annotations

from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsPointXY, QgsProject, QgsRectangle, QgsReferencedRectangle
from qgis.gui import QgisInterface
from qgis.PyQt.QtWidgets import QPushButton

from ...core.probability.parts import radius_holding
from ...core.probability.scenario import Scenario
from ...core.values.product import NAME
from ...processing_provider.resources import tr
from . import project_layers

_LEAST_REACH_M = 1200


def go_to(iface: QgisInterface, scenario: Scenario) -> None:
    """A project without layers of the user's gets the scenario's CRS. One in degrees is offered it."""
    project = QgsProject.instance()
    iface.layerTreeCanvasBridge().setCanvasLayers()  # now, because for a project's first layers it zooms out
    if not project.crs().isValid() or len(project_layers.with_role()) == project.count():
        project.setCrs(QgsCoordinateReferenceSystem(scenario.crs))
    elif project.crs().isGeographic():
        _offer_crs(iface, scenario)
    _zoom(iface, scenario)


def _zoom(iface: QgisInterface, scenario: Scenario) -> None:
    reach_m = scenario.radius_m
    if scenario.profile:
        reach_m = max(min(reach_m, 1.15 * radius_holding(scenario.parts, "small")), _LEAST_REACH_M)
    view = QgsRectangle.fromCenterAndSize(QgsPointXY(*scenario.ipp_xy), 2 * reach_m, 2 * reach_m)
    iface.mapCanvas().setReferencedExtent(QgsReferencedRectangle(view, QgsCoordinateReferenceSystem(scenario.crs)))
    iface.mapCanvas().refresh()


def _offer_crs(iface: QgisInterface, scenario: Scenario) -> None:
    crs = QgsCoordinateReferenceSystem(scenario.crs)
    bar = iface.messageBar()
    message = bar.createMessage(NAME, tr("This project is in degrees, so rings look oval."))
    button = QPushButton(tr("Use {}").format(crs.description()), objectName="use_crs")

    def use() -> None:
        QgsProject.instance().setCrs(crs)
        _zoom(iface, scenario)
        bar.popWidget(message)

    button.clicked.connect(use)
    message.layout().addWidget(button)
    bar.pushWidget(message, Qgis.MessageLevel.Info, 0)

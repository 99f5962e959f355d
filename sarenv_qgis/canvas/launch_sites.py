"""The map shows the ground in reach of the launch points, and offers the best sites as marks to click."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import geopandas as gpd
from qgis.core import QgsProject, QgsRectangle
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsVertexMarker
from qgis.PyQt.QtCore import QLocale, Qt

from ...core.jobs.live_launches import Site, best_sites, ground_in_reach
from ...core.reports import styles
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records, from_frame
from ..incident import Incident
from ..state import RESULTS_PAGE
from . import project_layers
from .map_tools import ShapeTool, put_away
from .marks import LAUNCH_SITE, Pins

_ROOM_AROUND_SITES = 1.5  # for their words


class LaunchLayers:
    """The launch points and the ground in their reach follow the setup. If that is switched off, it stays off.

    `take_bounds` gets the bounds of each new reach.
    """

    def __init__(self, incident: Incident, take_bounds: Callable[[tuple[float, float, float, float]], None]) -> None:
        self._incident = incident
        self._take_bounds = take_bounds
        self._is_reach_on = True
        self._reach: Records | None = None
        incident.setup_changed.connect(self._update)
        incident.state_changed.connect(self._show_reach)

    def _show_reach(self) -> None:
        """Show the reach on all pages but that of the results."""
        is_wanted = self._reach is not None and self._incident.state.page != RESULTS_PAGE
        layers = project_layers.with_role("reach")
        if not is_wanted:
            for layer in layers:
                if (node := QgsProject.instance().layerTreeRoot().findLayer(layer)) is not None:
                    self._is_reach_on = node.itemVisibilityChecked()
            project_layers.remove_layers(layers)
        elif self._reach is not None and not layers:
            layer = project_layers.add(self._reach, tr("Out of the drones' reach"), "reach", styles.beyond_reach())
            project_layers.show(layer, self._is_reach_on)

    def _update(self) -> None:
        self._reach = None
        self._show_reach()
        project_layers.remove("launch")
        if (setup := self._incident.setup) is None or setup.refusal:
            return
        if (points := setup.launch_layer(tr("Launch"))) is not None:
            project_layers.add(from_frame(points, "Point"), tr("Launch points"), "launch", styles.launch_points())
        if setup.has_aircraft:
            self._incident.background.compute("setup/reach", partial(ground_in_reach, setup), self._add_reach)

    def _add_reach(self, reach: gpd.GeoDataFrame) -> None:
        self._reach = from_frame(reach, "MultiPolygon")
        self._show_reach()
        if not reach.is_empty.all():
            self._take_bounds(tuple(reach.total_bounds.tolist()))


class SiteTool(ShapeTool):
    """While it is in use, this tool marks the best `sites` for the present team. A click on one launches all there."""

    def __init__(self, canvas: QgsMapCanvas, incident: Incident) -> None:
        advice = tr("Wait for the green marks, and click one to launch there. Their POS is an estimate.")
        super().__init__(canvas, incident, advice)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.pins = Pins(canvas, LAUNCH_SITE, QgsVertexMarker.IconType.ICON_TRIANGLE)
        self.sites: list[Site] = []
        incident.setup_changed.connect(self._rank)

    def activate(self) -> None:
        super().activate()
        self._rank()

    def deactivate(self) -> None:
        self._forget()
        super().deactivate()

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        incident = self._incident
        if event.button() != Qt.MouseButton.LeftButton:
            put_away(self)
        elif (index := self.pins.index_at(event.originalPixelPoint())) is not None:
            team = incident.state.team.with_launch(self.sites[index].launch)
            self._finish(partial(incident.change_team, team))

    def _forget(self) -> None:
        self._incident.background.cancel("setup/sites")
        self.sites = []
        self.pins.clear()

    def _rank(self) -> None:
        self._forget()
        if self.canvas().mapTool() is self and (setup := self._incident.setup) is not None:
            work, then = partial(best_sites, setup), partial(self._show, setup.scenario.crs)
            give_up = partial(put_away, self)
            self._incident.background.compute("setup/sites", work, then, tr("Finding launch sites"), give_up)

    def _show(self, crs: str, sites: list[Site]) -> None:
        """Mark the sites, and widen the view if any lies outside it."""
        self.sites = sites
        percents = [QLocale().toString(100 * float(site.probability), "f", 1) for site in sites]
        texts = [tr("{}. POS {}%").format(rank, percent) for rank, percent in enumerate(percents, start=1)]
        self.pins.show(crs, [(site.xy, text) for site, text in zip(sites, texts, strict=True)])
        canvas = self.canvas()
        view = QgsRectangle(canvas.center(), canvas.center())
        for centre in self.pins.centres():
            view.combineExtentWith(centre)
        view.scale(_ROOM_AROUND_SITES)
        if not canvas.extent().contains(view):
            canvas.setExtent(view)
            canvas.refresh()

"""Ending the use of one of the dock's map tools."""

from __future__ import annotations

from qgis.gui import QgsMapTool
from qgis.utils import iface


def put_away(tool: QgsMapTool) -> None:
    """If `tool` is in use, go back to panning.

    The canvas must keep a tool. Without one, QGIS 3.40 crashes as soon as a vector layer becomes the active one.
    """
    if tool.isActive():
        iface.actionPan().trigger()

"""Sheets are printed apart from the user's project, over the scenario's own base map."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from qgis.core import QgsMapLayer, QgsProject
from qgis.PyQt import sip

from ...core.jobs.sheets import Backdrop
from ...core.jobs.tasking import Tasking
from ...core.reports import styles
from ..map_layers import styled_layer
from ..resources import tr
from ..runtime.layers import Records, from_frame
from .layout import add_pages, new_layout, write_pdf
from .maps import sheet_layers


def print_sheets(taskings: Sequence[Tasking], backdrop: Backdrop, file: Path) -> int:
    """Write the sheets of plans on one map as one PDF, and return its number of pages. Call this on the main thread."""
    project = QgsProject()
    layout = new_layout(project)

    def add(source: str | Records, title: str, style: str) -> QgsMapLayer:
        return project.addMapLayer(styled_layer(source, title, style))

    try:
        scenario = taskings[0].scenario
        rings = add(from_frame(scenario.rings(), "LineString"), tr("Rings"), styles.rings())
        wash = add(str(backdrop.probability), tr("Probability"), styles.probability(scenario))
        base = [add(source, name, style) for name, (source, style) in reversed(backdrop.base_map.items())]
        for tasking in taskings:
            add_pages(layout, tasking, sheet_layers(tasking, add, wash, [rings, wash, *base]))
        write_pdf(layout, file)
        return int(layout.pageCollection().pageCount())
    finally:
        sip.delete(layout)
        sip.delete(project)

"""The dock's tasking sheets show the project's own layers under the plan."""

from __future__ import annotations

from itertools import count
from pathlib import Path

from qgis.core import QgsMapLayer, QgsPrintLayout, QgsProject, QgsVectorLayer
from qgis.PyQt import sip

from ..core.jobs.tasking import Tasking
from ..core.reports import styles
from ..core.values.errors import OutputError
from ..processing_provider.resources import tr
from ..processing_provider.runtime.layers import Records
from ..processing_provider.sheets.layout import add_pages, new_layout, write_pdf
from ..processing_provider.sheets.maps import sheet_layers
from .canvas import project_files, project_layers
from .incident import Incident


def add_sheets(tasking: Tasking, incident: Incident) -> QgsPrintLayout:
    """Add the layout to the project, with copies of the plan and the map that later changes leave alone."""
    layout, _ = _make(tasking, incident)
    QgsProject.instance().layoutManager().addLayout(layout)
    return layout


def save_sheets(tasking: Tasking, incident: Incident, file: Path) -> None:
    """Write the sheets as a PDF, and leave the project as it was."""
    layout, copies = _make(tasking, incident)
    try:
        write_pdf(layout, file)
    except OutputError as error:
        raise OutputError(tr("The mission files are written, but not the sheets: {}").format(error)) from error
    finally:
        sip.delete(layout)
        project_layers.remove_layers(copies)


def _make(tasking: Tasking, incident: Incident) -> tuple[QgsPrintLayout, list[QgsMapLayer]]:
    """Return the layout and the copies that it shows, which stand in a hidden group of its name."""
    project = QgsProject.instance()
    scenario = tasking.scenario
    layout = new_layout(project)
    title = tr("Tasking, period {}: {}").format(tasking.period, tasking.name)
    names = (f"{title} {number}" if number > 1 else title for number in count(1))
    layout.setName(next(name for name in names if project.layoutManager().layoutByName(name) is None))
    group = project.layerTreeRoot().addGroup(layout.name())
    group.setItemVisibilityChecked(False)
    group.setExpanded(False)

    def add(records: Records, title: str, style: str) -> QgsMapLayer:
        return project_layers.add(project_files.vector_file(records), title, "briefing", style, group)

    map_layer: QgsMapLayer = incident.layer("map")
    source = (
        project_files.copy_of(Path(map_layer.source())) if Path(map_layer.source()).is_file() else map_layer.source()
    )
    wash = project_layers.add(source, tr("Probability"), "briefing", styles.probability(scenario), group)
    below = [wash if layer is map_layer else layer for layer in _background(map_layer, incident)]
    add_pages(layout, tasking, sheet_layers(tasking, add, wash, below))
    return layout, [node.layer() for node in group.findLayers()]


def _background(map_layer: QgsMapLayer, incident: Incident) -> list[QgsMapLayer]:
    """Return the layers on show, without other plans and their swaths, which would pass for this one's."""
    root = QgsProject.instance().layerTreeRoot()
    left_out = [*incident.state.attempts, *incident.state.zones, *incident.state.hazards]

    def is_wanted(layer: QgsMapLayer) -> bool:
        has_drones = isinstance(layer, QgsVectorLayer) and "drone" in layer.fields().names()
        is_plain = project_layers.role_of(layer) in ("", "outlines", "rings", "features", "base", "online")
        return layer in root.checkedLayers() and is_plain and not has_drones and layer.id() not in left_out

    return [layer for layer in root.layerOrder() if layer is map_layer or is_wanted(layer)]

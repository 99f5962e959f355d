"""The map shows all hazards that count, as what they are. Those that the user draws are kept in layers of their own."""

from __future__ import annotations

from hashlib import sha256

import shapely
from qgis.core import QgsProject, QgsVectorLayer

from ...core import Scenario
from ...core.reports import styles
from ...processing_provider.map_layers import hazard_records
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records
from . import project_files, project_layers
from .areas import add_shape, remove_last_shape
from .project_layers import MAP_OF

_SHOWN = "qsarenv/hazards"
_FIELDS = {"kind": "O", "name": "O", "height_m": "f", "is_open": "O", "number": "i"}


def show_hazards(map_key: str, scenario: Scenario) -> None:
    """Put a scenario's hazards over the map with this id, unless they are the ones on show.

    They cannot be edited, since an edit there would not count.
    """
    hazards = scenario.landscape.hazards
    digest = "" if hazards is None else sha256(hazards.text.encode()).hexdigest()
    old = project_layers.of_map(map_key, "hazards")
    if old and all(layer.customProperty(_SHOWN) == digest for layer in old):
        return
    project_layers.remove_layers(old)
    if not (layers := hazard_records(scenario)):
        return
    group = project_layers.add_group(tr("Hazards"), "hazards")
    group.setExpanded(False)
    for records, title, style in layers:
        layer = project_layers.add(project_files.vector_file(records), title, "hazards", style, group)
        layer.setReadOnly(True)
        layer.setCustomProperty(MAP_OF, map_key)
        layer.setCustomProperty(_SHOWN, digest)


def add_own(shape: shapely.Point | shapely.LineString, **cells: object) -> QgsVectorLayer:
    """Add a hazard in degrees to the dock's layer of wires or of points, which is made if need be, and return that."""
    is_wire = isinstance(shape, shapely.LineString)
    role = "wires" if is_wire else "masts"
    layer = next(iter(project_layers.with_role(role)), None)
    if layer is None:
        file = project_files.vector_file(Records(_FIELDS, [], [], "EPSG:4326", shape.geom_type))
        title = tr("My wires") if is_wire else tr("My masts and helipads")
        layer = project_layers.add(file, title, role, styles.own_hazards(is_wire))
    add_shape(layer, shape, cells | {"number": max(_last_numbers().values(), default=0) + 1})
    return layer


def remove_last_own() -> None:
    """Take back the hazard that was drawn or opened last."""
    if numbers := _last_numbers():
        remove_last_shape(QgsProject.instance().mapLayer(max(numbers, key=numbers.__getitem__)))


def _last_numbers() -> dict[str, int]:
    """Return the highest number in each of the dock's own layers that has features, by its id."""
    layers = [layer for layer in project_layers.with_role("wires", "masts") if layer.featureCount()]
    return {layer.id(): max(int(each["number"] or 0) for each in layer.getFeatures()) for layer in layers}

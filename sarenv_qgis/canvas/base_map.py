"""The base map under a scenario, from its own data."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProject

from ...core.files.folders.layout import AREAS_OF_BASE, BASE_MAP_FILE, CONTOURS_OF_BASE, HILLSHADE_FILE, LINES_OF_BASE
from ...core.files.folders.scenarios import load_scenario
from ...core.files.staging import staged
from ...core.files.vectors.vector import read_layer
from ...core.landscape.landmarks import landmarks_of
from ...core.reports import base_styles
from ...core.values.feedback import SILENT, Feedback
from ...core.workflows.base_maps import layers_of, save_base_map
from ...processing_provider.resources import tr
from . import project_files, project_layers


def draw_base_map(folder: Path, features_file: Path | None, feedback: Feedback) -> list[str]:
    """Write it into a scenario's folder, off the main thread, and name the layers that hold something.

    `features_file` takes the place of the folder's own features.
    """
    scenario = load_scenario(folder, feedback=SILENT)
    features = scenario.features if features_file is None else read_layer(features_file, "Polygon", "features")
    landmarks = landmarks_of(scenario.grid, features, scenario.landscape.terrain, feedback)
    with staged() as staging:
        save_base_map(landmarks, folder, staging)
    return [name for name, (layer, _) in layers_of(landmarks).items() if len(layer)]


def add_base_map(map_key: str, folder: Path, filled: list[str]) -> None:
    """As a group below the map with this id, in place of any that it had."""
    project = QgsProject.instance()
    if project.mapLayer(map_key) is None:
        return
    _remove_base_map(map_key)
    has_hillshade = (folder / HILLSHADE_FILE).is_file()
    if not filled and not has_hillshade:
        return
    group = project_layers.add_group(tr("Base map"), "base")

    def add(source: str, title: str, style: str) -> None:
        project_layers.add(source, title, "base", style, group).setCustomProperty(project_layers.MAP_OF, map_key)

    file = project_files.copy_of(folder / BASE_MAP_FILE)
    if AREAS_OF_BASE in filled:
        add(f"{file}|layername={AREAS_OF_BASE}", tr("Land cover and buildings"), base_styles.areas())
    if has_hillshade:
        add(project_files.copy_of(folder / HILLSHADE_FILE), tr("Hillshade"), base_styles.hillshade())
    if CONTOURS_OF_BASE in filled:
        add(f"{file}|layername={CONTOURS_OF_BASE}", tr("Contours"), base_styles.contours())
    if LINES_OF_BASE in filled:
        add(f"{file}|layername={LINES_OF_BASE}", tr("Roads, trails and streams"), base_styles.lines())


def _remove_base_map(map_key: str) -> None:
    root = QgsProject.instance().layerTreeRoot()
    layers = project_layers.of_map(map_key, "base")
    groups = {node.parent() for node in map(root.findLayer, layers) if node is not None} - {root}
    project_layers.remove_layers(layers)
    for group in groups:
        if not group.children():
            group.parent().removeChildNode(group)

"""The base map under a scenario, from its own data."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ...core.files.folders.layout import AREAS_OF_BASE, BASE_MAP_FILE, CONTOURS_OF_BASE, HILLSHADE_FILE, LINES_OF_BASE
from ...core.jobs.base_maps import base_map_of
from ...core.jobs.outputs import staged_outputs
from ...core.jobs.scenarios import load_scenario
from ...core.reports import base_styles
from ...core.values.feedback import SILENT, Feedback
from ...processing_provider.resources import tr
from . import project_layers
from .case_layers import put_part, remove_others


def draw_base_map(folder: Path, feedback: Feedback) -> list[str]:
    """Write it into a scenario's folder, off the main thread, and name the layers that hold something."""
    scenario = load_scenario(folder, feedback=SILENT)
    base_map = base_map_of(scenario, replace(feedback, info=SILENT.info))
    with staged_outputs() as staging:
        base_map.save(folder, staging)
    return [name for name, (layer, _) in base_map.layers.items() if len(layer)]


def add_base_map(map_key: str, folder: Path, filled: list[str]) -> None:
    """As a group below the map with this id, in place of any that it had."""
    file = folder / BASE_MAP_FILE
    parts = [
        (part, f"{file}|layername={part}", title, style)
        for part, title, style in (
            (AREAS_OF_BASE, tr("Land cover and buildings"), base_styles.areas()),
            (CONTOURS_OF_BASE, tr("Contours"), base_styles.contours()),
            (LINES_OF_BASE, tr("Roads, trails and streams"), base_styles.lines()),
        )
        if part in filled
    ]
    if (folder / HILLSHADE_FILE).is_file():
        shade = (HILLSHADE_FILE, str(folder / HILLSHADE_FILE), tr("Hillshade"), base_styles.hillshade())
        parts.insert(int(AREAS_OF_BASE in filled), shade)

    old = project_layers.of_map(map_key, "base")
    if len(old) != len(parts):
        project_layers.remove_layers(old)
        old = []
    group = None
    if parts and not old:
        group = project_layers.add_group(tr("Base map"), "base")
        group.setExpanded(False)
    kept = [put_part(map_key, part, source, title, "base", style, group) for part, source, title, style in parts]
    remove_others(map_key, ("base",), kept)

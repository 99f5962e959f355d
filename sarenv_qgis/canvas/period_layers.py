"""The layers of one period: its map, what was flown, and what came of it."""

from __future__ import annotations

from pathlib import Path

import geopandas as gpd
from qgis.core import QgsMapLayer

from ...core.files.folders.layout import MAP_FILE
from ...core.flight.layers.plan_to_layer import drone_layer
from ...core.flight.plan import Plan
from ...core.jobs.coverage import Debrief
from ...core.reports import styles
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import from_frame
from . import periods, project_files, project_layers

RESULT_ROLES = ("ranking", "gaps", "coverage")
SOURCE = "qsarenv/source"
"""The property in which a layer of flights names the files that they came from."""
_MADE_OF = "qsarenv/made of"


def add_map(folder: Path, period: int) -> QgsMapLayer:
    style = (folder / MAP_FILE).with_suffix(".qml").read_text(encoding="utf-8")
    return periods.add(str(folder / MAP_FILE), tr("Probability"), "map", style, period)


def add_flown(flown: Plan, source: str, period: int) -> QgsMapLayer:
    """The layer records how they were flown, so later changes to the team leave them as they are."""
    lines = drone_layer(flown)
    title = tr("Flown in period {}").format(period)
    if periods.layers_in(period, "logs"):
        title = project_layers.unused_name(f"{title}: {source}")
    layer = periods.add(file_of_lines(lines), title, "logs", styles.flown(lines["drone"]), period)
    layer.setCustomProperty(SOURCE, source)
    return layer


def put_results(debrief: Debrief, pod_file: Path, made_of: str, period: int) -> None:
    """In place of the period's earlier ones, unless those were `made_of` the same."""
    old = periods.layers_in(period, *RESULT_ROLES)
    if old and all(layer.customProperty(_MADE_OF) == made_of for layer in old):
        return
    project_layers.remove_layers(old)
    sources = []
    if debrief.coverage is not None:
        sources.append((str(pod_file), tr("POD so far"), "coverage", styles.pod()))
    if debrief.gaps is not None:
        sources.append((_file_of(debrief.gaps, "MultiPolygon"), tr("Gaps"), "gaps", styles.gaps(debrief.gaps["cause"])))
    if debrief.segments is not None:
        sources.append(
            (_file_of(debrief.segments, "MultiPolygon"), tr("Ranked segments"), "ranking", styles.segments())
        )
    for source, title, role, style in sources:
        periods.add(source, title, role, style, period).setCustomProperty(_MADE_OF, made_of)


def file_of_lines(lines: gpd.GeoDataFrame) -> str:
    return _file_of(lines, "MultiLineStringZ" if lines.has_z.any() else "MultiLineString")


def _file_of(frame: gpd.GeoDataFrame, geometry_type: str) -> str:
    return project_files.vector_file(from_frame(frame, geometry_type))

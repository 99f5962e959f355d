"""The briefing sheet: a print layout of one plan, on A4."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import shapely
from qgis.core import (
    QgsLayoutMultiFrame,
    QgsMapLayer,
    QgsPrintLayout,
    QgsProject,
)
from qgis.PyQt.QtCore import QDateTime, QRectF

from ...core.flight.plan import Plan
from ...core.flight.returning import Return, returns_of
from ...core.reports import styles
from ...core.scoring.score import Score
from ...core.values.errors import InputError
from ...core.values.feedback import Feedback
from ...core.values.product import NAME, OSM_CREDIT, PLANNING_AID, VERSION
from ...processing_provider.resources import tr
from ...processing_provider.runtime.layers import Records, from_frame
from ..canvas import project_files, project_layers
from ..entries import Entry, Stage, plain_lines
from .items import add_label, height_of
from .map_frame import add_legend, add_map, background_layers
from .sortie_table import HEADER_MM, ROW_MM, add_sorties
from .texts import assumptions, cautions, facts

# In millimetres. The column stands to the right of the map, above the legend.
_COLUMN = QRectF(198, 21, 91, 124)
_LEGEND = QRectF(198, 147, 91, 44)
_GAP_MM = 2.5
_TEXT_PT = 7.5
_DRONES_IN_THE_LEGEND = 8


def make_briefing(entry: Entry, stage: Stage, map_layer: QgsMapLayer, left_out: Sequence[str]) -> QgsPrintLayout:
    """Add the layout to the project, with copies of the plan, the zones and the IPP that later edits leave alone."""
    score = entry.score
    if score is None:
        raise InputError(tr("This layer has no lines yet. Draw some, or choose another plan."))
    zones = [each for each in (score.plan.zones, stage.no_fly) if each is not None]
    plan = replace(score.plan, zones=shapely.union_all(zones) if zones else None)
    warnings: list[str] = []
    returns = returns_of(plan, score.landscape, Feedback(warn=warnings.append))

    layout = _new_layout(tr("Briefing: {}").format(entry.name))
    ipp, paths, *hazards = _copies(layout.name(), entry, score, stage)
    page = add_map(layout, score, stage, [ipp, paths, *hazards, *background_layers(map_layer, left_out)])
    listed = [paths] if len(score.drones) <= _DRONES_IN_THE_LEGEND else []
    add_legend(layout, page, [*listed, *hazards, map_layer], _LEGEND)
    add_label(layout, "title", tr("Search plan: {}").format(entry.name), QRectF(8, 7, 281, 9), 16, bold=True)
    add_label(layout, "credit", _credit(stage), QRectF(8, 193.5, 281, 12), 6.5)
    texts = {
        "facts": facts(score, stage),
        "cautions": cautions(entry, score, stage, returns, warnings),
        "assumptions": assumptions(score, bool(zones) and not any(each.crosses_zone for each in returns)),
    }
    _fill_column(layout, texts, plan, returns)
    QgsProject.instance().layoutManager().addLayout(layout)
    return layout


def _new_layout(title: str) -> QgsPrintLayout:
    project = QgsProject.instance()
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    names = (f"{title} {number}" if number > 1 else title for number in count(1))
    layout.setName(next(name for name in names if project.layoutManager().layoutByName(name) is None))
    return layout


def _copies(name: str, entry: Entry, score: Score, stage: Stage) -> list[QgsMapLayer]:
    """In a hidden group of this name: the IPP, the paths, and any conflicts and zones."""
    group = QgsProject.instance().layerTreeRoot().addGroup(name)
    group.setItemVisibilityChecked(False)
    group.setExpanded(False)
    sources = [
        (from_frame(stage.scenario.ipp_layer(), "Point"), tr("IPP"), styles.ipp()),
        (plain_lines(entry.records, stage), tr("Paths"), styles.paths(score.drones["drone"], 0.55, for_print=True)),
    ]
    if not score.conflicts.empty:
        sources.append((from_frame(score.conflicts, "LineString"), tr("Conflicts"), styles.conflicts()))
    if stage.no_fly is not None:
        zones = Records({"zone": "i"}, [[1]], [stage.no_fly.wkb], stage.scenario.crs, "MultiPolygon")
        sources.append((zones, tr("No-fly zones"), styles.no_fly()))
    return [
        project_layers.add(project_files.vector_file(records), title, "briefing", style, group)
        for records, title, style in sources
    ]


def _credit(stage: Stage) -> str:
    now = QDateTime.currentDateTime().toString("yyyy-MM-dd HH:mm t")
    credit = stage.scenario.credit
    if not stage.scenario.origin.attribution:
        credit = "; ".join(filter(None, [OSM_CREDIT, credit]))
    return (
        tr("Map data {}. Made with {} {} on {}.").format(credit.rstrip("."), NAME, VERSION, now) + f"\n{PLANNING_AID}"
    )


def _fill_column(layout: QgsPrintLayout, texts: dict[str, str], plan: Plan, returns: Sequence[Return]) -> None:
    """The texts, and then the table. One that does not fit there gets pages of its own."""
    rest = QRectF(_COLUMN)
    for name, text in texts.items():
        if text:
            height_mm = height_of(text, rest.width(), _TEXT_PT) + _GAP_MM
            box = QRectF(rest.left(), rest.top(), rest.width(), height_mm)
            add_label(layout, name, text, box, _TEXT_PT)
            rest.setTop(box.bottom())
    if HEADER_MM + ROW_MM * len(plan.flights) <= rest.height():
        add_sorties(layout, plan, returns, rest)
        return
    add_label(
        layout,
        "more",
        tr("The sorties are on the next page."),
        QRectF(rest.left(), rest.top(), rest.width(), 5),
        _TEXT_PT,
        bold=True,
    )
    layout.pageCollection().extendByNewPage()
    box = QRectF(14, layout.pageCollection().page(1).pos().y() + 14, 200, 182)
    add_sorties(layout, plan, returns, box).setResizeMode(QgsLayoutMultiFrame.ResizeMode.ExtendToNextPage)

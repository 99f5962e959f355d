"""A plan's layer records where and how its planner was asked to search, so that what is left is planned alike."""

from __future__ import annotations

from typing import Any

import pandas as pd
import shapely

from ...values.errors import InputError
from ..zones import NoFlyZones
from .plan_fields import SCOPE_FIELDS, WITHIN, cells_of, zones_as_text, zones_of_text


def scope_cells(
    crs: str, within: shapely.Geometry | None, size: str | None, overlap: float, heading_deg: float | None
) -> dict[str, Any]:
    """Return the cells of `SCOPE_FIELDS` for what is given."""
    text = None if within is None else zones_as_text(NoFlyZones.at_all_heights(within), crs)
    cells = zip(SCOPE_FIELDS, (text, size, overlap or None, heading_deg), strict=True)
    return {name: cell for name, cell in cells if cell is not None}


def recorded_scope(layer: pd.DataFrame) -> dict[str, Any]:
    """Return the first cell of each of `SCOPE_FIELDS`, and the polygons of all features."""
    found = {name: [cell for cell in cells_of(layer, name) if cell is not None] for name in SCOPE_FIELDS}
    return {
        name: "|".join(dict.fromkeys(map(str, cells))) if name == WITHIN else cells[0]
        for name, cells in found.items()
        if cells
    }


def polygons_in(text: str, crs: str) -> shapely.Geometry:
    """Return the polygons of the cell `WITHIN`. One that is cut short, as in a shapefile, is refused."""
    if not (zones := zones_of_text(text, crs)):
        raise InputError(
            "The plan was made within polygons that its file has lost. Give them again, or let it search anywhere.",
            "within",
        )
    return shapely.union_all([each.shape for each in zones])

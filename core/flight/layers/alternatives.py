"""A layer may hold several plans, of which only one will be flown. They are told apart here."""

from __future__ import annotations

import re

import geopandas as gpd

from ...values.errors import InputError
from ...values.feedback import Feedback
from ...values.limits import MAX_ALTERNATIVES
from ..mission import Mission
from .plan_fields import BUDGET, cells_of, filled_labels, label_of

_SHAPEFILE_NAME = 10  # letters of a field's name
_MARKS_OF_RANKING = ({"plan_proba"}, {"probabilit", "convention"})  # of scored lines, and of a comparison's


def alternatives_in(layer: gpd.GeoDataFrame, plan_field: str | None, each_feature: bool) -> dict[str, gpd.GeoDataFrame]:
    """Return the features of each alternative by its name: one for each value of a field, or for each feature.

    A feature is called by its field `name`, if that tells all of them apart, and else by its number.
    """
    if plan_field and each_feature:
        raise InputError("Alternatives are told apart by a field, or by feature. Leave out one.", "each_feature")
    if layer.empty:
        raise InputError("There are no lines to score. Draw or select at least one, or choose another layer.", "paths")
    if plan_field:
        names = filled_labels(layer, plan_field, "plan", "score each feature by itself")
    else:
        names = _feature_names(layer)
    if (count := len(set(names))) > MAX_ALTERNATIVES:
        raise InputError(
            f"There are {count:,} alternatives, and the limit is {MAX_ALTERNATIVES:,}. Select fewer.",
            "plan_field" if plan_field else "each_feature",
        )
    layer = layer.reset_index(drop=True)
    return {name: layer.loc[[each == name for each in names]] for name in dict.fromkeys(names)}


def _feature_names(layer: gpd.GeoDataFrame) -> list[str]:
    """Return a different name for each feature."""
    names = [label_of(cell).strip() for cell in cells_of(layer, "name")]
    if all(names) and len(set(names)) == len(names):
        return names
    return [f"line {number}" for number in range(1, len(layer) + 1)]


def plan_field_of(layer: gpd.GeoDataFrame, plan_field: str | None, each_feature: bool) -> str | None:
    """Return the plan field that was given. If nothing was, lines that were ranked before keep their own."""
    return plan_field if plan_field or each_feature else _ranked_field(layer)


def _ranked_field(layer: gpd.GeoDataFrame) -> str | None:
    """Return the field that names the plans, if the layer holds several that a score or a comparison has ranked."""
    names = [str(name) for name in layer.columns]
    starts = {name[:_SHAPEFILE_NAME] for name in names}
    if not any(marks <= starts for marks in _MARKS_OF_RANKING):
        return None
    # Where the lines had a field “plan” of their own, the latest ranking's has the longest name.
    field = max((name for name in names if re.fullmatch("(score_)*plan", name)), key=len, default="")
    return field if field and layer[field].nunique() > 1 else None


def refuse_ranked(layer: gpd.GeoDataFrame) -> None:
    """Refuse to take lines for one team that were ranked as alternatives."""
    if field := _ranked_field(layer):
        raise InputError(
            f"These lines were scored as {layer[field].nunique():,} alternatives, which the field “{field}” names. "
            "Select those of one. If they are one team after all, delete that field.",
            "paths",
        )


def hint_at_alternatives(
    layer: gpd.GeoDataFrame, mission: Mission, drone_field: str | None, feedback: Feedback
) -> None:
    """Say that several lines count as one team, if they name several plans or nothing shows that a team is meant."""
    has_team = drone_field or mission.team or any(any(cells_of(layer, field)) for field in ("drone", "kind", BUDGET))
    if len(set(map(label_of, cells_of(layer, "plan")))) > 1 or (len(layer) > 1 and not has_team):
        feedback.info(
            f"The {len(layer):,} lines count as one team. To rank them, choose a plan field or each feature by itself."
        )

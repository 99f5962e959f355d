"""A table says which class the features of the user's own layers have, each layer by a field of its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from ..values.checks import check_choice
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.typed_text import name_key
from ..values.vocabulary import CLASSES, SEA
from .tags import IGNORE

ALLOWED_CLASSES = (*CLASSES, SEA, IGNORE)


class ClassRow(NamedTuple):
    """The features of `layer` whose `field` holds `value` get the class. Without a value, all its others do."""

    layer: str
    field: str
    value: str
    feature_class: str


def class_rows(lines: Sequence[str], layer_names: Sequence[str]) -> list[ClassRow]:
    """Return the rows that are written as LAYER|FIELD|VALUE=CLASS. That of a single layer need not name it."""
    rows: dict[tuple[str, ...], ClassRow] = {}
    known = [name_key(name) for name in layer_names]
    for line in lines:
        left, _, feature_class = line.rpartition("=")
        layer, field, value = (*map(name_key, left.split("|", 2)), "", "")[:3]
        layer = layer or (known[0] if len(known) == 1 else "")
        check_choice(layer, known, "layer", "classes")
        if not feature_class.strip():
            raise InputError(
                f"The row “{' '.join(left.split('|')).strip()}” has no class. Choose one, or {IGNORE}.", "classes"
            )
        check_choice(name_key(feature_class), ALLOWED_CLASSES, "feature class", "classes")
        if value and not field:
            raise InputError(f"The value “{value}” of the layer “{layer}” has no field. Name it.", "classes")
        row = ClassRow(layer, field if value else "", value, name_key(feature_class))
        if rows.setdefault(row[:3], row) != row:
            raise InputError(f"“{value or layer}” is given two classes. Remove one of its rows.", "classes")
    return list(rows.values())


def classes_by_rows(table: pd.DataFrame, rows: Sequence[ClassRow], feedback: Feedback) -> pd.Series:
    """Return the class of each feature of one layer, by that layer's rows. Of two values that fit, the first counts."""
    fields = {name_key(str(name)): name for name in table.columns if name != "geometry"}
    values = {}
    for field in dict.fromkeys(row.field for row in rows if row.field):
        check_choice(field, list(fields), "field", "classes")
        values[field] = value_keys(table[fields[field]])
    classes = pd.Series("", index=table.index, dtype=object)
    for row in sorted(rows, key=lambda row: not row.value):
        fits = values[row.field] == row.value if row.value else classes == ""
        if row.value and not fits.any():
            feedback.warn(f"No feature of “{row.layer}” has “{row.value}” in “{row.field}”, so that row was not used.")
        classes = classes.mask(fits & (classes == ""), row.feature_class)
    if (classes == "").any():
        field = fields[next(iter(values))]
        held = _as_text(table[field])
        listed = ", ".join(f"“{value}”" if value else "empty values" for value in sorted(set(held[classes == ""]))[:8])
        raise InputError(
            f"The field “{field}” also holds {listed}. Add a row for each, or one without a value for all others. The "
            f"class {IGNORE} leaves them out.",
            "classes",
        )
    return classes


def value_keys(values: pd.Series) -> pd.Series:
    """Return a field's values as the text by which they are looked up."""
    return _as_text(values).map(name_key)


def _as_text(values: pd.Series) -> pd.Series:
    """Return a field's values as text, in which none is empty and a whole number has no decimals."""
    return values.convert_dtypes().astype("string").fillna("").astype(object)

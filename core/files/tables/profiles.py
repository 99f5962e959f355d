"""Read and write profile files, and read tables of class weights."""

from __future__ import annotations

from pathlib import Path

from ...probability.profile import Profile
from ...values.errors import InputError, blaming
from ...values.feedback import DEFAULT_FEEDBACK, Feedback
from ...values.product import NAME
from ...values.typed_text import parse_weights
from ...values.vocabulary import CLASSES, SIZES
from .tables import Row, Table, key_of, read_table
from .writing import csv_text

FORMAT_VERSION = 1
_RADII = [f"radius_{size}_km" for size in SIZES]
_WEIGHTS = [f"weight_{name}" for name in CLASSES]
_OPTIONAL = ("format_version", "name", "source", "sample_size")


def own_weights(typed: str, file: Path | None, feedback: Feedback = DEFAULT_FEEDBACK) -> dict[str, float]:
    """Return the weights in a table with the columns class and weight, overridden by those that were typed."""
    rows: dict[str, Row] = {}
    with blaming("weights_file"):
        if file is not None:
            table = _read_pairs(file, "class", "weight", feedback)
            rows = _by_key(table.rows, "class", CLASSES)
            if not rows:
                raise InputError(f"“{file.name}” has no rows. Add one per class, such as “road,20”.")
        return {name: _weight(row, "weight") for name, row in rows.items()} | parse_weights(typed)


def write_profile(profile: Profile, path: Path) -> None:
    """Write the profile as a table of two columns. The byte-order mark tells spreadsheets the encoding."""
    text = csv_text(
        [
            ("setting", "value"),
            *zip(_OPTIONAL, (FORMAT_VERSION, profile.name, profile.source, profile.sample_size), strict=True),
            *zip(_RADII, (f"{radius:.10g}" for radius in profile.radii_km), strict=True),
            *zip(_WEIGHTS, (f"{profile.weights[name]:.10g}" for name in CLASSES), strict=True),
        ]
    )
    path.write_text(text, encoding="utf-8-sig")


def read_profile(path: Path, feedback: Feedback = DEFAULT_FEEDBACK) -> Profile:
    """Read a profile file, also after a spreadsheet has saved it."""
    try:
        table = _read_pairs(path, "setting", "value", feedback)
        for row in table.rows:
            if key_of(row["setting"]) == "format_version" and row.number("value") > FORMAT_VERSION:
                raise row.error(f"format version {row['value']} is newer than this release reads. Update {NAME}.")
        rows = _by_key(table.rows, "setting", (*_OPTIONAL, *_RADII, *_WEIGHTS))
        if missing := [key for key in (*_RADII, *_WEIGHTS) if key not in rows]:
            raise InputError(f"“{path.name}” lacks {', '.join(missing)}. Add a row for each.")
        text = {key: row["value"] for key, row in rows.items()}
        sample_size = rows["sample_size"].number("value", may_be_thousands=True) if text.get("sample_size") else None
        return Profile(
            name=text.get("name") or path.stem,
            source=text.get("source", ""),
            sample_size=None if sample_size is None else round(sample_size),
            radii_km=tuple(rows[key].number("value") for key in _RADII),
            weights={name: _weight(rows[key], "value") for name, key in zip(CLASSES, _WEIGHTS, strict=True)},
        )
    except InputError as error:
        error.parameter = "profile"
        raise


def _read_pairs(path: Path, key: str, value: str, feedback: Feedback) -> Table:
    expected = f"the columns “{key}” and “{value}”"
    return read_table(path, lambda keys: {key, value} <= set(keys), expected, feedback, has_names=False)


def _by_key(rows: list[Row], column: str, known: tuple[str, ...]) -> dict[str, Row]:
    found: dict[str, Row] = {}
    for row in rows:
        if (key := key_of(row[column])) not in known:
            raise row.error(f"there is no {column} “{row[column]}”. Use one of: {', '.join(known)}.")
        if key in found:
            raise row.error(f"“{row[column]}” already stands in line {found[key].line}. Remove one of the two.")
        found[key] = row
    return found


def _weight(row: Row, column: str) -> float:
    if (weight := row.number(column)) < 0:
        raise row.error(f"the weight {row[column]} is negative. Give 0 or more.")
    return weight

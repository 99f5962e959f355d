"""Read tag tables: the two shipped ones, and the user's own."""

from __future__ import annotations

import re
from pathlib import Path

from ...landscape.tags import IGNORE, SHAPES, TagRule, TagTable
from ...values.checks import check_choice
from ...values.errors import InputError, blaming
from ...values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ...values.product import DATA_FOLDER
from ...values.vocabulary import CLASSES, TAG_TABLES
from ..tables.tables import Row, read_table

_KEY = re.compile(r"[A-Za-z][A-Za-z0-9_:-]*")
_VALUE = re.compile(r"[\w:.-]+")


def load_tag_table(source: str | Path = "default", feedback: Feedback = DEFAULT_FEEDBACK) -> TagTable:
    """Return a shipped tag table by its name, or read the user's file.

    A file has the columns class, key and values, and perhaps except and shapes.
    """
    if isinstance(source, str):
        check_choice(source, TAG_TABLES, "tag table", "tags")
    path = DATA_FOLDER / f"tags-{source}.csv" if isinstance(source, str) else source
    with blaming("tag_file"):
        table = read_table(
            path,
            lambda keys: {"class", "key"} <= set(keys) and bool({"value", "values"} & set(keys)),
            "the columns “class”, “key” and “values”",
            SILENT if isinstance(source, str) else feedback,
            has_names=False,
        )
        rules = tuple(_rule(row) for row in table.rows)
        if all(rule.feature_class == IGNORE for rule in rules):
            raise InputError(f"“{path.name}” gives no tag a class. Add a row such as “linear,highway,path”.")
    return TagTable(source if isinstance(source, str) else path.name, rules)


def _rule(row: Row) -> TagRule:
    feature_class = row["class"].casefold()
    key = row["key"]
    # Highway and HIGHWAY are a spreadsheet's doing, but a key such as NHD:FType means its capitals.
    key = key.lower() if key in (key.upper(), key.capitalize(), key.title()) else key
    values = _words(row["values"] or row["value"])
    excepted = _words(row["except"])
    shapes = _words(row["shapes"])
    if feature_class not in (*CLASSES, IGNORE):
        raise row.error(f"there is no class “{row['class']}”. Use one of: {', '.join(CLASSES)}, {IGNORE}.")
    if not _KEY.fullmatch(key) or key in ("osm_id", "osm_way_id", "geometry", "other_tags"):
        raise row.error(
            f"“{row['key']}” is not a tag key. Give one, such as highway, and its values in the next column."
        )
    if odd := sorted(value for value in (values | excepted) - {"*"} if not _VALUE.fullmatch(value)):
        raise row.error(f"“{odd[0]}” is not a tag value. List values with spaces between them, or write * for any.")
    if not shapes <= set(SHAPES):
        raise row.error(f"“{row['shapes']}” are not shapes. List any of: {', '.join(SHAPES)}.")
    return TagRule(
        feature_class=feature_class,
        key=key,
        values=frozenset() if "*" in values else values,
        excepted=excepted,
        shapes=shapes or frozenset(SHAPES),
    )


def _words(text: str) -> frozenset[str]:
    return frozenset(filter(None, re.split(r"[\s,;|]+", text.lower())))

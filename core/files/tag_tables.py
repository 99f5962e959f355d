"""Tag tables as CSV files."""

from __future__ import annotations

import csv

from ..values.product import DATA_FOLDER
from ..values.tags import SHAPES, TagRule, TagTable


def load_tag_table(name: str = "default") -> TagTable:
    """One of the shipped tables."""
    with (DATA_FOLDER / f"tags-{name}.csv").open(encoding="utf-8", newline="") as file:
        rules = [
            TagRule(
                feature_class=row["class"],
                key=row["key"],
                values=frozenset(row["values"].split()) - {"*"},
                excepted=frozenset(row["except"].split()),
                shapes=frozenset(row["shapes"].split() or SHAPES),
            )
            for row in csv.DictReader(file)
        ]
    return TagTable(name, tuple(rules))

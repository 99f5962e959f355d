"""Tables in which each row is one named thing of a team's, such as an aircraft or a camera."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...values.errors import InputError
from ...values.feedback import SILENT, Feedback
from ...values.limits import MAX_NAMED_ROWS
from ...values.lists import first_few
from ...values.typed_text import name_key
from .tables import Row, Table, read_table, shortened
from .writing import unguarded


@dataclass(frozen=True, kw_only=True)
class NamedRows:
    """A kind of table: what a row is called, the columns that it must have, and those that it may."""

    noun: str
    needed: Sequence[str]
    optional: Sequence[str]

    def names(self, path: Path) -> list[str]:
        return [name_of(row) for row in self._table(path, SILENT).rows]

    def row(self, path: Path, name: str | None, feedback: Feedback) -> Row:
        """The row of that name. A table of one needs none."""
        table = self._table(path, feedback)
        known = (*self.needed, *self.optional)
        if unknown := [key for key in table.keys if key and key not in known]:
            feedback.warn(f"“{path.name}”: the columns {', '.join(unknown)} are not read. Use {', '.join(known)}.")
        return self._chosen(table.rows, name, path)

    def _table(self, path: Path, feedback: Feedback) -> Table:
        expected = f"the columns {', '.join(self.needed)}"
        return read_table(
            path, lambda keys: set(self.needed) <= set(keys), expected, feedback, most_rows=MAX_NAMED_ROWS
        )

    def _chosen(self, rows: list[Row], name: str | None, path: Path) -> Row:
        matches = [row for row in rows if name is None or name_key(name_of(row)) == name_key(name)]
        if len(matches) == 1:
            return matches[0]
        if not rows:
            raise InputError(f"“{path.name}” lists no {self.noun}. Add a row below the header.")
        if nameless := [row for row in rows if not name_of(row)]:
            raise nameless[0].error(f"The {self.noun} has no name. Give it one.")
        names = first_few((shortened(name_of(row)) for row in rows), 20)
        if name is None:
            raise InputError(f"“{path.name}” lists {names}. Choose one, as in “{path.name}|{name_of(rows[0])}”.")
        if not matches:
            raise InputError(f"“{path.name}” has no {self.noun} “{name}”. It lists {names}.")
        raise matches[1].error(f"“{name}” already stands in line {matches[0].line}. Rename one of the two.")


def name_of(row: Row) -> str:
    return unguarded(row["name"])

"""Add to a CSV table that a team keeps, and leave all else in it as it is."""

from __future__ import annotations

import codecs
import csv
import io
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...values.errors import InputError
from ...values.feedback import SILENT
from ..text import text_of
from .tables import key_of
from .writing import guarded, unguarded


@dataclass(frozen=True)
class KeptTable:
    """A kept table has all `lines` of its file, of which the one at the index `header` has the headings."""

    lines: list[list[str]]
    header: int = 0
    delimiter: str = ","
    encoding: str = "utf-8"

    @classmethod
    def read(cls, file: Path, is_header: Callable[[Collection[str]], bool]) -> KeptTable | None:
        """Return a file's table, or None if no line has keys that pass `is_header`."""
        data = file.read_bytes()
        text = text_of(data, file.name, SILENT)
        # A spreadsheet program needs the mark to take other letters than ASCII's for Unicode.
        encoding = "utf-8" if text.encode() == data and not data.startswith(codecs.BOM_UTF8) else "utf-8-sig"
        for delimiter in ",;\t|":
            try:
                lines = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
            except csv.Error as error:
                raise InputError(f"“{file.name}” is not a table: {error}. Close any open quote.") from error
            for index, line in enumerate(lines):
                if is_header([key_of(heading) for heading in line]):
                    return cls(lines, index, delimiter, encoding)
        return None

    @property
    def keys(self) -> list[str]:
        """Return the headings as `key_of` gives them."""
        return [key_of(heading) for heading in self.lines[self.header]]

    @property
    def rows(self) -> list[list[str]]:
        """Return the lines below the header. They are the table's own, and `put` changes them."""
        return self.lines[self.header + 1 :]

    def cell(self, row: list[str], key: str) -> str:
        """Return a row's text under a key, which is empty if the row or the table lacks it."""
        return unguarded(dict(zip(self.keys, row, strict=False)).get(key, "").strip())

    def put(self, row: list[str] | None, cells: Mapping[str, object]) -> None:
        """Fill cells of a row, or of a new one at the end. A column that a filled cell needs is added."""
        if row is None:
            self.lines.append(row := [])
        self.lines[self.header] += [key for key in cells if key not in self.keys and cells[key] not in (None, "")]
        keys = self.keys
        row += [""] * (len(keys) - len(row))
        for key in cells.keys() & set(keys):
            row[keys.index(key)] = "" if cells[key] is None else str(guarded(cells[key]))

    def write(self, file: Path) -> None:
        with file.open("w", encoding=self.encoding, newline="") as table:
            csv.writer(table, delimiter=self.delimiter, lineterminator="\n").writerows(self.lines)

"""Small tables as people and spreadsheets save them, and as spreadsheets may safely open them."""

from __future__ import annotations

import codecs
import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from ...values.errors import InputError
from ...values.feedback import Feedback
from ...values.limits import MAX_TABLE_BYTES
from ..gdal_names import plain_name
from .summary_rows import STATISTICS, is_summary

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_ROWS = 50
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")

_DECIMALS = re.compile(r"[-+]?(?:\d+|\d{1,3}(?:[.,]\d{3})+(?=[.,]\d{1,2}$))([.,])\d+")
Cells = list[tuple[int, list[str]]]


def key_of(heading: str) -> str:
    """A heading without its case, spacing and punctuation: “Distance (km)” gives distance_km."""
    return "_".join(re.findall(r"[^\W_]+", heading.casefold()))


@dataclass(frozen=True)
class Row:
    """The cells of one line, by the key of their heading. A missing cell is empty."""

    table: Table
    line: int
    cells: dict[str, str]

    def __getitem__(self, key: str) -> str:
        return self.cells.get(key, "")

    def error(self, problem: str) -> InputError:
        return InputError(f"“{self.table.name}”, line {self.line}: {problem}")

    def number(self, key: str, may_be_thousands: bool = False) -> float:
        """With a decimal point or comma. `may_be_thousands` says that 1.234 is as likely to mean 1234."""
        text = re.sub(r"(?<=\d)[\s'’](?=\d{3}(?!\d))", "", self[key].replace("−", "-")).removesuffix("%").strip()
        marks = re.sub("[^.,]", "", text)
        decimal = marks[-1:] if marks.count(marks[-1:]) == 1 else ""
        if may_be_thousands and _EITHER_WAY.fullmatch(text):
            decimal = self.table.decimal_marks.get(key, "")
            if not decimal:
                raise self.error(f"“{text}” could have decimals or thousands. Write it without thousands separators.")
        whole, _, fraction = text.rpartition(decimal) if decimal and decimal in text else (text, "", "")
        if re.fullmatch(r"[-+]?\d{1,3}([.,]\d{3})+", whole):
            whole = re.sub("[.,]", "", whole)
        plain = f"{whole}.{fraction}" if fraction else whole
        if not _NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
            raise self.error(f"{f'“{self[key]}”' if self[key] else 'an empty cell'} under “{key}” is not a number.")
        return float(plain)


@dataclass(frozen=True)
class Table:
    """The lines below the header. `keys` are its headings as `key_of` gives them."""

    name: str
    keys: list[str]
    delimiter: str
    _lines: Cells

    @cached_property
    def rows(self) -> list[Row]:
        rows = []
        for line, cells in self._lines:
            rows.append(Row(self, line, dict(zip(self.keys, cells, strict=False))))
            if any(cells[len(self.keys) :]):
                raise rows[-1].error(
                    "there are more cells than headings. If a number has a decimal comma, or a text has a comma, "
                    "put it in quotes or save the table with semicolons."
                )
        return rows

    @cached_property
    def decimal_marks(self) -> dict[str, str]:
        """For each column, the one that its clear cases agree on."""
        found = {
            key: {
                clear[1]
                for row in self.rows
                if not _EITHER_WAY.fullmatch(row[key]) and (clear := _DECIMALS.fullmatch(row[key]))
            }
            for key in self.keys
        }
        return {key: marks.pop() for key, marks in found.items() if len(marks) == 1}

    def column(self, *keys: str) -> str | None:
        """The first of `keys` that the table has."""
        return next((key for key in keys if key in self.keys), None)


def read_table(
    path: Path, is_header: Callable[[Collection[str]], bool], expected: str, feedback: Feedback, has_names: bool = True
) -> Table:
    """Read CSV in any usual dialect, or a spreadsheet. The header is the first line whose keys pass `is_header`.

    `has_names` says that a row may be about someone or something of any name, such as Max.
    """
    for delimiter, lines in _candidates(path):
        lines = [
            (line, cells)
            for line, raw in lines
            if any(cells := [_unguarded(unicodedata.normalize("NFC", cell).strip()) for cell in raw])
        ]
        comments = [line for line, cells in lines if _is_comment(cells)]
        lines = [(line, cells) for line, cells in lines if not _is_comment(cells)]
        for index, (line, cells) in enumerate(lines[:_HEADER_WITHIN_ROWS]):
            keys = [key_of(cell) for cell in cells]
            if not is_header(keys):
                continue
            if twice := [key for key in keys if key and keys.count(key) > 1]:
                raise InputError(f"“{path.name}”, line {line}: two columns are called “{twice[0]}”. Rename one.")
            while not keys[-1] and not cells[len(keys) - 1]:
                keys.pop()
            repeats = [number for number, row in lines[index + 1 :] if row == cells]
            if asides := sorted(number for number in (*comments, *repeats) if number > line):
                feedback.info(f"{path.name}: left out comments and repeated headings, in line {_listed(asides)}.")
            body = [(number, row) for number, row in lines[index + 1 :] if row != cells]
            body = _without_summaries(path.name, body, has_names, feedback)
            if len(keys) == 1 and delimiter == ",":
                # With one column, a spreadsheet saves decimal commas without quotes.
                body = [(number, [",".join(filter(None, row))]) for number, row in body]
            return Table(path.name, keys, delimiter, body)
    raise InputError(f"“{path.name}” has no header line with {expected}. Add one above the rows.")


def _is_comment(cells: list[str]) -> bool:
    return re.match(r"#(?:\s+\D|#)", cells[0]) is not None


def _listed(lines: Iterable[int]) -> str:
    return ", ".join(map(str, lines))


def _without_summaries(name: str, body: Cells, has_names: bool, feedback: Feedback) -> Cells:
    """The rows less those that plainly sum up the others. The log names each, and each that only looks like one."""
    labels = {line: key_of(next(filter(None, cells))) for line, cells in body}
    uses = Counter(labels.values())
    suspects = [(line, cells) for line, cells in body if labels[line] in STATISTICS and uses[labels[line]] == 1]
    suspect_lines = {line for line, _ in suspects}
    data = [cells for line, cells in body if line not in suspect_lines]
    left_out = set()
    for line, cells in suspects:
        label = next(filter(None, cells))
        if not has_names or is_summary(labels[line], cells, data):
            left_out.add(line)
            feedback.warn(f"Left out line {line} of “{name}” (“{label}”), which sums up the other rows.")
        else:
            data.append(cells)
            feedback.warn(
                f"Line {line} of “{name}” (“{label}”) counts as a row like the others, because its numbers do not "
                "sum them up. If it is a summary, delete it."
            )
    return [(line, cells) for line, cells in body if line not in left_out]


def _candidates(path: Path) -> Iterable[tuple[str, Cells]]:
    """The file split at each delimiter, the one that gives most cells first."""
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"“{path.name}” is larger than the limit of {MAX_TABLE_BYTES // 2**20} MB. Split it.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot open “{path}”: {error.strerror}. Check the name.") from error
    if data.startswith(b"PK\x03\x04"):
        yield from _sheets(path)
        return
    text = decode(data)
    starts = re.split(r"\r\n?|\n", re.sub(r'"[^"]*"', "", text[:100_000]))[:_HEADER_WITHIN_ROWS]
    lines_with = {mark: sum(mark in line for line in starts) for mark in _DELIMITERS}
    for delimiter in sorted(
        _DELIMITERS, key=lambda mark: (-lines_with[mark], mark == "," and any(lines_with.values()))
    ):
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            yield delimiter, [(reader.line_num, cells) for cells in reader]
        except csv.Error as error:
            raise InputError(f"“{path.name}” is not a table: {error}. Save it as CSV.") from error


def _sheets(path: Path) -> Iterable[tuple[str, Cells]]:
    try:
        with plain_name(path) as file:
            for name, _ in pyogrio.list_layers(file):
                sheet = pyogrio.read_dataframe(
                    file, layer=name, HEADERS="DISABLE", FIELD_TYPES="STRING", read_geometry=False
                )
                yield "", list(enumerate(sheet.fillna("").astype(str).to_numpy().tolist(), start=1))
    except (DataLayerError, DataSourceError) as error:
        raise InputError(f"Cannot read “{path.name}” as a spreadsheet: {error} Save it as CSV.") from error


def decode(data: bytes) -> str:
    """Text in UTF-8 or UTF-16, or else in the encoding of western Windows."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig").rstrip("\x1a")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def guarded(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which marks it as text."""
    return f"'{value}" if isinstance(value, str) and value.lstrip("' ").startswith(_FORMULA_STARTS) else value


def guarded_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` with all its text `guarded`."""
    texts = [name for name in frame if frame[name].dtype.kind == "O" and name != "geometry"]
    return frame.assign(**{name: frame[name].map(guarded) for name in texts})


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell.lstrip("' ").startswith(_FORMULA_STARTS) else cell


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table in which text stays text, and a missing value is an empty cell."""
    rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    path.write_text(csv_text([list(table.columns), *rows]), encoding="utf-8")


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """Rows as CSV in which text stays text."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([guarded(cell) for cell in row] for row in rows)
    return text.getvalue()

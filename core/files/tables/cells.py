"""A CSV file or a spreadsheet as lines of cells."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from ...values.errors import InputError
from ...values.feedback import Feedback
from ...values.limits import MAX_TABLE_BYTES
from ..gdal_names import plain_name
from ..text import text_of
from .writing import unguarded

HEADER_WITHIN_LINES = 50
_DELIMITERS = ",;\t|"
_DOS_END_OF_FILE = "\x1a"
_SAMPLE_LETTERS = 100_000


class Line(NamedTuple):
    """`number` counts from 1, as an editor or a spreadsheet shows it."""

    number: int
    cells: list[str]


def ways_to_read(path: Path, feedback: Feedback) -> Iterator[tuple[str, list[Line]]]:
    """Each delimiter with the lines that it gives, the likeliest first; or each sheet, with no delimiter.

    Cells are trimmed, and empty lines are left out.
    """
    data = _contents(path)
    if data.startswith(b"PK\x03\x04"):
        for lines in _sheets(path):
            yield "", lines
        return
    text = text_of(data, path.name, feedback).rstrip(_DOS_END_OF_FILE)
    for delimiter in _likeliest_delimiters(text):
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            yield delimiter, _filled((reader.line_num, cells) for cells in reader)
        except csv.Error as error:
            raise InputError(f"“{path.name}” is not a table: {error}. Save it as CSV.") from error


def _contents(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"“{path.name}” is larger than the limit of {MAX_TABLE_BYTES // 2**20} MB. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot open “{path}”: {error.strerror}. Check the name.") from error


def _likeliest_delimiters(text: str) -> list[str]:
    """By how many of the first lines have them. In a tie the comma comes last, because it may be a decimal mark."""
    unquoted = re.sub(r'"[^"]*"', "", text[:_SAMPLE_LETTERS])
    first_lines = re.split(r"\r\n?|\n", unquoted)[:HEADER_WITHIN_LINES]
    lines_with = {mark: sum(mark in line for line in first_lines) for mark in _DELIMITERS}
    if not any(lines_with.values()):
        return list(_DELIMITERS)
    return sorted(_DELIMITERS, key=lambda mark: (-lines_with[mark], mark == ","))


def _sheets(path: Path) -> Iterator[list[Line]]:
    try:
        with plain_name(path) as file:
            for name, _ in pyogrio.list_layers(file):
                sheet = pyogrio.read_dataframe(
                    file, layer=name, HEADERS="DISABLE", FIELD_TYPES="STRING", read_geometry=False
                )
                yield _filled(enumerate(sheet.fillna("").astype(str).to_numpy().tolist(), start=1))
    except (DataLayerError, DataSourceError) as error:
        raise InputError(f"Cannot read “{path.name}” as a spreadsheet: {error} Save it as CSV.") from error


def _filled(rows: Iterable[tuple[int, list[str]]]) -> list[Line]:
    lines = (Line(number, [_trimmed(cell) for cell in cells]) for number, cells in rows)
    return [line for line in lines if any(line.cells)]


def _trimmed(cell: str) -> str:
    if cell.isascii() and "'" not in cell:  # nearly all of a long log's millions
        return cell.strip()
    return unguarded(unicodedata.normalize("NFC", cell).strip())

"""Read a CSV file in any usual dialect, or a spreadsheet, as lines of cells."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from ...values.errors import InputError
from ...values.feedback import Feedback
from ...values.limits import MAX_COLUMNS, MAX_SHORT_TABLE_BYTES, MAX_TABLE_BYTES
from ...values.typed_text import name_key
from ..scratch import plain_name
from ..text import text_of
from .writing import unguarded

HEADER_WITHIN_LINES = 50
_DELIMITERS = ",;\t|"
_DOS_END_OF_FILE = "\x1a"
_SAMPLE_LETTERS = 100_000


def layer_called(name: str, names: Collection[str], path: Path) -> str:
    """Return the one of a file's layers or sheets that has this name, in any letter case."""
    alike = [name] if name in names else [each for each in names if name_key(each) == name_key(name)]
    if len(alike) != 1:
        raise InputError(f"“{path}” has no layer “{name}”. Its layers are: {', '.join(names)}.")
    return alike[0]


class Line(NamedTuple):
    """A line holds cells. Its `number` counts from 1, as an editor or a spreadsheet shows it."""

    number: int
    cells: list[str]


def candidate_readings(
    path: Path, feedback: Feedback, most_lines: int | None, sheet: str | None
) -> Iterator[tuple[str, list[Line]]]:
    """Yield each delimiter with the lines that it gives, the likeliest first; or each sheet, with no delimiter.

    Cells are trimmed, and empty lines are left out. With `most_lines`, reading ends there, and the file must be small.
    """
    data = _contents(path, MAX_TABLE_BYTES if most_lines is None else MAX_SHORT_TABLE_BYTES)
    if data.startswith(b"PK\x03\x04"):
        if most_lines is not None:
            _check_unpacked_size(path, data)
        for lines in _sheets(path, most_lines, sheet):
            yield "", lines
        return
    text = text_of(data, path.name, feedback).rstrip(_DOS_END_OF_FILE)
    for delimiter in _likeliest_delimiters(text):
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            yield delimiter, _filled(path, ((reader.line_num, cells) for cells in reader), most_lines)
        except csv.Error as error:
            if "field limit" in str(error):
                raise InputError(
                    f"“{path.name}”, line {reader.line_num}: a cell is longer than the limit of "
                    f"{csv.field_size_limit():,} letters. Close any open quote. Give a large polygon in a GeoPackage."
                ) from error
            raise InputError(f"“{path.name}” is not a table: {error}. Save it as CSV.") from error


def _contents(path: Path, most_bytes: int) -> bytes:
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(f"“{path.name}” is larger than the limit of {most_bytes // 2**20} MB. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot open “{path}”: {error.strerror}. Check the name.") from error


def _check_unpacked_size(path: Path, data: bytes) -> None:
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
    except (BadZipFile, ValueError, NotImplementedError) as error:
        raise InputError(f"Cannot read “{path.name}” as a spreadsheet: {error}. Save it as CSV.") from error
    if size > MAX_SHORT_TABLE_BYTES:
        raise InputError(
            f"“{path.name}” unpacks to {size / 2**20:,.0f} MB, and the limit is {MAX_SHORT_TABLE_BYTES // 2**20} MB. "
            "Save only the sheet that you need, as CSV."
        )


def _likeliest_delimiters(text: str) -> list[str]:
    """Return the delimiters in the order of how many of the first lines have them.

    In a tie the comma comes last, because it may be a decimal mark.
    """
    unquoted = re.sub(r'"[^"]*"', "", text[:_SAMPLE_LETTERS])
    first_lines = re.split(r"\r\n?|\n", unquoted)[:HEADER_WITHIN_LINES]
    lines_with = {mark: sum(mark in line for line in first_lines) for mark in _DELIMITERS}
    if not any(lines_with.values()):
        return list(_DELIMITERS)
    return sorted(_DELIMITERS, key=lambda mark: (-lines_with[mark], mark == ","))


def _sheets(path: Path, most_lines: int | None, only: str | None) -> Iterator[list[Line]]:
    try:
        with plain_name(path) as file:
            names = [name for name, _ in pyogrio.list_layers(file)]
            for layer in names if only is None else [layer_called(only, names, path)]:
                sheet = pyogrio.read_dataframe(
                    file, layer=layer, HEADERS="DISABLE", FIELD_TYPES="STRING", read_geometry=False
                )
                rows = sheet.astype("string").to_numpy(dtype=object, na_value="").tolist()
                # In an XLSX file's later sheets, GDAL may take the first row for headings whatever it is told.
                headings = ["" if re.fullmatch(r"Field\d+", name) else name for name in sheet.columns]
                if any(headings):
                    rows.insert(0, headings)
                yield _filled(path, enumerate(rows, start=1), most_lines)
    except (DataLayerError, DataSourceError) as error:
        raise InputError(f"Cannot read “{path.name}” as a spreadsheet: {error} Save it as CSV.") from error


def _filled(path: Path, rows: Iterable[tuple[int, list[str]]], most_lines: int | None) -> list[Line]:
    lines = (_line(path, number, cells) for number, cells in rows if any(cells))
    return list(islice((line for line in lines if any(line.cells)), most_lines))


def _line(path: Path, number: int, cells: list[str]) -> Line:
    if len(cells) > MAX_COLUMNS:
        raise InputError(
            f"“{path.name}”, line {number}: there are {len(cells):,} cells, and the limit is {MAX_COLUMNS:,}. Save the "
            "table as CSV, with a line for each row."
        )
    return Line(number, [_trimmed(cell) for cell in cells])


def _trimmed(cell: str) -> str:
    if cell.isascii() and "'" not in cell:  # nearly all of a long log's millions
        return cell.strip()
    return unguarded(unicodedata.normalize("NFC", cell).strip())

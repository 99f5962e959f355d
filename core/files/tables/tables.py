"""Read tables as people and spreadsheets save them: the lines of cells, the header, the rows, and their numbers."""

from __future__ import annotations

import csv
import io
import math
import re
import statistics
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from ...geo.arrays import Floats
from ...values.errors import InputError
from ...values.feedback import Feedback
from ...values.limits import MAX_COLUMNS, MAX_SHORT_TABLE_BYTES, MAX_TABLE_BYTES
from ...values.typed_text import name_key
from ..scratch import plain_name
from ..text import text_of
from .writing import unguarded

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_SPACE_IN_THOUSANDS = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_IN_THOUSANDS = re.compile(r"[-+]?\d{1,3}([.,]\d{3})+")
_DECIMALS_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_PIXELS_IN_THOUSANDS = re.compile(r"[1-9]\d?[.,]\d{3}", re.ASCII)
_WITH_DECIMALS = re.compile(r"[-+]?(?:\d+|\d{1,3}(?:[.,]\d{3})+(?=[.,]\d{1,2}$))(?P<mark>[.,])\d+")
_COMMENT = re.compile(r"#(?:\s+\D|#)|```")  # a table that was pasted from a chat may keep its fence
_MOST_OTHER_LINES = 1_000  # titles, comments and summaries
_SHOWN_LETTERS = 40
_NO_VALUE = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-")

_Statistic = Callable[[Sequence[float]], float]

_TOTALS = ("total", "totals", "grand_total", "sum", "summe", "gesamt", "somme", "suma", "totale")
_STATISTICS: dict[str, tuple[_Statistic, ...]] = {
    **dict.fromkeys(_TOTALS, (math.fsum, len)),
    **dict.fromkeys(("mean", "average"), (statistics.fmean,)),
    **dict.fromkeys(("min", "minimum"), (min,)),
    **dict.fromkeys(("max", "maximum"), (max,)),
    "median": (statistics.median,),
    "count": (len,),
}
"""A summary row may hold these statistics, by the key of its label."""
_EXACT = (min, max, len)

_HEADER_WITHIN_LINES = 50
_DELIMITERS = ",;\t|"
_DOS_END_OF_FILE = "\x1a"
_SAMPLE_LETTERS = 100_000


def key_of(heading: str) -> str:
    """Return a heading without its case, spacing and punctuation: “Distance (km)” gives distance_km."""
    return "_".join(re.findall(r"[^\W_]+", heading.casefold()))


def layer_called(name: str, names: Collection[str], path: Path) -> str:
    """Return the one of a file's layers or sheets that has this name, in any letter case."""
    alike = [name] if name in names else [each for each in names if name_key(each) == name_key(name)]
    if len(alike) != 1:
        raise InputError(f"“{path}” has no layer “{name}”. Its layers are: {', '.join(names)}.")
    return alike[0]


def shortened(cell: str) -> str:
    """Return as much of a cell as a message shows."""
    return cell if len(cell) <= _SHOWN_LETTERS else f"{cell[:_SHOWN_LETTERS]}…"


def keys_in_percent(headings: Iterable[str]) -> frozenset[str]:
    """Return the keys of the headings that have a per cent sign, which a key loses."""
    return frozenset(key_of(heading) for heading in headings if "%" in heading)


@dataclass(frozen=True)
class Row:
    """A row holds the cells of one line, by the key of their heading. A missing cell is empty."""

    table: Table
    line: int
    cells: dict[str, str]

    def __getitem__(self, key: str) -> str:
        return self.cells.get(key, "")

    def error(self, problem: str) -> InputError:
        return InputError(f"“{self.table.name}”, line {self.line}: {problem}")

    def number(self, key: str, may_be_thousands: bool = False) -> float:
        """Return a cell's number, which may have a decimal point or comma.

        `may_be_thousands` says that 1.234 is as likely to mean 1234.
        """
        text = _SPACE_IN_THOUSANDS.sub("", self[key]).replace("−", "-").removesuffix("%").strip()
        decimal_mark = _decimal_mark(text)
        if may_be_thousands and _DECIMALS_OR_THOUSANDS.fullmatch(text):
            decimal_mark = self.table.decimal_marks.get(key, "")
            if not decimal_mark:
                raise self.error(f"“{text}” could have decimals or thousands. Write it without thousands separators.")
        plain = _with_decimal_point(text, decimal_mark)
        if not _NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
            shown = f"“{shortened(self[key])}”" if self[key] else "an empty cell"
            raise self.error(f"{shown} under “{key}” is not a number. Write one, without a unit.")
        return float(plain)

    def pixels(self, key: str) -> float:
        """Return a picture's side. A mark before three digits parts thousands: 4,000 and 4.000, but not 640.000."""
        return float(re.sub("[.,]", "", self[key])) if _PIXELS_IN_THOUSANDS.fullmatch(self[key]) else self.number(key)


@dataclass(frozen=True)
class Table:
    """A table holds the lines below the header. `keys` are its headings as `key_of` gives them.

    A long table is read by `column` and `numbers`, which are quicker than its `rows`.
    """

    name: str
    keys: list[str]
    _lines: list[Line]
    _thousands_mark: str = ""
    in_percent: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self._lines)

    @cached_property
    def rows(self) -> list[Row]:
        return [Row(self, number, dict(zip(self.keys, cells, strict=False))) for number, cells in self._fitting_lines]

    def column(self, key: str) -> list[str]:
        """Return each row's cell under a key, which is empty if the row or the table lacks it."""
        if not key or key not in self.keys:
            return [""] * len(self)
        at = self.keys.index(key)
        return [cells[at] if at < len(cells) else "" for _, cells in self._fitting_lines]

    def numbers(self, key: str, strict: bool = False) -> Floats:
        """Return a column's numbers, with NaN for empty cells and, unless `strict`, for text."""
        numbers: dict[str, float] = {}
        cells = self.column(key)
        for line, cell in zip(self._lines, cells, strict=True):
            if cell not in numbers:
                numbers[cell] = self._number(cell, key, line.number, strict)
        return np.array([numbers[cell] for cell in cells], dtype=float)

    def with_decimal_mark_of(self, key: str) -> Table:
        """Return a table whose `numbers` take this column's decimal mark, and the other for thousands, as in 1,340."""
        marks = {_decimal_mark(cell) for cell in self.column(key)[:1000]} - {""}
        return replace(self, _thousands_mark={".": ",", ",": "."}[marks.pop()]) if len(marks) == 1 else self

    def _number(self, cell: str, key: str, line: int, strict: bool) -> float:
        if _DECIMALS_OR_THOUSANDS.fullmatch(cell):
            cell = cell.replace(self._thousands_mark, "")
        if _NUMBER.fullmatch(plain := cell.replace(",", ".")) and math.isfinite(number := float(plain)):
            return number
        try:
            return math.nan if cell.casefold() in _NO_VALUE else Row(self, line, {key: cell}).number(key)
        except InputError:
            if strict:
                raise
            return math.nan

    @cached_property
    def _fitting_lines(self) -> list[Line]:
        for number, cells in self._lines:
            if any(cells[len(self.keys) :]):
                raise Row(self, number, {}).error(_too_many_cells(cells, len(self.keys)))
        return self._lines

    @cached_property
    def decimal_marks(self) -> dict[str, str]:
        """Return for each column the decimal mark that its clear cases agree on."""
        agreed = {}
        for key in self.keys:
            clear_cells = [row[key] for row in self.rows if not _DECIMALS_OR_THOUSANDS.fullmatch(row[key])]
            marks = {match["mark"] for match in map(_WITH_DECIMALS.fullmatch, clear_cells) if match}
            if len(marks) == 1:
                agreed[key] = marks.pop()
        return agreed


def read_table(
    path: Path,
    is_header: Callable[[Collection[str]], bool],
    expected: str,
    feedback: Feedback,
    has_names: bool = True,
    is_read: Callable[[str], bool] = bool,
    most_rows: int | None = None,
    sheet: str | None = None,
) -> Table:
    """Read CSV in any usual dialect, or a spreadsheet. The header is the first line whose keys pass `is_header`.

    `has_names` says that a row may be about someone or something of any name, such as Max. Two columns may have
    one key, unless that `is_read`. A table of more than `most_rows` is refused without being read to its end.
    Only a spreadsheet's `sheet` is read, if one is named.
    """
    most_lines = None if most_rows is None else most_rows + _MOST_OTHER_LINES
    for delimiter, lines in _candidate_readings(path, feedback, most_lines, sheet):
        header = _header(lines, is_header)
        if header is None:
            continue
        keys = _keys(path.name, header, is_read)
        body = _below(header, lines, path.name, feedback)
        body = _without_summaries(path.name, body, has_names, feedback)
        if most_rows is not None and (len(body) > most_rows or len(lines) == most_lines):
            count = f"at least {len(lines):,} lines" if len(lines) == most_lines else f"{len(body):,} rows"
            raise InputError(
                f"“{path.name}” has {count}, and the limit is {most_rows:,} rows. Keep only those you need."
            )
        if delimiter and len(keys) > 1:
            _warn_of_open_quotes(path.name, lines, delimiter, len(keys), feedback)
        if len(keys) == 1 and delimiter == ",":
            # With one column, a spreadsheet saves decimal commas without quotes.
            body = [Line(number, [",".join(filter(None, cells))]) for number, cells in body]
        return Table(path.name, keys, body, in_percent=keys_in_percent(header.cells))
    raise InputError(f"“{path.name}” has no header line with {expected}. Add one above the rows.")


def _warn_of_open_quotes(name: str, lines: list[Line], delimiter: str, columns: int, feedback: Feedback) -> None:
    """Warn of a cell that seems to hold rows.

    A quote that is not closed takes the rows below into its cell, and in a column of notes nothing else shows it.
    """
    for before, line in pairwise(lines):
        if line.number == before.number + 1:
            continue
        for cell in line.cells:
            start, *rest = cell.splitlines() or [""]
            if any(text.count(delimiter) >= columns - 1 for text in rest):
                feedback.warn(
                    f"In “{name}”, the cell that starts with “{shortened(start)}” runs on to line {line.number}, and "
                    "seems to hold rows, which are not read. If so, close its quote."
                )
                return


def _too_many_cells(cells: list[str], headings: int) -> str:
    """Return the message for a line with more cells than headings.

    Decimal commas are not the cause in a line that has whole decimal numbers.
    """
    if not any(_WITH_DECIMALS.fullmatch(cell) for cell in cells):
        return (
            "there are more cells than headings. If a number has a decimal comma, or a text has a comma, put it in "
            "quotes or save the table with semicolons."
        )
    return (
        f"there are more cells than headings, {len(cells):,} for {headings:,}, so the columns cannot be told apart. "
        "If the program added columns as it wrote, export the table again. If a cell holds the separator, put it in "
        "quotes."
    )


def _decimal_mark(text: str) -> str:
    """Return a number's last point or comma, or nothing if there are several of it, which part thousands."""
    marks = re.findall("[.,]", text)
    return marks[-1] if marks and marks.count(marks[-1]) == 1 else ""


def _with_decimal_point(text: str, decimal_mark: str) -> str:
    """Return a number with a decimal point, and without thousands separators."""
    whole = text
    fraction = ""
    if decimal_mark and decimal_mark in text:
        whole, _, fraction = text.rpartition(decimal_mark)
    if _IN_THOUSANDS.fullmatch(whole):
        whole = re.sub("[.,]", "", whole)
    return f"{whole}.{fraction}" if fraction else whole


def _header(lines: list[Line], is_header: Callable[[Collection[str]], bool]) -> Line | None:
    first_lines = [line for line in lines if not _is_comment(line)][:_HEADER_WITHIN_LINES]
    return next((line for line in first_lines if is_header([key_of(cell) for cell in line.cells])), None)


def _keys(name: str, header: Line, is_read: Callable[[str], bool]) -> list[str]:
    """Return the keys of a header, without the empty cells at its end. A key that is read must not stand twice."""
    headings = list(header.cells)
    while not headings[-1]:
        headings.pop()
    keys = [key_of(heading) for heading in headings]
    if twice := [key for key, uses in Counter(keys).items() if uses > 1 and is_read(key)]:
        raise InputError(f"“{name}”, line {header.number}: two columns are called “{twice[0]}”. Rename one.")
    return keys


def _below(header: Line, lines: list[Line], name: str, feedback: Feedback) -> list[Line]:
    """Return the lines below the header, without comments and repeats of it."""
    below = [line for line in lines if line.number > header.number]
    asides = {line.number for line in below if _is_comment(line) or line.cells == header.cells}
    if asides:
        listed = ", ".join(map(str, sorted(asides)))
        feedback.info(f"{name}: left out comments and repeated headings, in line {listed}.")
    return [line for line in below if line.number not in asides]


def _is_comment(line: Line) -> bool:
    return _COMMENT.match(line.cells[0]) is not None


def _without_summaries(name: str, body: list[Line], has_names: bool, feedback: Feedback) -> list[Line]:
    """Return the rows less those that plainly sum up the others.

    The log names each, and each that only looks like one.
    """
    first_cells = {number: next(filter(None, cells)) for number, cells in body}
    labels = {number: "" if cell[0].isdigit() else key_of(cell) for number, cell in first_cells.items()}
    uses = Counter(labels.values())
    suspects = {number: cells for number, cells in body if labels[number] in _STATISTICS and uses[labels[number]] == 1}
    others = [cells for number, cells in body if number not in suspects]
    left_out = set()
    for number, cells in suspects.items():
        label = next(filter(None, cells))
        if not has_names or _is_summary(labels[number], cells, others):
            left_out.add(number)
            feedback.warn(f"Left out line {number} of “{name}” (“{label}”), which sums up the other rows.")
        else:
            others.append(cells)
            feedback.warn(
                f"Line {number} of “{name}” (“{label}”) counts as a row like the others, because its numbers do not "
                "sum them up. If it is a summary, delete it."
            )
    return [line for line in body if line.number not in left_out]


def _is_summary(label: str, cells: Sequence[str], others: Sequence[Sequence[str]]) -> bool:
    """Return whether each number among `cells` is what `label` says of its column in the rows `others`.

    That tells a spreadsheet's summary from a person or a drone that is called Max. A label that stands where the other
    rows have numbers or times names nobody, whatever follows it.
    """
    label_at = next(at for at, cell in enumerate(cells) if cell)
    beside_label = _filled_cells(others, label_at)
    if not any(cells[label_at + 1 :]):
        return True
    if beside_label and all(_is_measure(cell) for cell in beside_label):
        return True
    numbers = {at: cell for at, cell in enumerate(cells) if _plain_number(cell) is not None}
    return bool(numbers) and all(_sums_up(label, cell, _filled_cells(others, at)) for at, cell in numbers.items())


def _sums_up(label: str, cell: str, column: Sequence[str]) -> bool:
    values = [value for value in map(_plain_number, column) if value is not None]
    shown = _plain_number(cell)
    if not values or shown is None:
        return shown == len(column)
    fraction = re.search(r"[.,](\d+)$", cell)
    decimals = len(fraction[1]) if fraction else 0
    rounding = 0.5 * 10**-decimals
    return any(
        math.isclose(shown, statistic(values), rel_tol=1e-9, abs_tol=0 if statistic in _EXACT else rounding)
        for statistic in _STATISTICS[label]
    )


def _filled_cells(rows: Sequence[Sequence[str]], at: int) -> list[str]:
    return [row[at] for row in rows if at < len(row) and row[at]]


def _is_measure(cell: str) -> bool:
    """Return whether a cell is a time or has decimals. Whole numbers may be names, as those of cases and drones are."""
    return re.fullmatch(r"[-+]?\d+[.,]\d+|[\d./ T-]*\d:\d\d[\d:.,+ APMZ-]*", cell) is not None


def _plain_number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


class Line(NamedTuple):
    """A line holds cells. Its `number` counts from 1, as an editor or a spreadsheet shows it."""

    number: int
    cells: list[str]


def _candidate_readings(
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
    first_lines = re.split(r"\r\n?|\n", unquoted)[:_HEADER_WITHIN_LINES]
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

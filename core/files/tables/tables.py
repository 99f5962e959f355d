"""Read tables as people and spreadsheets save them: the header, the rows, and their numbers."""

from __future__ import annotations

import math
import re
import statistics
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from ...geo.arrays import Floats
from ...values.errors import InputError
from ...values.feedback import Feedback
from .lines import HEADER_WITHIN_LINES, Line, candidate_readings

_PLAIN_NUMBER = re.compile(r"-?\d{1,20}(?:\.\d+)?", re.ASCII)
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


def key_of(heading: str) -> str:
    """Return a heading without its case, spacing and punctuation: “Distance (km)” gives distance_km."""
    return "_".join(re.findall(r"[^\W_]+", heading.casefold()))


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
        cells = self.column(key)
        if self._thousands_mark != "." and all(map(_PLAIN_NUMBER.fullmatch, cells)):  # as in most of a long log
            return np.array(list(map(float, cells)))
        numbers: dict[str, float] = {}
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
    for delimiter, lines in candidate_readings(path, feedback, most_lines, sheet):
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
    first_lines = [line for line in lines if not _is_comment(line)][:HEADER_WITHIN_LINES]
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

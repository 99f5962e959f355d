"""Write tables that a spreadsheet may safely open: text stays text, and is never run as a formula."""

from __future__ import annotations

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table in UTF-8. A missing value is an empty cell."""
    rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    path.write_text(csv_text([list(table.columns), *rows]), encoding="utf-8")


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """Return rows as CSV, with all their text `guarded`."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([guarded(cell) for cell in row] for row in rows)
    return text.getvalue()


def guarded_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` with all its text `guarded`."""
    return _with_text_changed(frame, guarded)


def unguarded_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a table that was read from a CSV file with all its text `unguarded`."""
    return _with_text_changed(frame, lambda cell: unguarded(cell) if isinstance(cell, str) else cell)


def _with_text_changed(frame: pd.DataFrame, change: Callable[[object], object]) -> pd.DataFrame:
    texts = [name for name in frame if frame[name].dtype.kind == "O" and name != "geometry"]
    return frame.assign(**{name: frame[name].map(change) for name in texts})


def guarded(value: object) -> object:
    """Return a value with an apostrophe, which marks it as text, if a spreadsheet would run it as a formula."""
    return f"'{value}" if isinstance(value, str) and _is_formula(value) else value


def unguarded(cell: str) -> str:
    """Return a cell without the apostrophe that `guarded` gave it."""
    return cell.removeprefix("'") if _is_formula(cell) else cell


def _is_formula(text: str) -> bool:
    return text.lstrip("' ").startswith(_FORMULA_STARTS)

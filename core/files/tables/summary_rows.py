"""Telling a row in which a spreadsheet sums up the others from a person or a drone that is called Max."""

from __future__ import annotations

import math
import re
import statistics
from collections.abc import Callable, Sequence

Statistic = Callable[[Sequence[float]], float]

_TOTALS = ("total", "totals", "grand_total", "sum", "summe", "gesamt", "somme", "suma", "totale")
STATISTICS: dict[str, tuple[Statistic, ...]] = {
    **dict.fromkeys(_TOTALS, (math.fsum, len)),
    **dict.fromkeys(("mean", "average"), (statistics.fmean,)),
    **dict.fromkeys(("min", "minimum"), (min,)),
    **dict.fromkeys(("max", "maximum"), (max,)),
    "median": (statistics.median,),
    "count": (len,),
}
"""By the key of a label, what its row may hold."""
_EXACT = (min, max, len)


def is_summary(label: str, cells: Sequence[str], others: Sequence[Sequence[str]]) -> bool:
    """Whether each number among `cells` is what `label` says of its column in the rows `others`.

    A label that stands where the other rows have numbers or times names nobody, whatever follows it.
    """
    place = next(at for at, cell in enumerate(cells) if cell)
    beside_label = _column(others, place)
    if not any(cells[place + 1 :]):
        return True
    if beside_label and all(_is_measure(cell) for cell in beside_label):
        return True
    numbers = {at: cell for at, cell in enumerate(cells) if _number(cell) is not None}
    return bool(numbers) and all(_sums_up(label, cell, _column(others, at)) for at, cell in numbers.items())


def _sums_up(label: str, cell: str, column: Sequence[str]) -> bool:
    values = [value for value in map(_number, column) if value is not None]
    shown = _number(cell)
    if not values or shown is None:
        return shown == len(column)
    fraction = re.search(r"[.,](\d+)$", cell)
    decimals = len(fraction[1]) if fraction else 0
    rounding = 0.5 * 10**-decimals
    return any(
        math.isclose(shown, statistic(values), rel_tol=1e-9, abs_tol=0 if statistic in _EXACT else rounding)
        for statistic in STATISTICS[label]
    )


def _column(rows: Sequence[Sequence[str]], at: int) -> list[str]:
    return [row[at] for row in rows if at < len(row) and row[at]]


def _is_measure(cell: str) -> bool:
    """A time or a number with decimals. Whole numbers may stand for names, as those of cases and drones do."""
    return re.fullmatch(r"[-+]?\d+[.,]\d+|[\d./ T-]*\d:\d\d[\d:.,+ APMZ-]*", cell) is not None


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None

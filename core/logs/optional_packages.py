"""Optional packages read autopilots' and Garmin's logs. This module imports them, and catches their complaints."""

from __future__ import annotations

import importlib
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..values.errors import InputError, MissingPackageError, SearchError
from ..values.feedback import Feedback

_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class LogFormat:
    """A log format has a `title` for messages, a `module` that reads it, and a `conversion` to do without that."""

    title: str
    module: str
    conversion: str


@dataclass
class OpenLog:
    """An open log holds the `module` that is reading it, and whether that has met damage."""

    module: Any
    is_damaged: bool = False

    def note_damage(self, *_complaint: object, **_how: object) -> None:
        """Mark the log as damaged. This takes any arguments, because it stands in for the package's `print`."""
        self.is_damaged = True

    @contextmanager
    def up_to_damage(self) -> Iterator[None]:
        """End the block where the package fails, and mark the log as damaged. What was read until then stands."""
        try:
            yield
        except SearchError:
            raise
        except Exception:  # noqa: BLE001 - these packages fail on a damaged log in many ways
            self.is_damaged = True


@contextmanager
def open_log(log_format: LogFormat, name: str, feedback: Feedback) -> Iterator[OpenLog]:
    """Yield the log called `name` with its package imported, and warn afterwards if it proved damaged.

    The packages print their complaints. Their module gets a `print` of its own meanwhile, because a redirected
    `sys.stdout` would hold for all of QGIS.
    """
    log = OpenLog(_imported(log_format, name))
    with _ONE_AT_A_TIME, np.errstate(all="ignore"):
        log.module.print = log.note_damage
        try:
            yield log
        finally:
            del log.module.print
    if log.is_damaged:
        feedback.warn(f"“{name}” is damaged or cut short. Check its track: only what could be read is imported.")


def numeric_table(rows: Sequence[Sequence[object]], fields: Sequence[str]) -> pd.DataFrame:
    """Return the rows as a table of floats, with NaN for whatever is no number."""
    numbers = [[cell if isinstance(cell, int | float) else np.nan for cell in row] for row in rows]
    return pd.DataFrame(np.array(numbers, dtype=float).reshape(-1, len(fields)), columns=list(fields))


def no_positions(log_format: LogFormat, log: OpenLog) -> InputError:
    """Return the error for a log that gave no position, which names damage as the cause if there was any."""
    if log.is_damaged:
        return InputError(f"it is {log_format.title}, but so damaged that no position can be read. Copy it again")
    return InputError(f"it is {log_format.title} without any position. Choose one that was recorded with a GPS fix")


def _imported(log_format: LogFormat, name: str) -> Any:
    """Import the module that reads a format, or say how to install it and how to do without."""
    package = log_format.module.partition(".")[0]
    try:
        return importlib.import_module(log_format.module)
    except ImportError:
        raise MissingPackageError(
            f"“{name}” is {log_format.title}, which needs the Python package {package}. {log_format.conversion} Or run "
            f"“python -m pip install {package}” with the Python that runs this; for QGIS on Windows, in the OSGeo4W "
            "Shell."
        ) from None

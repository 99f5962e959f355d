"""The optional packages that read autopilots' and Garmin's logs, kept quiet and in bounds."""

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
    """`title` names such a log, `module` reads it, and `conversion` is what to do without that module."""

    title: str
    module: str
    conversion: str


@dataclass
class Reading:
    """A log that `module` is reading."""

    module: Any
    is_damaged: bool = False

    def note_damage(self, *_complaint: object, **_how: object) -> None:
        self.is_damaged = True

    @contextmanager
    def up_to_damage(self) -> Iterator[None]:
        """The block ends where the package fails, and what it has read until then stands."""
        try:
            yield
        except SearchError:
            raise
        except Exception:  # noqa: BLE001 - these packages fail on a damaged log in many ways
            self.is_damaged = True


@contextmanager
def reading(log_format: LogFormat, name: str, feedback: Feedback) -> Iterator[Reading]:
    """For the block that reads the log called `name`. If the log proves damaged, a warning follows.

    The packages print their complaints. Their module gets a `print` of its own meanwhile, because a redirected
    `sys.stdout` would hold for all of QGIS.
    """
    log = Reading(_imported(log_format, name))
    with _ONE_AT_A_TIME, np.errstate(all="ignore"):
        log.module.print = log.note_damage
        try:
            yield log
        finally:
            del log.module.print
    if log.is_damaged:
        feedback.warn(f"“{name}” is damaged or cut short. Check its track: only what could be read is imported.")


def numeric_table(rows: Sequence[Sequence[object]], fields: Sequence[str]) -> pd.DataFrame:
    """NaN stands for whatever is no number."""
    numbers = [[cell if isinstance(cell, int | float) else np.nan for cell in row] for row in rows]
    return pd.DataFrame(np.array(numbers, dtype=float).reshape(-1, len(fields)), columns=list(fields))


def no_positions(log_format: LogFormat, log: Reading) -> InputError:
    if log.is_damaged:
        return InputError(f"it is {log_format.title}, but so damaged that no position can be read. Copy it again")
    return InputError(f"it is {log_format.title} without any position. Choose one that was recorded with a GPS fix")


def _imported(log_format: LogFormat, name: str) -> Any:
    package = log_format.module.partition(".")[0]
    try:
        return importlib.import_module(log_format.module)
    except ImportError:
        raise MissingPackageError(
            f"“{name}” is {log_format.title}, which needs the Python package {package}. {log_format.conversion} Or run "
            f"“python -m pip install {package}” with the Python that runs this; for QGIS on Windows, in the OSGeo4W "
            "Shell."
        ) from None

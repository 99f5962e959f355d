"""The errors that users see. Each message names the cause and the fix."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class SearchError(Exception):
    """Base of all errors raised on purpose. `parameter` names the argument at fault, where one is."""

    def __init__(self, message: str, parameter: str | None = None) -> None:
        super().__init__(message)
        self.parameter = parameter


class InputError(SearchError, ValueError):
    """A value, layer or file cannot be used."""


class DamagedFileError(InputError):
    """A file is not whole. `cause` is the reason alone, without the file's name and the advice."""

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause


class DownloadError(SearchError):
    """Data could not be fetched whole."""


class PlannerError(SearchError):
    """A user's planner failed, or gave something other than lines."""


class OutputError(SearchError):
    """A result cannot be written."""


class MissingPackageError(SearchError, ImportError):
    """A Python package is not installed."""


class CancelledError(SearchError):
    """The user stopped the run."""


class SearchWarning(UserWarning):
    """The result stands, but the user should know something about it."""


@contextmanager
def blaming(parameter: str) -> Iterator[None]:
    """Attribute to `parameter` the errors inside the block that name none."""
    try:
        yield
    except SearchError as error:
        error.parameter = error.parameter or parameter
        raise


def described(error: BaseException) -> str:
    """An error from code that is not ours, in one line, with the place that raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place * (not isinstance(error, SyntaxError))}"

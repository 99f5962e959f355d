"""These are the errors that users see. Each message names the cause and the fix."""

from __future__ import annotations

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_OVERLONG_WORD = re.compile(r"(?<!\S)(\S{80})\S{400,}(\S{40})")


class SearchError(Exception):
    """This is the base of all errors that are raised on purpose.

    Args:
        message: The cause and the fix, in words for the user.
        parameter: The name of the argument at fault, or None if there is no such one. It is kept as an attribute.

    Example:
        >>> try:
        ...     load_scenario("steg", size="tiny")
        ... except SearchError as error:
        ...     print(error.parameter)
        size
    """

    def __init__(self, message: str, parameter: str | None = None) -> None:
        super().__init__(_OVERLONG_WORD.sub(r"\1…\2", message))
        self.parameter = parameter


class InputError(SearchError, ValueError):
    """A value, layer or file cannot be used. It is a ValueError too.

    Args:
        message: The cause and the fix, in words for the user.
        parameter: The name of the argument at fault, or None if there is no such one. It is kept as an attribute.

    Example:
        >>> try:
        ...     Mission(drones=0)
        ... except InputError as error:
        ...     print(error.parameter)
        drones
    """


class DamagedFileError(InputError):
    """A file is not whole. `cause` is the reason alone, without the file's name and the advice."""

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause


class DownloadError(SearchError):
    """Data could not be fetched whole."""


class UnreachableError(DownloadError):
    """No connection could be made. Trying again at once would not help."""


class InterruptedReplyError(DownloadError):
    """The server was busy, or the connection dropped. Another try may work."""


class RateLimitError(InterruptedReplyError):
    """The server has had too many requests from this address."""


class PlannerError(SearchError):
    """A user's planner failed, or gave something other than lines."""


class OutputError(SearchError):
    """A result cannot be written."""


class MissingPackageError(SearchError, ImportError):
    """A Python package is not installed."""


class CancelledError(SearchError):
    """The user stopped the run."""


class SearchWarning(UserWarning):
    """The result stands, but the user should know something about it. Python's `warnings` can filter it.

    Example:
        >>> import warnings
        >>> with warnings.catch_warnings(record=True) as caught:
        ...     warnings.simplefilter("always", SearchWarning)
        ...     scenario = load_scenario("steg", size="large")
        >>> print(caught[-1].message)  # doctest: +ELLIPSIS
        The large ring has a radius of 5.8 km, but the map ends at 3.1 km. ...
    """


@contextmanager
def blaming(parameter: str) -> Iterator[None]:
    """Attribute to `parameter` the errors inside the block that name none."""
    try:
        yield
    except SearchError as error:
        error.parameter = error.parameter or parameter
        raise


def described(error: BaseException) -> str:
    """Return an error from code that is not ours as one line, with the place that raised it."""
    text = f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)
    if not frames or isinstance(error, SyntaxError):  # a SyntaxError's message names its place
        return text
    return f"{text} ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"

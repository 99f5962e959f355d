"""This is the command line. Its commands and options are public; this package's Python names are not."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from ..values.errors import SearchError
from ..values.feedback import Feedback
from .catalogue import COMMANDS, label_of, parser
from .options import repeat_warnings

_CLOSED_PIPE_STATUS = 141  # as a shell reports a program that a closed pipe ended


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. Results go to standard output, messages to standard error."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    try:
        try:
            return _run(argv)
        finally:
            sys.stdout.flush()
    except OSError as error:
        if not _is_closed_pipe(error):
            raise
        _discard(sys.stdout)
        return _CLOSED_PIPE_STATUS


def _run(argv: Sequence[str] | None) -> int:
    """Parse the arguments, call the command's function, and return the exit status."""
    options = parser().parse_args(argv)
    feedback = Feedback(info=_say, warn=lambda text: _say(f"Warning: {text}"))
    for warning in repeat_warnings(options):
        feedback.warn(warning)
    try:
        COMMANDS[options.command].run(options, feedback)
    except SearchError as error:
        label = label_of(error.parameter, options)
        _say(f"Error in {label}: {error}" if label else f"Error: {error}")
        return 1
    except KeyboardInterrupt:
        _say("Cancelled.")
        return 130
    return 0


def _say(text: str) -> None:
    """Print a message. The work goes on if nobody reads them any more."""
    try:
        print(text, file=sys.stderr)
    except OSError as error:
        if not _is_closed_pipe(error):
            raise
        _discard(sys.stderr)


def _is_closed_pipe(error: OSError) -> bool:
    """Return whether a write failed because the reader has gone, which Windows calls an invalid argument."""
    is_on_windows = sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or is_on_windows


def _discard(stream: TextIO) -> None:
    """Send the rest of a stream nowhere, so that Python's last flush does not fail too."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())

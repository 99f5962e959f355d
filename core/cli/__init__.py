"""This is the command line. Its commands and options are public; this package's Python names are not."""

from __future__ import annotations

import atexit
import errno
import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from ..values.errors import SearchError
from ..values.feedback import SILENT, Feedback, QuietLog
from .catalogue import COMMANDS, label_of, parser
from .options import repeat_warnings

_CLOSED_PIPE_STATUS = 141  # as a shell reports a program that a closed pipe ended


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. Results go to standard output, messages to standard error."""
    if argv is None:
        # The process is this command's alone. Looking for garbage among its imports, and at its end, takes 0.2 s.
        gc.set_threshold(20_000)
        atexit.register(gc.freeze)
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


class _Progress:
    """A terminal shows the share that is done. The cursor stays before it, so that the next line takes its place."""

    def __init__(self) -> None:
        self._shown = ""

    def show(self, share: float) -> None:
        """Show a share from 0 to 1, or nothing once all is done."""
        self._write(f"{int(100 * share):>3}%" if share < 1 else "")

    def clear(self) -> None:
        """Wipe out the share that is shown."""
        self._write("")

    def _write(self, text: str) -> None:
        if text != self._shown:
            self._shown = text
            print(f"{text:4}", end="\r", file=sys.stderr, flush=True)


def _run(argv: Sequence[str] | None) -> int:
    """Parse the arguments, call the command's function, and return the exit status."""
    options = parser().parse_args(argv)
    progress = _Progress()

    def say(text: str) -> None:
        progress.clear()
        _say(text)

    feedback = Feedback(
        info=say,
        warn=lambda text: say(f"Warning: {text}"),
        detail=say if options.verbose else SILENT.detail,
        on_progress=progress.show if sys.stderr.isatty() else SILENT.on_progress,
    )
    try:
        with QuietLog(feedback) as quiet:
            for warning in repeat_warnings(options):
                quiet.warn(warning)
            COMMANDS[options.command].run(options, quiet)
            sys.stdout.flush()  # so that the result stands before the log also in a pipe
    except SearchError as error:
        label = label_of(error.parameter, options)
        say(f"Error in {label}: {error}" if label else f"Error: {error}")
        return 1
    except KeyboardInterrupt:
        say("Cancelled.")
        return 130
    progress.clear()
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

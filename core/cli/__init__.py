"""The command line. Its commands and options are public; this package's Python names are not."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from ..values.errors import SearchError
from ..values.feedback import Feedback
from .arguments import label_of, parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. Results go to standard output, messages to standard error."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    options = parser().parse_args(argv)
    feedback = Feedback(info=_say, warn=lambda text: _say(f"Warning: {text}"))
    try:
        from .commands import COMMANDS

        COMMANDS[options.command](options, feedback)
    except SearchError as error:
        label = label_of(error.parameter, options)
        _say(f"Error in {label}: {error}" if label else f"Error: {error}")
        return 1
    except KeyboardInterrupt:
        _say("Cancelled.")
        return 130
    return 0


def _say(text: str) -> None:
    print(text, file=sys.stderr)

"""The command line. Its commands and options are public; this package's Python names are not."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import import_module
from keyword import iskeyword

from ..values.errors import SearchError
from ..values.feedback import Feedback
from .arguments import label_of, parser
from .repeats import repeat_warnings

# A command is the function of its name, in `commands` unless it is listed here.
_MODULES = {
    **dict.fromkeys(("demo", "fit", "validate", "compare", "plot", "benchmark"), ".report_commands"),
    **dict.fromkeys(("export", "import", "update", "coverage", "rank"), ".flight_commands"),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. Results go to standard output, messages to standard error."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    options = parser().parse_args(argv)
    feedback = Feedback(info=_say, warn=lambda text: _say(f"Warning: {text}"))
    for warning in repeat_warnings(options):
        feedback.warn(warning)
    try:
        module = import_module(_MODULES.get(options.command, ".commands"), __name__)
        name = f"{options.command}_" if iskeyword(options.command) else options.command
        getattr(module, name)(options, feedback)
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

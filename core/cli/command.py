"""A command is a function that reads its options, calls a job and shows the result.

It imports its job itself, so that the help and the other commands need not load it. What only the command line takes
is declared beside the command, without a title.
"""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..values.feedback import Feedback
from ..values.parameters import maps
from ..values.parameters.kinds import File, Parameter, Switch

Run = Callable[[Namespace, Feedback], None]

JSON = Switch(key="json", help="Print the figures as one JSON object.")
SCENARIO = (maps.MAP, maps.IPP.replace_in_command(help="Only for a raster that records none."))


@dataclass(frozen=True)
class Command:
    """A command has a summary and parameters. `algorithm` is the id of the one that does the same work in QGIS."""

    name: str
    summary: str
    algorithm: str | None
    parameters: Sequence[Parameter]
    run: Run


def command(summary: str, algorithm: str | None, parameters: Sequence[Parameter]) -> Callable[[Run], Command]:
    """Return a decorator that makes a function the command of its name, less any underscore at its end."""
    return lambda run: Command(run.__name__.removesuffix("_"), summary, algorithm, parameters, run)


def print_result(lines: Sequence[str], feedback: Feedback) -> None:
    """End the progress, which a short line would not cover, and print a command's result."""
    feedback.progress(1)
    print(*lines, sep="\n")


def output(metavar: str, help: str) -> File:
    """Return the option that names a command's output."""
    return File(key="out", metavar=metavar, help=help, required=True)


def layer_output(geometry: str) -> File:
    """Return the option that names the layer that a command writes."""
    return output("FILE", f"A {geometry} layer, in the format of its extension.")

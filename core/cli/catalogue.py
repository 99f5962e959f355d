"""The catalogue lists all commands in the order of the help, and makes their parser."""

from __future__ import annotations

import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from typing import Any

from ..values.parameters.kinds import Switch
from ..values.parameters.mission import USER_NAMES
from ..values.product import PLANNING_AID, VERSION
from . import (
    battery_commands,
    case_commands,
    fleet_commands,
    flight_commands,
    ground_commands,
    launch_commands,
    map_commands,
    plan_commands,
    research_commands,
    sortie_commands,
)
from .command import Command
from .options import add_options, flags_of

COMMANDS = {
    value.name: value
    for module in (
        map_commands,
        launch_commands,
        fleet_commands,
        plan_commands,
        ground_commands,
        flight_commands,
        sortie_commands,
        case_commands,
        battery_commands,
        research_commands,
    )
    for value in vars(module).values()
    if isinstance(value, Command)
}


_VERBOSE = Switch(key="verbose", help="Also print the details, and the assumptions in full.")
_NEGATIVE = re.compile(r"-\.?\d")
_KEY_OF = {
    **USER_NAMES,
    **dict.fromkeys(("folder", "file", "report"), "out"),
    "tag_file": "tags",
    "planner_file": "planner",
    "features": "scenario",
    "scenarios": "scenario",
    "plans": "paths",
}


class _Parser(ArgumentParser):
    """This parser takes “-33.9,18.4” for a value, and refuses abbreviations, which new options would break."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def parse_known_args(self, args: Iterable[str] | None = None, namespace: Any = None) -> tuple[Any, list[str]]:
        return super().parse_known_args(_with_negatives_joined(sys.argv[1:] if args is None else args), namespace)


def parser() -> ArgumentParser:
    """Return the parser of all commands."""
    root = _Parser(prog="qsarenv", description="Plan and judge drone searches for lost people.", epilog=PLANNING_AID)
    root.add_argument("--version", action="version", version=f"qsarenv {VERSION}")
    subparsers = root.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        description = f"{command.summary[0].upper()}{command.summary[1:]}."
        subparser = subparsers.add_parser(name, help=command.summary, description=description)
        add_options(subparser, [*command.parameters, _VERBOSE])
    return root


def label_of(parameter: str | None, options: Namespace) -> str | None:
    """Return the option that stands for one of core's parameters. A command may take a list, under the plural."""
    if not parameter:
        return None
    declared = [each.on_command_line() for each in COMMANDS[options.command].parameters]
    is_own_key = any(option.key == parameter for option in declared)
    key = parameter if is_own_key else _KEY_OF.get(parameter, parameter)
    for option in declared:
        flags = flags_of(option)
        if option.key in (key, f"{key}s") or f"--{key.replace('_', '-')}" in flags:
            return flags[0] if flags else option.key.upper()
    return None


def _with_negatives_joined(words: Iterable[str]) -> list[str]:
    """Return the words with “--ipp -33.9,18.4” as “--ipp=-33.9,18.4”, or argparse would take it for an option."""
    parameters = (each for command in COMMANDS.values() for each in command.parameters)
    take_a_value = {flag for each in parameters if not isinstance(each, Switch) for flag in flags_of(each)}
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in take_a_value and _NEGATIVE.match(word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined

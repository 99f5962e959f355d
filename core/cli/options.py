"""The parser has an option for each parameter of the table, and traces an error back to the option at fault."""

from __future__ import annotations

from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from ..values.parameters.kinds import Choice, Count, File, Layer, Number, Parameter, Switch

_TYPES: dict[type, Callable[[str], Any]] = {Number: float, Count: int}

# The key on the command line of what core blames under another name.


class _Single(Action):
    """This action keeps an option's last value, and notes all of them in `given`, by flag, for `repeat_warnings`."""

    def __call__(self, parser: ArgumentParser, options: Namespace, value: Any, flag: str | None = None) -> None:
        setattr(options, self.dest, value)
        if flag:
            vars(options).setdefault("given", {}).setdefault(self.option_strings[0], []).append(value)


class _Several(Action):
    """This action keeps all of an option's values, in a list that takes the default's place."""

    def __call__(self, parser: ArgumentParser, options: Namespace, value: Any, flag: str | None = None) -> None:
        earlier = getattr(options, self.dest)
        setattr(options, self.dest, [value] if earlier is self.default else [*earlier, value])


class _OneFile(Action):
    """This action refuses a second file, since the user would expect both to count."""

    def __call__(self, parser: ArgumentParser, options: Namespace, value: Any, flag: str | None = None) -> None:
        if getattr(options, self.dest) not in (self.default, value):
            parser.error(f"{flag} takes one file, and is given twice. Leave one out, or merge them.")
        setattr(options, self.dest, value)


def listed(value: Any) -> list[Any]:
    """Return the values of an option that takes `_Several`, or its default, as a list."""
    if isinstance(value, list):
        return value
    return [value] if value else []


def words_of(value: Any) -> list[str]:
    """Return the names that an option lists, whether it is repeated or has them between commas."""
    return [word.strip() for word in ",".join(listed(value)).split(",")]


def repeat_warnings(options: Namespace) -> list[str]:
    """Return a warning for each option that takes one value and got more."""
    return [
        f"{flag} takes one value and is given {len(values)} times. The last one is used: {values[-1]}."
        for flag, values in getattr(options, "given", {}).items()
        if len(values) > 1
    ]


class _Suggestions(list[str]):
    """These names are offered by argparse, which lets a file's name through as well."""

    def __contains__(self, value: object) -> bool:
        return True


def add_options(command: ArgumentParser, parameters: Iterable[Parameter]) -> list[Action]:
    """Give the command an option or a positional argument for each parameter."""
    options = [parameter.on_command_line() for parameter in parameters]
    replaced = {option.instead_of for option in options}
    groups = {
        option.key: command.add_mutually_exclusive_group(required=option.required)
        for option in options
        if option.key in replaced
    }
    actions = []
    for option in options:
        if option.flags is None:
            actions.append(command.add_argument(option.key, **_positional_settings(option)))
        elif group := groups.get(option.instead_of or option.key):
            actions.append(group.add_argument(*flags_of(option), **_option_settings(option)))
        else:
            actions.append(
                command.add_argument(*flags_of(option), required=option.required, **_option_settings(option))
            )
    return actions


def values_of(options: Namespace, parameters: Iterable[Parameter]) -> dict[str, Any]:
    """Return the value of each parameter by its key. One that was left out has its declared default."""
    return {parameter.key: getattr(options, parameter.key) for parameter in parameters}


def flags_of(parameter: Parameter) -> Sequence[str]:
    """Return the names of a parameter's option. A positional argument has none."""
    option = parameter.on_command_line()
    if option.flags is None:
        return ()
    return option.flags or [f"--{option.key.replace('_', '-')}"]


def _positional_settings(option: Parameter) -> dict[str, Any]:
    """Return argparse's keywords for a positional argument."""
    settings: dict[str, Any] = {"type": _type_of(option), "metavar": option.metavar, "help": _escaped(option.help)}
    if option.repeatable and option.if_empty:
        settings |= {"nargs": "*", "default": []}  # without a default, Python 3.11 calls it required
    elif option.repeatable:
        settings["nargs"] = "+"
    elif option.if_empty:
        settings["nargs"] = "?"
    return settings


def _option_settings(option: Parameter) -> dict[str, Any]:
    """Return argparse's keywords for an option."""
    settings: dict[str, Any] = {"dest": option.key, "help": _escaped(_help(option))}
    if isinstance(option, Switch):
        return settings | {"action": "store_false" if option.default else "store_true"}
    settings |= {
        "action": _Several if option.repeatable else _Single,
        "type": _type_of(option),
        "default": option.default,
        "metavar": option.metavar or None,
    }
    if isinstance(option, File | Layer) and not option.repeatable:
        settings["action"] = _OneFile
    elif isinstance(option, Choice) and option.several:
        settings |= {"action": _Several, "default": _shown(option.default), "metavar": "LIST"}
    elif isinstance(option, Choice) and not option.is_open:
        settings["choices"] = option.names
    elif isinstance(option, Choice) and option.per_drone:
        settings["choices"] = _Suggestions(option.names)
    return settings


def _type_of(option: Parameter) -> Callable[[str], Any] | None:
    """Return the function that turns an option's text into its value.

    Layers stay text, which may be FILE|LAYER or one of GDAL's names.
    """
    if isinstance(option, Number) and option.word:
        return _number_or(option.word)
    return _path if option.key == "scenario" or isinstance(option, File) else _TYPES.get(type(option))


def _path(text: str) -> Path:
    """Return the path of a name. An empty one, as from a shell's unset variable, is not the working directory."""
    if not text.strip():
        raise ArgumentTypeError("the name is empty. Give one, or “.” for the working directory")
    return Path(text)


def _number_or(word: str) -> Callable[[str], float | str]:
    """Return a function that reads a number, or else this one word."""

    def number(text: str) -> float | str:  # argparse names it in its error
        return word if text.strip().casefold() == word else float(text)

    return number


def _help(option: Parameter) -> str:
    """Return an option's title and help, and in brackets the values that it takes."""
    notes = []
    if option.allowed:
        notes.append(option.allowed)
    if isinstance(option, Choice) and (option.is_open or option.several) and option.names:
        notes.append(f"names: {', '.join(option.names)}")
    if option.repeatable:
        notes.append("may be repeated")
    if not isinstance(option, Switch) and (default := _shown(option.default) or option.if_empty):
        notes.append(f"default: {default}")

    parts = [f"{option.title}." if option.title else "", option.help, f"({'; '.join(notes)})" if notes else ""]
    return " ".join(filter(None, parts))


def _shown(default: Any) -> str:
    """Return a default as it would be typed."""
    if default is None:
        return ""
    if isinstance(default, tuple | list):
        return ",".join(default)
    return f"{default:g}" if isinstance(default, float) else str(default)


def _escaped(help: str) -> str:
    """Return a help text in which argparse takes no per cent sign for a placeholder."""
    return help.replace("%", "%%")

"""What happens when an option is given more than once."""

from __future__ import annotations

from argparse import Action, ArgumentParser, Namespace
from typing import Any


class Single(Action):
    """The last value counts. All that were given are kept in `given`, by flag, for `repeat_warnings`."""

    def __call__(self, parser: ArgumentParser, options: Namespace, value: Any, flag: str | None = None) -> None:
        setattr(options, self.dest, value)
        if flag:
            vars(options).setdefault("given", {}).setdefault(self.option_strings[0], []).append(value)


class Several(Action):
    """All values count, in a list that takes the default's place."""

    def __call__(self, parser: ArgumentParser, options: Namespace, value: Any, flag: str | None = None) -> None:
        earlier = getattr(options, self.dest)
        setattr(options, self.dest, [value] if earlier is self.default else [*earlier, value])


class OneFile(Action):
    """A second file is refused, since it would be taken to count too."""

    def __call__(self, parser: ArgumentParser, options: Namespace, value: Any, flag: str | None = None) -> None:
        if getattr(options, self.dest) not in (self.default, value):
            parser.error(f"{flag} takes one file, and is given twice. Leave one out, or merge them.")
        setattr(options, self.dest, value)


def listed(value: Any) -> list[Any]:
    """The values of an option that takes `Several`, or its default."""
    if isinstance(value, list):
        return value
    return [value] if value else []


def repeat_warnings(options: Namespace) -> list[str]:
    """A warning for each option that takes one value and got more."""
    return [
        f"{flag} takes one value and is given {len(values)} times. The last one is used: {values[-1]}."
        for flag, values in getattr(options, "given", {}).items()
        if len(values) > 1
    ]

"""Each kind of value has a class that says what is declared about its parameters.

The classes are used like frozen dataclasses with keywords only. They are none, because making a dozen of those, each
with all the inherited fields, would be a good part of the time that the plugin takes to load.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar

from ..checks import check_choice, check_count, check_number, range_in_words
from ..errors import InputError

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:

    def dataclass_transform(**_: bool) -> Callable[[type], type]:
        """It only informs type checkers, and Python 3.10 lacks it."""
        return lambda kind: kind


STEPS = ("plan", "score", "update", "export", "benchmark")
_MOST_TYPED = {"m": 10_000, "km": 10_000, "m/s": 1_000, "min": 100_000, "h": 1_000}
_Kind = TypeVar("_Kind", bound="Parameter")


@dataclass_transform(kw_only_default=True, frozen_default=True, eq_default=False)
class _Attributes:
    """An instance takes a keyword for each attribute that its class annotates, and needs those without a default."""

    _known: ClassVar[frozenset[str]] = frozenset()
    _needed: ClassVar[frozenset[str]] = frozenset()

    def __init_subclass__(cls) -> None:
        cls._known = cls._known.union(cls.__annotations__)
        cls._needed = frozenset(name for name in cls._known if not hasattr(cls, name))

    def __init__(self, **attributes: Any) -> None:
        if not self._needed <= attributes.keys() <= self._known:
            wrong = (self._needed - attributes.keys()) | (attributes.keys() - self._known)
            raise TypeError(f"Missing or unknown for a {type(self).__name__}: {', '.join(sorted(wrong))}.")
        vars(self).update(attributes)
        self.__post_init__()

    def __post_init__(self) -> None:
        """A subclass may tidy its values."""

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A {type(self).__name__} cannot be changed. Make another with `replace`.")


class Parameter(_Attributes):
    """A parameter is one thing that users can set. Its texts are in English; the dialogs and the dock translate them.

    Attributes:
        key: In capitals, an algorithm's parameter; with dashes, an option. A dataclass field gives its own name.
        title: Its label, without the unit.
        help: What it means, in sentences.
        default: What counts where it is not given, in every front end. None is no value.
        if_empty: What no value means, as the end of a sentence.
        required: Whether the user must give it.
        advanced: Whether it is rarely wanted. Dialogs list those last under Advanced.
        repeatable: Whether its option may be given several times, which makes a list.
        per_drone: Whether a mission takes it once for all drones, or once for each.
        instead_of: The key of a parameter whose option excludes this one's.
        flags: Its option's names, where they do not follow from the key. None makes it a positional argument.
        metavar: What stands for its value in the command's help.
        command: The attributes that differ on the command line.
        dock: The attributes that differ in the dock. None keeps a mission's parameter out of the dock.
        steps: Those of `STEPS` that take a mission's parameter.
    """

    key: str = ""
    title: str = ""
    help: str = ""
    default: Any = None
    if_empty: str = ""
    required: bool = False
    advanced: bool = False
    repeatable: bool = False
    per_drone: bool = False
    instead_of: str = ""
    flags: tuple[str, ...] | None = ()
    metavar: str = ""
    command: Mapping[str, Any] = MappingProxyType({})
    dock: Mapping[str, Any] | None = MappingProxyType({})
    steps: tuple[str, ...] = STEPS

    def replace(self: _Kind, **changes: Any) -> _Kind:
        """Return a copy of this parameter with other attributes, as one algorithm or command takes it."""
        return type(self)(**vars(self) | changes)

    def replace_in_command(self: _Kind, **changes: Any) -> _Kind:
        """Return a copy of this parameter with more attributes that differ on the command line."""
        return self.replace(command={**self.command, **changes})

    def on_command_line(self: _Kind) -> _Kind:
        """Return this parameter as the command line takes it."""
        return self.replace(**{"repeatable": self.repeatable or self.per_drone, **self.command})

    def in_dock(self: _Kind) -> _Kind:
        """Return this parameter as the dock shows it."""
        return self.replace(**(self.dock or {}))

    @property
    def allowed(self) -> str:
        """Return the parameter's range in words, if it has one."""
        return ""

    def check(self, value: Any, blamed: str | None = None) -> None:
        """Refuse a value outside the range. The error names the parameter `blamed`, or else this one."""

    def texts(self) -> list[str]:
        """Return all of the parameter's texts that a translator must translate."""
        return [self.title, self.help, self.if_empty]


class Number(Parameter):
    """A number is a quantity, whose default and bounds are in the `unit` that users give it in.

    `noun` starts a message about a value outside the bounds. `core_unit` is the unit that core computes in, where
    that is another, with how many of those make one `unit`. `word` may be typed in place of a number, for an option.
    """

    noun: str = ""
    word: str = ""
    unit: str = ""
    core_unit: tuple[str, float] | None = None
    decimals: int = 1
    above: float | None = None
    at_least: float | None = None
    below: float | None = None
    at_most: float | None = None
    metavar: str = "X"

    def __post_init__(self) -> None:
        if self.decimals and isinstance(self.default, int):
            object.__setattr__(self, "default", float(self.default))

    @property
    def suffix(self) -> str:
        """Return the unit as it follows a number."""
        return self.unit if self.unit in ("", "°", "%") else f" {self.unit}"

    @property
    def unit_in_title(self) -> str:
        return {"°": "degrees", "min": "minutes"}.get(self.unit, self.unit)

    @property
    def bounds(self) -> dict[str, float]:
        bounds = {"above": self.above, "at_least": self.at_least, "below": self.below, "at_most": self.at_most}
        return {name: bound for name, bound in bounds.items() if bound is not None}

    @property
    def typed_range(self) -> tuple[float, float]:
        """Return the least and the most that a widget offers. Where there is no bound, it offers more than is sane."""
        step = 10.0**-self.decimals
        most = _MOST_TYPED.get(self.unit, 1_000_000)
        lowest = self.at_least if self.above is None else self.above + step
        highest = self.at_most if self.below is None else self.below - step
        return -most if lowest is None else lowest, most if highest is None else highest

    @property
    def allowed(self) -> str:
        return range_in_words(unit=self.suffix, **self.bounds).removeprefix("of ")

    def check(self, value: Any, blamed: str | None = None) -> None:
        if value is not None or self.default is not None:
            check_number(value, self._subject, blamed or self.key, unit=self.suffix, **self.bounds)

    def to_core(self, value: Any) -> Any:
        """Return a user's value in core's unit. This is the one place that converts."""
        if self.core_unit is None or value is None:
            return value
        return value * self.core_unit[1]

    def in_core_unit(self) -> Number:
        """Return the same quantity, declared in core's unit."""
        if self.core_unit is None:
            return self
        bounds = {name: self.to_core(bound) for name, bound in self.bounds.items()}
        return self.replace(unit=self.core_unit[0], core_unit=None, default=self.to_core(self.default), **bounds)

    def texts(self) -> list[str]:
        return [*super().texts(), self.unit_in_title]

    @property
    def _subject(self) -> str:
        return self.noun or f"The {self.title[:1].lower()}{self.title[1:]}"


class Count(Number):
    """A count is a whole number."""

    decimals: int = 0
    metavar: str = "N"

    def check(self, value: Any, blamed: str | None = None) -> None:
        if value is not None or self.default is not None:
            check_count(value, self._subject, blamed or self.key, at_least=self.at_least, at_most=self.at_most)


class Choice(Parameter):
    """A choice takes one of some names, or `several`. `choices` is a function where the names must be looked up.

    A choice that `is_open` takes other text too, such as a file's name, wherever text can be typed. A dialog lists
    their `labels.choice_label`. Scripts give the names, so the help ends with a `glossary` of what they stand for. They
    may also give a name's number in the list, so a new name goes at its end.
    """

    choices: Collection[str] | Callable[[], Collection[str]]
    several: bool = False
    is_open: bool = False
    glossary: str = ""

    @property
    def names(self) -> list[str]:
        return list(self.choices() if callable(self.choices) else self.choices)

    def check(self, value: Any, blamed: str | None = None) -> None:
        if not self.is_open and (value is not None or self.default is not None):
            check_choice(value, self.names, self.key.replace("_", " "), blamed or self.key)

    def texts(self) -> list[str]:
        return [*super().texts(), self.glossary]


class Switch(Parameter):
    """A switch is on or off. Its option turns it away from its default."""

    default: bool = False


class Text(Parameter):
    """A text that is the `field_of` another parameter's layer, by that one's key, is picked from a list in dialogs.

    A dialog shows the `example` in the empty field.
    """

    field_of: str = ""
    example: str = ""
    default: str | None = ""


class Label(Text):
    """A label is a short text on one line, such as a call sign."""

    default: str | None = None
    most_letters: int = 40

    def check(self, value: Any, blamed: str | None = None) -> None:
        if value is not None and not (
            isinstance(value, str) and len(value) <= self.most_letters and value.isprintable()
        ):
            raise InputError(
                f"The {self.title.lower()} must be text of up to {self.most_letters} letters, on one line.",
                blamed or self.key,
            )


class Point(Parameter):
    """A point is a position: a click in a dialog, beside a way to type it, and text on the command line."""

    metavar: str = "POSITION"


class File(Parameter):
    """This parameter takes a file to read. `file_filter` is for the file dialog."""

    file_filter: str = ""
    metavar: str = "FILE"

    def texts(self) -> list[str]:
        return [*super().texts(), self.file_filter]


class Layer(Parameter):
    """This parameter takes a layer: one of the project in a dialog, and FILE or FILE|LAYER on the command line.

    One that `may_be_table` may give its places in columns.
    """

    holds: Literal["points", "lines", "polygons", "features", "raster"]
    may_be_table: bool = False
    metavar: str = "FILE"


class Layers(Layer):
    """This parameter takes any number of layers."""

    repeatable: bool = True


class Areas(Layer):
    """This parameter takes polygons from any layers. A dialog takes one, and beside it a list titled `more_title`."""

    holds: Literal["polygons", "features"] = "polygons"
    repeatable: bool = True
    more_title: str
    more_is_advanced: bool = True

    def texts(self) -> list[str]:
        return [*super().texts(), self.more_title]

"""Rules that map OpenStreetMap tags to feature classes."""

from __future__ import annotations

from dataclasses import dataclass

IGNORE = "ignore"
SHAPES = ("point", "line", "area")


@dataclass(frozen=True, kw_only=True)
class TagRule:
    """Elements whose `key` has one of `values` (any, if there are none) and none of `excepted` get the class.

    `shapes` says what they may become. The class `ignore` drops them, whatever other rules say.
    """

    feature_class: str
    key: str
    values: frozenset[str] = frozenset()
    excepted: frozenset[str] = frozenset()
    shapes: frozenset[str] = frozenset(SHAPES)


@dataclass(frozen=True)
class TagTable:
    """A named list of rules."""

    name: str
    rules: tuple[TagRule, ...]

    @property
    def keys(self) -> list[str]:
        """The tag keys that the rules look at."""
        return sorted({rule.key for rule in self.rules})

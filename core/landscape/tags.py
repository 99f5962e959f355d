"""Rules map OpenStreetMap tags to feature classes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..values.vocabulary import SEA

IGNORE = "ignore"
SHAPES = ("point", "line", "area")  # in order of dimension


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

    def accepts(self, tags: Mapping[str, str]) -> bool:
        """Return whether the rule takes an element with these tags. Values count in any letter case."""
        value = tags.get(self.key, "").lower()
        return self.key in tags and value not in self.excepted and (not self.values or value in self.values)


# Read with every table, because the sea lies to its right.
COASTLINE = TagRule(feature_class=SEA, key="natural", values=frozenset({"coastline"}), shapes=frozenset({"line"}))


@dataclass(frozen=True, kw_only=True)
class Relation:
    """An OpenStreetMap relation has tags, and `roles` with the role of each member way by its id."""

    id: int
    tags: Mapping[str, str]
    roles: Mapping[int, str]


@dataclass(frozen=True)
class TagTable:
    """A tag table is a named list of rules."""

    name: str
    rules: tuple[TagRule, ...]

    @property
    def keys(self) -> list[str]:
        """Return the tag keys that the rules look at."""
        return sorted({rule.key for rule in (*self.rules, COASTLINE)})

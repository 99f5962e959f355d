"""Take one value or several as a list, and name the first few of a list in a message."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any


def as_list(given: object) -> list[Any]:
    """Return the members of a list or a tuple. A single value gives a list of one, and None an empty list."""
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


def first_few(names: Iterable[str], most: int = 10, separator: str = ", ") -> str:
    """Return words such as “Hawk, Kite and 3 more”, with at most so many of the names."""
    listed = list(names)
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return separator.join(listed[:most]) + more

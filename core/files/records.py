"""Check the records that stored files keep as JSON, which may have been edited or damaged since."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

_Record = TypeVar("_Record")

DAMAGE = (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError, NotImplementedError)
"""Making values of a damaged record may raise these errors. The last is shapely's answer to a curve."""


def checked(record: _Record) -> _Record:
    """Return a dataclass unchanged. Raise TypeError if a field is not of its declared type, or is not finite."""
    for name, kind in get_type_hints(type(record)).items():
        if not _is_of(getattr(record, name), kind):
            raise TypeError(f"{name} is {getattr(record, name)!r:.40}")
    return record


def _is_of(value: object, kind: Any) -> bool:
    container = get_origin(kind)
    if container is UnionType:
        return any(_is_of(value, each) for each in get_args(kind))
    if container is Mapping:
        return isinstance(value, dict) and all(_is_of(item, get_args(kind)[1]) for item in value.values())
    if container in (tuple, Sequence):
        return isinstance(value, list | tuple) and all(_is_of(item, get_args(kind)[0]) for item in value)
    if kind in (int, float, bool):
        return isinstance(value, int | float) and math.isfinite(value)
    if is_dataclass(value):
        checked(value)
    return isinstance(value, kind)

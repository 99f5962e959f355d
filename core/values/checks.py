"""Checks on single values, with the wording that all of them share."""

from __future__ import annotations

import math
from collections.abc import Collection
from numbers import Integral, Real

from .errors import InputError


def check_number(
    value: float,
    what: str,
    parameter: str,
    *,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
    unit: str = "",
) -> None:
    """Refuse a value that is not a finite number within the given bounds. `what` starts the message."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{what} is {value!r}. Give a finite number.", parameter)
    if (
        (above is None or value > above)
        and (at_least is None or value >= at_least)
        and (below is None or value < below)
        and (at_most is None or value <= at_most)
    ):
        return
    bounds = {"above": above, "of at least": at_least, "below": below, "at most": at_most}
    allowed = " and ".join(f"{word} {bound:,.10g}{unit}" for word, bound in bounds.items() if bound is not None)
    raise InputError(f"{what} is {value:,.10g}{unit}. Give a value {allowed}.", parameter)


def check_count(value: int, what: str, parameter: str, *, at_least: int, at_most: int | None = None) -> None:
    """Refuse a value that is not a whole number within the given bounds."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{what} is {value!r}. Give a whole number.", parameter)
    check_number(value, what, parameter, at_least=at_least, at_most=at_most)


def check_seed(seed: int) -> None:
    """Refuse a seed that numpy's generators would not take."""
    check_count(seed, "The seed", "seed", at_least=0)


def check_choice(value: str, choices: Collection[str], what: str, parameter: str) -> None:
    """Refuse a value that is not one of `choices`."""
    if value not in choices:
        raise InputError(f"There is no {what} “{value}”. Choose one of: {', '.join(choices)}.", parameter)


def check_kind(value: object, kind: type, parameter: str, fix: str) -> None:
    """Refuse an argument of another type than `kind`."""
    if not isinstance(value, kind):
        raise InputError(f"The {parameter} must be a {kind.__name__}, not a {type(value).__name__}. {fix}", parameter)

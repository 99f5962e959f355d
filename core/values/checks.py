"""Check single values, with the wording that all refusals share."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real

from .errors import InputError
from .limits import MAX_TEXT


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
    allowed = range_in_words(above=above, at_least=at_least, below=below, at_most=at_most, unit=unit)
    raise InputError(f"{what} is {value:,.10g}{unit}. Give a value {allowed}.", parameter)


def range_in_words(
    *,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
    unit: str = "",
) -> str:
    """Return the bounds in the words that follow “a value”."""
    bounds = {"above": above, "of at least": at_least, "below": below, "at most": at_most}
    return " and ".join(f"{word} {bound:,.10g}{unit}" for word, bound in bounds.items() if bound is not None)


def check_count(value: int, what: str, parameter: str, *, at_least: float | None, at_most: float | None = None) -> None:
    """Refuse a value that is not a whole number within the given bounds."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{what} is {value!r}. Give a whole number.", parameter)
    check_number(value, what, parameter, at_least=at_least, at_most=at_most)


def check_choice(value: str, choices: Collection[str], what: str, parameter: str) -> None:
    """Refuse a value that is not one of `choices`."""
    if value not in choices:
        raise InputError(f"There is no {what} “{value}”. Choose one of: {', '.join(choices)}.", parameter)


def check_keys(keys: Iterable[str], known: Collection[str], owner: str) -> None:
    """Refuse a key that is not one of `known`. `owner` starts the message."""
    for key in keys:
        if key not in known:
            raise InputError(f"{owner} has no parameter “{key}”. {key_advice(key, known)}", key)


def key_advice(key: str, known: Collection[str]) -> str:
    """Return a sentence with the known keys that are near an unknown one, or else with all."""
    from difflib import get_close_matches  # the plugin loads sooner without it

    by_lower_case = {each.lower(): each for each in known}
    if near := get_close_matches(key.lower(), by_lower_case):
        return f"Did you mean {' or '.join(by_lower_case[each] for each in near)}?"
    return f"Its parameters are: {', '.join(known)}."


def check_kind(value: object, kind: type, parameter: str, fix: str) -> None:
    """Refuse an argument of another type than `kind`."""
    if not isinstance(value, kind):
        raise InputError(f"The {parameter} must be a {kind.__name__}, not a {type(value).__name__}. {fix}", parameter)


def check_text(text: str, parameter: str) -> None:
    """Refuse what is no text, is too long, or holds bytes that a terminal in another encoding has passed on."""
    check_kind(text, str, parameter, "Give it as text.")
    if len(text) > MAX_TEXT:
        raise InputError(f"It has {len(text):,} characters, and the limit is {MAX_TEXT:,}. Shorten it.", parameter)
    if text.encode(errors="replace").decode() != text:
        raise InputError("It holds a letter that cannot be read. Type it again, or give it in UTF-8.", parameter)

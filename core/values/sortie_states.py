"""A sortie or an assignment is in one of these states, which its layer holds in the field `STATE`."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import TypeAlias

from .checks import check_text
from .errors import InputError
from .typed_text import name_key, with_plain_spaces

SORTIE = "sortie"
ASSIGNMENT = "assignment"

PLANNED = "planned"
TASKED = "tasked"
UNDER_WAY = "under way"
FLOWN = "flown"
ABORTED = "aborted"
STATES = (PLANNED, TASKED, UNDER_WAY, FLOWN, ABORTED)
OVER = (FLOWN, ABORTED)
OUT = (TASKED, UNDER_WAY)
BEGUN = (UNDER_WAY, *OVER)

STATE = "state"
FLOWN_SHARE = "flown_share"
"""An aborted sortie was flown for this share of its length, from 0 to 1."""

Marks: TypeAlias = str | Sequence[str] | Mapping[str, str | float]
"""Marks give sorties their states, as in “Hawk/1=flown; Kite/1=40%” or {"Hawk/1": "flown", "Kite/1": 0.4}."""

_PERCENT = re.compile(r"(?:aborted (?:at )?)?(\d{1,3}(?:[.,]\d+)?) ?%", re.ASCII)
_COMMA_BETWEEN_MARKS = re.compile(r"(=[^=;]{1,40}?),(?=[^,;=]{1,200}/ ?\d{1,6} ?=)")
_HOW_TO_MARK = (
    "Write the drone, the sortie's number and a state, as in “Hawk/1=flown”, or “Hawk/1=40%” if it was aborted."
)
_OTHER_WORDS = {"": PLANNED, "underway": UNDER_WAY, "under-way": UNDER_WAY, "done": FLOWN}


def parse_state(text: object, parameter: str | None = None) -> str:
    """Return the state that a word names, in any letter case. None and empty text mean planned."""
    word = name_key("" if text is None else str(text))
    state = _OTHER_WORDS.get(word, word)
    if state not in STATES:
        raise InputError(f"“{str(text)[:40]}” is no state. Give one of: {', '.join(STATES)}.", parameter)
    return state


def as_over(state: str) -> str:
    """Return the state of a task that is known to be over, which is flown unless it was aborted."""
    return state if state in OVER else FLOWN


def parse_marks(marks: Marks | None) -> dict[tuple[str, int], tuple[str, float | None]]:
    """Return the state and any flown share of each sortie that is marked, by its drone's name and its number."""
    if isinstance(marks, Mapping):
        pairs = [(str(sortie), state) for sortie, state in marks.items()]
    else:
        text = marks if isinstance(marks, str) else ";".join(map(str, marks or ()))
        check_text(text, "states")
        text = _COMMA_BETWEEN_MARKS.sub(r"\1;", text)
        items = [item for item in re.split(r"[;\r\n]", text) if with_plain_spaces(item)]
        pairs = [item.rpartition("=")[::2] if "=" in item else (item, "") for item in items]
    parsed: dict[tuple[str, int], tuple[str, float | None]] = {}
    keys = set()
    for sortie, state in pairs:
        drone, _, number = map(with_plain_spaces, sortie.rpartition("/"))
        if not drone or not re.fullmatch("[0-9]{1,6}", number) or state is None or not str(state).strip():
            raise InputError(f"“{sortie.strip()[:60]}” is no sortie with a state. {_HOW_TO_MARK}", "states")
        if (key := (name_key(drone), int(number))) in keys:
            raise InputError(f"{drone}/{number} is given two states. Remove one.", "states")
        keys.add(key)
        parsed[drone, int(number)] = _state_and_share(state)
    return parsed


def _state_and_share(given: str | float) -> tuple[str, float | None]:
    """Read a state, or how far an aborted sortie was flown: as a number from 0 to 1, or as text in per cent."""
    if isinstance(given, int | float) and not isinstance(given, bool):
        share = float(given)
    elif percent := _PERCENT.fullmatch(name_key(str(given))):
        share = float(percent[1].replace(",", ".")) / 100
    else:
        try:
            return parse_state(given), None
        except InputError as error:
            raise InputError(f"{error} For an aborted sortie, give how far it got, such as 40%.", "states") from None
    if not 0 <= share <= 1:
        raise InputError(f"A sortie cannot be flown to {share:.0%}. Give from 0% to 100%.", "states")
    return ABORTED, share


def numbered_apart(teams: Sequence[Hashable], numbers: Sequence[int]) -> list[int]:
    """Return a number for each task that no other of its team has. A 0 or a repeated one becomes the team's next."""
    last: dict[Hashable, int] = {}
    for team, number in zip(teams, numbers, strict=True):
        last[team] = max(last.get(team, 0), number)
    taken: set[tuple[Hashable, int]] = set()
    apart = list(numbers)
    for index, team in enumerate(teams):
        if not apart[index] or (team, apart[index]) in taken:
            apart[index] = last[team] = last[team] + 1
        taken.add((team, apart[index]))
    return apart


def sortie_title(drone: str, number: int, kind: str = SORTIE) -> str:
    """Return words such as “Hawk, sortie 2”, or “Drone 1, sortie 2” for a drone that has only a number."""
    return f"{'Drone ' if drone.isdecimal() and kind == SORTIE else ''}{drone}, {kind} {number}"

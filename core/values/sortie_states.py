"""A sortie or an assignment is in one of these states, which its layer holds in the field `STATE`."""

from __future__ import annotations

from .errors import InputError
from .typed_text import name_key

PLANNED = "planned"
TASKED = "tasked"
UNDER_WAY = "under way"
FLOWN = "flown"
ABORTED = "aborted"
STATES = (PLANNED, TASKED, UNDER_WAY, FLOWN, ABORTED)
OVER = (FLOWN, ABORTED)
BEGUN = (UNDER_WAY, *OVER)

STATE = "state"
FLOWN_SHARE = "flown_share"
"""An aborted sortie was flown for this share of its length, from 0 to 1."""

_OTHER_WORDS = {"": PLANNED, "underway": UNDER_WAY, "done": FLOWN}


def parse_state(text: object, parameter: str | None = None) -> str:
    """Return the state that a word names, in any letter case. None and empty text mean planned."""
    word = name_key("" if text is None else str(text))
    state = _OTHER_WORDS.get(word, word)
    if state not in STATES:
        raise InputError(f"“{str(text)[:40]}” is no state. Give one of: {', '.join(STATES)}.", parameter)
    return state

"""Decode the bytes of a text file."""

from __future__ import annotations

import charset_normalizer

from ..values.errors import InputError
from ..values.feedback import Feedback

# Left free to choose, charset_normalizer takes many short Western tables for another script.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def text_of(data: bytes, name: str, feedback: Feedback) -> str:
    """Return the text of the file called `name`, which is in UTF-8, UTF-16 or Windows-1252.

    A byte-order mark is dropped.
    """
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0)
    # Its ranking can put Windows-1252 before sound UTF-8, such as a table of numbers with the minus sign “−”.
    match = min(matches, key=lambda each: each.encoding != "utf_8", default=None)
    if match is None:
        raise InputError(f"“{name}” is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    if not match.encoding.startswith("utf"):
        feedback.info(f"{name}: read as Windows-1252. If letters come out wrong, save it as UTF-8.")
    return str(match)

"""How roughly a position was given, and telling the user so."""

from __future__ import annotations

from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.position import Position

_ROUGH_M = 100


def place_in_square(first: str, second: str, text: str) -> tuple[float, float, int]:
    """Read the digits of a grid reference, in two groups or all in `first`, which name a part of a 100 km square.

    Gives that part's middle in metres east and north of the square's south-west corner, and its side in metres.
    """
    digits = first + second
    half = len(digits) // 2
    if len(digits) % 2 or (second and len(first) != half) or not 2 <= half <= 5:
        raise InputError(f"In “{text}” the easting and the northing must have equally many digits, from 2 to 5 each.")
    side_m: int = 10 ** (5 - half)
    east_m = (int(digits[:half]) + 0.5) * side_m
    north_m = (int(digits[half:]) + 0.5) * side_m
    return east_m, north_m, side_m


def report_square(text: str, side_m: float, feedback: Feedback) -> None:
    """Warn if `text` names a square so large that its middle may be far from the place."""
    if side_m > _ROUGH_M:
        feedback.warn(
            f"“{text}” names a square about {side_m:,.0f} m across, and its middle is used. "
            "Give a longer reference if the place is known better."
        )


def report_uncertainty(position: Position, uncertainty_m: float, feedback: Feedback) -> None:
    """Repeat the uncertainty that came with a position, as a warning if it is large."""
    message = (
        f"The position {position} comes with an uncertainty of {uncertainty_m:,.0f} m. Its middle is used; only a clue "
        "is spread over its radius."
    )
    if uncertainty_m > _ROUGH_M:
        feedback.warn(message)
    else:
        feedback.info(message)

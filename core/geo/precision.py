"""Telling the user how roughly a position was given."""

from __future__ import annotations

from ..values.feedback import Feedback

_ROUGH_M = 100


def report_square(text: str, side_m: float, feedback: Feedback) -> None:
    """Warn if `text` names a square so large that its middle may be far from the place."""
    if side_m > _ROUGH_M:
        feedback.warn(
            f"“{text}” names a square about {side_m:,.0f} m across, and its middle is used. "
            "Give a longer reference if the place is known better."
        )


def report_uncertainty(uncertainty_m: float, feedback: Feedback) -> None:
    """Repeat the uncertainty that came with a position, as a warning if it is large."""
    message = f"The position comes with an uncertainty of {uncertainty_m:,.0f} m. It is used as if it were exact."
    if uncertainty_m > _ROUGH_M:
        feedback.warn(message)
    else:
        feedback.info(message)

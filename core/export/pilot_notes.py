"""What pilots must know and mission files cannot hold: where and when to take off, and what to set on the aircraft."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..flight.returning import Briefing
from ..geo.notations import notations

NOTES_STEM = "pilot-notes"


def is_pilot_notes(file: Path) -> bool:
    """Return whether a file has the name that an export gives to its notes."""
    return file.match(f"*{NOTES_STEM}-*.txt")


def pilot_notes(briefings: Sequence[Briefing], cautions: Sequence[str], advice: Sequence[str]) -> str:
    """Return the text that goes with the mission files: the cautions, a block for each sortie, and the advice."""
    blocks = [
        "NOTES FOR THE PILOTS\n"
        "Take off exactly where these notes say: all heights count from the ground there.\n"
        "Keep to the take-off times, which count from the start of the search and keep the drones apart.",
        "\n".join(f"! {text}" for text in cautions),
        *map(_block, briefings),
        "\n".join(f"- {text}" for text in advice),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _block(briefing: Briefing) -> str:
    """Return the lines of one sortie."""
    written = notations(briefing.launch)
    ground = "taken to be level"
    if briefing.launch_height_m is not None:
        ground = f"{briefing.launch_height_m:,.0f} m above sea level"
    rows = {
        "Take-off point": "; ".join(written[name] for name in ("Degrees", "MGRS") if name in written),
        "Ground": ground,
        "Take-off time": f"minute {briefing.start_min:,.1f}, for {briefing.flight_min:,.1f} min",
        "Return height": f"{briefing.return_height_m:,} m above take-off",
        "Height limit": f"{briefing.height_limit_m:,.0f} m above take-off",
        "File" if len(briefing.files) == 1 else "Files, in order": ", ".join(briefing.files),
    }
    title = f"Drone {briefing.drone}, sortie {briefing.sortie}"
    if briefing.aircraft is not None:
        title += f" ({briefing.aircraft})"
    return "\n".join([title, *(f"  {heading + ':':<17}{text}" for heading, text in rows.items())])

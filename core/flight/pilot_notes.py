"""What pilots must know and mission files cannot hold: where and when to take off, and what to set on the aircraft."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..geo.notations import notations
from ..geo.projection import to_position
from ..values.position import Position
from .plan import Plan
from .returning import Return

NOTES_STEM = "pilot-notes"


@dataclass(frozen=True, kw_only=True)
class Briefing:
    """The figures of one sortie. Heights are above the `launch` point, whose own above the sea is `launch_height_m`.

    A drone has one return height and one height limit for all its sorties. `files` are the names of its mission files,
    in the order in which they are flown.
    """

    drone: str
    sortie: int
    aircraft: str | None
    launch: Position
    launch_height_m: float | None
    start_min: float
    flight_min: float
    return_height_m: int
    height_limit_m: float
    files: tuple[str, ...] = ()


def is_pilot_notes(file: Path) -> bool:
    """Return whether a file has the name that an export gives to its notes."""
    return file.match(f"*{NOTES_STEM}-*.txt")


def briefings_of(plan: Plan, returns: Sequence[Return]) -> list[Briefing]:
    """Return a briefing for each of the plan's flights, from the `returns_of` it."""
    briefings = []
    for flight, owner, number, home in zip(plan.flights, plan.owners, plan.sortie_numbers, returns, strict=True):
        own = [each for each, its_owner in zip(returns, plan.owners, strict=True) if its_owner == owner]
        return_m = math.ceil(max(each.return_m for each in own))
        limit_m = max(each.height_limit_m for each in own)
        if flight.drone.max_height_m is not None and return_m <= flight.drone.max_height_m:
            limit_m = min(limit_m, flight.drone.max_height_m)
        briefings.append(
            Briefing(
                drone=flight.drone.name,
                sortie=number,
                aircraft=flight.drone.aircraft,
                launch=to_position(flight.xy[0, 0], flight.xy[0, 1], plan.crs),
                launch_height_m=home.ground_m,
                start_min=round(flight.start_s / 60, 2),
                flight_min=round(flight.duration_s / 60, 2),
                return_height_m=return_m,
                height_limit_m=float(limit_m),
            )
        )
    return briefings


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

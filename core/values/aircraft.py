"""Types of aircraft: the presets, and what a team's own is made of."""

from __future__ import annotations

import csv
from dataclasses import dataclass
from functools import cache

from .checks import check_kind, check_number
from .errors import InputError
from .product import DATA_FOLDER

PRESETS_FILE = DATA_FOLDER / "aircraft.csv"
FIGURES = ("climb_mps", "descent_mps", "acceleration_mps2")
"""What the clock needs to know of an aircraft."""

SLOWEST_MPS = 0.1
FASTEST_MPS = 30
LONGEST_BATTERY_MIN = 1440


@dataclass(frozen=True, kw_only=True)
class Aircraft:
    """A type of multicopter, for `Mission(aircraft=...)`. A preset needs only its name there, such as "M3T".

    Attributes:
        name: What plans and logs call it.
        climb_mps: The fastest climb, in metres a second.
        descent_mps: The fastest descent, in metres a second.
        battery_min: The minutes until a battery is empty, or None if each mission gives them.
        acceleration_mps2: The hardest level acceleration, in metres a second squared.
        source: Where the figures come from.

    Example:
        >>> ours = Aircraft(name="Our quad", climb_mps=4, descent_mps=3, battery_min=25)
        >>> Mission(aircraft=ours).return_to_launch
        True
    """

    name: str
    climb_mps: float
    descent_mps: float
    battery_min: float | None = None
    acceleration_mps2: float = 2.5
    source: str = ""

    def __post_init__(self) -> None:
        check_kind(self.name, str, "name", "Give the aircraft's name as text.")
        if not self.name.strip():
            raise InputError("The aircraft has no name. Give it one.", "aircraft")
        for rate_mps, noun in ((self.climb_mps, "The climb rate"), (self.descent_mps, "The descent rate")):
            check_number(rate_mps, noun, "aircraft", at_least=SLOWEST_MPS, at_most=FASTEST_MPS, unit=" m/s")
        check_number(self.acceleration_mps2, "The acceleration", "aircraft", at_least=0.1, at_most=20, unit=" m/s²")
        if self.battery_min is not None:
            noun = "The battery's time"
            check_number(self.battery_min, noun, "aircraft", above=0, at_most=LONGEST_BATTERY_MIN, unit=" min")


@cache
def presets() -> dict[str, Aircraft]:
    with PRESETS_FILE.open(encoding="utf-8", newline="") as file:
        return {
            row["name"]: Aircraft(
                name=row["name"],
                battery_min=float(row["battery_min"]) if row["battery_min"] else None,
                source=row["source"],
                **{figure: float(row[figure]) for figure in FIGURES},
            )
            for row in csv.DictReader(file)
        }


def find_preset(name: str) -> Aircraft | None:
    """In any letter case, and with or without spaces."""
    plain = name.replace(" ", "").casefold()
    return next((preset for key, preset in presets().items() if key.casefold() == plain), None)


def as_aircraft(aircraft: object) -> Aircraft:
    """A preset's name, or an `Aircraft`."""
    found = find_preset(aircraft) if isinstance(aircraft, str) else aircraft
    if not isinstance(found, Aircraft):
        raise InputError(
            f"There is no aircraft “{aircraft}”. Name one of {', '.join(presets())}, or give a table of your own (in "
            "Python, through read_aircraft).",
            "aircraft",
        )
    return found

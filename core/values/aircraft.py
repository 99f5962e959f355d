"""A type of aircraft is one of the presets, or a team's own."""

from __future__ import annotations

import csv
from dataclasses import dataclass
from functools import cache

from . import cameras
from .cameras import Camera, as_camera
from .checks import check_choice, check_kind, check_number
from .errors import InputError
from .product import DATA_FOLDER
from .typed_text import name_key

PRESETS_FILE = DATA_FOLDER / "aircraft.csv"
IDEAL = "ideal"
"""The paper's drone sees all in a disc, and its time is length / speed."""
USUAL_AIRCRAFT = "M3T"
FIGURES = ("climb_mps", "descent_mps", "acceleration_mps2")
"""The clock needs these figures of an aircraft."""
RATINGS = ("airspeed_mps", "wind_rating_mps", "height_cap_m")
"""These figures limit an aircraft, where they are known."""
OPTIONAL_FIGURES = ("battery_min", "top_speed_mps", *RATINGS)
CORNERS = ("through", "stop")
USUAL_AIRSPEED_MPS = 11.6
"""ArduCopter's simulated aircraft makes this much way through the air."""
_USABLE_TOP_SPEED = 0.8  # on a mission, which is measured in that simulator

SLOWEST_MPS = 0.1
FASTEST_MPS = 30
LONGEST_BATTERY_MIN = 1440


@dataclass(frozen=True, kw_only=True)
class Aircraft:
    """This describes a type of multicopter for `Mission(aircraft=...)`. A preset, such as "M3T", needs only its name.

    Attributes:
        name: What plans and logs call it.
        climb_mps: The fastest climb, in metres a second.
        descent_mps: The fastest descent, in metres a second.
        battery_min: The minutes that a battery lasts in a hover at sea level, or None if each mission gives them.
        acceleration_mps2: The hardest level acceleration, in metres a second squared.
        top_speed_mps: The fastest that it flies, in metres a second, or None if that is not known.
        airspeed_mps: The fastest that it makes way through the air on a mission; by default 0.8 of the top speed.
        wind_rating_mps: The strongest wind in which it may fly, in metres a second, or None if that is not known.
        height_cap_m: The most that it can climb above its take-off, in metres, or None if it has no such cap.
        corners: "through" or "stop": how it takes its waypoints, unless a mission says otherwise.
        camera: The camera that it usually has: a preset's name, or a `Camera`. Unless you say, one like the M3T's
            is assumed.
        carries: The names of all preset cameras that it can have. If there are none, it can have any.
        source: Where the figures come from.

    Example:
        >>> ours = Aircraft(name="Our quad", climb_mps=4, descent_mps=3, battery_min=25)
        >>> Mission(aircraft=ours).with_defaults().budget_m
        12000.0
    """

    name: str
    climb_mps: float
    descent_mps: float
    battery_min: float | None = None
    acceleration_mps2: float = 2.5
    top_speed_mps: float | None = None
    airspeed_mps: float | None = None
    wind_rating_mps: float | None = None
    height_cap_m: float | None = None
    corners: str = "through"
    camera: str | Camera = "M3T-thermal"
    carries: tuple[str, ...] = ()
    source: str = ""

    def __post_init__(self) -> None:
        check_kind(self.name, str, "name", "Give the aircraft's name as text.")
        if not self.name.strip():
            raise InputError("The aircraft has no name. Give it one.", "aircraft")
        if is_ideal(self.name):
            raise InputError(f"The name {IDEAL} is that of the paper's drone. Give the aircraft another.", "aircraft")
        if as_camera(self.camera).is_on_foot:
            raise InputError(f"{self.camera} is a team on foot, and no aircraft's camera. Name a camera.", "aircraft")
        self._check_figures()
        if self.airspeed_mps is None and self.top_speed_mps is not None:
            object.__setattr__(self, "airspeed_mps", round(_USABLE_TOP_SPEED * self.top_speed_mps, 2))

    def _check_figures(self) -> None:
        """Refuse a figure that no multicopter has."""
        if self.top_speed_mps is not None:
            check_number(self.top_speed_mps, "The top speed", "aircraft", above=0, at_most=100, unit=" m/s")
        for speed_mps, noun in ((self.airspeed_mps, "The airspeed"), (self.wind_rating_mps, "The wind rating")):
            if speed_mps is not None:
                check_number(speed_mps, noun, "aircraft", at_least=SLOWEST_MPS, at_most=100, unit=" m/s")
        if self.height_cap_m is not None:
            check_number(self.height_cap_m, "The height cap", "aircraft", at_least=10, at_most=10_000, unit=" m")
        check_choice(self.corners, CORNERS, "way to take corners", "aircraft")
        for rate_mps, noun in ((self.climb_mps, "The climb rate"), (self.descent_mps, "The descent rate")):
            check_number(rate_mps, noun, "aircraft", at_least=SLOWEST_MPS, at_most=FASTEST_MPS, unit=" m/s")
        check_number(self.acceleration_mps2, "The acceleration", "aircraft", at_least=0.1, at_most=20, unit=" m/s²")
        if self.battery_min is not None:
            noun = "The battery's time"
            check_number(self.battery_min, noun, "aircraft", above=0, at_most=LONGEST_BATTERY_MIN, unit=" min")

    def can_carry(self, camera: Camera) -> bool:
        """Return whether it can have this camera. A team's own camera need only be of a kind that it has."""
        if camera.is_on_foot:
            return False
        if not self.carries:
            return True
        if cameras.find_preset(camera.name) == camera:
            return camera.name in self.carries
        return camera.kind in (as_camera(name).kind for name in self.carries)


@cache
def presets() -> dict[str, Aircraft]:
    """Return the preset aircraft by their names."""
    with PRESETS_FILE.open(encoding="utf-8", newline="") as file:
        return {
            row["name"]: Aircraft(
                name=row["name"],
                corners=row["corners"],
                camera=row["camera"],
                carries=tuple(row["carries"].split()),
                source=row["source"],
                **{name: float(row[name]) for name in (*FIGURES, *OPTIONAL_FIGURES) if row[name]},
            )
            for row in csv.DictReader(file)
        }


def aircraft_choices() -> list[str]:
    """Return the names that users choose from: the presets, and the paper's drone."""
    return [*presets(), IDEAL]


def is_ideal(aircraft: object) -> bool:
    """Return whether this is the name of the paper's drone, in any letter case."""
    return isinstance(aircraft, str) and name_key(aircraft) == IDEAL


def aircraft_for(camera: Camera | None) -> Aircraft:
    """Return the aircraft that flies where none is named: the M3T, or else the first preset that has the camera."""
    candidates = [presets()[USUAL_AIRCRAFT], *presets().values()]
    return next(each for each in candidates if camera is None or each.can_carry(camera))


def find_preset(name: str) -> Aircraft | None:
    """Return the preset aircraft of this name, in any letter case and with or without spaces, or None."""
    plain = name_key(name).replace(" ", "")
    return next((preset for key, preset in presets().items() if key.casefold() == plain), None)


def as_aircraft(aircraft: object) -> Aircraft:
    """Return the aircraft for a preset's name or an `Aircraft`, and refuse anything else."""
    found = find_preset(aircraft) if isinstance(aircraft, str) else aircraft
    if not isinstance(found, Aircraft):
        raise InputError(
            f"There is no aircraft “{aircraft}”. Name one of {', '.join(aircraft_choices())}, or give a table of your "
            "own (in Python, through read_aircraft).",
            "aircraft",
        )
    return found

"""A camera is one of the presets or a team's own, and knows how well it shows a person."""

from __future__ import annotations

import csv
import math
import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from .checks import check_choice, check_kind, check_number
from .errors import InputError
from .product import DATA_FOLDER
from .typed_text import name_key

PRESETS_FILE = DATA_FOLDER / "cameras.csv"
FOOT = "foot"
DOG = "dog"
NIGHT_ON_FOOT = "foot-night"
CYCLES_FOR_HALF = {"thermal": 3.0, "colour": 6.4}
"""Half of all persons are noticed at these cycles across them, Johnson's N50. These and the next two are assumed."""
PERSON_M = 0.75
BEST_POD = 0.85

FRAME_FIGURES = ("width_px", "height_px", "diagonal_deg")
_NUMBER = r"(\d+(?:\.\d+)?)"
_WITH_FRAME = re.compile(rf"(.+) \((thermal|colour), {_NUMBER}x{_NUMBER} px, {_NUMBER} deg\)")
_ON_FOOT = re.compile(rf"(.+) \(foot, {_NUMBER} m\)")


@dataclass(frozen=True, kw_only=True)
class Camera:
    """This describes a camera or a team on foot. In a `Mission`, a preset such as "M3T-thermal" needs only its name.

    Attributes:
        name: What plans and logs call it.
        kind: "thermal", "colour", or "foot" for searchers on the ground.
        width_px: The pixels along the picture's long side.
        height_px: The pixels along its short side.
        diagonal_deg: The angle across the picture's diagonal, in degrees, which is the one that makers quote.
        sweep_width_m: For a team on foot, in place of those three: its effective sweep width, in metres.
        source: Where the figures come from.

    Example:
        >>> ours = Camera(name="Ours", kind="thermal", width_px=640, height_px=512, diagonal_deg=61)
        >>> round(2 * Mission(camera=ours, altitude_m=80).footprint_radius_m)
        74
    """

    name: str
    kind: str
    width_px: float = 0
    height_px: float = 0
    diagonal_deg: float = 0
    sweep_width_m: float = 0
    source: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        check_kind(self.name, str, "name", "Give the camera's name as text.")
        if not self.name.strip():
            raise InputError("The camera has no name. Give it one.", "camera")
        check_choice(self.kind, (*CYCLES_FOR_HALF, FOOT), "kind of camera", "camera")
        if self.is_on_foot:
            check_number(self.sweep_width_m, "The sweep width", "camera", at_least=1, at_most=1_000, unit=" m")
            return
        check_number(self.width_px, "The picture's width", "camera", at_least=16, at_most=30_000, unit=" pixels")
        check_number(self.height_px, "The picture's height", "camera", at_least=16, at_most=30_000, unit=" pixels")
        check_number(self.diagonal_deg, "The diagonal angle", "camera", at_least=2, at_most=160, unit="°")

    def __str__(self) -> str:
        """Return a preset's name, or else the name with all figures. `as_camera` reads both."""
        if find_preset(self.name) == self:
            return self.name
        if self.is_on_foot:
            return f"{self.name} (foot, {self.sweep_width_m:.10g} m)"
        return f"{self.name} ({self.kind}, {self.width_px:.10g}x{self.height_px:.10g} px, {self.diagonal_deg:.10g} deg)"

    @property
    def is_on_foot(self) -> bool:
        return self.kind == FOOT

    @property
    def is_dog(self) -> bool:
        """Return whether it stands for a dog, whose sweep width is the handler's word and needs no light."""
        return self.is_on_foot and self.name == DOG

    @property
    def focal_px(self) -> float:
        """Return the focal length of the pinhole that has this picture."""
        return math.hypot(self.width_px, self.height_px) / (2 * math.tan(math.radians(self.diagonal_deg) / 2))

    @property
    def half_frame(self) -> tuple[float, float]:
        """Return half the picture's width and height on the ground, for each metre of depth along the axis."""
        return self.width_px / (2 * self.focal_px), self.height_px / (2 * self.focal_px)

    def noticing(self, depth_m: Any) -> Any:
        """Return the chance to notice an uncovered person at a depth along the axis, or at an array of depths."""
        cycles = PERSON_M * self.focal_px / (2 * depth_m)
        ratio = cycles / CYCLES_FOR_HALF[self.kind]
        return BEST_POD / (1 + ratio ** -(2.7 + 0.7 * ratio))


@cache
def presets() -> dict[str, Camera]:
    """Return the preset cameras by their names."""
    with PRESETS_FILE.open(encoding="utf-8", newline="") as file:
        return {
            row["name"]: Camera(
                name=row["name"],
                kind=row["kind"],
                source=row["source"],
                **{figure: float(row[figure] or 0) for figure in (*FRAME_FIGURES, "sweep_width_m")},
            )
            for row in csv.DictReader(file)
        }


def find_preset(name: str) -> Camera | None:
    """Return the preset camera of this name, in any letter case and with a space or a hyphen, or None."""
    plain = name_key(name).replace(" ", "-")
    return next((preset for key, preset in presets().items() if key.casefold() == plain), None)


def find_camera(text: str) -> Camera | None:
    """Return the camera for which `str` gives this text, or None."""
    if match := _WITH_FRAME.fullmatch(text):
        name, kind, width, height, diagonal = match.groups()
        return Camera(
            name=name, kind=kind, width_px=float(width), height_px=float(height), diagonal_deg=float(diagonal)
        )
    if match := _ON_FOOT.fullmatch(text):
        return Camera(name=match[1], kind=FOOT, sweep_width_m=float(match[2]))
    return find_preset(text)


def as_camera(camera: object) -> Camera:
    """Return the camera for a preset's name or a `Camera`, and refuse anything else."""
    found = find_camera(camera) if isinstance(camera, str) else camera
    if not isinstance(found, Camera):
        raise InputError(
            f"There is no camera “{camera}”. Name one of {', '.join(presets())}, or give a table of your own (in "
            "Python, through read_camera).",
            "camera",
        )
    return found

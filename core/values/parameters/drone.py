"""The settings that each drone may have of its own."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

from .. import cameras, limits
from ..aircraft import FASTEST_MPS, SLOWEST_MPS, Aircraft, presets
from ..cameras import Camera, as_camera
from ..errors import InputError
from .fields import check_declared, declared
from .kinds import Choice, Number


class UsualPod(float):
    """An update's POD where the user names none. It overrules what a plan records, but yields to a camera."""


def _rate(title: str, help: str) -> Number:
    return Number(
        title=title,
        help=help,
        if_empty="the aircraft's own",
        unit="m/s",
        at_least=SLOWEST_MPS,
        at_most=FASTEST_MPS,
        per_drone=True,
        advanced=True,
        dock=None,
    )


@dataclass(frozen=True, kw_only=True)
class DroneSettings:
    """A `Number` or `Choice` that is declared here is a field of `Mission` and `Drone`, and path layers record it.

    It is also an option of the commands, a parameter of the algorithms and a widget of the dock, unless its `steps`
    and `dock` say otherwise.
    """

    altitude_m: float = declared(
        Number(
            title="Altitude",
            help="The height above the ground.",
            default=80,
            unit="m",
            above=0,
            dock={"at_least": 2, "at_most": 2000, "decimals": 0},
        )
    )
    fov_deg: float = declared(
        Number(
            title="Field of view",
            help="Without a camera, the drone sees a disc with a radius of altitude × tan(this full angle / 2).",
            default=45,
            unit="°",
            above=0,
            below=180,
            dock={"title": "View", "at_least": 1, "at_most": 170},
        )
    )
    speed_mps: float = declared(
        Number(
            title="Speed",
            help="The speed over the ground.",
            default=10,
            unit="m/s",
            at_least=0.01,
            at_most=1_000,
            dock={"at_least": 0.5, "at_most": 100},
        )
    )
    aircraft: str | Aircraft | Sequence[str | Aircraft] | None = declared(  # noqa: RUF009
        Choice(
            title="Aircraft",
            help="With one, time counts take-off, climbs, corners, the way home and landing. Planned sorties then "
            "return on their battery, and the drones stay apart.",
            if_empty="time is length / speed",
            choices=presets,
            glossary="M3E and M3T are DJI's Mavic 3, and the other names with M its Matrices; a T has a thermal "
            "camera. Mini4Pro is DJI's too, X10 is Skydio's, and ardupilot is a copter with ArduPilot's defaults.",
            is_open=True,
            per_drone=True,
            metavar="NAME|FILE",
            dock={"default": "M3T"},
        )
    )
    camera: str | Camera | Sequence[str | Camera] | None = declared(  # noqa: RUF009
        Choice(
            title="Camera",
            help="With one, the swath is its picture's, and the POD falls with height and under trees, by assumed "
            "constants. The names foot and foot-night are teams on the ground.",
            if_empty="a disc, with one POD for all ground",
            choices=cameras.presets,
            glossary="The other names start with the aircraft, or with DJI's Zenmuse H20T or H30T; wide is its colour "
            "camera.",
            is_open=True,
            per_drone=True,
            metavar="NAME|FILE",
        )
    )
    climb_mps: float | Sequence[float] | None = declared(_rate("Climb rate", "The aircraft's fastest climb."))
    descent_mps: float | Sequence[float] | None = declared(_rate("Descent rate", "The aircraft's fastest descent."))
    acceleration_mps2: float | None = declared(
        Number(
            title="Acceleration",
            help="The aircraft's hardest level acceleration.",
            if_empty="the aircraft's own",
            unit="m/s²",
            at_least=0.1,
            at_most=20,
            advanced=True,
            steps=("plan", "score", "export", "benchmark"),
            dock=None,
        )
    )
    corners: str = declared(
        Choice(
            title="Corners",
            help="Whether the aircraft flies through its waypoints, or stops at each.",
            choices=("through", "stop"),
            default="through",
            advanced=True,
            steps=("plan", "score", "export", "benchmark"),
            dock=None,
        )
    )
    max_height_m: float | None = declared(
        Number(
            title="Height limit",
            help="The most above the launch point that an aircraft may fly. Plans go around ground that needs more.",
            if_empty="no limit",
            unit="m",
            decimals=0,
            above=0,
            at_most=10_000,
            advanced=True,
            steps=("plan", "export"),
            dock={"title": "Height limit"},
        )
    )
    ceiling_m: float | None = declared(
        Number(
            title="Ceiling",
            help="The most above the ground that a drone may fly. An altitude that is chosen for you stays under it.",
            if_empty="120 m, for an altitude that is chosen for you",
            unit="m",
            decimals=0,
            above=0,
            at_most=2_000,
            advanced=True,
            steps=("plan",),
            dock=None,
        )
    )
    max_range_m: float | None = declared(
        Number(
            title="Range from the pilot",
            help="The farthest from the launch point that an aircraft may fly.",
            if_empty="no limit",
            unit="m",
            decimals=0,
            at_least=10,
            at_most=1_000_000,
            advanced=True,
            steps=("plan", "export"),
            dock={"title": "Range", "at_most": 99_999},
        )
    )
    separation_m: float = declared(
        Number(
            title="Separation",
            help="Drones that are nearer than this across, and than the vertical separation in height, are too near.",
            default=30,
            unit="m",
            decimals=0,
            at_least=1,
            at_most=1_000,
            advanced=True,
            steps=("plan", "score", "export"),
            dock=None,
        )
    )
    vertical_separation_m: float = declared(
        Number(
            title="Vertical separation",
            help="Drones that differ by this much in height may cross. Their return heights differ by it too.",
            default=10,
            unit="m",
            decimals=0,
            at_least=1,
            at_most=1_000,
            advanced=True,
            steps=("plan", "score", "export"),
            dock=None,
        )
    )
    pod: float = declared(
        Number(
            title="POD per pass",
            noun="The POD",
            help="The chance that one pass detects a person in view. It is yours to judge, unless a camera gives it.",
            default=1,
            decimals=2,
            above=0,
            at_most=1,
            steps=("score", "update"),
            command={"default": None, "if_empty": "as the paths record it, or else the camera's, or else 1"},
        )
    )
    sweep_width_m: float | None = declared(
        Number(
            title="Effective sweep width",
            noun="The sweep width",
            help="In place of the POD, which is then 1 - exp(-sweep width / swath).",
            unit="m",
            at_least=0.001,
            instead_of="pod",
            advanced=True,
            steps=("score", "update"),
        )
    )

    def __post_init__(self) -> None:
        check_declared(self)
        if isinstance(self.camera, tuple):
            object.__setattr__(self, "camera", tuple(map(as_camera, self.camera)))
        elif self.camera is not None:
            object.__setattr__(self, "camera", as_camera(self.camera))
        if not limits.MIN_FOOTPRINT_RADIUS_M <= self.footprint_radius_m <= limits.MAX_FOOTPRINT_RADIUS_M:
            has_camera = self.camera is not None
            subject = "The camera" if has_camera else f"A field of view of {self.fov_deg:g}°"
            raise InputError(
                f"{subject} at {self.altitude_m:g} m sees a footprint with a radius of "
                f"{self.footprint_radius_m:,.4g} m. Change the {'camera' if has_camera else 'field of view'} or the "
                f"altitude so that it lies between {limits.MIN_FOOTPRINT_RADIUS_M:g} and "
                f"{limits.MAX_FOOTPRINT_RADIUS_M:,g} m.",
                "camera" if has_camera else "fov_deg",
            )

    @property
    def footprint_radius_m(self) -> float:
        """How far to each side the camera sees level ground. Of several cameras, the narrowest counts."""
        if self.camera is None:
            return self.altitude_m * math.tan(math.radians(self.fov_deg) / 2)
        listed = self.camera if isinstance(self.camera, tuple) else [self.camera]
        return min(self.radius_with(as_camera(camera)) for camera in listed)

    def radius_with(self, camera: Camera) -> float:
        """A team on foot is taken to look one sweep width to each side."""
        if camera.is_on_foot:
            return self.sweep_width_m or camera.sweep_width_m
        return self.altitude_m * camera.half_frame[0]

    @classmethod
    def is_number(cls, key: str) -> bool:
        return any(each.name == key and isinstance(each.metadata.get("parameter"), Number) for each in fields(cls))

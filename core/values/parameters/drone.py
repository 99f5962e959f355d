"""Each drone may have its own value of these settings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .. import cameras
from ..aircraft import CORNERS, FASTEST_MPS, IDEAL, SLOWEST_MPS, USUAL_AIRCRAFT, Aircraft, presets
from ..cameras import Camera, as_camera
from .fields import check_declared, declared, parameters_of
from .kinds import Choice, Count, Label, Number

WALKING_MPS = 0.8
"""Unless it is told otherwise, a team on foot walks at Tobler's pace off paths and on level ground, about 3 km/h."""


_NUMBER_OF_IDEAL = 13


def _numbered_aircraft() -> list[str]:
    """Return the aircraft to choose from, in an order in which a new preset changes no other's number."""
    names = list(presets())
    names.insert(_NUMBER_OF_IDEAL, IDEAL)
    return names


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
    """A `Number` or `Choice` that is declared here is a field of `Mission` and `Resource`, and path layers record it.

    It is also an option of the commands, a parameter of the algorithms and a widget of the dock, unless its `steps`
    and `dock` say otherwise. A field is None unless it is given; `flight.resolving` decides what counts then.
    """

    altitude_m: float | None = declared(
        Number(
            title="Altitude",
            help="The height above the ground.",
            default=80,
            unit="m",
            above=0,
            dock={"at_least": 2, "at_most": 2000, "decimals": 0},
        )
    )
    fov_deg: float | None = declared(
        Number(
            title="Field of view",
            help="In place of a camera: the drone sees a disc with a radius of altitude × tan(this full angle / 2), "
            "and trees hide nobody.",
            default=45,
            if_empty="the camera's, or 45° for ideal",
            unit="°",
            above=0,
            below=180,
            dock={"title": "View", "at_least": 1, "at_most": 170},
        )
    )
    speed_mps: float | None = declared(
        Number(
            title="Speed",
            help="The speed over the ground, as far as the wind allows.",
            default=10,
            if_empty=f"10 m/s, or {WALKING_MPS:g} on foot",
            unit="m/s",
            at_least=0.01,
            at_most=1_000,
            dock={"default": 10, "if_empty": "", "at_least": 0.5, "at_most": 100},
        )
    )
    aircraft: str | Aircraft | Sequence[str | Aircraft] | None = declared(  # noqa: RUF009
        Choice(
            title="Aircraft",
            help="Its time counts take-off, climbs, corners, the way home and landing. Planned sorties return on "
            "their battery, and the drones stay apart. The paper's drone, ideal, has none of that: it sees all in a "
            "disc, and its time is length / speed.",
            default=USUAL_AIRCRAFT,
            if_empty=f"{USUAL_AIRCRAFT}, or the aircraft of the camera",
            choices=_numbered_aircraft,
            glossary="M3E and M3T are DJI's Mavic 3, and the other names with M its Matrices; a T has a thermal "
            "camera. Mini4Pro is DJI's too, X10 is Skydio's, and ardupilot is a copter with ArduPilot's defaults.",
            is_open=True,
            per_drone=True,
            metavar="NAME|FILE",
        )
    )
    camera: str | Camera | Sequence[str | Camera | None] | None = declared(  # noqa: RUF009
        Choice(
            title="Camera",
            help="The swath is its picture's, and the POD falls with height and under trees, by assumed constants. "
            "The names foot and foot-night are teams on the ground.",
            if_empty="the aircraft's own",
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
    airspeed_mps: float | Sequence[float] | None = declared(
        Number(
            title="Top airspeed",
            help="The fastest that the aircraft makes way through the air on a mission. Against the wind, it limits "
            "the speed over the ground.",
            if_empty="the aircraft's own",
            unit="m/s",
            at_least=SLOWEST_MPS,
            at_most=100,
            per_drone=True,
            advanced=True,
            steps=("plan", "score", "export", "benchmark"),
            dock=None,
        )
    )
    wind_rating_mps: float | None = declared(
        Number(
            title="Wind rating",
            help="The strongest wind in which the aircraft may fly.",
            unit="m/s",
            at_least=SLOWEST_MPS,
            at_most=100,
            steps=(),
            dock=None,
        )
    )
    height_cap_m: float | None = declared(
        Number(
            title="Height cap",
            help="The most that the aircraft can climb above its take-off.",
            unit="m",
            at_least=10,
            at_most=10_000,
            steps=(),
            dock=None,
        )
    )
    corners: str | None = declared(
        Choice(
            title="Corners",
            help="Whether the aircraft flies through its waypoints, or stops at each.",
            choices=CORNERS,
            default="through",
            if_empty="the aircraft's own way",
            advanced=True,
            steps=("plan", "score", "export", "benchmark"),
            dock=None,
        )
    )
    link: str | None = declared(
        Choice(
            title="Radio link",
            help="keep: an aircraft stays in sight of its launch point, and turns home if the link is lost. ignore: "
            "for a relay or a mobile network; it may fly behind the terrain, and carries on without a link.",
            choices=("keep", "ignore"),
            default="keep",
            advanced=True,
            steps=("plan", "score", "export", "benchmark"),
        )
    )
    max_height_m: float | None = declared(
        Number(
            title="Height limit",
            help="The most above the launch point that an aircraft may fly. Plans go around ground that needs more.",
            if_empty="the aircraft's own cap",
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
            default=120,
            if_empty="120 m, or none for ideal",
            unit="m",
            decimals=0,
            above=0,
            at_most=2_000,
            advanced=True,
            steps=("plan", "score", "export"),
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
    separation_m: float | None = declared(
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
    vertical_separation_m: float | None = declared(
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
    pod: float | None = declared(
        Number(
            title="POD per pass",
            noun="The POD",
            help="The chance that one pass detects a person in view, in place of the camera's own.",
            if_empty="the camera's, or 1 for a disc",
            decimals=2,
            above=0,
            at_most=1,
            steps=("plan", "score", "update"),
            dock=None,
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
    searchers: int | None = declared(
        Count(
            title="Searchers",
            noun="The number of searchers",
            help="How many search side by side in a team on foot, or how many dogs. Each has the sweep width.",
            if_empty="1",
            at_least=1,
            at_most=100,
            steps=(),
            dock=None,
        )
    )
    call_sign: str | None = declared(
        Label(title="Call sign", help="What it is called on the radio.", steps=(), dock=None)
    )
    radio_channel: str | None = declared(
        Label(title="Radio channel", help="The channel or frequency on which it is called.", steps=(), dock=None)
    )

    def __post_init__(self) -> None:
        check_declared(self)
        if isinstance(self.camera, tuple):
            object.__setattr__(self, "camera", tuple(None if each is None else as_camera(each) for each in self.camera))
        elif self.camera is not None:
            object.__setattr__(self, "camera", as_camera(self.camera))


LIMITS = tuple(name for name in parameters_of(DroneSettings) if name.startswith("max_"))
"""These settings limit where a drone may go from its launch point. None is no limit."""

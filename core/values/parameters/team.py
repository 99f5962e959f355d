"""All drones of a mission share these settings, unless a team's row gives its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .. import limits
from ..aircraft import LONGEST_BATTERY_MIN
from ..position import Position
from ..vocabulary import KINDS
from .day import TIME_ZONE, WITH_WIND, DaySettings
from .drone import DroneSettings
from .fields import declared, setting
from .kinds import Choice, Count, Number, Point, Switch, Text

Place = str | Position | tuple[float, float]

_METRES = ("m", 1000)
_SECONDS = ("s", 60)
_MINUTES_A_DAY = 1440


@dataclass(frozen=True, kw_only=True)
class RecordedSettings(DaySettings, DroneSettings):
    """These are the settings of a `Resource` that each line of a path layer records under their own names."""


@dataclass(frozen=True, kw_only=True)
class TeamSettings(RecordedSettings):
    """These are the fields of `Mission`. One declared here reaches the front ends as one of `DroneSettings` does."""

    drones: int = declared(
        Count(
            title="Number of drones",
            help="All start at time 0, but aircraft that share a launch point take off in turn.",
            default=5,
            if_empty="5, or the rows of the team table",
            at_least=1,
            at_most=limits.MAX_DRONES,
            steps=("plan",),
            dock={"title": "Drones", "default": 5, "if_empty": "", "at_most": 50},
        )
    )
    kind: str | None = declared(
        Choice(
            title="Kind",
            help="A drone, a team on foot, or a dog with its handler. A dog's sweep width must be given.",
            choices=KINDS,
            if_empty="drone",
            steps=(),
            dock=None,
        )
    )
    budget_m: float | None = declared(
        Number(
            key="budget_km",
            title="Budget per drone",
            noun="The budget",
            help="How far each drone may fly in a sortie, the way to its part of the pattern included. An "
            "aircraft's battery may end it sooner.",
            default=20,
            if_empty="all of the battery, 20 km for ideal, or 4 hours on foot",
            unit="km",
            core_unit=_METRES,
            decimals=2,
            above=0,
            at_most=limits.MAX_BUDGET_M / 1000,
            steps=("plan",),
            dock={"title": "Budget", "at_least": 0.1, "at_most": 500, "decimals": 1},
        )
    )
    battery_min: float | Sequence[float] | None = declared(
        Number(
            title="Time per battery",
            noun="The battery's time",
            help="Until it is empty, in a hover at sea level. Thin air, climbs and a headwind spend it sooner.",
            if_empty="the aircraft's own",
            unit="min",
            above=0,
            at_most=LONGEST_BATTERY_MIN,
            per_drone=True,
            advanced=True,
            steps=("plan", "score", "export", "benchmark"),
            dock={"title": "Battery", "at_least": 1},
        )
    )
    reserve_percent: float | None = declared(
        Number(
            title="Reserve",
            help="The share of the time per battery that is not flown. It is all that stands for gusts and cold.",
            default=20,
            unit="%",
            at_least=0,
            below=100,
            advanced=True,
            steps=("plan", "score", "export", "benchmark"),
            dock={"decimals": 0},
        )
    )
    wind: str | None = declared(
        Text(
            title="Wind",
            example="8 m/s from W",
            help="As a forecast gives it for the height of the flight, such as “25 km/h from SW”. The units are m/s, "
            "km/h, kt, mph and Bft.",
            default=None,
            if_empty="still air",
            steps=WITH_WIND,
            metavar="TEXT",
            dock=None,
        )
    )
    time_zone: str | None = declared(TIME_ZONE)
    launch: Place | Sequence[Place] | None = declared(  # noqa: RUF009 - it makes a field
        Point(
            title="Launch point",
            help="Where all drones take off. With auto, the best sites along the roads and tracks are chosen.",
            if_empty="the IPP",
            repeatable=True,
            steps=("plan", "export", "benchmark"),
            command={"help": "Once for all drones, or once for each. auto chooses the best sites along the roads."},
            dock={"title": "Launch", "default": "", "if_empty": "at the IPP"},
        )
    )
    auto_altitude: bool = setting(
        Switch(
            title="Choose the altitude for me",
            help="Each drone flies at the height at which it is estimated to find most, trading its swath against its "
            "camera's detail. The log says why.",
            steps=("plan",),
            command={"help": "The same as --altitude-m auto."},
            dock=None,
        )
    )
    return_to_launch: bool = setting(
        Switch(
            title="Return to launch",
            help="The last sortie ends at the launch point too, inside the budget. All but ideal always do.",
            flags=("--return",),
            steps=("plan", "benchmark"),
            dock={"title": "Return to launch, inside the budget"},
        )
    )
    sorties: int = setting(
        Count(
            title="Sorties per drone",
            noun="The number of sorties",
            help="Each has the whole budget. A drone returns to its launch point between them.",
            default=1,
            at_least=1,
            at_most=limits.MAX_SORTIES,
            advanced=True,
            steps=("plan", "benchmark"),
            dock={"title": "Sorties", "at_most": 20},
        )
    )
    turnaround_s: float = setting(
        Number(
            key="turnaround_min",
            title="Turnaround",
            help="The time on the ground between sorties, which the time-discounted score counts.",
            default=5,
            unit="min",
            core_unit=_SECONDS,
            at_least=0,
            at_most=_MINUTES_A_DAY,
            advanced=True,
            steps=("plan", "benchmark"),
            dock=None,
        )
    )
    no_fly_margin_m: float | None = declared(
        Number(
            title="Margin",
            help="The distance to keep from the no-fly zones.",
            default=20,
            if_empty="20 m (ideal aircraft: 0)",
            unit="m",
            at_least=0,
            at_most=50_000,
            advanced=True,
            steps=("plan", "export"),
            dock={"decimals": 0},
        )
    )
    overlap: float = setting(
        Number(
            title="Overlap",
            help="The share of a swath that the next track of a pattern covers again.",
            default=0,
            decimals=2,
            at_least=0,
            below=1,
            advanced=True,
            steps=("plan", "benchmark"),
            dock=None,
        )
    )
    horizon_s: float = setting(
        Number(
            key="horizon_min",
            title="Time horizon",
            help="For the time-discounted score: a find at this time counts 5% as much as one at the start.",
            default=60,
            unit="min",
            core_unit=_SECONDS,
            above=0,
            advanced=True,
            steps=("plan", "score", "benchmark"),
            dock=None,
        )
    )

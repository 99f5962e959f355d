"""A mission describes the team, its budget and its sensors as the user gives them.

A team may be given as rows, each of which has the name and the own settings of one resource.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from os import PathLike
from typing import Any, TypeVar

from ..values.aircraft import IDEAL
from ..values.cameras import DOG, FOOT, Camera, as_camera
from ..values.checks import check_keys
from ..values.clock_times import parse_moment
from ..values.errors import InputError, blaming
from ..values.limits import MAX_DRONES
from ..values.parameters import planning
from ..values.parameters.fields import check_declared, checks_of, parameters_of, setting
from ..values.parameters.mission import COLUMNS
from ..values.parameters.team import TeamSettings
from ..values.position import Position, is_pair, text_or_position
from ..values.typed_text import name_key, with_plain_spaces
from ..values.vocabulary import AUTO_ALTITUDE, DRONE
from ..values.wind import parse_wind
from .resolving import (
    DEFAULTS,
    OF_WALKERS_ALONE,
    Settings,
    check_together,
    filled_in,
    footprint_radius_m,
    impossibilities,
    is_on_foot,
    kind_of,
    overlaid,
    resolved,
    usable_s,
)

DISCOUNT_AT_HORIZON = 0.05
_Mission = TypeVar("_Mission", bound="Mission")
_PER_DRONE = {name: each.title for name, each in parameters_of(TeamSettings).items() if each.per_drone}

OTHER_COLUMNS = ("name", "batteries")
"""A team has these columns beside the settings. `batteries` is the field's word for the setting `sorties`."""

_LONGEST_NAME = 40
_WITHOUT_JOINERS = str.maketrans("", "", "\u200c\u200d")  # Persian, Indic scripts and emoji are written with them
_NOT_ON_FOOT = ("aircraft", "altitude_m", "fov_deg", "battery_min")


@dataclass(frozen=True, kw_only=True)
class Mission(TeamSettings):
    """A mission says how a search is flown. A setting that you leave at None is not given: what the paths record
    counts then, or else the default. A value that equals the default is given like any other.

    Attributes:
        team: A row for each drone or team on foot, as `read_team` gives them: a dictionary with its `name` and any of
            the settings below that one drone can have. What a row leaves out, the mission gives.
        drones: How many fly: 5 by default, or as many as `team` has rows. All start at time 0, but aircraft that
            share a launch point take off in turn.
        kind: "drone", which is the default, "foot" for a team on foot, or "dog". It is usually given in a row.
        searchers: How many search side by side in a team on foot, or how many dogs; 1 by default.
        call_sign: What a drone or a team is called on the radio.
        radio_channel: The channel or frequency on which it is called.
        budget_m: How far each drone may fly in a sortie, in metres. By default it flies all of its battery, and the
            paper's drone 20 km. A team on foot walks for 4 hours.
        aircraft: A preset's name or an `Aircraft`; one for all drones or a sequence with one for each. The default is
            "M3T". Time counts take-off, climbs, corners, the way home and landing. Planned sorties return on their
            battery, and the drones stay apart. "ideal" is the paper's drone, which has none of that: it sees all in
            a disc, and its time is length / speed.
        battery_min: The minutes of a hover at sea level on one battery, in place of the aircraft's own; for all or for
            each. Thin air, climbs and a headwind spend it sooner.
        reserve_percent: The share of that time that is not flown; 20 by default.
        climb_mps: The fastest climb in metres a second, in place of the aircraft's own; for all or for each.
        descent_mps: The same for the fastest descent.
        acceleration_mps2: The hardest level acceleration, in place of the aircraft's own.
        airspeed_mps: The top speed through the air, in place of the aircraft's own; for all or for each.
        wind_rating_mps: The strongest wind in which it may fly, if that is less than the aircraft's own rating.
        height_cap_m: The most that it can climb above its take-off, if that is less than the aircraft's own cap.
        corners: "through" or "stop": whether the aircraft flies through its waypoints, or stops at each. The default
            is the aircraft's own way.
        wind_mps: The wind's speed at the height of the flight, in metres a second; still air by default. A wind beyond
            an aircraft's rating is refused.
        wind_from_deg: Where the wind comes from, in degrees clockwise from true north.
        wind: In place of those two, the wind as a forecast gives it, such as "25 km/h from SW". It sets them.
        start: When the search begins: a datetime, or text such as "now", "20:30" or "2027-06-21T20:30+02:00". It
            becomes a datetime with a zone. After dusk a colour camera finds nobody and is not planned for, and teams on
            foot have the night's sweep width. Without it, it is taken to be day.
        time_zone: The zone in which times are typed and shown, such as "Europe/Andorra" or "UTC+2". Without it, a time
            that has no offset is taken in the computer's zone, and refused if that cannot be the place's.
        link: "keep", by default: an aircraft stays in sight of its launch point, and turns home if the link is lost.
            "ignore" is for a relay or a mobile network, and its missions carry on without a link.
        max_height_m: The most that an aircraft may fly above its launch point, in metres.
        max_range_m: The farthest that an aircraft may fly from its launch point, in metres.
        separation_m: The least level distance between two drones' routes, in metres; 30 by default.
        vertical_separation_m: The difference in height, in metres, from which routes may be nearer than that; 10.
        altitude_m: The height above the ground, in metres; 80 by default. "auto" sets `auto_altitude`.
        auto_altitude: Whether `plan_paths` chooses each drone's height: that at which it is estimated to find most.
        ceiling_m: The most above the ground that a drone may fly, in metres. It is 120 by default; "ideal" has none.
        camera: A preset's name, such as "M3T-thermal", or a `Camera`; one for all drones or a sequence with one for
            each. The default is the aircraft's own. The swath is its picture's, and the POD falls with height and
            under trees.
        fov_deg: In place of a camera: the full angle of a disc in which trees hide nobody, in degrees.
        speed_mps: The speed over the ground, in metres a second; 10 by default, and 0.8 on foot.
        pod: The chance that one pass detects a person in view, in place of a camera's own. The planner
            optimised flies a spot again where that finds more than new ground.
        sweep_width_m: The effective sweep width in metres, in place of `pod`. On foot it is one searcher's, 64 m by
            default. A dog's must be given.
        launch: A position for all drones or a sequence with one for each, as text such as "47.11, 9.58" or as
            (latitude, longitude) in degrees. None is the IPP, or the nearest fit spot if a hazard stands there. "auto"
            chooses the best sites along the roads and tracks.
        return_to_launch: Whether the last sortie ends at the launch point too, inside the budget. All aircraft but
            "ideal" always do.
        sorties: How many each drone flies. It returns to its launch point between them.
        turnaround_s: The time on the ground between sorties, in seconds.
        no_fly_margin_m: The distance to keep from no-fly zones, in metres. It is 20 by default, and 0 for "ideal".
        overlap: The share of a swath that the next track covers again, from 0 to below 1.
        horizon_s: The time, in seconds, at which a find counts 5% as much as one at the start.

    Example:
        >>> mission = Mission(drones=2, budget_m=3000, altitude_m=50, fov_deg=90, overlap=0.2)
        >>> round(mission.footprint_radius_m), round(mission.track_spacing_m)
        (50, 80)
    """

    team: Sequence[Mapping[str, Any]] | None = field(default=None, hash=False)

    def __post_init__(self) -> None:
        if self.team is not None:
            object.__setattr__(self, "team", checked_rows(self.team))
        if self.drones is None:
            object.__setattr__(self, "drones", DEFAULTS["drones"] if self.team is None else len(self.team))
        if isinstance(self.altitude_m, str) and self.altitude_m == AUTO_ALTITUDE:
            object.__setattr__(self, "auto_altitude", True)
        if self.auto_altitude:
            object.__setattr__(self, "altitude_m", None)
        if self.kind is not None:
            self._take_kind()
        if self.wind is not None:
            self._take_typed_wind(self.wind)
        object.__setattr__(self, "start", parse_moment(self.start, self.time_zone, "start"))
        object.__setattr__(self, "time_zone", self.time_zone or None)
        super().__post_init__()
        if len(self.launches) not in (0, 1, self.drones):
            raise InputError(
                f"There are {len(self.launches)} launch points for {self.drones} drones. Give one for all, or one for "
                "each.",
                "launch",
            )
        if self.team is not None and self.drones != len(self.team):
            raise InputError(
                f"The number of drones is {self.drones}, and the team has {len(self.team)} rows. Leave out the number.",
                "drones",
            )
        self.check_team(len(self.distinct_indices))
        for index in self.distinct_indices:
            with nullcontext() if self.team is None else naming_row(self.name_of(index)):
                self._check_drone(index)

    def _take_kind(self) -> None:
        """Put the sweep of a team on foot or of a dog in the place of a kind that is given for all."""
        if self.team is not None:
            raise InputError("The team's rows have their own kinds. Give it there.", "kind")
        settings = _settings({name: getattr(self, name) for name in ("kind", "camera", "sweep_width_m", *_NOT_ON_FOOT)})
        object.__setattr__(self, "kind", None)
        object.__setattr__(self, "camera", settings.get("camera"))

    def _take_typed_wind(self, text: str) -> None:
        """Put the speed and the direction of a typed wind in its place. Empty text gives none."""
        object.__setattr__(self, "wind", None)
        if isinstance(text, str) and not text.strip():
            return
        if self.wind_mps is not None or self.wind_from_deg is not None:
            raise InputError("The wind is given both as text and in numbers. Leave out the one or the other.", "wind")
        for name, value in zip(("wind_mps", "wind_from_deg"), parse_wind(text), strict=True):
            object.__setattr__(self, name, value)

    def _check_drone(self, index: int) -> None:
        """Refuse settings that cannot hold together. Until an aircraft is named, the paths may bring any."""
        given = self.given_for(index)
        settings = resolved(given)
        check_together(settings)
        if "aircraft" in given and settings["aircraft"] is not None:
            for error in impossibilities(settings["aircraft"], settings):
                raise error

    def check_team(self, drones: int) -> None:
        """Refuse a setting that is given neither once nor for each of this many drones."""
        for name, values in self._lists().items():
            if len(values) != drones:
                raise InputError(
                    f"“{_PER_DRONE[name]}” is given {len(values)} times, for {drones} drones. Give it once for all, or "
                    "once for each.",
                    name,
                )

    def name_of(self, index: int) -> str:
        """Return the name of the resource at `index`, counted from 0: its row's, or else its number."""
        if self.team is None or index >= len(self.team):
            return str(index + 1)
        return str(self.team[index]["name"])

    def index_of(self, name: str) -> int | None:
        """Return the index of the team's row that has this name, in any letter case, or None if there is none."""
        return next(
            (index for index, row in enumerate(self.team or ()) if name_key(row["name"]) == name_key(name)), None
        )

    def value_for(self, name: str, index: int) -> Any:
        """Return a setting that is given for the resource at `index`, or None."""
        return self.given_for(index).get(name)

    def given_for(self, index: int) -> dict[str, Any]:
        """Return the settings that are given for the resource at `index`: by its row, or else for all."""
        values = {name: getattr(self, name) for name in DEFAULTS}
        values |= {name: listed[index % len(listed)] for name, listed in self._lists().items()}
        values["launch"] = self.launches[index % len(self.launches)] if self.launches else None
        shared = {name: value for name, value in values.items() if value is not None}
        if self.team is None:
            return shared
        return overlaid(self.row_of(index), shared, has_drones=not all(map(is_on_foot, self.team)))

    def given_to(self, names: Iterable[str]) -> dict[str, dict[str, Any]]:
        """Return the settings that are given for each of a plan's drones, by its name.

        A drone gets the team's row of its name. Without a team, the drones go by their order.
        """
        given = {}
        for position, name in enumerate(dict.fromkeys(names)):
            row = self.index_of(name)
            given[name] = self.given_for(position if row is None else row)
        return given

    def row_of(self, index: int) -> dict[str, Any]:
        """Return the settings that the row of the resource at `index` gives. Without a team, there are none."""
        row = self.team[index % len(self.team)] if self.team else {}
        return {name: value for name, value in row.items() if name != "name"}

    def usable_s(self, index: int) -> float:
        """Return the battery's time less the reserve for the drone at `index`, or infinity if none is known."""
        return usable_s(resolved(self.given_for(index)))

    def part(self: _Mission, indices: Sequence[int]) -> _Mission:
        """Return the mission of the resources at these indices by themselves."""
        changes: dict[str, Any] = {
            name: tuple(listed[index % len(listed)] for index in indices) for name, listed in self._lists().items()
        }
        if len(self.launches) > 1:
            launches = [self.launches[index % len(self.launches)] for index in indices]
            changes["launch"] = launches if len(launches) > 1 else launches[0]
        if self.team is not None:
            changes["team"] = [self.team[index] for index in indices]
            if all(map(is_on_foot, changes["team"])) and not all(map(is_on_foot, self.team)):
                changes |= dict.fromkeys(OF_WALKERS_ALONE)  # these were meant for the drones
        return replace(self, drones=len(indices), **changes)

    @property
    def indices_on_foot(self) -> list[int]:
        """Return the indices of the teams on foot and the dogs."""
        return [index for index in range(self.drones) if is_on_foot(self.given_for(index))]

    def of_drones(self: _Mission, beside: Collection[str] = ()) -> _Mission:
        """Return the mission of the drones and the teams named `beside` them. One without drones stays as it is."""
        on_foot = self.indices_on_foot
        kept = [index for index in range(self.drones) if index not in on_foot or self.name_of(index) in beside]
        return self.part(kept) if len(on_foot) < self.drones and len(kept) < self.drones else self

    def alone(self: _Mission, index: int) -> _Mission:
        """Return the mission of the resource at `index` by itself."""
        return self.part([index])

    @property
    def distinct_indices(self) -> range:
        """Return the indices of all resources if they may differ, and else that of the first."""
        return range(len(self.team) if self.team else max(map(len, self._lists().values()), default=1))

    def with_defaults(self) -> Mission:
        """Return the mission with its aircraft named and its defaults filled in, as a planner of yours is given it.

        Returns:
            A mission with either a `camera` or a `fov_deg`. Its `budget_m` is the farthest that any drone may fly in
            a sortie. With a `team`, each row is filled in, and the mission's own settings are the first row's.

        Example:
            >>> filled = Mission(drones=2).with_defaults()
            >>> filled.aircraft, filled.camera.name, filled.altitude_m, filled.budget_m
            ('M3T', 'M3T-thermal', 80.0, 14592.0)
        """
        each = [filled_in(self.given_for(index)) for index in self.distinct_indices]
        values = dict(each[0])
        values["budget_m"] = max(settings["budget_m"] for settings in each)
        if self.team is not None:
            rows = [self._filled_row(row, settings) for row, settings in zip(self.team, each, strict=True)]
            # The stricter of a row and the mission counts, so the mission must be as lenient as any row.
            values["return_to_launch"] = all(settings["return_to_launch"] for settings in each)
            drones = [settings for settings in each if not is_on_foot(settings)] or each
            ceilings_m = [settings["ceiling_m"] for settings in drones]
            values["ceiling_m"] = None if None in ceilings_m else max(ceilings_m)
            values["no_fly_margin_m"] = min(settings["no_fly_margin_m"] for settings in drones)
            return replace(self, team=rows, **values)
        if self.budget_m is not None:
            values["budget_m"] = self.budget_m
        if len({settings["aircraft"] == IDEAL for settings in each}) > 1:
            raise InputError(
                f"Only some drones are real aircraft. Describe them in a team table, or choose {IDEAL} for all.",
                "aircraft",
            )
        if len({settings["camera"] is None for settings in each}) > 1:
            raise InputError("Only some drones have a camera. Give one to all or to none.", "camera")
        if len({settings["corners"] for settings in each}) > 1:
            del values["corners"]
        for name in ("aircraft", "camera"):
            listed = tuple(settings[name] for settings in each)
            if len(set(listed)) > 1 or isinstance(getattr(self, name), tuple):
                values[name] = listed
        return replace(self, **values)

    def _filled_row(self, row: Settings, settings: Settings) -> dict[str, Any]:
        """Return a row with the filled-in settings that it may hold. An altitude that is to be chosen stays out."""
        names = {"speed_mps", "budget_m"} if is_on_foot(settings) else set(COLUMNS)
        if self.auto_altitude:
            names.discard("altitude_m")
        return {**row, **{name: value for name, value in settings.items() if name in names}}

    def _lists(self) -> dict[str, tuple[Any, ...]]:
        """Return the settings that are given once for each drone."""
        return {name: getattr(self, name) for name in _PER_DRONE if isinstance(getattr(self, name), tuple)}

    @cached_property
    def launches(self) -> tuple[str | Position, ...]:
        """Return the launch points that were given beside any team: none, one, or one per drone."""
        if self.launch is None:
            return ()
        is_one = isinstance(self.launch, str) or is_pair(self.launch) or not isinstance(self.launch, Iterable)
        listed: Any = [self.launch] if is_one else self.launch
        with blaming("launch"):
            return tuple(map(text_or_position, listed))

    @property
    def start_moment(self) -> datetime | None:
        """Return the `start`, which is a datetime with a zone once the mission is made, or None."""
        return self.start if isinstance(self.start, datetime) else None

    def or_ideal(self) -> Mission:
        """Return the mission with the paper's drone for all that name no aircraft."""
        return replace(self, aircraft=IDEAL) if self.aircraft is None else self

    @property
    def footprint_radius_m(self) -> float:
        """Return how far to each side a drone sees level ground. The narrowest of several cameras counts."""
        return min(footprint_radius_m(resolved(self.given_for(index))) for index in self.distinct_indices)

    @property
    def track_spacing_m(self) -> float:
        """Return the distance between neighbouring tracks of a pattern."""
        return 2 * self.footprint_radius_m * (1 - self.overlap)

    @property
    def discount_rate_per_s(self) -> float:
        """Return the rate by which a find at time t is weighted with exp(-rate × t)."""
        return -math.log(DISCOUNT_AT_HORIZON) / self.horizon_s


@dataclass(frozen=True, kw_only=True)
class PlannerSettings:
    """These settings concern planning, as opposed to flying. `effort` multiplies the optimised planner's work."""

    conventions: str = setting(planning.RULES)
    objective: str = setting(planning.OBJECTIVE)
    effort: float = setting(planning.EFFORT)
    heading_deg: float | None = setting(planning.HEADING_DEG)

    def __post_init__(self) -> None:
        check_declared(self)


def checked_rows(rows: Iterable[Mapping[str, Any]]) -> tuple[dict[str, Any], ...]:
    """Return a team's rows with a name each, and otherwise only the settings that they give."""
    if isinstance(rows, str | PathLike | Mapping) or hasattr(rows, "columns") or not isinstance(rows, Iterable):
        raise InputError("A team is a list of rows. Read a file or a frame with read_team.", "team")
    listed = list(rows)
    if not 1 <= len(listed) <= MAX_DRONES:
        raise InputError(f"The team has {len(listed):,} rows. Give it from 1 to {MAX_DRONES:,}.", "team")
    checked: dict[str, dict[str, Any]] = {}
    for number, row in enumerate(listed, start=1):
        if not isinstance(row, Mapping):
            raise InputError(f"Row {number} of the team is no dictionary. Give each as its settings by name.", "team")
        name = with_plain_spaces(str("" if row.get("name") is None else row["name"])).strip() or str(number)
        if len(name) > _LONGEST_NAME:
            raise InputError(
                f"The name in row {number} of the team has over {_LONGEST_NAME} letters. Shorten it.", "team"
            )
        if not name.translate(_WITHOUT_JOINERS).isprintable():
            raise InputError(f"The name in row {number} of the team has a control character. Type it again.", "team")
        if name_key(name) in checked:
            raise InputError(f"Two rows of the team are called “{name}”. Rename one.", "team")
        with naming_row(name):
            checked[name_key(name)] = {"name": name, **_settings(row)}
    return tuple(checked.values())


@contextmanager
def naming_row(name: str) -> Iterator[None]:
    """Put a resource's name before the message of an `InputError`, and blame the team for it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"“{name}” in the team: {error}", "team") from None


def _settings(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return the checked settings of a row, by the names of `Mission`'s fields."""
    check_keys(row, [*OTHER_COLUMNS, *COLUMNS], "A row")
    settings = {key: value for key, value in row.items() if value is not None and key != "name"}
    if "batteries" in settings and settings.setdefault("sorties", settings["batteries"]) != settings.pop("batteries"):
        raise InputError("The numbers of batteries and of sorties differ. A sortie is one battery, so give only one.")
    if "camera" in settings:
        settings["camera"] = as_camera(settings["camera"])
    if "launch" in settings:
        settings["launch"] = text_or_position(settings["launch"])
    if isinstance(settings.get("radio_channel"), int | float):
        settings["radio_channel"] = str(settings["radio_channel"])
    for name, value in settings.items():
        checks_of(TeamSettings)[name].check(value, name)
    _apply_kind(settings)
    return settings


def _apply_kind(settings: dict[str, Any]) -> None:
    """Replace a row's `kind` by the sweep of a team on foot or a dog, and refuse what that kind cannot have."""
    kind = settings.pop("kind", None)
    if kind == FOOT:
        settings.setdefault("camera", as_camera(FOOT))
    elif kind == DOG and "camera" not in settings:
        if "sweep_width_m" not in settings:
            raise InputError(
                "A dog's sweep width depends on the dog, the wind and the ground, so it has no default. Ask the "
                "handler, and give it as sweep_width_m.",
                "sweep_width_m",
            )
        settings["camera"] = Camera(name=DOG, kind=FOOT, sweep_width_m=settings["sweep_width_m"])
    if kind is not None and kind != kind_of(settings):
        raise InputError(f"The kind {kind} does not go with the camera {settings['camera'].name}. Change one.")
    if kind_of(settings) != DRONE and (stray := [name for name in _NOT_ON_FOOT if name in settings]):
        raise InputError(f"A team on foot has no {stray[0]}. Leave that cell empty.")

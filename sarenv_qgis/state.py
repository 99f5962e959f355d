"""The dock saves its state with the project."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, fields, make_dataclass, replace
from functools import cached_property
from typing import Any

from ..core.jobs.live_day import DAY_KEYS, DayForm
from ..core.jobs.live_maps import CASE_KEYS, CaseForm
from ..core.jobs.live_tasking import EXPORT_KEYS, ExportForm
from ..core.jobs.live_team import FORM_PARAMETERS, TeamForm
from ..core.values.aircraft import IDEAL, USUAL_AIRCRAFT
from ..core.values.case_record import CaseRecord
from ..core.values.parameters import case, maps
from ..core.values.parameters.assignments import HOURS
from ..core.values.parameters.kinds import Choice, Count, Number, Parameter
from ..core.values.parameters.mission import mission_parameters
from ..core.values.subjects import HIKER
from .project_entry import read_entry, write_entry

FORMAT_VERSION = 3
CASE_PAGE, TEAM_PAGE, PLAN_PAGE, FLY_PAGE, RESULTS_PAGE = range(5)
CASE_PARAMETERS = {
    parameter.key: parameter.in_dock()
    for parameter in (
        maps.SUBJECT.replace(default=HIKER, if_empty=""),
        maps.TERRAIN,
        maps.CLIMATE,
        maps.SIZE,
        case.HOURS_MISSING,
        *case.DIRECTION,
    )
}
POD = next(each for each in mission_parameters("update") if each.key == "pod").replace(if_empty="the camera's")
PARAMETERS = FORM_PARAMETERS | CASE_PARAMETERS | {POD.key: POD, HOURS.key: HOURS}

PERIOD_KEYS = ("map", "paths", "attempts", "selected", "assignments", "logs", "start")

_DeclaredFields: Any = make_dataclass(
    "_DeclaredFields",
    [(key, Any, field(default=parameter.default)) for key, parameter in PARAMETERS.items()],
    frozen=True,
    kw_only=True,
)


@dataclass(frozen=True, kw_only=True)
class State(_DeclaredFields):
    """The state has a field for each of `PARAMETERS`, in users' units, and those below. Layers are held by id."""

    page: int = CASE_PAGE

    name: str = ""
    description: str = ""
    written: dict[str, Any] = field(default_factory=dict)
    """This `CaseRecord`, as JSON, has the closing and those entries of the log that the map does not hold."""
    ipp: str = ""
    hypotheses: list[dict[str, Any]] = field(default_factory=list)
    """These include the clues. `CaseForm` describes the fields of the case."""
    last_seen: str = ""
    osm_file: str = ""
    elevation: str = ""
    elevation_unit: str = ""
    canopy: str = ""
    built: dict[str, Any] = field(default_factory=dict)
    """The map shows these values of the case."""

    start: str = ""
    time_zone: str = ""
    """`DayForm` describes the times and the wind."""
    wind_mps: float = 0.0
    wind_from_deg: float | None = None
    wind_unit: str = ""
    """The wind's speed is shown in this unit. Empty text stands for the one that was last chosen on this computer."""

    rows: list[dict[str, Any]] = field(default_factory=list)
    """The team table has these rows, unless all resources are alike. `TeamForm` describes them."""
    failed: list[str] = field(default_factory=list)
    """The drones of these names are out of service."""
    zones: list[str] = field(default_factory=list)
    hazards: list[str] = field(default_factory=list)
    """The hazards in these layers join the map's."""

    map: str = ""
    attempts: list[str] = field(default_factory=list)
    """These path layers are on the leaderboard."""
    paths: str = ""
    """This attempt is drawn in."""
    selected: str = ""
    """The leaderboard's chosen row is a planner's name or a layer's id."""
    assignments: str = ""
    """This layer has the period's areas for the teams on the ground."""
    drone: int = 1
    unsearched: bool = False

    format: str = ""
    recording: str = "video"
    lost_link: str = ""
    payload: str = ""
    dji_model: str = ""
    level_ground: bool = False
    no_other_hazards: bool = False
    launch_height_m: float | None = None
    missions_folder: str = ""
    versions: list[str] = field(default_factory=list)
    """Each set of mission files that was made has one of these names, which is never given to another."""
    filed: list[dict[str, Any]] = field(default_factory=list)
    """These are the mission files of the plan in force and of those that it replaced. `Filed` describes them."""
    tasked: dict[str, str] = field(default_factory=dict)
    """Each layer that was put in force has the fingerprint of the setup at that time."""

    logs: list[str] = field(default_factory=list)
    """Each import of this period has one of these layers."""
    caltopo_file: str = ""
    """This export of CalTopo's was read last. What is written for CalTopo keeps its contents."""
    segments: str = ""
    earlier: list[dict[str, Any]] = field(default_factory=list)
    """Each period that has ended has its values of `PERIOD_KEYS` here."""

    @property
    def period(self) -> int:
        return len(self.earlier) + 1

    @property
    def in_force(self) -> str:
        """Return the attempt that this period's pilots fly, which holds the sorties' states, or else empty text."""
        return next((key for key in reversed(self.tasked) if key in self.attempts), "")

    @property
    def record(self) -> CaseRecord:
        return CaseRecord.from_json(self.written)

    def values(self, keys: tuple[str, ...]) -> dict[str, Any]:
        return {key: getattr(self, key) for key in keys}

    @cached_property
    def case(self) -> CaseForm:
        return CaseForm(**self.values(CASE_KEYS))

    @cached_property
    def case_on_the_map(self) -> CaseForm:
        """Return the case as the map shows it. Without a map, that is the present one."""
        return replace(self.case, **{key: value for key, value in self.built.items() if self.map and key in CASE_KEYS})

    @property
    def is_map_outdated(self) -> bool:
        return self.case != self.case_on_the_map

    @cached_property
    def team(self) -> TeamForm:
        return TeamForm(self.values(tuple(FORM_PARAMETERS)), self.rows)

    @property
    def day(self) -> DayForm:
        return DayForm(**self.values(DAY_KEYS))

    @property
    def drawn_index(self) -> int:
        """Return the index in the team of the resource that is drawn for, whose number is `drone`."""
        return int(max(min(self.drone, self.drones), 1) - 1)

    @property
    def export(self) -> ExportForm:
        return ExportForm(**self.values(EXPORT_KEYS))

    def save(self) -> None:
        write_entry(json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}))

    @classmethod
    def load(cls) -> State:
        """Return the state that the project holds, in any format version."""
        try:
            stored: dict[str, Any] = dict(json.loads(read_entry()))
        except (ValueError, TypeError):
            return cls()
        if stored.get("format_version") == 1:
            stored = _from_version_1(stored)
        if stored.get("format_version") in (1, 2):
            stored = _from_version_2(stored)
        return cls.of(stored)

    @classmethod
    def of(cls, stored: dict[str, Any]) -> State:
        """Return the state with these stored values. What is missing or of the wrong type has its default."""
        usual = cls()
        known = [each.name for each in fields(cls) if each.name in stored]
        return cls(**{key: stored[key] for key in known if _fits(key, stored[key], getattr(usual, key))})


def team_changes(team: TeamForm) -> dict[str, Any]:
    """Return the state's fields that hold a team."""
    return {**team.shared, "rows": list(team.rows)}


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Return a state of format version 1 as one of version 2.

    That version knows no aircraft, so its searches keep their numbers. It has one layer of zones, and one page.
    """
    zones = [stored["no_fly"]] if stored.get("no_fly") else []
    return stored | {"aircraft": None, "zones": zones, "page": PLAN_PAGE if stored.get("map") else CASE_PAGE}


def _from_version_2(stored: dict[str, Any]) -> dict[str, Any]:
    """Return a state of format version 2 as a present one. That version has a POD even where a camera gives one."""
    team = team_from_version_2(stored)
    return team | {"pod": None if team["fov_deg"] is None else stored.get("pod", 0.8)}


def team_from_version_2(stored: dict[str, Any]) -> dict[str, Any]:
    """Return a team of the format versions 1 and 2, in which no aircraft is the paper's and no camera is a disc."""
    team = {"drones": 2, "budget_km": 5.0, "fov_deg": 45.0, "no_fly_margin_m": 0.0} | stored
    team["aircraft"] = stored.get("aircraft", USUAL_AIRCRAFT) or IDEAL
    own = stored.get("own")
    if isinstance(own, list) and own and all(isinstance(drone, dict) for drone in own):
        drones = [team | drone | {"aircraft": drone.get("aircraft") or IDEAL} for drone in own]
        team["rows"] = [State.of(drone).team.row(0) for drone in drones]
        first = own[0]
    else:
        first = stored
    return team | {"fov_deg": None} if first.get("camera") else team


def _fits(key: str, value: Any, default: object) -> bool:
    """Return whether a stored value has the type of its field."""
    parameter: Parameter | None = PARAMETERS.get(key)
    if key in ("rows", "filed"):
        return isinstance(value, list) and all(isinstance(row, dict) for row in value)
    if type(value) is type(default) or (key == "aircraft" and isinstance(value, dict)):
        return True
    if isinstance(parameter, Number) or key in ("launch_height_m", "wind_mps", "wind_from_deg"):
        return type(value) in ((int,) if isinstance(parameter, Count) else (int, float))
    return isinstance(parameter, Choice) and (isinstance(value, str) or (value is None and parameter.default is None))

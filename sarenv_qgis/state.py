"""What the dock saves with the project."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, fields, make_dataclass
from typing import Any

from ..core.values.aircraft import IDEAL, USUAL_AIRCRAFT, is_ideal
from ..core.values.parameters import case, maps
from ..core.values.parameters.kinds import Choice, Count, Number, Parameter
from ..core.values.parameters.mission import dock_parameters, mission_parameters
from ..core.values.subjects import HIKER, depends_on
from .project_entry import read_entry, write_entry

FORMAT_VERSION = 3
CASE_PAGE, TEAM_PAGE, PLAN_PAGE, FLY_PAGE, RESULTS_PAGE = range(5)
MISSION_PARAMETERS = {parameter.key: parameter for parameter in dock_parameters()}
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
PARAMETERS = MISSION_PARAMETERS | CASE_PARAMETERS | {POD.key: POD}

DRONE_KEYS = ("aircraft", "camera", "battery_min", "launch")
"""What each drone may have of its own."""
NEWS_KEYS = ("hypotheses", "hours_missing", "direction_deg", "direction_confidence")
ELEVATION_KEYS = ("elevation", "elevation_unit")
CASE_KEYS = ("ipp", "subject", "terrain", "climate", "size", "osm_file", "canopy", *ELEVATION_KEYS, *NEWS_KEYS)
"""What a map is made from."""
PERIOD_KEYS = ("map", "paths", "attempts", "selected", "logs")
OF_THE_MAP = "map"
"""As the elevation: that which the map came with."""
_NEED_AN_AIRCRAFT = ("battery_min", "reserve_percent", "max_height_m", "max_range_m")

_DeclaredFields: Any = make_dataclass(
    "_DeclaredFields",
    [(key, Any, field(default=parameter.default)) for key, parameter in PARAMETERS.items()],
    frozen=True,
    kw_only=True,
)


@dataclass(frozen=True, kw_only=True)
class State(_DeclaredFields):
    """A field for each of `PARAMETERS`, in users' units, and those below. Layers are held by id."""

    page: int = CASE_PAGE

    name: str = ""
    ipp: str = ""
    hypotheses: list[dict[str, Any]] = field(default_factory=list)
    """With the clues, as a map records them."""
    osm_file: str = ""
    elevation: str = ""
    """A file, "download", "none" or `OF_THE_MAP`. Empty is not given."""
    elevation_unit: str = ""
    canopy: str = ""
    built: dict[str, Any] = field(default_factory=dict)
    """The values of `CASE_KEYS` that the map shows."""

    own: list[dict[str, Any]] = field(default_factory=list)
    """Each drone's values of `DRONE_KEYS`, unless all are alike. Equipment is a preset's name, or FILE|NAME."""
    zones: list[str] = field(default_factory=list)

    map: str = ""
    attempts: list[str] = field(default_factory=list)
    """All path layers on the leaderboard."""
    paths: str = ""
    """The one of them that is drawn in."""
    selected: str = ""
    """The leaderboard's row: a planner's name or a layer's id."""
    drone: int = 1
    unsearched: bool = False

    format: str = ""
    recording: str = "video"
    lost_link: str = ""
    payload: str = ""
    dji_model: str = ""
    level_ground: bool = False
    launch_height_m: float | None = None
    missions_folder: str = ""
    versions: list[str] = field(default_factory=list)
    """The name of each set of mission files that was made, which is never given to another."""
    tasked: dict[str, str] = field(default_factory=dict)
    """For each layer that keeps a planner's plan as it was handed out, the fingerprint of the stage at that time."""

    logs: list[str] = field(default_factory=list)
    """A layer for each import of this period."""
    segments: str = ""
    earlier: list[dict[str, Any]] = field(default_factory=list)
    """The values of `PERIOD_KEYS` for each period that has ended."""

    @property
    def period(self) -> int:
        return len(self.earlier) + 1

    def values(self, keys: tuple[str, ...]) -> dict[str, Any]:
        return {key: getattr(self, key) for key in keys}

    def not_on_the_map(self) -> set[str]:
        """The keys of the case that have changed since the map was made."""
        return {key for key, value in self.built.items() if getattr(self, key) != value} if self.map else set()

    def depends_on(self, key: str) -> bool:
        """Return whether the "terrain" or the "climate" bears on the subject, or on that of a hypothesis."""
        subjects = [self.subject, *(each.get("subject") for each in self.hypotheses)]
        return any(depends_on(subject, key) for subject in subjects if subject)

    def team(self) -> list[dict[str, Any]]:
        """Each drone's values of `DRONE_KEYS`. A drone that was added is like the one before it."""
        own = self.own or [self.values(DRONE_KEYS)]
        return [own[min(place, len(own) - 1)] for place in range(self.drones)]

    def counts(self, key: str) -> bool:
        """Whether a parameter is part of the mission. The others keep their values for when they count again."""
        first = self.team()[0]
        if key == "fov_deg":
            return all(drone["camera"] is None for drone in self.team())
        if is_ideal(first["aircraft"]):
            return key not in _NEED_AN_AIRCRAFT
        return key != "budget_km"

    def sees_a_disc(self) -> bool:
        """Whether the drones have no camera: the paper's drone, or any that is given a field of view."""
        return self.counts("fov_deg") and (self.fov_deg is not None or is_ideal(self.team()[0]["aircraft"]))

    def save(self) -> None:
        write_entry(json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}))

    @classmethod
    def load(cls) -> State:
        """The project's state. What is missing or of the wrong type has its default."""
        try:
            stored: dict[str, Any] = dict(json.loads(read_entry()))
        except (ValueError, TypeError):
            return cls()
        if stored.get("format_version") == 1:
            stored = _from_version_1(stored)
        if stored.get("format_version") in (1, 2):
            stored = _from_version_2(stored)
        usual = cls()
        values = {}
        for key in (each.name for each in fields(cls) if each.name in stored):
            if _fits(stored[key], getattr(usual, key), PARAMETERS.get(key)):
                values[key] = stored[key]
        return cls(**values)


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    """That knows no aircraft, and its searches keep their numbers. It has one layer of zones, and one page."""
    zones = [stored["no_fly"]] if stored.get("no_fly") else []
    return stored | {"aircraft": None, "zones": zones, "page": PLAN_PAGE if stored.get("map") else CASE_PAGE}


def _from_version_2(stored: dict[str, Any]) -> dict[str, Any]:
    """That has a POD even where a camera gives one, and its team is as `team_from_version_2` says."""
    team = team_from_version_2(stored)
    return team | {"pod": None if team["fov_deg"] is None else stored.get("pod", 0.8)}


def team_from_version_2(stored: dict[str, Any]) -> dict[str, Any]:
    """Return a team of the format versions 1 and 2, in which no aircraft is the paper's and no camera is a disc."""
    team = {"drones": 2, "budget_km": 5.0, "fov_deg": 45.0, "no_fly_margin_m": 0.0} | stored
    team["aircraft"] = stored.get("aircraft", USUAL_AIRCRAFT) or IDEAL
    own = stored.get("own")
    if isinstance(own, list) and own and all(isinstance(drone, dict) for drone in own):
        team["own"] = [drone | {"aircraft": drone.get("aircraft") or IDEAL} for drone in own]
        first = own[0]
    else:
        first = stored
    return team | {"fov_deg": None} if first.get("camera") else team


def _fits(value: object, default: object, parameter: Parameter | None) -> bool:
    """Whether a stored value has the type of its field."""
    if type(value) is type(default):
        return True
    if isinstance(parameter, Number):
        return type(value) in ((int,) if isinstance(parameter, Count) else (int, float))
    return isinstance(parameter, Choice) and (isinstance(value, str) or (value is None and parameter.default is None))

"""What the dock saves with the project."""

from __future__ import annotations

import json
import math
from dataclasses import asdict, dataclass, field, fields, make_dataclass, replace
from typing import Any

from ..core.flight.mission import Mission
from ..core.values.errors import InputError
from ..core.values.feedback import SILENT, Feedback
from ..core.values.parameters import maps
from ..core.values.parameters.kinds import Choice, Count, Number, Parameter, as_default
from ..core.values.parameters.mission import dock_parameters
from ..processing_provider.parameters.per_drone import FILE_KEYS
from ..processing_provider.resources import tr
from .project_entry import read_entry, write_entry

FORMAT_VERSION = 2
MISSION_PARAMETERS = {parameter.key: parameter for parameter in dock_parameters()}
_NEED_AN_AIRCRAFT = ("battery_min", "reserve_percent", "max_height_m", "max_range_m")

_MissionFields: Any = make_dataclass(
    "_MissionFields",
    [(key, Any, field(default=parameter.default)) for key, parameter in MISSION_PARAMETERS.items()],
    frozen=True,
    kw_only=True,
)


@dataclass(frozen=True, kw_only=True)
class State(_MissionFields):
    """A field for each of `MISSION_PARAMETERS`, in users' units, and those below.

    Layers are held by id. `attempts` are all path layers on the leaderboard, and `paths` the one being drawn in.
    `selected` is the leaderboard's row: a planner's name or a layer's id. `aircraft` and `camera` are a preset's name,
    or FILE|NAME.
    """

    map: str = ""
    no_fly: str = ""
    paths: str = ""
    attempts: list[str] = field(default_factory=list)
    selected: str = ""
    drone: int = 1
    unsearched: bool = False
    ipp: str = ""
    subject: str = maps.SUBJECT.in_dock().default
    terrain: str = maps.TERRAIN.in_dock().default
    climate: str = maps.CLIMATE.in_dock().default
    size: str = maps.SIZE.in_dock().default
    osm_file: str = ""
    elevation: str = ""
    download_elevation: bool = False
    elevation_unit: str = ""

    def counts(self, key: str) -> bool:
        """Whether a parameter is part of the mission. The others keep their values for when they count again."""
        if key == "fov_deg":
            return self.camera is None
        if self.aircraft is None:
            return key not in _NEED_AN_AIRCRAFT
        return key != "budget_km"

    def mission_values(self) -> dict[str, Any]:
        """By the table's keys, in users' units."""
        values = {key: getattr(self, key) for key in MISSION_PARAMETERS if self.counts(key)}
        return values | {"launch": self.launch or None}

    def mission(self, feedback: Feedback = SILENT) -> Mission:
        from ..core.workflows.missions import mission_of  # the plugin loads without the packages that this needs

        mission = mission_of(self.mission_values(), feedback)
        if mission.aircraft is not None and math.isinf(mission.usable_s(0)):
            raise InputError(tr("This aircraft's battery is not known. Type its minutes under Mission, Battery."))
        # The dock's layers record a budget with this reserve taken off, so it is not one that overrules them.
        return replace(mission, reserve_percent=as_default(mission.reserve_percent))

    def mission_arguments(self) -> dict[str, Any]:
        """The same mission for an algorithm."""
        values = self.mission_values()
        values["launch_text"] = values.pop("launch")
        if values.get("reserve_percent") == MISSION_PARAMETERS["reserve_percent"].default:
            del values["reserve_percent"]
        for key, file_key in FILE_KEYS.items():
            if "|" in (values[key] or ""):
                values[file_key] = values.pop(key)
        return {key.upper(): value for key, value in values.items()}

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
            stored["aircraft"] = None  # that format knows none, and its searches keep their numbers
        usual = cls()
        values = {}
        for key in (each.name for each in fields(cls) if each.name in stored):
            if _fits(stored[key], getattr(usual, key), MISSION_PARAMETERS.get(key)):
                values[key] = stored[key]
        return cls(**values)


def _fits(value: object, default: object, parameter: Parameter | None) -> bool:
    """Whether a stored value has the type of its field."""
    if type(value) is type(default):
        return True
    if isinstance(parameter, Number):
        return type(value) is (int if isinstance(parameter, Count) else float)
    return isinstance(parameter, Choice) and (isinstance(value, str) or (value is None and bool(parameter.if_empty)))
